"""The page that a chart is drawn on: title, legend, panels and source line."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cpulab.plots.language import join
from cpulab.plots.style import INK, MUTED, styled
from cpulab.plots.text import plain, row_labels, wrap

WIDTH = 8.5  # inches: a blog's column, or most of a slide
_MARGIN = 0.12
_GAP = 0.09


class Chart(Figure):
    """A figure that grows to hold its words, so that they never squeeze or cover the data."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.words = {"title": "", "subtitle": "", "source": ""}
        self.keys: dict[str, Artist] = {}
        self._body_height = self.get_figheight()
        self.furniture: list[Artist] = []

    @styled()
    def arrange(self, say: Callable[[str], str] = str) -> None:
        """Stack title, subtitle and legend above the panels, and the source line below."""
        for artist in self.furniture:
            artist.remove()
        above = [
            self._paragraph(say(self.words["title"]), 13, INK, "bold"),
            self._paragraph(say(self.words["subtitle"]), 9.5, MUTED),
            self._key(say),
        ]
        below = self._paragraph(say(self.words["source"]), 7.5, MUTED)
        header = [(artist, self._height(artist) + _GAP) for artist in above if artist]
        footer = self._height(below) + _MARGIN if below else 0
        total = footer + self._body_height + sum(height for _, height in header) + _MARGIN
        self.set_figheight(round(total, 1))
        top = self.get_figheight() - _MARGIN
        for artist, height in header:
            self._place(artist, top)
            top -= height
        if below:
            self._place(below, footer - _MARGIN / 3)
        self.furniture = [artist for artist in (*above, below) if artist]
        body = (0, footer / self.get_figheight(), 1, (top - footer) / self.get_figheight())
        self.set_layout_engine(ConstrainedLayoutEngine(rect=body))

    def _paragraph(self, words: str, size: float, colour: str, weight: str = "normal") -> Any:
        if not words:
            return None
        # Hinting widens text on screen by a few percent.
        text = wrap(words, self.get_figwidth() * 0.94, size, weight)
        return self.text(0, 0, text, size=size, color=colour, weight=weight, va="top")

    def _key(self, say: Callable[[str], str]) -> Any:
        """The legend, in as many columns as fit."""
        handles, labels = list(self.keys.values()), [plain(say(label)) for label in self.keys]
        for columns in range(min(len(labels), 6), 0, -1):
            legend = self.legend(handles, labels, ncols=columns, loc="upper left")
            room = (self.get_figwidth() - 2 * _MARGIN) * self.dpi
            if columns == 1 or legend.get_window_extent().width <= room:
                return legend
            legend.remove()
        return None

    def _height(self, artist: Artist) -> float:
        return artist.get_window_extent().height / self.dpi

    def _place(self, artist: Any, top: float) -> None:
        corner = (_MARGIN / self.get_figwidth(), top / self.get_figheight())
        if artist in self.legends:
            artist.set_bbox_to_anchor(corner)
        else:
            artist.set_position(corner)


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
    size = (WIDTH, rows * height)
    chart = plt.figure(figsize=size, FigureClass=Chart, layout="constrained")
    axes = list(chart.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).flat)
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
    """Give a figure its finding as a title, what was measured as a subtitle, and a source line."""
    figure = figure_of(figure)
    given = {"title": title, "subtitle": subtitle, "source": source}
    if isinstance(figure, Chart):
        figure.words |= {part: text for part, text in given.items() if text is not None}
        figure.arrange()
        return figure
    if title or subtitle:
        figure.suptitle(plain(join("\n", (title, subtitle))), wrap=True)
    if source:
        figure.supxlabel(plain(source), size=7.5, color=MUTED, wrap=True)
    if any(given.values()) and figure.get_layout_engine() is None:
        figure.set_layout_engine("tight")
    return figure


def figure_of(thing: Figure | Axes) -> Figure:
    """The whole figure of a Figure, an Axes, or one of seaborn's grids."""
    return thing.figure.get_figure(root=True)


def add_legend(ax: Axes, keys: Mapping[str, Artist]) -> None:
    """A chart has one legend, under its title; on a user's own figure it goes with the Axes."""
    figure = figure_of(ax)
    if keys and isinstance(figure, Chart):
        figure.keys |= keys
        figure.arrange()
    elif keys:
        ax.legend(list(keys.values()), [plain(label) for label in keys])


def facets(
    frame: pd.DataFrame, panel: str | None, ax: Axes | None, **grid: Any
) -> list[tuple[Axes, pd.DataFrame]]:
    """Pair each panel's Axes with its rows. `grid` holds the options of `panels`."""
    if frame.empty:
        raise ValueError("there are no rows to draw")
    if panel is None:
        return [(ax or panels(1, height=grid["height"])[0], frame)]
    if ax is not None:
        raise ValueError("give either `panel`, which makes its own Axes, or `ax`")
    groups = list(frame.groupby(row_labels(frame, panel), sort=False))
    columns = min(len(groups), grid.pop("columns", None) or (2 if len(groups) == 4 else 3))
    axes = panels(len(groups), columns=columns, **grid)
    for axis, (title, _) in zip(axes, groups, strict=True):
        axis.set_title(wrap(str(title), (WIDTH - 2.3) / columns, 10, "bold"))
    return [(axis, rows) for axis, (_, rows) in zip(axes, groups, strict=True)]
