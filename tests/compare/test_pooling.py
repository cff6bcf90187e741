"""Runs are repeats only if nothing tells them apart: a server, a CPU, a date or their level."""

import pytest
from experiments import dataset, gate, rows
from fleet_logs import Server, oltp, primes, topology

from cpulab import compare
from cpulab.report import Report


def nights(*levels):
    days = enumerate(levels, 1)
    return dataset(
        *(rows("db", n, days=[1 + d % 3 / 200], date=f"2026-12-{d:02}") for d, n in days)
    )


def medians(data):
    return compare.versus(data).query("unit != 'ms' and headline")["median"].round(-1).tolist()


def test_two_servers_in_one_log_become_two_configs(load):
    log = "".join(
        oltp(qps + n, 16, 1, f"--mysql-host={host}")
        for n in range(3)
        for host, qps in (("db-old", 4000), ("db-new", 8000))
    )
    row = compare.versus(load(client=log)).query("verdict == 'better'").iloc[0]
    assert ("db-new" in row.config, "db-old" in row.baseline, row.n) == (True, True, 3)


def test_two_cpu_models_under_one_name_are_not_pooled(load):
    servers = {"db/1.log": Server(ghz=2), "db/2.log": Server(ghz=2.2)}
    data = load({name: topology(s) + primes(s.speed) for name, s in servers.items()})
    assert compare.versus(data)["n"].tolist() == [1, 1]


@pytest.mark.parametrize(
    "levels",
    [(100, 101, 99, 580, 590, 570), (100, 101, 99, 130, 131, 129), (100, 580), (100, 240, 580)],
    ids=str,
)
def test_runs_in_levels_far_apart_give_no_median_and_their_files_are_named(load, levels):
    logs = {f"db/{n}.log": primes(level) for n, level in enumerate(levels, 1)}
    data = load(logs, other=primes(300))
    compared = compare.versus(data).query("machine == 'db'")
    assert set(compared["n"]) == {1} and compared["ratio"].isna().all()
    assert all(name in Report(data).answer for name in ("db/1.log", f"db/{len(levels)}.log"))


@pytest.mark.parametrize("levels", [(100, 101, 40), (80, 95, 100, 112, 130), (100, 125)], ids=str)
def test_a_stray_run_or_mere_noise_is_pooled(levels):
    assert compare.versus(dataset(rows("db", 1, days=levels)))["n"].tolist() == [len(levels)]


def test_a_step_is_dated_and_only_the_runs_since_count():
    data = nights(*[1000] * 7, *[930] * 5)
    assert "7% slower" in Report(data).answer and "2026-12-08" in Report(data).answer
    assert medians(data) == [930]
    assert str(compare.measurements(data)["date"].max().date()) == "2026-12-12"


def test_of_two_steps_the_latest_leads():
    data = nights(*[1000] * 4, *[700] * 4, *[1500] * 4)
    assert "2026-12-09" in Report(data).answer and medians(data) == [1500]


@pytest.mark.parametrize(
    ("levels", "fails"),
    [([1000] * 8, False), ([1000] * 7 + [500], True), ([500] * 4 + [1000] * 4, False), ([500] + [1000] * 7, False),
     ([1000] * 4 + [500] * 3 + [1000] * 4, False), ([1000] * 4 + [1600] * 3 + [1000] * 4, True)],
)  # fmt: skip
def test_the_gate_holds_a_dated_series_against_its_past(levels, fails):
    assert bool(gate(nights(*levels))) == fails


@pytest.mark.parametrize(
    ("last", "fails"),
    [(oltp(1000.5, 16, 2) + primes(9), False), (oltp(1000.5, 16, 20) + primes(9), True), (primes(9), True), ("", True)],
    ids=["as usual", "its latency rose", "a test is gone", "an empty log"],
)  # fmt: skip
def test_the_last_night_must_be_there_and_be_as_good(load, last, fails):
    logs = {
        f"db/2026-12-0{n}.log": oltp(1000 + n, 16, 2) + primes(9 + n / 100) for n in range(1, 7)
    }
    assert bool(gate(load(logs | {"db/2026-12-07.log": last}))) == fails
