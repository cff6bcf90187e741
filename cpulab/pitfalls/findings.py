"""How a pitfall is declared, and what its rule yields."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from cpulab.pitfalls.evidence import Evidence
from cpulab.results import Result
from cpulab.results.work import Row


class Severity(StrEnum):
    WARNING = "warning"  # puts a number in doubt
    NOTE = "note"  # explains or labels a number that is sound


WARNING, NOTE = Severity.WARNING, Severity.NOTE


class Scope(Enum):
    """The results that a warning puts in doubt."""

    FIGURES = auto()  # those of its runs, but not an elapsed time, which bad counts do not touch
    RUN = auto()  # all those of its runs
    SHAPE = auto()  # also those of its set-up that NUMA or SMT settings can change
    LOCAL_MEMORY = auto()  # also those of its set-up that are taken to use local memory
    LEFT_OUT = auto()  # none: its runs give no result


class Finding(NamedTuple):
    """A pitfall in one run. A log's message is that of its first, so yield the worst first."""

    at: Result | Row  # a row has `machine`, `config`, `source`, `run` and `line`
    measured: str
    why: str
    command: str | None = None  # quoted for the shell; by default, the run's own command again
    table: str | None = None  # by default the result's, or the rule's
    line: int | None = None  # if not that of `at`
    affects: str | None = None  # the columns concerned, if not all
    kernel: str | None = None  # the stream kernel concerned, if not all
    subject: str | None = None  # keeps apart the findings of one log


Rule = Callable[[Evidence], Iterable[Finding]]


@dataclass(frozen=True, eq=False)
class Pitfall:
    code: str
    severity: Severity
    scope: Scope
    rules: dict[str, Rule] = field(default_factory=dict)  # each runs only if its table has rows

    def also_in(self, table: str) -> Callable[[Rule], "Pitfall"]:
        """A decorator that adds a rule for another table."""

        def add(rule: Rule) -> Pitfall:
            self.rules[table] = rule
            return self

        return add


PITFALLS: dict[str, Pitfall] = {}


def pitfall(
    code: str, severity: Severity, table: str, scope: Scope = Scope.FIGURES
) -> Callable[[Rule], Pitfall]:
    """A decorator that declares a pitfall on its rule. `table` is "runs" for a rule on any tool."""
    PITFALLS[code] = Pitfall(code, severity, scope)
    return PITFALLS[code].also_in(table)
