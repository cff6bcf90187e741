"""The keys that join the tables, and what is known of the machine behind each row."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.labels import LABELS as LABELS
from cpulab.data.topology import Topology

Tables = Mapping[str, pd.DataFrame]
RUN = ["machine", "source", "run"]


def is_labelled(data: Tables) -> bool:
    """Whether the tables say which machine a row is from; those of `cpulab.read` do not."""
    if not isinstance(data, Mapping) or "runs" not in data:
        raise TypeError(
            f"expected what cpulab.load or cpulab.read returns, not a {type(data).__name__}"
        )
    return "machine" in data["runs"]


def as_dataset(data: Tables) -> Dataset:
    """The tables as a dataset. Those of a single log are taken to be of one machine."""
    if isinstance(data, Dataset):
        return data
    if not is_labelled(data):
        data = {name: _with_labels(frame) for name, frame in data.items()}
    return Dataset(data, pd.DataFrame({"path": []}), pd.DataFrame({"id": []}, dtype="str"))


def _with_labels(frame: pd.DataFrame) -> pd.DataFrame:
    first = np.zeros(len(frame), "int8")
    dtype = pd.CategoricalDtype(pd.Index(["machine"], dtype="str"))
    return frame.assign(
        machine=pd.Categorical.from_codes(first, dtype=dtype),
        config=pd.Categorical.from_codes(first - 1, dtype=dtype),
    )


def distinct(frame: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The distinct rows of these columns, in order, and which of them each row has."""
    ids = frame.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    first = ~pd.Series(ids).duplicated().to_numpy()
    return frame.loc[first, columns].reset_index(drop=True), ids


def topologies(data: Dataset, rows: pd.DataFrame) -> list[Topology | None]:
    """The topology of each row's log."""
    return [data.topology(*log) for log in rows[[*LABELS, "source"]].itertuples(index=False)]
