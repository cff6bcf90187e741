"""Where threads, memory and interrupts were placed on the Kunpeng 920 and the FT2500."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.files.bundled import bundled
from cpulab.study import counters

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
DASHBOARDS = [f"ft2500-dashboard-{name}" for name in _PHASES]
_SAMPLE_S = 5
_SETTLING_S = 5  # throughput drifts for this long on either side of the unbinding

# By config: the name of a sysbench run, and the cores that its service had.
_SERVICES = {
    "16-cores-bound-then-unbound": ("16 cores", 16),
    "16-cores-nodes-14-15": ("16 cores on nodes 14-15", 16),
    "8-cores-scattered-memory": ("8 cores, memory scattered", 8),
    "8-cores-node7": ("8 cores, memory local", 8),
    "two-8-cores-nodes-a": ("8 cores, first of two", 8),
    "two-8-cores-nodes-b": ("8 cores, second of two", 8),
}
# By log: the name of each numa_maps listing in it.
_LISTINGS = {
    "numa-maps-memory-node0": ["mysqld, memory on node 0"],
    "numa-maps-memory-node3": ["mysqld, memory on node 3"],
    "perf-tpcc-rebound": ["TPC-C, moved to node 3"],
    "perf-tpcc-restarted": ["TPC-C, restarted on node 3"],
    "point-select-8-cores-scattered": ["8 cores, memory scattered"],
    "point-select-8-cores-node7": ["8 cores on node 7"],
    "numa-maps-perf-stat-8core-node7": ["The same, at another time"],
    "numa-maps-drop-caches": ["8 cores on node 6", "The same, page cache dropped"],
    "point-select-16-cores": ["16 cores on nodes 14-15"],
}


def kunpeng_tpcc(data: Dataset) -> pd.DataFrame:
    """TPC-C on 24 cores by config: the published tpmC and IPC beside what the logs give."""
    published = data.published["kunpeng-numa-tpcc"][["config", "tpmc", "ipc"]]
    rows = published.merge(counters.runs(data), on="config", suffixes=("_published", ""))
    rows["name"] = rows["name"].str.removeprefix("TPC-C, ")
    on_node_3 = memory(data).query("machine == 'kunpeng-920' and node == 3")
    rows["local_pct"] = rows["source"].map(on_node_3.set_index("source")["share_pct"])
    return rows.assign(loss_pct=_loss_pct(rows["tpmc"])).set_index("config")


def kunpeng_four_cores(data: Dataset) -> pd.DataFrame:
    """TPC-C on four cores, by the nodes that they lie on."""
    rows = data.published["kunpeng-four-core-binding"]
    nodes = rows["cpu_nodes"].str.replace(",", ", ")
    name = ("nodes " + nodes).where(nodes.str.contains(","), "node " + nodes)
    return rows.assign(name=name, loss_pct=_loss_pct(rows["tpmc"]))


def _loss_pct(throughput: pd.Series) -> pd.Series:
    return 100 * (1 - throughput / throughput.max())


def kunpeng_one_core(data: Dataset) -> pd.DataFrame:
    """Point selects on one core, with the core's node down and the memory's node across."""
    rows = data.published["kunpeng-core-and-memory-node"].dropna(subset="mem_node")
    return rows.astype({"mem_node": int}).pivot(index="cpu_node", columns="mem_node", values="qps")


def kunpeng_effects(data: Dataset) -> pd.DataFrame:
    """Each experiment that `moved` one thing: point selects `before` and `after`, and the change.

    Nodes 0 and 1 are the socket with the network card, and nodes 2 and 3 the other one.
    """
    one = kunpeng_one_core(data)
    irq = data.published["kunpeng-nic-interrupts"].set_index(["cpu_node", "irq_node"])["qps"]
    binary = data.published["kunpeng-binary-page-cache"].set_index("binary_node")["qps"]
    effects = []
    for node in one.columns:
        near, far = one.loc[[0, 1], node].mean(), one.loc[[2, 3], node].mean()
        effects.append(("core", f"1 core to the far socket, memory on node {node}", near, far))
    effects.append(("core", "24 cores to the far socket, memory on node 0", irq[0, 0], irq[3, 0]))
    for node in one.index:
        near, far = one.loc[node, [0, 3] if node < 2 else [3, 0]]
        effects.append(("memory", f"Memory to the other socket, core on node {node}", near, far))
    for node, irq_node in irq.index[irq.index.get_level_values("irq_node") != 0]:
        name = f"Interrupts to node {irq_node}, 24 cores on node {node}"
        effects.append(("interrupts", name, irq[node, 0], irq[node, irq_node]))
    for node in binary.index.drop(0):
        effects.append(("binary", f"mysqld binary cached on node {node}", binary[0], binary[node]))
    rows = pd.DataFrame(effects, columns=["moved", "name", "before", "after"])
    return rows.assign(machine="kunpeng-920", change_pct=100 * (rows["after"] / rows["before"] - 1))


def memory(data: Dataset) -> pd.DataFrame:
    """Each numa_maps listing by `name`, with every node's `share_pct` of the process's memory."""
    maps = data["numa_maps"].astype({"machine": "str", "source": "str"})
    listings = []
    for log, names in _LISTINGS.items():
        runs = maps[maps["source"].str.endswith(f"/{log}.log")].groupby("run")
        for name, (_, rows) in zip(names, runs, strict=True):
            pages = rows["pages"].astype(float)
            listings.append(rows.assign(name=name, share_pct=100 * pages / pages.sum()))
    return pd.concat(listings, ignore_index=True)


def intervals(data: Dataset) -> pd.DataFrame:
    """The FT2500's sysbench lines, with their run's `name` and `cores`, and the `sample` number."""
    rows = data["sysbench_intervals"].astype({"machine": "str", "config": "str", "source": "str"})
    services = pd.DataFrame(_SERVICES.values(), index=list(_SERVICES), columns=["name", "cores"])
    rows = services.rename_axis("config").reset_index().merge(rows, on="config")
    return rows.assign(sample=rows.groupby("config").cumcount() + 1)


def unbinding(data: Dataset) -> tuple[pd.DataFrame, float]:
    """The run in which a binding was removed, and the second at which its latency jumps."""
    rows = intervals(data).query("config == '16-cores-bound-then-unbound'")
    return rows, float(rows["time_s"][rows["latency_percentile_ms"].diff().idxmax()])


def services(data: Dataset) -> pd.DataFrame:
    """Each sysbench run summed up, by name. The run that lost its binding counts as two."""
    changed, moment = unbinding(data)
    bound = changed[changed["time_s"] <= moment - _SETTLING_S].assign(name="16 cores, bound")
    unbound = changed[changed["time_s"] >= moment + _SETTLING_S].assign(name="16 cores, unbound")
    rows = pd.concat([unbound, bound, intervals(data).drop(changed.index)])
    firsts = ("machine", "config", "source", "run", "cores", "threads")
    summary = rows.groupby("name", sort=False).agg(
        **{column: (column, "first") for column in firsts},
        samples=("reads_per_s", "size"),
        qps=("reads_per_s", "mean"),
        peak_qps=("reads_per_s", "max"),
        spread=("reads_per_s", "std"),
        p95_ms=("latency_percentile_ms", "median"),
    )
    return summary.assign(
        variation_pct=100 * summary["spread"] / summary["qps"],
        qps_per_core=summary["qps"] / summary["cores"],
    )


def memory_as_published(data: Dataset) -> pd.DataFrame:
    """The text's round figures for scattered and local memory, beside the logs' own."""
    text = data.published["ft2500-memory-placement"]
    rows = text.merge(services(data).reset_index(), on="config", suffixes=("_stated", ""))
    ends = rows[["steady_qps_min", "steady_qps_max"]].dropna().map("{:,.0f}".format)
    return rows.assign(
        steady=ends.agg(" to ".join, axis=1),
        difference_pct=100 * (rows["peak_qps_stated"] / rows["peak_qps"] - 1),
    )


def qps_per_core(data: Dataset) -> pd.DataFrame:
    """The stated queries per core, and the `logged` ones where there is a log."""
    runs = services(data)["qps_per_core"]
    logged = {"unbound": runs["16 cores, unbound"], "bound": runs["8 cores, memory local"]}
    rows = data.published["ft2500-qps-per-core"]
    return rows.assign(logged=rows["binding"].map(logged).astype(float))


def dashboard(data: Dataset, name: str) -> pd.DataFrame:
    """A digitised dashboard, with the `low` and `high` ends of each reading and nulls at gaps.

    `series` is `physical_qps`, `logical_rt` or `physical_rt`; `of` says whose figure it is.
    """
    rows = data.published[f"ft2500-dashboard-{name}"].query("series != 'logical_qps'")
    seconds = range(0, int(rows["elapsed_s"].max()) + 1, _SAMPLE_S)
    grid = pd.MultiIndex.from_product(
        [rows["series"].unique(), seconds], names=["series", "elapsed_s"]
    )
    rows = rows.set_index(["series", "elapsed_s"]).reindex(grid).reset_index()
    return rows.assign(
        machine=FT2500,
        of=rows["series"].map({"logical_rt": "Service", "physical_rt": "MySQL"}),
        low=(rows["value"] - rows["uncertainty"]).clip(lower=0),
        high=rows["value"] + rows["uncertainty"],
    )


def phases(data: Dataset) -> pd.DataFrame:
    """The mean of each series in each phase of the dashboards, and the worst reading's `_error`."""
    found = {}
    for name, spans in _PHASES.items():
        rows = data.published[f"ft2500-dashboard-{name}"]
        for phase, (first, last) in spans.items():
            readings = rows[rows["elapsed_s"].between(first, last)].groupby("series")
            errors = readings["uncertainty"].max().add_suffix("_error")
            found[phase] = {"seconds": f"{first}-{last}", **readings["value"].mean(), **errors}
    return pd.DataFrame.from_dict(found, orient="index")


def binding_gains(data: Dataset) -> pd.Series:
    """Bound over unbound throughput, from each source that shows both."""
    logged, read = services(data)["qps"], phases(data)["physical_qps"]
    pairs = {
        "16 cores, sysbench log": (logged, "16 cores"),
        "16 cores, dashboard": (read, "16 cores"),
        "8 cores, dashboard": (read, "8 cores"),
    }
    return pd.Series(
        {
            name: qps[f"{size}, bound"] / qps[f"{size}, unbound"]
            for name, (qps, size) in pairs.items()
        }
    )


def binding_as_published(data: Dataset) -> pd.DataFrame:
    """The text's figures on binding, each with what a log or a chart gives for the like."""
    text = data.published["ft2500-binding-ipc"].fillna({"binding": "others"}).set_index("binding")
    text8 = data.published["ft2500-binding-response-time"].set_index("binding")
    unbound, bound = text8.loc["unbound"], text8.loc["bound-no-restart"]
    ipc = counters.runs(data).set_index("case")["ipc"]
    gains, times = binding_gains(data), phases(data)["logical_rt"]
    figures = {
        "16 cores, unbound: IPC": (text["ipc"]["unbound"], ipc["16-cores-unbound"]),
        "16 cores, bound: IPC": (text["ipc"]["two-nodes"], ipc["16-cores-nodes-14-15"]),
        "16 cores, bound: best IPC": (text["ipc"]["two-nodes-best"], None),
        "Other vendors' CPUs: IPC": (text["ipc"]["others"], None),
        "16 cores: gain (×)": (
            text["qps_vs_unbound"]["two-nodes"],
            gains["16 cores, sysbench log"],
        ),
        "8 cores, unbound: response (ms)": (unbound.response_time_ms, times["8 cores, unbound"]),
        "8 cores, bound: response (ms)": (bound.response_time_ms, times["8 cores, bound"]),
        "8 cores: gain (×)": (bound.qps_vs_unbound, gains["8 cores, dashboard"]),
    }
    return pd.DataFrame.from_dict(figures, "index", float, ["published", "recomputed"])


def mysql_instances(data: Dataset) -> pd.DataFrame:
    """The twelve MySQL instances at one instant, with a column for each metric."""
    rows = data.published["ft2500-twelve-mysql-instances"]
    return rows.pivot(index="instance", columns="metric", values="value")


def ft2500_outline(data: Dataset) -> pd.Series:
    """The few facts about the FT2500 server that its placement experiments turn on."""
    stated, topology = data.machines.loc[FT2500], data.topology(FT2500)
    assert topology is not None
    return pd.Series(
        {
            "Sockets": topology.sockets,
            "Cores": topology.cores,
            "NUMA nodes": topology.numa_nodes,
            "Cores per node": len(topology.node_cpus[0]),
            "L3 per socket (MiB)": topology.cache_kib["L3"] / 1024,
            "Clock (GHz)": stated["nominal_ghz"],
            "Process (nm)": float(stated["process_nm"]),
        }
    )


def log_lines(path: str) -> list[str]:
    """The lines of one of the study's logs, for the tools that have no parser."""
    return (bundled("data/raw") / path).read_text(encoding="utf-8").splitlines()


def top(path: str) -> pd.DataFrame:
    """The mysqld rows of a `top` listing."""
    heading, *rows = (line.split() for line in log_lines(path))
    listing = pd.DataFrame(rows, columns=heading).query("COMMAND == 'mysqld'")
    return listing[["PID", "RES", "%CPU"]].astype({"%CPU": float})


def perf_top(path: str) -> pd.Series:
    """The percentage of cycles in each symbol of a `perf top` listing, hottest first."""
    rows = [line.split() for line in log_lines(path) if "%" in line]
    return pd.Series({words[-1]: float(words[0].removesuffix("%")) for words in rows})


def stated_effects(data: Dataset) -> pd.DataFrame:
    """The effects that the articles give only as a ratio, a percentage or a round figure."""
    workloads = {
        "mysql-point-select": "MySQL",
        "service-point-select": "service",
        "tpcc": "TPC-C",
        "tpcc-drds": "TPC-C",
        "lmbench-stream": "stream",
        "lmbench-lat-mem-rd": "lat_mem_rd",
        "cpu-bound-loop": "CPU-bound loop",
    }
    rows = data.published["stated-effects"]
    figure = rows["as_printed"].mask(rows["unit"] == "ns", rows["as_printed"] + " ns")
    return rows.assign(
        workload=rows["workload"].map(workloads), effect=rows["metric"] + ": " + figure
    )
