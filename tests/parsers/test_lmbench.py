import pytest
from parser_samples import LAT_MEM_RD, MCCALPIN, SAMPLES, STREAM, diagnostics, records, rows

import cpulab_parsers as parsers


def test_stream_pairs_latency_with_bandwidth():
    found = rows(
        SAMPLES["stream"], "stream", "line flavor kernel bandwidth_mb_s ns_per_iteration threads"
    )
    assert found[0] == (3, "lmbench", "copy", 8000.25, 2.0, 2)
    assert [row[2] for row in found] == ["copy", "scale", "add", "triad"]


def test_stream2_after_stream_is_another_run():
    text = STREAM + STREAM.replace("STREAM", "STREAM2").replace("scale", "fill")
    assert rows(text, "stream", "run flavor") == [(0, "lmbench")] * 4 + [(1, "lmbench2")] * 4


def test_stream_with_fewer_than_four_kernels_is_incomplete():
    text = STREAM + "".join(STREAM.splitlines(keepends=True)[:3])
    assert rows(text, "runs", "complete") == [True, False]
    assert rows(text, "stream", "kernel bandwidth_mb_s")[-1] == ("scale", None)


def test_garbled_line_is_reported_and_does_not_split_its_run():
    tables = parsers.read_text(STREAM.replace("6400.50", "64#0.50"))
    assert records(tables["diagnostics"], "line run code") == [(4, 0, "unreadable-line")]
    assert records(tables["stream"], "run bandwidth_mb_s")[1:3] == [(0, None), (0, 8001.75)]


def test_probe_banner_marks_only_its_own_run():
    text = "cpulab probe 1: stream\n" + STREAM + STREAM
    assert rows(text, "stream", "flavor") == ["cpulab"] * 4 + ["lmbench"] * 4


def test_probe_chase_is_random_and_may_have_one_row():
    text = '$ taskset -c 3 cpulab-probe lat_mem_rd 384 64\ncpulab probe 1: lat_mem_rd\n"stride=64\n384.00000 91.250\n'
    assert rows(text, "lat_mem_rd", "flavor random cpus size_mib") == [("cpulab", True, "3", 384)]
    assert rows(text, "runs", "complete") == [True]


def test_mccalpin():
    found = rows(MCCALPIN, "stream", "kernel bandwidth_mb_s avg_s min_s max_s threads array_bytes")
    assert found[0] == ("copy", 51200.5, 0.013001, 0.0125, 0.014002, 12, 320_000_000)


def test_mccalpin_fortran():
    text = " Assuming 8 bytes per DOUBLE PRECISION word\n STREAM Version $Revision: 5.6 $\n Array size =    1000\n Number of Threads =    3\nFunction     Rate (MB/s)  Avg time   Min time  Max time\nCopy:  100.5  0.3  0.2  0.4\n"
    assert rows(text, "stream", "threads array_bytes bandwidth_mb_s") == [(3, 8000, 100.5)]


def test_mccalpin_rows_alone_and_repeated():
    table = "".join(MCCALPIN.splitlines(keepends=True)[-4:])
    assert rows(table * 2, "stream", "run threads") == [(0, None)] * 4 + [(1, None)] * 4


def test_mccalpin_root_mean_square_is_no_average():
    assert rows(MCCALPIN.replace("Avg time", "RMS time"), "stream", "avg_s min_s")[0] == (
        None,
        0.0125,
    )


def test_mccalpin_infinite_rate_is_null():
    tables = parsers.read_text(MCCALPIN.replace("51200.5", "inf"))
    assert records(tables["stream"], "bandwidth_mb_s")[:2] == [None, 40000]
    assert records(tables["diagnostics"], "line code") == [(8, "infinite-rate")]


def test_lat_mem_rd():
    found = rows(LAT_MEM_RD, "lat_mem_rd", "size_mib latency_ns stride_bytes random cpus")
    assert found[1] == (0.0625, 4.502, 128, True, "2")


@pytest.mark.parametrize(
    ("size", "sizes", "complete"),
    [
        ("64M", (48, 64), True),
        ("64M", (56, 60), False),
        ("1G", (0.5, 1), True),  # lmbench ignores the suffix
        ("100", (88, 96), True),
        ("100", (72, 80), False),
    ],
)
def test_lat_mem_rd_is_complete_when_it_reaches_the_size_asked_for(size, sizes, complete):
    text = f"$ lat_mem_rd -N 5 {size}\n" + "".join(f"{mib:.5f} 90.000\n" for mib in sizes)
    assert rows(text, "runs", "complete") == [complete]


def test_each_stride_is_a_run():
    text = '$ lat_mem_rd 1 64 256\n"stride=64\n1.00000 9.000\n\n"stride=256\n1.00000 12.000\n'
    assert rows(text, "lat_mem_rd", "run stride_bytes random") == [(0, 64, False), (1, 256, False)]


def test_rows_with_no_heading():
    assert (
        rows("0.00049 1.250\n0.00098 1.255\n", "lat_mem_rd", "stride_bytes random")
        == [(None, None)] * 2
    )
    assert rows("lat_mem_rd 1 32\n0.5 4.1\n1.0 9.25\n", "lat_mem_rd", "size_mib stride_bytes") == [
        (0.5, 32),
        (1, 32),
    ]
    assert diagnostics("0.5 4.1\n1.0 9.25\n") == [(None, "no-benchmark")]


def test_heading_that_a_mail_program_joined_to_the_command():
    text = 'taskset -c 1 ./lat_mem_rd -t 1 256"stride=256\n1.00000 9.000\n'
    assert rows(text, "lat_mem_rd", "cpus stride_bytes random") == [("1", 256, True)]


def test_results_file():
    text = f"""\
[lmbench3.0 results for Linux example]
integer bit: 0.25 nanoseconds
integer bit parallelism: 1.75
"mappings
0.524288 7.25
"Mmap read bandwidth
0.000512 45.25
0.001024 35000.25
Memory load parallelism
0.001024 6.50
0.002048 7.50

{STREAM}
Memory load latency
"stride=16
0.00049 1.100

"stride=32
0.00049 1.200

Random load latency
"stride=16
0.00049 1.300

"size=0k ovr=1.25
2 3.50
"""
    assert rows(text, "lat_mem_rd", "stride_bytes random latency_ns") == [
        (16, False, 1.1),
        (32, False, 1.2),
        (16, True, 1.3),
    ]
    assert rows(text, "par_mem", "size_mb parallelism") == [(0.001024, 6.5), (0.002048, 7.5)]
    assert rows(text, "lat_ops", "operation latency_ns") == [("integer bit", 0.25)]
    assert len(rows(text, "stream", "kernel")) == 4


def test_bw_mem_is_not_par_mem():
    assert diagnostics("$ bw_mem 512 rd\n0.000512 45.25\n") == [(2, "unrecognised")]
    assert rows("0.000512 4.25\n", "par_mem", "parallelism") == [4.25]


@pytest.mark.parametrize(
    ("unit", "mb_s"), [("MB/s", 12.5), ("(GB/s)", 12500), ("(GiB/s)", 13421.7728)]
)
def test_stream_rates_have_the_unit_of_their_heading(unit, mb_s):
    row = "Copy:   12.5000   0.0200   0.0100   0.0300\n"
    text = f"Function   Rate {unit}   Avg time   Min time   Max time\n{row}{row}{MCCALPIN}"
    assert rows(text, "stream", "bandwidth_mb_s")[:3] == [mb_s, mb_s, 51200.5]


def test_stream_rows_without_their_heading_that_look_like_gb_s():
    doubtful = (
        "Copy:   12.5000   0.0200   0.0128   0.0300\nScale:  12.4000   0.0200   0.0129   0.0300\n"
    )
    assert diagnostics(doubtful) == [(1, "missing-unit")]
    assert diagnostics(f"Function  Rate (MB/s)  Avg time  Min time  Max time\n{doubtful}") == []
    assert diagnostics("Copy:   250.0000   0.1300   0.1280   0.1400\n") == []  # a slow board
    assert diagnostics("Copy:   80000.0   0.000021   0.000020   0.000030\n") == []  # in a cache


@pytest.mark.parametrize("text", ["{curve}\n16.78 7000.25\n", "16.78 7000.25\n{curve}"])
def test_bw_mem_is_no_row_of_a_curve(text):
    command = "$ bw_mem 16m cp; lat_mem_rd 1; bw_mem 16m cp\n"
    text = command + text.format(curve='"stride=64\n0.50000 4.250\n1.00000 9.000\n')
    assert rows(text, "lat_mem_rd", "size_mib") == [0.5, 1]


def test_lat_mem_rd_options_in_one_word():
    text = "$ lat_mem_rd -tN 7 1 256\n1.00000 9.000\n"
    assert rows(text, "lat_mem_rd", "random stride_bytes") == [(True, 256)]
    assert rows(text, "runs", "complete") == [True]


def test_curve_whose_first_row_has_a_remark():
    text = "0.03125 1.250 <- L1, 3.0001 GHz\n0.06250 4.500\n"
    assert rows(text, "lat_mem_rd", "latency_ns") == [1.25, 4.5]


@pytest.mark.parametrize(
    "verdict",
    [
        "Failed Validation on array b[], AvgRelAbsErr > epsilon (1.000000e-13)",
        "Failed Validation on array a[]",
        " Failed Validation on array c()",
    ],
    ids=["5.10", "5.8", "Fortran"],
)
def test_mccalpin_run_that_failed_validation_is_invalid(verdict):
    tables = parsers.read_text(f"{MCCALPIN}-----\n{verdict}\n{MCCALPIN}Solution Validates\n")
    assert records(tables["runs"], "failure") == ["invalid", None]
    assert records(tables["diagnostics"], "line run severity") == [(13, 0, "error")]


@pytest.mark.parametrize(
    ("threads", "expected"),
    [
        ("", 4),
        ("Number of Threads requested for each MPI rank = 6\nNumber of Threads counted for rank 0 = 3\n", 12),
    ],
)  # fmt: skip
def test_mccalpin_threads_are_summed_over_mpi_ranks(threads, expected):
    text = (
        "STREAM version $Revision: 1.8 $\nThis system uses 8 bytes per array element.\n"
        "Total Aggregate Array size = 4000 (elements)\nData is distributed across 4 MPI ranks\n"
        f"   Array size per MPI rank = 1000 (elements)\n{threads}"
    ) + MCCALPIN[MCCALPIN.index("Function") :]
    assert rows(text, "stream", "ranks threads array_bytes") == [(4, expected, 32000)] * 4


@pytest.mark.parametrize(
    ("preamble", "best_s", "rate"),
    [(True, "0.0080", 120_000), (True, "0.0008", None), (False, "0.0080", None)],
)
def test_rate_that_overflowed_fortrans_field(preamble, best_s, rate):
    text = MCCALPIN[: MCCALPIN.index("Copy:")] if preamble else ""
    tables = parsers.read_text(
        f"{text}Triad:     **********      0.0090      {best_s}      0.0095\n"
    )
    assert records(tables["stream"], "bandwidth_mb_s") == [rate]
    assert records(tables["diagnostics"], "code") == ["overflowed-rate"]


def test_mccalpin_runs_that_print_at_once_are_mixed():
    settings, heading, table = MCCALPIN.partition("Function")
    tables = parsers.read_text(settings * 2 + (heading + table) * 2 + MCCALPIN)
    assert records(tables["runs"], "failure")[1:] == ["mixed", "mixed", None]
