"""sysbench: the rate of each test, from its summary or else from its intervals."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from posixpath import basename

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import options
from cpulab.results.options import Arguments
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings
from cpulab_parsers import Invocation

# Version 0.5 prints no qps, and a tps of 0 for a workload without transactions.
RATES = {
    "qps": "queries/s",
    "tps": "transactions/s",
    "reads_per_s": "reads/s",
    "mib_per_s": "MiB/s",
    "events_per_s": "events/s",
}
STOP_RULE = "stopped by"

_PRINTED = ("cpu-max-prime", "file-test-mode", "memory-block-size", "memory-oper")
_PRINTED_TOO = {"rate": "target_rate", "memory-scope": "memory_scope"}
_PRINTED_TOO |= {"file-extra-flags": "file_flags", "file-io-mode": "file_io_mode"}
_SYNTAX = options.Syntax(
    neutral=r"(num-)?threads|(max-|warmup-)?time|events|max-requests|test|report-.*|percentile"
    r"|histogram|verbosity|debug|rand-(seed|init)|forced-shutdown|thread-init-timeout|db-driver"
    r"|(mysql|pgsql)-(host|port|user|password|db|socket|ignore-errors)|rate|init-rng"
    rf"|memory-total-size|file-(block-size|total-size)|{'|'.join(_PRINTED)}",
    operands=r"run|cpu|memory|threads|mutex|fileio|tpcc|oltp_\w+|.*\.lua",
    defaults=frozenset(
        {"memory-access-mode=seq", "memory-scope=global", "memory-hugetlb=off"}
        | {"tables=1", "table-size=10000", "file-extra-flags=none", "file-io-mode=sync"}
    ),
    aliases="tx-rate=rate",
)
_OLD_EVENT_LIMIT = 10_000
_AVERAGED = ("events_per_s", "tps", "qps", "mib_per_s", "read_mib_per_s", "written_mib_per_s")


def summaries(data: Dataset) -> Iterator[Number]:
    for row in _whole_runs(rows_of(data, data["sysbench"])):
        arguments = _arguments(row).as_printed(
            {option: getattr(row, column) for option, column in _PRINTED_TOO.items()}
        )
        series = re.match(r"\d+\.\d+", row.version or "")
        common = (*arguments.settings(), Setting("version", series and series[0]))
        for number in _of_test(row, arguments):
            work = number.work
            yield replace(
                number,
                work=replace(work, settings=(*work.settings, *common), rate=_rate(arguments)),
                threads=row.threads,
                version=row.version,
                variant=(*number.variant, *_script_arguments(row)),
                exclusion_reason=arguments.hidden_value("rate"),
            )


def interval_means(data: Dataset) -> Iterator[Number]:
    """A run that has no summary gives the mean of its intervals, which are not repeats."""
    intervals = with_file_throughput(data["sysbench_intervals"])
    if intervals.empty:
        return
    means = dict.fromkeys(RATES, "mean") | {"threads": "max"}
    kept = dict.fromkeys(["config", "line", "cpus", "cpu_nodes", "mem_nodes"], "first")
    runs = intervals.groupby(RUN, sort=False, as_index=False).agg(means | kept)
    summarised = set(data["sysbench"][RUN].itertuples(index=False, name=None))
    for row in rows_of(data, runs):
        rate = next((column for column in RATES if getattr(row, column)), None)
        if rate is None or (row.machine, row.source, row.run) in summarised:
            continue
        arguments = _arguments(row)
        test = _test_named(row)
        work = settings(
            Setting("figure", "mean of intervals", Style.BARE),
            not test and Setting("test", None),
            *(Setting(*given, Style.OPTION) for given in arguments.given if given[0] in _PRINTED),
            *arguments.settings(),
        )
        subject = Subject.SYSTEM if row.tps is None else Subject.SERVICE
        name = f"sysbench {test or 'intervals'}"
        yield Number(
            row,
            getattr(row, rate),
            Work(name, RATES[rate], subject, work, rate=_rate(arguments)),
            threads=row.threads,
            exclusion_reason=arguments.hidden_value("rate"),
        )


def with_file_throughput(intervals: pd.DataFrame) -> pd.DataFrame:
    """The fileio test prints reads and writes apart; `mib_per_s` becomes their sum."""
    moved = intervals["read_mib_per_s"] + intervals["written_mib_per_s"]
    return intervals.assign(mib_per_s=intervals["mib_per_s"].fillna(moved))


def _arguments(row: Row) -> Arguments:
    return options.parse(Invocation.of(row).words, _SYNTAX)


def _rate(arguments: Arguments) -> int | None:
    return arguments.whole("rate") or None


def _whole_runs(rows: Iterable[Row]) -> Iterator[Row]:
    """A run with --report-checkpoints prints a summary of each part. They are joined into one."""
    parts: list[Row] = []
    for row, following in pairwise([*rows, None]):
        parts.append(row)
        if not _goes_on(row, following):
            yield _joined(parts) if len(parts) > 1 else row
            parts = []


def _goes_on(row: Row, following: Row | None) -> bool:
    if following is None or (following.machine, following.source) != (row.machine, row.source):
        return False
    if following.command_line != row.command_line or not (row.total_time_s and row.events):
        return False
    if row.checkpoint is not None:
        return row.checkpoint
    # Tables stored in format 1 do not mark the checkpoints.
    return f"{row.total_time_s:.0f}" in (_arguments(row).get("report-checkpoints") or "").split(",")


def _joined(parts: list[Row]) -> Row:
    """Each part counts its own events, but the total time runs from the start."""
    ends = [part.total_time_s or 0 for part in parts]
    spans = [end - start for start, end in pairwise([0, *ends])]
    spans = spans if min(spans) > 0 else ends
    whole = {"events": sum(part.events or 0 for part in parts), "total_time_s": sum(spans)}
    for column in _AVERAGED:
        rates = [getattr(part, column) for part in parts]
        weighted = (rate * span for rate, span in zip(rates, spans, strict=True))
        whole[column] = None if None in rates else sum(weighted) / sum(spans)
    # The percentile of the whole run is at most that of its worst part.
    latencies = [part.latency_percentile_ms for part in parts]
    whole["latency_percentile_ms"] = None if None in latencies else max(latencies)
    return parts[0]._replace(line=parts[-1].line, **whole)


def _of_test(row: Row, arguments: Arguments) -> Iterator[Number]:
    name, rate = f"sysbench {row.test or 'run'}", row.events_per_s
    if rate is None and row.events and row.total_time_s:
        rate = row.events / row.total_time_s
    block = Setting("block", row.block_bytes or None, Style.SIZE)
    if row.test == "cpu":
        work = (Setting("prime limit", row.prime_limit), _stop_rule(row, arguments))
        yield Number(row, rate, Work(name, "events/s", Subject.PRIMES, work), latency=_latency(row))
    elif row.test == "memory":
        work = (Setting("operation", row.operation, Style.BARE), block)
        blocks = row.threads if row.threads and arguments.get("memory-scope") == "local" else 1
        yield Number(
            row,
            row.mib_per_s,
            Work(name, "MiB/s", Subject.MEMORY, work),
            footprint_mib=row.block_bytes and blocks * row.block_bytes / 2**20,
        )
    elif row.test == "oltp":
        yield from _of_database(row, arguments)
    elif row.test == "mutex":
        yield Number(row, row.total_time_s, Work(name, "s", Subject.SYSTEM, better="lower"))
    elif row.test == "fileio":
        moved = row.mib_per_s or (row.read_mib_per_s or 0) + (row.written_mib_per_s or 0)
        files = row.total_size_mib and Setting("files", row.total_size_mib * 2**20, Style.SIZE)
        of_files = Work(
            name, "MiB/s", Subject.SYSTEM, settings(Setting("mode", row.file_mode), block, files)
        )
        yield Number(row, moved or None, of_files, latency=_latency(row))
    else:
        script = settings(row.script and Setting("script", row.script, Style.BARE))
        of_script = Work(name, "events/s", Subject.SYSTEM, script)
        yield Number(row, rate, of_script, latency=_latency(row))


def _of_database(row: Row, arguments: Arguments) -> Iterator[Number]:
    script = row.script or _test_named(row)
    name = f"sysbench {script or 'oltp'}"
    work: tuple[Setting, ...] = ()
    if script is None:
        # Each of the usual scripts has its own number of queries in a transaction.
        queries = row.qps and row.tps and round(row.qps / row.tps)
        work = (Setting("script", None), Setting("queries a transaction", queries or None))
    driver = arguments.get("db-driver")
    has_queries = row.qps is not None
    variant = (f"--db-driver={driver}",) if driver not in (None, "mysql") else ()
    for rate, benchmark, unit, is_main in (
        (row.qps, name, "queries/s", has_queries),
        (row.tps, f"{name} transactions", "transactions/s", not has_queries),
    ):
        yield Number(
            row,
            rate,
            Work(benchmark, unit, Subject.SERVICE, work),
            latency=_latency(row, name) if is_main else None,
            variant=variant,
            headline=is_main,
        )


def _latency(row: Row, benchmark: str | None = None) -> Latency | None:
    if row.percentile and row.latency_percentile_ms:
        return Latency(row.latency_percentile_ms, f"p{row.percentile:g}", benchmark)
    return None


def _stop_rule(row: Row, arguments: Arguments) -> Setting:
    """sysbench does not print which limit ended a run, but a count that is reached is exact."""
    limit = arguments.whole("events", "max-requests")
    if limit is None and (row.version or "").startswith("0."):
        limit = _OLD_EVENT_LIMIT
    counted = limit is not None and row.events == limit
    if row.command is None and row.events and row.total_time_s:
        counted |= row.events % 100 == 0 and row.total_time_s % 1 > 0.05
    return Setting(STOP_RULE, "event count" if counted else "time")


def _is_wrapped(row: Row) -> bool:
    """Whether the command is the user's own script, whose arguments are not sysbench's."""
    programs = map(basename, Invocation.of(row).words[:1])
    return not any("sysbench" in name or name.endswith(".lua") for name in programs)


def _script_arguments(row: Row) -> tuple[str, ...]:
    operands = _arguments(row).operands if _is_wrapped(row) else []
    return tuple(word for word in operands if word != str(row.threads))


def _test_named(row: Row) -> str | None:
    if _is_wrapped(row):
        return None
    arguments = _arguments(row)
    for name in filter(None, (arguments.get("test"), *arguments.operands)):
        if name != "run" and not name.startswith("$"):
            return basename(name).removesuffix(".lua")
    return None
