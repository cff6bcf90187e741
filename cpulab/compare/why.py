"""Why one set-up is faster: throughput = busy CPUs x clock x IPC / instructions per operation."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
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
        own, base = _medians(self.counts), _medians(self.base)
        return {name: Change(name, base[name], own[name]) for name in base if name in own}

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
    rankings = dict.fromkeys(rankings)
    compared = (own for ranking in rankings for own in ranking.comparisons if own.decision)
    found = filter(None, (_explanation(own, of_sweep) for own in compared))

    def merit(own: Explanation) -> tuple[int, bool, float]:
        return len(own.factors), own.comparison.is_peak, own.comparison.repeats.median

    runs = pd.DataFrame([count.perf for count in counts]).reindex(columns=RUN)
    flags = pitfalls.beside(runs, pitfalls_found, table="perf_stat")["flags"]
    of_count = dict(zip(map(id, counts), flags, strict=True))

    def flagged(own: Explanation) -> Explanation:
        codes = wording.flag_codes(of_count[id(count)] for count in (*own.counts, *own.base))
        return replace(own, flags=codes.union(*(side.flags for side in own.decision.sides)))

    works = grouped(found, lambda own: (own.comparison.setup, own.comparison.case.work))
    return [flagged(max(own, key=merit)) for own in works.values()]


def _explanation(
    comparison: Comparison, counts: Mapping[Hashable, list[Counts]]
) -> Explanation | None:
    assert comparison.base and comparison.decision
    own, base = (
        grouped(_counted(side, counts), lambda count: count.coverage)
        for side in (comparison, comparison.base)
    )
    alike = (
        Explanation(comparison, comparison.decision, own[k], base[k]) for k in own if k in base
    )
    useful = (found for found in alike if len(found.factors) > 1)
    return max(useful, key=lambda found: len(found.factors), default=None)


def _counted(comparison: Comparison, counts: Mapping[Hashable, list[Counts]]) -> list[Counts]:
    """The counts of the compared runs. For a peak, those of the load that came nearest to it."""
    chosen = comparison.repeats
    placement = chosen.first.placement
    alike_counts = counts.get(sweep_key(_plain(chosen.first)), ())
    points = grouped(alike_counts, lambda count: repeat_key(_plain(count.result)))
    if own := points.get(repeat_key(_plain(chosen.first))):
        return own
    if not comparison.is_peak:
        return []

    def closeness(own: list[Counts]) -> float:
        low, high = sorted((median(count.result.value for count in own), chosen.median))
        return low / high

    alike = (own for own in points.values() if own[0].result.placement.binding == placement.binding)
    return max((own for own in alike if closeness(own) >= _NEAR_PEAK), key=closeness, default=[])


def _plain(result: Result) -> Result:
    """The result as if perf had not counted it, so that its counts can explain the plain runs."""
    return replace(result, environment=tuple(e for e in result.environment if e != UNDER_PERF))


def _medians(runs: list[Counts]) -> dict[str, float]:
    known = {name: [n for run in runs if (n := run.figures[name]) > 0] for name in runs[0].figures}
    return {name: median(values) for name, values in known.items() if values}
