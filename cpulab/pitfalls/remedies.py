"""Commands that would measure a thing properly. Whatever comes from a log is shell-quoted."""

import math
import shlex

import pandas as pd

from cpulab.parsers.shell.invocation import Invocation
from cpulab.pitfalls.findings import Row
from cpulab.results import Result
from cpulab.results.result import TIMES_CACHE

FEW_EVENTS = "task-clock,cycles,instructions"
SHOW_TOPOLOGY = "lscpu; numactl -H"
_LOCAL = "numactl -N 0 -m 0"
_OPERATORS = {"|", "<", ";", "&&", "||", "&"}


def perf_again(row: Row, events: str = FEW_EVENTS) -> str:
    """Count the same process or program, and nothing else."""
    if row.scope in ("process", "thread") and isinstance(row.target, str):
        option = "-p" if row.scope == "process" else "-t"
        return f"perf stat -e {events} {option} {shlex.quote(row.target)} -- sleep 10"
    if row.scope in ("system", "cpus") and not is_workload(row):
        return f"perf stat -e {events} -a -- sleep 10"
    words = Invocation.of(row).workload
    command = " ".join(word if word in _OPERATORS else shlex.quote(word) for word in words)
    command = f"sh -c {shlex.quote(command)}" if _OPERATORS & set(words) else command or "PROGRAM"
    if pd.notna([row.cpus, row.cpu_nodes, row.mem_nodes]).any():
        command = f"{_numactl(row)} {command}"
    return f"perf stat -e {events} -- {command}"


def is_workload(row: Row) -> bool:
    """Whether perf ran a program for its own sake, and not merely to set the duration."""
    program = Invocation.of(row).workload
    return bool(program) and program[0].rpartition("/")[2] != "sleep"


def bound_like(result: Result) -> str:
    """A numactl prefix with the run's own binding; a local one if that is absent or impossible."""
    placement = result.placement
    return _LOCAL if placement.is_impossible else _numactl(placement.binding)


def beyond_cache_mib(cache_mib: float | None) -> int:
    """A round size of at least four times the cache, which may be unknown."""
    return 2 ** math.ceil(math.log2(max(TIMES_CACHE * cache_mib, 64))) if cache_mib else 512


def chase_again(result: Result) -> str:
    """A random pointer chase whose whole last doubling is beyond the cache."""
    cache_mib = result.footprint and result.footprint.cache_mib
    return f"{bound_like(result)} lat_mem_rd -t {2 * beyond_cache_mib(cache_mib or None)} 64"


def _numactl(binding: Row) -> str:
    stated = {"-C": binding.cpus, "-N": binding.cpu_nodes, "-m": binding.mem_nodes}
    options = [f"{flag} {shlex.quote(ids)}" for flag, ids in stated.items() if pd.notna(ids)]
    return " ".join(["numactl", *options]) if options else _LOCAL
