"""Claims about memory latency."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import latency, specifications
from cpulab.study.claims import verdicts
from cpulab.study.claims.verdicts import FAILS, ROUGHLY, Finding, written
from cpulab.study.results import results
from cpulab.study.specifications import LOCAL, SAME_SOCKET

_TIMES_L3 = 4  # a working set this much larger than the L3 surely measures memory
_LEVEL_PCT = 5  # so does a curve that rises by no more than this in its last doubling


def latmem_t_flag(data: Dataset) -> Finding:
    return written(
        FAILS,
        "-t takes no argument: it makes the walk jump between pages at random. The 64M after it is "
        "the largest working set. The latencies are valid, and include TLB misses",
    )


def latmem_64m_is_dram(data: Dataset) -> Finding:
    size_kib = 1024 * latency.by_node(data).groupby("machine", sort=False)["size_mib"].max()
    l3_kib = specifications.caches(data).set_index("machine")["one_l3"]
    times_l3 = (size_kib / l3_kib.reindex(size_kib.index)).dropna()
    curves = data["lat_mem_rd"].pivot(index="size_mib", columns="config", values="latency_ns")
    growth_pct = 100 * (curves.loc[64] / curves.loc[32] - 1).max()
    is_level = (times_l3.index == "phytium-ft2500") & (growth_pct <= _LEVEL_PCT)
    sizes = ", ".join(f"{data.names[name]} {size:.1f}×" for name, size in times_l3.items())
    return Finding(
        verdicts.ordering((times_l3 >= _TIMES_L3) | is_level),
        f"64 MiB against one L3, where 4× is safe: {sizes}. The only curves, the FT2500's, "
        f"rise by at most {growth_pct:.1f}% in their last doubling",
    )


def ft2500_latmem_3x(data: Dataset) -> Finding:
    ends = results(data, "lat_mem_rd").set_index("mem_node")["value"]
    ratio = ends[15] / ends[0]
    return Finding(
        verdicts.number(3, ratio), f"{ratio:.2f}×: {ends[15]:.0f} against {ends[0]:.0f} ns"
    )


def latmem_matches_distance(data: Dataset) -> Finding:
    machines = latency.by_node(data).dropna(subset="distance").groupby("machine", sort=False)
    errors = {
        name: latency.line_error(nodes, "latency_ns") for name, nodes in machines if len(nodes) > 2
    }
    listed = ", ".join(f"{data.names[name]} {error:.0%}" for name, error in errors.items())
    return Finding(
        verdicts.formula(max(errors.values())),
        f"A machine's own straight line in distance misses a node left out of it by: {listed}",
    )


def distance_is_latency(data: Dataset) -> Finding:
    rows = latency.by_node(data).dropna(subset="distance")
    local = rows["machine"].map(latency.by_route(data)[LOCAL])
    ratios = rows["latency_ns"] / (local * rows["distance"] / 10)
    gaps = 100 * (ratios - 1).abs().groupby(rows["machine"]).max().sort_values()
    listed = ", ".join(f"{data.names[name]} {gap:.1f}%" for name, gap in gaps.items())
    return Finding(
        verdicts.number(1, *ratios),
        f"Largest gap from local latency × distance ÷ 10: {listed}",
    )


def hygon_cross_die(data: Dataset) -> Finding:
    means = latency.by_route(data)
    penalty = (means[SAME_SOCKET] / means[LOCAL]).dropna()
    hygon, others = penalty.filter(like="hygon"), penalty[["kunpeng-920", "phytium-ft2500"]]
    return Finding(
        verdicts.ordering(hygon > others.max()),
        f"{hygon.min():.2f}–{hygon.max():.2f}× local latency on the two Hygons; the other nodes of "
        f"a socket cost {others.min():.2f}–{others.max():.2f}× on Kunpeng and the FT2500",
    )


def ft2500_10x_intel(data: Dataset) -> Finding:
    stream, loads = (phytium.max() / intel.min() for phytium, intel in _both_measures(data))
    return Finding(
        _tempered(verdicts.number(10, stream), verdicts.number(10, loads)),
        f"Its worst over the Xeon's best: {stream:.1f}× in stream's time per iteration, "
        f"which the article means, and {loads:.1f}× in lat_mem_rd's latency",
    )


def ft2500_5x_intel(data: Dataset) -> Finding:
    stream, loads = (phytium.mean() / intel.mean() for phytium, intel in _both_measures(data))
    # More than the stated figure is no error.
    return Finding(
        _tempered(verdicts.number(5, min(stream, 5)), verdicts.number(5, min(loads, 5))),
        f"{stream:.1f}× in stream's time per iteration (midway between best and worst), which the "
        f"article means, but {loads:.1f}× in lat_mem_rd's latency (mean over nodes)",
    )


def _both_measures(data: Dataset) -> list[tuple[pd.Series, pd.Series]]:
    """The FT2500's and the 8269CY's times: stream's "latency", then lat_mem_rd's."""
    stream = data.published["stream-summary"].set_index("machine")["copy_ns_per_iteration"]
    loads = latency.by_node(data).set_index("machine")["latency_ns"]
    return [(times["phytium-ft2500"], times["intel-8269cy"]) for times in (stream, loads)]


def _tempered(by_stream: str, by_latency: str) -> str:
    """Judge by the article's own measure, but never "holds" if real latency says otherwise."""
    return verdicts.worst(by_stream, ROUGHLY if by_latency == FAILS else by_latency)
