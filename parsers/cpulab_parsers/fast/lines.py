"""Cut a field out of all the rows of a block at once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cpulab_parsers.fast.shapes import (
    DECIMAL_COMMA,
    END,
    SEPARATORS,
    SPELLING,
    START,
    VARIES,
    WORD,
    Shapes,
)
from cpulab_parsers.text.cleaning import without_margins
from cpulab_parsers.tools.run import Role, Run


class Lines:
    """A block's lines. `rows` holds the positions of those that are rows of the table."""

    def __init__(self, data: bytes, shapes: Shapes, run: Run) -> None:
        self._data = data
        characters = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(characters == ord("\n")) + 1
        self._offsets = np.concatenate([[0], ends], dtype=np.int32)
        zeroed = _view(pa.binary(), self._offsets, _zero_digits(characters)).dictionary_encode()
        # From here on, a line's kind is the position of its shape among those of this block.
        met = shapes.numbers_of(zeroed.dictionary.to_pylist(), run)
        self._kinds = zeroed.indices.to_numpy().astype(np.intp)
        self._kind_roles = shapes.roles[met]
        self._fields = dict(zip(shapes.columns, shapes.fields.take(met, axis=2), strict=True))
        self._words = list(shapes.words)
        self.roles = self._kind_roles.take(self._kinds)
        self.rows = np.flatnonzero(self.roles == int(Role.ROW))
        self._row_starts = self._offsets.take(self.rows)
        self._row_kinds = self._kinds.take(self.rows)

    def text(self, first: int, end: int) -> str:
        """Return a range of lines, without their margins."""
        return without_margins(self._data[self._offsets[first] : self._offsets[end]].decode())

    def have(self, column: str) -> bool:
        """Tell whether any line has a value for a column."""
        return bool(self._fields[column][END].any())

    def words(self, column: str) -> tuple[list[str], np.ndarray]:
        """Return the distinct texts of a column, and which of them each row has."""
        is_row = self._kind_roles == int(Role.ROW)
        fixed = self._fields[column][WORD]
        if VARIES not in fixed:
            distinct = np.unique(fixed[is_row])
            positions = np.searchsorted(distinct, fixed).astype(np.int32)
            return [self._words[word] for word in distinct], positions.take(self._row_kinds)
        bounds = self._bounds(column, self._row_starts, self._row_kinds)
        every_other = np.full(len(bounds) // 8 + 1, 0b01010101, np.uint8)
        encoded = _view(pa.string(), bounds, self._data, every_other).dictionary_encode()
        return encoded.dictionary.to_pylist(), _fields_of(encoded.indices, np.int32)

    def numbers(self, column: str) -> np.ndarray:
        """Return each row's number in a column, which may stand on a line that continues it."""
        values = self._numbers(column, self._row_starts, self._row_kinds)
        continues = (self._kind_roles == int(Role.CONTINUATION)) & (self._fields[column][END] > 0)
        if continues.any():
            lines = np.flatnonzero(continues.take(self._kinds))
            rows = np.searchsorted(self.rows, lines) - 1
            separate = np.flatnonzero(self.roles == int(Role.SEPARATE))
            unbroken = np.searchsorted(separate, lines) == np.searchsorted(
                separate, self.rows[rows]
            )
            lines, rows = lines[unbroken & (rows >= 0)], rows[unbroken & (rows >= 0)]
            values[rows] = self._numbers(column, self._offsets[lines], self._kinds[lines])
        return values

    def _numbers(self, column: str, starts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        if not len(starts):
            return np.empty(0)
        bounds = self._bounds(column, starts, kinds)
        absent = bounds[1::2] == bounds[:-1:2]
        valid = np.zeros(len(bounds), bool)
        valid[:-1:2] = ~absent
        fields = _view(pa.string(), bounds, self._data, np.packbits(valid, bitorder="little"))
        spellings = np.bitwise_or.reduce(self._fields[column][SPELLING])
        for bit, separator in enumerate(SEPARATORS):
            if spellings >> bit & 1:
                fields = pc.replace_substring(fields, separator, "")
        if spellings & DECIMAL_COMMA:
            fields = pc.replace_substring(fields, ",", ".")
        values = _fields_of(pc.cast(fields, pa.float64()), np.float64)
        values[absent] = np.nan
        return values

    def _bounds(self, column: str, starts: np.ndarray, kinds: np.ndarray) -> np.ndarray:
        """Return offsets that part the block into a column's fields and the gaps after them.

        With the gaps marked as null, Arrow reads the fields where they lie.
        """
        field = self._fields[column]
        bounds = np.empty(2 * len(starts) + 1, np.int32)
        np.add(starts, field[START].take(kinds), out=bounds[:-1:2])
        np.add(starts, field[END].take(kinds), out=bounds[1::2])
        bounds[-1] = len(self._data)
        return bounds


def _zero_digits(characters: np.ndarray) -> np.ndarray:
    excess = characters - ord("0")  # wraps round, so it is below 10 only for a digit
    excess *= (excess < 10).view(np.uint8)
    return np.subtract(characters, excess, out=excess)


def _fields_of(with_gaps: pa.Array, dtype: type) -> np.ndarray:
    return np.frombuffer(with_gaps.buffers()[1], dtype, len(with_gaps))[::2].copy()


def _view(
    kind: pa.DataType,
    offsets: np.ndarray,
    data: bytes | np.ndarray,
    validity: np.ndarray | None = None,
) -> pa.Array:
    """Return the pieces of `data` between offsets as an array, without copying."""
    buffers = [None if validity is None else pa.py_buffer(validity), pa.py_buffer(offsets)]
    return pa.Array.from_buffers(kind, len(offsets) - 1, [*buffers, pa.py_buffer(data)])
