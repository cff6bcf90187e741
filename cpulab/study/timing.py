"""The runs behind time = instructions / (clock × IPC)."""

import pandas as pd

from cpulab import metrics, models
from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order


def with_clocks(data: Dataset, frame: pd.DataFrame) -> pd.DataFrame:
    """Add `label_ghz`, as the articles print it, and `observed_ghz`: lscpu's, else the label."""
    ids = frame["machine"].astype("str")
    topologies = {machine: data.topology(machine) for machine in ids.unique()}
    shown = {machine: t.mhz / 1000 for machine, t in topologies.items() if t and t.mhz}
    label = ids.map(data.machines["nominal_ghz"])
    return frame.assign(label_ghz=label, observed_ghz=ids.map(shown).astype(float).fillna(label))


def counted_runs(data: Dataset, workload: str) -> pd.DataFrame:
    """The perf runs of one workload, with `measured_ghz`: cycles over elapsed time.

    That is a clock only for one busy thread, so it is null for a system-wide count.
    """
    runs = metrics.perf(data).dropna(subset="ipc")
    runs = runs[runs["source"].isin(data.logs.loc[data.logs["workload"] == workload, "path"])]
    runs = with_clocks(data, in_order(runs.astype({"machine": "str"})))
    if workload == "bc-power":  # one log is cut off before its time, which the table gives
        published = data.published["bc-power"].set_index("machine")["time_s"]
        runs["elapsed_s"] = runs["elapsed_s"].fillna(runs["machine"].map(published))
    clock = runs["cycles"] / runs["elapsed_s"] / 1e9
    return runs.assign(measured_ghz=clock.where(runs["scope"] == "command")).reset_index(drop=True)


def label_errors(data: Dataset) -> pd.DataFrame:
    """How far the labelled clock misses the time of each per-process run of one thread."""
    names = {"bc-power": "bc", "nop-loop": "nop loop"}
    parts = [counted_runs(data, workload).assign(workload=name) for workload, name in names.items()]
    runs = pd.concat(parts, ignore_index=True).dropna(subset="measured_ghz")
    time_s = models.solve_time(
        instructions=runs["instructions"], ghz=runs["label_ghz"], ipc=runs["ipc"]
    )
    return runs.assign(label_time_s=time_s, error_pct=100 * (time_s / runs["elapsed_s"] - 1))


def own_ipc(data: Dataset) -> pd.DataFrame:
    """The bc runs, with `own_ipc`: what bc itself ran at, if it did the work it does elsewhere.

    A system-wide run borrows the instruction count of the per-process run on its instruction set.
    """
    runs = counted_runs(data, "bc-power")
    isa, is_sound = runs["machine"].map(data.machines["isa"]), runs["scope"] == "command"
    borrowed = isa.map(runs["instructions"][is_sound].groupby(isa).mean())
    estimate = models.solve_time(
        instructions=borrowed, time_s=runs["elapsed_s"], ghz=runs["label_ghz"]
    )
    return runs.assign(own_ipc=runs["ipc"].where(is_sound, estimate))


def prime_runs(data: Dataset) -> pd.DataFrame:
    """The one-thread prime runs, with `implied_ghz`: the clock that their time and IPC need.

    The instruction count behind it is fitted on the Intel rows, whose lscpu clocks agree with it.
    """
    runs = with_clocks(data, in_order(data.published["prime-time"].query("threads == 1")))
    runs["vendor"] = runs["machine"].map(data.machines["vendor"])
    fit = models.fit_time(runs[runs["vendor"] == "Intel"], time="time_s", ghz="observed_ghz")
    implied = models.solve_time(
        instructions=fit.k.value * 1e9, time_s=runs["time_s"], ipc=runs["ipc"]
    )
    return runs.assign(implied_ghz=implied).reset_index(drop=True)
