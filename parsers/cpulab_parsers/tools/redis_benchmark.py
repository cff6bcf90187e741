"""redis-benchmark and valkey-benchmark, which print alike: in full, with -q, or with --csv.

====== SET ======
  throughput summary: 28985.51 requests per second
SET: 96153.84 requests per second, p50=1.527 msec
"SET","31250.00","0.945","0.120","0.879","1.511","1.687","3.511"
"""

import re
from typing import Any

from cpulab_parsers.shell.options import SYNTAXES
from cpulab_parsers.tools.run import Run, pattern
from cpulab_parsers.tools.summary import ends_whole, form, typed

_LATENCIES = [f"latency_{name}_ms" for name in ("avg", "min", "p50", "p95", "p99", "max")]
_FROM_COMMAND = ("clients", "threads", "payload_bytes", "pipeline", "requests")
_USUAL_TEST = (
    r"(?:PING_\w++|[MGH]?SET|M?GET|INCR|[LR]P(?:USH|OP)|[SZX]ADD|SPOP|ZPOPMIN|LRANGE_\d++)"
    r"(?: \([^()]{1,40}\))?"
)
_TITLE = pattern(r"====== (?P<test>.{1,500}) ======")
_USUAL_TITLE = pattern(f"====== {_USUAL_TEST} ======")
_FLAVOR = pattern(r"(redis|valkey|keydb)-benchmark")
_QUIET = form(
    r"(?P<test>.{1,500}?):\s <requests_per_s> requests per second(?:, p50=<latency_p50_ms> msec)?"
)
_CSV = form(
    r'"(?P<test>(?:(?!","[\di]).){1,500}+)","<requests_per_s>"'
    + "(?:" + "".join(f',"<{column}>"' for column in _LATENCIES) + ")?$"
)  # fmt: skip
_CSV_HEADING = '"test","rps"'
_FIELDS = (
    form("<requests> requests completed in <duration_s> seconds"),
    form("<clients> parallel clients"),
    form("<payload_bytes> bytes payload"),
    form("keep alive: <keep_alive>$"),
    form(r"cluster mode: yes \(<masters> (?:masters|primaries)\)"),
    form("threads: <threads>$"),
    form("(?:throughput summary: )?<requests_per_s> requests per second"),
)
_CLUSTER = pattern(r"Cluster has (\d{1,9}) (?:master|primary) nodes")  # all that -q and --csv show
# Of the one server, or of each node of a cluster.
_CONFIGURATION = form('(?:host configuration ")?(?P<name>save|appendonly)"?: (?P<value>.{0,99})$')
_LATENCY_ROW = form(" ".join(f"<{column}>" for column in _LATENCIES) + "$")
# Before 6.2 the latencies come only in steps, of 1 ms or 0.1 ms.
_OLD_P99 = form(r"(?:99|100)\.\d\d% <= <latency_p99_bound_ms> milliseconds$")
_PROGRESS = pattern(rf"(?P<test>.{{1,500}}?): rps=|(?P<old>{_USUAL_TEST}): (?:[\d.]++|-?nan|inf)$")
# Where a log has lost its carriage returns, progress stands in front of the next line.
_OVERWRITTEN = pattern(
    r".*avg_msec=\S++ \(overall: [^)]{1,20}\)(?: \d++ requests)?+\s*+(?=[=A-Za-z])"
)
_DETAIL = pattern(r"[\d.]++% <[ =]|(?:Summary|multi-thread):|avg\s++min\s|[\d.\s]++$")


class RedisBenchmark(Run):
    """One invocation, with a row for each test. A test that comes again begins the next run."""

    TOOL = "redis_benchmark"
    START = (
        rf'{_USUAL_TITLE.pattern}|{_CSV_HEADING}|".{{1,500}}?","\d++\.\d\d"'
        r"|\d++ requests completed in \d|throughput summary: \d"
        r"|[A-Za-z].{0,500}?: (?:rps=\d|\d++\.\d\d requests per second)"
    )
    AMBIGUOUS_START = f'"(?!(?:{_USUAL_TEST}|test)",)'  # anybody may print a line of CSV
    RANK = 2
    PROGRAM = r"(?:redis|valkey|keydb)-benchmark"
    SYNTAX = SYNTAXES["redis-benchmark"]
    FATAL = r"Error from server|Could not connect to (Redis|Valkey|server)|All clients disconnected"
    RESEMBLES = pattern(rf'.{{0,500}}\d requests per second|"{_USUAL_TEST}",')

    def begin(self) -> None:
        self.complete = False
        self.interleaves = True
        self.tests: set[str] = set()
        self.row: dict[str, Any] = {}  # of a full report, while it is being read
        self.row_line = 0
        self.under_way = ""  # the latest test to begin
        self.latencies_next = False
        clusters = filter(None, (_CLUSTER.match(text) for _, text in self.log.just_passed(100)))
        self.masters = next((int(cluster[1]) for cluster in clusters), None)
        asked = self.options.get("t")
        self.asked = asked.lower().split(",") if asked and "$" not in asked else []
        command = self.command.text if self.command else ""
        program = " ".join(self.launch.invocation.words[:1]) if self.arguments else command
        flavors = set(_FLAVOR.findall(program))
        self.flavor = flavors.pop() if len(flavors) == 1 else None

    def feed(self, text: str) -> bool:
        if progress := _PROGRESS.match(text):
            begun = self._begin_test(progress["test"] or progress["old"])
            glued = begun and _OVERWRITTEN.match(text)
            return self.feed(text[glued.end() :]) if glued else begun
        if text.startswith(_CSV_HEADING):
            return not self.tests
        for field in _FIELDS:
            if match := field.match(text):
                return self._read_field(match)
        if match := _TITLE.match(text) or _QUIET.match(text) or _CSV.match(text):
            is_known = _USUAL_TITLE.match(text) or match["test"] == self.under_way
            if match.re is _TITLE and not is_known:
                return False  # people echo such titles too; the next line will show
            if not self._begin_test(match["test"]):
                return False
            self.tests.add(match["test"])
            return self._read_field(match)
        if self.row and "latency_p99_bound_ms" not in self.row and (match := _OLD_P99.match(text)):
            return self._read_field(match)
        if self.row and (match := _CONFIGURATION.match(text)) and self.intact(text):
            self.row.setdefault(match["name"], match["value"].replace("NONE", "") or "no")
            return True
        if text.startswith("latency summary"):
            self.latencies_next = True
            return True
        if self.latencies_next and (match := _LATENCY_ROW.match(text)):
            self.latencies_next = False
            return self._read_field(match)
        return self.garbled(text) or (bool(self.row) and bool(_DETAIL.match(text)))

    def _begin_test(self, test: str) -> bool:
        """Finish the test before, unless this one belongs to the next invocation."""
        # With no command to go by, a script's own lines between two tests show a new call.
        is_apart = not self.arguments and self.complete and self.log.just_passed()
        if test in self.tests or (self.tests and (is_apart or not self._is_asked(test))):
            return False
        self._add_row()
        self.complete, self.under_way = False, test
        return True

    def _is_asked(self, test: str) -> bool:
        """Tell whether -t names a test: `ping` gives PING_INLINE, and `lrange` an LPUSH first."""
        name = "lrange" if "needed to benchmark LRANGE" in test else test.lower().partition(" ")[0]
        return not self.asked or any(
            name.partition("_")[0] == asked.partition("_")[0] for asked in self.asked
        )

    def _read_field(self, match: re.Match[str]) -> bool:
        values = typed(match, self.TOOL)
        if values.keys() & self.row.keys():
            return False
        if "requests" in values and "test" not in self.row:
            for _, text in self.log.just_passed(1):
                values["test"] = (title := _TITLE.match(text)) and title["test"]
        if self.intact(match.string, ends_whole(match, 3)):
            self.row |= values | {f"{column}_line": self.log.line for column in values}
            if "requests_per_s" in values:
                self.row_line, self.complete = self.log.line, True
                if values["requests_per_s"] is None:
                    message = "the test was too short to time; run it with more requests (-n)"
                    self.warn("infinite-rate", f"{message}: {self.log.quote(match.string)}")
        return True

    def _add_row(self) -> None:
        row, self.row = self.row, {}
        if "requests_per_s" not in row:
            return
        row = {"flavor": self.flavor, "masters": self.masters} | row
        if row.get("test"):
            row["test"] = self.log.quote(row["test"])
        for column in _FROM_COMMAND:
            row.setdefault(column, self.options.whole(column))
        self.add_named("redis_benchmark", self.row_line, row)

    def close(self) -> None:
        self._add_row()
