"""Dates as people write them in a file's name or a cell."""

import re
from contextlib import suppress
from datetime import datetime

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*"
_YEAR, _ANY, _GAP = r"20[0-4]\d", r"[0-3]?\d", "[-_./ ]"
_FORMS = (
    rf"{_YEAR}{_GAP}[01]?\d{_GAP}{_ANY}",
    rf"{_YEAR}(?:0[1-9]|1[0-2])[0-3]\d",
    rf"{_ANY}{_GAP}{_ANY}{_GAP}{_YEAR}",
    rf"[0-3]\d[0-3]\d{_YEAR}",
    rf"{_ANY}{_GAP}?{_MONTH}{_GAP}?{_YEAR}",
    rf"{_MONTH}{_GAP}?{_ANY},?{_GAP}{_YEAR}",
)
_TIME = r"[-_.T ]?(?:(?:[01]\d|2[0-3])[-_.:h]?|\d:)[0-5]\d(?:[-_.:m]?[0-5]\d)?Z?"
DATE = rf"(?<!\d)((?:{'|'.join(_FORMS)}))({_TIME})?(?!\d)"

_DATE = re.compile(DATE, re.IGNORECASE)
_HAS_YEAR = re.compile(_YEAR)  # which is far quicker to rule out


def date_in(text: str) -> str | None:
    """The last date in the text, in ISO form with any time, or None where it is ambiguous."""
    if not (found := _HAS_YEAR.search(text) and _DATE.findall(text)):
        return None
    date, time = found[-1]
    parts = re.findall(r"\d+|[a-z]+", date.casefold())
    if date.isdigit():
        is_year_first = re.fullmatch(_FORMS[1], date)
        parts = re.findall(r"^\d{4}|\d\d" if is_year_first else r"\d{4}$|\d\d", date)
    numbers = [int(part) if part.isdigit() else MONTHS.index(part[:3]) + 1 for part in parts]
    if len(parts[0]) == 4 and parts[0].isdigit():
        year, month, day = numbers
    elif parts[0].isalpha() or numbers[1] > 12:
        month, day, year = numbers
    elif parts[1].isalpha() or numbers[0] > 12 or numbers[0] == numbers[1]:
        day, month, year = numbers
    else:
        return None  # 03/04/2026 is in March or in April
    hour, minute, second = [*map(int, re.findall(r"\d\d?", time)), 0, 0, 0][:3]
    with suppress(ValueError):
        moment = datetime(year, month, day, hour, minute, second)
        return (moment if time else moment.date()).isoformat()
    return None
