"""The page that a chart is drawn on: title, legend, panels and source line."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D

from cpulab.plots.style import INK, MUTED, styled
from cpulab.plots.text import plain, row_labels, wrap
from cpulab.text.language import Message, Rewrite, join, tr

WIDTH = 8.5  # inches: a blog's column, or most of a slide
PAGE_HEIGHT = 9.5  # inches for a chart's panels: with its words, a page
_MAX_SWATCHES = 4  # of one key, where its marks come in several colours
_MAX_KEYS = 24
_MIN_PANEL = 1.6
_MARGIN = 0.12
_GAP = 0.09
_CAPTIONS: dict[str, dict[str, Any]] = {
    "title": {"size": 13, "weight": "bold", "color": INK},
    "subtitle": {"size": 9.5, "weight": "normal", "color": MUTED},
    "source": {"size": 7.5, "weight": "normal", "color": MUTED},
}

Key = Artist | tuple[Artist, ...]
Grid = list[tuple[Axes, pd.DataFrame]]  # each panel, with the rows that it shows


class _Panel(Axes):
    """Axes whose title, even when it is set by hand, is styled and wrapped as a panel's heading."""

    @styled()
    def set_title(self, label: str, *args: Any, **kwargs: Any) -> Any:
        is_typeset = not isinstance(label, Message) and re.search("[$\n]", str(label))
        label = label if is_typeset else wrap(label, 0.68 * panel_size(self)[0], 10, "bold")
        return super().set_title(label, *args, **kwargs)


class Chart(Figure):
    """A figure that grows to hold its words, so that they never squeeze or cover the data."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.body_height = self.get_figheight()
        self.captions = {
            part: self.text(0, 0, "", va="top", **look) for part, look in _CAPTIONS.items()
        }
        self.keys: dict[str, Key] = {}
        self._legend: Legend | None = None

    @styled()
    def arrange(self, translate: Rewrite = str, scale: float = 1, min_height: float = 0) -> None:
        """Stack title, subtitle and legend above the panels, and the source line below.

        The legend is made anew, with `translate` applied to its words and `scale` to their size.
        """
        title, subtitle, source = self.captions.values()
        above = [title, subtitle] + ([self._fit_legend(translate, scale)] if self.keys else [])
        inches = {part: part.get_window_extent().height / self.dpi for part in (*above, source)}
        header = {part: inches[part] + _GAP * scale for part in above if inches[part]}
        footer = inches[source] and inches[source] + _MARGIN
        needed = _MARGIN + sum(header.values()) + self.body_height + footer
        height = max(min_height, round(needed, 1))
        self.set_figheight(height)
        left, top = _MARGIN / self.get_figwidth(), height - _MARGIN
        for part, room in header.items():
            place = part.set_bbox_to_anchor if isinstance(part, Legend) else part.set_position
            place((left, top / height))
            top -= room
        source.set_position((left, (footer - _MARGIN / 3) / height))
        self.set_layout_engine("constrained", rect=(0, footer / height, 1, (top - footer) / height))

    def _fit_legend(self, translate: Rewrite, scale: float) -> Legend:
        """The legend in as many columns as fit, in place of the last one."""
        room, size = self.get_figwidth() - 2 * _MARGIN, 9 * scale
        keys = {wrap(translate(name), room - size / 12, size): key for name, key in _few(self.keys)}
        look = {"loc": "upper left", "fontsize": size, "markerscale": scale}
        for columns in range(min(len(keys), 6), 0, -1):
            # Not `remove()`: in a copy of the chart, that would empty the original's list.
            self.legends[:] = [legend for legend in self.legends if legend is not self._legend]
            self._legend = legend = _legend(self, keys, ncols=columns, **look)
            if legend.get_window_extent().width <= room * self.dpi:
                break
        return legend


@styled()
def panels(
    count: int = 1,
    *,
    columns: int = 3,
    height: float = 3.4,
    sharex: bool | Literal["col"] = False,
    sharey: bool = False,
) -> list[Axes]:
    """A new chart with `count` panels, each `height` inches tall, to pass to plots as `ax`."""
    columns = min(count, columns)
    rows = math.ceil(count / columns)
    size = (WIDTH, min(rows * height, max(PAGE_HEIGHT, rows * _MIN_PANEL)))
    chart = plt.figure(figsize=size, FigureClass=Chart, layout="constrained")
    grid = chart.add_gridspec(rows, columns).subplots(
        sharex=sharex, sharey=sharey, squeeze=False, subplot_kw={"axes_class": _Panel}
    )
    axes = list(grid.flat)
    for position in range(count, len(axes)):
        axes[position].remove()
        axes[position - columns].tick_params(labelbottom=True)
    return axes[:count]


@styled()
def caption(
    figure: Figure | Axes,
    title: str | None = None,
    *,
    subtitle: str | None = None,
    source: str | None = None,
) -> Figure:
    """The figure, given its finding as a title, what was measured as a subtitle, and a source."""
    figure = figure_of(figure)
    given = {"title": title, "subtitle": subtitle, "source": source}
    if isinstance(figure, Chart):
        room = figure.get_figwidth() * 0.97 - 2 * _MARGIN  # hinting widens text on screen
        for part, look in _CAPTIONS.items():
            if (text := given[part]) is not None:
                figure.captions[part].set_text(wrap(text, room, look["size"], look["weight"]))
        figure.arrange()
        return figure
    if title or subtitle:
        figure.suptitle(plain(join("\n", (title, subtitle))), wrap=True)
    if source:
        figure.supxlabel(plain(source), wrap=True, **_CAPTIONS["source"])
    if any(given.values()) and figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")
    return figure


def figure_of(thing: Figure | Axes) -> Figure:
    """The whole figure of a Figure, an Axes, or one of seaborn's grids."""
    return thing.figure.get_figure(root=True)


def facets(frame: pd.DataFrame, panel: str | None, ax: Axes | None, **grid: Any) -> Grid:
    """A panel for each value of the column `panel`, or else one. `grid` is for `panels`."""
    if panel is None:
        return [(ax or panels(1, height=grid["height"])[0], frame)]
    if ax is not None:
        raise ValueError("give either `panel`, which makes its own Axes, or `ax`")
    titles = row_labels(frame, panel)
    count = titles.nunique()
    columns = grid.pop("columns", None) or (2 if count == 4 else 3)
    axes = dict(zip(titles.unique(), panels(count, columns=columns, **grid), strict=True))
    for title, axis in axes.items():
        axis.set_title(tr("{name}", name=title))
    return [(axis, frame[titles == title]) for title, axis in axes.items()]


def panel_size(ax: Axes) -> tuple[float, float]:
    """The width and height, in inches, of this panel's share of its figure."""
    spec, (width, height) = ax.get_subplotspec(), figure_of(ax).get_size_inches()
    rows, columns = spec.get_geometry()[:2] if spec else (1, 1)
    return width / columns, height / rows


def add_legend(ax: Axes, keys: Mapping[str, Key]) -> None:
    """A chart has one legend, under its title; on a user's own figure it goes with the Axes."""
    figure = figure_of(ax)
    if keys and isinstance(figure, Chart):
        figure.keys |= keys
        figure.arrange()
    elif keys:
        _legend(ax, {plain(name): key for name, key in _few(keys)})


def flag_key(frame: pd.DataFrame, swatch: Callable[..., Artist], *looks: str) -> dict[str, Key]:
    """The legend's entry for all reasons in `_flag`: a `swatch` for each value of the `looks`."""
    doubtful = frame[frame["_flag"] != ""]
    distinct = dict.fromkeys(map(tuple, doubtful[list(looks)].to_numpy()))
    swatches = tuple(swatch(*look) for look in distinct)[:_MAX_SWATCHES]
    return {join("; ", doubtful["_flag"].unique()): swatches} if swatches else {}


def _few(keys: Mapping[str, Key]) -> list[tuple[str, Key]]:
    """The keys that a legend has room for, and a count of the rest."""
    rest = tr("and {count} more", count=len(keys) - _MAX_KEYS), Line2D([], [], ls="None")
    return list(keys.items())[:_MAX_KEYS] + [rest] * (len(keys) > _MAX_KEYS)


def _legend(owner: Any, keys: Mapping[str, Key], **look: Any) -> Legend:
    """A legend in which an entry may have several swatches, side by side."""
    swatches = max(len(key) if isinstance(key, tuple) else 1 for key in keys.values())
    look["handler_map"] = {tuple: HandlerTuple(ndivide=None, pad=0.15)}
    return owner.legend(keys.values(), keys, handlelength=max(1.6, 0.8 * swatches), **look)
