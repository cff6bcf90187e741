"""Which of a group's machines stand apart from the rest. docs/fleets.md gives the error rates."""

import math

import numpy as np
from scipy import special

MIN_MACHINES = 5
MIN_GAP = 1.05

# A gap of at least this ratio must pass the fence this many times over. Real noise has a longer
# tail than any fitted to it, so a small gap has to be all the clearer.
_TIERS = ((1.15, 1), (MIN_GAP, 3))
_FALSE_ALARMS = 0.01  # the share of healthy fleets in which some result may pass the fence
_SUSPECT = 4 * 1.4826  # four standard deviations, in median absolute deviations
_MAX_SKEW = 2  # that of an exponential distribution
_TAIL_MARGIN = 1.2  # a sample shows less skew than its source has


def stands_apart(
    medians: np.ndarray, checks: int, extra_variance: np.ndarray | float = 0
) -> np.ndarray:
    """For each machine's median of one result, whether it is too far from the group's to be noise.

    `checks` counts the machines' results in the whole fleet, each of which could raise a false
    alarm. `extra_variance`, of logarithms, is for machines that have fewer runs than the others.
    """
    apart = np.zeros(len(medians), bool)
    if len(medians) < MIN_MACHINES:
        return apart
    gaps = np.log(medians) - np.median(np.log(medians))
    sizes = np.abs(gaps)
    for ratio, times in _TIERS:
        if sizes.max() < math.log(ratio):
            continue
        # Suspects are left out of the noise, or a few slow machines would hide one another.
        noise = gaps[sizes <= max(_SUSPECT * np.median(sizes), math.log(ratio))]
        for side in (-1, 1):
            fence = _fence(side * noise, _FALSE_ALARMS / 2 / checks, extra_variance)
            apart |= side * gaps >= np.maximum(times * fence, math.log(ratio))
    return apart


def _fence(noise: np.ndarray, chance: float, extra_variance: np.ndarray | float) -> np.ndarray:
    """The value that noise passes only with this chance, given its spread and its skew."""
    count, variance = len(noise), noise.var(ddof=1)
    deviations = -special.stdtrit(count - 1, chance)
    if variance and (skew := ((noise - noise.mean()) ** 3).mean() / variance**1.5) > 0.01:
        shape = 4 / min(skew, _MAX_SKEW) ** 2  # of the gamma distribution with this skew
        tail = (special.gammainccinv(shape, chance) - shape) / math.sqrt(shape)
        deviations = max(deviations, _TAIL_MARGIN * tail)
    return noise.mean() + deviations * np.sqrt(variance + extra_variance)
