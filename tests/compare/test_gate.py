"""`--fail-on worse` passes only what it has tested."""

import pytest
from experiments import CURVE, dataset, gate, rows, swept
from fleet_logs import primes, timed

from cpulab.report import Report

BEFORE = rows("before", 100, "search") + rows("before", 100, "checkout")
SEARCH = rows("after", 100, "search")
CRASH = timed(1).replace("\n", "\nSegmentation fault\n", 1)


def test_equal_results_pass():
    assert gate(dataset(BEFORE, SEARCH, rows("after", 101, "checkout"))) == []


@pytest.mark.parametrize(
    "checkout",
    ["", rows("after", 60, "checkout"), rows("after", 50, "checkout", days=[1]), rows("after", 100, "checkout", threads=4)],
    ids=["missing", "worse", "one run at half", "another load"],
)  # fmt: skip
def test_a_result_that_is_worse_or_untested_fails_unless_the_focus_leaves_it_out(checkout):
    data = dataset(BEFORE, SEARCH, checkout)
    [failure] = gate(data)
    assert "checkout" in failure and failure in Report(data, fail_on="worse").answer
    assert gate(data, focus=["search", "checkout"]) == [failure]
    assert gate(data, focus="search") == []


@pytest.mark.parametrize("broken", ["", CRASH, "connection refused\n"])
def test_a_set_up_whose_logs_hold_no_result_fails(load, broken):
    logs = {"before/run.log": timed(10), "after/run.log": timed(10.1), "broken/run.log": broken}
    assert [failure.split()[0] for failure in gate(load(logs))] == ["broken"]


@pytest.mark.parametrize(("machine", "name"), [("", "broken"), ("db", "db (broken)")])
def test_a_set_up_whose_every_row_is_zero_fails(load, machine, name):
    values = {"before": 100, "after": 101, "broken": 0}
    cells = (
        f"{machine or key},{key * bool(machine)},api,{value},req/s\n"
        for key, value in values.items()
    )
    data = load({"results.csv": "machine,config,benchmark,value,unit\n" + "".join(cells)})
    [failure] = gate(data)
    assert failure.startswith(name) and name in Report(data).answer


def test_notes_beside_the_logs_do_not_fail(load):
    assert gate(load({"notes.txt": "rack 7\n"}, before=timed(10), after=timed(10.1))) == []


def test_a_program_that_failed_on_both_sides_fails(load):
    assert len(gate(load(before=primes(100) + CRASH, after=primes(101) + CRASH))) == 2


def test_a_sweep_with_no_point_within_the_limit_fails():
    slow = [(threads, share, 10 * ms) for threads, share, ms in CURVE]
    data = dataset(swept("before", 100), swept("after", 100, curve=slow))
    assert any("limit" in failure for failure in gate(data, focus="api", max_latency=5))


def test_a_loss_beyond_the_limit_does_not_count():
    data = dataset(swept("before", 100), swept("after", 100, curve=[*CURVE[:2], (64, 0.3, 30)]))
    assert gate(data) and not gate(data, max_latency=5)


def test_a_baseline_is_never_guessed_from_the_alphabet():
    data = dataset(rows("alder", 100), rows("birch", 200))
    assert "--baseline" in gate(data)[0]
    assert gate(data, "alder") == [] and gate(data, "birch")


def test_each_machine_is_held_against_its_own_past():
    levels = {"db1:before": 100, "db1:after": 100, "db2:before": 200, "db2:after": 120}
    data = dataset(*map(rows, levels, levels.values()))
    for baseline in (None, "before", "db2:before"):
        assert [failure.split()[0] for failure in gate(data, baseline)] == ["db2"]


def test_a_machine_with_no_after_fails():
    data = dataset(rows("db1:before", 100), rows("db1:after", 100), rows("db2:before", 100))
    assert [failure.split()[0] for failure in gate(data)] == ["db2"]


def test_a_lone_set_up_fails():
    assert gate(dataset(rows("db", 100)))


@pytest.mark.parametrize("days", [(0.5, 0.5, 0.1), (1, 1.1, 0.1)])
def test_trials_too_erratic_to_rule_out_a_large_loss_fail(days):
    assert gate(dataset(rows("before", 100), rows("after", 100, days=days)))


@pytest.mark.parametrize(("failed", "fails"), [(1, False), (2, True)])
def test_a_tool_that_cannot_connect_in_half_the_logs_fails(load, failed, fails):
    refused = "$ pgbench -S\npgbench: error: connection to server on socket failed: FATAL: down\n"
    logs = {f"{side}/{n}.log": timed(10 + n / 10) for side in ("before", "after") for n in range(3)}
    logs |= {f"after/{n}.log": logs[f"after/{n}.log"] + refused for n in range(failed)}
    assert bool(gate(load(logs))) == fails


@pytest.mark.parametrize(
    ("base", "other"),
    [("previous", "current"), ("current", "candidate"), ("trunk", "feature-base-image")],
)
def test_the_baseline_is_known_by_its_name(base, other):
    assert gate(dataset(rows(other, 50), rows(base, 100)))[0].startswith(f"{other} is worse")


@pytest.mark.parametrize(("unit", "after", "gap"), [("s", 250, "150%"), ("req/s", 40, "60%")])
def test_a_loss_is_a_share_of_the_baselines_value(unit, after, gap):
    data = dataset(rows("before", 100, unit=unit), rows("after", after, unit=unit))
    assert gap in gate(data)[0] and gap in Report(data).answer
