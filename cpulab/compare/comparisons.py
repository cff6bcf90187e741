"""One set-up's result against its baseline's, and all the set-ups of one result as a ranking."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from cpulab.compare.decision import Decision, Judge, Outcome, Pair
from cpulab.compare.sweeps import Sweep, uses_the_machine
from cpulab.results import Case, Extent, Repeats, Setup


class Verdict(StrEnum):
    BASELINE = "baseline"
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "no clear difference"
    UNLIKE = "not comparable"
    NO_BASELINE = "no baseline"


class Per(StrEnum):
    """What a result is divided by, and the name of that column."""

    MACHINE = "per_machine"
    CORE = "per_core"
    PRICE = "per_price"


@dataclass(eq=False)
class Comparison:
    """One set-up's result in one case, against its baseline's."""

    case: Case
    repeats: Repeats
    sweep: Sweep  # of which it is the peak; else one of this point alone
    price: float = math.nan
    passed_over: int = 0  # runs with another binding, size or build
    base: "Comparison | None" = field(default=None, repr=False)  # itself, for a baseline
    decisions: dict[Per, Decision] = field(default_factory=dict)
    unpaired: Verdict = Verdict.NO_BASELINE  # the verdict if it has no base,
    reason: str | None = None  # and why

    @property
    def setup(self) -> Setup:
        return self.repeats.setup

    @property
    def decision(self) -> Decision | None:
        return self.decisions.get(Per.MACHINE)

    @property
    def speedup(self) -> float:
        return self.repeats.speed / self.base.repeats.speed if self.base else math.nan

    @property
    def is_baseline(self) -> bool:
        return self.base is self

    def verdict(self, per: Per = Per.MACHINE) -> Verdict:
        if decision := self.decisions.get(per):
            return Verdict(decision.outcome) if decision.is_firm else Verdict.UNCLEAR
        return Verdict.BASELINE if self.is_baseline else self.unpaired

    @property
    def is_peak(self) -> bool:
        return self.case.position.extent is Extent.PEAK

    @property
    def is_rising(self) -> bool:
        """Whether it is the end of a sweep that did not find the machine's limit."""
        return self.is_peak and self.sweep.is_rising_at(self.repeats)

    @property
    def is_cut_short(self) -> bool:
        """Whether it or its baseline stopped, still rising, at a lighter load than the other."""
        return bool(self.base and self.against(self.base).understated)

    @cached_property
    def uses_the_machine(self) -> bool:
        if not self.is_peak or self.case.work.subject.fills_cpus:
            return uses_the_machine(self.repeats)
        is_free = self.case.work.subject.is_workload and not self.sweep.binding.confines_cpus
        return is_free and self.sweep.shows_capacity(self.repeats)

    def divisor(self, per: Per) -> float:
        """1, the cores that the work could use, or the price; NaN where that has no meaning."""
        if per is Per.PRICE:
            return self.price if self.uses_the_machine and self.price > 0 else math.nan
        if per is Per.MACHINE:
            return 1
        first = self.repeats.first
        is_served = self.case.work.subject.is_workload and self.is_peak and self.uses_the_machine
        cores = first.placement.cores_allowed if is_served else first.placement.cores
        known = list(filter(None, (cores, first.usable_cores)))
        return min(known) if known and self.case.work.better == "higher" else math.nan

    def against(self, other: "Comparison", per: Per = Per.MACHINE) -> Pair:
        lighter, heavier = sorted((self, other), key=lambda side: side.sweep.load(side.repeats))
        is_short = lighter.sweep.load(lighter.repeats) < heavier.sweep.load(heavier.repeats)
        understated = lighter.repeats if is_short and lighter.is_rising else None
        scale = other.divisor(per) / self.divisor(per)
        return Pair(self.repeats, other.repeats, scale, understated=understated)


class Margin(NamedTuple):
    """One set-up against another in some case, or one machine against its whole group."""

    case: Case
    decision: Decision

    @property
    def setup(self) -> Setup:
        return self.decision.runs.setup

    @property
    def speedup(self) -> float:
        return self.decision.speedup


class Lead(NamedTuple):
    """The set-up that measured best, against the nearest one."""

    ranking: "Ranking"
    per: Per
    decision: Decision  # firm only if it is so against every other set-up
    level: list[Setup]  # those that are not clearly behind


@dataclass(eq=False)
class Ranking:
    """The set-ups that share a case and a baseline, and so may be set against each other."""

    number: int  # of its case, in the order of the comparison
    case: Case
    comparisons: list[Comparison]  # the baseline's first
    sweeps: dict[Setup, Sweep]  # also of those that have no point within the latency limit
    judge: Judge
    is_headline: bool

    @cached_property
    def contenders(self) -> list[Comparison]:
        """Those whose results may be set against each other, the best first."""
        paired = [comparison for comparison in self.comparisons if comparison.base]
        usable = paired or [c for c in self.comparisons if c.repeats.median > 0]
        return sorted(usable, key=lambda comparison: -comparison.repeats.speed)

    @property
    def in_order(self) -> list[Comparison]:
        """The baseline, then the others from the best down."""
        first = [comparison for comparison in self.comparisons if comparison.is_baseline]
        return list(dict.fromkeys([*first, *self.contenders, *self.comparisons]))

    @property
    def decisions(self) -> list[Decision]:
        """Each set-up against the baseline; none if nothing was compared."""
        return [comparison.decision for comparison in self.comparisons if comparison.decision]

    @property
    def uses_the_machine(self) -> bool:
        return any(comparison.uses_the_machine for comparison in self.comparisons)

    @property
    def has_unlike_latencies(self) -> bool:
        """Whether one limit would be held against, say, a p50 here and a p99 there."""
        return len(set().union(*(sweep.statistics for sweep in self.sweeps.values()))) > 1

    def ranked(self, per: Per) -> list[Comparison]:
        """The contenders that have this divisor, the best first."""
        known = (comparison for comparison in self.contenders if comparison.divisor(per) > 0)
        return sorted(known, key=lambda known: -known.repeats.speed / known.divisor(per))

    def lead(self, per: Per = Per.MACHINE) -> Lead | None:
        """Who is ahead, and whether surely. None unless two contenders have this divisor."""
        if len(ranked := self.ranked(per)) < 2:
            return None
        decisions = self.judge([ranked[0].against(other, per) for other in ranked[1:]])
        level = [decision for decision in decisions if decision.outcome is not Outcome.BETTER]
        return Lead(self, per, (level or decisions)[0], [d.base.setup for d in level])

    def of(self, setup: Setup) -> Comparison | None:
        return next((contender for contender in self.contenders if contender.setup == setup), None)
