"""The order in which results are shown, and which of them lead."""

from collections import defaultdict
from collections.abc import Mapping

from cpulab.compare.alike import Choice, Kind
from cpulab.compare.placing import ALL_CORES, ONE_CORE, WHOLE_MACHINE
from cpulab.compare.reading import Row
from cpulab.compare.setups import Setup

Kinds = Mapping[Kind, Mapping[Setup, Choice]]


def _first(row: Mapping[Setup, Choice]) -> Row:
    return next(iter(row.values())).repeats.first


def in_order(kinds: Kinds) -> list[Kind]:
    """Benchmarks as they come, and each from one core up to the whole machine."""
    benchmarks = list(dict.fromkeys(kind.benchmark for kind in kinds))
    parameters = list(dict.fromkeys(kind.parameters for kind in kinds))

    def position(kind: Kind) -> tuple[int, int, bool, bool, int, int, str]:
        first = _first(kinds[kind])
        return (
            benchmarks.index(kind.benchmark),
            parameters.index(kind.parameters),
            kind.placement.startswith(WHOLE_MACHINE),
            not kind.placement.startswith(ALL_CORES),
            first.threads or 0,
            first.cores or 0,
            kind.placement,
        )

    return sorted(kinds, key=position)


def headlines(kinds: Kinds) -> set[Kind]:
    """Each tool's main results; of a ladder of thread counts, only the two ends."""
    main = {
        kind for kind, row in kinds.items() if any(c.repeats.first.headline for c in row.values())
    }
    tools = {_first(kinds[kind]).table for kind in main}
    if main:
        tools.add("lat_ops")  # many small figures, which lead only if there is nothing else
    ladders = defaultdict(list)
    for kind, row in kinds.items():
        if kind in main or _first(row).table not in tools:
            ladders[kind.benchmark, kind.parameters, _first(row).memory].append(kind)
    chosen: set[Kind] = set()
    for rungs in ladders.values():
        whole, all_cores, single = (
            [kind for kind in rungs if kind.placement.split(", ")[0] == placement]
            for placement in (WHOLE_MACHINE, ALL_CORES, ONE_CORE)
        )
        whole += [k for k in all_cores if all(kinds[k].keys() - kinds[w].keys() for w in whole)]
        chosen.update(whole, single)
        # A set-up with no whole-machine run is shown at the highest rung that it shares.
        covered = {setup for kind in whole for setup in kinds[kind]}
        others = [kind for kind in rungs if kind not in chosen and kinds[kind].keys() - covered]
        if others:
            top = max(others, key=lambda k: (len(kinds[k]), _first(kinds[k]).threads or 0))
            chosen.update([top] if len(kinds[top]) > 1 else _tops(others, kinds))
    return chosen


def _tops(rungs: list[Kind], kinds: Kinds) -> list[Kind]:
    """Each set-up's own highest rung."""
    ascending = sorted(rungs, key=lambda kind: _first(kinds[kind]).threads or 0)
    return list({setup: kind for kind in ascending for setup in kinds[kind]}.values())
