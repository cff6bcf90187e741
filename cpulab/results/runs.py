"""A table's rows, each with what `runs` knows of its command."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results.work import Row

COMMAND = [
    *("command", "command_line", "statement", "words", "workload", "launchers", "environment"),
    *("memory_policy", "policy_nodes", "unknown_binding", "failure", "complete"),
]
_BINDING = ["cpus", "cpu_nodes", "mem_nodes"]


def rows_of(data: Dataset, table: pd.DataFrame) -> Iterator[Row]:
    """The rows of a table, or of a frame made from one. `Invocation.of(row)` gives their words."""
    return iter(()) if table.empty else records(with_commands(data, table))


def with_commands(data: Dataset, table: pd.DataFrame) -> pd.DataFrame:
    """The table with the columns of `runs` that describe each row's command."""
    wanted = [column for column in (*COMMAND, *_BINDING) if column not in table]
    return table.merge(data["runs"][[*RUN, *wanted]], on=RUN, how="left")


def records(rows: pd.DataFrame) -> Iterator[Row]:
    """A frame's rows as named tuples, with None for what is missing."""
    plain = pd.DataFrame(rows.to_numpy(object, na_value=None), columns=rows.columns, dtype=object)
    return plain.itertuples(index=False)


def at_largest(curves: pd.DataFrame, size: str) -> pd.DataFrame:
    """Each curve's row with the largest size."""
    return curves.sort_values(size, kind="stable").drop_duplicates(RUN, keep="last").sort_index()
