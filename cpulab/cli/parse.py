"""`cpulab parse`: logs to tidy tables."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from cpulab.cli.messages import fail, progress_bar, say
from cpulab.cli.options import DecimalMark, Encoding, MaxBytes, Names, Strict, reading_options
from cpulab.files.writing import FULL_DISK, staging_area

Format = Literal["csv", "json", "parquet"]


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
    names: Names = None,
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
    from cpulab.cli import arguments, summary
    from cpulab.data.names.layout import Layout
    from cpulab.data.names.templates import Template
    from cpulab.data.store import folder, parts
    from cpulab_parsers import SCHEMAS

    options = reading_options(decimal, encoding, max_bytes)
    template = None if names is None else Template(names)
    is_binary_on_screen = file_format == "parquet" and out is None and sys.stdout.isatty()
    no_table = f"no table {table!r}; the tables are {', '.join(SCHEMAS)}"
    for is_wrong, option, cause in (
        ("" in paths, "PATH", "a path is empty"),
        (table not in (None, *SCHEMAS), "--table", no_table),
        (scheduler is not None and not out, "--scheduler", "it needs -o, where the workers write"),
        (scheduler is not None and jobs > 1, "--jobs", "a cluster has its own workers"),
        (is_binary_on_screen, "--format", "Parquet is binary: add -o DIR or > FILE"),
    ):
        if is_wrong:
            raise typer.BadParameter(cause, param_hint=option)
    if out and out.exists() and not out.is_dir():
        fail(f"{out}: is a file, and -o names a folder")
    chosen = file_format or "csv"

    with staging_area(out) if out else _temporary_folder() as staging:
        inputs, named = arguments.gather(paths, staging, options)
        logs = [source for _, source in inputs.to_read()]
        if not logs and inputs.results.empty and not inputs.notes:
            fail(f"{', '.join(paths)}: holds no logs")
        if out:
            folder.check_inputs(out, folder.check_destination(out, chosen, table), inputs, named)
        with progress_bar() as bar:
            advance = partial(bar.advance, bar.add_task("Parsing logs", total=len(logs)))
            inputs = parts.parse_into(staging, inputs, options, template, jobs, scheduler, advance)
        tables = parts.summaries(staging)
        summary.say_diagnostics(tables, lambda name: name if name[0] == "<" else inputs.paths[name])
        read = set(tables["runs"]["source"])
        if not read and len(logs) > 1:
            fail(f"none of the {len(logs)} logs could be read")
        if not read:
            raise typer.Exit(1)  # the log's diagnostic has said it all
        if strict and len(tables["diagnostics"]):
            fail("nothing was written, because --strict allows no diagnostic")

        if out or not (table or file_format):
            say(Layout.of(tables).text)
        if out:
            folder.publish(staging, out, inputs, chosen, table)
            say(f"Parsed {len(read)} of {len(read.union(logs))} logs into {out}")
        elif table or file_format:
            _print_tables(staging, table, chosen, sorted(set(tables["runs"]["tool"])))
        else:
            print(summary.overview(tables["runs"], parts.count_rows(staging)), flush=True)
    if named.intersection(logs) - read:
        raise typer.Exit(1)


@contextmanager
def _temporary_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="cpulab-parse-") as name:
            yield Path(name)
    except OSError as error:
        if error.errno not in FULL_DISK:
            raise
        cause = os.strerror(error.errno).lower()
        fail(f"{cause}, in {tempfile.gettempdir()} (TMPDIR) or on standard output")


def _print_tables(staging: Path, table: str | None, file_format: str, tools: list[str]) -> None:
    """Print `table`. Without one, JSON holds every table, and the others the only tool's table."""
    from cpulab.data.store import parts

    if table is None and file_format == "json":
        parts.export_all_as_json(staging, sys.stdout.buffer)
    elif table is None and len(tools) > 1:
        advice = f"it holds one table, so add --table ({', '.join(tools)}) or -o DIR"
        raise typer.BadParameter(advice, param_hint="--format")
    else:
        parts.export(staging, table or tools[0], file_format, sys.stdout.buffer)
    sys.stdout.buffer.flush()
