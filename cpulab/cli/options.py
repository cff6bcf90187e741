"""The options that every command which reads logs has."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cpulab_parsers import Options


def _checked_template(text: str | None) -> str | None:
    if text is not None:
        from cpulab.data.names.templates import Template

        try:
            Template(text)
        except ValueError as error:
            raise typer.BadParameter(str(error).removeprefix("--names ")) from None
    return text


Names = Annotated[
    str | None,
    typer.Option(
        metavar="TEMPLATE",
        callback=_checked_template,
        help="What the parts of a log's path mean, as in '{machine}_{config}_run{repeat}.log'."
        " Other fields: {benchmark}, {threads}, {date}, and * for a part to ignore.",
    ),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Fail, and write nothing, if there is any diagnostic.")
]
DecimalMark = Annotated[
    str | None,
    typer.Option(metavar=".|,", help="The decimal mark, where a log leaves it in doubt."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The logs' encoding, such as big5.")
]
MaxBytes = Annotated[
    str | None,
    typer.Option(
        metavar="SIZE", help="How far a compressed log or a pipe may expand.  [default: 1G]"
    ),
]


def reading_options(decimal: str | None, encoding: str | None, max_bytes: str | None) -> "Options":
    from cpulab_parsers import Options, numbers

    limit = Options().max_bytes if max_bytes is None else numbers.size_in_bytes(max_bytes.lower())
    if limit is None:
        raise typer.BadParameter("give a size such as 500M or 4G", param_hint="--max-bytes")
    try:
        return Options(decimal=decimal, encoding=encoding, max_bytes=int(limit))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
