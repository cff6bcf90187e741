"""Which of a machine's listings describe a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from operator import itemgetter
from posixpath import dirname
from typing import Any

import pandas as pd

from cpulab.data.names.runs import grouped, stated_values
from cpulab.data.topology import Listing, Topology
from cpulab_parsers import cpulists

_MAIN = ("lscpu", "numa_nodes", "cpuinfo")
_HARDWARE = (*_MAIN, "lscpu_nodes", "numa_distances", "lscpu_cpus", "dmidecode")
_SETTINGS = ("governors", "kernel", "memory_modules")  # what another config may well have changed
_NAMES = ("model_name", "release", "governor")
FACTS = {
    **dict.fromkeys(("model_name", "architecture", "hypervisor"), "str"),
    **dict.fromkeys(("sockets", "cores", "threads_per_core", "logical_cpus"), "Int64"),
    **{"numa_nodes": "Int64", "nominal_ghz": "float64", "max_mhz": "float64"},
    "memory_gib": "float64",
}

Ids = tuple[int, ...]


class Listings:
    """An index of every machine's listings, so that a look-up is quick in a large fleet."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], declared: pd.DataFrame) -> None:
        self._runs = tables["runs"]
        self._declared = {row["id"]: row for row in stated_values(declared.reset_index())}
        self._of_machine: dict[str, list[Listing]] = defaultdict(list)
        self._of_log: dict[tuple[str, str | None], list[Listing]] = defaultdict(list)
        # By machine and folder, or None for any: the listings that can stand for each other.
        self._alike: dict[tuple[str, str | None], dict[object, list[Listing]]] = defaultdict(dict)
        self._assembled: dict[object, Topology] = {}
        self._agreed: dict[str, dict[str, Any]] = {}
        for table in (*_HARDWARE, *_SETTINGS):
            owned = (row for row in stated_values(tables[table]) if "machine" in row)
            runs = grouped(owned, itemgetter("machine", "source", "run"))
            for (machine, source, _), rows in runs.items():
                listing = Listing(table, rows[0].get("config"), source, rows)
                self._of_machine[machine].append(listing)
                self._of_log[machine, source].append(listing)
                names = frozenset(row.get(name) for row in rows for name in _NAMES)
                key = (table, listing.config, listing.shape, listing.sums_its_caches, names)
                for folder in (dirname(source), None):
                    self._alike[machine, folder].setdefault(key, []).append(listing)

    def agreed(self, machine: str) -> dict[str, Any]:
        """The `FACTS` of a machine on which all of its listings agree, in every config."""
        if machine not in self._agreed:
            listings = self._of_machine[machine]
            shown = [Topology([listing], {}) for listing in listings if listing.table in _MAIN]
            facts = {name: {getattr(topology, name) for topology in shown} for name in FACTS}
            if not any(facts["model_name"]):  # older lscpu names no Arm processor
                firmware = (listing.rows for listing in listings if listing.table == "dmidecode")
                facts["model_name"] = {row.get("version") for rows in firmware for row in rows}
            if any(topology.architecture and not topology.hypervisor for topology in shown):
                del facts["hypervisor"]  # it also ran without one
            elif len(facts["hypervisor"] - {None}) > 1:
                facts["hypervisor"].discard("unnamed")  # cpuinfo's word for what lscpu names
            stated = {name: values - {None} for name, values in facts.items()}
            self._agreed[machine] = {name: v.pop() for name, v in stated.items() if len(v) == 1}
        return self._agreed[machine]

    def candidates(
        self, machine: str, config: str | None, source: str | None, line: int | None = None
    ) -> list[Topology]:
        """The topologies that a run may have had, the likeliest first.

        There are several if the nearest listings disagree and the log's bindings fit each.
        """
        folders = (self._alike[machine, folder] for folder in (None, source and dirname(source)))
        counts = {alike[0]: len(alike) for folder in folders for alike in folder.values()}
        counts |= dict.fromkeys(self._of_log[machine, source], 1)
        ranked = _nearest_first(list(counts), config, source, line)
        if not ranked:
            declared = Topology([], self._declared.get(machine, {}))
            return [declared] if declared.cores or declared.logical_cpus else []
        shaped = [listing for listing in ranked if any(listing.shape)] or list(ranked)
        shapes: Counter[Listing] = Counter()
        for listing in shaped:
            if ranked[listing] == ranked[shaped[0]]:
                votes = counts[listing] if listing.table == "lscpu" else 0
                shapes[next(filter(listing.agrees, shapes), listing)] += votes
        topologies = [self._around(listing, ranked, machine) for listing, _ in shapes.most_common()]
        if len(topologies) > 1:
            bindings = self._bindings.get((machine, source), ())
            misfits = [sum(any(shape.lacks(*ids)) for ids in bindings) for shape in topologies]
            topologies = [
                shape for shape, n in zip(topologies, misfits, strict=True) if n == min(misfits)
            ]
        return topologies

    def _around(
        self, anchor: Listing, ranked: Mapping[Listing, tuple[int, int]], machine: str
    ) -> Topology:
        """The topology of one listing, completed by the nearest others that agree with it."""
        chosen = {anchor.table: [anchor]}
        for listing in filter(anchor.agrees, ranked):
            group = chosen.setdefault(listing.table, [listing])
            # Each CPU's governor may be a listing of its own, and a set-up may have two kernels.
            if listing.table in ("governors", "kernel") and ranked[listing] == ranked[group[0]]:
                group.append(listing)
        # An lscpu with other nodes still has this machine's cores and caches.
        chosen.setdefault("lscpu", [listing for listing in ranked if listing.table == "lscpu"][:1])
        listings = tuple(listing for group in chosen.values() for listing in group)
        # The nearest name holds: a cloud gives one type of machine a different CPU from day to day.
        names = (listing.rows[0].get("model_name") for listing in ranked)
        name = next(filter(None, names), self.agreed(machine).get("model_name"))
        if (listings, name) not in self._assembled:
            known = self._declared.get(machine, {}) | {"model_name": name}
            self._assembled[listings, name] = Topology(listings, known)
        return self._assembled[listings, name]

    @cached_property
    def _bindings(self) -> dict[tuple[str, str | None], set[tuple[Ids, Ids]]]:
        """The CPUs and the nodes that each log's runs were bound to."""
        columns = ["machine", "source", "cpus", "cpu_nodes", "mem_nodes"]
        bindings = defaultdict(set)
        for row in stated_values(self._runs[columns].drop_duplicates()):
            cpus, cpu_nodes, mem_nodes = (ids_in(row.get(column)) for column in columns[2:])
            bindings[row.get("machine", ""), row["source"]].add((cpus, cpu_nodes + mem_nodes))
        return bindings


def ids_in(text: object) -> Ids:
    """The CPUs or nodes that a binding names; none where it is missing or is no list."""
    try:
        return cpulists.parse(text) if isinstance(text, str) else ()
    except ValueError:
        return ()


def _nearest_first(
    listings: list[Listing], config: str | None, source: str | None, line: int | None
) -> dict[Listing, tuple[int, int]]:
    """The listings that may describe a run, each with its distance from the run."""
    configs = [config, None]
    folder = source and dirname(source)
    ranked = {}
    for listing in listings:
        if listing.source == source:
            # Within one log, the last listing above the run holds.
            lines = listing.rows[0]["line"] - line if line else 0
            ranked[listing] = (0, -lines) if lines <= 0 else (1, lines)
        elif listing.config in configs:
            is_elsewhere = source is not None and dirname(listing.source) != folder
            ranked[listing] = (2 + configs.index(listing.config), is_elsewhere)
    shapes = {listing.shape for listing in listings if listing.table in _MAIN}
    if all(len(set(counts) - {None}) <= 1 for counts in zip(*shapes, strict=True)):
        ranked = {listing: (4, 0) for listing in listings if listing.table in _HARDWARE} | ranked
    return dict(sorted(ranked.items(), key=lambda pair: (pair[1], pair[0].sums_its_caches)))
