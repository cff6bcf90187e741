"""A median's interval, a t test for a few trials, and Holm's adjustment."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import special

from cpulab.results import Repeats

ALPHA = 0.05

_PRIOR_FREEDOM = 4  # the assumed noise weighs as much as this many more trials
_MIN_NOISE = 0.002  # equal readings show a coarse scale, not a silent machine
_MAX_TRIALS_NEEDED = 100
_Z_SUM = NormalDist().inv_cdf(1 - ALPHA / 2) + NormalDist().inv_cdf(0.8)  # for 80% power


class TTest(NamedTuple):
    gain: float  # between the means of the logarithms; above 0 is better
    error: float  # its standard error,
    freedom: int  # with these degrees of freedom
    step: float  # the readings' resolution, as a logarithm
    p_value: float
    trials_needed: int | None  # of each side, to settle a gap of this size

    def margin(self, tests: float = 1) -> float:
        """Half of the gain's 95% interval, if it is the largest of so many."""
        return -float(special.stdtrit(self.freedom, ALPHA / 2 / tests)) * self.error + self.step


def median_interval(values: Sequence[float]) -> dict[str, float]:
    """The narrowest order statistics that reach 95%. Under six runs even the range falls short."""
    if len(ordered := sorted(values)) == 1:
        return dict.fromkeys(("low", "high", "confidence"), math.nan)
    trimmed, confidence = _sign_test_interval(len(ordered))
    return {"low": ordered[trimmed], "high": ordered[-1 - trimmed], "confidence": confidence}


def t_test(runs: Repeats, base: Repeats, scale: float, noise: float) -> TTest:
    """A moderated t test (Smyth, 2004) of the trials' logarithms; `scale` multiplies the speed-up.

    A few trials say little about their variance, so it is drawn toward the assumed `noise`, but
    never below what was observed. A gap within the readings' resolution counts as none.
    """
    sides = runs.spread, base.spread
    freedom = sum(side.trials - 1 for side in sides)
    squares = sum((side.trials - 1) * side.between for side in sides)
    assumed = noise**2 + max(side.within for side in sides)
    moderated = (_PRIOR_FREEDOM * assumed + squares) / (_PRIOR_FREEDOM + freedom)
    variance = max(moderated, squares / max(freedom, 1), _MIN_NOISE**2)
    error = math.sqrt(sum(max(variance, side.between) / side.trials for side in sides))

    gain = runs.sign * (sides[0].mean - sides[1].mean) + math.log(scale)
    step = math.log1p(max(runs.resolution, base.resolution))
    resolved = max(abs(gain) - step, 0)
    p_value = 2 * float(special.stdtr(_PRIOR_FREEDOM + freedom, -resolved / error))
    needed = 2 * variance * (_Z_SUM / resolved) ** 2 + 1 if resolved else math.inf
    needed = max(needed, min(side.trials for side in sides) + 1)
    trials = math.ceil(needed) if needed <= _MAX_TRIALS_NEEDED else None
    return TTest(gain, error, _PRIOR_FREEDOM + freedom, step, p_value, trials)


def holm(p_values: Sequence[float]) -> list[float]:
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
