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
    "cross-node": "DRDS, nodes 0, 3",
    "rebound-no-restart": "DRDS, moved to node 3",
    "rebound-restarted": "DRDS, restarted on node 3",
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
