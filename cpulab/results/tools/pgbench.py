"""pgbench: transactions a second, from its summary or else from its progress lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import gcd
from posixpath import basename

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import RUN
from cpulab.results.options import HIDDEN_RATE, Options, hidden_variable, variables
from cpulab.results.result import Result
from cpulab.results.runs import latency_in, line_of, rows_of, unsummarised, with_first_rate
from cpulab.results.work import Row, Setting, Style, Subject, Work, settings, share, stated
from cpulab.text import tr
from cpulab_parsers import Invocation

# The names that -b takes, for the titles that each version prints.
_BUILTIN = {
    "TPC-B (sort of)": "tpcb-like",
    "select only": "select-only",
    "SELECT only": "select-only",
    "simple update": "simple-update",
    "Update only pgbench_accounts": "simple-update",
}
_UNNAMED = ("multiple scripts", "Custom query", None)
_LIMIT = re.compile(r"(?:-[TtP]|--time|--transactions|--progress)=?(?P<value>\d*)")


def summaries(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "pgbench"):
        reconnects = row.tps is not None and row.tps == row.tps_with_connections
        options = Options.of(row, "pgbench", "rate").as_printed({"connect": reconnects or None})
        column = "tps_with_connections" if options.get("connect") or row.tps is None else "tps"
        scripts = row.scripts.split(" + ") if row.scripts else [row.script]
        if not row.scripts and row.script in _UNNAMED:
            scripts = _scripts_asked(options) or scripts
        printed = (Setting("scale", row.scale), Setting("protocol", row.query_mode))
        yield replace(
            _result(row, column, options, scripts, *printed, *stated(partitions=row.partitions)),
            threads=row.clients or options.whole("client"),
            client_threads=row.threads,
            against=stated(server=row.server_version),
        )


def interval_rates(data: Dataset) -> pd.DataFrame:
    return with_first_rate(data["pgbench_progress"], {"tps": "transactions/s"})


def progress_means(data: Dataset) -> Iterator[Result]:
    """The mean of the progress lines of each run that has no summary. They are not repeats."""
    lines = interval_rates(data)
    runs = lines.groupby(RUN)
    seconds = runs["time_s"].diff().groupby(runs.ngroup()).bfill().fillna(lines["time_s"])
    lines["transactions"] = lines["tps"] * seconds
    lines["latency_avg_ms"] *= lines["tps"] / runs["tps"].transform("sum")
    summed = dict.fromkeys(["transactions", "failed", "skipped", "latency_avg_ms"], "sum")
    for row in unsummarised(data, "pgbench", lines, lag_ms="mean", **summed):
        options = Options.of(row, "pgbench", "client", "protocol", "rate")
        is_typed = bool(Invocation.of(row).words)
        asked = (
            Setting("figure", tr("mean of progress lines"), Style.BARE),
            Setting("scale", None),
            Setting("protocol", options.get("protocol") or ("simple" if is_typed else None)),
        )
        scripts = _scripts_asked(options) or ["tpcb-like"] * is_typed
        yield replace(
            _result(row, "value", options, scripts, *asked),
            threads=options.whole("client") or (1 if is_typed else None),
            client_threads=options.whole("jobs") or 1,
        )


def for_longer(words: Sequence[str]) -> list[str]:
    """The command, with a duration of five minutes and a line every ten seconds."""
    if not words or not words[0].endswith("pgbench"):
        return ["cpulab", "collect", "--workload", "postgres"]
    kept, rest = [], iter(words[1:])
    for word in rest:
        if not (limit := _LIMIT.fullmatch(word)):
            kept.append(word)
        elif not limit["value"]:
            next(rest, None)
    return [words[0], "-T", "300", "-P", "10", *kept]


def _result(row: Row, column: str, options: Options, scripts: list[str], *known: Setting) -> Result:
    """What a summary and a mean of progress lines share."""
    rate = options.real("rate")
    # Only at a set rate does the limit make pgbench skip transactions; otherwise it counts them.
    limit = options.get("latency-limit") if rate else None
    reconnecting = Setting("connections", tr("a new connection each time"), Style.BARE)
    work = settings(
        *known,
        options.get("connect") and reconnecting,
        limit and Setting("latency-limit", limit, Style.OPTION),
    )
    weights = _weights(scripts)
    names = sorted(f"{basename(path)}@{weight}".removesuffix("@1") for path, weight in weights)
    name = f"pgbench {' + '.join(names) or 'run'}"
    lost = share((row.failed or 0) + (row.skipped or 0), row.transactions)
    lacks_rate = row.lag_ms is not None and rate is None
    return Result(
        row,
        getattr(row, column),
        Work(name, "transactions/s", Subject.SERVICE, work, rate=rate),
        _with_server(row, options),
        line=line_of(row, column),
        scripts=tuple(path for path, _ in weights),
        served=getattr(row, column),
        failed_share=lost,
        latency=latency_in(row, "latency_avg_ms", "mean", step_ms=0.001, omitted=lost),
        exclusion_reason=HIDDEN_RATE if lacks_rate else hidden_variable(names),
    )


def _scripts_asked(options: Options) -> list[str]:
    flags = {"select-only": "select-only", "skip-some-updates": "simple-update"}
    return [*options.all("builtin", "file"), *(flags[f] for f in flags if options.get(f))]


def _weights(scripts: list[str]) -> list[tuple[str, int]]:
    """Each script that ran, with its weight in lowest terms."""
    parts = [re.split(r"@(?=[0-9]{1,18}$)", script) for script in scripts if script]
    weights = [(_BUILTIN.get(path, path), int(*weight or "1")) for path, *weight in parts]
    common = gcd(*(weight for _, weight in weights))
    return [(path, weight // common) for path, weight in weights if weight]


def _with_server(row: Row, options: Options) -> Options:
    """The options with the server, for which libpq falls back on its variables."""
    address = {key: variables(row).get(f"PG{key.upper()}") for key in ("host", "port", "database")}
    address["database"] = next(iter(options.operands), address["database"])
    return options.as_printed({k: v for k, v in address.items() if not options.get(k)})
