"""The benchmarks that the user says matter, and one score from them."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from cpulab.compare import ordering, wording
from cpulab.compare.comparisons import Ranking
from cpulab.compare.options import Wanted
from cpulab.compare.sweeps import Curves
from cpulab.results import Case, Cases, Setup
from cpulab_parsers import LogError


class Focus(NamedTuple):
    text: str
    weight: float
    cases: list[Case]  # all that match
    leading: set[Case]  # the few that stand for them


def resolve(wanted: Wanted, cases: Cases, curves: Curves, limit: float | None) -> list[Focus]:
    """The results that each `TEXT` or `TEXT=WEIGHT` matches."""
    parts = []
    for text, weight in _weights(wanted).items():
        if not 0 < weight < math.inf:
            raise LogError(f"the weight of the focus {text!r} must be above 0, not {weight:g}")
        if not (matches := _matching(text, cases)):
            main = ordering.headlines(cases, cases)
            names = ", ".join(dict.fromkeys(wording.name(case) for case in cases if case in main))
            raise LogError(f"no benchmark matches the focus {text!r}; there are {names or 'none'}")
        parts.append(Focus(text, weight, matches, ordering.leading(matches, cases, curves, limit)))
    return parts


def scores(focus: Sequence[Focus], rankings: Sequence[Ranking]) -> dict[Setup, float]:
    """The weighted geometric mean of the speed-ups, best first, for those that have all of them.

    The results that one focus matches share its weight.
    """
    base = rankings[0].comparisons[0].setup
    means = []
    for part in focus:
        logs = pd.DataFrame(
            {entry.setup: math.log(entry.speedup) for entry in ranking.comparisons if entry.base}
            for ranking in rankings
            if ranking.case in part.leading and base in ranking.sweeps
        )
        means.append(logs[logs.count(axis=1) == logs.count(axis=1).max()].mean(skipna=False))
    complete, weights = pd.DataFrame(means).dropna(axis=1), [part.weight for part in focus]
    totals = {setup: math.exp(fmean(column, weights)) for setup, column in complete.items()}
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


def _weights(wanted: Wanted) -> dict[str, float]:
    if isinstance(wanted, Mapping):
        return dict(wanted)
    weights = {}
    for given in [wanted] if isinstance(wanted, str) else wanted:
        text, weight = given, 1.0
        if "=" in given:
            with suppress(ValueError):
                text, weight = given.rpartition("=")[0], float(given.rpartition("=")[2])
        weights[text] = weight
    return weights


def _matching(text: str, cases: Collection[Case]) -> list[Case]:
    """By the whole name if that fits, else by a part of it, else by any words of its row."""
    wanted = _plain(text)
    if not wanted:
        return []

    def described(case: Case) -> str:
        parts = case.work.benchmark, *wording.parameters(case), wording.placement(case)
        return _plain(" ".join(parts))

    tests = (
        lambda case: wanted == _plain(wording.name(case)),
        lambda case: wanted in _plain(wording.name(case)),
        lambda case: all(word in described(case) for word in wanted.split()),
    )
    return next(filter(None, ([case for case in cases if fits(case)] for fits in tests)), [])


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").replace(",", " ").split())
