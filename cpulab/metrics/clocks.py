"""The clock that a run had and the CPUs that it kept busy, each from its best evidence."""

import numpy as np
import pandas as pd

from cpulab.metrics.readings import Readings

# Cycles over elapsed time are a clock only if one thread ran throughout. A quotient outside these
# bounds shows that it slept, or that several ran.
_PLAUSIBLE_GHZ = (1.0, 6.0)
_PLAUSIBLE_TIMES_BASE = (0.75, 1.75)
_SHORTEST_MODE_S = 0.5  # the kernel splits CPU time between user and system by sampling ticks
_UNCOUNTED = 1.1


def clock_and_load(readings: Readings, windows: pd.DataFrame) -> pd.DataFrame:
    """`ghz` and `busy_cpus` for each window, with the basis of each."""
    cycles, counted_s = readings.total("cycles") / 1e9, readings.total("task_clock")
    elapsed, base = windows["elapsed_s"].where(windows["elapsed_s"] > 0), windows["base_ghz"]
    all_modes, user_mode = windows["modifiers"].isna(), windows["modifiers"] == "u"
    # Counted by CPU, perf's clocks run on through idle time while the cycle counter stops.
    by_task = ~windows["scope"].isin(["system", "cpus"])
    # With no scope stated, cpu-clock is itself the sign of a count by CPU.
    surely_by_task = by_task & windows["scope"].notna()
    # Beside -p or -a, the user and system times are those of the `sleep` that set the duration.
    # They also cover any part of the run that was not counted, as under -D.
    cpu_s = windows["user_s"] + windows["sys_s"]
    is_partial = windows["is_delayed"] | (cpu_s > _UNCOUNTED * counted_s + _SHORTEST_MODE_S)
    is_whole = (windows["scope"] == "command") & ~is_partial
    user_s, cpu_s = windows["user_s"].where(is_whole), cpu_s.where(is_whole)

    task_ghz = readings.ratio("cycles", "task_clock").where(by_task) / 1e9
    clocks = {
        "task-clock": task_ghz.where(all_modes),
        "cpu-clock": readings.ratio("cycles", "cpu_clock").where(all_modes & surely_by_task) / 1e9,
        "user+sys": cycles / cpu_s.where(all_modes),
        "user": cycles / user_s.where(user_mode & (user_s >= _SHORTEST_MODE_S)),
        "ref-cycles": base * readings.ratio("cycles", "ref_cycles"),
        "elapsed": _if_plausible(cycles / elapsed, base).where(all_modes & is_whole),
        # A lower bound, because the task's clock runs on in the kernel.
        "task-clock:u": _if_plausible(task_ghz, base).where(user_mode & user_s.isna()),
    }
    of_one_cpu = (elapsed * base).where(all_modes & windows["pmu"].isna())
    loads = {
        "task-clock": counted_s.where(by_task) / elapsed,
        "cpu-clock": readings.total("cpu_clock").where(surely_by_task) / elapsed,
        "user+sys": cpu_s / elapsed,
        "ref-cycles": readings.total("ref_cycles") / 1e9 / of_one_cpu,
        "cycles": cycles / of_one_cpu,
    }
    figures = pd.concat([*_first_known(clocks), *_first_known(loads)], axis=1)
    return figures.set_axis(["ghz", "ghz_basis", "busy_cpus", "busy_basis"], axis=1)


def _if_plausible(ghz: pd.Series, base: pd.Series) -> pd.Series:
    near_base = (ghz / base).between(*_PLAUSIBLE_TIMES_BASE)
    return ghz.where(near_base | (base.isna() & ghz.between(*_PLAUSIBLE_GHZ)))


def _first_known(candidates: dict[str, pd.Series]) -> tuple[pd.Series, pd.Series]:
    """Row by row, the first candidate that is a positive number, and its name."""
    known = [np.isfinite(values) & (values > 0) for values in candidates.values()]
    value = np.select(known, list(candidates.values()), np.nan)
    basis = pd.Series(np.select(known, list(candidates), ""), dtype="str")
    return pd.Series(value), basis.mask(basis == "")
