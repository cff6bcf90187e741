"""The results of the study's logs, with the values that `cpulab report` would give them."""

import weakref

import pandas as pd

from cpulab import compare, pitfalls
from cpulab.data.dataset import Dataset

# A dataset's tables never change, and many claims ask for the same results.
_known: dict[tuple[int, str], pd.DataFrame] = {}


def results(data: Dataset, table: str) -> pd.DataFrame:
    """The rows of `compare.measurements` that come from one table, without their `flags`."""
    key = (id(data), table)
    if key not in _known:
        _known[key] = _measure(data, table)
        weakref.finalize(data, _known.pop, key)
    return _known[key].copy(deep=False)


def _measure(data: Dataset, table: str) -> pd.DataFrame:
    """Leave out the other tools' tables and the search for pitfalls, which take most time."""
    needed = (table, "runs", "lscpu", "numa_nodes", "numa_distances")
    tables = {name: rows if name.startswith(needed) else rows[:0] for name, rows in data.items()}
    nothing_found = pitfalls.find({name: rows[:0] for name, rows in data.items()})
    narrowed = Dataset(tables, data.logs, data.machines.reset_index())
    found = compare.measurements(narrowed, found=nothing_found)
    return found[found["table"] == table].drop(columns="flags")
