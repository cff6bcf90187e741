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
from cpulab.results.runs import records
from cpulab.results.tools.registry import COARSE
from cpulab.results.work import Row
from cpulab.text.numbers import rounded

SURE_DIGITS = 9
SURE_DIGITS_OF_A_LOG = 5  # where every run of a log agrees

RunId = tuple[str, str, int]
_Values = dict[int, set[float]]  # the measured values of each run, by the hash of its rows

_MAX_ROWS_COUNTED = 20
_NEAR = 20  # runs
_MAX_CANDIDATES = 20  # earlier runs with the same figures that a run is held against


class Copy(NamedTuple):
    table: str
    original: str  # the source that has the run first


class _Run(NamedTuple):
    id: RunId
    table: str
    figures: int  # a hash of its measured values
    settings: int | None  # a hash of its whole rows; None if the log lacks its command
    command_line: int | None

    def repeats(self, other: "_Run") -> bool:
        settings = self.settings, other.settings
        return self.figures == other.figures and (None in settings or settings[0] == settings[1])


def copies_in(data: Dataset, tables: Iterable[str]) -> dict[RunId, Copy]:
    """The runs of these tables that repeat an earlier one, digit for digit."""
    copies: dict[RunId, Copy] = {}
    for table in tables:
        rows = data[table]
        if rows.empty:
            continue
        own = [c for c in parsers.SCHEMAS[table] if c not in RUN and not c.endswith("line")]
        measured = list(rows[own].select_dtypes("float"))
        rows["figures"] = pd.util.hash_pandas_object(rows[measured], index=False)
        rows["settings"] = pd.util.hash_pandas_object(rows[own], index=False)
        runs = rows.groupby([*LABELS, "source", "run"], dropna=False, as_index=False)
        runs = runs[["figures", "settings"]].sum()
        suspects = runs[runs.duplicated([*LABELS, "figures"], keep=False)]
        if suspects.empty:
            continue
        logs_of_suspects = suspects[["machine", "source"]].drop_duplicates()
        rows = rows.merge(logs_of_suspects)
        for column in COARSE.get(table, ()):
            rows[column] = rows[column].map(partial(rounded, count=3), na_action="ignore")
        values = _values(rows, measured, runs.merge(logs_of_suspects))
        runs = runs.merge(data["runs"][[*RUN, "command_line", "words"]], "left", RUN)
        for of_setup in grouped(records(runs), lambda row: (row.machine, row.config)).values():
            logs = grouped(of_setup, lambda row: row.source).values()
            # An original has its commands, and is shorter than a file that joins several logs.
            in_order = sorted(logs, key=lambda log: (not any(row.words for row in log), len(log)))
            typed = [[_run(table, row) for row in log] for log in in_order]
            copies.update(_copies_among(typed, values))
    return copies


def _run(table: str, row: Row) -> _Run:
    settings = row.settings if row.words else None
    return _Run((row.machine, row.source, row.run), table, row.figures, settings, row.command_line)


def _values(rows: pd.DataFrame, columns: list[str], runs: pd.DataFrame) -> _Values:
    rows = rows.groupby(RUN).head(_MAX_ROWS_COUNTED)
    measured = rows[columns].to_numpy().tolist()
    figures = dict(zip(runs[RUN].itertuples(index=False, name=None), runs["figures"], strict=True))
    values: _Values = defaultdict(set)
    for run, row in zip(rows[RUN].itertuples(index=False, name=None), measured, strict=True):
        values[figures[run]].update(value for value in row if value > 0)
    return values


def _digits(values: Iterable[float]) -> int:
    """How many significant digits these have between them."""
    texts = (f"{value:.11e}".partition("e")[0].replace(".", "") for value in values)
    return sum(len(text.rstrip("0")) for text in texts)


def _copies_among(logs: list[list[_Run]], values: _Values) -> Iterator[tuple[RunId, Copy]]:
    seen: dict[int, list[tuple[list[_Run], int]]] = defaultdict(list)
    for log in logs:
        position = 0
        while position < len(log):
            matches = (
                (_copied_length(log, position, *earlier, values), earlier[0][0].id[1])
                for earlier in seen[log[position].figures][:_MAX_CANDIDATES]
            )
            length, original = max(matches, key=lambda match: match[0], default=(0, ""))
            for run in log[position : position + length]:
                yield run.id, Copy(run.table, original)
            if not length:
                seen[log[position].figures].append((log, position))
            position += length or 1


def _copied_length(
    log: list[_Run], start: int, other: list[_Run], other_start: int, values: _Values
) -> int:
    """How many runs from `start` on are copies of the other log's from `other_start`."""
    line = log[start].command_line
    if log is other and line is not None and line == other[other_start].command_line:
        return 0  # the turns of one loop
    most = min(len(log) - start, (start if log is other else len(other)) - other_start)
    same = (log[start + n].repeats(other[other_start + n]) for n in range(most))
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
