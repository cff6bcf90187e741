"""`--fail-on worse`: the results that are worse, and those that could not be tested."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from cpulab.compare import pooling
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Comparison
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.pairing import Pairing
from cpulab.results import Case, Setup, grouped

# An unsure result has not passed if it seems slower by this many times the assumed noise, or if
# its trials cannot rule out this speed-up.
_TIMES_NOISE, _HALF = 5, 0.5


class Cause(Enum):
    WORSE = auto()
    STEP = auto()  # a dated series has stepped down
    NO_RESULT = auto()  # a set-up has logs, and none gave a result
    FAILED = auto()  # runs failed in half of a set-up's logs, or in the last of a series
    OVER_LIMIT = auto()  # no point is within the latency limit
    MISSING = auto()  # the baseline, or the set-up's past, has a result that it now lacks
    UNPAIRED = auto()  # nothing of the baseline's is like this result
    UNSETTLED = auto()  # the trials leave a large loss open
    TOO_NEW = auto()  # a dated series is too short to be searched for a step
    NO_BASELINE = auto()  # neither an option nor a name says which is the baseline
    NOTHING = auto()  # there is nothing to compare


_AGAINST_A_BASELINE = (Cause.WORSE, Cause.UNSETTLED)


class Failure(NamedTuple):
    cause: Cause
    setup: Setup | None = None
    case: Case | None = None
    decision: Decision | None = None  # that found it worse, stepped down or unsettled
    reason: str | None = None  # why it is unpaired


def failures(analysis: Analysis) -> list[Failure]:
    """What fails the gate, the gravest first. It passes only what it has tested."""
    pairing, gated = analysis.hosts, _gated(analysis, analysis.hosts)
    baseline = pairing.baseline
    has_sides = len(set(map(baseline.side, pairing.setups))) > 1
    failed = [Failure(Cause.NO_RESULT, setup) for setup in analysis.silent]
    failed += [*_worse(analysis, gated), *_falls(analysis), *_over_limit(analysis)]
    if not pairing.focus:
        for setup, logs in analysis.failed_logs.items():
            failed += [Failure(Cause.FAILED, setup)] * (2 * len(logs) >= len(analysis.logs[setup]))
    if analysis.is_about_groups:
        failed += _of_a_fleet(analysis)

    if analysis.is_against_groups:
        failed += _unpaired(gated, gated)
        if len({setup.config for setup in pairing.setups}) > 1:
            failed.append(Failure(Cause.NO_BASELINE))
    elif has_sides and not baseline.is_guessed:
        others = [c for c in gated if not (baseline.holds(c.setup) or c.is_baseline)]
        failed += [*_missing(analysis, gated), *_unpaired(others, pairing.comparisons)]
    else:  # a guess is no baseline, so each set-up can be held only against its own past
        failed = [failure for failure in failed if failure.cause not in _AGAINST_A_BASELINE]
        if any(_is_dated(analysis, entry) for entry in gated):
            failed += _out_of_date(analysis, gated)
        elif has_sides or not failed:
            failed.append(Failure(Cause.NO_BASELINE if has_sides else Cause.NOTHING))

    # One cause in one work of one set-up is one failure, however many loads show it.
    distinct: dict[object, Failure] = {}
    for failure in sorted(failed, key=lambda failure: failure.cause.value):
        work = failure.case and failure.case.work
        name = work and (work.follows or work.benchmark, work.settings)
        distinct.setdefault((failure.setup, name or failure), failure)
    return list(distinct.values())


def _gated(analysis: Analysis, pairing: Pairing) -> list[Comparison]:
    """The focused results or else all, the main ones first, less loads that no side may run at."""
    limit = analysis.demand.max_latency
    focused = {case for part in pairing.focus for case in part.cases}

    def is_over_limit(comparison: Comparison) -> bool:
        runs = (comparison.base or comparison).repeats
        ms = runs.median if runs.first.work.is_latency else runs.latency and runs.latency.ms
        return bool(limit and ms and ms > limit)

    return [
        comparison
        for ranking in dict.fromkeys([*pairing.leading, *pairing.rankings])
        if ranking.case in focused or not focused
        for comparison in ranking.comparisons
        if not is_over_limit(comparison)
    ]


def _is_dated(analysis: Analysis, comparison: Comparison) -> bool:
    """Whether the result has been searched for a step."""
    stepped = (run.run_id for step in analysis.steps for run in step.runs.results)
    is_long = len(pooling.dates_of(comparison.repeats)) >= pooling.MIN_DATES
    return is_long or comparison.repeats.first.run_id in stepped


def _worse(analysis: Analysis, gated: list[Comparison]) -> Iterator[Failure]:
    options = analysis.options
    least = 1 / (1 + max(_TIMES_NOISE * options.noise, options.min_effect) / 100)
    for case, decision in ((entry.case, entry.decision) for entry in gated if entry.decision):
        is_open = decision.outcome is Outcome.UNSURE and decision.low > 0
        if decision.outcome is Outcome.WORSE:
            yield Failure(Cause.WORSE, decision.runs.setup, case, decision)
        elif is_open and (decision.speedup < least or decision.low < _HALF):
            yield Failure(Cause.UNSETTLED, decision.runs.setup, case, decision)


def _falls(analysis: Analysis) -> Iterator[Failure]:
    """The series whose latest step was down, unless they are the baseline of other set-ups."""
    baseline = analysis.hosts.baseline
    works = {case.work.benchmark for part in analysis.hosts.focus for case in part.cases}
    current = {run for repeats in analysis.repeats for run in repeats.results}
    is_compared = not baseline.is_guessed and not all(map(baseline.holds, analysis.hosts.setups))
    for step in analysis.steps:
        run = step.runs.first
        is_gated = not works or not works.isdisjoint((run.work.benchmark, run.work.follows))
        is_baseline = is_compared and baseline.holds(run.setup)
        if step.outcome is Outcome.WORSE and is_gated and run in current and not is_baseline:
            yield Failure(Cause.STEP, run.setup, Case(run.work, run.placement.position), step)


def _of_a_fleet(analysis: Analysis) -> Iterator[Failure]:
    """Groups that are worse than the baseline's, and hosts that are slow or lack a result."""
    if not analysis.main.baseline.is_guessed:
        yield from _worse(analysis, _gated(analysis, analysis.main))
    works = {case.work for part in analysis.hosts.focus for case in part.cases}
    for setup, case in analysis.fleet.lacking.items():
        if not works or case.work in works:
            yield Failure(Cause.MISSING, setup, case)
    for setup, members in analysis.fleet.outliers.items():
        for case, decision in members:
            if decision.speedup < 1 and (not works or case.work in works):
                yield Failure(Cause.WORSE, setup, case, decision)


def _out_of_date(analysis: Analysis, gated: list[Comparison]) -> Iterator[Failure]:
    """Series that lack their set-up's latest date, or have too few; and last logs that failed."""
    for setup, entries in grouped(gated, lambda comparison: comparison.setup).items():
        runs = (run for run in analysis.results if run.setup == setup and run.trial.date)
        latest = max(runs, key=lambda run: pooling.date_of([run]), default=None)
        for comparison in entries:
            if not (latest and _is_dated(analysis, comparison)):
                yield Failure(Cause.TOO_NEW, setup, comparison.case)
            elif pooling.dates_of(comparison.repeats)[-1].date() < pooling.date_of([latest]).date():
                yield Failure(Cause.MISSING, setup, comparison.case)
        if max(analysis.logs.get(setup, [""])) in analysis.failed_logs.get(setup, ()):
            yield Failure(Cause.FAILED, setup)


def _over_limit(analysis: Analysis) -> Iterator[Failure]:
    for ranking in analysis.hosts.focused:
        within = {comparison.setup for comparison in ranking.comparisons}
        for setup in (setup for setup in ranking.sweeps if setup not in within):
            yield Failure(Cause.OVER_LIMIT, setup, ranking.case)


def _missing(analysis: Analysis, gated: list[Comparison]) -> Iterator[Failure]:
    """Each of the baseline's results that some other side was not tested against."""
    baseline, pairing = analysis.hosts.baseline, analysis.hosts
    sides = dict.fromkeys(baseline.side(s) for s in pairing.setups if not baseline.holds(s))
    tested = {(c.base.repeats, baseline.side(c.setup)) for c in pairing.comparisons if c.base}
    for base in (c for c in gated if c.is_baseline and baseline.holds(c.setup) and not c.is_peak):
        machine, config = base.setup
        for side in (side for side in sides if (base.repeats, side) not in tested):
            setup = Setup(machine, side) if baseline.config else Setup(side or "", config)
            if setup not in pairing.cases[base.case]:
                yield Failure(Cause.MISSING, setup, base.case)


def _unpaired(gated: list[Comparison], every: list[Comparison]) -> Iterator[Failure]:
    """Results that were tested in no case. A peak has to be tested as a peak."""
    tested = {comparison.repeats for comparison in every if comparison.decision}
    for entry in gated:
        if not entry.decision and (entry.is_peak or entry.repeats not in tested):
            yield Failure(Cause.UNPAIRED, entry.setup, entry.case, reason=entry.reason)
