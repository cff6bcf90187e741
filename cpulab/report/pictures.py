"""The figures that can open a report: speed-ups, a ranking, each set-up alone, or a step."""

from collections.abc import Sequence

from cpulab.compare import pooling
from cpulab.compare.comparisons import Comparison, Ranking
from cpulab.compare.decision import Outcome
from cpulab.compare.pooling import Step
from cpulab.report import claims, words
from cpulab.report.blocks import Plot, chart
from cpulab.report.labels import LabelledAnalysis
from cpulab.results.groups import grouped
from cpulab.text import join, tr
from cpulab.text.language import phrase

_MAX_RESULTS = 8
_MAX_BARS = 10
_MAX_PANELS = 4


def speedups(analysis: LabelledAnalysis, main: Ranking, title: str) -> Plot:
    """For two set-ups, their leading results against each other; for more, the main ranking."""
    sides = {analysis.main.baseline.side(own.setup) for own in main.contenders}
    rows = [
        analysis.describe(own.repeats)
        | {"name": analysis.title(ranking), "speedup": decision.speedup}
        | {"low": decision.low, "high": decision.high, "doubt": _doubt(own)}
        for ranking in analysis.main.leading
        for own in ranking.comparisons
        if (decision := own.decision) and own.base
        if sides == {analysis.main.baseline.side(side.setup) for side in (own, own.base)}
    ][:_MAX_RESULTS]
    if len(rows) < 2:
        return _ranking(analysis, main, title)
    base, own = (analysis.main.baseline.side(c.setup) for c in main.comparisons if c.base)
    draw = chart(
        "dots",
        rows,
        "speedup",
        label="name",
        interval=("low", "high"),
        flag="doubt",
        reference={tr("{setup} (baseline)", setup=analysis.name(base or tr("the default"))): 1},
        template="{:.2f}×",
        xlabel=tr("Speed-up of {setup}", setup=analysis.name(own or tr("the default"))),
        log=True,
    )
    subtitle = "Ratios of medians, with their 95% intervals. Right is better, for times too."
    used = (c.repeats for ranking in analysis.main.leading for c in ranking.comparisons if c.base)
    return Plot("answer", title, subtitle, analysis.sources(used), draw)


def what_each_did(analysis: LabelledAnalysis, rankings: Sequence[Ranking]) -> Plot:
    """Each set-up's main results, each on its own scale, for when nothing can be compared."""
    of_setup = grouped(rankings, lambda ranking: ranking.contenders[0].setup).values()
    turn = {ranking: place for own in of_setup for place, ranking in enumerate(own)}
    shown = sorted(rankings, key=turn.__getitem__)[:_MAX_PANELS]
    rows = [
        analysis.describe(own.repeats) | {"panel": join(": ", (analysis.title(r), _axis(r)))}
        for r in shown
        for own in r.contenders[:_MAX_BARS]
    ]
    options = {"label": "setup", "interval": ("low", "high"), "panel": "panel", "columns": 1}
    title = tr("What {setups} did", setups=words.series(row["setup"] for row in rows))
    subtitle = "Medians, with their intervals. Each result has its own scale."
    source = analysis.sources(own.repeats for ranking in shown for own in ranking.contenders)
    return Plot(
        "answer", title, subtitle, source, chart("bars", rows, "median", xlabel="", **options)
    )


def over_time(analysis: LabelledAnalysis, step: Step, name: str) -> Plot:
    """Each trial by its date, with the level before the step and after it."""
    first = pooling.dates_of(step.before)[0]
    rows = [
        {"machine": step.after.setup.machine, "period": period, "median": value}
        | {"day": (pooling.date_of(trial) - first).total_seconds() / 86_400}
        for period, side in (
            (tr("before the step"), step.before),
            (tr("since the step"), step.after),
        )
        for trial, value in zip(side.by_trial, side.trials, strict=True)
    ]
    draw = chart(
        "lines",
        rows,
        "day",
        "median",
        series="period",
        events={f"{step.date:%Y-%m-%d}": (step.date - first).total_seconds() / 86_400},
        xlabel=tr("Days since {date}", date=f"{first:%Y-%m-%d}"),
        ylabel=phrase(step.after.first.work.unit),
        zero=False,
    )
    source = analysis.sources([step.before, step.after])
    return Plot(name, claims.step(analysis, step), "The median of each trial.", source, draw)


def of_all(shown: int, total: int) -> str | None:
    return tr("The best {n} of {all}.", n=shown, all=total) if shown < total else None


def _ranking(analysis: LabelledAnalysis, ranking: Ranking, title: str) -> Plot:
    shown = [own.repeats for own in ranking.contenders[:_MAX_BARS]]
    subtitle = tr("{result}: medians, with their intervals.", result=analysis.title(ranking))
    subtitle = join(" ", (subtitle, of_all(len(shown), len(ranking.contenders))))
    options = {"label": "setup", "interval": ("low", "high"), "xlabel": _axis(ranking)}
    draw = chart("bars", list(map(analysis.describe, shown)), "median", **options)
    return Plot("answer", title, subtitle, analysis.sources(shown), draw)


def _axis(ranking: Ranking) -> str:
    work = ranking.case.work
    return join(", ", (phrase(work.unit), phrase(f"{work.better} is better")))


def _doubt(own: Comparison) -> str | None:
    if own.repeats.flags or (own.base and own.base.repeats.flags):
        return tr("has a warning")
    return tr("no clear difference") if own.outcome is Outcome.UNSURE else None
