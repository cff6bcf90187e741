"""The shapes of a log's lines, and what the open run says of each."""

from collections.abc import Hashable

import numpy as np

from cpulab_parsers.text import cleaning
from cpulab_parsers.tools.run import Layout, Role, Run

NO_LAYOUT = -1  # in place of a role: only the line parser can read this line
SEPARATORS = (",", ".", "'", "’", " ")
DECIMAL_COMMA = 1 << len(SEPARATORS)  # a spelling has one bit for each separator, then this
VARIES = -1  # in place of a word's number: it has digits, so the shape does not fix it

# What is known of each field of a shape: its bytes, how its number is spelled, and its word.
START, END, SPELLING, WORD = range(4)
_ABSENT = (0, 0, 0, 0)
_MAX_SHAPE = 2000
_MAX_SHAPES = 50_000


class Shapes:
    """The shapes that have been met in one form of output, numbered as they came."""

    def __init__(self, form: Hashable, columns: list[str]) -> None:
        self.form = form
        self.columns = columns
        self.roles = np.empty(0, np.int8)
        self.fields = np.empty((len(columns), len(_ABSENT), 0), np.int32)
        self.words = {"": 0}
        self._numbers: dict[bytes, int] = {}

    def is_full(self) -> bool:
        """Tell whether to start afresh, so that memory stays bounded."""
        return len(self._numbers) > _MAX_SHAPES

    def numbers_of(self, shapes: list[bytes], run: Run) -> np.ndarray:
        """Return the number of each of these distinct shapes, asking the run about new ones."""
        if new := [shape for shape in shapes if shape not in self._numbers]:
            roles, fields = zip(
                *(self._describe(shape.decode(), run) for shape in new), strict=True
            )
            by_shape = np.array(fields, np.int32).reshape(len(new), len(self.columns), -1)
            self.roles = np.concatenate([self.roles, roles], dtype=np.int8)
            self.fields = np.concatenate([self.fields, by_shape.transpose(1, 2, 0)], axis=2)
            for shape in new:
                self._numbers[shape] = len(self._numbers)
        return np.array([self._numbers[shape] for shape in shapes])

    def _describe(self, line: str, run: Run) -> tuple[int, list[int]]:
        """Return a shape's role, and the properties of all its fields in a row."""
        indented = line[cleaning.margin_width(line) :]
        text = indented.strip()
        layout = None
        if not text:
            layout = Layout(Role.NOTHING, {})
        elif "\r" not in text and len(text) < _MAX_SHAPE:
            layout = run.layout(text)
        indent = len(line) - len(indented.lstrip())
        fields: list[int] = []
        for column in self.columns:
            if layout and column in layout.spans:
                start, end = layout.spans[column]
                separator = layout.separators.get(column)
                fields += self._field(line, start + indent, end + indent, separator)
            else:
                fields += _ABSENT
        return layout.role if layout else NO_LAYOUT, fields

    def _field(self, line: str, start: int, end: int, separator: str | None) -> tuple[int, ...]:
        text = line[start:end]
        spelling = 1 << SEPARATORS.index(separator) if separator else 0
        if separator != "," and "," in text:
            spelling |= DECIMAL_COMMA
        word = VARIES if "0" in text else self.words.setdefault(text, len(self.words))
        if not line.isascii():
            start, end = len(line[:start].encode()), len(line[:end].encode())
        return start, end, spelling, word
