"""Working a table out once for each dataset: its logs never change, and many claims ask for it."""

import weakref
from collections.abc import Callable
from functools import wraps

import pandas as pd

from cpulab.data.dataset import Dataset


def once_per_dataset(work_out: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    """`functools.cache` for a function of a dataset, which cannot be hashed, and of names."""
    known: dict[tuple[object, ...], pd.DataFrame] = {}

    @wraps(work_out)
    def remembered(data: Dataset, *names: str) -> pd.DataFrame:
        key = (id(data), *names)
        if key not in known:
            known[key] = work_out(data, *names)
            weakref.finalize(data, known.__delitem__, key)
        return known[key].copy(deep=False)

    return remembered
