"""The options that several commands have."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from cpulab.data.names.templates import Template
    from cpulab_parsers import Options


def size(text: str) -> int:
    """The bytes in a size as people type it."""
    from cpulab_parsers import numbers

    if not (in_bytes := numbers.size_in_bytes(text.lower())):
        raise click.BadParameter("give a size such as 500M or 4G")
    return int(in_bytes)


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
    "--max-bytes", type=size, default="1G", help="How far a compressed log or a pipe may expand."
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


def checked(names: str | None, **options: Any) -> tuple["Template | None", "Options"]:
    """The options for reading logs, as the library takes them. A wrong one is bad usage."""
    from cpulab.data.names.templates import Template
    from cpulab_parsers import Options

    try:
        return None if names is None else Template(names), Options(**options)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
