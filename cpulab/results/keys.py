"""Which results are alike. Comparisons, sweeps, pitfalls and fits all group on these keys."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import NamedTuple

from cpulab.results.placement import Position
from cpulab.results.result import Result
from cpulab.results.work import Work


class Case(NamedTuple):
    """What a row of a comparison measures. Only results of one case are compared."""

    work: Work
    position: Position
    working_set_mib: float | None = None
    beyond_cache: bool = False  # any working set that is large enough for its machine
    alone: tuple[str, str, int] | None = None  # a run that nothing can be shown to be like


def comparable_keys(result: Result) -> Iterator[Case]:
    """The cases that a result belongs to: the literal one first, then the more general."""
    alone = result.run_id if result.exclusion_reason else None
    size = result.working_set_mib and float(f"{result.working_set_mib:.4g}")
    for position in result.placement.positions:
        yield Case(result.work, position, size, alone=alone)
    if result.beyond_cache:
        for position in result.placement.positions:
            yield Case(result.work, position, beyond_cache=True, alone=alone)


def repeat_key(result: Result) -> Hashable:
    """Equal for runs of one set-up that differ in nothing that the logs show."""
    # If the set-up's shape is in doubt, two of its files may have had different ones.
    is_doubtful = result.trial.is_ambiguous and result.depends_on_shape
    return (
        sweep_key(result),
        result.work.rate,
        result.placement,
        result.client_threads,
        is_doubtful and result.trial.source,
        result.exclusion_reason and result.run_id,
    )


def sweep_key(result: Result) -> Hashable:
    """The part of `repeat_key` that is left when the placement and the offered rate vary."""
    return (
        result.setup,
        result.trial.shape,
        replace(result.work, rate=None) if result.work.rate else result.work,
        result.working_set_mib,
        result.version,
        result.program,
        result.environment,
        result.against,
        result.usable_cores,
        result.trial.cpu_model,
    )
