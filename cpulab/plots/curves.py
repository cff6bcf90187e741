"""Charts of one quantity against another: lines, scatter plots and latency curves."""

import re
from collections.abc import Mapping
from functools import cache, partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cpulab.plots.axes import scale
from cpulab.plots.chart import Grid, Key, add_legend, facets, flag_key
from cpulab.plots.colours import NEUTRAL, colour_of, machine_rank, row_colours, series_colours
from cpulab.plots.drawn import record, record_levels, recording
from cpulab.plots.labels import EdgeLabels, Label, PointLabels
from cpulab.plots.rows import MARKERS
from cpulab.plots.style import INK, MUTED, SMALL, styled
from cpulab.plots.text import Columns, axis_label, labelled, listed, plain, value_label, wrap
from cpulab.text import numbers
from cpulab.text.language import join, phrase, tr

_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))
_MAX_MARKERS = 40
_MAX_END_LABELS = 18
_MAX_POINT_LABELS = 40
_POINT: dict[str, Any] = {"ls": "None", "marker": "o", "ms": 6, "mew": 1.3}
_BAND: dict[str, Any] = {"color": NEUTRAL, "alpha": 0.13, "linewidth": 0}


@styled()
def lines(
    frame: pd.DataFrame,
    x: str,
    y: str,
    *,
    series: Columns | None = None,
    interval: tuple[str, str] | None = None,
    events: Mapping[str, float] | None = None,
    reference: Mapping[str, float] | None = None,
    order: str | None = None,
    markers: bool = True,
    flag: str | None = None,
    template: str | None = None,
    **options: Any,
) -> Axes:
    """A line for each value of `series`, named at its end (in a legend, with `panel`).

    Each machine and config that has several points gets a line of its own in any case. Series
    follow the machines' order, then their own values, whatever the order of the rows. Of more than
    18 lines, those that end highest and lowest are named. With a `template` such as "{:.0f} ns",
    a name is followed by its line's last value.

    Points are joined in order of `x`, or of the column `order`, and marked unless `markers` is
    false. Nothing is averaged, and a null leaves a gap. `interval` names two columns that bound a
    band. `events` marks places on the x axis and `reference` levels on the y axis, each as
    `{"what it is": value}`. Options shared with `scatter`:

    flag: a column with a few words of reason for doubtful points, which are hollow; else `flags`.
    xlabel, ylabel: the quantity and its unit; by default from the column's name.
    logx, logy: true, or 2 for ticks at powers of two.
    zero: whether a linear y axis starts at zero (it does).
    panel, columns, sharey: small multiples, how many in a row, and whether on one scale.
    ax: an Axes to draw on.
    """
    along, panel = order or x, options.get("panel")
    frame = labelled(frame, x, y, series, interval, order, panel)
    names = _series_columns(frame, along, series, panel)
    frame = labelled(frame, series=names, flag=flag)
    looks = _line_styles(_in_series_order(frame, names), markers)
    grid = _xy_panels(frame, x, y, **options)
    named: dict[str, Key] = {name: Line2D([], [], **look) for name, look in looks.items() if name}
    for ax, rows in grid:
        ends: list[Label] = []
        with recording(ax, x, y):
            by_series = dict(list(rows.sort_values(along, kind="stable").groupby("_series")))
            for name, points in ((name, by_series[name]) for name in looks if name in by_series):
                look = looks[name] if names else looks[name] | {"color": colour_of(points)}
                record(ax, "line", points, names, x, y, interval, flag)
                _draw_line(ax, points[[x, y, *(interval or ())]], points["_flag"] != "", look)
                for end in points[y].dropna().astype(float).tail(1):
                    if text := join(": ", [name, template and value_label(end, template)]):
                        ends.append((wrap(text, 2.4, SMALL), 0, end, look["color"]))
            ends = _extremes(ends, _MAX_END_LABELS)
            record_levels(ax, "reference", y, reference)
            for name, level in (reference or {}).items():
                named[name] = ax.axhline(level, color=MUTED, linewidth=1, linestyle="--", zorder=1)
                ends.append((plain(name), 0, level, MUTED))
            record_levels(ax, "event", x, events)
            for place in (events or {}).values():
                ax.axvline(place, color=MUTED, linewidth=1, linestyle=":", zorder=1)
        EdgeLabels(ax, ends if len(grid) == 1 else [], "right")
    places = [(plain(name), place, 0.0, MUTED) for name, place in (events or {}).items()]
    EdgeLabels(grid[0][0], places, "top")
    return _with_legend(grid[0][0], frame, named if len(grid) > 1 else {})


@styled()
def scatter(
    frame: pd.DataFrame,
    x: str,
    y: str,
    *,
    label: Columns | None = None,
    flag: str | None = None,
    curves: Mapping[str, pd.DataFrame] | None = None,
    band: str = "95% prediction interval",
    **options: Any,
) -> Axes:
    """A point for each row, named by `label`, with fitted or ideal curves behind them.

    `curves` maps a name to a frame with the same `x`, `y` and `panel` columns; if it also has `low`
    and `high`, they bound a band, which `band` names. The other options are those of `lines`.
    """
    panel = options.get("panel")
    frame = labelled(frame, x, y, panel, name=label, flag=flag)
    grid = _xy_panels(frame, x, y, **options)
    keys: dict[str, Key] = {}
    for ax, rows in grid:
        with recording(ax, x, y):
            points = rows.dropna(subset=[x, y])
            record(ax, "point", points, label, x, y, flag)
            for (name, curve), dashes in zip((curves or {}).items(), cycle(_DASHES)):
                if panel in curve:
                    curve = curve[curve[panel] == rows[panel].iloc[0]]
                record(ax, "curve", curve.assign(name=name), x, y, "low", "high", "name")
                look: dict[str, Any] = {"color": INK, "lw": 1.1, "ls": dashes}
                ax.plot(curve[x], curve[y], **look)
                keys[name] = Line2D([], [], **look)
                if "low" in curve:
                    ax.fill_between(curve[x], curve["low"], curve["high"], **_BAND)
                    keys[phrase(band)] = Patch(**_BAND)
            PointLabels(ax, _extremes(_draw_points(ax, points, x, y), _MAX_POINT_LABELS))
        ax.margins(0.08)
    return _with_legend(grid[0][0], frame, keys)


@styled()
def latency_curve(
    frame: pd.DataFrame,
    *,
    levels: pd.DataFrame | None = None,
    caches_kib: Mapping[str, float] | None = None,
    y: str = "latency_ns",
    **options: Any,
) -> Axes:
    """lat_mem_rd curves on log axes, with the options of `lines`.

    `levels`, from `models.cache_levels`, are drawn as plateaus that end at the measured sizes.
    `caches_kib`, such as a topology's `cache_kib`, are marked as what lscpu says.
    """
    smallest, largest = frame["size_mib"].min(), frame["size_mib"].max()
    stated = {
        f"lscpu {level}\n{numbers.size(kib * 1024)}": kib / 1024
        for level, kib in (caches_kib or {}).items()
        if smallest <= kib / 1024 <= largest
    }
    options = {"logx": 2, "logy": True, "xlabel": "Working set", "events": stated, **options}
    ax = lines(frame, "size_mib", y, **options)
    ax.xaxis.set_major_formatter(lambda mib, _: numbers.size(mib * 2**20))
    if levels is not None:
        with recording(ax):
            _draw_levels(ax, levels, y, smallest, largest)
    return ax


def _draw_levels(ax: Axes, levels: pd.DataFrame, y: str, start: float, largest: float) -> None:
    names: list[Label] = []
    for level in levels.dropna(subset="latency_ns").to_dict("records"):
        kib, height, name = level["size_kib"], level["latency_ns"], phrase(level["level"])
        text = tr("{level}: {latency} ns", level=name, latency=value_label(height))
        end = largest if pd.isna(kib) else kib / 1024
        if pd.notna(kib):
            text = join("\n", [text, tr("to {size}", size=numbers.size(kib * 1024))])
        plateau = pd.DataFrame({"name": level["level"], "size_mib": [start, end], y: height})
        record(ax, "level", plateau, list(plateau))
        ax.plot([start, end], [height, height], color=INK, linewidth=0.9, marker="|")
        names.append((text, float(np.sqrt(start * end)), height, INK))
        start = end
    PointLabels(ax, names)
    ax.margins(y=0.15)


def _draw_points(ax: Axes, rows: pd.DataFrame, x: str, y: str) -> list[Label]:
    names: list[Label] = []
    alike = ["_flag", "machine"] if "machine" in rows else ["_flag"]
    for (flagged, *_), points in rows.groupby(alike, sort=False, dropna=False):
        colour = colour_of(points)
        xs, ys = points[x].astype(float), points[y].astype(float)
        ax.plot(xs, ys, color=colour, mfc="white" if flagged else colour, **_POINT)
        named = zip(points["_name"], xs, ys, strict=True)
        names += [(plain(name), px, py, colour) for name, px, py in named if name]
    return names


def _draw_line(ax: Axes, points: pd.DataFrame, flagged: pd.Series, look: dict[str, Any]) -> None:
    """`points` has the columns x and y, and perhaps the two bounds of a band."""
    xs, ys, *band = points.astype(float).to_numpy().T
    size = 0 if len(points) > _MAX_MARKERS else 4.5 if len(points) < 15 else 3
    ax.plot(xs, ys, markersize=size, **look)
    if band:
        ax.fill_between(xs, *band, color=look["color"], alpha=0.18, linewidth=0)
    if flagged.any():
        ax.plot(xs[flagged], ys[flagged], color=look["color"], mfc="white", **_POINT)


def _extremes(labels: list[Label], most: int) -> list[Label]:
    """All the labels if there is room for them; else the five highest and the five lowest."""
    by_height = sorted(labels, key=lambda label: label[2])
    return labels if len(labels) <= most else by_height[:5] + by_height[-5:]


def _series_columns(
    frame: pd.DataFrame, along: str, series: Columns | None, panel: str | None
) -> list[str]:
    """The columns that tell lines apart: `series`, after `machine` and `config` where needed."""
    added: list[str] = []
    for column in frame.columns.intersection(["machine", "config"]).sort_values(ascending=False):
        rows = frame.assign(_all=0).groupby(listed("_all", added, series, panel), dropna=False)
        # A line may pass through one point of each machine.
        distinct = rows[list({column, along})].nunique(dropna=False)
        if ((distinct[column] > 1) & (distinct.min(axis=1) < rows.size())).any():
            added.append(column)
    # A time stamp may appear twice by chance; when most do, the rows are of several series.
    if not series and frame.duplicated(listed(added, panel, along), keep=False).mean() > 0.5:
        raise ValueError(f"several rows have the same {along}: aggregate them, or give `series`")
    return listed(added, series)


def _in_series_order(frame: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Machines in their order, numbers and categories in theirs, and run 2 before run 10."""

    def rank(column: pd.Series) -> pd.Series:
        if column.name == "machine":
            column = column.astype(object).map(lambda name: f"{machine_rank(name)} {name}")
        return column.map(_natural_key) if pd.api.types.is_string_dtype(column.dtype) else column

    return frame.sort_values(columns, key=rank, kind="stable", na_position="first")


@cache
def _natural_key(name: object) -> str:
    text = "" if pd.isna(name) else str(name).casefold()
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def _line_styles(frame: pd.DataFrame, markers: bool) -> dict[str, dict[str, Any]]:
    """The look of each series: colour tells machines apart; shade, dashes and marker the rest."""
    colours = series_colours(frame, "_series", lightest=0.4)
    machines = row_colours(frame).groupby(frame["_series"], sort=False)
    family = machines.first() if machines.nunique().max() == 1 else machines.size() * 0
    positions = family.groupby(family).cumcount()
    return {
        name: {
            "color": colours[name],
            "linestyle": _DASHES[position % len(_DASHES)],
            "marker": MARKERS[position % len(MARKERS)] if markers else "",
        }
        for name, position in zip(frame["_series"].unique(), positions, strict=True)
    }


def _xy_panels(
    frame: pd.DataFrame,
    x: str,
    y: str,
    *,
    xlabel: str | None = None,
    ylabel: str | None = None,
    logx: bool | int = False,
    logy: bool | int = False,
    zero: bool = True,
    panel: str | None = None,
    columns: int | None = None,
    sharey: bool = True,
    ax: Axes | None = None,
) -> Grid:
    """Panels with their scales set, and with labels on the axes that show ticks."""
    height = 2.5 if panel else 3.9
    grid = facets(frame, panel, ax, height=height, columns=columns, sharex=True, sharey=sharey)
    for axis, _ in grid:
        scale(axis, "x", logx, whole=pd.api.types.is_integer_dtype(frame[x]))
        scale(axis, "y", logy)
        if zero and not logy:
            axis.update_datalim([(0, 0)], updatex=False)
            floor = axis.add_artist(Artist())  # draws nothing, and keeps the margin from passing 0
            floor.sticky_edges.y.append(0)
        spec, (width, height) = axis.get_subplotspec(), np.divide(axis.bbox.size, axis.figure.dpi)
        if axis.xaxis.get_tick_params().get("labelbottom", True):
            axis.set_xlabel(wrap(axis_label(x, xlabel), width, 9.5))
        if len(grid) == 1 or (spec and spec.is_first_col()):
            axis.set_ylabel(wrap(axis_label(y, ylabel), max(1.7, height), 9.5))
    return grid


def _with_legend(ax: Axes, frame: pd.DataFrame, keys: dict[str, Key]) -> Axes:
    """The Axes, given a legend of these keys and of the frame's doubtful points."""
    hollow = partial(Line2D, [], [], mfc="white", **_POINT)
    coloured = frame.assign(_colour=row_colours(frame))
    add_legend(ax, keys | flag_key(coloured, lambda colour: hollow(color=colour), "_colour"))
    return ax
