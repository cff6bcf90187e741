"""How many servers of each kind a load needs, and what they cost."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import pandas as pd

from cpulab import plots
from cpulab.compare import sizing, standings
from cpulab.compare.sizing import Size
from cpulab.plots import join, tr
from cpulab.report import caveats, words
from cpulab.report.blocks import Gap, Headline, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.sections.sweeps import MAX_LINES, latency_of, point_row, title_of
from cpulab.results import Case, Repeats
from cpulab.results.servers import servers_of

_TIDY = ["machine", "config", "benchmark", "threads", "throughput", "latency_ms", "servers", "cost"]
_TIDY += ["per_price", "price", "unit", "latency_statistic", "rate", "parameters", "binding"]
_TIDY += ["saturates", "flags", "lines"]
_NONE_WITHIN = "no point is within the limit"


def build(facts: Facts) -> Section:
    section, demand = Section("Sizing"), facts.demand
    is_asked = demand.target is not None or demand.max_latency is not None
    sized = _worth_sizing(facts, is_asked)
    tidy = pd.DataFrame([_row(facts, one) for own in sized.values() for one in own], columns=_TIDY)
    tidy = tidy.astype({"threads": "Int64", "servers": "Int64"})
    section.exports.append(Table("sizing", "The best point of each sweep within the limit", tidy))
    if not sized:
        if is_asked:
            text = "Nothing is sized: no log has a throughput that used a whole machine."
            section.headline = Headline([text])
        return section

    kind, sizes = next(iter(sized.items()))
    priced = [one for one in sizes if one.price > 0]
    if not priced:
        section.gaps.append(Gap("Cost", "a machines.csv with the columns id and price"))
    if not is_asked and not (priced and kind.work.subject.is_workload):
        return section
    section.intro = (
        "Each set-up's best measured point within the latency limit. Nothing is interpolated, and"
        " the servers are taken to share the load evenly, with none to spare for a failure."
    )
    if servers_of(facts.data, (one.point.first for one in sizes if one.point)):
        section.intro += (
            " The collector's clients ran on the server's own CPUs, so a server with remote clients"
            " may carry more."
        )
    section.blocks.append(_table(facts, kind, sizes))
    if priced and all(one.sweep.has_latency for one in priced):
        section.blocks.append(_against_limit(facts, kind, priced[:MAX_LINES]))
    if is_asked:
        section.headline = _headline(facts, kind, sizes)
    return section


def _worth_sizing(facts: Facts, is_asked: bool) -> dict[Case, list[Size]]:
    """Sweeps; and for a demand, workloads at one load, or else the main whole-machine result.

    A run that was confined to some CPUs is no server's capacity where the same work had them all.
    """
    free = {kind.work for kind in facts.sizes if kind.position.cpus is None}
    return {
        kind: own
        for position, (kind, own) in enumerate(facts.sizes.items())
        if kind in facts.curves or (is_asked and (position == 0 or kind.work.subject.is_workload))
        if kind.position.cpus is None or kind.work not in free
    }


def _row(facts: Facts, one: Size) -> dict[str, Any]:
    sweep = one.sweep
    row = point_row(facts, sweep, one.point or sweep.points[0])
    if one.point is None:
        row |= dict.fromkeys(("threads", "throughput", "latency_ms", "rate", "lines", "where"))
    figures = {"servers": one.servers, "cost": one.cost, "per_price": one.per_price}
    return row | figures | {"price": one.price, "saturates": sweep.saturates}


def _table(facts: Facts, kind: Case, sizes: Sequence[Size]) -> Table:
    rows = pd.DataFrame(_row(facts, one) for one in sizes)
    rows = rows.astype({"threads": "Int64", "servers": "Int64", "latency_ms": "float64"}).assign(
        note=[None if one.point else _NONE_WITHIN for one in sizes],
        **{column: words.rounded(rows[column]) for column in ("throughput", "per_price", "cost")},
    )
    headings = {
        **{"setup": "Set-up", "servers": "Servers", "cost": "Cost"},
        "throughput": tr("Each serves ({unit})", unit=kind.work.unit or "a second"),
        **{"threads": "Threads", "rate": "Offered rate"},
        "latency_ms": tr("{latency} (ms)", latency=latency_of([one.sweep for one in sizes])),
        **{"price": "Price", "per_price": "Per unit of price", "flags": "Flags", "note": "Note"},
    }
    title = join(": ", (title_of(facts, kind), _demand(facts, kind, sizes)))
    note = "Cost is servers times price, in the unit of machines.csv: hourly if the prices are."
    return Table("servers", title, words.headed(rows, headings), note if rows["cost"].any() else "")


def _demand(facts: Facts, kind: Case, sizes: Sequence[Size]) -> str | None:
    demand, latency = facts.demand, latency_of([one.sweep for one in sizes]) or "latency"
    parts = (
        demand.target and words.amount(demand.target, kind.work.unit),
        demand.max_latency
        and tr("{latency} within {ms:g} ms", latency=latency, ms=demand.max_latency),
        demand.target and demand.headroom and tr("{percent:g}% headroom", percent=demand.headroom),
    )
    return join(", ", [part for part in parts if isinstance(part, str)]) or None


def _headline(facts: Facts, kind: Case, sizes: Sequence[Size]) -> Headline:
    fit = [one for one in sizes if one.point]
    if not fit:
        return _none_fits(facts, kind, sizes)
    best, is_open = fit[0], False
    against = None if len(sizes) == 1 else "No other set-up has a measured point within the limit."
    if len(fit) > 1:
        against, is_open = _against_the_next(facts, best, fit[1], len(fit) - 1)
    used = [one.point for one in fit[:2] if one.point]
    own = _unlike_latencies(facts, sizes) or _unpriced(facts, fit) or _flip(facts, sizes, best)
    caveat = caveats.main(facts, used, kind, own)
    choice = _choice(facts, best, sizes, is_open)
    sentences = [text for text in (choice, against, caveat) if text]
    return Headline(sentences, _bars(facts, kind, sizes, is_open))


def _against_the_next(facts: Facts, best: Size, rival: Size, others: int) -> tuple[str, bool]:
    """The sentence about the runner-up, and whether the order of the two may be chance."""
    assert best.point and rival.point
    by_price = best.price > 0 and rival.price > 0
    scale = rival.price / best.price if by_price else 1
    gain = scale * best.throughput / rival.throughput
    test = standings.test(best.point, rival.point, scale)
    # The best was picked from several, which is as many chances of a false lead.
    p_value = test.difference.sharpest_p * others
    conclusion = standings.conclusion(test, gain, p_value, facts.min_effect)
    template = "Next is {rival}, with {offer}: the first has {times} its throughput{sure}."
    if by_price:
        template = (
            "Next is {rival}, with {offer}: the first gives {times} as much for its price{sure}."
        )
    if by_price and gain < 1:
        template = (
            "Next is {rival}, with {offer}: the first gives only {times} as much for its"
            " price{sure}, and costs less because servers come whole."
        )
    offer = _servers(facts, rival) or words.amount(rival.throughput, rival.sweep.work.unit)
    text = tr(
        template,
        rival=facts.label(rival.sweep.setup),
        offer=offer,
        times=words.times(gain),
        sure=caveats.in_brief(test, conclusion),
    )
    return text, conclusion not in (standings.BETTER, standings.WORSE)


def _none_fits(facts: Facts, kind: Case, sizes: Sequence[Size]) -> Headline:
    need = tr("{name} ({demand})", name=title_of(facts, kind), demand=_demand(facts, kind, sizes))
    timed = [point for one in sizes for point in one.sweep.points if point.latency]
    if not timed:
        return Headline([tr("Nothing is sized for {need}: its logs give no latency.", need=need)])
    nearest = min(timed, key=lambda point: point.latency.ms if point.latency else math.inf)
    assert nearest.latency
    verdict = tr(
        "No measured point is within the limit for {need}: the nearest is {ms:.3g} ms, on {setup}.",
        need=need,
        ms=nearest.latency.ms,
        setup=facts.label(nearest.setup),
    )
    remedy = "Raise the limit, or measure at a lighter load or on faster machines."
    return Headline([verdict, remedy], _least_latencies(facts, kind, timed))


def _least_latencies(facts: Facts, kind: Case, timed: Sequence[Repeats]) -> Plot:
    rows = pd.DataFrame(
        facts.describe(one) | {"ms": one.latency and one.latency.ms} for one in timed
    )
    rows = rows.sort_values("ms").drop_duplicates("setup").head(MAX_LINES)
    limit = facts.demand.max_latency
    draw = partial(
        plots.bars,
        rows,
        "ms",
        label="setup",
        reference={tr("limit: {ms:g} ms", ms=limit): limit},
        xlabel="The least latency measured (ms)",
    )
    title = tr("No set-up answers within {ms:g} ms", ms=limit)
    return Plot("answer", title, title_of(facts, kind), facts.sources(timed), draw)


def _choice(facts: Facts, best: Size, sizes: Sequence[Size], is_open: bool) -> str:
    """Such as "Buy a: 9 servers at a cost of 5.5, for ...; each serves 168,760 queries/s"."""
    assert best.point
    kind, threads = best.sweep.kind, best.point.first.placement.threads
    serves = words.amount(best.throughput, kind.work.unit)
    if threads:
        serves = tr("{value} at {load}", value=serves, load=words.threads([threads]))
    if is_open:
        opening = "{best} comes first, but not surely"
    elif len(sizes) == 1:
        opening = "With {best}"
    else:
        opening = "Buy {best}" if best.price > 0 else "{best} serves the most"
    template = "{opening}: it takes {servers} to carry {name} at {demand}; each can serve {serves}."
    if not best.servers:
        template = "{opening}: at {name}, with {demand}, each server can carry {serves}."
    return tr(
        template,
        opening=tr(opening, best=facts.label(best.sweep.setup)),
        servers=_servers(facts, best),
        name=title_of(facts, kind),
        demand=_demand(facts, kind, sizes),
        serves=serves,
    )


def _servers(facts: Facts, one: Size) -> str | None:
    if one.servers is None:
        return None
    text = "1 server" if one.servers == 1 else tr("{n:,} servers", n=one.servers)
    if not one.price > 0:
        return text
    cost = facts.money(one.cost, one.sweep.setup.machine)
    return tr("{servers} costing {cost}", servers=text, cost=cost)


def _unlike_latencies(facts: Facts, sizes: Sequence[Size]) -> str | None:
    printed = {one.sweep.setup: latency_of([one.sweep]) or "no latency" for one in sizes}
    if facts.demand.max_latency is None or len(set(printed.values())) == 1:
        return None
    each = (
        tr("{latency} on {setup}", latency=name, setup=facts.label(setup))
        for setup, name in printed.items()
    )
    return tr("The limit is held against unlike figures: {each}.", each=words.listing(each))


def _unpriced(facts: Facts, fit: Sequence[Size]) -> str | None:
    lacking = [facts.label(one.sweep.setup) for one in fit if not one.price > 0]
    if not lacking or len(fit) == 1:
        return None
    template = "machines.csv has no price for {setups}, and a price could change the order."
    return tr(template, setups=words.listing(lacking))


def _flip(facts: Facts, sizes: Sequence[Size], best: Size) -> str | None:
    """The nearest latency limit at which another set-up gives the most for its price."""
    sweeps = [one.sweep for one in sizes]
    changes = sizing.best_buys(sweeps, facts.prices)
    spans = [
        (start, end, setup)
        for (start, setup), (end, _) in pairwise([*changes, (math.inf, best.sweep.setup)])
        if setup != best.sweep.setup
    ]
    limit = facts.demand.max_latency or math.inf
    if not spans or any(
        start <= limit and (limit < end or end == math.inf) for start, end, _ in spans
    ):
        return None
    start, end, setup = min(spans, key=lambda span: min(abs(edge - limit) for edge in span[:2]))
    span = "from {start:.3g} ms to just under {end:.3g} ms"
    if end == math.inf:
        span = "from {start:.3g} ms up"
    elif start == changes[0][0]:
        span = "under {end:.3g} ms"
    return tr(
        "The choice depends on the latency limit: {span}, {setup} gives more for its price.",
        span=tr(span, start=start, end=end),
        setup=facts.label(setup),
    )


def _bars(facts: Facts, kind: Case, sizes: Sequence[Size], is_open: bool) -> Plot:
    shown, best = sizes[:MAX_LINES], sizes[0]
    rows = words.with_doubt(pd.DataFrame(_row(facts, one) for one in shown))
    rows["name"] = [
        join(": ", (name, tr("{n:,} servers", n=one.servers) if one.servers else None))
        if one.point
        else join(": ", (name, _NONE_WITHIN))
        for name, one in zip(rows["setup"], shown, strict=True)
    ]
    choices = (
        ("cost", "Cost of the servers (lower is better)", "{setup} costs the least"),
        ("servers", "Servers needed (fewer is better)", "{setup} needs the fewest servers"),
        ("per_price", "Throughput per unit of price", "{setup} gives the most for its price"),
        ("throughput", kind.work.unit, "{setup} serves the most"),
    )
    column, axis, template = next(one for one in choices if pd.notna(rows[one[0]].iloc[0]))
    template = "What it takes with {setup}" if len(sizes) == 1 else template
    title = tr(template, setup=facts.label(best.sweep.setup))
    if is_open:
        title = tr("{claim}, but not surely", claim=title)
    draw = partial(
        plots.bars,
        rows.astype({column: "float64"}),
        column,
        label="name",
        flag="doubt",
        xlabel=axis,
    )
    subtitle = join(": ", (title_of(facts, kind), _demand(facts, kind, sizes)))
    source = facts.sources(one.point for one in shown if one.point)
    return Plot("answer", title, subtitle, source, draw)


def _against_limit(facts: Facts, kind: Case, sizes: Sequence[Size]) -> Plot:
    """Steps, because a looser limit helps only when it lets in another measured point."""
    sweeps, limit = [one.sweep for one in sizes], facts.demand.max_latency
    points = [point for sweep in sweeps for point in sweep.points if point.latency]
    widest = 1.15 * max(limit or 0, *(point.latency.ms for point in points if point.latency))
    steps = []
    for one in sizes:
        edges = sorted({point.latency.ms for point in one.sweep.points if point.latency} - {0})
        for start, end in pairwise([*edges, widest]):
            point = one.sweep.best(start)
            assert point
            row = facts.describe(point) | {"per_price": point.median / one.price}
            steps += [row | {"limit_ms": start}, row | {"limit_ms": end}]
    changes = sizing.best_buys(sweeps, facts.prices)
    start, setup = changes[-1]
    title = tr("{setup} gives the most for its price at every limit", setup=facts.label(setup))
    if len(sizes) == 1:
        title = tr("What {setup} gives for its price at each limit", setup=facts.label(setup))
    elif len(changes) > 1:
        title = tr(
            "{setup} is the best buy from a limit of {ms:.3g} ms up, and {other} just under it",
            setup=facts.label(setup),
            ms=start,
            other=facts.label(changes[-2][1]),
        )
    draw = partial(
        plots.lines,
        pd.DataFrame(steps),
        "limit_ms",
        "per_price",
        series="setup",
        markers=False,
        events={tr("limit: {ms:g} ms", ms=limit): limit} if limit else None,
        xlabel=tr("Limit on {latency} (ms)", latency=latency_of(sweeps)),
        ylabel=tr("{unit} per unit of price", unit=kind.work.unit),
        logx=True,
    )
    subtitle = tr("{name}: the best measured point within each limit.", name=title_of(facts, kind))
    return Plot("price-against-limit", title, subtitle, facts.sources(points), draw)
