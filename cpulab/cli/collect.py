"""`cpulab collect`: benchmark this machine, or print the script that benchmarks another."""

import os
import sys

import click

from cpulab.cli.messages import fail
from cpulab.collect import script

_WORKLOADS = click.Choice(["mysql", "postgres", "redis"], case_sensitive=False)
_TESTS = click.Choice(
    ["primes", "openssl", "bc", "stress-ng", "memory", "workload"], case_sensitive=False
)


@click.command()
@click.option("--quick", is_flag=True, help="Shorter runs and fewer repeats: a minute or two.")
@click.option("--print", "only_print", is_flag=True, help="Print the script instead of running it.")
@click.option(
    "--workload",
    type=_WORKLOADS,
    multiple=True,
    help="Start a throwaway server and sweep its clients. Repeatable."
    " With --quick, only the primes run beside it.",
)
@click.option(
    "--only", type=_TESTS, multiple=True, help="Run just this test, and any --workload. Repeatable."
)
def collect(quick: bool, only_print: bool, workload: list[str], only: list[str]) -> None:
    """Benchmark this machine, and print one transcript.

    \b
    Here:      cpulab collect > logs/here.log
    Over ssh:  cpulab collect --print | ssh host sh > logs/host.log
    Database:  cpulab collect --workload mysql > logs/here.log
    """
    if "workload" in only and not workload:
        raise click.UsageError("--only workload needs a --workload")
    text = script(quick=quick, workloads=workload, only=only)
    if only_print:
        click.echo(text.encode(), nl=False)  # bytes keep their line ends when sent from Windows
    elif sys.platform != "linux":
        fail("collect measures Linux machines. Run: cpulab collect --print | ssh HOST sh")
    else:
        # The shell takes this process's place, so signals reach it and it cleans up.
        os.execvp("sh", ["sh", "-c", text, "cpulab-collect"])
