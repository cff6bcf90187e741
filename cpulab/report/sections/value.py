"""Whole machines: their throughput, what each core gives, and what the price buys."""

from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare.placing import WHOLE_MACHINE
from cpulab.compare.ratios import TOO_FEW
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import marked_ratio, with_names

_HEADINGS = {
    **{"setup": "Set-up", "cores": "Cores", "price": "Price"},
    **{"median": "Per machine", "judged": "Ratio"},
    **{"per_core": "Per core", "per_core_judged": "Ratio per core"},
    **{"per_price": "Per unit of price", "per_price_judged": "Ratio per price"},
    **{"flags": "Flags", "first": "Source"},
}
_MEASURES = {"median": "Per machine", "per_core": "Per core", "per_price": "Per unit of price"}
_LEVEL = 0.02  # a lead this small is none, however steady the runs
_WHOLE_RUN = "sysbench cpu --threads=$(nproc) run; lscpu"


def build(facts: Facts) -> Section:
    rows = facts.compared[facts.compared["headline"]]
    is_whole = rows["placement"].str.startswith(WHOLE_MACHINE) & rows["per_core"].notna()
    rows = with_names(rows[is_whole | rows["per_price"].notna()])
    has_prices = bool(rows["per_price"].notna().any())
    section = Section("Per core and per price" if has_prices else "Per core")
    if rows.empty:
        section.gaps = [Gap("Per core and per price", "a run on every CPU, and lscpu", _WHOLE_RUN)]
        return section
    if not has_prices:
        section.gaps = [Gap("Per price", "a machines.csv with the columns id and price")]

    section.intro = (
        "A whole machine's throughput, divided by its physical cores"
        f"{' and by its price' if has_prices else ''}."
    )
    groups = sorted((own for _, own in rows.groupby("result")), key=len, reverse=True)
    if len(groups[0]) > 1:
        section.blocks.append(_figure(facts, groups[0]))
    for position, own in enumerate(groups, 1):
        title = f"{own['name'].iloc[0]} ({own['unit'].iloc[0]})"
        section.blocks.append(Table(f"per-core-{position}", title, _table(facts, own)))
    return section


def _table(facts: Facts, own: pd.DataFrame) -> pd.DataFrame:
    table = own.assign(
        price=facts.data.machines["price"].reindex(own["machine"]).to_numpy(),
        first=facts.labelled(own.drop(columns="lines"))["where"],
        **{measure: words.rounded(own[measure]) for measure in _MEASURES},
    )
    for per in ("", "per_core_", "per_price_") if len(own) > 1 else ():
        table[f"{per}judged"] = list(map(_judged, own[f"{per}ratio"], own[f"{per}verdict"]))
    return words.headed(table, _HEADINGS)


def _judged(ratio: float, verdict: str) -> str | None:
    if pd.isna(ratio):
        return None
    return " · ".join(filter(None, (marked_ratio(ratio, verdict), verdict)))


def _leaders(own: pd.DataFrame, measures: list[str]) -> str:
    """Who leads by each measure. A set-up whose interval reaches the leader's is level with it."""
    lowest = (own["low"] / own["median"]).fillna(1).clip(upper=1 - _LEVEL)
    highest = (own["high"] / own["median"]).fillna(1)
    leads: dict[str, list[str]] = {}
    for measure in measures:
        top = own[measure].idxmax()
        level = own.loc[own[measure] * highest >= own[measure][top] * lowest[top], "setup"]
        claim = f"{words.listing(level)} {'is highest' if len(level) == 1 else 'are level'}"
        leads.setdefault(claim, []).append(_MEASURES[measure].lower())
    return "; ".join(f"{claim} {words.listing(ways)}" for claim, ways in leads.items())


def _figure(facts: Facts, own: pd.DataFrame) -> Plot:
    measures = [measure for measure in _MEASURES if own[measure].count()]
    ranked = own.sort_values(measures[-1], ascending=False, kind="stable")
    drawn = words.with_doubt(ranked).melt(["machine", "setup", "doubt"], measures)
    doubt = " Too few runs to test the differences." if (own["verdict"] == TOO_FEW).any() else ""
    draw = partial(
        plots.bars,
        drawn.assign(panel=drawn["variable"].map(_MEASURES)),
        "value",
        label="setup",
        flag="doubt",
        xlabel=own["unit"].iloc[0],
        panel="panel",
    )
    subtitle = f"{own['name'].iloc[0]}: medians. Higher is better.{doubt}"
    return Plot(
        "per-core", _leaders(own, measures), subtitle, facts.source_line(own["source"]), draw
    )
