"""Whole machines: their throughput, what each core gives, and what the price buys."""

from typing import Any

from cpulab.compare.comparisons import Comparison, Per, Ranking
from cpulab.report import claims, pictures, words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, phrase, tr

_PANELS = {Per.MACHINE: "Per machine", Per.CORE: "Per core", Per.PRICE: "Per unit of price"}
_COLUMNS = "setup cores price " + " ".join(f"{per} {per}_verdict" for per in Per) + " flags"
_MAX_BARS = 12
_MAX_TABLES = 6
_WHOLE_RUN = "sysbench cpu --threads=$(nproc) run; lscpu"
_INTRO = (
    "A machine's throughput, divided by the physical cores that the work could use, and by its"
    " price. Each speed-up is tested on its own."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    rankings = [
        ranking
        for ranking in analysis.main.leading
        if ranking.case.work.better == "higher" and ranking.uses_the_machine
        if ranking.ranked(Per.CORE) or ranking.ranked(Per.PRICE)
    ][:_MAX_TABLES]
    has_prices = any(ranking.ranked(Per.PRICE) for ranking in rankings)
    yield Heading("Per core and per price" if has_prices else "Per core", _INTRO)
    if not rankings:
        needs = "a run on every CPU, and lscpu or `cores` in machines.csv"
        yield Gap("Per core and per price", needs, _WHOLE_RUN)
    elif rankings[0].decisions:
        yield _figure(analysis, rankings[0])
    for position, ranking in enumerate(rankings, 1):
        title = join(", ", (analysis.heading(ranking), phrase(ranking.case.work.unit)))
        rows = [_row(analysis, entry) for entry in ranking.in_order]
        is_detail = position > 1 or len(rows) > _MAX_BARS
        yield table(f"per-core-{position}", title, rows, _COLUMNS, folded=is_detail)


def _row(analysis: LabelledAnalysis, entry: Comparison) -> dict[str, Any]:
    row = analysis.describe(entry.repeats)
    row |= {"cores": entry.divisor(Per.CORE), "price": entry.divisor(Per.PRICE)}
    for per in Per:
        row[per] = entry.repeats.median / entry.divisor(per)
        if per in entry.decisions or (entry.is_baseline and entry.divisor(per) > 0):
            verdict = words.speedup(entry, per), words.verdict(entry, per)
            row[f"{per}_verdict"] = join(" · ", verdict)
    return row


def _figure(analysis: LabelledAnalysis, ranking: Ranking) -> Plot:
    """Its title is about the price where all have one, and otherwise about the cores."""
    known = [per for per in Per if ranking.ranked(per)]
    main = [per for per in known if len(ranking.ranked(per)) == len(ranking.contenders)][-1]
    shown, lead = ranking.ranked(main)[:_MAX_BARS], ranking.lead(main)
    assert lead
    rows = [
        analysis.describe(entry.repeats)
        | {"value": entry.repeats.median / entry.divisor(per), "panel": phrase(_PANELS[per])}
        for per in known
        for entry in shown
    ]
    unit = phrase(ranking.case.work.unit)
    draw = chart("bars", rows, "value", label="setup", xlabel=unit, panel="panel")
    subtitle = tr("{result}: medians. Higher is better.", result=analysis.heading(ranking))
    subtitle = join(" ", (subtitle, pictures.of_all(len(shown), len(ranking.contenders))))
    source = analysis.sources(entry.repeats for entry in shown)
    return Plot("per-core", claims.leader(analysis, lead), subtitle, source, draw)
