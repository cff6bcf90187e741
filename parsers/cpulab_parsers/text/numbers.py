"""Numbers as tools spell them, in any locale."""

import re

from cpulab_parsers.text.patterns import compiled

WHOLE = r"\d{1,18}(?!\d)"  # what fits the tables' integers
DECIMAL = r"\d{1,30}+(?:[.,]\d{1,30}+)?+"  # either decimal mark, no grouping
# As printf's ' flag prints it, loosely; `spelling` checks the groups.
GROUPED = r"\d{1,30}+(?:[.,'’]\d{1,30}+| \d{3}(?!\d)){0,9}+"

_GROUPED = compiled(r"\d{1,4}([.,'’ ])(?:\d{2,4}\1)*\d{3,4}(?:(?!\1)([.,])\d+)?", re.ASCII)
_ENGLISH = compiled(r"\d{1,3}+(?:,\d\d\d)*+(?:\.\d++)?", re.ASCII)
_ONE_MARK = compiled(r"\d+([.,])\d+", re.ASCII)
_EITHER_WAY = compiled(r"\d{1,3}[.,]\d{3}|\d{1,4},\d{4}", re.ASCII)
_UNGROUPED = compiled(r"(?:\d+(?:[.,]\d*)?|[.,]\d+)[eE][-+]?\d\d?|0?[.,]\d+|\d+\.", re.ASCII)
_SIZE = compiled(rf"({DECIMAL})\s?(?:([KMGTkmgt])(i?))?[Bb]?", re.ASCII)
_SECONDS = {"micros": 1e-6, "millis": 1e-3, "secs": 1, "mins": 60}
_SECONDS |= {"us": 1e-6, "ms": 1e-3, "h": 3600, "m": 60, "s": 1}
_TIME_PARTS = compiled(rf"({DECIMAL})\s*({'|'.join(_SECONDS)})", re.ASCII)
OTHER_MARK = {".": ",", ",": "."}


def decimal(text: str) -> float:
    """Read a number that has no grouping, so that a comma can only be its decimal mark."""
    return float(text.replace(",", "."))


def is_ambiguous(text: str) -> bool:
    """Return whether the one mark in a number may be either kind, as in 162.032."""
    return not text.startswith("0") and _EITHER_WAY.fullmatch(text) is not None


def decimal_mark(text: str) -> str | None:
    """Return the decimal mark of the locale that spelled a number, if the number shows it."""
    separator, mark = spelling(text, None) or ("", "")
    return None if is_ambiguous(text) else mark or OTHER_MARK.get(separator)


def spelling(text: str, mark: str | None) -> tuple[str, str] | None:
    """Return a number's digit separator and decimal mark ("" for none), or None if malformed.

    `mark` settles a number that may be read either way; without it the mark is a decimal one.
    """
    if text.isascii() and text.isdigit():
        return "", ""
    if match := _ONE_MARK.fullmatch(text):
        if mark and match[1] != mark and _EITHER_WAY.fullmatch(text):
            return match[1], ""
        return "", match[1]
    match = _GROUPED.fullmatch(text)
    return (match[1], match[2] or "") if match else None


def number(text: str, mark: str | None = None) -> float | None:
    """Return a number without a sign, in any locale's spelling, or None if it is malformed.

    `mark` is the decimal mark, for a number that `is_ambiguous`.
    """
    if mark == "." and _ENGLISH.fullmatch(text):  # by far the most usual
        return float(text.replace(",", ""))
    if _UNGROUPED.fullmatch(text):
        return decimal(text)
    marks = spelling(text, mark)
    return decimal(text.replace(marks[0], "")) if marks else None


def has_decimals(text: str, count: int) -> bool:
    """Return whether text ends in a number with at least so many decimals."""
    whole, _, decimals = text.replace(",", ".").rpartition(".")
    return bool(whole) and decimals.isdigit() and len(decimals) >= count


def size_in_bytes(text: str, base: int = 1024) -> float | None:
    """Return a size such as 32K, 16Kb or 4.5 MiB. `base` is what a K without an i stands for."""
    match = _SIZE.fullmatch(text)
    if not match:
        return None
    power = "KMGT".index(match[2].upper()) + 1 if match[2] else 0
    return decimal(match[1]) * (1024 if match[3] else base) ** power


def duration(text: str, unit: str = "s") -> float | None:
    """Return a time such as 1m3.472s, 1:25:56 or 5.25 millis in `unit`, as a bare number is."""
    if not text[:1].isdigit():
        return None
    if text[-1].isalpha():
        total = sum(decimal(part) * _SECONDS[name] for part, name in _TIME_PARTS.findall(text))
    elif ":" in text:
        total = sum(decimal(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))
    else:
        return decimal(text)
    return round(total / _SECONDS[unit], 9)  # 180 + 12.14 should be 192.14 to the last bit


def milliseconds(text: str) -> float | None:
    """Return a `duration` in milliseconds."""
    return duration(text, "ms")


def mebibytes(text: str) -> float | None:
    """Return a size such as 16 GB in MiB."""
    size = size_in_bytes(text)
    return None if size is None else size / 2**20


def whole(text: str | None) -> int | None:
    """Read a whole number; None for anything else."""
    if text and text.isascii() and text.isdigit() and len(text) <= 18:
        return int(text)
    return None
