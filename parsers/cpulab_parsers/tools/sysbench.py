"""sysbench 0.4 to 1.1. Its lines are told by their wording, never by the version.

Number of threads: 2
[ 2s ] thds: 16 tps: 1012.86 qps: 20333.18 (r/w/o: 14240.02/4061.44/2031.72) lat (ms,95%): ...
[  10s] threads: 8, tps: 8619.52, reads: 120788.86, writes: 34486.07, response time: 9.1ms ...
General statistics:
    total time:                          10.0005s
"""

from math import inf, log2
from typing import ClassVar

from cpulab_parsers.shell.options import parse_options
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.numbers import DECIMAL, mebibytes
from cpulab_parsers.tools.run import REMARK, Layout, LayoutOf, Role, pattern
from cpulab_parsers.tools.summary import Summary, Values

_TESTS = ("cpu", "memory", "fileio", "threads", "mutex", "oltp")
_RATES = ("tps", "qps", "mib_per_s", "read_mib_per_s", "written_mib_per_s", "events_per_s")
_END = rf"(?:{REMARK}|\s*+(?:#|//|--).*)$"
_LATENCY = rf"{DECIMAL}(?:\s*+[mu]?s)?"  # 0.4.8 prints seconds, and 1.x no unit
_SIZE = rf"{DECIMAL}\s?(?:[KMGT]i?)?[Bb]?"
_FILE_MODES = {
    "sequential write (creation)": "seqwr",
    "sequential rewrite": "seqrewr",
    "sequential read": "seqrd",
    "random read": "rndrd",
    "random write": "rndwr",
    "random r/w": "rndrw",
}
_IO_MODES = {"synchronous": "sync", "asynchronous": "async", "mmaped": "mmap"}
_LATENCIES = {f"latency_{name}_ms" for name in ("min", "avg", "max", "percentile")}
_SCRIPT = pattern(r"(?:\S*/)?(\w+)\.lua$|(oltp_\w+|select_random_\w+|bulk_insert|tpcc)$")
_LABEL = pattern(r"(?:total (?:time|number of events)|events per second|transactions|queries):")

_INTERVAL_START = r"\[\s*+\d++(?:\.\d++)?s\s*+\]\s*+(?:thds:|threads:|reads:|[\d.,]++\s++Mi?B/s)"
_TIME, _THREADS = r"\[ <time_s>s \]", r"(?P<threads>\d{1,9})"
_PERCENTILE = r"lat(?:ency)? \(ms,<percentile>%\): <latency_percentile_ms>(?![\d.])"
_OLD_PERCENTILE = (
    rf"response time: (?:<latency_percentile_ms>ms|(?P<latency_percentile_ms>{_LATENCY}))"
    r" \(<percentile>%\)"
)
# The report_json hook prints an object for each interval, a key a line.
_JSON_NUMBER = r"\d{1,9}+(?:\.\d++)?"
_JSON_COLUMNS = {"threads": "threads", "tps": "tps", "total": "qps"}
_JSON_COLUMNS |= {name: f"{name}_per_s" for name in ("reads", "writes", "errors")}
_JSON_COLUMNS |= {"latency": "latency_percentile_ms"}


def _file_flags(text: str) -> str:
    """Return the flags as --file-extra-flags spells them; old versions print a number."""
    flags = text.replace("directio", "direct").split()
    return "none" if flags in (["(none)"], ["0"]) else ",".join(flags)


class Sysbench(Summary):
    """One invocation, or as much of one as somebody kept."""

    TOOL = "sysbench"
    OTHER_TABLES = ("sysbench_intervals",)
    BULK_TABLE = "sysbench_intervals"
    START = (
        rf'{_INTERVAL_START}|"time":\s++\d++,$|\d++,\d++(?:,\d++\.\d\d){{8}}$'
        r"|(?:total time|time elapsed):\s+\d+\.\d{4}s"
        r"|(?:events per second|events/s \(eps\)|total number of events):\s*\d"
        r"|(?:transactions|queries):\s+\d+\s*\(.{1,20} per sec"
    )
    AMBIGUOUS_START = r'Number|"(?!time":  )|\d++,\d++,'  # other JSON does not pad its numbers
    FATAL = r"(?:FATAL|PANIC): |invalid option: "
    GLUED_START = r"sysbench v?\d+\.\d[^ ]*(?: \(using|:  ?multi)"
    PRINTS_TO = 1
    PROGRAM = r"sysbench[\w.-]*|tpcc\.lua"
    RESEMBLES = rf"{_INTERVAL_START}|[\d.]+ Mi?B transferred|Read \S++\s++Written "
    ABOVE, LOOK_BACK = ("Number of threads: <threads>$",), 1
    SETTINGS = (
        r"^sysbench v?(?P<version>\d+\.\d[\w.+~-]*)(?::\s multi-threaded|\s \(using)",
        (
            "^<running=yes>Running the test with following options",
            "^Number of threads: <threads>",
            "Target transaction rate: <target_rate>/sec",
            "^<test=cpu>Primer? numbers limit: <prime_limit>",
            "<test=cpu>Maximum prime number checked in CPU test: <prime_limit>",
            "<test=cpu>Doing CPU performance benchmark",
            "<test=memory>Doing memory operations speed test",
            "^<test=memory>Running memory speed test",
            "<test=threads>Doing thread subsystem performance test",
            "<test=mutex>Doing mutex performance test",
            r"<test=oltp>Doing OLTP test\.",
            f"(?:<test=memory>Memory block size:|block size:|Block size) (?P<block_bytes>{_SIZE})$",
            f"(?:<test=memory>Memory transfer|total) size: (?P<total_size_mib>{_SIZE})$",
            f"(?P<total_size_mib>{_SIZE}) total file size$",
            r"(?:<test=memory>Memory operations type|operation): (?P<operation>\S++)",
            r"(?:<test=memory>Memory scope type|scope): (?P<memory_scope>\S++)",
            "<test=fileio>Extra file open flags: (?P<file_flags>.*)",
            "Doing (?P<file_mode>(?:sequential|random) .{1,20}?) test$",
            "Using (?:fast |slow )?(?P<file_io_mode>a?synchronous|mmaped) I/O mode$",
        ),
    )
    INTERVALS = (
        rf"{_TIME} thds: {_THREADS} tps: <tps> qps: <qps> "
        rf"\(r/w/o: <reads_per_s>/<writes_per_s>/[\d.,]++\) {_PERCENTILE}"
        r"(?: lat[^:]{1,20}: [\d.]++)*+(?: err/s:? <errors_per_s>(?![\d.])|$)",
        f"{_TIME} thds: {_THREADS} eps: <events_per_s> {_PERCENTILE}",
        f"{_TIME} threads: {_THREADS},? tps: <tps>,? reads(?:/s)?: <reads_per_s>,? "
        f"writes(?:/s)?: <writes_per_s>,? {_OLD_PERCENTILE}(?:,? errors(?:/s)?: <errors_per_s>)?",
        f"{_TIME} <mib_per_s> Mi?B/sec",
        f"{_TIME} reads: <read_mib_per_s> Mi?B/s writes: <written_mib_per_s> Mi?B/s "
        rf"fsyncs: [\d.,]++/s (?:{_PERCENTILE}|{_OLD_PERCENTILE})",
        rf"<time_s>,{_THREADS},<tps>,<qps>,<reads_per_s>,<writes_per_s>,[\d.]++,"
        r"<latency_percentile_ms>,<errors_per_s>,[\d.]++$",  # sysbench-tpcc's report_csv
        f'<json=yes>"time": (?P<time_s>{_JSON_NUMBER}) ,$',
    )
    LINES = (
        (
            "^<test=cpu>CPU speed:$",
            "^<test=oltp>(?:SQL|OLTP test) statistics:$",
            "^<test=fileio>File operations:$",
            r"^<test=memory>Total operations: \d++ \(",
            f"<test=cpu>events per second: <events_per_s>{_END}",
            rf"events/s \(eps\): <events_per_s>{_END}",
            f"(?:total time|time elapsed): <total_time_s>(?: s)?{_END}",
            r"total number of events: <events>(?:\s|$)",
            r"<test=oltp>transactions: \d++ \( <tps> per sec",
            r"<test=oltp>queries: \d++ \( <qps> per sec",
            r"(?:ignored errors|deadlocks): <errors> \(",
            r"reconnects: <reconnects> \(",
            rf"^<test=memory><moved_mib> Mi?B transferred \( (?P<mib_per_s>{_SIZE})/sec\)",
            rf"<test=fileio>Read\s \S++ Written\s.{{1,60}}?\( (?P<mib_per_s>{_SIZE})/sec\)",
            f"<test=fileio>read, MiB/s: <read_mib_per_s>{_END}",
            f"<test=fileio>written, MiB/s: <written_mib_per_s>{_END}",
            r"read: IOPS=[\d.,]++ <read_mib_per_s> MiB/s",
            r"write: IOPS=[\d.,]++ <written_mib_per_s> MiB/s",
        ),
        *(f"{name}: (?P<latency_{name}_ms>{_LATENCY}){_END}" for name in ("min", "avg", "max")),
        r"(?:approx\. )?<percentile>(?:th)? percentile: "
        f"(?P<latency_percentile_ms>{_LATENCY}){_END}",
    )
    ANYWHERE = (
        r"^<checkpoint=yes>\[ \d++s \] Checkpoint report:",  # heads a summary in mid-run
        rf'"(?P<key>\w++)": (?P<number>{_JSON_NUMBER}) ,?$',
        r"events \(avg/stddev\): (?:<events_each>/)?",
        r"<chore=yes>(?:Creating\s|Removing test|Dropping table|Inserting\s|Usage:|\w+\soptions:$)",
    )
    IGNORED = (
        "^(?:General statistics|Test execution summary):$",
        r"(?:Throughput|Latency \(ms\)|Threads fairness|sum|execution time \(avg/stddev\)"
        r"|Threads started!|Initializing (?:worker|random) [^:]++|queries performed)(?::|$)",
        r"(?:read|write|other|total):\s \d++$",
        r"\[[^\]]{1,20}\] queue length:",  # follows each interval under --rate
    )
    OPTIONS: ClassVar = {
        "threads": "threads",
        "prime_limit": "cpu-max-prime",
        "block_bytes": "memory-block-size file-block-size",
        "total_size_mib": "memory-total-size file-total-size",
        "operation": "memory-oper",
        "file_mode": "file-test-mode",
    }
    RESULTS = (*_RATES, "total_time_s", "events")
    READERS: ClassVar = {
        "mib_per_s": mebibytes,
        "file_flags": _file_flags,
        "file_mode": lambda mode: _FILE_MODES.get(mode, mode),
        "file_io_mode": _IO_MODES.get,
    }
    WHOLE_END = (  # two decimals, but for the numbers that have four or three
        r"(?:[sBb),]|read|write|[.,]\d{4}|fsyncs.*[.,]\d{3}"
        r"|^(?!total time|time elapsed|events/s|.*fsyncs).*[.,]\d\d)$"
    )

    @classmethod
    def runs_per_call(cls, arguments: Words) -> int:
        checkpoints = parse_options(arguments, cls.SYNTAX).get("report-checkpoints")
        return 1 + len(checkpoints.split(",")) if checkpoints else 1

    def begin(self) -> None:
        super().begin()
        self.json_row: Values = {}
        self.settings: Values = {}  # at a checkpoint, for the reports that follow it
        self.follows_unfinished = False
        if isinstance(previous := self.log.run, Sysbench):
            self.follows_unfinished = not previous.complete or previous.failure == "mixed"
            self.defaults |= previous.settings

    def admits(self, values: Values) -> bool:
        if "test" in values:
            return self.values.get("test", values["test"]) == values["test"]
        if "key" in values:
            return bool(self.json_row)
        if "chore" in values:  # of `prepare`, `cleanup` or `help`
            return "running" not in self.values
        if self.complete:
            return "checkpoint" not in values
        return "time_s" in values or _LATENCIES.isdisjoint(values)  # anybody may print "min:"

    def resembles(self, text: str) -> bool:
        is_open = "latency_max_ms" not in self.values
        return bool(is_open and _LABEL.match(text)) or super().resembles(text)

    def take(self, values: Values, text: str) -> None:
        if "key" in values:
            self._take_json(_JSON_COLUMNS.get(values["key"], ""), float(values["number"]))
        elif "version" in values or "running" in values:
            self.defaults.clear()
        elif "checkpoint" in values:
            self.settings = self.defaults | self.values | {"running": "yes"}
            message = "sysbench resets its counts and latencies here, but not its total time"
            self.warn("checkpoint", f"{message}; the reports are parts of one run")
        elif self.follows_unfinished and values.get("events_each") is not None:
            self._check_threads(values["events_each"])
        super().take(values, text)
        self.interleaves = True

    def _take_json(self, column: str, number: float) -> None:
        self.json_row[column] = int(number) if column == "threads" else number
        if column == "errors_per_s":  # the last that has a column
            self.add_named(self.BULK_TABLE, self.json_row["line"], self.json_row)
            self.json_row = {}

    def _check_threads(self, events_each: float) -> None:
        """Notice a summary whose events for each thread show it to be the unfinished run's."""
        threads, events = self.values.get("threads"), self.values.get("events")
        if threads and events and not 0.95 < events_each * threads / events < 1.05:
            summary = f"that of the {threads}-thread run whose settings it follows"
            self.fail("mixed", f"the summary is not {summary}")

    def take_interval(self, values: Values, text: str) -> None:
        if "json" in values:
            self.json_row = values | {"line": self.log.line}
            return
        self.last_row = self.log.line
        if values.get("percentile") == 0:  # --percentile=0 measures none, and prints 0.00
            del values["percentile"], values["latency_percentile_ms"]
        super().take_interval(values, text)

    def bulk_layout(self) -> LayoutOf | None:
        return None if self.complete else self._layout

    @classmethod
    def _layout(cls, shape: str) -> Layout | None:
        spans = cls.spans_in(shape)
        printed = {column: shape[start:end] for column, (start, end) in spans.items()}
        if "time_s" not in printed or shape[0] == '"':
            return Layout(Role.NOTHING, {}) if "] queue length:" in shape else None
        is_plain = all(number.endswith("0") for number in printed.values())  # no unit, and no nan
        may_be_off = printed.get("percentile") == "0"  # a shape's digits are all 0
        return Layout(Role.ROW, spans) if is_plain and not may_be_off else None

    def close(self) -> None:
        has_begun = "running" in self.values or "running" in self.defaults
        if self.complete:
            # Somebody who filtered the output kept no banner; otherwise the latencies come last.
            self.complete = "latency_max_ms" in self.values or not has_begun
        elif not has_begun:
            asked = {"prepare", "cleanup", "help"}.intersection(self.options.operands)
            self.complete = "chore" in self.values or bool(asked)
        super().close()

    def add_row(self, row: Values, line: int) -> None:
        row.setdefault("checkpoint", False)
        if row.get("block_bytes") == 0:  # one of under 1 KiB, which is a power of two
            block = (row.get("moved_mib") or 0) * 2**20 / (row.get("events") or inf)
            row["block_bytes"] = 1 << round(log2(block)) if 1 <= block < 1024 else None
        super().add_row(row, line)

    def fill_from_command(self, row: Values) -> None:
        """Take from the command what the output does not say, unless it ran another test."""
        test = script = None
        for word in (*self.options.all("test"), *self.options.operands):
            if named := _SCRIPT.match(word):
                script = named[1] or named[2]
            elif word in _TESTS:
                test = word
        asked = "oltp" if script else test
        if asked and row.get("test", asked) != asked:
            return
        row["script"] = script
        row.setdefault("test", test)
        super().fill_from_command(row)
