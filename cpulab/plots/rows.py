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
from matplotlib.patches import Patch
from matplotlib.text import Annotation
from matplotlib.ticker import PercentFormatter

from cpulab.plots.axes import name_rows, scale
from cpulab.plots.chart import (
    PAGE_HEIGHT,
    WIDTH,
    Grid,
    Key,
    add_legend,
    facets,
    flag_key,
    panel_size,
    panels,
)
from cpulab.plots.colours import NEUTRAL, PALETTE, colour_of, readable, row_colours, series_colours
from cpulab.plots.drawn import record, record_levels, recording
from cpulab.plots.labels import write_on
from cpulab.plots.style import INK, LINE_HEIGHT, MUTED, SMALL, styled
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
    _refuse_repeats(frame, "_part")
    fills = dict(zip(frame["_part"].unique(), cycle(colours)))
    widths = frame.pivot(index="_row", columns="_part", values=value)[list(fills)]
    widths = widths.astype(float).fillna(0)
    starts, letter = widths.cumsum(axis=1) - widths, 0.015 * widths.sum(axis=1).max()
    grid, row_height = _row_panels(frame, axis_label(value, xlabel), 0.42, ax=ax)
    for axis, rows in grid:
        with recording(axis, x=value):
            record(axis, "bar", rows, label, part, value, flag)
            by_part = pd.concat(rows[rows["_part"] == name] for name in fills)
            for row, name, y, doubt in by_part[["_row", "_part", "_y", "_flag"]].to_numpy():
                start, width, fill = starts.at[row, name], widths.at[row, name], fills[name]
                axis.barh(y, width, 0.7, start, fc=fill, ec="white", hatch=doubt and "////")
                text = value_label(width, template)
                fits = width > letter * max(3, len(text)) and row_height >= LINE_HEIGHT
                write_on(axis, start + width / 2, y, text if fits else "", fill)
    keys = {name: Patch(color=colour) for name, colour in fills.items()}
    add_legend(grid[0][0], keys | flag_key(frame, lambda name: _bar_key(fills[name]), "_part"))
    return grid[0][0]


@styled()
def strips(rows: pd.DataFrame, name_outliers: Callable[[pd.Series], str]) -> Axes:
    """A row of dots for each `strip` of a fleet: its `setup`s, at their `speed` over the median.

    Those that stand `apart` get one label on each side, since their dots often touch.
    """
    xlabel = tr("Speed, against the median of its group")
    [(ax, rows)], _ = _row_panels(labelled(rows, row="strip"), xlabel, 0.58)
    by_strip, speed, apart = rows.groupby("_y"), rows["speed"], rows["apart"]
    jitter = ((by_strip.cumcount() * _GOLDEN + 0.5) % 1 - 0.5) * 0.44
    ys = rows["_y"] + jitter.mask(apart, jitter / 2 + 0.06)
    size = np.clip(45 / np.sqrt(by_strip.size().max()), 2.2, 5)
    with recording(ax, x="speed"):
        record(ax, "dot", rows, "setup", "strip", "speed", "apart")
        ax.plot(speed[~apart], ys[~apart], "o", color=NEUTRAL, alpha=0.55, ms=size, mew=0)
        ax.plot(speed[apart], ys[apart], "o", color=_APART, ms=6.5, mew=0, zorder=3)
    look: dict[str, Any] = {"size": SMALL, "c": readable(_APART), "textcoords": "offset points"}
    for (y, is_slow), side in rows[apart].sort_values("speed").groupby(["_y", speed < 1]):
        end, offset, align = (0, -4, "left") if is_slow else (-1, 4, "right")
        text, corner = plain(name_outliers(side["setup"])), (side["speed"].iloc[end], y - 0.2)
        ax.annotate(text, corner, (offset, 0), ha=align, va="bottom", **look)
    ax.axvline(1, color=INK, linewidth=0.8, zorder=1)
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    low, high = min(speed.min(), 0.92), max(speed.max(), 1.08)
    ax.set_xlim(low - 0.04 * (high - low), high + 0.04 * (high - low))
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
    **layout: Any,
) -> Axes:
    frame = labelled(frame, value, interval, layout.get("panel"), row=label, hue=hue, flag=flag)
    hues = series_colours(frame, "_hue") if hue else {"": colour_of(frame)}
    frame["_colour"] = frame["_hue"].map(hues) if hue else row_colours(frame)
    frame["_place"] = frame["_hue"].map(list(hues).index)  # among those under one label
    xlabel, roomy = axis_label(value, xlabel), 0.13 + 0.17 * len(hues)
    grid, row_height = _row_panels(frame, xlabel, roomy, len(hues), **layout)
    is_dot, levels = mark == "dot", reference or {}
    swatch = _dot if is_dot else _bar_key
    thickness = (0.68 if len(hues) == 1 else 0.82) / len(hues)
    origin = min(levels.values(), default=0) if is_dot else 0
    keys: dict[str, Key] = {hue: swatch(hues[hue], n, False) for n, hue in enumerate(hues) if hue}
    keys |= flag_key(frame, swatch, "_colour", "_place")
    for axis, rows in grid:
        _refuse_repeats(rows, "_hue")
        ys = rows["_y"] + (rows["_place"] - (len(hues) - 1) / 2) * thickness
        values = rows[[value, *(interval or ())]].astype(float).to_numpy()
        looks = zip(rows["_colour"], rows["_place"], rows["_flag"] != "", strict=True)
        with recording(axis, x=value):
            record(axis, mark, rows, label, hue, value, interval, flag)
            record_levels(axis, "reference", value, levels)
            notes = []
            for y, (x, *ends), (colour, place, flagged) in zip(ys, values, looks, strict=True):
                ends = ends if np.isfinite([x, *ends]).all() else []
                if ends:
                    axis.plot(ends, [y, y], **{"color": colour} if is_dot else _WHISKER)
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
            for y in axis.get_yticks()[::2] if is_dot and row_height >= LINE_HEIGHT else ():
                axis.axhspan(y - 0.5, y + 0.5, **_STRIPE)
        axis.margins(x=0.14 if len(grid) == 1 else 0.3)
    add_legend(grid[0][0], keys)
    return grid[0][0]


def _row_panels(
    frame: pd.DataFrame,
    xlabel: str,
    roomy_height: float,
    hues: int = 1,
    *,
    log: bool = False,
    panel: str | None = None,
    columns: int | None = None,
    sharex: bool = False,
    ax: Axes | None = None,
) -> tuple[Grid, float]:
    """Panels with a named row for each `_row`, whose place is in `_y`; and a row's height.

    Rows have `roomy_height` inches if the page allows, and are shared by this many `hues`.
    """
    labels = list(frame["_row"].unique())
    text_lines = max(wrap(label, 2.9, 9).count("\n") + 1 for label in labels)
    row_height = max(roomy_height, 0.1 + LINE_HEIGHT * text_lines)
    min_height = LINE_HEIGHT * 1.1 * max(hues, text_lines)
    margin = 0.75 + 0.3 * bool(panel)
    if panel is None and ax is None and margin + min_height * len(labels) > PAGE_HEIGHT:
        count, inches = math.ceil(len(labels) / 2), 2.0
        left, right = panels(2, height=margin + row_height * count, sharex=True)
        shown, is_left = [labels[:count], labels[count:]], frame["_row"].isin(labels[:count])
        grid = [(left, frame[is_left]), (right, frame[~is_left])]
    else:
        count, inches, height = len(labels), 2.9, margin + row_height * len(labels)
        grid = facets(frame, panel, ax, height=height, columns=columns, sharex=sharex, sharey=True)
        shown = [labels] * len(grid)
    if ax is None:
        row_height = (panel_size(grid[0][0])[1] - margin) / count
    for (axis, rows), names in zip(grid, shown, strict=True):
        rows["_y"] = rows["_row"].map(names.index)
        scale(axis, "x", log)
        note = name_rows(axis, [wrap(name, inches, 9) for name in names], row_height)
        axis.set_ylim(len(names) - 0.45, -0.55)
        axis.tick_params(axis="y", length=0, pad=6)
        axis.tick_params(axis="x", labelbottom=True)
        axis.spines["left"].set_visible(False)
        room = min(0.75 * panel_size(axis)[0], WIDTH - 3.3)  # the names take the rest
        axis.set_xlabel(join("\n", [wrap(xlabel, room, 9.5), note]))
    return grid, row_height


def _bar_key(colour: str, _place: int = 0, flagged: bool = True) -> Artist:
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


def _refuse_repeats(rows: pd.DataFrame, within: str) -> None:
    for name in rows.loc[rows.duplicated(["_row", within]), "_row"]:
        raise ValueError(f"several rows are labelled {name!r}: aggregate them, or add to `label`")
