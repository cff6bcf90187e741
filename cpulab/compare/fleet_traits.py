"""What the logs say of each machine of a fleet: which group it is in, and how it is set up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.results import Setup
from cpulab.results.groups import grouped
from cpulab.results.runs import records

Traits = dict[str, Any]

CAUSES = ("clock", "governor", "threads per core", "NUMA nodes", "memory modules", "kernel")

# A clock at one moment varies from machine to machine, so it must be this far beyond the others'.
_MARGIN = {"clock": 1.1, "measured clock": 1.03, "clock limit": 1.01, "memory": 1.02}


class Group(NamedTuple):
    """Machines of one model and shape, in one config.

    SMT and NUMA are settings, not shape: a machine that has them wrong is judged with its kind.
    """

    model: str | None
    sockets: int | None
    cores: int | None
    config: str | None

    @property
    def is_listed(self) -> bool:
        return bool(self.model or self.cores)


class Oddity(NamedTuple):
    """A way in which a machine's logs differ from those of its group's ordinary machines."""

    trait: str
    own: Any
    usual: Any
    shared: int  # with this many of the ordinary machines


def traits_of(data: Dataset, setups: Iterable[Setup]) -> dict[Setup, Traits]:
    """Each set-up's traits, from its own logs or else from its machine's that have no config."""
    found: dict[Setup, Traits] = defaultdict(dict)
    readers: list[tuple[pd.DataFrame, Callable[[list[Any]], Traits]]] = [
        (data["numa_nodes"], _from_numactl),
        (data["lscpu"], _from_lscpu),
        (data["governors"], lambda rows: {"governor": _all_of(row.governor for row in rows)}),
        (data["kernel"], lambda rows: {"kernel": _all_of(row.release for row in rows)}),
        (data["memory_modules"], _from_modules),
    ]
    for table, read in readers:
        for setup, rows in _rows_by_setup(table).items():
            found[setup] |= {name: value for name, value in read(rows).items() if value}
    return {setup: found[Setup(setup.machine, None)] | found[setup] for setup in setups}


def with_measured_clocks(traits: Mapping[Setup, Traits], data: Dataset) -> dict[Setup, Traits]:
    counted = _rows_by_setup(metrics.perf(data)[["machine", "config", "ghz"]].dropna(subset="ghz"))
    clocks = {
        setup: {"measured clock": 1000 * median(row.ghz for row in rows)}
        for setup, rows in counted.items()
    }
    return {setup: own | clocks.get(setup, {}) for setup, own in traits.items()}


def group_of(setup: Setup, traits: Traits) -> Group:
    return Group(traits.get("model"), traits.get("sockets"), traits.get("cores"), setup.config)


def oddities(own: Traits, ordinary: Sequence[Traits]) -> list[Oddity]:
    """The traits in which a machine is unlike nearly all of these others."""
    found = []
    for trait, value in own.items():
        others = [traits[trait] for traits in ordinary if trait in traits]
        if not others:
            continue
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
            found.append(Oddity(trait, value, usual, shared))
    return sorted(found, key=lambda oddity: oddity.shared)


def _rows_by_setup(table: pd.DataFrame) -> Mapping[Setup, list[Any]]:
    return grouped(records(table), lambda row: Setup(row.machine, row.config)) if len(table) else {}


def _from_lscpu(rows: list[Any]) -> Traits:
    row = next((row for row in rows if row.model_name), rows[0])
    cores = row.sockets and row.cores_per_socket and row.sockets * row.cores_per_socket
    return {
        "model": row.model_name and " ".join(row.model_name.split()),
        "sockets": row.sockets,
        "cores": cores or row.logical_cpus,
        "clock": row.mhz,
        "clock limit": row.max_mhz,
        "threads per core": row.threads_per_core,
        "NUMA nodes": row.numa_nodes,
        "hypervisor": row.hypervisor or "none",
    }


def _from_numactl(rows: list[Any]) -> Traits:
    sizes = [row.size_mib for row in _first_run(rows)]
    return {
        "NUMA nodes": len(sizes),
        "nodes without memory": str(sizes.count(0)),
        "memory": sum(filter(None, sizes)) / 1024,
    }


def _from_modules(rows: list[Any]) -> Traits:
    fitted = [row for row in _first_run(rows) if row.size_mib]
    sizes = sorted(Counter(row.size_mib for row in fitted).items())
    speeds = (row.configured_mt_s or row.speed_mt_s for row in fitted)
    return {
        "memory modules": " + ".join(f"{count} × {mib / 1024:g} GiB" for mib, count in sizes),
        "memory speed": _all_of(f"{speed:g} MT/s" for speed in speeds if speed),
    }


def _first_run(rows: list[Any]) -> list[Any]:
    return [row for row in rows if (row.source, row.run) == (rows[0].source, rows[0].run)]


def _all_of(values: Iterable[str | None]) -> str:
    return " and ".join(sorted(set(filter(None, values))))
