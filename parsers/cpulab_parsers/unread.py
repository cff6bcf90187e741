"""Report each command whose output gave no rows, if it failed or looks like a measurement."""

from cpulab_parsers.failures import CAUSES, Notice
from cpulab_parsers.shell import commands
from cpulab_parsers.shell.commands import Statement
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
_NO_RESULT = pattern(
    r"(?:\b[A-Za-z][a-z']*+,? (?=[A-Za-z])){6}|[a-z]{2}\.$|[，。]|^[#|*-]++ "  # prose
    r"|^[\w.-]++ ?= ?\S++(?:\s++#.*)?$|\s--[a-z]"  # a setting
    # A server or a harness says how long its steps took.
    r"|^(?!.*(?:/s|per sec))(?:.{0,80}?(?:\[(?:Note|System|Warning)\]|\b(?:INFO|WARN|DEBUG|LOG)\b)"
    r"|Progress\b)"
)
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
    r"|.{0,40}(?:\s%(?:usr|user)\s|IFACE\s++rxpck/s)|top - |# Percona Toolkit|AAA,\w++,"
)
_DOCUMENT = pattern(r"(?i:.*\.(?:md|rst|html?|js|sh|py|pl|cnf|conf|ini|toml))")
_FENCES = ("```", "~~~")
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
        self._log, self._command, self._line = log, log.shell.command, log.shell.command_line
        self._lines: list[Line] = []
        self._statements: set[int] = set()  # that gave runs
        self._runs: list[Run] = []  # the first and the last that measure something
        # In a document, output stands in its command's code block. Inline code has none.
        self._is_document = _DOCUMENT.fullmatch(log.source) is not None
        self._indent = "    " if log.raw.startswith("    ") else ""
        self._is_over = self._is_document and "`" in log.raw

    def note(self, text: str) -> None:
        """Take a line that nothing could read."""
        if self._is_document:
            self._is_over |= text.startswith(_FENCES) or not self._log.raw.startswith(self._indent)
        if not self._is_over:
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
        lines, command = self._lines, self._command or commands.parse("")
        statements = command.statements if lines else []
        programs = [_program(part) for part in statements if part.number not in self._statements]
        programs = [words for words in programs if words and not _does_no_work(words)]
        if not lines or (self._runs and not programs):
            return
        notice = next((new for new in notices if new.is_fatal and not new.is_reported), None)
        is_work = notice and (self._log.host or _is_work(programs))
        if notice and is_work and (failure := notice.message.failure) != "interrupted":
            cause = f"{{}} {CAUSES[failure]}, and gave no result"
            self._warn("failed-run", cause, notice.line, notice.text)
            return
        is_filtered = command.text.startswith(("grep", "tail", "head"))
        if statements and not (programs or self._statements or is_filtered):
            return
        if self._runs:  # between those, a line may be their own
            first, last = self._runs[0].first_line, self._runs[-1].last_line
            lines = [line for line in lines if not first <= line[0] <= last]
        measured = _measurements(lines, programs, self._is_document)
        # One line is enough where nothing else came of the command.
        if len(measured) > (0 if programs and not self._statements else 1):
            cause = "the output of {} looks like a measurement, but gave no rows"
            self._warn("unrecognised", cause, *measured[0])

    def _warn(self, code: str, cause: str, line: int, text: str) -> None:
        """Report a line, with the command in place of `{}` in its cause."""
        log, command = self._log, self._command
        subject = f"`{log.quote(command.text)}` (line {self._line})" if command else "a command"
        if log.host or not command:
            subject += f" on {log.host}" if log.host else " that the log does not show"
        shown = log.quote(text, command.secrets if command else ())
        log.report("warning", code, f"{cause.format(subject)}: {shown}", line)


def _program(statement: Statement) -> Words:
    """Return the words of what may print a measurement: a program, a container, `make bench`."""
    words = flatten(statement.layers, Role.PROGRAM) or flatten(statement.layers, Role.LAUNCHER)
    return words if statement.is_program or words[:1] == ("make",) else ()


def _is_work(programs: list[Words]) -> bool:
    return any(_is_benchmark(words) or words[0].startswith("./") for words in programs)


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


def _measurements(lines: list[Line], programs: list[Words], is_document: bool) -> list[Line]:
    """Return the lines that have a number with a unit of speed, or stand in a table under one.

    What a program prints may be a sentence; with no program, or in a document, it is prose.
    """
    if not programs and (is_document or any(_MONITOR.match(text) for _, text in lines)):
        return []
    from_benchmark = any(map(_is_benchmark, programs))
    is_printed = _is_work(programs) and not is_document
    measured, has_heading = [], False
    for line in lines:
        text = line[1][:_MAX_JUDGED]
        has_unit = _has_unit(text)
        is_row = (has_heading or from_benchmark) and _TABLE_ROW.search(text)
        has_value = _NUMBER.search(text) if has_unit else from_benchmark and _RESULT.search(text)
        if (is_row or has_value) and (is_printed or not _NO_RESULT.search(text)):
            measured.append(line)
        has_heading |= has_unit
    return measured


@cached_by_line
def _has_unit(text: str) -> bool:
    return text.lower() != text.upper() and _UNIT.search(text) is not None  # letters first
