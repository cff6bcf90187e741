"""IPC, clock, load, misses and stalls from `perf stat`."""

import math

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data.dataset import Dataset
from cpulab.data.labels import with_setup
from cpulab.data.rows import LABELS, RUN, Tables, as_dataset, is_labelled
from cpulab.metrics.clocks import clock_and_load
from cpulab.metrics.readings import Readings
from cpulab.results.options import Options
from cpulab.results.runs import BINDING, records, with_commands
from cpulab.results.tools.timers import perf_program

# For each unit, its counters of misses and of accesses; the first pair that was counted is used.
MISSES = {
    "l1d": [("l1d_misses", "l1d_loads")],
    "l1i": [("l1i_misses", "l1i_loads")],
    "llc": [("llc_misses", "llc_loads")],
    "cache": [("cache_misses", "cache_references")],
    "branch": [
        ("branch_misses", "branches"),
        ("branch_load_misses", "branch_loads"),
        ("branch_misses", "branch_loads"),
    ],
    "dtlb": [("dtlb_misses", "dtlb_loads")],
    "itlb": [("itlb_misses", "itlb_loads")],
}
_SAME_COUNTER = 0.1  # multiplexing can make two readings of one counter differ by this much

_COLUMNS = [
    *(*LABELS, "source", "run", "line", *BINDING),
    *("scope", "target", "pmu", "modifiers", "cgroup", "time_s", "elapsed_s"),
    *("instructions", "cycles", "ipc", "ghz", "ghz_basis", "base_ghz", "busy_cpus", "busy_basis"),
    *(f"{unit}_{figure}" for figure in ("mpki", "miss_pct") for unit in MISSES),
    *("frontend_stall_pct", "backend_stall_pct", "min_running_pct", "program", "failure"),
]


def perf(data: Tables, *, intervals: bool = False) -> pd.DataFrame:
    """The metrics of each `perf stat` run, summed over its intervals and CPUs.

    `data` is what `cpulab.load` or `cpulab.read` returns. A run has several rows only where its
    counts must not be mixed: one for each `pmu` of a hybrid CPU, set of `modifiers` and `cgroup`.
    With `intervals`, a row is one interval of a `perf stat -I` run, ending at `time_s`.
    A ratio that has no meaning is null. docs/metrics.md gives the formulas.
    """
    dataset = as_dataset(data)
    runs = perf_runs(dataset)
    rows = measure(runs, Readings(dataset["perf_stat"], intervals=intervals), intervals)
    if not intervals:  # a run with no reading has a row too
        rows = pd.concat([rows, runs[~runs["order"].isin(rows["order"])]])
    rows = rows.sort_values("order", kind="stable")[_COLUMNS]
    text = dict.fromkeys(rows.select_dtypes(["str", "object"]), "category")
    unwanted = ([] if is_labelled(data) else LABELS) + ([] if intervals else ["time_s"])
    return with_setup(parsers.concat([rows.astype(text)]).drop(columns=unwanted))


def perf_runs(data: Dataset) -> pd.DataFrame:
    """The table `perf_runs`, with what each run's command and machine add to it."""
    runs = with_commands(data, data["perf_runs"])
    rows = list(records(runs))
    asked = [Options.of(row, "perf") for row in rows]
    # Old versions head a system-wide count with the name of the program.
    with_a = pd.Series([options.get("a") is not None for options in asked], dtype=bool)
    delayed = [options.get("D", "delay", "control") not in (None, "0") for options in asked]
    return runs.assign(
        program=pd.Series(map(perf_program, rows), dtype="str"),
        is_delayed=runs["delayed"].fillna(False).astype(bool) | pd.Series(delayed, dtype=bool),
        order=range(len(runs)),
        scope=runs["scope"].astype("str").mask((runs["scope"] == "command") & with_a, "system"),
        base_ghz=data.machines["nominal_ghz"].reindex(runs["machine"].astype("str")).to_numpy(),
    )


def measure(runs: pd.DataFrame, readings: Readings, intervals: bool = False) -> pd.DataFrame:
    """The windows that have counts, each with its metrics and the columns of its run."""
    rows = readings.windows.merge(runs, on=RUN, how="left", suffixes=("_of_window", ""))
    if intervals:
        rows = rows.assign(line=rows["line_of_window"], user_s=math.nan, sys_s=math.nan)
    ipc = readings.ratio("instructions", "cycles")
    # The -x, -j and -I forms print no scope and no times of their own.
    rows = rows.assign(
        scope=rows["scope"].mask(rows["scope"].isna() & rows["per_cpu"], "system"),
        elapsed_s=rows["stamped_s"].fillna(rows["elapsed_s"]).fillna(readings.total("duration")),
        user_s=rows["user_s"].fillna(readings.total("user_time")),
        sys_s=rows["sys_s"].fillna(readings.total("system_time")),
        instructions=readings.total("instructions"),
        cycles=readings.total("cycles"),
        ipc=ipc.where(ipc > 0),
        min_running_pct=readings.running_pcts().min(axis=1),
    )
    for unit in MISSES:
        rows[f"{unit}_mpki"], rows[f"{unit}_miss_pct"] = _misses(readings, unit)
    for end in ("frontend", "backend"):
        stalled = 100 * readings.ratio(f"{end}_stalls", "cycles")
        rows[f"{end}_stall_pct"] = stalled.where(stalled.between(0, 100, inclusive="right"))
    # A period with no hardware count still has its load, in its first window.
    is_counted = rows["min_running_pct"].notna()
    has_none = ~is_counted.groupby(rows["period"]).transform("any") & ~rows["period"].duplicated()
    return rows.join(clock_and_load(readings, rows))[is_counted | has_none]


def _misses(readings: Readings, unit: str) -> tuple[pd.Series, pd.Series]:
    """Misses per thousand instructions, and per hundred accesses."""
    mpki = rate = pd.Series(math.nan, readings.windows.index)
    for misses, accesses in MISSES[unit]:
        mpki = mpki.fillna(1000 * readings.ratio(misses, "instructions"))
        rate = rate.fillna(100 * readings.ratio(misses, accesses))
    # A counter that the CPU lacks reads 0. No misses are believed only beside some accesses.
    mpki = mpki.where((mpki > 0) | (rate == 0))
    rate = rate.where(rate <= 100)
    if unit == "cache":
        is_l1 = (readings.ratio("cache_references", "l1d_loads") - 1).abs() <= _SAME_COUNTER
        return mpki.mask(is_l1), rate.mask(is_l1)
    return mpki, rate
