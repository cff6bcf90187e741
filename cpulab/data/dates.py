"""Dates as people write them in a file's name or a cell."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_SEPARATORS = "-_./ "
_YEAR, _ANY, _GAP = r"20[0-4]\d", r"[0-3]?\d", f"[{_SEPARATORS}]"
# A year that ends a date, and does not begin the next as in pg_15_8_20261101 or 15_8_2026-11-01.
_LAST_YEAR = rf"(?!{_YEAR}\d|(?<=_){_YEAR}-\d\d-){_YEAR}"
_FORMS = (
    rf"{_YEAR}{_GAP}[01]?\d{_GAP}{_ANY}",
    rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d",
    rf"[0-3]\d[0-3]\d{_YEAR}",
    # With one separator, or 8.0.21-2020-07-20 would be the 21st of month 0.
    *(f"{_ANY}[{gap}]{_ANY}[{gap}]{_LAST_YEAR}" for gap in _SEPARATORS),
    rf"{_ANY}{_GAP}?{_MONTH}{_GAP}?{_LAST_YEAR}",
    rf"{_MONTH}{_GAP}?{_ANY},?{_GAP}{_LAST_YEAR}",
)
_TIME = r"[-_.T ]?(?:(?:[01]\d|2[0-3])[-_.:h]?|\d:)[0-5]\d(?:[-_.:m]?[0-5]\d)?Z?"
DATE = rf"(?<!\d)((?:{'|'.join(_FORMS)}))({_TIME})?(?!\d)"

_DATE = re.compile(DATE, re.IGNORECASE)
_HAS_YEAR = re.compile(_YEAR)  # which is far quicker to rule out


def date_in(text: str) -> str | None:
    """The last date in the text, in ISO form with any time, or None where it is ambiguous."""
    if not (dates := _HAS_YEAR.search(text) and _DATE.findall(text)):
        return None
    date, time = dates[-1]
    parts = re.findall(r"\d+|[A-Za-z]+", date)
    plain, days = "".join(part.zfill(2) if part.isdigit() else part[:3] for part in parts), set()
    for order in ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%d%b%Y", "%b%d%Y"):
        with suppress(ValueError):
            days.add(datetime.strptime(plain, order))
    days = {day for day in days if _HAS_YEAR.fullmatch(str(day.year))}
    if len(days) != 1:
        return None  # 03/04/2026 is in March or in April
    hour, minute, second = [*map(int, re.findall(r"\d\d?", time)), 0, 0, 0][:3]
    moment = days.pop() + timedelta(hours=hour, minutes=minute, seconds=second)
    return (moment if time else moment.date()).isoformat()
