"""A stored folder back to a dataset."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import cpulab_parsers as parsers
from cpulab.data import labels
from cpulab.data.dataset import Dataset
from cpulab.data.store import parts, text
from cpulab.data.store.marker import Marker, read_marker, unpack_manifest
from cpulab.data.walking import STORE_MARKER
from cpulab_parsers import LogError

_DAMAGE = (AttributeError, KeyError, TypeError, ValueError, pa.ArrowException)


def open_store(folder: Path) -> Dataset:
    """The dataset that loading the logs themselves would give, but for its published tables."""
    marker = read_marker(folder)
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
        return Dataset(tables, unpack_manifest(marker.logs), unpack_manifest(marker.machines))
    except _DAMAGE:
        raise LogError(f"{folder / STORE_MARKER}: its logs or machines are damaged") from None


def _read_table(folder: Path, marker: Marker, name: str) -> pd.DataFrame:
    path = folder / f"{name}.{marker.format}"
    schema = parts.stored_schema(name)
    if name not in marker.tables:  # the folder is older than the table
        return labels.empty(name)
    try:
        if not path.exists():
            raise ValueError("it is missing")
        if marker.format == "parquet":
            table = pq.read_table(path)
        elif marker.format == "csv":
            table = text.read_csv(path, schema)
        else:
            table = text.read_json(path, schema)
        for column in {"machine", "source"}.difference(table.column_names):
            raise ValueError(f"it has no column {column}")
        return parts.to_frame(name, table)
    except (OSError, *_DAMAGE) as error:
        cause = str(error).partition("\n")[0]
        raise LogError(f"{path}: cannot be read ({cause}); parse the logs again") from None
