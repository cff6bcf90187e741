"""perf stat's forms for programs, which have no heading: `-x SEP` and `-j`.

[time,] [location, [cpus,]] value, unit, event, [cgroup,] [deviation%,] run time, running%, ...
{"interval" : 1.001, "cpu" : "0", "counter-value" : "66.000000", "event" : "page-faults", ...}

Any string may part the fields, and none is quoted. A decimal comma makes a line invalid JSON, so
it is read by its keys and not by a JSON parser.
"""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cpulab_parsers.shell.options import parse_options
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.numbers import DECIMAL, decimal
from cpulab_parsers.tools.perf import report
from cpulab_parsers.tools.perf.report import AGGREGATE, CPU, STATUS, TIME, UNIT, PerfRun
from cpulab_parsers.tools.run import Layout, LayoutOf, Log, Role, pattern, spans_of

_PERCENTAGE = r"\d{1,30}[.,]\d\d(?!\d)"
# Since 4.1 each line has a run time and a share, and what parts those two is the separator.
_AROUND_RUN_TIME = pattern(rf"(?=([^A-Za-z0-9]{{1,5}}?)\d++\1{_PERCENTAGE}(?:\1|\s*+[^\w\s.%]|$))")
_USUAL_SEPARATORS = (",", ";", "\t", "|", ":")
_USUAL_METRICS = ("CPUs utilized", "insn per cycle", "GHz", "/sec")
_MAX_TRIED = 3
_MAX_SEPARATOR = 8
_IN_EVENT_NAMES = (":", "-", "_", ".", "=")


class Form(NamedTuple):
    """The expressions for the lines of one run."""

    reading: re.Pattern[str]
    metrics: re.Pattern[str]
    resembles: re.Pattern[str]

    def layout(self, shape: str) -> Layout | None:
        """Return where the values of an interval's line stand."""
        if match := self.reading.match(shape):
            spans = spans_of(match, late_stddev_pct="stddev_pct")
            return Layout(Role.ROW, spans) if match["time_s"] else None
        return Layout(Role.NOTHING, {}) if self.metrics.match(shape) else None


def _member(keys: str, value: str, repeat: str = "?") -> str:
    """Return an expression that finds a member anywhere in an object."""
    return rf'(?=(?:.*?"(?:{keys})"\s*+:\s*+{value}){repeat})'


_JSON = Form(
    reading=pattern(
        r"\{"  # perf leaves out the closing brace after some events
        + _member("counter-value", rf'"?(?:(?P<value>{DECIMAL})|{STATUS})[",}}\s]', "")
        + _member("event", r'"(?P<event>[^"]++)"', "")
        + _member("unit", r'"(?P<unit>[^"]*+)"')
        + _member("pcnt-running", rf"(?P<running_pct>{DECIMAL})")
        + _member("variance", rf"(?P<stddev_pct>{DECIMAL})")
        + _member("interval|timestamp", r"(?P<time_s>\d{1,12}\.\d{1,9})")
        + _member("cgroup", r'"(?P<cgroup>[^"]*+)"')
        + _member("cpu|core|cache|cluster|die|socket|node|thread", r'"(?P<location>[^"]++)"')
    ),
    metrics=pattern(r'\{(?!.*"counter-value").*"metric-(?:value|unit)"'),
    resembles=pattern(r'\{.{0,300}"counter-value"'),
)


@lru_cache(maxsize=64)
def _form(separator: str, with_share: bool) -> Form:
    # A terminal turns tabs into any number of spaces, and an empty field is then lost.
    spaces = separator == " "
    sep = r"\s++" if spaces else re.escape(separator)
    last_sep = rf"(?:{sep}|{re.escape(separator.rstrip())}$|$)"  # lines come stripped
    plain = f"[^{re.escape(separator)}]" if len(separator) == 1 else f"(?:(?!{sep}).)"
    prefix = (
        rf"(?:(?:(?P<time_s>{TIME})|(?P<summary>summary)){sep})?+"
        rf"(?:(?P<location>{CPU}|(?P<aggregate>{AGGREGATE})|\S.{{0,62}}?-\d++){sep}"
        rf"(?(aggregate)(?:\d{{1,5}}{sep})?))??"
    )
    if separator in _IN_EVENT_NAMES:
        names = r"(?P<event>[A-Za-z_].{0,200}?)(?P<cgroup>)"
    else:
        # The terms between an event's slashes may hold the separator.
        names = (
            rf"(?P<event>[A-Za-z_][\w.-]*+/[A-Za-z][^/\s]*+/{plain}*+|[A-Za-z_]{plain}*+)"
            rf"(?:{sep}(?P<cgroup>(?!\d++(?:[.,]\d++)?%?(?:{sep}|$)){plain}*+))??"
        )
    deviation = rf"(?:{sep}(?P<stddev_pct>{_PERCENTAGE})%)?"
    share = rf"{sep}\d++{sep}(?P<running_pct>{_PERCENTAGE})"
    late_deviation = rf"(?:{sep}(?P<late_stddev_pct>{_PERCENTAGE})%)?"  # as the manual has it
    end = share + late_deviation + last_sep if with_share else "(?P<running_pct>)$"  # before 4.1
    unit = rf"(?P<unit>{UNIT}|[A-Za-z][\w/]*+(?={sep}[A-Za-z])|){sep}"
    if spaces or not with_share:  # before 3.14 there is no unit either
        unit = rf"(?:(?P<unit>{UNIT}|){sep})?"
    value = rf"(?:(?P<value>\d{{1,30}}(?:[.,]\d{{1,30}})??)|{STATUS}){sep}"
    # A line of metrics alone has empty fields, of which stripping leaves nothing if they are blank.
    no_value = f"(?:{sep}){{2}}"
    if separator.isspace():
        no_value = rf"(?:{no_value}|\d++[.,]\d++{sep}(?!msec)\D*+$)"
    return Form(
        reading=pattern(prefix + value + unit + names + deviation + end),
        metrics=pattern(prefix + no_value),
        resembles=pattern(rf"{prefix}(?:\d[^\s,;]*+(?:,\d++)?|<not \w++>){sep}(?:{sep}|[A-Za-z])"),
    )


def _detect(text: str, log: Log) -> Form | None:
    """Return the form that reads a line, if it is a reading."""
    if _JSON.resembles.match(text):
        return _JSON
    command = log.shell.command if log.shell.runs_program(PerfRun) else None
    asked = _separators_asked(tuple(command.programs)) if command else []
    seen = [match[1] for match in _AROUND_RUN_TIME.finditer(text[:1000]) if match[1].strip(" ")]
    for separator in dict.fromkeys([*asked, *seen[:_MAX_TRIED], " "]):
        match = _form(separator, True).reading.match(text)
        if match and (command or _is_evident(match, separator)):
            return _form(separator, True)
    for separator in (*asked, *_USUAL_SEPARATORS):
        is_there = separator != " " and separator in text
        match = _form(separator, False).reading.match(text) if is_there else None
        if match and not log.cut and (asked or report.FAMILIAR_EVENT.match(match["event"])):
            return _form(separator, False)
    return None


@lru_cache(maxsize=64)
def _separators_asked(programs: tuple[Words, ...]) -> list[str]:
    syntax = replace(PerfRun.SYNTAX, command_after=None)  # perf may stand anywhere in the words
    typed = (parse_options(words, syntax).get("x") for words in programs)
    short = [text for text in typed if text and len(text) <= _MAX_SEPARATOR]
    return [text.replace("\\t", "\t").removeprefix("\\") or text for text in short[:_MAX_TRIED]]


def _is_evident(reading: re.Match[str], separator: str) -> bool:
    """Tell a reading from a row of some other table, where no command says that perf ran."""
    if reading["time_s"] or reading["status"] or report.FAMILIAR_EVENT.match(reading["event"]):
        return True
    if separator == " ":
        return reading.string.endswith(_USUAL_METRICS)
    return not reading["unit"] or decimal(reading["running_pct"]) == 100


class PerfMachine(PerfRun):
    """The lines from one invocation, all in the form of its first."""

    START = (
        rf"\d|<not |CPU-?\d|[SN]-?\d|summary|{_JSON.resembles.pattern}|\S.{{0,62}}?-\d++ ?[^\w ]"
    )

    form: Form | None = None

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return _detect(text, log) is not None

    def feed(self, text: str) -> bool:
        form = self.form = self.form or _detect(text, self.log)
        self.notice_restart(text)
        if form is None or self.ended:
            return False
        if not (match := form.reading.match(text)):
            is_own = self.log.cut or form is _JSON  # or else it may have another separator
            return bool(form.metrics.match(text)) or (is_own and self.garbled(text))
        printed = match.groupdict()
        if form is _JSON and not self.intact(text, text.endswith("}")):
            return True
        if (
            self.log.cut
            and not match["running_pct"]
            and not self.event_is_whole(text, match["event"])
        ):
            return True
        is_total = (
            self.time_s and not match["time_s"] and self.options.get("summary", "no-csv-summary")
        )
        self.headed |= bool(printed.get("summary") or is_total)
        printed["stddev_pct"] = printed.get("late_stddev_pct") or match["stddev_pct"]
        printed["location"] = self.bulk_text("location", match["location"] or "")
        return self.add_reading(printed)

    def bulk_layout(self) -> LayoutOf | None:
        return self.form.layout if self.form and not self.ended else None

    def resembles(self, text: str) -> bool:
        is_like = self.form and self.form.resembles.match(text)
        return bool(is_like) or (self.log.cut and text[0].isdigit())
