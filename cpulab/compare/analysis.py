"""Every question that a report asks of a dataset, each answered once."""

import copy
import math
from collections.abc import Collection
from functools import cached_property
from typing import Any, Self

from cpulab.compare import focus, ordering, setups, sizing, standings, sweeps
from cpulab.compare.fleet import Fleet
from cpulab.compare.frames import checked
from cpulab.compare.sizing import Demand, Size
from cpulab.compare.standings import MIN_EFFECT_PCT, WORSE, Standing
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Extent, Setup, Subject, by_case, repeats_in
from cpulab.results.groups import grouped
from cpulab_parsers import LogError

_NO_DEMAND = Demand()


class Analysis:
    """A dataset's results, compared as the user asked.

    `kinds` and `standings` have one more kind than `versus` does: the peak of each sweep.
    """

    def __init__(
        self,
        data: Dataset,
        baseline: str | None = None,
        *,
        wanted: focus.Wanted = (),
        demand: Demand = _NO_DEMAND,
        min_effect: float = MIN_EFFECT_PCT,
    ) -> None:
        if not 0 <= min_effect < math.inf:
            raise LogError(f"the smallest effect must be 0% or more, not {min_effect:g}")
        self.data, self.demand, self.min_effect = data, demand, min_effect
        self.wanted_baseline = baseline
        self.prices: dict[str, float] = data.machines["price"].to_dict()
        self.results, self.found = checked(data)
        self.repeats = repeats_in(self.results)
        self.sweeps = sweeps.sweeps_in(self.repeats)
        self.curves = sweeps.curves(self.sweeps)
        self.kinds = by_case(self.repeats) | sweeps.peaks(self.curves, demand.max_latency)
        self.fleet = Fleet(data, self.repeats, self.kinds)
        order = setups.in_order(data)
        if self.fleet.is_pooled:  # so that the default baseline is a typical machine
            typical = {setup.machine: place for place, setup in enumerate(self.fleet.typical)}
            order.sort(key=lambda setup: typical.get(setup.machine, math.inf))
        self.standings = standings.compare(self.kinds, order, data.names, baseline)
        self.rows = grouped(self.standings, lambda one: one.kind)

        main = ordering.leading(self.kinds, {one.kind for one in self.standings if one.headline})
        self.focus = focus.resolve(wanted, list(self.rows), main)
        by_weight = sorted(self.focus, key=lambda one: -one.weight)
        self.focused = list(
            dict.fromkeys(kind for one in by_weight for kind in sorted(one.kinds, key=self._rank))
        )
        rest = (kind for kind in self.rows if kind in main and kind not in self.focused)
        self.leading = [*self.focused, *sorted(rest, key=self._rank)]
        standings.conclude(self.standings, set(self.focused or self.leading), min_effect)

    def narrowed(self, machines: Collection[str]) -> Self:
        """The same figures and verdicts, for a few machines that include the baseline."""

        def theirs(rows: dict[Case, dict[Setup, Any]]) -> dict[Case, dict[Setup, Any]]:
            kept = {k: {s: row[s] for s in row if s.machine in machines} for k, row in rows.items()}
            return {kind: row for kind, row in kept.items() if row}

        few = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(few, name)
        few.data = self.data.select(one for one in self.data.machines.index if one in machines)
        few.found = self.found[self.found["machine"].isin(machines)]
        few.results = [one for one in self.results if one.setup.machine in machines]
        few.repeats = [one for one in self.repeats if one.setup.machine in machines]
        few.sweeps = [one for one in self.sweeps if one.setup.machine in machines]
        few.curves, few.kinds = theirs(self.curves), theirs(self.kinds)
        few.standings = [
            one
            for one in self.standings
            if one.setup.machine in machines and (one.base or one).setup.machine in machines
        ]
        few.rows = grouped(few.standings, lambda one: one.kind)
        few.focused = [kind for kind in self.focused if kind in few.rows]
        few.leading = [kind for kind in self.leading if kind in few.rows]
        return few

    @cached_property
    def shared(self) -> list[Case]:
        """The leading results in which some set-up has a ratio to another, the main one first."""
        return [kind for kind in self.leading if any(one.test for one in self.rows[kind])]

    @cached_property
    def baseline(self) -> Setup | None:
        """The set-up that stands as the baseline most often."""
        uses = grouped((one for one in self.standings if one.base is one), lambda one: one.setup)
        return max(uses, key=lambda setup: len(uses[setup]), default=None)

    @cached_property
    def scores(self) -> dict[Setup, float]:
        """With several focused benchmarks, each set-up's weighted speed-up over the baseline."""
        return focus.scores(self.focus, self.standings) if len(self.focus) > 1 else {}

    @cached_property
    def sizes(self) -> dict[Case, list[Size]]:
        """Each throughput that could use a whole machine, sized; the one that matters most first.

        The target is in the first one's unit, so no servers are counted for those in another.
        """
        rows = {
            kind: list(sweeps.fullest(own).values())
            for kind, own in grouped(self.sweeps, lambda one: one.kind).items()
            if kind in self.curves or any(sweep.fills_the_machine for sweep in own)
        }
        focused = {kind.work.benchmark: None for kind in self.focused}

        def rank(kind: Case) -> tuple[float, ...]:
            subject, wanted = kind.work.subject, [*focused, kind.work.benchmark]
            is_confined = kind.position.cpus is not None
            return (
                wanted.index(kind.work.benchmark),
                not subject.is_workload,
                is_confined,
                -len(rows[kind]),
                kind not in self.curves,
                subject.value,
            )

        kinds = sorted(rows, key=rank)
        return {
            kind: sizing.size(
                rows[kind],
                self.demand
                if kind.work.unit == kinds[0].work.unit
                else Demand(self.demand.max_latency),
                self.prices,
            )
            for kind in kinds
        }

    @cached_property
    def regressions(self) -> list[Standing]:
        """The focused results, or without a focus any, that are surely worse than the baseline."""
        gated = self.focused or self.rows
        return [one for kind in gated for one in self.rows[kind] if one.conclusion == WORSE]

    def _rank(self, kind: Case) -> tuple[float, ...]:
        """Shared before not; real workloads first and primes last; then whole machines first."""
        own, subject = self.rows[kind], kind.work.subject
        return (
            not any(one.test for one in own),
            subject is Subject.PRIMES,
            not subject.is_workload,
            -len({one.setup.machine for one in own}),
            subject.value,
            kind.work.unit == "ms",
            kind.position.extent is Extent.LITERAL,
            -(kind.position.threads or 0),
        )
