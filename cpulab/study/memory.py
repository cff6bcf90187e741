"""The study's stream and lat_mem_rd runs, each with the route from its core to its memory."""

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.study.machines import in_order

ROUTES = LOCAL, SAME_SOCKET, OTHER_SOCKET = ("Own node", "Same socket", "Other socket")
SOUND_KERNELS = ["copy", "scale", "triad"]  # this lmbench's add times the wrong loop


def bandwidths(data: Dataset) -> pd.DataFrame:
    """One row a run: its nodes and `route`, MB/s for each kernel, and copy's `ns_per_iteration`."""
    rates = data["stream"].pivot(index=["source", "run"], columns="kernel", values="bandwidth_mb_s")
    copy = data["stream"].query("kernel == 'copy'").drop(columns=["kernel", "bandwidth_mb_s"])
    copy = copy.astype(dict.fromkeys(["machine", "config", "source", "cpus"], "str"))
    return with_routes(data, metrics.placement(data, copy).join(rates, ["source", "run"]))


def latencies(data: Dataset) -> pd.DataFrame:
    """The published latency of node 0's memory from each node, with its `route` and `distance`.

    The core moves and the memory stays, so the distances are a column of numactl's matrix.
    """
    rows = data.published["lat-mem-rd-64m"].astype({"cpu_node": "Int64", "mem_node": "Int64"})
    matrices = distances(data).set_index(["machine", "from_node", "to_node"])["distance"]
    return with_routes(data, rows.join(matrices, on=["machine", "cpu_node", "mem_node"]))


def distances(data: Dataset) -> pd.DataFrame:
    """The numactl distance matrix of each machine that has one with several nodes."""
    rows = data["numa_distances"].query("config.isna()").astype({"machine": "str"})
    return in_order(rows.drop_duplicates(["machine", "from_node", "to_node"]))


def with_routes(data: Dataset, runs: pd.DataFrame) -> pd.DataFrame:
    """The runs in order, with `route`: which of `ROUTES` leads from `cpu_node` to `mem_node`."""
    places = runs[["machine", "config", "cpu_node", "mem_node"]].itertuples(index=False)
    routes = [_route(data.topology(machine, config), *nodes) for machine, config, *nodes in places]
    return in_order(runs.assign(route=pd.Series(routes, runs.index, "str"))).reset_index(drop=True)


def _route(topology: Topology | None, cpu_node: int, mem_node: int) -> str | None:
    per_socket = topology and (topology.numa_nodes or 0) // (topology.sockets or 1)
    if not per_socket or pd.isna(cpu_node) or pd.isna(mem_node):
        return None  # with NUMA off there are fewer nodes than sockets, so a node is not a place
    if cpu_node == mem_node:
        return LOCAL
    # Nodes are numbered socket by socket.
    return SAME_SOCKET if cpu_node // per_socket == mem_node // per_socket else OTHER_SOCKET
