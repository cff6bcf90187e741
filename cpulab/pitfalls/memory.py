"""Figures of stream and lat_mem_rd that are not those of memory."""

from collections.abc import Iterator

import pandas as pd

from cpulab.metrics.commands import stream_array_bytes
from cpulab.metrics.machines import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import beyond_cache_mib, bound_like, chase_again

BYTES_PER_ITERATION = {
    "fill": 8,
    "sum": 8,
    "copy": 16,
    "scale": 16,
    "add": 24,
    "triad": 24,
    "daxpy": 24,
}
ROUNDING_NS = 0.006
ADD_OVER_TRIAD = 1.15
TIMES_CACHE = 4
LEVEL_GROWTH = 0.05
AMPLE_MIB = 256  # taken to be beyond a cache whose size is not known


def restated_bandwidths(stream: pd.DataFrame) -> pd.DataFrame:
    """The rows whose "latency" is their bandwidth inverted, with that inverse as `inverse_ns`."""
    moved = stream["kernel"].astype("str").map(BYTES_PER_ITERATION).astype("float64")
    moved *= stream["threads"].astype("float64").fillna(1)  # bandwidth is summed over processes
    rows = stream.assign(moved=moved, inverse_ns=1000 * moved / stream["bandwidth_mb_s"])
    return rows[(rows["ns_per_iteration"] - rows["inverse_ns"]).abs() <= ROUNDING_NS]


def stream_latency(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        return Advice(
            f'The {row.kernel} "latency" of {row.ns_per_iteration:.2f} ns is {row.moved:.0f} bytes'
            f" over {row.bandwidth_mb_s:,.0f} MB/s",
            "It is the bandwidth inverted, not the time that a load waits for memory",
            chase_again(row),
        )

    rows = restated_bandwidths(evidence.data["stream"])
    return per_log("stream-latency", "stream", rows, advise, affects="ns_per_iteration")


def add_against_triad(stream: pd.DataFrame) -> pd.DataFrame:
    """lmbench's add rows, with `over_triad`: their bandwidth over triad's in the same run."""
    stream = stream[stream["flavor"] == "lmbench"]
    triad = stream.loc[stream["kernel"] == "triad", [*RUN, "bandwidth_mb_s"]]
    rows = stream[stream["kernel"] == "add"].merge(triad, "left", RUN, suffixes=("", "_triad"))
    return rows.assign(over_triad=rows["bandwidth_mb_s"] / rows["bandwidth_mb_s_triad"])


def stream_add(evidence: Evidence) -> Iterator[Finding]:
    rows = add_against_triad(evidence.data["stream"])
    # The fault is the program's, so one run that shows it condemns the others in the log.
    worst = rows.groupby(["machine", "source"])["over_triad"].transform("max")
    rows = rows[worst > ADD_OVER_TRIAD].sort_values("over_triad", ascending=False)

    def advise(row: Row) -> Advice:
        return Advice(
            f"add reads {row.over_triad:.2f} times the bandwidth of triad, which moves as much",
            "Some lmbench builds time a one-array sum as add and credit three arrays."
            " Use triad, or take lmbench off the PATH so that cpulab's own probe measures it",
            "cpulab collect",
        )

    return per_log("stream-add", "stream", rows, advise, kernel="add")


def stream_working_set(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.with_commands(evidence.data["stream"].drop_duplicates(RUN))
    asked = rows["command"].astype("str").map(stream_array_bytes).astype("float64")
    array = rows["array_bytes"].astype("float64").fillna(asked.where(rows["flavor"] != "mccalpin"))
    # lmbench gives each process its own arrays, while McCalpin's threads share theirs.
    copies = rows["threads"].astype("float64").where(rows["flavor"] != "mccalpin").fillna(1)
    rows = rows.assign(size_mib=copies * array / 2**20)
    rows = _with_cache(evidence, rows.dropna(subset="size_mib"))

    def advise(row: Row) -> Advice:
        size = beyond_cache_mib(row.cache_mib)
        command = f"{bound_like(row)} stream -M {3 * size}M"
        if row.flavor == "mccalpin":
            command = f"cc -O2 -fopenmp -mcmodel=large -DSTREAM_ARRAY_SIZE={size * 2**17} stream.c"
        return _too_small(row, "Each array is", "bandwidth", command)

    small = rows[rows["is_small"]].sort_values("size_mib", kind="stable")
    yield from per_log("small-working-set", "stream", small[small["is_certain"]], advise)
    yield from per_log("unverified-working-set", "stream", small[~small["is_certain"]], advise)


def chase_working_set(evidence: Evidence) -> Iterator[Finding]:
    rows = _with_cache(evidence, _ends_of_curves(evidence.data["lat_mem_rd"]))
    is_rising = rows["growth"] > LEVEL_GROWTH
    # Far beyond the cache a curve still rises with TLB misses, and wavers with noise.
    is_ample = (rows["size_mib"] >= AMPLE_MIB) | (rows["cache_mib"].notna() & ~rows["is_small"])
    is_short = (rows["is_small"] & rows["is_certain"]) | (is_rising & ~is_ample)

    def too_short(row: Row) -> Advice:
        command = chase_again(row, row.cache_mib)
        if row.is_small:
            return _too_small(row, "The curve ends at", "latency", command)
        return Advice(_growth(row), "It may end before it reaches memory", command)

    def still_rising(row: Row) -> Advice:
        why = "That far beyond the cache the cause is TLB misses or noise, so compare at one size"
        return Advice(_growth(row), why, chase_again(row, row.cache_mib))

    rest = rows[~is_short]
    yield from per_log("small-working-set", "lat_mem_rd", rows[is_short], too_short)
    yield from per_log("unverified-working-set", "lat_mem_rd", rest[rest["is_small"]], too_short)
    rising = rows[is_rising & ~is_short].sort_values("growth", ascending=False)
    yield from per_log("rising-latency", "lat_mem_rd", rising, still_rising)


def _ends_of_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """Each curve's largest size, with the `growth` in latency since half that size."""
    curves = curves.sort_values("size_mib", kind="stable")
    largest = curves.groupby(RUN)["size_mib"].transform("max")
    halfway = curves[curves["size_mib"] <= largest / 2].drop_duplicates(RUN, keep="last")
    ends = curves.drop_duplicates(RUN, keep="last")
    ends = ends.merge(halfway[[*RUN, "latency_ns"]], "left", RUN, suffixes=("", "_halfway"))
    return ends.assign(growth=ends["latency_ns"] / ends["latency_ns_halfway"] - 1)


def _growth(row: Row) -> str:
    return f"Latency grew {row.growth:.0%} in the last doubling, to {row.size_mib:g} MiB"


def _with_cache(evidence: Evidence, rows: pd.DataFrame) -> pd.DataFrame:
    last_kib = evidence.of_topology(rows, lambda t: t.cache_kib.get("L3", t.cache_kib.get("L2")))
    return rows.assign(
        cache_mib=last_kib / 1024,
        is_small=rows["size_mib"] < TIMES_CACHE * last_kib / 1024,
        is_certain=evidence.of_topology(rows, lambda t: t.l3_is_upper_bound) == 0,
    )


def _too_small(row: Row, what: str, figure: str, command: str) -> Advice:
    measured = f"{what} {row.size_mib:.4g} MiB, under {TIMES_CACHE} times"
    if row.is_certain:
        measured += f" the {row.cache_mib:.4g} MiB last-level cache"
        return Advice(measured, f"The {figure} is partly that of the cache", command)
    measured += f" a socket's {row.cache_mib:.4g} MiB of L3"
    why = f"lscpu does not say how that is divided; the {figure} may be partly that of the cache"
    return Advice(measured, why, command)


def prefetched_latency(evidence: Evidence) -> Iterator[Finding]:
    rows = _ends_of_curves(evidence.data["lat_mem_rd"])

    def advise(row: Row) -> Advice:
        return Advice(
            f"Without -t, {row.size_mib:g} MiB was walked in order: {row.latency_ns:.1f} ns",
            "Prefetchers follow a fixed stride and hide the latency",
            chase_again(row),
        )

    return per_log("prefetched-latency", "lat_mem_rd", rows[~rows["random"].fillna(True)], advise)
