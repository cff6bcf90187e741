"""Many machines: groups of one model and shape, and the machines that stand apart from theirs."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import NamedTuple

import numpy as np

from cpulab.compare import fleet_traits, statistics
from cpulab.compare.fleet_rule import MIN_MACHINES, stands_apart
from cpulab.compare.fleet_traits import Group, Oddity, Traits
from cpulab.compare.standings import Test
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Repeats, Setup, choose, comparable_keys
from cpulab.results.groups import Cases, grouped

_FEW = 12  # machines, which can still be told apart by name
_MAX_SHOWN = 24  # machines of different types that a report shows one by one
# With no listing, machines are taken for one model only if their quartiles are this near.
_ALIKE_IF_FEW, _ALIKE_IF_MANY = 1.08, 1.25
_MAX_RAN = 0.8  # the share of a group that ran a test, for the others' silence to be news


@dataclass(frozen=True, eq=False)
class Member:
    """One machine's result, among those of its group."""

    repeats: Repeats
    kind: Case
    group: Group
    usual: float  # the group's median
    peers: int  # machines with this result, itself included
    is_apart: bool

    @property
    def setup(self) -> Setup:
        return self.repeats.setup

    @property
    def ratio(self) -> float:
        return self.repeats.median / self.usual

    @property
    def speed(self) -> float:
        """`ratio`, turned so that above 1 is better."""
        return self.ratio if self.kind.work.better == "higher" else 1 / self.ratio


class GroupResult(NamedTuple):
    """One group's result of one kind, against that of the first group that has it."""

    group: Group
    machines: list[Repeats]
    median: float
    base: Group
    speedup: float
    test: Test | None  # each machine's median is one value


class Fleet:
    def __init__(self, data: Dataset, repeats: Sequence[Repeats], kinds: Cases) -> None:
        self._data, self._repeats, self._kinds = data, repeats, kinds
        runs = data["runs"][["machine", "config"]].drop_duplicates()
        self._setups = list(map(Setup.of, runs["machine"], runs["config"]))
        self._results = Counter(one.setup for one in repeats)
        self._machines = len({setup.machine for setup in self._results})

    @cached_property
    def is_pooled(self) -> bool:
        """Whether most machines have others of their type, so that groups are the subject."""
        if self._machines < MIN_MACHINES:
            return False
        pooled = (own for group, own in self.groups.items() if self._is_one_type(group))
        return 2 * sum(map(len, pooled)) > len(self._results)

    @property
    def is_large(self) -> bool:
        """Whether there are too many machines to show each."""
        return self._machines > (_FEW if self.is_pooled else _MAX_SHOWN)

    @cached_property
    def groups(self) -> dict[Group, list[Setup]]:
        """The measured set-ups of each group, the largest group first."""
        groups = grouped(self._results, self._group_of.__getitem__)
        return dict(sorted(groups.items(), key=lambda item: -len(item[1])))

    @cached_property
    def members(self) -> list[Member]:
        """Each result that enough machines of one group have for it to be judged."""
        if self._machines < MIN_MACHINES:
            return []
        series = [
            one
            for one in self._series()
            if len(one[2]) >= MIN_MACHINES and min(r.median for r in one[2]) > 0
        ]
        checks = sum(len(machines) for _, _, machines in series)
        members = []
        for group, kind, machines in series:
            medians = np.array([repeats.median for repeats in machines])
            apart = stands_apart(medians, checks, _extra_variance(machines))
            usual = float(np.median(medians))
            members += [
                Member(repeats, kind, group, usual, len(machines), bool(is_apart))
                for repeats, is_apart in zip(machines, apart, strict=True)
            ]
        return members

    @cached_property
    def outliers(self) -> dict[Setup, list[Member]]:
        """The results in which each set-up stands apart; the slowest first, of both."""
        apart = sorted((one for one in self.members if one.is_apart), key=lambda one: one.speed)
        return grouped(apart, lambda one: one.setup)

    @cached_property
    def oddities(self) -> dict[Setup, list[Oddity]]:
        """What differs in each outlier's logs from those of its group's other machines."""
        traits = fleet_traits.with_measured_clocks(self._traits, self._data)
        ordinary = {
            group: [traits[setup] for setup in setups if setup not in self.outliers]
            for group, setups in self.groups.items()
        }
        return {
            setup: fleet_traits.oddities(traits[setup], ordinary[self._group_of[setup]])
            for setup in self.outliers
        }

    def unknown_traits(self, setup: Setup) -> list[str]:
        """The usual causes of a slow machine on which this one's logs are silent."""
        return [trait for trait in fleet_traits.CAUSES if trait not in self._traits[setup]]

    @cached_property
    def absent(self) -> list[str]:
        """Machines that the logs name, but that gave no result at all."""
        problems = self._data["diagnostics"]
        hosts = problems.loc[problems["host"].astype(object) == problems["machine"], "machine"]
        named = dict.fromkeys([*(setup.machine for setup in self._setups), *hosts])
        measured = {setup.machine for setup in self._results}
        return [machine for machine in named if machine not in measured]

    @cached_property
    def silent(self) -> dict[Setup, Case]:
        """Set-ups that lack a result which nearly all of their group has, with the first such."""
        silent: dict[Setup, Case] = {}
        for (group, _), members in grouped(self.members, lambda m: (m.group, m.kind.work)).items():
            ran = {one.setup for one in members}
            if len(ran) >= _MAX_RAN * len(self.groups[group]):
                silent = {s: members[0].kind for s in self.groups[group] if s not in ran} | silent
        return silent

    @cached_property
    def typical(self) -> list[Setup]:
        """Of each group, the set-up that ran the most and is nearest to the group's medians."""
        gaps: dict[Setup, float] = defaultdict(float)
        for setup, own in grouped(self.members, lambda one: one.setup).items():
            gaps[setup] = sum(abs(math.log(one.ratio)) for one in own) / len(own)
        return [
            min(setups, key=lambda s: (s in self.outliers, -self._results[s], gaps[s]))
            for setups in self.groups.values()
        ]

    def compare_groups(self, kind: Case, baseline: Setup | None) -> list[GroupResult]:
        """Each group against the baseline's, which comes first.

        Machines differ more than one machine's repeats do, so each machine counts once.
        """
        row = self._kinds[kind]
        found: list[GroupResult] = []
        for group, setups in sorted(self.groups.items(), key=lambda item: baseline not in item[1]):
            machines = [row[s].repeats for s in setups if s in row and row[s].repeats.median > 0]
            if not machines:
                continue
            values = [repeats.median for repeats in machines]
            if not found:
                found.append(GroupResult(group, machines, median(values), group, 1, None))
                continue
            base, better = found[0], kind.work.better
            difference = statistics.difference(values, [r.median for r in base.machines])
            test = Test(difference, False, (len(machines), len(base.machines)), better)
            speedup = (median(values) / base.median) ** (1 if better == "higher" else -1)
            found.append(GroupResult(group, machines, median(values), base.group, speedup, test))
        return found

    @cached_property
    def _traits(self) -> dict[Setup, Traits]:
        return fleet_traits.traits_of(self._data, self._setups)

    @cached_property
    def _group_of(self) -> dict[Setup, Group]:
        return {setup: fleet_traits.group_of(setup, self._traits[setup]) for setup in self._setups}

    def _is_one_type(self, group: Group) -> bool:
        """Machines that each have their own price are offers to choose from, whatever their CPU."""
        machines, is_few = [setup.machine for setup in self.groups[group]], self._machines <= _FEW
        prices = self._data.machines.loc[machines, "price"].nunique()
        if len(machines) < (MIN_MACHINES if is_few else 2) or 2 * prices > len(machines):
            return False
        if group.is_listed:
            return True
        ratios = [one.ratio for one in self.members if one.group == group]
        low, high = np.percentile(ratios or [1], [25, 75])
        return bool(ratios) and high / low <= (_ALIKE_IF_FEW if is_few else _ALIKE_IF_MANY)

    def _series(self) -> Iterator[tuple[Group, Case, list[Repeats]]]:
        """Each result of each group, with one set of repeats for each machine that has it.

        One command counts as one result throughout a group. On the machine that has SMT or NUMA
        set otherwise it lands in another place, and that machine is the one to be found.
        """
        usable = (one for one in self._repeats if not one.first.exclusion_reason)
        series: dict[tuple[Group, Case, Hashable], list[Repeats]] = defaultdict(list)
        for alike in grouped(usable, self._command).values():
            meant = Counter(map(self._meaning, alike)).most_common(1)[0][0]
            series[self._group_of[alike[0].setup], *meant] += alike
        for (group, kind, _), found in series.items():
            options = grouped(found, lambda one: one.setup).values()
            yield group, kind, [choose(own).repeats for own in options]

    def _command(self, repeats: Repeats) -> Hashable:
        first, placement = repeats.first, repeats.first.placement
        asked = first.work, placement.threads, placement.binding, first.working_set_mib
        return self._group_of[repeats.setup], *asked

    def _meaning(self, repeats: Repeats) -> tuple[Case, Hashable]:
        """Its most general kind; for memory also its nodes, since just one of them may be slow."""
        first, placement = repeats.first, repeats.first.placement
        kind = max(
            comparable_keys(first),
            key=lambda one: (one in self._kinds, one.position.extent + one.beyond_cache),
        )
        return kind, first.work.subject.is_memory and (placement.cpu_node, placement.mem_node)


def _extra_variance(machines: list[Repeats]) -> np.ndarray:
    """How much noisier each machine's median is for having fewer runs than most."""
    runs = np.array([len(repeats.results) for repeats in machines])
    shortfall = np.maximum(1 / runs - 1 / np.median(runs), 0)
    if not shortfall.any():
        return shortfall
    repeated = (one.values for one in machines if len(one.values) > 1 and min(one.values) > 0)
    return shortfall * np.mean([np.log(values).var(ddof=1) for values in repeated] or [0])
