"""What the columns of `machines.csv` and `tables.csv` mean."""

import re
from collections.abc import Container
from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath

import pandas as pd

from cpulab.data import amounts
from cpulab.data.sheets import Sheet, spelling
from cpulab_parsers import Options

MACHINE_COLUMNS = {
    **dict.fromkeys(("id", "display_name"), "str"),
    **dict.fromkeys(("nominal_ghz", "issue_width", "price"), "float64"),
    **dict.fromkeys(("currency", "price_per", "like"), "str"),
    **dict.fromkeys(("cores", "threads_per_core"), "Int64"),
}
NO_MACHINES = pd.DataFrame(columns=list(MACHINE_COLUMNS)).astype(MACHINE_COLUMNS)
# The other inputs of a prediction, named as in the table of public servers. A frame has only
# those that its file has.
_OTHER_COLUMNS = {
    "vcpus|numa_nodes": "Int64",
    "clock_ghz|l1d_kib|l2_kib|l3(_total)?_mib|mem_latency_ns|mem_read_gbs": "float64",
    r"(div16|sng_[a-z]+)_(1|all)|openssl_\w+_mbs": "float64",
    "credit|cpu_name|cpu_maker|microarchitecture|(div16|sng|openssl)_version": "str",
}
_PRICE = re.compile(r"\bprice\b( +in\b)?", re.IGNORECASE)


def read_machines(path: Path, options: Options, logged: Container[str]) -> Sheet:
    """One row a machine, with every column of `MACHINE_COLUMNS` and any others."""
    sheet = Sheet(path, MACHINE_COLUMNS, ("id",), options.encoding, logged)
    sheet.require("id")
    rows = sheet.rows
    for line, machine in rows.loc[rows["id"].duplicated(), "id"].items():
        raise sheet.error(line, f"id {machine!r} is listed twice")
    _read_prices(sheet, options.decimal)
    sheet.convert("like", str)
    for heading in rows.columns.drop("price"):
        column = heading if spelling(heading) in rows else spelling(heading)
        if dtype := _dtype(column):
            rows.columns = rows.rename(columns={heading: column}).columns
        if dtype == "Int64":
            sheet.convert(column, amounts.count, needed=False)
        elif dtype == "float64":
            number = partial(amounts.number, mark=sheet.decimal_mark(column) or options.decimal)
            read = _clock if column.endswith("_ghz") else number
            sheet.convert(column, read, needed=column in MACHINE_COLUMNS)
        elif not dtype and rows[heading].notna().any():
            with suppress(ValueError):
                rows[heading] = pd.to_numeric(rows[heading])
    return sheet


def published_files(folder: Path, encoding: str | None) -> dict[str, str]:
    """The name and relative path of each table that the folder's `tables.csv` lists."""
    if not (folder / "tables.csv").is_file():
        return {}
    sheet = Sheet(folder / "tables.csv", ["file"], ("file",), encoding)
    sheet.convert("file", lambda cell: PureWindowsPath(cell).as_posix())
    sheet.require("file")
    return {Path(file).stem: file for file in sheet.rows["file"]}


def typed_machines(machines: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that a frame of machines lacks, and give them their dtypes."""
    others = [column for column in machines if column not in MACHINE_COLUMNS]
    machines = machines.reindex(columns=[*MACHINE_COLUMNS, *others])
    for column, values in machines.items():
        if values.dtype.name == (dtype := _dtype(str(column))):
            continue
        if dtype in ("Int64", "float64"):  # version 1 stored the newer of these as it found them
            values = pd.to_numeric(values, errors="coerce")
            values = values.where(values % 1 == 0) if dtype == "Int64" else values
        if dtype or not pd.api.types.is_numeric_dtype(values):
            machines[column] = values.astype(dtype or "str")
    return machines


def _dtype(column: str) -> str | None:
    others = (dtype for names, dtype in _OTHER_COLUMNS.items() if re.fullmatch(names, column))
    return MACHINE_COLUMNS.get(column) or next(others, None)


def _read_prices(sheet: Sheet, decimal: str | None) -> None:
    """Fill `price`, and give `currency` and `price_per` the one value that the column has."""
    rows = sheet.rows
    heading, sign, period = _price_heading(sheet)
    rows["price"] = rows[heading]
    sheet.check_unquoted_commas(heading)
    sheet.convert("price", partial(amounts.price, mark=sheet.decimal_mark("price") or decimal))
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
    if not decimal:
        _refuse_lost_thousands(sheet, heading, rows.loc[priced, "price"])


def _refuse_lost_thousands(sheet: Sheet, heading: str, prices: pd.Series) -> None:
    """Beside prices such as 950, neither 1.200 nor an unquoted 1,200 is about one."""
    suspects = {}
    for line in prices.index:
        typed = sheet.separator.join(sheet.records[line][sheet.header.index(heading) :])
        if number := re.match(r"[^\d,;]*([1-9]\d?[.,]\d{3})(?![\d.])", typed):
            suspects[line] = number[1]
    for line, text in suspects.items():
        if prices.drop(list(suspects)).min() > 50 * prices[line]:
            read = f"{text} reads as a price of {prices[line]:g}, far below the others"
            whole = re.sub("[.,]", "", text)
            raise sheet.error(line, f"{read}; write it as {whole} if that is meant")


def _price_heading(sheet: Sheet) -> tuple[str, str | None, str | None]:
    """The column of prices, and the currency and period in a heading such as `Price (USD/hr)`."""
    plain = {name: re.sub(r"[_()\[\],]", " ", name) for name in sheet.header if name != "price_per"}
    headings = [name for name, text in plain.items() if _PRICE.search(text)]
    with suppress(ValueError):
        [heading] = ["price"] if "price" in plain else headings
        amount, sign, period = amounts.price(_PRICE.sub("1", plain[heading]).strip(), None)
        if amount == 1:
            return heading, sign, period
    if headings or any("cost" in spelling(name).split("_") for name in plain):
        sheet.warn(None, "no-price", "no prices were read; name their column price")
    return "price", None, None


def _clock(cell: str) -> float:
    """A clock in GHz is never in the thousands, so either mark is a decimal one."""
    number = re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?)\s*(?:GHz|G)?", amounts.numeral(cell), re.I)
    if not number or not (ghz := float(number[1].replace(",", "."))):
        raise ValueError("not a clock in GHz, such as 2.5")
    return ghz
