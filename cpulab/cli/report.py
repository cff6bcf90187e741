"""`cpulab report`: a folder of logs to a page, a workbook, figures and tables."""

import os
import re
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import click

from cpulab.cli import options
from cpulab.cli.messages import answer, fail, say
from cpulab.defaults import MIN_EFFECT_PCT, NOISE_PCT

_WORSE = 3  # the exit status of --fail-on
# One comma is refused: 1,500 might be one and a half, and 0,500 surely is a half.
_NUMBER = r"(?!\d+,\d+\D*$)(\d{1,3}(?:[,_]\d{3})+|\d*\.?\d+(?:e[+-]?\d{1,2})?) ?(k|K|M|ms)?"


def _positive(text: str) -> float:
    """A number as people type it: 5, 5ms, 1,000,000, 250k or 1.5M."""
    match = re.fullmatch(_NUMBER, text.strip())
    if not match or not (number := float(match[1].replace(",", ""))):
        raise click.BadParameter(f"{text!r} is not a number above 0, written like 1500 or 2.5")
    return number * {"k": 1e3, "K": 1e3, "M": 1e6}.get(match[2], 1)


def _percent(text: str | float) -> float:
    match = re.fullmatch(r"(\d{1,2}(?:\.\d+)?|\.\d+) ?%?", str(text).strip())
    if not match:
        raise click.BadParameter(f"{text!r} is not a percentage from 0 to under 100, such as 30")
    return float(match[1])


_amount = partial(click.option, type=_positive)
_percentage = partial(click.option, type=_percent, metavar="PERCENT")


@click.command()
@click.argument("logs")
@options.out
@click.option("--baseline", help="The MACHINE, MACHINE:CONFIG or CONFIG to compare with.")
@click.option(
    "--focus", multiple=True, metavar="TEXT[=WEIGHT]", help="A benchmark that matters. Repeatable."
)
@_amount("--max-latency", metavar="MS", help="Count a sweep only up to this latency.")
@_amount("--target", metavar="RATE", help="The load to serve, in the sweep's unit.")
@_percentage("--headroom", default=0, help="The share of each server to leave free.")
@_percentage("--min-effect", default=MIN_EFFECT_PCT, help="The smallest difference that matters.")
@_percentage(
    "--noise", default=NOISE_PCT, help="The day-to-day noise to assume where logs cannot show it."
)
@click.option("--summary", is_flag=True, help="Print summary.md, and write no file.")
@click.option(
    "--fail-on",
    type=click.Choice(["worse"]),
    help="Exit 3 if a focused result, or any, is worse or cannot be tested.",
)
@click.option("--title", help="The page's heading.")
@options.lang
@options.style
@click.option("--with-study", is_flag=True, help="Set the bundled study's results beside yours.")
@options.names
@options.strict
@options.decimal
@options.encoding
@options.max_bytes
def report(logs: str, out: Path, summary: bool, strict: bool, max_bytes: int, **asked: Any) -> None:
    """Say which machine to choose, in a page, a workbook, figures and tables.

    LOGS is a folder of logs, one log, or a parsed folder.

    \b
    Machines:          cpulab report logs --baseline old-server
    Before and after:  cpulab report logs --baseline db1:before --fail-on worse
    How many to buy:   cpulab report logs --max-latency 5 --target 1000000 --headroom 30
    """
    if not logs:
        raise click.UsageError("LOGS is empty")
    if asked["headroom"] and asked["target"] is None:
        raise click.UsageError("--headroom needs a --target to be kept above")
    if out.exists() and not out.is_dir() and not summary:
        fail(f"{out}: is a file, and the report needs a folder")

    from cpulab.cli.summary import load_aloud

    reading = {name: asked.pop(name) for name in ("names", "decimal", "encoding")}
    data = load_aloud(logs, strict, max_bytes=max_bytes, **reading)
    os.environ["MPLBACKEND"] = "Agg"
    from cpulab.report import Report
    from cpulab.report.sections.warnings import unmeasured_machines

    if unmeasured := unmeasured_machines(data):
        say(f"cpulab: {unmeasured}")
    typed = [word for name, value in reading.items() if value for word in (f"--{name}", value)]
    with warnings.catch_warnings(record=True) as caught:
        document = Report(data, logs=[logs, *typed], **asked)
        page = None if summary else document.write(out)
        answer(document.summary() if summary else document.answer)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"cpulab: {message}")
    if page:
        say(f"Wrote {page}, with summary.md, report.xlsx, figures/ and tables/ beside it")
    for failure in document.failures:
        say(f"cpulab: {failure}")
    if document.failures:
        sys.exit(_WORSE)
