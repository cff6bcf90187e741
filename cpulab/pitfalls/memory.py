"""Figures of stream and lat_mem_rd that are not those of memory."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import (
    COLLECT,
    COLLECT_MEMORY,
    beyond_cache_mib,
    bound_like,
    chase_again,
)
from cpulab.results import Result, Subject
from cpulab.results.gathering import IN_CACHE_MIB
from cpulab.results.result import AMPLE_MIB, TIMES_CACHE, Footprint
from cpulab.results.runs import at_largest
from cpulab.results.tools.stream import BYTES_PER_ITERATION
from cpulab.results.work import Row
from cpulab.text import numbers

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


@pitfall("stream-latency", NOTE, "stream")
def stream_latency(evidence: Evidence) -> Iterator[Finding]:
    rows = restated_bandwidths(evidence.data["stream"]).drop_duplicates(RUN)
    for row in evidence.with_results(rows).itertuples():
        yield Finding(
            row,
            f'The {row.kernel} "latency" of {row.ns_per_iteration:.2f} ns is {row.moved:.0f} bytes'
            f" over {row.bandwidth_mb_s:,.0f} MB/s",
            "It is the bandwidth inverted, not the time that a load waits for memory",
            chase_again(evidence, row.result),
            affects="ns_per_iteration",
        )


def add_against_triad(stream: pd.DataFrame) -> pd.DataFrame:
    """lmbench's add rows, with `over_triad`: their bandwidth over triad's in the same run."""
    stream = stream[stream["flavor"] == "lmbench"]
    triad = stream.loc[stream["kernel"] == "triad", [*RUN, "bandwidth_mb_s"]]
    rows = stream[stream["kernel"] == "add"].merge(triad, "left", RUN, suffixes=("", "_triad"))
    return rows.assign(over_triad=rows["bandwidth_mb_s"] / rows["bandwidth_mb_s_triad"])


@pitfall("stream-add", WARNING, "stream")
def stream_add(evidence: Evidence) -> Iterator[Finding]:
    rows = add_against_triad(evidence.data["stream"])
    # The fault is the program's, so one run that shows it condemns the others in the log.
    worst = rows.groupby(["machine", "source"])["over_triad"].transform("max")
    for row in rows[worst > ADD_OVER_TRIAD].sort_values("over_triad", ascending=False).itertuples():
        yield Finding(
            row,
            f"add reads {row.over_triad:.2f} times the bandwidth of triad, which moves as much",
            "Some lmbench builds time a one-array sum as add and credit three arrays."
            " Use triad, or take lmbench off the PATH so that cpulab's own probe measures it",
            COLLECT,
            kernel="add",
        )


@pitfall("small-working-set", WARNING, "runs")
def small_working_set(evidence: Evidence) -> Iterator[Finding]:
    return _small_arrays(evidence, sure=True)


@pitfall("unverified-working-set", NOTE, "runs")
def unverified_working_set(evidence: Evidence) -> Iterator[Finding]:
    return _small_arrays(evidence, sure=False)


def _small_arrays(evidence: Evidence, *, sure: bool) -> Iterator[Finding]:
    """Bandwidths measured on so little memory that the caches helped, or may have."""
    sized = [
        (result, result.footprint)
        for result in evidence.results
        if result.footprint
        and (result.work.subject is Subject.BANDWIDTH or not result.working_set_mib)
    ]
    for result, size in sorted(sized, key=lambda pair: pair[1].mib):
        is_tiny = size.mib <= IN_CACHE_MIB
        if (is_tiny or size.is_small) and sure == (is_tiny or not size.is_upper_bound):
            what = "Each array is" if result.working_set_mib else "The memory in use is"
            command = _larger(evidence, result, size)
            yield Finding(result, *_too_small(size, what, "bandwidth"), command)


def _larger(evidence: Evidence, result: Result, footprint: Footprint) -> str:
    """The same test on enough memory."""
    mib, threads = beyond_cache_mib(footprint.cache_mib), result.placement.threads or 1
    if result.table == "sysbench":
        return f"sysbench memory --memory-block-size={mib}M --threads={threads} run"
    each = 3 * -(-mib // threads)
    program = evidence.flavors.get(result.run_id)
    if program == "mccalpin":
        size = f"-mcmodel=large -fno-pie -no-pie -DSTREAM_ARRAY_SIZE={mib * 2**17}"
        return f"cc -O2 -fopenmp {size} stream.c && OMP_NUM_THREADS={threads} ./a.out"
    if program != "lmbench" or each > LMBENCH_MOST_MIB:
        return COLLECT_MEMORY
    if threads > 1:
        return f"stream -P {threads} -M {each}M"
    return f"{bound_like(result)} stream -M {each}M"


@small_working_set.also_in("lat_mem_rd")
def short_curve(evidence: Evidence) -> Iterator[Finding]:
    for row in evidence.once(_ends_of_curves):
        if _is_short(row):
            yield _ends_too_soon(evidence, row)


@unverified_working_set.also_in("lat_mem_rd")
def unverified_curve(evidence: Evidence) -> Iterator[Finding]:
    for row in evidence.once(_ends_of_curves):
        if row.result.footprint.is_small and not _is_short(row):
            yield _ends_too_soon(evidence, row)


@pitfall("rising-latency", NOTE, "lat_mem_rd")
def rising_latency(evidence: Evidence) -> Iterator[Finding]:
    rising = [row for row in evidence.once(_ends_of_curves) if row.growth > LEVEL_GROWTH]
    why = "That far beyond the cache the cause is TLB misses or noise, so compare at one size"
    for row in sorted(rising, key=lambda row: -row.growth):
        if not _is_short(row):
            yield Finding(row, _growth(row), why, chase_again(evidence, row.result))


@pitfall("prefetched-latency", WARNING, "lat_mem_rd")
def prefetched_latency(evidence: Evidence) -> Iterator[Finding]:
    why = "Prefetchers follow a fixed stride and hide the latency"
    for row in evidence.once(_ends_of_curves):
        if pd.notna(row.random) and not row.random:
            measured = (
                f"Without -t, {row.size_mib:g} MiB was walked in order: {row.latency_ns:.1f} ns"
            )
            yield Finding(row, measured, why, chase_again(evidence, row.result))


def curve_ends(curves: pd.DataFrame) -> pd.DataFrame:
    """Each curve's largest size, with the `growth` in latency since half that size."""
    largest = curves.groupby(RUN)["size_mib"].transform("max")
    halfway = at_largest(curves[curves["size_mib"] <= largest / 2], "size_mib")
    halfway = halfway[RUN].assign(halfway_ns=halfway["latency_ns"])
    ends = at_largest(curves[largest > 0], "size_mib").merge(halfway, "left", RUN)
    return ends.assign(growth=ends["latency_ns"] / ends["halfway_ns"] - 1)


def _ends_of_curves(evidence: Evidence) -> list[Row]:
    return list(evidence.with_results(curve_ends(evidence.data["lat_mem_rd"])).itertuples())


def _is_short(end: Row) -> bool:
    size = end.result.footprint
    # Far beyond the cache a curve still rises with TLB misses, and wavers with noise.
    is_ample = end.size_mib >= AMPLE_MIB or size.is_ample
    is_rising = end.growth > LEVEL_GROWTH
    return (size.is_small and not size.is_upper_bound) or (is_rising and not is_ample)


def _ends_too_soon(evidence: Evidence, end: Row) -> Finding:
    size, command = end.result.footprint, chase_again(evidence, end.result)
    if size.is_small:
        return Finding(end, *_too_small(size, "The curve ends at", "latency"), command)
    return Finding(end, _growth(end), "It may end before it reaches memory", command)


def _growth(end: Row) -> str:
    return f"Latency grew {end.growth:.0%} in the last doubling, to {end.size_mib:g} MiB"


def _too_small(size: Footprint, what: str, figure: str) -> tuple[str, str]:
    """What was measured, and why it matters."""
    measured = f"{what} {numbers.size(size.mib * 2**20)}"
    if size.mib <= IN_CACHE_MIB or not size.cache_mib:
        return measured, f"That stays in the caches, so the {figure} is not memory's"
    measured += f", under {TIMES_CACHE} times"
    cache = numbers.size(size.cache_mib * 2**20)
    if not size.is_upper_bound:
        why = f"The {figure} is partly that of the cache"
        return f"{measured} the {cache} last-level cache in use", why
    why = f"lscpu does not say how that is divided; the {figure} may be partly that of the cache"
    return f"{measured} a socket's {cache} of L3", why
