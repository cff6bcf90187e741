"""Where a run was placed: its nodes, the distance between them, and its CPUs and cores."""

import pandas as pd

from cpulab.data.topology import Topology
from cpulab.metrics.machines import (
    LABELS,
    Tables,
    as_dataset,
    distinct,
    ids_in,
    is_labelled,
    topologies,
)

BINDING = ["cpus", "cpu_nodes", "mem_nodes"]
_COLUMNS = ["cpu_node", "mem_node", "distance", "bound_cpus", "bound_cores"]


def placement(data: Tables, table: str | pd.DataFrame) -> pd.DataFrame:
    """A table with `cpu_node`, `mem_node`, `distance`, `bound_cpus` and `bound_cores` added.

    `table` is a name, or a frame that keeps the source and binding columns, as `perf(data)`
    does. A node is given where the binding is exactly one node of the run's topology. What is
    not bound, not known or not possible on that machine is null.
    """
    rows = data[table] if isinstance(table, str) else table
    needed = [*(LABELS if is_labelled(data) else []), "source", *BINDING]
    if missing := [column for column in needed if column not in rows]:
        raise ValueError(f"the table has no column {missing[0]!r}, so its rows have no placement")
    dataset = as_dataset(data)
    labelled = rows if is_labelled(data) else rows.assign(machine="machine", config=None)
    bindings, binding_of_row = distinct(labelled, [*LABELS, "source", *BINDING])
    lists = (map(ids_in, bindings[column]) for column in BINDING)
    places = map(_place, topologies(dataset, bindings), *lists)
    added = pd.DataFrame(places, columns=_COLUMNS).astype("Int64")
    return rows.assign(**{name: added[name].array.take(binding_of_row) for name in _COLUMNS})


def _place(
    topology: Topology | None,
    cpus: tuple[int, ...],
    cpu_nodes: tuple[int, ...],
    mem_nodes: tuple[int, ...],
) -> tuple[int | None, ...]:
    if topology is None:
        cores = 1 if len(cpus) == 1 else None
        return _only(cpu_nodes), _only(mem_nodes), None, len(cpus) or None, cores
    if present := listed_cpus(topology):
        # The kernel drops the CPUs that it does not have from an affinity mask.
        cpus = tuple(present.intersection(cpus)) if cpus else topology.cpus_of(cpu_nodes)
        cpu_nodes = topology.nodes_of(cpus)
        if not set(mem_nodes) <= topology.node_cpus.keys():
            mem_nodes = ()
    cpu_node, mem_node = _only(cpu_nodes), _only(mem_nodes)
    distance = None
    if cpu_node is not None and mem_node is not None:
        distance = topology.distances.get((cpu_node, mem_node))
    cores = topology.count_cores(cpus) if cpus else None
    return cpu_node, mem_node, distance, len(cpus) or None, cores


def listed_cpus(topology: Topology) -> set[int]:
    """The CPUs of all nodes; none if the listing was cut short or does not name them."""
    cpus = set(topology.cpus_of(topology.node_cpus))
    is_whole = len(cpus) == topology.logical_cpus or len(topology.node_cpus) == topology.numa_nodes
    return cpus if is_whole else set()


def _only(nodes: tuple[int, ...]) -> int | None:
    return nodes[0] if len(nodes) == 1 else None
