"""Statistics in which every CPU counts once, however many server types have it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def cpu_weights(cpus: pd.Series) -> pd.Series:
    """A weight for each row, such that the rows of one CPU name add up to 1."""
    return 1 / cpus.map(cpus.value_counts()).astype(float)


def quantile(values: ArrayLike, weights: ArrayLike, share: float) -> float:
    """The smallest value that has this share of the weight at or below it."""
    # Rounded, so that an exact tie falls the same way on every platform.
    order = np.argsort(np.asarray(values), kind="stable")
    below = np.cumsum(np.asarray(weights)[order])
    return float(np.asarray(values)[order][np.searchsorted((below / below[-1]).round(9), share)])


def typical(values: pd.Series, rows: pd.DataFrame, share: float = 0.5) -> float:
    """The median (or another quantile) of a value of these servers, with CPUs weighted equally."""
    values = values.dropna()
    if values.empty:
        return np.nan
    return quantile(values, cpu_weights(rows.loc[values.index, "cpu_name"]), share)
