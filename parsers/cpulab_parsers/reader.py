"""Read a log whose lines may come from several hosts, each with a transcript of its own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from cpulab_parsers.fast.lines import line_offsets
from cpulab_parsers.fast.repeats import Repeats
from cpulab_parsers.fast.rows import bulk_form, read_in_bulk
from cpulab_parsers.hosts.separating import Separator
from cpulab_parsers.tables.rows import Piece
from cpulab_parsers.text.parts import Origin, Part
from cpulab_parsers.tools.run import Log, Output, Rows
from cpulab_parsers.transcript import Transcript

SHORT_BLOCK = 2**14  # characters; on so few, no shortcut pays
MAX_ORIGINS = 10_000  # under one command
_MAX_DEPTH = 3  # wrappers inside one another, as a container's lines under pdsh


class Reader:
    """Reads the lines that nothing wraps, and hands the others to a reader for each origin."""

    def __init__(
        self, output: Output, origin: Origin | None = None, outer: "Reader | None" = None
    ) -> None:
        self.log: Transcript = Transcript(output, origin, outer.log if outer else None)
        self.lines = 0  # of the file, so far
        self._depth: int = outer._depth + 1 if outer else 0
        self._repeats: Repeats | None = None
        self._separator = Separator(self.log.shell)
        self._inner: dict[str, Reader] = {}
        self._changes = 0  # of the shell, when the inner readers took their command from it
        self._has_origins = False
        self._hosts: dict[str, int] = {}  # the first line of each

    def feed(self, block: str) -> Iterator[Piece]:
        """Read the file's next cleaned block. Rows that are not yielded wait in `take_rows`."""
        first = self.lines + 1
        is_long = len(block) > SHORT_BLOCK  # NumPy then counts several times as fast
        self.lines += len(line_offsets(block.encode())) - 1 if is_long else block.count("\n")
        self.lines += not block.endswith("\n")
        return self._read(block, range(first, self.lines + 1))

    def finish(self) -> Iterator[Piece]:
        """Close what is open at the end of the file."""
        yield from self._close()
        output = self.log.output
        for host, line in self._hosts.items() if output.runs else ():
            if host not in output.answered:
                message = f"{host} printed no result, though other hosts did"
                Log(output, Origin(host, host)).report("warning", "failed-run", message, line)
        if not self.lines:
            self.log.report("warning", "unrecognised", "the file is empty")
        elif not (output.runs or output.reported):
            self.log.report("note", "no-benchmark", "the file holds no benchmark")

    def take_rows(self) -> Rows:
        """Return the rows so far, in the order of the log, for the caller to empty."""
        for rows in self.log.rows.values() if self._has_origins else ():
            rows.sort(key=lambda row: row[1] or 0)
        return self.log.rows

    def _read(self, block: str, numbers: Sequence[int], in_bulk: bool = True) -> Iterator[Piece]:
        """Read a block, by the shortcuts of `fast` if it is long."""
        if len(block) <= SHORT_BLOCK or not block.endswith("\n"):
            yield from self._read_lines(block, numbers)
        elif in_bulk and self._can_read_in_bulk():
            yield from read_in_bulk(self.log, block, numbers, partial(self._read, in_bulk=False))
        else:
            self._repeats = self._repeats or Repeats(
                self.log, lambda: not self._separator.is_inside
            )
            for text, start, end in self._repeats.pieces(block, numbers):
                yield from self._read_lines(text, numbers[start:end])
                if in_bulk and self._can_read_in_bulk():
                    yield from self._read(block.split("\n", end)[-1], numbers[end:])
                    return

    def _can_read_in_bulk(self) -> bool:
        return not self._separator.is_inside and bulk_form(self.log) is not None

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
        if self._changes != self.log.shell.changes:
            self._changes = self.log.shell.changes
            yield from self._close_inner(*self._inner)
        elif part.is_new and origin.name in self._inner:
            yield from self._close_inner(origin.name)
        if origin.name not in self._inner:
            if len(self._inner) == MAX_ORIGINS:
                yield from self._close_inner(next(iter(self._inner)))
            self._inner[origin.name] = self._reader_for(origin)
        inner = self._inner[origin.name]
        if origin.host and part.numbers and len(self._hosts) < MAX_ORIGINS:
            self._hosts.setdefault(origin.host, part.numbers[0])
        if part.text:
            yield from inner._read(part.text, part.numbers)
        if part.status:
            yield from inner._read_parts(inner._separator.finish())
            inner.log.end_with_status(part.status, part.numbers[-1])
        if part.is_unreachable:
            message = f"{origin.name} could not be reached, so it has no results"
            inner.log.report("warning", "failed-run", message, part.numbers[0])

    def _reader_for(self, origin: Origin) -> "Reader":
        self._has_origins = True
        name = " ".join(filter(None, (self.log.prefix, origin.name)))
        # The outermost machine counts: what a host prints behind a prefix of its own is still its.
        return Reader(self.log.output, Origin(name, self.log.host or origin.host), self)

    def _close(self) -> Iterator[Piece]:
        yield from self._read_parts(self._separator.finish())
        yield from self._close_inner(*self._inner)
        self.log.finish()

    def _close_inner(self, *names: str) -> Iterator[Piece]:
        for name in names:
            yield from self._inner.pop(name)._close()
