"""IPC, clock, load, misses and stalls from `perf stat`."""

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data.dataset import Dataset
from cpulab.data.labels import with_setup
from cpulab.data.rows import LABELS, RUN, Tables, as_dataset, is_labelled
from cpulab.metrics.clocks import clock_and_load
from cpulab.metrics.events import Domain
from cpulab.metrics.readings import Readings
from cpulab.results.options import Options
from cpulab.results.runs import records, with_commands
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

_RUN_COLUMNS = [*LABELS, "source", "run", "line", "cpus", "cpu_nodes", "mem_nodes"]
_WINDOW_COLUMNS = ["scope", "target", "pmu", "modifiers", "cgroup", "time_s", "elapsed_s"]
_METRICS = [
    *("instructions", "cycles", "ipc", "ghz", "ghz_basis", "base_ghz", "busy_cpus", "busy_basis"),
    *(f"{unit}_mpki" for unit in MISSES),
    *(f"{unit}_miss_pct" for unit in MISSES),
    *("frontend_stall_pct", "backend_stall_pct", "min_running_pct"),
]
_TEXT = ["scope", "pmu", "modifiers", "ghz_basis", "busy_basis", "program"]


def perf(data: Tables, *, intervals: bool = False) -> pd.DataFrame:
    """The metrics of each `perf stat` run, summed over its intervals and CPUs.

    `data` is what `cpulab.load` or `cpulab.read` returns. A run has several rows only where its
    counts must not be mixed: one for each `pmu` of a hybrid CPU, set of `modifiers` and `cgroup`.
    With `intervals`, a row is one interval of a `perf stat -I` run, ending at `time_s`.
    A ratio that has no meaning is null. docs/metrics.md gives the formulas.
    """
    dataset = as_dataset(data)
    rows = measure(dataset, Readings(dataset["perf_stat"], intervals=intervals), intervals)
    unwanted = ([] if is_labelled(data) else LABELS) + ([] if intervals else ["time_s"])
    columns = [*_RUN_COLUMNS, *_WINDOW_COLUMNS, *_METRICS, "program", "failure"]
    return with_setup(rows[columns].drop(columns=unwanted))


def measure(data: Dataset, readings: Readings, intervals: bool = False) -> pd.DataFrame:
    """The rows of `perf`, each with its `window` in `readings` (null if the run has no reading)."""
    runs = _runs(data)
    windows = _describe(readings, runs, intervals)
    parts = [_of_domain(readings, domain, windows) for domain in readings.domains]
    counted = [part["min_running_pct"].notna() for part in parts]
    # A window with no hardware count still has its load, in the row of the plain domain.
    counted[0] |= ~pd.concat(counted, axis=1).any(axis=1)
    parts = [part[wanted] for part, wanted in zip(parts, counted, strict=True)]
    if not intervals:
        parts.append(runs[~runs["order"].isin(windows["order"])])
    rows = pd.concat(parts, ignore_index=True).sort_values(["order", "window"], kind="stable")
    text = [column for column in (*_TEXT, *_RUN_COLUMNS) if column not in ("run", "line")]
    return parsers.concat([rows.astype(dict.fromkeys(text, "category"))])


def _runs(data: Dataset) -> pd.DataFrame:
    runs = with_commands(data, data["perf_runs"])
    rows = list(records(runs))
    asked = [Options.of(row, "perf") for row in rows]
    # Old versions head a system-wide count with the name of the program.
    with_a = pd.Series([options.get("a") is not None for options in asked], dtype=bool)
    mislabelled = (runs["scope"] == "command") & with_a
    delayed = [options.get("D", "delay", "control") not in (None, "0") for options in asked]
    return runs.assign(
        program=pd.Series(map(perf_program, rows), dtype="str"),
        is_delayed=runs["delayed"].fillna(False).astype(bool) | pd.Series(delayed, dtype=bool),
        order=range(len(runs)),
        scope=runs["scope"].astype("str").mask(mislabelled, "system"),
        base_ghz=data.machines["nominal_ghz"].reindex(runs["machine"].astype("str")).to_numpy(),
    )


def _describe(readings: Readings, runs: pd.DataFrame, intervals: bool) -> pd.DataFrame:
    """Each window with its run's facts. The -x, -j and -I forms print no times of their own."""
    windows = readings.windows.merge(runs, on=RUN, how="left", suffixes=("_of_window", ""))
    if intervals:
        windows = windows.assign(line=windows["line_of_window"], user_s=None, sys_s=None)
    elapsed = windows["stamped_s"].fillna(windows["elapsed_s"])
    return windows.assign(
        window=windows.index,
        scope=windows["scope"].mask(windows["scope"].isna() & windows["per_cpu"], "system"),
        elapsed_s=elapsed.fillna(readings.total("duration", Domain())),
        user_s=windows["user_s"].astype("float64").fillna(readings.total("user_time", Domain())),
        sys_s=windows["sys_s"].astype("float64").fillna(readings.total("system_time", Domain())),
    )


def _of_domain(readings: Readings, domain: Domain, windows: pd.DataFrame) -> pd.DataFrame:
    ipc = readings.ratio("instructions", "cycles", domain)
    shares = {
        counter: readings.running_pct(counter, domain) for counter in readings.counters(domain)
    }
    metrics = {
        "instructions": readings.total("instructions", domain),
        "cycles": readings.total("cycles", domain),
        "ipc": ipc.where(ipc > 0),
        "min_running_pct": pd.DataFrame(shares, windows.index, dtype="float64").min(axis=1),
    }
    for unit in MISSES:
        metrics[f"{unit}_mpki"], metrics[f"{unit}_miss_pct"] = _misses(readings, domain, unit)
    for end in ("frontend", "backend"):
        stalled = 100 * readings.ratio(f"{end}_stalls", "cycles", domain)
        metrics[f"{end}_stall_pct"] = stalled.where(stalled.between(0, 100, inclusive="right"))
    labels = {
        name: pd.Series(value or None, windows.index, "str")
        for name, value in domain._asdict().items()
    }
    return windows.assign(**labels, **metrics).join(clock_and_load(readings, domain, windows))


def _misses(readings: Readings, domain: Domain, unit: str) -> tuple[pd.Series, pd.Series]:
    """Misses per thousand instructions, and per hundred accesses."""
    mpki = rate = pd.Series(float("nan"), readings.windows.index)
    for misses, accesses in MISSES[unit]:
        mpki = mpki.fillna(1000 * readings.ratio(misses, "instructions", domain))
        rate = rate.fillna(100 * readings.ratio(misses, accesses, domain))
    # A counter that the CPU lacks reads 0. No misses are believed only beside some accesses.
    mpki = mpki.where((mpki > 0) | (rate == 0))
    rate = rate.where(rate <= 100)
    if unit == "cache":
        is_l1 = (readings.ratio("cache_references", "l1d_loads", domain) - 1).abs() <= _SAME_COUNTER
        return mpki.mask(is_l1), rate.mask(is_l1)
    return mpki, rate
