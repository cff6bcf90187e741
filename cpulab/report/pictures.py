"""The figures that can open a report: speed-ups, a ranking, each set-up alone, or a step."""

from collections.abc import Sequence
from datetime import timedelta

from cpulab.compare import pooling
from cpulab.compare.comparisons import Ranking
from cpulab.compare.decision import Decision, Outcome
from cpulab.report import claims, words
from cpulab.report.blocks import Plot, chart
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import grouped
from cpulab.text import join, phrase, tr

BY_SETUP = {"label": "setup", "interval": ("low", "high")}

_MAX_RESULTS = 8
_MAX_BARS = 10
_MAX_PANELS = 4
_DAY = timedelta(days=1)


def speedups(analysis: LabelledAnalysis, main: Ranking, title: str) -> Plot:
    """For two set-ups, their leading results against each other; for more, the main ranking."""

    def sides(ranking: Ranking) -> list[str | None]:
        paired = (entry for entry in ranking.comparisons if entry.base)
        return [analysis.main.baseline.side(entry.setup) for entry in paired]

    pairs = [r for r in analysis.main.leading if sides(r) == sides(main)][:_MAX_RESULTS]
    if len(pairs) < 2 or not len(main.contenders) == len({*sides(main)}) == 2:
        return _medians(analysis, main, title)
    rows = [
        analysis.describe(decision.runs)
        | {"name": analysis.heading(ranking), "speedup": decision.speedup}
        | {"low": decision.low, "high": decision.high, "doubt": _doubt(decision)}
        for ranking in pairs
        for decision in ranking.decisions
    ]
    base, other = (analysis.name(side or tr("the default")) for side in sides(main))
    draw = chart(
        "dots",
        rows,
        "speedup",
        label="name",
        interval=("low", "high"),
        flag="doubt",
        reference={tr("{setup} (baseline)", setup=base): 1},
        template="{:.2f}×",
        xlabel=tr("Speed-up of {setup}", setup=other),
        log=True,
    )
    subtitle = "Ratios of medians, with their 95% intervals. Right is better, for times too."
    used = (entry.repeats for ranking in pairs for entry in ranking.contenders)
    return Plot("answer", title, subtitle, analysis.sources(used), draw)


def what_each_did(analysis: LabelledAnalysis, rankings: Sequence[Ranking]) -> Plot:
    """Each set-up's main results, each on its own scale, for when nothing can be compared."""
    of_setup = grouped(rankings, lambda ranking: ranking.contenders[0].setup).values()
    turn = {ranking: place for group in of_setup for place, ranking in enumerate(group)}
    shown = sorted(rankings, key=turn.__getitem__)[:_MAX_PANELS]
    rows = [
        analysis.describe(entry.repeats) | {"panel": join(": ", (analysis.heading(r), _axis(r)))}
        for r in shown
        for entry in r.contenders[:_MAX_BARS]
    ]
    title = tr("What {setups} did", setups=words.series(row["setup"] for row in rows))
    subtitle = "Medians, with intervals for repeated runs. Each result has its own scale."
    source = analysis.sources(entry.repeats for ranking in shown for entry in ranking.contenders)
    draw = chart("bars", rows, "median", xlabel="", panel="panel", columns=1, **BY_SETUP)
    return Plot("answer", title, subtitle, source, draw)


def over_time(analysis: LabelledAnalysis, step: Decision, name: str) -> Plot:
    """Each trial by its date, with the level before the step and after it."""
    first, since = pooling.dates_of(step.base)[0], pooling.dates_of(step.runs)[0]
    periods = {tr("before the step"): step.base, tr("since the step"): step.runs}
    rows = [
        {"machine": side.setup.machine, "period": period, "median": value}
        | {"day": (pooling.date_of(trial) - first) / _DAY}
        for period, side in periods.items()
        for trial, value in zip(side.by_trial, side.trials, strict=True)
    ]
    draw = chart(
        "lines",
        rows,
        "day",
        "median",
        series="period",
        events={f"{since:%Y-%m-%d}": (since - first) / _DAY},
        xlabel=tr("Days since {date}", date=f"{first:%Y-%m-%d}"),
        ylabel=phrase(step.runs.first.work.unit),
        zero=False,
    )
    source = analysis.sources(periods.values())
    return Plot(name, claims.step(analysis, step), "The median of each trial.", source, draw)


def of_all(shown: int, total: int) -> str | None:
    return tr("The best {n} of {all}.", n=shown, all=total) if shown < total else None


def _medians(analysis: LabelledAnalysis, ranking: Ranking, title: str) -> Plot:
    shown = [entry.repeats for entry in ranking.contenders[:_MAX_BARS]]
    result = analysis.heading(ranking)
    subtitle = tr("{result}: medians, with intervals for repeated runs.", result=result)
    subtitle = join(" ", (subtitle, of_all(len(shown), len(ranking.contenders))))
    draw = chart("bars", map(analysis.describe, shown), "median", xlabel=_axis(ranking), **BY_SETUP)
    return Plot("answer", title, subtitle, analysis.sources(shown), draw)


def _axis(ranking: Ranking) -> str:
    work = ranking.case.work
    return join(", ", (phrase(work.unit), phrase(f"{work.better} is better")))


def _doubt(decision: Decision) -> str | None:
    if decision.runs.flags or decision.base.flags:
        return tr("has a warning")
    return tr("no clear difference") if decision.outcome is Outcome.UNSURE else None
