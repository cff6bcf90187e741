"""Moving staged tables into the output folder, whole or not at all."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

import cpulab_parsers as parsers
from cpulab.data.inputs import Inputs, list_logs
from cpulab.data.store import parts
from cpulab.data.store.marker import FORMAT_VERSION, Marker, is_store, pack_manifest, read_marker
from cpulab.data.walking import STORE_MARKER
from cpulab.files.writing import move_into_place, not_ours, staging_area
from cpulab_parsers import LogError, Options


def write_store(logs: Path, folder: Path) -> None:
    """What `cpulab parse logs -o folder` writes, without its messages."""
    inputs = list_logs(logs)
    with staging_area(folder) as staging:
        inputs = parts.parse_into(staging, inputs, Options())
        publish(staging, folder, inputs, "csv", None)


def publish(
    staging: Path, folder: Path, inputs: Inputs, file_format: str, table: str | None
) -> None:
    """Move the staged tables into `folder`: all of them, or just `table`."""
    tables = [table] if table else list(parsers.SCHEMAS)
    (ready := staging / "ready").mkdir()
    for name in tables:
        if file_format == "parquet":
            (staging / f"{name}.parquet").rename(ready / f"{name}.parquet")
        else:
            with (ready / f"{name}.{file_format}").open("wb") as file:
                parts.export(staging, name, file_format, file)
    written = check_destination(folder, file_format, table)
    kept = set(written) - {f"{table}.{file_format}"} if table else set()
    manifests = pack_manifest(inputs.machines), pack_manifest(inputs.logs)

    def describe(files: list[str], done: bool) -> str:
        state = "unfinished" if not done else "one table" if table else "complete"
        names = sorted(kept | {file.partition("/")[0] for file in files})
        marker = Marker(FORMAT_VERSION, file_format, state, tables, names, *manifests)
        return json.dumps(vars(marker), indent=1, ensure_ascii=False) + "\n"

    move_into_place(ready, folder, _files(folder, set(written) - kept), STORE_MARKER, describe)


def check_destination(folder: Path, file_format: str, table: str | None) -> list[str]:
    """Refuse to replace a file that is not cpulab's, and return the names that cpulab wrote."""
    written = read_marker(folder).written if is_store(folder) else []
    names = [f"{name}.{file_format}" for name in ([table] if table else parsers.SCHEMAS)]
    for file in sorted(_files(folder, [*names, *written])):
        is_part = file.match(parts.PART_PATTERN) or file.name == ".DS_Store"
        if file.parts[0] not in written or (len(file.parts) > 1 and not is_part):
            raise not_ours(folder / file)
    return written


def check_inputs(folder: Path, written: list[str], inputs: Inputs, named: set[str]) -> None:
    """Refuse to replace a log, or to hide it: a stored folder is not searched for logs."""
    real_folder = folder.resolve()
    for path, source in inputs.to_read():
        real = Path(os.path.realpath(path))
        if real_folder in real.parents and not source.startswith("<"):
            if real.relative_to(real_folder).parts[0] in written:
                raise LogError(f"{path}: this input would be replaced; change -o")
            if source not in named:
                raise LogError(f"{folder}: holds logs, such as {path}; give -o a folder of its own")


def _files(folder: Path, names: Iterable[str]) -> set[Path]:
    """What stands under these names, relative to `folder`: a file, or a Parquet table's parts."""
    found = [path for name in names if os.path.lexists(path := folder / name)]
    tables = {path for path in found if path.suffix == ".parquet" and path.is_dir()}
    files = {*found, *(part for table in tables for part in table.iterdir())} - tables
    return {file.relative_to(folder) for file in files}
