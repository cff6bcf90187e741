"""`cpulab report`: a folder of logs to a page, a workbook, figures and tables."""

import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cpulab.cli.messages import fail, say
from cpulab.cli.options import DecimalMark, Encoding, MaxBytes, Strict, reading_options

if TYPE_CHECKING:
    from cpulab.data.dataset import Dataset

_DIAGNOSTICS_A_FILE = 3


def report(
    logs: Annotated[
        str, typer.Argument(metavar="DIR", help="A folder of logs, one log, or a parsed folder.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="Write the report into this folder.")
    ] = Path("out"),
    baseline: Annotated[
        str | None,
        typer.Option(metavar="MACHINE[:CONFIG]", help="What the others are compared with."),
    ] = None,
    with_study: Annotated[
        bool, typer.Option("--with-study", help="Set the bundled study's results beside yours.")
    ] = False,
    strict: Strict = False,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    max_bytes: MaxBytes = None,
) -> None:
    """Compare machines in a page, a workbook, figures and tables.

    \b
    Machines:          cpulab report logs --baseline old-server
    Before and after:  cpulab report logs --baseline db1:before
    """
    if not logs:
        raise typer.BadParameter("the path is empty", param_hint="DIR")
    options = reading_options(decimal, encoding, max_bytes)
    if out.exists() and not out.is_dir():
        fail(f"{out}: is a file, and the report needs a folder")

    from cpulab.data.loading import load

    data = load(
        logs,
        strict=strict,
        decimal=options.decimal,
        encoding=options.encoding,
        max_bytes=options.max_bytes,
    )
    _say_diagnostics(data, Path(logs))
    if data["runs"].empty:
        fail(f"{logs}: holds no logs")

    import matplotlib

    matplotlib.use("Agg")
    from cpulab.report import Report

    with warnings.catch_warnings(record=True) as caught:
        page = Report(data, baseline, with_study=with_study).write(out)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"cpulab: {message}")
    say(f"Wrote {page}, with report.xlsx, figures/ and tables/ beside it")


def _say_diagnostics(data: "Dataset", logs: Path) -> None:
    from cpulab.report.facts import diagnostics_of, unmeasured_machines

    root = logs if logs.is_dir() else logs.parent
    seen: Counter[str] = Counter()
    for row in diagnostics_of(data).itertuples():
        seen[row.source] += 1
        if seen[row.source] <= _DIAGNOSTICS_A_FILE:
            say(f"{root / row.where}: {row.severity}: {row.message}")
    if hidden := sum(max(count - _DIAGNOSTICS_A_FILE, 0) for count in seen.values()):
        say(f"... and {hidden} more, which the report lists")
    if unmeasured := unmeasured_machines(data):
        say(f"cpulab: {unmeasured}")
