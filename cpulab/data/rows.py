"""The keys that join the tables, and what is known of the machine behind each row."""

from collections.abc import Mapping

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.labels import LABELS as LABELS
from cpulab.data.labels import category
from cpulab.data.labels import distinct as distinct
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
        machine, config = category(["machine"]), category([None])
        data = {
            name: frame.assign(machine=machine.repeat(len(frame)), config=config.repeat(len(frame)))
            for name, frame in data.items()
        }
    return Dataset(data, pd.DataFrame({"path": []}), pd.DataFrame({"id": []}, dtype="str"))


def split_side_files(data: Tables) -> tuple[list[str], pd.DataFrame]:
    """The files that hold no benchmark, and all the other diagnostics."""
    rows = data["diagnostics"]
    is_aside = rows["code"] == "no-benchmark"
    return rows.loc[is_aside, "source"].tolist(), rows[~is_aside]


def topologies(data: Dataset, rows: pd.DataFrame) -> list[Topology | None]:
    """The topology of each row's log."""
    return [data.topology(*log) for log in rows[[*LABELS, "source"]].itertuples(index=False)]
