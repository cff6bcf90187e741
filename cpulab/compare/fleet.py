"""Many machines: groups of one model and shape, and the machines that stand apart from theirs."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from cpulab.compare import traits
from cpulab.compare.baseline import Baseline
from cpulab.compare.comparisons import Comparison, Margin, Per, Verdict
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.options import Options
from cpulab.compare.outliers import MIN_MACHINES, stands_apart
from cpulab.compare.sweeps import Sweep
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Cases, Repeats, Result, Setup, choose, comparable_keys, grouped
from cpulab.text import tr

_METHOD = "against its group's spread"
_FEW = 12  # machines, which can still be told apart by name
_MAX_SHOWN = 24  # machines of different types that a report shows one by one
# With no listing, machines are taken for one model only if their quartiles are this near.
_ALIKE_IF_FEW, _ALIKE_IF_MANY = 1.08, 1.25
# The name of a type of cloud server is no host's: c7g.xlarge, n2-standard-4, Standard_D4s_v5.
_TYPE = re.compile(
    r"[\w.-]+\.(\d*x?large|metal|medium|small|micro|nano)\S*|\w+-(standard|high\w+)-\d+|Standard_\w+"
)


class Fleet:
    """A group is a set-up too: its `machine` is the name of its hardware."""

    def __init__(self, data: Dataset, repeats: Sequence[Repeats], cases: Cases) -> None:
        self._data, self._repeats, self._cases = data, repeats, cases
        self._setups = list(dict.fromkeys(series.setup for series in repeats))
        self._machines = len({setup.machine for setup in self._setups})

    @cached_property
    def group_of(self) -> dict[Setup, Setup]:
        names = traits.hardware_names(self._traits)
        return {setup: Setup(names[setup], setup.config) for setup in self._setups}

    @cached_property
    def groups(self) -> dict[Setup, list[Setup]]:
        """The set-ups of each group, the largest group first."""
        groups = grouped(self._setups, self.group_of.__getitem__)
        return dict(sorted(groups.items(), key=lambda item: -len(item[1])))

    @cached_property
    def is_pooled(self) -> bool:
        """Whether most machines are shown to have others of their type."""
        return 2 * sum(len(self.groups[group]) for group in self._types) > len(self._setups)

    @property
    def is_large(self) -> bool:
        """Whether there are too many machines to show each."""
        return self._machines > (_FEW if self.is_pooled else _MAX_SHOWN)

    @property
    def prices(self) -> dict[str, float]:
        """The price of each group whose machines have one and the same."""
        stated = {group.machine: self._prices(setups) for group, setups in self.groups.items()}
        return {name: p.pop() if len(p) == 1 else math.nan for name, p in stated.items()}

    @cached_property
    def members(self) -> list[Margin]:
        """Each machine's results against its group's, firm just where the machine stands apart."""
        judged = [series for series in self._series if series[0] in self._types]
        checks, members = sum(len(machines) for *_, machines in judged), []
        for _, case, machines in judged:
            medians = np.array([runs.median for runs in machines])
            apart = stands_apart(medians, checks, _extra_variance(machines))
            peers = Repeats([self.as_group(result) for runs in machines for result in runs.results])
            for runs, is_apart in zip(machines, apart, strict=True):
                speedup, outcome = runs.speed / peers.speed, Outcome.UNSURE
                if is_apart:
                    outcome = Outcome.BETTER if speedup > 1 else Outcome.WORSE
                decision = Decision(runs, peers, outcome, speedup, method=_METHOD)
                members.append(Margin(case, decision))
        return members

    @cached_property
    def outliers(self) -> dict[Setup, list[Margin]]:
        """The results in which each set-up stands apart; the slowest first, of both."""
        apart = sorted((m for m in self.members if m.decision.is_firm), key=lambda m: m.speedup)
        return grouped(apart, lambda member: member.setup)

    @cached_property
    def differences(self) -> dict[Setup, traits.Differences]:
        """What differs in each outlier's logs from those of its group's other machines."""
        known = traits.with_measured_clocks(self._traits, self._data) if self.outliers else {}
        ordinary = {
            group: [known[setup] for setup in self.groups[group] if setup not in self.outliers]
            for group in map(self.group_of.__getitem__, self.outliers)
        }
        return {s: traits.differences(known[s], ordinary[self.group_of[s]]) for s in self.outliers}

    @cached_property
    def lacking(self) -> dict[Setup, Case]:
        """Set-ups that lack a result which most of their group has, with the first such."""
        lacking: dict[Setup, Case] = {}
        by_work = grouped(self.members, lambda m: (self.group_of[m.setup], m.case.work))
        for (group, _), members in by_work.items():
            if 2 * len(ran := {member.setup for member in members}) > len(self.groups[group]):
                lacking = {s: members[0].case for s in self.groups[group] if s not in ran} | lacking
        return lacking

    @cached_property
    def typical(self) -> list[Setup]:
        """Of each group, the set-up that ran the most and is nearest to the group's medians."""
        of_setup = grouped(self.members, lambda member: member.setup)

        def oddness(setup: Setup) -> tuple[bool, int, float]:
            gaps = [abs(math.log(member.speedup)) for member in of_setup.get(setup, ())]
            return setup in self.outliers, -len(gaps), sum(gaps)

        return [min(setups, key=oddness) for setups in self.groups.values()]

    def as_group(self, result: Result) -> Result:
        """The result as its group's. Machines differ more than runs do, so each is one trial."""
        trial = result.trial._replace(setup=self.group_of[result.setup], host=result.setup.machine)
        return replace(result, trial=trial, against=())

    def for_groups(self, options: Options, baseline: Baseline) -> Options:
        """The options, with the baseline's group in place of its machine."""
        named = (s for s in self._setups if s.machine == baseline.machine and baseline.holds(s))
        if baseline.is_guessed or (setup := next(named, None)) is None:
            return replace(options, baseline=None if baseline.is_guessed else baseline.config)
        return replace(options, baseline=str(Setup(self.group_of[setup].machine, baseline.config)))

    def pair_with_groups(self, comparisons: Iterable[Comparison]) -> None:
        """Set each host against its own group, in place of another host."""
        decisions = {decision.runs: decision for _, decision in self.members}
        reason = tr("fewer than {n} machines of its group ran this test", n=MIN_MACHINES)
        for host in comparisons:
            if decision := decisions.get(host.repeats):
                host.base = Comparison(host.case, decision.base, Sweep([decision.base]))
                host.decisions, host.reason = {Per.MACHINE: decision}, None
            elif not host.case.alone:
                host.base, host.unpaired, host.reason = None, Verdict.NO_BASELINE, reason

    @cached_property
    def _traits(self) -> dict[Setup, traits.Traits]:
        return {setup: traits.of(self._data.topology(*setup)) for setup in self._setups}

    @cached_property
    def _types(self) -> set[Setup]:
        """The groups that are shown to be of one type of machine."""
        return set(filter(self._is_one_type, self.groups if self._machines >= MIN_MACHINES else ()))

    def _is_one_type(self, group: Setup) -> bool:
        """Machines with different prices, or named as types, are offers to choose from."""
        setups, is_few = self.groups[group], self._machines <= _FEW
        if len(setups) < (MIN_MACHINES if is_few else 2) or len(self._prices(setups)) > 1:
            return False
        if any(_TYPE.fullmatch(setup.machine) for setup in setups):
            return False
        if traits.is_described(self._traits[setups[0]]):
            return True
        medians = ([m.median for m in machines] for g, _, machines in self._series if g == group)
        ratios = [ratio for values in medians for ratio in np.divide(values, np.median(values))]
        low, high = np.percentile(ratios or [1], [25, 75])
        is_narrow = bool(ratios) and high / low <= (_ALIKE_IF_FEW if is_few else _ALIKE_IF_MANY)
        stems = {re.sub(r"\d+", "", setup.machine) for setup in setups}
        logs = {r.first.trial.source for r in self._repeats if self.group_of[r.setup] == group}
        return is_narrow and (len(stems) == 1 or len(logs) < len(setups))

    def _prices(self, setups: Sequence[Setup]) -> set[float]:
        return set(self._data.machines.loc[[setup.machine for setup in setups], "price"].dropna())

    @cached_property
    def _series(self) -> list[tuple[Setup, Case, list[Repeats]]]:
        """Each result that enough of a group have, with one set of repeats for each machine.

        One command counts as one result throughout a group. On the machine that has SMT or NUMA
        set otherwise it lands in another place, and that machine is the one to be found.
        """
        if self._machines < MIN_MACHINES:
            return []
        usable = (r for r in self._repeats if r.median > 0 and not r.first.exclusion_reason)
        series: dict[tuple[Setup, Case, Hashable], list[Repeats]] = defaultdict(list)
        for alike in grouped(usable, self._command).values():
            meant = Counter(map(self._meaning, alike)).most_common(1)[0][0]
            series[self.group_of[alike[0].setup], *meant] += alike
        return [
            (group, case, [choose(options).repeats for options in by_setup.values()])
            for (group, case, _), alike in series.items()
            if len(by_setup := grouped(alike, lambda runs: runs.setup)) >= MIN_MACHINES
        ]

    def _command(self, repeats: Repeats) -> Hashable:
        first, placement = repeats.first, repeats.first.placement
        asked = first.work, placement.threads, placement.binding, first.working_set_mib
        return self.group_of[repeats.setup], *asked

    def _meaning(self, repeats: Repeats) -> tuple[Case, Hashable]:
        """Its most general case; for memory also its nodes, since just one of them may be slow."""
        first, placement = repeats.first, repeats.first.placement
        case = max(
            comparable_keys(first),
            key=lambda case: (case in self._cases, case.position.extent + case.beyond_cache),
        )
        return case, first.work.subject.is_memory and (placement.cpu_node, placement.mem_node)


def _extra_variance(machines: list[Repeats]) -> np.ndarray:
    """How much noisier each machine's median is for having fewer runs than most."""
    runs = np.array([len(repeats.results) for repeats in machines])
    shortfall = np.maximum(1 / runs - 1 / np.median(runs), 0)
    if not shortfall.any():
        return shortfall
    repeated = (r.values for r in machines if len(r.values) > 1 and min(r.values) > 0)
    return shortfall * np.mean([np.log(values).var(ddof=1) for values in repeated] or [0])
