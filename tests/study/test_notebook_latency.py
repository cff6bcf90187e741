"""Notebook 05: its values, its fixed sentences, and its other settings."""

import pytest
from notebook_runs import run


@pytest.fixture(scope="module")
def nb():
    return run("05")


def test_local_latency_is_between_70_ns_on_the_xeon_and_215_on_the_sunway(nb):
    assert nb.says("between 70 ns on the Xeon 8269CY and 215 ns on the Sunway")
    own = nb["waits"]["Own node"].round().sort_values()
    assert own.iloc[[0, -1]].to_dict() == {"intel-8269cy": 70, "sunway-3231": 215}


def test_the_other_socket_adds_a_third_on_those_two(nb):
    assert nb.says("adds about a third on those two")
    assert nb["penalty"][["intel-8269cy", "sunway-3231"]].between(1.28, 1.38).all()


def test_the_ft2500_has_two_ratios_from_two_experiments(nb):
    assert nb.says("2.6 to 3.1 times as long, in two separate experiments")
    assert list(nb["experiments"].Ratio.round(1)) == [2.6, 3.1]
    assert (nb["near_ns"], nb["far_ns"]) == (164.187, 428.201)
    assert "2.6×" in nb.shown["latency-placement"].subtitle


def test_the_local_curve_shows_the_l2_and_no_l3(nb):
    assert "L3 leaves no plateau" in nb.text
    local = nb["levels"].query("memory == 'Own node'")
    assert list(local.level) == ["L2", "memory"]
    assert "not level" in nb["levels"].query("memory == 'Other socket'").note.iloc[0]
    assert 0.5 < local.size_kib.iloc[0] / local.listed_kib.iloc[0] < 2


def test_only_the_hygons_working_set_is_ample_but_the_ft2500s_curves_level_off(nb):
    assert nb.says("Only the Hygons pass that check")
    times = nb["times_l3"].reindex(nb["waits"].index)
    assert list(times.index[times >= 4]) == ["hygon-7280", "hygon-5280"]
    assert list(times.index[times.isna()]) == ["sunway-3231"]
    assert nb["last_rise_pct"] < 5


def test_on_hygon_even_the_next_die_is_slow_and_interleaving_averages_that(nb):
    assert nb.says("On Hygon, even the next die is slow")
    assert nb["next_die"]["hygon-7280"] > nb["next_die"]["kunpeng-920"]
    assert nb["interleaved"] == pytest.approx(nb["apart"], rel=0.05)
    assert nb["across"]["hygon-7280"] > nb["across"]["kunpeng-920"]


def test_the_real_wait_is_tens_of_times_streams_rt(nb):
    assert nb.says("The real wait is tens of times longer")
    assert nb["both"].ratio.between(20, 100).all()


def test_distances_order_the_nodes_and_are_proportional_only_on_the_hygon_5280(nb):
    assert nb.says("in the right order, but only the Hygon 5280's are in proportion")
    steps = nb["points"].groupby(["machine", "distance"]).latency_ns.mean()
    assert steps.groupby("machine").is_monotonic_increasing.all()
    assert len(nb["groups"]) == 4
    assert nb["proportional"] == ["Hygon 5280"]


def test_on_the_kunpeng_the_distance_overstates_every_other_node(nb):
    assert nb.says("the distance overstates the latency of every other node")
    assert nb["kunpeng"].gap_pct.max() < 0


def test_the_lines_in_distance_match_an_independent_calculation(nb):
    fits = nb["fits"].values()
    assert [fit.n for fit in fits] == [4, 4, 16, 8]
    assert [round(fit.intercept, 1) for fit in fits] == [-1.9, 34.8, 73.1, 137.7]
    assert [round(fit.slope.value, 2) for fit in fits] == [10.38, 8.29, 3.81, 1.49]
    assert [round(fit.slope.low, 2) for fit in fits] == [9.01, 7.17, 3.41, 1.19]
    assert [round(fit.slope.high, 2) for fit in fits] == [11.76, 9.42, 4.21, 1.79]
    assert [round(fit.r_squared, 3) for fit in fits] == [0.998, 0.998, 0.967, 0.961]
    assert [round(max(fit.rows.gap_pct, key=abs)) for fit in fits] == [2, -16, -72, -72]


def test_the_slowest_node_and_a_wider_tolerance():
    nb = run("05", OVER_NODES="max", TOLERANCE_PCT=20)
    assert nb["waits"]["Other socket"]["phytium-ft2500"] == 490.402
    assert "slowest node" in nb.shown["latency-placement"].subtitle
    assert nb.shown["latency-distance"].title.endswith("on the Hygon 5280, Kunpeng 920")
