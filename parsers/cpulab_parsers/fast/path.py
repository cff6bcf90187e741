"""Share a block's lines between the line parser and bulk reading."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from cpulab_parsers.fast.lines import Lines
from cpulab_parsers.fast.shapes import NO_LAYOUT, Shapes
from cpulab_parsers.tables.frames import arrow_schema
from cpulab_parsers.tables.rows import SHARED_COLUMNS, cells_of, to_array, to_table
from cpulab_parsers.tools.run import Run
from cpulab_parsers.transcript import Transcript

SHORTEST_BLOCK = 2**16  # characters; on less, Arrow costs more than it saves
SHORTEST_STRETCH = 32  # rows
_STEP = 2**13  # characters read line by line before asking again whether a long run is open
_MAX_PIECES = 8


class FastPath:
    """Feeds one log's blocks to its transcript, taking long stretches of rows in bulk."""

    def __init__(self, transcript: Transcript) -> None:
        self._log = transcript
        self._shapes: Shapes | None = None
        self._prepared: tuple[str, Lines] | None = None

    def knows_every_line(self, block: str) -> int:
        """Return how many lines a long block has if all are the open run's, or else 0."""
        run = self._log.run
        if len(block) <= SHORTEST_BLOCK or block[-1] != "\n" or not run or self._form() is None:
            return 0
        lines = self._lines(run, block)
        self._prepared = (block, lines)
        return 0 if (lines.roles == NO_LAYOUT).any() else len(lines.roles)

    def feed(self, block: str, numbers: Sequence[int]) -> Iterator[tuple[str, pa.Table]]:
        """Read a cleaned block. Rows that are not yielded stay in the transcript."""
        start = 0
        while len(block) - start > SHORTEST_BLOCK and block.endswith("\n"):
            run = self._log.run
            if run is not None and self._form() is not None:
                yield from self._feed_in_bulk(run, self._lines(run, block[start:]), numbers)
                return
            end = block.index("\n", min(start + _STEP, len(block) - 1)) + 1
            self._log.feed(block[start:end], numbers)
            start, numbers = end, numbers[block.count("\n", start, end) :]
        self._log.feed(block[start:], numbers)

    def _lines(self, run: Run, block: str) -> Lines:
        prepared, self._prepared = self._prepared, None
        if prepared and prepared[0] is block:
            return prepared[1]
        form = self._form()
        if self._shapes is None or self._shapes.form != form or self._shapes.is_full():
            self._shapes = Shapes(form, list(run.TABLES[run.BULK_TABLE]))
        return Lines(block.encode(), self._shapes, run)

    def _form(self) -> Hashable | None:
        run = self._log.run
        return None if run is None or self._log.margin else run.bulk_form()

    def _feed_in_bulk(
        self, run: Run, lines: Lines, numbers: Sequence[int]
    ) -> Iterator[tuple[str, pa.Table]]:
        log, form, name = self._log, self._form(), run.BULK_TABLE
        is_plain = isinstance(numbers, range)
        places = lines.rows + numbers[0] if is_plain else np.array(numbers)[lines.rows]
        times = lines.numbers("time_s")
        taken: list[tuple[int, int, Any]] = []  # a range of rows, and their shared columns
        gathered: list[int] = []  # how many rows the line parser had added before each range
        position = 0
        for first, last in _stretches(lines, times):
            end = int(lines.rows[first + 1])
            log.feed(lines.text(position, end), numbers[position:end])
            position = end
            if log.run is not None and self._form() == form and log.run.last_row == places[first]:
                log.run.release()
                taken.append((first + 1, last, log.run.shared))
                gathered.append(len(log.rows[name]))
                position = int(lines.rows[last])
        log.feed(lines.text(position, len(lines.roles)), numbers[position:])
        if taken:
            own = _own_columns(run, lines, times) | {"line": pa.array(places)}
            yield name, _interleave(name, own, taken, log.rows.pop(name), gathered)


def _stretches(lines: Lines, times: np.ndarray) -> Iterator[tuple[int, int]]:
    """Yield the first and last row of each long stretch in which no run can begin or end."""
    after_strangers = np.searchsorted(lines.rows, np.flatnonzero(lines.roles == NO_LAYOUT))
    restarts = np.flatnonzero(times[1:] < times[:-1]) + 1
    bounds = np.unique(np.concatenate([[0, len(lines.rows)], after_strangers, restarts]))
    for first, end in pairwise(bounds.tolist()):
        if end - first >= SHORTEST_STRETCH:
            yield first, end - 1


def _own_columns(run: Run, lines: Lines, times: np.ndarray) -> dict[str, pa.Array]:
    """Return the table's own columns for all the rows of a block."""
    columns = {"time_s": pa.array(times)}
    for field in arrow_schema(run.BULK_TABLE):
        if field.name in (*SHARED_COLUMNS, "line", "time_s"):
            continue
        if pa.types.is_dictionary(field.type):
            columns[field.name] = _text_column(run, lines, field.name)
        elif lines.have(field.name):
            columns[field.name] = _with_nulls(lines.numbers(field.name)).cast(field.type)
        else:
            columns[field.name] = _repeat(None, field.type, len(lines.rows))
    return columns


def _text_column(run: Run, lines: Lines, column: str) -> pa.Array:
    kind = arrow_schema(run.BULK_TABLE).field(column).type
    if not lines.have(column):
        return _repeat(run.bulk_text(column, ""), kind, len(lines.rows))
    printed, positions = lines.words(column)
    values = to_array([run.bulk_text(column, word) for word in printed], kind)
    if len(values.dictionary) < len(printed):
        return values.take(positions)
    return pa.DictionaryArray.from_arrays(positions, values.dictionary, safe=False)


def _with_nulls(values: np.ndarray) -> pa.Array:
    validity = np.packbits(~np.isnan(values), bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.float64(), len(values), buffers)


def _interleave(
    name: str,
    own: dict[str, pa.Array],
    taken: list[tuple[int, int, Any]],
    by_line: list[Any],
    gathered: list[int],
) -> pa.Table:
    """Put the ranges of rows that were taken in bulk among those of the line parser."""
    schema = arrow_schema(name)
    others = to_table(name, cells_of(by_line))
    pieces = []
    for (first, end, shared), (start, stop) in zip(taken, pairwise([0, *gathered]), strict=True):
        columns = {column: values[first:end] for column, values in own.items()}
        for column, value in zip(SHARED_COLUMNS, shared, strict=True):
            columns[column] = _repeat(value, schema.field(column).type, end - first)
        bulk = pa.Table.from_arrays([columns[column] for column in schema.names], schema=schema)
        pieces += [others[start:stop], bulk]
    table = pa.concat_tables([*pieces, others[gathered[-1] :]])
    return table.combine_chunks() if len(pieces) > _MAX_PIECES else table


def _repeat(value: Any, kind: pa.DataType, count: int) -> pa.Array:
    """Return a constant column. Blocks share its memory."""
    return _constant(value, kind, 1 << count.bit_length())[:count]


@lru_cache(maxsize=32)
def _constant(value: Any, kind: pa.DataType, count: int) -> pa.Array:
    return to_array([value], kind).take(np.zeros(count, np.int32))
