"""The page that a chart is drawn on: title, legend, panels and source line."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D

from cpulab.plots.style import INK, MUTED, styled
from cpulab.plots.text import plain, row_labels, wrap
from cpulab.text.language import join, tr

WIDTH = 8.5  # inches: a blog's column, or most of a slide
PAGE_HEIGHT = 9.5  # inches for a chart's panels: with its words, a page
_MAX_SWATCHES = 4  # of one key, where its marks come in several colours
_MAX_KEYS = 24
_MIN_PANEL = 1.6
_MARGIN = 0.12
_GAP = 0.09

Key = Artist | tuple[Artist, ...]


class _Panel(Axes):
    """Axes whose title, when it is set by hand, looks like a panel's heading."""

    @styled()
    def set_title(self, *args: Any, **kwargs: Any) -> Any:
        return super().set_title(*args, **kwargs)


class Chart(Figure):
    """A figure that grows to hold its words, so that they never squeeze or cover the data."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.words = {"title": "", "subtitle": "", "source": ""}
        self.keys: dict[str, Key] = {}
        self.body_height = self.get_figheight()
        self.captions: list[Artist] = []  # the texts and the legend that `arrange` made

    @styled()
    def arrange(
        self,
        translate: Callable[[str], str] = str,
        scale: float = 1,
        body_height: float | None = None,
        min_height: float = 0,
    ) -> None:
        """Stack title, subtitle and legend above the panels, and the source line below.

        `translate` is applied to the words, and `scale` enlarges them. By default the panels keep
        the height that they were made with.
        """
        # Not `artist.remove()`: in a copy of the chart, that would empty the original's lists.
        self.texts[:] = [text for text in self.texts if text not in self.captions]
        self.legends[:] = [legend for legend in self.legends if legend not in self.captions]
        above = [
            self._paragraph(translate(self.words["title"]), 13 * scale, INK, "bold"),
            self._paragraph(translate(self.words["subtitle"]), 9.5 * scale, MUTED),
            self._fitted_legend(translate, 9 * scale),
        ]
        below = self._paragraph(translate(self.words["source"]), 7.5 * scale, MUTED)
        header = [(artist, self._height(artist) + _GAP * scale) for artist in above if artist]
        footer = self._height(below) + _MARGIN if below else 0
        words = footer + sum(height for _, height in header) + _MARGIN
        self.set_figheight(max(min_height, round(words + (body_height or self.body_height), 1)))
        top = self.get_figheight() - _MARGIN
        for artist, height in header:
            self._place(artist, top)
            top -= height
        if below:
            self._place(below, footer - _MARGIN / 3)
        self.captions = [artist for artist in (*above, below) if artist]
        body = (0, footer / self.get_figheight(), 1, (top - footer) / self.get_figheight())
        self.set_layout_engine(ConstrainedLayoutEngine(rect=body))

    def _paragraph(self, words: str, size: float, colour: str, weight: str = "normal") -> Any:
        if not words:
            return None
        # Hinting widens text on screen by a few percent.
        text = wrap(words, self.get_figwidth() * 0.97 - 2 * _MARGIN, size, weight)
        return self.text(0, 0, text, size=size, color=colour, weight=weight, va="top")

    def _fitted_legend(self, translate: Callable[[str], str], size: float) -> Any:
        """The legend, in as many columns as fit."""
        room = self.get_figwidth() - 2 * _MARGIN

        def fitted(label: str) -> str:
            return wrap(translate(label), room - size / 12, size)

        for columns in range(min(len(self.keys), 6), 0, -1):
            legend = _legend(
                self, self.keys, fitted, ncols=columns, loc="upper left", fontsize=size
            )
            if columns == 1 or legend.get_window_extent().width <= room * self.dpi:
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


def panel_height(axes: Sequence[Axes]) -> float:
    """The inches that each row of these panels gets."""
    return figure_of(axes[0]).get_figheight() / len({ax.get_position().y0 for ax in axes})


def add_legend(ax: Axes, keys: Mapping[str, Key]) -> None:
    """A chart has one legend, under its title; on a user's own figure it goes with the Axes."""
    figure = figure_of(ax)
    if keys and isinstance(figure, Chart):
        figure.keys |= keys
        figure.arrange()
    elif keys:
        _legend(ax, keys, plain)


def flag_key(frame: pd.DataFrame, swatch: Callable[..., Artist], *looks: str) -> dict[str, Key]:
    """The legend's entry for all reasons in `_flag`: a `swatch` for each value of the `looks`."""
    doubtful = frame[frame["_flag"] != ""]
    distinct = doubtful[list(looks)].drop_duplicates().head(_MAX_SWATCHES).to_numpy()
    swatches = tuple(swatch(*look) for look in distinct)
    return {join("; ", doubtful["_flag"].unique()): swatches} if swatches else {}


def _legend(owner: Any, keys: Mapping[str, Key], fit: Callable[[str], str], **look: Any) -> Legend:
    """A legend in which an entry may have several swatches, side by side."""
    shown = dict(list(keys.items())[:_MAX_KEYS])
    if len(keys) > len(shown):
        shown[tr("and {count} more", count=len(keys) - len(shown))] = Line2D([], [], ls="None")
    swatches = max(len(key) if isinstance(key, tuple) else 1 for key in shown.values())
    return owner.legend(
        list(shown.values()),
        [fit(label) for label in shown],
        handler_map={tuple: HandlerTuple(ndivide=None, pad=0.15)},
        handlelength=max(1.6, 0.8 * swatches),
        **look,
    )


def facets(
    frame: pd.DataFrame, panel: str | None, ax: Axes | None, **grid: Any
) -> list[tuple[Axes, pd.DataFrame]]:
    """Each panel's Axes with its rows. `grid` holds the options of `panels`."""
    if panel is None:
        return [(ax or panels(1, height=grid["height"])[0], frame)]
    if ax is not None:
        raise ValueError("give either `panel`, which makes its own Axes, or `ax`")
    titles = row_labels(frame, panel)
    groups = [(title, frame[titles == title]) for title in titles.unique()]
    columns = min(len(groups), grid.pop("columns", None) or (2 if len(groups) == 4 else 3))
    axes = panels(len(groups), columns=columns, **grid)
    for axis, (title, _) in zip(axes, groups, strict=True):
        axis.set_title(wrap(str(title), (WIDTH - 2.3) / columns, 10, "bold"))
    return [(axis, rows) for axis, (_, rows) in zip(axes, groups, strict=True)]
