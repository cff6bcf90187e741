import pytest

from cpulab.data.dataset import Dataset
from cpulab.study import counters
from cpulab.study.claims import counters as claims


@pytest.fixture(scope="module")
def runs(study):
    return counters.runs(study)


def test_every_perf_run_has_a_name_of_its_own(study, runs):
    assert len(runs) == len(study["perf_runs"])
    assert runs["name"].notna().all()
    assert not runs.duplicated(["machine", "name"]).any()


def test_the_system_wide_runs_are_all_of_one_thread(runs):
    wide = runs[runs["scope"] == "system"]
    assert len(wide) == 5
    assert wide["one_thread"].all()


def test_misses_are_per_thousand_instructions(runs):
    misses = counters.misses(runs).query("machine == 'hygon-7280'").set_index("unit")["mpki"]
    assert misses["Branch"] == pytest.approx(1000 * 1_592_948_986 / 56_020_012_411)
    assert misses["L1 instruction"] == pytest.approx(1000 * 4_718_181_953 / 56_020_012_411)
    assert misses[["Last-level cache"]].isna().all()  # this CPU's counter reads 0


def test_stalls_are_those_that_perf_printed(runs):
    stalls = counters.stalls(runs.query("case in ('cross-node', 'nop-loop')"))
    assert dict(zip(stalls["end"], stalls["stall_pct"].round(2), strict=True)) == {
        "Front end": 54.91,
        "Back end": 26.60,
    }


def test_only_the_nop_loop_has_a_logged_ipc(study):
    logged = counters.small_loops(study).set_index("name")["logged_ipc"].dropna()
    assert logged.to_dict() == {"Several nops": pytest.approx(165269372437 / 165127619524)}


def test_another_count_changes_the_verdict_on_the_nop_loop(study):
    stat = study["perf_stat"]
    stat["value"] = stat["value"].mask(stat["event"] == "instructions", 2 * stat["value"])
    altered = Dataset({**study, "perf_stat": stat}, study.logs, study.machines.reset_index())
    assert claims.ft2500_nop_ipc(study).verdict == "holds"
    assert claims.ft2500_nop_ipc(altered).verdict == "does not hold"
