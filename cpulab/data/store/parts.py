"""Logs to Parquet parts: the one task that every executor runs, in bounded memory."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import cpulab_parsers as parsers
from cpulab.data import folders
from cpulab.data.labels import empty, hosted_runs, label_hosts, label_rows
from cpulab.data.store import text
from cpulab.data.store.executors import run_tasks
from cpulab_parsers import LogError, Options

LABELS = ["machine", "config"]
PART_PATTERN = "part-*.parquet"

# Small logs share a task, and so a part. How they are grouped depends on the logs alone, so that
# every executor writes the same parts.
_TASK_BYTES = 4 * 2**20
_TASK_LOGS = 100
_ROW_GROUP = 2**17
_TEXT_BATCH = 2**14


@dataclass(frozen=True)
class Task:
    number: int
    paths: dict[str, Path]  # by source; absolute, as a worker may be in another folder
    logs: pd.DataFrame  # their rows of the manifest
    options: Options
    staging: Path


@cache
def stored_schema(name: str) -> pa.Schema:
    """A table's columns after the labels, with the note that tells pandas their dtypes."""
    labels = [(label, pa.dictionary(pa.int32(), pa.string())) for label in LABELS]
    schema = pa.schema([*labels, *parsers.arrow_schema(name)])
    return pa.Table.from_pandas(empty(name), schema, preserve_index=False).schema


def parse_into(
    staging: Path,
    listing: folders.Listing,
    options: Options,
    jobs: int = 1,
    scheduler: str | None = None,
    advance: Callable[[int], None] = lambda logs: None,
) -> None:
    """Fill `staging` with a folder of parts for each table. `advance` hears of finished logs."""
    for name in parsers.SCHEMAS:
        (staging / f"{name}.parquet").mkdir()
    logs = listing.logs.set_index("path", drop=False)
    tasks = [
        Task(number, paths, logs.loc[list(paths)], options, staging)
        for number, paths in enumerate(_group(listing))
    ]
    with closing(run_tasks(parse_logs, tasks, jobs, scheduler)) as results:
        for count in results:
            advance(count)
    _label_hosts(staging)
    for name, rows in listing.own_rows().items():
        pq.write_table(_to_arrow(name, rows), _part(staging, name, len(tasks)))
    for name in parsers.SCHEMAS:
        if not _parts(staging, name):
            pq.write_table(stored_schema(name).empty_table(), _part(staging, name, 0))


def parse_logs(task: Task) -> int:
    """Write the task's part of each table that it has rows for, and say how many logs it had.

    A cluster may run a task twice, even at once, so parts are written aside and then moved.
    """
    if not task.staging.is_dir():
        raise LogError(f"a worker cannot see {task.staging.parent}: it must share this file system")
    failures: dict[str, pa.Table] = {}
    while True:
        with tempfile.TemporaryDirectory(dir=task.staging) as aside:
            try:
                _write_parts(Path(aside), _pieces(task, failures), task.logs)
            except LogError:
                continue  # the rows that a log gave before it failed do not count
            for written in list(Path(aside).iterdir()):
                written.replace(_part(task.staging, written.name, task.number))
            return len(task.paths)


def _pieces(task: Task, failures: dict[str, pa.Table]) -> Iterator[tuple[str, pa.Table]]:
    """The logs' rows. One that fails gets the diagnostic that `parsers.read_many` gives it."""
    for source, path in task.paths.items():
        piece = None
        try:
            for piece in [] if source in failures else parsers.stream(path, source, task.options):
                yield piece
        except LogError as error:
            row = {"source": source, "line": error.line, "message": error.cause}
            row |= {"severity": "error", "code": "unreadable"}
            failures[source] = pa.Table.from_pylist([row], parsers.arrow_schema("diagnostics"))
            if piece:
                raise
        if source in failures:
            yield "diagnostics", failures[source]


def _write_parts(folder: Path, pieces: Iterator[tuple[str, pa.Table]], logs: pd.DataFrame) -> None:
    """Gather each table's pieces into row groups, in a file named after the table."""
    writers: dict[str, pq.ParquetWriter] = {}
    waiting: dict[str, list[pa.Table]] = defaultdict(list)
    rows: Counter[str] = Counter()

    def flush(name: str) -> None:
        if name not in writers:
            writer = pq.ParquetWriter(folder / name, stored_schema(name))
            writers[name] = open_files.enter_context(writer)
        frame = label_rows(name, parsers.to_frame(name, waiting.pop(name)), logs)
        writers[name].write_table(_to_arrow(name, frame))
        del rows[name]

    with ExitStack() as open_files:
        for name, piece in pieces:
            waiting[name].append(piece)
            rows[name] += len(piece)
            if rows[name] >= _ROW_GROUP:
                flush(name)
        for name in list(+rows):
            flush(name)


def _label_hosts(staging: Path) -> None:
    """Rewrite the parts if hosts are machines, which is known only when every log is read."""
    runs = [
        pq.read_table(part, columns=["source", "run", "host"]).drop_null()
        for part in _parts(staging, "runs")
    ]
    if not sum(map(len, runs)) or (hosted := hosted_runs(pa.concat_tables(runs).to_pandas())).empty:
        return
    for name in parsers.SCHEMAS:
        for part in _parts(staging, name):
            before = part.replace(staging / "before")
            with pq.ParquetFile(before) as old, pq.ParquetWriter(part, stored_schema(name)) as new:
                for group in range(old.num_row_groups):
                    frame = label_hosts(name, old.read_row_group(group).to_pandas(), hosted)
                    new.write_table(_to_arrow(name, frame))


def batches(staging: Path, name: str) -> Iterator[pa.RecordBatch]:
    """A staged table's rows in order, a few at a time."""
    for part in _parts(staging, name):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group, use_threads=False)
                yield from filter(len, rows.to_batches(_TEXT_BATCH))


def count_rows(staging: Path, name: str) -> int:
    return sum(pq.read_metadata(part).num_rows for part in _parts(staging, name))


def export(staging: Path, name: str, file_format: str, file: BinaryIO) -> None:
    """Write a staged table as one file."""
    schema, rows = stored_schema(name), batches(staging, name)
    if file_format == "parquet":
        with pq.ParquetWriter(file, schema) as writer:
            for batch in rows:
                writer.write_batch(batch)
    else:
        for lines in text.csv_text(schema, rows) if file_format == "csv" else text.json_text(rows):
            file.write(lines.encode())


def export_all_as_json(staging: Path, file: BinaryIO) -> None:
    """Write one object that has each table under its name."""
    for number, name in enumerate(parsers.SCHEMAS):
        file.write(f'{"," if number else "{"}"{name}": '.encode())
        export(staging, name, "json", file)
    file.write(b"}\n")


def _to_arrow(name: str, frame: pd.DataFrame) -> pa.Table:
    return pa.Table.from_pandas(frame, stored_schema(name), preserve_index=False, nthreads=1)


def _group(listing: folders.Listing) -> list[dict[str, Path]]:
    groups: list[dict[str, Path]] = []
    group_bytes = 0
    for path, source in listing.to_read():
        size = Path(path).stat().st_size if os.access(path, os.R_OK) else 0
        if not groups or group_bytes + size > _TASK_BYTES or len(groups[-1]) == _TASK_LOGS:
            groups.append({})
            group_bytes = 0
        groups[-1][source] = Path(path).absolute()
        group_bytes += size
    return groups


def _part(staging: Path, name: str, number: int) -> Path:
    return staging / f"{name}.parquet" / PART_PATTERN.replace("*", f"{number:06}")


def _parts(staging: Path, name: str) -> list[Path]:
    return sorted((staging / f"{name}.parquet").glob(PART_PATTERN))
