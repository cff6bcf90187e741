from result_logs import ran
from tool_samples import STRESS_NG, STRESS_NG_YAML

ALONE = "".join(
    line for line in STRESS_NG.replace(", 2 vm-rw", "").splitlines(True) if "vm-rw" not in line
)


def test_each_stressor_gives_its_rate_in_real_time(results):
    found = results(ran("stress-ng --cpu 16 --vm-rw 2 -t 60 -M", STRESS_NG))
    assert [
        (result.work.benchmark, result.value, result.placement.threads) for result in found
    ] == [
        ("stress-ng cpu", 16000.25, 16),
        ("stress-ng vm-rw", 200.75, 2),
    ]


def test_methods_and_stressors_that_run_beside_it_change_the_work(relations):
    assert relations(
        ran("stress-ng --cpu 16 -t 60 --metrics-brief", ALONE),
        ran("stress-ng -Mc0 --cpu-method all --cpu-ops 9000 --times --yaml out.yaml", ALONE),
        ran("stress-ng --seq 16 --with cpu,vm-rw -M", STRESS_NG),
        ran("stress-ng --cpu 32 -M", ALONE, count=("16 cpu", "32 cpu")),
        ran("stress-ng --cpu 16 --cpu-method fft -M", ALONE),
        ran("stress-ng --cpu 16 -l 50 -M", ALONE),
        ran("stress-ng --cpu 16 --vm-rw 2 -M", STRESS_NG),
    ) == ["repeats", "repeats", "sweep", *["unlike"] * 3]


def test_versions_are_unlike(relations):
    older = STRESS_NG_YAML.replace("0.17.06", "0.13.12")
    runs = (ran("cat out.yaml", text) for text in (STRESS_NG_YAML, STRESS_NG_YAML, older))
    assert relations(*runs) == ["repeats", "unlike"]


def test_a_table_has_the_version_that_its_log_shows(relations, results):
    def version(number):
        return ran("stress-ng -V", f"stress-ng, version {number} (gcc 12.2.0, x86_64 Linux 6.1)\n")

    run = ran("stress-ng -c 16 -M", ALONE)
    verbose = ran(
        "stress-ng -c 16 -Mv", "stress-ng: debug: [812] stress-ng 0.17.06 g01ab\n" + ALONE
    )
    found = results(run + version("0.15.06") + run + verbose + version("0.18.01") + run)
    assert [result.version for result in found] == [None, "0.15.06", "0.17.06", "0.18.01"]
    assert relations(run, run.replace("metrc:", "info: ")) == ["unlike"]


def test_taskset_is_a_binding(results):
    (result,) = results(ran("stress-ng -c 16 --taskset 0-3 -M", ALONE))
    assert (result.placement.position.cpus, result.work.setting("taskset")) == (4, None)


def test_a_table_and_its_yaml_file_are_one_run(results):
    (result,) = results(ran("stress-ng -c 16 -M -Y y", ALONE) + ran("cat y", STRESS_NG_YAML))
    assert (result.value, result.version, result.program) == (16000.25, "0.17.06", "stress-ng")
