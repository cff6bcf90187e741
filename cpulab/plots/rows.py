"""Charts with one named row for each thing compared: bars, dots and stacked bars."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Annotation

from cpulab.plots.axes import name_rows, scale
from cpulab.plots.chart import (
    MAX_SWATCHES,
    PAGE_HEIGHT,
    Key,
    add_legend,
    facets,
    panels,
    tier_height,
)
from cpulab.plots.colours import PALETTE, brightness, colour_of, row_colours, series_colours
from cpulab.plots.drawn import record, record_levels, recording
from cpulab.plots.style import INK, LINE_HEIGHT, MUTED, ON_FILL, SMALL, styled
from cpulab.plots.text import Columns, axis_label, check_columns, number, plain, row_labels, wrap
from cpulab.text.language import join, phrase, tr

MARKERS = "osD^vPX"
_REFERENCE_DASHES: tuple[Any, ...] = ("--", ":", "-.")
_HATCH: dict[str, Any] = {"hatch": "////", "edgecolor": "white", "linewidth": 0}


@dataclass(frozen=True)
class _Mark:
    y: float
    thickness: float
    value: float
    interval: tuple[float, float] | None
    colour: str
    series: int
    flagged: bool


@styled()
def bars(frame: pd.DataFrame, value: str, *, label: Columns = "machine", **options: Any) -> Axes:
    """A horizontal bar from zero for each row, in the frame's order, with its value at its end.

    `label` is the column, or columns, that name a bar. A null value is marked "no data". Options:

    hue: a column whose values stand side by side under one label, each in a colour of its own.
    interval: two columns, the ends of a whisker.
    flag: a column that holds, for a doubtful row, a few words of reason; such bars are hatched.
    reference: `{"what it is": value}`, drawn as upright lines.
    template: for the values, such as "{:.2f}×".
    xlabel: the quantity and its unit; by default from the column's name.
    panel, columns, sharex: small multiples, how many stand abreast, and whether on one scale.
    ax: an Axes to draw on.

    A chart stays within a page. A long list continues in a second column; when that is too little,
    the values are not written and only some rows are named.
    """
    return _row_chart(frame, value, label, _draw_bar, _bar_key, **options)


@styled()
def dots(frame: pd.DataFrame, value: str, *, label: Columns = "machine", **options: Any) -> Axes:
    """Like `bars`, for values that need no zero: ratios, residuals, estimates with intervals.

    It has the same options, and `log`. Flagged dots are hollow.
    """
    return _row_chart(frame, value, label, _draw_dot, _dot_key, **options)


@styled()
def stacked(
    frame: pd.DataFrame,
    value: str,
    *,
    part: str,
    label: Columns = "machine",
    colours: Sequence[str] = PALETTE,
    template: str | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """One bar for each label, divided among the values of `part`, in these `colours`."""
    check_columns(frame, value, part, label)
    frame = frame.assign(_row=row_labels(frame, label), _part=row_labels(frame, part))
    _refuse_repeats(frame, ["_row", "_part"])
    names, parts = _wrapped(frame["_row"], 2.9), frame["_part"].unique()
    [(ax, _)] = facets(frame, None, ax, height=0.8 + 0.42 * len(names))
    pitch = min(0.42, (PAGE_HEIGHT - 0.8) / len(names))
    widths = frame.pivot(index="_row", columns="_part", values=value).loc[list(names), parts]
    widths = widths.astype(float).fillna(0)
    starts, longest = widths.cumsum(axis=1) - widths, widths.sum(axis=1).max()
    keys: dict[str, Key] = {}
    with recording(ax, x=value):
        record(ax, "bar", frame, label, part, value)
        for name, colour in zip(parts, cycle(colours)):
            ax.barh(range(len(names)), widths[name], 0.7, starts[name], color=colour, ec="white")
            ink = "white" if brightness(colour) < 0.55 else INK
            # Not `bar_label`: in a copy of the figure, its labels stay with the original's bars.
            for y, width in enumerate(widths[name] if pitch >= LINE_HEIGHT else ()):
                text = number(width, template) if width > 0.045 * longest else ""
                middle = starts[name].iloc[y] + width / 2
                ax.text(middle, y, text, ha="center", va="center", size=SMALL, c=ink, **ON_FILL)
            keys[name] = Patch(color=colour)
    scale(ax, "x")
    _label_axes(ax, list(names.values()), pitch, xlabel or axis_label(value))
    add_legend(ax, keys)
    return ax


def _row_chart(
    frame: pd.DataFrame,
    value: str,
    label: Columns,
    draw: Callable[[Axes, _Mark], None],
    key: Callable[[str, int, bool], Artist],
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
    check_columns(frame, value, label, hue, interval, flag, panel)
    frame = frame.reset_index(drop=True)
    frame = frame.assign(
        _row=row_labels(frame, label),
        _hue=row_labels(frame, hue) if hue else "",
        _flag=row_labels(frame, flag) if flag else "",
    )
    hues = series_colours(frame, "_hue") if hue else {"": colour_of(frame)}
    frame["_colour"] = frame["_hue"].map(hues) if hue else row_colours(frame)
    grid, pitch = _grid(frame, len(hues), panel, ax, columns=columns, sharex=sharex)
    is_dot = draw is _draw_dot
    origin = min((reference or {}).values(), default=0) if is_dot else 0
    for axis, rows, names in grid:
        _refuse_repeats(rows, ["_row", "_hue"])
        scale(axis, "x", log)
        with recording(axis, x=value):
            record(axis, "dot" if is_dot else "bar", rows, label, hue, value, interval, flag)
            record_levels(axis, "reference", value, reference)
            notes = []
            for mark in _marks(rows, value, interval, list(names), list(hues)):
                if not np.isnan(mark.value):
                    draw(axis, mark)
                if pitch / len(hues) >= LINE_HEIGHT * 0.85:
                    notes.append(_write_value(axis, mark, template, origin))
            # Only the outermost values can stick out, and measuring the rest is slow.
            for note in sorted(notes, key=lambda note: note.xy[0])[3:-3]:
                note.set_in_layout(False)
            for x, dashes in zip((reference or {}).values(), cycle(_REFERENCE_DASHES)):
                axis.axvline(x, color=MUTED, linewidth=1, linestyle=dashes, zorder=0.9)
            # With no bar to follow, a stripe leads the eye from name to dot.
            for y in range(0, len(names), 2) if is_dot and pitch >= LINE_HEIGHT else ():
                axis.add_artist(_stripe(axis, y))
        axis.margins(x=0.14 if len(grid) == 1 else 0.3)
        name = axis_label(value) if xlabel is None else xlabel
        _label_axes(axis, list(names.values()), pitch, name)

    keys: dict[str, Key] = {
        name: key(colour, i, False) for i, (name, colour) in enumerate(hues.items()) if name
    }
    if len(doubtful := frame[frame["_flag"] != ""]):
        looks = doubtful[["_colour", "_hue"]].drop_duplicates().head(MAX_SWATCHES).to_numpy()
        reasons = join("; ", doubtful["_flag"].unique())
        keys[reasons] = tuple(key(colour, list(hues).index(name), True) for colour, name in looks)
    for name, dashes in zip(reference or {}, cycle(_REFERENCE_DASHES)):
        if name:
            keys[name] = Line2D([], [], color=MUTED, linewidth=1, linestyle=dashes)
    add_legend(grid[0][0], keys)
    return grid[0][0]


def _grid(
    frame: pd.DataFrame, hues: int, panel: str | None, ax: Axes | None, **options: Any
) -> tuple[list[tuple[Axes, pd.DataFrame, dict[str, str]]], float]:
    """Each Axes with its rows and their names, and the inches that a row gets."""
    names = _wrapped(frame["_row"], 2.9)
    text_lines = max((name.count("\n") + 1 for name in names.values()), default=1)
    ample = max(0.13 + 0.17 * hues, 0.1 + LINE_HEIGHT * text_lines)
    least = LINE_HEIGHT * 1.1 * max(hues, text_lines)
    margin = 0.75 + 0.3 * bool(panel)
    if panel is None and ax is None and margin + least * len(names) > PAGE_HEIGHT:
        half = math.ceil(len(names) / 2)
        left, right = panels(2, height=margin + ample * half, sharex=True)
        is_left = frame["_row"].isin(list(names)[:half])
        halves = [(left, frame[is_left]), (right, frame[~is_left])]
        grid = [(axis, rows, _wrapped(rows["_row"], 2.0)) for axis, rows in halves]
    else:
        height = margin + ample * len(names)
        grid = [
            (*pair, names)
            for pair in facets(frame, panel, ax, height=height, sharey=True, **options)
        ]
    if ax is not None:
        return grid, ample
    return grid, (tier_height([axis for axis, _, _ in grid]) - margin) / len(grid[0][2])


def _marks(
    rows: pd.DataFrame,
    value: str,
    interval: tuple[str, str] | None,
    names: list[str],
    hues: list[str],
) -> Iterator[_Mark]:
    thickness = (0.68 if len(hues) == 1 else 0.82) / len(hues)
    numbers = rows[[value, *(interval or ())]].astype(float).to_numpy()
    looks = rows[["_row", "_hue", "_colour", "_flag"]].to_numpy()
    for (middle, *ends), (name, hue, colour, flag) in zip(numbers, looks, strict=True):
        series = hues.index(hue)
        yield _Mark(
            y=names.index(name) + (series - (len(hues) - 1) / 2) * thickness,
            thickness=thickness,
            value=middle,
            interval=(ends[0], ends[1]) if ends and np.isfinite(ends).all() else None,
            colour=colour,
            series=series,
            flagged=bool(flag),
        )


def _draw_bar(ax: Axes, mark: _Mark) -> None:
    pattern = _HATCH if mark.flagged else {}
    ax.barh(mark.y, mark.value, mark.thickness * 0.94, color=mark.colour, **pattern)
    if mark.interval:
        ax.plot(mark.interval, [mark.y] * 2, color=INK, linewidth=1, marker="|")


def _bar_key(colour: str, _series: int, flagged: bool) -> Patch:
    return Patch(facecolor=colour, **(_HATCH if flagged else {}))


def _draw_dot(ax: Axes, mark: _Mark) -> None:
    if mark.interval:
        ax.plot(mark.interval, [mark.y] * 2, color=mark.colour)
    dot = _dot_key(mark.colour, mark.series, mark.flagged)
    dot.set_data([mark.value], [mark.y])
    ax.add_line(dot)
    ax.autoscale(axis="x")


def _stripe(ax: Axes, y: int) -> Rectangle:
    look: dict[str, Any] = {"color": "#f5f6f7", "linewidth": 0, "zorder": 0, "in_layout": False}
    return Rectangle((0, y - 0.5), 1, 1, transform=ax.get_yaxis_transform(), **look)


def _dot_key(colour: str, series: int, flagged: bool) -> Line2D:
    marker, fill = MARKERS[series % len(MARKERS)], "white" if flagged else colour
    return Line2D([], [], ls="None", marker=marker, ms=6.5, color=colour, mfc=fill, mew=1.3)


def _write_value(ax: Axes, mark: _Mark, template: str | None, origin: float) -> Annotation:
    """Write the value beside the mark, on the side away from `origin`."""
    style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": SMALL}
    if np.isnan(mark.value):
        edge = ax.get_yaxis_transform()
        return ax.annotate(
            tr("no data"), (0, mark.y), (4, 0), edge, color=MUTED, style="italic", **style
        )
    side = -1 if mark.value < origin else 1
    end = side * max(side * x for x in (mark.value, *(mark.interval or ())))
    return ax.annotate(
        number(mark.value, template),
        (end, mark.y),
        (6 * side, 0),
        ha="left" if side > 0 else "right",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.92},
        **style,
    )


def _wrapped(labels: pd.Series, inches: float) -> dict[str, str]:
    return {label: wrap(label, inches, 9) for label in labels.unique()}


def _label_axes(ax: Axes, names: list[str], pitch: float, xlabel: str) -> None:
    thinned = name_rows(ax, names, pitch)
    ax.set_ylim(len(names) - 0.45, -0.55)
    ax.tick_params(axis="y", length=0, pad=6)
    ax.tick_params(axis="x", labelbottom=True)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(plain(join("\n", [phrase(xlabel), thinned])))


def _refuse_repeats(rows: pd.DataFrame, keys: list[str]) -> None:
    for name in rows.loc[rows.duplicated(keys), "_row"]:
        raise ValueError(f"several rows are labelled {name!r}: aggregate them, or add to `label`")
