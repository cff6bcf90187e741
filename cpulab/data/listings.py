"""Which of a machine's lscpu and numactl listings describes a run."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from posixpath import dirname
from typing import Any

import pandas as pd

from cpulab.data.topology import Rows, Topology, assemble
from cpulab_parsers import cpulists

_TABLES = ("lscpu", "numa_nodes", "lscpu_nodes", "numa_distances", "lscpu_cpus")
_NODE_COLUMN = {"numa_nodes": "node", "lscpu_nodes": "node", "numa_distances": "to_node"}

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
        if self.table == "lscpu":
            return self.rows[0].get("numa_nodes"), self.rows[0].get("logical_cpus")
        if self.table == "lscpu_cpus":  # it omits nodes that have no CPU
            return None, None
        return len({row[_NODE_COLUMN[self.table]] for row in self.rows}), None

    def agrees(self, other: "_Listing") -> bool:
        pairs = zip(self.shape, other.shape, strict=True)
        return all(None in pair or pair[0] == pair[1] for pair in pairs)

    @property
    def sums_its_caches(self) -> bool:
        return bool(self.rows[0].get("caches_summed")) and "l3_instances" not in self.rows[0]


class Listings:
    """An index of every machine's listings, so that a look-up is quick in a large fleet."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], machines: pd.DataFrame) -> None:
        self._runs, self._machines = tables["runs"], machines
        self._of_machine: dict[str, list[_Listing]] = defaultdict(list)
        self._assembled: dict[tuple[Any, ...], Topology] = {}
        for table in _TABLES:
            runs = defaultdict(list)
            for row in _stated_values(tables[table]):
                runs[row["machine"], row.get("config"), row["source"], row["run"]].append(row)
            for (machine, config, source, _), rows in runs.items():
                self._of_machine[machine].append(_Listing(table, config, source, rows))

    def candidates(
        self, machine: str, config: str | None, source: str | None, line: int | None = None
    ) -> list[Topology]:
        """The topologies that a run may have had, the likeliest first.

        There are several if the nearest listings disagree and the log's bindings fit each.
        """
        ranked = self._nearest_first(machine, config, source, line)
        if not ranked:
            return self._from_manifest(machine)
        listings = [listing for _, listing in ranked]
        shaped = [pair for pair in ranked if any(pair[1].shape)] or ranked
        shapes: Counter[_Listing] = Counter()
        for distance, listing in shaped:
            if distance == shaped[0][0]:
                shapes[next(filter(listing.agrees, shapes), listing)] += listing.table == "lscpu"
        commonest = [listing for listing, _ in shapes.most_common()]
        found = [self._around(listing, listings, machine) for listing in commonest]
        if len(found) > 1:
            bindings = self._bindings.get((machine, source), ())
            misfits = [sum(any(one.lacks(*ids)) for ids in bindings) for one in found]
            found = [one for one, n in zip(found, misfits, strict=True) if n == min(misfits)]
        return found

    def _nearest_first(
        self, machine: str, config: str | None, source: str | None, line: int | None
    ) -> list[tuple[tuple[int, int], _Listing]]:
        own = self._of_machine.get(machine, [])
        configs = [config, None]
        folder = source and dirname(source)
        ranked = []
        for listing in own:
            if listing.source == source:
                # Within one log, the last listing above the run holds.
                lines = listing.rows[0]["line"] - line if line else 0
                ranked.append(((0, -lines) if lines <= 0 else (1, lines), listing))
            elif listing.config in configs:
                is_elsewhere = source is not None and dirname(listing.source) != folder
                ranked.append(((2 + configs.index(listing.config), is_elsewhere), listing))
        if len(ranked) < len(own) and _agree(own):
            near = {listing for _, listing in ranked}
            ranked += [((4, 0), listing) for listing in own if listing not in near]
        return sorted(ranked, key=lambda pair: (pair[0], pair[1].sums_its_caches))

    def _around(self, anchor: _Listing, listings: list[_Listing], machine: str) -> Topology:
        """The topology of one listing, completed by the nearest others that agree with it."""
        chosen = {listing.table: listing for listing in listings[::-1] if anchor.agrees(listing)}
        # An lscpu with other nodes still has this machine's cores and caches.
        chosen |= {one.table: one for one in listings[::-1] if one.table == "lscpu" not in chosen}
        key = (anchor, *map(chosen.get, _TABLES))
        if key not in self._assembled:
            rows = {table: chosen[table].rows if table in chosen else [] for table in _TABLES}
            nodes = (listing.shape[0] for listing in (anchor, *chosen.values()))
            self._assembled[key] = assemble(
                rows["lscpu"][0] if rows["lscpu"] else self._declared(machine),
                next(filter(None, nodes), None),
                rows["numa_nodes"] or rows["lscpu_nodes"],
                rows["numa_distances"],
                rows["lscpu_cpus"],
            )
        return self._assembled[key]

    def _from_manifest(self, machine: str) -> list[Topology]:
        declared = self._declared(machine)
        return [assemble(declared, None, [], [], [])] if declared else []

    def _declared(self, machine: str) -> dict[str, int]:
        """The cores and threads that machines.csv gives, under lscpu's names."""
        cores, threads, cpus = self._sizes.get(machine, (0, 0, 0))
        cores = cores or (threads and cpus // threads)
        cpus = cpus or cores * threads
        threads = threads or (cores and cpus // cores)
        sizes = {"cores": cores, "threads_per_core": threads, "logical_cpus": cpus}
        return {name: size for name, size in sizes.items() if size > 0}

    @cached_property
    def _sizes(self) -> dict[str, tuple[int, int, int]]:
        stated = self._machines.reindex(columns=["cores", "threads_per_core", "vcpus"])
        sizes = stated.apply(pd.to_numeric, errors="coerce").fillna(0).astype(int)
        return dict(zip(sizes.index, sizes.itertuples(index=False, name=None), strict=True))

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


def _agree(listings: list[_Listing]) -> bool:
    shapes = [one.shape for one in listings if one.table in ("lscpu", "numa_nodes")]
    return all(len(set(counts) - {None}) <= 1 for counts in zip(*shapes, strict=True))


def _stated_values(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    names = list(frame.columns)
    for values in frame.to_numpy(object, na_value=None).tolist():
        yield {name: value for name, value in zip(names, values, strict=True) if value is not None}
