"""`cpulab collect`: benchmark this machine, or print the script that benchmarks another."""

import os
import sys
from typing import Annotated

import typer

from cpulab.cli.messages import fail
from cpulab.collect import script


def collect(
    quick: Annotated[
        bool, typer.Option("--quick", help="Shorter runs and fewer repeats: about a minute.")
    ] = False,
    print_script: Annotated[
        bool, typer.Option("--print", help="Print the shell script instead of running it.")
    ] = False,
) -> None:
    """Benchmark this machine, and print one transcript.

    \b
    Here:      cpulab collect > logs/here.log
    Over ssh:  cpulab collect --print | ssh host sh > logs/host.log
    """
    text = script(quick=quick)
    if print_script:
        # As bytes, so that the script keeps its line ends when it is sent from Windows.
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    elif sys.platform != "linux":
        fail("collect measures Linux machines. Run: cpulab collect --print | ssh HOST sh")
    else:
        # The shell takes this process's place, so signals reach it and it cleans up.
        os.execvp("sh", ["sh", "-c", text, "cpulab-collect"])
