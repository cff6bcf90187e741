"""The results of the study's logs, with the values that `cpulab report` would give them."""

import pandas as pd

from cpulab import compare
from cpulab.data.dataset import Dataset
from cpulab.study.cache import cached

_measurements = cached(compare.measurements)


def results(data: Dataset, table: str) -> pd.DataFrame:
    """One table's rows of `compare.measurements`."""
    return _measurements(data).query("table == @table")
