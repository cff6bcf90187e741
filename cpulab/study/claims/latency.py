"""Claims about memory latency."""

import math

import numpy as np
import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.models.estimates import held_out_errors, rms
from cpulab.pitfalls.memory import LEVEL_GROWTH, curve_ends
from cpulab.results.result import TIMES_CACHE
from cpulab.study import memory, specifications
from cpulab.study.claims.verdicts import Claim, Claims, caveat, formula, number, ordering
from cpulab.study.memory import LOCAL, SAME_SOCKET
from cpulab.text.numbers import span


def curves(data: Dataset) -> Claims:
    size_kib = 1024 * memory.latencies(data).groupby("machine", sort=False)["size_mib"].max()
    times_l3 = (size_kib / specifications.caches(data)["one_l3"].reindex(size_kib.index)).dropna()
    growth = curve_ends(data["lat_mem_rd"])["growth"].max()
    is_level = (times_l3.index == "phytium-ft2500") & (growth <= LEVEL_GROWTH)
    sizes = ", ".join(f"{data.names[name]} {size:.1f}×" for name, size in times_l3.items())
    yield Claim("latmem-64m-is-dram", ordering((times_l3 >= TIMES_CACHE) | is_level)).because(
        f"64 MiB against one L3, where {TIMES_CACHE}× is safe: {sizes}. The only curves, the "
        f"FT2500's, rise by at most {growth:.1%} in their last doubling"
    )

    near, far = data["lat_mem_rd"].groupby("mem_nodes")["latency_ns"].last()[["0", "15"]]
    yield Claim("ft2500-latmem-3x", number(3, far / near)).because(
        f"{far / near:.2f}×: {far:.0f} against {near:.0f} ns"
    )


def distances(data: Dataset) -> Claims:
    nodes, means = memory.latencies(data).dropna(subset="distance"), by_route(data)
    machines = nodes.groupby("machine", sort=False)
    errors = {name: line_error(rows, "latency_ns") for name, rows in machines if len(rows) > 2}
    listed = ", ".join(f"{data.names[name]} {error:.0%}" for name, error in errors.items())
    yield Claim("latmem-matches-distance", formula(max(errors.values()))).because(
        f"A machine's own straight line in distance misses a node left out of it by: {listed}"
    )

    ratios = nodes["latency_ns"] / (nodes["machine"].map(means[LOCAL]) * nodes["distance"] / 10)
    gaps = (ratios - 1).abs().groupby(nodes["machine"]).max().sort_values()
    listed = ", ".join(f"{data.names[name]} {gap:.1%}" for name, gap in gaps.items())
    yield Claim("distance-is-latency", number(1, *ratios)).because(
        f"Largest gap from local latency × distance ÷ 10: {listed}"
    )

    penalty = (means[SAME_SOCKET] / means[LOCAL]).dropna()
    hygon, others = penalty.filter(like="hygon"), penalty[["kunpeng-920", "phytium-ft2500"]]
    yield Claim("hygon-cross-die", ordering(hygon > others.max())).because(
        f"{span(hygon)}× local latency on the two Hygons; the other nodes of "
        f"a socket cost {span(others)}× on Kunpeng and the FT2500"
    )


def ft2500_against_intel(data: Dataset) -> Claims:
    """Judged by the article's own measure, but never "holds" if real latency says otherwise."""
    measures = (
        data.published["stream-summary"].set_index("machine")["copy_ns_per_iteration"],
        memory.latencies(data).set_index("machine")["latency_ns"],
    )
    stream, loads = (ns["phytium-ft2500"].max() / ns["intel-8269cy"].min() for ns in measures)
    yield Claim("ft2500-10x-intel", number(10, stream), caveat(number(10, loads))).because(
        f"Its worst over the Xeon's best: {stream:.1f}× in stream's time per iteration, "
        f"which the article means, and {loads:.1f}× in lat_mem_rd's latency"
    )

    stream, loads = (ns["phytium-ft2500"].mean() / ns["intel-8269cy"].mean() for ns in measures)
    stated = (5, math.inf)  # more than the stated figure is no error
    yield Claim("ft2500-5x-intel", number(stated, stream), caveat(number(stated, loads))).because(
        f"{stream:.1f}× in stream's time per iteration (midway between best and worst), which the "
        f"article means, but {loads:.1f}× in lat_mem_rd's latency (mean over nodes)"
    )


def by_route(data: Dataset) -> pd.DataFrame:
    """Mean latency with the usual BIOS settings, with machines down and routes across."""
    rows = memory.latencies(data).query("config.isna()")
    return rows.pivot_table("latency_ns", "machine", "route", sort=False)


def line_error(rows: pd.DataFrame, value: str) -> float:
    """The RMS log error of predicting each row from a line in `distance` through the rest."""
    x, y = rows["distance"].astype(float), rows[value].astype(float)
    return rms(np.log(y / (y - held_out_errors(y, x))))
