import pytest
from notebook_runs import run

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


def test_the_log_by_hand_gives_what_the_library_gives():
    nb = run("06")
    assert nb["branch_mpki"] == pytest.approx(1000 * 1_592_948_986 / 56_020_012_411)
    assert (nb["ipc"], nb["branch_mpki"]) == pytest.approx(
        (nb["hygon"].ipc, nb["hygon"].branch_mpki)
    )


def test_servers_stay_well_under_one_instruction_a_cycle_and_bc_manages_about_two():
    nb = run("06")
    assert nb.says(
        "well under one instruction a cycle on every CPU here, while the calculator `bc` finishes about two"
    )
    own = nb["own"]
    assert own.ipc[~own.one_thread].max() < 0.75
    assert round(own.ipc[own.case == "bc-power"].mean()) == 2


def test_hygon_mispredicts_over_ten_times_as_many_branches():
    nb = run("06")
    assert nb.says("over ten times as many branches as the Xeon")
    assert nb["hygon"].branch_mpki > 10 * nb["xeon"].branch_mpki


def test_servers_wait_more_for_instructions_than_for_data():
    nb = run("06")
    assert nb.says("the server programs wait more for instructions than for data")
    assert nb.says("they miss it more often than the data cache")
    assert nb["front_over_back"].min() > 2
    stalled = nb["stalled"].set_index("case").loc["cross-node"]
    assert (stalled.frontend_stall_pct, stalled.backend_stall_pct) == pytest.approx(
        (54.91, 26.60), abs=0.005
    )
    servers = nb["chosen"].query("not one_thread").dropna(subset="l1d_mpki")
    assert (servers.l1i_mpki > servers.l1d_mpki).all()


def test_only_the_nop_loop_has_a_logged_ipc():
    logged = run("06")["loops"]["IPC, from the log"].dropna()
    assert logged.to_dict() == {"several-nops": round(165269372437 / 165127619524, 3)}


def test_other_settings_give_other_titles():
    nb = run("06", CASES=["cross-node", "bc-power"], EXAMPLE="logs/kunpeng-920/perf-bc-power.log")
    title = nb.shown["counters-ipc"].title
    assert title == "IPC is 1.84–2.64 in one-thread tests, 0.42 in server programs"
    assert "an IPC of **1.84**" in nb.text


def test_another_count_changes_the_verdict_on_the_nop_loop(study):
    stat = study["perf_stat"]
    stat["value"] = stat["value"].mask(stat["event"] == "instructions", 2 * stat["value"])
    altered = Dataset({**study, "perf_stat": stat}, study.logs, study.machines.reset_index())
    assert claims.ft2500_nop_ipc(study).verdict == "holds"
    assert claims.ft2500_nop_ipc(altered).verdict == "does not hold"
