"""Logs to Parquet parts: the one task that every executor runs, in bounded memory."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import cpulab_parsers as parsers
from cpulab.data.inputs import Inputs
from cpulab.data.labels import Labels, empty, with_run_labels, work_out
from cpulab.data.names import runs
from cpulab.data.names.templates import Template
from cpulab.data.store import text
from cpulab.data.store.executors import run_tasks
from cpulab_parsers import LogError, Options

PART_PATTERN = "part-*.parquet"

# Its number, its logs' paths by source, and their rows of the manifest.
Task = tuple[int, dict[str, Path], pd.DataFrame]

# Small logs share a task, and so a part. How they are grouped depends on the logs alone, so that
# every executor writes the same parts.
_TASK_BYTES = 4 * 2**20
_TASK_LOGS = 100
_ROW_GROUP = 2**17
_TEXT_BATCH = 2**14


@cache
def stored_schema(name: str) -> pa.Schema:
    """A table's columns and labels, with the note that tells pandas their dtypes."""
    parsed = parsers.arrow_schema(name)
    text = pa.dictionary(pa.int32(), pa.string())
    types = {"category": text, "bool": pa.bool_(), "Int64": pa.int64()}
    schema = pa.schema(
        parsed.field(column) if column in parsed.names else (column, types[str(dtype)])
        for column, dtype in empty(name).dtypes.items()
    )
    return pa.Table.from_pandas(empty(name), schema, preserve_index=False).schema


def parse_into(
    staging: Path,
    inputs: Inputs,
    options: Options,
    names: Template | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    advance: Callable[[int], None] = lambda logs: None,
) -> Inputs:
    """Fill `staging` with a folder of parts for each table, and return the inputs as named.

    `advance` hears of finished logs.
    """
    for name in parsers.SCHEMAS:
        (staging / f"{name}.parquet").mkdir()
    logs = inputs.logs.set_index("path", drop=False)
    tasks = [(at, paths, logs.loc[list(paths)]) for at, paths in enumerate(_group(inputs))]
    parse = partial(_parse_logs, staging, options)
    with closing(run_tasks(parse, tasks, jobs, scheduler)) as results:
        for count in results:
            advance(count)
    # What the names mean is known only now, so the parts whose labels were wrong are rewritten.
    labels, added = work_out(summaries(staging), inputs, names)
    changed = labels.changes(Labels(inputs.logs))
    for (number, paths, _), name in product(tasks, parsers.SCHEMAS):
        part = _part(staging, name, number)
        if (name == "runs" or not changed.isdisjoint(paths)) and part.exists():
            with pq.ParquetFile(part.replace(staging / "before")) as old:
                groups = map(old.read_row_group, range(old.num_row_groups))
                _write_parts({name: part}, ((name, group) for group in groups), labels)
    for name, rows in added.items():
        pq.write_table(_to_arrow(name, rows), _part(staging, name, len(tasks)))
    for name in parsers.SCHEMAS:
        if not _parts(staging, name):
            pq.write_table(stored_schema(name).empty_table(), _part(staging, name, 0))
    return replace(inputs, logs=labels.logs)


def _parse_logs(staging: Path, options: Options, task: Task) -> int:
    """Write the task's part of each table that it has rows for, and say how many logs it had.

    A cluster may run a task twice, even at once, so parts are written aside and then moved.
    """
    number, paths, logs = task
    if not staging.is_dir():
        raise LogError(f"a worker cannot see {staging.parent}: it must share this file system")
    pieces = parsers.stream_many(((path, name) for name, path in paths.items()), options)
    with tempfile.TemporaryDirectory(dir=staging) as aside:
        files = {name: Path(aside, name) for name in parsers.SCHEMAS}
        _write_parts(files, pieces, Labels(logs))
        for written in list(Path(aside).iterdir()):
            written.replace(_part(staging, written.name, number))
    return len(paths)


def _write_parts(
    files: dict[str, Path], pieces: Iterator[tuple[str, pa.Table]], labels: Labels
) -> None:
    """Gather each table's pieces into labelled row groups, in that table's file."""
    writers: dict[str, pq.ParquetWriter] = {}
    waiting: dict[str, list[pa.Table]] = defaultdict(list)
    rows: Counter[str] = Counter()

    def flush(name: str) -> None:
        if name not in writers:
            writer = pq.ParquetWriter(files[name], stored_schema(name))
            writers[name] = open_files.enter_context(writer)
        frame = labels.apply(name, parsers.to_frame(name, waiting.pop(name)))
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


def summaries(staging: Path) -> dict[str, pd.DataFrame]:
    """The staged tables that have a few rows a run, and so fit in memory."""
    return {
        name: to_frame(name, pa.concat_tables(map(pq.read_table, found)))
        if (found := _parts(staging, name))
        else empty(name)
        for name in (*runs.TABLES, "diagnostics")
    }


def to_frame(name: str, table: pa.Table) -> pd.DataFrame:
    """A stored table as a frame. A column that is newer than the table is null."""
    if not len(table):
        return empty(name)
    schema = stored_schema(name)
    columns = [
        table[field.name].cast(field.type)
        if field.name in table.column_names
        else pa.nulls(len(table), field.type)
        for field in schema
    ]
    table = pa.table(columns, names=schema.names)
    frame = parsers.to_frame(name, [table])
    labels = parsers.concat([table.drop_columns(list(frame)).to_pandas()])  # which sorts categories
    frame = pd.concat([labels, frame], axis=1)[schema.names]
    return with_run_labels(frame) if name == "runs" else frame


def batches(staging: Path, name: str) -> Iterator[pa.RecordBatch]:
    """A staged table's rows in order, a few at a time."""
    for part in _parts(staging, name):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                rows = file.read_row_group(group, use_threads=False)
                yield from filter(len, rows.to_batches(_TEXT_BATCH))


def count_rows(staging: Path) -> dict[str, int]:
    """The rows in each staged table."""
    return {
        name: sum(pq.read_metadata(part).num_rows for part in _parts(staging, name))
        for name in parsers.SCHEMAS
    }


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


def _group(inputs: Inputs) -> list[dict[str, Path]]:
    groups: list[dict[str, Path]] = []
    group_bytes = 0
    for path, source in inputs.to_read():
        size = Path(path).stat().st_size if os.access(path, os.R_OK) else 0
        if not groups or group_bytes + size > _TASK_BYTES or len(groups[-1]) == _TASK_LOGS:
            groups.append({})
            group_bytes = 0
        groups[-1][source] = Path(path).absolute()  # a worker may be in another folder
        group_bytes += size
    return groups


def _part(staging: Path, name: str, number: int) -> Path:
    return staging / f"{name}.parquet" / PART_PATTERN.replace("*", f"{number:06}")


def _parts(staging: Path, name: str) -> list[Path]:
    return sorted((staging / f"{name}.parquet").glob(PART_PATTERN))
