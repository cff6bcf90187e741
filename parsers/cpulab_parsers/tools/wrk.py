"""The HTTP benchmarks wrk and wrk2.

Running 30s test @ http://127.0.0.1:8080/
  2 threads and 100 connections
    Latency     6.46ms    1.93ms  12.34ms   67.66%
Requests/sec:   2000.15
"""

from typing import ClassVar

from cpulab_parsers.shell.options import SYNTAXES
from cpulab_parsers.text.numbers import (
    DECIMAL,
    duration,
    milliseconds,
    size_in_bytes,
    whole,
)
from cpulab_parsers.tools.run import Log, pattern
from cpulab_parsers.tools.summary import Summary, form

_TIME = rf"(?:{DECIMAL}|-?nan)(?:us|ms|s|m|h)"
_PERCENTILES = {"50": "p50", "75": "p75", "90": "p90", "99": "p99", r"99\.900": "p999"}
_LATENCIES = [f"latency_{name}_ms" for name in ("avg", "stddev", "max", *_PERCENTILES.values())]
_SOCKET_ERRORS = ("connect", "read", "write", "timeouts")
_BANNER = r"Running \d++[smh] test @ "
# Lines that give no value, but that other grammars might take for theirs.
_DETAIL = pattern(
    rf"Req/Sec\s|Transfer/sec:|#\[(?:Mean|Max|Buckets)\s|{DECIMAL}%\s++{_TIME}$"
    r"|\d++\.\d{3}\s++[01]\.\d{6}\s++\d"
)
_MAX_BAD_SHARE = 0.01  # of responses; with more, the rate is that of error pages


def _time(column: str) -> str:
    return f"(?P<{column}>{_TIME})"


class Wrk(Summary):
    """One run."""

    TOOL = "wrk"
    SETTINGS_START = rf"{_BANNER}|\d++ threads and \d++ connections$"
    START = (
        rf"{SETTINGS_START}|Thread Stats\s++Avg|Latency\s++{_TIME}\s++{_TIME}\s"
        rf"|\d++ requests in {_TIME}, |Requests/sec:\s*+\d++\.\d\d$"
    )
    PROGRAM = r"wrk2?"
    SYNTAX = SYNTAXES["wrk"]
    FATAL = r"unable to (?:connect to|resolve|create thread) |invalid URL: "
    RESEMBLES = pattern(r"Requests/sec:|\d++ requests in |Latency\s++\d|(?:50|75|90|99)%\s++\d")
    LINES = (
        form(r"Running \d++[smh] test @ (?P<url>\S++)"),
        form("<threads> threads and <connections> connections"),
        form("Thread Stats Avg"),
        form("Latency " + " ".join(map(_time, _LATENCIES[:3]))),
        *(
            form(rf"{printed}(?:\.000)?% {_time(f'latency_{name}_ms')}")
            for printed, name in _PERCENTILES.items()
        ),
        form(f"<requests> requests in {_time('duration_s')},"),
        form("Socket errors: connect <connect>, read <read>, write <write>, timeout <timeouts>"),
        form("Non-2xx or 3xx responses: <bad_responses>"),
        form("Requests/sec: <requests_per_s>"),
    )
    READERS: ClassVar = {
        **dict.fromkeys(_LATENCIES, milliseconds),
        **dict.fromkeys(_SOCKET_ERRORS, whole),
        "duration_s": duration,
    }
    RESULTS = ("requests_per_s",)

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        # Other load generators, such as hey, also print Requests/sec.
        is_ambiguous = text.startswith("Requests") and log.shell.command is not None
        return not is_ambiguous or log.shell.runs_program(cls)

    def begin(self) -> None:
        super().begin()
        self.paced = False  # wrk2 sends at a fixed rate
        self.uncorrected = False  # in wrk2's second distribution, which leaves out queueing

    def feed(self, text: str) -> bool:
        if not self.complete and text.startswith(("Thread calibration", "Latency Distribution (")):
            self.paced = True
            self.uncorrected = "Uncorrected" in text
            return True
        if self.complete and "requests" in self.values and text.startswith("Requests/sec"):
            return True  # a Lua script printed it again
        detail = bool(_DETAIL.match(text))
        return (detail and self.uncorrected) or super().feed(text) or detail

    def close(self) -> None:
        values, rate = self.values, self.options.get("rate")
        values["target_rate"] = size_in_bytes(rate or "", base=1000)  # as in -R5k
        values["flavor"] = "wrk2" if self.paced or rate else "wrk"
        if "url" in values:
            values["url"] = self.log.quote(values["url"])
        if "connect" in values:
            values["socket_errors"] = sum(values[name] or 0 for name in _SOCKET_ERRORS)
        if self.complete:
            self._report_errors(self.result_lines[""])
        super().close()

    def _report_errors(self, line: int) -> None:
        requests = self.values.get("requests")
        bad, lost = self.values.get("bad_responses"), self.values.get("socket_errors")
        if requests == 0:
            self.fail("failed", "wrk got no response at all", line)
        elif bad and requests and bad > _MAX_BAD_SHARE * requests:
            message = f"{bad:,} of {requests:,} responses were errors, and wrk counts them as work"
            self.fail("invalid", message, line)
        elif bad or lost:
            message = f"wrk had {bad or 0:,} error responses and {lost or 0:,} socket errors"
            self.warn("failed-requests", message, line)
