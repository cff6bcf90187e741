"""A stored folder: its tables, and the `cpulab.json` with its format version and manifests."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

import cpulab_parsers as parsers
from cpulab.data import labels
from cpulab.data.dataset import Dataset
from cpulab.data.inputs import Inputs, list_logs
from cpulab.data.names.runs import stated_values
from cpulab.data.store import formats, parts
from cpulab.data.walking import STORE_MARKER
from cpulab.files.writing import move_into_place, not_ours, staging_area
from cpulab_parsers import LogError, Options

# A reader ignores, or leaves empty, the tables and columns that it lacks. The version rises where
# that would give wrong results, as it would to one that takes a warm-up for a measurement.
FORMAT_VERSION = 3

_DAMAGE = (AttributeError, KeyError, TypeError, ValueError, pa.ArrowException)


class Marker(NamedTuple):
    format_version: int
    format: str
    state: str  # "complete", "one table", or "unfinished" while tables are being replaced
    tables: list[str]
    written: list[str]  # the names in the folder that cpulab wrote, and so may replace
    machines: dict[str, Any]
    logs: dict[str, Any]


def is_store(folder: Path) -> bool:
    """Whether `cpulab parse -o` wrote this folder."""
    return (folder / STORE_MARKER).is_file()


def _read_marker(folder: Path) -> Marker:
    path = folder / STORE_MARKER
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] <= FORMAT_VERSION:
            marker = Marker(*(fields[name] for name in Marker._fields))
            plain = (name == Path(name).name and name.strip(".") for name in marker.written)
            if marker.format in ("csv", "json", "parquet") and all(plain):
                return marker
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise LogError(f"{path}: damaged, or not written by cpulab parse") from None
    raise LogError(
        f"{path}: the folder has format version {fields['format_version']}, and this cpulab reads "
        f"up to version {FORMAT_VERSION}. Upgrade cpulab, or parse the logs into another folder"
    )


def open_store(folder: Path) -> Dataset:
    """The dataset that loading the logs themselves would give, but for its published tables."""
    marker = _read_marker(folder)
    if marker.state == "one table":
        raise LogError(f"{folder}: was written with --table; run cpulab parse without it")
    if marker.state != "complete":
        raise LogError(f"{folder}: cpulab parse was stopped while writing it; run it again")
    tables = {name: _read_table(folder, marker, name) for name in parsers.SCHEMAS}
    tables = parsers.mask_tables(tables)  # an older version masked fewer kinds of secret
    if marker.format_version == 1:  # it kept only the command's text
        runs = parsers.describe_commands(tables["runs"], tables["perf_runs"])
        tables["runs"] = labels.with_run_labels(runs)
    try:
        return Dataset(tables, _unpacked(marker.logs), _unpacked(marker.machines))
    except _DAMAGE:
        raise LogError(f"{folder / STORE_MARKER}: its logs or machines are damaged") from None


def _read_table(folder: Path, marker: Marker, name: str) -> pd.DataFrame:
    path = folder / f"{name}.{marker.format}"
    if name not in marker.tables:  # the folder is older than the table
        return labels.empty(name)
    try:
        if not path.exists():
            raise ValueError("it is missing")
        table = formats.read(path, marker.format, parts.stored_schema(name))
        for column in {"machine", "source"}.difference(table.column_names):
            raise ValueError(f"it has no column {column}")
        return parts.to_frame(name, [table])
    except (OSError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise LogError(f"{path}: cannot be read ({cause}); parse the logs again") from None


def write_store(logs: Path, folder: Path) -> None:
    """What `cpulab parse logs -o folder` writes, without its messages."""
    with staging_area(folder) as staging:
        inputs = parts.parse_into(staging, list_logs(logs), Options())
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
    manifests = _packed(inputs.machines), _packed(inputs.logs)

    def describe(files: list[str], done: bool) -> str:
        state = "unfinished" if not done else "one table" if table else "complete"
        names = sorted(kept | {file.partition("/")[0] for file in files})
        marker = Marker(FORMAT_VERSION, file_format, state, tables, names, *manifests)
        return json.dumps(marker._asdict(), indent=1, ensure_ascii=False) + "\n"

    move_into_place(ready, folder, _files(folder, set(written) - kept), STORE_MARKER, describe)


def check_destination(folder: Path, file_format: str, table: str | None) -> list[str]:
    """Refuse to replace a file that is not cpulab's, and return the names that cpulab wrote."""
    written = _read_marker(folder).written if is_store(folder) else []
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
    present = [path for name in names if os.path.lexists(path := folder / name)]
    tables = {path for path in present if path.suffix == ".parquet" and path.is_dir()}
    files = {*present, *(part for table in tables for part in table.iterdir())} - tables
    return {file.relative_to(folder) for file in files}


def _packed(manifest: pd.DataFrame) -> dict[str, Any]:
    """A manifest as JSON: each column's dtype, and each row without its empty cells."""
    return {"columns": manifest.dtypes.map(str).to_dict(), "rows": stated_values(manifest)}


def _unpacked(packed: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(packed["rows"], columns=list(packed["columns"])).astype(packed["columns"])
