"""Commands that would measure a thing properly. Whatever comes from a log is shell-quoted."""

import math
import shlex

import pandas as pd

from cpulab.metrics.commands import split_perf, without_binding
from cpulab.pitfalls.findings import Row

FEW_EVENTS = "task-clock,cycles,instructions"
SHOW_TOPOLOGY = "lscpu; numactl -H"


def perf_again(row: Row, events: str = FEW_EVENTS) -> str:
    """Count the same process or program, and nothing else."""
    if row.scope in ("process", "thread") and isinstance(row.target, str):
        option = "-p" if row.scope == "process" else "-t"
        return f"perf stat -e {events} {option} {shlex.quote(row.target)} -- sleep 10"
    program = split_perf(row.command)[1]
    if row.scope in ("system", "cpus") and not is_workload(program):
        return f"perf stat -e {events} -a -- sleep 10"
    command = shlex.join(program) or "PROGRAM"
    is_bound = pd.notna([row.cpus, row.cpu_nodes, row.mem_nodes]).any()
    if is_bound and without_binding(command) == command:  # the binding stood before perf
        command = f"{bound_like(row)} {command}"
    return f"perf stat -e {events} -- {command}"


def is_workload(program: list[str]) -> bool:
    """Whether perf ran a program for its own sake, and not merely to set the duration."""
    return bool(program) and program[0].rpartition("/")[2] != "sleep"


def bound_like(row: Row) -> str:
    """A numactl prefix with the run's own binding, or with a local one where it had none."""
    stated = {"-C": row.cpus, "-N": row.cpu_nodes, "-m": row.mem_nodes}
    options = [f"{flag} {shlex.quote(ids)}" for flag, ids in stated.items() if pd.notna(ids)]
    return "numactl " + (" ".join(options) or "-N 0 -m 0")


def beyond_cache_mib(cache_mib: float) -> int:
    """A round size of at least four times the cache, which may be unknown."""
    return 512 if pd.isna(cache_mib) else 2 ** math.ceil(math.log2(max(4 * cache_mib, 64)))


def chase_again(row: Row, cache_mib: float = math.nan) -> str:
    """A random pointer chase whose whole last doubling is beyond the cache."""
    return f"{bound_like(row)} lat_mem_rd -t {2 * beyond_cache_mib(cache_mib)} 64"
