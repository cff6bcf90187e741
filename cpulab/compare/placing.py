"""A run's placement in words that mean the same on machines with different CPU numbers."""

import re
from typing import NamedTuple

from cpulab.compare.reading import Load, Reading, Row
from cpulab.data.topology import Topology
from cpulab.metrics.machines import ids_in
from cpulab.pitfalls.memory import AMPLE_MIB, TIMES_CACHE

ONE_CORE = "one core"
WHOLE_MACHINE = "whole machine"
ALL_CORES = f"{WHOLE_MACHINE} (one thread a core)"
UNBOUND = "unbound"
LOCAL = "local memory"
REMOTE = "remote memory"

_NUMACTL = r"numactl(?: +[-\d$\"]\S*)*? +"
_INTERLEAVED = re.compile(_NUMACTL + "(?:--interleave|-i)")
_VARIABLE = r"[= ]*[\d,\"-]*\$"
_VARIABLE_MEMORY = re.compile(f"{_NUMACTL}(?:-m|--membind){_VARIABLE}")
_VARIABLE_CPUS = re.compile(
    f"(?:{_NUMACTL}(?:-[CN]|--physcpubind|--cpunodebind)|taskset(?: +-[a-z-]+)*){_VARIABLE}"
)


class Place(NamedTuple):
    placement: str
    memory: str | None
    cores: int | None  # the physical cores at work, where the log shows them
    whole_machine: bool
    all_cores: bool
    binding: str
    obstacle: str | None


def place(reading: Reading, topology: Topology | None) -> Place:
    row, threads = reading.row, reading.threads
    is_bound = bool(row.cpus or row.cpu_nodes)
    cpus = topology.logical_cpus if topology else None
    everywhere = not is_bound or (cpus is not None and row.bound_cpus == cpus)
    fills_cpus = reading.load in (Load.CORES, Load.MEMORY) and threads is not None

    if fills_cpus and threads == 1:
        where, cores = ONE_CORE, 1
    elif fills_cpus and threads == row.bound_cpus:
        where, cores = _cpus_in_words(row), row.bound_cores
    else:
        parts = (
            _count(threads, "thread") if threads else None,
            _cpus_in_words(row) if is_bound else None,
        )
        where, cores = " on ".join(filter(None, parts)), None
        if not is_bound:
            where = f"{where}, {UNBOUND}" if where else UNBOUND
    is_whole = everywhere and fills_cpus and threads == cpus
    # Left to itself, Linux gives each thread a core of its own while there are cores to spare.
    is_spread = everywhere or threads == row.bound_cpus == row.bound_cores
    on_all_cores = fills_cpus and is_spread and topology is not None and threads == topology.cores
    if topology and (is_whole or on_all_cores):
        cores = topology.cores
    obstacle = reading.obstacle or _hidden_binding(reading)
    memory = None if _hidden_binding(reading) else _memory(reading, topology)
    return Place(where, memory, cores, is_whole, on_all_cores, _binding(row), obstacle)


def beyond_cache(reading: Reading, topology: Topology | None) -> bool:
    """Whether the working set is so large that its exact size no longer matters."""
    if reading.working_set_mib is None:
        return False
    caches = topology.cache_kib if topology else {}
    last_kib = caches.get("L3", caches.get("L2"))
    return reading.working_set_mib >= (TIMES_CACHE * last_kib / 1024 if last_kib else AMPLE_MIB)


def _hidden_binding(reading: Reading) -> str | None:
    """A loop that echoes no label binds each run differently, and the log does not say how."""
    row, command = reading.row, reading.row.command or ""
    needs_memory = reading.load is not Load.CORES
    if needs_memory and row.mem_nodes is None and _VARIABLE_MEMORY.search(command):
        return "the log does not show which node's memory the run was bound to"
    any_cpu_will_do = reading.threads == 1 and not (needs_memory and row.mem_nodes)
    if not (row.cpus or row.cpu_nodes or any_cpu_will_do) and _VARIABLE_CPUS.search(command):
        return "the log does not show which CPUs the run was bound to"
    return None


def _cpus_in_words(row: Row) -> str:
    cpus, cores = row.bound_cpus, row.bound_cores
    if cpus is None:
        return f"CPUs {row.cpus}" if row.cpus else f"node {row.cpu_nodes}"
    if cores is None:
        return f"{cpus} CPUs"  # nothing shows which of them share a core
    words = ONE_CORE if cores == 1 else f"{cores} cores"
    return words if cpus == cores else f"{words} ({cpus} SMT threads)"


def _memory(reading: Reading, topology: Topology | None) -> str | None:
    """Unless it is told otherwise, Linux takes memory from the node that a thread runs on."""
    row = reading.row
    if reading.load is Load.CORES:
        return None
    usual = LOCAL if reading.load is Load.MEMORY and reading.threads == 1 else None
    memory, own = set(ids_in(row.mem_nodes)), set(ids_in(row.cpu_nodes))
    if topology and row.cpus:
        own = set(topology.nodes_of(ids_in(row.cpus)))
    if row.cpus == "0" and not own:
        own = {0}  # the CPU that boots the machine is on its first node
    nodes = set(topology.node_cpus) if topology else set()
    if nodes and not memory <= nodes:
        return f"memory on node {row.mem_nodes}, which the machine lacks"
    if topology and topology.numa_nodes == 1:
        return usual
    if _INTERLEAVED.search(row.command or ""):
        return "interleaved memory"
    if not memory or memory == own:
        return usual
    if not own:
        from_cpus = f" from CPU {row.cpus} (topology unknown)" if row.cpus else ""
        return f"memory on node {row.mem_nodes}{from_cpus}"
    return "partly remote memory" if memory & own else REMOTE


def _binding(row: Row) -> str:
    parts = {"CPU": row.cpus, "node": row.cpu_nodes, "memory node": row.mem_nodes}
    return ", ".join(f"{name} {ids}" for name, ids in parts.items() if ids) or UNBOUND


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
