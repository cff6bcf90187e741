"""`cpulab report`: a folder of logs to a page, a workbook, figures and tables."""

import os
import re
import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from cpulab.cli.messages import answer, fail, say
from cpulab.cli.options import DecimalMark, Encoding, MaxBytes, Names, Strict, reading_options

_WORSE = 3  # the exit status of --fail-on
_NUMBER = r"(\d{1,3}(?:[,_]\d{3})+|\d*\.?\d+(?:e[+-]?\d{1,2})?) ?"


def _positive(text: str) -> float:
    """A number as people type it: 5, 5ms, 1,000,000, 250k or 1.5M."""
    match = re.fullmatch(_NUMBER + "(k|K|M|ms)?", text.strip())
    # 1,500 might be one and a half, and 0,500 surely is a half.
    if (
        not match
        or re.fullmatch(r"\d{1,3},\d{3}", match[1])
        or not float(match[1].replace(",", ""))
    ):
        raise typer.BadParameter(f"{text!r} is not a number above 0, written like 1500 or 2.5")
    return float(match[1].replace(",", "")) * {"k": 1e3, "K": 1e3, "M": 1e6}.get(match[2], 1)


def _percent(text: str) -> float:
    match = re.fullmatch(r"(\d{1,2}(?:\.\d+)?|\.\d+) ?%?", text.strip())
    if not match:
        raise typer.BadParameter(f"{text!r} is not a percentage from 0 to under 100, such as 30")
    return float(match[1])


def report(
    logs: Annotated[
        str, typer.Argument(metavar="DIR", help="A folder of logs, one log, or a parsed folder.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="DIR", help="Write the report into this folder.")
    ] = Path("out"),
    baseline: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="MACHINE, MACHINE:CONFIG or CONFIG to compare with."),
    ] = None,
    focus: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT[=WEIGHT]", help="A benchmark that matters, by name; repeatable."
        ),
    ] = None,
    max_latency: Annotated[
        float | None,
        typer.Option(metavar="MS", parser=_positive, help="Count a sweep only up to this latency."),
    ] = None,
    target: Annotated[
        float | None,
        typer.Option(
            metavar="RATE", parser=_positive, help="The load to serve, in the sweep's unit."
        ),
    ] = None,
    headroom: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=_percent,
            help="The share of each server to leave free.  [default: 0]",
        ),
    ] = None,
    min_effect: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=_percent,
            help="The smallest difference that matters.  [default: 2]",
        ),
    ] = None,
    noise: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT",
            parser=_percent,
            help="The day-to-day noise to assume where the logs cannot show it.  [default: 5]",
        ),
    ] = None,
    summary: Annotated[
        bool, typer.Option("--summary", help="Print summary.md, and write no file.")
    ] = False,
    fail_on: Annotated[
        Literal["worse"] | None,
        typer.Option(help="Exit 3 if a focused result, or any, is worse or cannot be tested."),
    ] = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    lang: Annotated[
        Literal["en", "zh"], typer.Option(help="Of the answer, figures and tables.")
    ] = "en",
    style: Annotated[
        Literal["paper", "slides", "dark"], typer.Option(help="Of the figures.")
    ] = "paper",
    with_study: Annotated[
        bool, typer.Option("--with-study", help="Set the bundled study's results beside yours.")
    ] = False,
    names: Names = None,
    strict: Strict = False,
    decimal: DecimalMark = None,
    encoding: Encoding = None,
    max_bytes: MaxBytes = None,
) -> None:
    """Say which machine to choose, in a page, a workbook, figures and tables.

    \b
    Machines:          cpulab report logs --baseline old-server
    Before and after:  cpulab report logs --baseline db1:before --fail-on worse
    How many to buy:   cpulab report logs --max-latency 5 --target 1000000 --headroom 30
    """
    if not logs:
        raise typer.BadParameter("the path is empty", param_hint="DIR")
    options = reading_options(decimal, encoding, max_bytes)
    if headroom and target is None:
        raise typer.BadParameter("it needs a --target to be kept above", param_hint="--headroom")
    if out.exists() and not out.is_dir() and not summary:
        fail(f"{out}: is a file, and the report needs a folder")

    from cpulab.cli.summary import load_aloud

    data = load_aloud(logs, names, strict, options)
    os.environ["MPLBACKEND"] = "Agg"
    from cpulab.compare.options import MIN_EFFECT_PCT, NOISE_PCT
    from cpulab.report import Report
    from cpulab.report.sections.warnings import unmeasured_machines

    if unmeasured := unmeasured_machines(data):
        say(f"cpulab: {unmeasured}")
    reading = {"--names": names, "--decimal": decimal, "--encoding": encoding}
    with warnings.catch_warnings(record=True) as caught:
        document = Report(
            data,
            baseline,
            with_study=with_study,
            focus=focus,
            max_latency=max_latency,
            target=target,
            headroom=headroom or 0,
            min_effect=MIN_EFFECT_PCT if min_effect is None else min_effect,
            noise=NOISE_PCT if noise is None else noise,
            fail_on=fail_on,
            title=title,
            lang=lang,
            style=style,
            logs=[logs, *(word for pair in reading.items() if pair[1] for word in map(str, pair))],
        )
        page = None if summary else document.write(out)
        answer(document.summary() if summary else document.answer)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"cpulab: {message}")
    if page:
        say(f"Wrote {page}, with summary.md, report.xlsx, figures/ and tables/ beside it")
    for failure in document.failures:
        say(f"cpulab: {failure}")
    if document.failures:
        raise typer.Exit(_WORSE)
