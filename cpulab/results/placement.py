"""Where a run's threads and memory were, from its binding and its machine's topology."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from cpulab.data.listings import Ids, ids_in
from cpulab.data.topology import Topology
from cpulab.results.work import Row, Subject


class Memory(Enum):
    LOCAL = auto()
    REMOTE = auto()
    PARTLY_REMOTE = auto()
    INTERLEAVED = auto()
    ABSENT = auto()  # bound to a node that the machine lacks
    UNKNOWN = auto()  # bound to a node, but nothing shows the node of the CPUs


class Extent(IntEnum):
    """How a position is meant. A larger one is more general."""

    ALL_CORES = -1  # one thread on each physical core, however many there are
    LITERAL = 0
    WHOLE_MACHINE = 2  # one thread on each CPU, however many there are
    PEAK = 4  # the best point of a sweep, wherever that is


class Binding(NamedTuple):
    """What the command asked for, in this machine's numbers and Linux's list notation."""

    cpus: str | None = None
    cpu_nodes: str | None = None
    mem_nodes: str | None = None
    policy: str | None = None  # "preferred" or "interleave"
    policy_nodes: str | None = None

    @classmethod
    def of(cls, row: Row) -> "Binding":
        is_soft = row.memory_policy in ("preferred", "interleave")
        policy = (row.memory_policy, row.policy_nodes) if is_soft else ()
        return cls(row.cpus, row.cpu_nodes, row.mem_nodes, *policy)

    @property
    def asked_nodes(self) -> str | None:
        """The nodes that the memory is bound to, or that are preferred."""
        return self.mem_nodes or (self.policy_nodes if self.policy == "preferred" else None)

    @property
    def confines_cpus(self) -> bool:
        return bool(self.cpus or self.cpu_nodes)


UNBOUND = Binding()
UNKNOWN = Topology([], {})  # the topology of a machine that nothing describes


class Position(NamedTuple):
    """A placement in terms that hold for any machine. Results are compared only at one position."""

    extent: Extent = Extent.LITERAL
    threads: int | None = None
    cpus: int | None = None  # that the threads could run on; None if unbound
    cores: int | None = None  # that those CPUs span
    memory: Memory | None = None
    unresolved: Binding = UNBOUND  # the part of the binding that the topology does not explain


class Located(NamedTuple):
    """What a binding comes to on one machine. What is unbound, unknown or impossible is None."""

    cpu_node: int | None
    mem_node: int | None
    distance: int | None
    bound_cpus: int | None
    bound_cores: int | None


@dataclass(frozen=True)
class Placement:
    binding: Binding
    position: Position
    cores: int | None = None  # the physical cores at work, where the log shows them
    cpu_node: int | None = None
    mem_node: int | None = None
    whole_machine: bool = False
    all_cores: bool = False
    cores_allowed: int | None = None  # the physical cores of the binding, else of the machine
    is_impossible: bool = False  # the binding names CPUs or nodes that the machine lacks

    @property
    def threads(self) -> int | None:
        return self.position.threads

    @property
    def memory(self) -> Memory | None:
        return self.position.memory

    @property
    def nodes(self) -> tuple[int, ...]:
        """The node of the CPUs and that of the memory, of those that are known."""
        return tuple(node for node in (self.cpu_node, self.mem_node) if node is not None)

    @cached_property
    def positions(self) -> list[Position]:
        """The literal position first. 48 threads may also be a whole machine."""
        general = {Extent.WHOLE_MACHINE: self.whole_machine, Extent.ALL_CORES: self.all_cores}
        literal = self.position
        memory = None if literal.memory is Memory.LOCAL else literal.memory  # as Linux places it
        wider = [
            literal._replace(extent=extent, threads=None, cpus=None, cores=None, memory=memory)
            for extent, holds in general.items()
            if holds
        ]
        return [literal, *wider]


UNPLACED = Placement(UNBOUND, Position())


@lru_cache(maxsize=1024)  # repeats share their placement
def place(
    binding: Binding, subject: Subject, threads: int | None, topology: Topology, uses_memory: bool
) -> Placement:
    """A run's placement. Without `uses_memory` its memory has no position: it stayed in a cache."""
    cpus, cpu_nodes, mem_nodes = map(ids_in, (binding.cpus, binding.cpu_nodes, binding.asked_nodes))
    bound = locate(topology, cpus, cpu_nodes, mem_nodes)
    fills = subject.fills_cpus and threads is not None
    is_one = fills and threads == 1
    memory = None
    if uses_memory and not subject.is_compute:
        # Unless it is told otherwise, Linux takes memory from the node that a thread runs on.
        memory = _memory_asked(binding, topology) or (Memory.LOCAL if is_one else None)

    unresolved = UNBOUND
    if memory in (Memory.ABSENT, Memory.UNKNOWN):
        unknown_cpus = binding.cpus if memory is Memory.UNKNOWN else None
        unresolved = Binding(unknown_cpus, None, binding.asked_nodes)
    if bound.bound_cpus is None and not is_one:
        unresolved = unresolved._replace(cpus=binding.cpus, cpu_nodes=binding.cpu_nodes)
    cpu_count, core_count = (1, 1) if is_one else (bound.bound_cpus, bound.bound_cores)

    everywhere = not binding.confines_cpus or (bound.bound_cpus or 0) == topology.logical_cpus
    is_whole = fills and everywhere and threads == topology.logical_cpus
    # Left to itself, Linux gives each thread a core of its own while there are cores to spare.
    is_spread = everywhere or threads == bound.bound_cpus == bound.bound_cores
    on_all_cores = fills and is_spread and threads == topology.cores
    has_clients = subject.is_workload and (threads or 0) >= (topology.cores or 1)  # for every core
    cores = core_count if fills and threads == cpu_count else None
    if is_whole or on_all_cores or (has_clients and not binding.confines_cpus):
        cores = topology.cores
    return Placement(
        binding,
        Position(Extent.LITERAL, threads, cpu_count, core_count, memory, unresolved),
        cores=cores,
        cpu_node=bound.cpu_node,
        mem_node=bound.mem_node,
        whole_machine=is_whole,
        all_cores=on_all_cores,
        cores_allowed=bound.bound_cores if binding.confines_cpus else topology.cores,
        is_impossible=any(topology.lacks(cpus, cpu_nodes + mem_nodes)),
    )


def locate(topology: Topology, cpus: Ids, cpu_nodes: Ids, mem_nodes: Ids) -> Located:
    """A binding's nodes, where it has exactly one of each, and how many CPUs and cores it has."""
    if present := topology.listed_cpus:
        # The kernel drops the CPUs that it does not have from an affinity mask.
        cpus = tuple(present.intersection(cpus)) if cpus else topology.cpus_of(cpu_nodes)
        cpu_nodes = topology.nodes_of(cpus)
        if not set(mem_nodes) <= topology.node_cpus.keys():
            mem_nodes = ()
    cpu_node, mem_node = (nodes[0] if len(nodes) == 1 else None for nodes in (cpu_nodes, mem_nodes))
    distance = None
    if cpu_node is not None and mem_node is not None:
        distance = topology.distances.get((cpu_node, mem_node))
    cores = topology.count_cores(cpus) if cpus else None
    return Located(cpu_node, mem_node, distance, len(cpus) or None, cores)


def _memory_asked(binding: Binding, topology: Topology) -> Memory | None:
    """Where the binding puts the memory; None if that is where Linux would put it anyway."""
    nodes = set(ids_in(binding.asked_nodes))
    local = set(topology.nodes_of(ids_in(binding.cpus)) or ids_in(binding.cpu_nodes))
    if binding.cpus == "0" and not local:
        local = {0}  # the CPU that boots the machine is on its first node
    if topology.node_cpus and not nodes <= topology.node_cpus.keys():
        return Memory.ABSENT
    if topology.numa_nodes == 1:
        return None
    if binding.policy == "interleave":
        return Memory.INTERLEAVED
    if not nodes or nodes == local:
        return None
    if not local:
        return Memory.UNKNOWN
    return Memory.PARTLY_REMOTE if nodes & local else Memory.REMOTE
