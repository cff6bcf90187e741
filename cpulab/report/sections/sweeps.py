"""Sweeps as curves: throughput against load, and latency against throughput."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from cpulab import plots
from cpulab.compare import statistics, wording
from cpulab.compare.sweeps import KNEE, Sweep
from cpulab.plots import tr
from cpulab.report import caveats, words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.results import Case, Extent, Repeats

MAX_LINES = 8

_MAX_DRAWN = 3  # sweeps; the tables have them all
_TIDY = ["machine", "config", "benchmark", "threads", "runs", "throughput", "latency_ms", "unit"]
_TIDY += ["latency_statistic", "rate", "parameters", "binding", "flags", "lines"]
_HEADINGS = {
    **{"name": "Benchmark", "setup": "Set-up", "unit": "Unit", "single": "One thread"},
    **{"peak": "Peak", "peak_at": "Peak at", "knee_at": "Knee at", "knee_ms": "Latency there (ms)"},
    **{"saturates": "Saturates", "flags": "Flags"},
}
_COLLECT = 'cpulab collect --workload mysql > "$(uname -n)-mysql.log"'


def build(facts: Facts) -> Section:
    section = Section("Sweeps")
    kinds = [kind for kind in facts.sizes if kind in facts.curves]
    points = [
        point_row(facts, sweep, point)
        for kind in kinds
        for sweep in facts.curves[kind].values()
        for point in sweep.points
    ]
    tidy = pd.DataFrame(points, columns=_TIDY).astype({"threads": "Int64"})
    section.exports.append(Table("sweeps", "Each point of each sweep", tidy))
    if not any(kind.work.subject.is_workload for kind in kinds):
        section.gaps.append(Gap("Sweeps", "a workload at several numbers of clients", _COLLECT))
    if not kinds:
        return section

    section.intro = (
        "A sweep runs one workload at rising load. Its knee is the least load that gives"
        f" {KNEE:.0%} of the peak: past it, more load mostly adds waiting."
    )
    drawn = [kind for kind in kinds if kind.work.subject.is_workload] or kinds[:1]
    for position, kind in enumerate(drawn[:_MAX_DRAWN], 1):
        own = sorted(facts.curves[kind].values(), key=lambda sweep: -sweep.peak.median)
        doubts = (
            caveats.changing_lead(facts, kind),
            caveats.unsaturated(facts, kind, facts.setups),
        )
        section.findings += [
            plots.join(". ", (title_of(facts, kind), text)) for text in doubts if text
        ]
        section.blocks += _figures(facts, own, "sweep" if position == 1 else f"sweep-{position}")
    rows = pd.DataFrame(
        _summary(facts, sweep) for kind in kinds for sweep in facts.curves[kind].values()
    )
    rows = rows.assign(**{column: words.rounded(rows[column]) for column in ("single", "peak")})
    table = words.headed(rows, _HEADINGS)
    note = "Peak at and knee at are threads or clients, or the offered rate where that was raised."
    section.blocks.append(
        Table("sweep-points", "One thread, the knee and the peak", table, note, len(table) > 20)
    )
    return section


def title_of(facts: Facts, kind: Case) -> str:
    """A sweep's name: its benchmark, and whatever tells it from the others of that benchmark."""
    others = [other for other in facts.sizes if other.work.benchmark == kind.work.benchmark]
    common = set.intersection(*(set(wording.parameters(other)) for other in others))
    more = [phrase for phrase in wording.parameters(kind) if phrase not in common]
    name = (
        tr("{name} ({more!s})", name=words.benchmark(kind), more="; ".join(more))
        if more
        else words.benchmark(kind)
    )
    where = wording.placement(
        kind._replace(position=kind.position._replace(extent=Extent.LITERAL)), tr
    )
    return name if where == wording.UNBOUND else plots.join(", ", (name, where))


def point_row(facts: Facts, sweep: Sweep, point: Repeats) -> dict[str, Any]:
    """A point's columns in sweeps.csv and sizing.csv, and those that a figure needs."""
    first, latency, centre = point.first, point.latency, statistics.centre(point.values)
    return facts.describe(point) | {
        "threads": first.placement.threads,
        "rate": first.work.rate,
        "load": sweep.load(point),
        "runs": len(point.results),
        "throughput": point.median,
        "low": centre.low,
        "high": centre.high,
        "latency_ms": latency and latency.ms,
        "latency_statistic": latency and latency.statistic,
        "parameters": wording.SEPARATOR.join(wording.parameters(sweep.kind)),
        "binding": wording.binding(first.placement.binding),
        "lines": wording.lines(point),
    }


def latency_of(sweeps: Sequence[Sweep]) -> str:
    """The name of the latency that the sweeps printed; of each, where they differ."""
    printed = (point.latency for sweep in sweeps for point in sweep.points)
    return plots.join(" / ", dict.fromkeys(map(words.latency_name, filter(None, printed))))


def _summary(facts: Facts, sweep: Sweep) -> dict[str, Any]:
    knee, is_served = sweep.knee if sweep.saturates else None, sweep.work.subject.is_workload
    return facts.describe(sweep.peak) | {
        "name": title_of(facts, sweep.kind),
        "single": sweep.single and sweep.single.median,
        "peak": sweep.peak.median,
        "peak_at": sweep.load(sweep.peak) or None,
        "knee_at": knee and sweep.load(knee),
        "knee_ms": knee.latency.ms if knee and knee.latency and is_served else None,
        "saturates": sweep.saturates,
        "flags": wording.flags({code for point in sweep.points for code in point.flags}),
    }


def _figures(facts: Facts, ranked: list[Sweep], name: str) -> list[Plot]:
    shown, best = ranked[:MAX_LINES], ranked[0]
    rows = pd.DataFrame(point_row(facts, one, point) for one in shown for point in one.points)
    rows = rows[rows["load"] > 0]
    unit, source = best.work.unit, facts.sources(p for one in shown for p in one.points)
    subtitle = plots.join(
        " ",
        (
            tr("{name}: medians, in a band of their intervals.", name=title_of(facts, best.kind)),
            tr("The best {n} of {all}.", n=len(shown), all=len(ranked))
            if ranked[MAX_LINES:]
            else None,
        ),
    )
    template = (
        "{setup} peaks at {value}" if best.saturates else "{setup} reaches {value}, still rising"
    )
    title = tr(template, setup=facts.label(best.setup), value=words.amount(best.peak.median, unit))
    draw = partial(
        plots.lines,
        rows,
        "load",
        "throughput",
        series="setup",
        interval=("low", "high"),
        xlabel="Offered rate (a second)" if best.by_rate else "Threads or clients",
        ylabel=unit,
        logx=2 if not best.by_rate and rows["load"].max() >= 8 * rows["load"].min() else False,
    )
    figures = [Plot(name, title, subtitle, source, draw)]
    if best.work.subject.is_workload and best.knee.latency:
        timed = rows[rows["latency_ms"] > 0]
        latency = latency_of(shown)
        title = tr(
            "At its knee, {setup} serves {value} with a {latency} of {ms:.3g} ms",
            setup=facts.label(best.setup),
            value=words.amount(best.knee.median, unit),
            latency=words.latency_name(best.knee.latency),
            ms=best.knee.latency.ms,
        )
        limit = facts.demand.max_latency
        draw = partial(
            plots.lines,
            timed,
            "throughput",
            "latency_ms",
            series="setup",
            order="load",
            reference={tr("limit: {ms:g} ms", ms=limit): limit} if limit else None,
            xlabel=unit,
            ylabel=tr("{latency} (ms)", latency=latency),
            logy=bool(timed["latency_ms"].max() > 8 * timed["latency_ms"].min()),
        )
        subtitle = tr(
            "{name}: medians, joined in order of load. Down and right is better.",
            name=title_of(facts, best.kind),
        )
        figures.append(Plot(f"{name}-latency", title, subtitle, source, draw))
    return figures
