"""The study's `perf stat` runs, named for what they measured."""

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order

# By a log's config, or by its workload if it has none; in the order they are shown.
_ONE_THREAD = {
    "bc-power": "bc",
    "nop-loop": "nop loop",
    "cpu-bound-loop": "CPU-bound loop",
    "memory-bound-loop": "memory-bound loop",
}
_SERVERS = {
    "mysql-community-32-cores": "MySQL, 32 cores",
    "cross-node": "TPC-C, nodes 0, 3",
    "rebound-no-restart": "TPC-C, moved to node 3",
    "rebound-restarted": "TPC-C, restarted on node 3",
    "numa-off-own-socket": "MySQL, own socket",
    "numa-off-shared-socket": "MySQL, shared socket",
    "log-flush-disk-local": "MySQL flushing, near disk",
    "log-flush-disk-remote": "MySQL flushing, far disk",
    "no-flush-disk-local": "MySQL not flushing, near disk",
    "no-flush-disk-remote": "MySQL not flushing, far disk",
    "16-cores-unbound": "16-core service, unbound",
    "16-cores-bound": "16-core service, nodes 6-7",
    "16-cores-nodes-14-15": "16-core service, nodes 14-15",
    "8-cores-unbound": "8-core service, unbound",
    "8-cores-bound-without-restart": "8-core service, bound while running",
    "8-cores-node7": "8-core service, node 7",
}
_UNITS = {
    "branch": "Branch",
    "l1i": "L1 instruction",
    "l1d": "L1 data",
    "llc": "Last-level cache",
    "itlb": "Instruction TLB",
    "dtlb": "Data TLB",
}

HEADINGS = {
    "ipc": "Instructions per cycle",
    "ghz": "Measured clock (GHz)",
    "busy_cpus": "Busy CPUs",
    **{f"{unit}_mpki": f"{name} misses per 1,000 instructions" for unit, name in _UNITS.items()},
    **{f"{unit}_miss_pct": f"{name} miss rate (%)" for unit, name in _UNITS.items()},
    "frontend_stall_pct": "Front end stalled (% of cycles)",
    "backend_stall_pct": "Back end stalled (% of cycles)",
}


def runs(data: Dataset) -> pd.DataFrame:
    """`metrics.perf` with each run's `case` (an id), its `name` and whether it had `one_thread`."""
    rows = metrics.perf(data).astype({"machine": "str", "source": "str", "config": "str"})
    workloads = rows["source"].map(data.logs.set_index("path")["workload"])
    rows["case"] = rows["config"].fillna(workloads)
    names = _ONE_THREAD | _SERVERS
    rows = rows.assign(name=rows["case"].map(names), one_thread=rows["case"].isin(_ONE_THREAD))
    position = {case: rank for rank, case in enumerate(names)}
    ordered = in_order(rows).sort_values("case", key=lambda ids: ids.map(position), kind="stable")
    return ordered.reset_index(drop=True)


def misses(rows: pd.DataFrame) -> pd.DataFrame:
    """Misses per thousand instructions, with a row for each run and `unit` of the core."""
    columns = {f"{unit}_mpki": name for unit, name in _UNITS.items()}
    named = rows.rename(columns=columns)
    return named.melt(["machine", "name", "source"], list(columns.values()), "unit", "mpki")


def stalls(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of cycles stalled at each `end` of the pipeline, for the runs that counted it."""
    ends = {"frontend_stall_pct": "Front end", "backend_stall_pct": "Back end"}
    counted = rows.dropna(subset=list(ends)).rename(columns=ends)
    return counted.melt(["machine", "name", "source"], list(ends.values()), "end", "stall_pct")


def small_loops(data: Dataset) -> pd.DataFrame:
    """The IPC stated for small loops on the FT2500, and `logged_ipc` for the one with a log."""
    names = {
        "register-increment": "Incrementing a register",
        "several-nops": "Several nops",
        "counted-loop-empty": "Empty counted loop",
        "other-code": "Code not described",
        "counted-loop-one-nop": "Counted loop with one nop",
    }
    loops = data.published["ft2500-peak-ipc"].sort_values("ipc")
    logged = runs(data).query("case == 'nop-loop'").assign(loop="several-nops")
    logged = logged[["loop", "ipc", "source"]].rename(columns={"ipc": "logged_ipc"})
    return loops.assign(name=loops["loop"].map(names)).merge(logged, "left", "loop")
