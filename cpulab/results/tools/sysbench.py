"""sysbench: the rate of each test, from its summary or else from its intervals."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from posixpath import basename

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.runs import latency_in, line_of, rows_of, unsummarised, with_first_rate
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings, share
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


def summaries(data: Dataset) -> Iterator[Number]:
    for row in _whole_runs(rows_of(data, data["sysbench"])):
        options = Options.of(row, "sysbench").as_printed(
            {option: getattr(row, column) for option, column in _PRINTED_COLUMNS.items()}
        )
        series = re.match(r"\d+\.\d+", row.version or "")
        # An error restarts a transaction, and so does a lost connection unless one was asked for.
        failed = (row.errors or 0) + (0 if options.whole("reconnect") else row.reconnects or 0)
        events = row.events or (row.tps and row.total_time_s and row.tps * row.total_time_s)
        for number in _test_numbers(row, options):
            yield replace(
                _with_options(number, options, Setting("version", series and series[0])),
                version=row.version,
                variant=(*number.variant, *_script_arguments(row)),
                failed_share=share(failed, events),
                served=row.tps or _event_rate(row),
                resolution=1 / events if events and row.test != "mutex" else 0,
            )


def interval_rates(data: Dataset) -> pd.DataFrame:
    rows = data["sysbench_intervals"]
    moved = rows["read_mib_per_s"] + rows["written_mib_per_s"]  # fileio prints them apart
    return with_first_rate(rows.assign(mib_per_s=rows["mib_per_s"].fillna(moved)), _RATES)


def interval_means(data: Dataset) -> Iterator[Number]:
    """The mean of the intervals of each run that has no summary. They are not repeats."""
    intervals = interval_rates(data)
    means = dict.fromkeys(["tps", "events_per_s", "errors_per_s"], "mean")
    for row in unsummarised(data, "sysbench", intervals, threads="max", **means):
        options, test = Options.of(row, "sysbench"), _test_named(row)
        work = settings(
            Setting("figure", tr("mean of intervals"), Style.BARE),
            not test and Setting("test", None),
            *(
                Setting(*given, Style.OPTION)
                for given in options.given
                if given[0] in _SUMMARY_OPTIONS
            ),
        )
        subject = Subject.SYSTEM if row.tps is None else Subject.SERVICE
        number = Number(
            row,
            row.value,
            Work(f"sysbench {test or 'intervals'}", row.unit, subject, work),
            failed_share=share(row.errors_per_s, row.tps or row.value),
            served=row.tps or row.events_per_s,
        )
        yield _with_options(number, options)


def for_longer(words: Sequence[str]) -> list[str]:
    """The command, with a duration of five minutes and a line every ten seconds."""
    if not words or not words[0].endswith("sysbench"):
        return ["cpulab", "collect"]
    names = [word.partition("=")[0] for word in words]
    limit = "--max-time" if "--max-time" in names else "--time"  # as its version calls it
    kept = [word for word in words[1:] if not word.startswith((f"{limit}=", "--report-interval="))]
    return [words[0], f"{limit}=300", "--report-interval=10", *kept]


def _with_options(number: Number, options: Options, *last: Setting) -> Number:
    work = (*number.work.settings, *options.settings(), *last)
    words = (*options.all("test"), *options.operands)
    return replace(
        number,
        work=replace(number.work, settings=work, rate=options.whole("rate") or None),
        threads=number.row.threads,
        scripts=tuple(word for word in words if word.endswith(".lua")),
        against=options.against() if number.work.subject is Subject.SERVICE else (),
        exclusion_reason=options.hidden_value("rate"),
    )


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
    return f"{row.total_time_s:.0f}" in (
        Options.of(row, "sysbench").get("report-checkpoints") or ""
    ).split(",")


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


def _test_numbers(row: Row, options: Options) -> Iterator[Number]:
    name, rate = f"sysbench {row.test or 'run'}", _event_rate(row)
    line = line_of(row, "events_per_s" if row.events_per_s else "events")
    block = Setting("block", row.block_bytes or None, Style.SIZE)
    if row.test == "cpu":
        work = (Setting("prime limit", row.prime_limit), _stop_rule(row, options))
        tested = (rate or 0) * (row.prime_limit or 0) / row.threads if row.threads else 0
        yield Number(
            row,
            rate,
            Work(name, "events/s", Subject.PRIMES, work),
            line=line,
            latency=_latency(row),
            is_impossible=tested > _MAX_TESTED_PER_S,
        )
    elif row.test == "memory":
        work = (Setting("operation", row.operation, Style.BARE), block)
        blocks = row.threads if row.threads and options.get("memory-scope") == "local" else 1
        yield Number(
            row,
            row.mib_per_s,
            Work(name, "MiB/s", Subject.MEMORY, work),
            footprint_mib=row.block_bytes and blocks * row.block_bytes / 2**20,
        )
    elif row.test == "oltp":
        yield from _database_numbers(row, options)
    elif row.test == "mutex":
        of_time = Work(name, "s", Subject.SYSTEM, better="lower")
        yield Number(row, row.total_time_s, of_time, line=line_of(row, "total_time_s"))
    elif row.test == "fileio":
        moved = row.mib_per_s or (row.read_mib_per_s or 0) + (row.written_mib_per_s or 0)
        files = row.total_size_mib and Setting("files", row.total_size_mib * 2**20, Style.SIZE)
        of_files = Work(
            name, "MiB/s", Subject.SYSTEM, settings(Setting("mode", row.file_mode), block, files)
        )
        line = row.line if row.read_mib_per_s else line_of(row, "written_mib_per_s")
        yield Number(row, moved or None, of_files, line=line, latency=_latency(row))
    else:
        script = settings(row.script and Setting("script", row.script, Style.BARE))
        of_script = Work(name, "events/s", Subject.SYSTEM, script)
        yield Number(row, rate, of_script, line=line, latency=_latency(row))


def _database_numbers(row: Row, options: Options) -> Iterator[Number]:
    script = row.script or _test_named(row)
    name = f"sysbench {script or 'oltp'}"
    work: tuple[Setting, ...] = ()
    if script is None:
        # Each of the usual scripts has its own number of queries in a transaction.
        queries = row.qps and row.tps and round(row.qps / row.tps)
        work = (Setting("script", None), Setting("queries a transaction", queries or None))
    driver = options.get("db-driver")
    variant = (f"--db-driver={driver}",) if driver not in (None, "mysql") else ()
    of_transactions = f"{name} transactions", name if row.qps is not None else None
    for column, (benchmark, follows) in {"qps": (name, None), "tps": of_transactions}.items():
        yield Number(
            row,
            getattr(row, column),
            Work(benchmark, _RATES[column], Subject.SERVICE, work, follows=follows),
            line=line_of(row, column),
            latency=_latency(row, name),
            variant=variant,
            headline=not follows,
        )


def _latency(row: Row, benchmark: str | None = None) -> Latency | None:
    if not row.percentile:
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


def _script_arguments(row: Row) -> list[str]:
    operands = Options.of(row, "sysbench").operands if _is_users_script(row) else []
    return [word for word in operands if word != str(row.threads)]


def _test_named(row: Row) -> str | None:
    if _is_users_script(row):
        return None
    options = Options.of(row, "sysbench")
    for name in filter(None, (options.get("test"), *options.operands)):
        if name != "run" and not name.startswith("$"):
            return basename(name).removesuffix(".lua")
    return None
