"""The first screen: which machine, at what, by how much, how surely, and what could change that."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from cpulab.compare import frames, standings
from cpulab.compare.standings import BETTER, SAME, WORSE, Standing
from cpulab.plots import join, tr
from cpulab.report import caveats, pictures, words
from cpulab.report.blocks import Headline, Section
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import best_first
from cpulab.results import Case, Extent, Setup, Subject


def build(facts: Facts, sections: Iterable[Section]) -> Section:
    offered = [section.headline for section in sections if section.headline]
    main = next((headline for headline in offered if headline.plot), None)
    if main is None:
        main = _compared(facts) if facts.shared else _not_compared(facts)
    added = [sentence for one in offered if one is not main for sentence in one.sentences]
    blocks = [main.plot] if main.plot else []
    return Section("The answer", findings=[*main.sentences, *added], blocks=list(blocks))


def _not_compared(facts: Facts) -> Headline:
    failed = caveats.failed_runs(facts)
    if not facts.leading:
        return Headline(["These logs hold no benchmark's result.", *filter(None, [failed])])
    main = best_first(facts.rows[facts.leading[0]])[0]
    did = tr(
        "{setup} reached {value} at {result}.",
        setup=facts.label(main.setup),
        value=words.amount(main.repeats.median, main.kind.work.unit),
        result=_named(facts, main),
    )
    if len(facts.measured) == 1:
        why = "It is the only set-up with results, so nothing is compared."
    else:
        why = "No two set-ups ran the same test in the same way, so nothing is compared."
    remedy = failed or "The commands that would give a comparison are below."
    return Headline([did, why, remedy], pictures.what_each_did(facts, "answer"))


def _compared(facts: Facts) -> Headline:
    """The best set-up at the main result, against the baseline, or it against the next."""
    own = [one for one in facts.rows[facts.shared[0]] if one.base]
    ranked = best_first(own)
    if len(facts.scores) > 1:
        scored = [one for one in own if one.setup in facts.scores]
        ranked = sorted(scored, key=lambda one: -facts.scores[one.setup])
    best = ranked[0]
    rival = ranked[1] if best.base is best else best.base
    assert rival
    tested = rival if best.base is best else best

    if len(facts.scores) > 1:
        title, sure = _by_score(facts, best.setup, rival.setup)
        claim = title
    else:
        title, claim, sure = _claim(facts, best, tested)
    cost = _level_with(facts, ranked, tested), _best_value(facts, own)
    caveat = caveats.main(facts, [best.repeats, rival.repeats], best.kind, _elsewhere(facts, best))
    sentences = [tr("{text}.", text=claim), join(" ", (sure, *cost)), *filter(None, [caveat])]
    return Headline(sentences, pictures.speedups(facts, "answer", title))


def _claim(facts: Facts, best: Standing, tested: Standing) -> tuple[str, str, str]:
    """A figure's title, the same with its values, and how sure it is.

    The ratio is always that of `tested` over the baseline, as in the figure and the tables.
    """
    assert tested.base and tested.test
    if tested.conclusion in (BETTER, WORSE):
        template = "{best} is faster than {rival} at {result}"
    elif tested.conclusion == SAME:
        template = "{best} and {rival} are the same, for practical purposes, at {result}"
    elif tested.test.difference.method:
        template = "There is no clear difference between {best} and {rival} at {result}"
    else:
        template = "{best} seems faster than {rival} at {result}"
    rival = tested.base if tested is best else tested
    title = tr(
        template,
        best=facts.label(best.setup),
        rival=facts.label(rival.setup),
        result=_named(facts, best),
    )
    claim = tr(
        "{title}: {ours} against {theirs}",
        title=title,
        ours=words.amount(best.repeats.median, best.kind.work.unit),
        theirs=words.number(rival.repeats.median),
    )
    sure = tr(
        "{setup} is {times} as fast as {baseline}{sure}.",
        setup=facts.label(tested.setup),
        times=words.times(tested.speedup),
        baseline=facts.label(tested.base.setup),
        sure=caveats.in_brief(tested.test, tested.conclusion),
    )
    return title, claim, sure


def _by_score(facts: Facts, best: Setup, rival: Setup) -> tuple[str, str]:
    claim = tr(
        "By your weights, {best} scores {times} as high as {rival}",
        best=facts.label(best),
        times=words.times(facts.scores[best] / facts.scores[rival]),
        rival=facts.label(rival),
    )
    tally = _tally(facts, best, rival, facts.focused)
    sure = tr(
        "Of the {n} results in that score, the repeats confirm that it is better in {better}"
        " and worse in {worse}.",
        n=tally.total(),
        better=tally[BETTER],
        worse=tally[WORSE],
    )
    return claim, sure


def _tally(facts: Facts, best: Setup, rival: Setup, kinds: Iterable[Case]) -> Counter[str | None]:
    """The conclusions about `best`, whichever of the two is the baseline."""
    turned = {BETTER: WORSE, WORSE: BETTER}
    tally = Counter[str | None]()
    for one in (one for kind in kinds for one in facts.rows[kind] if one.test and one.base):
        assert one.base
        if (one.setup, one.base.setup) == (best, rival):
            tally[one.conclusion] += 1
        elif (one.setup, one.base.setup) == (rival, best):
            tally[turned.get(one.conclusion or "", one.conclusion)] += 1
    return tally


def _named(facts: Facts, one: Standing) -> str:
    """A result's name in a sentence. That of a sweep says which point is meant."""
    threads, limit = one.repeats.first.placement.threads, facts.demand.max_latency
    if one.kind.position.extent is not Extent.PEAK:
        is_timed = one.kind.work.setting("command") is not None
        return tr("“{name}”", name=facts.titles[one.kind]) if is_timed else facts.titles[one.kind]
    name = words.benchmark(one.kind)
    if limit and one.repeats.latency:
        latency = words.latency_name(one.repeats.latency)
        template = "{name}, each at its best with {latency} within {limit:g} ms"
        return tr(template, name=name, latency=latency, limit=limit)
    if len(facts.rows[one.kind]) == 1 and threads:
        return tr("{name}, at its peak of {n} threads", name=name, n=threads)
    return tr("{name}, each at its peak", name=name)


def _level_with(facts: Facts, ranked: Sequence[Standing], tested: Standing) -> str | None:
    """Beating the baseline does not make a set-up better than the one just behind it."""
    best, second = ranked[:2]
    if second.base is second or best.base is best or tested.conclusion != BETTER:
        return None
    if standings.test(best.repeats, second.repeats).verdict == BETTER:
        return None
    return tr("{setup} is too close behind to tell from it.", setup=facts.label(second.setup))


def _best_value(facts: Facts, own: Sequence[Standing]) -> str | None:
    """Which set-up gives the most for its price; for a time, the work done in a unit of it."""
    values = {}
    for one in own:
        is_whole = not math.isnan(frames.divisors(one, facts.prices)["per_price"])
        is_time = one.kind.work.subject.is_workload and one.kind.work.unit == "s"
        is_time &= not one.repeats.first.placement.binding.confines_cpus
        if (is_whole or is_time) and facts.prices[one.setup.machine] > 0:
            values[one.setup] = one.speedup / facts.prices[one.setup.machine]
    if len({facts.prices[setup.machine] for setup in values}) < 2:
        return None
    first, second = sorted(values, key=values.__getitem__, reverse=True)[:2]
    return tr(
        "For its price of {price}, {best} gives the most: {times} what {rival} does.",
        price=facts.money(facts.prices[first.machine], first.machine),
        best=facts.label(first),
        times=words.times(values[first] / values[second]),
        rival=facts.label(second),
    )


def _elsewhere(facts: Facts, best: Standing) -> str | None:
    """The widest confirmed gap among the other results, if it tells against the main one."""
    is_clear = any(one.conclusion in (BETTER, WORSE) for one in facts.rows[best.kind])
    gaps = [
        one
        for kind in (facts.focused or facts.shared)
        for one in facts.rows[kind]
        if kind.work != best.kind.work or (kind != best.kind and best.kind not in facts.curves)
        if one.base and one.conclusion in (BETTER, WORSE)
        if not is_clear or best.setup == (one.base if one.conclusion == BETTER else one).setup
    ]
    if not gaps:
        return None
    widest = max(
        gaps,
        key=lambda one: (one.kind.work.subject is not Subject.PRIMES, abs(math.log(one.ratio))),
    )
    assert widest.base
    return tr(
        "It depends on the workload: at {result}, {setup} is {times} as fast as {baseline}.",
        result=facts.titles[widest.kind],
        setup=facts.label(widest.setup),
        times=words.times(widest.speedup),
        baseline=facts.label(widest.base.setup),
    )
