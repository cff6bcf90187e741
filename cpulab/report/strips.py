"""Many machines as strips of dots: one strip a result, however many machines it has."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from cpulab import plots
from cpulab.plots.axes import scale
from cpulab.plots.chart import Key, add_legend
from cpulab.plots.colours import NEUTRAL, PALETTE, readable
from cpulab.plots.drawn import record, recording
from cpulab.plots.style import INK, SMALL, styled
from cpulab.plots.text import plain, wrap
from cpulab.report import words

_APART = PALETTE[1]
_GOLDEN = 0.6180339887  # steps of this size spread any number of dots evenly across a strip


@styled()
def spread(rows: pd.DataFrame) -> Axes:
    """A strip for each `strip`, with each machine's `speed` against its group's median."""
    (ax,) = plots.panels(1, height=0.9 + 0.58 * rows["strip"].nunique())
    _strips(ax, rows, "speed")
    ax.axvline(1, color=INK, linewidth=0.8, zorder=1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    low, high = min(rows["speed"].min(), 0.92), max(rows["speed"].max(), 1.08)
    ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    ax.set_xlabel("Speed, against the median of its group")
    for y, (_, strip) in enumerate(rows.groupby("strip", sort=False)):
        apart = strip[strip["apart"]].sort_values("speed")
        _name(ax, apart[apart["speed"] < 1], y, "left")
        _name(ax, apart[apart["speed"] > 1], y, "right")
    add_legend(ax, _keys(rows))
    return ax


def _strips(ax: Axes, rows: pd.DataFrame, value: str) -> None:
    names = rows["strip"].unique()
    strips = rows.groupby("strip", sort=False)
    place = strips.ngroup().to_numpy()
    jitter = ((strips.cumcount().to_numpy() * _GOLDEN + 0.5) % 1 - 0.5) * 0.44
    apart, size = rows["apart"].to_numpy(), min(max(45 / strips.size().max() ** 0.5, 2.2), 5)
    with recording(ax, x=value):
        record(ax, "dot", rows, "setup", "strip", value, "apart")
        look: dict[str, Any] = {"marker": "o", "linestyle": "None", "markeredgewidth": 0}
        ordinary = rows[value][~apart], (place + jitter)[~apart]
        ax.plot(*ordinary, color=NEUTRAL, alpha=0.55, markersize=size, **look)
        outliers = rows[value][apart], (place + jitter / 2 + 0.06)[apart]
        ax.plot(*outliers, color=_APART, markersize=6.5, zorder=3, **look)
    scale(ax, "x")
    ax.set_yticks(range(len(names)), [wrap(name, 2.7, 9) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.6)
    ax.yaxis.grid(False)
    ax.tick_params(axis="y", length=0, labelsize=9)


def _name(ax: Axes, apart: pd.DataFrame, y: int, align: str) -> None:
    """One label for a strip's outliers on one side, since their dots often touch."""
    if apart.empty:
        return
    names = words.series((words.shortened(name, 24) for name in apart["setup"]), most=3)
    x = apart["speed"].iloc[0 if align == "left" else -1]
    offset = (-4 if align == "left" else 4, 0)
    look: dict[str, Any] = {"size": SMALL, "color": readable(_APART), "ha": align, "va": "bottom"}
    ax.annotate(plain(names), (x, y - 0.2), offset, textcoords="offset points", **look)


def _keys(rows: pd.DataFrame) -> dict[str, Key]:
    colours = {"A machine": NEUTRAL} | ({"Stands apart": _APART} if rows["apart"].any() else {})
    return {
        name: Line2D([], [], color=colour, marker="o", linestyle="None")
        for name, colour in colours.items()
    }
