"""Results grouped into repeats, and the repeats that stand for each set-up in a comparison."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple, TypeVar

from cpulab.results.keys import Case, comparable_keys, repeat_key
from cpulab.results.placement import UNBOUND, Memory
from cpulab.results.result import Result, Setup
from cpulab.results.work import Latency

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Repeats:
    """Results with one `repeat_key`."""

    results: list[Result]

    @property
    def first(self) -> Result:
        return self.results[0]

    @property
    def setup(self) -> Setup:
        return self.first.setup

    @cached_property
    def values(self) -> list[float]:
        return [result.value for result in self.results]

    @cached_property
    def median(self) -> float:
        return median(self.values)

    @cached_property
    def by_file(self) -> list[float]:
        """The median of each file's runs."""
        files = grouped(self.results, lambda result: result.trial.source)
        return [median(result.value for result in results) for results in files.values()]

    @cached_property
    def latency(self) -> Latency | None:
        """The median of the runs' latencies, of the statistic that most of them printed."""
        stated = grouped(filter(None, (r.latency for r in self.results)), lambda one: one.statistic)
        if not stated:
            return None
        usual = max(stated.values(), key=len)
        return Latency(median(latency.ms for latency in usual), usual[0].statistic)

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset().union(*(result.flags for result in self.results))


class Choice(NamedTuple):
    """The repeats that stand for a set-up, out of all that it has of one kind."""

    repeats: Repeats
    pairs: list[Repeats]  # those that stand for each pair of CPU node and memory node
    passed_over: int  # runs with another binding, size or build


Cases = dict[Case, dict[Setup, Choice]]


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def repeats_in(results: Iterable[Result]) -> list[Repeats]:
    return [Repeats(group) for group in grouped(results, repeat_key).values()]


def by_case(repeats: Iterable[Repeats]) -> Cases:
    """For each kind of result, the repeats of each set-up that has it."""
    options: dict[Case, dict[Setup, list[Repeats]]] = defaultdict(lambda: defaultdict(list))
    for one in repeats:
        for kind in comparable_keys(one.first):
            options[kind][one.setup].append(one)
    chosen = {
        kind: {setup: choose(own) for setup, own in setups.items()}
        for kind, setups in options.items()
    }
    return _without_duplicates(chosen)


def choose(options: Sequence[Repeats]) -> Choice:
    """Pick one of a set-up's groups of repeats, which are comparable but may not be pooled.

    Remote memory is represented by its slowest pair. Otherwise the group with the most runs is
    taken, a bound one before an unbound one, and of several such the one in the middle.
    """
    if len(options) == 1:
        return Choice(options[0], list(options), 0)
    is_remote = options[0].first.placement.memory is Memory.REMOTE
    pick = _slowest if is_remote else _typical
    nodes = grouped(options, lambda r: (r.first.placement.cpu_node, r.first.placement.mem_node))
    pairs = [pick(own) for own in nodes.values()]
    chosen = pick(pairs)
    others = sum(len(repeats.results) for repeats in options if repeats is not chosen)
    return Choice(chosen, pairs, 0 if is_remote else others)


def _worst_first(options: Sequence[Repeats]) -> list[Repeats]:
    is_lower = options[0].first.work.better == "lower"
    return sorted(options, key=lambda repeats: repeats.median, reverse=is_lower)


def _slowest(options: Sequence[Repeats]) -> Repeats:
    return _worst_first(options)[0]


def _typical(options: Sequence[Repeats]) -> Repeats:
    def merit(repeats: Repeats) -> tuple[int, bool, bool]:
        first = repeats.first
        return len(repeats.results), first.placement.binding != UNBOUND, not first.environment

    most = max(map(merit, options))
    best = _worst_first([repeats for repeats in options if merit(repeats) == most])
    return best[len(best) // 2]


def _without_duplicates(kinds: Cases) -> Cases:
    """Drop a kind whose runs all stand in a more general one. A one-core result always stays."""
    members = {kind: {choice.repeats for choice in row.values()} for kind, row in kinds.items()}

    def generality(kind: Case) -> int:
        return kind.position.extent + kind.beyond_cache

    def is_duplicate(kind: Case) -> bool:
        one = next(iter(members[kind])).first
        return any(
            members[kind] <= members[other]
            and generality(other) > generality(kind)
            and (one.placement.threads != 1 or other.position == kind.position)
            for other in comparable_keys(one)
        )

    return {kind: row for kind, row in kinds.items() if not is_duplicate(kind)}
