"""The results of the study's logs, with the values that `cpulab report` would give them."""

import pandas as pd

from cpulab.compare.frames import results_frame
from cpulab.data.dataset import Dataset
from cpulab.results import gather
from cpulab.study.remembering import once_per_dataset


def results(data: Dataset, table: str) -> pd.DataFrame:
    """One table's rows of `compare.measurements`, without its slow search for pitfalls to flag."""
    found = _every_result(data)
    return found[found["table"] == table]


@once_per_dataset
def _every_result(data: Dataset) -> pd.DataFrame:
    return results_frame(gather(data).results)
