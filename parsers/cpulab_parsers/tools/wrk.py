"""The HTTP benchmarks wrk and wrk2.

Running 30s test @ http://127.0.0.1:8080/
  2 threads and 100 connections
    Latency     6.46ms    1.93ms  12.34ms   67.66%
Requests/sec:   2000.15
"""

import re
from typing import ClassVar

from cpulab_parsers.shell import commands
from cpulab_parsers.text.numbers import DECIMAL, decimal, whole
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, TEXT, Log, pattern
from cpulab_parsers.tools.summary import Summary, form

_MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
_TIME = rf"(?:{DECIMAL}|-?nan)(?:us|ms|s|m|h)"
_COUNT = pattern(r"(\d{1,15})([kKmMgG]?)")  # as -R takes it
_FACTORS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_PERCENTILES = {"50": "p50", "75": "p75", "90": "p90", "99": "p99", r"99\.900": "p999"}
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
    TABLES: ClassVar = {
        "wrk": {
            **BINDING,
            "flavor": TEXT,
            "url": TEXT,
            "threads": INTEGER,
            "connections": INTEGER,
            "target_rate": REAL,
            "duration_s": REAL,
            "requests": INTEGER,
            "requests_per_s": REAL,
            **{f"latency_{name}_ms": REAL for name in ("avg", "stddev", "max")},
            **{f"latency_{name}_ms": REAL for name in _PERCENTILES.values()},
            "socket_errors": INTEGER,
            "timeouts": INTEGER,
            "bad_responses": INTEGER,
        }
    }
    SETTINGS_START = rf"{_BANNER}|\d++ threads and \d++ connections$"
    START = (
        rf"{SETTINGS_START}|Thread Stats\s++Avg|Latency\s++{_TIME}\s++{_TIME}\s"
        rf"|\d++ requests in {_TIME}, |Requests/sec:\s*+\d++\.\d\d$"
    )
    PROGRAM = r"wrk2?"
    FATAL = r"unable to (?:connect to|resolve|create thread) |invalid URL: "
    RESEMBLES = pattern(r"Requests/sec:|\d++ requests in |Latency\s++\d|(?:50|75|90|99)%\s++\d")
    LINES = (
        form(r"Running \d++[smh] test @ (?P<url>\S++)"),
        form("<threads> threads and <connections> connections"),
        form("Thread Stats Avg"),
        form(
            "Latency " + " ".join(_time(f"latency_{name}_ms") for name in ("avg", "stddev", "max"))
        ),
        *(
            form(rf"{printed}(?:\.000)?% {_time(f'latency_{name}_ms')}")
            for printed, name in _PERCENTILES.items()
        ),
        form(f"<requests> requests in {_time('duration_s')},"),
        form("Socket errors: connect <connect>, read <read>, write <write>, timeout <timeout>"),
        form("Non-2xx or 3xx responses: <bad_responses>"),
        form("Requests/sec: <requests_per_s>"),
    )
    RESULTS = ("requests_per_s",)

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        # Other load generators, such as hey, also print Requests/sec.
        is_anybodys = text.startswith("Requests") and log.shell.command is not None
        return not is_anybodys or log.shell.runs_program(cls)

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

    def take(self, match: re.Match[str]) -> None:
        printed = match.groupdict()
        if "connect" in printed:
            self.values["socket_errors"] = sum(whole(count) or 0 for count in printed.values())
            self.values["timeouts"] = whole(printed["timeout"])
        elif "duration_s" in printed:
            self.values["requests"] = whole(printed["requests"])
            self.values["duration_s"] = _converted(printed["duration_s"], 1000)
        elif any(column.startswith("latency") for column in printed):
            self.values |= {column: _converted(time, 1) for column, time in printed.items()}
        else:
            super().take(match)

    def close(self) -> None:
        values = self.values
        rate = commands.option(self.arguments or (), "-R", "--rate")
        if count := _COUNT.fullmatch(rate or ""):
            values["target_rate"] = int(count[1]) * _FACTORS[count[2].lower()]
        values["flavor"] = "wrk2" if self.paced or rate else "wrk"
        if "url" in values:
            values["url"] = self.log.quote(values["url"])
        if self.complete:
            self._report_errors()
        super().close()

    def _report_errors(self) -> None:
        requests = self.values.get("requests")
        bad, lost = self.values.get("bad_responses"), self.values.get("socket_errors")
        if requests == 0:
            self.fail("failed", "wrk got no response at all", self.result_lines[""])
        elif bad and requests and bad > _MAX_BAD_SHARE * requests:
            message = f"{bad:,} of {requests:,} responses were errors, and wrk counts them as work"
            self.fail("invalid", message, self.result_lines[""])
        elif bad or lost:
            message = (
                f"wrk had {bad or 0:,} error responses and {lost or 0:,} socket errors; "
                "its latencies leave out requests that timed out"
            )
            self.warn("failed-requests", message, self.result_lines[""])


def _converted(time: str, unit_ms: int) -> float | None:
    """Read a time such as 1.50ms, in a unit of so many milliseconds."""
    number = time.rstrip("umsh")
    if not number[0].isdigit():
        return None
    return round(decimal(number) * _MILLISECONDS[time[len(number) :]] / unit_ms, 9)
