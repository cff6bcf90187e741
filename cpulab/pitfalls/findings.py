"""How a rule is declared, and what it yields."""

from collections.abc import Callable, Iterable
from enum import Enum, StrEnum, auto
from functools import partial
from typing import NamedTuple

from cpulab.pitfalls.evidence import Evidence
from cpulab.results import Result, Row


class Severity(StrEnum):
    WARNING = "warning"  # puts a number in doubt
    NOTE = "note"  # explains or labels a number that is sound


class Scope(Enum):
    """The results that a warning puts in doubt."""

    FIGURES = auto()  # those of its runs, but not an elapsed time, which bad counts do not touch
    RUN = auto()  # all those of its runs
    SHAPE = auto()  # also those of its set-up that NUMA or SMT settings can change
    LOCAL_MEMORY = auto()  # also those of its set-up that are taken to use local memory
    LEFT_OUT = auto()  # none: its runs give no result


class Finding(NamedTuple):
    """A pitfall in one run. A log's message is that of its first, so yield the worst first."""

    severity: Severity
    code: str
    at: Result | Row  # a row has `machine`, `config`, `source`, `run` and `line`
    measured: str
    why: str
    command: str | None = None  # quoted for the shell; by default, the run's own command again
    scope: Scope = Scope.FIGURES
    table: str | None = None  # by default the result's, or the rule's
    line: int | None = None  # if not that of `at`
    affects: str | None = None  # the columns concerned, if not all
    kernel: str | None = None  # the stream kernel concerned, if not all
    subject: str | None = None  # keeps apart the findings of one log


warning, note = partial(Finding, Severity.WARNING), partial(Finding, Severity.NOTE)

Rule = Callable[[Evidence], Iterable[Finding]]
RULES: list[tuple[str, Rule]] = []


def rule(table: str) -> Callable[[Rule], None]:
    """A decorator for a rule that runs if this table has rows: "runs" for a rule on any tool."""
    return lambda find: RULES.append((table, find))
