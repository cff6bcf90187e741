"""`--fail-on worse`: the results that are worse, and those that could not be tested."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from cpulab.compare import pooling
from cpulab.compare.analysis import Analysis
from cpulab.compare.comparisons import Comparison
from cpulab.compare.decision import Outcome
from cpulab.compare.pooling import Step
from cpulab.results import Case, Setup


class Cause(Enum):
    WORSE = auto()
    STEP = auto()  # a dated series has stepped down
    NO_RESULT = auto()  # a set-up has logs, and none gave a result
    FAILED = auto()  # a program failed every time
    OVER_LIMIT = auto()  # no point is within the latency limit
    MISSING = auto()  # the baseline has a result that this set-up lacks
    UNPAIRED = auto()  # nothing of the baseline's is like this result
    NO_BASELINE = auto()  # neither an option nor a name says which is the baseline
    NOTHING = auto()  # there is nothing to compare


class Failure(NamedTuple):
    cause: Cause
    setup: Setup | None = None
    case: Case | None = None
    comparison: Comparison | None = None
    step: Step | None = None
    program: str | None = None


def failures(analysis: Analysis) -> list[Failure]:
    """What fails the gate, the gravest first. It passes only what it has tested."""
    pairing, is_fleet = analysis.hosts, analysis.is_against_groups
    found = [Failure(Cause.NO_RESULT, setup) for setup in analysis.silent]
    if not pairing.focus:
        found += [Failure(Cause.FAILED, s, program=name) for s, name in analysis.failed_programs]
    gated = _gated(analysis)
    has_sides = len(set(map(pairing.baseline.side, pairing.setups))) > 1
    if is_fleet:
        found += [Failure(Cause.MISSING, *lacking) for lacking in analysis.fleet.lacking.items()]
        found += [*_worse(gated), *_unpaired(gated, gated)]
    elif has_sides and not pairing.baseline.is_guessed:
        others = [c for c in gated if not pairing.baseline.holds(c.setup) and c.base is not c]
        found += [*_worse(gated), *_over_limit(analysis), *_missing(analysis, gated)]
        found += _unpaired(others, pairing.comparisons)
    elif gated and all(_is_dated(analysis, comparison) for comparison in gated):
        latest = {run: step for step in analysis.steps for run in step.after.results}
        steps = (latest[c.repeats.first] for c in gated if c.repeats.first in latest)
        falls = dict.fromkeys(step for step in steps if step.decision.outcome is Outcome.WORSE)
        found += [Failure(Cause.STEP, step.after.setup, step=step) for step in falls]
    elif has_sides or not found:
        found.append(Failure(Cause.NO_BASELINE if has_sides else Cause.NOTHING))

    # One cause in one work of one set-up is one failure, however many loads show it.
    distinct: dict[object, Failure] = {}
    for failure in sorted(found, key=lambda failure: failure.cause.value):
        work = failure.case and failure.case.work
        name = work and (work.follows or work.benchmark, work.settings)
        key = failure.cause is Cause.WORSE, failure.setup, name or failure
        distinct.setdefault(key, failure)
    return list(distinct.values())


def _gated(analysis: Analysis) -> list[Comparison]:
    """The focused results or else all, the main ones first, less loads that no side may run at."""
    pairing, limit = analysis.hosts, analysis.demand.max_latency
    focused = {case for part in pairing.focus for case in part.cases}

    def is_over_limit(comparison: Comparison) -> bool:
        latency = analysis.latency_of((comparison.base or comparison).repeats)
        return bool(limit and latency and latency.ms > limit)

    return [
        comparison
        for ranking in dict.fromkeys([*pairing.leading, *pairing.rankings])
        if ranking.case in focused or not focused
        for comparison in ranking.comparisons
        if not is_over_limit(comparison)
    ]


def _is_dated(analysis: Analysis, comparison: Comparison) -> bool:
    """Whether the result has been searched for a step."""
    stepped = (run.run_id for step in analysis.steps for run in step.after.results)
    is_long = len(pooling.dates_of(comparison.repeats)) >= pooling.MIN_DATES
    return is_long or comparison.repeats.first.run_id in stepped


def _worse(gated: list[Comparison]) -> Iterator[Failure]:
    for comparison in gated:
        if comparison.outcome is Outcome.WORSE:
            yield Failure(Cause.WORSE, comparison.setup, comparison.case, comparison)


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
    for base in (c for c in gated if c.base is c and baseline.holds(c.setup) and not c.is_peak):
        machine, config = base.setup
        for side in (side for side in sides if (base.repeats, side) not in tested):
            setup = Setup(machine, side) if baseline.config else Setup(side or "", config)
            if setup not in pairing.cases[base.case]:
                yield Failure(Cause.MISSING, setup, base.case)


def _unpaired(gated: list[Comparison], every: list[Comparison]) -> Iterator[Failure]:
    """Results that were tested in no case. A peak has to be tested as a peak."""
    tested = {comparison.repeats for comparison in every if comparison.decision}
    for own in gated:
        if not own.decision and (own.is_peak or own.repeats not in tested):
            yield Failure(Cause.UNPAIRED, own.setup, own.case, own)
