"""The study's lmbench stream runs, for the bandwidth notebook and its claims."""

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.study import specifications
from cpulab.study.machines import in_order
from cpulab.study.remembering import once_per_dataset
from cpulab.study.results import results

SOUND_KERNELS = ["copy", "scale", "triad"]  # this lmbench's add times the wrong loop


@once_per_dataset
def runs(data: Dataset) -> pd.DataFrame:
    """One row a run: its nodes and `route`, MB/s for each kernel, and copy's `ns_per_iteration`."""
    rates = results(data, "stream").pivot(
        index=["source", "run"], columns="benchmark", values="value"
    )
    rates = rates.rename(columns=lambda name: name.removeprefix("Stream "))
    copy = data["stream"].query("kernel == 'copy'").drop(columns=["kernel", "bandwidth_mb_s"])
    copy = copy.astype(dict.fromkeys(["machine", "config", "source", "cpus"], "str"))
    rows = metrics.placement(data, copy).join(rates, ["source", "run"])
    return in_order(specifications.with_routes(data, rows)).reset_index(drop=True)
