"""`cpulab parse`: logs to tidy tables."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from cpulab.cli import options
from cpulab.cli.messages import answer, fail, progress_bar, say
from cpulab.files.writing import staging_area

_FORMATS = click.Choice(["csv", "json", "parquet"])


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--out", "-o", type=Path, metavar="DIR", help="Write the tables into this folder.")
@click.option("--table", metavar="NAME", help="Only this table, such as perf_stat.")
@click.option("--format", "asked_format", type=_FORMATS, help="Of the tables.  [default: csv]")
@options.names
@options.strict
@options.decimal
@options.encoding
@options.max_bytes
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, metavar="N", help="Use N processes."
)
@click.option("--scheduler", metavar="ADDRESS", help="Use a Dask cluster that sees these folders.")
def parse(
    paths: list[str],
    out: Path | None,
    table: str | None,
    asked_format: str | None,
    strict: bool,
    jobs: int,
    scheduler: str | None,
    **reading: Any,
) -> None:
    """Turn logs into tidy tables. A PATH is a log, a folder of logs, or - for standard input.

    \b
    See what is there:  cpulab parse logs
    Print one table:    cpulab parse logs --table stream
    Store them all:     cpulab parse logs -o parsed --format parquet
    """
    from cpulab.cli import arguments, summary
    from cpulab.data.names.layout import Layout
    from cpulab.data.store import folder, parts
    from cpulab_parsers import SCHEMAS

    template, settings = options.checked(**reading)
    is_binary_on_screen = asked_format == "parquet" and out is None and sys.stdout.isatty()
    for is_wrong, cause in (
        ("" in paths, "a PATH is empty"),
        (table not in (None, *SCHEMAS), f"--table takes one of {', '.join(SCHEMAS)}"),
        (scheduler is not None and not out, "--scheduler needs -o, where the workers write"),
        (scheduler is not None and jobs > 1, "a cluster has its own workers: leave out --jobs"),
        (is_binary_on_screen, "Parquet is binary: add -o DIR or > FILE"),
    ):
        if is_wrong:
            raise click.UsageError(cause)
    file_format = asked_format or "csv"

    with staging_area(out) if out else TemporaryDirectory(prefix="cpulab-parse-") as temporary:
        staging = Path(temporary)
        inputs, named = arguments.gather(paths, staging, settings)
        logs = {source for _, source in inputs.to_read()}
        if not logs and inputs.results.empty and not inputs.notes:
            fail(f"{', '.join(paths)}: holds no logs")
        if out:
            folder.check_inputs(
                out, folder.check_destination(out, file_format, table), inputs, named
            )
        with progress_bar() as bar:
            advance = partial(bar.advance, bar.add_task("Parsing logs", total=len(logs)))
            inputs = parts.parse_into(staging, inputs, settings, template, jobs, scheduler, advance)
        tables = parts.summaries(staging)
        summary.say_diagnostics(tables, lambda name: name if name[0] == "<" else inputs.paths[name])
        read = set(tables["runs"]["source"])
        if not read and len(logs) > 1:
            fail(f"none of the {len(logs)} logs could be read")
        if not read:
            sys.exit(1)  # the log's diagnostic has said it all
        if strict and len(tables["diagnostics"]):
            fail("nothing was written, because --strict allows no diagnostic")

        if out:
            say(Layout.of(tables).text)
            folder.publish(staging, out, inputs, file_format, table)
            say(f"Parsed {len(read)} of {len(read | logs)} logs into {out}")
        elif table or asked_format:
            _print_tables(staging, table, file_format, sorted(set(tables["runs"]["tool"])))
        else:
            say(Layout.of(tables).text)
            answer(summary.overview(tables["runs"], staging))
    if (named & logs) - read:
        sys.exit(1)


def _print_tables(staging: Path, table: str | None, file_format: str, tools: list[str]) -> None:
    """Print `table`. Without one, JSON holds every table, and the others the only tool's table."""
    from cpulab.data.store import parts

    if table is None and file_format == "json":
        parts.export_all_as_json(staging, sys.stdout.buffer)
    elif table is None and len(tools) > 1:
        advice = f"add --table ({', '.join(tools)}) or -o DIR"
        raise click.UsageError(f"--format {file_format} holds one table, so {advice}")
    else:
        parts.export(staging, table or tools[0], file_format, sys.stdout.buffer)
    sys.stdout.buffer.flush()
