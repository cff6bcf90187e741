"""The rule that turns a recomputed value into a verdict."""

import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import NamedTuple

from cpulab.data.dataset import Dataset

HOLDS = "holds"
ROUGHLY = "roughly holds"
FAILS = "does not hold"
UNCHECKED = "cannot be checked"
VERDICTS = (HOLDS, ROUGHLY, FAILS, UNCHECKED)

Stated = float | tuple[float, float]  # a number, or the ends of a range (math.inf if open)


class Outcome(NamedTuple):
    verdict: str
    recomputed: str
    basis: str = "computed"


class Limits(NamedTuple):
    """For each kind of claim, the largest error at which it holds, and roughly holds."""

    number: tuple[float, float] = (0.05, 0.20)
    percent: tuple[float, float] = (3, 10)
    formula: tuple[float, float] = (0.05, 0.20)


USUAL_LIMITS = Limits()
limits_in_use = ContextVar("limits", default=USUAL_LIMITS)

Check = Callable[[Dataset], Outcome]


def written(verdict: str, reason: str) -> Outcome:
    """For a claim that no arithmetic can settle: a misread flag, a cause, or one with no data."""
    return Outcome(verdict, reason, "written")


def unchecked(reason: str) -> Outcome:
    return written(UNCHECKED, reason)


def number(stated: Stated, *recomputed: float) -> str:
    """By the relative distance from the stated number or range; the worst value counts."""
    nearest = (_nearest(stated, value) for value in recomputed)
    errors = [abs(value / target - 1) for value, target in zip(recomputed, nearest, strict=True)]
    return _grade(errors, *limits_in_use.get().number)


def percent(stated: Stated, *recomputed: float) -> str:
    """By the distance from the stated percentage, in points; the worst value counts."""
    errors = [abs(value - _nearest(stated, value)) for value in recomputed]
    return _grade(errors, *limits_in_use.get().percent)


def formula(log_error: float) -> str:
    """By the RMS log error, which is the leave-one-out error if anything was fitted."""
    return _grade([log_error], *limits_in_use.get().formula)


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
