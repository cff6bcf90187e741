"""The first screen: the analysis's answer in a few sentences, and one figure."""

from collections.abc import Iterator
from dataclasses import dataclass

from cpulab.compare.comparisons import Lead
from cpulab.compare.decision import Decision, Outcome
from cpulab.report import claims, pictures, purchase, words
from cpulab.report.blocks import Plot, Section
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections import fleet, gate, why
from cpulab.report.words import Cited
from cpulab.results import Subject
from cpulab.text import join, numbers, tr

_NO_SUBSTITUTE = {
    Subject.SERVICE: None,
    Subject.PROGRAM: None,
    Subject.PRIMES: tr("Finding primes says little about real work: run your own workload."),
}


@dataclass
class _Claim:
    sentences: list[str]
    plot: Plot | None
    basis: str = ""  # what was asked, and how sure the claim is


def build(analysis: LabelledAnalysis) -> Section:
    """`findings` are the answer, and `intro` its basis."""
    answer, claim = analysis.answer, _claim(analysis)
    sentences, basis = [*claim.sentences, *_left_out(analysis)], claim.basis
    if answer.failures:
        first, *others = gate.sentences(analysis)[: gate.MAX_SHOWN]
        sentences = [join(" ", (tr("The gate fails."), first)), *others]
        if rest := answer.failures[gate.MAX_SHOWN :]:
            sentences.append(tr("The section on the gate has {n} more.", n=len(rest)))
        basis = claims.assumption(analysis)
    elif analysis.options.is_gated:
        basis = join(" ", (tr("The gate passes."), basis))
    return Section("The answer", basis, [*filter(None, sentences)], [*filter(None, [claim.plot])])


def _claim(analysis: LabelledAnalysis) -> _Claim:
    answer = analysis.answer
    outliers = fleet.about_outliers(analysis)
    if bought := answer.purchase:
        sentences = [*purchase.sentences(analysis, bought), _exception(analysis)]
        sentences += outliers[: bool(analysis.fleet.outliers)]
        evidence = purchase.evidence(analysis, bought)
        basis = join(" ", (purchase.demand(analysis, bought), evidence))
        return _Claim(sentences, purchase.figure(analysis, bought, sentences[0]), basis)
    claim = _compared(analysis, answer.lead) if answer.lead else None
    if analysis.answer.is_about_outliers:
        groups, basis = (claim.sentences, claim.basis) if claim else ([], "")
        claim = _Claim([*outliers, *groups], fleet.spread(analysis, "answer"), basis)
    elif claim and (analysis.fleet.outliers or analysis.is_about_groups):
        claim.sentences += outliers[:1]
    claim = claim or _not_compared(analysis)
    if analysis.demand.is_given:
        unsized = tr("Nothing is sized, since no such result is a throughput of a whole machine.")
        claim.sentences.append(unsized)
    return claim


def _compared(analysis: LabelledAnalysis, lead: Lead) -> _Claim:
    answer, title = analysis.answer, claims.leader(analysis, lead)
    decision = lead.decision if answer.is_in_doubt else claims.as_stated(lead)
    if answer.is_in_doubt:
        names = claims.named(
            analysis, lead.ranking.case, decision.runs.setup, [decision.base.setup]
        )
        template = "{own} measured faster than {other} at {result}, but that is not settled"
        title = tr(template, **names)
    sentences = [claims.with_values(title, decision), *claims.doubts(analysis, answer.doubts)]
    if answer.scores:
        title, tally = _by_score(analysis)
        sentences = [claims.sentence(title), tally]
    elif len(answer.by_config) > 1:
        is_turned = decision is not lead.decision
        sentences.append(_by_config([d.reversed() if is_turned else d for d in answer.by_config]))
    if answer.value and not answer.scores:
        sentences.append(claims.sentence(claims.leader(analysis, answer.value)))
    sentences += [_exception(analysis), why.main_cause(analysis)]
    micro = tr("A micro-benchmark is no substitute for your own workload.")
    caution = _NO_SUBSTITUTE.get(lead.ranking.case.work.subject, micro)
    basis = join(" ", (claims.evidence(analysis, decision), caution))
    return _Claim(sentences, pictures.speedups(analysis, lead.ranking, title), basis)


def _by_score(analysis: LabelledAnalysis) -> tuple[str, str]:
    answer = analysis.answer
    (best, score), (rival, other) = list(answer.scores.items())[:2]
    outcomes = [d.outcome for d in (*answer.by_config, *(gap.decision for gap in answer.others))]
    template = "By your weights, {best} scores {percent} higher than {rival}"
    if Outcome.BETTER not in outcomes:
        template = "By your weights, there is no clear difference between {best} and {rival}"
    names = {"best": analysis.called(best), "rival": analysis.called(rival)}
    return tr(template, percent=numbers.percent(score / other - 1), **names), tr(
        "Of the {n} results in that score, {best} is better in {better} and worse in {worse}.",
        n=len(outcomes),
        better=outcomes.count(Outcome.BETTER),
        worse=outcomes.count(Outcome.WORSE),
        **names,
    )


def _by_config(decisions: list[Decision]) -> str:
    gaps, unsure = [], []
    for decision in decisions:
        config = decision.runs.setup.config or tr("the default")
        change = Cited(numbers.percent(decision.speedup - 1, signed=True), *decision.sides)
        gaps.append(tr("{change} in {config}", change=change, config=config))
        unsure += [config] * (decision.outcome is Outcome.UNSURE)
    template = {
        0: "The gap is {gaps}.",
        len(gaps): "The gap is {gaps}; each may be noise.",
    }.get(len(unsure), "The gap is {gaps}; in {unsure} it may be noise.")
    return tr(template, gaps=words.series(gaps), unsure=words.series(unsure))


def _exception(analysis: LabelledAnalysis) -> str:
    if (gap := analysis.answer.exception) is None:
        return ""
    return tr("But {claim}.", claim=claims.difference(analysis, gap.decision, gap.case))


def _not_compared(analysis: LabelledAnalysis) -> _Claim:
    if analysis.steps:
        step = analysis.steps[0]
        plot = pictures.over_time(analysis, step, "answer")
        return _Claim([claims.with_values(plot.title, step)], plot, claims.evidence(analysis, step))
    if analysis.levels:
        return _Claim([], None)
    shown = [ranking for ranking in analysis.main.focused if ranking.contenders]
    if not shown:
        return _Claim([tr("These logs hold no benchmark's result.")], None)
    main = shown[0].contenders[0]
    values = {"setup": analysis.called(main.setup), "value": words.median(main.repeats)}
    did = tr("{setup} measured {value} at {result}.", result=analysis.title(main.case), **values)
    why_not = tr("No two set-ups ran the same test in the same way, so nothing is compared.")
    if main.case.alone:
        why_not = tr("That can be compared with nothing: {reason}.", reason=main.reason)
    elif len(analysis.main.setups) == 1:
        why_not = tr("It is the only set-up with results, so nothing is compared.")
    return _Claim([did, why_not], pictures.what_each_did(analysis, shown))


def _left_out(analysis: LabelledAnalysis) -> Iterator[str]:
    """What the claim does not cover."""
    answer = analysis.answer
    if analysis.steps and (answer.lead or answer.purchase or answer.is_about_outliers):
        step = claims.step(analysis, analysis.steps[0])
        yield tr("{claim}, so its earlier runs are left out.", claim=step)
    if answer.levels:
        yield claims.levels(analysis, answer.levels)
    unranked = "The ranking leaves out {setups}, which did not run this test in the same way."
    lacking = {
        unranked: answer.unranked,
        "There is no result from {setups}.": analysis.silent,
        "Some runs on {setups} failed, and are left out.": list(analysis.failed_logs),
        "{setups} did not run a test that the rest of the group did.": list(analysis.fleet.lacking),
    }
    for template, setups in lacking.items():
        yield tr(template, setups=analysis.labels(setups)) if setups else ""
