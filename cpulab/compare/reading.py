"""One result of one run, as each tool's reader hands it over."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.metrics.machines import RUN
from cpulab.metrics.placements import placement

Row = Any  # a named tuple of a table's columns, with None for what is missing
SEPARATOR = "; "  # between the phrases of `parameters`


class Load(Enum):
    """What a benchmark keeps busy, which decides what matters about its placement."""

    CORES = auto()  # each thread fills one CPU, and hardly touches memory
    MEMORY = auto()  # each thread fills one CPU, and waits for memory
    SERVER = auto()  # clients drive a server, which may use the whole machine
    OTHER = auto()  # the threads are not known, or mostly wait


@dataclass(frozen=True)
class Reading:
    row: Row
    benchmark: str
    value: float | None
    unit: str
    load: Load
    parameters: tuple[str | None, ...] = ()
    better: str = "higher"
    threads: int | None = None
    working_set_mib: float | None = None
    version: str | None = None
    headline: bool = True
    obstacle: str | None = None  # why it can be neither pooled nor compared


def rows_of(data: Dataset, table: pd.DataFrame) -> Iterator[Row]:
    """A table's rows with their run's command and placement."""
    if table.empty:
        return iter(())
    commands = data["runs"][[*RUN, "command", "command_line"]]
    rows = placement(data, table).merge(commands, on=RUN, how="left")
    return rows.astype(object).where(rows.notna(), None).itertuples(index=False)


def stated(name: str, value: object) -> str:
    """A parameter as a phrase. One that a log omits matches only another that is omitted."""
    return f"{name} not stated" if value is None else f"{name} {value}"


def size_text(size_bytes: float) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= size:
            return f"{size_bytes / size:.4g} {unit}"
    return f"{size_bytes:.0f} B"
