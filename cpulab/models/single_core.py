"""Two models of one core's speed: from instructions and IPC, and from memory response time."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cpulab.models.product import ProductFit, fit_product
from cpulab.text import tr

_IDENTITY = tr(
    "Each row is an identity, since its clock and IPC come from its own counters: "
    "the fit only tests whether the runs executed the same number of instructions."
)


def solve_time(
    *, time_s: Any = None, instructions: Any = None, ghz: Any = None, ipc: Any = None
) -> Any:
    """Solve time = instructions / (clock × IPC) for the term not given; numbers or columns."""
    terms = {"time_s": time_s, "instructions": instructions, "ghz": ghz, "ipc": ipc}
    given = {name: value for name, value in terms.items() if value is not None}
    if len(given) != 3:
        raise ValueError("give three of time_s, instructions, ghz and ipc, to get the fourth")
    product = 1e9
    for name, value in given.items():
        if np.any(np.asarray(value, dtype=float) <= 0):
            raise ValueError(f"{name} must be positive")
        if name != "instructions":
            product = product * value
    return product if instructions is None else instructions / product


def fit_time(
    runs: pd.DataFrame, *, time: str = "elapsed_s", ghz: str = "ghz", ipc: str = "ipc"
) -> ProductFit:
    """Fit time = k / (clock × IPC) to runs of the same work; k is in 10⁹ instructions.

    Of the rows of `metrics.perf`, it fits the `program` that most machines ran, and only where
    that ran to its end and was counted alone, on one thread. `predict` takes `ghz` and `ipc`.
    """
    is_system_wide = "scope" in runs and runs["scope"].isin(["system", "cpus"])
    unfit = {
        "counted system-wide, so its IPC is not the program's": is_system_wide,
        "more than one CPU was busy": runs.get("busy_cpus", 1) > 1.1,
        "the run failed": pd.notna(runs.get("failure")),
        "the log does not show what was run": pd.isna(runs.get("program", "")),
    }
    fit = fit_product(
        runs,
        time,
        {"ghz": (ghz, -1), "ipc": (ipc, -1)},
        formula="time = k / (clock × IPC)",
        baselines={"clock only": ["ghz"], "IPC only": ["ipc"]},
        unfit=unfit,
    )
    if "instructions" not in runs:
        return fit
    implied = solve_time(time_s=fit.rows[time], ghz=fit.rows[ghz], ipc=fit.rows[ipc])
    is_identity = np.allclose(implied.astype(float), fit.rows["instructions"], rtol=0.01)
    return replace(fit, notes=(_IDENTITY, *fit.notes)) if is_identity else fit


def fit_latency(
    machines: pd.DataFrame, *, performance: str = "performance", ghz: str = "ghz", rt: str = "rt_ns"
) -> ProductFit:
    """Fit one core's performance = k × clock / RT, with one row a machine.

    RT is whichever memory response time the column holds. `predict` takes `ghz` and `rt_ns`.
    """
    return fit_product(
        machines,
        performance,
        {"ghz": (ghz, 1), "rt_ns": (rt, -1)},
        formula="performance = k × clock / RT",
        baselines={"clock only": ["ghz"], "1/RT only": ["rt_ns"]},
    )
