"""The lines of perf stat's report for people to read.

    [time] [location [cpus]] value [unit] event [cgroup] [# metric] [( +- dev% )] [(running%)]

Widths change between versions and long counts fill them, so nothing here goes by column.
"""

import re
from functools import partial

from cpulab_parsers.text import numbers
from cpulab_parsers.text.numbers import DECIMAL, GROUPED
from cpulab_parsers.tools.perf.report import AGGREGATE, CPU, FAMILIAR_EVENT, STATUS, TIME, UNIT
from cpulab_parsers.tools.run import Layout, Role, pattern, spans_of

HEADING_START = "Performance counter stats for "
HEADING = pattern(
    rf"{HEADING_START}\s*+(?:(process|thread) id )?['‘\"]?(.*?)"
    r"['’\"]?(?:\s\((\d{1,9})\sruns\))?:?$"
)
COLUMNS = pattern(r"#(?:\s{3,}+time\s|\s++time\s.*\b(?:counts|events?)\b)")
SECONDS = pattern(rf"({DECIMAL})\s+(?:\+-\s+{DECIMAL}\s+)?seconds\s+(time elapsed|user|sys)")
WALL_CLOCK = pattern(rf"Wall-clock time elapsed:\s+({DECIMAL})\s+msecs")  # before 2.6.31

# A count of CPUs follows an aggregate, but not the core of a `percore` event.
_CPU_COUNT = r"(?:\d{1,5}(?:\s{2,}+|\t|\s(?!.*percore))(?=[\d<#(A-Z]))?"
_THREAD = r"\S.{0,62}?-\d++"
_PREFIX = (
    rf"(?:(?P<time_s>{TIME})\s++(?!seconds))?+"
    rf"(?:(?P<location>{CPU}|(?P<aggregate>{AGGREGATE})|{_THREAD})\s++(?(aggregate){_CPU_COUNT}))??"
)
# What follows a number in the closing lines, and in a metric that was wrapped to a new line.
_NO_EVENT = r"(?:seconds|[GM]Hz|insns?\s|CPUs|IPC\b|[KMG]/sec|stalled\s|(?:Topdown|Pipeline)L\d)"
_OLD_EVENT = (
    r"raw \dx[\da-f]++|(?:task|cpu) clock ticks|context switches|CPU (?:migrations|cycles)"
    r"|(?:cache|branch) (?:misses|references)|bus cycles|m(?:in|aj)or faults"
)
_USUAL_UNIT = r"(?:msec|ns|Joules|MiB|Bytes)"
# A unit stands one space after the value; where there is none, its column leaves a wide gap.
_UNIT = (
    rf"(?: (?!\s|{_OLD_EVENT})|\s++(?={_USUAL_UNIT}\s))(?!{_NO_EVENT})"
    rf"(?P<unit>{UNIT}(?:/s|/sec)?|\S++(?=\s++[A-Za-z]\S*+\s++[\w/]))"
)
_NAMES = (
    rf"(?:{_UNIT})?\s++(?!{_NO_EVENT}|{_USUAL_UNIT}$)"
    rf"(?P<event>{_OLD_EVENT}|(?:[A-Za-z_]|9p:)[^\s#]*+(?: \[[A-Za-z][\w.]*+\])?+)"
    r"\s*+(?:\((?:(?P<late_unit>msec)s?|events)\)\s*+)?+"
    r"(?:(?P<cgroup>(?!//)[\w/][^\s#]*+)\s*+)?+"
)
_SHARES = (
    rf"(?:\(\s*+\+-\s*+(?:(?P<stddev_pct>{DECIMAL})|-?nan|inf)%\s*+\)\s*+)?+"
    rf"(?:[(\[](?:scaled from)?\s*+(?P<running_pct>{DECIMAL})%[)\]])?+"
)
_METRIC = r"(?P<metric>#(?:[^(\[]++|[(\[](?!\s*+(?:\+-|scaled|[\d.,]++%[)\]])))*+)?+"
_END = r"(?:$|\s*+(?://|<[-=]|#))"  # or somebody's remark

READING = pattern(rf"{_PREFIX}(?:(?P<value>{GROUPED})|{STATUS}){_NAMES}{_METRIC}{_SHARES}{_END}")
# The commonest case of READING, read in half the time: a whole count in an English locale.
PLAIN_READING = pattern(
    r"(\d{1,3}+(?:(?:,\d\d\d){1,6}+|\d{0,17}+))  ++([a-z][\w./:=,-]*+|L[1L][\w-]++) *+"
    r"(?:#[^(\[]*+)?+(?:\((\d{1,3}+\.\d\d)%\))?+$"
)
# More metrics of the event above; after a `group` such as TopdownL1, of no event.
METRICS = pattern(
    rf"{_PREFIX}(?P<group>(?!{CPU}|{AGGREGATE})[A-Z]\w++(?: \(\w++\))?\s++(?=#))?"
    r"(?=#\s*+-?(?:\d|nan|inf)|[(\[])"
    rf"{_METRIC}{_SHARES}{_END}"
)
# The end of a line that a mail program wrapped inside its metric.
WRAPPED = pattern(rf"(?P<group>)(?P<metric>[^(\[#]{{1,60}}+)(?=[(\[]){_SHARES}$")
UNCLOSED = pattern(r"[(\[][^()\[\]]{0,30}$")
RESEMBLES = pattern(
    rf"{_PREFIX}(?:\d\S*+|<not\s\w++>?)(?!\s++{_NO_EVENT})"
    r"(?:\s\s++[A-Za-z]|\s[A-Za-z]\S*+\s*+#|\s[a-z]++-|\s(?:msec|cycles|instructions)\s)"
)
# A row whose event a mail program wrapped to the next line. A bare decimal is --metric-only's.
WITHOUT_EVENT = pattern(
    rf"(?={TIME}|{CPU}\s|{AGGREGATE}\s){_PREFIX}"
    rf"(?!\d++(?:\.\d++|,\d\d?)$){GROUPED}(?:\s++{UNIT})?$"
)
NUMBERED = pattern(rf"{GROUPED}\s++(?!{_NO_EVENT})\d*+[A-Za-z]")
# Somebody's sentence or title, unlike an ellipsis or the wrapped end of a metric.
PROSE = pattern(rf"(?!{_NO_EVENT})[^a-z\d.…%(\[<]|.*[:：]$")

_UNIT_COLUMN = 5  # its width, with the space after it
_METRIC_MARK = pattern(r"#\s*-?\d+([.,])\d")
_PUNCTUATED = pattern(r"[-_/:.]\w| ")


def is_plausible(reading: re.Match[str]) -> bool:
    """Tell a reading from prose such as "3 files changed" in the middle of a report."""
    if any(reading.group("time_s", "status", "metric", "running_pct")):
        return True
    event, spaced = reading["event"], _gap(reading) > 1
    if reading["unit"]:
        spaced = _gap(reading) == 1 + _UNIT_COLUMN and _gap(reading, "unit") > 1
    return spaced or bool(_PUNCTUATED.search(event) or FAMILIAR_EVENT.match(event))


def resumes(reading: re.Match[str]) -> bool:
    """Tell a reading from "2 x86-64 servers" where other text may have ended the report."""
    two_words = not reading["unit"] and not reading["cgroup"]
    return two_words or (not reading["unit"] and _gap(reading) > 2) or stands_alone(reading, [])


def is_laid_out(reading: re.Match[str]) -> bool:
    """Tell whether a bare count and its event stand exactly as perf prints them."""
    return _gap(reading) == 1 + _UNIT_COLUMN and not (reading["unit"] or reading["cgroup"])


def _gap(reading: re.Match[str], before: str = "value") -> int:
    return reading.start("event") - reading.end(before)


def stands_alone(reading: re.Match[str], asked_for: list[str]) -> bool:
    """Tell whether a line is surely a reading, with no heading above it to say so."""
    is_adorned = any(reading.group("time_s", "status", "running_pct", "stddev_pct"))
    if is_adorned or _METRIC_MARK.match(reading["metric"] or ""):
        return True
    # "3 instructions" may be prose; perf leaves a wide gap, or prints a unit.
    event = reading["event"]
    spaced = bool(reading["unit"]) or _gap(reading) > 2
    if FAMILIAR_EVENT.match(event) and not reading["cgroup"]:
        return spaced or "-" in event
    # Any other name needs perf's very layout, and a count too long for a listing of sizes.
    if is_laid_out(reading) and len(reading["value"]) > 4 and "_" in event and "/" not in event:
        return True
    return spaced and event in asked_for


def decimal_mark(line: re.Match[str]) -> str | None:
    """Return the decimal mark that a line's percentages, metric or count show."""
    if percentage := line["running_pct"] or line["stddev_pct"]:
        return mark_in(percentage)
    if line["metric"] and (metric := _METRIC_MARK.match(line["metric"])):
        return metric[1]
    return numbers.decimal_mark(line["value"]) if line.re is READING and line["value"] else None


def mark_in(ungrouped: str) -> str | None:
    """Return the mark in a number whose digits perf never groups."""
    return next((mark for mark in ",." if mark in ungrouped), None)


def _layout(mark: str | None, shape: str) -> Layout | None:
    """Return where the values of an interval's line stand, in a report with this decimal mark."""
    match = READING.match(shape) or METRICS.match(shape)
    if not match:
        return Layout(Role.NOTHING, {}) if COLUMNS.match(shape) else None
    if mark is None and decimal_mark(match):
        return None
    spans = spans_of(match, late_unit="unit")
    if match.re is METRICS:
        shares = {name: span for name, span in spans.items() if name.endswith("_pct")}
        return Layout(Role.SEPARATE if match["group"] else Role.CONTINUATION, shares)
    marks = numbers.spelling(match["value"] or "0", mark)
    if not match["time_s"] or not marks or (match["unit"] and match["late_unit"]):
        return None
    separator, spelled = marks
    if separator == mark or spelled not in ("", mark):
        return None  # it is spelled for another locale than the rest
    return Layout(Role.ROW, spans, {"value": separator})


LAYOUTS = {mark: partial(_layout, mark) for mark in (None, ".", ",")}
