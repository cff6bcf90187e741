"""Report each command whose output gave no rows, if it failed or looks like a measurement."""

from cpulab.parsers.failures import CAUSES, Notice
from cpulab.parsers.shell import prompts
from cpulab.parsers.shell.commands import Command
from cpulab.parsers.shell.words import Words, name
from cpulab.parsers.shell.wrappers import Kind, flatten
from cpulab.parsers.tools.run import Log, Run, pattern

_Line = tuple[int, str]

_UNIT = pattern(
    r"(?i:[kmgt]i?(?:b|bits?|bytes)/s|[\w)]/sec|(?:ops?|req|it|txn|tokens)/s\b|ns/op|per[ _]sec"
    r"|(?<![a-z])(?:[kmgt]?flop/?s|iops|[qtr]ps|d?mips|tpm\w?|latenc(?:y|ies)|throughput|bandwidth"
    r"|score|elapsed|(?:nano|micro|milli)sec\w*+)(?![a-z])|\d ?(?:[nuµm]s|[um]?secs?|seconds)\b)"
)
_NUMBER = pattern(r"(?<![\w.-])\d++(?:[.,]\d++)?(?![.\d])")
_TABLE_ROW = pattern(r"\d\s++\d[\d.,]*+(?:\s|$)")
_PROSE = pattern(r"(?:\b[A-Za-z][a-z']*+,? (?=[A-Za-z])){6}|[a-z]{2}\.$|[，。]|^[#|*-]++ ")
_BENCHMARK = pattern(rf"(?:{prompts.BENCHMARKS})$|.*(?:bench|mark|perf\d|speed)")
# Their rates and times say nothing of a CPU.
_HOUSEKEEPING = pattern(
    r"(?:wget|curl|scp|rsync|git|apt(?:-get)?|yum|dnf|zypper|apk|pip\d?|conda|npm|ping6?|tar|cmake"
    r"|configure|systemctl|dmesg|lspci|lshw|ethtool|mysql|psql|man|ps|h?top|ls|vim?|make|echo)$"
)
_NO_WORK = frozenset({"--help", "--version", "help", "version", "list", "pull", "build", "-i"})
_MOST_KEPT = 100  # from the start of the output, and as many from its end


class Unread:
    """The lines under the current command that nothing has read."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._reset()

    def _reset(self) -> None:
        self._command: Command | None = None
        self._command_line: int | None = None
        self._lines: list[_Line] = []
        self._statements: set[int] = set()  # that gave runs
        self._runs: list[Run] = []  # the first and the last that are no mere listings

    def note(self, text: str) -> None:
        """Take a line that nothing could read."""
        self._command, self._command_line = self._log.shell.command, self._log.shell.command_line
        self._lines.append((self._log.line, text))
        if len(self._lines) > 3 * _MOST_KEPT:
            del self._lines[_MOST_KEPT:-_MOST_KEPT]

    def note_run(self, run: Run) -> None:
        """Take a run that has begun under the command."""
        self._statements.update(call.statement.number for call in run.launch.calls)
        if any("cpus" in columns for columns in run.TABLES.values()):
            self._runs[1:] = [run]

    def report(self, notices: list[Notice]) -> None:
        """Report the command that has ended, if need be."""
        if self._lines:
            self._report(notices)
        self._reset()

    def _report(self, notices: list[Notice]) -> None:
        statements = self._command.statements if self._command else []
        programs = [
            flatten(each.layers, Kind.PROGRAM)
            for each in statements
            if not (each.is_aside or each.number in self._statements)
        ]
        programs = [words for words in programs if words and not _does_no_work(words)]
        unexplained = [notice for notice in notices if notice.message.is_sure or notice.is_last]
        unexplained = [each for each in unexplained if not (each.timers or each.is_reported)]
        if self._runs and not programs:
            return
        if unexplained and (self._log.host or any(map(_is_benchmark_or_local, programs))):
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
        found = _measurements(lines, any(_BENCHMARK.match(name(words[0])) for words in programs))
        # One line is enough where nothing else came of the command.
        if len(found) > (0 if programs and not self._statements else 1):
            cause = f"the output of {self._name()} looks like a measurement, but gave no rows"
            self._warn("unrecognised", cause, found[0])

    def _is_filtered(self) -> bool:
        return self._command is not None and self._command.text.startswith(("grep", "tail", "head"))

    def _name(self) -> str:
        if self._command is None:
            return "a command that the log does not show"
        return f"`{self._log.quote(self._command.text)}` (line {self._command_line})"

    def _warn(self, code: str, cause: str, line: _Line) -> None:
        known = self._command.secrets if self._command else ()
        self._log.report("warning", code, f"{cause}: {self._log.quote(line[1], known)}", line[0])


def _does_no_work(words: Words) -> bool:
    return bool(_HOUSEKEEPING.match(name(words[0])) or _NO_WORK.intersection(words[1:2]))


def _is_benchmark_or_local(words: Words) -> bool:
    return bool(_BENCHMARK.match(name(words[0])) or words[0].startswith("./") or "speed" in words)


def _measurements(lines: list[_Line], from_benchmark: bool) -> list[_Line]:
    """Return the lines that have a number with a unit of speed, or stand in a table under one."""
    found, has_heading = [], False
    for line in lines:
        text = line[1][:500]
        has_unit = _UNIT.search(text) is not None
        is_row = (has_heading or from_benchmark) and _TABLE_ROW.search(text)
        if (is_row or (has_unit and _NUMBER.search(text))) and not _PROSE.search(text):
            found.append(line)
        has_heading |= has_unit
    return found
