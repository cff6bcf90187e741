"""A frame as people read it: rounded, with every digit that a tool printed, and text as text."""

import csv
import html
import io
import math
import re
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from cpulab.files.writing import guard_formula
from cpulab.text.appearance import translated
from cpulab.text.language import join
from cpulab.text.numbers import rounded_alike

MISSING = "–"
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|$&~]|(?<!\w)_|_(?!\w)")


def to_csv(table: pd.DataFrame | pd.Series) -> str:
    headings, rows, _ = as_cells(table, grouped=False, missing="", escape=guard_formula)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([headings, *rows])
    return text.getvalue()


def to_markdown(table: pd.DataFrame | pd.Series, title: str | None = None, note: str = "") -> str:
    heading = f"**{escape_markdown(translated(title))}**" if title else ""
    note = escape_markdown(translated(note))
    parts = (heading, _tabulated(table, "pipe", escape_markdown), note)
    return "\n\n".join(filter(None, parts)) + "\n"


def to_text(table: pd.DataFrame | pd.Series) -> str:
    return _tabulated(table, "simple", str)


def to_html(table: pd.DataFrame | pd.Series, title: str | None = None, note: str = "") -> str:
    """An HTML table, with numbers to the right. The classes keep MathJax off any `$`."""
    headings, rows, numeric = as_cells(table, escape=html.escape)
    styles = [
        "" if is_number else _text_style(max((len(row[n]) for row in rows), default=0))
        for n, is_number in enumerate(numeric)
    ]

    def line(tag: str, cells: list[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return "<tr>" + "".join(f"<{tag}{style}>{cell}</{tag}>" for style, cell in pairs) + "</tr>"

    return "\n".join(
        [
            '<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">',
            *([f"<p><strong>{html.escape(translated(title))}</strong></p>"] if title else []),
            '<table class="dataframe" style="margin-left:0;table-layout:auto">',
            f"<thead>{line('th', headings)}</thead><tbody>",
            *(line("td", row) for row in rows),
            "</tbody></table>",
            *([f"<p><small>{html.escape(translated(note))}</small></p>"] if note else []),
            "</div>",
        ]
    )


def _text_style(longest: int) -> str:
    """A browser squeezes text to its longest word to fit a wide table; keep it readable."""
    return f' style="text-align:left;min-width:{min(longest // 2, 12)}em"'


def escape_markdown(text: str) -> str:
    """Text that Markdown shows as it is written, on one line."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def flattened(table: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A frame with one row of headings, and with its index as columns if that names the rows."""
    frame = table.to_frame() if isinstance(table, pd.Series) else table
    if isinstance(frame.columns, pd.MultiIndex):
        parts = ((str(p) for p in heading if pd.notna(p) and p != "") for heading in frame.columns)
        frame = frame.set_axis([join(", ", heading) for heading in parts], axis=1)
    frame = frame.set_axis([str(heading) for heading in frame.columns], axis=1)
    if frame.index.name is None and pd.api.types.is_integer_dtype(frame.index):
        return frame.reset_index(drop=True)
    names = [name or "" for name in frame.index.names]
    return frame.reset_index(names=names, allow_duplicates=True)


def labels(table: pd.DataFrame | pd.Series) -> list[str]:
    """The headings, and the words of the first column, which name the rows."""
    frame = flattened(table)
    first = frame.iloc[:, :1].to_numpy(object).ravel()
    return [*frame.columns, *(cell for cell in first if isinstance(cell, str))]


def _tabulated(table: pd.DataFrame | pd.Series, style: str, escape: Callable[[str], str]) -> str:
    headings, rows, numeric = as_cells(table, escape=escape)
    align = ["right" if is_number else "left" for is_number in numeric] if rows else None
    return tabulate(rows, headings, style, disable_numparse=True, colalign=align)


def as_cells(
    table: pd.DataFrame | pd.Series,
    *,
    grouped: bool = True,
    missing: str = MISSING,
    escape: Callable[[str], str] = str,
) -> tuple[list[str], list[list[str]], list[bool]]:
    """The headings, the rows as text, and which columns hold numbers.

    `grouped` is for people: thousands are separated, and words are in the language in use.
    """
    frame = flattened(table)
    cells = frame.astype(object).to_numpy(copy=True)
    is_number = np.vectorize(_is_number, otypes=[bool])(cells)
    is_missing = pd.isna(cells)
    # A table turned on its side, as `Dataset.across` turns it, has one quantity in each row.
    on_its_side = isinstance(table, pd.DataFrame) and (table.dtypes == "object").all()
    for line, numbers in zip(
        *((cells, is_number) if on_its_side else (cells.T, is_number.T)), strict=True
    ):
        line[numbers] = rounded_alike(list(line[numbers]), grouped)
    words = ~is_number & ~is_missing
    say = translated if grouped else str
    cells[words] = [escape(say(_word(value, grouped))) for value in cells[words]]
    cells[is_missing] = missing
    numeric = is_number.sum(axis=0) >= words.sum(axis=0)
    return [escape(say(name)) for name in frame.columns], cells.tolist(), numeric.tolist()


def _word(value: object, for_reading: bool) -> str:
    if for_reading and isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    return str(value)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
