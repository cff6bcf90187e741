"""sysbench 0.4 to 1.1. Its lines are told by their wording, never by the version.

Number of threads: 2
General statistics:
    total time:                          10.0005s
"""

import re
from collections.abc import Callable
from math import log2
from typing import Any, ClassVar

from cpulab_parsers.shell.options import SYNTAXES, parse_options
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.numbers import (
    DECIMAL,
    decimal,
    has_decimals,
    mebibytes,
    milliseconds,
    size_in_bytes,
    whole,
)
from cpulab_parsers.tools.run import REMARK, pattern
from cpulab_parsers.tools.summary import form
from cpulab_parsers.tools.sysbench import intervals

_RATES = ("events_per_s", "tps", "qps", "mib_per_s")
_TESTS = ("cpu", "memory", "fileio", "threads", "mutex", "oltp")
# An empty group marks a line that only one test prints.
_CPU, _MEMORY, _FILEIO, _THREADS, _MUTEX, _OLTP = (f"(?P<is_{test}>)" for test in _TESTS)
_END = rf"(?:{REMARK}|\s*+(?:#|//|--).*)$"
_LATENCY = rf"{DECIMAL}(?:\s*+[mu]?s)?"  # 0.4.8 prints seconds, and 1.x no unit
_SIZE = rf"{DECIMAL}\s?(?:[KMGT]i?)?[Bb]?"
_BANNER = r"sysbench v?(?P<version>\d+\.\d[\w.+~-]*)(?::\s+multi-threaded|\s+\(using)"
_RUNNING = "Running the test with following options"
_FILE_MODES = {
    "sequential write (creation)": "seqwr",
    "sequential rewrite": "seqrewr",
    "sequential read": "seqrd",
    "random read": "rndrd",
    "random write": "rndwr",
    "random r/w": "rndrw",
}
_IO_MODES = {"synchronous": "sync", "asynchronous": "async", "mmaped": "mmap"}
_SETTINGS = (
    f"(?P<running>){_RUNNING}",
    "Number of threads: <threads>",
    "Target transaction rate: <target_rate>/sec",
    f"{_CPU}(?:Primer? numbers limit|Maximum prime number checked in CPU test): <prime_limit>",
    f"{_CPU}Doing CPU performance benchmark",
    f"{_MEMORY}(?:Doing memory operations speed test|Running memory speed test with)",
    f"{_THREADS}Doing thread subsystem performance test",
    f"{_MUTEX}Doing mutex performance test",
    rf"{_OLTP}Doing OLTP test\.",
    rf"(?:{_MEMORY}Memory block size:|block size:|Block size\s) (?P<block_bytes>{_SIZE})$",
    f"(?:{_MEMORY}Memory transfer size|total size): (?P<total_size_mib>{_SIZE})$",
    f"(?P<total_size_mib>{_SIZE}) total file size$",
    rf"(?:{_MEMORY}Memory operations type|operation): (?P<operation>\S++)",
    rf"(?:{_MEMORY}Memory scope type|scope): (?P<memory_scope>\S++)",
    f"{_FILEIO}Extra file open flags: (?P<file_flags>.*)",
    "Doing (?P<file_mode>(?:sequential|random) .{1,20}?) test$",
    "Using (?:fast |slow )?(?P<file_io_mode>a?synchronous|mmaped) I/O mode$",
)
_SET_ONCE = {"version", "test", *re.findall(r"<(\w+)>", "".join(_SETTINGS))}
_RESULTS = (
    f"{_CPU}CPU speed:",
    f"{_OLTP}(?:SQL|OLTP test) statistics:",
    f"{_FILEIO}File operations:",
    f"{_MEMORY}Total operations:",
    f"{_CPU}events per second: <events_per_s>{_END}",
    rf"events/s \(eps\): <events_per_s>{_END}",
    f"(?:total time|time elapsed): <total_time_s>(?: s)?{_END}",
    r"total number of events: <events>(?:\s|$)",
    rf"{_OLTP}transactions: \d++ \( <tps> per sec",
    rf"{_OLTP}queries: \d++ \( <qps> per sec",
    r"(?:ignored errors|deadlocks): <errors> \(",
    r"reconnects: <reconnects> \(",
    rf"{_MEMORY}<moved_mib> Mi?B transferred \( (?P<mib_per_s>{_SIZE})/sec\)",
    rf"{_FILEIO}Read\s \S++ Written\s.{{1,60}}?\( (?P<mib_per_s>{_SIZE})/sec\)",
    f"{_FILEIO}read, MiB/s: <read_mib_per_s>{_END}",
    f"{_FILEIO}written, MiB/s: <written_mib_per_s>{_END}",
    r"read: IOPS=[\d.,]++ <read_mib_per_s> MiB/s",
    r"write: IOPS=[\d.,]++ <written_mib_per_s> MiB/s",
)
_PERCENTILE = r"(?:approx\.\s*+)?<percentile>(?:th)? percentile"
# Lines that give no value, but that other grammars might take for theirs.
_DETAIL = pattern(
    r"(?:General statistics|Test execution summary|Throughput|Latency \(ms\)|Threads fairness|sum"
    r"|execution time \(avg/stddev\)|Threads started!|Initializing (?:worker|random) [^:]++)(?::|$)"
    r"|queries performed:|(?:read|write|other|total):\s++\d++$"
    rf"|events \(avg/stddev\):\s*+(?:(?P<each>{DECIMAL})/)?"
)
_LABEL = pattern(r"(?:total (?:time|number of events)|events per second|transactions|queries):")
_OTHER_COMMAND = pattern(r"Creating |Removing test|Dropping table|Inserting |Usage:|\w+ options:$")
_SCRIPT = pattern(r"(?:\S*/)?(\w+)\.lua$|(oltp_\w+|select_random_\w+|bulk_insert|tpcc)$")


def _bytes(text: str) -> int | None:
    size = size_in_bytes(text)
    return None if size is None or size >= 2**62 else round(size)


def _file_flags(text: str) -> str:
    """Return the flags as --file-extra-flags spells them; old versions print a number."""
    flags = text.replace("directio", "direct").split()
    return "none" if flags in (["(none)"], ["0"]) else ",".join(flags)


_FROM_COMMAND: dict[str, tuple[tuple[str, ...], Callable[[str], Any]]] = {
    "threads": (("threads",), whole),
    "prime_limit": (("cpu-max-prime",), whole),
    "block_bytes": (("memory-block-size", "file-block-size"), _bytes),
    "total_size_mib": (("memory-total-size", "file-total-size"), mebibytes),
    "operation": (("memory-oper",), str),
    "file_mode": (("file-test-mode",), str),
}


class Sysbench(intervals.Intervals):
    """One invocation, or as much of one as somebody kept."""

    TOOL = "sysbench"
    OTHER_TABLES = ("sysbench_intervals",)
    SETTINGS_START = (
        rf"{_BANNER.replace('?P<version>', '?:')}|{_RUNNING}|Running memory speed test"
        r"|Primer? numbers limit:\s*\d|Number of threads:\s+\d+$"
    )
    START = (
        rf"{SETTINGS_START}|{intervals.START}|File operations:$"
        r"|(?:CPU speed|(?:General|SQL|OLTP test) statistics|Test execution summary):$"
        r"|(?:events per second|events/s \(eps\)|total number of events):\s*\d"
        r"|(?:total time|time elapsed):\s+\d+\.\d{4}s"
        r"|(?:transactions|queries):\s+\d+\s*\(.{1,20} per sec"
        r"|Total operations: \d+ \(|[\d.]++ Mi?B transferred \("
    )
    AMBIGUOUS_START = r'Number|"(?!time":  )|\d++,\d++,'  # other JSON does not pad its numbers
    FATAL = r"(?:FATAL|PANIC): |invalid option: "
    GLUED_START = r"sysbench v?\d+\.\d[^ ]*(?: \(using|:  ?multi)"
    PRINTS_TO = 1
    PROGRAM = r"sysbench[\w.-]*|tpcc\.lua"
    SYNTAX = SYNTAXES["sysbench"]
    RESEMBLES = pattern(rf"{intervals.BRACKETED}|[\d.]+ Mi?B transferred|Read \S++\s++Written ")
    LINES = (
        pattern(_BANNER),
        tuple(map(form, _SETTINGS)),
        tuple(map(form, _RESULTS)),
        *(
            form(f"{name}: (?P<latency_{name}_ms>{_LATENCY}){_END}")
            for name in ("min", "avg", "max")
        ),
        form(f"{_PERCENTILE}: (?P<latency_percentile_ms>{_LATENCY}){_END}"),
    )
    READERS: ClassVar = {
        **{f"latency_{name}_ms": milliseconds for name in ("min", "avg", "max", "percentile")},
        **dict.fromkeys(("total_size_mib", "mib_per_s"), mebibytes),
        "block_bytes": _bytes,
        "moved_mib": decimal,
        "file_flags": _file_flags,
        "file_mode": _FILE_MODES.get,
        "file_io_mode": _IO_MODES.get,
    }
    RESULTS = ("total_time_s", "events", *_RATES, "read_mib_per_s", "written_mib_per_s")

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int:
        checkpoints = parse_options(arguments, cls.SYNTAX).get("report-checkpoints")
        return 1 + len(checkpoints.split(",")) if checkpoints else 1

    def begin(self) -> None:
        super().begin()
        self.other_command = False  # `prepare`, `cleanup` or `help`
        previous = self.log.run if isinstance(self.log.run, Sysbench) else None
        self.follows_unfinished = previous and (
            not previous.complete or previous.failure == "mixed"
        )
        self.earlier = previous.values if previous and previous.at_checkpoint else {}
        for _, line in self.log.just_passed(1):
            if threads := re.fullmatch(r"Number of threads:\s+([0-9]{1,9})", line):
                self.values["threads"] = int(threads[1])

    def feed(self, text: str) -> bool:
        if detail := _DETAIL.match(text):
            if detail["each"] and self.follows_unfinished:
                self._check_threads(decimal(detail["each"]))
            return True
        if super().feed(text):
            return True
        is_other = "running" not in self.values and bool(_OTHER_COMMAND.match(text))
        self.other_command |= is_other
        return is_other

    def _check_threads(self, events_each: float) -> None:
        """Notice a summary whose events for each thread show it to be the unfinished run's."""
        threads, events = self.values.get("threads"), self.values.get("events")
        if threads and events and not 0.95 < events_each * threads / events < 1.05:
            summary = f"that of the {threads}-thread run whose settings it follows"
            self.fail("mixed", f"the summary is not {summary}")

    def resembles(self, text: str) -> bool:
        is_open = "latency_max_ms" not in self.values
        return bool(is_open and _LABEL.match(text)) or super().resembles(text)

    def admits(self, match: re.Match[str]) -> bool:
        groups = match.re.groupindex
        if "version" in groups or "running" in groups:
            return self.time_s is None and ("running" in groups or self.log.line == self.first_line)
        if not self.result_lines:
            return not str(match.lastgroup).startswith("latency")  # anybody may print "min:"
        test = match.lastindex and _test_in(match)
        return not test or self.values.get("test", test) == test

    def is_whole(self, match: re.Match[str]) -> bool:
        text = match.string
        if text.startswith(("total time", "time elapsed", "events/s")):
            return text.endswith("s") or has_decimals(text, 4)
        return text.endswith(("s", ")", "B", "b", "read", "write")) or super().is_whole(match)

    def take(self, match: re.Match[str], name: str = "") -> None:
        values, first_line = self.values, self.result_lines.get("")
        if match.lastgroup == "version":
            values.clear()
        if not (match.lastgroup == "events_per_s" and "events_per_s" in values):  # 1.1 has two
            super().take(match)
        if first_line:  # the summary's line is that of its first figure
            self.result_lines[""] = first_line
        if test := match.lastindex and _test_in(match):
            values["test"] = test
        self.interleaves = True

    def close(self) -> None:
        values = self.values
        if self.earlier and not {"running", "version"} & values.keys():
            settings = {name: self.earlier[name] for name in _SET_ONCE & self.earlier.keys()}
            values |= settings | values | {"running": True}
        if not self.result_lines:
            asked = {"prepare", "cleanup", "help"}.intersection(self.options.operands)
            self.complete = bool(self.other_command or asked) and "running" not in values
            return
        # Somebody who filtered the output kept no banner; otherwise the latencies come last.
        self.complete = "latency_max_ms" in values or "running" not in values
        self._add_settings()
        values["checkpoint"] = self.at_checkpoint
        if values.get("block_bytes") == 0:
            values["block_bytes"] = self._block_from_totals()
        super().close()

    def _add_settings(self) -> None:
        """Take from the command what the output does not say, unless it ran another test."""
        values = self.values
        test = script = None
        for word in (*self.options.all("test"), *self.options.operands):
            if named := _SCRIPT.match(word):
                script = named[1] or named[2]
            elif word in _TESTS:
                test = word
        asked = "oltp" if script else test
        if asked and values.get("test", asked) != asked:
            return
        values["script"] = script
        values.setdefault("test", test)
        for column, (names, read) in _FROM_COMMAND.items():
            # Sizes are printed in whole KiB or MiB, so a smaller one shows as 0.
            stated = None if values.get(column) else self.options.get(*names)
            if stated and "$" not in stated:
                values[column] = read(stated)

    def _block_from_totals(self) -> int | None:
        """Return a block of under 1 KiB, which is a power of two, from the bytes and events."""
        moved, events = self.values.get("moved_mib"), self.values.get("events")
        block = moved * 2**20 / events if moved and events else 0
        return 1 << round(log2(block)) if 1 <= block < 1024 else None


def _test_in(match: re.Match[str]) -> str | None:
    """Return the only test that prints a line, if its form's first group marks one."""
    mark = next(iter(match.re.groupindex), "")
    return mark[3:] if mark.startswith("is_") and match[mark] is not None else None
