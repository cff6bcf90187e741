"""The lines that sysbench prints under --report-interval.

[ 2s ] thds: 16 tps: 1012.86 qps: 20333.18 (r/w/o: 14240.02/4061.44/2031.72) lat (ms,95%): ...
[  10s] threads: 8, tps: 8619.52, reads: 120788.86, writes: 34486.07, response time: 9.1ms ...
"""

import re
from collections.abc import Hashable
from typing import Any

from cpulab_parsers.text.numbers import DECIMAL, decimal, has_decimals, milliseconds
from cpulab_parsers.tools.run import Layout, Role, pattern, spans_of
from cpulab_parsers.tools.summary import Summary, form

BRACKETED = r"\[\s*+\d++(?:\.\d++)?s\s*+\]\s*+(?:thds:|threads:|reads:|[\d.,]++\s++Mi?B/s)"
_CHECKPOINT = pattern(r"\[\s*+\d++s\s*+\] Checkpoint report:")  # heads a summary in mid-run
_QUEUE = pattern(r"\[[^\]]{1,20}\] queue length: ")  # follows each interval under --rate
START = rf'{BRACKETED}|{_CHECKPOINT.pattern}|"time":\s++\d++,$|\d++,\d++(?:,\d++\.\d\d){{8}}$'


def _digits(column: str) -> str:
    """Return the expression for a column's number, in plain digits as the fast path needs."""
    return r"\d{1,9}" if column == "threads" else DECIMAL


_TIME = r"\[ <time_s>s \] "
_LATENCY = r"lat(?:ency)? \(ms,<percentile>%\): <latency_percentile_ms>"
_OLD_LATENCY = r"response time: <latency_percentile_ms>(?P<unit>[mu]?s) \(<percentile>%\)"
_REST = r"(?![\d.])"
_FILE_RATES = (
    r"reads: <read_mib_per_s> Mi?B/s writes: <written_mib_per_s> Mi?B/s fsyncs: [\d.,]++/s "
)
_FORMS = [
    form(_TIME + template, _digits)
    for template in (
        r"thds: <threads> tps: <tps> qps: <qps> \(r/w/o: <reads_per_s>/<writes_per_s>/[\d.,]++\) "
        rf"{_LATENCY}(?: lat[^:]{{1,20}}: [\d.]++)*+(?: err/s:? <errors_per_s>{_REST}|$)",
        rf"thds: <threads> eps: <events_per_s> {_LATENCY}{_REST}",
        r"threads: <threads>,? tps: <tps>,? reads(?:/s)?: <reads_per_s>,? "
        rf"writes(?:/s)?: <writes_per_s>,? {_OLD_LATENCY}(?:,? errors(?:/s)?: <errors_per_s>)?",
        r"<mib_per_s> Mi?B/sec",
        _FILE_RATES + _LATENCY + _REST,
        _FILE_RATES + _OLD_LATENCY,
    )
]
# sysbench-tpcc's report_csv, in which a comma is never a decimal mark.
_CSV = form(
    r"<time_s>,<threads>,<tps>,<qps>,<reads_per_s>,<writes_per_s>,[\d.]++,"
    r"<latency_percentile_ms>,<errors_per_s>,[\d.]++$",
    lambda column: _digits(column).replace("[.,]", r"\."),
)
_CSV_COMMAS = 9

# The report_json hook prints an object for each interval, a key a line.
_JSON_PAIR = pattern(r'"(\w++)":\s*+(\d{1,9}+(?:\.\d++)?)\s*+(,?)$')
_JSON_COLUMNS = {"time": "time_s", "threads": "threads", "tps": "tps", "total": "qps"}
_JSON_COLUMNS |= {name: f"{name}_per_s" for name in ("reads", "writes", "errors")}
_JSON_COLUMNS |= {"latency": "latency_percentile_ms"}


def _match(text: str) -> re.Match[str] | None:
    if not text.startswith("["):
        return _CSV.match(text)
    for line in _FORMS:
        if found := line.match(text):
            return found
    return None


class Intervals(Summary):
    """The part of sysbench's grammar that reads what comes between its settings and summary."""

    BULK_TABLE = "sysbench_intervals"

    def begin(self) -> None:
        super().begin()
        self.json_row: dict[str, Any] = {}
        self.at_checkpoint = False

    def feed(self, text: str) -> bool:
        if text[0] == '"':
            return not self.result_lines and self._read_json(text)
        if not (text[0] == "[" or (text[0].isdigit() and text.count(",") == _CSV_COMMAS)):
            return super().feed(text)
        if match := _match(text):
            return not self.result_lines and self._read_interval(match)
        if not _CHECKPOINT.match(text):
            return bool(_QUEUE.match(text)) or self.garbled(text)
        if not self.result_lines:
            self.at_checkpoint = True
            message = "sysbench resets its counts and latencies here, but not its total time"
            self.warn("checkpoint", f"{message}; the reports are parts of one run")
        return not self.result_lines

    def _read_interval(self, match: re.Match[str]) -> bool:
        text, printed = match.string, match.groupdict()
        time_s = decimal(printed["time_s"])
        if self.time_s is not None and time_s < self.time_s:
            return False
        self.time_s, self.last_row = time_s, self.log.line
        decimals = 3 if "read_mib_per_s" in printed else 2  # of the latency
        if self.log.cut and not self.intact(text, text[-1] in ")c" or has_decimals(text, decimals)):
            return True
        unit = printed.pop("unit", None)
        row: dict[str, Any] = {name: decimal(number) for name, number in printed.items() if number}
        if "threads" in row:
            row["threads"] = int(row["threads"])
        if row.get("percentile") == 0:  # --percentile=0 measures none, and prints 0.00
            del row["percentile"], row["latency_percentile_ms"]
        elif unit:
            row["latency_percentile_ms"] = milliseconds(printed["latency_percentile_ms"] + unit)
        self.add_named(self.BULK_TABLE, self.log.line, row)
        return True

    def _read_json(self, text: str) -> bool:
        pair, row = _JSON_PAIR.match(text), self.json_row
        if not pair or not (row or pair[1] == "time"):
            return False
        column, number = _JSON_COLUMNS.get(pair[1]), float(pair[2])
        if column == "time_s":
            if self.time_s is not None and number < self.time_s:
                return False
            self.time_s = number
            self.json_row = row = {"line": self.log.line}
        if column and self.intact(text, bool(pair[3])):
            row[column] = int(number) if column == "threads" else number
        if column == "errors_per_s":  # the last that has a column
            self.add_named(self.BULK_TABLE, row["line"], row)
            row.clear()
        return True

    def bulk_form(self) -> Hashable | None:
        return Intervals if self.last_row and not self.result_lines else None

    def layout(self, shape: str) -> Layout | None:
        if match := _match(shape):
            in_ms = match.groupdict().get("unit", "ms") == "ms"
            may_be_off = match.groupdict().get("percentile") == "0"  # a shape's digits are all 0
            return Layout(Role.ROW, spans_of(match)) if in_ms and not may_be_off else None
        return Layout(Role.NOTHING, {}) if _QUEUE.match(shape) else None
