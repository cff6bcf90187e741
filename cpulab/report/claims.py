"""The sentence for each kind of claim, which the answer, figures' titles and the gate share."""

from collections.abc import Sequence

from cpulab.compare import wording
from cpulab.compare.comparisons import Lead, Per
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.pooling import Step
from cpulab.compare.sizing import Doubt, Doubts
from cpulab.compare.sweeps import is_rate
from cpulab.report import words
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import Cited
from cpulab.results import Case, Repeats, Setup, comparable_keys
from cpulab.text import join, numbers, tr

# By what is divided: ahead by a little, ahead by a lot, behind, the same, and unsure.
_DIFFERENCES = {
    Per.MACHINE: (
        "{own} is {percent} faster than {other} at {result}",
        "{own} is {times} as fast as {other} at {result}",
        "{own} is {percent} slower than {other} at {result}",
        "{own} and {other} are equally fast at {result}",
        "There is no clear difference between {own} and {other} at {result}",
    ),
    Per.CORE: (
        "Per core, {own} does {percent} more than {other}",
        "Per core, {own} does {times} as much as {other}",
        "Per core, {own} does {percent} less than {other}",
        "Per core, {own} and {other} do the same",
        "Per core, there is no clear difference between {own} and {other}",
    ),
    Per.PRICE: (
        "For its price, {own} gives {percent} more than {other}",
        "For its price, {own} gives {times} as much as {other}",
        "For its price, {own} gives {percent} less than {other}",
        "For their prices, {own} and {other} give the same",
        "For their prices, there is no clear difference between {own} and {other}",
    ),
}
_TIMES = ("s", "ms", "us", "ns", "min", "h")
_INTERVALS = {
    Per.MACHINE: "In {trials}, {setup} is {low} to {high} as fast (95% interval).",
    Per.PRICE: "In {trials}, {setup} gives {low} to {high} as much for its price (95% interval).",
}
_DOUBTS = {
    Doubt.NO_LATENCY: "The logs of {setups} give no latency to hold against the limit.",
    Doubt.NO_CAPACITY: "{setups} ran only a light or fixed load, which does not show what a server"
    " can carry. Run a sweep of rising load.",
    Doubt.FLAGGED: "Read the warnings on {setups} before you rely on this.",
    Doubt.RISING: "Nothing shows that {setups} reached a limit, so more load might give more.",
    Doubt.NO_LIGHT_LOAD: "{setups} ran only heavier loads, and might keep to the limit at a"
    " lighter one.",
    Doubt.NO_PRICE: "machines.csv has no price for {setups}.",
    Doubt.ON_THE_EDGE: "But {setups} is so near the limit, or its worst trial so slow, that it may"
    " not come first.",
}


def difference(
    analysis: LabelledAnalysis,
    sides: tuple[Repeats, Repeats],
    decision: Decision,
    case: Case,
    per: Per = Per.MACHINE,
) -> str:
    """What a decision says of two set-ups, with no full stop."""
    ahead, far_ahead, behind, same, unsure = _DIFFERENCES[per]
    if per is Per.MACHINE and not (is_rate(case.work) or case.work.unit in _TIMES):
        ahead = far_ahead = "{own} is {percent} better than {other} at {result}"
        behind = "{own} is {percent} worse than {other} at {result}"
    better = far_ahead if decision.speedup >= 2 else ahead
    templates = {Outcome.BETTER: better, Outcome.WORSE: behind, Outcome.SAME: same}
    return tr(
        templates.get(decision.outcome, unsure),
        **named(analysis, case, sides[0].setup, [sides[1].setup]),
        percent=Cited(numbers.percent(abs(decision.speedup - 1)), *sides),
        times=Cited(numbers.times(decision.speedup), *sides),
    )


def named(
    analysis: LabelledAnalysis, case: Case, own: Setup, others: Sequence[Setup]
) -> dict[str, str]:
    """`own`, `other` and `result` for a sentence. A config that all have is the result's."""
    shared = own.config if all(other.config == own.config for other in others) else None
    own, *others = (Setup(setup.machine, None) if shared else setup for setup in (own, *others))
    result = analysis.title_in(case, shared)
    return {"own": analysis.called(own), "other": analysis.labels(others), "result": result}


def sides(lead: Lead) -> tuple[tuple[Repeats, Repeats], Decision]:
    """The two of a lead in the order of its sentence, in which a lone rival faces its baseline."""
    if (
        lead.best.base is lead.best
        and len(lead.ranking.contenders) == 2
        and lead.per is Per.MACHINE
    ):
        return (lead.rival.repeats, lead.best.repeats), lead.decision.reversed()
    return (lead.best.repeats, lead.rival.repeats), lead.decision


def leader(analysis: LabelledAnalysis, lead: Lead) -> str:
    """Who is ahead, with no full stop."""
    case, best = lead.ranking.case, lead.best.repeats
    if lead.per is not Per.MACHINE or len(lead.ranking.contenders) == 2:
        return difference(analysis, *sides(lead), case, lead.per)
    template = "{own} is the fastest at {result}, {percent} ahead of {other}"
    if lead.level:
        template = "{own} measured the fastest at {result}, but is not clearly ahead of {other}"
    rivals = [other.setup for other in lead.level or [lead.rival]]
    gap = Cited(numbers.percent(lead.decision.speedup - 1), best, lead.rival.repeats)
    return tr(template, percent=gap, **named(analysis, case, best.setup, rivals))


def with_values(claim: str, own: Repeats, other: Repeats) -> str:
    theirs = words.median(other, with_unit=False)
    return tr("{claim}: {own} against {other}.", claim=claim, own=words.median(own), other=theirs)


def sentence(claim: str) -> str:
    return tr("{claim}.", claim=claim)


def step(analysis: LabelledAnalysis, found: Step) -> str:
    """When a series changed and by how much, with no full stop."""
    template = "{setup} has been {percent} slower at {result} since {date}"
    if found.decision.outcome is Outcome.BETTER:
        template = "{setup} has been {percent} faster at {result} since {date}"
    if found.after.sign < 0:
        template = "On {setup}, {result} has been {change} since {date}"
    is_that_day = found.date.date() in {
        r.trial.date.date() for r in found.before.results if r.trial.date
    }
    return tr(
        template,
        setup=analysis.called(found.after.setup),
        percent=Cited(numbers.percent(abs(found.decision.speedup - 1)), found.after, found.before),
        change=words.change(found.after.median / found.before.median),
        result=title_of(analysis, found.after),
        date=found.date.strftime("%Y-%m-%d %H:%M" if is_that_day else "%Y-%m-%d"),
    )


def step_with_values(analysis: LabelledAnalysis, found: Step) -> str:
    return with_values(step(analysis, found), found.after, found.before)


def levels(analysis: LabelledAnalysis, found: list[Repeats]) -> str:
    def files(level: Repeats) -> str:
        paths = dict.fromkeys(result.trial.source for result in level.results)
        return tr("{value} in {files}", value=words.median(level), files=words.series(paths, 3))

    return tr(
        "The runs of {result} on {setup} fall into levels far apart, so they give no median:"
        " {levels}. Give each level its own config, with --names or in logs.csv.",
        result=title_of(analysis, found[0]),
        setup=analysis.called(found[0].setup),
        levels=words.series(map(files, found)),
    )


def doubts(analysis: LabelledAnalysis, found: Doubts) -> list[str]:
    return [
        tr(_DOUBTS[doubt], setups=analysis.labels(setups))
        for doubt, setups in found.items()
        if doubt in _DOUBTS
    ]


def evidence(analysis: LabelledAnalysis, own: Repeats, decision: Decision, per: Per) -> str:
    """What a decision about `own` rests on, with the noise that it assumes."""
    template = "With {trials}, a gap under {gap} may be noise."
    if decision.outcome is not Outcome.UNSURE:
        template = _INTERVALS[per]
    counted = words.count(decision.trials[0], "machine" if own.first.trial.host else "trial")
    trials = tr("{counted} against {other}", counted=counted, other=decision.trials[1])
    values = {
        "setup": analysis.called(own.setup),
        "trials": tr("one trial each") if decision.trials == (1, 1) else trials,
        "low": numbers.times(decision.low),
        "high": numbers.times(decision.high),
        "gap": numbers.percent(decision.threshold - 1),
    }
    return join(" ", (tr(template, **values), assumption(analysis)))


def assumption(analysis: LabelledAnalysis) -> str:
    return tr("Day-to-day noise of {noise:g}% is assumed.", noise=analysis.options.noise)


def title_of(analysis: LabelledAnalysis, repeats: Repeats) -> str:
    """The name of the result that some runs are of."""
    cases: list[Case] = list(comparable_keys(repeats.first))
    known = (analysis.titles[case] for case in cases if case in analysis.titles)
    where = wording.placement(cases[0], is_brief=True)
    return next(known, words.qualified(words.benchmark(cases[0]), [where]))
