"""Claims about memory latency."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.pitfalls import memory
from cpulab.results.result import TIMES_CACHE
from cpulab.study import latency, specifications
from cpulab.study.claims.verdicts import FAILS, ROUGHLY, Outcome, formula, number, ordering, worst
from cpulab.study.results import results
from cpulab.study.specifications import LOCAL, SAME_SOCKET
from cpulab.text.numbers import span


def latmem_64m_is_dram(data: Dataset) -> Outcome:
    size_kib = 1024 * latency.by_node(data).groupby("machine", sort=False)["size_mib"].max()
    l3_kib = specifications.caches(data).set_index("machine")["one_l3"]
    times_l3 = (size_kib / l3_kib.reindex(size_kib.index)).dropna()
    growth = memory.curve_ends(data["lat_mem_rd"])["growth"].max()
    is_level = (times_l3.index == "phytium-ft2500") & (growth <= memory.LEVEL_GROWTH)
    sizes = ", ".join(f"{data.names[name]} {size:.1f}×" for name, size in times_l3.items())
    return Outcome(
        ordering((times_l3 >= TIMES_CACHE) | is_level),
        f"64 MiB against one L3, where {TIMES_CACHE}× is safe: {sizes}. The only curves, the "
        f"FT2500's, rise by at most {growth:.1%} in their last doubling",
    )


def ft2500_latmem_3x(data: Dataset) -> Outcome:
    ends = results(data, "lat_mem_rd").set_index("mem_node")["value"]
    ratio = ends[15] / ends[0]
    return Outcome(number(3, ratio), f"{ratio:.2f}×: {ends[15]:.0f} against {ends[0]:.0f} ns")


def latmem_matches_distance(data: Dataset) -> Outcome:
    machines = latency.by_node(data).dropna(subset="distance").groupby("machine", sort=False)
    errors = {
        name: latency.line_error(nodes, "latency_ns") for name, nodes in machines if len(nodes) > 2
    }
    each = ", ".join(f"{data.names[name]} {error:.0%}" for name, error in errors.items())
    return Outcome(
        formula(max(errors.values())),
        f"A machine's own straight line in distance misses a node left out of it by: {each}",
    )


def distance_is_latency(data: Dataset) -> Outcome:
    rows = latency.by_node(data).dropna(subset="distance")
    local = rows["machine"].map(latency.by_route(data)[LOCAL])
    ratios = rows["latency_ns"] / (local * rows["distance"] / 10)
    gaps = 100 * (ratios - 1).abs().groupby(rows["machine"]).max().sort_values()
    each = ", ".join(f"{data.names[name]} {gap:.1f}%" for name, gap in gaps.items())
    return Outcome(number(1, *ratios), f"Largest gap from local latency × distance ÷ 10: {each}")


def hygon_cross_die(data: Dataset) -> Outcome:
    means = latency.by_route(data)
    penalty = (means[SAME_SOCKET] / means[LOCAL]).dropna()
    hygon, others = penalty.filter(like="hygon"), penalty[["kunpeng-920", "phytium-ft2500"]]
    return Outcome(
        ordering(hygon > others.max()),
        f"{span(hygon)}× local latency on the two Hygons; the other nodes of "
        f"a socket cost {span(others)}× on Kunpeng and the FT2500",
    )


def ft2500_10x_intel(data: Dataset) -> Outcome:
    stream, loads = (phytium.max() / intel.min() for phytium, intel in _both_measures(data))
    return Outcome(
        _tempered(number(10, stream), number(10, loads)),
        f"Its worst over the Xeon's best: {stream:.1f}× in stream's time per iteration, "
        f"which the article means, and {loads:.1f}× in lat_mem_rd's latency",
    )


def ft2500_5x_intel(data: Dataset) -> Outcome:
    stream, loads = (phytium.mean() / intel.mean() for phytium, intel in _both_measures(data))
    # More than the stated figure is no error.
    return Outcome(
        _tempered(number(5, min(stream, 5)), number(5, min(loads, 5))),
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
    return worst(by_stream, ROUGHLY if by_latency == FAILS else by_latency)
