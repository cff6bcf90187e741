"""The artists of a finished figure, for restyling, checking and exporting it."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator

from cpulab.plots.chart import Chart


class Parts:
    """A figure's artists, sorted by what they are for.

    artists: all of them, with the spare ticks that a later layout may use.
    named_axes: the axes whose ticks are names. Panels that share one are listed once.
    drawn_texts: the texts that show, less the ticks beyond an axis's limits.
    free_texts: those that neither an axis nor the chart's own heading writes anew.
    """

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.axes = [axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)]
        distinct = {id(axis.major): axis for axis in self.axes}.values()
        self.named_axes = [
            axis for axis in distinct if isinstance(axis.major.locator, FixedLocator) or axis.units
        ]
        found = figure.findobj()
        ticks = [tick for axis in self.axes for tick in (*axis.majorTicks, *axis.minorTicks)]
        self.artists = list(dict.fromkeys(found + _within(ticks)))
        self.texts = [artist for artist in self.artists if isinstance(artist, Text)]
        for text in self.texts:
            self.artists += filter(
                None, (text.get_bbox_patch(), getattr(text, "arrow_patch", None))
            )
        written = [text for text in self.texts if text.get_text().strip()]
        rewritten = set(_within([*ticks, *getattr(figure, "captions", [])]))
        self.free_texts = [text for text in written if text not in rewritten]
        in_view = [tick for axis in self.axes for tick in _ticks_in_view(axis)]
        spare = set(_within(ticks)) - set(_within(in_view))
        self.drawn_texts = [text for text in written if text.get_visible() and text not in spare]

    def words(self) -> list[str]:
        """Every text but the numbers along the axes."""
        chart = self.figure
        headings = [*chart.words.values(), *chart.keys] if isinstance(chart, Chart) else []
        names = [name for axis in self.named_axes for name in tick_names(axis)]
        return [*headings, *(text.get_text() for text in self.free_texts), *names]


def marks(ax: Axes) -> list[Artist]:
    """The lines, bars, points and cells of one panel."""
    return [*ax.lines, *ax.patches, *ax.collections, *ax.images]


def tick_names(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))


def _within(owners: Sequence[Artist]) -> list[Artist]:
    return [artist for owner in owners for artist in owner.findobj()]


def _ticks_in_view(axis: Axis) -> list[Artist]:
    low, high = sorted(axis.get_view_interval())
    return [tick for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]
