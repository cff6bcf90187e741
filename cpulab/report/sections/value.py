"""Whole machines: their throughput, what each core gives, and what the price buys."""

from typing import Any

from cpulab.compare.comparisons import Comparison, Per, Ranking
from cpulab.report import claims, pictures, words
from cpulab.report.blocks import Gap, Plot, Section, chart, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.sections.comparison import in_order
from cpulab.text import join, tr
from cpulab.text.language import phrase

_PANELS = {Per.MACHINE: "Per machine", Per.CORE: "Per core", Per.PRICE: "Per unit of price"}
_COLUMNS = "setup cores price median machine_verdict per_core core_verdict per_price price_verdict"
_MAX_BARS = 12
_MAX_TABLES = 6
_WHOLE_RUN = "sysbench cpu --threads=$(nproc) run; lscpu"


def build(analysis: LabelledAnalysis) -> Section:
    rankings = [
        ranking
        for ranking in analysis.main.leading
        if ranking.case.work.better == "higher" and ranking.uses_the_machine
        if ranking.ranked(Per.CORE) or ranking.ranked(Per.PRICE)
    ][:_MAX_TABLES]
    has_prices = any(ranking.ranked(Per.PRICE) for ranking in rankings)
    section = Section("Per core and per price" if has_prices else "Per core")
    if not rankings:
        needs = "a run on every CPU, and lscpu or `cores` in machines.csv"
        section.gaps = [Gap("Per core and per price", needs, _WHOLE_RUN)]
        return section
    section.intro = tr(
        "A machine's throughput, divided by the physical cores that the work could use, and by its"
        " price. Each speed-up is tested on its own."
    )
    for position, ranking in enumerate(rankings, 1):
        if position == 1 and ranking.is_compared:
            section.blocks.append(_figure(analysis, ranking))
        title = join(", ", (analysis.title(ranking), phrase(ranking.case.work.unit)))
        rows = [_row(analysis, own) for own in in_order(ranking)]
        is_detail = position > 1 or len(rows) > _MAX_BARS
        options: dict[str, Any] = {"folded": is_detail, "median": "Per machine"}
        section.blocks.append(
            table(f"per-core-{position}", title, rows, f"{_COLUMNS} flags", **options)
        )
    return section


def _row(analysis: LabelledAnalysis, own: Comparison) -> dict[str, Any]:
    found = analysis.describe(own.repeats)
    found |= {"cores": own.divisor(Per.CORE), "price": own.divisor(Per.PRICE)}
    for per, name in zip(Per, ("machine", "core", "price"), strict=True):
        found[f"per_{name}"] = own.repeats.median / own.divisor(per)
        if per in own.decisions:
            found[f"{name}_verdict"] = join(
                " · ", (words.speedup(own, per), words.verdict(own, per))
            )
        elif own.base is own and own.divisor(per) > 0:
            found[f"{name}_verdict"] = words.verdict(own)
    return found


def _figure(analysis: LabelledAnalysis, ranking: Ranking) -> Plot:
    """Its title is about the price where all have one, and otherwise about the cores."""
    known = [per for per in Per if ranking.ranked(per)]
    main = [per for per in known if len(ranking.ranked(per)) == len(ranking.contenders)][-1]
    shown, lead = ranking.ranked(main)[:_MAX_BARS], ranking.lead(main)
    assert lead
    rows = [
        analysis.describe(own.repeats)
        | {"value": own.repeats.median / own.divisor(per), "panel": phrase(_PANELS[per])}
        for per in known
        for own in shown
    ]
    unit = phrase(ranking.case.work.unit)
    draw = chart("bars", rows, "value", label="setup", xlabel=unit, panel="panel")
    subtitle = tr("{result}: medians. Higher is better.", result=analysis.title(ranking))
    subtitle = join(" ", (subtitle, pictures.of_all(len(shown), len(ranking.contenders))))
    source = analysis.sources(own.repeats for own in shown)
    return Plot("per-core", claims.leader(analysis, lead), subtitle, source, draw)
