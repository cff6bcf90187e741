"""Moving staged tables into the output folder, whole or not at all."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from cpulab import parsers
from cpulab.data.folders import STORE_MARKER
from cpulab.data.store import parts
from cpulab.data.store.inputs import Inputs, gather
from cpulab.data.store.marker import Marker, is_store, pack_manifest, read_marker, write_marker
from cpulab.files.signals import uninterrupted
from cpulab.parsers import LogError, Options

_STAGING_PREFIX = ".cpulab-parse-"


def write_store(logs: Path, folder: Path) -> None:
    """What `cpulab parse logs -o folder` writes, without its messages."""
    with staging_area(folder) as staging:
        inputs = gather([str(logs)], staging, Options().max_bytes)
        parts.parse_into(staging, inputs, Options(), 1, None, lambda done: None)
        publish(staging, folder, inputs, "csv", None)


@contextmanager
def staging_area(folder: Path | None) -> Iterator[Path]:
    """A temporary folder; inside `folder` if there is one, so that a move out of it is atomic."""
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="cpulab-parse-") as name:
            yield Path(name)
        return
    if folder.exists() and not folder.is_dir():
        raise LogError(f"{folder}: is a file, and -o names a folder")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder):
            for left_by_a_killed_run in folder.glob(f"{_STAGING_PREFIX}*"):
                shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
            # Not by mkdtemp, whose folder a cluster's workers might not be allowed into.
            staging = folder.absolute() / f"{_STAGING_PREFIX}{os.urandom(6).hex()}"
            staging.mkdir()
            try:
                yield staging
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except BaseException:
        for path in made:
            with suppress(OSError):
                path.rmdir()
        raise


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep a second run out of the folder, where the file system has locks."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise LogError(f"{folder}: another cpulab parse is writing to it") from None
        except OSError:
            pass
        yield
    finally:
        os.close(descriptor)


def check_destination(folder: Path, inputs: Inputs, file_format: str, table: str | None) -> None:
    """Refuse a folder in which writing would replace, or hide, a file that is not cpulab's."""
    ours = _written_before(folder)
    for name in _file_names(file_format, table):
        if os.path.lexists(folder / name) and name not in ours:
            raise LogError(f"{folder / name}: cpulab did not write it; move it or change -o")
    for name in ours:
        for stray in _strays(folder / name):
            raise LogError(f"{stray}: cpulab did not write it; move it or change -o")
    real_folder = folder.resolve()
    for log in inputs.to_read:
        real = Path(os.path.realpath(log.path))
        if not real.is_relative_to(real_folder) or real == real_folder:
            continue
        typed = inputs.as_typed[log.source]
        if real.relative_to(real_folder).parts[0] in ours:
            raise LogError(f"{typed}: this input would be replaced; change -o")
        if log.source not in inputs.named:
            # From then on, the folder would be taken for tables and its logs passed over.
            raise LogError(f"{folder}: holds logs, such as {typed}; give -o a folder of its own")


def publish(
    staging: Path, folder: Path, inputs: Inputs, file_format: str, table: str | None
) -> None:
    """Move the staged tables into `folder`: all of them, or just `table`."""
    tables = [table] if table else list(parsers.SCHEMAS)
    if file_format != "parquet":
        for name in tables:
            with (staging / f"{name}.{file_format}").open("wb") as file:
                parts.export(staging, name, file_format, file)
    names = _file_names(file_format, table)
    _flush_to_disk(staging / name for name in names)

    check_destination(folder, inputs, file_format, table)
    before = _written_before(folder)
    unfinished = Marker(
        format=file_format,
        state="unfinished",
        tables=tables,
        written=sorted({*before, *names}),
        machines=pack_manifest(inputs.machines),
        logs=pack_manifest(inputs.logs),
    )
    if table:
        finished = replace(unfinished, state="one table")
    else:
        finished = replace(unfinished, state="complete", written=sorted(names))
    write_marker(staging, finished)

    # Many renames are not one, so until the last of them the marker keeps `load` from taking a
    # mixture of old and new tables for a dataset. None of them needs room on the disk.
    replaced = staging / "replaced"
    replaced.mkdir()
    write_marker(replaced, unfinished)
    with uninterrupted():
        (replaced / STORE_MARKER).replace(folder / STORE_MARKER)
        for name in before:
            stale = name not in finished.written
            if (stale or (name in names and (folder / name).is_dir())) and (folder / name).exists():
                (folder / name).replace(replaced / name)
        for name in [*names, STORE_MARKER]:
            (staging / name).replace(folder / name)


def _file_names(file_format: str, table: str | None) -> list[str]:
    return [f"{name}.{file_format}" for name in ([table] if table else parsers.SCHEMAS)]


def _written_before(folder: Path) -> Sequence[str]:
    return read_marker(folder).written if is_store(folder) else []


def _strays(dataset: Path) -> list[Path]:
    """What someone else has put among a table's parts."""
    if not dataset.is_dir():
        return []
    ours = {*dataset.glob(parts.PART_PATTERN), dataset / ".DS_Store"}
    return sorted(set(dataset.iterdir()) - ours)


def _flush_to_disk(paths: Iterable[Path]) -> None:
    """Some file systems report a full disk only now, and a crash must not leave empty files."""
    for path in paths:
        for file in path.iterdir() if path.is_dir() else [path]:
            with file.open("r+b") as opened:
                os.fsync(opened.fileno())
