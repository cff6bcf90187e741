"""A purchase in words, and as the figure of the first screen."""

from collections.abc import Iterator
from typing import Any

from cpulab.compare import wording
from cpulab.compare.comparisons import Per
from cpulab.compare.decision import Outcome
from cpulab.compare.sizing import Doubt, Purchase, Size
from cpulab.report import claims, words
from cpulab.report.blocks import Plot, chart
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import Cited
from cpulab.text import join, numbers, tr
from cpulab.text.language import phrase

MAX_BARS = 10


def sentences(analysis: LabelledAnalysis, found: Purchase) -> list[str]:
    doubts = claims.doubts(analysis, found.doubts)
    if Doubt.UNLIKE_LATENCY in found.doubts:
        return [_unlike_latencies(analysis, found)]
    if Doubt.NO_CAPACITY in found.doubts or not any(
        s.sweep.statistics or s.point for s in found.sizes
    ):
        return [join(" ", (tr("These logs cannot say what to buy."), doubts[0]))]
    if found.best.point is None:
        nearest = found.nearest
        assert nearest and nearest.latency
        template = "No measured point is within the limit. The nearest is {ms} ms, on {setup}."
        ms = Cited(numbers.figures(nearest.latency.ms), nearest)
        return [tr(template, ms=ms, setup=analysis.called(nearest.setup))]
    values = _values(analysis, found)
    claim, rest = _claim(analysis, found), _against_the_rest(found)
    return [
        *(join(" ", (tr(text, **values) for text in part)) for part in (claim, rest)),
        *doubts,
        *_in_other_configs(analysis),
    ]


def title(analysis: LabelledAnalysis, found: Purchase) -> str:
    """The claim of a purchase in a few words, for a figure."""
    best = found.best
    if best.point is None or found.doubts.keys() & {Doubt.UNLIKE_LATENCY, Doubt.NO_CAPACITY}:
        return tr("These logs cannot say what to buy")
    if len(found.sizes) == 1:
        template = "What it takes with {best}"
    elif not found.is_sure:
        template = "{best} comes first, but not surely"
    elif found.per is Per.MACHINE:
        template = "{best} serves the most"
    else:
        template = (
            "{best} costs the least" if best.servers else "{best} gives the most for its price"
        )
    return tr(template, best=analysis.called(best.setup))


def demand(analysis: LabelledAnalysis, found: Purchase) -> str:
    """What was asked of the servers, as a sentence."""
    asked, case = found.demand, found.ranking.case
    latency = wording.latency(found.ranking.sweeps.values())
    parts = (
        asked.target and words.amount(asked.target, case.work.unit),
        asked.max_latency
        and tr("{latency} within {ms:g} ms", latency=latency, ms=asked.max_latency),
        asked.headroom and tr("{percent:g}% headroom", percent=asked.headroom),
    )
    name = words.qualified(words.benchmark(case), analysis.details(found.ranking))
    needs = join(", ", (part or None for part in parts))
    return (
        tr("Asked of {name}: {needs}.", name=name, needs=needs) if needs else claims.sentence(name)
    )


def evidence(analysis: LabelledAnalysis, found: Purchase) -> str | None:
    """What the choice of the first over the next rests on."""
    if not (found.best.point and found.decision):
        return None
    if not found.level and found.decision.outcome is not Outcome.BETTER:
        return tr("It costs less only because servers come whole.")
    return claims.evidence(analysis, found.best.point, found.decision, found.per)


def row(analysis: LabelledAnalysis, size: Size) -> dict[str, Any]:
    """A set-up's columns in sizing.csv, and those of the page's table and figures."""
    point = size.point or size.sweep.points[0]
    found = analysis.describe(point) | {"lines": wording.lines(point)}
    if size.point is None:
        found |= dict.fromkeys(
            ("repeats", "threads", "median", "latency_ms", "rate", "lines", "where")
        )
        found["note"] = tr("no point is within the limit")
    elif not size.shows_capacity:
        found["note"] = tr("this load does not show its capacity")
    figures = (
        "throughput",
        "servers",
        "servers_at_worst",
        "cost",
        "per_price",
        "price",
        "shows_capacity",
    )
    return (
        found
        | {name: getattr(size, name) for name in figures}
        | {
            "saturates": size.sweep.saturates,
            "parameters": wording.SEPARATOR.join(wording.parameters(size.sweep.case)),
        }
    )


def figure(analysis: LabelledAnalysis, found: Purchase) -> Plot | None:
    shown, best, limit = found.sizes[:MAX_BARS], found.best, found.demand.max_latency
    subtitle, source = demand(analysis, found), analysis.sources(s.sweep.peak for s in shown)
    if best.point is None:
        least = [size.sweep.quickest for size in shown if size.sweep.quickest]
        options = {"reference": {tr("limit: {ms:g} ms", ms=limit): limit}, "label": "setup"}
        axis = "The least latency measured (ms)"
        draw = chart("bars", map(analysis.describe, least), "latency_ms", xlabel=axis, **options)
        heading = tr("No set-up answers within {ms:g} ms", ms=limit)
        return Plot("answer", heading, subtitle, source, draw) if least else None
    rows = [row(analysis, size) for size in shown]
    for own, size in zip(rows, shown, strict=True):
        servers = size.servers and words.count(size.servers, "server")
        own["name"] = join(": ", (own["setup"], servers or own.get("note")))
    column, axis = "throughput", phrase(found.ranking.case.work.unit)
    if found.per is Per.PRICE and best.servers:
        column, axis = "cost", words.qualified(tr("Cost of the servers"), [analysis.price_unit])
    elif found.per is Per.PRICE and best.shows_capacity:
        column, axis = "per_price", tr("{unit} per unit of price", unit=axis)
    draw = chart("bars", rows, column, label="name", xlabel=axis)
    source = analysis.sources(size.point for size in shown if size.point)
    return Plot("answer", title(analysis, found), subtitle, source, draw)


def _in_other_configs(analysis: LabelledAnalysis) -> list[str]:
    def best(found: Purchase) -> str:
        servers = found.best.servers and words.count(found.best.servers, "server")
        assert found.best.point
        return join(
            ": ", (analysis.called(found.best.setup), servers or words.median(found.best.point))
        )

    others = [best(found) for found in analysis.purchases[1:] if found.best.point]
    return (
        [tr("In other configs, the first choice is {others}.", others=join("; ", others[:3]))]
        if others
        else []
    )


def _claim(analysis: LabelledAnalysis, found: Purchase) -> Iterator[str]:
    """The templates that say what the best set-up takes, and whether to buy it."""
    is_priced, is_counted = found.per is Per.PRICE, bool(found.best.servers)
    if len(found.sizes) > 1 and is_priced and found.is_sure:
        if analysis.answer.exception:
            yield (
                "For {name}, buy {best}: {servers}, for {cost}."
                if is_counted
                else "For {name}, buy {best}."
            )
        else:
            yield "Buy {best}: {servers}, for {cost}." if is_counted else "Buy {best}."
        return
    if len(found.sizes) > 1 and (is_priced or Doubt.NO_PRICE in found.doubts):
        yield "There is no sure buy."
    if not is_counted:
        yield "{best} can serve {value}."
    else:
        yield "{best} takes {servers}, for {cost}." if is_priced else "{best} takes {servers}."


def _against_the_rest(found: Purchase) -> Iterator[str]:
    best, rival = found.best, found.rival
    if rival is None:
        if len(found.sizes) > 1:
            yield "No other set-up has a measured point within the limit."
    elif found.per is not Per.PRICE:
        yield "{rival} takes {rival_servers}." if best.servers else "{rival} can serve {other}."
        if found.level:
            yield "There is no clear difference between them."
    elif found.level:
        yield "{level} may do as well for the money."
    elif not best.servers:
        yield "For its price, it gives {gain} more than the next choice, {rival}."
    elif round(rival.cost - best.cost, 9):
        yield "That is {saving} less than the next choice, {rival}."
    else:
        yield "{rival} costs the same, and carries less."
    if best.is_tight and Doubt.ON_THE_EDGE not in found.doubts:
        yield "By its worst trial, {best} takes {worst_servers}."


def _values(analysis: LabelledAnalysis, found: Purchase) -> dict[str, object]:
    best, rival = found.best, found.rival or found.best
    assert best.point and rival.point

    def servers(count: int | None, size: Size) -> str | None:
        assert size.point
        template = "{n} server" if count == 1 else "{n} servers"
        return tr(template, n=Cited(f"{count:,}", size.point)) if count else None

    values: dict[str, object] = {
        "best": analysis.called(best.setup),
        "rival": analysis.called(rival.setup),
        "level": analysis.labels(size.setup for size in found.level),
        "name": words.benchmark(found.ranking.case),
        "value": words.median(best.point),
        "other": words.median(rival.point),
        "servers": servers(best.servers, best),
        "worst_servers": servers(best.servers_at_worst, best),
        "rival_servers": servers(rival.servers, rival),
    }
    if found.per is Per.PRICE:
        both = best.point, rival.point
        values["gain"] = Cited(numbers.percent(best.per_price / rival.per_price - 1), *both)
        if best.servers:
            cost = analysis.money(best.cost, best.point)
            values["cost"] = cost if analysis.price_unit else tr("{cost} in all", cost=cost)
            values["saving"] = Cited(numbers.percent(1 - best.cost / rival.cost), *both)
    return values


def _unlike_latencies(analysis: LabelledAnalysis, found: Purchase) -> str:
    of_each = {wording.latency([s.sweep]): s.setup for s in found.sizes if s.sweep.statistics}
    each = (
        tr("{latency} on {setup}", latency=k, setup=analysis.called(s)) for k, s in of_each.items()
    )
    template = "One limit cannot apply to the {latencies}. Have each print the same percentile."
    return tr(template, latencies=words.series(each))
