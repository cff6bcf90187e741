"""Figures of stream and lat_mem_rd that are not those of memory."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls import remedies
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, note, rule, warning
from cpulab.results import Result, Subject, records, run_id
from cpulab.results.result import AMPLE_MIB, IN_CACHE_MIB, TIMES_CACHE, Footprint
from cpulab.results.runs import at_largest
from cpulab.results.tools.stream import BYTES_PER_ITERATION
from cpulab.text import numbers

ROUNDING_NS = 0.006
ADD_OVER_TRIAD = 1.15
LEVEL_GROWTH = 0.05
LMBENCH_MOST_MIB = 2047  # it keeps a size in an int

_small, _unverified = partial(warning, "small-working-set"), partial(note, "unverified-working-set")


def restated_bandwidths(stream: pd.DataFrame) -> pd.DataFrame:
    """The rows whose "latency" is their bandwidth inverted, with that inverse as `inverse_ns`."""
    moved = stream["kernel"].astype("str").map(BYTES_PER_ITERATION).astype("float64")
    moved *= stream["threads"].astype("float64").fillna(1)  # bandwidth is summed over processes
    rows = stream.assign(moved=moved, inverse_ns=1000 * moved / stream["bandwidth_mb_s"])
    return rows[(rows["ns_per_iteration"] - rows["inverse_ns"]).abs() <= ROUNDING_NS]


@rule("stream")
def stream_latency(evidence: Evidence) -> Iterator[Finding]:
    why = "It is the bandwidth inverted, not the time that a load waits for memory"
    for row in records(restated_bandwidths(evidence.data["stream"]).drop_duplicates(RUN)):
        if result := evidence.first_results.get(run_id(row)):
            measured = f'The {row.kernel} "latency" of {row.ns_per_iteration:.2f} ns is'
            measured += f" {row.moved:.0f} bytes over {row.bandwidth_mb_s:,.0f} MB/s"
            command = remedies.chase_again(result)
            yield note("stream-latency", row, measured, why, command, affects="ns_per_iteration")


def add_against_triad(stream: pd.DataFrame) -> pd.DataFrame:
    """lmbench's add rows, with `over_triad`: their bandwidth over triad's in the same run."""
    stream = stream[stream["flavor"] == "lmbench"]
    triad = stream.loc[stream["kernel"] == "triad", [*RUN, "bandwidth_mb_s"]]
    rows = stream[stream["kernel"] == "add"].merge(triad, "left", RUN, suffixes=("", "_triad"))
    return rows.assign(over_triad=rows["bandwidth_mb_s"] / rows["bandwidth_mb_s_triad"])


@rule("stream")
def stream_add(evidence: Evidence) -> Iterator[Finding]:
    rows = add_against_triad(evidence.data["stream"]).sort_values("over_triad", ascending=False)
    # The fault is the program's, so one run that shows it condemns the others in the log.
    worst = rows.groupby(["machine", "source"])["over_triad"].transform("max")
    why = (
        "Some lmbench builds time a one-array sum as add and credit three arrays."
        " Use triad, or take lmbench off the PATH so that cpulab's own probe measures it"
    )
    for row in rows[worst > ADD_OVER_TRIAD].itertuples():
        reads = f"add reads {row.over_triad:.2f} times the bandwidth of triad, which moves as much"
        yield warning("stream-add", row, reads, why, remedies.COLLECT, kernel="add")


@rule("runs")
def small_arrays(evidence: Evidence) -> Iterator[Finding]:
    """Bandwidths measured on so little memory that the caches helped, or may have."""
    sizes = {result: result.footprint for result in evidence.results if result.footprint}
    for result, size in sorted(sizes.items(), key=lambda pair: pair[1].mib):
        is_tiny = size.mib <= IN_CACHE_MIB
        is_bandwidth = result.work.subject is Subject.BANDWIDTH or not result.working_set_mib
        if is_bandwidth and (is_tiny or size.is_small):
            what = "Each array is" if result.working_set_mib else "The memory in use is"
            finding = _small if is_tiny or not size.is_upper_bound else _unverified
            yield finding(result, *_too_small(size, what, "bandwidth"), _larger(result, size))


def _larger(result: Result, footprint: Footprint) -> str:
    """The same test on enough memory."""
    mib, threads = remedies.beyond_cache_mib(footprint.cache_mib), result.threads or 1
    if result.table == "sysbench":
        return f"sysbench memory --memory-block-size={mib}M --threads={threads} run"
    program, per_process = result.work.setting("program"), 3 * -(-mib // threads)
    if program == "McCalpin":
        size = f"-mcmodel=large -fno-pie -no-pie -DSTREAM_ARRAY_SIZE={mib * 2**17}"
        return f"cc -O2 -fopenmp {size} stream.c && OMP_NUM_THREADS={threads} ./a.out"
    if program != "lmbench" or per_process > LMBENCH_MOST_MIB:
        return remedies.COLLECT_MEMORY
    if threads > 1:
        return f"stream -P {threads} -M {per_process}M"
    return f"{remedies.bound_like(result)} stream -M {per_process}M"


@rule("lat_mem_rd")
def curves(evidence: Evidence) -> Iterator[Finding]:
    rising = []
    for end in curve_ends(evidence.data["lat_mem_rd"]).itertuples():
        if not ((result := evidence.first_results.get(run_id(end))) and (size := result.footprint)):
            continue
        command, is_rising = remedies.chase_again(result), end.growth > LEVEL_GROWTH
        growth = f"Latency grew {end.growth:.0%} in the last doubling, to {end.size_mib:g} MiB"
        # Far beyond the cache a curve still rises with TLB misses, and wavers with noise.
        is_ample = end.size_mib >= AMPLE_MIB or size.is_ample
        is_short = (size.is_small and not size.is_upper_bound) or (is_rising and not is_ample)
        if size.is_small:
            finding = _small if is_short else _unverified
            yield finding(result, *_too_small(size, "The curve ends at", "latency"), command)
        elif is_short:
            yield _small(result, growth, "It may end before it reaches memory", command)
        if is_rising and not is_short:
            why = (
                "That far beyond the cache the cause is TLB misses or noise, so compare at one size"
            )
            rising.append((end.growth, note("rising-latency", result, growth, why, command)))
        if end.random is not pd.NA and not end.random:
            walk = f"Without -t, {end.size_mib:g} MiB was walked in order: {end.latency_ns:.1f} ns"
            why = "Prefetchers follow a fixed stride and hide the latency"
            yield warning("prefetched-latency", result, walk, why, command)
    yield from (finding for _, finding in sorted(rising, key=lambda pair: -pair[0]))


def curve_ends(curves: pd.DataFrame) -> pd.DataFrame:
    """Each curve's largest size, with the `growth` in latency since half that size."""
    largest = curves.groupby(RUN)["size_mib"].transform("max")
    halfway = at_largest(curves[curves["size_mib"] <= largest / 2], "size_mib")
    halfway = halfway[RUN].assign(halfway_ns=halfway["latency_ns"])
    ends = at_largest(curves[largest > 0], "size_mib").merge(halfway, "left", RUN)
    return ends.assign(growth=ends["latency_ns"] / ends["halfway_ns"] - 1)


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
