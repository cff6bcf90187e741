"""Read a log whose lines may come from several hosts, each with a transcript of its own."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from cpulab_parsers.errors import Options
from cpulab_parsers.fast.path import FastPath
from cpulab_parsers.shell import prompts
from cpulab_parsers.text.parts import Origin, Part
from cpulab_parsers.text.remembering import remembered
from cpulab_parsers.text.separating import Separator
from cpulab_parsers.tools.run import Log, Output, Rows
from cpulab_parsers.transcript import Transcript

Piece = tuple[str, pa.Table]

MAX_ORIGINS = 10_000  # under one command
_DEEPEST = 3  # wrappers inside one another, as a container's lines under pdsh


class Reader:
    """Reads the lines that nothing wraps, and hands the others to a reader for each origin."""

    def __init__(
        self, output: Output, origin: Origin | None = None, outer: "Reader | None" = None
    ) -> None:
        self.log: Transcript = Transcript(output, origin, outer.log.outline if outer else None)
        self.lines = 0  # of the file, so far
        self._depth: int = outer._depth + 1 if outer else 0
        self._fast_path = FastPath(self.log)
        self._separator = Separator(self)
        self._inner: dict[str, Reader] = {}
        self._changes = 0  # of the shell, when the inner readers took their command from it
        self._has_origins = False
        self._hosts: dict[str, int] = {}  # the first line of each

    def feed(self, block: str) -> Iterator[Piece]:
        """Read the file's next cleaned block. Rows that are not yielded wait in `take_rows`."""
        whole = self._count_if_plain(block)
        count = whole or block.count("\n") + (not block.endswith("\n"))
        numbers = range(self.lines + 1, self.lines + 1 + count)
        self.lines += count
        return self._read(block, numbers, bool(whole))

    def finish(self) -> Iterator[Piece]:
        """Close what is open at the end of the file."""
        yield from self._close()
        output = self.log.output
        for host, line in self._hosts.items() if output.runs else ():
            if host not in output.answered:
                message = f"{host} printed no result, though other hosts did"
                Log(output, Origin(host, host)).report("warning", "failed-run", message, line)
        if not (output.runs or output.reported["unrecognised"]):
            cause = "holds no output of a tool that cpulab reads" if self.lines else "is empty"
            self.log.report("warning", "unrecognised", f"the file {cause}")

    def take_rows(self) -> Rows:
        """Return the rows so far, in the order of the log, for the caller to empty."""
        for rows in self.log.rows.values() if self._has_origins else ():
            rows.sort(key=lambda row: row[1] or 0)
        return self.log.rows

    # What the separator asks
    def begins_output(self, text: str) -> bool:
        return _begins_output(text.strip())

    def command_on(self, text: str) -> str | None:
        return prompts.command_in(text)

    @property
    def command(self) -> str:
        shell = self.log.shell  # an inner one starts with the command that added its prefix
        return shell.command.text if shell.command and shell.changes else ""

    def _count_if_plain(self, block: str) -> int:
        return self._fast_path.knows_every_line(block) if self._separator.is_idle else 0

    def _read(self, block: str, numbers: Sequence[int], is_plain: bool) -> Iterator[Piece]:
        if not is_plain:
            self.log.outline.read_stamps(block, numbers)
        if is_plain or self._depth == _DEEPEST:
            yield from self._fast_path.feed(block, numbers)
            return
        for part in self._separator.split(block, numbers):
            if part.origin is None:
                yield from self._fast_path.feed(part.text, part.numbers)
            else:
                yield from self._hand_on(part, part.origin)

    def _hand_on(self, part: Part, origin: Origin) -> Iterator[Piece]:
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
            yield from inner._read(part.text, part.numbers, bool(inner._count_if_plain(part.text)))
        if part.status:
            yield from inner._read("", (), False)
            inner.log.end_with_status(part.status, part.numbers[-1])
        if part.is_unreachable:
            message = f"{origin.name} could not be reached, so it has no results"
            inner.log.report("warning", "failed-run", message, part.numbers[0])

    def _reader_for(self, origin: Origin) -> "Reader":
        self._has_origins = True
        name = " ".join(filter(None, (self.log.prefix, origin.name)))
        # The outermost machine counts: what a host prints behind a prefix of its own is still its.
        inner = Reader(self.log.output, Origin(name, self.log.host or origin.host), self)
        inner.log.shell.follow(self.log.shell)
        return inner

    def _close(self) -> Iterator[Piece]:
        yield from self._read("", (), False)
        yield from self._close_inner(*self._inner)
        self.log.finish()

    def _close_inner(self, *names: str) -> Iterator[Piece]:
        for name in names:
            yield from self._inner.pop(name)._close()


_BLANK = Transcript(Output("", Options()))


@remembered
def _begins_output(text: str) -> bool:
    _BLANK.raw = text
    return _BLANK.begins_output(text)
