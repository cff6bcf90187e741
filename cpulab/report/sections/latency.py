"""Latency curves, with the cache levels that they show beside those that lscpu lists."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from cpulab import models, plots
from cpulab.compare import wording
from cpulab.data.rows import RUN
from cpulab.plots import tr
from cpulab.plots.axes import size_label
from cpulab.plots.style import styled
from cpulab.plots.text import plain
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Memory, Repeats, Result, Setup
from cpulab.text.numbers import size as size_text

_MAX_PANELS = 4
_MAX_CURVES = 12  # set-ups whose cache levels are looked for
_MIN_SIZES = 8
_HEADINGS = {
    **{"setup": "Set-up", "level": "Level", "latency_ns": "Latency (ns)"},
    **{"measured": "Size on the curve", "listed": "Size in lscpu", "note": "Note"},
    **{"flags": "Flags", "where": "Source"},
}


class _Curve(NamedTuple):
    result: Result
    setup: str
    where: str
    points: pd.DataFrame
    levels: pd.DataFrame
    caches_kib: Mapping[str, float]


def build(analysis: LabelledAnalysis) -> Section:
    section = Section("Caches and memory latency")
    curves = _fullest_curves(analysis)
    if not curves:
        command = "cpulab collect --only memory"
        section.gaps.append(Gap("Cache levels", "a latency curve from L1 to memory", command))
        return section
    section.intro = (
        "Each step of a curve is a cache running out. A size on the curve is what one core could"
        " use, which for a shared cache or a virtual machine is less than lscpu lists."
    )
    levels = pd.concat(_levels(curve) for curve in curves)
    title = "Cache levels, as measured and as listed"
    table = Table("cache-levels", title, words.headed(levels, _HEADINGS), folded=len(levels) > 24)
    starts = range(0, len(curves), _MAX_PANELS)
    figures = [
        _figure(analysis, curves[start : start + _MAX_PANELS], page)
        for page, start in enumerate(starts, 1)
    ]
    section.blocks = [*figures, table]
    return section


def _fullest_curves(analysis: LabelledAnalysis) -> list[_Curve]:
    """For each set-up its longest curve, preferring local memory and a random order."""
    points = analysis.data["lat_mem_rd"]
    points = points[(points["size_mib"] > 0) & (points["latency_ns"] > 0)]
    runs = points.groupby(RUN)
    sizes = runs["size_mib"].nunique().to_dict()

    def merit(result: Result) -> tuple[bool, bool, int]:
        is_random = result.work.setting("order") == "random order"
        return result.placement.memory is not Memory.REMOTE, is_random, sizes[result.run_id]

    fullest: dict[Setup, Result] = {}
    for result in analysis.results:
        if result.table == "lat_mem_rd" and sizes.get(result.run_id, 0) >= _MIN_SIZES:
            fullest[result.setup] = max(fullest.get(result.setup, result), result, key=merit)
    curves = []
    for setup in [setup for setup in analysis.setups if setup in fullest][:_MAX_CURVES]:
        result = fullest[setup]
        own = runs.get_group(result.run_id)
        topology = analysis.data.topology(*setup, result.trial.source)
        caches = topology.cache_kib if topology else {}
        try:
            levels = models.cache_levels(own, sizes_kib=caches)
        except ValueError as refusal:
            levels = pd.DataFrame({"note": [str(refusal)]})
        levels = levels.reindex(columns=["level", "size_kib", "latency_ns", "note"])
        curves.append(
            _Curve(
                result,
                analysis.label(setup),
                analysis.where(Repeats([result])),
                own,
                levels,
                caches,
            )
        )
    return curves


def _levels(curve: _Curve) -> pd.DataFrame:
    def sizes(kib: pd.Series) -> pd.Series:
        return (kib / 1024).map(size_label, na_action="ignore")

    return curve.levels.assign(
        setup=curve.setup,
        latency_ns=curve.levels["latency_ns"].round(1),
        measured=sizes(curve.levels["size_kib"]),
        listed=curve.levels["level"].map(
            {k: size_text(v * 1024) for k, v in curve.caches_kib.items()}
        ),
        flags=wording.flags(curve.result.flags),
        where=curve.where,
    )


def _figure(analysis: LabelledAnalysis, curves: list[_Curve], page: int) -> Plot:
    # A curve is one run, so its title gives no figure: the comparison has the median of all.
    title = tr(
        "On {setups}, latency steps up as each cache runs out",
        setups=words.series(c.setup for c in curves),
    )
    kinds = [
        {*wording.settings(one.work), wording.memory(one.placement.position) or ""} - {""}
        for one in (curve.result for curve in curves)
    ]
    differing = sorted(set.union(*kinds) - set.intersection(*kinds))
    flagged = [curve.setup for curve in curves if curve.result.flags]
    remarks = (
        tr(
            "One run a curve ({settings!s}).",
            settings="; ".join(wording.settings(curves[0].result.work)),
        )
        if not differing
        else tr("The runs are not all alike ({settings!s}).", settings=", ".join(differing)),
        "Lower is better.",
        tr("Flagged: {setups}.", setups=words.series(flagged)) if flagged else None,
    )
    subtitle = plots.join(" ", remarks)
    source = analysis.source_line(curve.result.trial.source for curve in curves)
    name = "latency-curves" if page == 1 else f"latency-curves-{page}"
    return Plot(name, title, subtitle, source, partial(_draw, curves), folded=page > 1)


@styled()
def _draw(curves: list[_Curve]) -> Axes:
    height = 3.6 if len(curves) == 1 else 2.6
    axes = plots.panels(len(curves), columns=1, height=height, sharex=True, sharey=True)
    for ax, curve in zip(axes, curves, strict=True):
        plots.latency_curve(curve.points, levels=curve.levels, caches_kib=curve.caches_kib, ax=ax)
        if len(curves) > 1:
            name = plain(curve.setup)
            ax.text(0.99, 0.05, name, transform=ax.transAxes, ha="right", weight="bold")
    return axes[0]
