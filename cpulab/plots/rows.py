"""Charts with one named row for each thing compared: bars, dots and stacked bars."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from cpulab.plots.axes import scale
from cpulab.plots.chart import add_legend, facets
from cpulab.plots.colours import PALETTE, brightness, colour_of, shade
from cpulab.plots.language import join
from cpulab.plots.style import INK, MUTED, SMALL, styled
from cpulab.plots.text import Columns, axis_label, number, plain, row_labels, wrap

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

    hue: a column whose values stand side by side under one label, in shades.
    interval: two columns, the ends of a whisker.
    flag: a column that holds, for a doubtful row, a few words of reason; such bars are hatched.
    reference: `{"what it is": value}`, drawn as upright lines.
    template: for the values, such as "{:.2f}×".
    xlabel: the quantity and its unit; by default from the column's name.
    panel, columns, sharex: small multiples, how many stand abreast, and whether on one scale.
    ax: an Axes to draw on.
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
    frame = frame.assign(_row=row_labels(frame, label), _part=row_labels(frame, part))
    _refuse_repeats(frame, ["_row", "_part"])
    names, parts = _wrapped(frame["_row"]), frame["_part"].unique()
    [(ax, _)] = facets(frame, None, ax, height=0.8 + 0.42 * len(names))
    widths = frame.pivot(index="_row", columns="_part", values=value).loc[list(names), parts]
    widths = widths.astype(float).fillna(0)
    starts, longest = widths.cumsum(axis=1) - widths, widths.sum(axis=1).max()
    keys: dict[str, Artist] = {}
    for name, colour in zip(parts, cycle(colours)):
        drawn = ax.barh(
            range(len(names)), widths[name], 0.7, starts[name], color=colour, ec="white"
        )
        texts = [number(w, template) if w > 0.045 * longest else "" for w in widths[name]]
        ink = "white" if brightness(colour) < 0.55 else INK
        ax.bar_label(drawn, texts, label_type="center", size=SMALL, color=ink)
        keys[name] = Patch(color=colour)
    scale(ax, "x")
    _name_rows(ax, list(names.values()), xlabel or axis_label(value))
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
    frame = frame.reset_index(drop=True)
    frame = frame.assign(
        _row=row_labels(frame, label),
        _hue=row_labels(frame, hue) if hue else "",
        _flag=row_labels(frame, flag) if flag else "",
    )
    names, hues = _wrapped(frame["_row"]), list(frame["_hue"].unique())
    text_lines = max((name.count("\n") + 1 for name in names.values()), default=1)
    row_height = max(0.13 + 0.17 * len(hues), 0.1 + 0.15 * text_lines)
    height = 0.75 + 0.3 * bool(panel) + row_height * len(names)
    grid = facets(frame, panel, ax, height=height, columns=columns, sharex=sharex, sharey=True)
    origin = min((reference or {}).values(), default=0) if draw is _draw_dot else 0
    for axis, rows in grid:
        _refuse_repeats(rows, ["_row", "_hue"])
        scale(axis, "x", log)
        for position in range(len(rows)):
            mark = _mark(rows.iloc[[position]], value, interval, list(names), hues)
            if not np.isnan(mark.value):
                draw(axis, mark)
            _write_value(axis, mark, template, origin)
        for x, dashes in zip((reference or {}).values(), _REFERENCE_DASHES, strict=False):
            axis.axvline(x, color=MUTED, linewidth=1, linestyle=dashes, zorder=0.9)
        if draw is _draw_dot:  # with no bar to follow, a stripe leads the eye from name to dot
            for y in range(0, len(names), 2):
                axis.add_artist(_stripe(axis, y))
        axis.margins(x=0.14 if panel is None else 0.3)
        _name_rows(axis, list(names.values()), axis_label(value) if xlabel is None else xlabel)

    colour = colour_of(frame)
    keys = {h: key(shade(colour, i, len(hues)), i, False) for i, h in enumerate(hues) if hue and h}
    if reasons := [reason for reason in frame["_flag"].unique() if reason]:
        keys[wrap(join("; ", reasons), 7, 9)] = key(colour, 0, True)
    for name, dashes in zip(reference or {}, _REFERENCE_DASHES, strict=False):
        if name:
            keys[name] = Line2D([], [], color=MUTED, linewidth=1, linestyle=dashes)
    add_legend(grid[0][0], keys)
    return grid[0][0]


def _mark(
    row: pd.DataFrame,
    value: str,
    interval: tuple[str, str] | None,
    names: list[str],
    hues: list[str],
) -> _Mark:
    series = hues.index(row["_hue"].item())
    thickness = (0.68 if len(hues) == 1 else 0.82) / len(hues)
    middle, *ends = row[[value, *(interval or ())]].astype(float).iloc[0]
    return _Mark(
        y=names.index(row["_row"].item()) + (series - (len(hues) - 1) / 2) * thickness,
        thickness=thickness,
        value=middle,
        interval=(ends[0], ends[1]) if ends and np.isfinite(ends).all() else None,
        colour=shade(colour_of(row), series, len(hues)),
        series=series,
        flagged=bool(row["_flag"].item()),
    )


def _draw_bar(ax: Axes, mark: _Mark) -> None:
    pattern = _HATCH if mark.flagged else {}
    ax.barh(mark.y, mark.value, mark.thickness * 0.94, color=mark.colour, **pattern)
    if mark.interval:
        ax.plot(mark.interval, [mark.y] * 2, color=INK, linewidth=1, marker="|")


def _bar_key(colour: str, _series: int, flagged: bool) -> Artist:
    return Patch(facecolor=colour, **(_HATCH if flagged else {}))


def _draw_dot(ax: Axes, mark: _Mark) -> None:
    if mark.interval:
        ax.plot(mark.interval, [mark.y] * 2, color=mark.colour)
    dot = _dot_key(mark.colour, mark.series, mark.flagged)
    dot.set_data([mark.value], [mark.y])
    ax.add_line(dot)
    ax.autoscale(axis="x")


def _stripe(ax: Axes, y: int) -> Artist:
    across = ax.get_yaxis_transform()
    return Rectangle((0, y - 0.5), 1, 1, transform=across, color="#f5f6f7", linewidth=0, zorder=0)


def _dot_key(colour: str, series: int, flagged: bool) -> Line2D:
    marker, fill = MARKERS[series % len(MARKERS)], "white" if flagged else colour
    return Line2D([], [], ls="None", marker=marker, ms=6.5, color=colour, mfc=fill, mew=1.3)


def _write_value(ax: Axes, mark: _Mark, template: str | None, origin: float) -> None:
    """Write the value beside the mark, on the side away from `origin`."""
    style: dict[str, Any] = {"textcoords": "offset points", "va": "center", "size": SMALL}
    if np.isnan(mark.value):
        edge = ax.get_yaxis_transform()
        ax.annotate("no data", (0, mark.y), (4, 0), edge, color=MUTED, style="italic", **style)
        return
    side = -1 if mark.value < origin else 1
    end = side * max(side * x for x in (mark.value, *(mark.interval or ())))
    ax.annotate(
        number(mark.value, template),
        (end, mark.y),
        (6 * side, 0),
        ha="left" if side > 0 else "right",
        bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.92},
        **style,
    )


def _wrapped(labels: pd.Series) -> dict[str, str]:
    return {label: wrap(label, 2.9, 9) for label in labels.unique()}


def _name_rows(ax: Axes, names: list[str], xlabel: str) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.45, -0.55)
    ax.tick_params(axis="y", length=0, pad=6)
    ax.tick_params(axis="x", labelbottom=True)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(plain(xlabel))


def _refuse_repeats(rows: pd.DataFrame, keys: list[str]) -> None:
    for name in rows.loc[rows.duplicated(keys), "_row"]:
        raise ValueError(f"several rows are labelled {name!r}: aggregate them, or add to `label`")
