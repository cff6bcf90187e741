"""Candidates: the machines of machines.csv that have no logs, and what to expect of them."""

from collections import Counter
from difflib import get_close_matches
from functools import partial
from typing import NamedTuple

import pandas as pd

from cpulab.cloud import public, sheets, transfer
from cpulab.compare import wording
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Ranking
from cpulab.compare.options import Demand
from cpulab.compare.sizing import Size
from cpulab.data.dataset import Dataset
from cpulab.results import Setup, grouped
from cpulab.text import join, numbers, tr
from cpulab_parsers import LogError

_MIN_TO_CHECK = 3  # measured machines, for each to be predicted from the others
_SIZE_FACTOR = 2  # beyond this many times a measured size, a workload may stop scaling
_TYPO = 0.8  # two names that are this alike may be meant as one
_FAR_SIZE = "extrapolated: no measured machine is near its size"
_ODD_START = "extrapolated: a measured machine is unlike any public server"
_rounded = partial(numbers.rounded, count=3)


class Forecast(NamedTuple):
    """An analysis's main workload, carried from the measured machines to the candidates."""

    ranking: Ranking | None  # None if no workload could use a whole machine
    known: transfer.Profiles
    starts: list[Size]  # the measured points that the predictions start from
    unused: dict[Setup, str]  # the other measured set-ups, each with the reason
    expected: pd.DataFrame  # a row for each candidate, the most promising first
    checks: pd.DataFrame  # each start as the others predict it, if there are enough


def unlogged(data: Dataset) -> dict[str, str | None]:
    """Each machine without a log: None for a candidate, else why it cannot be predicted."""
    with_data = [data.logs, data["runs"], *data.published.values()]
    seen = {name for rows in with_data if "machine" in rows for name in rows["machine"].unique()}
    if not (machines := [machine for machine in data.machines.index if machine not in seen]):
        return {}
    try:
        problems = transfer.described(sheets.stated(data))["problem"][machines]
    except LogError as error:
        raise LogError(error.cause, "machines.csv") from None
    mistyped = [name for name in machines if problems[name] and public.nearest_types(name, _TYPO)]
    reasons = {name: problem or None for name, problem in problems.items()}
    return reasons | {name: public.no_such_type(name) for name in mistyped}


def lookalikes(analysis: Analysis, candidates: list[str]) -> dict[str, str]:
    """For each candidate that may be a mistyped id, the logged machine that machines.csv lacks."""
    is_listed = analysis.data.declared.drop(columns="display_name").notna().any(axis=1)
    unlisted = [name for name in is_listed.index[~is_listed] if not public.is_type(name)]
    return {
        name: near for name in candidates for near in get_close_matches(name, unlisted, 1, _TYPO)
    }


def forecast(analysis: Analysis, candidates: list[str]) -> Forecast:
    """The candidates' predictions, from the points that the analysis sizes its own machines by."""
    workloads = (r for r in analysis.hosts.focused if r in analysis.sizes and _fills_machine(r))
    ranking = next(workloads, None)
    setups = list(ranking.sweeps if ranking else analysis.hosts.setups)
    uses = Counter(setup.config for setup in setups)
    by_machine = grouped(setups, lambda setup: setup.machine).values()
    setups = [max(configs, key=lambda setup: uses[setup.config]) for configs in by_machine]
    logged = sheets.logged(analysis.data, setups, sheets.public_tests(analysis.repeats))
    known = transfer.profiles(pd.concat([logged, sheets.stated(analysis.data).loc[candidates]]))

    sizes = [size for size in analysis.sizes[ranking] if size.setup in setups] if ranking else []
    reasons = {size.setup: _why_unused(size, sizes[0], known, analysis.demand) for size in sizes}
    usable = sorted((s for s in sizes if not reasons[s.setup]), key=lambda size: size.throughput)
    # Twenty machines of one model say no more of another model than the middle one of them does.
    models = grouped(usable, lambda size: known.about.at[size.setup.machine, "model"]).values()
    middle = {alike[len(alike) // 2].setup for alike in models}
    starts = [size for size in sizes if size.setup in middle]
    measured = pd.Series({size.setup.machine: size.throughput for size in starts})
    expected = checks = pd.DataFrame()
    if ranking and starts:
        prices = pd.Series(analysis.prices)[candidates]
        expected = _expected(measured, known, prices, analysis.demand_on(ranking))
        work, codes = ranking.case.work, {c for s in starts if s.point for c in s.point.flags}
        expected = expected.assign(
            benchmark=work.benchmark, unit=work.unit, predicted=True, flags=wording.flags(codes)
        )
    if len(starts) >= _MIN_TO_CHECK:
        checks = transfer.from_the_others(measured, known)
    unused = {setup: reason for setup, reason in reasons.items() if reason}
    return Forecast(ranking, known, starts, unused, expected, checks)


def _fills_machine(ranking: Ranking) -> bool:
    """Whether it is a workload that could use every CPU, as the public programs did."""
    return ranking.case.work.subject.is_workload and not any(
        run.placement.binding.confines_cpus
        or run.usable_cores == 1
        or run.usable_cores not in (None, run.placement.cores_allowed)
        for run in (sweep.peak.first for sweep in ranking.sweeps.values())
    )


def _why_unused(size: Size, best: Size, known: transfer.Profiles, demand: Demand) -> str:
    if size.point is None:
        return tr("it has no point within the latency limit, which a candidate may miss too")
    if demand.max_latency and size.sweep.statistics != best.sweep.statistics:
        return tr("its latency is another statistic, to which the same limit cannot apply")
    if not size.shows_capacity:
        return tr("its load does not show its capacity")
    return known.about.at[size.setup.machine, "problem"]


def _expected(
    measured: pd.Series, known: transfer.Profiles, prices: pd.Series, demand: Demand
) -> pd.DataFrame:
    """The priced machines' throughput to three figures, sized as a measured machine's is."""
    rows = pd.DataFrame({name: transfer.expect(measured, known, name) for name in prices.index}).T
    rows = rows.map(_rounded).rename(columns={"value": "throughput"})
    rows = rows.assign(price=prices, per_price=(rows["throughput"] / prices).map(_rounded))
    for end, throughput in (("", "throughput"), ("_low", "high"), ("_high", "low")):
        rows[f"servers{end}"] = rows[throughput].map(demand.servers).astype("Int64")
        rows[f"cost{end}"] = (rows[f"servers{end}"].astype(float) * prices).round(9)
    starts, about = known.about.loc[measured.index], known.about.loc[rows.index]
    near = starts["vcpus"].min() / _SIZE_FACTOR, starts["vcpus"].max() * _SIZE_FACTOR
    is_far, odd_start = ~about["vcpus"].between(*near), starts["extrapolated"].any()
    basis = (
        join("; ", [text, far and tr(_FAR_SIZE), odd_start and tr(_ODD_START)])
        for text, far in zip(about["basis"], is_far, strict=True)
    )
    rows["basis"] = pd.Series(basis, rows.index, dtype=object)
    rows["extrapolated"] = about["extrapolated"] | is_far | odd_start
    order = {"extrapolated": True, "cost": True, "per_price": False, "throughput": False}
    return rows.sort_values([*order], ascending=[*order.values()]).reset_index(names="machine")
