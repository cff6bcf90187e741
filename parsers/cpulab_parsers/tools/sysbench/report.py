"""sysbench 0.4 to 1.1. Its lines are told by their wording, never by the version.

Number of threads: 2
General statistics:
    total time:                          10.0005s
"""

from collections.abc import Hashable
from math import log2
from typing import Any, ClassVar

from cpulab_parsers.shell import commands
from cpulab_parsers.shell.commands import Words
from cpulab_parsers.text.numbers import decimal, has_decimals
from cpulab_parsers.tools.run import (
    BINDING,
    FLAG,
    INTEGER,
    REAL,
    TEXT,
    Layout,
    Log,
    Role,
    Run,
    pattern,
    spans_of,
)
from cpulab_parsers.tools.sysbench import intervals, wording

_CSV_COMMAS = 9
_THREADS = pattern(r"Number of threads:\s+(\d{1,9})$")
_SETTINGS_START = (
    r"sysbench v?\d+\.\d[\w.+~-]*(?::\s+multi-threaded|\s+\(using)"
    rf"|{wording.RUNNING}|Running memory speed test"
    r"|Primer? numbers limit:\s*\d|Number of threads:\s+\d+$"
)
_START = "|".join(
    (
        rf"{_SETTINGS_START}|{intervals.START}|{intervals.CHECKPOINT.pattern}|File operations:$",
        intervals.JSON_START,
        r"(?:CPU speed|(?:General|SQL|OLTP test) statistics|Test execution summary):$",
        r"(?:events per second|events/s \(eps\)|total number of events):\s*\d",
        r"(?:total time|time elapsed):\s+\d+\.\d{4}s",
        r"(?:transactions|queries):\s+\d+\s*\(.{1,20} per sec",
        r"Total operations: \d+ \(|[\d.]++ Mi?B transferred \(",
        r"\d++,\d++(?:,\d++\.\d\d){8}$",  # sysbench-tpcc's CSV
    )
)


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
            "checkpoint": FLAG,
            "target_rate": INTEGER,
            "memory_scope": TEXT,
            "file_flags": TEXT,
            "file_io_mode": TEXT,
        },
        "sysbench_intervals": intervals.TABLE,
    }
    START = _START
    SETTINGS_START = _SETTINGS_START
    FATAL = r"(?:FATAL|PANIC): |invalid option: "
    BULK_TABLE = "sysbench_intervals"
    GLUED_START = r"sysbench v?\d+\.\d[^ ]*(?: \(using|:  ?multi)"
    PRINTS_TO = 1
    PROGRAM = r"sysbench[\w.-]*|tpcc\.lua"
    RESEMBLES = pattern(rf"{intervals.START}|[\d.]+ Mi?B transferred|Read \S++\s++Written ")

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        anybodys = text.startswith(("Number", '"')) or text.count(",") == _CSV_COMMAS
        anybodys &= not text.startswith('"time":  ')  # other JSON does not pad its numbers
        return not anybodys or log.shell.runs_program(cls)

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int:
        checkpoints = commands.option(arguments, "--report-checkpoints")
        return 1 + len(checkpoints.split(",")) if checkpoints else 1

    def begin(self) -> None:
        self.interleaves = True
        self.values: dict[str, Any] = {}
        self.labels: set[str] = set()
        self.summary_line: int | None = None
        self.running = False  # it has begun a test, unlike `prepare`, `cleanup` and `help`
        self.other_command = False
        self.time_s: float | None = None
        self.json_row: dict[str, Any] = {}
        self.json_line = 0
        self.at_checkpoint = False
        self.earlier: dict[str, Any] = {}  # the values of the checkpoint that this follows
        previous = self.log.run if isinstance(self.log.run, Sysbench) else None
        self.follows_unfinished = previous and (
            not previous.complete or previous.failure == "mixed"
        )
        if previous and previous.at_checkpoint:
            self.earlier = previous.values
        for _, line in self.log.just_passed()[-1:]:
            if threads := _THREADS.match(line):
                self.values["threads"] = int(threads[1])

    def feed(self, text: str) -> bool:
        if text[0] == "[" or (text[0].isdigit() and text.count(",") == _CSV_COMMAS):
            return self._read_interval(text)
        if text[0] == '"':
            return self._read_json(text)
        label, _, value = text.partition(":")
        if label in wording.HEADINGS:
            if label == "events (avg/stddev)" and self.follows_unfinished:
                self._check_threads(value)
            return True
        if "latency_max_ms" in self.values:  # only the percentile is still to come
            return self._read_percentile(text, label, value.strip())
        if label in wording.FIELDS:
            return self._read_field(text, label, value.strip())
        if label in wording.TEST_OF:
            if label in self.labels and label != "Extra file open flags":
                return False
            if self._is_another_test(wording.TEST_OF[label]):
                return False
            self.labels.add(label)
            self.values["test"] = wording.TEST_OF[label]
            if label == "Extra file open flags" and self.intact(text):
                self.values["file_flags"] = wording.file_flags(value)
            return True
        if label == wording.RUNNING:
            if self.running or self.summary_line is not None or self.time_s is not None:
                return False
            self.running = True
            return True
        value = value.strip()
        return self._read_percentile(text, label, value) or self._read_other(text, label, value)

    def _check_threads(self, fairness: str) -> None:
        """Notice a summary whose events for each thread show it to be the unfinished run's."""
        threads, events = self.values.get("threads"), self.values.get("events")
        each = wording.EVENTS_PER_THREAD.match(fairness)
        if threads and events and each and not 0.95 < decimal(each[1]) * threads / events < 1.05:
            message = (
                f"the summary is not that of the {threads}-thread run whose settings it follows"
            )
            self.fail("mixed", message)

    def _is_another_test(self, test: str) -> bool:
        return self.summary_line is not None and self.values.get("test", test) != test

    def _read_percentile(self, text: str, label: str, value: str) -> bool:
        percentile = wording.PERCENTILE.match(label)
        if not percentile or self.summary_line is None or "percentile" in self.values:
            return False
        if self.intact(text, wording.ends_whole(label, value)):
            self.values["percentile"] = decimal(percentile[1])
            self.values["latency_percentile_ms"] = latency = wording.milliseconds(value)
            return latency is not None or self.unreadable(text)
        return True

    def _read_field(self, text: str, label: str, value: str) -> bool:
        column, read, test = wording.FIELDS[label]
        is_result = label in wording.RESULTS
        if label in self.labels or (not is_result and self.summary_line is not None):
            return False
        if test and self._is_another_test(test):
            return False
        if column.startswith("latency") and self.summary_line is None:
            return False  # anybody may print "min:"
        self.labels.add(label)
        if self.log.cut and not self.intact(text, wording.ends_whole(label, value)):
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
        if banner := wording.BANNER.match(text):
            if self.log.line > self.first_line or "version" in values or self.summary_line:
                return False
            values.clear()
            values["version"] = banner[1]
        elif transferred := wording.TRANSFERRED.match(text):
            test = "fileio" if text.startswith("Read") else "memory"
            if "mib_per_s" in values or self._is_another_test(test):
                return False
            values["mib_per_s"], values["test"] = wording.mebibytes(transferred[1]), test
            values["transferred_mib"] = None if test == "fileio" else decimal(text.split()[0])
            self.summary_line = self.summary_line or self.log.line
        elif label in wording.FILE_RESULTS and (rate := wording.FILE_RATE.match(value)):
            values[wording.FILE_RESULTS[label]] = decimal(rate[1])
            self.summary_line = self.summary_line or self.log.line
        elif text in wording.FILE_MODES:
            values["file_mode"] = wording.FILE_MODES[text]
        elif text in wording.IO_MODES:
            values["file_io_mode"] = wording.IO_MODES[text]
        elif size := wording.FILE_SIZE.match(text):
            if size[2]:
                values["total_size_mib"] = wording.mebibytes(size[2])
            elif self.intact(text, text.endswith(("B", "b"))):
                values["block_bytes"] = wording.whole_bytes(size[1])
        elif not self.running and wording.OTHER_COMMAND.match(text):
            self.other_command = True
        else:
            return False
        return True

    def _read_interval(self, text: str) -> bool:
        match = intervals.match(text)
        if not match:
            if intervals.CHECKPOINT.match(text):
                return self._read_checkpoint()
            return bool(intervals.QUEUE.match(text)) or self.garbled(text)
        if self.summary_line is not None:
            return False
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
        if row.get("percentile") == 0:  # --percentile=0 measures none, and prints 0.00
            del row["percentile"], row["latency_percentile_ms"]
        elif unit != "ms":
            row["latency_percentile_ms"] = wording.in_milliseconds(
                row["latency_percentile_ms"], unit
            )
        self.add("sysbench_intervals", self.log.line, *map(row.get, intervals.COLUMNS))
        return True

    def _read_json(self, text: str) -> bool:
        pair, row = intervals.JSON_PAIR.match(text), self.json_row
        if not pair or self.summary_line is not None or not (row or pair[1] == "time"):
            return False
        column, number = intervals.JSON_COLUMNS.get(pair[1]), float(pair[2])
        if column == "time_s":
            if self.time_s is not None and number < self.time_s:
                return False
            row.clear()
            self.time_s, self.json_line = number, self.log.line
        if column and self.intact(text, bool(pair[3])):
            row[column] = int(number) if column == "threads" else number
        if column == "errors_per_s":  # the last that has a column
            self.add_named("sysbench_intervals", self.json_line, row)
            row.clear()
        return True

    def _read_checkpoint(self) -> bool:
        if self.summary_line is not None:
            return False
        self.at_checkpoint = True
        message = "sysbench resets its counts and latencies here, but not its total time"
        self.warn("checkpoint", f"{message}; the reports are parts of one run")
        return True

    def bulk_form(self) -> Hashable | None:
        return Sysbench if self.last_row and self.summary_line is None else None

    def layout(self, shape: str) -> Layout | None:
        if match := intervals.match(shape):
            in_ms = match.groupdict().get("unit", "ms") == "ms"
            may_be_off = match.groupdict().get("percentile") == "0"  # a shape's digits are all 0
            return Layout(Role.ROW, spans_of(match)) if in_ms and not may_be_off else None
        return Layout(Role.NOTHING, {}) if intervals.QUEUE.match(shape) else None

    def close(self) -> None:
        values, arguments = self.values, self.arguments or ()
        if self.earlier and not self.running and "version" not in values:
            self.running = True
            for column in wording.SETTING_COLUMNS & self.earlier.keys():
                values.setdefault(column, self.earlier[column])
        if self.summary_line is None:
            asked = any(word in arguments for word in ("prepare", "cleanup", "help"))
            self.complete = (self.other_command or asked) and not self.running
            return
        # Somebody who filtered the output kept no banner; otherwise the latencies come last.
        self.complete = "latency_max_ms" in values or not self.running
        self._add_settings(arguments)
        values["checkpoint"] = self.at_checkpoint
        if values.get("block_bytes") == 0:
            values["block_bytes"] = self._block_from_totals()
        self.add_named("sysbench", self.summary_line, values)

    def _add_settings(self, arguments: Words) -> None:
        """Take from the command what the output does not say, unless it ran another test."""
        values = self.values
        test = script = None
        for word in arguments:
            if named := wording.SCRIPT.match(word):
                script = named[1] or named[2]
            elif word.removeprefix("--test=") in wording.TESTS:
                test = word.removeprefix("--test=")
        asked = "oltp" if script else test
        if asked and values.get("test", asked) != asked:
            return
        values["script"] = script
        values.setdefault("test", test)
        for column, (flags, read) in wording.FROM_COMMAND.items():
            # Sizes are printed in whole KiB or MiB, so a smaller one shows as 0.
            stated = None if values.get(column) else commands.option(arguments, *flags)
            if stated and "$" not in stated:
                values[column] = read(stated)

    def _block_from_totals(self) -> int | None:
        """Work out a block of under 1 KiB, which is a power of two, from the bytes and events."""
        moved, events = self.values.get("transferred_mib"), self.values.get("events")
        block = moved * 2**20 / events if moved and events else 0
        return 1 << round(log2(block)) if 1 <= block < 1024 else None
