"""Put findings beside the numbers that they concern."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from cpulab.data.rows import RUN, distinct
from cpulab.pitfalls.findings import Scope, Severity
from cpulab.results import Memory, Result, Row, Setup, records
from cpulab.results.tools.registry import TIMERS
from cpulab_parsers import SCHEMAS, TOOLS


def beside(
    frame: pd.DataFrame, found: pd.DataFrame, *, table: str | None = None, notes: bool = False
) -> pd.DataFrame:
    """`frame` with a `flags` column: the codes in `found` that concern each row, or "".

    Rows are matched by `source`, and by `machine` and `run` where the frame has them. Only
    warnings count, unless `notes` is true; `table` keeps the findings about that table alone.
    A finding about one stream kernel flags the rows with that `kernel`, or every row if the
    kernel is a column. One that `affects` certain columns is shown if the frame has any of them.
    """
    if "source" not in frame:
        raise ValueError("the frame has no `source` column, so no finding can be matched to it")
    found = _relevant(found, set(frame.columns), table, notes)
    keys = [key for key in RUN if key in frame and (key != "machine" or found[key].notna().any())]
    findings = _by_place(found, keys)
    places, place_of_row = distinct(frame.reindex(columns=[*keys, "kernel"]), [*keys, "kernel"])
    places = places.astype({key: "str" for key in keys if key != "run"})

    def flags(place: Row) -> str:
        here = findings.get(place[:-1], ())
        codes = {f.code for f in here if "kernel" not in frame or f.kernel in (None, place.kernel)}
        return ", ".join(sorted(codes))

    return frame.assign(flags=pd.array(list(map(flags, records(places))), "str").take(place_of_row))


def flagged(results: Iterable[Result], found: pd.DataFrame) -> list[Result]:
    """The results, each with the codes of the warnings from `find_in` that concern it."""
    warnings = found[(found["severity"] == Severity.WARNING) & found["affects"].isna()]
    of_run, of_setup = _by_place(warnings, RUN), defaultdict(set)
    for warning in records(warnings):
        of_setup[Setup(warning.machine, warning.config), warning.scope].add(warning.code)

    def with_flags(result: Result) -> Result:
        codes = {
            warning.code
            for warning in of_run.get(result.run_id, ())
            if warning.kernel in (None, result.kernel)
            and (result.table not in TIMERS or warning.scope is Scope.RUN)
        }
        # Where a set-up has several shapes, only some of them may hide its nodes.
        if of_shape := of_setup.get((result.setup, Scope.SHAPE)):
            codes |= of_shape if result.depends_on_shape else set()
        elif result.placement.memory is Memory.LOCAL:
            codes.update(of_setup.get((result.setup, Scope.LOCAL_MEMORY), ()))
        return replace(result, flags=frozenset(codes)) if codes else result

    return [with_flags(result) for result in results]


def _relevant(found: pd.DataFrame, columns: set, table: str | None, notes: bool) -> pd.DataFrame:
    if not notes:
        found = found[found["severity"] == Severity.WARNING]
    if table is not None:
        if table not in SCHEMAS:
            raise ValueError(f"no table {table!r}; the tables are {', '.join(SCHEMAS)}")
        # A run's summary and its readings are in two tables, and share their pitfalls.
        of_tools = ({tool.TOOL, *tool.OTHER_TABLES} for tool in TOOLS)
        tables = next((tables for tables in of_tools if table in tables), {table})
        found = found[found["table"].isin(tables)]
    if "kernel" not in columns:
        found = found[found["kernel"].isna() | found["kernel"].isin(columns)]
    shown = [pd.isna(names) or not columns.isdisjoint(names.split()) for names in found["affects"]]
    return found.loc[shown]


def _by_place(found: pd.DataFrame, keys: Sequence[str]) -> dict[tuple, list[Row]]:
    """The findings under these keys of each run that they concern."""
    findings = defaultdict(list)
    for row in records(found):
        for run in runs_in(str(row.runs)):
            findings[tuple(run if key == "run" else getattr(row, key) for key in keys)].append(row)
    return findings


def runs_in(listed: str) -> list[int]:
    spans = [part.split("-") for part in listed.split(",")]
    return [run for span in spans for run in range(int(span[0]), int(span[-1]) + 1)]
