"""The figures that can open a report: speed-ups over the baseline, or what each set-up did."""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare import statistics
from cpulab.compare.standings import BETTER, SAME, WORSE, Standing
from cpulab.plots import tr
from cpulab.report import words
from cpulab.report.blocks import Plot
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import best_first
from cpulab.results import Case

_MAX_RIVALS = 3  # side by side
_MAX_RESULTS = 8
_MAX_BARS = 10
_MAX_PANELS = 4


def speedups(facts: Facts, name: str, title: str) -> Plot:
    """The leading results against the baseline; with many set-ups, a ranking at the main one."""
    main = facts.rows[facts.shared[0]]
    base = next(one.base.setup for one in main if one.base)
    tested = [
        one
        for kind in facts.shared[:_MAX_RESULTS]
        for one in facts.rows[kind]
        if one.test and one.base and one.base.setup == base
    ]
    if len({one.setup for one in tested}) > _MAX_RIVALS or len({one.kind for one in tested}) == 1:
        return _ranking(facts, name, title, main)
    rows = pd.DataFrame(
        facts.describe(one.repeats)
        | dict(zip(("least", "most"), one.test.speedups, strict=True))
        | {"name": _name(facts, one), "speedup": one.speedup}
        | {"doubt": None if one.conclusion in (BETTER, WORSE, SAME) else "not confirmed"}
        for one in tested
        if one.test
    )
    draw = partial(
        plots.dots,
        rows,
        "speedup",
        label="name",
        interval=("least", "most"),
        flag="doubt",
        reference={tr("{setup} (baseline)", setup=facts.label(base)): 1},
        template="{:.2f}×",
        xlabel="Times as fast",
        log=True,
        panel="setup",
        sharex=True,
    )
    ratio = "Ratio of medians, with its 95% interval." if rows["least"].any() else "Single runs."
    subtitle = plots.join(" ", (ratio, "Right is better, for times and latencies too."))
    used = (side.repeats for one in tested for side in (one.base, one) if side)
    return Plot(name, title, subtitle, facts.sources(used), draw)


def what_each_did(facts: Facts, name: str) -> Plot:
    """Each set-up's main results, each on its own scale, for when nothing can be compared."""
    turn = dict.fromkeys(facts.measured, 0)
    ranked: list[tuple[int, int, Case]] = []
    for kind in facts.leading:
        setup = facts.rows[kind][0].setup
        ranked.append((turn[setup], len(ranked), kind))
        turn[setup] += 1
    shown = [one for *_, kind in sorted(ranked)[:_MAX_PANELS] for one in facts.rows[kind]]
    rows = _bars(facts, shown)
    rows["panel"] = [
        tr(
            "{name} ({unit}, {better})",
            name=facts.titles[one.kind],
            unit=one.kind.work.unit,
            better=_better(one),
        )
        for one in shown
    ]
    draw = partial(_draw_bars, rows, xlabel="", panel="panel", columns=1)
    names = words.listing(facts.label(one.setup) for one in shown)
    subtitle = "Medians, with their intervals. Each result has its own scale."
    title = tr("What {setups} did", setups=names)
    return Plot(name, title, subtitle, facts.sources(one.repeats for one in shown), draw)


def _ranking(facts: Facts, name: str, title: str, standings: list[Standing]) -> Plot:
    shown = best_first(standings)[:_MAX_BARS]
    first = shown[0]
    subtitle = tr(
        "{result}: medians, with their intervals; {better}.",
        result=facts.titles[first.kind],
        better=_better(first),
    )
    if len(shown) < len(standings):
        of_all = tr("The best {n} of {all}.", n=len(shown), all=len(standings))
        subtitle = plots.join(" ", (subtitle, of_all))
    draw = partial(_draw_bars, _bars(facts, shown), xlabel=first.kind.work.unit)
    return Plot(name, title, subtitle, facts.sources(one.repeats for one in shown), draw)


_draw_bars = partial(
    plots.bars, value="median", label="setup", interval=("low", "high"), flag="doubt"
)


def _bars(facts: Facts, standings: Iterable[Standing]) -> pd.DataFrame:
    return words.with_doubt(
        pd.DataFrame(
            facts.describe(one.repeats) | statistics.centre(one.repeats.values)._asdict()
            for one in standings
        )
    )


def _better(one: Standing) -> str:
    return f"{one.kind.work.better} is better"


def _name(facts: Facts, one: Standing) -> str:
    name = facts.titles[one.kind]
    is_flagged = any(other.repeats.flags for other in facts.rows[one.kind])
    return tr("{name} (flagged)", name=name) if is_flagged else name
