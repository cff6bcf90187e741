"""Scales and ticks."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from cpulab.plots.style import LINE_HEIGHT
from cpulab.text import numbers
from cpulab.text.language import tr

_UNITS = ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (2e4, 1e3, "k"))  # the axis's least reach, and a unit
# The ticks within a decade, from the most to the fewest.
_LOG_STEPS = ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))


class _RoundTicks(MaxNLocator):
    """Round values on a linear axis; fewer of them along x when their labels are long."""

    _asked: tuple[float, ...] = ()

    def __call__(self) -> Any:
        # matplotlib asks dozens of times for each picture.
        assert isinstance(self.axis, Axis)
        asked = (self.axis.get_tick_space(), *self.axis.get_view_interval())
        if asked != self._asked:
            self._asked, self._ticks = asked, self._find(asked[0])
        return self._ticks

    def _find(self, room: int) -> Any:
        self.set_params(nbins=np.clip(room, 2, 9))
        if isinstance(self.axis, XAxis):
            labels = self.axis.get_major_formatter().format_ticks(list(super().__call__()))
            self.set_params(nbins=np.clip(room * 4 // max(4, *map(len, labels)), 2, 9))
        return super().__call__()


class _RoundLogTicks(Locator):
    """Round values on a log axis, as many as it has room for, also within a single decade."""

    def __init__(self, base: int) -> None:
        self.base = base

    def __call__(self) -> list[float]:
        assert self.axis is not None
        low, high = sorted(self.axis.get_view_interval())
        # matplotlib reckons with labels of three characters, and "512 KiB" has seven.
        room = max(3, int(self.axis.get_tick_space() * (0.65 if self.base == 2 else 1)))
        first, last = (math.floor(math.log(end, self.base)) for end in (low, high))
        for steps in _LOG_STEPS if self.base == 10 else ((1,),):
            candidates = np.outer(float(self.base) ** np.arange(first, last + 1), steps).ravel()
            ticks = [value for value in candidates if low <= value <= high]
            if len(ticks) <= room:
                break
        if len(ticks) < 2:
            return list(MaxNLocator(4).tick_values(low, high))
        return ticks[:: math.ceil(len(ticks) / room)]


class _ShortTicks(Formatter):
    """0.25, 1,000, 20k, 1.5M: in the unit that suits the whole axis, or each tick's own."""

    def __init__(self, own_units: bool) -> None:
        self.own_units = own_units

    def __call__(self, x: float, pos: int | None = None) -> str:
        assert self.axis is not None
        reach = max(map(abs, self.axis.get_view_interval()))
        size = abs(x) if self.own_units or x == 0 else reach
        fitting = ((unit, text) for least, unit, text in _UNITS if reach >= least and size >= unit)
        unit, suffix = next(fitting, (1, ""))
        return f"{round(x / unit, 10) + 0.0:,g}{suffix}".replace("-", "−")


def scale(ax: Axes, which: str, log: bool | int = False, whole: bool = False) -> None:
    """Set up the "x" or "y" axis: linear, or logarithmic with `log` true or a base such as 2."""
    axis = ax.xaxis if which == "x" else ax.yaxis
    if log:
        base = 10 if log is True else log
        ax.set(**{f"{which}scale": "log"})
        axis.set_major_locator(_RoundLogTicks(base))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(_RoundTicks(steps=[1, 2, 5, 10], integer=whole))
    axis.set_major_formatter(_ShortTicks(own_units=bool(log)))
    axis.grid(True)


def name_rows(ax: Axes, names: list[str], row_height: float, offset: float = 0) -> str:
    """A note for the axis, if rows of this many inches cannot all be named; else empty."""
    text_lines = max(name.count("\n") + 1 for name in names)
    step = math.ceil(0.9 * LINE_HEIGHT * text_lines / row_height)
    ax.set_yticks(np.arange(len(names))[::step] + offset, names[::step])
    return tr("One row in {step} is named", step=step) if step > 1 else ""


def size_label(mib: float, _position: object = None) -> str:
    return numbers.size(mib * 2**20)
