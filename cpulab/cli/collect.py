"""`cpulab collect`: benchmark this machine, or print the script that benchmarks another."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from cpulab.cli.messages import fail
from cpulab.collect import script

Workload = StrEnum("Workload", ["mysql", "postgres", "redis"])
Part = StrEnum("Part", ["primes", "openssl", "bc", "stress-ng", "memory", "workload"])


def collect(
    quick: Annotated[
        bool, typer.Option("--quick", help="Shorter runs and fewer repeats: a minute or two.")
    ] = False,
    print_script: Annotated[
        bool, typer.Option("--print", help="Print the shell script instead of running it.")
    ] = False,
    workload: Annotated[
        list[Workload] | None,
        typer.Option(
            case_sensitive=False,
            help="Start a throwaway server and sweep its clients. Repeatable."
            " With --quick, only the primes run beside it.",
        ),
    ] = None,
    only: Annotated[
        list[Part] | None,
        typer.Option(
            case_sensitive=False, help="Run just this test, and any --workload. Repeatable."
        ),
    ] = None,
) -> None:
    """Benchmark this machine, and print one transcript.

    \b
    Here:      cpulab collect > logs/here.log
    Over ssh:  cpulab collect --print | ssh host sh > logs/host.log
    Database:  cpulab collect --workload mysql > logs/here.log
    """
    if Part.workload in (only or ()) and not workload:
        raise typer.BadParameter("name the workload with --workload", param_hint="--only workload")
    text = script(quick=quick, workloads=workload or (), only=only or ())
    if print_script:
        # As bytes, so that the script keeps its line ends when it is sent from Windows.
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    elif sys.platform != "linux":
        fail("collect measures Linux machines. Run: cpulab collect --print | ssh HOST sh")
    else:
        # The shell takes this process's place, so signals reach it and it cleans up.
        os.execvp("sh", ["sh", "-c", text, "cpulab-collect"])
