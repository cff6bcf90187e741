"""`perf stat -x SEP`: fields parted by any string, with no heading and no quoting.

[time,] [location, [cpus,]] value, unit, event, [cgroup,] [deviation%,] run time, running%, ...
"""

import re
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from cpulab_parsers.shell.options import parse_options
from cpulab_parsers.shell.words import Words
from cpulab_parsers.text.numbers import decimal
from cpulab_parsers.tools.perf import report
from cpulab_parsers.tools.perf.report import AGGREGATE, CPU, STATUS, TIME, UNIT, PerfRun
from cpulab_parsers.tools.run import Layout, Log, Role, pattern, spans_of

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
    if spaces:
        unit = rf"(?:(?P<unit>{UNIT}){sep})?"
        end = share + late_deviation + last_sep
    elif with_share:
        unit = rf"(?P<unit>{UNIT}|[A-Za-z][\w/]*+(?={sep}[A-Za-z])|){sep}"
        end = share + late_deviation + last_sep
    else:  # before 4.1, and before 3.14 there is no unit either
        unit = rf"(?:(?P<unit>{UNIT}|){sep})?"
        end = "(?P<running_pct>)(?P<late_stddev_pct>)$"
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
    command = log.shell.command if log.shell.runs_program(PerfSeparated) else None
    asked = _separators_asked(tuple(command.programs)) if command else []
    seen = [match[1] for match in _AROUND_RUN_TIME.finditer(text[:1000]) if match[1].strip(" ")]
    for separator in dict.fromkeys([*asked, *seen[:_MAX_TRIED], " "]):
        match = _form(separator, True).reading.match(text)
        if match and (command or _is_evident(match, separator)):
            return _form(separator, True)
    for separator in (*asked, *_USUAL_SEPARATORS):
        if separator not in text or separator == " ":
            continue
        match = _form(separator, False).reading.match(text)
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


class PerfSeparated(PerfRun):
    """The lines from one invocation, all in the form of its first."""

    START = r"\d|<not |CPU-?\d|[SN]-?\d|summary|\S.{0,62}?-\d++ ?[^\w ]"

    @classmethod
    def opens(cls, text: str, log: Log) -> bool:
        return _detect(text, log) is not None

    def begin(self) -> None:
        super().begin()
        self.form: Form | None = None

    def feed(self, text: str) -> bool:
        self.form = self.form or _detect(text, self.log)
        self.notice_restart(text)
        if self.form is None or self.ended:
            return False
        match = self.form.reading.match(text)
        if not match:
            return bool(self.form.metrics.match(text)) or (self.log.cut and self.garbled(text))
        time, summary, location, _, value, status, unit, event, cgroup, stddev, running, late = (
            match.groups()
        )
        if self.log.cut and not running and not self.event_is_whole(text, event):
            return True
        if summary or (self.time_s and not time and self.options.get("no-csv-summary")):
            self.headed = True
        shares = (running, stddev or late)
        return self.add_reading(event, value, unit, status, *shares, time, location, cgroup)

    def bulk_form(self) -> Hashable | None:
        return super().bulk_form() and self.form

    def layout(self, shape: str) -> Layout | None:
        if self.form is None:
            return None
        if match := self.form.reading.match(shape):
            spans = spans_of(match, late_stddev_pct="stddev_pct")
            twice = match["stddev_pct"] and match["late_stddev_pct"]
            return Layout(Role.ROW, spans) if match["time_s"] and not twice else None
        return Layout(Role.NOTHING, {}) if self.form.metrics.match(shape) else None

    def resembles(self, text: str) -> bool:
        return bool(
            self.form and (self.form.resembles.match(text) or (self.log.cut and text[0].isdigit()))
        )
