"""The headline results of every set-up against the baseline's."""

from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare.ratios import BASELINE, BETTER, TOO_FEW, UNCLEAR, UNLIKE, WORSE
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import with_names

_MOST_SIDE_BY_SIDE = 3
_MOST_RESULTS_DRAWN = 16
_MOST_SENTENCES = 5
_UNSETTLED = "not supported by the repeats"


def build(facts: Facts) -> Section:
    if facts.compared.empty:
        gap = Gap("Comparison", "a benchmark's result", "cpulab collect > logs/HOST.log")
        return Section("Comparison", gaps=[gap])
    rows = with_names(facts.compared[facts.compared["headline"]])
    summary = Table("summary", "Headline results", summary_table(rows))
    if facts.compared["setup"].nunique() == 1:
        command = "cpulab collect --print | ssh HOST sh > logs/HOST.log"
        gap = Gap("Comparison", "a second machine, or a second config in logs.csv", command)
        return Section("Results", blocks=[summary], gaps=[gap])

    section = Section("Comparison", blocks=[summary])
    tested = rows[rows["ratio"].notna() & (rows["verdict"] != BASELINE)]
    if tested.empty:
        section.findings = [
            "No two set-ups ran the same test in the same way, so there is no ratio."
        ]
    elif tested["setup"].nunique() <= _MOST_SENTENCES and tested["baseline"].nunique() == 1:
        base = _baseline_of(rows, tested)
        section.findings = [_against(own, base) for _, own in tested.groupby("setup", sort=False)]
    else:
        shared = [own for _, own in rows.groupby("result") if len(own) > 1]
        widest = sorted(shared, key=len, reverse=True)[:_MOST_SENTENCES]
        section.findings = [_range_of(own) for own in widest]
    if len(tested):
        section.blocks.append(_figure(facts, rows, tested))
    section.blocks += not_compared(rows, "not-compared")
    return section


def summary_table(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.assign(median=words.rounded(rows["median"]), ratio=rows["ratio"].round(3))
    headings = {"name": "Result", "setup": "Set-up", "median": "Median", "unit": "Unit"}
    headings |= {"n": "Runs", "ratio": "Ratio", "verdict": "Verdict", "flags": "Flags"}
    return words.headed(rows, headings)


def not_compared(rows: pd.DataFrame, name: str) -> list[Table]:
    unlike = rows[rows["verdict"] == UNLIKE]
    if unlike.empty:
        return []
    headings = {"name": "Result", "setup": "Set-up", "reason": "Why not", "where": "Source"}
    title = "Not compared, because the runs are not alike"
    return [Table(name, title, words.headed(unlike, headings), folded=len(unlike) > 8)]


def _baseline_of(rows: pd.DataFrame, tested: pd.DataFrame) -> str:
    bases = rows[(rows["verdict"] == BASELINE) & rows["result"].isin(tested["result"])]
    return words.listing(bases["setup"])


def _against(own: pd.DataFrame, base: str) -> str:
    parts = []
    for verdict, pick in ((BETTER, pd.Series.idxmax), (WORSE, pd.Series.idxmin)):
        rows = own[own["verdict"] == verdict]
        if len(rows):
            most = rows.loc[pick(rows["speedup"])]
            which = "most of all " if len(rows) > 1 else ""
            parts.append(
                f"{verdict} in {len(rows)} ({which}{most['name']}: {words.times(most['ratio'])})"
            )
    counts = own["verdict"].value_counts()
    if UNCLEAR in counts:
        parts.append(f"no clear difference in {counts[UNCLEAR]}")
    if TOO_FEW in counts:
        parts.append(f"too few runs to tell in {counts[TOO_FEW]}")
    of = words.count(len(own), "result")
    return f"{own['setup'].iloc[0]} against {base}, in {of}: {'; '.join(parts)}."


def _range_of(own: pd.DataFrame) -> str:
    ranked = own.sort_values("median", ascending=own["better"].iloc[0] == "lower", kind="stable")
    best, worst = ranked.iloc[0], ranked.iloc[-1]
    doubt = " Some of these are single runs." if min(best["n"], worst["n"]) == 1 else ""
    return (
        f"{best['name']}: the best median is {words.number(best['median'])} {best['unit']}"
        f" ({best['setup']}), and the worst {words.number(worst['median'])} ({worst['setup']}).{doubt}"
    )


def _figure(facts: Facts, rows: pd.DataFrame, tested: pd.DataFrame) -> Plot:
    if tested["setup"].nunique() > _MOST_SIDE_BY_SIDE or tested["baseline"].nunique() > 1:
        return _ranking(facts, rows[rows["result"].isin(tested["result"])])
    drawn = tested[tested["result"].isin(tested["result"].unique()[:_MOST_RESULTS_DRAWN])]
    is_lower, is_settled = drawn["better"] == "lower", drawn["verdict"].isin([BETTER, WORSE])
    drawn = drawn.assign(
        least=drawn["ratio_low"].mask(is_lower, 1 / drawn["ratio_high"]),
        most=drawn["ratio_high"].mask(is_lower, 1 / drawn["ratio_low"]),
        doubt=pd.Series(_UNSETTLED, drawn.index).mask(is_settled),
    )
    drawn["name"] = drawn["name"].mask(_is_flagged(rows, drawn), drawn["name"] + " (flagged)")
    base = _baseline_of(rows, tested)
    draw = partial(
        plots.dots,
        drawn,
        "speedup",
        label="name",
        interval=("least", "most"),
        flag="doubt",
        reference={f"{base} (baseline)": 1},
        template="{:.2f}×",
        xlabel="Times as good",
        log=True,
        panel="setup",
        sharex=True,
    )
    subtitle = "Ratio of medians with its 95% interval; times and latencies are inverted."
    source = facts.source_line(rows["source"])
    return Plot("comparison", _tally(drawn, base), f"{subtitle} Right is better.", source, draw)


def _is_flagged(rows: pd.DataFrame, drawn: pd.DataFrame) -> pd.Series:
    return drawn["result"].isin(rows.loc[rows["flags"] != "", "result"])


def _tally(drawn: pd.DataFrame, base: str) -> str:
    settled = drawn[drawn["verdict"].isin([BETTER, WORSE])]
    if settled.empty:
        if (drawn["verdict"] == TOO_FEW).all():
            return f"These ratios to {base} rest on too few runs to be relied on"
        return f"The repeats show no clear difference from {base}"
    balance = settled["verdict"].map({BETTER: 1, WORSE: -1}).groupby(settled["setup"]).sum()
    own = drawn[drawn["setup"] == balance.idxmax()]
    better, worse = (int((own["verdict"] == verdict).sum()) for verdict in (BETTER, WORSE))
    of = words.count(len(own), "result")
    if not better:
        return f"{balance.idxmax()} trails {base} in {worse} of {of}"
    rest = f", and trails in {worse}" if worse else ""
    return f"{balance.idxmax()} beats {base} in {better} of {of}{rest}"


def _ranking(facts: Facts, rows: pd.DataFrame) -> Plot:
    """The result that most set-ups have, beside up to two others that they all have."""
    groups = sorted((own for _, own in rows.groupby("result")), key=len, reverse=True)
    beside = [own for own in groups[1:] if set(own["setup"]) == set(groups[0]["setup"])]
    others = [*beside[:1], *beside[1:][-1:]]
    lowest_first = groups[0]["better"].iloc[0] == "lower"
    first = groups[0].sort_values("median", ascending=lowest_first, kind="stable")
    drawn = pd.concat([first, *others])
    drawn["panel"] = drawn["name"] + " (" + drawn["unit"] + ", " + drawn["better"] + " is better)"
    best, worst = first.iloc[0], first.iloc[-1]
    spread = words.times(first["median"].max() / first["median"].min())
    draw = partial(
        plots.bars,
        drawn,
        "median",
        label="setup",
        interval=("low", "high"),
        flag="flags",
        xlabel="",
        panel="panel",
    )
    title = f"{best['name']}: {spread} from {worst['setup']} to {best['setup']}"
    runs = "Single runs." if drawn["n"].max() == 1 else "Medians, with their intervals."
    return Plot("comparison", title, runs, facts.source_line(drawn["source"]), draw)
