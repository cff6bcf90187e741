"""The clock that a run had and the CPUs that it kept busy, each from its best evidence."""

import numpy as np
import pandas as pd

from cpulab.metrics.events import Domain
from cpulab.metrics.readings import Readings

# Cycles over elapsed time are a clock only if one thread ran throughout. A quotient outside these
# bounds shows that it slept, or that several ran.
_PLAUSIBLE_GHZ = (1.0, 6.0)
_PLAUSIBLE_TIMES_BASE = (0.75, 1.75)
_SHORTEST_MODE_S = 0.5  # the kernel splits CPU time between user and system by sampling ticks
_UNCOUNTED = 1.1


def clock_and_load(readings: Readings, domain: Domain, runs: pd.DataFrame) -> pd.DataFrame:
    """`ghz` and `busy_cpus` for each window, which `runs` describes, with the basis of each."""
    cycles = readings.total("cycles", domain) / 1e9
    elapsed = runs["elapsed_s"].where(runs["elapsed_s"] > 0)
    base = runs["base_ghz"]
    # Counted by CPU, perf's clocks run on through idle time while the cycle counter stops.
    by_task = ~runs["scope"].isin(["system", "cpus"])
    # With no scope stated, cpu-clock is itself the sign of a count by CPU.
    surely_by_task = by_task & runs["scope"].notna()
    # Beside -p or -a, the user and system times are those of the `sleep` that set the duration.
    is_command = runs["scope"] == "command"
    # They also cover any part of the run that was not counted, as under -D.
    counted_s = readings.total("task_clock", domain)
    is_partial = runs["user_s"] + runs["sys_s"] > _UNCOUNTED * counted_s + _SHORTEST_MODE_S
    is_whole = is_command & ~is_partial & ~runs["is_delayed"].eq(True)
    user, system = runs["user_s"].where(is_whole), runs["sys_s"].where(is_whole)

    clocks = {}
    if not domain.modifiers:
        clocks["task-clock"] = readings.ratio("cycles", "task_clock", domain).where(by_task) / 1e9
        clocks["cpu-clock"] = (
            readings.ratio("cycles", "cpu_clock", domain).where(surely_by_task) / 1e9
        )
        clocks["user+sys"] = cycles / (user + system)
    elif domain.modifiers == "u":
        clocks["user"] = cycles / user.where(user >= _SHORTEST_MODE_S)
    clocks["ref-cycles"] = base * readings.ratio("cycles", "ref_cycles", domain)
    if not domain.modifiers:
        clocks["elapsed"] = _if_plausible(cycles / elapsed, base).where(is_whole)
    elif domain.modifiers == "u":
        # A lower bound, because the task's clock runs on in the kernel.
        least = readings.ratio("cycles", "task_clock", domain) / 1e9
        clocks["task-clock:u"] = _if_plausible(least, base).where(by_task & user.isna())

    loads = {
        "task-clock": counted_s.where(by_task) / elapsed,
        "cpu-clock": readings.total("cpu_clock", domain).where(surely_by_task) / elapsed,
        "user+sys": (user + system) / elapsed,
    }
    if domain == Domain():
        loads["ref-cycles"] = readings.total("ref_cycles", domain) / 1e9 / (elapsed * base)
        loads["cycles"] = cycles / (elapsed * base)

    ghz, ghz_basis = _first_known(clocks)
    busy, busy_basis = _first_known(loads)
    return pd.DataFrame(
        {"ghz": ghz, "ghz_basis": ghz_basis, "busy_cpus": busy, "busy_basis": busy_basis}
    )


def _if_plausible(ghz: pd.Series, base: pd.Series) -> pd.Series:
    near_base = (ghz / base).between(*_PLAUSIBLE_TIMES_BASE)
    return ghz.where(near_base | (base.isna() & ghz.between(*_PLAUSIBLE_GHZ)))


def _first_known(candidates: dict[str, pd.Series]) -> tuple[pd.Series, pd.Series]:
    """Row by row, the first candidate that is a positive number, and its name."""
    known = [np.isfinite(values) & (values > 0) for values in candidates.values()]
    value = np.select(known, list(candidates.values()), np.nan)
    basis = pd.Series(np.select(known, list(candidates), ""), dtype="str")
    return pd.Series(value), basis.mask(basis == "")
