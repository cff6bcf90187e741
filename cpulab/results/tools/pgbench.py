"""pgbench: transactions a second, from its summary or else from its progress lines."""

from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results import options
from cpulab.results.options import Arguments
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Row, Setting, Style, Subject, Work, settings
from cpulab_parsers import Invocation

_SYNTAX = options.Syntax(
    neutral="host|port|username|dbname|debug|client|jobs|time|transactions|rate|latency-limit"
    "|builtin|file|select-only|skip-some-updates|protocol|scale|connect|no-vacuum|vacuum-all"
    "|progress.*|report-.*|log.*|aggregate-interval|sampling-rate|random-seed|failures-detailed"
    "|verbose-errors|exit-on-abort",
    flags="select-only|skip-some-updates|connect|no-vacuum|vacuum-all|log|report-.*|debug"
    "|progress-timestamp|failures-detailed|verbose-errors|exit-on-abort|continue-on-error",
    defaults=frozenset({"max-tries=1"}),
    aliases="b=builtin c=client C=connect d=dbname D=define f=file h=host j=jobs l=log"
    " L=latency-limit M=protocol n=no-vacuum N=skip-some-updates p=port P=progress"
    " r=report-per-command R=rate s=scale S=select-only t=transactions T=time U=username"
    " v=vacuum-all",
)
# The names that -b takes, for the titles that each version prints.
_BUILTIN = {
    "TPC-B (sort of)": "tpcb-like",
    "select only": "select-only",
    "SELECT only": "select-only",
    "simple update": "simple-update",
    "Update only pgbench_accounts": "simple-update",
}
_UNNAMED = ("multiple scripts", "Custom query", None)


def summaries(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["pgbench"]):
        arguments = options.parse(Invocation.of(row).words, _SYNTAX)
        reconnects = bool(arguments.get("connect")) or row.tps == row.tps_with_connections
        script = _BUILTIN.get(row.script) or basename(row.script or "")
        if row.script in _UNNAMED:
            script = _scripts(arguments) or script
        printed = settings(
            Setting("scale", row.scale),
            Setting("protocol", row.query_mode),
            row.partitions is not None and Setting("partitions", row.partitions),
        )
        work = _work(script, printed, arguments, reconnects)
        yield Number(
            row,
            row.tps_with_connections if reconnects or row.tps is None else row.tps,
            work,
            threads=row.clients or arguments.whole("client"),
            client_threads=row.threads,
            latency=row.latency_avg_ms and Latency(row.latency_avg_ms, "mean"),
            version=row.version,
            exclusion_reason=_exclusion_reason(row, work, arguments),
        )


def progress_means(data: Dataset) -> Iterator[Number]:
    """A run that has no summary gives the mean of its progress lines, which are not repeats."""
    lines = data["pgbench_progress"]
    if lines.empty:
        return
    lines["waited"] = lines["tps"] * lines["latency_avg_ms"].fillna(0)
    means = dict.fromkeys(["tps", "waited", "lag_ms"], "mean")
    kept = dict.fromkeys(["config", "line", "cpus", "cpu_nodes", "mem_nodes"], "first")
    runs = lines.groupby(RUN, sort=False, as_index=False).agg(means | kept)
    summarised = set(data["pgbench"][RUN].itertuples(index=False, name=None))
    for row in rows_of(data, runs):
        if not row.tps or (row.machine, row.source, row.run) in summarised:
            continue
        words = Invocation.of(row).words
        arguments = options.parse(words, _SYNTAX)
        asked = settings(
            Setting("figure", "mean of progress lines", Style.BARE),
            Setting("scale", None),
            Setting("protocol", arguments.get("protocol") or ("simple" if words else None)),
        )
        script = _scripts(arguments) or ("tpcb-like" if words else "")
        work = _work(script, asked, arguments, bool(arguments.get("connect")))
        yield Number(
            row,
            row.tps,
            work,
            threads=arguments.whole("client") or (1 if words else None),
            client_threads=arguments.whole("jobs") or 1,
            latency=Latency(row.waited / row.tps, "mean") if row.waited else None,
            exclusion_reason=arguments.hidden_value("client", "protocol", "builtin", "file")
            or _exclusion_reason(row, work, arguments),
        )


def _work(script: str, stated: tuple[Setting, ...], arguments: Arguments, reconnects: bool) -> Work:
    rate = arguments.real("rate")
    # Only at a set rate does the limit make pgbench skip transactions; otherwise it counts them.
    limit = arguments.get("latency-limit") if rate else None
    work = settings(
        *stated,
        reconnects and Setting("connections", "a new connection each time", Style.BARE),
        limit is not None and Setting("latency-limit", limit, Style.OPTION),
        *arguments.settings(),
    )
    return Work(f"pgbench {script or 'run'}", "transactions/s", Subject.SERVICE, work, rate=rate)


def _scripts(arguments: Arguments) -> str:
    """The scripts that the command names, with their weights."""
    names = [basename(name) for name in arguments.all("builtin", "file")]
    names += ["select-only"] * bool(arguments.get("select-only"))
    names += ["simple-update"] * bool(arguments.get("skip-some-updates"))
    return " + ".join(sorted(name.removesuffix("@1") for name in names))


def _exclusion_reason(row: Row, work: Work, arguments: Arguments) -> str | None:
    if row.lag_ms is not None and work.rate is None:
        return "the log does not show the rate that was offered"
    if "$" in work.benchmark:
        return "the log does not show which scripts ran"
    return arguments.hidden_value("rate")
