"""The lines that sysbench prints under --report-interval.

[ 2s ] thds: 16 tps: 1012.86 qps: 20333.18 (r/w/o: 14240.02/4061.44/2031.72) lat (ms,95%): ...
[  10s] threads: 8, tps: 8619.52, reads: 120788.86, writes: 34486.07, response time: 9.1ms ...
"""

import re

from cpulab_parsers.text.numbers import DECIMAL
from cpulab_parsers.tools.run import BINDING, INTEGER, REAL, pattern

COLUMNS = {
    "time_s": REAL,
    "threads": INTEGER,
    "events_per_s": REAL,
    "tps": REAL,
    "qps": REAL,
    "reads_per_s": REAL,
    "writes_per_s": REAL,
    "mib_per_s": REAL,
    "percentile": REAL,
    "latency_percentile_ms": REAL,
    "errors_per_s": REAL,
    "read_mib_per_s": REAL,
    "written_mib_per_s": REAL,
}
TABLE = BINDING | COLUMNS
START = r"\[\s*+\d++(?:\.\d++)?s\s*+\]\s*+(?:thds:|threads:|reads:|[\d.,]++\s++Mi?B/s)"
CHECKPOINT = pattern(r"\[\s*+\d++s\s*+\] Checkpoint report:")  # heads a summary in mid-run
QUEUE = pattern(r"\[[^\]]{1,20}\] queue length: ")  # follows each interval under --rate


def _form(template: str) -> re.Pattern[str]:
    """Compile a line's form, in which `<column>` is a number and a space is any gap."""

    def number(name: re.Match[str]) -> str:
        digits = r"\d{1,9}" if COLUMNS[name[1]] == INTEGER else DECIMAL
        return f"(?P<{name[1]}>{digits})"

    return pattern(re.sub(r"(?<!P)<(\w+)>", number, template).replace(" ", r"\s*+"))


_TIME = r"\[ <time_s>s \] "
_LATENCY = r"lat(?:ency)? \(ms,<percentile>%\): <latency_percentile_ms>"
_OLD_LATENCY = r"response time: <latency_percentile_ms>(?P<unit>[mu]?s) \(<percentile>%\)"
_REST = r"(?![\d.])"
_FILE_RATES = (
    r"reads: <read_mib_per_s> Mi?B/s writes: <written_mib_per_s> Mi?B/s fsyncs: [\d.,]++/s "
)
_FORMS = [
    _form(_TIME + template)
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
_CSV = pattern(
    _form(
        r"<time_s>,<threads>,<tps>,<qps>,<reads_per_s>,<writes_per_s>,[\d.]++,"
        r"<latency_percentile_ms>,<errors_per_s>,[\d.]++$"
    ).pattern.replace("[.,]", r"\.")
)

# The report_json hook prints an object for each interval, a key a line.
JSON_START = r'"time":\s++\d++,$'
JSON_PAIR = pattern(r'"(\w++)":\s*+(\d{1,9}+(?:\.\d++)?)\s*+(,?)$')
JSON_COLUMNS = {
    "time": "time_s",
    "threads": "threads",
    "tps": "tps",
    "total": "qps",
    "reads": "reads_per_s",
    "writes": "writes_per_s",
    "latency": "latency_percentile_ms",
    "errors": "errors_per_s",
}


def match(text: str) -> re.Match[str] | None:
    """Match an interval line; the groups are named after COLUMNS, beside the latency's `unit`."""
    if not text.startswith("["):
        return _CSV.match(text)
    for form in _FORMS:
        if found := form.match(text):
            return found
    return None
