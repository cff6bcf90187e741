"""Cut a field out of all the rows of a block at once."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cpulab_parsers.text import cleaning
from cpulab_parsers.tools.run import Layout, LayoutOf, Role
from cpulab_parsers.tools.schemas import OWN_COLUMNS

NO_LAYOUT = -1  # in place of a role: only the line parser can read this line

_MAX_SHAPE = 2000  # characters
_MAX_SHAPES = 50_000

Respelling = tuple[str, str, str]  # a column, a mark in its numbers, and what replaces that


class Lines:
    """A block's lines. `rows` holds the positions of those that are rows of the run's table."""

    def __init__(self, data: bytes, layout_of: LayoutOf, table: str) -> None:
        self._data = data
        self._offsets = line_offsets(data)
        zeroed = _view(pa.binary(), self._offsets, _zero_digits(data)).dictionary_encode()
        self._distinct = zeroed.dictionary
        self._shapes = zeroed.indices.to_numpy().astype(np.intp)  # of each line
        described = [_describe(shape, layout_of, table) for shape in self._distinct.to_pylist()]
        cells, respellings = zip(*described, strict=True)
        by_shape = np.frombuffer(b"".join(cells), np.int32).reshape(len(cells), -1).T.copy()
        self._shape_roles, spans = by_shape[0], by_shape[1:].reshape(-1, 2, len(cells))
        self._spans = dict(zip(OWN_COLUMNS[table], spans, strict=True))
        self._respellings = sorted(set().union(*set(respellings)), key=lambda change: change[2])
        self.roles = self._shape_roles.take(self._shapes)
        self.rows = np.flatnonzero(self.roles == int(Role.ROW))
        self._row_starts = self._offsets.take(self.rows)
        self._row_shapes = self._shapes.take(self.rows)

    def text(self, first: int, end: int) -> str:
        """Return a range of lines."""
        return self._data[self._offsets[first] : self._offsets[end]].decode()

    def have(self, column: str) -> bool:
        """Return whether any line has a value for a column."""
        return bool(self._spans[column][1].any())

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
        continues = (self._shape_roles == int(Role.CONTINUATION)) & (self._spans[column][1] > 0)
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
        fields, _ = self._cut(column, data, starts, shapes, with_empty=True)
        encoded = fields.dictionary_encode()
        return encoded.dictionary.to_pylist(), _fields_of(encoded.indices, np.int32)

    def _numbers(self, column: str, starts: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        if not len(starts):
            return np.empty(0)
        fields, present = self._cut(column, self._data, starts, shapes, with_empty=False)
        for name, old, new in self._respellings:
            if name == column:
                fields = pc.replace_substring(fields, old, new)
        values = _fields_of(pc.cast(fields, pa.float64()), np.float64)
        values[~present] = np.nan
        return values

    def _cut(
        self, column: str, data: bytes, starts: np.ndarray, shapes: np.ndarray, with_empty: bool
    ) -> tuple[pa.Array, np.ndarray]:
        """Return a column's fields in some lines, each with a null after it, and which are there.

        With the gaps between them marked as null, Arrow reads the fields where they lie.
        """
        first, end = self._spans[column]
        bounds = np.empty(2 * len(starts) + 1, np.int32)
        np.add(starts, first.take(shapes), out=bounds[:-1:2])
        np.add(starts, end.take(shapes), out=bounds[1::2])
        bounds[-1] = bounds[-2]
        valid = np.zeros(len(bounds), bool)
        valid[:-1:2] = with_empty or bounds[1::2] > bounds[:-1:2]
        return _view(pa.string(), bounds, data, np.packbits(valid, bitorder="little")), valid[:-1:2]


def line_offsets(data: bytes) -> np.ndarray:
    """Return where each line begins, and last where the last newline ends."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
    return np.concatenate([[0], ends], dtype=np.int32)


@lru_cache(_MAX_SHAPES)  # a folder's logs share them
def _describe(shape: bytes, layout_of: LayoutOf, table: str) -> tuple[bytes, frozenset[Respelling]]:
    """Return a shape's role and the span of each column, and what makes its numbers plain."""
    line = shape.decode()
    indented = line[cleaning.margin_width(line) :]
    text, indent = indented.strip(), len(line) - len(indented.lstrip())
    layout = None if text else Layout(Role.NOTHING, {})
    if text and "\r" not in text and len(text) < _MAX_SHAPE:
        layout = layout_of(text)
    cells, respellings = [layout.role if layout else NO_LAYOUT], set()
    for column in OWN_COLUMNS[table]:
        if not layout or column not in layout.spans:
            cells += (0, 0)
            continue
        start, end = (indent + at for at in layout.spans[column])
        cells += (len(line[:start].encode()), len(line[:end].encode()))
        if separator := layout.separators.get(column):
            respellings.add((column, separator, ""))
        if separator != "," and "," in line[start:end]:
            respellings.add((column, ",", "."))
    return np.array(cells, np.int32).tobytes(), frozenset(respellings)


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
