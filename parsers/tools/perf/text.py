"""perf stat's report for people to read.

Performance counter stats for 'sleep 1' (5 runs):
  229,958,980,614      instructions     #  0.42 insn per cycle
                                        #  1.31 stalled cycles per insn  ( +- 0.2% )  (65.05%)
      9.483137760 seconds time elapsed
"""

import re
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from parsers import numbers
from parsers.numbers import DECIMAL, GROUPED, decimal
from parsers.run import Layout, Role, pattern, spans_of
from parsers.tools.perf import report
from parsers.tools.perf.report import AGGREGATE, CPU, STATUS, TIME, UNIT, PerfRun

if TYPE_CHECKING:
    from parsers.transcript import Transcript

_HEADING_START = "Performance counter stats for "
_HEADING = pattern(
    rf"{_HEADING_START}\s*(?:(process|thread) id )?['‘\"]?(.*?)(?:['’\"]?(?: \((\d{{1,9}}) runs\))?:)?$"
)
_COLUMNS = pattern(r"#\s+time\s.*\b(?:counts|events?)\b")
_SECONDS = pattern(rf"({DECIMAL})\s+(?:\+-\s+{DECIMAL}\s+)?seconds\s+(time elapsed|user|sys)")
_SECONDS_COLUMNS = {"time elapsed": "elapsed_s", "user": "user_s", "sys": "sys_s"}

# A count of CPUs follows an aggregate, but not the core of a `percore` event.
_CPU_COUNT = r"(?:\d{1,5}(?:\s{2,}+|\t|\s(?!.*percore))(?=[\d<#(A-Z]))?"
_THREAD = r"\S.{0,62}?-\d++"
_PREFIX = (
    rf"(?:(?P<time_s>{TIME})\s++(?!seconds))?+"
    rf"(?:(?P<location>{CPU}|(?P<aggregate>{AGGREGATE})|{_THREAD})\s++(?(aggregate){_CPU_COUNT}))??"
)
_ANY_GAP_UNIT = r"(?:msec|ns|Joules|MiB|Bytes)"
_NAMES = (
    r"(?!\s++seconds\b)"
    rf"(?:(?: |\s++(?={_ANY_GAP_UNIT}\s))(?P<unit>{UNIT}|\S++(?=\s++[\w/]\S*+\s++[\w/]))\s++|\s++)"
    r"(?P<event>(?!(?:Topdown|Pipeline)L\d)[A-Za-z_]\S*+(?: \[[\w.]++\])?)(?: \((?P<late_unit>msec)\))?"
    r"(?:\s++(?P<cgroup>(?!//)[\w/]\S*+))?"
)
_NOT_METRIC = r"\s*+(?:\+-|scaled|[\d.,]++%[)\]])"
_TAIL = (
    rf"\s*+(?P<metric>#(?:[^(\[]++|[(\[](?!{_NOT_METRIC}))*+)?"
    rf"(?:\(\s*+\+-\s*+(?:(?P<stddev_pct>{DECIMAL})|-?nan|inf)%\s*+\)\s*+)?"
    rf"(?:[(\[](?:scaled from)?\s*+(?P<running_pct>{DECIMAL})%[)\]])?"
    r"(?:\s*+(?://|<[-=]|#).*)?$"  # somebody's remark
)
READING = pattern(rf"{_PREFIX}(?:(?P<value>{GROUPED})|{STATUS}){_NAMES}{_TAIL}")
# More metrics of the event above, or with a `group` such as TopdownL1, of no event.
METRICS = pattern(
    rf"{_PREFIX}(?P<group>[A-Z]\w++(?: \(\w++\))?\s++)?(?=#\s*+-?(?:\d|nan|inf)|[(\[]){_TAIL}"
)
_UNCLOSED = pattern(r"[(\[][^)\]]*$")
_METRIC_MARK = pattern(r"#\s*-?\d+([.,])\d")
_RESEMBLES = pattern(
    rf"{_PREFIX}(?:\d\S*+|<not\s\w++>?)(?:\s\s++[A-Za-z]|\s[A-Za-z]\S*+\s*+#|\s[a-z]++-)"
)
_WHOLE_UNITS = (None, "ns", "Bytes")


class PerfText(PerfRun):
    """A report under its heading, the lines of `-I`, or rows that were pasted alone."""

    START = rf"{_HEADING_START}|#\s+time\s.*\b(?:counts|events?)\b|[\d<]|{CPU}\s|{AGGREGATE}\s"

    @classmethod
    def opens(cls, text: str, log: "Transcript") -> bool:
        if text[0] in "P#":
            return True
        if seconds := _SECONDS.match(text):
            return seconds[2] == "time elapsed"
        match = READING.match(text)
        if not match:
            return False
        event = match["event"]
        if not _is_plausible(match):
            return False
        if match["time_s"] or match["status"] or match["running_pct"] or match["stddev_pct"]:
            return True
        if match["metric"] and _METRIC_MARK.match(match["metric"]):
            return True
        # "3 instructions" may be prose; perf leaves a wide gap, or prints a unit.
        spaced = match["unit"] or match.start("event") - match.end("value") > 2
        named = report.FAMILIAR_EVENT.match(event) and not match["cgroup"]
        asked = log.shell.command is not None and f"{event}" in re.split(
            r"[ ,]", log.shell.command.text
        )
        return bool(
            (named and (spaced or "-" in event))
            or (asked and spaced and log.shell.runs_program(cls))
        )

    def begin(self) -> None:
        super().begin()
        self.mark = self.log.options.decimal
        self.doubtful: list[tuple[list[Any], str]] = []  # rows whose number awaits the mark
        self.last: list[Any] | None = None  # the row that a line of metrics would add to

    def feed(self, text: str) -> bool:
        if self.ended or "elapsed_s" in self.summary:
            return not self.ended and self._read_seconds(text)
        line = _UNCLOSED.sub("", text).rstrip() if self.log.cut else text
        if reading := READING.match(line):
            return self._read_reading(text, reading)
        if metrics := METRICS.match(line):
            self._read_metrics(metrics)
            return True
        if text.startswith(_HEADING_START):
            return self._read_heading(text)
        if _COLUMNS.match(text):
            self.interleaves = True
            return not self.headed
        return not self.ends_at(text) and self._read_seconds(text)

    def _read_heading(self, text: str) -> bool:
        heading = _HEADING.match(text)
        summarises = self.time_s is not None and "--summary" in self.options
        if not heading or self.headed or ((self.first_key or self.interleaves) and not summarises):
            return False
        self.headed, self.complete, self.interleaves = True, False, False
        if not self.intact(text, text.endswith(":")):
            return True
        kind, target, repeats = heading.groups()
        if target == "system wide":
            kind = "system"
        elif target.startswith("CPU(s) "):
            kind = "cpus"
        self.describe(kind or "command", target)
        self.summary["repeats"] = int(repeats) if repeats else None
        return True

    def _read_seconds(self, text: str) -> bool:
        match = _SECONDS.match(text)
        if not match or _SECONDS_COLUMNS[match[2]] in self.summary:
            return False
        self.summary[_SECONDS_COLUMNS[match[2]]] = decimal(match[1])
        self.complete = "elapsed_s" in self.summary
        self._settle(_mark_in(match[1]))
        return True

    def _read_reading(self, text: str, match: re.Match[str]) -> bool:
        (
            time,
            location,
            _,
            printed,
            status,
            unit,
            event,
            late_unit,
            cgroup,
            metric,
            stddev,
            running,
        ) = match.groups()
        if not (metric or running or _is_plausible(match)):
            return False
        time_s = float(time) if time else None
        if not self.belongs(time_s, (event, location, cgroup)):
            return False
        if (
            self.log.cut
            and match.end("event") == len(text)
            and not self.event_is_whole(text, event)
        ):
            return True
        if self.mark is None:
            self._settle(_evidence(match))
        value = numbers.grouped(printed, self.mark) if printed else None
        if printed and value is None:
            return self.unreadable(text)
        running_pct = decimal(running) if running else None
        stddev_pct = decimal(stddev) if stddev else None
        row = [self.shared, self.log.line, event, value, unit or late_unit, status or "counted"]
        row += (running_pct, stddev_pct, time_s, location, cgroup)
        self.hold(row, keep_earlier=bool(self.doubtful))
        self.last = row
        if self.mark is None and printed and numbers.is_ambiguous(printed):
            self.doubtful.append((row, printed))
        return True

    def _read_metrics(self, match: re.Match[str]) -> None:
        if self.mark is None:
            self._settle(_evidence(match))
        if match["group"]:
            self.last = None
        if self.last is not None:
            if match["running_pct"]:
                self.last[report.RUNNING] = decimal(match["running_pct"])
            if match["stddev_pct"]:
                self.last[report.STDDEV] = decimal(match["stddev_pct"])

    def _settle(self, mark: str | None) -> None:
        """Take the run's decimal mark, and read the numbers that waited for it."""
        if self.mark is None and mark:
            self.mark = mark
            for row, printed in self.doubtful:
                row[report.VALUE] = numbers.grouped(printed, mark)
            self.doubtful = []

    def release(self) -> None:
        if self.doubtful:
            self._give_up_on_mark()
        super().release()

    def _give_up_on_mark(self) -> None:
        """Read what perf counts in whole numbers as whole, and leave the rest out."""
        for row, printed in self.doubtful:
            whole = row[report.UNIT_AT] in _WHOLE_UNITS
            row[report.VALUE] = float(re.sub(r"\D", "", printed)) if whole else None
        row, printed = self.doubtful[0]
        message = (
            f"nothing in this report shows whether the mark in {printed} is a decimal mark; counts "
            "are read as whole numbers, and times and energies left out. Settle it with --decimal "
            "(decimal in Python)"
        )
        self.warn("ambiguous-number", message, row[1])
        self.doubtful = []

    def bulk_form(self) -> Hashable | None:
        waiting = self.doubtful or self.headed or "elapsed_s" in self.summary
        return (PerfText, self.mark) if super().bulk_form() and not waiting else None

    def layout(self, shape: str) -> Layout | None:
        match = READING.match(shape) or METRICS.match(shape)
        if not match:
            return Layout(Role.NOTHING, {}) if _COLUMNS.match(shape) else None
        if self.mark is None and _evidence(match):
            return None
        spans = spans_of(match, late_unit="unit")
        if match.re is METRICS:
            shares = {name: spans[name] for name in ("running_pct", "stddev_pct") if name in spans}
            return Layout(Role.SEPARATE if match["group"] else Role.CONTINUATION, shares)
        marks = numbers.spelling(match["value"] or "0", self.mark)
        if not match["time_s"] or not marks or (match["unit"] and match["late_unit"]):
            return None
        separator, mark = marks
        if separator == self.mark or mark not in ("", self.mark):
            return None  # it is spelled for another locale than the rest
        return Layout(Role.ROW, spans, {"value": separator})

    def resembles(self, text: str) -> bool:
        if self.ended or "elapsed_s" in self.summary:
            return False
        if self.interleaves:
            return bool(re.match(TIME, text)) and bool(_RESEMBLES.match(text) or self.log.cut)
        return bool(_RESEMBLES.match(text)) or (self.log.cut and text[0].isdigit())


def _is_plausible(match: re.Match[str]) -> bool:
    """Tell a reading with nothing after it from prose such as "3 files changed"."""
    if match["time_s"] or match["status"] or match["metric"] or match["running_pct"]:
        return True
    event = match["event"]
    spaced = not match["unit"] and match.start("event") - match.end("value") > 1
    return spaced or bool(re.search(r"[-_/:.]\w", event) or report.FAMILIAR_EVENT.match(event))


def _evidence(match: re.Match[str]) -> str | None:
    """Return the decimal mark that a line's percentages, metric or count show."""
    found = match.groupdict()
    if percentage := found["running_pct"] or found["stddev_pct"]:
        return _mark_in(percentage)
    if found["metric"] and (metric := _METRIC_MARK.match(found["metric"])):
        return metric[1]
    return numbers.decimal_mark(found["value"]) if found.get("value") else None


def _mark_in(ungrouped: str) -> str | None:
    return "," if "," in ungrouped else "." if "." in ungrouped else None
