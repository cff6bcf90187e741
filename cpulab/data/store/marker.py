"""`cpulab.json`: the format version of a stored folder, what it holds, and its manifests."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cpulab.data.walking import STORE_MARKER
from cpulab_parsers import LogError

# A reader ignores, or leaves empty, the tables and columns that it lacks. The version rises where
# that would give wrong results, as it would to one that takes a warm-up for a measurement.
FORMAT_VERSION = 3


@dataclass(frozen=True)
class Marker:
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


def read_marker(folder: Path) -> Marker:
    path = folder / STORE_MARKER
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] <= FORMAT_VERSION:
            marker = Marker(**{name: fields[name] for name in Marker.__annotations__})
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


def pack_manifest(manifest: pd.DataFrame) -> dict[str, Any]:
    """A manifest as JSON: each column's dtype, and each row without its empty cells."""
    return {
        "columns": {column: str(dtype) for column, dtype in manifest.dtypes.items()},
        "rows": [
            {column: value for column, value in row.items() if pd.notna(value)}
            for row in manifest.to_dict("records")
        ],
    }


def unpack_manifest(packed: dict[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(packed["rows"], columns=list(packed["columns"])).astype(packed["columns"])
