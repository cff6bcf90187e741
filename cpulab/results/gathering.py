"""Every tool's numbers as results: placed, and without those that are no measurement."""

import math
import re
from collections.abc import Iterator
from dataclasses import fields, replace
from datetime import datetime
from itertools import pairwise
from posixpath import basename
from typing import NamedTuple

from cpulab.data.dataset import Dataset
from cpulab.data.listings import ids_in
from cpulab.data.topology import Topology
from cpulab.results.copies import Copy, copies_in
from cpulab.results.groups import grouped
from cpulab.results.options import COUNT_OPTIONS, not_shown
from cpulab.results.placement import UNKNOWN, Binding, place
from cpulab.results.result import IN_CACHE_MIB, Footprint, Result, Setup, Trial
from cpulab.results.runs import Number, RunId, records, run_id
from cpulab.results.scripts import with_script_folders
from cpulab.results.tools.registry import READERS, TIMERS, USER_RESULTS
from cpulab.results.work import Row, Subject, stated
from cpulab.results.worth import apply_rules
from cpulab.text import tr
from cpulab_parsers import Invocation

UNDER_PERF = "perf stat"  # in a result's environment: counting slows a run

_FACTS = [field.name for field in fields(Number)]
_INERT_VARIABLES = ("LC_", "LANG", "TERM", "TZ", "TIMEFORMAT", "PGUSER")
_SERVER_VARIABLES = ("PGHOST", "PGPORT", "PGDATABASE")  # `against` has these
_COUNT_WORDS = ("THREAD", "CLIENT", "PROC", "CONN")


class Gathered(NamedTuple):
    results: list[Result]
    copies: dict[RunId, Copy]  # runs that were left out, as they repeat others


def gather(data: Dataset) -> Gathered:
    """The results of a dataset, in the order of the tools and then of the logs."""
    tables = [table for table in READERS if len(data[table])]
    copies = copies_in(data, (table for table in tables if table != USER_RESULTS))
    context = _Context(data)
    results = [
        _result(table, _with_file_name(table, _with_options(number)), context)
        for table in tables
        for number in READERS[table](data)
        if run_id(number.row) not in copies and _is_measurement(table, number, context)
    ]
    results = [kept for result in with_script_folders(results) for kept in apply_rules(result)]
    # A run that is there for its counters does not lead where the same benchmark also ran plain.
    plain = {(r.setup, r.work.benchmark) for r in results if UNDER_PERF not in r.environment}
    for position, result in enumerate(results):
        if UNDER_PERF in result.environment and (result.setup, result.work.benchmark) in plain:
            results[position] = replace(result, headline=False)
    return Gathered(results, copies)


class _Context:
    """What the other tables say of a run."""

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self._topologies: dict[RunId, list[Topology]] = {}
        commands = data["runs"][["machine", "source", "command_line", "statement", "tool"]]
        commands = commands.dropna(subset="command_line").drop_duplicates()
        self._of_line = grouped(records(commands), lambda run: run[:3])
        remarks = [*records(data["collection_servers"]), *records(data["collection_sharing"])]
        self._remarks = grouped(remarks, lambda row: (row.machine, row.source))

    def tools_beside(self, row: Row) -> set[str]:
        """The tools of the same simple command; all that a timer wraps counts as one."""
        runs = self._of_line.get((row.machine, row.source, row.command_line), ())
        return {
            r.tool for r in runs if row.statement is None or r.statement in (None, row.statement)
        }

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


def _is_measurement(table: str, number: Number, context: _Context) -> bool:
    row = number.row
    if number.value is None or not math.isfinite(number.value) or row.warm_up:
        return False
    if table not in TIMERS:  # a benchmark that is stopped by hand has measured what it printed
        return row.failure in (None, "interrupted")
    # A timer gives way to the benchmark that it ran, and `time` to perf's own time.
    better = READERS.keys() - set(TIMERS) | ({"perf_stat"} if table == "time" else set())
    return row.failure is None and not better & context.tools_beside(row)


def _with_options(number: Number) -> Number:
    """The number, with what its command's options say of its work and server."""
    if not (options := number.options) or not options.given:
        return number
    work = number.work
    settings = sorted(work.settings + options.settings(), key=lambda s: s.name == "version")
    address = options.against() if work.subject is Subject.SERVICE else ()
    return replace(
        number,
        work=replace(work, settings=tuple(settings)),
        against=address + number.against,
        exclusion_reason=number.exclusion_reason or options.hidden_value(),
    )


def _with_file_name(table: str, number: Number) -> Number:
    """The number, with what the file's name says of its work and threads."""
    row, work, latency = number.row, number.work, number.latency
    name = row.named_benchmark
    if name and table not in TIMERS and name not in work.benchmark:
        follows = work.follows and f"{work.follows} {name}"
        work = replace(work, benchmark=f"{work.benchmark} {name}", follows=follows)
        if latency and latency.benchmark:
            latency = latency._replace(benchmark=f"{latency.benchmark} {name}")
    elif number.threads or not row.named_threads:
        return number
    return replace(number, work=work, latency=latency, threads=number.threads or row.named_threads)


def _result(table: str, number: Number, context: _Context) -> Result:
    row, subject, invocation = number.row, number.work.subject, Invocation.of(number.row)
    topology, *others = context.topologies(row)
    footprint, hidden = _footprint(number, topology), _hidden_binding(number)
    stays_in_cache = footprint and not number.working_set_mib and footprint.mib <= IN_CACHE_MIB
    uses_memory = not (hidden or stays_in_cache)
    placement = place(Binding.of(row), subject, number.threads, topology, uses_memory)
    is_counted = table not in TIMERS and "perf_stat" in context.tools_beside(row)
    environment = *_environment(invocation, number.threads), *number.environment
    facts = {name: getattr(number, name) for name in _FACTS}
    facts |= {
        "value": float(number.value or 0),
        "line": number.line or row.line,
        "environment": environment + (UNDER_PERF,) * is_counted,
        "exclusion_reason": number.exclusion_reason or hidden or _hidden_server(number),
    }
    if server := context.server(row) if subject is Subject.SERVICE else None:
        limits = topology.count_cores(ids_in(server.server_cpus)), number.usable_cores
        facts["usable_cores"] = min(filter(None, limits), default=None)
        facts["against"] = stated(server=f"{server.product} {server.version or ''}".strip())
    return Result(
        **facts,
        placement=replace(placement, whole_machine=True) if number.whole_machine else placement,
        trial=Trial(
            Setup(row.machine, row.config),
            row.source,
            shape=(topology.numa_nodes, topology.logical_cpus),
            is_ambiguous=bool(others),
            date=row.date and datetime.fromisoformat(row.date),
            row=row.line if table == USER_RESULTS else None,
            cpu_model=topology.model_name,
        ),
        table=table,
        run=row.run,
        footprint=footprint,
        program=basename(invocation.words[0]) if invocation.words and table not in TIMERS else None,
        server=server,
    )


def _footprint(number: Number, topology: Topology) -> Footprint | None:
    if not (mib := number.footprint_mib or number.working_set_mib):
        return None
    cpus = ids_in(number.row.cpus) or topology.cpus_of(ids_in(number.row.cpu_nodes))
    threads = number.threads or 1
    # Threads on every CPU use all of a socket's L3, however it is divided.
    is_upper_bound = topology.l3_is_upper_bound and threads < (topology.cores or threads + 1)
    return Footprint(mib, topology.cache_mib_for(threads, cpus), is_upper_bound)


def _hidden_binding(number: Number) -> str | None:
    """Why the placement is unknown: a loop that echoes no label binds each run differently."""
    row, needs_memory = number.row, not number.work.subject.is_compute
    if needs_memory and row.mem_nodes is None and row.unknown_binding in ("memory", "both"):
        return tr("the log does not show which node's memory the run was bound to")
    any_cpu_will_do = number.threads == 1 and not (needs_memory and row.mem_nodes)
    is_known = row.cpus or row.cpu_nodes or any_cpu_will_do
    if not is_known and row.unknown_binding in ("cpus", "both"):
        return tr("the log does not show which CPUs the run was bound to")
    return None


def _hidden_server(number: Number) -> str | None:
    """Why the server is unknown. Only a loop's variable changes it from run to run."""
    for setting in number.against:
        for variable in re.findall(r"\$\{?(\w+)", str(setting.value)):
            if re.search(rf"\b(?:for|read(?: -r)?)\W+{variable}\b", number.row.command or ""):
                return not_shown(f"{setting.name}={setting.value}")
    return None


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
