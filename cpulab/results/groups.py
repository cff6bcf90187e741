"""Results grouped into repeats, and the repeats that stand for each set-up in a comparison."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from statistics import fmean, median
from typing import NamedTuple

from cpulab.data.names.runs import grouped as grouped
from cpulab.results.keys import Case, comparable_keys, repeat_key
from cpulab.results.placement import UNBOUND, Memory
from cpulab.results.result import Result, Setup
from cpulab.results.work import Latency


class Spread(NamedTuple):
    """The logarithms of some trials' medians."""

    trials: int
    mean: float
    between: float  # their variance; 0 for one trial
    within: float  # the variance that one of them has from the noise of its own runs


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
    def sources(self) -> list[str]:
        return list(dict.fromkeys(result.trial.source for result in self.results))

    @cached_property
    def median(self) -> float:
        """Of the runs; in a fleet's group, of its machines."""
        return median(self.trials if self.first.trial.host else self.values)

    @property
    def sign(self) -> int:
        return 1 if self.first.work.better == "higher" else -1

    @property
    def speed(self) -> float:
        """The median, turned so that higher is better."""
        return self.median and self.median**self.sign

    @cached_property
    def by_trial(self) -> list[list[Result]]:
        """The runs of each file and day, of each row of results.csv, or of each host of a group."""

        def key(result: Result) -> Hashable:
            trial = result.trial
            return trial.host or (trial.source, trial.row, trial.date and trial.date.date())

        return list(grouped(self.results, key).values())

    @cached_property
    def trials(self) -> list[float]:
        """The median of each trial."""
        return [median(result.value for result in runs) for runs in self.by_trial]

    @cached_property
    def spread(self) -> Spread:
        logs = [math.log(value) for value in self.trials]
        runs = ([math.log(r.value) for r in trial if r.value > 0] for trial in self.by_trial)
        within = fmean(_variance(trial) / len(trial) for trial in runs)
        return Spread(len(logs), fmean(logs), _variance(logs), within)

    @cached_property
    def resolution(self) -> float:
        return max(result.resolution for result in self.results)

    @cached_property
    def latency(self) -> Latency | None:
        """The median of the runs' latencies, of the statistic that most of them printed."""
        stated = grouped(filter(None, (r.latency for r in self.results)), lambda ms: ms.statistic)
        usual = max(stated.values(), key=len, default=[])
        if 2 * len(usual) < len(self.results):  # the rest may have been too slow to be timed
            return None
        return Latency(median(latency.ms for latency in usual), usual[0].statistic)

    @cached_property
    def flags(self) -> frozenset[str]:
        return frozenset().union(*(result.flags for result in self.results))


class Choice(NamedTuple):
    """The repeats that stand for a set-up, out of all that it has in one case."""

    repeats: Repeats
    pairs: list[Repeats]  # those that stand for each pair of CPU node and memory node
    passed_over: int  # runs with another binding, size or build


Cases = dict[Case, dict[Setup, Choice]]


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)  # statistics.variance is exact, and twenty times slower
    return sum((value - mean) ** 2 for value in values) / max(len(values) - 1, 1)


def repeats_in(results: Iterable[Result]) -> list[Repeats]:
    return [Repeats(group) for group in grouped(results, repeat_key).values()]


def by_case(repeats: Iterable[Repeats]) -> Cases:
    """For each case, the repeats of each set-up that has it."""
    options: dict[Case, dict[Setup, list[Repeats]]] = defaultdict(lambda: defaultdict(list))
    for series in repeats:
        for case in comparable_keys(series.first):
            options[case][series.setup].append(series)
    chosen = {
        case: {setup: choose(alike) for setup, alike in setups.items()}
        for case, setups in options.items()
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
    pick = partial(min, key=_signed_median) if is_remote else _typical
    nodes = grouped(options, lambda r: (r.first.placement.cpu_node, r.first.placement.mem_node))
    pairs = [pick(of_pair) for of_pair in nodes.values()]
    chosen = pick(pairs)
    others = sum(len(repeats.results) for repeats in options if repeats is not chosen)
    return Choice(chosen, pairs, 0 if is_remote else others)


def _signed_median(repeats: Repeats) -> float:
    return repeats.sign * repeats.median


def _typical(options: Sequence[Repeats]) -> Repeats:
    def merit(repeats: Repeats) -> tuple[int, bool, bool]:
        first = repeats.first
        return len(repeats.results), first.placement.binding != UNBOUND, not first.environment

    most = max(map(merit, options))
    best = sorted((repeats for repeats in options if merit(repeats) == most), key=_signed_median)
    return best[len(best) // 2]


def _without_duplicates(cases: Cases) -> Cases:
    """Drop a case whose runs all stand in a more general one. A case of one core stays."""
    members = {case: {choice.repeats for choice in row.values()} for case, row in cases.items()}

    def generality(case: Case) -> int:
        return case.position.extent + case.beyond_cache

    def is_duplicate(case: Case) -> bool:
        member = next(iter(cases[case].values())).repeats.first  # a wider case has all of them
        return any(
            members[case] <= members[other]
            and generality(other) > generality(case)
            and (other.position == case.position or case.position.threads != 1)
            for other in comparable_keys(member)
        )

    return {case: row for case, row in cases.items() if not is_duplicate(case)}
