"""Report each command whose output gave no rows, if it failed or looks like a measurement."""

from cpulab_parsers.failures import CAUSES, Notice
from cpulab_parsers.measurements import Line, does_no_work, is_benchmark, measurements
from cpulab_parsers.shell.commands import Command, Statement
from cpulab_parsers.shell.words import Words
from cpulab_parsers.shell.wrappers import Role, flatten
from cpulab_parsers.tools.run import Log, Run
from cpulab_parsers.tools.schemas import BOUND_TABLES

_MAX_KEPT = 100  # from the start of the output, and as many from its end


class Unread:
    """The lines under the current command that nothing has read."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._reset()

    def _reset(self) -> None:
        self._command: Command | None = None
        self._command_line: int | None = None
        self._lines: list[Line] = []
        self._statements: set[int] = set()  # that gave runs
        self._runs: list[Run] = []  # the first and the last that are no mere listings

    def note(self, text: str) -> None:
        """Take a line that nothing could read."""
        self._command, self._command_line = self._log.shell.command, self._log.shell.command_line
        self._lines.append((self._log.line, text))
        if len(self._lines) > 3 * _MAX_KEPT:
            del self._lines[_MAX_KEPT:-_MAX_KEPT]

    def note_run(self, run: Run) -> None:
        """Take a run that has begun under the command."""
        self._statements.update(call.statement.number for call in run.launch.calls)
        if run.TOOL in BOUND_TABLES:
            self._runs[1:] = [run]

    def report(self, notices: list[Notice]) -> None:
        """Report the command that has ended, if need be."""
        if self._lines:
            self._report(notices)
        self._reset()

    def _report(self, notices: list[Notice]) -> None:
        statements = self._command.statements if self._command else []
        programs = [_program(each) for each in statements if each.number not in self._statements]
        programs = [words for words in programs if words and not does_no_work(words)]
        unexplained = [notice for notice in notices if notice.message.is_sure or notice.is_last]
        unexplained = [each for each in unexplained if not (each.timers or each.is_reported)]
        if self._runs and not programs:
            return
        is_work = any(is_benchmark(words) or words[0].startswith("./") for words in programs)
        if unexplained and (self._log.host or is_work):
            notice = unexplained[0]
            if notice.message.failure != "interrupted":
                cause = f"{self._name()} {CAUSES[notice.message.failure]}, and gave no result"
                self._warn("failed-run", cause, (notice.line, notice.text))
                return
        if statements and not (programs or self._statements or self._is_filtered()):
            return
        lines = self._lines
        if self._runs:  # between those, a line may be their own
            first, last = self._runs[0].first_line, self._runs[-1].last_line
            lines = [line for line in lines if not first <= line[0] <= last]
        found = measurements(lines, programs, self._log.source)
        # One line is enough where nothing else came of the command.
        if len(found) > (0 if programs and not self._statements else 1):
            cause = f"the output of {self._name()} looks like a measurement, but gave no rows"
            self._warn("unrecognised", cause, found[0])

    def _is_filtered(self) -> bool:
        return self._command is not None and self._command.text.startswith(("grep", "tail", "head"))

    def _name(self) -> str:
        where = f" on {self._log.host}" if self._log.host else ""
        if self._command is None:
            return f"a command{where or ' that the log does not show'}"
        return f"`{self._log.quote(self._command.text)}` (line {self._command_line}){where}"

    def _warn(self, code: str, cause: str, line: Line) -> None:
        known = self._command.secrets if self._command else ()
        self._log.report("warning", code, f"{cause}: {self._log.quote(line[1], known)}", line[0])


def _program(statement: Statement) -> Words:
    """Return the words of what may print a measurement: a program, a container, `make bench`."""
    words = flatten(statement.layers, Role.PROGRAM) or flatten(statement.layers, Role.LAUNCHER)
    return () if statement.is_aside and words[:1] != ("make",) else words
