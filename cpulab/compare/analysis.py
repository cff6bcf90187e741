"""Every question that is asked of a dataset, each answered once."""

import math
import re
from collections import defaultdict
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from cpulab.compare import pooling, sizing, why
from cpulab.compare.comparisons import Comparison, Ranking
from cpulab.compare.counted import counts_of
from cpulab.compare.fleet import Fleet, Member
from cpulab.compare.options import Demand, Options
from cpulab.compare.pairing import Pairing
from cpulab.compare.sizing import Purchase, Size
from cpulab.data.dataset import Dataset
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.flags import flagged
from cpulab.pitfalls.rules import find_in
from cpulab.results import Latency, Repeats, Result, Setup, repeats_in
from cpulab.results.runs import records

_DEFAULTS = Options()
_EXAMPLES = 4


def checked(data: Dataset) -> tuple[list[Result], pd.DataFrame]:
    """A dataset's results with their flags, and its pitfalls."""
    evidence = Evidence(data)
    found = find_in(evidence)
    return flagged(evidence.results, found), found


class Analysis:
    """A dataset's results, compared as the user asked. Every output renders this one object.

    `hosts` pairs every set-up's results. `main` is what the answer is about: the same, or in a
    fleet its groups, in which each machine counts as one trial.
    """

    def __init__(self, data: Dataset, options: Options = _DEFAULTS) -> None:
        self.data, self.options, self.demand = data, options, options.demand
        self.prices: dict[str, float] = data.machines["price"].to_dict()
        results, self.found = checked(data)
        self.results, self.repeats, self.steps, self.levels = pooling.pool(results, options)
        order = self._in_order({*(result.setup for result in self.results)})
        self.hosts = self.main = Pairing(self.repeats, order, data.names, self.prices, options)
        self.fleet = Fleet(data, self.repeats, self.hosts.cases)

        baseline = self.hosts.baseline
        asks_for_a_ranking = len(self.hosts.focus) > 1 or (options.baseline and baseline.machine)
        self.is_about_groups = self.fleet.is_pooled and (
            self.fleet.is_large or not asks_for_a_ranking
        )
        self.is_against_groups = self.is_about_groups and baseline.is_guessed
        if self.is_against_groups:
            self.fleet.pair_with_groups(self.hosts.comparisons)
        else:
            self.hosts.decide()
        if self.is_about_groups:
            self.prices |= self.fleet.prices
            pooled = repeats_in(
                map(self.fleet.as_group, (r for s in self.repeats for r in s.results))
            )
            of_groups = self.fleet.for_groups(options, baseline)
            self.main = Pairing(pooled, list(self.fleet.groups), {}, self.prices, of_groups)
            self.main.decide()

    @property
    def comparisons(self) -> list[Comparison]:
        return self.hosts.comparisons

    @cached_property
    def setups(self) -> list[Setup]:
        """Every set-up with a run or a failed log, in the tables' order: the baseline's first."""
        runs = self.data["runs"][["machine", "config"]].drop_duplicates()
        logged = self._in_order(
            {*self.hosts.setups, *self.silent, *map(Setup._make, records(runs))}
        )
        return sorted(logged, key=lambda setup: not self.hosts.baseline.holds(setup))

    @cached_property
    def purchase(self) -> Purchase | None:
        """The sizing of the main throughput that could use a whole machine."""
        ranking = next(filter(_can_be_sized, self.main.focused), None)
        return sizing.purchase(ranking, self.demand, self.prices) if ranking else None

    @cached_property
    def sizes(self) -> dict[Ranking, list[Size]]:
        """Every machine's sizing in each main throughput. The target is in the first one's unit."""
        rankings = list(filter(_can_be_sized, self.hosts.leading))
        return {r: sizing.size(r, self.demand_on(r), self.prices) for r in rankings}

    def demand_on(self, ranking: Ranking) -> Demand:
        """The demand, less its target if that is in another unit."""
        unit = self.purchase and self.purchase.ranking.case.work.unit
        return self.demand if ranking.case.work.unit == unit else Demand(self.demand.max_latency)

    @cached_property
    def silent(self) -> list[Setup]:
        """Set-ups with no result, whose files are named like the logs that do have results."""
        measured = {result.run_id[:2] for result in self.results}
        names = {_bare_name(source) for _, source in measured}
        suffixes = {PurePath(source).suffix for _, source in measured}
        problems = self.data["diagnostics"]
        aside = set(problems.loc[problems["code"] == "no-benchmark", "source"])

        def is_a_log(path: str) -> bool:
            return _bare_name(path) in names if path in aside else PurePath(path).suffix in suffixes

        machines = {machine for machine, _ in measured}
        return [
            setup
            for setup, paths in self._logged.items()
            if setup.config or setup.machine not in machines  # else it describes its machine
            if not any((setup.machine, path) in measured for path in paths)
            if any(map(is_a_log, paths))
        ]

    @cached_property
    def failed_programs(self) -> list[tuple[Setup, str]]:
        """Each tool that failed on a set-up and gave no result there, though others did."""
        runs = self.data["runs"]
        sound = {result.run_id for result in self.results}
        worked, failed = set(), []
        for run in records(
            runs[runs["machine"].isin(runs.loc[runs["failure"].notna(), "machine"])]
        ):
            key = Setup(run.machine, run.config), run.tool
            if (run.machine, run.source, run.run) in sound or run.failure is None:
                worked.add(key)
            else:
                failed.append(key)
        return [
            key for key in dict.fromkeys(failed) if key not in worked and key[0] not in self.silent
        ]

    @cached_property
    def with_failed_runs(self) -> list[Setup]:
        """The set-ups that have results, and also runs that failed."""
        rows = self.found[self.found["code"] == "failed-run"]
        failed = [*map(Setup.of, rows["machine"], rows["config"])]
        failed += [result.setup for result in self.results if not result.did_its_work]
        return [setup for setup in dict.fromkeys(failed) if setup not in self.silent]

    @cached_property
    def telling_results(self) -> dict[Setup, Member]:
        """For each outlier, the first leading result of those in which it is furthest behind."""
        rank = {ranking.case: place for place, ranking in enumerate(self.hosts.leading)}

        def telling(own: list[Member]) -> Member:
            gaps = {m: abs(math.log(m.speedup)) for m in [m for m in own if m.speedup < 1] or own}
            wide = (member for member, gap in gaps.items() if gap > max(gaps.values()) / 2)
            return min(wide, key=lambda member: rank.get(member.case, len(rank)))

        return {setup: telling(own) for setup, own in self.fleet.outliers.items()}

    @cached_property
    def examples(self) -> list[str]:
        """A few machines of many: typical ones and outliers, or the baseline and the best."""
        setups = [*self.fleet.typical[: _EXAMPLES - 1], *self.fleet.outliers]
        if not self.is_about_groups:
            best = (own.setup for ranking in self.hosts.leading[:1] for own in ranking.contenders)
            setups = [*self.hosts.setups[:1], *best]
        return list(dict.fromkeys(setup.machine for setup in setups))[:_EXAMPLES]

    @cached_property
    def explanations(self) -> list[why.Explanation]:
        """The factors of each speed-up that perf counted, the main ones first."""
        counts = [] if self.is_against_groups else counts_of(self.data, self.results)
        return why.explain([*self.hosts.leading, *self.hosts.rankings], counts, self.found)

    def latency_of(self, repeats: Repeats) -> Latency | None:
        """The latency of some runs, also where that is their result."""
        if repeats.first.work.is_latency:
            return Latency(repeats.median, None)
        return repeats.latency

    @cached_property
    def _logged(self) -> dict[Setup, set[str]]:
        """The files of each set-up, also of a host that did not answer."""
        data, found = self.data, defaultdict(set)
        problems = data["diagnostics"]
        hosts = problems[problems["host"].astype(object) == problems["machine"].astype(object)]
        logs = data.logs.rename(columns={"path": "source"}).dropna(subset="machine")
        unread = logs[~logs["source"].isin({*data["runs"]["source"], *hosts["source"]})]
        for rows in (data["runs"], unread, hosts):
            distinct = rows[["machine", "config", "source"]].drop_duplicates()
            for machine, config, source in records(distinct):
                found[Setup(machine, config)].add(source)
        return found

    def _in_order(self, setups: set[Setup]) -> list[Setup]:
        """Machines as machines.csv has them, and configs as the logs do, after the plain one."""
        machines = {machine: place for place, machine in enumerate(self.data.machines.index)}
        seen = dict.fromkeys([*self._logged, *(result.setup for result in self.results)])
        return sorted(
            (setup for setup in seen if setup in setups),
            key=lambda setup: (machines.get(setup.machine, len(machines)), bool(setup.config)),
        )


def _can_be_sized(ranking: Ranking) -> bool:
    work = ranking.case.work
    is_served = work.subject.is_workload and any(c.is_peak for c in ranking.comparisons)
    is_served |= work.subject.is_workload and not ranking.comparisons
    return (
        work.better == "higher"
        and not ranking.case.alone
        and (is_served or ranking.uses_the_machine)
    )


def _bare_name(path: str) -> str:
    return re.sub(r"\d+", "", PurePath(path).name)
