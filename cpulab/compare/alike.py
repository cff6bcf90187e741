"""Which runs are repeats of each other, and which sets of repeats may be compared."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cpulab.compare.placing import ALL_CORES, REMOTE, UNBOUND, WHOLE_MACHINE
from cpulab.compare.reading import SEPARATOR, Row, size_text, stated
from cpulab.compare.setups import Setup

BEYOND_CACHE = "working set beyond the cache"
SLOWEST_REMOTE = "slowest remote memory"

_SAME_RUN_AGAIN = (
    *("machine", "config", "benchmark", "unit", "parameters", "placement", "memory"),
    *(
        "working_set_mib",
        "binding",
        "version",
        "environment",
        "whole_machine",
        "all_cores",
        "beyond_cache",
    ),
)
_SIZED = ("stream", "lat_mem_rd", "par_mem")


class Kind(NamedTuple):
    """What a row of the comparison measures. Only results of one kind are compared."""

    benchmark: str
    unit: str
    parameters: str
    placement: str
    alone: tuple[str, int] | None = None  # a run that nothing can be shown to be like


@dataclass(frozen=True, eq=False)
class Repeats:
    """Runs of one set-up that differ in nothing that the log shows."""

    rows: list[Row]

    @property
    def first(self) -> Row:
        return self.rows[0]

    @property
    def setup(self) -> Setup:
        return Setup(self.first.machine, self.first.config)

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([row.value for row in self.rows], float)

    @cached_property
    def median(self) -> float:
        return float(np.median(self.values))


class Choice(NamedTuple):
    """The repeats that speak for a set-up, and how many of its runs were otherwise arranged."""

    repeats: Repeats
    passed_over: int


def repeats_in(results: pd.DataFrame) -> list[Repeats]:
    groups = defaultdict(list)
    for row in results.astype(object).where(results.notna(), None).itertuples(index=False):
        alone = row.obstacle and (row.source, row.run)
        groups[alone, *(getattr(row, name) for name in _SAME_RUN_AGAIN)].append(row)
    return [Repeats(rows) for rows in groups.values()]


def by_kind(results: pd.DataFrame) -> dict[Kind, dict[Setup, Choice]]:
    """For each kind of result, the repeats of each set-up that has it."""
    candidates: dict[Kind, dict[Setup, list[Repeats]]] = defaultdict(lambda: defaultdict(list))
    for repeats in repeats_in(results):
        for kind in _kinds(repeats.first):
            candidates[kind][repeats.setup].append(repeats)
    chosen = {
        kind: {setup: _choose(options) for setup, options in setups.items()}
        for kind, setups in candidates.items()
    }
    return _without_echoes(chosen)


def _kinds(row: Row) -> Iterator[Kind]:
    """The literal kind first. 48 threads may also be a whole machine, and 1 GiB also enough."""
    sizes: list[str | None] = [None]
    if row.table in _SIZED:
        exact = row.working_set_mib and size_text(row.working_set_mib * 2**20)
        sizes = [stated("working set", exact), *[BEYOND_CACHE] * row.beyond_cache]
    memory = SLOWEST_REMOTE if row.memory == REMOTE else row.memory
    wholes = [WHOLE_MACHINE] * row.whole_machine + [ALL_CORES] * row.all_cores
    for size in sizes:
        for where in (row.placement, *wholes):
            yield Kind(
                row.benchmark,
                row.unit,
                SEPARATOR.join(filter(None, (row.parameters, size))),
                ", ".join(filter(None, (where, memory))),
                (row.source, row.run) if row.obstacle else None,
            )


def _choose(options: list[Repeats]) -> Choice:
    """The slowest of the remote pairs; otherwise the best repeated, and of those the middle one."""
    total = sum(len(repeats.rows) for repeats in options)
    first = options[0].first
    worst_first = sorted(options, key=lambda r: r.median, reverse=first.better == "lower")
    if first.memory == REMOTE:
        return Choice(worst_first[0], 0)

    def merit(repeats: Repeats) -> tuple[int, bool]:
        return len(repeats.rows), repeats.first.binding != UNBOUND

    most = max(map(merit, options))
    best = [repeats for repeats in worst_first if merit(repeats) == most]
    typical = best[len(best) // 2]
    return Choice(typical, total - len(typical.rows))


def _without_echoes(chosen: dict[Kind, dict[Setup, Choice]]) -> dict[Kind, dict[Setup, Choice]]:
    """Drop a kind whose runs all stand in a more general one. A one-core result always stays."""
    members = {kind: {choice.repeats for choice in row.values()} for kind, row in chosen.items()}
    kinds_of = defaultdict(list)
    for kind, repeats in members.items():
        for one in repeats:
            kinds_of[one].append(kind)

    def generality(kind: Kind) -> int:
        extent = 2 * kind.placement.startswith(WHOLE_MACHINE) - kind.placement.startswith(ALL_CORES)
        return extent + kind.parameters.endswith(BEYOND_CACHE)

    def is_echo(kind: Kind) -> bool:
        one = next(iter(members[kind]))
        return any(
            members[kind] <= members[other]
            and generality(other) > generality(kind)
            and (one.first.threads != 1 or other.placement == kind.placement)
            for other in kinds_of[one]
        )

    return {kind: row for kind, row in chosen.items() if not is_echo(kind)}
