"""Sweeps as curves: throughput against load, and latency against throughput."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from cpulab.compare import wording
from cpulab.compare.comparisons import Ranking
from cpulab.compare.sweeps import KNEE, Sweep
from cpulab.report import claims, pictures, words
from cpulab.report.blocks import (
    Gap,
    Heading,
    Parts,
    Plot,
    chart,
    export,
    frame,
    table,
)
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, phrase, tr

_MAX_LINES = 8
_MAX_DRAWN = 3  # sweeps; the tables have them all
_TIDY = """
    machine config benchmark threads runs throughput latency_ms unit latency_statistic rate
    parameters binding flags lines setup"""
_COLLECT = 'cpulab collect --workload mysql > "$(uname -n)-mysql.log"'
_INTRO = (
    "A sweep runs one workload at rising load. Its knee is the least load that gives {share:.0%} of"
    " the peak: past it, more load mostly adds waiting."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    every = (s for s in chain(*analysis.hosts.swept.values()) if s.work.better == "higher")
    points = (row | {"setup": str(row["repeats"].setup)} for row in _points(analysis, every))
    yield export("sweeps", "Each point of each sweep", points, _TIDY)
    swept = analysis.main.swept
    if not any(case.work.subject.is_workload for case in swept):
        yield Gap("Sweeps", "a workload at several numbers of clients", _COLLECT)
    yield Heading("Sweeps", tr(_INTRO, share=KNEE))
    peaks = [r for r in analysis.main.leading if r.case in swept]
    for position, ranking in enumerate(peaks[:_MAX_DRAWN], 1):
        yield _winners(analysis, ranking)
        yield from _figures(analysis, ranking, "sweep" + f"-{position}" * (position > 1))
    yield table(
        "sweep-points",
        "One thread, the knee and the peak, within the latency limit if one is given",
        [_summary(analysis, sweep) for sweeps in swept.values() for sweep in sweeps],
        "result setup unit single median peak_at knee_at latency_ms saturates flags note",
        note="Loads are threads or clients, or the offered rate where that was raised.",
        median="Peak",
        latency_ms="Latency at the knee (ms)",
    )


def _points(analysis: LabelledAnalysis, sweeps: Iterable[Sweep]) -> list[dict[str, Any]]:
    return [
        analysis.describe(point, sweep.case)
        | {"load": sweep.load(point), "runs": len(point.results), "throughput": point.median}
        for sweep in sweeps
        for point in sweep.points
    ]


def _winners(analysis: LabelledAnalysis, ranking: Ranking) -> str | None:
    """Who is surely ahead at which loads, if that is not one set-up throughout."""
    leads = []
    for setup, loads in analysis.main.winners(ranking).items():
        listed = words.series((f"{load:,g}" for load in loads), 6)
        leads.append(tr("{setup} at a load of {loads}", setup=analysis.called(setup), loads=listed))
    template = "The fastest at {name} changes with the load: {parts}."
    name = analysis.heading(ranking, is_placed=False)
    return tr(template, name=name, parts=join("; ", leads)) if len(leads) > 1 else None


def _summary(analysis: LabelledAnalysis, whole: Sweep) -> dict[str, Any]:
    sweep, title = analysis.main.limited(whole), analysis.sweep_title(whole.case)
    if not sweep.points:
        note = tr("no point is within the limit")
        return {"result": title, "setup": analysis.label(whole.setup), "note": note}
    knee, is_served = sweep.knee if whole.saturates else None, sweep.work.subject.is_workload
    return analysis.describe(sweep.peak) | {
        "result": title,
        "single": sweep.single and sweep.single.median,
        "peak_at": whole.load(sweep.peak) or None,
        "knee_at": knee and whole.load(knee),
        "latency_ms": knee.latency.ms if knee and knee.latency and is_served else None,
        "saturates": whole.saturates,
        "flags": wording.flags({code for point in sweep.points for code in point.flags}),
    }


def _figures(analysis: LabelledAnalysis, ranking: Ranking, name: str) -> Parts:
    order = dict.fromkeys([*(entry.setup for entry in ranking.contenders), *ranking.sweeps])
    shown = [ranking.sweeps[setup] for setup in order][:_MAX_LINES]
    within = {point for sweep in shown for point in analysis.main.limited(sweep).points}
    rows = frame(
        row | {"doubt": row["flags"] if row["repeats"] in within else tr("beyond the limit")}
        for row in _points(analysis, shown)
        if row["load"] > 0
    )
    work, by_rate, limit = ranking.case.work, shown[0].by_rate, analysis.demand.max_latency
    result = analysis.heading(ranking, is_placed=False)
    title = tr("How {result} responds to load", result=result)
    if ranking.decisions and (lead := ranking.lead()):
        title = claims.leader(analysis, lead)
    subtitle = tr("{result}: medians, in a band of their intervals.", result=result)
    subtitle = join(" ", (subtitle, pictures.of_all(len(shown), len(order))))
    source = analysis.sources(rows["repeats"])
    draw = chart(
        "lines",
        rows,
        "load",
        "median",
        series="setup",
        interval=("low", "high"),
        flag="doubt",
        xlabel="Offered rate (a second)" if by_rate else "Threads or clients",
        ylabel=phrase(work.unit),
        logx=2 if not by_rate and rows["load"].max() >= 8 * rows["load"].min() else False,
    )
    yield Plot(name, title, subtitle, source, draw)
    timed = rows[rows["latency_ms"].astype(float) > 0]
    if work.subject.is_workload and len(timed):
        latency = wording.latency(shown)
        draw = chart(
            "lines",
            timed,
            "median",
            "latency_ms",
            series="setup",
            order="load",
            reference={tr("limit: {ms:g} ms", ms=limit): limit} if limit else None,
            xlabel=phrase(work.unit),
            ylabel=words.qualified(latency, ["ms"]),
            logy=bool(timed["latency_ms"].max() > 8 * timed["latency_ms"].min()),
        )
        title = tr("What more throughput costs in {latency}", latency=latency)
        note = tr("{result}: medians, in order of load. Down and right is better.", result=result)
        yield Plot(f"{name}-latency", title, note, source, draw)
