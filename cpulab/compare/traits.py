"""What the logs say of each machine of a fleet: its hardware, and how it is set up."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from cpulab import metrics
from cpulab.compare.outliers import MIN_MACHINES
from cpulab.data.dataset import Dataset
from cpulab.data.topology import Topology
from cpulab.results import Setup, grouped, records
from cpulab.text import numbers, tr

Traits = dict[str, Any]

# The usual causes of a slow machine.
CAUSES = ("mhz", "governor", "threads_per_core", "numa_nodes", "modules", "kernel")

_FIELDS = (
    *("model_name", "sockets", "cores", "mhz", "max_mhz", "governor", "threads_per_core"),
    *("numa_nodes", "memory_gib", "memory_mt_s", "kernel"),
)
# A clock at one moment varies from machine to machine, so it must be this far beyond the others'.
_MARGIN = {"mhz": 1.1, "measured_mhz": 1.03, "max_mhz": 1.01, "memory_gib": 1.02}
_BRANDING = re.compile(r"\((R|TM)\)| CPU\b| Processor\b| \d+-Cores?\b| @ [\d.]+ ?GHz", re.I)


class Oddity(NamedTuple):
    """A way in which a machine's logs differ from those of its group's ordinary machines."""

    trait: str
    value: Any
    usual: Any
    shared: int  # with this many of the ordinary machines


class Differences(NamedTuple):
    oddities: list[Oddity]
    unknown: list[str]  # the usual causes on which its logs, or the others', are silent


def of(topology: Topology | None) -> Traits:
    if topology is None:
        return {}
    modules = sorted(Counter(topology.module_gib).items())
    traits = {name: getattr(topology, name) for name in _FIELDS} | {
        "modules": " + ".join(f"{n} × {numbers.size(gib * 2**30)}" for gib, n in modules),
        "empty_nodes": topology.node_mib and str([*topology.node_mib.values()].count(0)),
        "hypervisor": topology.hypervisor or (topology.model_name and "none"),
    }
    return {name: value for name, value in traits.items() if value}


def is_described(traits: Traits) -> bool:
    return "model_name" in traits or "cores" in traits


def hardware_names(traits: Mapping[Setup, Traits]) -> dict[Setup, str]:
    """Equal for machines of one model and shape. SMT and NUMA are settings, not shape.

    A few machines with fewer cores than many others of their model have lost some, and join those.
    """
    shapes = {
        setup: (known.get("model_name", ""), known.get("cores", 0), known.get("sockets", 1))
        for setup, known in traits.items()
    }
    counts = Counter(shapes.values())
    usual = {shape[0]: shape for shape, _ in reversed(counts.most_common())}
    for setup, shape in shapes.items():
        common = usual[shape[0]]
        is_rare = counts[shape] < MIN_MACHINES and counts[common] >= MIN_MACHINES * counts[shape]
        if shape[0] and is_rare and shape[1] < common[1]:
            shapes[setup] = common
    short = {model: " ".join(_BRANDING.sub("", model).split()) for model in usual}
    uses = Counter(short.values())
    return {
        setup: _name(short[model] if uses[short[model]] == 1 else model, cores, sockets)
        for setup, (model, cores, sockets) in shapes.items()
    }


def _name(model: str, cores: int, sockets: int) -> str:
    if not cores:
        return model or tr("Machines with no description")
    shape = f"{sockets} × {cores // sockets}" if sockets > 1 else str(cores)
    if not model:
        return tr("Machines of {shape} cores", shape=shape)
    return tr(
        "{model} (one core)" if cores == 1 else "{model} ({shape} cores)", model=model, shape=shape
    )


def with_measured_clocks(traits: Mapping[Setup, Traits], data: Dataset) -> dict[Setup, Traits]:
    runs = records(metrics.perf(data)[["machine", "config", "ghz"]].dropna(subset="ghz"))
    clocks = {
        setup: {"measured_mhz": 1000 * median(run.ghz for run in counted)}
        for setup, counted in grouped(runs, lambda run: Setup(run.machine, run.config)).items()
    }
    return {setup: known | clocks.get(setup, {}) for setup, known in traits.items()}


def differences(machine: Traits, ordinary: Sequence[Traits]) -> Differences:
    """The traits in which a machine is unlike nearly all of these others."""
    oddities, compared = [], set()
    for trait, value in machine.items():
        if not (others := [traits[trait] for traits in ordinary if trait in traits]):
            continue
        compared.add(trait)
        if margin := _MARGIN.get(trait):
            usual = median(others)
            shared = sum(
                other <= value * margin if value < usual else other >= value / margin
                for other in others
            )
        else:
            counts = Counter(others)
            usual, shared = counts.most_common(1)[0][0], counts[value]
        if shared <= len(others) / (10 if margin else 4):
            oddities.append(Oddity(trait, value, usual, shared))
    oddities.sort(key=lambda oddity: oddity.shared)
    return Differences(oddities, [trait for trait in CAUSES if trait not in compared])
