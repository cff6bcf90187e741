"""The study's lat_mem_rd results, for the latency notebook and its claims."""

import numpy as np
import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.models.estimates import rms
from cpulab.study import specifications
from cpulab.study.machines import in_order


def by_node(data: Dataset) -> pd.DataFrame:
    """The published latency of node 0's memory from each node, with its `route` and `distance`.

    The core moves and the memory stays, so the distances are a column of numactl's matrix.
    """
    rows = data.published["lat-mem-rd-64m"].astype({"cpu_node": "Int64", "mem_node": "Int64"})
    matrices = specifications.distances(data).set_index(["machine", "from_node", "to_node"])
    rows = rows.join(matrices["distance"], on=["machine", "cpu_node", "mem_node"])
    return in_order(specifications.with_routes(data, rows)).reset_index(drop=True)


def by_route(data: Dataset) -> pd.DataFrame:
    """Mean latency with the usual BIOS settings, with machines down and routes across."""
    rows = by_node(data).query("config.isna()")
    return rows.pivot_table("latency_ns", "machine", "route", sort=False)


def line_error(rows: pd.DataFrame, value: str) -> float:
    """The RMS log error of predicting each row from a line in `distance` through the rest."""
    distances, values = (rows[column].to_numpy(float) for column in ("distance", value))
    errors = []
    for left_out in range(len(rows)):
        line = np.polyfit(np.delete(distances, left_out), np.delete(values, left_out), 1)
        errors.append(np.log(values[left_out] / np.polyval(line, distances[left_out])))
    return rms(errors)
