"""redis-benchmark and valkey-benchmark: requests a second. Both send the same requests."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.parsers.shell.invocation import Invocation
from cpulab.results import options
from cpulab.results.groups import grouped
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings

_SYNTAX = options.Syntax(
    neutral="[hpsaucndtqle]|user|dbnum|threads|precision|csv|seed|duration|warmup|rps"
    "|sni|cacert(dir)?|insecure|cert|key",
    flags="[qlexI3]|csv|cluster|enable-tracking|tls|insecure|sequential|rdma|mptcp",
    defaults=frozenset({"pipeline=1", "keepalive=1"}),
    aliases="P=pipeline k=keepalive r=keyspace",
)
_DEFAULT_CLIENTS, _DEFAULT_PAYLOAD_BYTES = 50, 3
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
    arguments = options.parse(words, _SYNTAX)
    # -q and --csv print neither clients nor payload, so only the command shows them.
    clients, payload = row.clients, row.payload_bytes
    unseen = [name for name, value in (("c", clients), ("d", payload)) if value is None]
    if words and row.flavor:
        clients = clients if arguments.get("c") else clients or _DEFAULT_CLIENTS
        payload = payload if arguments.get("d") else payload or _DEFAULT_PAYLOAD_BYTES
    work = settings(Setting("payload", payload, Style.SIZE), *arguments.settings())
    name = f"redis-benchmark {_RENAMED.get(row.test, row.test) or 'run'}"
    return Number(
        row,
        row.requests_per_s,
        Work(name, "requests/s", Subject.SERVICE, work, rate=arguments.whole("rps") or None),
        threads=clients,
        latency=_latency(row),
        headline=is_main,
        obstacle=arguments.obstacle("rps", *unseen),
    )


def _latency(row: Row) -> Latency | None:
    if row.latency_p99_ms:
        return Latency(row.latency_p99_ms, "p99")
    return Latency(row.latency_p50_ms, "p50") if row.latency_p50_ms else None
