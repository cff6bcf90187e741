"""Statistics in which every CPU counts once, however many server types have it."""

import numpy as np
import pandas as pd


def cpu_weights(cpus: pd.Series) -> pd.Series:
    """A weight for each row, such that the rows of one CPU name add up to 1."""
    codes, _ = cpus.factorize()
    return pd.Series(1 / np.bincount(codes)[codes], cpus.index)


def typical(values: pd.Series, rows: pd.DataFrame, share: float = 0.5) -> float:
    """The median (or another quantile) of a value of these servers, with CPUs weighted equally.

    It is the smallest value that has this share of the weight at or below it; NaN if there is none.
    """
    if (values := values.dropna()).empty:
        return np.nan
    weights = cpu_weights(rows["cpu_name"].loc[values.index])
    # Just under the share, so that an exact tie falls the same way on every platform.
    return float(np.quantile(values, share - 1e-9, weights=weights, method="inverted_cdf"))
