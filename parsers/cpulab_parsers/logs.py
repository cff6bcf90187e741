"""Read logs into frames: one file, pasted text, or many files as a stream of tables."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from cpulab_parsers.errors import MAX_BYTES, LogError, NoLogError, Options
from cpulab_parsers.reader import Reader
from cpulab_parsers.shell import commands, masking
from cpulab_parsers.tables import frames
from cpulab_parsers.tables.masked import mask_tables
from cpulab_parsers.tables.rows import Piece, cells_of, to_table
from cpulab_parsers.text import cleaning
from cpulab_parsers.text.files import Content, Source
from cpulab_parsers.text.origins import Origin
from cpulab_parsers.tools.run import Log, Output, Rows
from cpulab_parsers.tools.schemas import SCHEMAS
from cpulab_parsers.transcript import Transcript

_USUAL = Options()
_MAX_ROWS = 50_000  # as Python objects, before they are packed into an Arrow table
_MAX_CELLS = 10 * _MAX_ROWS


def read(
    path: str | os.PathLike[str],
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
    return _to_frames(path, Path(path).name, Options(decimal, encoding, max_bytes))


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
    return _to_frames(file, "<text>", Options(decimal, "utf-8"))


def stream_many(logs: Iterable[tuple[Source, str]], options: Options = _USUAL) -> Iterator[Piece]:
    """Yield the rows of pairs of log and source, as tables with their names, in bounded memory.

    A log that cannot be read gives the diagnostic `unreadable`, perhaps after some of its rows.
    """
    if masking.key != options.mask_key:
        masking.key = options.mask_key
        commands.parse.cache_clear()
    batch: Rows = defaultdict(list)  # a table for each small log would cost more than reading it
    for log, source in logs:
        try:
            yield from _parse(log, _output(source, options), batch)
        except LogError as error:
            failed = Log(_output(source, options))
            is_side_file = isinstance(error, NoLogError)
            severity, code = ("note", "no-benchmark") if is_side_file else ("error", "unreadable")
            failed.report(severity, code, error.cause, error.line)
            batch["diagnostics"] += cells_of(failed.rows["diagnostics"])
        if sum(map(len, batch.values())) > _MAX_CELLS:
            yield from _pack(batch, *batch)
    yield from _pack(batch, *batch)


def _to_frames(log: Source, source: str, options: Options) -> dict[str, pd.DataFrame]:
    tables, batch = defaultdict(list), defaultdict[str, list[Any]](list)
    for name, table in [*_parse(log, _output(source, options), batch), *_pack(batch, *batch)]:
        tables[name].append(table)
    return mask_tables({name: frames.to_frame(name, tables.pop(name, ())) for name in SCHEMAS})


def _output(source: str, options: Options) -> Output:
    """Return an empty output, under a source whose bytes that are not UTF-8 are spelled out."""
    return Output(source.encode(errors="backslashreplace").decode(), options)


def _parse(log: Source, output: Output, batch: Rows) -> Iterator[Piece]:
    """Yield the long tables of a log, and add the cells of its other rows to the batch."""
    content, reader = Content(log, output.source, output.options), Reader(Transcript(output))
    for block, numbers in content:
        reader.read(cleaning.clean(block), numbers)
        yield from _take_tables(reader, batch)
        if sum(map(len, output.rows.values())) > _MAX_ROWS:
            _take_rows(reader, batch)
            yield from _pack(batch, *batch)
    reader.close()
    _report_on_file(reader, content)
    yield from _take_tables(reader, batch)
    _take_rows(reader, batch)


def _report_on_file(reader: Reader, content: Content) -> None:
    """Report what only the whole of a file shows."""
    log, output = reader.log, reader.log.output
    for host, line in reader.hosts.items() if output.runs else ():
        if host and host not in output.answered:
            message = f"{host} printed no result, though other hosts did"
            Log(output, Origin(host, host)).report("warning", "failed-run", message, line)
    if not content.lines:
        log.report("warning", "unrecognised", "the file is empty")
    elif not (output.runs or output.reported):
        log.report("note", "no-benchmark", "the file holds no benchmark")
    if content.decoder.is_doubtful and output.runs:
        message = f"read as {content.decoder.encoding}, which may be wrong; name it with --encoding"
        log.report("warning", "doubtful-encoding", message)
    if content.ended_early:
        message = "the compressed file is cut short; the rows before the cut were read"
        log.report("error", "cut-archive", message, content.lines)


def _take_tables(reader: Reader, batch: Rows) -> Iterator[Piece]:
    for name, table in reader.tables:
        yield from _pack(batch, name)  # those rows came first
        yield name, table
    reader.tables.clear()


def _take_rows(reader: Reader, batch: Rows) -> None:
    """Move the rows so far to the batch, in the order of the log."""
    for name in list(reader.log.rows):
        rows = reader.log.rows.pop(name)
        batch[name] += cells_of(sorted(rows, key=lambda row: row[1] or 0) if reader.hosts else rows)


def _pack(batch: Rows, *names: str) -> Iterator[Piece]:
    for name in names:
        if cells := batch.pop(name, None):
            yield name, to_table(name, cells)
