"""Computing a table once for each dataset: its logs never change, and many claims ask for it."""

import weakref
from collections.abc import Callable
from functools import wraps

import pandas as pd

from cpulab.data.dataset import Dataset


def cached(compute: Callable[[Dataset], pd.DataFrame]) -> Callable[[Dataset], pd.DataFrame]:
    """`functools.cache` for a function of a dataset, which cannot be hashed."""
    tables: dict[int, pd.DataFrame] = {}

    @wraps(compute)
    def look_up(data: Dataset) -> pd.DataFrame:
        if id(data) not in tables:
            tables[id(data)] = compute(data)
            weakref.finalize(data, tables.__delitem__, id(data))
        return tables[id(data)].copy(deep=False)

    return look_up
