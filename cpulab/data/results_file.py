"""`results.csv`: the results of programs that no parser reads, one row a run."""

import re
from functools import partial
from pathlib import Path

import pandas as pd

from cpulab.data import amounts
from cpulab.data.manifests import MACHINE_HEADINGS
from cpulab.data.sheets import NoHeader, Sheet
from cpulab_parsers import Options

_COLUMNS = {
    "machine": MACHINE_HEADINGS,
    "config": (),
    "benchmark": ("test", "workload"),
    "value": ("result", "score"),
    "unit": ("units",),
    "better": (),
    "threads": ("clients", "concurrency"),
    "latency_ms": (),
}
_BETTER = {
    "higher": r"high(er)?|more|larger|bigger|up|max|↑",
    "lower": r"low(er)?|less|fewer|smaller|down|min|↓",
}
_TIME = re.compile(r"[mnuµμ]?s(ecs?)?|(milli|micro|nano)?seconds?|min(utes?)?|h(ours?)?", re.I)
_WITH_UNIT = re.compile(r"(.*\d)\s*([^\W\d_].*|%)")


def read_results(path: Path, options: Options) -> Sheet | None:
    """The file's runs, or None if it is a log that happens to have this name."""
    try:
        sheet = Sheet(path, _COLUMNS, ("machine", "benchmark", "value"), options.encoding)
    except NoHeader as error:
        if error.most_found > 1:
            raise
        return None
    sheet.require("machine", "benchmark")
    rows = sheet.rows
    sheet.check_unquoted_commas("value")
    units = rows["unit"].fillna("").to_dict()
    for line, cell in rows["value"].dropna().items():
        parts = _WITH_UNIT.fullmatch(cell)
        if parts and units[line] in (parts[2], "") and _is_unit(parts[2]):
            rows.loc[line, ["value", "unit"]] = parts.groups()
    numbers = pd.concat([rows["value"], rows["latency_ms"]]).dropna()
    mark = options.decimal or amounts.decimal_mark(numbers, sheet.separator)
    sheet.convert("value", partial(_measured, mark=mark))
    sheet.convert("latency_ms", lambda cell: _measured(cell.removesuffix("ms"), mark))
    sheet.convert("threads", amounts.count)
    sheet.convert("better", _better)
    for line in rows.index[rows["value"].isna()]:
        sheet.warn(line, "no-value", "this row's value is empty or 0, so it is no result")
    sheet.rows = rows[rows["value"].notna()].copy()
    _settle_directions(sheet)
    sheet.report_respellings("machine", "config", "benchmark", "unit")
    return sheet


def _is_unit(text: str) -> bool:
    """Whether what follows a number is a unit, and not its exponent or a multiple such as 12k."""
    return not re.fullmatch(r"e[+-]?\d+|[kmg万]", text, re.IGNORECASE)


def _measured(cell: str, mark: str | None) -> float | None:
    return None if re.fullmatch(r"0+([.,]0+)?\s*", cell) else amounts.number(cell, mark)


def _better(cell: str) -> str:
    for direction, words in _BETTER.items():
        if re.fullmatch(rf"({words})([ _]is[ _]better)?", cell, re.IGNORECASE):
            return direction
    raise ValueError("write higher or lower")


def _settle_directions(sheet: Sheet) -> None:
    """One row's `better` holds for its benchmark's other rows in the same unit."""
    for (benchmark, unit), rows in sheet.rows.groupby(["benchmark", "unit"], dropna=False):
        stated = rows["better"].dropna().drop_duplicates()
        if len(stated) > 1:
            earlier = f"line {stated.index[0]} says {stated.iloc[0]}"
            raise sheet.error(stated.index[1], f"better is {stated.iloc[1]}, but {earlier}")
        if stated.empty and _TIME.fullmatch(str(unit)):
            message = f"{benchmark} is in {unit}, yet higher counts as better; set better to lower"
            sheet.warn(rows.index[0], "no-direction", message)
        sheet.rows.loc[rows.index, "better"] = stated.iloc[0] if len(stated) else "higher"
