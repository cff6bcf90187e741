"""Why one set-up is faster: throughput = busy CPUs x clock x IPC / instructions per operation."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from statistics import median
from typing import NamedTuple

import pandas as pd

from cpulab import pitfalls
from cpulab.compare import wording
from cpulab.compare.comparisons import Comparison, Ranking
from cpulab.compare.counted import Counts
from cpulab.compare.decision import Decision
from cpulab.data.rows import RUN
from cpulab.results import Result, grouped, repeat_key, sweep_key
from cpulab.results.gathering import UNDER_PERF

FACTORS = ("busy_cpus", "clock", "ipc", "instructions")
UNEXPLAINED = "unexplained"
_MIN_EVENT_CHANGE = 1.1
_NEAR_PEAK = 0.8  # a counted point this close to a sweep's peak may stand for it

_OfSweep = Mapping[Hashable, list[Counts]]
_coverage = attrgetter("coverage")


class Change(NamedTuple):
    """One figure of the baseline and of the other set-up."""

    name: str
    base: float
    value: float

    @property
    def ratio(self) -> float:
        return self.value / self.base


@dataclass(frozen=True, eq=False)
class Explanation:
    comparison: Comparison
    decision: Decision
    counts: list[Counts]
    base: list[Counts]
    flags: frozenset[str] = frozenset()  # the warnings on the compared runs and on the counts

    @cached_property
    def changes(self) -> dict[str, Change]:
        """The medians of each figure that both sides counted."""
        values, base = _medians(self.counts), _medians(self.base)
        return {name: Change(name, base[name], values[name]) for name in base if name in values}

    @cached_property
    def factors(self) -> dict[str, float]:
        """Each factor's share of the speed-up. With `unexplained`, they multiply to it."""
        known = {name: self.changes[name].ratio for name in FACTORS if name in self.changes}
        if "instructions" in known:
            known["instructions"] **= -1
        return known | {UNEXPLAINED: self.decision.speedup / math.prod(known.values())}

    def largest(self, min_effect: float) -> dict[str, float]:
        """The factors of over `min_effect` percent, the largest first."""
        sizes = {name: max(speedup, 1 / speedup) for name, speedup in self.factors.items()}
        ranked = sorted(sizes, key=sizes.__getitem__, reverse=True)
        return {name: self.factors[name] for name in ranked if sizes[name] > 1 + min_effect / 100}

    @property
    def main_factor(self) -> str | None:
        """The counted factor that adds most to the gap, if it accounts for over half of it."""
        gap = math.log(self.decision.speedup)
        name = max(self.factors, key=lambda name: math.log(self.factors[name]) * gap)
        is_most = math.log(self.factors[name]) * gap > gap**2 / 2
        return name if is_most and name != UNEXPLAINED else None

    @property
    def events(self) -> list[Change]:
        """Misses, stalls and context switches per operation, those that changed most first."""
        events = (change for name, change in self.changes.items() if name not in FACTORS)
        return sorted(events, key=lambda change: -abs(math.log(change.ratio)))

    @property
    def changed_events(self) -> list[Change]:
        """The few events that differ enough to mention."""
        return [e for e in self.events[:3] if max(e.ratio, 1 / e.ratio) >= _MIN_EVENT_CHANGE]


def explain(
    rankings: Iterable[Ranking], counts: list[Counts], pitfalls_found: pd.DataFrame
) -> list[Explanation]:
    """One explanation for each set-up and work: at the peak, or else at the most throughput."""
    if not counts:
        return []
    of_sweep = grouped(counts, lambda count: sweep_key(_plain(count.result)))
    runs = pd.DataFrame([count.perf for count in counts]).reindex(columns=RUN)
    flags = pitfalls.beside(runs, pitfalls_found, table="perf_stat")["flags"]
    of_count = dict(zip(map(id, counts), flags, strict=True))

    def merit(why: Explanation) -> tuple[int, bool, float]:
        return len(why.factors), why.comparison.is_peak, why.comparison.repeats.median

    def flagged(why: Explanation) -> Explanation:
        codes = wording.flag_codes(of_count[id(count)] for count in (*why.counts, *why.base))
        return replace(why, flags=codes.union(*(side.flags for side in why.decision.sides)))

    compared = (entry for ranking in dict.fromkeys(rankings) for entry in ranking.comparisons)
    every = (why for entry in compared for why in _explanations(entry, of_sweep))
    works = grouped(every, lambda why: (why.comparison.setup, why.comparison.case.work))
    return [flagged(max(alike, key=merit)) for alike in works.values()]


def _explanations(entry: Comparison, counts: _OfSweep) -> Iterator[Explanation]:
    """One for each way in which perf counted both sides, if it gives any factor."""
    if entry.base and entry.decision:
        ours, theirs = (grouped(_counted(side, counts), _coverage) for side in (entry, entry.base))
        alike = (
            Explanation(entry, entry.decision, ours[k], theirs[k]) for k in ours if k in theirs
        )
        yield from (why for why in alike if len(why.factors) > 1)


def _counted(comparison: Comparison, counts: _OfSweep) -> list[Counts]:
    """The counts of the compared runs. For a peak, those of the load that came nearest to it."""
    chosen, binding = comparison.repeats, comparison.repeats.first.placement.binding
    alike_counts = counts.get(sweep_key(_plain(chosen.first)), ())
    points = grouped(alike_counts, lambda count: repeat_key(_plain(count.result)))
    if point := points.get(repeat_key(_plain(chosen.first))):
        return point
    if not comparison.is_peak:
        return []

    def closeness(point: list[Counts]) -> float:
        low, high = sorted((median(count.result.value for count in point), chosen.median))
        return low / high

    near = (point for point in points.values() if closeness(point) >= _NEAR_PEAK)
    alike = (point for point in near if point[0].result.placement.binding == binding)
    return max(alike, key=closeness, default=[])


def _plain(result: Result) -> Result:
    """The result as if perf had not counted it, so that its counts can explain the plain runs."""
    return replace(result, environment=tuple(e for e in result.environment if e != UNDER_PERF))


def _medians(runs: list[Counts]) -> dict[str, float]:
    known = {name: [n for run in runs if (n := run.figures[name]) > 0] for name in runs[0].figures}
    return {name: median(values) for name, values in known.items() if values}
