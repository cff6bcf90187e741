"""Put findings beside the numbers that they concern."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

import cpulab_parsers as parsers
from cpulab.pitfalls.findings import PITFALLS, WARNING, Scope
from cpulab.results import Memory, Result, Setup
from cpulab.results.runs import records
from cpulab.results.tools.registry import TIMERS
from cpulab_parsers import TOOLS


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
    found = _expand_runs(_relevant(found, set(frame.columns), table, notes))
    keys = [key for key in ("machine", "source", "run", "kernel") if key in frame]
    if found["machine"].isna().all():
        keys = [key for key in keys if key != "machine"]

    rows = frame[keys].astype({key: found[key].dtype for key in keys})
    places = rows.drop_duplicates()
    on = [key for key in keys if key != "kernel"]
    matches = places.merge(found.rename(columns={"kernel": "only_kernel"}), on=on)
    if "kernel" in keys:
        only = matches["only_kernel"]
        matches = matches[only.isna() | (only == matches["kernel"])]
    matches = matches.drop_duplicates([*keys, "code"]).sort_values("code")
    flags = matches.groupby(keys, dropna=False, as_index=False)["code"].agg(", ".join)
    return frame.assign(
        flags=rows.merge(flags, "left", keys)["code"].astype("str").fillna("").array
    )


def flagged(results: Iterable[Result], found: pd.DataFrame) -> list[Result]:
    """The results, each with the codes of the warnings in `found` that concern it."""
    of_run, of_setup = defaultdict(list), defaultdict(set)
    for warning in records(found[(found["severity"] == WARNING) & found["affects"].isna()]):
        scope = PITFALLS[warning.code].scope
        of_setup[Setup(warning.machine, warning.config), scope].add(warning.code)
        for run in runs_in(warning.runs):
            of_run[warning.machine, warning.source, run].append(warning)

    def with_flags(result: Result) -> Result:
        codes = {
            warning.code
            for warning in of_run.get(result.run_id, ())
            if warning.kernel in (None, result.kernel)
            and (result.table not in TIMERS or PITFALLS[warning.code].scope is Scope.RUN)
        }
        # Where a set-up has several shapes, only some of them may hide its nodes.
        if of_shape := of_setup.get((result.setup, Scope.SHAPE)):
            codes |= of_shape if result.depends_on_shape else set()
        elif result.placement.memory is Memory.LOCAL:
            codes.update(of_setup.get((result.setup, Scope.LOCAL_MEMORY), ()))
        return replace(result, flags=frozenset(codes)) if codes else result

    return [with_flags(result) for result in results]


def _relevant(
    found: pd.DataFrame, columns: set[str], table: str | None, notes: bool
) -> pd.DataFrame:
    if not notes:
        found = found[found["severity"] == WARNING]
    if table is not None:
        if table not in parsers.SCHEMAS:
            raise ValueError(f"no table {table!r}; the tables are {', '.join(parsers.SCHEMAS)}")
        # A run's summary and its readings are in two tables, and share their pitfalls.
        of_tools = ({tool.TOOL, *tool.OTHER_TABLES} for tool in TOOLS)
        tables = next((tables for tables in of_tools if table in tables), {table})
        found = found[found["table"].isin(tables)]
    if "kernel" not in columns:
        found = found[found["kernel"].isna() | found["kernel"].isin(columns)]
    shown = [pd.isna(names) or not columns.isdisjoint(names.split()) for names in found["affects"]]
    return found.loc[shown]


def _expand_runs(found: pd.DataFrame) -> pd.DataFrame:
    """A row for each affected run."""
    runs = pd.Series([runs_in(str(text)) for text in found["runs"]], found.index, "object")
    found = found[["code", "machine", "source", "kernel"]].assign(run=runs).explode("run")
    return found.astype(dict.fromkeys(found, "str") | {"run": "Int64"})


def runs_in(listed: str) -> list[int]:
    spans = [part.split("-") for part in listed.split(",")]
    return [run for span in spans for run in range(int(span[0]), int(span[-1]) + 1)]
