"""perf's readings, arranged so that any two counters can be summed over the same stretches."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cpulab.data.rows import RUN, distinct
from cpulab.metrics.events import TIMERS, Domain, Event, identify

CORRUPT_SHARE_PCT = 101  # a counter cannot run for longer than it is enabled; 1 is for rounding

_SECONDS_PER = {"msec": 1e-3, "ms": 1e-3, "us": 1e-6, "usec": 1e-6, "ns": 1e-9, "nsec": 1e-9}
_CPU_LOCATION = r"(CPU|S|N)-?\d+(-(D|C|CLS|L\d-ID)-?\d+)*"


class _Column(NamedTuple):
    """The readings of one counter. A cell is one interval on one CPU, socket or thread."""

    cell: np.ndarray
    window: np.ndarray
    value: np.ndarray
    running_pct: np.ndarray
    line: np.ndarray


class Readings:
    """Sums over windows. A window is a run, or one of its intervals, for one cgroup."""

    def __init__(self, stat: pd.DataFrame, *, intervals: bool) -> None:
        _, run = distinct(stat, RUN)
        timed = stat["time_s"].notna().to_numpy()
        # The rows that `-I --summary` adds have no time stamp, and repeat the intervals.
        keep = timed if intervals else timed | ~np.isin(run, pd.unique(run[timed]))
        if not keep.all():
            stat, run = stat[keep], run[keep]
        keys = stat[["cgroup", "time_s"]].assign(run_id=run).reset_index(drop=True)
        steps, step = distinct(keys, ["run_id", "cgroup", "time_s"])
        first_row = np.flatnonzero(~pd.Series(step).duplicated())
        steps = steps.join(stat[[*RUN, "line", "location"]].iloc[first_row].reset_index(drop=True))
        self.windows, window_of_step = _windows(steps, intervals)

        locations = stat["location"].cat
        spread = step * (len(locations.categories) + 1) + locations.codes.to_numpy()
        cell, cells = pd.factorize(spread)
        self._cell_count = len(cells)
        self._columns = _columns(stat, cell, window_of_step[step], run)

    @property
    def domains(self) -> list[Domain]:
        """The domains of hardware count that occur, the plain one first."""
        return sorted({Domain(), *(event.domain for event in self._columns)})

    def counters(self, domain: Domain) -> list[str]:
        """The hardware counters that have readings of this domain."""
        return [c for c, its_domain in self._columns if its_domain == domain and c not in TIMERS]

    def total(self, counter: str, domain: Domain) -> pd.Series:
        """The counter's sum in each window; seconds for a timer; null where it has no reading."""
        column = self._column(counter, domain)
        return self._sum(column.window, column.value)

    def ratio(self, numerator: str, denominator: str, domain: Domain) -> pd.Series:
        """One counter over another, using only the cells in which both were counted."""
        above, below = self._column(numerator, domain), self._column(denominator, domain)
        by_cell = np.full(self._cell_count if len(above.cell) else 0, np.nan)
        if len(by_cell):
            by_cell[below.cell] = below.value
        paired = by_cell[above.cell]
        both = ~np.isnan(paired)
        divisor = self._sum(above.window[both], paired[both])
        return self._sum(above.window[both], above.value[both]) / divisor.where(divisor > 0)

    def running_pct(self, counter: str, domain: Domain) -> pd.Series:
        """The counter's mean share of the time. perf prints none for a counter that ran always."""
        column = self._column(counter, domain)
        shares = self._sum(column.window, np.nan_to_num(column.running_pct, nan=100))
        return shares / self._sum(column.window, np.ones(len(column.window)))

    def line(self, counter: str, domain: Domain) -> pd.Series:
        """The line of the counter's first reading in each window."""
        column = self._column(counter, domain)
        return pd.Series(column.line).groupby(column.window).min().reindex(self.windows.index)

    def _column(self, counter: str, domain: Domain) -> _Column:
        event = Event(counter) if counter in TIMERS else Event(counter, domain)
        return self._columns.get(event) or _Column(*[np.empty(0, "int64")] * 5)

    def _sum(self, window: np.ndarray, values: np.ndarray) -> pd.Series:
        size = len(self.windows)
        sums = pd.Series(np.bincount(window, values, size), dtype="float64")
        return sums.where(np.bincount(window, minlength=size) > 0)


def _windows(steps: pd.DataFrame, intervals: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """One row a window, with the seconds that its time stamps span, and the window of each step."""
    series = [steps["run_id"], steps["cgroup"]]
    length = steps["time_s"].groupby(series, dropna=False).diff()
    usual = length.groupby(series, dropna=False).transform("median")
    # An excerpt's first stamp counts from the start of the run, not from the interval before it.
    opening = steps["time_s"].mask(steps["time_s"] > 1.5 * usual, usual)
    steps = steps.assign(
        stamped_s=length.fillna(opening),
        per_cpu=steps["location"].astype("str").str.fullmatch(_CPU_LOCATION),
    )
    columns = [*RUN, "cgroup", "time_s", "line", "stamped_s", "per_cpu"]
    if intervals:
        return steps[columns], np.arange(len(steps))
    _, window = distinct(steps, ["run_id", "cgroup"])
    steps["stamped_s"] = steps["stamped_s"].groupby(window).transform("sum", min_count=1)
    return steps.loc[~pd.Series(window).duplicated(), columns].reset_index(drop=True), window


def _columns(
    stat: pd.DataFrame, cell: np.ndarray, window: np.ndarray, run: np.ndarray
) -> dict[Event, _Column]:
    codes_of: dict[Event, list[int]] = {}
    for code, printed in enumerate(stat["event"].cat.categories):
        if event := identify(printed):
            codes_of.setdefault(event, []).append(code)

    codes, line = stat["event"].cat.codes.to_numpy(), stat["line"].to_numpy()
    value, share = stat["value"].to_numpy(), stat["running_pct"].to_numpy()
    usable = ~np.isnan(value) & ~(share > CORRUPT_SHARE_PCT)
    columns = {}
    for event, spellings in codes_of.items():
        rows = np.flatnonzero(np.isin(codes, spellings) & usable)
        rows = rows[~pd.Series(cell[rows]).duplicated().to_numpy()]  # an event asked for twice
        scale: np.ndarray | int = 1
        if event.counter in TIMERS:
            scale = _seconds_per_count(event, stat["unit"].iloc[rows], value[rows], run[rows])
        columns[event] = _Column(
            cell[rows], window[rows], value[rows] * scale, share[rows], line[rows]
        )
    return columns


def _seconds_per_count(
    event: Event, units: pd.Series, values: np.ndarray, run: np.ndarray
) -> np.ndarray:
    """A timer with no unit is in nanoseconds, except for the clocks of old versions.

    Those are in milliseconds with six decimals, so a run of large whole numbers is not one of them.
    """
    unstated = np.full(len(values), 1e-9)
    if event.counter.endswith("clock"):
        of_run = pd.DataFrame({"fraction": values % 1, "value": values}).groupby(run)
        fraction, largest = of_run.transform("max").to_numpy().T
        is_large = (largest >= 1e7) | ((largest >= 1e5) & (largest % 1000 > 0))
        unstated[(fraction > 0) | ~is_large] = 1e-3
    scales = np.array([*(_SECONDS_PER.get(unit, np.nan) for unit in units.cat.categories), 0])
    return np.where(units.isna(), unstated, scales[units.cat.codes.to_numpy()])
