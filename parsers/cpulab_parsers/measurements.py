"""Tell whether output that no grammar knows looks like a measurement."""

from collections.abc import Sequence

from cpulab_parsers.shell.options import SYNTAXES, parse_options
from cpulab_parsers.shell.words import Words, name
from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.tools.run import pattern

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


def is_benchmark(words: Words) -> bool:
    """Tell whether a command's name, its script's or its subcommand says that it is a benchmark."""
    script = [name(word) for word in words[1:2] if word.endswith((".py", ".sh", ".js"))]
    named = any(map(_BENCHMARK.fullmatch, (name(words[0]), *script)))
    return named or not _ASKS_FOR_WORK.isdisjoint(words[1:3])


def does_no_work(words: Words) -> bool:
    """Tell whether a command only prepares or describes something."""
    syntax = SYNTAXES.get(name(words[0]))
    initialises = syntax and parse_options(words[1:], syntax).get("initialize")
    if initialises or _NO_WORK.intersection(words[1:4]):
        return True
    return bool(_HOUSEKEEPING.fullmatch(name(words[0]))) and not is_benchmark(words)


def measurements(lines: Sequence[Line], programs: Sequence[Words], source: str) -> list[Line]:
    """Return the lines that have a number with a unit of speed, or stand in a table under one.

    What a program prints may be a sentence; with no program, a sentence is somebody's prose.
    """
    if not programs and (
        _DOCUMENT.fullmatch(source) or any(_MONITOR.match(text) for _, text in lines)
    ):
        return []
    from_benchmark = any(map(is_benchmark, programs))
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
