"""Logs to Parquet parts: the one task that every executor runs, in bounded memory."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import cache, partial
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
from cpulab.data.store import formats
from cpulab.data.store.executors import run_tasks
from cpulab_parsers import LogError, Options

PART_PATTERN = "part-*.parquet"

# Its part's name, its logs' paths by source, and their rows of the manifest.
Task = tuple[str, dict[str, Path], pd.DataFrame]

# Small logs share a task, and so a part. How they are grouped depends on the logs alone, so that
# every executor writes the same parts.
_TASK_BYTES = 4 * 2**20
_TASK_LOGS = 100
_ROW_GROUP = 2**17
_TEXT_BATCH = 2**14


@cache
def stored_schema(name: str) -> pa.Schema:
    """A table's columns and labels, with the note that tells pandas their dtypes."""
    schema = pa.Schema.from_pandas(empty(name), preserve_index=False)
    text = pa.dictionary(pa.int32(), pa.string())
    fields = [(f.name, text) if pa.types.is_dictionary(f.type) else f for f in schema]
    return pa.schema(fields, schema.metadata)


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
    tasks = [(_part(at), paths, logs.loc[list(paths)]) for at, paths in enumerate(_group(inputs))]
    with closing(
        run_tasks(partial(_parse_logs, staging, options), tasks, jobs, scheduler)
    ) as counts:
        for count in counts:
            advance(count)
    # What the names mean is known only now, so the parts whose labels were wrong are rewritten.
    labels, added = work_out(summaries(staging), inputs, names)
    changed = labels.changes(Labels(inputs.logs))
    for part, paths, _ in tasks:
        stale = ["runs"] if changed.isdisjoint(paths) else list(parsers.SCHEMAS)
        pieces = ((name, rows) for name in stale for rows in _row_groups(staging, name, part))
        _write_parts(staging, part, pieces, labels)
    for name in parsers.SCHEMAS:
        if name in added or not _parts(staging, name):
            rows = (
                _to_arrow(name, added[name]) if name in added else stored_schema(name).empty_table()
            )
            pq.write_table(rows, staging / f"{name}.parquet" / _part(len(tasks)))
    return replace(inputs, logs=labels.logs)


def _parse_logs(staging: Path, options: Options, task: Task) -> int:
    """Write the task's part of each table that it has rows for, and say how many logs it had."""
    part, paths, logs = task
    if not staging.is_dir():
        raise LogError(f"a worker cannot see {staging.parent}: it must share this file system")
    pieces = parsers.stream_many(((path, name) for name, path in paths.items()), options)
    _write_parts(staging, part, pieces, Labels(logs))
    return len(paths)


def _write_parts(
    staging: Path, part: str, pieces: Iterable[tuple[str, pa.Table]], labels: Labels
) -> None:
    """Gather each table's pieces into labelled row groups, in that table's `part`.

    A cluster may run a task twice, even at once, so parts are written aside and then moved.
    """
    writers: dict[str, pq.ParquetWriter] = {}
    waiting: dict[str, list[pa.Table]] = defaultdict(list)

    def flush(name: str) -> None:
        if name not in writers:
            writer = pq.ParquetWriter(aside / name, stored_schema(name))
            writers[name] = afterwards.enter_context(writer)
        frame = labels.apply(name, parsers.to_frame(name, waiting.pop(name)))
        writers[name].write_table(_to_arrow(name, frame))

    with ExitStack() as afterwards:
        aside = Path(afterwards.enter_context(tempfile.TemporaryDirectory(dir=staging)))
        for name, piece in pieces:
            waiting[name].append(piece)
            if sum(map(len, waiting[name])) >= _ROW_GROUP:
                flush(name)
        for name in list(waiting):
            flush(name)
        for name, writer in writers.items():
            writer.close()
            (aside / name).replace(staging / f"{name}.parquet" / part)


def summaries(staging: Path) -> dict[str, pd.DataFrame]:
    """The staged tables that have a few rows a run, and so fit in memory."""
    names = (*runs.TABLES, "diagnostics")
    return {name: to_frame(name, list(_row_groups(staging, name))) for name in names}


def to_frame(name: str, pieces: list[pa.Table]) -> pd.DataFrame:
    """The pieces of a stored table as a frame. A column that is newer than they are is null."""
    if not any(pieces):
        return empty(name)
    schema = stored_schema(name)
    table = pa.concat_tables([schema.empty_table(), *pieces], promote_options="permissive")
    frame = parsers.to_frame(name, [table.select(schema.names).cast(schema)])
    return with_run_labels(frame) if name == "runs" else frame


def count_rows(staging: Path, name: str) -> int:
    """The number of rows in a staged table."""
    return sum(pq.read_metadata(part).num_rows for part in _parts(staging, name))


def export(staging: Path, name: str, file_format: str, file: BinaryIO) -> None:
    """Write a staged table as one file, a few rows at a time."""
    batches = (
        batch for rows in _row_groups(staging, name) for batch in rows.to_batches(_TEXT_BATCH)
    )
    formats.write(file, file_format, stored_schema(name), filter(len, batches))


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


def _part(number: int) -> str:
    return PART_PATTERN.replace("*", f"{number:06}")


def _parts(staging: Path, name: str, pattern: str = PART_PATTERN) -> list[Path]:
    return sorted((staging / f"{name}.parquet").glob(pattern))


def _row_groups(staging: Path, name: str, pattern: str = PART_PATTERN) -> Iterator[pa.Table]:
    for part in _parts(staging, name, pattern):
        with pq.ParquetFile(part) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group, use_threads=False)
