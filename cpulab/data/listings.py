"""Which of a machine's listings describe a run.

A listing is one output of a tool that describes a machine, such as lscpu, numactl -H or uname.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import dirname
from typing import Any

import pandas as pd

from cpulab.data.topology import Rows, Topology, assemble
from cpulab_parsers import cpulists

_MAIN = ("lscpu", "numa_nodes", "cpuinfo")
_HARDWARE = (*_MAIN, "lscpu_nodes", "numa_distances", "lscpu_cpus", "dmidecode")
_SETTINGS = ("governors", "kernel", "memory_modules")  # what another config may well have changed
_NODE_COLUMN = {"numa_nodes": "node", "lscpu_nodes": "node", "numa_distances": "to_node"}
_DECLARED = ("cores", "threads_per_core", "vcpus")
FACTS = {
    **dict.fromkeys(("model_name", "architecture", "hypervisor"), "str"),
    **dict.fromkeys(("sockets", "cores", "threads_per_core", "logical_cpus"), "Int64"),
    **{"numa_nodes": "Int64", "nominal_ghz": "float64", "max_mhz": "float64"},
    "memory_gib": "float64",
}

Ids = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Listing:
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

    def agrees(self, other: "_Listing") -> bool:
        pairs = zip(self.shape, other.shape, strict=True)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)

    @property
    def sums_its_caches(self) -> bool:
        return bool(self.rows[0].get("caches_summed")) and "l3_instances" not in self.rows[0]


class Listings:
    """An index of every machine's listings, so that a look-up is quick in a large fleet."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], declared: pd.DataFrame) -> None:
        self._runs = tables["runs"]
        self._declared = {row["id"]: row for row in _stated_values(declared.reset_index())}
        self._of_machine: dict[str, list[_Listing]] = defaultdict(list)
        self._assembled: dict[tuple[_Listing, ...], Topology] = {}
        self._agreed: dict[str, dict[str, Any]] = {}
        for table in (*_HARDWARE, *_SETTINGS):
            runs = defaultdict(list)
            for row in _stated_values(tables[table]):
                runs[row["machine"], row.get("config"), row["source"], row["run"]].append(row)
            for (machine, config, source, _), rows in runs.items():
                self._of_machine[machine].append(_Listing(table, config, source, rows))

    def agreed(self, machine: str) -> dict[str, Any]:
        """The `FACTS` of a machine on which all of its listings agree, in every config."""
        if machine not in self._agreed:
            own = self._of_machine[machine]
            tables = _MAIN[:2] if any(listing.table == "lscpu" for listing in own) else _MAIN
            each = [_combined([listing], {}) for listing in own if listing.table in tables]
            facts = {name: {getattr(topology, name) for topology in each} for name in FACTS}
            if not any(facts["model_name"]):  # older lscpu names no Arm processor
                firmware = (row for each in own if each.table == "dmidecode" for row in each.rows)
                facts["model_name"] = {row.get("version") for row in firmware}
            stated = {name: values - {None} for name, values in facts.items()}
            self._agreed[machine] = {name: v.pop() for name, v in stated.items() if len(v) == 1}
        return self._agreed[machine]

    def candidates(
        self, machine: str, config: str | None, source: str | None, line: int | None = None
    ) -> list[Topology]:
        """The topologies that a run may have had, the likeliest first.

        There are several if the nearest listings disagree and the log's bindings fit each.
        """
        ranked = self._nearest_first(machine, config, source, line)
        if not ranked:
            known = self._known(machine, [])
            return [_combined([], known)] if known.keys() & {"cores", "logical_cpus"} else []
        shaped = [listing for listing in ranked if any(listing.shape)] or list(ranked)
        shapes: Counter[_Listing] = Counter()
        for listing in shaped:
            if ranked[listing] == ranked[shaped[0]]:
                shapes[next(filter(listing.agrees, shapes), listing)] += listing.table == "lscpu"
        found = [self._around(listing, ranked, machine) for listing, _ in shapes.most_common()]
        if len(found) > 1:
            bindings = self._bindings.get((machine, source), ())
            misfits = [sum(any(shape.lacks(*ids)) for ids in bindings) for shape in found]
            found = [shape for shape, n in zip(found, misfits, strict=True) if n == min(misfits)]
        return found

    def _nearest_first(
        self, machine: str, config: str | None, source: str | None, line: int | None
    ) -> dict[_Listing, tuple[int, int]]:
        """The listings that may describe a run, each with its distance from the run."""
        own = self._of_machine[machine]
        configs = [config, None]
        folder = source and dirname(source)
        ranked = {}
        for listing in own:
            if listing.source == source:
                # Within one log, the last listing above the run holds.
                lines = listing.rows[0]["line"] - line if line else 0
                ranked[listing] = (0, -lines) if lines <= 0 else (1, lines)
            elif listing.config in configs:
                is_elsewhere = source is not None and dirname(listing.source) != folder
                ranked[listing] = (2 + configs.index(listing.config), is_elsewhere)
        if len(ranked) < len(own) and _agree(own):
            ranked = {listing: (4, 0) for listing in own if listing.table in _HARDWARE} | ranked
        return dict(sorted(ranked.items(), key=lambda pair: (pair[1], pair[0].sums_its_caches)))

    def _around(
        self, anchor: _Listing, ranked: Mapping[_Listing, tuple[int, int]], machine: str
    ) -> Topology:
        """The topology of one listing, completed by the nearest others that agree with it."""
        nearest = {listing.table: listing for listing in reversed(list(ranked))}
        # An lscpu with other nodes still has this machine's cores and caches.
        chosen = {table: nearest[table] for table in ("lscpu",) if table in nearest}
        chosen |= {each.table: each for each in reversed(list(ranked)) if anchor.agrees(each)}
        # Each CPU's governor may be a listing of its own, and a set-up may have had two kernels.
        ties = (
            listing
            for listing, distance in ranked.items()
            if listing.table in _SETTINGS[:2] and distance == ranked[nearest[listing.table]]
        )
        key = tuple(dict.fromkeys((anchor, *chosen.values(), *ties)))
        if key not in self._assembled:
            self._assembled[key] = _combined(key, self._known(machine, key))
        return self._assembled[key]

    def _known(self, machine: str, listings: Iterable[_Listing]) -> dict[str, Any]:
        """What machines.csv and the machine's other logs add to these listings."""
        declared = self._declared.get(machine, {})
        known = {"model_name": self.agreed(machine).get("model_name")}
        known["nominal_ghz"] = declared.get("nominal_ghz")
        if not any(listing.table == "lscpu" for listing in listings):
            cores, threads, cpus = (declared.get(name, 0) for name in _DECLARED)
            cores = cores or (threads and cpus // threads)
            known |= {"cores": cores, "logical_cpus": cpus or cores * threads}
            known["threads_per_core"] = threads or (cores and cpus // cores)
        return {name: value for name, value in known.items() if value}

    @cached_property
    def _bindings(self) -> dict[tuple[str, str | None], set[tuple[Ids, Ids]]]:
        """The CPUs and the nodes that each log's runs were bound to."""
        columns = ["machine", "source", "cpus", "cpu_nodes", "mem_nodes"]
        bindings = defaultdict(set)
        for row in _stated_values(self._runs[columns].drop_duplicates()):
            cpus, cpu_nodes, mem_nodes = (ids_in(row.get(column)) for column in columns[2:])
            bindings[row["machine"], row["source"]].add((cpus, cpu_nodes + mem_nodes))
        return bindings


def ids_in(text: object) -> Ids:
    """The CPUs or nodes that a binding names; none where it is missing or is no list."""
    try:
        return cpulists.parse(text) if isinstance(text, str) else ()
    except ValueError:
        return ()


def _combined(listings: Sequence[_Listing], known: Mapping[str, Any]) -> Topology:
    """The topology that these listings show. The first of them settles the number of nodes."""
    rows: dict[str, list[Mapping[str, Any]]] = defaultdict(list)
    for listing in listings:
        if listing.table not in rows or listing.table in _SETTINGS:
            rows[listing.table] += listing.rows
    nodes = next(filter(None, (listing.shape[0] for listing in listings)), None)
    first = listings[0].rows[0] if listings else {}
    origin = {"source": first.get("source"), "line": first.get("line")}
    return assemble(rows, {**known, **origin, "numa_nodes": nodes})


def _agree(listings: list[_Listing]) -> bool:
    shapes = [each.shape for each in listings if each.table in _MAIN]
    return all(len(set(counts) - {None}) <= 1 for counts in zip(*shapes, strict=True))


def _stated_values(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    names = list(frame.columns)
    for values in frame.to_numpy(object, na_value=None).tolist():
        yield {name: value for name, value in zip(names, values, strict=True) if value is not None}
