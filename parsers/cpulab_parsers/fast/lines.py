"""Cut a field out of all the rows of a block at once."""

from collections.abc import Hashable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cpulab_parsers.text import cleaning
from cpulab_parsers.tools.run import Layout, Role, Run
from cpulab_parsers.tools.schemas import OWN_COLUMNS

NO_LAYOUT = -1  # in place of a role: only the line parser can read this line

_SEPARATORS = (",", ".", "'", "’", " ")
_DECIMAL_COMMA = 1 << len(_SEPARATORS)  # a spelling has one bit for each separator, then this
_START, _END, _SPELLING = range(3)  # what is known of each field of a shape
_MAX_SHAPE = 2000  # characters
_MAX_SHAPES = 50_000


class Lines:
    """A block's lines. `rows` holds the positions of those that are rows of the run's table."""

    def __init__(self, data: bytes, run: Run) -> None:
        self._data = data
        self._offsets = line_offsets(data)
        zeroed = _view(pa.binary(), self._offsets, _zero_digits(data)).dictionary_encode()
        self._distinct = zeroed.dictionary
        self._shapes = zeroed.indices.to_numpy().astype(np.intp)  # of each line
        described = _described(self._distinct.to_pylist(), run)
        self._shape_roles = described[0]
        fields = described[1:].reshape(-1, 3, len(self._distinct))
        self._fields = dict(zip(OWN_COLUMNS[run.BULK_TABLE], fields, strict=True))
        self.roles = self._shape_roles.take(self._shapes)
        self.rows = np.flatnonzero(self.roles == int(Role.ROW))
        self._row_starts = self._offsets.take(self.rows)
        self._row_shapes = self._shapes.take(self.rows)

    def text(self, first: int, end: int) -> str:
        """Return a range of lines."""
        return self._data[self._offsets[first] : self._offsets[end]].decode()

    def have(self, column: str) -> bool:
        """Return whether any line has a value for a column."""
        return bool(self._fields[column][_END].any())

    def words(self, column: str) -> tuple[list[str], np.ndarray]:
        """Return the distinct texts of a column, and which of them each row has."""
        _, offsets, data = self._distinct.buffers()
        starts = np.frombuffer(offsets, np.int32, len(self._distinct))
        words, positions = self._words(column, data, starts, np.arange(len(starts)))
        if any("0" in word for word in words):  # the shape does not fix a word with digits
            return self._words(column, self._data, self._row_starts, self._row_shapes)
        return words, positions.take(self._row_shapes)

    def numbers(self, column: str) -> np.ndarray:
        """Return each row's number in a column, which may stand on a line that continues it."""
        values = self._numbers(column, self._row_starts, self._row_shapes)
        continues = (self._shape_roles == int(Role.CONTINUATION)) & (self._fields[column][_END] > 0)
        if continues.any():
            lines = np.flatnonzero(continues.take(self._shapes))
            rows = np.searchsorted(self.rows, lines) - 1
            breaks = np.cumsum(self.roles == int(Role.SEPARATE))
            joined = (rows >= 0) & (breaks[lines] == breaks[self.rows[rows]])
            lines = lines[joined]
            values[rows[joined]] = self._numbers(column, self._offsets[lines], self._shapes[lines])
        return values

    def _words(
        self, column: str, data: bytes, starts: np.ndarray, shapes: np.ndarray
    ) -> tuple[list[str], np.ndarray]:
        bounds = self._bounds(column, starts, shapes)
        every_other = np.full(len(bounds) // 8 + 1, 0b01010101, np.uint8)
        encoded = _view(pa.string(), bounds, data, every_other).dictionary_encode()
        return encoded.dictionary.to_pylist(), _fields_of(encoded.indices, np.int32)

    def _numbers(self, column: str, starts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        if not len(starts):
            return np.empty(0)
        bounds = self._bounds(column, starts, shapes)
        absent = bounds[1::2] == bounds[:-1:2]
        valid = np.zeros(len(bounds), bool)
        valid[:-1:2] = ~absent
        fields = _view(pa.string(), bounds, self._data, np.packbits(valid, bitorder="little"))
        spellings = np.bitwise_or.reduce(self._fields[column][_SPELLING])
        for bit, separator in enumerate(_SEPARATORS):
            if spellings >> bit & 1:
                fields = pc.replace_substring(fields, separator, "")
        if spellings & _DECIMAL_COMMA:
            fields = pc.replace_substring(fields, ",", ".")
        values = _fields_of(pc.cast(fields, pa.float64()), np.float64)
        values[absent] = np.nan
        return values

    def _bounds(self, column: str, starts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """Return offsets that part some lines into a column's fields and the gaps after them.

        With the gaps marked as null, Arrow reads the fields where they lie.
        """
        field = self._fields[column]
        bounds = np.empty(2 * len(starts) + 1, np.int32)
        np.add(starts, field[_START].take(shapes), out=bounds[:-1:2])
        np.add(starts, field[_END].take(shapes), out=bounds[1::2])
        bounds[-1] = bounds[-2]
        return bounds


def line_offsets(data: bytes) -> np.ndarray:
    """Return where each line begins, and last where the last newline ends."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return np.concatenate([[0], ends], dtype=np.int32)


def _described(shapes: list[bytes], run: Run) -> np.ndarray:
    """Return a column for each shape: its role, and then what is known of each of its fields."""
    known = _known_shapes(type(run).__name__, run.bulk_form())
    rows = [known.get(shape) or known.setdefault(shape, _describe(shape, run)) for shape in shapes]
    if len(known) > _MAX_SHAPES:
        known.clear()
    return np.frombuffer(b"".join(rows), np.int32).reshape(len(rows), -1).T.copy()


@lru_cache(maxsize=4)
def _known_shapes(*_form: Hashable) -> dict[bytes, bytes]:
    """Return the descriptions so far of one form's shapes, which a folder's logs share."""
    return {}


def _describe(shape: bytes, run: Run) -> bytes:
    line = shape.decode()
    indented = line[cleaning.margin_width(line) :]
    text, indent = indented.strip(), len(line) - len(indented.lstrip())
    layout = None if text else Layout(Role.NOTHING, {})
    if text and "\r" not in text and len(text) < _MAX_SHAPE:
        layout = run.layout(text)
    cells = [layout.role if layout else NO_LAYOUT]
    for column in OWN_COLUMNS[run.BULK_TABLE]:
        if not layout or column not in layout.spans:
            cells += (0, 0, 0)
            continue
        start, end = (indent + at for at in layout.spans[column])
        separator = layout.separators.get(column)
        spelling = 1 << _SEPARATORS.index(separator) if separator else 0
        if separator != "," and "," in line[start:end]:
            spelling |= _DECIMAL_COMMA
        cells += (len(line[:start].encode()), len(line[:end].encode()), spelling)
    return np.array(cells, np.int32).tobytes()


def _zero_digits(data: bytes) -> np.ndarray:
    characters = np.frombuffer(data, np.uint8)
    excess = characters - ord("0")  # wraps round, so it is below 10 only for a digit
    excess *= (excess < 10).view(np.uint8)
    return np.subtract(characters, excess, out=excess)


def _fields_of(with_gaps: pa.Array, dtype: type) -> np.ndarray:
    return np.frombuffer(with_gaps.buffers()[1], dtype, len(with_gaps))[::2].copy()


def _view(
    arrow_type: pa.DataType,
    offsets: np.ndarray,
    data: bytes | np.ndarray,
    validity: np.ndarray | None = None,
) -> pa.Array:
    """Return the pieces of `data` between offsets as an array, without copying."""
    buffers = [None if validity is None else pa.py_buffer(validity), pa.py_buffer(offsets)]
    return pa.Array.from_buffers(arrow_type, len(offsets) - 1, [*buffers, pa.py_buffer(data)])
