"""The pitfalls that the study's own logs are known to hold."""

import shutil
from pathlib import Path

import pytest

import cpulab
from cpulab.files.bundled import bundled
from cpulab.pitfalls import check_summary, find, memory

FT2500 = "phytium-ft2500"


@pytest.fixture(scope="module")
def found(study):
    found = find(study)
    return found.assign(log=found["source"].str.removeprefix("logs/").str.removesuffix(".log"))


@pytest.mark.parametrize(
    ("code", "figures"),
    [
        (
            "system-wide-counts",
            {
                "hygon-5280/perf-bc-power": "4.7 busy",
                "intel-unspecified/perf-cpu-bound": "IPC of 1.57",
                "intel-unspecified/perf-memory-bound": "IPC of 0.70",
                f"{FT2500}/perf-bc-power": "7.4 busy",
                f"{FT2500}/perf-cpu-bound": "43.1 busy",
            },
        ),
        ("corrupt-share", {"intel-8163/perf-stat-mysql-32core": "25,829,682,509%"}),
        (
            "meaningless-ratio",
            {
                "intel-8269cy/perf-bc-power": "120%",
                "intel-unspecified/perf-cpu-bound": "168%",
                "intel-unspecified/perf-memory-bound": "174%",
            },
        ),
        ("impossible-binding", {"kunpeng-920/stream": "node 7"}),
        ("remote-memory", {"kunpeng-920/perf-tpcc-rebound": "49%"}),
        ("shared-cores", {"intel-8269cy/sysbench-prime": "2 threads ran on 1 core"}),
        ("virtual-topology", {"amd-7h12/lscpu": "KVM"}),
        ("irregular-intervals", {f"{FT2500}/point-select-16-cores": "38 s appears twice"}),
        (
            "unsteady-run",
            {
                f"{FT2500}/point-select-8-cores-scattered": "16.0%",
                f"{FT2500}/sysbench-16core-binding-removed": "32.4%",
            },
        ),
    ],
)
def test_raised_in_these_logs_alone(found, code, figures):
    messages = found[found["code"] == code].set_index("log")["message"]
    assert set(messages.index) == set(figures)
    assert [log for log, figure in figures.items() if figure not in messages[log]] == []


@pytest.mark.parametrize(
    ("code", "log", "figure"),
    [
        ("clock-differs", "intel-8269cy/perf-bc-power", "+26%"),
        ("missing-denominator", f"{FT2500}/perf-nop", "branches was not counted"),
        ("missing-iterations", "intel-8269cy/stream", "7 iterations has results for 5"),
        ("small-working-set", f"{FT2500}/lat-mem-rd-cpu7-node0", "ends at 64 MiB"),
        ("small-working-set", "hygon-5280/stream", "21.33 MiB, under 4 times the 8 MiB"),
        ("unsaturated-run", f"{FT2500}/perf-stat-log-flush-disk-local", "11.68 of 64"),
        ("hidden-numa", "intel-8163/lscpu", "2 sockets"),
        ("hidden-numa", "intel-8269cy/lscpu-numactl-numa-off", "2 sockets"),
        ("hidden-numa", "kunpeng-920/lscpu-numa-off", "2 sockets"),
        ("hidden-numa", f"{FT2500}/stream-numa-off", "2 sockets"),
    ],
)
def test_raised_in_this_log(found, code, log, figure):
    assert figure in found.loc[(found["code"] == code) & (found["log"] == log), "message"].item()


def printed_as_text(study, rows):
    """Leave out the logs that were transcribed from screenshots."""
    logs = study.logs
    return rows[
        ~rows["source"].isin(logs.loc[logs["treatment"].str.contains("screenshot"), "path"])
    ]


def test_every_stream_latency_is_its_bandwidth_inverted(study):
    stream = printed_as_text(study, study["stream"])
    assert len(memory.restated_bandwidths(stream)) == len(stream) == 149


def test_add_beats_triad_in_most_runs_and_is_flagged_in_all(study, found):
    adds = memory.add_against_triad(printed_as_text(study, study["stream"]))
    assert ((adds["over_triad"] > memory.ADD_OVER_TRIAD).sum(), len(adds)) == (32, 37)
    rows = cpulab.pitfalls.beside(study["stream"], found)
    assert rows["flags"].str.contains("stream-add").equals(rows["kernel"] == "add")


def test_counts_of_multiplexed_and_aliased_logs(study, found):
    counts = printed_as_text(study, found)["code"].value_counts()
    assert len(printed_as_text(study, study["perf_runs"])) == 15
    assert counts["multiplexed"] + counts["heavy-multiplexing"] == 14
    assert counts["aliased-events"] == 9


def copy_logs(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(Path(bundled("data/raw"), "logs", name), folder / name)


def test_more_busy_cpus_than_an_instance_was_given(tmp_path):
    # The article gives the instance 32 cores without saying which, so logs.csv has no binding.
    overloaded, clocked = f"{FT2500}/perf-mysql-shared-socket.log", f"{FT2500}/perf-nop.log"
    copy_logs(tmp_path, overloaded, clocked)
    (tmp_path / "logs.csv").write_text(f"path,machine,cpus\n{overloaded},m,0-31\n{clocked},m,\n")
    (tmp_path / "machines.csv").write_text("id,nominal_ghz\nm,2.1\n")
    message = find(cpulab.load(tmp_path)).set_index("code").loc["impossible-load", "message"]
    assert message.startswith("41.5 CPUs were busy, but the binding has 32")


def test_two_configurations_are_mixed_until_the_manifest_parts_them(found, tmp_path):
    copy_logs(tmp_path, "kunpeng-920/lscpu-numa-off.log", "kunpeng-920/numactl-dmidecode.log")
    mixed = find(cpulab.load(tmp_path, names="{machine}/*")).query("code == 'mixed-configurations'")
    assert list(mixed["message"].str.contains("show 1 and 4 NUMA nodes")) == [True, True]
    assert "mixed-configurations" not in set(found["code"])


def test_a_summary_cell_that_is_in_no_log(study):
    copy = study["stream"].query("kernel == 'copy' and config.isna()")
    worst = copy.groupby("machine", as_index=False)["ns_per_iteration"].max().assign(case="worst")
    worst = worst.rename(columns={"ns_per_iteration": "copy_ns_per_iteration"})
    cells = check_summary(study.published["stream-summary"], worst, on=["machine", "case"])
    cell = cells.set_index("machine").loc[FT2500]
    assert (cell["published"], cell["recomputed"]) == ("10.34", 9.27)


def test_a_summary_cell_that_is_no_number(study):
    cells = check_summary(study.published["mysql-tpcc"], on=["machine", "cores"])
    assert cells[["machine", "cores", "published"]].to_numpy().tolist() == [
        ["intel-8269cy", 48, "19969l"]
    ]
