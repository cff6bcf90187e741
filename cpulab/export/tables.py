"""A frame as people read it: rounded, with every digit that a tool printed, and text as text."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from markupsafe import Markup, escape
from tabulate import tabulate

from cpulab.export import pages
from cpulab.files.writing import csv_field
from cpulab.text.appearance import translated_data
from cpulab.text.language import Rewrite, join, phrase
from cpulab.text.numbers import rounded_alike

Table: TypeAlias = pd.DataFrame | pd.Series
Links = Mapping[str, Iterable[str | None]]

MISSING = "–"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|$&~]|(?<!\w)_|_(?!\w)")


def to_csv(table: Table) -> str:
    headings, rows, _ = as_cells(table, for_reading=False)
    lines = (",".join(cell and csv_field(cell) for cell in row) for row in (headings, *rows))
    return "".join((line or '""') + "\n" for line in lines)  # readers skip a blank line


def to_markdown(table: Table, title: str | None = None, note: str = "") -> str:
    heading = f"**{escape_markdown(translated_data(title))}**" if title else ""
    note = escape_markdown(translated_data(note))
    parts = (heading, _tabulated(table, "pipe", escape_markdown), note)
    return "\n\n".join(filter(None, parts)) + "\n"


def to_text(table: Table) -> str:
    return _tabulated(table, "simple", str)


def to_html(
    table: Table, title: str | None = None, note: str = "", *, links: Links | None = None
) -> Markup:
    """An HTML table, with numbers to the right, that needs no style sheet.

    `links` gives, by heading, the address that each cell of a column leads to. A cell that is
    `Markup` stays HTML; pandas keeps those only as dtype `object`.
    """
    headings, rows, numeric = as_cells(table, escape=escape)
    for heading, addresses in (links or {}).items():
        column = list(flattened(table).columns).index(heading)
        for row, address in zip(rows, addresses, strict=True):
            if pd.notna(address) and address:
                row[column] = Markup('<a href="{}">{}</a>').format(address, row[column])
    words = {"title": translated_data(title or ""), "note": translated_data(note)}
    grid = {"headings": headings, "rows": rows, "numeric": numeric}
    return Markup(pages.render(pages.__name__, "table.html", **words, **grid))


def escape_markdown(text: str) -> str:
    """Text that Markdown shows as it is written, on one line."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def flattened(table: Table) -> pd.DataFrame:
    """A frame with one row of headings, and with its index as columns if that names the rows."""
    frame = table.to_frame() if isinstance(table, pd.Series) else table
    levels = frame.columns.names
    headings = [_heading(key if len(levels) > 1 else [key], levels) for key in frame.columns]
    if frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index):
        headings = [phrase(name or "") for name in frame.index.names] + headings
        # reset_index would turn a `Message` into plain text.
        labels = map(frame.index.get_level_values, range(len(frame.index.names)))
        first = [pd.Series(level, dtype=level.dtype) for level in labels]
        frame = pd.concat([*first, frame.reset_index(drop=True)], axis=1)
    return frame.set_axis(pd.Index(headings, dtype=object), axis=1).reset_index(drop=True)


def _heading(parts: Iterable[Any], levels: list[Any]) -> str:
    """A level with a name comes from a pivot, so its headings are data, such as machines' names."""
    named = ((p, level) for p, level in zip(parts, levels, strict=True) if pd.notna(p))
    return join(", ", (str(part) if level else phrase(part) for part, level in named))


def labels(table: Table) -> list[str]:
    """The headings, and the words of the first column, which name the rows."""
    frame = flattened(table)
    first = frame.iloc[:, :1].to_numpy(object).ravel()
    return [*frame.columns, *(cell for cell in first if isinstance(cell, str))]


def _tabulated(table: Table, style: str, escape: Rewrite) -> str:
    headings, rows, numeric = as_cells(table, escape=escape)
    align = ["right" if is_number else "left" for is_number in numeric] if rows else None
    return tabulate(rows, headings, style, disable_numparse=True, colalign=align)


def as_cells(
    table: Table, *, for_reading: bool = True, escape: Rewrite = str
) -> tuple[list[str], list[list[str]], list[bool]]:
    """The headings, the rows as text, and which columns hold numbers.

    `for_reading`, thousands are separated, and words are in the language in use.
    """
    frame = flattened(table)
    cells = frame.astype(object).to_numpy(copy=True)
    is_number = np.vectorize(_is_number, otypes=[bool])(cells)
    is_missing = pd.isna(cells)
    # A transposed table, such as `Dataset.across` gives, has one quantity in each row.
    is_transposed = isinstance(table, pd.DataFrame) and (table.dtypes == "object").all()
    lines, masks = (cells, is_number) if is_transposed else (cells.T, is_number.T)
    for line, numbers in zip(lines, masks, strict=True):
        line[numbers] = rounded_alike(list(line[numbers]), for_reading)
    words = ~is_number & ~is_missing
    translate = translated_data if for_reading else str
    texts = (v if isinstance(v, Markup) else translate(_word(v, for_reading)) for v in cells[words])
    cells[words] = [escape(text) for text in texts]
    cells[is_missing] = MISSING if for_reading else ""
    numeric = is_number.sum(axis=0) >= words.sum(axis=0)
    return [escape(translate(name)) for name in frame.columns], cells.tolist(), numeric.tolist()


def _word(value: object, for_reading: bool) -> str:
    is_answer = for_reading and isinstance(value, bool | np.bool_)
    return phrase("yes" if value else "no") if is_answer else str(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
