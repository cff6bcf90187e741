"""The `cpulab` command. A subcommand imports what it needs when it runs, for a quick --help."""

import errno
import gc
import os
import signal
import sys
import tempfile

import click

from cpulab.cli.collect import collect
from cpulab.cli.messages import fail
from cpulab.cli.parse import parse
from cpulab.cli.report import report
from cpulab.cli.study import init, reproduce
from cpulab.files.signals import unwind_on_sigterm
from cpulab.files.writing import FULL_DISK


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> None:
        """Run a subcommand, turning a user's mistake into one line and exit status 1."""
        try:
            super().invoke(context)
        except KeyboardInterrupt:
            sys.exit(128 + signal.SIGINT)
        except BrokenPipeError:
            raise  # the reader (`head`, say) has all it wants, and click leaves quietly
        except OSError as error:
            if error.strerror == os.strerror(errno.EEXIST):  # from mkdir
                error.strerror = "is a file, where a folder is needed"
            if error.errno in FULL_DISK and not error.filename:
                fail(f"no room is left for the output, or in {tempfile.gettempdir()} (TMPDIR)")
            fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except ValueError as error:
            from cpulab_parsers import LogError

            if not isinstance(error, LogError):
                raise
            fail(str(error))


@click.group(
    cls=_Commands,
    commands=[collect, report, parse, reproduce, init],
    context_settings={"max_content_width": 100, "show_default": True},
)
@click.version_option(package_name="cpulab", message="cpulab %(version)s")
def app() -> None:
    """From raw CPU benchmark logs to tidy tables, fitted models and figures."""


for command in app.commands.values():  # or click cuts each summary to fit one line
    command.short_help = str(command.help).partition("\n")[0]


def main() -> None:
    unwind_on_sigterm()
    gc.set_threshold(100_000)  # a command keeps most of what it makes, so collect seldom
    app()
