"""The sentence for each kind of claim, which the answer, figures' titles and the gate share."""

from collections.abc import Sequence

from cpulab.compare.comparisons import Lead, Per
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.pooling import dates_of
from cpulab.compare.sizing import Doubt, Doubts
from cpulab.compare.sweeps import is_rate
from cpulab.report import words
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import Cited
from cpulab.results import Case, Repeats, Setup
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
    analysis: LabelledAnalysis, decision: Decision, case: Case, per: Per = Per.MACHINE
) -> str:
    """What a decision says of two set-ups, with no full stop."""
    ahead, far_ahead, behind, same, unsure = _DIFFERENCES[per]
    if per is Per.MACHINE and not (is_rate(case.work) or case.work.unit in _TIMES):
        ahead = far_ahead = "{own} is {percent} better than {other} at {result}"
        behind = "{own} is {percent} worse than {other} at {result}"
    better = far_ahead if decision.speedup >= 2 else ahead
    templates = {Outcome.BETTER: better, Outcome.WORSE: behind, Outcome.SAME: same}
    names = named(analysis, case, decision.runs.setup, [decision.base.setup])
    times = Cited(numbers.times(decision.speedup), *decision.sides)
    template = templates.get(decision.outcome, unsure)
    return tr(template, percent=words.gap(decision), times=times, **names)


def named(
    analysis: LabelledAnalysis, case: Case, first: Setup, others: Sequence[Setup]
) -> dict[str, str]:
    """`own`, `other` and `result` for a sentence. A config that all have is the result's."""
    shared = first.config if all(other.config == first.config for other in others) else None
    first, *others = (Setup(setup.machine, None) if shared else setup for setup in (first, *others))
    result = analysis.title(case, shared)
    return {"own": analysis.called(first), "other": analysis.labels(others), "result": result}


def as_stated(lead: Lead) -> Decision:
    """A lead's decision in the order of its sentence, in which a lone rival faces its baseline."""
    best, *others = lead.ranking.contenders
    is_turned = lead.per is Per.MACHINE and best.is_baseline and len(others) == 1
    return lead.decision.reversed() if is_turned else lead.decision


def leader(analysis: LabelledAnalysis, lead: Lead) -> str:
    """Who is ahead, with no full stop."""
    case, (best, rival) = lead.ranking.case, lead.decision.sides
    if lead.per is not Per.MACHINE or len(lead.ranking.contenders) == 2:
        return difference(analysis, as_stated(lead), case, lead.per)
    template = "{own} is the fastest at {result}, {percent} ahead of {other}"
    if lead.level:
        template = "{own} measured the fastest at {result}, but is not clearly ahead of {other}"
    names = named(analysis, case, best.setup, lead.level or [rival.setup])
    return tr(template, percent=words.gap(lead.decision), **names)


def with_values(claim: str, decision: Decision) -> str:
    ours, theirs = words.median(decision.runs), words.median(decision.base, with_unit=False)
    return tr("{claim}: {own} against {other}.", claim=claim, own=ours, other=theirs)


def sentence(claim: str) -> str:
    return tr("{claim}.", claim=claim)


def step(analysis: LabelledAnalysis, change: Decision) -> str:
    """When a series changed and by how much, with no full stop."""
    template = "{setup} has been {percent} slower at {result} since {date}"
    if change.outcome is Outcome.BETTER:
        template = "{setup} has been {percent} faster at {result} since {date}"
    if change.runs.sign < 0:
        template = "On {setup}, {result} has been {change} since {date}"
    since, until = dates_of(change.runs)[0], dates_of(change.base)[-1]
    return tr(
        template,
        setup=analysis.called(change.runs.setup),
        percent=words.gap(change),
        change=words.change(change.ratio),
        result=analysis.title_of(change.runs),
        date=since.strftime("%Y-%m-%d %H:%M" if since.date() == until.date() else "%Y-%m-%d"),
    )


def levels(analysis: LabelledAnalysis, groups: list[Repeats]) -> str:
    parts = (
        tr("{value} in {files}", value=words.median(level), files=words.series(level.sources, 3))
        for level in groups
    )
    return tr(
        "The runs of {result} on {setup} fall into levels far apart, so they give no median:"
        " {levels}. Give each level its own config, with --names or in logs.csv.",
        result=analysis.title_of(groups[0]),
        setup=analysis.called(groups[0].setup),
        levels=words.series(parts),
    )


def doubts(analysis: LabelledAnalysis, unmet: Doubts) -> list[str]:
    return [tr(_DOUBTS[key], setups=analysis.labels(unmet[key])) for key in unmet if key in _DOUBTS]


def evidence(analysis: LabelledAnalysis, decision: Decision, per: Per = Per.MACHINE) -> str:
    """What a decision rests on, with the noise that it assumes."""
    template = "With {trials}, a gap under {gap} may be noise."
    if decision.outcome is not Outcome.UNSURE:
        template = _INTERVALS[per]
    counts = [len(side.trials) for side in decision.sides]
    trials = tr("{counted} against {other}", counted=words.trials(decision.runs), other=counts[1])
    values = {
        "setup": analysis.called(decision.runs.setup),
        "trials": tr("one trial each") if counts == [1, 1] else trials,
        "low": numbers.times(decision.low),
        "high": numbers.times(decision.high),
        "gap": numbers.percent(decision.threshold - 1),
    }
    return join(" ", (tr(template, **values), assumption(analysis)))


def assumption(analysis: LabelledAnalysis) -> str:
    return tr("Day-to-day noise of {noise:g}% is assumed.", noise=analysis.options.noise)
