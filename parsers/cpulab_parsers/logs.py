"""Read logs into frames: one file, pasted text, or many files as a stream of tables."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd

from cpulab_parsers.errors import MAX_BYTES, LogError, NoLogError, Options
from cpulab_parsers.reader import Reader
from cpulab_parsers.shell import commands, masking
from cpulab_parsers.tables import frames
from cpulab_parsers.tables.masked import mask_tables
from cpulab_parsers.tables.rows import Piece, cells_of, to_table
from cpulab_parsers.text import cleaning, files
from cpulab_parsers.tools.run import Log, Output, Rows
from cpulab_parsers.tools.schemas import SCHEMAS

FilePath = str | os.PathLike[str]

_DEFAULTS = Options()
_MAX_ROWS = 50_000  # as Python objects, before they are packed into an Arrow table


def read(
    path: FilePath,
    *,
    decimal: str | None = None,
    encoding: str | None = None,
    max_bytes: int = MAX_BYTES,
) -> dict[str, pd.DataFrame]:
    """Read one log, and return its tidy tables by name.

    The log may be a terminal transcript with several tools in it, compressed with gzip, xz or
    bzip2. Every table is in the result, empty where the log has nothing of its kind. Look at
    ``tables["diagnostics"]`` for lines that could not be read.

    Args:
        path: The file. Its name becomes the ``source`` of each row.
        decimal: "." or ",", for a perf report in which nothing shows what ``162.032`` means.
        encoding: The text encoding, if the one that is detected is wrong.
        max_bytes: How large a compressed file may become. A plain file may have any size.

    Raises:
        LogError: The file is missing, binary, damaged or past a limit.

    Example:
        >>> cpulab.read("stream.log")["stream"][["cpus", "kernel", "bandwidth_mb_s"]]
    """
    return _to_frames(stream(path, Path(path).name, Options(decimal, encoding, max_bytes)))


def read_text(text: str, *, decimal: str | None = None) -> dict[str, pd.DataFrame]:
    """Read a log that was pasted into a string, and return its tidy tables as `read` does.

    End the text with a newline. Without one, a number at its very end may have been cut in half,
    and is left out with a diagnostic unless its form shows that it is whole.

    Args:
        text: The log. The ``source`` of each row is ``<text>``.
        decimal: "." or ",", for a perf report in which nothing shows what ``162.032`` means.

    Example:
        >>> cpulab.read_text("STREAM copy bandwidth: 5638.21 MB/sec\\n")["stream"]
    """
    if not isinstance(text, str):
        raise TypeError(f"read_text takes a string, not {type(text).__name__}; use read for a file")
    file = io.BytesIO(text.encode(errors="replace"))
    return _to_frames(stream(file, "<text>", Options(decimal, "utf-8")))


def stream(log: FilePath | IO[bytes], source: str, options: Options = _DEFAULTS) -> Iterator[Piece]:
    """Yield a log's rows as pairs of table name and Arrow table, in bounded memory."""
    batch = _Batch()
    yield from _parse(log, Output(_printable(source), options), batch)
    yield from batch.pack()


def stream_many(
    logs: Iterable[tuple[FilePath | IO[bytes], str]], options: Options = _DEFAULTS
) -> Iterator[Piece]:
    """Yield the rows of pairs of path and source, as `stream` does.

    A log that cannot be read gives the diagnostic `unreadable`, perhaps after some of its rows.
    """
    batch = _Batch()
    for path, source in logs:
        try:
            yield from _parse(path, Output(_printable(source), options), batch)
        except LogError as error:
            failed = Log(Output(_printable(source), options))
            is_side_file = isinstance(error, NoLogError)
            severity, code = ("note", "no-benchmark") if is_side_file else ("error", "unreadable")
            failed.report(severity, code, error.cause, error.line)
            batch.add(failed.rows)
        if batch.rows > _MAX_ROWS:
            yield from batch.pack()
    yield from batch.pack()


class _Batch:
    """Rows that wait to be packed, since a table for each small log would cost more than it."""

    def __init__(self) -> None:
        self.rows = 0
        self._cells: Rows = defaultdict(list)

    def add(self, rows: Rows) -> None:
        for name in list(rows):
            self.rows += len(rows[name])
            self._cells[name] += cells_of(rows.pop(name))

    def pack(self, *names: str) -> Iterator[Piece]:
        """Yield the rows of these tables, or by default of all."""
        self.rows = self.rows if names else 0
        for name in names or list(self._cells):
            if cells := self._cells.pop(name, None):
                yield name, to_table(name, cells)


def _parse(log: FilePath | IO[bytes], output: Output, batch: _Batch) -> Iterator[Piece]:
    """Yield the long tables of a log, and add its other rows to the batch."""
    if masking.key != output.options.mask_key:
        masking.key = output.options.mask_key
        commands.parse.cache_clear()
    is_path = isinstance(log, str | os.PathLike)
    name, reader = str(log) if is_path else output.source, Reader(output)
    try:
        opened: Any = io.FileIO(name) if is_path else nullcontext(log)
        with opened as file:
            content = files.Content(file, name, output.options)
            for block in content:
                for piece in reader.feed(cleaning.clean(block)):
                    yield from batch.pack(piece[0])  # those rows came first
                    yield piece
                if sum(map(len, output.rows.values())) > _MAX_ROWS:
                    batch.add(reader.take_rows())
                    yield from batch.pack()
    except OSError as error:
        cause = "a folder, not a file" if isinstance(error, IsADirectoryError) else error.strerror
        raise LogError((cause or str(error)).lower(), name) from None
    except files.LineTooLong:
        limit = f"{files.MAX_LINE_BYTES // 2**20} MiB"
        raise LogError(f"a line of more than {limit}", name, reader.lines + 1) from None
    if content.ended_early and not reader.lines:
        raise LogError("the compressed file is cut short before its first line", name)
    yield from reader.finish()
    if content.decoder.is_doubtful and output.runs:
        message = f"read as {content.decoder.encoding}, which may be wrong; "
        reader.log.report("warning", "doubtful-encoding", message + "name it with --encoding")
    if content.ended_early:
        message = "the compressed file is cut short; the rows before the cut were read"
        reader.log.report("error", "cut-archive", message, reader.lines)
    batch.add(reader.take_rows())


def _to_frames(pieces: Iterable[Piece]) -> dict[str, pd.DataFrame]:
    tables = defaultdict(list)
    for name, table in pieces:
        tables[name].append(table)
    return mask_tables({name: frames.to_frame(name, tables.pop(name, ())) for name in SCHEMAS})


def _printable(name: str) -> str:
    """Spell out the bytes of a file name that is not UTF-8."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
