"""Take long stretches of a run's rows in bulk.

The line parser still reads each line that has no layout, and the first and last row of each
stretch between such lines. It therefore decides where runs begin and end.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa

from cpulab_parsers.fast.lines import NO_LAYOUT, Lines
from cpulab_parsers.tables.frames import arrow_schema
from cpulab_parsers.tables.rows import Piece, cells_of, spread, to_table, with_runs
from cpulab_parsers.tools.run import LayoutOf, Run
from cpulab_parsers.tools.schemas import OWN_COLUMNS
from cpulab_parsers.transcript import Transcript

SHORTEST_STRETCH = 32  # rows
_MAX_GAP = 100  # lines since a run's last row; after more, it has probably ended
_MAX_PIECES = 8

ReadLines = Callable[[str, Sequence[int]], None]


def bulk_layout(log: Transcript) -> LayoutOf | None:
    """Return the layout of the rows that a transcript is in the middle of, if it is."""
    run = log.run
    if run is None or log.margin or not run.last_row or log.line - run.last_row > _MAX_GAP:
        return None
    return run.bulk_layout()


def read_in_bulk(
    log: Transcript, block: str, numbers: Sequence[int], read_lines: ReadLines
) -> Iterator[Piece]:
    """Read a block of a log that has a `bulk_layout`; `read_lines` gets the lines left over."""
    run, layout = log.run, bulk_layout(log)
    assert run and layout
    name, lines = run.BULK_TABLE, Lines(block.encode(), layout, run.BULK_TABLE)
    places = (
        lines.rows + numbers[0] if isinstance(numbers, range) else np.array(numbers)[lines.rows]
    )
    times = lines.numbers("time_s")
    columns: dict[str, pa.Array] = {}
    pieces, position = [], 0
    for first, last in _stretches(lines, times):
        end = int(lines.rows[first + 1])
        read_lines(lines.text(position, end), numbers[position:end])
        position = end
        if log.run and bulk_layout(log) == layout and log.run.last_row == places[first]:
            log.run.release()
            columns = columns or _columns(run, lines, times) | {"line": pa.array(places)}
            pieces.append(to_table(name, cells_of(log.rows.pop(name, []))))
            stretch = {column: values[first + 1 : last] for column, values in columns.items()}
            pieces.append(with_runs(name, stretch, [log.run.shared], np.zeros(last - first - 1)))
            position = int(lines.rows[last])
    if pieces:
        table = pa.concat_tables(pieces)
        yield name, table.combine_chunks() if len(pieces) > _MAX_PIECES else table
    read_lines(lines.text(position, len(lines.roles)), numbers[position:])


def _stretches(lines: Lines, times: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the first and last row of each long stretch in which no run can begin or end."""
    after_others = np.searchsorted(lines.rows, np.flatnonzero(lines.roles == NO_LAYOUT))
    restarts = np.flatnonzero(times[1:] < times[:-1]) + 1
    bounds = np.unique(np.concatenate([[0, len(lines.rows)], after_others, restarts]))
    for first, end in pairwise(bounds.tolist()):
        if end - first >= SHORTEST_STRETCH:
            yield first, end - 1


def _columns(run: Run, lines: Lines, times: np.ndarray) -> dict[str, pa.Array]:
    """Return the columns that a grammar fills, for all the rows of a block."""
    columns = {"time_s": pa.array(times)}
    for column in OWN_COLUMNS[run.BULK_TABLE].keys() - columns.keys():
        arrow_type = arrow_schema(run.BULK_TABLE).field(column).type
        if pa.types.is_dictionary(arrow_type):
            printed, positions = lines.words(column)
            words = [run.bulk_text(column, word) for word in printed]
            columns[column] = spread(words, arrow_type, positions)
        elif lines.have(column):
            is_whole = pa.types.is_integer(arrow_type)  # a frame's floats have NaN for null anyway
            columns[column] = pa.array(lines.numbers(column), from_pandas=is_whole).cast(arrow_type)
        else:
            columns[column] = spread([None], arrow_type, lines.rows)
    return columns
