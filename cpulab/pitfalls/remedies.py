"""Commands that would measure a thing properly. Whatever comes from a log is shell-quoted."""

import math
import shlex
from collections.abc import Sequence

from cpulab.results import Result, Row
from cpulab.results.result import TIMES_CACHE
from cpulab.results.tools.stream import PROGRAMS
from cpulab_parsers import MASK, Invocation

FEW_EVENTS = "task-clock,cycles,instructions"
SHOW_TOPOLOGY = "lscpu; numactl -H"
COLLECT = "cpulab collect"
COLLECT_MEMORY = f"{COLLECT} --only memory"
IN_A_SHELL = '"$SHELL"  # start the program in this shell, and exit when it has ended'
_LOCAL = "taskset -c 0"  # Linux then takes memory from that CPU's node
_OPERATORS = {"|", "<", ";", "&&", "||", "&"}
_WORKLOADS = {"PostgreSQL": "postgres", "Redis": "redis", "Valkey": "redis"}


def perf_again(row: Row, events: str = FEW_EVENTS) -> str:
    """Count the same process or program, and nothing else."""
    if row.product:
        return collect_again(row.product)  # the collector's server is gone
    if row.scope in ("process", "thread") and row.target:
        option = "-p" if row.scope == "process" else "-t"
        return f"perf stat -e {events} {option} {shlex.quote(row.target)} -- sleep 10"
    if row.scope in ("system", "cpus") and not is_workload(row):
        return f"perf stat -e {events} -a -- sleep 10"
    return f"perf stat -e {events} -- {as_run(row, Invocation.of(row).workload)}"


def as_run(row: Row, words: Sequence[str]) -> str:
    """A command of these words, with the binding and the variables of a row of `runs`."""
    command = " ".join(word if word in _OPERATORS else shlex.quote(word) for word in words)
    command = f"sh -c {shlex.quote(command)}" if _OPERATORS & set(words) else command or IN_A_SHELL
    if variables := Invocation.of(row).environment:
        command = f"env {' '.join(map(_assignment, variables))} {command}"
    return f"{_binder(row)} {command}".lstrip()


def _assignment(variable: str) -> str:
    """NAME=value for the shell. A masked value must come from the user's own variable."""
    name, _, value = variable.partition("=")
    is_masked = MASK in value and name.isidentifier()
    return f'{name}="${{{name}:?}}"' if is_masked else shlex.quote(variable)


def collect_again(product: str) -> str:
    return f"{COLLECT} --workload {_WORKLOADS.get(product, 'mysql')}"


def is_workload(row: Row) -> bool:
    """Whether perf ran a program for its own sake, and not merely to set the duration."""
    program = Invocation.of(row).workload
    return bool(program) and program[0].rpartition("/")[2] != "sleep"


def bound_like(result: Result) -> str:
    """A prefix with the run's own binding; a local one if that is absent or impossible."""
    return _LOCAL if result.placement.is_impossible else _binder(result.placement.binding) or _LOCAL


def beyond_cache_mib(cache_mib: float | None) -> int:
    """A round size of at least four times the cache, which may be unknown."""
    return 2 ** math.ceil(math.log2(max(TIMES_CACHE * cache_mib, 64))) if cache_mib else 512


def chase_again(result: Result) -> str:
    """A random pointer chase whose whole last doubling is beyond the cache."""
    if result.work.setting("program") == PROGRAMS["cpulab"]:
        return COLLECT_MEMORY  # it built its probe for want of lmbench, and has removed it
    cache_mib = result.footprint and result.footprint.cache_mib
    return f"{bound_like(result)} lat_mem_rd -t {2 * beyond_cache_mib(cache_mib or None)} 64"


def _binder(row: Row) -> str:
    if not (row.cpu_nodes or row.mem_nodes):  # numactl is often not installed
        return f"taskset -c {shlex.quote(row.cpus)}" if row.cpus else ""
    stated = {"-C": row.cpus, "-N": row.cpu_nodes, "-m": row.mem_nodes}
    return " ".join(
        ["numactl", *(f"{flag} {shlex.quote(ids)}" for flag, ids in stated.items() if ids)]
    )
