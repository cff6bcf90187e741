"""Logs to Parquet parts: the one task that every executor runs, in bounded memory."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cpulab import parsers
from cpulab.data import folders
from cpulab.data.store import text
from cpulab.data.store.executors import run_tasks
from cpulab.data.store.inputs import Inputs, Log
from cpulab.parsers import LogError, Options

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
    logs: list[Log]
    labels: pd.DataFrame  # these logs' rows of the manifest
    options: Options
    staging: Path


@cache
def stored_schema(name: str) -> pa.Schema:
    """A table's columns after the labels, with the note that tells pandas their dtypes."""
    labels = [(label, pa.dictionary(pa.int32(), pa.string())) for label in LABELS]
    schema = pa.schema([*labels, *parsers.arrow_schema(name)])
    empty = folders.label_rows(parsers.empty(name), folders.logs_by_layout([]))
    return pa.Table.from_pandas(empty, schema, preserve_index=False).schema


def parse_into(
    staging: Path,
    inputs: Inputs,
    options: Options,
    jobs: int,
    scheduler: str | None,
    advance: Callable[[int], None],
) -> None:
    """Fill `staging` with a folder of parts for each table. `advance` hears of finished logs."""
    for name in parsers.SCHEMAS:
        _dataset(staging, name).mkdir()
    labels = inputs.logs.set_index("path", drop=False)
    tasks = [
        Task(number, logs, labels.loc[[log.source for log in logs]], options, staging)
        for number, logs in enumerate(_group(inputs.to_read))
    ]
    with closing(run_tasks(parse_logs, tasks, jobs, scheduler)) as results:
        for count in results:
            advance(count)

    if inputs.unlisted:
        listing = folders.LogFolder(staging, inputs.logs, inputs.machines, inputs.unlisted)
        rows = _labelled("diagnostics", listing.diagnostics(), inputs.logs)
        pq.write_table(rows, _part(staging, "diagnostics", len(tasks)))
    for name in parsers.SCHEMAS:
        if not _parts(staging, name):
            pq.write_table(stored_schema(name).empty_table(), _part(staging, name, 0))


def parse_logs(task: Task) -> int:
    """Write the task's part of each table that it has rows for, and say how many logs it had.

    A cluster may run a task twice, even at once, so parts are written aside and then moved.
    """
    if not task.staging.is_dir():
        raise LogError(f"a worker cannot see {task.staging.parent}: it must share this file system")
    workspace = task.staging / f"task-{os.urandom(6).hex()}"
    failures: dict[str, LogError] = {}
    while True:
        workspace.mkdir()
        if _write_parts(task, workspace, failures):
            break
        shutil.rmtree(workspace)
    for written in list(workspace.iterdir()):
        written.replace(_part(task.staging, written.name, task.number))
    workspace.rmdir()
    return len(task.logs)


def _write_parts(task: Task, workspace: Path, failures: dict[str, LogError]) -> bool:
    """False if a log failed after giving rows: they do not count, so the task must start again."""
    with ExitStack() as open_files:
        writer = _PartWriter(workspace, task.labels, open_files)
        for log in task.logs:
            gave_rows = False
            if log.source not in failures:
                try:
                    for name, piece in parsers.stream(log.path, log.source, task.options):
                        writer.add(name, piece)
                        gave_rows = True
                    continue
                except LogError as error:
                    failures[log.source] = error
            if gave_rows:
                return False
            writer.add("diagnostics", _unreadable(log, failures[log.source]))
        writer.flush_all()
    return True


def _unreadable(log: Log, error: LogError) -> pa.Table:
    """The diagnostic that `parsers.read_many` gives such a file."""
    line, cause = error.line_and_cause(log.path)
    row = {"source": log.source, "line": line, "message": cause}
    row |= {"severity": "error", "code": "unreadable"}
    return pa.Table.from_pylist([row], parsers.arrow_schema("diagnostics"))


class _PartWriter:
    """Gathers each table's pieces into row groups."""

    def __init__(self, workspace: Path, labels: pd.DataFrame, open_files: ExitStack) -> None:
        self._workspace = workspace
        self._labels = labels
        self._open_files = open_files
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._pieces: dict[str, list[pa.Table]] = defaultdict(list)
        self._rows: dict[str, int] = defaultdict(int)

    def add(self, name: str, piece: pa.Table) -> None:
        if len(piece):
            self._pieces[name].append(piece)
            self._rows[name] += len(piece)
        if self._rows[name] >= _ROW_GROUP:
            self._flush(name)

    def flush_all(self) -> None:
        for name in list(self._pieces):
            self._flush(name)

    def _flush(self, name: str) -> None:
        if name not in self._writers:
            writer = pq.ParquetWriter(self._workspace / name, stored_schema(name))
            self._writers[name] = self._open_files.enter_context(writer)
        frame = parsers.to_frame(name, self._pieces.pop(name))
        self._rows[name] = 0
        self._writers[name].write_table(_labelled(name, frame, self._labels))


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


def _labelled(name: str, frame: pd.DataFrame, logs: pd.DataFrame) -> pa.Table:
    labelled = folders.label_rows(frame, logs)
    return pa.Table.from_pandas(labelled, stored_schema(name), preserve_index=False, nthreads=1)


def _group(logs: list[Log]) -> Iterator[list[Log]]:
    group: list[Log] = []
    group_bytes = 0
    for log in logs:
        try:
            size = log.path.stat().st_size
        except OSError:
            size = 0  # its task will report it
        if group and (group_bytes + size > _TASK_BYTES or len(group) == _TASK_LOGS):
            yield group
            group, group_bytes = [], 0
        group.append(log)
        group_bytes += size
    if group:
        yield group


def _dataset(staging: Path, name: str) -> Path:
    return staging / f"{name}.parquet"


def _part(staging: Path, name: str, number: int) -> Path:
    return _dataset(staging, name) / PART_PATTERN.replace("*", f"{number:06}")


def _parts(staging: Path, name: str) -> list[Path]:
    return sorted(_dataset(staging, name).glob(PART_PATTERN))
