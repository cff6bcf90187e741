"""A table's rows, each with its command."""

import math
from collections import namedtuple
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.names.runs import cells
from cpulab.data.rows import RUN
from cpulab.results.work import Latency, Row

_COMMAND = [
    *("command", "command_line", "statement", "words", "workload", "launchers", "environment"),
    *("memory_policy", "policy_nodes", "unknown_binding", "failure", "complete"),
    *("date", "warm_up", "named_benchmark", "named_threads"),
]
BINDING = ["cpus", "cpu_nodes", "mem_nodes"]

RunId = tuple[str, str, int]  # a machine, a source and a run


def rows_of(data: Dataset, table: str | pd.DataFrame) -> Iterator[Row]:
    """The rows of a table, or of a frame made from one. `Invocation.of(row)` gives their words."""
    return records(with_commands(data, data[table] if isinstance(table, str) else table))


def with_commands(data: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns of `runs` that describe each row's command."""
    wanted = [column for column in (*_COMMAND, *BINDING) if column not in table]
    return table.merge(data["runs"][[*RUN, *wanted]], on=RUN, how="left")


def records(rows: pd.DataFrame) -> Iterator[Row]:
    """A frame's rows as named tuples, with None for what is missing."""
    return map(_row_type(tuple(rows.columns))._make, cells(rows))


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    return namedtuple("Row", columns, rename=True)


def line_of(row: Row, column: str) -> int:
    """The line on which a column's value stands."""
    return getattr(row, f"{column}_line", None) or row.line


def latency_in(row: Row, column: str, statistic: str | None, **facts: Any) -> Latency | None:
    """The latency in a column, if the tool printed one."""
    ms = getattr(row, column)
    return Latency(ms, statistic, line=line_of(row, column), **facts) if ms else None


def with_first_rate(intervals: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    """The intervals, with the first of these columns that each run has as `value` and `unit`."""
    is_given = (
        intervals.groupby(RUN)[list(units)].transform("max").gt(0).to_numpy(bool, na_value=False)
    )
    first = is_given.argmax(axis=1)
    values = intervals[list(units)].to_numpy("float64", na_value=math.nan)[range(len(first)), first]
    names = pd.array(list(units.values()), "str")[first]
    return intervals.assign(value=values, unit=names)[is_given.any(axis=1)].dropna(subset="value")


def unsummarised(
    data: Dataset, summaries: str, intervals: pd.DataFrame, **of: str
) -> Iterator[Row]:
    """A row for each run that has only intervals, with these aggregates of their columns."""
    kept = dict.fromkeys(["config", "line", "unit", *BINDING], "first") | {"value": "mean"}
    runs = intervals.groupby(RUN, sort=False, as_index=False).agg(kept | of)
    summarised = set(data[summaries][RUN].itertuples(index=False, name=None))
    return (row for row in rows_of(data, runs) if run_id(row) not in summarised)


def run_id(row: Row) -> RunId:
    return row.machine, row.source, row.run


def at_largest(curves: pd.DataFrame, size: str, *within: str) -> pd.DataFrame:
    """Each curve's row with the largest size. A curve is a run, parted by the columns `within`."""
    by_size = curves.sort_values(size, kind="stable")
    return by_size.drop_duplicates([*RUN, *within], keep="last").sort_index()
