"""Read a log whose lines may come from several hosts, each with a transcript of its own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from cpulab_parsers.fast.repeats import Repeats
from cpulab_parsers.fast.rows import bulk_layout, read_in_bulk
from cpulab_parsers.hosts.separating import Separator
from cpulab_parsers.tables.rows import Piece
from cpulab_parsers.text.parts import Origin, Part
from cpulab_parsers.transcript import Transcript

SHORT_BLOCK = 2**14  # characters; on so few, no shortcut pays
MAX_ORIGINS = 10_000  # under one command
_MAX_DEPTH = 3  # wrappers inside one another, as a container's lines under pdsh


class Reader:
    """Reads the lines that nothing wraps, and hands the others to a reader for each origin."""

    def __init__(self, log: Transcript, depth: int = 0) -> None:
        self.log, self._depth = log, depth
        self.hosts: dict[str | None, int] = {}  # the first line of each; None for other origins
        self._separator = separator = Separator(log.shell)
        self._repeats = Repeats(log, lambda: not separator.is_inside)
        self._inner: dict[str, Reader] = {}
        self._changes = 0  # of the shell, when the inner readers took their command from it

    def read(self, block: str, numbers: Sequence[int], in_bulk: bool = True) -> Iterator[Piece]:
        """Read cleaned lines, by the shortcuts of `fast` if they are many.

        Rows that are not yielded wait in the log.
        """
        if len(block) <= SHORT_BLOCK or not block.endswith("\n"):
            yield from self._read_lines(block, numbers)
        elif in_bulk and self._can_read_in_bulk():
            yield from read_in_bulk(self.log, block, numbers, partial(self.read, in_bulk=False))
        else:
            for text, start, end in self._repeats.pieces(block, numbers):
                yield from self._read_lines(text, numbers[start:end])
                if in_bulk and self._can_read_in_bulk():
                    yield from self.read(block.split("\n", end)[-1], numbers[end:])
                    return

    def close(self) -> Iterator[Piece]:
        """Read what was held back, and close what is open."""
        yield from self._read_parts(self._separator.finish())
        yield from self._close_inner(*self._inner)
        self.log.finish()

    def _can_read_in_bulk(self) -> bool:
        return not self._separator.is_inside and bulk_layout(self.log) is not None

    def _read_lines(self, block: str, numbers: Sequence[int]) -> Iterator[Piece]:
        self.log.outline.read_stamps(block, numbers)
        if self._depth == _MAX_DEPTH:
            return self._read_parts([Part(None, block, numbers)])
        return self._read_parts(self._separator.split(block, numbers))

    def _read_parts(self, parts: Iterable[Part]) -> Iterator[Piece]:
        for part in parts:
            if part.origin is None:
                self.log.feed(part.text, part.numbers)
            else:
                yield from self._read_wrapped(part, part.origin)

    def _read_wrapped(self, part: Part, origin: Origin) -> Iterator[Piece]:
        log = self.log
        if self._changes != log.shell.changes:
            self._changes = log.shell.changes
            yield from self._close_inner(*self._inner)
        elif part.is_new and origin.name in self._inner:
            yield from self._close_inner(origin.name)
        if origin.name not in self._inner:
            if len(self._inner) == MAX_ORIGINS:
                yield from self._close_inner(next(iter(self._inner)))
            # The outermost machine counts: what a host prints behind a prefix of its own is its.
            whole = Origin(f"{log.prefix or ''} {origin.name}".strip(), log.host or origin.host)
            self._inner[origin.name] = Reader(Transcript(log.output, whole, log), self._depth + 1)
        inner = self._inner[origin.name]
        if part.numbers and len(self.hosts) < MAX_ORIGINS:
            self.hosts.setdefault(origin.host, part.numbers[0])
        if part.text:
            yield from inner.read(part.text, part.numbers)
        if part.status:
            yield from inner._read_parts(inner._separator.finish())
            inner.log.end_with_status(part.status, part.numbers[-1])
        if part.is_unreachable:
            message = f"{origin.name} could not be reached, so it has no results"
            inner.log.report("warning", "failed-run", message, part.numbers[0])

    def _close_inner(self, *names: str) -> Iterator[Piece]:
        for name in names:
            yield from self._inner.pop(name).close()
