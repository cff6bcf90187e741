"""sysbench: the rate of each test, from its summary or else from its intervals."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from posixpath import basename
from typing import Any

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import latency_in, line_of, rows_of, unsummarised, with_first_rate
from cpulab.results.work import Latency, Row, Setting, Style, Subject, Work, settings, share
from cpulab.text import tr
from cpulab_parsers import Invocation

# Version 0.5 prints no qps, and a tps of 0 for a workload without transactions.
_RATES = {
    "qps": "queries/s",
    "tps": "transactions/s",
    "reads_per_s": "reads/s",
    "mib_per_s": "MiB/s",
    "events_per_s": "events/s",
}
STOP_RULE = "stopped by"

_SUMMARY_OPTIONS = ("cpu-max-prime", "file-test-mode", "memory-block-size", "memory-oper")
_PRINTED_COLUMNS = {"rate": "target_rate", "memory-scope": "memory_scope"}
_PRINTED_COLUMNS |= {"file-extra-flags": "file_flags", "file-io-mode": "file_io_mode"}
_OLD_EVENT_LIMIT = 10_000
_AVERAGED = ("events_per_s", "tps", "qps", "mib_per_s", "read_mib_per_s", "written_mib_per_s")
# Numbers that one thread tests for primes in a second. Each takes a square root and divisions,
# and the fastest CPUs test under a tenth of this, so more means that the compiler removed the loop.
_MAX_TESTED_PER_S = 2e9
_BUCKET = 0.018  # each of its histogram's is so much wider than the one before
_TOP_MS = 100_000


def summaries(data: Dataset) -> Iterator[Result]:
    for row in _whole_runs(rows_of(data, "sysbench")):
        printed = {option: getattr(row, column) for option, column in _PRINTED_COLUMNS.items()}
        options = Options.of(row, "sysbench", "rate").as_printed(printed)
        value, cited, work = _main_figure(row, options)
        series = re.match(r"\d+\.\d+", row.version or "")
        work = replace(work, settings=(*work.settings, Setting("version", series and series[0])))
        # An error restarts a transaction, and so does a lost connection unless one was asked for.
        failed = (row.errors or 0) + (0 if options.whole("reconnect") else row.reconnects or 0)
        events = row.events or (row.tps and row.total_time_s and row.tps * row.total_time_s)
        tested = (value or 0) * (row.prime_limit or 0) / row.threads if row.threads else 0
        blocks = row.threads if row.threads and options.get("memory-scope") == "local" else 1
        is_sized = row.test == "memory" and row.block_bytes
        result = replace(
            _result(row, value, work, options),
            line=line_of(row, cited),
            latency=_latency(row, work.benchmark),
            footprint_mib=blocks * row.block_bytes / 2**20 if is_sized else None,
            environment=_variant(row, options),
            is_impossible=tested > _MAX_TESTED_PER_S,
            failed_share=share(failed, events),
            served=row.tps or _event_rate(row),
            resolution=1 / events if events and row.test != "mutex" else 0,
        )
        yield result
        if row.test == "oltp":  # its transactions restate its queries, if it printed those
            follows = None if value is None else work.benchmark
            name = f"{work.benchmark} transactions"
            work = replace(result.work, benchmark=name, unit=_RATES["tps"], follows=follows)
            yield replace(result, value=row.tps, work=work, line=row.line, headline=not follows)


def interval_rates(data: Dataset) -> pd.DataFrame:
    rows = data["sysbench_intervals"]
    moved = rows["read_mib_per_s"] + rows["written_mib_per_s"]  # fileio prints them apart
    return with_first_rate(rows.assign(mib_per_s=rows["mib_per_s"].fillna(moved)), _RATES)


def interval_means(data: Dataset) -> Iterator[Result]:
    """The mean of the intervals of each run that has no summary. They are not repeats."""
    intervals = interval_rates(data)
    means = dict.fromkeys(["tps", "events_per_s", "errors_per_s"], "mean")
    for row in unsummarised(data, "sysbench", intervals, threads="max", **means):
        options = Options.of(row, "sysbench", "rate")
        test = _test_named(row, options)
        unprinted = (option for option in options.given if option[0] in _SUMMARY_OPTIONS)
        asked = settings(
            Setting("figure", tr("mean of intervals"), Style.BARE),
            not test and Setting("test", None),
            *(Setting(name, value, Style.OPTION) for name, value in unprinted),
        )
        subject = Subject.SYSTEM if row.tps is None else Subject.SERVICE
        work = Work(f"sysbench {test or 'intervals'}", row.unit, subject, asked)
        yield replace(
            _result(row, row.value, work, options),
            failed_share=share(row.errors_per_s, row.tps or row.value),
            served=row.tps or row.events_per_s,
        )


def for_longer(words: Sequence[str]) -> list[str]:
    """The command, with a duration of five minutes and a line every ten seconds."""
    if not words or not words[0].endswith("sysbench"):
        return ["cpulab", "collect"]
    names = [word.partition("=")[0] for word in words]
    limit = "--max-time" if "--max-time" in names else "--time"  # as its version calls it
    kept = [word for word in words[1:] if not word.startswith((f"{limit}=", "--report-interval="))]
    return [words[0], f"{limit}=300", "--report-interval=10", *kept]


def _result(row: Row, value: float, work: Work, options: Options) -> Result:
    """What a summary and a mean of intervals share."""
    work = replace(work, rate=options.whole("rate") or None)
    scripts = [word for word in (*options.all("test"), *options.operands) if word.endswith(".lua")]
    return Result(row, value, work, options, threads=row.threads, scripts=tuple(scripts))


def _whole_runs(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows, with the summaries of the parts of a run under --report-checkpoints as one."""
    parts: list[Row] = []
    for row, following in pairwise([*rows, None]):
        parts.append(row)
        if not _continues(row, following):
            yield _joined(parts) if len(parts) > 1 else row
            parts = []


def _continues(row: Row, following: Row | None) -> bool:
    if following is None or (following.machine, following.source) != (row.machine, row.source):
        return False
    if following.command_line != row.command_line or not (row.total_time_s and row.events):
        return False
    if row.checkpoint is not None:
        return row.checkpoint
    # Tables stored in format 1 do not mark the checkpoints.
    asked = Options.of(row, "sysbench").get("report-checkpoints") or ""
    return f"{row.total_time_s:.0f}" in asked.split(",")


def _joined(parts: list[Row]) -> Row:
    """One row for the parts. Each counts its own events, but its time runs from the start."""
    ends = [part.total_time_s or 0 for part in parts]
    spans = [end - start for start, end in pairwise([0, *ends])]
    spans = spans if min(spans) > 0 else ends
    whole = {"total_time_s": sum(spans)}
    for column in ("events", "errors", "reconnects"):
        whole[column] = sum(getattr(part, column) or 0 for part in parts)
    for column in _AVERAGED:
        rates = [getattr(part, column) for part in parts]
        weighted = (rate * span for rate, span in zip(rates, spans, strict=True))
        whole[column] = None if None in rates else sum(weighted) / sum(spans)
    # The percentile of the whole run is at most that of its worst part.
    worst = max(parts, key=lambda part: part.latency_percentile_ms or math.inf)
    whole["latency_percentile_ms"] = worst.latency_percentile_ms
    whole["latency_percentile_ms_line"] = worst.latency_percentile_ms_line
    return parts[0]._replace(line=parts[-1].line, qps_line=parts[-1].qps_line, **whole)


def _event_rate(row: Row) -> float | None:
    if row.events_per_s is None and row.events and row.total_time_s:
        return row.events / row.total_time_s
    return row.events_per_s


def _main_figure(row: Row, options: Options) -> tuple[Any, str, Work]:
    """The test's result, the column whose line has it, and its work."""
    name = f"sysbench {row.test or 'run'}"
    block = Setting("block", row.block_bytes or None, Style.SIZE)
    rate, cited = _event_rate(row), "events_per_s" if row.events_per_s else "events"
    if row.test == "cpu":
        work = settings(Setting("prime limit", row.prime_limit), _stop_rule(row, options))
        return rate, cited, Work(name, "events/s", Subject.PRIMES, work)
    if row.test == "memory":
        work = (Setting("operation", row.operation, Style.BARE), block)
        return row.mib_per_s, "mib_per_s", Work(name, "MiB/s", Subject.MEMORY, work)
    if row.test == "mutex":
        return row.total_time_s, "total_time_s", Work(name, "s", Subject.SYSTEM, better="lower")
    if row.test == "fileio":
        moved = row.mib_per_s or (row.read_mib_per_s or 0) + (row.written_mib_per_s or 0)
        files = row.total_size_mib and Setting("files", row.total_size_mib * 2**20, Style.SIZE)
        work = settings(Setting("mode", row.file_mode), block, files)
        cited = "read_mib_per_s" if row.read_mib_per_s else "written_mib_per_s"
        return moved or None, cited, Work(name, "MiB/s", Subject.SYSTEM, work)
    if row.test == "oltp":
        script = row.script or _test_named(row, options)
        # Each of the usual scripts has its own number of queries in a transaction.
        queries = row.qps and row.tps and round(row.qps / row.tps)
        unnamed = (Setting("script", None), Setting("queries a transaction", queries or None))
        name, work = (f"sysbench {script}", ()) if script else (name, unnamed)
        return row.qps, "qps", Work(name, "queries/s", Subject.SERVICE, work)
    work = settings(row.script and Setting("script", row.script, Style.BARE))
    return rate, cited, Work(name, "events/s", Subject.SYSTEM, work)


def _latency(row: Row, benchmark: str) -> Latency | None:
    if not row.percentile or row.test in ("memory", "mutex"):
        return None
    step_ms = max(_BUCKET * (row.latency_percentile_ms or 0), 0.01)
    facts = {"benchmark": benchmark, "step_ms": step_ms, "top_ms": _TOP_MS}
    return latency_in(row, "latency_percentile_ms", f"p{row.percentile:g}", **facts)


def _stop_rule(row: Row, options: Options) -> Setting:
    """Which limit ended the run. sysbench does not say, but a count that is reached is exact."""
    limit = options.whole("events")
    if limit is None and (row.version or "").startswith("0."):
        limit = _OLD_EVENT_LIMIT
    counted = limit is not None and row.events == limit
    if row.command is None and row.events and row.total_time_s:
        counted |= row.events % 100 == 0 and row.total_time_s % 1 > 0.05
    return Setting(STOP_RULE, tr("event count") if counted else tr("time"))


def _is_users_script(row: Row) -> bool:
    """Whether the command is the user's own script, whose arguments are not sysbench's."""
    programs = map(basename, Invocation.of(row).words[:1])
    return not any("sysbench" in name or name.endswith(".lua") for name in programs)


def _variant(row: Row, options: Options) -> tuple[str, ...]:
    """The database driver if it is not the usual one, and the arguments of the user's script."""
    driver = options.get("db-driver") if row.test == "oltp" else None
    words = [f"--db-driver={driver}"] if driver not in (None, "mysql") else []
    words += options.operands if _is_users_script(row) else []
    return tuple(word for word in words if word != str(row.threads))


def _test_named(row: Row, options: Options) -> str | None:
    for name in () if _is_users_script(row) else (options.get("test"), *options.operands):
        if name and name != "run" and not name.startswith("$"):
            return basename(name).removesuffix(".lua")
    return None
