"""sysbench 0.4 to 1.1. Its lines are told by their wording, never by the version.

Number of threads: 2
General statistics:
    total time:                          10.0005s
"""

import re
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

from parsers import commands
from parsers.numbers import DECIMAL, decimal, has_decimals, size_in_bytes, whole
from parsers.run import BINDING, INTEGER, REAL, TEXT, Layout, Role, Run, pattern, spans_of
from parsers.tools import sysbench_intervals as intervals

_BANNER = pattern(r"sysbench v?(\d+\.\d[\w.+~-]*)(?::\s+multi-threaded|\s+\(using|$)")
_RUNNING = "Running the test with following options"
_DURATION = pattern(rf"({DECIMAL})\s*([mu]?s)?$")
_RATE = pattern(rf"\d+\s*\(\s*({DECIMAL}) per sec")
_PERCENTILE = pattern(rf"(?:approx\.\s+)?({DECIMAL})(?:th)?\s+percentile$")
_TRANSFERRED = pattern(
    rf"(?:[\d.,]+ Mi?B transferred|Read \S+\s+Written .{{1,60}}?)\s+\(\s*({DECIMAL}) ?Mi?[Bb]/sec\)"
)
_FILE_RATE = pattern(rf"IOPS=[\d.,]+\s+({DECIMAL}) MiB/s")
_FILE_SIZE = pattern(r"Block size (\S+)$|(\S+) total file size$")
_OTHER_COMMAND = pattern(r"Creating |Removing test|Dropping table|Inserting |Usage:|\w+ options:$")
_SCRIPT = pattern(
    r"(?:--test=)?(?:\S*/)?(\w+)\.lua$|(oltp_\w+|select_random_\w+|bulk_insert|tpcc)$"
)
_TESTS = ("cpu", "memory", "fileio", "threads", "mutex", "oltp")
_FILE_MODES = {
    "Doing sequential write (creation) test": "seqwr",
    "Doing sequential rewrite test": "seqrewr",
    "Doing sequential read test": "seqrd",
    "Doing random read test": "rndrd",
    "Doing random write test": "rndwr",
    "Doing random r/w test": "rndrw",
}
_TEST_OF = {
    **dict.fromkeys(("CPU speed", "Doing CPU performance benchmark"), "cpu"),
    **dict.fromkeys(("SQL statistics", "OLTP test statistics", "Doing OLTP test."), "oltp"),
    **dict.fromkeys(("Extra file open flags", "File operations"), "fileio"),
    **dict.fromkeys(("Total operations", "Doing memory operations speed test"), "memory"),
    "Running memory speed test with the following options": "memory",
    "Doing thread subsystem performance test": "threads",
    "Doing mutex performance test": "mutex",
}
_HEADINGS = frozenset(
    {"General statistics", "Test execution summary", "Throughput", "Threads started!"}
    | {"Latency (ms)", "Threads fairness", "events (avg/stddev)", "execution time (avg/stddev)"}
    | {
        "sum",
        "Initializing worker threads...",
        "Initializing random number generator from current time",
    }
)


def _count(text: str) -> int | None:
    return whole(text.partition(" ")[0])


def _number(text: str) -> float | None:
    match = _DURATION.match(text)
    return decimal(match[1]) if match else None


def _milliseconds(text: str) -> float | None:
    """Read a latency, which 0.4.8 prints in seconds and 1.x with no unit."""
    match = _DURATION.match(text)
    return in_milliseconds(decimal(match[1]), match[2] or "ms") if match else None


def in_milliseconds(latency: float, unit: str) -> float:
    """Convert, rounding away the error of doing so."""
    return latency if unit == "ms" else round(latency / intervals.PER_MILLISECOND[unit], 9)


def _first_group(expression: re.Pattern[str]) -> Callable[[str], float | None]:
    return lambda text: decimal(match[1]) if (match := expression.match(text)) else None


def _bytes(text: str) -> int | None:
    size = size_in_bytes(text)
    return None if size is None or size >= 2**62 else round(size)


def _mib(text: str) -> float | None:
    size = size_in_bytes(text)
    return None if size is None else size / 2**20


_Reader = Callable[[str], Any]
# Label: the column, how to read its value, and the test that it shows.
_SETTINGS: dict[str, tuple[str, _Reader, str | None]] = {
    "Number of threads": ("threads", _count, None),
    "Prime numbers limit": ("prime_limit", _count, "cpu"),
    "Primer numbers limit": ("prime_limit", _count, "cpu"),
    "Maximum prime number checked in CPU test": ("prime_limit", _count, "cpu"),
    "block size": ("block_bytes", _bytes, None),
    "Memory block size": ("block_bytes", _bytes, "memory"),
    "total size": ("total_size_mib", _mib, None),
    "Memory transfer size": ("total_size_mib", _mib, "memory"),
    "operation": ("operation", str, None),
    "Memory operations type": ("operation", str, "memory"),
}
_RESULTS: dict[str, tuple[str, _Reader, str | None]] = {
    "events per second": ("events_per_s", _number, "cpu"),
    "events/s (eps)": ("events_per_s", _number, None),
    "total time": ("total_time_s", _number, None),
    "time elapsed": ("total_time_s", _number, None),
    "total number of events": ("events", _count, None),
    "transactions": ("tps", _first_group(_RATE), "oltp"),
    "queries": ("qps", _first_group(_RATE), "oltp"),
    "read, MiB/s": ("read_mib_per_s", _number, "fileio"),
    "written, MiB/s": ("written_mib_per_s", _number, "fileio"),
    "min": ("latency_min_ms", _milliseconds, None),
    "avg": ("latency_avg_ms", _milliseconds, None),
    "max": ("latency_max_ms", _milliseconds, None),
}
_FIELDS = _SETTINGS | _RESULTS
_FILE_RESULTS = {"read": "read_mib_per_s", "write": "written_mib_per_s"}
_FROM_COMMAND: dict[str, tuple[tuple[str, ...], _Reader]] = {
    "threads": (("--threads", "--num-threads"), whole),
    "prime_limit": (("--cpu-max-prime",), whole),
    "block_bytes": (("--memory-block-size", "--file-block-size"), _bytes),
    "total_size_mib": (("--memory-total-size", "--file-total-size"), _mib),
    "operation": (("--memory-oper",), str),
    "file_mode": (("--file-test-mode",), str),
}


class Sysbench(Run):
    """One invocation, or as much of one as somebody kept."""

    TOOL = "sysbench"
    TABLES: ClassVar = {
        "sysbench": {
            **BINDING,
            "version": TEXT,
            "test": TEXT,
            "threads": INTEGER,
            "prime_limit": INTEGER,
            "total_time_s": REAL,
            "events": INTEGER,
            "events_per_s": REAL,
            "tps": REAL,
            "qps": REAL,
            "mib_per_s": REAL,
            "latency_min_ms": REAL,
            "latency_avg_ms": REAL,
            "latency_max_ms": REAL,
            "percentile": REAL,
            "latency_percentile_ms": REAL,
            "script": TEXT,
            "block_bytes": INTEGER,
            "operation": TEXT,
            "total_size_mib": REAL,
            "file_mode": TEXT,
            "read_mib_per_s": REAL,
            "written_mib_per_s": REAL,
        },
        "sysbench_intervals": intervals.TABLE,
    }
    START = (
        rf"sysbench v?\d+\.\d[\w.+~-]*(?::\s+multi-threaded|\s+\(using)|{_RUNNING}|{intervals.START}"
        r"|(?:CPU speed|(?:General|SQL|OLTP test) statistics|Test execution summary|File operations):$"
        r"|(?:events per second|events/s \(eps\)|total number of events|Primer? numbers limit):\s*\d"
        r"|(?:total time|time elapsed):\s+\d+\.\d{4}s|(?:transactions|queries):\s+\d+\s*\(.{1,20} per sec"
        r"|Total operations: \d+ \(|[\d.]+ Mi?B transferred \(|Running memory speed test"
        r"|Number of threads: \d+$"
    )
    BULK_TABLE = "sysbench_intervals"
    PROGRAM = r"sysbench[\w.-]*|tpcc\.lua"
    RESEMBLES = pattern(rf"{intervals.START}|[\d.]+ Mi?B transferred")

    @classmethod
    def opens(cls, text: str, log: Any) -> bool:
        return not text.startswith("Number") or log.shell.runs_program(cls)

    def begin(self) -> None:
        self.interleaves = True
        self.values: dict[str, Any] = {}
        self.labels: set[str] = set()
        self.summary_line: int | None = None
        self.running = False  # it has begun a test, unlike `prepare`, `cleanup` and `help`
        self.other_command = False
        self.failed = False
        self.time_s: float | None = None

    def feed(self, text: str) -> bool:
        if text[0] == "[" or (text[0].isdigit() and text.count(",") == 9):
            return self._read_interval(text)
        label, _, value = text.partition(":")
        if label in _FIELDS:
            return self._read_field(text, label, value.strip())
        if label in _HEADINGS:
            return True
        if label in _TEST_OF:
            if label in self.labels and label != "Extra file open flags":
                return False
            self.labels.add(label)
            self.values["test"] = _TEST_OF[label]
            return True
        if label == _RUNNING:
            begun, self.running = self.running or self.summary_line is not None, True
            return not begun and self.time_s is None
        return self._read_other(text, label, value.strip())

    def _read_field(self, text: str, label: str, value: str) -> bool:
        column, read, test = _FIELDS[label]
        is_result = label in _RESULTS
        if label in self.labels or (
            not is_result and self.summary_line is not None and self.running
        ):
            return False
        if column.startswith("latency") and self.summary_line is None:
            return False  # anybody may print "min:"
        self.labels.add(label)
        if self.log.cut and not self.intact(text, _ends_whole(label, value)):
            return True
        result = read(value)
        if result is None:
            return self.unreadable(text)
        self.values.setdefault(column, result)
        if test:
            self.values["test"] = test
        if is_result and self.summary_line is None:
            self.summary_line = self.log.line
        return True

    def _read_other(self, text: str, label: str, value: str) -> bool:
        values = self.values
        if percentile := _PERCENTILE.match(label):
            if self.summary_line is None or "percentile" in values:
                return False
            if self.intact(text, _ends_whole(label, value)):
                values["percentile"] = decimal(percentile[1])
                values["latency_percentile_ms"] = _milliseconds(value)
        elif banner := _BANNER.match(text):
            if values or self.running or self.time_s is not None:
                return False
            values["version"] = banner[1]
        elif transferred := _TRANSFERRED.match(text):
            if "mib_per_s" in values:
                return False
            values["mib_per_s"] = decimal(transferred[1])
            values["test"] = "fileio" if text.startswith("Read") else "memory"
            self.summary_line = self.summary_line or self.log.line
        elif label in _FILE_RESULTS and (rate := _FILE_RATE.match(value)):
            values[_FILE_RESULTS[label]] = decimal(rate[1])
            self.summary_line = self.summary_line or self.log.line
        elif text in _FILE_MODES:
            values["file_mode"] = _FILE_MODES[text]
        elif size := _FILE_SIZE.match(text):
            if size[2]:
                values["total_size_mib"] = _mib(size[2])
            elif self.intact(text, text.endswith(("B", "b"))):
                values["block_bytes"] = _bytes(size[1])
        elif label in ("FATAL", "PANIC"):
            self.failed = True
            self.log.report("error", "tool-error", self.log.quote(text), self.log.line, self.number)
        elif not self.running and _OTHER_COMMAND.match(text):
            self.other_command = True
        else:
            return False
        return True

    def _read_interval(self, text: str) -> bool:
        match = intervals.match(text)
        if not match or self.summary_line is not None:
            return bool(intervals.QUEUE.match(text))
        printed = match.groupdict()
        time_s = decimal(printed["time_s"])
        if self.time_s is not None and time_s < self.time_s:
            return False
        self.time_s, self.last_row = time_s, self.log.line
        # Latencies have two decimals, but three in fileio.
        decimals = 3 if "read_mib_per_s" in printed else 2
        if not self.intact(text, text.endswith((")", "sec")) or has_decimals(text, decimals)):
            return True
        unit = printed.pop("unit", "ms")
        row: dict[str, Any] = {name: decimal(number) for name, number in printed.items() if number}
        if "threads" in row:
            row["threads"] = int(row["threads"])
        if unit != "ms":
            row["latency_percentile_ms"] = in_milliseconds(row["latency_percentile_ms"], unit)
        self.add("sysbench_intervals", self.log.line, *map(row.get, intervals.COLUMNS))
        return True

    def bulk_form(self) -> Hashable | None:
        return Sysbench if self.time_s is not None and self.summary_line is None else None

    def layout(self, shape: str) -> Layout | None:
        if match := intervals.match(shape):
            in_ms = match.groupdict().get("unit", "ms") == "ms"
            return Layout(Role.ROW, spans_of(match)) if in_ms else None
        return Layout(Role.NOTHING, {}) if intervals.QUEUE.match(shape) else None

    def close(self) -> None:
        values, arguments = self.values, self.arguments or ()
        if self.summary_line is None:
            other = self.other_command or any(
                word in arguments for word in ("prepare", "cleanup", "help")
            )
            self.complete = other and not (self.running and "run" in arguments) and not self.failed
            return
        # Somebody who filtered the output kept no banner; otherwise the latencies come last.
        self.complete = "latency_max_ms" in values or not self.running
        for column, (flags, read) in _FROM_COMMAND.items():
            stated = None if column in values else commands.option(arguments, *flags)
            if stated and "$" not in stated:
                values[column] = read(stated)
        for word in arguments:
            if script := _SCRIPT.match(word):
                values["script"] = script[1] or script[2]
            elif word.removeprefix("--test=") in _TESTS:
                values.setdefault("test", word.removeprefix("--test="))
        self.add_named("sysbench", self.summary_line, values)


def _ends_whole(label: str, value: str) -> bool:
    """Tell whether a value shows that nothing was cut from its end."""
    decimals = 4 if label in ("total time", "time elapsed", "events/s (eps)") else 2
    return value.endswith(("s", ")", "B", "read", "write")) or has_decimals(value, decimals)
