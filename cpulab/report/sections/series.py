"""Interval logs: how steady each run was."""

from functools import partial

import pandas as pd

from cpulab import pitfalls, plots
from cpulab.compare import series
from cpulab.plots import tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results.runs import records

_MAX_PANELS = 6
_MIN_INTERVALS = 3
_HEADINGS = {
    **{"setup": "Set-up", "quantity": "Quantity", "intervals": "Intervals", "mean": "Mean"},
    **{"min": "Lowest", "max": "Highest", "cv_pct": "Variation (%)"},
    **{"flags": "Flags", "where": "Source"},
}


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Over time")
    intervals = series.intervals(analysis.data)
    runs = series.summarise(intervals)
    runs = analysis.in_order(runs[runs["intervals"] >= _MIN_INTERVALS])
    if runs.empty:
        command = "sysbench cpu --time=60 --report-interval=1 run"
        section.gaps.append(Gap("Steadiness over time", "interval output", command))
        return section
    section.intro = "Variation is the standard deviation of a run's intervals, over their mean."
    runs = pitfalls.beside(runs, analysis.found)
    section.blocks += [
        _figure(analysis, own, intervals) for _, own in runs.groupby("table", sort=False)
    ]
    shown = runs.assign(
        cv_pct=runs["cv_pct"].round(1),
        **{column: words.rounded(runs[column]) for column in ("mean", "min", "max")},
    )
    table = words.headed(shown, _HEADINGS)
    section.blocks.append(Table("intervals", "Each run", table, folded=len(table) > 20))
    return section


def _figure(analysis: LabelledAnalysis, runs: pd.DataFrame, intervals: pd.DataFrame) -> Plot:
    """The least steady run of each set-up first, and then the least steady of the rest."""
    alike = runs[runs["quantity"] == runs["quantity"].mode()[0]]
    ranked = alike.sort_values("cv_pct", ascending=False, kind="stable")
    turn = ranked.groupby("setup").cumcount().sort_values(kind="stable")
    chosen = alike.loc[sorted(turn.index[:_MAX_PANELS])]
    is_repeated = chosen["setup"].duplicated(keep=False)
    chosen["panel"] = chosen["setup"].mask(is_repeated, chosen["setup"] + ", " + chosen["where"])
    points = pd.concat(
        series.thinned(
            intervals[(intervals["source"] == run.source) & (intervals["run"] == run.run)]
        ).assign(machine=run.machine, panel=run.panel)
        for run in records(chosen)
    )
    worst = ranked.iloc[0]
    template = "{setup} varies by {percent:.1f}% from interval to interval"
    template += ", the most of any run" * (len(alike) > 1)
    title = tr(template, setup=worst["setup"], percent=worst["cv_pct"])
    tool = worst["table"].partition("_")[0]
    remarks = (
        tr("{tool!s}: {quantity}.", tool=tool, quantity=worst["quantity"]),
        tr("The {n} least steady of {all} runs.", n=len(chosen), all=len(runs))
        if len(runs) > len(chosen)
        else None,
        "Each point is the mean of several intervals; the band spans their extremes."
        if chosen["intervals"].max() > series.MAX_POINTS
        else None,
    )
    subtitle = plots.join(" ", remarks)
    draw = partial(
        plots.lines,
        points,
        "time_s",
        "value",
        interval=("low", "high"),
        xlabel="Time since the first interval (s)",
        ylabel=worst["quantity"],
        panel="panel" if len(chosen) > 1 else None,
        columns=2,
    )
    return Plot(f"{tool}-over-time", title, subtitle, analysis.source_line(chosen["source"]), draw)
