"""The HTTP benchmarks wrk and wrk2.

Running 30s test @ http://127.0.0.1:8080/
  2 threads and 100 connections
    Latency     6.46ms    1.93ms  12.34ms   67.66%
Requests/sec:   2000.15
"""

from cpulab_parsers.text.numbers import DECIMAL, size_in_bytes
from cpulab_parsers.tools.run import Log, pattern
from cpulab_parsers.tools.summary import Summary, Values, bounded

_TIME = rf"(?:{DECIMAL}|-?nan)(?:us|ms|s|m|h)"
# Lines that give no value, but that other grammars might take for theirs.
_DETAIL = pattern(
    rf"Req/Sec\s|Transfer/sec:|#\[(?:Mean|Max|Buckets)\s|{DECIMAL}%\s++{_TIME}$"
    r"|\d++\.\d{3}\s++[01]\.\d{6}\s++\d"
)
_MAX_BAD_SHARE = 0.01  # of responses; with more, the rate is that of error pages


class Wrk(Summary):
    """One run."""

    TOOL = "wrk"
    START = r"Requests/sec:\s*+\d++\.\d\d$"
    PROGRAM = r"wrk2?"
    FATAL = r"unable to (?:connect to|resolve|create thread) |invalid URL: "
    RESEMBLES = r"Requests/sec:|\d++ requests in |Latency\s++\d|(?:50|75|90|99)%\s++\d"
    SETTINGS = (
        r"^Running \d++[smh] test @ (?P<url>\S++)",
        "^<threads> threads and <connections> connections",
    )
    LINES = (
        "^Thread Stats Avg",
        f"^Latency (?P<latency_avg_ms>{_TIME}) (?P<latency_stddev_ms>{_TIME})"
        f" (?P<latency_max_ms>{_TIME})",
        *(rf"{n}(?:\.000)?% (?P<latency_p{n}_ms>{_TIME})" for n in (50, 75, 90, 99)),
        rf"99\.900% (?P<latency_p999_ms>{_TIME})",
        # It leaves out queueing. Its percentiles come too late here, so they are not read.
        r"<flavor=wrk2>Latency Distribution \(.*Uncorrected",
        f"^<requests> requests in (?P<duration_s>{_TIME}),",
        "Socket errors: connect <connect>, read <read>, write <write>, timeout <timeouts>",
        "Non-2xx or 3xx responses: <bad_responses>",
        "Requests/sec: <requests_per_s>",
    )
    ANYWHERE = (r"<flavor=wrk2>(?:Thread calibration|Latency Distribution \()",)
    RESULTS = ("requests_per_s",)

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        # Other load generators, such as hey, also print Requests/sec.
        is_ambiguous = text.startswith("Requests") and log.shell.command is not None
        return not is_ambiguous or log.shell.runs_program(cls)

    def feed(self, text: str) -> bool:
        if not self.complete:
            return super().feed(text) or bool(_DETAIL.match(text))
        is_restated = "requests" in self.values and text.startswith("Requests/sec")  # by a script
        return is_restated or bool(_DETAIL.match(text))

    def add_row(self, row: Values, line: int) -> None:
        rate = self.options.get("rate")
        row["target_rate"] = size_in_bytes(rate or "", base=1000)  # as in -R5k
        row.setdefault("flavor", "wrk2" if rate else "wrk")
        if "url" in row:
            row["url"] = self.log.quote(row["url"])
        if "connect" in row:
            kinds = ("connect", "read", "write", "timeouts")
            row["socket_errors"] = bounded(sum(row[kind] or 0 for kind in kinds))
        requests, bad, lost = map(row.get, ("requests", "bad_responses", "socket_errors"))
        if requests == 0:
            self.fail("failed", "wrk got no response at all", line)
        elif bad and requests and bad > _MAX_BAD_SHARE * requests:
            message = f"{bad:,} of {requests:,} responses were errors, and wrk counts them as work"
            self.fail("invalid", message, line)
        elif bad or lost:
            message = f"wrk had {bad or 0:,} error responses and {lost or 0:,} socket errors"
            self.warn("failed-requests", message, line=line)
        super().add_row(row, line)
