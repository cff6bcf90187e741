"""Every tool's numbers as results: placed, and without those that are no measurement."""

import math
import re
from collections.abc import Hashable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from posixpath import basename
from typing import Any, NamedTuple

from cpulab.data.dataset import Dataset
from cpulab.data.listings import ids_in
from cpulab.data.topology import Topology
from cpulab.results.copies import Copy, copies_in
from cpulab.results.groups import grouped
from cpulab.results.options import COUNT_OPTIONS, not_shown
from cpulab.results.placement import UNKNOWN, Binding, place
from cpulab.results.result import IN_CACHE_MIB, Footprint, Result, Setup, Trial
from cpulab.results.runs import RunId, records, run_id
from cpulab.results.scripts import add_script_folders
from cpulab.results.tools.registry import READERS, TIMERS, USER_RESULTS
from cpulab.results.work import Row, Subject, stated
from cpulab.results.worth import apply_rules
from cpulab.text import tr
from cpulab_parsers import TOOLS, Invocation

UNDER_PERF = "perf stat"  # in a result's environment: counting slows a run

_INERT_VARIABLES = ("LC_", "LANG", "TERM", "TZ", "TIMEFORMAT", "PGUSER")
_SERVER_VARIABLES = ("PGHOST", "PGPORT", "PGDATABASE")  # `against` has these
_COUNT_WORDS = ("THREAD", "CLIENT", "PROC", "CONN")


class Gathered(NamedTuple):
    results: list[Result]
    copies: dict[RunId, Copy]  # runs that were left out, as they repeat others


def gather(data: Dataset) -> Gathered:
    """The results of a dataset, in the order of the tools and then of the logs."""
    tables = [table for table in READERS if table in data.row_counts]
    copies = copies_in(data, (table for table in tables if table != USER_RESULTS))
    context = _Context(data)
    results = []
    shared: dict[Hashable, Any] = {}  # one copy of each work and trial, as a fleet repeats them
    for table in tables:
        # All are read first, as a tool's module may derive one result from another.
        for result in list(READERS[table](data)):
            result.table = table
            if run_id(result.row) not in copies and _is_measurement(result, context):
                _complete(result, context)
                result.work = shared.setdefault(result.work, result.work)
                result.trial = shared.setdefault(result.trial, result.trial)
                results.append(result)
    add_script_folders(results)
    results = [kept for result in results for kept in apply_rules(result)]
    # A run that is there for its counters does not lead where the same benchmark also ran plain.
    plain = {(r.setup, r.work.benchmark) for r in results if UNDER_PERF not in r.environment}
    for result in results:
        if UNDER_PERF in result.environment and (result.setup, result.work.benchmark) in plain:
            result.headline = False
    return Gathered(results, copies)


class _Context:
    """What the other tables say of a run."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._topologies: dict[RunId, list[Topology]] = {}
        commands = data["runs"][["machine", "source", "command_line", "statement", "tool"]]
        self._of_line = grouped(records(commands.drop_duplicates()), lambda run: run[:3])
        remarks = [*records(data["collection_servers"]), *records(data["collection_sharing"])]
        self._remarks = grouped(remarks, lambda row: (row.machine, row.source))

    def tools_beside(self, row: Row) -> set[str]:
        """The tools of the same simple command; all that a timer wraps counts as one."""
        runs = self._of_line.get((row.machine, row.source, row.command_line), ())
        if row.command_line is None:  # only perf's heading can then say what it ran
            names = map(basename, Invocation.of(row).workload[:1])
            tools = {t.TOOL for name in names for t in TOOLS if re.fullmatch(t.PROGRAM, name)}
            return tools.intersection(run.tool for run in runs)
        is_whole_line = row.statement is None
        return {run.tool for run in runs if is_whole_line or run.statement in (None, row.statement)}

    def topologies(self, row: Row) -> list[Topology]:
        """Those that the run may have had, the likeliest first."""
        if run_id(row) not in self._topologies:
            listed = self._data.listings.candidates(row.machine, row.config, row.source, row.line)
            self._topologies[run_id(row)] = listed or [UNKNOWN]
        return self._topologies[run_id(row)]

    def server(self, row: Row) -> Row | None:
        """The row of `collection_servers` that answered a client, if the collector started one."""
        earlier = (r for r in self._remarks.get((row.machine, row.source), ()) if r.run < row.run)
        # The line on sharing ends a collection. The log may go on with runs of the user's own.
        latest = max(earlier, key=lambda remark: remark.run, default=None)
        return latest if hasattr(latest, "server_cpus") else None


def _is_measurement(result: Result, context: _Context) -> bool:
    row = result.row
    if result.value is None or not math.isfinite(result.value) or row.warm_up:
        return False
    if result.table not in TIMERS:  # a benchmark that is stopped by hand measured what it printed
        return row.failure in (None, "interrupted")
    # A timer gives way to the benchmark that it ran, and `time` to perf's own time.
    better = READERS.keys() - set(TIMERS) | ({"perf_stat"} if result.table == "time" else set())
    return row.failure is None and not better & context.tools_beside(row)


def _complete(result: Result, context: _Context) -> None:
    """Add what the run's command, file name and machine say of a result."""
    row = result.row
    result.value, result.run, result.line = float(result.value), row.run, result.line or row.line
    result.version = getattr(row, "version", None)
    topology, *others = context.topologies(row)
    result.trial = Trial(
        Setup(row.machine, row.config),
        row.source,
        shape=(topology.numa_nodes, topology.logical_cpus),
        is_ambiguous=bool(others),
        date=row.date and datetime.fromisoformat(row.date),
        row=row.line if result.table == USER_RESULTS else None,
        cpu_model=topology.model_name,
    )
    _add_options(result)
    _add_file_name(result)
    _add_placement(result, topology)
    invocation = Invocation.of(row)
    result.environment = *_environment(invocation, result.threads), *result.environment
    if result.table not in TIMERS:
        result.program = basename(invocation.words[0]) if invocation.words else None
        if "perf_stat" in context.tools_beside(row):
            result.environment += (UNDER_PERF,)
    if result.work.subject is Subject.SERVICE:
        _add_server(result, context.server(row), topology)
    result.row = result.options = None


def _add_options(result: Result) -> None:
    if not (options := result.options) or not options.given:
        return
    if added := options.settings():
        settings = sorted(result.work.settings + added, key=lambda s: s.name == "version")
        result.work = replace(result.work, settings=tuple(settings))
    if result.work.subject is Subject.SERVICE:
        result.against = options.against() + result.against
    result.exclusion_reason = result.exclusion_reason or options.hidden_value()


def _add_file_name(result: Result) -> None:
    name, work, latency = result.row.named_benchmark, result.work, result.latency
    result.threads = result.threads or result.row.named_threads
    if name and result.table not in TIMERS and name not in work.benchmark:
        follows = work.follows and f"{work.follows} {name}"
        result.work = replace(work, benchmark=f"{work.benchmark} {name}", follows=follows)
        if latency and latency.benchmark:
            result.latency = latency._replace(benchmark=f"{latency.benchmark} {name}")


def _add_placement(result: Result, topology: Topology) -> None:
    row, hidden = result.row, _hidden_binding(result)
    result.exclusion_reason = result.exclusion_reason or hidden
    if mib := result.footprint_mib or result.working_set_mib:
        cpus = ids_in(row.cpus) or topology.cpus_of(ids_in(row.cpu_nodes))
        threads = result.threads or 1
        # Threads on every CPU use all of a socket's L3, however it is divided.
        is_upper_bound = topology.l3_is_upper_bound and threads < (topology.cores or threads + 1)
        result.footprint = Footprint(mib, topology.cache_mib_for(threads, cpus), is_upper_bound)
    stays_in_cache = mib and mib <= IN_CACHE_MIB and not result.working_set_mib
    uses_memory = not (hidden or stays_in_cache)
    placed = place(Binding.of(row), result.work.subject, result.threads, topology, uses_memory)
    result.placement = replace(placed, whole_machine=True) if result.whole_machine else placed


def _hidden_binding(result: Result) -> str | None:
    """Why the placement is unknown: a loop that echoes no label binds each run differently."""
    row, needs_memory = result.row, not result.work.subject.is_compute
    if needs_memory and row.mem_nodes is None and row.unknown_binding in ("memory", "both"):
        return tr("the log does not show which node's memory the run was bound to")
    any_cpu_will_do = result.threads == 1 and not (needs_memory and row.mem_nodes)
    is_known = row.cpus or row.cpu_nodes or any_cpu_will_do
    if not is_known and row.unknown_binding in ("cpus", "both"):
        return tr("the log does not show which CPUs the run was bound to")
    return None


def _add_server(result: Result, server: Row | None, topology: Topology) -> None:
    # Only a loop's variable changes the server from run to run.
    looped = re.findall(r"\b(?:for|read(?: -r)?)\W+(\w+)", result.row.command or "")
    for setting in result.against:
        if set(looped).intersection(re.findall(r"\$\{?(\w+)", str(setting.value))):
            hidden = not_shown(f"{setting.name}={setting.value}")
            result.exclusion_reason = result.exclusion_reason or hidden
    if server:
        limits = topology.count_cores(ids_in(server.server_cpus)), result.usable_cores
        result.usable_cores = min(filter(None, limits), default=None)
        result.against = stated(server=f"{server.product} {server.version or ''}".strip())
        result.server = server


def _environment(invocation: Invocation, threads: int | None) -> Iterator[str]:
    """The variables and launchers that may change a run's speed, less its count of threads."""
    for assignment in sorted(invocation.environment):
        name, _, value = assignment.partition("=")
        is_count = value == str(threads) and any(word in name.upper() for word in _COUNT_WORDS)
        is_inert = name.startswith(_INERT_VARIABLES) or name.endswith(("PASSWORD", "PWD"))
        if not (is_inert or is_count or name in _SERVER_VARIABLES):
            yield assignment
    launchers = list(invocation.launchers)
    for position, pair in enumerate(pairwise(launchers)):
        if pair[0] in COUNT_OPTIONS and pair[1] == str(threads):
            del launchers[position : position + 2]
            break
    yield from launchers
