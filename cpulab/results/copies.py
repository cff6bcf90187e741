"""Runs that are in a set-up's logs twice, and would pass for repeats.

Two real runs may agree on a short figure, such as 1.00 s. So a run is a copy only if it agrees
with an earlier one on many digits, alone or together with the runs beside it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pandas as pd

import cpulab_parsers as parsers
from cpulab.data.dataset import Dataset
from cpulab.data.rows import LABELS, RUN
from cpulab.results.groups import grouped
from cpulab.results.runs import RunId, records, run_id
from cpulab.results.tools.registry import COARSE
from cpulab.results.work import Row
from cpulab.text.numbers import rounded

SURE_DIGITS = 9
SURE_DIGITS_OF_A_LOG = 5  # where every run of a log agrees

_Values = dict[int, set[float]]  # the measured values of each run, by their hash `figures`

_MAX_ROWS_COUNTED = 20
_NEAR = 20  # runs
_MAX_CANDIDATES = 20  # earlier runs with the same figures that a run is compared with


class Copy(NamedTuple):
    table: str
    original: str  # the source that has the run first


def copies_in(data: Dataset, tables: Iterable[str]) -> dict[RunId, Copy]:
    """The runs of these tables that repeat an earlier one, digit for digit."""
    copies: dict[RunId, Copy] = {}
    for table in tables:
        rows = data[table]
        columns = [c for c in parsers.SCHEMAS[table] if c not in RUN and not c.endswith("line")]
        measured = list(rows[columns].select_dtypes("float"))
        rows["figures"] = pd.util.hash_pandas_object(rows[measured], index=False)
        rows["settings"] = pd.util.hash_pandas_object(rows[columns], index=False)
        runs = rows.groupby([*LABELS, "source", "run"], dropna=False, as_index=False)
        runs = runs[["figures", "settings"]].sum()
        suspects = runs[runs.duplicated([*LABELS, "figures"], keep=False)]
        if suspects.empty:
            continue
        rows = rows.merge(suspects[["machine", "source"]].drop_duplicates())
        for column in COARSE.get(table, ()):
            rows[column] = rows[column].map(partial(rounded, count=3), na_action="ignore")
        values = _values(rows.groupby(RUN).head(_MAX_ROWS_COUNTED), measured, runs)
        runs = runs.merge(data["runs"][[*RUN, "command_line", "words"]], "left", RUN)
        for of_setup in grouped(records(runs), lambda row: (row.machine, row.config)).values():
            logs = grouped(of_setup, lambda row: row.source).values()
            # An original has its commands, and is shorter than a file that joins several logs.
            in_order = sorted(logs, key=lambda log: (not any(row.words for row in log), len(log)))
            for row, original in _copies_among(in_order, values):
                copies[run_id(row)] = Copy(table, original)
    return copies


def _values(rows: pd.DataFrame, measured: list[str], runs: pd.DataFrame) -> _Values:
    figures = rows[RUN].merge(runs, "left", RUN)["figures"]
    values: _Values = defaultdict(set)
    for key, row in zip(figures, rows[measured].to_numpy().tolist(), strict=True):
        values[key].update(value for value in row if value > 0)
    return values


def _agree(run: Row, other: Row) -> bool:
    """Whether two runs have the same figures, and the same settings if both show a command."""
    same_settings = run.settings == other.settings or not (run.words and other.words)
    return bool(run.figures == other.figures and same_settings)


def _digits(values: Iterable[float]) -> int:
    """How many significant digits these have between them."""
    texts = (f"{value:.11e}".partition("e")[0].replace(".", "") for value in values)
    return sum(len(text.rstrip("0")) for text in texts)


def _copies_among(logs: list[list[Row]], values: _Values) -> Iterator[tuple[Row, str]]:
    """Each run that is a copy, with the source that has it first."""
    seen: dict[int, list[tuple[list[Row], int]]] = defaultdict(list)
    for log in logs:
        position = 0
        while position < len(log):
            matches = (
                (_copied_length(log, position, *earlier, values), earlier[0][0].source)
                for earlier in seen[log[position].figures][:_MAX_CANDIDATES]
            )
            length, original = max(matches, key=lambda match: match[0], default=(0, ""))
            for run in log[position : position + length]:
                yield run, original
            if not length:
                seen[log[position].figures].append((log, position))
            position += length or 1


def _copied_length(
    log: list[Row], start: int, other: list[Row], other_start: int, values: _Values
) -> int:
    """How many runs from `start` on are copies of the other log's from `other_start`."""
    line = log[start].command_line
    if log is other and line is not None and line == other[other_start].command_line:
        return 0  # the turns of one loop
    most = min(len(log) - start, (start if log is other else len(other)) - other_start)
    same = (_agree(log[start + n], other[other_start + n]) for n in range(most))
    length = next((n for n, agrees in enumerate(same) if not agrees), most)
    matched = {run.figures for run in log[start : start + length]}
    evidence = sum(_digits(values[key]) for key in matched)
    if log is other and len(matched) == 1:
        # A value that the runs beside it have too, such as a set duration, is no sign of a copy.
        [key] = matched
        beside = {run.figures for run in log[max(start - _NEAR, 0) : start + _NEAR]} - matched
        evidence = _digits(values[key].difference(*(values[near] for near in beside)))
    is_a_log = log is not other and length == len(other)
    return length if evidence >= (SURE_DIGITS_OF_A_LOG if is_a_log else SURE_DIGITS) else 0
