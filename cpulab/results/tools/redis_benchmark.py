"""redis-benchmark and valkey-benchmark: requests a second. Both send the same requests."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.groups import grouped
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings
from cpulab_parsers import Invocation

_SYNTAX = options.Syntax(
    neutral="[hpsaucndtqle]|user|dbnum|threads|precision|csv|seed|duration|warmup|rps"
    "|sni|cacert(dir)?|insecure|cert|key",
    flags="[qlexI3]|csv|cluster|enable-tracking|tls|insecure|sequential|rdma|mptcp",
    defaults=frozenset({"pipeline=1", "keepalive=1"}),
    aliases="P=pipeline k=keepalive r=keyspace",
)
_DEFAULTS = {"c": 50, "d": 3}  # clients, and bytes of payload
_MAIN_TESTS = {"GET", "SET"}  # of the twenty or so that it runs by default
_RENAMED = {"PING_BULK": "PING_MBULK"}


def throughputs(data: Dataset) -> Iterator[Number]:
    rows = rows_of(data, data["redis_benchmark"])
    for own in grouped(rows, lambda row: (row.machine, row.source, row.run)).values():
        main = _MAIN_TESTS.intersection(row.test for row in own)
        for row in own:
            is_filling = "needed to benchmark" in (row.test or "")
            yield _number(row, row.test in main if main else not is_filling)


def _number(row: Row, is_main: bool) -> Number:
    words = Invocation.of(row).words
    arguments = options.parse(words, _SYNTAX).as_printed({"keepalive": row.keep_alive})
    # -q and --csv print neither clients nor payload, so only the command shows them.
    arguments = arguments.as_printed({"c": row.clients, "d": row.payload_bytes})
    is_typed = words and row.flavor
    clients, payload = (
        default if is_typed and not arguments.get(name) else arguments.whole(name)
        for name, default in _DEFAULTS.items()
    )
    work = settings(Setting("payload", payload, Style.SIZE), *arguments.settings())
    name = f"redis-benchmark {_RENAMED.get(row.test, row.test) or 'run'}"
    return Number(
        row,
        row.requests_per_s,
        Work(name, "requests/s", Subject.SERVICE, work, rate=arguments.whole("rps") or None),
        threads=clients,
        client_threads=row.threads or arguments.whole("threads"),
        latency=_latency(row),
        headline=is_main,
        exclusion_reason=arguments.hidden_value("rps", *_DEFAULTS),
    )


def _latency(row: Row) -> Latency | None:
    printed = (
        Latency(row.latency_p99_ms, "p99"),
        Latency(row.latency_p99_bound_ms, "p99 (rounded up)"),
        Latency(row.latency_p50_ms, "p50"),
    )
    return next((latency for latency in printed if latency.ms), None)
