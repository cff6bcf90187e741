"""What sysbench's versions call each setting and result, and how they write its value."""

import re
from collections.abc import Callable
from typing import Any

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, size_in_bytes, whole
from cpulab_parsers.tools.run import REMARK, pattern

BANNER = pattern(r"sysbench v?(\d+\.\d[\w.+~-]*)(?::\s+multi-threaded|\s+\(using)")
_PER_MILLISECOND = {"s": 0.001, "ms": 1, "us": 1000}
RUNNING = "Running the test with following options"
_DURATION = pattern(rf"({DECIMAL})(?:\s*+([mu]?s))?(?:{REMARK}|\s*+(?:#|//|--).*)$")
_RATE = pattern(rf"\d+\s*\(\s*({DECIMAL}) per sec")
PERCENTILE = pattern(rf"(?:approx\.\s+)?({DECIMAL})(?:th)?\s+percentile$")
TRANSFERRED = pattern(
    rf"(?:{DECIMAL} Mi?B transferred|Read \S+\s+Written .{{1,60}}?)\s+"
    rf"\(\s*({DECIMAL} ?(?:[KMGT]i?)?[Bb])/sec\)"
)
EVENTS_PER_THREAD = pattern(rf"\s*({DECIMAL})/")
FILE_RATE = pattern(rf"IOPS=[\d.,]+\s+({DECIMAL}) MiB/s")
FILE_SIZE = pattern(r"Block size (\S+)$|(\S+) total file size$")
OTHER_COMMAND = pattern(r"Creating |Removing test|Dropping table|Inserting |Usage:|\w+ options:$")
SCRIPT = pattern(r"(?:--test=)?(?:\S*/)?(\w+)\.lua$|(oltp_\w+|select_random_\w+|bulk_insert|tpcc)$")
TESTS = ("cpu", "memory", "fileio", "threads", "mutex", "oltp")
FILE_MODES = {
    "Doing sequential write (creation) test": "seqwr",
    "Doing sequential rewrite test": "seqrewr",
    "Doing sequential read test": "seqrd",
    "Doing random read test": "rndrd",
    "Doing random write test": "rndwr",
    "Doing random r/w test": "rndrw",
}
IO_MODES = {
    "Using synchronous I/O mode": "sync",
    "Using asynchronous I/O mode": "async",
    "Using fast mmaped I/O mode": "mmap",
    "Using slow mmaped I/O mode": "mmap",
}
TEST_OF = {
    **dict.fromkeys(("CPU speed", "Doing CPU performance benchmark"), "cpu"),
    **dict.fromkeys(("SQL statistics", "OLTP test statistics", "Doing OLTP test."), "oltp"),
    **dict.fromkeys(("Extra file open flags", "File operations"), "fileio"),
    **dict.fromkeys(("Total operations", "Doing memory operations speed test"), "memory"),
    "Running memory speed test with the following options": "memory",
    "Doing thread subsystem performance test": "threads",
    "Doing mutex performance test": "mutex",
}
HEADINGS = frozenset(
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


def _rate(text: str) -> int | None:
    return whole(text.removesuffix("/sec"))


def file_flags(text: str) -> str:
    """Spell the flags as --file-extra-flags does; old versions print a number."""
    flags = text.replace("directio", "direct").split()
    return "none" if flags in (["(none)"], ["0"]) else ",".join(flags)


def _word(text: str) -> str:
    return text.partition(" ")[0]


def _number(text: str) -> float | None:
    match = _DURATION.match(text)
    return decimal(match[1]) if match else None


def milliseconds(text: str) -> float | None:
    """Read a latency, which 0.4.8 prints in seconds and 1.x with no unit."""
    match = _DURATION.match(text)
    return in_milliseconds(decimal(match[1]), match[2] or "ms") if match else None


def in_milliseconds(latency: float, unit: str) -> float:
    """Convert, rounding away the error of doing so."""
    return latency if unit == "ms" else round(latency / _PER_MILLISECOND[unit], 9)


def _first_group(expression: re.Pattern[str]) -> Callable[[str], float | None]:
    return lambda text: decimal(match[1]) if (match := expression.match(text)) else None


def whole_bytes(text: str) -> int | None:
    size = size_in_bytes(text)
    return None if size is None or size >= 2**62 else round(size)


def mebibytes(text: str) -> float | None:
    size = size_in_bytes(text)
    return None if size is None else size / 2**20


_Reader = Callable[[str], Any]
# Label: the column, how to read its value, and the test that it shows.
_SETTINGS: dict[str, tuple[str, _Reader, str | None]] = {
    "Number of threads": ("threads", _count, None),
    "Prime numbers limit": ("prime_limit", _count, "cpu"),
    "Primer numbers limit": ("prime_limit", _count, "cpu"),
    "Maximum prime number checked in CPU test": ("prime_limit", _count, "cpu"),
    "block size": ("block_bytes", whole_bytes, None),
    "Memory block size": ("block_bytes", whole_bytes, "memory"),
    "total size": ("total_size_mib", mebibytes, None),
    "Memory transfer size": ("total_size_mib", mebibytes, "memory"),
    "operation": ("operation", _word, None),
    "Memory operations type": ("operation", _word, "memory"),
    "scope": ("memory_scope", _word, None),
    "Memory scope type": ("memory_scope", _word, "memory"),
    "Target transaction rate": ("target_rate", _rate, None),
}
RESULTS: dict[str, tuple[str, _Reader, str | None]] = {
    "events per second": ("events_per_s", _number, "cpu"),
    "events/s (eps)": ("events_per_s", _number, None),
    "total time": ("total_time_s", _number, None),
    "time elapsed": ("total_time_s", _number, None),
    "total number of events": ("events", _count, None),
    "transactions": ("tps", _first_group(_RATE), "oltp"),
    "queries": ("qps", _first_group(_RATE), "oltp"),
    "read, MiB/s": ("read_mib_per_s", _number, "fileio"),
    "written, MiB/s": ("written_mib_per_s", _number, "fileio"),
    "min": ("latency_min_ms", milliseconds, None),
    "avg": ("latency_avg_ms", milliseconds, None),
    "max": ("latency_max_ms", milliseconds, None),
}
FIELDS = _SETTINGS | RESULTS
SETTING_COLUMNS = {"version", "test", "file_mode", "file_flags", "file_io_mode"}
SETTING_COLUMNS |= {column for column, _, _ in _SETTINGS.values()}
FILE_RESULTS = {"read": "read_mib_per_s", "write": "written_mib_per_s"}
FROM_COMMAND: dict[str, tuple[tuple[str, ...], _Reader]] = {
    "threads": (("--threads", "--num-threads"), whole),
    "prime_limit": (("--cpu-max-prime",), whole),
    "block_bytes": (("--memory-block-size", "--file-block-size"), whole_bytes),
    "total_size_mib": (("--memory-total-size", "--file-total-size"), mebibytes),
    "operation": (("--memory-oper",), str),
    "file_mode": (("--file-test-mode",), str),
}


def ends_whole(label: str, value: str) -> bool:
    """Tell whether a value shows that nothing was cut from its end."""
    decimals = 4 if label in ("total time", "time elapsed", "events/s (eps)") else 2
    return value.endswith(("s", ")", "B", "read", "write")) or has_decimals(value, decimals)
