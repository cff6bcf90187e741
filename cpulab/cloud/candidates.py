"""Candidates: the machines of machines.csv that have no logs, and what to expect of them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from cpulab.cloud import own, public, transfer
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Ranking
from cpulab.compare.options import Demand
from cpulab.compare.sizing import Size
from cpulab.data.dataset import Dataset
from cpulab.results import Case, Setup
from cpulab.results.groups import grouped
from cpulab_parsers import LogError

MIN_TO_CHECK = 3  # measured machines, for each to be predicted from the others

_ONE_THREAD_SERVERS = ("redis-benchmark",)  # more cores do not make these faster
_SIZE_FACTOR = 2  # beyond this many times a measured size, a workload may stop scaling


def unlogged(data: Dataset) -> dict[str, str | None]:
    """Each machine without a log: None for a candidate, else why it cannot be predicted."""
    with_data = [data.logs, data["runs"], *data.published.values()]
    seen = {
        machine for rows in with_data if "machine" in rows for machine in rows["machine"].unique()
    }
    machines = [machine for machine in data.machines.index if machine not in seen]
    if not machines:
        return {}
    try:
        problems = transfer.described(own.stated(data).loc[machines])["problem"]
    except ValueError as error:
        raise LogError(str(error), "machines.csv") from None
    return {
        machine: public.no_such_type(machine)
        if problem and public.nearest_types(machine, cutoff=0.8)
        else problem or None
        for machine, problem in problems.items()
    }


class Forecast:
    """The main workload of an analysis, carried from the measured machines to some candidates."""

    def __init__(self, analysis: Analysis, candidates: Sequence[str]) -> None:
        self.analysis, self.candidates = analysis, list(candidates)

    @cached_property
    def case(self) -> Case | None:
        return self.ranking.case if self.ranking else None

    @cached_property
    def ranking(self) -> Ranking | None:
        """The first workload that could use every CPU of a machine, as the public ones did."""
        return next((r for r in self.analysis.sizes if _uses_every_cpu(r.case)), None)

    @cached_property
    def setups(self) -> dict[str, Setup]:
        """One set-up for each measured machine: in the config that most of them have."""
        if self.ranking:
            found = [one.sweep.setup for one in self.analysis.sizes[self.ranking]]
        else:
            found = list(dict.fromkeys(one.setup for one in self.analysis.comparisons))
        uses = Counter(setup.config for setup in found)
        order = {config: place for place, (config, _) in enumerate(uses.most_common())}
        by_machine = grouped(found, lambda setup: setup.machine)
        return {key: min(its, key=lambda s: order[s.config]) for key, its in by_machine.items()}

    @cached_property
    def known(self) -> transfer.Profiles:
        """What the public programs do on the measured machines and on the candidates."""
        data, tests = self.analysis.data, own.public_tests(self.analysis.repeats)
        measured = own.sheets(data, list(self.setups.values())).astype(object)
        for machine, setup in self.setups.items():
            for column, repeats in tests.get(setup, {}).items():
                if own.is_comparable(column, repeats):
                    measured.loc[machine, column] = own.score(column, repeats)
        try:
            return transfer.profiles(pd.concat([measured, own.stated(data).loc[self.candidates]]))
        except ValueError as error:
            raise LogError(f"machines.csv: {error}") from None

    @cached_property
    def sizes(self) -> dict[str, Size]:
        """The workload on each measured machine."""
        sizes = self.analysis.sizes[self.ranking] if self.ranking else []
        chosen = set(self.setups.values())
        return {one.sweep.setup.machine: one for one in sizes if one.sweep.setup in chosen}

    @cached_property
    def undescribed(self) -> list[str]:
        """Measured machines of which too little is known to relate them to a candidate."""
        return [machine for machine in self.setups if machine not in self.known.logs.index]

    @cached_property
    def underloaded(self) -> list[str]:
        """Measured machines that never had a client for each core, and did not reach a limit."""
        return [
            machine
            for machine, one in self.sizes.items()
            if (threads := one.sweep.points[-1].first.placement.threads)
            and threads < self.known.about.loc[machine, ["cores", "vcpus"]].min()
            and not one.sweep.saturates
        ]

    @cached_property
    def measured(self) -> pd.Series:
        """The throughputs that predictions start from. Of machines of one model, the middle one.

        Twenty machines of one model say no more about another model than one of them does.
        """
        left_out = {*self.undescribed, *self.underloaded}
        usable = [key for key, one in self.sizes.items() if one.point and key not in left_out]
        usable.sort(key=lambda machine: self.sizes[machine].throughput)
        models = grouped(usable, self.known.about["model"].get).values()
        middle = [alike[len(alike) // 2] for alike in models]
        return pd.Series(
            {machine: self.sizes[machine].throughput for machine in middle}, dtype=float
        )

    @cached_property
    def strange(self) -> list[str]:
        """Those of `measured` that are unlike the public servers."""
        return [key for key in self.measured.index if self.known.about.at[key, "extrapolated"]]

    @cached_property
    def demand(self) -> Demand:
        """The target is in the unit of the first result that was sized."""
        return self.analysis.demand_on(self.ranking) if self.ranking else Demand()

    @cached_property
    def expected(self) -> pd.DataFrame:
        """Each candidate's `transfer.expect`, sized and priced; the most for its price first."""
        if self.measured.empty:
            return pd.DataFrame()
        rows = pd.DataFrame(
            {key: transfer.expect(self.measured, self.known, key) for key in self.candidates}
        ).T
        rows["price"] = pd.Series(self.analysis.prices)
        rows["per_price"] = rows["value"] / rows["price"]
        for end, throughput in (("", "value"), ("_low", "high"), ("_high", "low")):
            rows[f"servers{end}"] = rows[throughput].map(self.demand.servers).astype("Int64")
            rows[f"cost{end}"] = rows[f"servers{end}"].astype(float) * rows["price"]
        about = self.known.about
        vcpus, sizes = about.loc[rows.index, "vcpus"], about.loc[self.measured.index, "vcpus"]
        rows["other_size"] = ~vcpus.between(sizes.min() / _SIZE_FACTOR, sizes.max() * _SIZE_FACTOR)
        is_strange = about.loc[rows.index, "extrapolated"] | bool(self.strange)
        rows["extrapolated"] = rows["other_size"] | is_strange
        return rows.sort_values(
            ["extrapolated", "per_price", "value"], ascending=[True, False, False]
        )

    @cached_property
    def checks(self) -> pd.DataFrame | None:
        """Each measured machine as the others predict it, if there are enough of them."""
        enough = len(self.measured) >= MIN_TO_CHECK
        return transfer.from_the_others(self.measured, self.known) if enough else None


def _uses_every_cpu(kind: Case) -> bool:
    is_confined = kind.position.cpus is not None or kind.position.unresolved.confines_cpus
    has_one_thread = kind.work.benchmark.startswith(_ONE_THREAD_SERVERS)
    return kind.work.subject.is_workload and not is_confined and not has_one_thread
