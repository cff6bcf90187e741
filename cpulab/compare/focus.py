"""The benchmarks that the user says matter, and one score from them."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import NamedTuple

from cpulab.compare import wording
from cpulab.compare.standings import Standing
from cpulab.results import Case, Setup
from cpulab_parsers import LogError

Wanted = str | Iterable[str] | Mapping[str, float]


class Focus(NamedTuple):
    text: str
    weight: float
    kinds: list[Case]


def resolve(wanted: Wanted, kinds: Sequence[Case], leading: Collection[Case]) -> list[Focus]:
    """Match each `TEXT` or `TEXT=WEIGHT` to results: the leading ones, if any of those match."""
    found = []
    for text, weight in _weights(wanted).items():
        if not 0 < weight < math.inf:
            raise LogError(f"the weight of the focus {text!r} must be above 0, not {weight:g}")
        matches = _matching(text, kinds)
        if not matches:
            names = ", ".join(dict.fromkeys(name(kind) for kind in kinds if kind in leading))
            raise LogError(f"no benchmark matches the focus {text!r}; there are {names or 'none'}")
        found.append(Focus(text, weight, [kind for kind in matches if kind in leading] or matches))
    return found


def name(kind: Case) -> str:
    """A benchmark's name; a timed command has no name but itself."""
    return str(kind.work.setting("command") or kind.work.benchmark)


def scores(focus: Sequence[Focus], standings: Iterable[Standing]) -> dict[Setup, float]:
    """The weighted geometric mean of the speed-ups, for the set-ups that have all of them.

    The results that one focus matches share its weight.
    """
    logs: dict[Case, dict[Setup, float]] = defaultdict(dict)
    for one in standings:
        if one.base:
            logs[one.kind][one.setup] = math.log(one.speedup)
    most = [max(len(logs[kind]) for kind in one.kinds) for one in focus]
    shared = [
        [k for k in one.kinds if len(logs[k]) == n] for one, n in zip(focus, most, strict=True)
    ]
    weights = [one.weight for one in focus]
    return {
        setup: math.exp(fmean([fmean(logs[k][setup] for k in own) for own in shared], weights))
        for setup in logs[shared[0][0]]
        if all(setup in logs[kind] for own in shared for kind in own)
    }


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


def _matching(text: str, kinds: Sequence[Case]) -> list[Case]:
    """By the whole name if that fits, else by a part of it, else by any words of its row."""
    wanted = _plain(text)
    if not wanted:
        return []

    def described(kind: Case) -> str:
        return _plain(
            " ".join([kind.work.benchmark, *wording.parameters(kind), wording.placement(kind)])
        )

    tests = (
        lambda kind: wanted == _plain(name(kind)),
        lambda kind: wanted in _plain(name(kind)),
        lambda kind: all(word in described(kind) for word in wanted.split()),
    )
    return next(filter(None, ([kind for kind in kinds if fits(kind)] for fits in tests)), [])


def _plain(text: str) -> str:
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").replace(",", " ").split())
