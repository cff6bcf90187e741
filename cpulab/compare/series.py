"""Interval logs as short time series: however long the log, a chart gets a few hundred points."""

import numpy as np
import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results.runs import with_first_rate
from cpulab.results.tools.registry import INTERVALS

MAX_POINTS = 240

_MIN_INTERVALS = 3
_KEYS = ["machine", "config", "source", "run", "table", "quantity"]
_PERF_QUANTITIES = {"ipc": "instructions per cycle", "busy_cpus": "busy CPUs"}


def intervals(data: Dataset) -> pd.DataFrame:
    """Each interval of each run, with the one `quantity` that says most about that run."""
    rates = (tool.interval_rates(data).assign(table=table) for table, tool in INTERVALS.items())
    parts = [part.rename(columns={"unit": "quantity"}) for part in rates]
    if data["perf_stat"]["time_s"].notna().any():
        perf = _first_domain(metrics.perf(data, intervals=True))
        derived = with_first_rate(perf, _PERF_QUANTITIES)
        derived = derived.dropna(subset="time_s").rename(columns={"unit": "quantity"})
        parts += [frame.assign(table="perf_stat") for frame in (derived, _counts(data, derived))]
    columns = [*_KEYS, "line", "time_s", "value"]
    text = dict.fromkeys(["machine", "config", "source", "table", "quantity"], "str")
    return pd.concat([part[columns].astype(text) for part in parts], ignore_index=True)


def summarise(series: pd.DataFrame) -> pd.DataFrame:
    """One row a run: how many intervals it has, their mean and extremes, and their variation."""
    runs = series.groupby(_KEYS, dropna=False, sort=False).agg(
        line=("line", "first"),
        intervals=("value", "size"),
        **{figure: ("value", figure) for figure in ("mean", "min", "max", "std")},
    )
    runs["cv_pct"] = 100 * runs.pop("std") / runs["mean"].where(runs["mean"] > 0)
    return runs[runs["intervals"] >= _MIN_INTERVALS].reset_index()


def least_steady(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs of the commonest quantity: each set-up's least steady first, and then the rest."""
    alike = runs[runs["quantity"] == runs["quantity"].mode()[0]]
    ranked = alike.sort_values("cv_pct", ascending=False, kind="stable")
    return ranked.loc[ranked.groupby("setup").cumcount().sort_values(kind="stable").index]


def thinned(run: pd.DataFrame) -> pd.DataFrame:
    """One run in at most `MAX_POINTS` steps. `low` and `high` keep a stall from averaging away."""
    step = np.arange(len(run)) * min(MAX_POINTS, len(run)) // len(run)
    run = run.assign(time_s=run["time_s"] - run["time_s"].min())  # an excerpt starts anywhere
    return run.groupby(step).agg(
        time_s=("time_s", "mean"),
        value=("value", "mean"),
        low=("value", "min"),
        high=("value", "max"),
    )


def _first_domain(rows: pd.DataFrame) -> pd.DataFrame:
    """A run's first type of core, modifiers and cgroup: a line through several would zigzag."""
    kind = rows.groupby([*RUN, "pmu", "modifiers", "cgroup"], dropna=False, sort=False).ngroup()
    return rows[kind == kind.groupby([rows[key] for key in RUN]).transform("first")]


def _counts(data: Dataset, derived: pd.DataFrame) -> pd.DataFrame:
    """For a run with no derived metric, its first event's count, summed over the CPUs."""
    stat = data["perf_stat"]
    runs = data["perf_runs"][RUN].merge(derived[RUN].drop_duplicates(), "left", indicator=True)
    wanted = runs.loc[runs["_merge"] == "left_only", RUN]
    stat = stat[
        stat["source"].isin(wanted["source"]) & stat["time_s"].notna() & stat["value"].notna()
    ]
    stat = stat.merge(wanted, on=RUN)
    codes = stat["event"].astype("category").cat.codes
    first = stat[codes == codes.groupby([stat[key] for key in RUN]).transform("first")]
    steps = first.groupby([*RUN, "config", "event", "time_s"], dropna=False, as_index=False)
    sums = steps.agg(line=("line", "first"), value=("value", "sum"))
    return sums.assign(quantity=sums["event"].astype("str") + " an interval")
