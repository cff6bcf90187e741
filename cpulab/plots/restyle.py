"""Putting a finished figure into a style, a language and a width.

Working on the finished figure reaches what was drawn by hand as well as cpulab's own marks.
"""

import copy
import re

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cbook import flatten
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedFormatter, FixedLocator

from cpulab.plots.chart import WIDTH, Chart
from cpulab.plots.dark import darken
from cpulab.plots.parts import Parts, marks, tick_names
from cpulab.plots.style import font_families, styled
from cpulab.plots.text import wrap
from cpulab.text.appearance import current, translated, translated_data

_CJK = re.compile("[\\u3040-\\u9fff\\uac00-\\ud7af]")
_SLIDE_WIDTH = 10.0  # inches
_SLIDE_SHAPE = 9 / 16
_SLIDE_SCALE = 1.4
_SMALLEST_SCALE = 0.72  # tick labels of 6.5 points


def restyled(figure: Figure, width: float | None = None) -> Figure:
    """A copy in the style and language in use, or the figure itself if nothing would change."""
    style, lang = current()
    on_slide = style == "slides"
    normal = _SLIDE_WIDTH if on_slide else figure.get_figwidth()
    width = width or normal
    # A figure that was not drawn in cpulab's style has no font for Chinese names.
    words = [] if isinstance(figure, Chart) else Parts(figure).words()
    needs_font = lang != "en" or any(map(_CJK.search, words))
    if (style, width) == ("paper", normal) and not needs_font:
        return figure
    dpi, stretch = figure.dpi, width / figure.get_figwidth()
    # An axis's categories are shared: they hold a counter, which Python 3.14 cannot copy.
    units = [axis.units for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)]
    figure = copy.deepcopy(figure, {id(own): own for own in units})
    plt.close(figure)  # pyplot adopts the copy of a figure that it manages
    FigureCanvasAgg(figure)
    figure.set_dpi(dpi)  # copying and closing both forget a changed resolution
    # On paper, type keeps its size as far as there is room; a slide is enlarged as a whole.
    scale = (
        _SLIDE_SCALE * width / normal if on_slide else np.clip(width / normal, _SMALLEST_SCALE, 1)
    )
    figure.set_size_inches(width, figure.get_figheight() * stretch)
    with styled():
        parts = Parts(figure)
        if needs_font:
            _translate(parts)
        if scale != 1:
            _enlarge(parts, scale, stretch)
        if isinstance(figure, Chart):
            named_rows = [axis for axis in parts.named_axes if isinstance(axis, YAxis)]
            _arrange(figure, named_rows, scale, on_slide)
    if style == "dark":
        darken(Parts(figure).artists)
    return figure


def _translate(parts: Parts) -> None:
    labels = {axis.label for axis in parts.axes}
    for text in parts.free_texts:
        text.set_text((translated if text in labels else translated_data)(text.get_text()))
    for axis in parts.named_axes:
        _rename_ticks(axis, [translated_data(name) for name in tick_names(axis)])
    for text in parts.texts:
        text.set_fontfamily(font_families())


def _enlarge(parts: Parts, scale: float, stretch: float) -> None:
    """Scale type and marks, in a figure that is now `stretch` times as wide."""
    for text in parts.free_texts:
        text.set(fontsize=float(text.get_fontsize()) * scale)
        if isinstance(text, Annotation) and text.anncoords == "offset points":
            text.set(position=tuple(np.multiply(text.get_position(), scale)))
    for axis in parts.axes:
        # The names of columns have only their column's width, of which larger row names take some.
        names_columns = axis in parts.named_axes and isinstance(axis, XAxis)
        factor = min(scale, 0.9 * stretch) if names_columns else scale
        axis.set_tick_params(labelsize=float(axis.majorTicks[0].label1.get_fontsize()) * factor)
    figure = parts.figure
    keys = list(figure.keys.values()) if isinstance(figure, Chart) else []
    for mark in set(flatten([keys, *map(marks, figure.axes)])):
        if isinstance(mark, Line2D):
            mark.set(linewidth=mark.get_linewidth() * scale, ms=mark.get_markersize() * scale)


def _arrange(chart: Chart, named_rows: list[YAxis], scale: float, on_slide: bool) -> None:
    """Fit a chart's words and panels to its new width."""
    width = chart.get_figwidth()
    body = chart.body_height * scale
    if scale / width > 1.01 / WIDTH:  # less room for each letter than it was drawn with
        body *= _rewrap(chart, named_rows)
    # Curves can be drawn flatter to fit a slide; named rows need their room.
    min_body = body * (0.85 if named_rows or len(chart.axes) > 1 else 0.55)
    chart.arrange(
        translated_data, scale, min_body if on_slide else body, on_slide * width * _SLIDE_SHAPE
    )


def _rewrap(chart: Chart, named_rows: list[YAxis]) -> float:
    """The factor by which the rows must grow, after long labels are wrapped to the new width."""

    def rewrapped(words: str, like: Text, share: float) -> str:
        size, weight = float(like.get_fontsize()), str(like.get_fontweight())
        return wrap(words.replace(r"\$", "$"), chart.get_figwidth() * share, size, weight)

    growth = 1.0
    for axis in named_rows:
        old = tick_names(axis)
        new = [rewrapped(name, axis.majorTicks[0].label1, 0.38 / len(named_rows)) for name in old]
        _rename_ticks(axis, new)
        before, after = (max((n.count("\n") for n in names), default=0) for names in (old, new))
        growth = max(growth, (after + 1.7) / (before + 1.7))
    for ax in chart.axes:
        spec = ax.get_subplotspec()
        share = (0.6 if named_rows else 0.8) / (spec.get_gridspec().ncols if spec else 1)
        headings = (child for child in ax.get_children() if child not in ax.texts)
        for text in (ax.xaxis.label, *headings):
            if isinstance(text, Text) and text.get_text():
                text.set(text=rewrapped(text.get_text(), text, share))
    return growth


def _rename_ticks(axis: Axis, names: list[str]) -> None:
    axis.set_major_locator(FixedLocator(list(axis.get_majorticklocs())))
    axis.set_major_formatter(FixedFormatter(names))
