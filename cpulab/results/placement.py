"""Where a run's threads and memory were, from its binding and its machine's topology."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property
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
    def confines_cpus(self) -> bool:
        return bool(self.cpus or self.cpu_nodes)


UNBOUND = Binding()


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
    cores: int | None  # the physical cores at work, where the log shows them
    cpu_node: int | None
    mem_node: int | None
    whole_machine: bool
    all_cores: bool
    cores_allowed: int | None  # the physical cores of the binding, else of the machine
    is_impossible: bool  # the binding names CPUs or nodes that the machine lacks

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


def place(
    binding: Binding,
    subject: Subject,
    threads: int | None,
    topology: Topology | None,
    *,
    uses_memory: bool = True,
) -> Placement:
    """Place a run. Without `uses_memory` its memory has no position: it stayed in the cache."""
    asked = binding.mem_nodes or (binding.policy_nodes if binding.policy == "preferred" else None)
    cpus, cpu_nodes = ids_in(binding.cpus), ids_in(binding.cpu_nodes)
    found = locate(topology, cpus, cpu_nodes, ids_in(asked))
    memory = _memory(binding, asked, subject, threads, topology) if uses_memory else None
    fills = subject.fills_cpus and threads is not None
    is_one = fills and threads == 1

    unresolved = UNBOUND
    if memory in (Memory.ABSENT, Memory.UNKNOWN):
        unresolved = Binding(binding.cpus if memory is Memory.UNKNOWN else None, None, asked)
    if found.bound_cpus is None and not is_one:
        unresolved = unresolved._replace(cpus=binding.cpus, cpu_nodes=binding.cpu_nodes)
    size = (1, 1) if is_one else (found.bound_cpus, found.bound_cores)
    cores = size[1] if fills and threads == size[0] else None

    is_whole, on_all_cores = _covers(binding, found, threads, topology) if fills else (False, False)
    all_cores = topology.cores if topology else None
    if subject.is_workload and not binding.confines_cpus and (threads or 0) >= (all_cores or 1):
        cores = all_cores  # there are enough clients to use every core
    return Placement(
        binding,
        Position(Extent.LITERAL, threads, *size, memory, unresolved),
        cores=all_cores if is_whole or on_all_cores else cores,
        cpu_node=found.cpu_node,
        mem_node=found.mem_node,
        whole_machine=is_whole,
        all_cores=on_all_cores,
        cores_allowed=found.bound_cores if binding.confines_cpus else all_cores,
        is_impossible=topology is not None and any(topology.lacks(cpus, cpu_nodes + ids_in(asked))),
    )


def locate(topology: Topology | None, cpus: Ids, cpu_nodes: Ids, mem_nodes: Ids) -> Located:
    """A binding's nodes, where it has exactly one of each, and how many CPUs and cores it has."""
    if topology is None:
        cores = 1 if len(cpus) == 1 else None
        return Located(_only(cpu_nodes), _only(mem_nodes), None, len(cpus) or None, cores)
    if present := topology.listed_cpus:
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
    return Located(cpu_node, mem_node, distance, len(cpus) or None, cores)


def _only(nodes: Ids) -> int | None:
    return nodes[0] if len(nodes) == 1 else None


def _covers(
    binding: Binding, found: Located, threads: int | None, topology: Topology | None
) -> tuple[bool, bool]:
    """Whether there was a thread on every CPU, and whether there was exactly one on every core."""
    if topology is None:
        return False, False
    cpus = topology.logical_cpus
    everywhere = not binding.confines_cpus or (cpus is not None and found.bound_cpus == cpus)
    # Left to itself, Linux gives each thread a core of its own while there are cores to spare.
    is_spread = everywhere or threads == found.bound_cpus == found.bound_cores
    return everywhere and threads == cpus, is_spread and threads == topology.cores


def _memory(
    binding: Binding,
    asked: str | None,
    subject: Subject,
    threads: int | None,
    topology: Topology | None,
) -> Memory | None:
    """Unless it is told otherwise, Linux takes memory from the node that a thread runs on."""
    if subject.is_compute:
        return None
    usual = Memory.LOCAL if subject.is_memory and threads == 1 else None
    nodes, own = set(ids_in(asked)), set(ids_in(binding.cpu_nodes))
    if topology and binding.cpus:
        own = set(topology.nodes_of(ids_in(binding.cpus)))
    if binding.cpus == "0" and not own:
        own = {0}  # the CPU that boots the machine is on its first node
    if topology and topology.node_cpus and not nodes <= topology.node_cpus.keys():
        return Memory.ABSENT
    if topology and topology.numa_nodes == 1:
        return usual
    if binding.policy == "interleave":
        return Memory.INTERLEAVED
    if not nodes or nodes == own:
        return usual
    if not own:
        return Memory.UNKNOWN
    return Memory.PARTLY_REMOTE if nodes & own else Memory.REMOTE
