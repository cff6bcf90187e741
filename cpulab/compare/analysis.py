"""Every question that is asked of a dataset, each answered once."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import PurePath

import pandas as pd

from cpulab.compare import pooling, sizing, why
from cpulab.compare.comparisons import Margin, Per, Ranking
from cpulab.compare.counted import counts_of
from cpulab.compare.fleet import Fleet
from cpulab.compare.options import Demand, Options
from cpulab.compare.pairing import Pairing
from cpulab.compare.sizing import Purchase, Size
from cpulab.compare.sweeps import is_rate
from cpulab.data.dataset import Dataset
from cpulab.data.rows import split_side_files
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.flags import flagged
from cpulab.pitfalls.rules import find_in
from cpulab.results import Extent, Result, Setup, grouped, records, repeats_in

_DEFAULTS = Options()
_EXAMPLES = 4


def checked(data: Dataset) -> tuple[list[Result], pd.DataFrame]:
    """A dataset's results with their flags, and its pitfalls."""
    evidence = Evidence(data)
    pitfalls = find_in(evidence)
    return flagged(evidence.results, pitfalls), pitfalls


class Analysis:
    """A dataset's results, compared as the user asked. Every output renders this one object.

    `hosts` pairs every set-up's results. `main` is what the answer is about: the same, or in a
    fleet its groups, in which each machine counts as one trial.
    """

    def __init__(self, data: Dataset, options: Options = _DEFAULTS) -> None:
        self.data, self.options, self.demand = data, options, options.demand
        self.prices: dict[str, float] = data.machines["price"].to_dict()
        results, self.pitfalls = checked(data)
        self._measured = {result.setup for result in results}  # before pooling adds to configs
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
            pooled = repeats_in(self.fleet.as_group(r) for s in self.repeats for r in s.results)
            of_groups = self.fleet.for_groups(options, baseline)
            self.main = Pairing(pooled, list(self.fleet.groups), {}, self.prices, of_groups)
            self.main.decide()

    @cached_property
    def setups(self) -> list[Setup]:
        """Every set-up with a run or a failed log, in the tables' order: the baseline's first."""
        runs = self.data["runs"][["machine", "config"]].drop_duplicates()
        logged = {*self.hosts.setups, *self.silent, *map(Setup._make, records(runs))}
        return sorted(
            self._in_order(logged), key=lambda setup: not self.hosts.baseline.holds(setup)
        )

    @cached_property
    def purchase(self) -> Purchase | None:
        """The sizing of the main throughput that could use a whole machine."""
        return next(iter(self.purchases), None)

    @cached_property
    def purchases(self) -> list[Purchase]:
        """The same in each config that the machines share, the best first."""
        rankings = _to_size(self.main.focused, self.main)
        alike = [ranking for ranking in rankings if ranking.case == rankings[0].case]
        purchases = [sizing.purchase(ranking, self.demand, self.prices) for ranking in alike]
        is_priced = all(purchase.per is Per.PRICE for purchase in purchases)
        return sorted(purchases, key=lambda purchase: purchase.best.order(is_priced))

    @cached_property
    def sizes(self) -> dict[Ranking, list[Size]]:
        """Every machine's sizing in each main throughput. The target is in the first one's unit."""
        first = [purchase.ranking for purchase in self.purchases if self.main is self.hosts]
        cases = {ranking.case for ranking in first}
        rest = (r for r in _to_size(self.hosts.leading, self.hosts) if r.case not in cases)
        return {r: sizing.size(r, self.demand_on(r), self.prices) for r in (*first, *rest)}

    def demand_on(self, ranking: Ranking) -> Demand:
        """The demand, less its target if that is in another unit."""
        unit = self.purchase and self.purchase.ranking.case.work.unit
        return self.demand if ranking.case.work.unit == unit else Demand(self.demand.max_latency)

    def may_have_several(self, fact: str) -> bool:
        """Whether some set-up is not shown to have just one of these, such as "numa_nodes"."""
        return any(getattr(self.data.topology(*setup), fact, None) != 1 for setup in self.setups)

    @cached_property
    def logs(self) -> dict[Setup, set[str]]:
        """Each set-up's logs: those with results, and those that are named like them."""
        measured = {result.trial.source for result in self.results}
        names, suffixes = set(map(_bare_name, measured)), {PurePath(p).suffix for p in measured}
        aside = set(split_side_files(self.data)[0])

        def is_a_log(path: str) -> bool:
            return _bare_name(path) in names if path in aside else PurePath(path).suffix in suffixes

        return {setup: set(filter(is_a_log, paths)) for setup, paths in self._files.items()}

    @cached_property
    def silent(self) -> list[Setup]:
        """Set-ups that have logs and no result. Logs with no config may only describe a machine."""
        measured = self._measured | {Setup(setup.machine, None) for setup in self._measured}
        return [setup for setup, paths in self.logs.items() if paths and setup not in measured]

    @cached_property
    def failed_logs(self) -> dict[Setup, set[str]]:
        """The logs that are empty, or in which a run failed, of the set-ups that have results."""
        failed = {result.run_id[:2] for result in self.results if not result.did_its_work}
        for rows in (self.pitfalls, self.data["diagnostics"]):
            errors = rows[rows["code"].isin(["failed-run", "tool-error"])]
            failed |= set(zip(errors["machine"], errors["source"], strict=True))
        read = set(self.data["runs"]["source"])
        logs = {
            setup: {path for path in paths if (setup.machine, path) in failed or path not in read}
            for setup, paths in self.logs.items()
            if setup not in self.silent
        }
        return {setup: paths for setup, paths in logs.items() if paths}

    @cached_property
    def telling_results(self) -> dict[Setup, Margin]:
        """For each outlier, the main result of those in which it is furthest behind."""
        rank = {ranking.case: place for place, ranking in enumerate(self.hosts.leading)}

        def order(member: Margin) -> tuple[int, bool, int]:
            case = member.case
            return rank.get(case, len(rank)), bool(case.work.follows), -(case.position.threads or 0)

        def telling(members: list[Margin]) -> Margin:
            slower = [member for member in members if member.speedup < 1]
            gaps = {member: abs(math.log(member.speedup)) for member in slower or members}
            wide = (member for member, gap in gaps.items() if gap > max(gaps.values()) / 2)
            return min(wide, key=order)

        return {setup: telling(members) for setup, members in self.fleet.outliers.items()}

    @cached_property
    def examples(self) -> list[str]:
        """A few machines of many: typical ones and outliers, or the baseline and the best."""
        setups = [*self.fleet.typical[: _EXAMPLES - 1], *self.fleet.outliers]
        if not self.is_about_groups:
            best = self.hosts.leading[0].contenders if self.hosts.leading else []
            setups = [*self.hosts.setups[:1], *(entry.setup for entry in best)]
        return list(dict.fromkeys(setup.machine for setup in setups))[:_EXAMPLES]

    @cached_property
    def explanations(self) -> list[why.Explanation]:
        """The factors of each speed-up that perf counted, the main ones first."""
        counts = [] if self.is_against_groups else counts_of(self.data, self.results)
        return why.explain([*self.hosts.leading, *self.hosts.rankings], counts, self.pitfalls)

    @cached_property
    def _files(self) -> dict[Setup, set[str]]:
        """Each set-up's files, also where its host did not answer or its rows have no value."""
        data, files = self.data, defaultdict(set)
        problems = data["diagnostics"]
        is_host = problems["host"].astype(object) == problems["machine"].astype(object)
        named = problems[is_host | (problems["code"] == "no-value")]
        logs = data.logs.rename(columns={"path": "source"})
        unread = logs[~logs["source"].isin({*data["runs"]["source"], *named["source"]})]
        for rows in (data["runs"], unread, named):
            distinct = rows[["machine", "config", "source"]].drop_duplicates()
            for machine, config, source in records(distinct.dropna(subset="machine")):
                files[Setup(machine, config)].add(source)
        return files

    def _in_order(self, setups: set[Setup]) -> list[Setup]:
        """Machines as machines.csv has them, and configs as the logs do, after the plain one."""
        machines = {machine: place for place, machine in enumerate(self.data.machines.index)}
        seen = dict.fromkeys([*self._files, *(result.setup for result in self.results)])
        return sorted(
            (setup for setup in seen if setup in setups),
            key=lambda setup: (machines.get(setup.machine, len(machines)), bool(setup.config)),
        )


def _to_size(rankings: list[Ranking], pairing: Pairing) -> list[Ranking]:
    """The throughputs of whole machines. Where configs are the options, all set-ups compete."""

    def is_sized(ranking: Ranking) -> bool:
        case = ranking.case
        is_served = case.work.subject.is_workload and case.position.extent is Extent.PEAK
        return is_rate(case.work) and not case.alone and (is_served or ranking.uses_the_machine)

    sized = list(filter(is_sized, rankings))
    if not pairing.baseline.config:
        return sized
    return [
        replace(alike[0], sweeps={setup: s for part in alike for setup, s in part.sweeps.items()})
        for alike in grouped(sized, lambda ranking: ranking.case).values()
    ]


def _bare_name(path: str) -> str:
    return re.sub(r"\d+", "", PurePath(path).name)
