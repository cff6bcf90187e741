"""Read logs into frames: one file, pasted text, many files, or a stream of pieces."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from cpulab_parsers.errors import MAX_BYTES, LogError, Options
from cpulab_parsers.reader import Reader
from cpulab_parsers.tables import frames
from cpulab_parsers.tables.rows import cells_of, to_table
from cpulab_parsers.text import cleaning, decoding, files
from cpulab_parsers.tools.lscpu_labels import legacy_encoding
from cpulab_parsers.tools.registry import SCHEMAS
from cpulab_parsers.tools.run import Output, Rows

FilePath = str | os.PathLike[str]
Piece = tuple[str, pa.Table]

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
    reader = Reader(Output(_printable(source), options))
    yield from _parse(log, reader)
    yield from _pack(reader.take_rows())


def read_many(
    logs: Iterable[tuple[FilePath, str]], options: Options = _DEFAULTS
) -> dict[str, pd.DataFrame]:
    """Read pairs of path and source into one set of frames; an unreadable file is a diagnostic."""
    pieces: list[Piece] = []
    cells: Rows = defaultdict(list)  # of the small files since the last piece
    gathered = 0
    for path, source in logs:
        reader = Reader(Output(_printable(source), options))
        try:
            packed = list(_parse(path, reader))
        except LogError as error:
            packed, reader = [], Reader(Output(reader.log.source, options))
            reader.log.report("error", "unreadable", error.cause, error.line)
        if packed or gathered > _MAX_ROWS:
            pieces += [*_pack_cells(cells), *packed]
            cells, gathered = defaultdict(list), 0
        for name, rows in reader.take_rows().items():
            cells[name] += cells_of(rows)
            gathered += len(rows)
    return _to_frames([*pieces, *_pack_cells(cells)])


def _parse(log: FilePath | IO[bytes], reader: Reader) -> Iterator[Piece]:
    """Feed a log to its reader. A small one yields nothing, and leaves all its rows there."""
    options = reader.log.options
    name = os.fspath(log) if isinstance(log, str | os.PathLike) else reader.log.source
    doubt = None
    opened: Any
    try:
        opened = io.FileIO(name) if isinstance(log, str | os.PathLike) else nullcontext(log)
        with opened as file:
            content = files.Content(file, name, options.encoding, options.max_bytes)
            for block in content:
                text, guess = _decode(block, content.is_utf8)
                yield from reader.feed(cleaning.clean(text))
                doubt = doubt or guess
                if sum(map(len, reader.log.rows.values())) > _MAX_ROWS:
                    doubt = _report_doubt(reader, doubt)
                    yield from _pack(reader.take_rows())
    except OSError as error:
        cause = "a folder, not a file" if isinstance(error, IsADirectoryError) else error.strerror
        raise LogError((cause or str(error)).lower(), name) from None
    except files.LineTooLong:
        limit = f"{files.MAX_LINE_BYTES // 2**20} MiB"
        raise LogError(f"a line of more than {limit}", name, reader.lines + 1) from None
    if content.ended_early and not reader.lines:
        raise LogError("the compressed file is cut short before its first line", name)
    yield from reader.finish()
    _report_doubt(reader, doubt)
    if content.ended_early:
        message = "the compressed file is cut short; the rows before the cut were read"
        reader.log.report("error", "cut-archive", message, reader.lines)


def _decode(block: bytes, is_utf8: bool) -> tuple[str, str | None]:
    """Return a block's text, and its encoding if that is in doubt."""
    if is_utf8:
        text = block.decode()
        return text, "the stated encoding" if "\ufffd" in text else None
    text, guess = decoding.decode(block, "utf-8")
    return decoding.decode(block, legacy_encoding(block)) if guess else (text, None)


def _report_doubt(reader: Reader, encoding: str | None) -> str | None:
    """Report the first cell that depends on a doubtful encoding. Return it if none does yet."""
    for rows in reader.log.rows.values() if encoding else ():
        for _, line, *cells in rows:
            if name := next((c for c in cells if isinstance(c, str) and not c.isascii()), None):
                message = f"read as {encoding}, which may be wrong; name the file's encoding with "
                message += f"--encoding: {reader.log.quote(name)}"
                reader.log.report("warning", "doubtful-encoding", message, line)
                return None
    return encoding


def _pack(rows: Rows) -> list[Piece]:
    """Take the gathered rows out as Arrow tables."""
    return _pack_cells({name: cells_of(rows.pop(name)) for name in list(rows)})


def _pack_cells(cells: dict[str, list[Any]]) -> list[Piece]:
    return [(name, to_table(name, values)) for name, values in cells.items() if values]


def _to_frames(pieces: Iterable[Piece]) -> dict[str, pd.DataFrame]:
    tables = defaultdict(list)
    for name, table in pieces:
        tables[name].append(table)
    return {name: frames.to_frame(name, tables.pop(name, ())) for name in SCHEMAS}


def _printable(name: str) -> str:
    """Spell out the bytes of a file name that is not UTF-8."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
