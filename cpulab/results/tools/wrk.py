"""wrk and wrk2: HTTP requests a second. wrk2's latencies include queueing, so the two differ."""

from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings
from cpulab_parsers import Invocation

_SYNTAX = options.Syntax(
    neutral="connections|threads|duration|timeout|(u-)?latency|rate|script|header",
    flags="(u-|batch-)?latency",
    aliases="c=connections t=threads d=duration T=timeout L=latency U=u-latency B=batch-latency"
    " R=rate s=script H=header",
)
_MAX_TIMED_OUT = 0.01  # wrk leaves them out of its latencies; with more, the true p99 is among them
_NEUTRAL_HEADERS = ("host:", "authorization:", "proxy-authorization:", "cookie:", "x-api-key:")


def throughputs(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["wrk"]):
        arguments = options.parse(Invocation.of(row).words, _SYNTAX)
        rate = row.target_rate or arguments.whole("rate")
        script = arguments.get("script")
        headers = [
            header
            for header in sorted(arguments.all("header"))
            if not header.lower().startswith(_NEUTRAL_HEADERS)
        ]
        # The words after the URL go to the script.
        scripted = " ".join([basename(script), *arguments.operands[1:]]) if script else ""
        work = settings(
            *_page(row.url),
            bool(scripted) and Setting("script", scripted),
            *(Setting("header", header) for header in headers),
            *arguments.settings(),
        )
        obstacle = arguments.hidden_value()
        if "$" in " ".join([scripted, *headers]):
            obstacle = "the log does not show the value of a variable in the script or headers"
        if row.flavor == "wrk2" and rate is None:
            obstacle = "the log does not show the rate that was offered"
        yield Number(
            row,
            row.requests_per_s,
            Work(row.flavor, "requests/s", Subject.SERVICE, work, rate=rate),
            threads=row.connections,
            client_threads=row.threads,
            latency=_latency(row),
            exclusion_reason=obstacle,
        )


def _page(url: str | None) -> Iterator[Setting]:
    """What was fetched, without the host and port that served it."""
    scheme, _, address = (url or "").partition("://")
    yield Setting("page", url and "/" + address.partition("/")[2])
    if scheme.lower() == "https":
        yield Setting("scheme", "HTTPS", Style.BARE)


def _latency(row: Row) -> Latency | None:
    if row.timeouts and row.timeouts > _MAX_TIMED_OUT * (row.requests or 0):
        return None
    if row.latency_p99_ms:
        return Latency(row.latency_p99_ms, "p99")
    return Latency(row.latency_avg_ms, "mean") if row.latency_avg_ms else None
