"""Every tool's numbers as results: placed, and without those that are no measurement."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from posixpath import basename
from typing import NamedTuple

from cpulab.data.dataset import Dataset
from cpulab.data.listings import ids_in
from cpulab.data.topology import Topology
from cpulab.results.copies import Copy, RunId, copies_in
from cpulab.results.placement import Binding, Placement, place
from cpulab.results.result import Footprint, Result, Setup, Trial
from cpulab.results.runs import rows_of
from cpulab.results.tools.registry import READERS, TIMERS, TYPED_IN
from cpulab.results.work import Number, Row
from cpulab_parsers import Invocation

IN_CACHE_MIB = 1  # a footprint up to this stays in the caches of any server

_INERT_VARIABLES = ("LC_", "LANG", "TERM", "TZ", "TIMEFORMAT", "PGHOST", "PGPORT", "PGUSER")
_COUNT_WORDS = ("THREAD", "CLIENT", "PROC", "CONN")
_COUNT_OPTIONS = ("-n", "-np", "--np", "--ntasks")


class Gathered(NamedTuple):
    results: list[Result]
    copies: dict[RunId, Copy]  # runs that were left out, as they repeat others


def gather(data: Dataset) -> Gathered:
    """The results of a dataset, in the order of the tools and then of the logs."""
    copies = copies_in(data, (table for table in READERS if table != TYPED_IN))
    numbers = [
        (table, number)
        for table, read in READERS.items()
        for number in read(data)
        if number.value is not None
        and math.isfinite(number.value)
        and (number.row.machine, number.row.source, number.row.run) not in copies
        # A benchmark that is stopped by hand has still measured what it printed. A time has not.
        and number.row.failure in ((None,) if table in TIMERS else (None, "interrupted"))
    ]
    wrapping = _Wrapping(data)
    placer = _Placer(data)
    results, counted = [], []
    for table, number in numbers:
        if table in TIMERS and wrapping.has_a_better_result(table, number.row):
            continue
        made = list(_with_latency(_result(table, number, placer)))
        results += made
        counted += [table not in TIMERS and wrapping.is_under_perf(number.row)] * len(made)
    # A run that is there for its counters does not lead where the same benchmark also ran plain.
    pairs = list(zip(results, counted, strict=True))
    plain = {(one.setup, one.work.benchmark) for one, is_counted in pairs if not is_counted}
    return Gathered(
        [
            replace(one, headline=False)
            if is_counted and (one.setup, one.work.benchmark) in plain
            else one
            for one, is_counted in pairs
        ],
        copies,
    )


class _Wrapping:
    """Which runs of `time` and `perf stat` had a benchmark with a result of its own inside."""

    def __init__(self, data: Dataset) -> None:
        self._of_line: dict[tuple[str, str, int], set[tuple[str, int | None]]] = defaultdict(set)
        for run in rows_of(data, data["runs"].dropna(subset="command_line")):
            self._of_line[run.machine, run.source, run.command_line].add((run.tool, run.statement))

    def has_a_better_result(self, table: str, timer: Row) -> bool:
        """Whether the timer ran a benchmark, or is `time` around a run that perf timed too."""
        tools = set(self._tools_beside(timer))
        return bool(tools & READERS.keys() - set(TIMERS)) or (
            table == "time" and "perf_stat" in tools
        )

    def is_under_perf(self, benchmark: Row) -> bool:
        return "perf_stat" in self._tools_beside(benchmark)

    def _tools_beside(self, row: Row) -> Iterator[str]:
        """The tools of the same simple command; all that a timer wraps counts as one."""
        runs = self._of_line.get((row.machine, row.source, row.command_line), ())
        return (tool for tool, at in runs if None in (at, row.statement) or at == row.statement)


class _Placer:
    """Topologies and placements, each worked out once: repeats share them."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._runs: dict[RunId, list[Topology]] = {}
        self._placements: dict[tuple[object, ...], Placement] = {}

    def topologies(self, row: Row) -> list[Topology]:
        run = row.machine, row.source, row.run
        if run not in self._runs:
            self._runs[run] = self._data.listings.candidates(
                row.machine, row.config, row.source, row.line
            )
        return self._runs[run]

    def placement(self, number: Number, topology: Topology | None, uses_memory: bool) -> Placement:
        facts = Binding.of(number.row), number.work.subject, number.threads
        key = (*facts, uses_memory, id(topology))
        if key not in self._placements:
            self._placements[key] = place(*facts, topology, uses_memory=uses_memory)
        return self._placements[key]


def _result(table: str, number: Number, placer: _Placer) -> Result:
    row, invocation = number.row, Invocation.of(number.row)
    topologies = placer.topologies(row)
    topology = topologies[0] if topologies else None
    footprint = _footprint(number, topology)
    hidden = _hidden_binding(number)
    stays_in_cache = footprint and not number.working_set_mib and footprint.mib <= IN_CACHE_MIB
    shape = (topology.numa_nodes, topology.logical_cpus) if topology else (None, None)
    assert number.value is not None
    return Result(
        value=float(number.value),
        work=number.work,
        placement=placer.placement(number, topology, not (hidden or stays_in_cache)),
        trial=Trial(
            Setup(row.machine, row.config),
            row.source,
            shape,
            len(topologies) > 1,
            row=row.line if table == TYPED_IN else None,
        ),
        table=table,
        run=row.run,
        line=number.line or row.line,
        client_threads=number.client_threads,
        latency=number.latency,
        working_set_mib=number.working_set_mib,
        footprint=footprint,
        version=number.version,
        program=basename(invocation.words[0]) if invocation.words and table not in TIMERS else None,
        environment=(*_environment(invocation, number.threads), *number.variant),
        against=number.against,
        failed_share=number.failed_share,
        resolution=number.resolution,
        usable_cores=number.usable_cores,
        headline=number.headline,
        exclusion_reason=number.exclusion_reason or hidden,
        kernel=getattr(row, "kernel", None),
    )


def _with_latency(result: Result) -> Iterator[Result]:
    """A service's latency is a result too."""
    yield result
    if result.latency and result.work.subject.is_workload:
        of = result.latency.benchmark or result.work.benchmark
        name = " ".join(filter(None, (of, result.latency.statistic, "latency")))
        work = replace(result.work, benchmark=name, unit="ms", better="lower")
        yield replace(result, value=result.latency.ms, work=work, latency=None)


def _footprint(number: Number, topology: Topology | None) -> Footprint | None:
    mib = number.footprint_mib or number.working_set_mib
    if not mib:
        return None
    if topology is None:
        return Footprint(mib, None)
    cpus = ids_in(number.row.cpus) or topology.cpus_of(ids_in(number.row.cpu_nodes))
    threads = number.threads or 1
    # Threads on every CPU use all of a socket's L3, however it is divided.
    is_upper_bound = topology.l3_is_upper_bound and threads < (topology.cores or threads + 1)
    return Footprint(mib, topology.cache_mib_for(threads, cpus), is_upper_bound)


def _hidden_binding(number: Number) -> str | None:
    """A loop that echoes no label binds each run differently, and the log does not say how."""
    row, needs_memory = number.row, not number.work.subject.is_compute
    if needs_memory and row.mem_nodes is None and row.unknown_binding in ("memory", "both"):
        return "the log does not show which node's memory the run was bound to"
    any_cpu_will_do = number.threads == 1 and not (needs_memory and row.mem_nodes)
    is_known = row.cpus or row.cpu_nodes or any_cpu_will_do
    if not is_known and row.unknown_binding in ("cpus", "both"):
        return "the log does not show which CPUs the run was bound to"
    return None


def _environment(invocation: Invocation, threads: int | None) -> Iterator[str]:
    """The variables and launchers that may change a run's speed, less its count of threads."""
    for assignment in sorted(invocation.environment):
        name, _, value = assignment.partition("=")
        is_count = value == str(threads) and any(word in name.upper() for word in _COUNT_WORDS)
        is_inert = name.startswith(_INERT_VARIABLES) or name.endswith(("PASSWORD", "PWD"))
        if not is_inert and not is_count:
            yield assignment
    launchers = list(invocation.launchers)
    for position, pair in enumerate(pairwise(launchers)):
        if pair[0] in _COUNT_OPTIONS and pair[1] == str(threads):
            del launchers[position : position + 2]
            break
    yield from launchers
