"""What the trials support once noise, size and the number of results are allowed for."""

import pytest
from experiments import conclusions, dataset, rows
from fleet_logs import openssl, primes, timed

from cpulab import LogError, compare
from cpulab.report import Report


def runs(*rates, run=primes, **options):
    return "".join(run(rate, **options) for rate in rates)


def rival(data, **options):
    return compare.versus(data, "a", **options).iloc[-1]


@pytest.mark.parametrize(
    ("rate", "noise", "conclusion"), [(110, 5, "unsure"), (110, 1, "better"), (130, 5, "better")]
)
def test_one_log_a_side_shows_only_a_gap_beyond_the_assumed_noise(load, rate, noise, conclusion):
    quiet = [n / 100 for n in range(20)]
    data = load(a=runs(*(100 + n for n in quiet)), b=runs(*(rate + n for n in quiet)))
    assert rival(data, noise=noise).conclusion == conclusion


def test_noisy_runs_in_one_log_add_to_the_assumed_noise(load):
    assert rival(load(a=runs(80, 100, 118), b=runs(105, 130, 152))).conclusion == "unsure"


def test_a_single_run_shows_a_twofold_loss(load):
    assert rival(load(a=primes(100), b=primes(50))).verdict == "worse"


@pytest.mark.parametrize(("min_effect", "conclusion"), [(5, "same"), (1, "better")])
def test_a_sure_but_small_gap_is_the_same(min_effect, conclusion):
    data = dataset(rows("a", 100, days=[1] * 30), rows("b", 103, days=[1] * 30))
    row = rival(data, min_effect=min_effect)
    assert row.conclusion == conclusion
    assert (row.verdict == "better") == (conclusion == "better")


def test_with_several_files_a_side_the_file_is_the_trial(load):
    days = {"a": (100, 119, 101), "b": (119, 121, 103)}
    files = {
        f"{machine}/{day}.log": runs(*(rate + n / 100 + day / 1000 for n in range(8)))
        for machine, rates in days.items()
        for day, rate in enumerate(rates)
    }
    row = rival(load(files))
    assert (row.n, row.trials, row.verdict) == (24, 3, "no clear difference")


@pytest.mark.parametrize(("level", "verdict"), [(110, "no clear difference"), (70, "worse")])
def test_among_twenty_results_a_lucky_one_is_not_confirmed_and_a_real_loss_is(level, verdict):
    usual = [rows(machine, 100, f"test-{n}") for n in range(19) for machine in "ab"]
    odd = rows("a", 100), rows("b", level)
    assert rival(dataset(*odd)).verdict != "no clear difference"
    row = rival(dataset(*usual, *odd))
    assert (row.verdict, row.p_adjusted) == (verdict, pytest.approx(20 * row.p_value))


def test_a_focus_is_tested_alone():
    usual = [rows(machine, 100, f"test-{n}") for n in range(19) for machine in "ab"]
    assert rival(dataset(*usual, rows("a", 100), rows("b", 110)), focus="api").verdict == "better"


GRID = {"stock:small": 10, "stock:large": 50, "tuned:small": 10, "tuned:large": 70}


@pytest.mark.parametrize(
    ("baseline", "pairs"),
    [
        (None, {"tuned:small": "stock:small", "tuned:large": "stock:large"}),
        ("tuned", {"stock:small": "tuned:small", "stock:large": "tuned:large"}),
        ("small", {"stock:large": "stock:small", "tuned:large": "tuned:small"}),
        ("stock:small", {"stock:large": "stock:small", "tuned:large": "tuned:small"}),
    ],
)
def test_a_pair_changes_one_thing_which_follows_from_the_baseline(baseline, pairs):
    found = conclusions(dataset(*map(rows, GRID, GRID.values())), baseline)
    assert {setup: base for setup, (base, _) in found.items()} == pairs


def test_a_config_that_the_baseline_lacks_is_compared_with_nothing():
    data = dataset(rows("stock:small", 10), rows("tuned:small", 10), rows("tuned:large", 70))
    assert list(conclusions(data, "stock")) == ["tuned:small"]


def test_configs_that_machines_do_not_share_only_label_them():
    data = dataset(rows("old:centos", 10), rows("new:ubuntu", 20))
    assert conclusions(data) == {"new:ubuntu": ("old:centos", "better")}


@pytest.fixture
def mixed(load):
    return load(
        a=runs(100, 101, 99) + runs(500, 505, 495, run=openssl) + runs(10, 10.1, 9.9, run=timed),
        b=runs(400, 404, 396) + runs(250, 252, 248, run=openssl) + runs(5, 5.1, 4.9, run=timed),
    )


def order(report):
    lines = [line for line in report.summary().splitlines() if "baseline" in line]
    return [line.split()[1] for line in lines]


def test_real_work_leads_and_primes_come_last(mixed):
    assert order(Report(mixed)) == ["make", "openssl", "sysbench"]


def test_a_focus_leads_and_its_weights_make_a_score(mixed):
    report = Report(mixed, "a", focus=["SYSBENCH_cpu=3", "make"])
    assert order(report) == ["sysbench", "make", "openssl"]
    assert f"{(4**3 * 2) ** (1 / 4) - 1:.0%}" in report.answer


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"focus": "redis"}, "there are sysbench cpu, openssl"),
        ({"focus": "make=0"}, "above 0"),
        ({"noise": -1}, "noise"),
        ({"headroom": 30}, "target"),
        ({"max_latency": float("nan")}, "must be"),
        ({"target": 1, "headroom": 100}, "must be"),
    ],
)
def test_an_impossible_option_is_refused(mixed, options, message):
    with pytest.raises(LogError, match=message):
        Report(mixed, **options)
