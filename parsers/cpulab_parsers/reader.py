"""Read a log's blocks: short ones line by line, and long ones by the shortcuts of `fast`."""

from collections.abc import Sequence
from functools import partial
from typing import Self

from cpulab_parsers.fast.repeats import Repeats
from cpulab_parsers.fast.rows import bulk_layout, read_in_bulk
from cpulab_parsers.hosts.separating import Separator
from cpulab_parsers.tables.rows import Piece
from cpulab_parsers.transcript import Transcript

SHORT_BLOCK = 2**14  # characters; on so few, no shortcut pays


class Reader(Separator):
    """Reads the lines of a log, or of one origin in it."""

    def __init__(self, log: Transcript, outer: Self | None = None) -> None:
        super().__init__(log, outer)
        self.tables: list[Piece] = outer.tables if outer else []  # other rows wait in the log
        self._repeats = Repeats(log)

    def read(self, block: str, numbers: Sequence[int], in_bulk: bool = True) -> None:
        """Read cleaned lines, by a shortcut if they are many."""
        if len(block) <= SHORT_BLOCK or not block.endswith("\n"):
            super().read(block, numbers)
        elif in_bulk and self._can_read_in_bulk():
            for table in read_in_bulk(self.log, block, numbers, partial(self.read, in_bulk=False)):
                self.tables.append(table)
        else:
            pieces = self._repeats.pieces(block, numbers, may_skip=lambda: not self.is_inside)
            for text, start, end in pieces:
                super().read(text, numbers[start:end])
                if in_bulk and self._can_read_in_bulk():
                    self.read(block.split("\n", end)[-1], numbers[end:])
                    return

    def _can_read_in_bulk(self) -> bool:
        return not self.is_inside and bulk_layout(self.log) is not None
