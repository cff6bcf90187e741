"""The options that several commands have."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from cpulab.data.names.templates import Template
    from cpulab_parsers import Options

names = click.option(
    "--names",
    metavar="TEMPLATE",
    help="What the parts of a log's path mean, as in '{machine}_{config}_run{repeat}.log'."
    " Other fields: {benchmark}, {threads}, {date}, and * for a part to ignore.",
)
strict = click.option(
    "--strict", is_flag=True, help="Fail, and write nothing, if there is any diagnostic."
)
decimal = click.option(
    "--decimal", metavar=".|,", help="The decimal mark, where a log leaves it in doubt."
)
encoding = click.option("--encoding", metavar="NAME", help="The logs' encoding, such as big5.")
max_bytes = click.option(
    "--max-bytes", metavar="SIZE", help="How far a compressed log or pipe may grow.  [default: 1G]"
)
out = click.option(
    "--out", "-o", type=Path, default="out", metavar="DIR", help="The folder to write."
)
style = click.option(
    "--style",
    type=click.Choice(["paper", "slides", "dark"]),
    default="paper",
    help="Of the figures.",
)
lang = click.option(
    "--lang",
    type=click.Choice(["en", "zh"]),
    default="en",
    help="The language of the outputs; zh is translated by a model.",
)


def checked(
    names: str | None, decimal: str | None, encoding: str | None, max_bytes: str | None = None
) -> tuple["Template | None", "Options"]:
    """The options for reading logs, as the library takes them. A wrong one is bad usage."""
    from cpulab.data.names.templates import Template
    from cpulab_parsers import Options, numbers

    limit = Options.max_bytes if max_bytes is None else numbers.size_in_bytes(max_bytes.lower())
    if limit is None:
        raise click.UsageError("--max-bytes takes a size such as 500M or 4G")
    try:
        return None if names is None else Template(names), Options(decimal, encoding, int(limit))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
