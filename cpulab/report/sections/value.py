"""Whole machines: their throughput, what each core gives, and what the price buys."""

from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare import frames
from cpulab.compare.standings import BASELINE, BETTER, TOO_FEW, WORSE
from cpulab.plots import tr
from cpulab.report import scoreboard, words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.results import Case, Extent

_HEADINGS = {
    **{"setup": "Set-up", "cores": "Cores", "price": "Price"},
    **{"median": "Per machine", "judged": "Speed-up"},
    **{"per_core": "Per core", "per_core_judged": "Speed-up per core"},
    **{"per_price": "Per unit of price", "per_price_judged": "Speed-up per price"},
    **{"flags": "Flags", "where": "Source"},
}
_MEASURES = {"median": "Per machine", "per_core": "Per core", "per_price": "Per unit of price"}
_MAX_BARS = 12
_MAX_TABLES = 6
_WHOLE_RUN = "sysbench cpu --threads=$(nproc) run; lscpu"


def build(facts: Facts) -> Section:
    tables = {kind: _rows(facts, kind) for kind in facts.leading if _uses_the_machine(facts, kind)}
    tables = {
        k: rows for k, rows in tables.items() if rows[["per_core", "per_price"]].any(axis=None)
    }
    has_prices = any(rows["per_price"].any() for rows in tables.values())
    section = Section("Per core and per price" if has_prices else "Per core")
    if not tables:
        needs = "a run on every CPU, and lscpu or `cores` in machines.csv"
        section.gaps = [Gap("Per core and per price", needs, _WHOLE_RUN)]
        return section
    if not has_prices:
        section.gaps = [Gap("Per price", "a machines.csv with the columns id and price")]

    section.intro = (
        "A whole machine's throughput, divided by its physical cores"
        f"{' and by its price' if has_prices else ''}. Each speed-up is tested on its own."
    )
    for position, (kind, rows) in enumerate(list(tables.items())[:_MAX_TABLES], 1):
        if position == 1 and len(rows) > 1:
            section.blocks.append(_figure(facts, kind, rows))
        title = tr("{name} ({unit})", name=facts.titles[kind], unit=kind.work.unit)
        rounded = rows.assign(**{measure: words.rounded(rows[measure]) for measure in _MEASURES})
        table = words.headed(rounded, _HEADINGS)
        is_detail = position > 1 or len(table) > _MAX_BARS
        section.blocks.append(Table(f"per-core-{position}", title, table, folded=is_detail))
    return section


def _uses_the_machine(facts: Facts, kind: Case) -> bool:
    is_served = kind.work.subject.is_workload and kind.position.threads != 1
    return kind.work.better == "higher" and (
        is_served or kind.position.extent is not Extent.LITERAL
    )


def _rows(facts: Facts, kind: Case) -> pd.DataFrame:
    own = facts.rows[kind]
    rows = facts.labelled(frames.standings_frame(own, facts.prices))
    rows["price"] = [facts.prices[one.setup.machine] for one in own]
    rows["cores"] = (rows["median"] / rows["per_core"]).round().astype("Int64")
    if len(own) > 1:
        rows["verdict_said"] = list(map(scoreboard.judged, own))
        rows["judged"] = list(map(_judged, rows["ratio"], rows["verdict_said"]))
        for per in ("per_core", "per_price"):
            # Where dividing changes nothing, neither does the verdict.
            is_same = (rows[f"{per}_ratio"] / rows["ratio"] - 1).abs() < 1e-9
            verdicts = rows[f"{per}_verdict"].mask(is_same, rows["verdict_said"])
            rows[f"{per}_judged"] = list(map(_judged, rows[f"{per}_ratio"], verdicts))
    return rows


def _judged(ratio: float, verdict: str) -> str | None:
    if pd.isna(ratio):
        return None
    if verdict == BASELINE:
        return verdict
    is_sure = verdict in (BETTER, WORSE, scoreboard.THE_SAME)
    return plots.join(" · ", (scoreboard.marked(ratio, is_sure), verdict))


def _leaders(own: pd.DataFrame, measures: list[str], min_effect: float) -> str:
    """Who leads by each measure. A set-up whose interval reaches the leader's is level with it."""
    lowest = (own["low"] / own["median"]).fillna(1).clip(upper=1 / (1 + min_effect / 100))
    highest = (own["high"] / own["median"]).fillna(1)
    leads: dict[tuple[str, ...], list[str]] = {}
    for measure in measures:
        top = own[measure].idxmax()
        level = own.loc[own[measure] * highest >= own[measure][top] * lowest[top], "setup"]
        leads.setdefault(tuple(level), []).append(_MEASURES[measure].lower())
    claims = [
        tr(
            "{setups} is highest {ways}" if len(level) == 1 else "{setups} are level {ways}",
            setups=words.listing(level),
            ways=words.listing(ways),
        )
        for level, ways in leads.items()
    ]
    return plots.join("; ", claims)


def _figure(facts: Facts, kind: Case, own: pd.DataFrame) -> Plot:
    measures = [measure for measure in _MEASURES if own[measure].count()]
    ranked = own.sort_values(measures[-1], ascending=False, kind="stable").head(_MAX_BARS)
    drawn = words.with_doubt(ranked).melt(["machine", "setup", "doubt"], measures)
    draw = partial(
        plots.bars,
        drawn.assign(panel=drawn["variable"].map(_MEASURES)),
        "value",
        label="setup",
        flag="doubt",
        xlabel=kind.work.unit,
        panel="panel",
    )
    subtitle = plots.join(
        " ",
        (
            tr("{name}: medians. Higher is better.", name=facts.titles[kind]),
            "Too few runs to test the differences." if (own["verdict"] == TOO_FEW).any() else None,
            tr("The best {n} of {all}.", n=_MAX_BARS, all=len(own))
            if len(own) > _MAX_BARS
            else None,
        ),
    )
    title = _leaders(own, measures, facts.min_effect)
    return Plot("per-core", title, subtitle, facts.source_line(own["source"]), draw)
