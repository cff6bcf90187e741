"""Take long stretches of a run's rows in bulk.

The line parser still reads each line that has no layout, and the first and last row of each
stretch between such lines. It therefore decides where runs begin and end.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from cpulab_parsers.fast.lines import NO_LAYOUT, Lines
from cpulab_parsers.tables.frames import arrow_schema
from cpulab_parsers.tables.rows import SHARED_COLUMNS, Piece, cells_of, to_array, to_table
from cpulab_parsers.tools.run import Run
from cpulab_parsers.transcript import Transcript

SHORTEST_STRETCH = 32  # rows
_MAX_GAP = 100  # lines since a run's last row; after more, it has probably ended
_MAX_PIECES = 8

ReadLines = Callable[[str, Sequence[int]], Iterator[Piece]]


def bulk_form(log: Transcript) -> Hashable | None:
    """Return the form of the rows that a transcript is in the middle of, if it is."""
    run = log.run
    if run is None or log.margin or not run.last_row or log.line - run.last_row > _MAX_GAP:
        return None
    return run.bulk_form()


def read_in_bulk(
    log: Transcript, block: str, numbers: Sequence[int], read_lines: ReadLines
) -> Iterator[Piece]:
    """Read a block of a log that has a `bulk_form`; `read_lines` gets the lines left over."""
    run, form = log.run, bulk_form(log)
    assert run is not None
    name, lines = run.BULK_TABLE, Lines(block.encode(), run)
    places = (
        lines.rows + numbers[0] if isinstance(numbers, range) else np.array(numbers)[lines.rows]
    )
    times = lines.numbers("time_s")
    columns: dict[str, pa.Array] = {}
    pieces, position = [], 0
    for first, last in _stretches(lines, times):
        end = int(lines.rows[first + 1])
        yield from read_lines(lines.text(position, end), numbers[position:end])
        position = end
        if log.run is not None and bulk_form(log) == form and log.run.last_row == places[first]:
            log.run.release()
            columns = columns or _own_columns(run, lines, times) | {"line": pa.array(places)}
            pieces.append(to_table(name, cells_of(log.rows.pop(name, []))))
            pieces.append(_stretch(name, columns, log.run.shared, first + 1, last))
            position = int(lines.rows[last])
    if pieces:
        table = pa.concat_tables(pieces)
        yield name, table.combine_chunks() if len(pieces) > _MAX_PIECES else table
    yield from read_lines(lines.text(position, len(lines.roles)), numbers[position:])


def _stretches(lines: Lines, times: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the first and last row of each long stretch in which no run can begin or end."""
    after_others = np.searchsorted(lines.rows, np.flatnonzero(lines.roles == NO_LAYOUT))
    restarts = np.flatnonzero(times[1:] < times[:-1]) + 1
    bounds = np.unique(np.concatenate([[0, len(lines.rows)], after_others, restarts]))
    for first, end in pairwise(bounds.tolist()):
        if end - first >= SHORTEST_STRETCH:
            yield first, end - 1


def _own_columns(run: Run, lines: Lines, times: np.ndarray) -> dict[str, pa.Array]:
    """Return the table's own columns for all the rows of a block."""
    columns = {"time_s": pa.array(times)}
    for field in arrow_schema(run.BULK_TABLE):
        column, is_text = field.name, pa.types.is_dictionary(field.type)
        if column in (*SHARED_COLUMNS, "line", "time_s"):
            continue
        if not lines.have(column):
            value = run.bulk_text(column, "") if is_text else None
            columns[column] = _repeat(value, field.type, len(lines.rows))
        elif is_text:
            printed, positions = lines.words(column)
            values = to_array([run.bulk_text(column, word) for word in printed], field.type)
            columns[column] = values.take(positions)
        else:
            is_whole = pa.types.is_integer(field.type)  # a frame's floats have NaN for null anyway
            columns[column] = pa.array(lines.numbers(column), from_pandas=is_whole).cast(field.type)
    return columns


def _stretch(
    name: str, columns: dict[str, pa.Array], shared: Any, first: int, end: int
) -> pa.Table:
    """Return some of a block's rows, with the values that their run shares."""
    schema = arrow_schema(name)
    rows = {column: values[first:end] for column, values in columns.items()}
    for column, value in zip(SHARED_COLUMNS, shared, strict=True):
        rows[column] = _repeat(value, schema.field(column).type, end - first)
    return pa.table(rows, schema=schema)


def _repeat(value: Any, arrow_type: pa.DataType, count: int) -> pa.Array:
    """Return a constant column. Blocks share its memory."""
    return _constant(value, arrow_type, 1 << count.bit_length())[:count]


@lru_cache(maxsize=32)
def _constant(value: Any, arrow_type: pa.DataType, count: int) -> pa.Array:
    return to_array([value], arrow_type).take(np.zeros(count, np.int32))
