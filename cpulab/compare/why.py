"""Why one set-up is faster: throughput = busy CPUs x clock x IPC / instructions per operation."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

from cpulab.compare.counted import Counts
from cpulab.compare.standings import Standing
from cpulab.results import Extent, Repeats, Setup, repeat_key, sweep_key
from cpulab.results.groups import grouped

FACTORS = ("busy_cpus", "clock", "ipc", "instructions")
UNEXPLAINED = "unexplained"
_NEAR_PEAK = 0.8  # a counted point this close to a sweep's peak may stand for it


class Change(NamedTuple):
    """One figure of the baseline and of the other set-up."""

    name: str
    base: float
    own: float

    @property
    def ratio(self) -> float:
        return self.own / self.base


@dataclass(frozen=True, eq=False)
class Explanation:
    standing: Standing
    own: list[Counts]
    base: list[Counts]

    @property
    def sides(self) -> tuple[Repeats, Repeats]:
        """The compared runs: the set-up's, then the baseline's."""
        assert self.standing.base
        return self.standing.repeats, self.standing.base.repeats

    @property
    def baseline(self) -> Setup:
        return self.sides[1].setup

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The medians of each figure that both sides counted."""
        own, base = _medians(self.own), _medians(self.base)
        return {name: Change(name, base[name], own[name]) for name in base if name in own}

    @cached_property
    def factors(self) -> dict[str, float]:
        """Each factor's share of the speed-up. With `unexplained`, they multiply to it."""
        known = {name: self.changes[name].ratio for name in FACTORS if name in self.changes}
        if "instructions" in known:
            known["instructions"] **= -1
        return known | {UNEXPLAINED: self.standing.speedup / math.prod(known.values())}

    @property
    def main_factor(self) -> str | None:
        """The counted factor that adds most to the gap, if it accounts for over half of it."""
        gap = math.log(self.standing.speedup)
        name = max(self.factors, key=lambda name: math.log(self.factors[name]) * gap)
        is_most = math.log(self.factors[name]) * gap > gap**2 / 2
        return name if is_most and name != UNEXPLAINED else None

    @property
    def events(self) -> list[Change]:
        """Misses, stalls and context switches per operation, those that changed most first."""
        events = (change for name, change in self.changes.items() if name not in FACTORS)
        return sorted(events, key=lambda change: -abs(math.log(change.ratio)))


def explain(standings: Iterable[Standing], counts: Iterable[Counts]) -> list[Explanation]:
    """One explanation for each set-up and work: at the peak, or else at the most throughput."""
    of_sweep = grouped(counts, lambda one: sweep_key(one.result))
    compared = (one for one in standings if one.base not in (None, one))
    found = filter(None, (_explanation(one, of_sweep) for one in compared))

    def merit(one: Explanation) -> tuple[int, bool, float]:
        standing = one.standing
        is_peak = standing.kind.position.extent is Extent.PEAK
        return len(one.factors), is_peak, standing.repeats.median

    works = grouped(found, lambda one: (one.standing.setup, one.standing.kind.work))
    return [max(own, key=merit) for own in works.values()]


def _explanation(standing: Standing, counts: Mapping[Hashable, list[Counts]]) -> Explanation | None:
    assert standing.base
    own, base = (
        grouped(_counted(side, counts), lambda one: one.coverage)
        for side in (standing, standing.base)
    )
    alike = (Explanation(standing, own[key], base[key]) for key in own if key in base)
    useful = (one for one in alike if len(one.factors) > 1)
    return max(useful, key=lambda one: len(one.factors), default=None)


def _counted(standing: Standing, counts: Mapping[Hashable, list[Counts]]) -> list[Counts]:
    """The counts of the compared runs. For a peak, those of the load that came nearest to it."""
    chosen = standing.repeats
    placement = chosen.first.placement
    points = grouped(counts.get(sweep_key(chosen.first), ()), lambda one: repeat_key(one.result))
    if own := points.get(repeat_key(chosen.first)):
        return own
    if standing.kind.position.extent is not Extent.PEAK:
        return []

    def closeness(own: list[Counts]) -> float:
        low, high = sorted((median(one.result.value for one in own), chosen.median))
        return low / high

    alike = (own for own in points.values() if own[0].result.placement.binding == placement.binding)
    return max((own for own in alike if closeness(own) >= _NEAR_PEAK), key=closeness, default=[])


def _medians(runs: list[Counts]) -> dict[str, float]:
    figures = [
        {"busy_cpus": one.busy_cpus, "clock": one.ghz, "ipc": one.ipc} | one.per_operation
        for one in runs
    ]
    known = {name: [one[name] for one in figures if one[name] > 0] for name in figures[0]}
    return {name: median(values) for name, values in known.items() if values}
