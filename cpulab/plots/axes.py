"""Scales and ticks."""

import math
from functools import lru_cache, partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Formatter, Locator, MaxNLocator, NullLocator

from cpulab.plots.style import LINE_HEIGHT
from cpulab.text.language import tr

_UNITS = ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (2e4, 1e3, "k"))  # the axis's least reach, and a unit
# The ticks within a decade, from the most to the fewest.
_LOG_STEPS = ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


class _RoundTicks(Locator):
    """Round values, as many as the axis has room for."""

    def __init__(self, base: int, whole: bool) -> None:
        self.base, self.whole = base, whole

    def __call__(self) -> list[float]:
        assert self.axis is not None
        room, view = self.axis.get_tick_space(), sorted(self.axis.get_view_interval())
        ticks = partial(_round_values, *view, base=self.base, whole=self.whole)
        if isinstance(self.axis, XAxis):  # matplotlib reckons with four characters and a space
            labels = self.axis.get_major_formatter().format_ticks(ticks(room))
            room = room * 5 // (max(4, *map(len, labels)) + 1)
        return ticks(room)


@lru_cache  # matplotlib asks dozens of times for each picture
def _round_values(low: float, high: float, room: int, base: int, whole: bool) -> list[float]:
    """Powers of `base`, with steps between them if there is room; even steps if none will do."""
    if base:
        most = max(3, room)
        first, last = (math.floor(math.log(end, base)) for end in (low, high))
        for steps in _LOG_STEPS if base == 10 else ((1,),):
            candidates = np.outer(float(base) ** np.arange(first, last + 1), steps).ravel()
            ticks = [value for value in candidates if low <= value <= high]
            if len(ticks) <= most:
                break
        if len(ticks) > 1:
            return ticks[:: math.ceil(len(ticks) / most)]
    even = MaxNLocator(np.clip(room, 2, 9), steps=[1, 2, 5, 10], integer=whole)
    return list(even.tick_values(low, high))


class _ShortTicks(Formatter):
    """0.25, 1,000, 20k, 1.5M: in the unit that suits the whole axis, if it is linear."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert isinstance(self.axis, Axis)
        reach = max(map(abs, self.axis.get_view_interval()))
        size = abs(x) if self.axis.get_scale() == "log" or x == 0 else reach
        fitting = ((unit, text) for least, unit, text in _UNITS if reach >= least and size >= unit)
        unit, suffix = next(fitting, (1, ""))
        return f"{round(x / unit, 10) + 0.0:,g}{suffix}".replace("-", "−")


def scale(ax: Axes, which: str, log: bool | int = False, whole: bool = False) -> None:
    """Set up the "x" or "y" axis: linear, or logarithmic with `log` true or a base such as 2."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    if log:
        ax.set(**{f"{which}scale": "log"})
        axis.set_minor_locator(NullLocator())
    axis.set_major_locator(_RoundTicks(10 if log is True else log, whole))
    axis.set_major_formatter(_ShortTicks())
    axis.grid(True)


def name_rows(ax: Axes, names: list[str], row_height: float, offset: float = 0) -> str:
    """A note for the axis, if rows of this many inches cannot all be named; else empty."""
    text_lines = max(name.count("\n") + 1 for name in names)
    step = math.ceil(0.9 * LINE_HEIGHT * text_lines / row_height)
    ax.set_yticks(np.arange(len(names))[::step] + offset, names[::step])
    return tr("One row in {step} is named", step=step) if step > 1 else ""


def tick_names(figure: Figure) -> dict[Axis, list[str]]:
    """The names along each axis that has names, and not numbers."""
    return {
        axis: axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
        for axis in figure.findobj(Axis)
        if isinstance(axis.major.locator, FixedLocator) or axis.units
    }
