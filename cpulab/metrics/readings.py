"""perf's readings, arranged so that any two counters can be summed over the same stretches."""

import numpy as np
import pandas as pd

from cpulab.data.rows import RUN, distinct
from cpulab.metrics.events import TIMERS, Event, identify
from cpulab.results import grouped

CORRUPT_SHARE_PCT = 101  # a counter cannot run for longer than it is enabled; 1 is for rounding

_SECONDS_PER = {"msec": 1e-3, "ms": 1e-3, "us": 1e-6, "usec": 1e-6, "ns": 1e-9, "nsec": 1e-9}
_CPU_LOCATION = r"(CPU|S|N)-?\d+(-(D|C|CLS|L\d-ID)-?\d+)*"
_NO_COUNTS = pd.DataFrame(columns=["cell", "window", "value", "running_pct", "line"], dtype="int64")


class Readings:
    """Each counter's figures in each of the `windows`; null where it has no reading.

    A period is a run, or one of its intervals, in one cgroup. It has a window for each type of core
    and set of modifiers, as their counts must not be mixed. A cell is one interval on one CPU.
    """

    def __init__(self, stat: pd.DataFrame, *, intervals: bool) -> None:
        stat = stat.assign(run_id=distinct(stat, RUN)[1])
        is_wanted = stat["time_s"].notna()
        if not intervals:  # the rows that `-I --summary` adds have no stamp, and repeat the others
            is_wanted |= ~is_wanted.groupby(stat["run_id"]).transform("any")
        stat = stat if is_wanted.all() else stat[is_wanted]
        _, step = distinct(stat, ["run_id", "cgroup", "time_s"])
        periods, period = _periods(stat[~pd.Series(step).duplicated().to_numpy()], intervals)
        places = stat["location"].cat
        cell = step * (len(places.categories) + 1) + places.codes
        counts = _by_event(stat.assign(period=period[step], cell=cell))

        domains = sorted({("", ""), *(event[1:] for event in counts)})
        self._counts: dict[str, pd.DataFrame] = {}
        for position, domain in enumerate(domains):
            for event, rows in counts.items():
                if event[1:] == domain or event.counter in TIMERS:
                    ids = rows[["cell", "period"]] * len(domains) + position
                    rows = rows.assign(cell=ids["cell"], window=ids["period"])
                    self._counts[event.counter] = pd.concat([self._counts.get(event.counter), rows])
        labels = pd.DataFrame(domains, columns=["pmu", "modifiers"]).replace("", np.nan)
        self.windows = periods.merge(labels.astype("str"), "cross")

    def total(self, counter: str) -> pd.Series:
        """The counter's sum; seconds for a timer."""
        rows = self._counts.get(counter, _NO_COUNTS)
        return self._sum(rows["window"], rows["value"])

    def ratio(self, numerator: str, denominator: str) -> pd.Series:
        """One counter over another, using only the cells in which both were counted."""
        above, below = (self._counts.get(name, _NO_COUNTS) for name in (numerator, denominator))
        paired = pd.Index(below["cell"]).get_indexer(above["cell"])
        both = paired >= 0
        window = above["window"].to_numpy()[both]
        divisor = self._sum(window, below["value"].to_numpy()[paired[both]])
        return self._sum(window, above["value"].to_numpy()[both]) / divisor.where(divisor > 0)

    def running_pcts(self) -> pd.DataFrame:
        """Each hardware counter's mean share of the time. perf prints none if it ran always."""
        shares = {
            counter: rows["running_pct"].fillna(100).groupby(rows["window"]).mean()
            for counter, rows in self._counts.items()
            if counter not in TIMERS
        }
        return pd.DataFrame(shares, self.windows.index, dtype="float64")

    def line(self, counter: str) -> pd.Series:
        """The line of the counter's first reading."""
        return self._counts.get(counter, _NO_COUNTS).groupby("window")["line"].min()

    def _sum(self, window: pd.Series | np.ndarray, values: pd.Series | np.ndarray) -> pd.Series:
        size = len(self.windows)
        is_counted = np.bincount(window, minlength=size) > 0
        return pd.Series(np.where(is_counted, np.bincount(window, values, size), np.nan))


def _periods(steps: pd.DataFrame, intervals: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """One row a period, with the seconds that its time stamps span, and the period of each step."""
    _, series = distinct(steps, ["run_id", "cgroup"])
    length = steps["time_s"].groupby(series).diff()
    usual = length.groupby(series).transform("median")
    # An excerpt's first stamp counts from the start of the run, not from the interval before it.
    length = length.fillna(steps["time_s"].mask(steps["time_s"] > 1.5 * usual, usual))
    period = np.arange(len(steps)) if intervals else series
    steps = steps[[*RUN, "cgroup", "time_s", "line"]].assign(
        period=period,
        stamped_s=length.groupby(period).transform("sum", min_count=1),
        per_cpu=steps["location"].astype("str").str.fullmatch(_CPU_LOCATION),
    )
    return steps.drop_duplicates("period"), period


def _by_event(stat: pd.DataFrame) -> dict[Event, pd.DataFrame]:
    """The usable readings of each known event. Of one asked for twice, they are the first."""
    is_usable = stat["value"].notna() & ~(stat["running_pct"] > CORRUPT_SHARE_PCT)
    columns = ["run_id", "period", "cell", "value", "unit", "running_pct", "line"]
    counts = {}
    for event, names in grouped(stat["event"].cat.categories, identify).items():
        if event:
            rows = stat.loc[is_usable & stat["event"].isin(names), columns].drop_duplicates("cell")
            if event.counter in TIMERS:
                rows["value"] *= _seconds_per_count(event.counter, rows)
            counts[event] = rows
    return counts


def _seconds_per_count(timer: str, rows: pd.DataFrame) -> pd.Series:
    """A timer with no unit is in nanoseconds, except for the clocks of old versions.

    Those are in milliseconds with six decimals, so a run of large whole numbers is not one of them.
    """
    runs = rows.assign(fraction=rows["value"] % 1).groupby("run_id")
    fraction, largest = runs["fraction"].transform("max"), runs["value"].transform("max")
    is_large = (largest >= 1e7) | ((largest >= 1e5) & (largest % 1000 > 0))
    is_old = timer.endswith("clock") & ((fraction > 0) | ~is_large)
    stated = rows["unit"].map(_SECONDS_PER).astype("float64")
    return stated.where(rows["unit"].notna(), np.where(is_old, 1e-3, 1e-9))
