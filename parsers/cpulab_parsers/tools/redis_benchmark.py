"""redis-benchmark and valkey-benchmark, which print alike: in full, with -q, or with --csv.

====== SET ======
  throughput summary: 28985.51 requests per second
SET: 96153.84 requests per second, p50=1.527 msec
"SET","31250.00","0.945","0.120","0.879","1.511","1.687","3.511"
"""

from typing import ClassVar

from cpulab_parsers.text.numbers import whole
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, Values

_LATENCIES = [f"<latency_{name}_ms>" for name in ("avg", "min", "p50", "p95", "p99", "max")]
_CSV_LATENCIES = "".join(f',"{latency}"' for latency in _LATENCIES)
_USUAL_TEST = (
    r"(?:PING_\w++|[MGH]?SET|M?GET|INCR|[LR]P(?:USH|OP)|[SZX]ADD|SPOP|ZPOPMIN|LRANGE_\d++)"
    r"(?:\s\([^()]{1,40}\))?"
)
_TITLE = r"======\s(?P<test>.{1,500})\s======"
_TYPED = ("clients", "threads", "payload_bytes", "pipeline", "requests")
_FLAVOR = pattern(r"(redis|valkey|keydb)-benchmark")
_PROGRESS = pattern(rf"(.{{1,500}}?): rps=|({_USUAL_TEST}): (?:[\d.]++|-?nan|inf)$")
# Where a log has lost its carriage returns, progress stands in front of the next line.
_OVERWRITTEN = pattern(
    r".*avg_msec=\S++ \(overall: [^)]{1,20}\)(?: \d++ requests)?+\s*+(?=[=A-Za-z])"
)


class RedisBenchmark(Summary):
    """One invocation, with a row for each test. A test that comes again begins the next run."""

    TOOL = "redis_benchmark"
    START = (
        rf'====== {_USUAL_TEST} ======|".{{1,500}}?","\d++\.\d\d"|throughput summary: \d'
        r"|[A-Za-z].{0,500}?: (?:rps=\d|\d++\.\d\d requests per second)"
    )
    AMBIGUOUS_START = f'"(?!(?:{_USUAL_TEST}|test)",)'  # anybody may print a line of CSV
    RANK = 2
    PROGRAM = r"(?:redis|valkey|keydb)-benchmark"
    FATAL = r"Error from server|Could not connect to (Redis|Valkey|server)|All clients disconnected"
    RESEMBLES = rf'.{{0,500}}\d requests per second|"{_USUAL_TEST}",'
    # This is all that -q and --csv show of a cluster.
    ABOVE, LOOK_BACK = ("Cluster has <masters> (?:master|primary) nodes",), 100
    LINES = (
        '^"test","rps"',
        (
            f"<title=yes>{_TITLE}",
            "^<requests> requests completed in <duration_s> seconds",
            "<clients> parallel clients",
            "<payload_bytes> bytes payload",
            "keep alive: <keep_alive>$",
            r"cluster mode: yes \(<masters> (?:masters|primaries)\)",
            "threads: <threads>$",
            "(?:throughput summary: )?<requests_per_s> requests per second",
            "<summarised=yes>latency summary",
            r"\s ".join(_LATENCIES) + "$",
            r"(?P<test>.{1,500}?):\s <requests_per_s> requests per second"
            "(?:, p50=<latency_p50_ms> msec)?",
            rf'"(?P<test>(?:(?!","[\di]).){{1,500}}+)","<requests_per_s>"(?:{_CSV_LATENCIES})?$',
        ),
    )
    ANYWHERE = (
        # Before 6.2 the latencies come only in steps, of 1 ms or 0.1 ms.
        r"(?:99|100)\.\d\d% <= <latency_p99_bound_ms> milliseconds$",
        # Of the one server, or of each node of a cluster.
        '(?:host configuration ")?save"?: (?P<save>.{0,99})$',
        '(?:host configuration ")?appendonly"?: (?P<appendonly>.{0,99})$',
        r"[\d.]++% <[\s=]|(?:Summary|multi-thread):|avg\s min\s|[\d.\s]++$",
    )
    KEY, RESULTS = "test", ("requests_per_s",)
    OPTIONS: ClassVar = {column: column for column in _TYPED}
    READERS: ClassVar = {"payload_bytes": whole}  # -d takes no unit
    WHOLE_END = r"\.\d{3}$"

    def begin(self) -> None:
        super().begin()
        self.row = self.rows[None] = {}  # of a test whose title is missing or unusual
        for _, text in self.log.just_passed(1):
            if (title := pattern(_TITLE).match(text)) and "requests completed" in self.log.raw:
                self.row["test"] = title["test"]
        self.under_way = ""  # the latest test to show progress
        command = self.command.text if self.command else ""
        program = " ".join(self.launch.invocation.words[:1]) if self.arguments else command
        flavors = set(_FLAVOR.findall(program))
        self.defaults["flavor"] = flavors.pop() if len(flavors) == 1 else None

    def feed(self, text: str) -> bool:
        if not (progress := _PROGRESS.match(text)):
            return super().feed(text)
        if not self._has_room_for(progress[1] or progress[2]):
            return False
        self.complete, self.under_way = False, progress[1] or progress[2]
        glued = _OVERWRITTEN.match(text)
        return not glued or self.feed(text[glued.end() :])

    def admits(self, values: Values) -> bool:
        if test := values.get("test"):
            is_known = test == self.under_way or pattern(_USUAL_TEST).fullmatch(test)
            # People echo such titles too; the next line will show.
            return bool(is_known or "title" not in values) and self._has_room_for(test)
        if "latency_avg_ms" in values:
            return "summarised" in self.row
        is_in_report = "title" in self.row or self.name is None
        return is_in_report or self.position < 0

    def _has_room_for(self, test: str) -> bool:
        """Tell whether a test is this invocation's, and not the next one's."""
        if self.name is None:
            return True
        # With no command to go by, a script's own lines between two tests show a new call.
        if test in self.rows or (not self.arguments and self.complete and self.log.just_passed()):
            return False
        # In -t, `ping` gives PING_INLINE, and `lrange` an LPUSH first.
        name = "lrange" if "needed to benchmark LRANGE" in test else test.lower().partition(" ")[0]
        asked = (self.options.get("t") or "$").lower()
        families = {word.partition("_")[0] for word in asked.split(",")}
        return "$" in asked or name.partition("_")[0] in families

    def take(self, values: Values, text: str) -> None:
        self.complete &= "title" not in values
        super().take(values, text)
        self.interleaves = True
        if values.get("requests_per_s", 0) is None:
            message = "the test was too short to time; run it with more requests (-n)"
            self.warn("infinite-rate", message, text)

    def add_row(self, row: Values, line: int) -> None:
        if "test" in row:
            row["test"] = self.log.quote(row["test"])
        for column in row.keys() & {"save", "appendonly"}:
            row[column] = row[column].replace("NONE", "") or "no"
        super().add_row(row, line)
