"""What a few repeats can support. Run times are skewed, so everything here rests on ranks."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import stats

ALPHA = 0.05
ENOUGH_RUNS = 4  # a side: the fewest with which the rank test can reach ALPHA
_MOST_WORTH_RUNNING = 100
_Z_LEVEL, _Z_POWER = stats.norm.ppf([1 - ALPHA / 2, 0.8])


class Centre(NamedTuple):
    """A median, and an interval that holds the true one with probability `confidence`."""

    median: float
    low: float
    high: float
    confidence: float


class Difference(NamedTuple):
    """`p_value` and the ratio's 95% interval are null where there are too few runs to test."""

    p_value: float = math.nan
    ratio_low: float = math.nan
    ratio_high: float = math.nan
    runs_needed: int | None = None


def centre(values: np.ndarray) -> Centre:
    """The narrowest order statistics that reach 95%. Under six runs even the range falls short."""
    ordered, count = np.sort(values), len(values)
    if count == 1:
        return Centre(float(ordered[0]), math.nan, math.nan, math.nan)
    coverage = 1 - 2 * stats.binom.cdf(np.arange(count // 2), count, 0.5)
    trimmed = max(int(np.sum(coverage >= 1 - ALPHA)) - 1, 0)
    low, high = ordered[trimmed], ordered[-1 - trimmed]
    return Centre(float(np.median(ordered)), float(low), float(high), float(coverage[trimmed]))


def difference(values: np.ndarray, baseline: np.ndarray) -> Difference:
    """A two-sided Mann-Whitney U test, with the runs a side that an unsettled case would need."""
    sizes = len(values), len(baseline)
    smallest_p = 2 / math.comb(sum(sizes), sizes[0])
    if smallest_p >= ALPHA or min(sizes) == 1:
        return Difference(runs_needed=ENOUGH_RUNS)
    low, high = _ratio_interval(values, baseline)
    if np.ptp(np.concatenate([values, baseline])) == 0:
        return Difference(1.0, low, high)
    wins, p_value = stats.mannwhitneyu(values, baseline)
    if p_value < ALPHA:
        return Difference(float(p_value), low, high)
    return Difference(float(p_value), low, high, _runs_for(wins / math.prod(sizes), min(sizes)))


def _ratio_interval(values: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """Hodges and Lehmann's interval: the ratios that the rank test would not reject."""
    if min(values.min(), baseline.min()) <= 0:
        return math.nan, math.nan
    ratios = np.sort(np.divide.outer(values, baseline), axis=None)
    trimmed = _most_wins_rejected(len(values), len(baseline))
    return float(ratios[trimmed]), float(ratios[-1 - trimmed])


@cache
def _most_wins_rejected(count: int, others: int) -> int:
    """The critical U, asked of the test itself, so that interval and verdict never disagree."""

    def is_accepted(wins: int) -> bool:
        beaten = np.clip(wins - others * np.arange(count), 0, others)
        values = beaten - np.linspace(0.25, 0.75, count)
        return bool(stats.mannwhitneyu(values, np.arange(others)).pvalue >= ALPHA)

    return max(bisect_left(range(count * others // 2), True, key=is_accepted) - 1, 0)


def _runs_for(share_won: float, have: int) -> int | None:
    """Noether's sample size for 80% power, if one side keeps winning this share of the pairs."""
    if share_won == 0.5:
        return None
    needed = math.ceil((_Z_LEVEL + _Z_POWER) ** 2 / (6 * (share_won - 0.5) ** 2))
    return max(needed, have + 1) if needed <= _MOST_WORTH_RUNNING else None
