"""The study's lmbench stream runs, by where their CPU and memory were."""

import numpy as np
import pandas as pd

from cpulab import metrics, pitfalls
from cpulab.data.dataset import Dataset
from cpulab.pitfalls.memory import BYTES_PER_ITERATION
from cpulab.study import specifications
from cpulab.study.machines import in_order

KERNELS = ["copy", "scale", "add", "triad"]
SOUND_KERNELS = ["copy", "scale", "triad"]  # this lmbench's add times the wrong loop
SUMMARY_VALUES = ["copy_ns_per_iteration", "copy_bandwidth_mb_s"]
ARRAY_MIB = 64 / 3  # every command has -M 64M, which stream divides among three arrays
SUMMARY_LABELS = {
    "machine": "Machine",
    "case": "Case",
    "copy_bandwidth_mb_s": "Published (MB/s)",
    "copy_bandwidth_mb_s_logged": "Logs (MB/s)",
    "copy_ns_per_iteration": "Published “RT” (ns)",
    "copy_ns_per_iteration_logged": "Logs (ns)",
}
RUN_LABELS = {
    "machine": "Machine",
    "cpus": "CPU",
    "cpu_node": "Its node",
    "mem_node": "Memory node",
    "route": "Memory on",
    "distance": "Distance",
    "copy": "Copy",
    "scale": "Scale",
    "triad": "Triad",
    "add": "“Add” (faulty)",
}


def runs(data: Dataset) -> pd.DataFrame:
    """One row a run: its placement and `route`, MB/s for each kernel, and copy's "latency".

    One run's command cannot be the one that ran. It has `is_presumed` set and is taken to be
    local, because it is its machine's fastest and opens a series that moves the memory away.
    """
    stream = data["stream"].astype(dict.fromkeys(["machine", "config", "source", "kernel"], "str"))
    rates = stream.pivot(index=["source", "run"], columns="kernel", values="bandwidth_mb_s")
    rows = metrics.placement(data, stream[stream["kernel"] == "copy"])
    rows = rows.drop(columns=["kernel", "bandwidth_mb_s"]).join(rates[KERNELS], ["source", "run"])
    rows = specifications.with_routes(data, rows)
    is_fastest = rows["copy"] == rows.groupby("machine")["copy"].transform("max")
    rows["is_presumed"] = rows["mem_node"].isna() & is_fastest
    rows["route"] = rows["route"].mask(rows["is_presumed"], specifications.LOCAL)
    return in_order(rows).reset_index(drop=True)


def usual_runs(data: Dataset) -> pd.DataFrame:
    """The runs in each machine's usual set-up, which the published summary is about."""
    rows = runs(data)
    return rows[rows["config"].isna()]


def summary(data: Dataset) -> pd.DataFrame:
    """The best and worst copy result of each machine's log, in the published summary's columns."""
    rows = usual_runs(data)
    copy = rows.groupby("machine")["copy"]
    cases = [
        rows.loc[copy.idxmax()].assign(case="best"),
        rows.loc[copy.idxmin()].assign(case="worst"),
    ]
    names = dict(zip(["ns_per_iteration", "copy"], SUMMARY_VALUES, strict=True))
    extremes = pd.concat(cases).rename(columns=names)
    return in_order(extremes[["machine", "case", "source", *SUMMARY_VALUES]])


def summary_beside_logs(data: Dataset) -> pd.DataFrame:
    """The published summary's filled rows, with the logs' values in columns ending `_logged`."""
    published = data.published["stream-summary"].dropna(subset=SUMMARY_VALUES)
    both = published.merge(summary(data), "left", ["machine", "case"], suffixes=("", "_logged"))
    return in_order(both)


def summary_differences(data: Dataset) -> pd.DataFrame:
    """The published summary's cells that are over 1% from the logs'."""
    published = in_order(data.published["stream-summary"])
    cells = pitfalls.check_summary(published, summary(data), on=["machine", "case"])
    cells["column"] = cells["column"].map(dict(zip(SUMMARY_VALUES, ("ns", "MB/s"), strict=True)))
    table = cells.drop(columns="code").astype({"published": float})
    headings = ["Machine", "Case", "Unit", "Published", "Logs", "Difference (%)"]
    return table.set_axis(headings, axis=1)


def fits_in_cache(data: Dataset) -> pd.Series:
    """Whether one of stream's arrays is smaller than the L3, by machine, where that is known."""
    l3_mib = specifications.caches(data).set_index("machine")["one_l3"] / 1024
    return l3_mib[l3_mib.index.isin(data["stream"]["machine"])] > ARRAY_MIB


def inverse_curve(rows: pd.DataFrame) -> pd.DataFrame:
    """The time for one turn of copy's loop, over the range of these runs' bandwidths."""
    rates = np.geomspace(rows["copy"].min(), rows["copy"].max())
    times = 1000 * BYTES_PER_ITERATION["copy"] / rates
    return pd.DataFrame({"copy": rates, "ns_per_iteration": times})


def die_interleaving(data: Dataset) -> pd.DataFrame:
    """The Hygon 7280's runs from the CPUs that were tried in each BIOS `mode`."""
    rows = runs(data).query("machine == 'hygon-7280'")
    rows = rows.assign(
        cpu=rows["cpus"].astype("str").astype(int), is_interleaved=rows["config"].notna()
    )
    # Only without interleaving do the nodes show which die a CPU is on.
    dies = rows[~rows["is_interleaved"]].set_index("cpu")["route"]
    places = dict(
        zip(specifications.ROUTES, ("local die", "another die", "other socket"), strict=True)
    )
    rows = rows[rows["cpu"].isin(dies.index)].sort_values(["is_interleaved", "cpu"])
    return rows.assign(
        die_route=rows["cpu"].map(dies),
        Place="CPU " + rows["cpu"].astype("str") + " (" + rows["cpu"].map(dies).map(places) + ")",
        mode=rows["is_interleaved"].map({False: "Interleaving off", True: "Interleaving on"}),
    )


def numa_on_and_off(data: Dataset) -> pd.DataFrame:
    """Each kernel's MB/s on the two FT2500 hosts, with NUMA `on` and `off`, and their `ratio`."""
    rows = runs(data).query("machine == 'phytium-ft2500'").set_index("config")
    rates = {mode: rows.loc[f"numa-{mode}", KERNELS].astype(float) for mode in ("on", "off")}
    return pd.DataFrame(rates).assign(ratio=rates["on"] / rates["off"]).rename_axis("kernel")
