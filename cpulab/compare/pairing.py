"""Every result paired with its baseline's, and the order in which they matter."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

from cpulab.compare import baseline, focus, ordering, sweeps, wording
from cpulab.compare.comparisons import Comparison, Per, Ranking, Verdict
from cpulab.compare.decision import Judge
from cpulab.compare.options import Options
from cpulab.compare.sweeps import Sweep
from cpulab.results import Case, Choice, Extent, Repeats, Setup, Subject, by_case, grouped
from cpulab.text import tr

# A program that ends this soon, and so many times sooner than elsewhere, did not do its work.
_INSTANT_S, _TIMES_SOONER = 0.1, 100


class Pairing:
    """`rankings` has every case in the order of a table, and `leading` the main ones by weight."""

    def __init__(
        self,
        repeats: Sequence[Repeats],
        order: Sequence[Setup],
        names: Mapping[str, str],
        prices: Mapping[str, float],
        options: Options,
    ) -> None:
        self._prices, self._limit, self._judge = prices, options.demand.max_latency, Judge(options)
        every = sweeps.sweeps_in(repeats)
        self.curves = sweeps.curves(every)
        self.sweeps = [s for s in map(self.limited, every) if s.points and not s.work.follows]
        self.cases = by_case(repeats) | {
            case: self._peaks(row)
            for case, row in self.curves.items()
            if sweeps.needs_a_peak(case, row.values(), options.demand.is_given)
        }
        self._headlines = ordering.headlines(self.cases, self.cases)
        shared = self._shared(order)
        self.baseline = (
            baseline.named(options.baseline, list(shared), names)
            if options.baseline
            else baseline.default(shared)
        )
        self.setups = sorted(shared, key=lambda setup: not self.baseline.holds(setup))
        self._places = {setup: place for place, setup in enumerate(self.setups)}
        self._of_baseline = grouped(
            (case for case, row in self.cases.items() if any(map(self.baseline.holds, row))),
            lambda case: case.work.benchmark,
        )
        self.rankings = [
            ranking
            for number, case in enumerate(ordering.in_order(self.cases), 1)
            for ranking in self._rankings(number, case)
        ]
        self.comparisons = [c for ranking in self.rankings for c in ranking.comparisons]

        self.focus = focus.resolve(options.focus, self.cases, self.curves, self._limit)
        self._weights = {case: part.weight for part in self.focus for case in part.leading}
        main = ordering.leading(self.cases, self.cases, self.curves, self._limit)
        self.leading = [r for r in self.rankings if r.case in main or r.case in self._weights]
        self.leading.sort(key=self._priority)

    @property
    def focused(self) -> list[Ranking]:
        """The rankings that the answer may speak of."""
        weighted = [ranking for ranking in self.leading if ranking.case in self._weights]
        return weighted or self.leading

    @cached_property
    def swept(self) -> dict[Case, list[Sweep]]:
        """The main results that some set-up ran at several loads, the leading ones first."""
        cases = dict.fromkeys([*(ranking.case for ranking in self.leading), *self.curves])
        return {
            case: list(self.curves[case].values())
            for case in cases
            if case in self.curves and (case in self._weights or not case.work.follows)
            if any(sweep.points[1:] for sweep in self.curves[case].values())
        }

    def limited(self, sweep: Sweep) -> Sweep:
        """A workload's sweep less its points beyond the latency limit, which may be all of them."""
        is_limited = self._limit and sweep.statistics and sweep.work.subject.is_workload
        return replace(sweep, points=sweep.within(self._limit)) if is_limited else sweep

    def winners(self, peak: Ranking) -> dict[Setup, list[float]]:
        """The loads of a sweep at which each set-up is surely ahead of all the others."""
        sweep_of = {
            point: sweep for sweep in peak.sweeps.values() for point in self.limited(sweep).points
        }
        loads = defaultdict(list)
        for ranking in self.rankings:
            points = [entry.repeats for entry in ranking.contenders if entry.repeats in sweep_of]
            if ranking is not peak and len(points) == len(ranking.sweeps) == len(peak.sweeps):
                lead = ranking.lead()
                if lead and not lead.level:
                    loads[lead.decision.runs.setup].append(sweep_of[points[0]].load(points[0]))
        return loads

    def decide(self) -> None:
        """Decide every pair: the focused results among themselves, and the rest among all.

        A rate that only restates another, in a second unit, is no further test of anything.
        """
        paired = [entry for entry in self.comparisons if entry.base not in (None, entry)]
        focused = {_runs(entry) for ranking in self.focused for entry in ranking.comparisons}
        main = [entry for entry in paired if _runs(entry) in focused]
        for family, per in product((main, paired), Per):
            for alike in grouped(family, _is_restated).values():
                pairs = {entry: entry.against(entry.base, per) for entry in alike if entry.base}
                known = {entry: pair for entry, pair in pairs.items() if pair.scale > 0}
                for entry, decision in zip(known, self._judge([*known.values()]), strict=True):
                    entry.decisions[per] = decision
        self.leading.sort(key=self._priority)

    def _priority(self, ranking: Ranking) -> tuple[float, ...]:
        """The one order of results: the focus, then real workloads on whole machines; primes last.

        Of one case in several configs, the config with the widest firm gap comes first.
        """
        case, subject = ranking.case, ranking.case.work.subject
        firm = (decision.speedup for decision in ranking.decisions if decision.is_firm)
        is_limited = self._limit is not None and case.position.extent is Extent.PEAK
        is_paired = any(c.base not in (None, c) for c in ranking.comparisons)
        sides = {self.baseline.side(setup) for setup in ranking.sweeps}
        return (
            -self._weights.get(case, 0),
            not is_limited,
            not is_paired,
            len(sides) < 2,
            case.alone is not None,
            subject is Subject.PRIMES,
            not subject.is_workload,
            -len({setup.machine for setup in ranking.sweeps}),
            subject.value,
            case.work.follows is not None,
            not ranking.uses_the_machine,
            case.position.extent is Extent.LITERAL,
            -(case.position.threads or 0),
            any(entry.repeats.flags for entry in ranking.comparisons),
            ranking.number,
            -max((abs(math.log(speedup)) for speedup in firm), default=0),
        )

    def _peaks(self, row: Mapping[Setup, Sweep]) -> dict[Setup, Choice]:
        limit = self._limit if any(sweep.statistics for sweep in row.values()) else None
        best = {setup: sweep.best(limit) for setup, sweep in row.items()}
        return {setup: Choice(point, [point], 0) for setup, point in best.items() if point}

    def _shared(self, order: Sequence[Setup]) -> dict[Setup, float]:
        """For each set-up with a result, how much of what it ran the others ran too."""
        shared: dict[Setup, float] = defaultdict(float)
        for case, row in self.cases.items():
            for setup in row:
                # Lesser results only break a tie, or every block size of one test would count.
                shared[setup] += (len(row) - 1) * (1 if case in self._headlines else 0.001)
        return {setup: shared[setup] for setup in order if setup in shared}

    def _rankings(self, number: int, case: Case) -> Iterator[Ranking]:
        row, chosen = self.cases[case], self.baseline
        if case.position.extent is Extent.PEAK:
            curves = self.curves[case]
        else:
            curves = {setup: Sweep([choice.repeats]) for setup, choice in row.items()}
        present = dict.fromkeys(sorted(curves, key=self._places.__getitem__))
        # If nobody chose the baseline, the others need not go without one for a test that it lacks.
        if chosen.is_guessed and len(present) > 1 and case.work.benchmark not in self._of_baseline:
            chosen = replace(chosen, machine=next(iter(present)).machine, config=None)
        partners = chosen.partners(present)

        def family(setup: Setup) -> object:
            return partners[setup] or (setup.machine if chosen.config else setup.config)

        for members in grouped(present, family).values():
            base = partners[members[0]]
            members.sort(key=lambda setup: setup != base)
            swept = {setup: curves[setup] for setup in members}
            ranking = Ranking(number, case, [], swept, self._judge, case in self._headlines)
            for setup in filter(row.__contains__, members):
                choice, price = row[setup], self._prices.get(setup.machine, 0)
                entry = Comparison(case, choice.repeats, swept[setup], price, choice.passed_over)
                ranking.comparisons.append(entry)
                first = ranking.comparisons[0]
                self._pair(entry, first if first.setup == base else None, ranking)
            yield ranking

    def _pair(self, entry: Comparison, base: Comparison | None, ranking: Ranking) -> None:
        """Give a comparison its base, or the reason why it has none."""
        entry.unpaired = Verdict.UNLIKE
        if entry.case.alone:
            entry.reason = entry.repeats.first.exclusion_reason
        elif base is None:
            entry.unpaired, entry.reason = self._why_no_base(entry, ranking)
        else:
            entry.reason = self._why_unlike(entry, base)
            entry.base = None if entry.reason else base

    def _why_unlike(self, entry: Comparison, base: Comparison) -> str | None:
        least, most = sorted((entry.repeats.median, base.repeats.median))
        if min(*entry.repeats.trials, *base.repeats.trials) <= 0:
            return tr("a result of zero has no ratio")
        is_time = entry.case.work.subject is Subject.PROGRAM and entry.case.work.unit == "s"
        if is_time and least < _INSTANT_S and most > max(_TIMES_SOONER * least, 1):
            text = "it took {least:g} s on one and {most:g} s on the other, so it probably failed"
            return tr(text, least=least, most=most)
        if self._limit and entry.is_peak and entry.sweep.statistics != base.sweep.statistics:
            text = "one limit cannot apply to its {own} and the baseline's {base}"
            return tr(text, own=wording.latency([entry.sweep]), base=wording.latency([base.sweep]))
        return None

    def _why_no_base(self, entry: Comparison, ranking: Ranking) -> tuple[Verdict, str]:
        if any(map(self.baseline.holds, ranking.sweeps.keys() - {entry.setup})):
            return Verdict.NO_BASELINE, tr("the baseline has no point within the limit")
        similar = self._of_baseline.get(entry.case.work.benchmark, [])
        if entry.case in similar:
            template = "this machine has no such run in the baseline's config"
            if not self.baseline.config:
                template = "the baseline has no such run in this config"
            return Verdict.NO_BASELINE, tr(template)
        is_extra = not similar or any(entry.setup in self.cases[case] for case in similar)
        reason = wording.why_not_compared(entry.case, similar)
        return Verdict.NO_BASELINE if is_extra else Verdict.UNLIKE, reason


def _is_restated(entry: Comparison) -> bool:
    return entry.case.work.follows is not None and not entry.case.work.is_latency


def _runs(entry: Comparison) -> object:
    """Equal for a comparison and for the one that restates it."""
    work = entry.case.work
    name = work.follows if _is_restated(entry) else work.benchmark
    return name, work.settings, *(side.repeats.first.run_id for side in (entry, entry.base) if side)
