"""`results.csv`: the results of programs that no parser reads, one row a run."""

import re
from functools import partial
from pathlib import Path

from cpulab.data import amounts
from cpulab.data.dates import date_in
from cpulab.data.sheets import NoHeader, Sheet, spelling
from cpulab_parsers import Options

_COLUMNS = (
    *("machine", "config", "benchmark", "value", "unit", "better", "threads"),
    *("latency_ms", "latency_statistic", "date", "credit"),
)
_BETTER = {
    "higher": r"high(er)?|more|larger|bigger|up|max|↑",
    "lower": r"low(er)?|less|fewer|smaller|down|min|↓",
}
# A time, or the time for one of something: s, ms/op, wall seconds. But ns/day is a rate.
_SPAN = r"(?:[mnuµμ]?s(?:ecs?)?|(?:milli|micro|nano)?seconds?|min(?:ute)?s?|h(?:ou)?rs?|h|days?|d)"
_TIME = re.compile(
    rf"(?:(?:wall|cpu|real|elapsed)\W)?{_SPAN}\.?(?: ?(?:/|per )(?! ?{_SPAN}$).+)?"
    "|[毫微纳]?秒|分钟",
    re.I,
)
_STATISTIC = r"p\d\d[\d.]*|\d\d[\d.]*(?:th|%)(?:_percentile)?|mean|avg|average|median|max"
_LATENCY = re.compile(rf"(?:lat(?:ency)?_)?({_STATISTIC})(?:_lat(?:ency)?)?_(?:in_)?(ms|[uμ]s|s)")
_IN_MS = {"ms": 1, "us": 1e-3, "μs": 1e-3, "s": 1e3}
_WITH_UNIT = re.compile(r"(.*\d)\s*([^\W\d_].*|%)")
_NO_UNIT = re.compile(r"e[+-]?\d+|[kmg万]", re.I)  # an exponent, or a multiple such as 12k


def read_results(path: Path, options: Options) -> Sheet | None:
    """The file's runs, or None if it is a log that happens to have this name."""
    try:
        sheet = Sheet(path, _COLUMNS, ("machine", "benchmark", "value"), options.encoding)
    except NoHeader:
        return None
    sheet.require("machine", "benchmark")
    rows = sheet.rows
    sheet.check_unquoted_commas("value")
    units = rows["unit"].fillna("").to_dict()
    for line, cell in rows["value"].dropna().items():
        parts = _WITH_UNIT.fullmatch(cell)
        if parts and units[line] in (parts[2], "") and not _NO_UNIT.fullmatch(parts[2]):
            rows.loc[line, ["value", "unit"]] = parts.groups()
    latencies = {name: match for name in rows if (match := _LATENCY.fullmatch(spelling(name)))}
    mark = options.decimal or sheet.decimal_mark("value", "latency_ms", *latencies)
    sheet.convert("value", partial(_measured, mark=mark))
    _read_latencies(sheet, latencies, mark)
    sheet.convert("date", _date, needed=False)
    sheet.convert("threads", amounts.count)
    sheet.convert("better", _better)
    for line, setup in rows.loc[rows["value"].isna(), ["machine", "config"]].iterrows():
        sheet.warn(line, "no-value", "this row's value is empty or 0, so it is no result")
        sheet.notes[-1].update(setup.to_dict())  # the gate must hear of a set-up with no result
    sheet.rows = rows[rows["value"].notna()].copy()
    _settle_directions(sheet)
    sheet.report_respellings("machine", "config", "benchmark", "unit")
    return sheet


def _read_latencies(sheet: Sheet, headings: dict[str, re.Match[str]], mark: str | None) -> None:
    """Fill `latency_ms` from columns such as `p99_ms`: of several, the highest percentile."""
    rows = sheet.rows
    sheet.convert("latency_statistic", _statistic)
    for name in ("latency_ms", *headings):
        sheet.convert(name, lambda cell: _measured(cell.removesuffix("ms"), mark))
    statistics = {name: _statistic(match[1]) for name, match in headings.items()}
    for name in sorted(headings, key=statistics.__getitem__, reverse=True):
        empty = rows["latency_ms"].isna() & rows[name].notna()
        rows.loc[empty, "latency_ms"] = rows.loc[empty, name] * _IN_MS[headings[name][2]]
        rows.loc[empty, "latency_statistic"] = statistics[name]


def _statistic(cell: str) -> str:
    if not re.fullmatch(_STATISTIC, word := spelling(cell)):
        raise ValueError("write mean, max or a percentile such as p99")
    if digits := re.sub(r"\D", "", word):  # p999 is p99.9
        return "max" if digits == "100" else f"p{digits[:2]}.{digits[2:]}".rstrip(".")
    return {"avg": "mean", "average": "mean", "median": "p50"}.get(word, word)


def _date(cell: str) -> str:
    if date := date_in(cell):
        return date
    raise ValueError("not a date that can be read in one way only, such as 2026-03-04")


def _measured(cell: str, mark: str | None) -> float | None:
    return None if re.fullmatch(r"0+([.,]0+)?\s*", cell) else amounts.number(cell, mark)


def _better(cell: str) -> str:
    for direction, words in _BETTER.items():
        if re.fullmatch(rf"({words})([ _]is[ _]better)?", cell, re.IGNORECASE):
            return direction
    raise ValueError("write higher or lower")


def _settle_directions(sheet: Sheet) -> None:
    """One row's `better` holds for its benchmark's rows in that unit. Else a time is lower."""
    for (benchmark, unit), rows in sheet.rows.groupby(["benchmark", "unit"], dropna=False):
        stated = rows["better"].dropna().drop_duplicates()
        if len(stated) > 1:
            earlier = f"line {stated.index[0]} says {stated.iloc[0]}"
            raise sheet.error(stated.index[1], f"better is {stated.iloc[1]}, but {earlier}")
        # With no unit, a name such as "build time (s)" may give one.
        in_name = re.search(r"[(\[]([^()\[\]]+)[)\]]$|_([^_]+)$", str(benchmark))
        unit = unit if isinstance(unit, str) or not in_name else in_name[1] or in_name[2]
        usual = "lower" if _TIME.fullmatch(str(unit)) else "higher"
        sheet.rows.loc[rows.index, "better"] = stated.iloc[0] if len(stated) else usual
