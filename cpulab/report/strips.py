"""Many machines as strips of dots: one strip a result, however many machines it has."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from cpulab.plots.axes import scale
from cpulab.plots.chart import add_legend, panels
from cpulab.plots.colours import NEUTRAL, PALETTE, readable
from cpulab.plots.drawn import record, recording
from cpulab.plots.style import INK, SMALL, styled
from cpulab.plots.text import plain, wrap
from cpulab.report import words

_APART = PALETTE[1]
_GOLDEN = 0.6180339887  # steps of this size spread any number of dots evenly across a strip
_DOT: dict[str, Any] = {"marker": "o", "linestyle": "None", "markeredgewidth": 0}
_NAME: dict[str, Any] = {"size": SMALL, "c": readable(_APART), "textcoords": "offset points"}


@styled()
def spread(rows: pd.DataFrame) -> Axes:
    """A strip for each `strip`, with each machine's `speed` against its group's median."""
    strips, speed, apart = rows.groupby("strip", sort=False), rows["speed"], rows["apart"]
    (ax,) = panels(1, height=0.9 + 0.58 * len(strips))
    place, jitter = strips.ngroup(), ((strips.cumcount() * _GOLDEN + 0.5) % 1 - 0.5) * 0.44
    ys = place + jitter.mask(apart, jitter / 2 + 0.06)
    size = min(max(45 / strips.size().max() ** 0.5, 2.2), 5)
    with recording(ax, x="speed"):
        record(ax, "dot", rows, "setup", "strip", "speed", "apart")
        ax.plot(speed[~apart], ys[~apart], color=NEUTRAL, alpha=0.55, markersize=size, **_DOT)
        ax.plot(speed[apart], ys[apart], color=_APART, markersize=6.5, zorder=3, **_DOT)
    # One label for a strip's outliers on each side, since their dots often touch.
    for (y, is_slow), side in rows[apart].sort_values("speed").groupby([place, speed < 1]):
        names = words.series((words.shortened(name, 24) for name in side["setup"]), most=3)
        end, offset, align = (0, -4, "left") if is_slow else (-1, 4, "right")
        corner = (side["speed"].iloc[end], y - 0.2)
        ax.annotate(plain(names), corner, (offset, 0), ha=align, va="bottom", **_NAME)
    scale(ax, "x")
    ax.axvline(1, color=INK, linewidth=0.8, zorder=1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    low, high = min(speed.min(), 0.92), max(speed.max(), 1.08)
    ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    ax.set_xlabel("Speed, against the median of its group")
    ax.set_yticks(range(len(strips)), [wrap(name, 2.7, 9) for name in rows["strip"].unique()])
    ax.set_ylim(len(strips) - 0.5, -0.6)
    ax.tick_params(axis="y", length=0)
    colours = {"A machine": NEUTRAL} | ({"Stands apart": _APART} if apart.any() else {})
    add_legend(ax, {name: Line2D([], [], c=colour, **_DOT) for name, colour in colours.items()})
    return ax
