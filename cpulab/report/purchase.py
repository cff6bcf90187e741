"""A purchase in words, and as the figure of the first screen."""

from collections.abc import Iterator
from typing import Any

from cpulab.compare import wording
from cpulab.compare.comparisons import Per, Ranking
from cpulab.compare.decision import Outcome
from cpulab.compare.sizing import Doubt, Purchase, Size
from cpulab.report import claims, words
from cpulab.report.blocks import Plot, chart
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import Cited
from cpulab.text import join, numbers, phrase, tr

MAX_BARS = 10

_CANNOT_SAY = tr("These logs cannot say what to buy.")
_OF_A_POINT = "repeats threads median latency_ms rate lines where"


def sentences(analysis: LabelledAnalysis, purchase: Purchase) -> list[str]:
    """The claim, which also heads the figure, and then what qualifies it."""
    doubts = claims.doubts(analysis, purchase.doubts)
    if Doubt.UNLIKE_LATENCY in purchase.doubts:
        return [_CANNOT_SAY, _unlike_latencies(analysis, purchase)]
    if Doubt.NO_CAPACITY in purchase.doubts or not (purchase.best.point or purchase.nearest):
        return [_CANNOT_SAY, doubts[0]]
    if purchase.best.point is None:
        nearest = purchase.nearest
        assert nearest and nearest.latency
        template = "No measured point is within the limit. The nearest is {ms} ms, on {setup}."
        ms = Cited(numbers.figures(nearest.latency.ms), nearest)
        return [tr(template, ms=ms, setup=analysis.called(nearest.setup))]
    values = _values(analysis, purchase)
    parts = _claim(analysis, purchase), _against_the_rest(purchase)
    said = (join(" ", (tr(text, **values) for text in part)) for part in parts)
    return [*said, *doubts, _in_other_configs(analysis)]


def demand(analysis: LabelledAnalysis, purchase: Purchase) -> str:
    """What was asked of the servers, as a sentence."""
    asked, case = purchase.demand, purchase.ranking.case
    latency = wording.latency(purchase.ranking.sweeps.values())
    parts = (
        asked.target and words.amount(asked.target, case.work.unit),
        asked.max_latency
        and tr("{latency} within {ms:g} ms", latency=latency, ms=asked.max_latency),
        asked.headroom and tr("{percent:g}% headroom", percent=asked.headroom),
    )
    name = analysis.heading(purchase.ranking, is_placed=False)
    return tr("Asked of {name}: {needs}.", name=name, needs=join(", ", (p or None for p in parts)))


def evidence(analysis: LabelledAnalysis, purchase: Purchase) -> str | None:
    """What the choice of the first over the next rests on."""
    if not purchase.decision:
        return None
    if not purchase.level and purchase.decision.outcome is not Outcome.BETTER:
        return tr("It costs less only because servers come whole.")
    return claims.evidence(analysis, purchase.decision, purchase.per)


def row(analysis: LabelledAnalysis, size: Size) -> dict[str, Any]:
    """A set-up's columns in sizing.csv, and those of the page's table and figures."""
    cells = analysis.describe(size.point or size.sweep.points[0], size.sweep.case)
    if size.point is None:
        cells |= dict.fromkeys(_OF_A_POINT.split()) | {"note": tr("no point is within the limit")}
    elif not size.shows_capacity:
        cells["note"] = tr("this load does not show its capacity")
    return cells | size._asdict() | {"saturates": size.sweep.saturates}


def headings(analysis: LabelledAnalysis, ranking: Ranking) -> dict[str, Any]:
    """The headings of a table of servers, with their units."""
    return {
        "cost": words.qualified(tr("Cost"), [analysis.price_unit]),
        "median": words.qualified(tr("Each serves"), [phrase(ranking.case.work.unit)]),
        "latency_ms": words.qualified(wording.latency(ranking.sweeps.values()), ["ms"]),
    }


def figure(analysis: LabelledAnalysis, purchase: Purchase, title: str) -> Plot | None:
    shown, best, limit = purchase.sizes[:MAX_BARS], purchase.best, purchase.demand.max_latency
    subtitle = demand(analysis, purchase)
    if best.point is None:
        least = [size.sweep.quickest for size in shown if size.sweep.quickest]
        options = {"reference": {tr("limit: {ms:g} ms", ms=limit): limit}, "label": "setup"}
        axis = "The least latency measured (ms)"
        draw = chart("bars", map(analysis.describe, least), "latency_ms", xlabel=axis, **options)
        return Plot("answer", title, subtitle, analysis.sources(least), draw) if least else None
    rows = [row(analysis, size) for size in shown]
    for cells, size in zip(rows, shown, strict=True):
        servers = size.servers and words.count(size.servers, "server")
        cells["name"] = join(": ", (cells["setup"], servers or cells.get("note")))
    column, axis = "throughput", phrase(purchase.ranking.case.work.unit)
    if purchase.per is Per.PRICE and best.servers:
        column, axis = "cost", words.qualified(tr("Cost of the servers"), [analysis.price_unit])
    elif purchase.per is Per.PRICE and best.shows_capacity:
        column, axis = "per_price", tr("{unit} per unit of price", unit=axis)
    draw = chart("bars", rows, column, label="name", xlabel=axis)
    return Plot("answer", title, subtitle, analysis.sources(size.point for size in shown), draw)


def _in_other_configs(analysis: LabelledAnalysis) -> str:
    others = []
    for best in (purchase.best for purchase in analysis.purchases[1:]):
        if best.point:
            takes = (
                words.count(best.servers, "server") if best.servers else words.median(best.point)
            )
            others.append(join(": ", (analysis.called(best.setup), takes)))
    template = "In other configs, the first choice is {others}."
    return tr(template, others=join("; ", others[:3])) if others else ""


def _claim(analysis: LabelledAnalysis, purchase: Purchase) -> Iterator[str]:
    """The templates that say what the best set-up takes, and whether to buy it."""
    is_priced, is_counted = purchase.per is Per.PRICE, bool(purchase.best.servers)
    if len(purchase.sizes) > 1 and is_priced and purchase.is_sure:
        if analysis.answer.exception:
            counted = "For {name}, buy {best}: {servers}, for {cost}."
            yield counted if is_counted else "For {name}, buy {best}."
        else:
            yield "Buy {best}: {servers}, for {cost}." if is_counted else "Buy {best}."
        return
    if len(purchase.sizes) > 1 and (is_priced or Doubt.NO_PRICE in purchase.doubts):
        yield "There is no sure buy."
    if not is_counted:
        yield "{best} can serve {value}."
    else:
        yield "{best} takes {servers}, for {cost}." if is_priced else "{best} takes {servers}."


def _against_the_rest(purchase: Purchase) -> Iterator[str]:
    best, rival = purchase.best, purchase.rival
    if rival is None:
        if len(purchase.sizes) > 1:
            yield "No other set-up has a measured point within the limit."
    elif purchase.per is not Per.PRICE:
        yield "{rival} takes {rival_servers}." if best.servers else "{rival} can serve {other}."
        if purchase.level:
            yield "There is no clear difference between them."
    elif purchase.level:
        yield "{level} may do as well for the money."
    elif not best.servers:
        yield "For its price, it gives {gain} more than the next choice, {rival}."
    elif round(rival.cost - best.cost, 9):
        yield "That is {saving} less than the next choice, {rival}."
    else:
        yield "{rival} costs the same, and carries less."
    if best.is_tight and Doubt.ON_THE_EDGE not in purchase.doubts:
        yield "By its worst trial, {best} takes {worst_servers}."


def _values(analysis: LabelledAnalysis, purchase: Purchase) -> dict[str, object]:
    best, rival = purchase.best, purchase.rival or purchase.best
    assert best.point and rival.point

    def servers(count: int | None, size: Size) -> str | None:
        assert size.point
        template = "{n} server" if count == 1 else "{n} servers"
        return tr(template, n=Cited(f"{count:,}", size.point)) if count else None

    values: dict[str, object] = {
        "best": analysis.called(best.setup),
        "rival": analysis.called(rival.setup),
        "level": analysis.labels(size.setup for size in purchase.level),
        "name": words.benchmark(purchase.ranking.case),
        "value": words.median(best.point),
        "other": words.median(rival.point),
        "servers": servers(best.servers, best),
        "worst_servers": servers(best.servers_at_worst, best),
        "rival_servers": servers(rival.servers, rival),
    }
    if purchase.per is Per.PRICE:
        both = best.point, rival.point
        values["gain"] = Cited(numbers.percent(best.per_price / rival.per_price - 1), *both)
        if best.servers:
            cost = analysis.money(best.cost, best.point)
            values["cost"] = cost if analysis.price_unit else tr("{cost} in all", cost=cost)
            values["saving"] = Cited(numbers.percent(1 - best.cost / rival.cost), *both)
    return values


def _unlike_latencies(analysis: LabelledAnalysis, purchase: Purchase) -> str:
    of_each = {wording.latency([s.sweep]): s.setup for s in purchase.sizes if s.sweep.statistics}
    parts = (
        tr("{latency} on {setup}", latency=k, setup=analysis.called(s)) for k, s in of_each.items()
    )
    template = "One limit cannot apply to the {latencies}. Have each print the same percentile."
    return tr(template, latencies=words.series(parts))
