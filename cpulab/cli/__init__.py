"""The `cpulab` command. A subcommand imports what it needs when it runs, for a quick --help."""

import errno
import gc
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from cpulab.cli.collect import collect
from cpulab.cli.messages import say
from cpulab.cli.parse import parse
from cpulab.cli.report import report
from cpulab.cli.study import init, reproduce
from cpulab.files.signals import unwind_on_sigterm

app = typer.Typer(
    help="From raw CPU benchmark logs to tidy tables, fitted models and figures.",
    add_completion=False,
    context_settings={"max_content_width": 100},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (collect, report, parse, reproduce, init):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print("cpulab", version("cpulab"))
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a subcommand, turning a user's mistake into one line and exit status 1."""
    unwind_on_sigterm()
    gc.set_threshold(100_000)  # a command keeps most of what it makes, so collect seldom
    try:
        app()
    except BrokenPipeError:
        # The reader (`head`, say) has all it wants; keep Python from complaining at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        if error.strerror == os.strerror(errno.EEXIST):  # from mkdir
            error.strerror = "is a file, where a folder is needed"
        say(f"cpulab: {error.filename}: {error.strerror}" if error.filename else f"cpulab: {error}")
        sys.exit(1)
    except ValueError as error:
        from cpulab_parsers import LogError

        if not isinstance(error, LogError):
            raise
        say(f"cpulab: {error}")
        sys.exit(1)
