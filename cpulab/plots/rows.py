"""Charts with one named row for each thing compared: bars, dots, stacked bars and strips."""

import math
from collections.abc import Callable, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Annotation
from matplotlib.ticker import PercentFormatter

from cpulab.plots.axes import name_rows, scale
from cpulab.plots.chart import PAGE_HEIGHT, Key, add_legend, facets, flag_key, panel_height, panels
from cpulab.plots.colours import (
    NEUTRAL,
    PALETTE,
    brightness,
    colour_of,
    readable,
    row_colours,
    series_colours,
)
from cpulab.plots.drawn import record, record_levels, recording
from cpulab.plots.style import INK, LINE_HEIGHT, MUTED, ON_FILL, SMALL, styled
from cpulab.plots.text import Columns, axis_label, labelled, plain, value_label, wrap
from cpulab.text.language import join, tr

MARKERS = "osD^vPX"
_APART = PALETTE[1]
_GOLDEN = 0.6180339887  # steps of this size spread any number of dots evenly across a strip
_REFERENCE_DASHES: tuple[Any, ...] = ("--", ":", "-.")
_HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "white", "linewidth": 0}
_WHISKER: dict[str, Any] = {"color": INK, "linewidth": 1, "marker": "|"}
_STRIPE: dict[str, Any] = {"color": "#f5f6f7", "linewidth": 0, "zorder": 0, "in_layout": False}


@styled()
def bars(frame: pd.DataFrame, value: str, *, label: Columns = "machine", **options: Any) -> Axes:
    """A horizontal bar from zero for each row, in the frame's order, with its value at its end.

    `label` is the column, or columns, that name a bar. A null value is marked "no data". Options:

    hue: a column whose values stand side by side under one label, each in a colour of its own.
    interval: two columns, the ends of a whisker.
    flag: a column with a few words of reason for doubtful bars, which are hatched; else `flags`.
    reference: `{"what it is": value}`, drawn as upright lines.
    template: for the values, such as "{:.2f}×".
    xlabel: the quantity and its unit; by default from the column's name.
    panel, columns, sharex: small multiples, how many in a row, and whether on one scale.
    ax: an Axes to draw on.

    A chart stays within a page. A long list continues in a second column; when that is too little,
    the values are not written and only some rows are named.
    """
    return _row_chart(frame, value, label, "bar", **options)


@styled()
def dots(frame: pd.DataFrame, value: str, *, label: Columns = "machine", **options: Any) -> Axes:
    """Like `bars`, for values that need no zero: ratios, residuals, estimates with intervals.

    It has the same options, and `log`. Flagged dots are hollow.
    """
    return _row_chart(frame, value, label, "dot", **options)


@styled()
def stacked(
    frame: pd.DataFrame,
    value: str,
    *,
    part: str,
    label: Columns = "machine",
    colours: Sequence[str] = PALETTE,
    flag: str | None = None,
    template: str | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One bar for each label, divided among the values of `part`, in these `colours`."""
    frame = labelled(frame, value, row=label, part=part, flag=flag)
    _refuse_repeats(frame, ["_row", "_part"])
    names, parts = _wrapped(frame["_row"], 2.9), frame["_part"].unique()
    [(ax, _)] = facets(frame, None, ax, height=0.8 + 0.42 * len(names))
    row_height = min(0.42, (PAGE_HEIGHT - 0.8) / len(names))
    widths = frame.pivot(index="_row", columns="_part", values=value).loc[list(names), parts]
    widths = widths.astype(float).fillna(0)
    starts, longest = widths.cumsum(axis=1) - widths, widths.sum(axis=1).max()
    doubtful = set(map(tuple, frame.loc[frame["_flag"] != "", ["_row", "_part"]].to_numpy()))
    keys: dict[str, Any] = {}
    with recording(ax, x=value):
        record(ax, "bar", frame, label, part, value, flag)
        for name, colour in zip(parts, cycle(colours)):
            hatch = [_HATCH["hatch"] * ((row, name) in doubtful) for row in names]
            look: dict[str, Any] = {"fc": colour, "ec": "white", "hatch": hatch}
            ax.barh(range(len(names)), widths[name], 0.7, starts[name], **look)
            ink = "white" if brightness(colour) < 0.55 else INK
            # Not `bar_label`: in a copy of the figure, its labels stay with the original's bars.
            for y, width in enumerate(widths[name] if row_height >= LINE_HEIGHT else ()):
                text = value_label(width, template) if width > 0.045 * longest else ""
                middle = starts[name].iloc[y] + width / 2
                ax.text(middle, y, text, ha="center", va="center", size=SMALL, c=ink, **ON_FILL)
            keys[name] = Patch(color=colour)
    scale(ax, "x")
    _label_axes(ax, list(names.values()), row_height, axis_label(value, xlabel))
    doubts = flag_key(frame, lambda name: Patch(fc=keys[name].get_fc(), **_HATCH), "_part")
    add_legend(ax, keys | doubts)
    return ax


@styled()
def strips(rows: pd.DataFrame, name_outliers: Callable[[pd.Series], str]) -> Axes:
    """A row of dots for each `strip` of a fleet: its `setup`s, at their `speed` over the median.

    Those that stand `apart` get one label on each side, since their dots often touch.
    """
    by_strip, speed, apart = rows.groupby("strip", sort=False), rows["speed"], rows["apart"]
    (ax,) = panels(1, height=0.9 + 0.58 * len(by_strip))
    place, jitter = by_strip.ngroup(), ((by_strip.cumcount() * _GOLDEN + 0.5) % 1 - 0.5) * 0.44
    ys = place + jitter.mask(apart, jitter / 2 + 0.06)
    size = np.clip(45 / np.sqrt(by_strip.size().max()), 2.2, 5)
    with recording(ax, x="speed"):
        record(ax, "dot", rows, "setup", "strip", "speed", "apart")
        ax.plot(speed[~apart], ys[~apart], "o", color=NEUTRAL, alpha=0.55, ms=size, mew=0)
        ax.plot(speed[apart], ys[apart], "o", color=_APART, ms=6.5, mew=0, zorder=3)
    look: dict[str, Any] = {"size": SMALL, "c": readable(_APART), "textcoords": "offset points"}
    for (y, is_slow), side in rows[apart].sort_values("speed").groupby([place, speed < 1]):
        end, offset, align = (0, -4, "left") if is_slow else (-1, 4, "right")
        text, corner = plain(name_outliers(side["setup"])), (side["speed"].iloc[end], y - 0.2)
        ax.annotate(text, corner, (offset, 0), ha=align, va="bottom", **look)
    scale(ax, "x")
    ax.axvline(1, color=INK, linewidth=0.8, zorder=1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    low, high = min(speed.min(), 0.92), max(speed.max(), 1.08)
    ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
    names = list(_wrapped(rows["strip"], 2.7).values())
    _label_axes(ax, names, 0.58, tr("Speed, against the median of its group"))
    colours = {"A machine": NEUTRAL} | ({"Stands apart": _APART} if apart.any() else {})
    add_legend(ax, {tr(name): _dot(colour, 0, False) for name, colour in colours.items()})
    return ax


def _row_chart(
    frame: pd.DataFrame,
    value: str,
    label: Columns,
    mark: str,
    *,
    hue: str | None = None,
    interval: tuple[str, str] | None = None,
    flag: str | None = None,
    reference: dict[str, float] | None = None,
    template: str | None = None,
    xlabel: str | None = None,
    log: bool = False,
    panel: str | None = None,
    columns: int | None = None,
    sharex: bool = False,
    ax: Axes | None = None,
) -> Axes:
    frame = labelled(frame, value, interval, panel, row=label, hue=hue, flag=flag)
    hues = series_colours(frame, "_hue") if hue else {"": colour_of(frame)}
    frame["_colour"] = frame["_hue"].map(hues) if hue else row_colours(frame)
    frame["_place"] = frame["_hue"].map(list(hues).index)  # among those under one label
    grid, row_height = _grid(frame, len(hues), panel, ax, columns=columns, sharex=sharex)
    is_dot, levels = mark == "dot", reference or {}
    swatch = _dot if is_dot else _bar_key
    thickness = (0.68 if len(hues) == 1 else 0.82) / len(hues)
    origin = min(levels.values(), default=0) if is_dot else 0
    keys: dict[str, Key] = {
        name: swatch(hues[name], n, False) for n, name in enumerate(hues) if name
    }
    keys |= flag_key(frame, swatch, "_colour", "_place")
    for axis, rows, names in grid:
        _refuse_repeats(rows, ["_row", "_hue"])
        scale(axis, "x", log)
        shifts = (rows["_place"] - (len(hues) - 1) / 2) * thickness
        ys = rows["_row"].map(list(names).index) + shifts
        values = rows[[value, *(interval or ())]].astype(float).to_numpy()
        looks = zip(rows["_colour"], rows["_place"], rows["_flag"] != "", strict=True)
        with recording(axis, x=value):
            record(axis, mark, rows, label, hue, value, interval, flag)
            record_levels(axis, "reference", value, levels)
            notes = []
            for y, (x, *ends), (colour, place, flagged) in zip(ys, values, looks, strict=True):
                ends = ends if np.isfinite([x, *ends]).all() else []
                if ends:
                    whisker = {"color": colour} if is_dot else _WHISKER
                    axis.plot(ends, [y, y], **whisker)
                if is_dot and not np.isnan(x):
                    axis.add_line(_dot(colour, place, flagged, [x], [y]))
                elif not np.isnan(x):
                    axis.barh(y, x, thickness * 0.94, color=colour, **_HATCH if flagged else {})
                if row_height / len(hues) >= LINE_HEIGHT * 0.85:
                    notes.append(_write_value(axis, [x, *ends], y, template, origin))
            # Only the outermost values can stick out, and measuring the rest is slow.
            for note in sorted(notes, key=lambda note: note.xy[0])[3:-3]:
                note.set_in_layout(False)
            for (name, x), dashes in zip(levels.items(), cycle(_REFERENCE_DASHES)):
                line = axis.axvline(x, color=MUTED, linewidth=1, linestyle=dashes, zorder=0.9)
                keys |= {name: line} if name else {}
            # With no bar to follow, a stripe leads the eye from name to dot.
            for y in range(0, len(names), 2) if is_dot and row_height >= LINE_HEIGHT else ():
                across = axis.get_yaxis_transform()
                axis.add_artist(Rectangle((0, y - 0.5), 1, 1, transform=across, **_STRIPE))
        axis.margins(x=0.14 if len(grid) == 1 else 0.3)
        _label_axes(axis, list(names.values()), row_height, axis_label(value, xlabel))
    add_legend(grid[0][0], keys)
    return grid[0][0]


def _grid(
    frame: pd.DataFrame, hues: int, panel: str | None, ax: Axes | None, **options: Any
) -> tuple[list[tuple[Axes, pd.DataFrame, dict[str, str]]], float]:
    """Each Axes with its rows and their names, and the inches that a row gets."""
    names = _wrapped(frame["_row"], 2.9)
    text_lines = max((name.count("\n") + 1 for name in names.values()), default=1)
    roomy_height = max(0.13 + 0.17 * hues, 0.1 + LINE_HEIGHT * text_lines)
    min_height = LINE_HEIGHT * 1.1 * max(hues, text_lines)
    margin = 0.75 + 0.3 * bool(panel)
    if panel is None and ax is None and margin + min_height * len(names) > PAGE_HEIGHT:
        half = math.ceil(len(names) / 2)
        left, right = panels(2, height=margin + roomy_height * half, sharex=True)
        is_left = frame["_row"].isin(list(names)[:half])
        halves = [(left, frame[is_left]), (right, frame[~is_left])]
        grid = [(axis, rows, _wrapped(rows["_row"], 2.0)) for axis, rows in halves]
    else:
        height = margin + roomy_height * len(names)
        grid = [
            (*pair, names)
            for pair in facets(frame, panel, ax, height=height, sharey=True, **options)
        ]
    if ax is not None:
        return grid, roomy_height
    return grid, (panel_height([axis for axis, _, _ in grid]) - margin) / len(grid[0][2])


def _bar_key(colour: str, _place: int, flagged: bool = True) -> Artist:
    return Patch(facecolor=colour, **(_HATCH if flagged else {}))


def _dot(colour: str, place: int, flagged: bool = True, x: Any = (), y: Any = ()) -> Line2D:
    marker, fill = MARKERS[place % len(MARKERS)], "white" if flagged else colour
    return Line2D(x, y, ls="None", marker=marker, ms=6.5, color=colour, mfc=fill, mew=1.3)


def _write_value(
    ax: Axes, xs: list[float], y: float, template: str | None, origin: float
) -> Annotation:
    """The first of `xs`, written beyond them all, on the side away from `origin`."""
    style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": SMALL}
    if np.isnan(xs[0]):
        edge = ax.get_yaxis_transform()
        return ax.annotate(tr("no data"), (0, y), (4, 0), edge, c=MUTED, style="italic", **style)
    end, offset, align = (min(xs), -6, "right") if xs[0] < origin else (max(xs), 6, "left")
    style["bbox"] = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.92}
    return ax.annotate(value_label(xs[0], template), (end, y), (offset, 0), ha=align, **style)


def _wrapped(labels: pd.Series, inches: float) -> dict[str, str]:
    return {label: wrap(label, inches, 9) for label in labels.unique()}


def _label_axes(ax: Axes, names: list[str], row_height: float, xlabel: str) -> None:
    note = name_rows(ax, names, row_height)
    ax.set_ylim(len(names) - 0.45, -0.55)
    ax.tick_params(axis="y", length=0, pad=6)
    ax.tick_params(axis="x", labelbottom=True)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(plain(join("\n", [xlabel, note])))


def _refuse_repeats(rows: pd.DataFrame, keys: list[str]) -> None:
    for name in rows.loc[rows.duplicated(keys), "_row"]:
        raise ValueError(f"several rows are labelled {name!r}: aggregate them, or add to `label`")
