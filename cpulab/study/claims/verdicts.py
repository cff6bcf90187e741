"""The rule that turns a recomputed value into a verdict."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

VERDICTS = ("holds", "roughly holds", "does not hold", "cannot be checked")
HOLDS, ROUGHLY, FAILS, UNCHECKED = VERDICTS

Stated = float | tuple[float, float]  # a number, or the ends of a range (math.inf if open)


class Limits(NamedTuple):
    """For each kind of claim, the largest error at which it holds, and roughly holds."""

    number: tuple[float, float] = (0.05, 0.20)
    percent: tuple[float, float] = (3, 10)
    formula: tuple[float, float] = (0.05, 0.20)
    ordering: tuple[float, float] = (0, 0.5)


class Errors(NamedTuple):
    """How far the data is from one part of a claim. The worst value counts."""

    kind: str  # a field of `Limits`
    values: list[float]
    at_worst: str = FAILS

    def verdict(self, limits: Limits) -> str:
        if not self.values or any(map(math.isnan, self.values)):
            return UNCHECKED
        error, (holds, roughly) = round(max(self.values), 9), getattr(limits, self.kind)
        return HOLDS if error <= holds else ROUGHLY if error <= roughly else self.at_worst


class Claim:
    """A claim's id in claims.csv, and the errors of its parts.

    One that no arithmetic can settle (a misread flag, a cause, no data) has a `written` verdict.
    """

    def __init__(self, id: str, *parts: Errors, written: str | None = None) -> None:
        self.id, self.parts, self.written = id, parts, written

    def because(self, recomputed: str) -> Self:
        """The claim, with what the data shows in words."""
        self.recomputed = recomputed
        return self

    def verdict(self, limits: Limits) -> str:
        """The verdict on its worst part."""
        return self.written or max((p.verdict(limits) for p in self.parts), key=VERDICTS.index)


Claims = Iterator[Claim]


def number(stated: Stated, *recomputed: float) -> Errors:
    """The relative distances from the stated number or range."""
    return Errors("number", [abs(value / _nearest(stated, value) - 1) for value in recomputed])


def percent(stated: Stated, *recomputed: float) -> Errors:
    """The distances from the stated percentage, in points."""
    return Errors("percent", [abs(value - _nearest(stated, value)) for value in recomputed])


def formula(log_error: float) -> Errors:
    """The RMS log error, which is the leave-one-out error if anything was fitted."""
    return Errors("formula", [log_error])


def ordering(agrees: Iterable[bool]) -> Errors:
    """The share of the relevant rows that disagree."""
    rows = [bool(row) for row in agrees]
    return Errors("ordering", [1 - sum(rows) / len(rows)] if rows else [])


def caveat(part: Errors) -> Errors:
    """A part that can keep a claim from holding exactly, but cannot make it fall."""
    return part._replace(at_worst=ROUGHLY)


def _nearest(stated: Stated, value: float) -> float:
    return min(max(value, stated[0]), stated[1]) if isinstance(stated, tuple) else stated
