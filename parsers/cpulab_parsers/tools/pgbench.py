"""PostgreSQL's pgbench: its summary, and the progress lines of -P.

progress: 5.0 s, 771.9 tps, lat 2.543 ms stddev 2.278, 0 failed
number of clients: 8
tps = 789.355437 (without initial connection time)
"""

import re

from cpulab_parsers.text.numbers import has_decimals, whole
from cpulab_parsers.tools.run import pattern
from cpulab_parsers.tools.summary import Summary, form, typed

_BANNER = r"pgbench \((?:PostgreSQL\) )?\d|starting vacuum\.\.\."
_PROGRESS_START = r"progress: \d++\.\d++ s, \d++\.\d tps"
_PROGRESS = form(
    r"progress: <time_s> s, <tps> tps(?:, lat <latency_avg_ms> ms stddev <latency_stddev_ms>)?"
    r"(?:, <failed> failed)?(?:, lag <lag_ms> ms)?(?:, <skipped> skipped)?"
    r"(?:, \d++ retrie[ds])*+$"
)
_CLIENT_ABORTED = r"(?:pgbench: error: )?[Cc]lient \d++ (?:script \d++ )?aborted "
_ABORTED = pattern(rf"{_CLIENT_ABORTED}|(?:pgbench: (?:error|fatal): )?Run was aborted")
# The times of single scripts and statements, which perf's grammar would take for counters.
_DETAIL = pattern(r"\d++\.\d{3,6}\s|SQL script \d|- (?:weight|\d|number of|latency|statement)")
_SCRIPT = r"\s*+(?:<builtin:\s*+)?(?P<script>[^>]{1,300}+)"
_MIXED_IN = pattern(rf"SQL script \d++:{_SCRIPT}")
_WEIGHT = pattern(r"- weight(?::| =) (\d++) ")


class Pgbench(Summary):
    """One run. Its settings are printed with the summary, after the progress lines."""

    TOOL = "pgbench"
    OTHER_TABLES = ("pgbench_progress",)
    SETTINGS_START = _BANNER
    START = (
        rf"{_BANNER}|{_PROGRESS_START}|{_CLIENT_ABORTED}|transaction type: \S|scaling factor: \d"
        r"|number of (?:clients|transactions actually processed): \d|latency average ?[=:] \d"
        r"|tps = \d++\.\d++ \((?:including|excluding|without)"
    )
    PROGRAM = r"pgbench"
    FATAL = r"pgbench: (?:error|fatal): |[Cc]onnection to database .{1,100} failed"
    RESEMBLES = pattern(rf"{_PROGRESS_START}|tps = \S++ \((?:including|excluding|without)")
    _SETTINGS = (
        form(
            r"pgbench \((?:PostgreSQL\) )?(?P<version>\d[\w.]*+)"
            r"(?:.{0,100}, server (?P<server_version>\d[\w.]*+))?"
        ),
        form(r"starting vacuum\.\.\."),
    )
    LINES = (
        *_SETTINGS,
        pattern(f"transaction type:{_SCRIPT}"),
        form("scaling factor: <scale>"),
        form("partitions: <partitions>"),
        form(r"query mode: (?P<query_mode>\w++)"),
        form("number of clients: <clients>"),
        form("number of threads: <threads>"),
        form("duration: <duration_s> s"),
        form("number of transactions actually processed: <transactions>"),
        form("number of failed transactions: <failed>"),
        form("number of transactions skipped: <skipped>"),
        form("latency average [=:] <latency_avg_ms> ms"),
        form("latency stddev [=:] <latency_stddev_ms> ms"),
        form("rate limit schedule lag: avg <lag_ms>"),
        form(r"tps = <tps_with_connections> \(including connections"),
        form(r"tps = <tps> \((?:excluding|without|(?P<reconnects>including reconnection))"),
    )
    RESULTS = ("tps", "tps_with_connections")

    def begin(self) -> None:
        super().begin()
        self.scripts: list[tuple[str, int | None]] = []  # of a mix, with their weights

    def feed(self, text: str) -> bool:
        summarised = self.position >= len(self._SETTINGS)
        if text.startswith("progress:"):
            return not summarised and self._read_progress(text)
        if _ABORTED.match(text):
            if summarised and "Run was" not in text:
                return False
            self.fail("failed", f"pgbench lost a client: {self.log.quote(text)}")
            return True
        if self.time_s is not None and re.match(_BANNER, text):
            return False
        return super().feed(text) or (self.complete and self._read_detail(text))

    def _read_detail(self, text: str) -> bool:
        if script := _MIXED_IN.match(text):
            self.scripts.append((self.log.quote(script[1]), None))
        elif self.scripts and (weight := _WEIGHT.match(text)):
            self.scripts[-1] = (self.scripts[-1][0], whole(weight[1]))
        return bool(_DETAIL.match(text))

    def _read_progress(self, text: str) -> bool:
        match = _PROGRESS.match(text)
        if not match:
            return self.garbled(text)
        row = typed(match, "pgbench_progress")
        if self.time_s is not None and row["time_s"] < self.time_s:
            return False
        self.time_s = row["time_s"]
        if not row["tps"]:  # no transaction ended, and their latency is printed as 0
            row["latency_avg_ms"] = row["latency_stddev_ms"] = None
        if self.intact(text, text[-1].isalpha() or has_decimals(text, 3)):
            self.add_named("pgbench_progress", self.log.line, row)
        return True

    def close(self) -> None:
        values = self.values
        if "reconnects" in values:
            values["tps_with_connections"] = values["tps"]
        if script := values.get("script"):
            values["script"] = self.log.quote(script)
        if len(self.scripts) > 1 and self.scripts[-1][1] is not None:
            values["scripts"] = " + ".join(f"{name}@{weight}" for name, weight in self.scripts)
        if not values.get("latency_avg_ms"):  # 9.4 and 9.5 print 0.000 unless the run is timed
            values["latency_avg_ms"] = None
        super().close()
