"""The study's lmbench stream runs, for the bandwidth notebook and its claims."""

import pandas as pd

from cpulab import metrics
from cpulab.data.dataset import Dataset
from cpulab.study import specifications
from cpulab.study.cache import cached
from cpulab.study.machines import in_order

SOUND_KERNELS = ["copy", "scale", "triad"]  # this lmbench's add times the wrong loop


@cached
def runs(data: Dataset) -> pd.DataFrame:
    """One row a run: its nodes and `route`, MB/s for each kernel, and copy's `ns_per_iteration`."""
    rates = data["stream"].pivot(index=["source", "run"], columns="kernel", values="bandwidth_mb_s")
    copy = data["stream"].query("kernel == 'copy'").drop(columns=["kernel", "bandwidth_mb_s"])
    copy = copy.astype(dict.fromkeys(["machine", "config", "source", "cpus"], "str"))
    rows = metrics.placement(data, copy).join(rates, ["source", "run"])
    return in_order(specifications.with_routes(data, rows)).reset_index(drop=True)
