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
from xlsxwriter.utility import xl_rowcol_to_cell

from cpulab.report.blocks import Table

_WIDEST = 500  # pixels, of a column
_MAX_CELLS = 100_000  # of a large fleet's sheet; more would take longer than the whole page
_UNDATED = datetime(1980, 1, 1, tzinfo=UTC)  # so that the same logs give the same bytes

_DEMAND = ["target", "headroom_pct"]
_FORMULAS = {
    "servers": "=IF(N({target})>0,MAX(ROUNDUP(ROUND("
    '{target}/({throughput}*(1-N({headroom_pct})/100)),9),0),1),"")',
    "cost": '=IF(N({servers})*N({price})>0,{servers}*{price},"")',
    "per_price": '=IF(N({price})>0,{throughput}/{price},"")',
}


def write(path: Path, tables: Sequence[Table], is_large: bool) -> None:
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
            "input": book.add_format({"bg_color": "#FFF4C2", "font_color": "#0000FF"}),
        }
        for table in [*tables, Table("contents", "", contents)]:
            sheet, frame = book.add_worksheet(table.name), table.frame
            if is_large and frame.size > _MAX_CELLS:
                note = f"Its {len(frame):,} rows are in tables/{table.name}.csv."
                frame = pd.DataFrame({"Note": [note]})
            _fill(sheet, frame, formats)
            if table.name == "sizing" and "servers" in frame:
                _add_formulas(sheet, frame, formats)
    path.write_bytes(content.getvalue())


def _fill(sheet: Any, frame: pd.DataFrame, formats: dict[str, Any]) -> None:
    for column, (heading, cells) in enumerate(frame.items()):
        sheet.write_string(0, column, str(heading), formats["heading"])
        for row, value in enumerate(cells.tolist(), 1):
            if isinstance(value, Real) and math.isfinite(value):
                size = abs(float(value))
                is_plain = size < 0.01 or (size < 10_000 and size.is_integer())
                style = formats["large" if size >= 1000 else "small"]
                sheet.write(row, column, value, None if is_plain else style)
            elif pd.notna(value) and value != "":
                sheet.write_string(row, column, str(value))
    sheet.freeze_panes(1, 0)
    if len(frame):
        sheet.autofilter(0, 0, len(frame), len(frame.columns) - 1)
    sheet.autofit(_WIDEST)


def _add_formulas(sheet: Any, sizing: pd.DataFrame, formats: dict[str, Any]) -> None:
    """Make servers and cost follow the shaded cells: the prices, the target and the headroom."""
    place = {name: column for column, name in enumerate(sizing.columns)}
    for row, size in enumerate(sizing.itertuples(index=False), 1):
        cell = {name: xl_rowcol_to_cell(row, column) for name, column in place.items()}
        formulas = dict(_FORMULAS) if size.shows_capacity else {}
        inputs = ["price"]
        if row == 1:
            inputs += _DEMAND
        elif size.unit == sizing["unit"].iloc[0]:
            firsts = {name: xl_rowcol_to_cell(1, place[name], True, True) for name in _DEMAND}
            formulas |= {name: f'=IF({first}="","",{first})' for name, first in firsts.items()}
        for name in (*inputs, *formulas):
            value = "" if pd.isna(getattr(size, name)) else getattr(size, name)
            if name in inputs:
                sheet.write(row, place[name], value, formats["input"])
            else:
                sheet.write_formula(row, place[name], formulas[name].format(**cell), None, value)
