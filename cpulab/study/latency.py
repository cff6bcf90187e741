"""The study's lat_mem_rd results: two curves, and one point for each NUMA node."""

from contextlib import suppress

import numpy as np
import pandas as pd

from cpulab import metrics, models
from cpulab.data.dataset import Dataset
from cpulab.models.estimates import rms
from cpulab.pitfalls.memory import LEVEL_GROWTH, TIMES_CACHE
from cpulab.study import specifications
from cpulab.study.machines import in_order

LOCAL_DISTANCE = 10  # what firmware gives a node's own memory, by definition
LEVEL_LABELS = {
    "memory": "Curve",
    "level": "Level",
    "latency_ns": "Latency (ns)",
    "size_kib": "Size found (KiB)",
    "listed_kib": "lscpu (KiB)",
    "note": "Note",
}
FIT_LABELS = {
    "n": "Nodes",
    "intercept": "Intercept (ns)",
    "slope": "Slope (ns per unit of distance)",
    "slope_low": "Slope, 95% interval from",
    "slope_high": "Slope, 95% interval to",
    "r_squared": "R²",
    "largest_residual_pct": "Largest residual (%)",
    "loo_ns": "Leave-one-out error (ns)",
    "constant_loo_ns": "The same for a constant (ns)",
    "largest_gap_pct": "Largest gap from proportional (%)",
}


def curves(data: Dataset) -> pd.DataFrame:
    """The FT2500's two curves, with their placement, and where the `memory` was in words."""
    rows = data["lat_mem_rd"].query("machine == 'phytium-ft2500'")
    rows = specifications.with_routes(data, metrics.placement(data, rows))
    return rows.assign(memory=rows["route"] + " (node " + rows["mem_node"].astype("str") + ")")


def curve_levels(data: Dataset) -> pd.DataFrame:
    """The cache levels that each curve shows, with the size that lscpu gives as `listed_kib`."""
    listed = specifications.topology(data, "phytium-ft2500").cache_kib
    levels = pd.concat(
        models.cache_levels(curve, sizes_kib=listed).assign(mem_node=node, memory=name)
        for (node, name), curve in curves(data).groupby(["mem_node", "memory"])
    )
    return levels.assign(listed_kib=levels["level"].map(dict(listed)))


def curve_ends(data: Dataset) -> pd.DataFrame:
    """Each curve's last point, by memory node, with its `growth_pct` since half that size."""
    rows = curves(data)
    latency = rows.pivot(index="size_mib", columns="mem_node", values="latency_ns")
    largest = latency.index.max()
    growth = 100 * (latency.loc[largest] / latency.loc[largest / 2] - 1)
    return rows[rows["size_mib"] == largest].set_index("mem_node").assign(growth_pct=growth)


def by_node(data: Dataset) -> pd.DataFrame:
    """The published latency of node 0's memory from each node, with its `route` and `distance`.

    The core moves and the memory stays, so the distances are a column of numactl's matrix.
    """
    rows = data.published["lat-mem-rd-64m"].dropna(subset="cpu_node")
    rows = rows.astype({"cpu_node": int, "mem_node": int})
    matrices = specifications.distances(data).set_index(["machine", "from_node", "to_node"])
    rows = rows.join(matrices["distance"], on=["machine", "cpu_node", "mem_node"])
    rows["set_up"] = rows["config"].replace({"die-interleaving": "dies interleaved"})
    return in_order(specifications.with_routes(data, rows)).reset_index(drop=True)


def by_route(data: Dataset) -> pd.DataFrame:
    """The mean latency of each machine in its usual set-up, by route, with the `low` and `high`."""
    rows = by_node(data)
    return specifications.by_route(rows[rows["config"].isna()], "latency_ns")


def working_sets(data: Dataset) -> pd.DataFrame:
    """The working set of each machine whose L3 is known, and how many `times_l3` it is.

    It `is_memory` if that `is_ample`, or if the machine's curves have levelled off by then.
    """
    rows = by_node(data).drop_duplicates("machine")[["machine", "size_mib"]]
    rows = rows.merge(specifications.caches(data), on="machine")
    rows["times_l3"] = rows["size_mib"] * 1024 / rows["one_l3"]
    rows["is_ample"] = rows["times_l3"] >= TIMES_CACHE
    growth = curve_ends(data).astype({"machine": "str"}).groupby("machine")["growth_pct"].max()
    rows["growth_pct"] = rows["machine"].map(growth)
    rows["is_memory"] = rows["is_ample"] | (rows["growth_pct"] <= 100 * LEVEL_GROWTH)
    return rows.set_index("machine")


def against_distance(data: Dataset) -> pd.DataFrame:
    """The rows that have a distance, with the latency that it implies and the `gap_pct` to that."""
    rows = by_node(data).dropna(subset="distance").astype({"distance": int})
    local = rows[rows["route"] == specifications.LOCAL].set_index("machine")["latency_ns"]
    implied = rows["machine"].map(local) * rows["distance"] / LOCAL_DISTANCE
    return rows.assign(implied_ns=implied, gap_pct=100 * (rows["latency_ns"] / implied - 1))


def distance_fits(data: Dataset) -> pd.DataFrame:
    """A line of latency on distance for each machine, and each first socket, with enough nodes."""
    rows = against_distance(data)
    near = rows[rows["route"] != specifications.OTHER_SOCKET].assign(part="one socket")
    parts = pd.concat([rows, near]).groupby(["machine", "part"], sort=False, dropna=False)
    fits = []
    for (machine, part), nodes in parts:
        with suppress(models.TooLittleData):  # two nodes always lie on a line
            fits.append({"machine": machine, "part": part, **_line(nodes)})
    return pd.DataFrame(fits)


def _line(nodes: pd.DataFrame) -> dict[str, float]:
    fit = models.fit_line(nodes, "distance", "latency_ns")
    return {
        "n": fit.n,
        "intercept": fit.intercept,
        "slope": fit.slope.value,
        "slope_low": fit.slope.low,
        "slope_high": fit.slope.high,
        "r_squared": fit.r_squared,
        "loo_ns": fit.loo,
        "constant_loo_ns": fit.baselines["constant"],
        "largest_residual_pct": max(fit.rows["residual_pct"], key=abs),
        "largest_gap_pct": max(nodes["gap_pct"], key=abs),
    }


def distance_lines(data: Dataset, machine: str) -> dict[str, pd.DataFrame]:
    """A machine's latency if it were proportional to distance, and its fitted line, if any."""
    rows = against_distance(data).query("machine == @machine").sort_values("distance")
    lines = {"local latency × distance ÷ 10": rows.assign(latency_ns=rows["implied_ns"])}
    with suppress(models.TooLittleData):
        fitted = models.fit_line(rows, "distance", "latency_ns").rows["fitted"]
        lines["straight-line fit"] = rows.assign(latency_ns=fitted)
    return lines


def line_error(rows: pd.DataFrame, value: str) -> float:
    """The RMS log error of predicting each row from a line in `distance` through the rest."""
    distances, values = (rows[column].to_numpy(float) for column in ("distance", value))
    errors = []
    for left_out in range(len(rows)):
        line = np.polyfit(np.delete(distances, left_out), np.delete(values, left_out), 1)
        errors.append(np.log(values[left_out] / np.polyval(line, distances[left_out])))
    return rms(errors)


def beside_stream(data: Dataset) -> pd.DataFrame:
    """Each machine's local latency, and how many `times` stream's best "latency" it is."""
    local = by_route(data).query("route == @specifications.LOCAL")
    best = data.published["stream-summary"].query("case == 'best'").set_index("machine")
    rows = local.assign(stream_ns=local["machine"].map(best["copy_ns_per_iteration"]))
    return rows.assign(latency_ns=rows["mean"], times=rows["mean"] / rows["stream_ns"])
