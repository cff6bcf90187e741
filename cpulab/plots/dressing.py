"""Putting a finished figure into a style and a language for as long as it takes to render it.

Working on the finished figure reaches what was drawn by hand as well as cpulab's own marks.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FixedFormatter, FixedLocator

from cpulab.plots.appearance import current, translated
from cpulab.plots.chart import Chart
from cpulab.plots.style import font_families


@contextmanager
def dressed(figure: Figure) -> Iterator[None]:
    """The figure in the style and language in use; afterwards it is as it was."""
    with ExitStack() as undo:
        if current().lang != "en":
            _translate(figure, undo)
        yield


def words_of(figure: Figure) -> list[str]:
    """Every text of a figure but the numbers along its axes."""
    headings = [*figure.words.values(), *figure.keys] if isinstance(figure, Chart) else []
    names = [name for axis in _naming_axes(figure) for name in _tick_names(axis)]
    return [*headings, *(text.get_text() for text in _free_texts(figure)), *names]


def _translate(figure: Figure, undo: ExitStack) -> None:
    for text in _free_texts(figure):
        _change(undo, text, text=translated(text.get_text()), fontfamily=font_families())
    for axis in _naming_axes(figure):
        undo.callback(axis.set_major_formatter, axis.get_major_formatter())
        axis.set_major_formatter(FixedFormatter([translated(name) for name in _tick_names(axis)]))
        for label in axis.get_ticklabels():
            _change(undo, label, fontfamily=font_families())
    if isinstance(figure, Chart):
        undo.callback(figure.arrange)
        figure.arrange(translated)


def _change(undo: ExitStack, artist: Any, **properties: Any) -> None:
    for name, value in properties.items():
        setter = getattr(artist, f"set_{name}")
        undo.callback(setter, getattr(artist, f"get_{name}")())
        setter(value)


def _free_texts(figure: Figure) -> list[Text]:
    """The texts that neither an axis nor the chart's own heading writes anew."""
    ticks = (t for ax in figure.axes for a in (ax.xaxis, ax.yaxis) for t in a.majorTicks)
    owners = [*ticks, *(figure.furniture if isinstance(figure, Chart) else [])]
    rewritten = {text for owner in owners for text in owner.findobj(Text)}
    return [text for text in figure.findobj(Text) if text.get_text() and text not in rewritten]


def _naming_axes(figure: Figure) -> list[Axis]:
    """The axes whose ticks are names. Panels that share one are listed once."""
    axes = {id(axis.major): axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)}
    return [
        axis
        for axis in axes.values()
        if isinstance(axis.get_major_locator(), FixedLocator) or axis.units is not None
    ]


def _tick_names(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
