"""The rule that turns a recomputed value into a verdict."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from cpulab.data.dataset import Dataset

HOLDS = "holds"
ROUGHLY = "roughly holds"
FAILS = "does not hold"
UNCHECKED = "cannot be checked"
VERDICTS = (HOLDS, ROUGHLY, FAILS, UNCHECKED)

Stated = float | tuple[float, float]  # a number, or the ends of a range (math.inf if open)


class Finding(NamedTuple):
    verdict: str
    recomputed: str
    basis: str = "computed"


Check = Callable[[Dataset], Finding]


def written(verdict: str, reason: str) -> Finding:
    """For a claim that no arithmetic can settle: a misread flag, a cause, or one with no data."""
    return Finding(verdict, reason, "written")


def number(stated: Stated, *recomputed: float) -> str:
    """Holds within 5% of the number or the range, and roughly within 20%; the worst counts."""
    nearest = (_nearest(stated, value) for value in recomputed)
    errors = [abs(value / target - 1) for value, target in zip(recomputed, nearest, strict=True)]
    return _grade(errors, 0.05, 0.20)


def percent_change(stated: Stated, *recomputed: float) -> str:
    """Holds within 3 points of the stated percentage, and roughly within 10."""
    return _grade([abs(value - _nearest(stated, value)) for value in recomputed], 3, 10)


def formula(log_error: float) -> str:
    """By the RMS log error, left-one-out if anything was fitted: up to 0.05, and up to 0.20."""
    return _grade([log_error], 0.05, 0.20)


def ordering(agrees: Iterable[bool]) -> str:
    """Holds if every relevant row agrees, and roughly if at least half do."""
    rows = [bool(row) for row in agrees]
    return _grade([1 - sum(rows) / len(rows)] if rows else [], 0, 0.5)


def worst(*verdicts: str) -> str:
    """The verdict on a claim with several parts."""
    return max(verdicts, key=VERDICTS.index)


def _nearest(stated: Stated, value: float) -> float:
    return min(max(value, stated[0]), stated[1]) if isinstance(stated, tuple) else stated


def _grade(errors: list[float], holds: float, roughly: float) -> str:
    if not errors or any(map(math.isnan, errors)):
        return UNCHECKED
    error = round(max(errors), 9)
    return HOLDS if error <= holds else ROUGHLY if error <= roughly else FAILS
