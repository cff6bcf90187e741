"""Sweeps as curves, the servers that a load needs, and when one of them is a sure buy."""

import pytest
from experiments import CURVE, dataset, rows, swept
from fleet_logs import TWO_SWEEPS, oltp, sweep, write

import cpulab
from cpulab.report import Report

DEMAND = {"max_latency": 5, "target": 1e6}


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    return cpulab.load(write(tmp_path_factory.mktemp("sweeps"), TWO_SWEEPS))


def sized(data, **options):
    return Report(data, **options).table("sizing")


def buys(data, **options):
    """The machine that the answer says to buy."""
    answer = Report(data, **DEMAND | options).answer
    return next((m for m in data.machines.index if f"uy {m}" in answer), None)


@pytest.mark.parametrize(("last", "saturates"), [(390, False), (240, False), (214, True)])
def test_a_sweep_saturates_when_twice_the_load_gains_little(load, last, saturates):
    data = load(a=sweep({1: (100, 1), 2: (200, 1), 8: (200 + 3 * (last - 200), 1)}))
    assert sized(data)["saturates"].tolist() == [saturates]


def test_offered_rates_make_a_sweep_too(load):
    points = ((1000, 1000, 1), (2000, 1999, 2), (4000, 2500, 90))
    data = load(a="".join(oltp(qps, 16, ms, f"--rate={rate}") for rate, qps, ms in points))
    assert Report(data).table("sweeps")["rate"].tolist() == [1000, 2000, 4000]
    assert sized(data, max_latency=5)["throughput"].tolist() == [1999]


def test_another_option_is_another_sweep(load):
    log = oltp(100, 1, 1) + oltp(200, 2, 1) + oltp(900, 4, 1, "--tables=8")
    assert Report(load(a=log)).table("sweeps")["throughput"].tolist() == [100, 200]


@pytest.mark.parametrize(
    ("limit", "expected"),
    [
        (None, [["wide", 12400, 12, 9.6], ["fast", 9200, 16, 16]]),
        (5, [["wide", 12000, 12, 9.6], ["fast", 9200, 16, 16]]),
        (2.5, [["wide", 12000, 12, 9.6], ["fast", 9000, 16, 16]]),
        (1.7, [["fast", 9000, 16, 16], ["wide", 3900, 37, 29.6]]),
        (1.2, [["fast", 5200, 28, 28], ["wide", 0, 0, 0]]),
    ],
)
def test_sizing_takes_the_best_measured_point_within_the_limit(two, limit, expected):
    found = sized(two, max_latency=limit, target=100_000, headroom=30)
    columns = ["machine", "throughput", "servers", "cost"]
    assert found[columns].round(6).fillna(0).values.tolist() == expected


@pytest.mark.parametrize(("target", "servers"), [(700, 10), (700.1, 11), (1, 1)])
def test_a_target_that_fits_exactly_needs_no_further_server(target, servers):
    assert sized(dataset(rows("a", 100)), target=target, headroom=30)["servers"].item() == servers


def test_a_target_beyond_reason_is_refused():
    with pytest.raises(cpulab.LogError, match="servers"):
        sized(dataset(rows("a", 100)), target=1e30)


def test_a_clear_margin_is_a_buy_and_noise_is_not():
    assert buys(dataset(swept("a", 1e4), swept("b", 1.3e4), a=1, b=1)) == "b"
    assert buys(dataset(swept("a", 1e4), swept("b", 1.03e4), a=1, b=1)) is None


def test_whole_servers_can_make_the_worse_value_the_sure_buy():
    assert buys(dataset(swept("a", 1e4), swept("b", 3e4), a=1, b=2), target=5000) == "a"


@pytest.mark.parametrize(
    ("rival", "price"),
    [
        (swept("b", 5e3), ""),
        (rows("b", 5e3, threads=1, ms=1), 1),
        (swept("b", 5e3, curve=CURVE[:2]), 1),
        (swept("b", 5e3, curve=[(n, share, "") for n, share, _ in CURVE]), 1),
    ],
    ids=["no price", "one client", "still rising", "no latency"],
)
def test_nothing_is_bought_while_a_rival_may_be_better(rival, price):
    assert buys(dataset(swept("a", 1e4), rival, a=1, b=price)) is None


def test_one_client_gives_no_count_of_servers():
    assert sized(dataset(rows("a", 5e3, threads=1)), target=1e6)["servers"].isna().all()


def test_a_count_that_some_trials_miss_is_no_sure_buy():
    tight = swept("a", 1000, days=(0.95, 1.001, 1.05))
    assert buys(dataset(tight, swept("b", 1800), a=1, b=1.2), target=1000) is None


def test_a_limit_that_some_trials_miss_is_no_sure_buy():
    edge = "".join(rows("a", 2e4, days=[1], threads=32, ms=ms) for ms in (4.9, 5, 5.2))
    others = rows("a", 5e3, threads=16, ms=3) + rows("a", 2e4, threads=64, ms=9)
    assert buys(dataset(edge, others, swept("b", 1e4), a=1, b=1)) is None


def test_one_limit_is_not_held_against_two_percentiles(load):
    other = TWO_SWEEPS["wide.log"].replace("95th percentile", "99th percentile")
    data = load(TWO_SWEEPS | {"wide.log": other})
    assert buys(data) is None and buys(data, max_latency=None) == "wide"
    assert all(text in Report(data, **DEMAND).answer for text in ("p95", "p99"))


def test_sizing_follows_the_focus_and_names_the_workload_that_disagrees():
    reads = swept("a", 1e4, "reads") + swept("b", 2e4, "reads")
    data = dataset(reads, swept("a", 2e4, "writes"), swept("b", 1e4, "writes"), a=1, b=1)
    assert (buys(data), buys(data, focus="writes")) == ("b", "a")
    assert "writes" in Report(data, **DEMAND).answer


def test_a_machine_that_ran_something_else_is_named_and_not_ranked():
    data = dataset(swept("a", 1e4), swept("b", 2e4), swept("odd", 9e4, "other"), a=1, b=1, odd=1)
    assert buys(data) == "b" and "odd" in Report(data, **DEMAND).answer


def test_a_time_is_swept_to_its_least():
    curve = [(1, 10, ""), (4, 3, ""), (16, 1, ""), (64, 0.99, "")]
    data = dataset(*(swept(m, s, curve=curve, unit="s") for m, s in (("old", 100), ("new", 50))))
    assert "49.50 s against 99.00" in Report(data).answer


def test_a_sweep_that_stopped_short_does_not_lose_at_the_peak():
    data = dataset(swept("old", 1e4), swept("new", 1e4, curve=[(4, 0.2, 1), (16, 0.7, 3)]))
    assert "| worse" not in Report(data).summary()


def test_a_rival_that_never_ran_a_light_load_may_be_the_better():
    heavy = swept("b", 3e4, curve=[(256, 1, 20), (512, 1, 40)])
    assert buys(dataset(swept("a", 1e4), heavy, a=1, b=1)) is None


@pytest.mark.parametrize("configs", [("small", "big"), ("stock", "tuned")])
def test_the_cheapest_of_all_configs_is_bought(configs):
    levels = {"a": (1e4, 2e4), "b": (0.5e4, 4e4)}
    data = dataset(
        *(swept(f"{m}:{c}", x) for m in levels for c, x in zip(configs, levels[m], strict=True)),
        a=1,
        b=1,
    )
    assert buys(data) == "b" == sized(data, **DEMAND)["machine"][0]


def test_one_trial_just_within_the_limit_is_no_sure_buy():
    curves = {m: [CURVE[0], (32, 2, ms), (64, 2, 9)] for m, ms in (("a", 4.99), ("b", 5.01))}
    assert (
        buys(dataset(*(swept(m, 1e4, curve=c, days=[1]) for m, c in curves.items()), a=1, b=1))
        is None
    )


def test_a_figure_that_is_no_rate_is_not_sized():
    assert sized(dataset(rows("a", 90, unit="%"), rows("b", 50, unit="%")), target=1e5).empty


def test_a_third_machine_that_wins_another_workload_is_named():
    levels = {"a": (2e4, 1e4), "b": (1e4, 1e4), "c": (5e3, 4e4)}
    results = (
        swept(m, x, w) for m in levels for w, x in zip(("reads", "writes"), levels[m], strict=True)
    )
    assert "than c at writes" in Report(dataset(*results, a=1, b=1, c=1), **DEMAND).answer
