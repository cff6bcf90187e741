"""How many servers of each type a load needs, what they cost, and what would change the choice."""

from itertools import pairwise

from cpulab.compare import sizing, wording
from cpulab.compare.sizing import Purchase, Size
from cpulab.report import purchase
from cpulab.report.blocks import Gap, Heading, Parts, Plot, Table, chart, export, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.report.words import qualified
from cpulab.text import join, phrase, tr

_TIDY = """
    machine config benchmark threads throughput latency_ms servers cost per_price price unit
    latency_statistic rate parameters binding saturates flags lines shows_capacity target
    headroom_pct"""
_INTRO = (
    "Each set-up's best measured point within the latency limit. Nothing is interpolated, and the"
    " servers are taken to share the load evenly, with none to spare for a failure."
)
_LOCAL = "The collector's clients ran on the server's CPUs; with remote ones it may carry more."


def parts(analysis: LabelledAnalysis) -> Parts:
    rows = [
        purchase.row(analysis, size)
        | {"target": demand.target, "headroom_pct": demand.headroom if demand.target else None}
        for ranking, sizes in analysis.sizes.items()
        for demand in [analysis.demand_on(ranking)]
        for size in sizes
    ]
    yield export("sizing", "The best point of each sweep within the limit", rows, _TIDY)
    if (choice := analysis.purchase) is None:
        return
    if not (is_priced := any(size.price > 0 for size in choice.sizes)):
        yield Gap("Cost", "a machines.csv with the columns id and price")
    is_workload = choice.ranking.case.work.subject.is_workload
    if not (analysis.demand.is_given or (is_priced and is_workload)):
        return
    is_local = any(size.point and size.point.first.server for size in choice.sizes)
    yield Heading("Sizing", join(" ", (tr(_INTRO), tr(_LOCAL) if is_local else None)))
    yield servers(analysis, choice)
    if (rival := choice.rival) and rival.point and choice.break_even > 0:
        price, now = analysis.money(choice.break_even, rival.point), analysis.money(rival.price)
        text = "{rival} would come first at a price under {price}; its price is {now}."
        yield tr(text, rival=analysis.called(rival.setup), price=price, now=now)
    if len(changes := sizing.at_each_limit(choice)) > 1:
        yield _at_each_limit(analysis, changes)
        if all(size.price > 0 for size in choice.sizes):
            yield _against_limit(analysis, choice)


def servers(analysis: LabelledAnalysis, choice: Purchase) -> Table:
    rows = [purchase.row(analysis, size) for size in choice.sizes]
    columns = "setup servers cost median threads rate latency_ms price per_price"
    if any(size.servers != size.servers_at_worst for size in choice.sizes):
        columns += " servers_at_worst"
    title, headings = analysis.heading(choice.ranking), purchase.headings(analysis, choice.ranking)
    return table("servers", title, rows, f"{columns} flags note", folded=False, **headings)


def _at_each_limit(analysis: LabelledAnalysis, changes: dict[float, list[Size]]) -> Table:
    rows = [
        purchase.row(analysis, first)
        | {"limit_ms": limit}
        | ({"rival": analysis.label(rest[0].setup), "rival_cost": rest[0].cost} if rest else {})
        for limit, (first, *rest) in changes.items()
    ]
    measure = "servers cost" if analysis.demand.target else "median per_price"
    cost = qualified(tr("Cost"), [analysis.price_unit])
    title = "The first choice, at each latency limit where it or its size changes"
    note = "By the medians alone. Give a limit to see whether its choice is sure."
    columns = f"limit_ms setup {measure} rival rival_cost"
    return table("limits", title, rows, columns, note=note, setup="First choice", cost=cost)


def _against_limit(analysis: LabelledAnalysis, choice: Purchase) -> Plot:
    """Steps, because a looser limit helps only when it lets in another measured point."""
    sizes, limit = choice.sizes[: purchase.MAX_BARS], choice.demand.max_latency
    timed = {point: ms for size in sizes for point, ms in size.sweep.latencies.items()}
    widest, steps = 1.15 * max(limit or 0, *timed.values()), []
    for size in sizes:
        edges = sorted({*size.sweep.latencies.values()} - {0})
        for start, end in pairwise([*edges, widest]):
            if point := size.sweep.best(start):
                row = analysis.describe(point) | {"per_price": point.median / size.price}
                steps += [row | {"limit_ms": start}, row | {"limit_ms": end}]
    title = tr("What each set-up gives for its price, at each latency limit")
    draw = chart(
        "lines",
        steps,
        "limit_ms",
        "per_price",
        series="setup",
        markers=False,
        events={tr("limit: {ms:g} ms", ms=limit): limit} if limit else None,
        xlabel=tr("Limit on {latency} (ms)", latency=wording.latency(s.sweep for s in sizes)),
        ylabel=tr("{unit} per unit of price", unit=phrase(choice.ranking.case.work.unit)),
        logx=True,
    )
    subtitle = "The best measured point within each limit."
    return Plot("price-against-limit", title, subtitle, analysis.sources(timed), draw)
