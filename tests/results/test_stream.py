from result_logs import ran
from tool_samples import BABELSTREAM, HPCC

import cpulab
from cpulab.results import Extent, Subject, by_case, gather, repeats_in

ROW = "Copy:           25956.9     0.020871     0.020680     0.021010\n"
PLAIN = f"""\
This system uses 8 bytes per array element.
Array size = 1048576 (elements), Offset = 0 (elements)
Function    Best Rate MB/s  Avg time     Min time     Max time
{ROW}"""
THREADED = PLAIN.replace("Function", "Number of Threads counted = 16\nFunction")
MPI_C = PLAIN.replace("Function", "Data is distributed across 16 MPI ranks\nFunction")
MPI_FORTRAN = PLAIN.replace("Array size", "Number of processors =     16\nArray size")


def test_programs_that_share_the_table_are_unlike(relations):
    runs = (ran("./run.sh", text) for text in (THREADED, MPI_C, BABELSTREAM, HPCC))
    assert relations(*runs) == ["unlike"] * 3


def test_threads_and_ranks(results):
    cases = [
        (ran("nice ./stream", PLAIN), 1, None),
        (ran("./run.sh", MPI_C), 16, None),
        (ran("./run.sh", MPI_FORTRAN), 16, None),
        (ran("OMP_NUM_THREADS=8 ./stream | grep Copy", ROW), 8, None),
        (ran("mpirun ./stream", PLAIN), None, None),
        (ran("mpiexec -np 4 ./stream", THREADED), None, "4"),
        (ran("srun -n32 ./stream_mpi | grep Copy", ROW), None, "32"),
        (ran("srun --ntasks=1 ./stream", THREADED), 16, None),
        (ran("./omp-stream", BABELSTREAM), None, None),
        (ran("OMP_NUM_THREADS=4 ./omp-stream", BABELSTREAM), 4, None),
    ]
    found = results("".join(log for log, *_ in cases), "Stream copy")
    assert [(result.placement.threads, result.work.setting("MPI ranks")) for result in found] == [
        (threads, ranks) for _, threads, ranks in cases
    ]
    assert [result.working_set_mib for result in found[:3]] == [8, 8, 128]


def test_a_gpu_or_one_ranks_share_is_not_the_machines_bandwidth(results):
    text = BABELSTREAM + BABELSTREAM.replace("OpenMP", "CUDA") + "StarSTREAM_Copy=5.25\n"
    subjects = [result.work.subject for result in results(text, "Stream copy")]
    assert subjects == [Subject.BANDWIDTH, Subject.MEMORY, Subject.MEMORY]


def star(ranks, rate):
    section = f"Begin of StarSTREAM section.\nFunction Rate (GB/s)\nTriad: {rate}.5 0.1 0.1 0.1\n"
    return f"{section}CommWorldProcs={ranks}\nSTREAM_Threads=2\nStarSTREAM_Triad={rate}.00000\n"


def test_star_stream_is_the_sum_over_its_ranks_and_the_most_ranks_are_the_machine(results):
    found = results(star(4, 9) + star(16, 5), "Stream triad")
    assert [(r.value, r.placement.threads, r.placement.whole_machine) for r in found] == [
        (36_000, 8, False),
        (80_000, 32, True),
    ]


def test_star_stream_is_not_compared_unless_it_is_one_machines_sum(results):
    small = "Architecture: x86_64\nCPU(s): 8\nThread(s) per core: 1\n"
    for text in (star(16, 5).partition("Comm")[0], small + star(16, 5)):
        [result] = results(text, "Stream triad")
        assert result.exclusion_reason


def test_hpccs_summary_counts_only_where_its_section_is_missing(results):
    summary = "SingleSTREAM_Copy=12.25\nSingleSTREAM_Triad=11.75\nFFT_N=1024\n"
    found = results(HPCC + summary + summary.replace("11.75", "9"), "Stream triad")
    assert [result.value for result in found] == [11750, 9000]


def test_a_run_that_failed_validation_is_no_result_nor_is_its_time(results):
    timed = "\nreal\t0m3.472s\nuser\t0m3.000s\nsys\t0m0.250s\n"
    found = results(
        ran("time ./stream", f"{PLAIN}-----\nFailed Validation on array b[], AvgRelAbsErr\n{timed}")
        + ran("./stream_f", f"{PLAIN} Failed Validation on array a()\n")
        + ran("./stream", f"{PLAIN}Solution Validates\n", rate=("25956", "1000"))
    )
    assert [result.value for result in found] == [1000.9]


def test_a_machine_of_one_core_gives_the_same_cases_in_either_order(tmp_path):
    for machine, cpus in {"single": 1, "quad": 4}.items():
        listing = f"Architecture: x86_64\nCPU(s): {cpus}\nThread(s) per core: 1\n"
        (tmp_path / f"{machine}.log").write_text(listing + THREADED.replace("= 16", f"= {cpus}"))
    repeats = repeats_in(gather(cpulab.load(tmp_path)).results)
    for ordered in (repeats, repeats[::-1]):
        cases = {case.position.extent: len(setups) for case, setups in by_case(ordered).items()}
        assert cases == {Extent.LITERAL: 1, Extent.WHOLE_MACHINE: 2}
