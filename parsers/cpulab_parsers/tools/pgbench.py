"""PostgreSQL's pgbench: its summary, and the progress lines of -P.

progress: 5.0 s, 771.9 tps, lat 2.543 ms stddev 2.278, 0 failed
number of clients: 8
tps = 789.355437 (without initial connection time)
"""

from cpulab_parsers.tools.summary import Summary, Values

_PROGRESS = r"progress: \d++\.\d++ s, \d++\.\d tps"
_SCRIPT = r"(?:<builtin: )?(?P<script>[^>]{1,300}+)"


class Pgbench(Summary):
    """One run. Most of its settings are printed with the summary, after the progress lines."""

    TOOL = "pgbench"
    OTHER_TABLES = ("pgbench_progress",)
    BULK_TABLE = "pgbench_progress"
    START = _PROGRESS
    PROGRAM = r"pgbench"
    FATAL = r"pgbench: (?:error|fatal): |[Cc]onnection to database .{1,100} failed"
    RESEMBLES = rf"{_PROGRESS}|tps = \S++ \((?:including|excluding|without)"
    SETTINGS = (
        r"^pgbench \((?:PostgreSQL\) )?(?P<version>\d[\w.]*+)"
        r"(?:.{0,100}, server (?P<server_version>\d[\w.]*+))?",
        r"^starting vacuum\.\.\.",
    )
    INTERVALS = (
        r"progress: <time_s> s, <tps> tps(?:, lat <latency_avg_ms> ms stddev <latency_stddev_ms>)?"
        r"(?:, <failed> failed)?(?:, lag <lag_ms> ms)?(?:, <skipped> skipped)?"
        r"(?:, \d++ retrie[ds])*+$",
    )
    LINES = (
        f"^transaction type: {_SCRIPT}",
        "^scaling factor: <scale>",
        "partitions: <partitions>",
        r"query mode: (?P<query_mode>\w++)",
        "^number of clients: <clients>",
        "number of threads: <threads>",
        "duration: <duration_s> s",
        "^number of transactions actually processed: <transactions>",
        "number of failed transactions: <failed>",
        "number of transactions skipped: <skipped>",
        "^latency average [=:] <latency_avg_ms> ms",
        "latency stddev [=:] <latency_stddev_ms> ms",
        "rate limit schedule lag: avg <lag_ms>",
        r"^tps = <tps_with_connections> \(including connections",
        r"^tps = <tps> \((?:excluding|without|<reconnects=yes>including reconnection)",
    )
    ANYWHERE = (
        r"^<aborted=client>(?:pgbench: error: )?[Cc]lient \d++ (?:script \d++ )?aborted\s",
        "<aborted=run>(?:pgbench: (?:error|fatal): )?Run was aborted",
        rf"<detail=yes>SQL script \d++: {_SCRIPT}",
        r"<detail=yes>- weight [:=] (?P<weight>\d++)\s",
        # The times of single scripts and statements, which perf's grammar would take for counters.
        r"<detail=yes>(?:\d++\.\d{3,6}\s|SQL script \d)",
        r"<detail=yes>-\s(?:weight|\d|number of|latency|statement)",
    )
    RESULTS = ("tps", "tps_with_connections")
    WHOLE_END = r"\.\d{3}$"

    def begin(self) -> None:
        super().begin()
        self.scripts: list[str] = []  # of a mix, with their weights

    def admits(self, values: Values) -> bool:
        if "time_s" in values or values.get("aborted") == "client":
            return self.position <= len(self.SETTINGS)
        return self.complete or "detail" not in values

    def take(self, values: Values, text: str) -> None:
        if "aborted" in values:
            self.fail("failed", f"pgbench lost a client: {self.log.quote(text)}")
        elif "detail" not in values:
            super().take(values, text)
        elif "script" in values:
            self.scripts.append(self.log.quote(values["script"]))
        elif "weight" in values and self.scripts:
            self.scripts[-1] += f"@{values['weight']}"

    def take_interval(self, values: Values, text: str) -> None:
        if not values["tps"]:  # no transaction ended, and their latency is printed as 0
            values["latency_avg_ms"] = values["latency_stddev_ms"] = None
        super().take_interval(values, text)

    def add_row(self, row: Values, line: int) -> None:
        if "reconnects" in row:
            row["tps_with_connections"] = row["tps"]
        if "script" in row:
            row["script"] = self.log.quote(row["script"])
        if len(self.scripts) > 1 and "@" in self.scripts[-1]:
            row["scripts"] = " + ".join(self.scripts)
        if not row.get("latency_avg_ms"):  # 9.4 and 9.5 print 0.000 unless the run is timed
            row["latency_avg_ms"] = None
        super().add_row(row, line)
