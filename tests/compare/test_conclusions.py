"""What the repeats support once noise, size and the number of results are allowed for."""

import pytest
from fleet_logs import openssl, primes, timed

from cpulab import LogError, compare
from cpulab.compare.analysis import Analysis


def runs(*rates, run=primes, **options):
    return "".join(run(rate, **options) for rate in rates)


def rival(data, **options):
    return compare.versus(data, "a", **options).iloc[-1]


def test_three_repeats_settle_a_wide_gap(load):
    row = rival(load(a=runs(100, 101, 99), b=runs(226, 228, 224)))
    assert (row.verdict, row.conclusion) == ("better", "better")
    assert (row.method, row.tested) == ("t test on logarithms", "runs")


@pytest.mark.parametrize(("min_effect", "conclusion"), [(2, "same"), (0.1, "better")])
def test_a_sure_but_tiny_gap_is_the_same(load, min_effect, conclusion):
    rates = [1000 + n / 10 for n in range(6)]
    data = load(a=runs(*rates), b=runs(*(rate + 5 for rate in rates)))
    row = rival(data, min_effect=min_effect)
    assert (row.verdict, row.conclusion) == ("better", conclusion)


def test_a_wide_interval_is_not_called_the_same(load):
    row = rival(load(a=runs(90, 100, 110), b=runs(91, 100.5, 111)))
    assert (row.verdict, row.conclusion) == ("no clear difference", "unsure")


def test_with_several_files_a_side_the_file_is_the_unit(load):
    days = {"a": (100, 120, 101), "b": (119, 121, 103)}
    files = {
        f"{machine}/{day}.log": runs(*(rate + n / 100 + day / 1000 for n in range(8)))
        for machine, rates in days.items()
        for day, rate in enumerate(rates)
    }
    row = rival(load(files))
    assert (row.n, row.files, row.tested) == (24, 3, "files")
    assert row.verdict == "no clear difference"


def test_one_lucky_result_among_twenty_is_not_confirmed(load):
    def log(lucky):
        usual = (runs(100, 102, 104, limit=1000 + n) for n in range(19))
        return "".join(usual) + runs(*lucky, limit=5000)

    alone = load(a=runs(100, 102, 104), b=runs(107, 109, 111))
    assert rival(alone).conclusion == "better"
    row = rival(load(a=log((100, 102, 104)), b=log((107, 109, 111))))
    assert (row.verdict, row.conclusion) == ("better", "unsure")
    assert row.p_adjusted == pytest.approx(20 * row.p_value)


def test_a_verdict_follows_its_interval_and_not_the_medians(load):
    # Two clusters on each side: b's median is the higher, but it loses most pairs of runs.
    a = [100 + n / 100 for n in range(11)] + [200 + n / 100 for n in range(10)]
    b = [50 + n / 100 for n in range(10)] + [101 + n / 100 for n in range(11)]
    row = rival(load(a=runs(*a), b=runs(*b)))
    assert row.ratio > 1 > row.ratio_high
    assert (row.verdict, row.conclusion) == ("worse", "unsure")


@pytest.fixture
def mixed(load):
    return load(
        a=runs(100, 101, 99) + runs(500, 505, 495, run=openssl) + runs(10, 10.1, 9.9, run=timed),
        b=runs(400, 404, 396) + runs(250, 252, 248, run=openssl) + runs(5, 5.1, 4.9, run=timed),
    )


def benchmarks(kinds):
    return [kind.work.benchmark.split()[0] for kind in kinds]


def test_real_work_leads_and_primes_come_last(mixed):
    assert benchmarks(Analysis(mixed).shared) == ["Elapsed", "openssl", "sysbench"]


def test_a_focus_leads_and_its_weights_make_a_score(mixed):
    found = Analysis(mixed, "a", wanted=["SYSBENCH_cpu=3", "make"])
    assert benchmarks(found.shared) == ["sysbench", "Elapsed", "openssl"]
    assert list(found.scores.values()) == pytest.approx([1, (4**3 * 2) ** (1 / 4)])


def test_only_focused_results_can_regress(mixed):
    assert benchmarks(one.kind for one in Analysis(mixed, "a").regressions) == ["openssl"]
    assert Analysis(mixed, "a", wanted="make").regressions == []


@pytest.mark.parametrize(
    ("wanted", "message"), [("redis", "there are sysbench cpu, openssl"), ("make=0", "above 0")]
)
def test_a_wrong_focus_is_refused(mixed, wanted, message):
    with pytest.raises(LogError, match=message):
        Analysis(mixed, wanted=wanted)
