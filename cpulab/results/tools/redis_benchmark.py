"""redis-benchmark and valkey-benchmark: requests a second. Both send the same requests."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import latency_in, rows_of, run_id
from cpulab.results.work import Latency, Row, Setting, Style, Subject, Work, stated
from cpulab_parsers import Invocation

_DEFAULTS = {"clients": 50, "payload_bytes": 3, "requests": 100_000}
_MAIN_TESTS = {"GET", "SET"}  # of the twenty or so that it runs by default
_RENAMED = {"PING_BULK": "PING_MBULK"}
_TICK_S = 0.25  # with threads, a run ends only at the next tick of its progress line
_HISTOGRAM = {"step_ms": 0.008, "top_ms": 3000}


def throughputs(data: Dataset) -> Iterator[Result]:
    for rows in grouped(rows_of(data, "redis_benchmark"), run_id).values():
        main = _MAIN_TESTS.intersection(row.test for row in rows)
        for row in rows:
            is_filling = "needed to benchmark" in (row.test or "")
            yield _result(row, row.test in main if main else not is_filling)


def _result(row: Row, is_main: bool) -> Result:
    printed = {name: getattr(row, name) for name in _DEFAULTS} | {"keepalive": row.keep_alive}
    options = Options.of(row, "redis-benchmark", "rps", "clients", "payload_bytes")
    options = options.as_printed(printed)
    # -q and --csv print none of these, so only the command shows that they have their defaults.
    is_typed = Invocation.of(row).words and row.flavor
    clients, payload, requests = (
        getattr(row, name) or (default if is_typed and not options.get(name) else None)
        for name, default in _DEFAULTS.items()
    )
    work = (Setting("payload", payload, Style.SIZE),)
    name = f"redis-benchmark {_RENAMED.get(row.test, row.test) or 'run'}"
    is_cluster = bool(row.masters or options.get("cluster"))
    seconds = row.duration_s or options.real("duration")
    seconds = seconds or (requests and row.requests_per_s and requests / row.requests_per_s)
    step_s = _TICK_S if row.threads or options.get("threads") or is_cluster else 0.001
    return Result(
        row,
        row.requests_per_s,
        Work(name, "requests/s", Subject.SERVICE, work, rate=options.whole("rps") or None),
        options,
        threads=clients,
        client_threads=row.threads,
        against=stated(masters=row.masters, save=row.save, appendonly=row.appendonly),
        served=row.requests_per_s,
        resolution=step_s / seconds if seconds else 0,
        # A Redis server runs commands on one thread. KeyDB has several.
        usable_cores=None if row.flavor == "keydb" else row.masters if is_cluster else 1,
        latency=_latency(row),
        headline=is_main,
    )


def _latency(row: Row) -> Latency | None:
    bound = row.latency_p99_bound_ms or 0
    return (
        latency_in(row, "latency_p99_ms", "p99", **_HISTOGRAM)
        or latency_in(
            row, "latency_p99_bound_ms", "p99 (rounded up)", step_ms=0.1 if bound % 1 else 1
        )
        or latency_in(row, "latency_p50_ms", "p50", **_HISTOGRAM)
    )
