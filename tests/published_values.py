"""Which values of a published table appear in the figures and tables that claim to cover it.

Values are compared, not headings, so a notebook may rename, sort and pivot a table as it likes.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pandas as pd

from cpulab.files.bundled import bundled
from cpulab.text import numbers

# Remarks on a row, its number, and places on an axis that a figure gives in units of its own.
_NOT_VALUES = re.compile(r"as_printed|note|uncertainty|reading|strategy|elapsed_s|size_(bytes|mb)")
# Numbers that say which set-up a row is. They may stand once, in a heading or in the caption.
_SET_UP = re.compile(
    r"(\w+_)?(cores?|threads|nodes?|sockets?|cpus?|ghz|processes|copies|warehouses)"
    r"|size_mib|block_bytes|duration_s|instance|threads_per_node"
)
# Words that are a row's value. Other words are labels, which a notebook rewrites for its reader.
_VALUES_IN_WORDS = {"text", "value", "vendor", "implementer_id", "core_ids", "cpus"}
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")


class Value(NamedTuple):
    row: int
    column: str
    text: str


class Shown(NamedTuple):
    """What a figure or a table holds: the cells of its CSV, and its caption."""

    csv: str
    caption: str


@cache
def published_values(table: str) -> list[Value]:
    """Every value of a table, by its file's name, that a reproduction must show."""
    frame = pd.read_csv(bundled("data/raw/tables") / table, dtype="str")
    return [
        Value(row, column, text)
        for column in frame.columns
        if not _NOT_VALUES.fullmatch(column)
        for row, text in enumerate(frame[column])
        if pd.notna(text) and (_is_number(text) or column in _VALUES_IN_WORDS)
    ]


def missing_values(table: str, exhibits: Iterable[Shown]) -> list[Value]:
    """The published values that none of these exhibits shows.

    A result must appear as often as its column has it, so that one row cannot stand in for another.
    """
    cells, captions = [], []
    for exhibit in exhibits:
        cells += [cell for row in csv.reader(exhibit.csv.splitlines()) for cell in row]
        captions.append(re.sub(r"(?i)\bone\b", "1", exhibit.caption))
    results, anywhere = _numbers(cells), _numbers([*cells, *captions])
    words = _letters(" ".join([*cells, *captions]))
    needed: Counter[tuple[str, float]] = Counter()
    missing = []
    for value in published_values(table):
        if not _is_number(value.text):
            found = _letters(value.text) in words
        elif _SET_UP.fullmatch(value.column) or float(value.text) == 0:
            found = _times_shown(abs(float(value.text)), anywhere) > 0
        else:
            number = abs(float(value.text))
            needed[value.column, number] += 1
            found = _times_shown(number, results) >= needed[value.column, number]
        if not found:
            missing.append(value)
    return missing


def _times_shown(number: float, shown: Counter[float]) -> int:
    """How often a number appears, whole or rounded to no fewer than three digits."""
    return sum(
        shown[form] for form in {number, *(numbers.rounded(number, n) for n in range(3, 13))}
    )


def _numbers(texts: Iterable[str]) -> Counter[float]:
    return Counter(float(n.replace(",", "")) for text in texts for n in _NUMBER.findall(text))


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", text))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
