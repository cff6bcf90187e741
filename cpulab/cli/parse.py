"""`cpulab parse`: logs to tidy tables."""

import errno
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cpulab.cli.messages import fail, progress_bar, say
from cpulab.cli.options import DecimalMark, Encoding, MaxBytes, Strict, reading_options

if TYPE_CHECKING:
    from cpulab.data.store.inputs import Inputs


class Format(StrEnum):
    csv = "csv"
    json = "json"
    parquet = "parquet"


def parse(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH", help="Logs, folders of logs, or - for standard input."),
    ],
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", metavar="DIR", help="Write the tables into this folder."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this table, such as perf_stat.")
    ] = None,
    file_format: Annotated[
        Format | None, typer.Option("--format", help="How tables are written.  [default: csv]")
    ] = None,
    strict: Strict = False,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    max_bytes: MaxBytes = None,
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", min=1, metavar="N", help="Parse in N processes.")
    ] = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Parse on a Dask cluster that shares these folders."),
    ] = None,
) -> None:
    """Turn logs into tidy tables.

    \b
    See what is there:  cpulab parse logs
    Print one table:    cpulab parse logs --table stream
    Store them all:     cpulab parse logs -o parsed --format parquet
    """
    from cpulab.data.store import parts, summary, writing
    from cpulab.data.store.inputs import gather

    options = reading_options(decimal, encoding, max_bytes)
    _check_usage(paths, out, table, file_format, jobs, scheduler)

    with _naming_the_full_disk(out), writing.staging_area(out) as staging:
        inputs = gather(paths, staging, options.max_bytes)
        if not inputs.to_read:
            fail(f"{', '.join(paths)}: holds no logs")
        if caution := summary.namesakes(inputs):
            say(f"cpulab: {caution}")
        if out:
            writing.check_destination(out, inputs, file_format or Format.csv, table)
        with progress_bar() as bar:
            task = bar.add_task("Parsing logs", total=len(inputs.to_read))
            parts.parse_into(
                staging, inputs, options, jobs, scheduler, lambda logs: bar.advance(task, logs)
            )
        runs = summary.count_runs(staging)
        _report_diagnostics(staging, inputs, set(runs), strict)

        if out:
            writing.publish(staging, out, inputs, (file_format or Format.csv).value, table)
            say(f"Parsed {len(runs)} of {len(inputs.to_read)} logs into {out}")
        elif table or file_format:
            _print_tables(staging, table, file_format or Format.csv, runs)
        else:
            print(summary.overview(staging, inputs, runs), flush=True)
    if any(log.source in inputs.named and log.source not in runs for log in inputs.to_read):
        raise typer.Exit(1)


@contextmanager
def _naming_the_full_disk(out: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        cause = os.strerror(error.errno).lower()
        if out:
            fail(f"{out}: {cause}; nothing was written")
        fail(f"{cause}, in {tempfile.gettempdir()} (TMPDIR) or on standard output")


def _check_usage(
    paths: list[str],
    out: Path | None,
    table: str | None,
    file_format: Format | None,
    jobs: int,
    scheduler: str | None,
) -> None:
    from cpulab.parsers import SCHEMAS

    if "" in paths:
        raise typer.BadParameter("a path is empty", param_hint="PATH")
    if table is not None and table not in SCHEMAS:
        raise typer.BadParameter(
            f"no table {table!r}; the tables are {', '.join(SCHEMAS)}", param_hint="--table"
        )
    if scheduler is not None and out is None:
        raise typer.BadParameter("it needs -o, where the workers write", param_hint="--scheduler")
    if scheduler is not None and jobs > 1:
        raise typer.BadParameter("a cluster has its own workers", param_hint="--jobs")
    if file_format == Format.parquet and out is None and sys.stdout.isatty():
        raise typer.BadParameter("Parquet is binary: add -o DIR or > FILE", param_hint="--format")


def _report_diagnostics(staging: Path, inputs: "Inputs", read: set[str], strict: bool) -> None:
    from cpulab.data.store import summary

    lines = list(summary.diagnostic_lines(staging, inputs, read))
    for line in lines:
        say(line)
    if not read:
        if len(inputs.to_read) > 1:  # for one log, its diagnostic has said it all
            say(f"cpulab: none of the {len(inputs.to_read)} logs could be read")
        raise typer.Exit(1)
    if strict and lines:
        fail("nothing was written, because --strict allows no diagnostic")


def _print_tables(
    staging: Path, table: str | None, file_format: Format, runs: dict[str, Counter[str]]
) -> None:
    """Print `table`. Without one, JSON holds every table, and the others the only tool's table."""
    from cpulab.data.store import parts

    if table is None and file_format == Format.json:
        parts.export_all_as_json(staging, sys.stdout.buffer)
    else:
        parts.export(staging, table or _only_table(runs), file_format, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def _only_table(runs: dict[str, Counter[str]]) -> str:
    tools = sorted(set().union(*runs.values()))
    if len(tools) > 1:
        raise typer.BadParameter(
            f"it holds one table, so add --table ({', '.join(tools)}) or -o DIR",
            param_hint="--format",
        )
    return tools[0]
