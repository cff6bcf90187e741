"""Report each command whose output gave no rows, if it failed or looks like a measurement."""

from collections.abc import Sequence

from cpulab_parsers.failures import CAUSES, Notice
from cpulab_parsers.shell.commands import Command, Statement
from cpulab_parsers.shell.options import SYNTAXES, parse_options
from cpulab_parsers.shell.words import Words, name
from cpulab_parsers.shell.wrappers import Role, flatten
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.tools.run import Log, Run, pattern
from cpulab_parsers.tools.schemas import BOUND_TABLES

Line = tuple[int, str]  # with its number

_UNIT = pattern(
    r"(?i:[kmgt]i?(?:b|bits?|bytes?)/s|[\w)]/sec|(?:ops?|req|it|txn|tokens?|\bt|\b[kmg]?h)/s\b"
    r"|[nu]s/op|per[ _]sec|\btime\b[^\d]{0,30}\d++\.\d"
    r"|(?<![a-z])(?:[kmgt]?flop/?s|iops|[fqtr]ps|d?mips|tpm\w?|latenc(?:y|ies)|throughput|bandwidth"
    r"|score|elapsed|(?:nano|micro|milli)sec\w*+)(?![a-z])"
    r"|\d *+(?:(?-i:[nuµm]s)|[num]?secs?|seconds)\b|\.\d++ ?s\b)"
)
_NUMBER = pattern(r"(?<![\w.-])\d++(?:[.,]\d++)?(?![.\d])")
_TABLE_ROW = pattern(r"\d\s++\d[\d.,]*+(?:\s|$)")
_RESULT = pattern(r"(?<![\w.-])\d++\.\d++(?![.\d])|\s\s\d++$")  # where any number may be one
_PROSE = pattern(r"(?:\b[A-Za-z][a-z']*+,? (?=[A-Za-z])){6}|[a-z]{2}\.$|[，。]|^[#|*-]++ ")
_SETTING = pattern(r"[\w.-]++ ?= ?\S++(?:\s++#.*)?$|.*\s--[a-z]")
_BENCHMARK = pattern(
    r"(?:lat|bw)_.*|stream.*|par_mem|mlc|x?hp(?:l|cg|cc)|runcpu|cyclictest|multichase|c2clat"
    r"|.*(?:bench|mark|perf\d|speed|latency).*"
)
# They install, copy or describe things, so their rates and times are no benchmark's.
_HOUSEKEEPING = pattern(
    r"wget|curl|scp|rsync|git|apt(?:-get)?|yum|dnf|zypper|apk|pip\d?|conda|npm|brew|ping6?|tar|cmake"
    r"|configure|systemctl|journalctl|systemd-analyze|dmesg|ls\w*+|ethtool|ibstat\w*+|smartctl|nvme"
    r"|cpupower|cpufreq-info|chronyc|ntpq|tuned-adm|sysctl|nvidia-smi|dmidecode|inxi|\w++-server"
    r"|mysqld?|psql|pg_ctl|man|ps|h?top|vim?|make|ninja|echo|history|date|uptime|vmtouch"
    r"|(?:io|vm|mp|pid|d|net|turbo)stat|sar|pt-[\w-]++"
)
# The first lines of such a program's output, for where the log does not show its command.
_MONITOR = pattern(
    r"Linux \S++ \(.{1,300}\(\d++ CPU\)|avg-cpu:|Device:?\s++(?:tps|r\w*+/s)\s|procs -++memory"
    r"|.{0,40}(?:\s%(?:usr|user)\s|IFACE\s++rxpck/s)|top - |# Percona Toolkit"
)
# A server or a harness says how long its steps took.
_LOG_MESSAGE = pattern(
    r"(?!.*(?:/s|per sec))(?:.{0,80}?(?:\[(?:Note|System|Warning)\]|\b(?:INFO|WARN|DEBUG|LOG)\b)"
    r"|Progress\b)"
)
_DOCUMENT = pattern(r"(?i:.*\.(?:md|rst|html?|js|sh|py|pl|cnf|conf|ini|toml))")
_NO_WORK = frozenset(
    {"--help", "--version", "help", "version", "list", "pull", "build", "install", "ps", "get"}
    | {"describe", "status", "info", "prepare", "cleanup", "--initialize"}
)
_ASKS_FOR_WORK = frozenset({"bench", "benchmark", "speed", "--bench", "--benchmark"})
_MAX_JUDGED = 500  # characters of a line
_MAX_KEPT = 100  # from the start of the output, and as many from its end


class Unread:
    """The lines under the current command that nothing has read."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._command: Command | None = None
        self._command_line: int | None = None
        self._lines: list[Line] = []
        self._statements: set[int] = set()  # that gave runs
        self._runs: list[Run] = []  # the first and the last that measure something

    def note(self, text: str) -> None:
        """Take a line that nothing could read."""
        self._command, self._command_line = self._log.shell.command, self._log.shell.command_line
        self._lines.append((self._log.line, text))
        if len(self._lines) > 3 * _MAX_KEPT:
            del self._lines[_MAX_KEPT:-_MAX_KEPT]

    def note_run(self, run: Run) -> None:
        """Take a run that has begun under the command."""
        self._statements.update([call.statement.number for call in run.launch.calls])
        if run.TOOL in BOUND_TABLES:
            self._runs[1:] = [run]

    def report(self, notices: list[Notice]) -> None:
        """Report the command that has ended, if need be."""
        if not self._lines:
            return
        statements = self._command.statements if self._command else []
        programs = [_program(each) for each in statements if each.number not in self._statements]
        programs = [words for words in programs if words and not _does_no_work(words)]
        unexplained = [notice for notice in notices if notice.message.is_sure or notice.is_last]
        unexplained = [each for each in unexplained if not (each.timers or each.is_reported)]
        if self._runs and not programs:
            return
        is_work = any(_is_benchmark(words) or words[0].startswith("./") for words in programs)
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
        found = _measurements(lines, programs, self._log.source)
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
    return () if statement.is_helper and words[:1] != ("make",) else words


def _is_benchmark(words: Words) -> bool:
    """Return whether a command, its script or its subcommand is named like a benchmark."""
    script = [name(word) for word in words[1:2] if word.endswith((".py", ".sh", ".js"))]
    named = any(map(_BENCHMARK.fullmatch, (name(words[0]), *script)))
    return named or not _ASKS_FOR_WORK.isdisjoint(words[1:3])


def _does_no_work(words: Words) -> bool:
    """Return whether a command only prepares or describes something."""
    syntax = SYNTAXES.get(name(words[0]))
    initialises = syntax and parse_options(words[1:], syntax).get("initialize")
    if initialises or _NO_WORK.intersection(words[1:4]):
        return True
    return bool(_HOUSEKEEPING.fullmatch(name(words[0]))) and not _is_benchmark(words)


def _measurements(lines: Sequence[Line], programs: Sequence[Words], source: str) -> list[Line]:
    """Return the lines that have a number with a unit of speed, or stand in a table under one.

    What a program prints may be a sentence; with no program, a sentence is somebody's prose.
    """
    if not programs and (
        _DOCUMENT.fullmatch(source) or any(_MONITOR.match(text) for _, text in lines)
    ):
        return []
    from_benchmark = any(map(_is_benchmark, programs))
    is_printed = from_benchmark or any(words[0].startswith("./") for words in programs)
    found, has_heading = [], False
    for line in lines:
        text = line[1][:_MAX_JUDGED]
        has_unit = _has_unit(text)
        is_row = (has_heading or from_benchmark) and _TABLE_ROW.search(text)
        has_value = _NUMBER.search(text) if has_unit else from_benchmark and _RESULT.search(text)
        if (is_row or has_value) and (
            is_printed
            or not (_PROSE.search(text) or _SETTING.match(text) or _LOG_MESSAGE.match(text))
        ):
            found.append(line)
        has_heading |= has_unit
    return found


@cached_by_line
def _has_unit(text: str) -> bool:
    return text.lower() != text.upper() and _UNIT.search(text) is not None  # letters first
