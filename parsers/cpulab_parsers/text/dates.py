"""Dates as `date`, `script` and loggers print them, turned into ISO text.

The time is that of the log's own clock. Its zone is left out, since most logs do not give one.
"""

from collections.abc import Sequence
from datetime import datetime

from cpulab_parsers.text.cache import cached_by_line
from cpulab_parsers.text.patterns import compiled

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}+"
_YEAR, _DAY = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?+)"
_CLOCK = r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))?+(?: (?P<half>[AP]M))?+"
_FORMS = [
    compiled(rf"(?<!\d){form}")
    for form in (
        rf"{_YEAR}[-/年] ?(?P<month>\d\d?)[-/月] ?{_DAY}(?:日(?: ?星期.)?)?(?:[T _]++{_CLOCK})?",
        rf"{_MONTH} ++{_DAY} {_CLOCK}(?: \S++)? {_YEAR}",
        rf"{_DAY} {_MONTH},? {_YEAR}(?:,? {_CLOCK})?",
        rf"{_MONTH} ++{_DAY},? {_YEAR}(?:,? {_CLOCK})?",
    )
]
# What may stand before the date of a run. That of a build, a release or a login is another matter.
_ANNOUNCES = compiled(
    r"(?i:[-=*#>\[ ]*+(?:(?:.{0,200}?\b)?(?:start(?:ed|ing)?|beg[ai]n|(?:run|test)(?=[ :_]))"
    r"[\w #/]{0,20}?|(?:current )?(?:date|time)(?:stamp|/?time)?|now)?[-:=,(\[* ]*+"
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+,? )?)"
)
_STAMP = compiled(
    r"(?:[^\t]{1,99}\t[^\t]{1,99}\t)?[> \t\[]{0,9}+(?:[A-Z][a-z]{2} )?"  # as in cleaning.py
    r"(\d{4}[-/]\d\d[-/]\d\d[T _]\d\d:\d\d:\d\d)"
)
_ANY_STAMP = compiled(r":\d\d:\d\d")
_ANY_YEAR = compiled(r"(?:19|20)\d\d")
_MAX_LINE = 300


def is_announced(text: str) -> bool:
    """Return whether a line says when something was run."""
    before, date = _find(text) if len(text) < _MAX_LINE else ("", None)
    return bool(date and _ANNOUNCES.fullmatch(before))


@cached_by_line
def date_in(text: str) -> str | None:
    """Return the first date in some text."""
    return _find(text)[1]


def _find(text: str) -> tuple[str, str | None]:
    """Return the text before a date, and the date."""
    forms = _FORMS if _ANY_YEAR.search(text) else ()
    match = next(filter(None, (form.search(text) for form in forms)), None)
    if not match:
        return text, None
    month = _MONTHS.index(match["month"]) + 1 if match["month"].isalpha() else int(match["month"])
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "PM")
    try:
        moment = datetime(int(match["year"]), month, int(match["day"]), hour, minute, second)
    except ValueError:
        return text, None
    return text[: match.start()], (moment if match["hour"] else moment.date()).isoformat()


def stamps(block: str, numbers: Sequence[int]) -> list[tuple[int, str]]:
    """Return the numbers of the lines that begin with a date and a time, and those stamps."""
    matches = map(_STAMP.match, block.split("\n")) if _ANY_STAMP.search(block) else ()
    return [(number, match[1]) for number, match in zip(numbers, matches, strict=False) if match]
