"""The shape of a machine, put together from its lscpu and numactl listings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cpulab.parsers.text import cpulists

_LISTINGS = ("lscpu", "lscpu_nodes", "numa_nodes", "numa_distances", "lscpu_cpus")
_SHAPE = ["logical_cpus", "threads_per_core", "sockets", "numa_nodes"]


@dataclass(frozen=True)
class Topology:
    """What the listings say of one machine in one set-up. What they omit is None, or empty."""

    logical_cpus: int | None
    threads_per_core: int | None
    cores: int | None
    sockets: int | None
    numa_nodes: int | None
    mhz: float | None
    hypervisor: str | None
    cache_kib: Mapping[str, float]  # one instance of L1 (data), L2 and L3
    l3_is_upper_bound: bool  # lscpu summed the L3s without counting them: this is a socket's
    node_cpus: Mapping[int, tuple[int, ...]]
    distances: Mapping[tuple[int, int], int]
    core_of: Mapping[int, int]  # SMT siblings share a value

    def nodes_of(self, cpus: Iterable[int]) -> tuple[int, ...]:
        """The NUMA nodes that these CPUs lie on."""
        wanted = set(cpus)
        return tuple(node for node, own in sorted(self.node_cpus.items()) if wanted & set(own))

    def cpus_of(self, nodes: Iterable[int]) -> tuple[int, ...]:
        """The CPUs of these NUMA nodes."""
        return tuple(sorted(cpu for node in nodes for cpu in self.node_cpus.get(node, ())))

    def count_cores(self, cpus: Iterable[int]) -> int | None:
        """How many physical cores these CPUs span, or None if the siblings are not known."""
        wanted = set(cpus)
        if len(wanted) == 1 or self.threads_per_core == 1:
            return len(wanted)
        if not wanted <= self.core_of.keys():
            return None
        return len({self.core_of[cpu] for cpu in wanted})


def find_topology(
    tables: Mapping[str, pd.DataFrame], machine: str, config: str | None, source: str | None
) -> Topology | None:
    """Take each kind of listing from the nearest place that has one; see `Dataset.topology`."""
    own = {name: tables[name][tables[name]["machine"] == machine] for name in _LISTINGS}
    has_one_shape = (
        len(own["lscpu"][_SHAPE].drop_duplicates()) <= 1
        and own["numa_nodes"].groupby(["source", "run"]).size().nunique() <= 1
    )
    found = {}
    for name, rows in own.items():
        places = [rows["source"] == source, rows["config"] == config, rows["config"].isna()]
        if has_one_shape:
            places.append(rows["machine"].notna())
        for distance, place in enumerate(places):
            if place.any():
                found[name] = (distance, rows[place])
                break
    if not found:
        return None
    nearest_first = sorted(found, key=lambda name: found[name][0])
    return _assemble({name: _one_listing(found[name][1]) for name in nearest_first})


def _one_listing(rows: pd.DataFrame) -> pd.DataFrame:
    """The first listing, preferring an lscpu that gives the size of a single cache."""
    if "caches_summed" in rows:
        uncounted = rows["caches_summed"].fillna(False) & rows["l3_instances"].isna()
        return rows.loc[[uncounted.idxmin()]]
    first = rows.iloc[0]
    return rows[(rows["source"] == first["source"]) & (rows["run"] == first["run"])]


def _assemble(listings: Mapping[str, pd.DataFrame]) -> Topology:
    """`listings` come nearest first; a farther one with other nodes is of another set-up."""
    counts = {name: _count_nodes(name, rows) for name, rows in listings.items()}
    nodes = next((count for count in counts.values() if count), None)
    agreeing = {name: rows for name, rows in listings.items() if counts[name] in (nodes, None)}

    lscpu = listings["lscpu"].iloc[0].dropna().to_dict() if "lscpu" in listings else {}
    node_rows = agreeing.get("numa_nodes", agreeing.get("lscpu_nodes"))
    node_cpus = {} if node_rows is None else _cpus_by_node(node_rows)
    threads, cpus = lscpu.get("threads_per_core"), lscpu.get("logical_cpus")
    if "lscpu_cpus" in listings:
        core_of = _listed_cores(listings["lscpu_cpus"])
    else:
        core_of = _inferred_cores(node_cpus, threads)
    cores = len(set(core_of.values())) or _count_cores(lscpu)
    distances = {}
    if "numa_distances" in agreeing:
        pairs = agreeing["numa_distances"].itertuples()
        distances = {(int(p.from_node), int(p.to_node)): int(p.distance) for p in pairs}
    return Topology(
        logical_cpus=cpus,
        threads_per_core=threads,
        cores=cores,
        sockets=lscpu.get("sockets"),
        numa_nodes=nodes,
        mhz=lscpu.get("mhz"),
        hypervisor=lscpu.get("hypervisor"),
        cache_kib=_single_caches(lscpu, cores),
        l3_is_upper_bound=bool(lscpu.get("caches_summed")) and "l3_instances" not in lscpu,
        node_cpus=node_cpus,
        distances=distances,
        core_of=core_of,
    )


def _count_nodes(name: str, rows: pd.DataFrame) -> int | None:
    if name == "lscpu":
        count = rows["numa_nodes"].iloc[0]
        return None if pd.isna(count) else int(count)
    if name == "lscpu_cpus":
        return None  # it omits nodes that have no CPU
    return rows["to_node" if name == "numa_distances" else "node"].nunique()


def _count_cores(lscpu: Mapping[str, Any]) -> int | None:
    # Sockets times cores undercounts a chip with mixed cores, which lscpu lists kind by kind.
    if "logical_cpus" in lscpu and lscpu.get("threads_per_core") == 1:
        return lscpu["logical_cpus"]
    if "sockets" in lscpu and "cores_per_socket" in lscpu:
        return lscpu["sockets"] * lscpu["cores_per_socket"]
    return None


def _cpus_by_node(rows: pd.DataFrame) -> dict[int, tuple[int, ...]]:
    return {
        int(node): cpulists.parse(cpus) if isinstance(cpus, str) and cpus else ()
        for node, cpus in zip(rows["node"], rows["node_cpus"], strict=True)
    }


def _listed_cores(rows: pd.DataFrame) -> dict[int, int]:
    rows = rows.dropna(subset=["cpu", "core"])
    cores = rows.groupby(["socket", "core"], dropna=False).ngroup()
    return dict(zip(rows["cpu"].tolist(), cores.tolist(), strict=True))


def _inferred_cores(
    node_cpus: Mapping[int, tuple[int, ...]], threads: int | None
) -> dict[int, int]:
    """Linux numbers siblings either side by side, or one thread of every core first.

    No core spans two nodes. If that rules out one of the two numberings, it is the other.
    """
    node_of = {cpu: node for node, cpus in node_cpus.items() for cpu in cpus}
    if not threads or len(node_of) < threads:
        return {}
    cores = len(node_of) // threads
    numberings = [{cpu: cpu % cores for cpu in node_of}, {cpu: cpu // threads for cpu in node_of}]
    possible = [
        core_of
        for core_of in numberings
        if len({(core, node_of[cpu]) for cpu, core in core_of.items()}) == cores
    ]
    if len(possible) == 2 and len(set(node_of.values())) > 1:
        # Nodes such as "0-25,52-77" fit both, but only the first numbering splits a node's range.
        return possible[0]
    return possible[0] if len(possible) == 1 else {}


def _single_caches(lscpu: Mapping[str, Any], cores: int | None) -> dict[str, float]:
    """Newer lscpu prints the sum over all caches, and only the newest says how many there are."""
    levels = {"L1": ("l1d", cores), "L2": ("l2", cores), "L3": ("l3", lscpu.get("sockets"))}
    sizes = {}
    for level, (column, usual_count) in levels.items():
        count = lscpu.get(f"{column}_instances", usual_count) if lscpu.get("caches_summed") else 1
        if f"{column}_kib" in lscpu and count:
            sizes[level] = lscpu[f"{column}_kib"] / count
    return sizes
