"""A CSV file as people type it, or save it from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Collection, Container, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from cpulab.files.writing import unguard_formula
from cpulab_parsers import LogError, decode, numbers

Row = dict[Any, Any]  # of a table, by column

# The headings that stand for a column where its own is absent.
_MACHINE = ("machine", "machine_id", "id", "host", "hostname", "server")
_OTHER_HEADINGS = {
    "id": _MACHINE,
    "machine": _MACHINE,
    "path": ("file", "log"),
    "benchmark": ("test", "workload"),
    "value": ("result", "score"),
    "unit": ("units",),
    "threads": ("clients", "concurrency"),
}
_HEADER_LINES = 1000  # how far down a header is looked for
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
_NO_VALUE = {"", "-", "–", "—", "n/a", "#n/a", "na", "null", "none", "nan"}
_DIGITS = re.compile(r"[.,]?\d(?:[\d.,]*\d)?")
_TEXT_COLUMN = re.compile(r"display_name|unit|better|notes?|comments?|remarks?", re.I)
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|итого|[合总總小][计計]):?", re.I)


class NoHeader(LogError):
    """No row of the file comes near to naming the required columns."""


def warning(source: str, code: str, message: str, line: object = None) -> Row:
    """A row of the table `diagnostics`."""
    return {"source": source, "line": line, "severity": "warning", "code": code, "message": message}


def spelling(heading: str) -> str:
    """A heading such as `Latency (ms)` as a column's name."""
    plain = unicodedata.normalize("NFKC", heading).casefold()
    return re.sub(r"[\s()\[\]-]+", "_", plain).strip("_")


class Sheet:
    """The cells below a file's header, as text in `rows`, which is indexed by line number.

    It has each of the known `columns`, and its header is the first row with the `required` ones.
    A `Total` row is left out, unless that word is one of the `names` of real things.
    """

    def __init__(
        self,
        path: Path,
        columns: Collection[str],
        required: Sequence[str],
        encoding: str | None,
        names: Container[str] = (),
    ) -> None:
        self.path = path
        self.notes: list[Row] = []
        self._columns = columns
        content = path.read_bytes()
        if content.startswith(_WORKBOOKS):
            raise LogError("is a spreadsheet's workbook; use Save As to make it a CSV file", path)
        text, doubt = decode(content, encoding)
        if doubt:
            advice = "if its names look wrong, save it as UTF-8 or give --encoding"
            self.warn(None, "doubtful-encoding", f"read in the encoding {doubt}; {advice}")
        self.separator, header, self.records = self._find_table(text, required)
        self.header = self._name_columns(header)
        if repeated := {name for name in self.header if name and self.header.count(name) > 1}:
            raise LogError(f"{path}: the column {min(repeated)!r} appears twice")
        rows = {}
        for line, cells in self.records.items():
            row = {name: cell for name, cell in zip(self.header, cells, strict=False) if cell}
            label = row.get(required[0], next(filter(None, cells)))
            is_remark = cells[0].startswith(("#", "```")) and not any(cells[1:])
            if cells == header or is_remark or (_TOTAL.fullmatch(label) and label not in names):
                continue
            if any(cells[len(header) :]):
                advice = 'put quotes around a value that holds the separator, as in "1,53"'
                raise self.error(line, f"{len(cells)} cells under {len(header)} columns; {advice}")
            rows[line] = row
        everything = list(filter(None, dict.fromkeys([*columns, *self.header])))
        self.rows = pd.DataFrame(list(rows.values()), list(rows), everything, dtype=object)

    def error(self, line: object, cause: str) -> LogError:
        return LogError(f"{self.path}:{line}: {cause}")

    def warn(self, line: object, code: str, message: str) -> None:
        self.notes.append(warning(self.path.name, code, message, line))

    def convert(self, column: str, read: Callable[[str], object], needed: bool = True) -> None:
        """Replace each cell by what `read` makes of it. Unless `needed`, a bad one only warns."""
        values = {}
        for line, cell in self.rows[column].dropna().items():
            try:
                values[line] = None if cell.casefold() in _NO_VALUE else read(cell)
            except ValueError as error:
                if needed:
                    raise self.error(line, f"{column} is {cell!r}: {error}") from None
                self.warn(line, "unreadable-cell", f"{column} is {cell!r}: {error}; left empty")
        self.rows[column] = pd.Series(values, self.rows.index, dtype=object)

    def decimal_mark(self, *columns: str) -> str | None:
        """The decimal mark that these columns' numbers show, else the separator's."""
        cells = (cell for column in columns for cell in self.rows[column].dropna())
        spelt = (_DIGITS.search(unicodedata.normalize("NFKC", cell)) for cell in cells)
        marks = {numbers.decimal_mark(digits[0]) for digits in spelt if digits} - {None}
        if len(marks) == 1:
            return marks.pop()
        # Spreadsheets separate cells with commas only where the decimal mark is a point.
        return "." if self.separator == "," and not marks else None

    def require(self, *columns: str) -> None:
        for column in columns:
            for line in self.rows.index[self.rows[column].isna()]:
                raise self.error(line, f"this row has no {column}")

    def report_respellings(self, *columns: str) -> None:
        """`Web` and `web` are kept apart, as `ls -R` and `ls -r` must be, but may be a slip."""
        for column in columns:
            first: dict[str, str] = {}
            for line, name in self.rows[column].dropna().drop_duplicates().items():
                plain = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".").split())
                if (other := first.setdefault(plain, name)) != name:
                    message = f"{column} {name!r} is not taken for {other!r}; spell them alike"
                    self.warn(line, "respelt-name", message)

    def check_unquoted_commas(self, heading: str) -> None:
        """An unquoted 1,200 reads as 1, and 200 in the next column."""
        if self.separator != "," or heading not in self.header:
            return
        place = self.header.index(heading)
        pairs = {line: self.records[line][place : place + 2] for line in self.rows.index}
        typed = {line: ",".join(pair) for line, pair in pairs.items() if pair[1:]}
        split = {
            line: text for line, text in typed.items() if re.fullmatch(r"\D*\d{1,3},\d[^,]*", text)
        }
        doubtful = [line for line, text in split.items() if re.search(r",\d{3}(?!\d)", text)]
        # Another row's number in that column shows that numbers belong there.
        takes_numbers = any(pairs[line][1][:1].isdigit() for line in typed.keys() - doubtful)
        shortest = max(min(map(len, self.records.values()), default=0), len(self.header))
        following = "".join(self.header[place + 1 : place + 2])
        for line, text in split.items():
            advice = f'put it in quotes: "{text}"'
            if len(self.records[line]) > shortest or not following:
                raise self.error(line, f"{heading} is split at its comma; {advice}")
            if line in doubtful and not takes_numbers:
                read = f"{heading} is {pairs[line][0]} and {following} is {pairs[line][1]}"
                doubt = f"{read}; if it is {text}, {advice}"
                if _TEXT_COLUMN.fullmatch(following):
                    raise self.error(line, doubt)
                self.warn(line, "split-number", doubt)

    def _find_table(
        self, text: str, required: Sequence[str]
    ) -> tuple[str, list[str], dict[int, list[str]]]:
        """The header is the first row, under any separator, that names the required columns."""
        lines = io.StringIO(text + "\n", newline=None).readlines()
        most_named = 0
        for separator in ",;\t|":
            read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
            reader, header, records, line = read(lines), None, {}, 1
            try:
                for row in reader:
                    cells = [unguard_formula(cell.strip()) for cell in row]
                    if header and any("\n" in cell for cell in row):
                        # An open quote swallows the later rows, which only strict reading shows.
                        spanned = lines[line - 1 : reader.line_num]
                        list(read(spanned, strict=True))
                        if all(text.count(separator) >= len(header) - 1 > 0 for text in spanned):
                            raise csv.Error  # whole rows, up to a stray quote as in 19"
                    if header and any(cells):
                        records[line] = cells
                    elif not header:
                        most_named = max(
                            most_named, len({*required} & {*self._name_columns(cells)})
                        )
                        header = cells if most_named == len(required) else None
                    line = reader.line_num + 1
                    if not header and line > _HEADER_LINES:
                        break
            except csv.Error:
                if header:
                    raise self.error(line, 'a quote (") opens here and is not closed') from None
            if header:
                return separator, header, records
        wanted = " and ".join(", ".join(required).rsplit(", ", 1))
        error = LogError if most_named > 1 else NoHeader
        raise error(f"no header row names the columns {wanted}", self.path, 1)

    def _name_columns(self, header: list[str]) -> list[str]:
        """Known columns under their own names, however they are spelt; the others as they are."""
        spelt, columns = list(map(spelling, header)), {}
        for column in self._columns:
            headings = (column, *_OTHER_HEADINGS.get(column, ()))
            columns[next((name for name in headings if name in spelt), None)] = column
        return list(map(columns.get, spelt, header))
