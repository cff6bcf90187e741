"""Runs that look like repeats and are not: another server or CPU, a later date, another level."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np

from cpulab.compare import wording
from cpulab.compare.decision import Decision, Pair, decide
from cpulab.compare.options import Options
from cpulab.results import Repeats, Result, Setup, Work, grouped, repeats_in
from cpulab.results.work import Setting
from cpulab.text import tr

MIN_DATES = 4  # for a series to be searched for a step

# The least ratio between two levels: if each has three trials or more, and otherwise.
_NEAR, _FAR = 1.2, 1.5
_MAX_SHARE = 0.8  # a level with this share of the runs holds the median, and the rest are strays
_MAX_CHANCES = 1e12


class Pooled(NamedTuple):
    results: list[Result]  # every run's, with its config and any reason to leave it out
    repeats: list[Repeats]
    # The runs since a lasting change against those before it, which no longer count.
    steps: list[Decision]  # the heaviest load first, and of one series the latest
    levels: list[list[Repeats]]  # runs that are no repeats, by level


def pool(results: Sequence[Result], options: Options) -> Pooled:
    """The results as repeats, less those that a step has outdated or whose levels disagree."""
    results = _with_configs(results)
    series = repeats_in(results)
    steps = _steps(filter(_is_tested, series), options)
    steps.sort(key=lambda s: (s.runs.first.work.is_latency, -(s.runs.first.placement.threads or 0)))
    outdated = {_run(result) for step in steps for result in step.base.results}
    if outdated:
        series = repeats_in(result for result in results if _run(result) not in outdated)
    levels = list(filter(None, (_levels(runs, options) for runs in filter(_is_tested, series))))
    if not levels:
        return Pooled(results, series, steps, levels)
    reason = tr("its runs fall into levels far apart, so they are no repeats")
    mixed = {_run(result) for level in chain(*levels) for result in level.results}
    results = [replace(r, exclusion_reason=reason) if _run(r) in mixed else r for r in results]
    return Pooled(results, repeats_in(r for r in results if _run(r) not in outdated), steps, levels)


def dates_of(repeats: Repeats) -> list[datetime]:
    """The distinct dates of the trials, in order; none unless every run has one."""
    if not all(result.trial.date for result in repeats.results):
        return []
    return sorted(set(map(date_of, repeats.by_trial)))


def date_of(trial: Sequence[Result]) -> datetime:
    """When a trial began."""
    return min(result.trial.date or datetime.max for result in trial)


def _run(result: Result) -> tuple[object, ...]:
    """Equal for a rate and the figures that follow from it, such as its latency."""
    return *result.run_id, result.work.follows or result.work.benchmark, result.placement


def _is_tested(repeats: Repeats) -> bool:
    work, values = repeats.first.work, repeats.values
    return len(values) > 1 and min(values) > 0 and (work.is_latency or not work.follows)


def _with_configs(results: Sequence[Result]) -> list[Result]:
    """Where one set-up ran a work on several CPU models or servers, each becomes a config."""

    def marks(result: Result) -> set[Setting]:
        return {Setting("CPU", result.trial.cpu_model), *result.against} - {Setting("CPU", None)}

    seen: dict[tuple[Setup, Work], set[frozenset[Setting]]] = defaultdict(set)
    for result in results:
        if not result.exclusion_reason:
            seen[result.setup, result.work].add(frozenset(marks(result)))
    # Every machine's runs get the label, so that they are compared with their like.
    telling: dict[Work, set[Setting]] = defaultdict(set)
    for (_, work), variants in seen.items():
        telling[work] |= set().union(*variants) - frozenset.intersection(*variants)

    def labelled(result: Result) -> Result:
        if not telling[result.work] or not (labels := marks(result) & telling[result.work]):
            return result
        parts = [result.setup.config, *sorted(map(wording.setting, labels))]
        setup = Setup(result.setup.machine, ", ".join(filter(None, parts)))
        return replace(result, trial=result.trial._replace(setup=setup))

    return list(map(labelled, results))


def _steps(series: Iterable[Repeats], options: Options) -> list[Decision]:
    """Each series is cut where it differs most, and its two parts are searched in turn."""
    steps = []
    for cut in decide(list(filter(None, map(_widest_cut, series))), options):
        if not cut.is_firm:
            steps += _there_and_back(Repeats([*cut.base.results, *cut.runs.results]), options)
            continue
        later, earlier = _steps([cut.runs], options), _steps([cut.base], options)
        pair = Pair(later[-1].base if later else cut.runs, earlier[0].runs if earlier else cut.base)
        steps += [*later, *(decide([pair], options) if later or earlier else [cut]), *earlier]
    return steps


def _there_and_back(repeats: Repeats, options: Options) -> list[Decision]:
    """The two steps of a series that left its level and came back, which no one cut shows."""
    levels = _levels(repeats, options)
    level_of = {result: n for n, level in enumerate(levels) for result in level.results}
    in_order = chain(*sorted(repeats.by_trial, key=date_of))
    spells = [Repeats(list(runs)) for _, runs in groupby(in_order, level_of.get)]
    if len(spells) != 3 or sum(len(spell.trials) for spell in spells) > len(repeats.trials):
        return []
    pairs = [Pair(spells[2], spells[1]), Pair(spells[1], spells[0])]
    return [step for step in decide(pairs, options) if step.is_firm]


def _widest_cut(repeats: Repeats) -> Pair | None:
    """A series, parted at its best date. One early trial is a stray, but the last may be news."""
    if len(dates := dates_of(repeats)) < MIN_DATES:
        return None
    trials_on = grouped(repeats.by_trial, date_of)
    days = [list(chain(*trials_on[date])) for date in dates]
    logs = np.log([Repeats(day).median for day in days])
    counts = np.arange(2, len(dates))
    gaps = np.cumsum(logs - logs.mean())[counts - 1] / np.sqrt(counts * (len(dates) - counts))
    cut = counts[np.abs(gaps).argmax()]
    before, after = (Repeats(list(chain(*part))) for part in (days[:cut], days[cut:]))
    return Pair(after, before, chances=len(counts))


def _levels(repeats: Repeats, options: Options) -> list[Repeats]:
    """The runs by level, lowest first, if two levels are surely far apart; otherwise nothing."""
    if repeats.first.work.is_latency or max(repeats.values) < _NEAR * min(repeats.values):
        return []
    runs = sorted(repeats.results, key=lambda result: result.value)
    cuts = [at for at in range(1, len(runs)) if runs[at].value >= _NEAR * runs[at - 1].value]
    levels = [Repeats(runs[start:end]) for start, end in pairwise([0, *cuts, len(runs)])]
    sizes = sorted(len(level.values) for level in levels)
    has_one_stray = sizes[-1] > 1 and sum(sizes[:-1]) == 1
    if has_one_stray or sizes[-1] >= _MAX_SHARE * len(runs):
        return []
    pairs = []
    for low, high in pairwise(levels):
        is_well_shown = min(len(low.trials), len(high.trials)) >= 3
        if high.median >= (_NEAR if is_well_shown else _FAR) * low.median:
            # Sorting picked the most unlike of all the ways to deal the runs into two levels.
            dealt = math.comb(len(low.values) + len(high.values), len(low.values))
            pairs.append(Pair(high, low, chances=min(dealt, _MAX_CHANCES)))
    return levels if any(d.is_firm for d in decide(pairs, options)) else []
