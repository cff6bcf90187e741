"""The first screen: the analysis's answer in a few sentences, and one figure."""

from cpulab.compare.answer import Answer
from cpulab.compare.comparisons import Lead
from cpulab.compare.decision import Decision, Outcome
from cpulab.report import claims, pictures, purchase, words
from cpulab.report.blocks import Heading, Parts, Plot
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections import fleet, gate, why
from cpulab.results import Subject
from cpulab.text import join, numbers, tr

_NO_SUBSTITUTE = {
    Subject.SERVICE: None,
    Subject.PROGRAM: None,
    Subject.PRIMES: tr("Finding primes says little about real work: run your own workload."),
}


def parts(analysis: LabelledAnalysis) -> Parts:
    """The findings are the answer. The heading's intro says what was asked, and how surely."""
    answer, basis = analysis.answer, _basis(analysis)
    if answer.failures:
        first, *others = gate.sentences(analysis)[: gate.MAX_SHOWN]
        yield from (join(" ", (tr("The gate fails."), first)), *others)
        if rest := answer.failures[gate.MAX_SHOWN :]:
            yield tr("The section on the gate has {n} more.", n=len(rest))
        yield from (part for part in _claim(analysis) if isinstance(part, Plot))
        basis = claims.assumption(analysis)
    else:
        yield from (*_claim(analysis), *_left_out(analysis))
        basis = join(" ", (tr("The gate passes.") if analysis.options.is_gated else None, basis))
    yield Heading("The answer", basis)


def _basis(analysis: LabelledAnalysis) -> str:
    answer = analysis.answer
    if bought := answer.purchase:
        return join(" ", (purchase.demand(analysis, bought), purchase.evidence(analysis, bought)))
    if lead := answer.lead:
        micro = tr("A micro-benchmark is no substitute for your own workload.")
        caution = _NO_SUBSTITUTE.get(lead.ranking.case.work.subject, micro)
        return join(" ", (claims.evidence(analysis, _stated(answer, lead)), caution))
    is_about_a_step = analysis.steps and not answer.is_about_outliers
    return claims.evidence(analysis, analysis.steps[0]) if is_about_a_step else ""


def _claim(analysis: LabelledAnalysis) -> Parts:
    answer, outliers = analysis.answer, fleet.about_outliers(analysis)
    if bought := answer.purchase:
        sentences = purchase.sentences(analysis, bought)
        yield from (*sentences, _exception(analysis), *outliers[: bool(analysis.fleet.outliers)])
        yield purchase.figure(analysis, bought, sentences[0])
        return
    if answer.is_about_outliers:
        groups = _compared(analysis, answer.lead) if answer.lead else ()
        yield from (*outliers, *(part for part in groups if isinstance(part, str)))
        yield fleet.spread(analysis, "answer")
    elif answer.lead:
        yield from _compared(analysis, answer.lead)
        yield from outliers[: bool(analysis.fleet.outliers or analysis.is_about_groups)]
    else:
        yield from _not_compared(analysis)
    if analysis.demand.is_given:
        yield tr("Nothing is sized, since no such result is a throughput of a whole machine.")


def _stated(answer: Answer, lead: Lead) -> Decision:
    return lead.decision if answer.is_in_doubt else claims.as_stated(lead)


def _compared(analysis: LabelledAnalysis, lead: Lead) -> Parts:
    answer, title = analysis.answer, claims.leader(analysis, lead)
    decision = _stated(answer, lead)
    if answer.is_in_doubt:
        best, rival = (side.setup for side in decision.sides)
        template = "{own} measured faster than {other} at {result}, but that is not settled"
        title = tr(template, **claims.named(analysis, lead.ranking.case, best, [rival]))
    if answer.scores:
        title, tally = _by_score(analysis)
        yield from (claims.sentence(title), tally)
    else:
        yield from (claims.with_values(title, decision), *claims.doubts(analysis, answer.doubts))
        if len(answer.by_config) > 1:
            is_turned = decision is not lead.decision
            yield _by_config([d.reversed() if is_turned else d for d in answer.by_config])
        yield answer.value and claims.sentence(claims.leader(analysis, answer.value))
    yield from (_exception(analysis), why.main_cause(analysis))
    yield pictures.speedups(analysis, lead.ranking, title)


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
        change = words.gap(decision, signed=True)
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


def _not_compared(analysis: LabelledAnalysis) -> Parts:
    shown = [ranking for ranking in analysis.main.focused if ranking.contenders]
    if analysis.steps:
        plot = pictures.over_time(analysis, analysis.steps[0], "answer")
        yield from (claims.with_values(plot.title, analysis.steps[0]), plot)
    elif not (shown or analysis.levels):
        yield tr("These logs hold no benchmark's result.")
    elif not analysis.levels:
        main = shown[0].contenders[0]
        names = {"setup": analysis.called(main.setup), "result": analysis.title(main.case)}
        yield tr("{setup} measured {value} at {result}.", value=words.median(main.repeats), **names)
        if main.case.alone:
            yield tr("That can be compared with nothing: {reason}.", reason=main.reason)
        elif len(analysis.main.setups) == 1:
            yield tr("It is the only set-up with results, so nothing is compared.")
        else:
            yield tr("No two set-ups ran the same test in the same way, so nothing is compared.")
        yield pictures.what_each_did(analysis, shown)


def _left_out(analysis: LabelledAnalysis) -> Parts:
    """What the claim does not cover."""
    answer = analysis.answer
    if analysis.steps and answer.has_claim:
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
