"""The headline results of every set-up against the baseline's."""

import math
from functools import partial

import pandas as pd

from cpulab import plots
from cpulab.compare.ratios import BASELINE, BETTER, NO_BASELINE, TOO_FEW, UNCLEAR, UNLIKE, WORSE
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import with_names

_MOST_SIDE_BY_SIDE = 3
_MOST_RESULTS_DRAWN = 16
_MOST_SENTENCES = 5
_TALLY = {BETTER: BETTER, WORSE: WORSE, UNCLEAR: UNCLEAR, TOO_FEW: "too few runs to tell"}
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
    usual = tested[tested["baseline"] == str(facts.baseline)]
    # With few set-ups and one baseline each gets its own verdict; otherwise each result is ranked.
    rivals = usual["setup"].nunique() if 2 * len(usual) > len(tested) else math.inf
    if rivals <= _MOST_SENTENCES:
        base = _baseline_of(rows, usual)
        section.findings = [_against(own, base) for _, own in usual.groupby("setup", sort=False)]
    else:
        shared = sorted((own for _, own in rows.groupby("result")), key=len, reverse=True)
        section.findings = [_range_of(own) for own in shared[:_MOST_SENTENCES] if len(own) > 1]
    section.findings += _shared_host_caveat(facts, rows)
    if tested.empty:
        section.findings.insert(0, "No main result is like the baseline's, so none has a ratio.")
    elif rivals <= _MOST_SIDE_BY_SIDE:
        section.blocks.append(_ratios(facts, rows, usual))
    else:
        section.blocks.append(_ranking(facts, rows[rows["result"].isin(tested["result"])]))
    section.blocks += _without_ratio(rows)
    return section


def summary_table(rows: pd.DataFrame) -> pd.DataFrame:
    """The results that most set-ups share come first."""
    rows = rows.assign(
        sharing=rows.groupby("result")["setup"].transform("size"),
        median=words.rounded(rows["median"]),
        ratio=rows["ratio"].round(3),
    ).sort_values("sharing", ascending=False, kind="stable")
    headings = {"name": "Result", "setup": "Set-up", "median": "Median", "unit": "Unit"}
    headings |= {"n": "Runs", "ratio": "Ratio observed", "verdict": "Verdict", "flags": "Flags"}
    return words.headed(rows, headings)


def _without_ratio(rows: pd.DataFrame) -> list[Table]:
    """Runs that only look comparable stand in the open; those merely unmatched are folded."""
    is_alone = rows.groupby("result")["setup"].transform("size") == 1
    unlike = rows[rows["verdict"] == UNLIKE]
    unmatched = rows[(rows["verdict"] == NO_BASELINE) | (is_alone & (rows["verdict"] == BASELINE))]
    unmatched = unmatched.fillna({"reason": "no other set-up has a run like it"})
    title = "Not compared, because the runs are not alike"
    tables = [
        Table("not-compared", title, reasons_table(unlike), folded=len(unlike) > 8),
        Table("unmatched", "Results with no counterpart", reasons_table(unmatched), folded=True),
    ]
    return [table for table in tables if len(table.frame)]


def reasons_table(rows: pd.DataFrame) -> pd.DataFrame:
    values = [f"{words.number(row.median)} {row.unit}" for row in rows.itertuples()]
    headings = {"name": "Result", "setup": "Set-up", "value": "Median", "reason": "Why no ratio"}
    return words.headed(rows.assign(value=values), headings | {"flags": "Flags", "where": "Source"})


def _baseline_of(rows: pd.DataFrame, tested: pd.DataFrame) -> str:
    bases = rows[(rows["verdict"] == BASELINE) & rows["result"].isin(tested["result"])]
    return words.listing(bases["setup"])


def _against(own: pd.DataFrame, base: str) -> str:
    counts = own["verdict"].value_counts()
    tally = [f"{phrase} in {counts[key]}" for key, phrase in _TALLY.items() if key in counts]
    if len(counts) == 1:
        tally = [_TALLY[counts.index[0]]]
    of = words.count(len(own), "result")
    text = f"{own['setup'].iloc[0]} against {base}, in {of}: {', '.join(tally)}."
    extremes = {"gain": (BETTER, pd.Series.idxmax), "loss": (WORSE, pd.Series.idxmin)}
    for noun, (verdict, pick) in extremes.items():
        if verdict in counts:
            row = own.loc[pick(own.loc[own["verdict"] == verdict, "speedup"])]
            text += f" Largest {noun}: {row['name']} ({words.change(row['ratio'])})."
    if BETTER not in counts and WORSE not in counts:
        row = own.loc[own["speedup"].map(math.log).abs().idxmax()]
        text += f" Largest gap observed, unconfirmed: {row['name']} ({words.change(row['ratio'])})."
    return text


def _shared_host_caveat(facts: Facts, rows: pd.DataFrame) -> list[str]:
    """The rank test takes a sitting's repeats for all the noise, and a guest's host adds more."""
    is_settled = rows["verdict"].isin([BETTER, WORSE])
    is_base = (rows["verdict"] == BASELINE) & rows["result"].isin(rows.loc[is_settled, "result"])
    guests = [
        row.setup
        for row in rows[is_settled | is_base].drop_duplicates("setup").itertuples()
        if (topology := facts.data.topology(row.machine, row.config)) and topology.hypervisor
    ]
    if not guests:
        return []
    return [
        f"{words.listing(guests)} ran under a hypervisor. Other guests can move a whole collection,"
        " which its repeats do not show: collect again at another time before relying on a verdict."
    ]


def _range_of(own: pd.DataFrame) -> str:
    ranked = own.sort_values("median", ascending=own["better"].iloc[0] == "lower", kind="stable")
    best, worst = ranked.iloc[0], ranked.iloc[-1]
    ends = [
        f"{words.number(row['median'])} {row['unit']} on {row['setup']}" for row in (best, worst)
    ]
    doubts = {
        "single runs": min(best["n"], worst["n"]) == 1,
        "flagged": best["flags"] or worst["flags"],
    }
    doubt = "".join(f"; {caveat}" for caveat, applies in doubts.items() if applies)
    return f"{best['name']}: best to worst, from {ends[0]} to {ends[1]}{doubt}."


def _ratios(facts: Facts, rows: pd.DataFrame, tested: pd.DataFrame) -> Plot:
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
            least, most = map(words.times, (drawn["speedup"].min(), drawn["speedup"].max()))
            span = least if least == most else f"{least} to {most}"
            return f"{span} against {base}, but from too few runs to rely on"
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
    of_memory = [own for own in beside[1:] if own["table"].iloc[0] in ("stream", "lat_mem_rd")]
    others = [*beside[:1], *(of_memory or beside[1:])[:1]]
    lowest_first = groups[0]["better"].iloc[0] == "lower"
    first = groups[0].sort_values("median", ascending=lowest_first, kind="stable")
    drawn = words.with_doubt(pd.concat([first, *others]))
    drawn["panel"] = drawn["name"] + " (" + drawn["unit"] + ", " + drawn["better"] + " is better)"
    best = first.iloc[0]
    spread = words.times(first["ratio"].max() / first["ratio"].min())
    draw = partial(
        plots.bars,
        drawn,
        "median",
        label="setup",
        interval=("low", "high"),
        flag="doubt",
        xlabel="",
        panel="panel",
    )
    title = f"{best['name']}: {best['setup']} has the best median, in a spread of {spread}"
    runs = "Single runs." if drawn["n"].max() == 1 else "Medians, with their intervals."
    return Plot("comparison", title, runs, facts.source_line(drawn["source"]), draw)
