"""What the commands tell a person: messages on standard error, and results on standard output."""

import re
import sys
from typing import NoReturn

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a message, which may quote a log, without letting it steer the terminal."""
    print(_CONTROL.sub("?", message), file=sys.stderr, flush=True)


def answer(text: str) -> None:
    """Print a command's result, which may quote a log, on standard output."""
    sys.stdout.buffer.write(_CONTROL.sub("?", text.rstrip("\n") + "\n").encode(errors="replace"))
    sys.stdout.flush()


def fail(message: str) -> NoReturn:
    """Stop because of bad input."""
    say(f"cpulab: {message}")
    raise typer.Exit(1)


def progress_bar() -> Progress:
    """A bar that shows on a terminal and stays out of pipes and CI logs."""
    console = Console(stderr=True)
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
