"""What the columns of `logs.csv`, `machines.csv` and `tables.csv` mean."""

import re
from collections.abc import Container
from functools import partial
from pathlib import Path

import pandas as pd

from cpulab.data import amounts
from cpulab.data.sheets import Sheet
from cpulab.parsers.text import cpulists

LOG_COLUMNS = ("path", "machine", "config", "cpus", "mem_nodes", "same_as")
MACHINE_COLUMNS = {
    **dict.fromkeys(("id", "display_name"), "str"),
    **dict.fromkeys(("nominal_ghz", "issue_width", "price"), "float64"),
    **dict.fromkeys(("currency", "price_per"), "str"),
}

_MACHINE = ("machine", "machine_id", "id", "host", "hostname", "server")
_OTHER_NAMES = {"id": _MACHINE, "machine": _MACHINE, "path": ("file", "log")}


def read_logs(path: Path, encoding: str | None, files: Container[str]) -> Sheet:
    """One row a log, with every column of `LOG_COLUMNS` and any others, all as text."""
    sheet = Sheet(path, _spellings(*LOG_COLUMNS), ("path", "machine"), encoding, files)
    for column in ("path", "same_as"):
        sheet.convert(column, _posix)
    for column in ("cpus", "mem_nodes"):
        sheet.convert(column, _cpu_list)
    sheet.require("path", "machine")
    return sheet


def read_machines(path: Path, encoding: str | None, logged: Container[str]) -> Sheet:
    """One row a machine, with every column of `MACHINE_COLUMNS` and any others."""
    sheet = Sheet(path, _spellings(*MACHINE_COLUMNS), ("id",), encoding, logged)
    sheet.require("id")
    rows = sheet.rows
    for line, machine in rows.loc[rows["id"].duplicated(), "id"].items():
        raise sheet.error(line, f"id {machine!r} is listed twice")
    _read_prices(sheet)
    sheet.convert("nominal_ghz", _clock)
    sheet.convert("issue_width", partial(amounts.number, mark=_mark(sheet, "issue_width")))
    for column in rows.columns.difference(list(MACHINE_COLUMNS)):
        numbers = pd.to_numeric(rows[column], errors="coerce")
        if numbers.count() == rows[column].count() > 0:
            rows[column] = numbers
    return sheet


def published_files(folder: Path, encoding: str | None) -> dict[str, str]:
    """The name and relative path of each table that the folder's `tables.csv` lists."""
    if not (folder / "tables.csv").is_file():
        return {}
    sheet = Sheet(folder / "tables.csv", {"file": ()}, ("file",), encoding)
    sheet.convert("file", _posix)
    sheet.require("file")
    return {Path(file).stem: file for file in sheet.rows["file"]}


def typed_machines(machines: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that a frame of machines lacks, and give them their dtypes."""
    others = [column for column in machines if column not in MACHINE_COLUMNS]
    machines = machines.reindex(columns=[*MACHINE_COLUMNS, *others])
    text = [column for column in others if not pd.api.types.is_numeric_dtype(machines[column])]
    return machines.astype(dict.fromkeys(text, "str") | MACHINE_COLUMNS)


def _spellings(*columns: str) -> dict[str, tuple[str, ...]]:
    return {column: _OTHER_NAMES.get(column, ()) for column in columns}


def _mark(sheet: Sheet, column: str) -> str | None:
    return amounts.decimal_mark(sheet.rows[column].dropna(), sheet.separator)


def _read_prices(sheet: Sheet) -> None:
    """Fill `price`, and give `currency` and `price_per` the one value that the column has."""
    rows = sheet.rows
    heading, sign, period = _price_heading(sheet)
    rows["price"] = rows[heading]
    _check_unquoted_commas(sheet, heading)
    sheet.convert("price", partial(amounts.price, mark=_mark(sheet, "price")))
    sheet.convert("currency", amounts.currency, needed=False)
    sheet.convert("price_per", amounts.period, needed=False)
    signs, periods = {sign}, {period}
    for line, price in rows["price"].dropna().items():
        signs |= {price.currency, *rows.loc[[line], "currency"].dropna()}
        periods |= {price.period, *rows.loc[[line], "price_per"].dropna()}
        try:
            sign = amounts.one_currency(sorted(filter(None, signs)))
        except ValueError as error:
            raise sheet.error(line, str(error)) from None
        stated = sorted(filter(None, periods))
        if len(stated) > 1:
            raise sheet.error(line, f"the prices mix per {' and per '.join(stated)}; use one")
        period = min(stated, default=None)
    priced = rows["price"].notna()
    rows.loc[priced, "price"] = [price.amount for price in rows.loc[priced, "price"]]
    rows.loc[priced, ["currency", "price_per"]] = [sign, period]


def _price_heading(sheet: Sheet) -> tuple[str, str | None, str | None]:
    """The column of prices, and the currency and period in a heading such as `Price (USD/hr)`."""
    if "price" in sheet.header:
        return "price", None, None
    found = []
    for heading in sheet.header:
        words = re.sub(r"[_()\[\],]", " ", heading)
        rest, count = re.subn(r"\bprice\b( +in\b)?", "", words, flags=re.IGNORECASE)
        if count and heading != "price_per":
            sign, period = amounts.split_period(rest.strip())
            try:
                found.append((heading, amounts.currency(sign) if sign else None, period))
            except ValueError:
                found.append(("price", None, None))
    if len(found) == 1 and found[0][0] != "price":
        return found[0]
    if found:
        sheet.warn(None, "no-price", "no prices were read; name their column price")
    return "price", None, None


def _check_unquoted_commas(sheet: Sheet, heading: str) -> None:
    """An unquoted 1,200 reads as a price of 1, and 200 in the next column."""
    if sheet.separator != "," or heading not in sheet.header:
        return
    place = sheet.header.index(heading)
    pairs = {line: sheet.records[line][place : place + 2] for line in sheet.rows.index}
    typed = {line: ",".join(pair) for line, pair in pairs.items() if pair[1:]}
    split = {
        line: text for line, text in typed.items() if re.fullmatch(r"\D*\d{1,3},\d[^,]*", text)
    }
    doubtful = [line for line, text in split.items() if re.search(r",\d{3}(?!\d)", text)]
    # Another row's number in that column shows that numbers belong there.
    takes_numbers = any(pairs[line][1][:1].isdigit() for line in typed.keys() - doubtful)
    shortest = max(min(map(len, sheet.records.values()), default=0), len(sheet.header))
    for line, text in split.items():
        if len(sheet.records[line]) > shortest or not any(sheet.header[place + 1 : place + 2]):
            raise sheet.error(line, f'price is split at its comma; put it in quotes: "{text}"')
        if line in doubtful and not takes_numbers:
            read = f"price is {pairs[line][0]} and {sheet.header[place + 1]} is {pairs[line][1]}"
            advice = f'if the price is {text}, put it in quotes: "{text}"'
            if re.fullmatch(
                r"display_name|notes?|comments?|remarks?", sheet.header[place + 1], re.I
            ):
                raise sheet.error(line, f"{read}; {advice}")
            sheet.warn(line, "split-price", f"{read}; {advice}")


def _posix(cell: str) -> str:
    return Path(cell.replace("\\", "/")).as_posix()


def _cpu_list(cell: str) -> str:
    plain = re.sub(r" |^(\d+)\.0+$", r"\1", amounts.numeral(cell))
    try:
        return cpulists.render(cpulists.parse(plain))
    except ValueError:
        raise ValueError(
            "not a list such as 0-7,32 (format the column as text, or Excel makes it a date)"
        ) from None


def _clock(cell: str) -> float:
    """A clock in GHz is never in the thousands, so either mark is a decimal one."""
    number = re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?)\s*(?:GHz|G)?", amounts.numeral(cell), re.I)
    if not number or not (ghz := float(number[1].replace(",", "."))):
        raise ValueError("not a clock in GHz, such as 2.5")
    return ghz
