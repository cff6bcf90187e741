"""The answer: one claim, the conditions of it that do not hold, and what it leaves out."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from cpulab.compare import focus, gate
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Comparison, Lead, Per, Ranking
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.sizing import Doubt, Doubts, Purchase
from cpulab.compare.why import Explanation
from cpulab.results import Repeats, Setup, Subject


class Gap(NamedTuple):
    """One set-up against another, in some ranking."""

    ranking: Ranking
    own: Comparison
    other: Comparison
    decision: Decision


@dataclass
class Answer:
    """Of `failures`, `purchase`, `scores` and `lead`, the first that there is makes the claim."""

    failures: list[gate.Failure]
    purchase: Purchase | None = None
    scores: dict[Setup, float] = field(default_factory=dict)
    lead: Lead | None = None
    doubts: Doubts = field(default_factory=dict)  # about the lead; a purchase has its own
    value: Lead | None = None  # the same result, per price
    by_config: list[Gap] = field(default_factory=list)  # the same two machines in each config
    others: list[Gap] = field(default_factory=list)  # the same two set-ups in the other results
    exception: Gap | None = None  # of those, the one that tells most against the claim
    explanation: Explanation | None = None  # of the lead, if that is firm and beyond doubt
    is_about_outliers: bool = False  # in a fleet, they come before the lead of its groups
    levels: list[Repeats] = field(default_factory=list)  # of runs that the claim would have used
    unranked: list[Setup] = field(default_factory=list)  # ran something else, or another way

    @property
    def is_in_doubt(self) -> bool:
        """Whether the lead is wide enough to claim, and only its doubts stand against that."""
        decision = self.lead.decision if self.lead and self.doubts else None
        return bool(
            decision and (decision.outcome.is_firm or decision.speedup > decision.threshold)
        )


def answer(analysis: Analysis) -> Answer:
    pairing = analysis.main
    found = Answer(gate.failures(analysis) if analysis.options.is_gated else [])
    is_judged = analysis.is_about_groups and bool(analysis.fleet.members)
    found.is_about_outliers = is_judged and not (analysis.demand.is_given and analysis.purchase)
    main = next((ranking for ranking in pairing.focused if ranking.is_compared), None)
    if analysis.demand.is_given and (purchase := analysis.purchase):
        found.purchase, main = purchase, purchase.ranking
        pair = [size.setup for size in (purchase.best, purchase.rival) if size]
        is_firm = not purchase.level
    elif main and (lead := main.lead()):
        found.is_about_outliers &= bool(analysis.fleet.outliers)
        found.lead, found.doubts = lead, _doubts(lead)
        pair, is_firm = [lead.best.setup, lead.rival.setup], not lead.level
        sides = {lead.best.repeats, lead.rival.repeats}
        explained = (e for e in analysis.explanations if {*e.sides} == sides and not e.flags)
        found.explanation = next(explained, None) if is_firm else None
        is_priced = len({c.price for c in main.ranked(Per.PRICE)}) > 1
        if is_priced and len(main.ranked(Per.PRICE)) == len(main.contenders):
            found.value = main.lead(Per.PRICE)
        if (
            len(pairing.focus) > 1
            and len(scores := focus.scores(pairing.focus, pairing.focused)) > 1
        ):
            found.scores, found.explanation, pair, is_firm = scores, None, list(scores)[:2], True
    else:
        found.levels = next(iter(analysis.levels), [])
        return found

    mixed = (own for own in analysis.levels if own[0].first.work == main.case.work)
    found.levels = next(mixed, [])
    elsewhere = (ranking.sweeps for ranking in pairing.rankings if ranking.case == main.case)
    ranked = set(main.sweeps).union(*elsewhere) if pairing.baseline.config else main.sweeps
    machines = {setup.machine for setup in ranked}
    left = (s for s in pairing.setups if s not in ranked and pairing.baseline.config)
    found.unranked = [Setup(s.machine, None) for s in pairing.setups if s.machine not in machines]
    found.unranked += [setup for setup in left if setup.machine in machines]
    found.unranked += [c.setup for c in main.comparisons if c not in main.contenders]
    # Where the same work failed, or fell into levels, the answer says that instead.
    tried = {
        r.setup.machine for r in analysis.results if r.work == main.case.work and not r.did_its_work
    }
    tried |= {level.setup.machine for level in found.levels}
    found.unranked = [setup for setup in found.unranked if setup.machine not in tried]
    if len(pair) == 2:
        gaps = [gap for ranking in pairing.focused if (gap := _gap(ranking, main, *pair))]
        found.by_config = [gap for gap in gaps if gap.ranking.case == main.case]
        found.others = [gap for gap in gaps if gap.ranking.case != main.case]
        # A third set-up may beat the winner elsewhere, too.
        others = (r for r in pairing.focused if r.case != main.case and r.contenders and is_firm)
        thirds = (_gap(ranking, main, pair[0], ranking.contenders[0].setup) for ranking in others)
        found.exception = _exception(found, [*found.others, *filter(None, thirds)], is_firm)
    return found


def _doubts(lead: Lead) -> Doubts:
    lacking = {
        Doubt.FLAGGED: [side for side in (lead.best, lead.rival) if side.repeats.flags],
        Doubt.RISING: [side for side in lead.ranking.contenders if side.is_rising],
    }
    return {doubt: [side.setup for side in sides] for doubt, sides in lacking.items() if sides}


def _gap(ranking: Ranking, main: Ranking, best: Setup, rival: Setup) -> Gap | None:
    """The two set-ups in this ranking, or the two machines in whichever config it is for."""
    own, other = ranking.of(best), ranking.of(rival)
    if not (own and other) and best.config == rival.config:
        config = next(iter(ranking.sweeps)).config
        own, other = (ranking.of(Setup(setup.machine, config)) for setup in (best, rival))
    if not (own and other and own.base and other.base) or own is other:
        return None
    [decision] = ranking.judge([own.against(other)._replace(chances=len(main.sweeps))])
    return Gap(ranking, own, other, decision)


def _exception(found: Answer, others: list[Gap], is_firm: bool) -> Gap | None:
    """The widest firm loss of the winner; if there is no winner, the widest firm gap."""
    gaps = [
        gap
        for gap in others
        if gap.decision.outcome is Outcome.WORSE or (gap.decision.outcome.is_firm and not is_firm)
        if not found.purchase or gap.ranking.case.work != found.purchase.ranking.case.work
    ]

    def weight(gap: Gap) -> tuple[bool, bool, float]:
        subject = gap.ranking.case.work.subject
        return (
            subject.is_workload,
            subject is not Subject.PRIMES,
            abs(math.log(gap.decision.speedup)),
        )

    return max(gaps, key=weight, default=None)
