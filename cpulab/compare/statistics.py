"""What a few repeats can support: a median's interval, and tests of a difference."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, fmean, median
from typing import NamedTuple

import numpy as np
from scipy import special

ALPHA = 0.05
ENOUGH_RUNS = 3  # of each set-up; two can be tested, but settle only a very wide gap
RANK_TEST, T_TEST = "rank test", "t test on logarithms"

_MIN_FOR_RANKS = 4  # with fewer, the rank test cannot reach ALPHA
_MIN_NOISE = 0.002  # two or three equal readings show a coarse scale, not a silent machine
_MAX_WORTH_RUNNING = 100
_Z_SUM = NormalDist().inv_cdf(1 - ALPHA / 2) + NormalDist().inv_cdf(0.8)  # for 80% power

Sample = Sequence[float]


class Centre(NamedTuple):
    """A median, and an interval that holds the true one with probability `confidence`."""

    median: float
    low: float
    high: float
    confidence: float


class Difference(NamedTuple):
    """A test of two samples, and the 95% interval of their ratio. Null if it cannot be made."""

    p_value: float = math.nan
    ratio_low: float = math.nan
    ratio_high: float = math.nan
    runs_needed: int | None = None
    method: str | None = None
    # Ranks cannot give a small p from a few runs, however wide the gap, and `holm` needs one.
    sharpest_p: float = math.nan

    @property
    def direction(self) -> int:
        """1 if the values are surely higher than the baseline's, -1 if lower, and otherwise 0."""
        if not self.p_value < ALPHA:
            return 0
        return (self.ratio_low > 1) - (self.ratio_high < 1)


def centre(values: Sample) -> Centre:
    """The narrowest order statistics that reach 95%. Under six runs even the range falls short."""
    ordered = sorted(values)
    if len(ordered) == 1:
        return Centre(ordered[0], math.nan, math.nan, math.nan)
    trimmed, confidence = _sign_test_interval(len(ordered))
    return Centre(median(ordered), ordered[trimmed], ordered[-1 - trimmed], confidence)


def difference(values: Sample, baseline: Sample) -> Difference:
    """A two-sided test: by ranks from four values a side, and by t with two or three."""
    fewest = min(len(values), len(baseline))
    if fewest < 2 or min(*values, *baseline) <= 0:
        return Difference(runs_needed=ENOUGH_RUNS if fewest < 2 else None)
    by_t = _t_test(values, baseline)
    if fewest < _MIN_FOR_RANKS:
        return by_t
    by_ranks = _rank_test(values, baseline)
    # The better of two tests, doubled because two were tried.
    return by_ranks._replace(sharpest_p=min(2 * min(by_ranks.p_value, by_t.p_value), 1))


def holm(p_values: Sample) -> list[float]:
    """Holm's adjustment: if none of the results differs, any is under ALPHA one time in twenty."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


@cache
def _sign_test_interval(count: int) -> tuple[int, float]:
    coverage = 1 - 2 * special.bdtr(np.arange(count // 2), count, 0.5)
    trimmed = max(int(np.sum(coverage >= 1 - ALPHA)) - 1, 0)
    return trimmed, float(coverage[trimmed])


def _t_test(values: Sample, baseline: Sample) -> Difference:
    """The more cautious of Welch's and Student's. Welch's alone is too bold for 2 against 20."""
    (mean, variance, count), (base_mean, base_variance, base_count) = map(_logs, (values, baseline))
    gap, own, base = mean - base_mean, variance / count, base_variance / base_count
    freedom = count + base_count - 2
    pooled = ((count - 1) * variance + (base_count - 1) * base_variance) / freedom
    tests = [
        ((own + base) ** 2 / (own**2 / (count - 1) + base**2 / (base_count - 1)), own + base),
        (freedom, pooled * (1 / count + 1 / base_count)),
    ]
    p_value = max(2 * float(special.stdtr(df, -abs(gap) / math.sqrt(v))) for df, v in tests)
    reach = max(float(special.stdtrit(df, 1 - ALPHA / 2)) * math.sqrt(v) for df, v in tests)
    needed = None
    if p_value >= ALPHA and gap:
        needed = _worth_running(2 * pooled * (_Z_SUM / gap) ** 2 + 1, min(count, base_count))
    low, high = (math.exp(min(end, 700)) for end in (gap - reach, gap + reach))
    return Difference(p_value, low, high, needed, T_TEST, p_value)


def _logs(values: Sample) -> tuple[float, float, int]:
    logs = [math.log(value) for value in values]
    mean = fmean(logs)
    variance = sum((log - mean) ** 2 for log in logs) / (len(logs) - 1)
    return mean, max(variance, _MIN_NOISE**2), len(logs)


def _rank_test(values: Sample, baseline: Sample) -> Difference:
    """Mann and Whitney's test, with Hodges and Lehmann's interval: the ratios that it accepts."""
    sizes = len(values), len(baseline)
    ratios = np.sort(np.divide.outer(values, baseline), axis=None)
    wins = np.sum(ratios > 1) + np.sum(ratios == 1) / 2
    distinct = len({*values, *baseline})
    if distinct == sum(sizes):
        p_value = _p_of_wins(int(wins), *sizes)
    else:
        p_value = _mann_whitney(values, baseline) if distinct > 1 else 1.0
    trimmed, needed = _most_wins_rejected(*sizes), None
    if p_value >= ALPHA and (lead := wins / len(ratios) - 0.5):
        needed = _worth_running(_Z_SUM**2 / (6 * lead**2), min(sizes))  # Noether's formula
    low, high = float(ratios[trimmed]), float(ratios[-1 - trimmed])
    return Difference(p_value, low, high, needed, RANK_TEST)


def _mann_whitney(values: Sample, baseline: Sample) -> float:
    from scipy import stats  # slow to import

    return float(stats.mannwhitneyu(values, baseline).pvalue)


@cache
def _p_of_wins(wins: int, count: int, others: int) -> float:
    """Without ties, p depends only on how many pairs of runs one side wins."""
    beaten = np.clip(wins - others * np.arange(count), 0, others)
    return _mann_whitney((beaten - np.linspace(0.25, 0.75, count)).tolist(), range(others))


@cache
def _most_wins_rejected(count: int, others: int) -> int:
    """The critical U, asked of the test itself, so that interval and verdict never disagree."""
    half = range(count * others // 2)
    return max(bisect_left(half, True, key=lambda u: _p_of_wins(u, count, others) >= ALPHA) - 1, 0)


def _worth_running(needed: float, have: int) -> int | None:
    return max(math.ceil(needed), have + 1) if needed <= _MAX_WORTH_RUNNING else None
