"""The base of every tool's grammar, and what a grammar sees of the log that it reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache, cached_property
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from cpulab_parsers.errors import Options
from cpulab_parsers.shell import masking
from cpulab_parsers.shell.bindings import Binding
from cpulab_parsers.shell.options import SYNTAXES, Arguments, Syntax, parse_options
from cpulab_parsers.shell.session import Shell
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.origins import Origin
from cpulab_parsers.text.patterns import compiled
from cpulab_parsers.tools.schemas import OWN_COLUMNS

Rows = defaultdict[str, list[Any]]

NEVER = "(?!)"  # an expression that matches nothing
REMARK = r"(?:\s++(?:\(|#|//|<[-=]).*)?"  # what somebody added at the end of a line
_FAILURES = {"invalid": ("error", "tool-error"), "mixed": ("warning", "mixed-output")}
_MAX_DIAGNOSTICS = 100  # of one kind in one log


@cache
def pattern(expression: str) -> re.Pattern[str]:
    r"""Compile a grammar's expression, in which `\d` means only the digits that tools print."""
    return compiled(expression, re.ASCII)


class Role(IntEnum):
    """What a line of a long run is to its table."""

    ROW = 0
    CONTINUATION = 1  # its values belong to the row above
    SEPARATE = 2  # no row, and the lines after it do not continue the one above
    NOTHING = 3


class Layout(NamedTuple):
    """Where a line's values stand, for the fast path."""

    role: Role
    spans: Mapping[str, tuple[int, int]]
    separators: Mapping[str, str] = MappingProxyType({})  # of the digits in a column's number


# Takes a line with 0 for each digit. Gives None if such a line may do more than add to the rows.
LayoutOf = Callable[[str], Layout | None]


def spans_of(match: re.Match[str], **aliases: str) -> dict[str, tuple[int, int]]:
    """Return where each group that matched stands, under its own name or its alias."""
    groups = match.groupdict().items()
    return {aliases.get(name, name): match.span(name) for name, text in groups if text}


@dataclass
class Output:
    """What has been found in one file, by the readers of all its hosts."""

    source: str
    options: Options
    rows: Rows = field(default_factory=lambda: defaultdict(list))
    runs: int = 0
    answered: set[str | None] = field(default_factory=set)  # hosts with a run or a diagnostic
    reported: Counter[str] = field(default_factory=Counter)  # diagnostics, by their code


class Log:
    """Where the reading of one host's lines stands."""

    def __init__(self, output: Output, origin: Origin | None = None) -> None:
        self.output = output
        self.source, self.options, self.rows = output.source, output.options, output.rows
        self.prefix, self.host = (origin.name or None, origin.host) if origin else (None, None)
        self.shell = Shell()
        self.line = 0
        self.raw = ""  # the current line with its indentation
        self.cut = False  # the current line is the last, and has no line end
        self.run: Run | None = None
        self.known: dict[str, str] = {}  # what a run printed that later ones need, as a version
        self._passed: list[tuple[int, str]] = []  # the lines since the last that something claimed

    def just_passed(self, most: int = 7) -> list[tuple[int, str]]:
        """Return the last unclaimed lines, with their numbers, that led up to the current one."""
        return self._passed[-most:]

    def report(
        self,
        severity: str,
        code: str,
        message: str,
        line: int | None = None,
        run: int | None = None,
    ) -> None:
        """Add a diagnostic, up to a limit for each code."""
        self.output.answered.add(self.host)
        reported = self.output.reported
        reported[code] += 1
        if reported[code] == _MAX_DIAGNOSTICS:
            message += "; more of this kind are not listed"
        if reported[code] <= _MAX_DIAGNOSTICS:
            row = ((self.source, run), line, severity, code, message, self.host)
            self.rows["diagnostics"].append(row)

    def report_unreadable(
        self, text: str, run: "Run", line: int | None = None, cut: bool | None = None
    ) -> None:
        """Report a line, by default this one, that looks like a measurement and gave none."""
        if self.cut if cut is None else cut:
            code = "cut-line"
            cause = "the log stops inside this line, so its last value may be cut and is left out"
        else:
            code, cause = "unreadable-line", f"cannot read this as {run.TOOL} output"
        self.report("warning", code, f"{cause}: {self.quote(text)}", line or self.line, run.number)

    def quote(self, text: str, known: Words = ()) -> str:
        """Return a line as a message may show it: short, and without passwords."""
        known += self.shell.command.secrets if self.shell.command else ()
        shown = " ".join(masking.mask(text[:2000], known).split())
        return shown if len(shown) <= 160 else shown[:159] + "…"


class Run:
    """One run of one tool. It is fed the lines from its first until another run or command."""

    TOOL: ClassVar[str]  # the name of its main table
    OTHER_TABLES: ClassVar[tuple[str, ...]] = ()
    START: ClassVar[str]  # an expression without groups for lines that may be a run's first
    AMBIGUOUS_START: ClassVar[str] = NEVER  # those that begin a run only under the tool's command
    RANK: ClassVar[int] = 0  # a line is offered to lower ranks first; raise it if START fits many
    SETTINGS_START: ClassVar[str] = ""  # first lines that the tool prints before it does its work
    PROGRAM: ClassVar[str] = NEVER  # an expression for the program's name in a command line
    SYNTAX: ClassVar[Syntax]  # that of the entry in programs.toml that PROGRAM matches
    PRINTS_TO: ClassVar[int] = 0  # 1 for stdout, 2 for stderr, 0 if it varies
    IS_TIMER: ClassVar[bool] = False  # it measures another command, and reports after its end
    GLUED_START: ClassVar[str] = NEVER  # first lines that may have other text in front of them
    GLUED_ROW: ClassVar[str] = NEVER  # rows that the open run takes after other text
    FATAL: ClassVar[str] = NEVER  # an expression for the tool's own fatal errors
    RESEMBLES: ClassVar[str] = NEVER  # lines that it ought to be able to read

    BULK_TABLE: ClassVar[str]  # the one that the fast path may fill; it has a column `time_s`

    complete = True
    failure: str | None = None  # why its numbers are no result; see `fail`
    heading_and_date: tuple[str | None, str | None] = (None, None)  # that stand above it
    printed_command: str | None = None  # what it measured, where its own output says so
    elapsed_s: float | None = None  # of a timer, once it is closed
    attached = False  # it watches what it did not start, so Ctrl-C is how it ends
    last_line = 0  # the latest that it took
    time_s: float | None = None  # of its latest interval
    last_row = 0  # the line of the latest row in BULK_TABLE
    interleaves = False  # more of it may follow another tool's output

    def __init_subclass__(cls) -> None:
        names = [name for name in SYNTAXES if re.fullmatch(cls.PROGRAM, name)]
        cls.SYNTAX = SYNTAXES[names[0]] if names else Syntax()

    def __init__(self, log: Log, number: int) -> None:
        self.log = log
        self.number = number
        self.first_line = log.line
        self._keys: set[Hashable] = set()  # see `repeats`
        self.command = log.shell.command
        self.command_line = log.shell.command_line
        self.launch = log.shell.launch(type(self))
        self.arguments = self.launch.arguments
        self.bind(self.launch.request.binding)
        self.begin()

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        """Confirm that a line which matches START begins a run, where it could be anything."""
        return not pattern(cls.AMBIGUOUS_START).match(text) or log.shell.runs_program(cls)

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int:
        """Return how many runs the program prints when it is given these arguments."""
        return 1

    @cached_property
    def options(self) -> Arguments:
        """Return the options of the run's own program; none if the log does not show them."""
        return parse_options(self.arguments, self.SYNTAX)

    def begin(self) -> None:
        """Set up the state that `feed` needs."""

    def feed(self, text: str) -> bool:
        """Read a stripped line. Return False if it is not this run's, or begins the next."""
        raise NotImplementedError

    def close(self) -> None:
        """Add the rows that were held back, and settle `complete`."""

    def repeats(self, key: Hashable) -> bool:
        """Tell whether the run has had this key already, so that its line begins the next run."""
        is_repeat = key in self._keys
        self._keys.add(key)
        return is_repeat

    def resembles(self, text: str) -> bool:
        """Tell whether a line that nothing could read looks like one of this run's measurements."""
        return bool(pattern(self.RESEMBLES).match(text))

    def bulk_layout(self) -> LayoutOf | None:
        """Return how `feed` now reads lines, or None while each line must go to it."""
        return None

    def bulk_text(self, column: str, printed: str) -> str | None:
        """Return a text column's value for what a layout's span holds."""
        return printed or None

    def release(self) -> None:
        """Add any rows that are held back for lines that may still change them."""

    def bind(self, binding: Binding) -> None:
        """Set the columns that all the run's rows share."""
        self.binding = binding
        self.shared = (self.log.source, self.number, *binding)

    def add(self, table: str, line: int, *values: Any) -> None:
        """Add a row, with its values in the order of the table's own columns."""
        self.log.rows[table].append((self.shared, line, *values))

    def add_named(self, table: str, line: int, values: dict[str, Any]) -> None:
        """Add a row from the values that were found; the others are null."""
        self.log.rows[table].append((self.shared, line, *map(values.get, OWN_COLUMNS[table])))

    def warn(self, code: str, message: str, text: str = "", line: int | None = None) -> None:
        """Add a warning about this run, which quotes `text`."""
        message += f": {self.log.quote(text)}" if text else ""
        self.log.report("warning", code, message, line or self.log.line, self.number)

    def fail(self, failure: str, message: str, line: int | None = None) -> None:
        """Mark the run as no result, and say why. The first reason stands."""
        if self.failure is None:
            self.failure = failure
            severity, code = _FAILURES.get(failure, ("warning", "failed-run"))
            self.log.report(severity, code, message, line or self.log.line, self.number)

    def unreadable(self, text: str) -> bool:
        """Report a line as this run's but unreadable; `feed` can return the result."""
        self.log.report_unreadable(text, self)
        return True

    def garbled(self, text: str) -> bool:
        """Claim and report a line that `feed` could not read, if it looks like a measurement."""
        return self.resembles(text) and self.unreadable(text)

    def intact(self, text: str, proof: bool = False) -> bool:
        """Tell whether the value that ends a line is whole, and report it if it may not be.

        It is in doubt only where the log stops without a newline. There `proof` says whether the
        value shows itself to be whole, as by having all the decimals that the tool prints.
        """
        return proof or not self.log.cut or not self.unreadable(text)
