"""The tables as a workbook: numbers as numbers, and text that is never a formula or a link."""

import io
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter

from cpulab.report.blocks import Table

_WIDEST = 70
_MAX_TEXT = 32_767  # Excel's limit
_UNDATED = datetime(1980, 1, 1, tzinfo=UTC)  # so that the same logs give the same bytes


def write(path: Path, tables: Sequence[Table]) -> None:
    """One sheet a table, named as its CSV file is, and a last one that says what each holds."""
    contents = pd.DataFrame(
        [(table.name, table.title, table.note) for table in tables],
        columns=["Sheet", "Holds", "Note"],
    )
    content = io.BytesIO()  # xlsxwriter would wrap a full disk in an error of its own
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        book.set_properties({"title": "cpulab report", "created": _UNDATED})
        formats = {
            "heading": book.add_format({"bold": True, "bottom": 1, "bg_color": "#F0F2F5"}),
            "large": book.add_format({"num_format": "#,##0"}),
            "small": book.add_format({"num_format": "0.0##"}),
        }
        for table in [*tables, Table("contents", "", contents)]:
            _fill(book.add_worksheet(table.name), table.frame, formats)
    path.write_bytes(content.getvalue())


def _fill(sheet: Any, frame: pd.DataFrame, formats: dict[str, Any]) -> None:
    for column, (heading, cells) in enumerate(frame.items()):
        sheet.write_string(0, column, str(heading), formats["heading"])
        widths = [
            _write_cell(sheet, row, column, value, formats)
            for row, value in enumerate(cells.tolist(), 1)
        ]
        # The filter's button covers the end of a heading.
        sheet.set_column(column, column, min(max([len(str(heading)) + 2, *widths]) + 2, _WIDEST))
    sheet.freeze_panes(1, 0)
    if len(frame):
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[str, Any]) -> int:
    """Write one value as what it is, and return about how many characters it takes."""
    if pd.isna(value) or value == "":
        return 0
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
        return len("FALSE")
    if isinstance(value, Real) and math.isfinite(value):
        size = abs(float(value))
        is_plain = size < 0.01 or (size < 10_000 and size.is_integer())
        style = None if is_plain else formats["large" if size >= 1000 else "small"]
        sheet.write_number(row, column, value, style)
        return len(f"{size:,.0f}") + 4
    text = str(value)[:_MAX_TEXT]
    sheet.write_string(row, column, text)
    start = text[:_WIDEST]
    return 2 * len(start) - len(start.encode("ascii", "ignore"))  # others take two places
