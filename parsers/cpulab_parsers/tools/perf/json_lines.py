"""`perf stat -j`: one object on each line.

    {"interval" : 1.001, "cpu" : "0", "counter-value" : "66.000000", "event" : "page-faults", ...}

A decimal comma makes such a line invalid JSON, so it is read by its keys and not by a JSON parser.
"""

from cpulab_parsers.text.numbers import DECIMAL
from cpulab_parsers.tools.perf.report import STATUS, PerfRun
from cpulab_parsers.tools.run import Layout, Role, pattern, spans_of


def _member(keys: str, value: str, optional: bool = True) -> str:
    """Return an expression that finds a member anywhere in the object."""
    return rf'(?=(?:.*?"(?:{keys})"\s*+:\s*+{value}){"?" if optional else ""})'


_PLACES = "cpu|core|cache|cluster|die|socket|node|thread"
READING = pattern(
    r"\{"  # perf leaves out the closing brace after some events
    + _member("counter-value", rf'"?(?:(?P<value>{DECIMAL})|{STATUS})[",}}\s]', optional=False)
    + _member("event", r'"(?P<event>[^"]++)"', optional=False)
    + _member("unit", r'"(?P<unit>[^"]*+)"')
    + _member("pcnt-running", rf"(?P<running_pct>{DECIMAL})")
    + _member("variance", rf"(?P<stddev_pct>{DECIMAL})")
    + _member("interval|timestamp", r"(?P<time_s>\d{1,12}\.\d{1,9})")
    + _member("cgroup", r'"(?P<cgroup>[^"]*+)"')
    + _member(_PLACES, r'"(?P<location>[^"]++)"')
)
_METRIC = pattern(r'\{(?!.*"counter-value").*"metric-(?:value|unit)"')


class PerfJson(PerfRun):
    """The lines from one invocation."""

    START = r'\{.{0,300}"counter-value"'
    RESEMBLES = pattern(START)

    def feed(self, text: str) -> bool:
        self.notice_restart(text)
        if self.ended:
            return False
        match = READING.match(text)
        if not match:
            return bool(_METRIC.match(text)) or self.garbled(text)
        if not self.intact(text, text.endswith("}")):
            return True
        value, status, event, unit, running, stddev, time, cgroup, location = match.groups()
        self.headed |= not time and bool(self.options.get("summary"))
        location = self.bulk_text("location", location or "")
        return self.add_reading(event, value, unit, status, running, stddev, time, location, cgroup)

    def layout(self, shape: str) -> Layout | None:
        if match := READING.match(shape):
            return Layout(Role.ROW, spans_of(match)) if match["time_s"] else None
        return Layout(Role.NOTHING, {}) if _METRIC.match(shape) else None

    def bulk_text(self, column: str, printed: str) -> str | None:
        if column == "location" and printed.lstrip("-").isdigit():
            return f"CPU{printed}"
        return super().bulk_text(column, printed)
