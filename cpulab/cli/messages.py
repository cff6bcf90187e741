"""What the commands tell a person: messages on standard error, and results on standard output."""

import re
import sys
from typing import NoReturn

import click
from rich.console import Console
from rich.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(message: str) -> None:
    """Print a message, which may quote a log, without letting it steer the terminal."""
    print(_CONTROL.sub("?", message), file=sys.stderr, flush=True)


def answer(text: str) -> None:
    """Print a command's result, which may quote a log, on standard output."""
    click.echo(_CONTROL.sub("?", text.rstrip("\n")).encode(errors="replace"))


def fail(message: str) -> NoReturn:
    """Stop because of bad input."""
    say(f"cpulab: {message}")
    sys.exit(1)


def progress_bar() -> Progress:
    """A bar that shows on a terminal and stays out of pipes and CI logs."""
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)
