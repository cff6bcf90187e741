"""Interval logs: how steady each run was."""

import os

import pandas as pd

from cpulab import pitfalls
from cpulab.compare import series
from cpulab.report.blocks import Gap, Heading, Parts, Plot, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import records
from cpulab.text import join, tr

_MAX_PANELS = 6
_COLUMNS = "setup quantity intervals mean min max cv_pct flags where"
_INTRO = "Variation is the standard deviation of a run's intervals, over their mean."


def parts(analysis: LabelledAnalysis) -> Parts:
    intervals = series.intervals(analysis.data)
    if (runs := series.summarise(intervals)).empty:
        command = "sysbench cpu --time=60 --report-interval=1 run"
        yield Gap("Steadiness over time", "interval output", command)
        return
    yield Heading("Over time", _INTRO)
    runs = pitfalls.beside(analysis.in_order(runs), analysis.pitfalls)
    for _, of_tool in runs.groupby("table", sort=False):
        yield _figure(analysis, of_tool, intervals)
    yield table("intervals", "Each run", runs, _COLUMNS)


def _figure(analysis: LabelledAnalysis, runs: pd.DataFrame, intervals: pd.DataFrame) -> Plot:
    chosen = series.least_steady(runs).head(_MAX_PANELS)
    worst, is_repeated = chosen.iloc[0], chosen["setup"].duplicated(keep=False)
    places = chosen["where"].str.removeprefix(os.path.commonpath([*chosen["source"]]) + "/")
    chosen["panel"] = chosen["setup"].mask(is_repeated, chosen["setup"] + ", " + places)
    by_run = intervals.groupby(["machine", "source", "run"])
    points = pd.concat(
        series.thinned(by_run.get_group((run.machine, run.source, run.run))).assign(
            machine=run.machine, panel=run.panel, flags=run.flags
        )
        for run in records(chosen.sort_index())
    )
    template = "{setup} varies by {percent:.1f}% from interval to interval"
    title = tr(template, setup=worst["setup"], percent=worst["cv_pct"])
    tool, is_thinned = worst["table"].partition("_")[0], chosen["intervals"] > series.MAX_POINTS
    template = "{tool}: every run." if len(chosen) == len(runs) else "{tool}: {n} of {all} runs."
    thinned = tr("Each point is the mean of several intervals; the band spans their extremes.")
    subtitle = tr(template, tool=tool, n=len(chosen), all=len(runs))
    subtitle = join(" ", (subtitle, thinned if is_thinned.any() else None))
    labels = {"xlabel": "Time since the first interval (s)", "ylabel": worst["quantity"]}
    grid = {"panel": "panel" if len(chosen) > 1 else None, "columns": 2, "sharey": False}
    draw = chart("lines", points, "time_s", "value", interval=("low", "high"), **labels, **grid)
    return Plot(f"{tool}-over-time", title, subtitle, analysis.source_line(chosen["source"]), draw)
