"""The placement experiments' logs and dashboards, with a name for each run and each phase."""

import pandas as pd

from cpulab.data.dataset import Dataset

FT2500 = "phytium-ft2500"

# For each dashboard, its phases from first to last second. The samples at a change are in none.
_PHASES = {
    "binding-16core": {"16 cores, unbound": (5, 85), "16 cores, bound": (95, 240)},
    "binding-8core": {"8 cores, unbound": (0, 25), "8 cores, bound": (30, 60)},
    "two-8core-nodes": {"Two 8-core services": (0, 250)},
    "one-node-stopped": {"Before one is stopped": (0, 140), "One service left": (150, 245)},
    "six-tomcat-nodes": {"Six services, at first": (0, 45), "Six services, later": (50, 135)},
    "nic-queues": {"60 queues": (0, 30), "6 queues": (40, 60), "6 queues, later": (65, 80)},
}
_SAMPLE_S = 5

_UNBINDING = "16-cores-bound-then-unbound"
# The other sysbench runs: the log's config, a name, and the cores that the service had.
_SERVICES = [
    ("16-cores-nodes-14-15", "16 cores on nodes 14-15", 16),
    ("8-cores-scattered-memory", "8 cores, memory scattered", 8),
    ("8-cores-node7", "8 cores, memory local", 8),
    ("two-8-cores-nodes-a", "8 cores, first of two", 8),
    ("two-8-cores-nodes-b", "8 cores, second of two", 8),
]
# By log: the name of each numa_maps in it.
_MAPS = {
    "numa-maps-memory-node0": ["MySQL, memory on node 0"],
    "numa-maps-memory-node3": ["MySQL, memory on node 3"],
    "perf-tpcc-rebound": ["DRDS, moved to node 3"],
    "perf-tpcc-restarted": ["DRDS, restarted on node 3"],
    "point-select-8-cores-scattered": ["8 cores, memory scattered"],
    "point-select-8-cores-node7": ["8 cores on node 7"],
    "numa-maps-perf-stat-8core-node7": ["8 cores on node 7, another time"],
    "numa-maps-drop-caches": ["8 cores on node 6", "8 cores on node 6, page cache emptied"],
    "point-select-16-cores": ["16 cores on nodes 14-15"],
}


def memory(data: Dataset) -> pd.DataFrame:
    """Each numa_maps by `name`, with every node's `share_pct` of the process's memory."""
    maps = data["numa_maps"].astype({"machine": "str", "source": "str"})
    named = []
    for log, names in _MAPS.items():
        runs = maps[maps["source"].str.endswith(f"/{log}.log")].groupby("run")
        for name, (_, rows) in zip(names, runs, strict=True):
            pages = rows["pages"].astype(float)
            named.append(rows.assign(name=name, share_pct=100 * pages / pages.sum()))
    return pd.concat(named, ignore_index=True)


def unbinding(data: Dataset) -> tuple[pd.DataFrame, float]:
    """The run in which a binding was removed, and the second at which its latency jumps."""
    rows = data["sysbench_intervals"].query("config == @_UNBINDING")
    return rows, float(rows["time_s"][rows["latency_percentile_ms"].diff().idxmax()])


def services(data: Dataset, settling_s: float = 5) -> pd.DataFrame:
    """Each sysbench run of the FT2500's service summed up, by name.

    The run that lost its binding counts as two, without the `settling_s` seconds on either side of
    the change.
    """
    changed, moment = unbinding(data)
    ends = [
        changed[changed["time_s"] >= moment + settling_s].assign(name="16 cores, unbound"),
        changed[changed["time_s"] <= moment - max(settling_s, 1)].assign(name="16 cores, bound"),
    ]
    named = pd.DataFrame(_SERVICES, columns=["config", "name", "cores"])
    whole = named.merge(data["sysbench_intervals"], on="config")
    rows = pd.concat([pd.concat(ends).assign(cores=16), whole])
    firsts = ("machine", "config", "source", "run", "cores", "threads")
    summary = rows.groupby("name", sort=False).agg(
        **{column: (column, "first") for column in firsts},
        samples=("reads_per_s", "size"),
        qps=("reads_per_s", "mean"),
        peak_qps=("reads_per_s", "max"),
        spread=("reads_per_s", "std"),
        p95_ms=("latency_percentile_ms", "median"),
    )
    return summary.assign(variation_pct=100 * summary["spread"] / summary["qps"])


def dashboard(data: Dataset, table: str) -> pd.DataFrame:
    """A digitised dashboard's curves, with nulls where they could not be read.

    `quantity` is "qps" or "rt" (response time), and `of` is "Service" or "MySQL".
    """
    curves = data.published[table].pivot(index="elapsed_s", columns="series", values="value")
    curves = curves.loc[:, curves.count() > 1]
    seconds = pd.RangeIndex(0, curves.index.max() + 1, _SAMPLE_S, name="elapsed_s")
    rows = curves.reindex(seconds).melt(ignore_index=False).reset_index()
    side_and_quantity = rows["series"].str.split("_")
    return rows.assign(
        machine=FT2500,
        of=side_and_quantity.str[0].map({"logical": "Service", "physical": "MySQL"}),
        quantity=side_and_quantity.str[1],
    )


def phases(data: Dataset) -> pd.DataFrame:
    """Each series' mean in each phase of the dashboards, and its largest reading `_error`."""
    rows_by_phase = {}
    for name, spans in _PHASES.items():
        rows = data.published[f"ft2500-dashboard-{name}"]
        for phase, (first, last) in spans.items():
            readings = rows[rows["elapsed_s"].between(first, last)].groupby("series")
            errors = readings["uncertainty"].max().add_suffix("_error")
            rows_by_phase[phase] = {
                "seconds": f"{first}-{last}",
                **readings["value"].mean(),
                **errors,
            }
    return pd.DataFrame.from_dict(rows_by_phase, orient="index")


def binding_gains(data: Dataset, settling_s: float = 5) -> pd.Series:
    """Bound over unbound throughput, from each source that shows both."""
    logged, read = services(data, settling_s)["qps"], phases(data)["physical_qps"]
    gains = {
        "16 cores, sysbench log": logged["16 cores, bound"] / logged["16 cores, unbound"],
        "16 cores, dashboard": read["16 cores, bound"] / read["16 cores, unbound"],
        "8 cores, dashboard": read["8 cores, bound"] / read["8 cores, unbound"],
    }
    return pd.Series(gains)
