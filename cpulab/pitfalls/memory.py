"""Figures of stream and lat_mem_rd that are not those of memory."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log, per_log_of_results
from cpulab.pitfalls.remedies import COLLECT_MEMORY, beyond_cache_mib, bound_like, chase_again
from cpulab.results import Result, Subject
from cpulab.results.gathering import IN_CACHE_MIB
from cpulab.results.result import AMPLE_MIB, TIMES_CACHE, Footprint
from cpulab.results.runs import at_largest
from cpulab.results.tools.stream import BYTES_PER_ITERATION, PROGRAMS

ROUNDING_NS = 0.006
ADD_OVER_TRIAD = 1.15
LEVEL_GROWTH = 0.05
LMBENCH_MOST_MIB = 2047  # it keeps a size in an int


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
            chase_again(row.result),
        )

    rows = evidence.with_results(restated_bandwidths(evidence.data["stream"]))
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


def working_sets(evidence: Evidence) -> Iterator[Finding]:
    """Bandwidths measured on so little memory that the caches helped. A curve has its own rule."""
    sized = [
        (result, result.footprint)
        for result in evidence.results
        if result.footprint
        and (result.work.subject is Subject.BANDWIDTH or not result.working_set_mib)
    ]
    sized.sort(key=lambda pair: pair[1].mib)
    small = [pair for pair in sized if pair[1].is_small or pair[1].mib <= IN_CACHE_MIB]

    def advise(result: Result) -> Advice:
        assert result.footprint
        what = "Each array is" if result.working_set_mib else "The memory in use is"
        return _too_small(result.footprint, what, "bandwidth", _larger(result, result.footprint))

    def is_sure(size: Footprint) -> bool:
        return not size.is_upper_bound or size.mib <= IN_CACHE_MIB

    sure = [result for result, size in small if is_sure(size)]
    unsure = [result for result, size in small if not is_sure(size)]
    yield from per_log_of_results("small-working-set", sure, advise)
    yield from per_log_of_results("unverified-working-set", unsure, advise)


def _larger(result: Result, footprint: Footprint) -> str:
    """The same test on enough memory."""
    mib, threads = beyond_cache_mib(footprint.cache_mib), result.placement.threads or 1
    if result.table == "sysbench":
        return f"sysbench memory --memory-block-size={mib}M --threads={threads} run"
    each = 3 * -(-mib // threads)
    program = result.work.setting("program")
    if program == PROGRAMS["mccalpin"]:
        size = f"-mcmodel=large -fno-pie -no-pie -DSTREAM_ARRAY_SIZE={mib * 2**17}"
        return f"cc -O2 -fopenmp {size} stream.c && OMP_NUM_THREADS={threads} ./a.out"
    if program != "lmbench" or each > LMBENCH_MOST_MIB:
        return COLLECT_MEMORY
    if threads > 1:
        return f"stream -P {threads} -M {each}M"
    return f"{bound_like(result)} stream -M {each}M"


def chase_working_set(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.with_results(_ends_of_curves(evidence.data["lat_mem_rd"]))
    rows = rows[rows["size_mib"] > 0]
    sizes = [result.footprint for result in rows["result"]]

    def holds(fact: str) -> pd.Series:
        return pd.Series([getattr(size, fact) for size in sizes], rows.index, bool)

    is_rising, is_small = rows["growth"] > LEVEL_GROWTH, holds("is_small")
    # Far beyond the cache a curve still rises with TLB misses, and wavers with noise.
    is_ample = (rows["size_mib"] >= AMPLE_MIB) | holds("is_ample")
    is_short = (is_small & ~holds("is_upper_bound")) | (is_rising & ~is_ample)

    def too_short(row: Row) -> Advice:
        command = chase_again(row.result)
        if row.result.footprint.is_small:
            return _too_small(row.result.footprint, "The curve ends at", "latency", command)
        return Advice(_growth(row), "It may end before it reaches memory", command)

    def still_rising(row: Row) -> Advice:
        why = "That far beyond the cache the cause is TLB misses or noise, so compare at one size"
        return Advice(_growth(row), why, chase_again(row.result))

    yield from per_log("small-working-set", "lat_mem_rd", rows[is_short], too_short)
    yield from per_log(
        "unverified-working-set", "lat_mem_rd", rows[is_small & ~is_short], too_short
    )
    rising = rows[is_rising & ~is_short].sort_values("growth", ascending=False)
    yield from per_log("rising-latency", "lat_mem_rd", rising, still_rising)


def _ends_of_curves(curves: pd.DataFrame) -> pd.DataFrame:
    """Each curve's largest size, with the `growth` in latency since half that size."""
    largest = curves.groupby(RUN)["size_mib"].transform("max")
    halfway = at_largest(curves[curves["size_mib"] <= largest / 2], "size_mib")[
        [*RUN, "latency_ns"]
    ]
    ends = at_largest(curves, "size_mib").merge(halfway, "left", RUN, suffixes=("", "_halfway"))
    return ends.assign(growth=ends["latency_ns"] / ends["latency_ns_halfway"] - 1)


def _growth(row: Row) -> str:
    return f"Latency grew {row.growth:.0%} in the last doubling, to {row.size_mib:g} MiB"


def _too_small(size: Footprint, what: str, figure: str, command: str) -> Advice:
    if size.mib <= IN_CACHE_MIB:
        measured = f"{what} {1024 * size.mib:.4g} KiB"
        return Advice(
            measured, f"That stays in the caches, so the {figure} is not memory's", command
        )
    measured = f"{what} {size.mib:.4g} MiB, under {TIMES_CACHE} times"
    if not size.is_upper_bound:
        measured += f" the {size.cache_mib:.4g} MiB last-level cache in use"
        return Advice(measured, f"The {figure} is partly that of the cache", command)
    measured += f" a socket's {size.cache_mib:.4g} MiB of L3"
    why = f"lscpu does not say how that is divided; the {figure} may be partly that of the cache"
    return Advice(measured, why, command)


def prefetched_latency(evidence: Evidence) -> Iterator[Finding]:
    def advise(result: Result) -> Advice:
        size = result.working_set_mib
        return Advice(
            f"Without -t, {size:g} MiB was walked in order: {result.value:.1f} ns",
            "Prefetchers follow a fixed stride and hide the latency",
            chase_again(result),
        )

    in_order = [one for one in evidence.results if one.work.setting("order") == "sequential order"]
    return per_log_of_results("prefetched-latency", in_order, advise)
