"""sysbench's results, with everything that decides what work a run did."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from cpulab.compare.reading import Load, Reading, Row, rows_of, size_text, stated
from cpulab.data.dataset import Dataset
from cpulab.metrics.commands import words_of
from cpulab.metrics.machines import RUN

# Options that leave the work alone, or whose effect the output states.
_NEUTRAL = re.compile(
    r"(num-)?threads|(max-|warmup-)?time|events|max-requests|test|report-.*|percentile|histogram"
    r"|verbosity|debug|rand-(seed|init)|forced-shutdown|thread-init-timeout|db-driver|cpu-max-prime"
    r"|(mysql|pgsql)-(host|port|user|password|db|socket|ignore-errors)"
    r"|memory-(block-size|total-size|oper)|file-(test-mode|block-size|total-size)|init-rng"
)
_DEFAULTS = {
    "memory-access-mode=seq",
    "memory-scope=global",
    "memory-hugetlb=off",
    "tables=1",
    "table-size=10000",
    "rate=0",
}
# Version 0.5 prints no qps, and a tps of 0 for a workload without transactions.
RATES = {
    "qps": "queries/s",
    "tps": "transactions/s",
    "reads_per_s": "reads/s",
    "mib_per_s": "MiB/s",
    "events_per_s": "events/s",
}
_OLD_EVENT_LIMIT = 10_000


def summaries(data: Dataset) -> Iterator[Reading]:
    for row in rows_of(data, data["sysbench"]):
        options = _options(row.command)
        version = re.match(r"\d+\.\d+", row.version or "")
        common = (*options, stated("version", version and version[0]))
        for reading in _of_test(row):
            yield replace(
                reading,
                parameters=(*reading.parameters, *common),
                threads=row.threads,
                version=row.version,
                # Under perf, a run is there for its counters.
                headline=reading.headline and "perf" not in words_of(row.command),
                obstacle=_obstacle(options),
            )


def interval_means(data: Dataset) -> Iterator[Reading]:
    """A run that has no summary gives the mean of its intervals, which are not repeats."""
    intervals = with_file_throughput(data["sysbench_intervals"])
    means = dict.fromkeys(RATES, "mean") | {"threads": "max"}
    kept = dict.fromkeys(["config", "line", "cpus", "cpu_nodes", "mem_nodes"], "first")
    runs = intervals.groupby(RUN, sort=False, as_index=False).agg(means | kept)
    summarised = set(data["sysbench"][RUN].itertuples(index=False, name=None))
    for row in rows_of(data, runs):
        rate = next((column for column in RATES if getattr(row, column)), None)
        if rate is None or (row.machine, row.source, row.run) in summarised:
            continue
        options = _options(row.command)
        test = _test_named(row.command)
        limit = _option(row.command, "cpu-max-prime|memory-block-size|memory-oper|file-test-mode")
        yield Reading(
            row,
            f"sysbench {test or 'intervals'}",
            getattr(row, rate),
            RATES[rate],
            Load.SERVER if row.tps is not None else Load.OTHER,
            ("mean of intervals", None if test else "test not stated", *limit, *options),
            threads=row.threads,
            obstacle=_obstacle(options),
        )


def with_file_throughput(intervals: pd.DataFrame) -> pd.DataFrame:
    """The fileio test prints reads and writes apart; `mib_per_s` becomes their sum."""
    moved = intervals["read_mib_per_s"] + intervals["written_mib_per_s"]
    return intervals.assign(mib_per_s=intervals["mib_per_s"].fillna(moved))


def _of_test(row: Row) -> Iterator[Reading]:
    name, rate = f"sysbench {row.test or 'run'}", row.events_per_s
    if rate is None and row.events and row.total_time_s:
        rate = row.events / row.total_time_s
    if row.test == "cpu":
        work = (stated("prime limit", row.prime_limit), _stop_rule(row))
        yield Reading(row, name, rate, "events/s", Load.CORES, work)
    elif row.test == "memory":
        block = stated("block", row.block_bytes and size_text(row.block_bytes))
        work = (row.operation or "operation not stated", block)
        yield Reading(row, name, row.mib_per_s, "MiB/s", Load.MEMORY, work)
    elif row.test == "oltp":
        yield from _of_database(row)
    elif row.test == "mutex":
        yield Reading(row, name, row.total_time_s, "s", Load.OTHER, better="lower")
    elif row.test == "fileio":
        yield from _of_files(row)
    else:
        yield Reading(row, name, rate, "events/s", Load.OTHER, (row.script,))


def _of_files(row: Row) -> Iterator[Reading]:
    moved = row.mib_per_s or (row.read_mib_per_s or 0) + (row.written_mib_per_s or 0)
    work = (
        stated("mode", row.file_mode),
        stated("block", row.block_bytes and size_text(row.block_bytes)),
        row.total_size_mib and f"{size_text(row.total_size_mib * 2**20)} of files",
    )
    yield Reading(row, "sysbench fileio", moved or None, "MiB/s", Load.OTHER, work)


def _of_database(row: Row) -> Iterator[Reading]:
    script = row.script or _test_named(row.command)
    name = f"sysbench {script or 'oltp'}"
    work: tuple[str, ...] = ()
    if script is None:
        # Each of the usual scripts has its own number of queries in a transaction.
        queries = row.qps and row.tps and round(row.qps / row.tps)
        work = ("script not stated", stated("queries a transaction", queries or None))
    yield Reading(row, name, row.qps, "queries/s", Load.SERVER, work)
    yield Reading(
        row,
        f"{name} transactions",
        row.tps,
        "transactions/s",
        Load.SERVER,
        work,
        headline=row.qps is None,
    )
    if row.percentile and row.latency_percentile_ms:
        latency = f"{name} p{row.percentile:g} latency"
        yield Reading(row, latency, row.latency_percentile_ms, "ms", Load.SERVER, work, "lower")


def _stop_rule(row: Row) -> str:
    """sysbench does not print which limit ended a run, but a count that is reached is exact."""
    limits = {option.partition("=")[2] for option in _option(row.command, "events|max-requests")}
    if not limits and (row.version or "").startswith("0."):
        limits = {str(_OLD_EVENT_LIMIT)}
    counted = str(row.events) in limits
    if row.command is None and row.events and row.total_time_s:
        counted |= row.events % 100 == 0 and row.total_time_s % 1 > 0.05
    return "stopped by event count" if counted else "stopped by time"


def _given(command: str | None) -> list[str]:
    """sysbench's own options, each as `name=value`; it reads `_` in a name as `-`."""
    words = _own_words(command)
    options = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            if not equals and following[:1].isdigit():
                value = following
            options.append(f"{name.replace('_', '-')}={value or 'on'}")
    return options


def _option(command: str | None, names: str) -> list[str]:
    return [given for given in _given(command) if re.fullmatch(names, given.partition("=")[0])]


def _options(command: str | None) -> list[str]:
    """The options that change the work, and that the output does not repeat."""
    given = set(_given(command)) - _DEFAULTS
    return sorted(option for option in given if not _NEUTRAL.fullmatch(option.partition("=")[0]))


def _own_words(command: str | None) -> list[str]:
    words = words_of(command)
    starts = [i for i, word in enumerate(words) if PurePosixPath(word).name == "sysbench"]
    own = words[starts[0] + 1 :] if starts else []
    ends = [i for i, word in enumerate(own) if word[:1] in ";|&<>"]
    return own[: ends[0]] if ends else own


def _test_named(command: str | None) -> str | None:
    for word in _own_words(command):
        name = word.removeprefix("--test=")
        if not re.match(r"[-\d$]|run$", name):
            return PurePosixPath(name).name.removesuffix(".lua")
    return None


def _obstacle(options: list[str]) -> str | None:
    variable = next((option for option in options if "$" in option), None)
    return variable and f"the log does not show the value in --{variable}"
