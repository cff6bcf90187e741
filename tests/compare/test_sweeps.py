"""Sweeps as curves, and the servers that a load needs."""

import math

import pytest
from fleet_logs import TWO_SWEEPS, oltp, sweep, write

import cpulab
from cpulab.compare import sizing, sweeps
from cpulab.compare.analysis import Analysis
from cpulab.compare.sizing import Demand

PRICES = {"fast": 1.0, "wide": 0.8}


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return Analysis(cpulab.load(write(tmp_path_factory.mktemp("sweeps"), TWO_SWEEPS))).sweeps


def test_a_sweep_has_its_single_thread_its_knee_and_its_peak(two):
    found = [(one.single.median, one.load(one.knee), one.load(one.peak)) for one in two]
    assert found == [(1400, 8, 16), (1000, 16, 32)]
    assert all(one.saturates for one in two)


@pytest.mark.parametrize(("last", "saturates"), [(390, False), (240, False), (214, True)])
def test_a_sweep_saturates_when_twice_the_load_gains_little(load, last, saturates):
    [one] = Analysis(load(a=sweep({1: (100, 1), 2: (200, 1), 4: (last, 1)}))).sweeps
    assert one.saturates == saturates


def test_the_winner_changes_along_the_sweep(two):
    found = [(one.setup.machine, one.load) for one in sweeps.leads(two, 2) if one.is_confirmed]
    assert found == [("fast", 1), ("fast", 2), ("fast", 4), ("fast", 8), ("wide", 16), ("wide", 32)]


def test_a_lead_at_one_end_is_not_lost_among_many_loads(load):
    def runs(single, other):
        loads = [(qps, 1) for qps in single] + [(qps, 2**n) for n in range(1, 12) for qps in other]
        return "".join(oltp(qps, threads, 1) for qps, threads in loads)

    data = load(a=runs((117, 120, 123), (290, 300, 340)), b=runs((96, 100, 104), (280, 320, 330)))
    found = sweeps.leads(Analysis(data).sweeps, 2)
    assert [(one.setup.machine, one.load) for one in found if one.is_confirmed] == [("a", 1)]


def test_offered_rates_make_a_sweep_too(load):
    points = ((1000, 1000, 1), (2000, 1999, 2), (4000, 2500, 90))
    log = "".join(oltp(qps, 16, ms, f"--rate={rate}") for rate, qps, ms in points)
    [one] = Analysis(load(a=log)).sweeps
    assert [one.load(point) for point in one.points] == [1000, 2000, 4000]
    assert one.best(5).median == 1999


def test_another_option_is_another_sweep(load):
    log = oltp(100, 1, 1) + oltp(200, 2, 1) + oltp(900, 4, 1, "--tables=8")
    assert sorted(len(one.points) for one in Analysis(load(a=log)).sweeps) == [1, 2]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (None, [("wide", 12400, 12, 9.6), ("fast", 9200, 16, 16)]),
        (5, [("wide", 12000, 12, 9.6), ("fast", 9200, 16, 16)]),
        (2.5, [("wide", 12000, 12, 9.6), ("fast", 9000, 16, 16)]),
        (1.7, [("fast", 9000, 16, 16), ("wide", 3900, 37, 29.6)]),
    ],
)
def test_sizing_takes_the_best_measured_point_within_the_limit(two, limit, expected):
    sizes = sizing.size(two, Demand(limit, 100_000, 30), PRICES)
    found = [(s.sweep.setup.machine, s.throughput, s.servers, round(s.cost, 6)) for s in sizes]
    assert found == expected


def test_a_machine_with_no_point_within_the_limit_is_not_sized(two):
    last = sizing.size(two, Demand(1.2, 1000), PRICES)[-1]
    assert (last.sweep.setup.machine, last.point, last.servers) == ("wide", None, None)
    assert math.isnan(last.cost) and math.isnan(last.per_price)


def test_the_best_buy_flips_with_the_limit(two):
    changes = sizing.best_buys(two, PRICES)
    assert [(limit, setup.machine) for limit, setup in changes] == [(1, "fast"), (1.8, "wide")]


@pytest.mark.parametrize(("target", "servers"), [(700, 10), (700.1, 11), (1, 1)])
def test_a_target_that_fits_exactly_needs_no_further_server(target, servers):
    assert Demand(None, target, 30).servers(100) == servers


@pytest.mark.parametrize("demand", [(0,), (math.nan,), (5, -1), (5, 1, 100)])
def test_an_impossible_demand_is_refused(demand):
    with pytest.raises(cpulab.LogError, match="must be"):
        Demand(*demand)
