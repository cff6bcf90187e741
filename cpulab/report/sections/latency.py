"""Latency curves, with the cache levels that they show beside those that lscpu lists."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from cpulab import models, plots
from cpulab.compare.placing import REMOTE
from cpulab.compare.reading import SEPARATOR, Row, size_text
from cpulab.compare.tools import LATENCY
from cpulab.metrics.machines import RUN
from cpulab.plots.axes import size_label
from cpulab.plots.style import styled
from cpulab.plots.text import plain
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import records

_MOST_PANELS = 4
_MOST_CURVES = 24  # that are drawn; the table has them all
_FEWEST_SIZES = 8
_HEADINGS = {
    **{"setup": "Set-up", "level": "Level", "latency_ns": "Latency (ns)"},
    **{"measured": "Size on the curve", "listed": "Size in lscpu", "note": "Note"},
    **{"flags": "Flags", "where": "Source"},
}


class _Curve(NamedTuple):
    run: Row
    points: pd.DataFrame
    levels: pd.DataFrame
    caches_kib: Mapping[str, float]


def build(facts: Facts) -> Section:
    section = Section("Caches and memory latency")
    curves = _fullest_curves(facts)
    if not curves:
        command = "numactl -C 0 -m 0 lat_mem_rd -t 512 64"
        section.gaps.append(Gap("Cache levels", "a latency curve from L1 to memory", command))
        return section
    section.intro = (
        "Each step of a curve is a cache running out. A size on the curve is what one core could"
        " use, which for a shared cache or a virtual machine is less than lscpu lists."
    )
    levels = pd.concat(_levels(curve) for curve in curves)
    title = "Cache levels, as measured and as listed"
    table = Table("cache-levels", title, words.headed(levels, _HEADINGS), folded=len(levels) > 24)
    starts = range(0, min(len(curves), _MOST_CURVES), _MOST_PANELS)
    figures = [
        _figure(facts, curves[start : start + _MOST_PANELS], page)
        for page, start in enumerate(starts, 1)
    ]
    section.blocks = [*figures, table]
    return section


def _fullest_curves(facts: Facts) -> list[_Curve]:
    """For each set-up its longest curve, preferring local memory and a random order."""
    points = facts.data["lat_mem_rd"]
    points = points[(points["size_mib"] > 0) & (points["latency_ns"] > 0)]
    shapes = points.groupby(RUN, as_index=False).agg(
        sizes=("size_mib", "nunique"), random=("random", "any")
    )
    runs = facts.results[facts.results["benchmark"] == LATENCY].merge(shapes, on=RUN)
    runs = runs[runs["sizes"] >= _FEWEST_SIZES].assign(
        is_near=lambda rows: rows["memory"] != REMOTE
    )
    runs = runs.sort_values(["is_near", "random", "sizes"], ascending=False, kind="stable")
    curves = []
    for run in records(facts.in_order(runs.drop_duplicates(["machine", "config"]))):
        own = points[(points["source"] == run.source) & (points["run"] == run.run)]
        topology = facts.data.topology(run.machine, run.config, run.source)
        caches = topology.cache_kib if topology else {}
        try:
            levels = models.cache_levels(own, sizes_kib=caches)
        except ValueError as refusal:
            levels = pd.DataFrame({"note": [str(refusal)]})
        levels = levels.reindex(columns=["level", "size_kib", "latency_ns", "note"])
        curves.append(_Curve(run, own, levels, caches))
    return curves


def _levels(curve: _Curve) -> pd.DataFrame:
    def sizes(kib: pd.Series) -> pd.Series:
        return (kib / 1024).map(size_label, na_action="ignore")

    return curve.levels.assign(
        setup=curve.run.setup,
        latency_ns=curve.levels["latency_ns"].round(1),
        measured=sizes(curve.levels["size_kib"]),
        listed=curve.levels["level"].map(
            {k: size_text(v * 1024) for k, v in curve.caches_kib.items()}
        ),
        flags=curve.run.flags,
        where=curve.run.where,
    )


def _figure(facts: Facts, curves: list[_Curve], page: int) -> Plot:
    ends = sorted((curve.run for curve in curves), key=lambda run: run.value)
    size = size_text(ends[0].working_set_mib * 2**20)
    title = f"At {size}, a load takes {ends[0].value:.0f} ns on {ends[0].setup}"
    if len(ends) > 1:
        title = (
            f"These curves end between {ends[0].value:.0f} ns on {ends[0].setup}"
            f" and {ends[-1].value:.0f} ns on {ends[-1].setup}"
        )
    kinds = [{*run.parameters.split(SEPARATOR), run.memory or ""} - {""} for run in ends]
    subtitle = f"One run a curve ({ends[0].parameters}). Lower is better."
    if differing := set.union(*kinds) - set.intersection(*kinds):
        subtitle = f"The runs are not all alike ({', '.join(sorted(differing))}). Lower is better."
    if flagged := [run.setup for run in ends if run.flags]:
        subtitle += f" Flagged: {words.listing(flagged)}."
    source = facts.source_line(run.source for run in ends)
    name = "latency-curves" if page == 1 else f"latency-curves-{page}"
    return Plot(name, title, subtitle, source, partial(_draw, curves), folded=page > 1)


@styled()
def _draw(curves: list[_Curve]) -> Axes:
    height = 3.6 if len(curves) == 1 else 2.6
    axes = plots.panels(len(curves), columns=1, height=height, sharex=True, sharey=True)
    for ax, curve in zip(axes, curves, strict=True):
        plots.latency_curve(curve.points, levels=curve.levels, caches_kib=curve.caches_kib, ax=ax)
        if len(curves) > 1:
            name = plain(curve.run.setup)
            ax.text(0.99, 0.05, name, transform=ax.transAxes, ha="right", weight="bold")
    return axes[0]
