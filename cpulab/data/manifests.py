"""`logs.csv`, `machines.csv` and `tables.csv`, read as people save them from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pandas as pd

from cpulab.files.writing import unguard_formula
from cpulab.parsers import LogError
from cpulab.parsers.text import cpulists
from cpulab.parsers.text.decoding import text_blocks

LOG_COLUMNS = ("path", "machine", "config", "cpus", "mem_nodes", "same_as")
MACHINE_COLUMNS = ("id", "display_name", "nominal_ghz", "issue_width", "price")
_MACHINE_NUMBERS = ("nominal_ghz", "issue_width", "price")
_NO_VALUE = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "none", "nan"}


def read_logs(path: Path) -> pd.DataFrame:
    """One row a log, with every column of `LOG_COLUMNS` and any others, all as text."""
    rows = _read_rows(path, required=("path", "machine"), known=LOG_COLUMNS)
    _convert(path, rows, {"path": _posix, "same_as": _posix})
    _convert(path, rows, {"cpus": _cpu_list, "mem_nodes": _cpu_list})
    _refuse_repeats(path, rows["path"])
    counted = set(rows.loc[rows["same_as"].isna(), "path"])
    for line, original in rows["same_as"].dropna().items():
        if original not in counted:
            raise LogError(f"{path}:{line}: same_as is {original!r}, which is not a counted log")
    return rows.astype("str").reset_index(drop=True)


def read_machines(path: Path) -> pd.DataFrame:
    """One row a machine, with every column of `MACHINE_COLUMNS` and any others."""
    rows = _read_rows(path, required=("id",), known=MACHINE_COLUMNS)
    _refuse_repeats(path, rows["id"])
    # Spreadsheets separate cells with commas only where the decimal mark is a point.
    amount = partial(_amount, decimal_point=rows.attrs.pop("separator") == ",")
    _convert(path, rows, {"nominal_ghz": _clock, "issue_width": amount, "price": amount})
    for column in rows.columns.difference(MACHINE_COLUMNS):
        numbers = pd.to_numeric(rows[column], errors="coerce")
        if numbers.count() == rows[column].count() > 0:
            rows[column] = numbers
    return typed_machines(rows).reset_index(drop=True)


def read_tables(path: Path) -> pd.DataFrame:
    """One row a published table, with its `file` and any other columns, all as text."""
    rows = _read_rows(path, required=("file",), known=("file",))
    _convert(path, rows, {"file": _posix})
    return rows.astype("str").reset_index(drop=True)


def typed_machines(machines: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that a frame of machines lacks, and give them their dtypes."""
    others = [column for column in machines if column not in MACHINE_COLUMNS]
    machines = machines.reindex(columns=[*MACHINE_COLUMNS, *others])
    text = [column for column in others if not pd.api.types.is_numeric_dtype(machines[column])]
    return machines.astype(
        dict.fromkeys(["id", "display_name", *text], "str")
        | dict.fromkeys(_MACHINE_NUMBERS, "float64")
    )


def _read_rows(path: Path, required: tuple[str, ...], known: tuple[str, ...]) -> pd.DataFrame:
    """The cells below the header as text, indexed by line number."""
    separator, header, records = _find_table(path, required)
    names = [_spelling(cell) if _spelling(cell) in known else cell for cell in header]
    if repeated := {name for name in names if name and names.count(name) > 1}:
        raise LogError(f"{path}: the column {min(repeated)!r} appears twice")
    rows = {}
    for line, cells in records.items():
        if cells == header or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        if any(cells[len(names) :]):
            raise LogError(
                f"{path}:{line}: {len(cells)} cells under {len(names)} columns; "
                'put quotes around a value that holds the separator, as in "1,53"'
            )
        row = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
        if missing := [name for name in required if name not in row]:
            raise LogError(f"{path}:{line}: this row has no {missing[0]}")
        rows[line] = row
    columns = [*known, *(name for name in names if name and name not in known)]
    frame = pd.DataFrame(list(rows.values()), index=list(rows), columns=columns, dtype=object)
    frame.attrs["separator"] = separator
    return frame


def _find_table(
    path: Path, required: tuple[str, ...]
) -> tuple[str, list[str], dict[int, list[str]]]:
    """The header is the first row, under any separator, that names the required columns."""
    text = "".join(text_blocks([path.read_bytes()], str(path), None)).removeprefix("\ufeff")
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True
        )
        rows = ([unguard_formula(cell.strip()) for cell in row] for row in reader)
        try:
            for cells in rows:
                if set(required) <= {_spelling(cell) for cell in cells}:
                    numbered = [(reader.line_num, row) for row in rows if any(row)]
                    return separator, cells, dict(numbered)
        except csv.Error as error:
            raise LogError(f"{path}:{reader.line_num}: not a CSV file ({error})") from None
    raise LogError(f"{path}:1: no header row names the columns {' and '.join(required)}")


def _spelling(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading.casefold())


def _convert(
    path: Path, rows: pd.DataFrame, converters: Mapping[str, Callable[[str], object]]
) -> None:
    for column, convert in converters.items():
        for line, cell in rows[column].dropna().items():
            try:
                rows.loc[line, column] = None if cell.casefold() in _NO_VALUE else convert(cell)
            except ValueError as error:
                raise LogError(f"{path}:{line}: {column} is {cell!r}: {error}") from None


def _refuse_repeats(path: Path, values: pd.Series) -> None:
    for line, value in values[values.duplicated()].items():
        raise LogError(f"{path}:{line}: {values.name} {value!r} is listed twice")


def _posix(cell: str) -> str:
    return Path(cell.replace("\\", "/")).as_posix()


def _numeral(cell: str) -> str:
    """Full-width digits and a spreadsheet's exponent form, as plain digits."""
    cell = unicodedata.normalize("NFKC", cell)
    is_scientific = re.fullmatch(r"\d(\.\d+)?E[+-]\d\d", cell)
    return f"{float(cell):.4f}".rstrip("0").rstrip(".") if is_scientific else cell


def _cpu_list(cell: str) -> str:
    try:
        return cpulists.render(cpulists.parse(re.sub(r" |^(\d+)\.0$", r"\1", _numeral(cell))))
    except ValueError:
        raise ValueError(
            "not a list such as 0-7,32 (format the column as text, or Excel makes it a date)"
        ) from None


def _clock(cell: str) -> float:
    """A clock in GHz is never in the thousands, so either mark is a decimal one."""
    number = re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?)\s*(?:GHz|G)?", _numeral(cell), re.IGNORECASE)
    if not number or not (ghz := float(number[1].replace(",", "."))):
        raise ValueError("not a clock in GHz, such as 2.5")
    return ghz


def _amount(cell: str, decimal_point: bool) -> float:
    """A positive number, perhaps with a currency and grouped digits."""
    currency = r"(?:[A-Z]{3}|[A-Z]{0,2}[$€£¥₹]|元)?"
    number = re.fullmatch(
        rf"{currency}(\d[\d.,]*){currency}", re.sub(r"[\s'’]", "", _numeral(cell))
    )
    digits = number[1] if number else ""
    if not decimal_point and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        plain = re.sub("[.,]", "", digits)
        raise ValueError(f"the mark may group thousands or start decimals; write it as {plain}")
    for group, decimal in (",.", ".,"):
        whole = rf"\d+|\d{{1,3}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}"
        if re.fullmatch(rf"(?:{whole})(?:[{decimal}]\d+)?", digits) and (
            amount := float(digits.replace(group, "").replace(decimal, "."))
        ):
            return amount
    raise ValueError("not a positive number")
