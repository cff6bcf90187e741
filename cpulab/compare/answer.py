"""The answer: one claim, the conditions of it that do not hold, and what it leaves out."""

import math
from dataclasses import dataclass, field

from cpulab.compare import focus, gate
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Lead, Margin, Per, Ranking
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.sizing import Doubt, Doubts, Purchase
from cpulab.compare.why import Explanation
from cpulab.results import Repeats, Setup, Subject


@dataclass
class Answer:
    """Of `failures`, `purchase`, `scores` and `lead`, the first that there is makes the claim."""

    failures: list[gate.Failure]
    purchase: Purchase | None = None
    scores: dict[Setup, float] = field(default_factory=dict)
    lead: Lead | None = None
    doubts: Doubts = field(default_factory=dict)  # about the lead; a purchase has its own
    value: Lead | None = None  # the same result, per price
    by_config: list[Decision] = field(default_factory=list)  # the same two machines in each config
    others: list[Margin] = field(default_factory=list)  # the same two set-ups in the other results
    exception: Margin | None = None  # of those, the one that tells most against the claim
    explanation: Explanation | None = None  # of the lead, if that is firm and beyond doubt
    is_about_outliers: bool = False  # in a fleet, they come before the lead of its groups
    levels: list[Repeats] = field(default_factory=list)  # of runs that the claim would have used
    unranked: list[Setup] = field(default_factory=list)  # ran something else, or another way

    @property
    def has_claim(self) -> bool:
        return bool(self.lead or self.purchase or self.is_about_outliers)

    @property
    def is_in_doubt(self) -> bool:
        """Whether the lead is wide enough to claim, and only its doubts stand against that."""
        decision = self.lead.decision if self.lead and self.doubts else None
        return bool(decision and (decision.is_firm or decision.speedup > decision.threshold))


def answer(analysis: Analysis) -> Answer:
    pairing = analysis.main
    result = Answer(gate.failures(analysis) if analysis.options.is_gated else [])
    result.is_about_outliers = analysis.is_about_groups and bool(analysis.fleet.members)
    main = next((ranking for ranking in pairing.focused if ranking.decisions), None)
    if analysis.demand.is_given and (purchase := analysis.purchase):
        result.purchase, result.is_about_outliers, main = purchase, False, purchase.ranking
        pair = [size.setup for size in (purchase.best, purchase.rival) if size]
        is_firm = not purchase.level
    elif main and (lead := main.lead()):
        result.is_about_outliers &= bool(analysis.fleet.outliers)
        result.lead, result.doubts = lead, _doubts(lead)
        sides, is_firm = lead.decision.sides, not lead.level
        pair = [side.setup for side in sides]
        explained = (e for e in analysis.explanations if {*e.decision.sides} == {*sides})
        result.explanation = next((e for e in explained if not e.flags), None) if is_firm else None
        priced = main.ranked(Per.PRICE)
        if len(priced) == len(main.contenders) and len({entry.price for entry in priced}) > 1:
            result.value = main.lead(Per.PRICE)
        if pairing.focus[1:] and len(scores := focus.scores(pairing.focus, pairing.focused)) > 1:
            result.scores, result.explanation, pair, is_firm = scores, None, list(scores)[:2], True
    else:
        result.levels = next(iter(analysis.levels), [])
        return result

    mixed = (levels for levels in analysis.levels if levels[0].first.work == main.case.work)
    result.levels = next(mixed, [])
    result.unranked = _unranked(analysis, main, result.levels)
    if len(pair) == 2:
        gaps = [gap for ranking in pairing.focused if (gap := _gap(ranking, main, *pair))]
        result.by_config = [gap.decision for gap in gaps if gap.case == main.case]
        result.others = [gap for gap in gaps if gap.case != main.case]
        # A third set-up may beat the winner elsewhere, too.
        others = (r for r in pairing.focused if r.case != main.case and r.contenders and is_firm)
        thirds = (_gap(ranking, main, pair[0], ranking.contenders[0].setup) for ranking in others)
        rest = [*result.others, *filter(None, thirds)]
        rest = [gap for gap in rest if not result.purchase or gap.case.work != main.case.work]
        result.exception = _exception(rest, is_firm)
    return result


def _doubts(lead: Lead) -> Doubts:
    lacking = {
        Doubt.FLAGGED: [side.setup for side in lead.decision.sides if side.flags],
        Doubt.RISING: [entry.setup for entry in lead.ranking.contenders if entry.is_rising],
    }
    return {doubt: setups for doubt, setups in lacking.items() if setups}


def _unranked(analysis: Analysis, main: Ranking, levels: list[Repeats]) -> list[Setup]:
    """Those that did not run the main result. If it failed or fell into levels, that is said."""
    pairing = analysis.main
    elsewhere = (ranking.sweeps for ranking in pairing.rankings if ranking.case == main.case)
    ranked = set(main.sweeps).union(*elsewhere) if pairing.baseline.config else main.sweeps
    machines = {setup.machine for setup in ranked}
    left = [Setup(s.machine, None) for s in pairing.setups if s.machine not in machines]
    if pairing.baseline.config:
        left += [s for s in pairing.setups if s not in ranked and s.machine in machines]
    left += [entry.setup for entry in main.comparisons if entry not in main.contenders]
    failed = [r for r in analysis.results if r.work == main.case.work and not r.did_its_work]
    tried = {run.setup.machine for run in failed} | {level.setup.machine for level in levels}
    return [setup for setup in left if setup.machine not in tried]


def _gap(ranking: Ranking, main: Ranking, best: Setup, rival: Setup) -> Margin | None:
    """The two set-ups in this ranking, or the two machines in whichever config it is for."""
    first, second = ranking.of(best), ranking.of(rival)
    if not (first and second) and best.config == rival.config:
        config = next(iter(ranking.sweeps)).config
        first, second = (ranking.of(Setup(setup.machine, config)) for setup in (best, rival))
    if not (first and second and first.base and second.base) or first is second:
        return None
    [decision] = ranking.judge([first.against(second)._replace(chances=len(main.sweeps))])
    return Margin(ranking.case, decision)


def _exception(gaps: list[Margin], has_winner: bool) -> Margin | None:
    """The widest firm loss of the winner; if there is no winner, the widest firm gap."""

    def weight(gap: Margin) -> tuple[bool, bool, float]:
        subject, width = gap.case.work.subject, abs(math.log(gap.speedup))
        return subject.is_workload, subject is not Subject.PRIMES, width

    telling = [Outcome.WORSE] if has_winner else [Outcome.WORSE, Outcome.BETTER]
    return max((gap for gap in gaps if gap.decision.outcome in telling), key=weight, default=None)
