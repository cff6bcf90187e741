"""Putting a finished figure into a style, a language and a width.

Working on the finished figure reaches what was drawn by hand as well as cpulab's own marks.
"""

import copy
import re
from contextvars import copy_context

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axis import Axis, XAxis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text

from cpulab.plots.audit import words
from cpulab.plots.axes import tick_names
from cpulab.plots.chart import Chart
from cpulab.plots.dark import darken
from cpulab.plots.style import font_families, styled
from cpulab.plots.text import line_share
from cpulab.text.appearance import current, translated, translated_data

_CJK = re.compile("[\\u3040-\\u9fff\\uac00-\\ud7af]")
_SLIDE_WIDTH = 10.0  # inches
_SLIDE_SHAPE = 9 / 16
_SLIDE_SCALE = 1.4
_SMALLEST_SCALE = 0.72  # tick labels of 6.5 points


@styled()
def restyled(figure: Figure, width: float | None = None) -> Figure:
    """A copy in the style and language in use, or the figure itself if nothing would change."""
    style, lang = current()
    on_slide = style == "slides"
    normal = _SLIDE_WIDTH if on_slide else figure.get_figwidth()
    width = width or normal
    # What was not drawn in cpulab's style has no font for Chinese.
    needs_font = lang != "en" or any(map(_CJK.search, words(figure)))
    if (style, width) == ("paper", normal) and not needs_font:
        return figure
    stretch, share = width / figure.get_figwidth(), width / normal
    # On paper, type keeps its size as far as there is room; a slide is enlarged as a whole.
    scale = _SLIDE_SCALE * share if on_slide else np.clip(share, _SMALLEST_SCALE, 1)
    figure = _copy(figure)
    figure.set_size_inches(figure.get_size_inches() * stretch)
    for text in figure.findobj(Text) if needs_font else ():
        text.set_fontfamily(font_families())
    lines_before = _lines_per_row(figure)
    copy_context().run(_rewrite, figure, stretch / scale)
    if scale != 1:
        _enlarge(figure, scale, stretch)
    if isinstance(figure, Chart):
        figure.body_height *= scale * max(1, (_lines_per_row(figure) + 0.7) / (lines_before + 0.7))
        if on_slide:  # curves can be drawn flatter to fit; named rows need their room
            figure.body_height *= 0.85 if lines_before or len(figure.axes) > 1 else 0.55
        figure.arrange(translated_data, scale, on_slide * width * _SLIDE_SHAPE)
    if style == "dark":
        darken(figure)
    return figure


def _copy(original: Figure) -> Figure:
    """A copy that pyplot does not manage, and in which `findobj` reaches every tick."""
    # An axis's categories are shared: they hold a counter, which Python 3.14 cannot copy.
    shared = {id(axis.units): axis.units for axis in original.findobj(Axis)}
    figure = copy.deepcopy(original, shared)
    plt.close(figure)  # pyplot adopts the copy of a figure that it manages
    FigureCanvasAgg(figure)
    figure.set_dpi(original.dpi)  # copying and closing both forget a changed resolution
    for axis in figure.findobj(Axis):  # spare ticks are made again, to look like the first
        del axis.majorTicks[len(axis.get_major_ticks()) or 1 :]
    return figure


def _rewrite(figure: Figure, share: float) -> None:
    """Write each text again, in the language in use and in this share of its line's length."""
    line_share.set(share)
    labels = {axis.label for axis in figure.findobj(Axis)}
    for text in figure.findobj(Text):
        text.set_text((translated if text in labels else translated_data)(text.get_text()))
    for axis, names in tick_names(figure).items():
        # Names wrap later: a row's second line makes every row taller, and columns' names shrink.
        line_share.set(min(1, 1.12 * share) if isinstance(axis, YAxis) else 1)
        axis.set_ticks(axis.get_majorticklocs(), list(map(translated_data, names)))


def _enlarge(figure: Figure, scale: float, stretch: float) -> None:
    """Scale type and lines, in a figure that is now `stretch` times as wide."""
    sizes = {axis: axis.majorTicks[0].label1.get_fontsize() for axis in figure.findobj(Axis)}
    for text in figure.findobj(Text):
        text.set_fontsize(float(text.get_fontsize()) * scale)
        if isinstance(text, Annotation) and text.anncoords == "offset points":
            text.set(position=np.multiply(text.get_position(), scale))
    for line in figure.findobj(Line2D):
        line.set(linewidth=line.get_linewidth() * scale, ms=line.get_markersize() * scale)
    named = tick_names(figure)
    for axis, size in sizes.items():
        # The names of columns have only their column's width, of which larger row names take some.
        names_columns = axis in named and isinstance(axis, XAxis)
        factor = min(scale, 0.9 * stretch) if names_columns else scale
        axis.set_tick_params(labelsize=float(size) * factor)


def _lines_per_row(figure: Figure) -> int:
    """The lines of text in the longest name of a row; 0 if the figure names no rows."""
    rows = (names for axis, names in tick_names(figure).items() if isinstance(axis, YAxis))
    return max((name.count("\n") + 1 for names in rows for name in names), default=0)
