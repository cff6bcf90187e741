"""Every tool's results in one frame."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import Any

import pandas as pd

from cpulab import pitfalls
from cpulab.compare import placing, sysbench, tools
from cpulab.compare.reading import SEPARATOR, Reading
from cpulab.compare.setups import Setup
from cpulab.data.dataset import Dataset
from cpulab.metrics.commands import words_of
from cpulab.metrics.machines import RUN, topologies

_READERS: dict[str, Callable[[Dataset], Iterator[Reading]]] = {
    "sysbench": sysbench.summaries,
    "sysbench_intervals": sysbench.interval_means,
    "openssl_speed": tools.openssl_speed,
    "unixbench": tools.unixbench,
    "tpcc": tools.tpcc,
    "stream": tools.stream,
    "lat_mem_rd": tools.lat_mem_rd,
    "par_mem": tools.par_mem,
    "lat_ops": tools.lat_ops,
    "time": tools.time,
    "perf_runs": tools.perf_elapsed,
}
_DTYPES = {
    **dict.fromkeys(["machine", "config", "benchmark", "parameters", "placement", "memory"], "str"),
    **{"value": "float64", "unit": "str", "better": "str", "threads": "Int64", "cores": "Int64"},
    **{"whole_machine": "bool", "all_cores": "bool"},
    **{"working_set_mib": "float64", "beyond_cache": "bool"},
    **{"binding": "str", "cpu_node": "Int64", "mem_node": "Int64", "version": "str"},
    "environment": "str",
    **{"headline": "bool", "obstacle": "str", "flags": "str"},
    **{"table": "str", "source": "str", "line": "int64", "run": "int64"},
}
_INERT = re.compile(r"(LC_\w+|LANG\w*|\w*(PASSWORD|PWD))=")
_HIDDEN_NUMA = "hidden-numa"
TIMERS = ("time", "perf_runs")
# What is wrong with a run's counters does not touch its elapsed time.
_PITFALLS_OF_TIME = ["impossible-binding", "impossible-load", "unsaturated-run"]


def measurements(data: Dataset, *, found: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row for each result of each run, with all that decides whether two are alike.

    `benchmark` and `parameters` say what work was done; `placement` and `memory` say where, in
    words that hold for any machine, and `binding` in this machine's numbers. `better` is "higher"
    or "lower". `obstacle` says why a result can be neither pooled nor compared. `flags` holds the
    codes of its warnings; pass `found` if you already have `pitfalls.find(data)`.
    """
    readings = [
        (table, reading)
        for table, read in _READERS.items()
        for reading in read(data)
        if reading.value is not None and math.isfinite(reading.value)
    ]
    readings = _without_timed_benchmarks(readings, data["runs"])
    logs = [(r.row.machine, r.row.config, r.row.source) for _, r in readings]
    shapes = topologies(data, pd.DataFrame(logs, columns=["machine", "config", "source"]))
    records = [
        _record(table, reading)
        | placing.place(reading, topology)._asdict()
        | {"beyond_cache": placing.beyond_cache(reading, topology)}
        for (table, reading), topology in zip(readings, shapes, strict=True)
    ]
    results = pd.DataFrame(records, columns=[*_DTYPES, "kernel"])
    results["flags"] = _flags(results, pitfalls.find(data) if found is None else found)
    return results[list(_DTYPES)].astype(_DTYPES)


def joined_flags(flags: Iterable[str]) -> str:
    """The codes that any of several rows has."""
    return ", ".join(sorted({code for codes in flags for code in codes.split(", ") if code}))


def _without_timed_benchmarks(
    readings: list[tuple[str, Reading]], runs: pd.DataFrame
) -> list[tuple[str, Reading]]:
    """A benchmark under `time` or perf has its own result, and often runs for a set time."""
    benchmarks = runs[runs["tool"].isin(set(_READERS) - set(TIMERS))].dropna(subset="command_line")
    commands = set(benchmarks[["source", "command_line"]].itertuples(index=False, name=None))
    return [
        (table, reading)
        for table, reading in readings
        if table not in TIMERS or (reading.row.source, reading.row.command_line) not in commands
    ]


def _record(table: str, reading: Reading) -> dict[str, Any]:
    of_row = (*RUN, "config", "line", "cpu_node", "mem_node", "kernel")
    return (
        {name: getattr(reading.row, name, None) for name in of_row}
        | vars(reading)
        | {"environment": _environment(reading.row.command)}
        | {"table": table, "parameters": SEPARATOR.join(filter(None, reading.parameters))}
    )


def _environment(command: str | None) -> str | None:
    """The variables set in front of a command, such as LD_PRELOAD, which may change its speed."""
    words = [word for word in words_of(command) if word not in ("sudo", "env")]
    assigned = takewhile(re.compile(r"[A-Za-z_]\w*=").match, words)
    return " ".join(word for word in assigned if not _INERT.match(word)) or None


def _flags(results: pd.DataFrame, found: pd.DataFrame) -> pd.Series:
    flags = pd.Series("", results.index, dtype="str")
    for table, rows in results.groupby("table"):
        relevant = found[found["code"].isin(_PITFALLS_OF_TIME)] if table in TIMERS else found
        keys = [*RUN, "kernel"] if table == "stream" else RUN
        flags[rows.index] = pitfalls.beside(rows[keys], relevant, table=str(table))["flags"]
    # This one is found in a listing, and means that no memory of that set-up is known to be local.
    hidden = found[found["code"] == _HIDDEN_NUMA]
    setups = set(map(Setup.of, hidden["machine"], hidden["config"]))
    on_them = [setup in setups for setup in map(Setup.of, results["machine"], results["config"])]
    doubtful = pd.Series(on_them, results.index, bool) & (results["memory"] == placing.LOCAL)
    return flags.mask(doubtful, (flags + f", {_HIDDEN_NUMA}").str.removeprefix(", "))
