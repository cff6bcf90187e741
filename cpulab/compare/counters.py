"""perf's metrics for each thing that a set-up counted, and the runs that can test a model."""

import pandas as pd

from cpulab import metrics, pitfalls
from cpulab.compare import wording
from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN

SPEED = ["elapsed_s", "ipc", "ghz", "busy_cpus"]
MISSES = ["branch_miss_pct", "l1d_mpki", "l1i_mpki", "llc_mpki", "cache_mpki", "dtlb_mpki"]
MISSES += ["itlb_mpki", "frontend_stall_pct", "backend_stall_pct"]

_COUNTED = ["program", "scope", "target", "pmu", "modifiers", "cgroup"]
_MAX_BUSY_CPUS = 1.1  # of a single-threaded program


def runs(data: Dataset, warnings: pd.DataFrame) -> pd.DataFrame:
    """The rows of `metrics.perf` that did not fail, with `flags`, and those on `SPEED` alone."""
    rows = pitfalls.beside(metrics.perf(data), warnings, table="perf_stat")
    rows["speed_flags"] = pitfalls.beside(rows[RUN + SPEED], warnings, table="perf_stat")["flags"]
    return rows[rows["failure"].isna()].astype({"machine": "str", "setup": "str"})


def medians(rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each thing counted. Only a program's runs are known to do the same work twice."""
    alone = rows.groupby(RUN).ngroup().where(rows["scope"] != "command")
    keys = ["machine", "config", *_COUNTED, "cpus", "cpu_nodes", "mem_nodes", "alone"]
    groups = rows.assign(alone=alone).groupby(keys, dropna=False, sort=False, as_index=False)
    counted = groups.agg(
        n=("run", "size"),
        **{column: (column, wording.joined_flags) for column in ("flags", "speed_flags")},
        **{column: (column, "first") for column in ("source", "line")},
        **{column: (column, "median") for column in SPEED + MISSES},
    )
    return counted.dropna(subset=["ipc", "busy_cpus", *MISSES], how="all")


def timed(rows: pd.DataFrame) -> pd.DataFrame:
    """By set-up, its middle run of the single-threaded program that most machines counted.

    A real run, and not each column's median, so that its figures agree with each other.
    """
    rows = rows[(rows["scope"] == "command") & ~(rows["busy_cpus"] > _MAX_BUSY_CPUS)]
    rows = rows.drop_duplicates(RUN, keep=False)
    rows = rows.dropna(subset=["program", "ipc", "ghz", "elapsed_s"])
    widest = rows.groupby("program", sort=False)["machine"].nunique().nlargest(1).index
    rows = rows[rows["program"].isin(widest)].sort_values("elapsed_s", kind="stable")
    groups = rows.groupby("setup")
    return rows[groups.cumcount() == groups["run"].transform("size") // 2].set_index("setup")
