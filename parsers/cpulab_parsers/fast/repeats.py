"""Pass over the lines of a long block that are worded like one which the line parser ignored."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from operator import not_

from cpulab_parsers.fast.lines import line_offsets
from cpulab_parsers.text.cleaning import wordings_of
from cpulab_parsers.transcript import Transcript

FIRST_STEP = 8  # lines; it doubles for as long as nothing can be passed over
_LAST_STEP = 2**14
_CONTEXT = 4  # lines that are read before a new one, for what looks back on them
_MAX_WORDINGS = 100_000


class Repeats:
    """The wordings that one transcript has ignored since it last found anything."""

    def __init__(self, transcript: Transcript) -> None:
        self._log = transcript
        self._ignored: set[bytes] = set()
        self._progress = transcript.progress  # when those were ignored

    def pieces(
        self, block: str, numbers: Sequence[int], may_skip: Callable[[], bool]
    ) -> Iterator[tuple[str, int, int]]:
        """Yield the pieces that must be read, each before the next, with their ranges of lines."""
        data = block.encode()
        offsets, wordings = line_offsets(data), wordings_of(data, b"\n")[:-1]
        position, step = 0, FIRST_STEP // 2
        while position < len(wordings):
            start = position
            if self._ignored and self._progress == self._log.progress and may_skip():
                rest = range(position, len(wordings))
                known = map(self._ignored.__contains__, map(wordings.__getitem__, rest))
                start = max(
                    position, next(compress(rest, map(not_, known)), len(wordings)) - _CONTEXT
                )
            step = FIRST_STEP if start > position else min(2 * step, _LAST_STEP)
            position = min(start + step, len(wordings))
            self._log.ignored.clear()
            yield data[offsets[start] : offsets[position]].decode(), start, position
            read = (number for number in self._log.ignored if number >= numbers[0])
            self._learn([wordings[bisect_left(numbers, number)] for number in read])

    def _learn(self, ignored: list[bytes]) -> None:
        if self._progress != self._log.progress or len(self._ignored) > _MAX_WORDINGS:
            self._progress, self._ignored = self._log.progress, set()
        elif ignored:
            self._ignored.update(ignored, [b""])  # blank lines too
            if self._log.shell.awaits_number:
                self._ignored.remove(b"")
