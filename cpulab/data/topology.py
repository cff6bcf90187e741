"""The one record of a machine's facts, put together from its listings."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cpulab_parsers import cpulists

Rows = Sequence[Mapping[str, Any]]  # of one listing, without the values that it does not state

# lscpu numbers each kind of core from 0, so a core's number alone does not identify it.
_CORE = ("socket", "node", "core", "l1d", "max_mhz")
_NODE_COLUMN = {"numa_nodes": "node", "lscpu_nodes": "node", "numa_distances": "to_node"}


@dataclass(frozen=True, eq=False)
class Listing:
    """One output of a tool that describes a machine, such as lscpu, numactl -H or uname."""

    table: str
    config: str | None
    source: str
    rows: Rows

    @cached_property
    def shape(self) -> tuple[int | None, int | None]:
        """The numbers of NUMA nodes and of CPUs, where it states them."""
        if column := _NODE_COLUMN.get(self.table):
            return len({row[column] for row in self.rows}), None
        return self.rows[0].get("numa_nodes"), self.rows[0].get("logical_cpus")

    def agrees(self, other: "Listing") -> bool:
        pairs = zip(self.shape, other.shape, strict=True)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)

    @property
    def sums_its_caches(self) -> bool:
        return bool(self.rows[0].get("caches_summed")) and "l3_instances" not in self.rows[0]


class Topology:
    """What the listings say of one machine in one set-up. What they omit is None, or empty."""

    def __init__(self, listings: Sequence[Listing], known: Mapping[str, Any]) -> None:
        """The main listing comes first. `known` is as in machines.csv."""
        rows: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
        for listing in listings:
            rows[listing.table] += listing.rows
        cpuinfo = next(iter(rows["cpuinfo"]), {})
        lscpu = next(iter(rows["lscpu"]), None) or {**_declared_counts(known), **cpuinfo}
        self.source = listings[0].source if listings else None
        self.line: int | None = listings[0].rows[0]["line"] if listings else None

        name = " ".join((known.get("model_name") or lscpu.get("model_name", "")).split())
        self.model_name = name or None
        self.architecture: str | None = lscpu.get("architecture")
        self.hypervisor: str | None = lscpu.get("hypervisor")
        self.governor = " + ".join(sorted({row["governor"] for row in rows["governors"]})) or None
        self.kernel = " + ".join(sorted({row["release"] for row in rows["kernel"]})) or None
        label = re.search(r"@ *(\d+\.\d+) *GHz", name)
        self.nominal_ghz = known.get("nominal_ghz") or (float(label[1]) if label else None)
        self.mhz: float | None = lscpu.get("mhz")  # at one moment, perhaps of an idle core
        self.max_mhz: float | None = lscpu.get("max_mhz")
        self.bogomips: float | None = lscpu.get("bogomips")  # on x86, twice the nominal MHz

        nodes = rows["numa_nodes"] or rows["lscpu_nodes"]
        self.numa_nodes = next(filter(None, (listing.shape[0] for listing in listings)), None)
        self.node_cpus = {row["node"]: cpulists.parse(row.get("node_cpus", "")) for row in nodes}
        self.node_mib = {row["node"]: row["size_mib"] for row in nodes if "size_mib" in row}
        hops = rows["numa_distances"]
        self.distances = {(hop["from_node"], hop["to_node"]): hop["distance"] for hop in hops}
        self.memory_gib: int | None = round(sum(self.node_mib.values()) / 1024) or None
        modules = [row for row in rows["memory_modules"] if row.get("size_mib")]
        self.module_gib = tuple(sorted(row["size_mib"] / 1024 for row in modules))
        speeds = (row.get("configured_mt_s") or row.get("speed_mt_s") for row in modules)
        self.memory_mt_s: float | None = min(filter(None, speeds), default=None)  # the slowest

        self.sockets: int | None = lscpu.get("sockets")
        self.logical_cpus: int | None = lscpu.get("logical_cpus")
        self.threads_per_core: int | None = lscpu.get("threads_per_core")
        listed = _listed_cores(rows["lscpu_cpus"], self.threads_per_core)
        self.core_of = listed or _inferred_cores(self.node_cpus, lscpu)  # siblings share a value
        self.cores = len(set(self.core_of.values())) or _count_cores(lscpu)
        # All nodes, and all their CPUs; none if the listing was cut short or does not name them.
        is_whole = len(self.node_cpus) == self.numa_nodes
        cpus = self.cpus_of(self.node_cpus)
        self.listed_nodes = frozenset(self.node_cpus if is_whole else ())
        self.listed_cpus = frozenset(cpus if is_whole or len(cpus) == self.logical_cpus else ())

        self.cache_kib: dict[str, float] = {}  # one instance of L1 (data), L2 and L3
        self.last_level_caches = 1
        for level, column in {"L1": "l1d", "L2": "l2", "L3": "l3"}.items():
            # Newer lscpu prints the sum over all caches, and only the newest says how many.
            count = lscpu.get(f"{column}_instances", self.sockets if level == "L3" else self.cores)
            parts = count if lscpu.get("caches_summed") else 1
            if f"{column}_kib" in lscpu and parts:
                self.cache_kib[level] = lscpu[f"{column}_kib"] / parts
                self.last_level_caches = count or 1
        # If lscpu summed the L3s without counting them, the size is a socket's.
        self.l3_is_upper_bound = any(listing.sums_its_caches for listing in listings)

    def __repr__(self) -> str:
        return f"Topology({', '.join(f'{name}={fact!r}' for name, fact in vars(self).items())})"

    def nodes_of(self, cpus: Iterable[int]) -> tuple[int, ...]:
        """The NUMA nodes that these CPUs lie on."""
        wanted = set(cpus)
        nodes = sorted(self.node_cpus.items())
        return tuple(node for node, local in nodes if not wanted.isdisjoint(local))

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

    def lacks(self, cpus: Iterable[int], nodes: Iterable[int]) -> tuple[set[int], set[int]]:
        """Those of these CPUs, and of these nodes, that the machine is known not to have."""
        return (
            set(cpus) - self.listed_cpus if self.listed_cpus else set(),
            set(nodes) - self.listed_nodes if self.listed_nodes else set(),
        )

    def cache_mib_for(self, threads: int, cpus: Sequence[int] = ()) -> float | None:
        """The sum of the last-level caches that this many threads use, on these CPUs or on any."""
        kib = self.cache_kib.get("L3", self.cache_kib.get("L2"))
        if kib is None:
            return None
        reachable = self.last_level_caches
        if cpus and self.logical_cpus:
            cores = self.count_cores(cpus)
            share = cores / self.cores if cores and self.cores else len(cpus) / self.logical_cpus
            # CPUs on several nodes use a cache on each, however few they are.
            by_node = min(len(self.nodes_of(cpus)), reachable)
            reachable = max(math.ceil(reachable * min(share, 1)), by_node)
        return min(threads, reachable) * kib / 1024


def _declared_counts(declared: Mapping[str, Any]) -> dict[str, int]:
    """The cores and threads that machines.csv gives, under lscpu's names."""
    cores, threads, cpus = (declared.get(key, 0) for key in ("cores", "threads_per_core", "vcpus"))
    cores = cores or (threads and cpus // threads)
    counts = {"cores": cores, "logical_cpus": cpus or cores * threads}
    counts["threads_per_core"] = threads or (cores and cpus // cores)
    return {name: count for name, count in counts.items() if count}


def _count_cores(lscpu: Mapping[str, Any]) -> int | None:
    # Sockets times cores undercounts a chip with mixed cores, which lscpu lists kind by kind.
    if "logical_cpus" in lscpu and lscpu.get("threads_per_core") == 1:
        return lscpu["logical_cpus"]
    if "sockets" in lscpu and "cores_per_socket" in lscpu:
        return lscpu["sockets"] * lscpu["cores_per_socket"]
    return lscpu.get("cores")


def _listed_cores(rows: Rows, threads: int | None) -> dict[int, int]:
    cores = {
        row["cpu"]: row["cpu"] if threads == 1 else tuple(map(row.get, _CORE))
        for row in rows
        if "cpu" in row and "core" in row
    }
    sizes = Counter(cores.values())
    if threads and any(size > threads for size in sizes.values()):
        return {}
    numbers = {core: number for number, core in enumerate(sizes)}
    return {cpu: numbers[core] for cpu, core in cores.items()}


def _inferred_cores(
    node_cpus: Mapping[int, tuple[int, ...]], lscpu: Mapping[str, Any]
) -> dict[int, int]:
    """Linux numbers siblings either side by side, or one thread of every core first.

    No core spans two nodes. If that rules out one of the two numberings, it is the other.
    """
    node_of = {cpu: node for node, cpus in node_cpus.items() for cpu in cpus}
    threads = lscpu.get("threads_per_core")
    if not threads or len(node_of) < threads:
        return {}
    cores = len(node_of) // threads
    if (_count_cores(lscpu) or 0) > cores and len(node_of) == lscpu.get("logical_cpus"):
        return {}  # a hybrid CPU, on which only some cores have SMT
    numberings = [{cpu: cpu % cores for cpu in node_of}, {cpu: cpu // threads for cpu in node_of}]
    possible = [
        core_of
        for core_of in numberings
        if len({(core, node_of[cpu]) for cpu, core in core_of.items()}) == cores
    ]
    # Nodes such as "0-25,52-77" fit both, but only the first numbering splits a node's range.
    is_settled = len(possible) == 1 or (possible and len(set(node_of.values())) > 1)
    return possible[0] if is_settled else {}
