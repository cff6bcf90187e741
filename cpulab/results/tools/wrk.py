"""wrk and wrk2: HTTP requests a second. wrk2's latencies include queueing, so the two differ."""

import re
from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results.options import HIDDEN_RATE, Options, hidden_variable
from cpulab.results.result import Result
from cpulab.results.runs import latency_in, rows_of
from cpulab.results.work import Latency, Row, Setting, Style, Subject, Work, settings, share
from cpulab_parsers import numbers

_NEUTRAL_HEADERS = ("host:", "authorization:", "proxy-authorization:", "cookie:", "x-api-key:")
_TIMEOUT = re.compile(r"[0-9]{1,9}[smh]?")


def throughputs(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "wrk"):
        options = Options.of(row, "wrk")
        scripts = options.all("script")[-1:]
        given = sorted(options.all("header"))
        headers = [header for header in given if not header.lower().startswith(_NEUTRAL_HEADERS)]
        sites = (Setting("header", header) for header in given if header[:5].lower() == "host:")
        # The words after the URL go to the script.
        scripted = " ".join([basename(scripts[0]), *options.operands[1:]]) if scripts else ""
        scheme, _, address = (row.url or "").partition("://")
        origin, _, page = address.partition("/")
        work = settings(
            Setting("page", row.url and f"/{page}"),
            scheme.lower() == "https" and Setting("scheme", "HTTPS", Style.BARE),
            scripted and Setting("script", scripted),
            *(Setting("header", header) for header in headers),
        )
        lacks_rate = row.flavor == "wrk2" and row.target_rate is None
        # wrk counts a late response or an error page among its requests, but not a lost one.
        bad, late = row.bad_responses or 0, row.timeouts or 0
        good = row.requests and max(row.requests - bad - late, 0)
        yield Result(
            row,
            row.requests_per_s,
            Work(row.flavor, "requests/s", Subject.SERVICE, work, rate=row.target_rate),
            options.as_printed({"host": origin}),
            threads=row.connections,
            client_threads=row.threads,
            scripts=tuple(scripts),
            against=tuple(sites),
            served=row.requests_per_s,
            failed_share=share((row.socket_errors or 0) + bad, good),
            latency=_latency(row, share(row.socket_errors, good), share(late, good)),
            exclusion_reason=HIDDEN_RATE if lacks_rate else hidden_variable([scripted, *headers]),
        )


def _latency(row: Row, lost: float, late: float) -> Latency | None:
    timeout = _TIMEOUT.fullmatch(Options.of(row, "wrk").get("timeout") or "2s")
    timeout_ms = 1000 * (numbers.duration(timeout[0] if timeout else "") or 1)
    facts = {"omitted": lost, "omitted_ms": lost and timeout_ms * late / lost}
    p99 = latency_in(row, "latency_p99_ms", "p99", **facts)
    return p99 or latency_in(row, "latency_avg_ms", "mean", **facts)
