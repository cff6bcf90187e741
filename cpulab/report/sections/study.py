"""The user's machines in the study's scorecard."""

from typing import Any

import pandas as pd

from cpulab.compare import wording
from cpulab.data.loading import load
from cpulab.report import words
from cpulab.report.blocks import Gap, Heading, Parts, Plot, Table, chart, frame
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import grouped
from cpulab.study import scorecard
from cpulab.study.scorecard import Score, Test
from cpulab.text import join, numbers, tr

Rows = dict[Score, dict[str, Any]]

_MAX_SETUPS = 4  # of the user's, in the figure and the sentences
_EXPORTED = "test machine config setup value unit speedup against flags where"
_SPEEDS = "Speed against the {cpu}: above 1 is better, also for times. A dash was not measured."
_INTRO = (
    "The study's figures are by {author}. They are single runs of 2021 and 2022, on other"
    " software, so a ratio is a rough guide and gets no verdict."
)


def parts(analysis: LabelledAnalysis) -> Parts:
    study = load()
    author = words.series(study.logs["credit"].dropna())
    credit = tr("Source: {author}, published figures; and your logs.", author=author)
    scores = scorecard.scores(study, analysis.repeats)
    of_setup = grouped(scores, lambda score: score.repeats and score.repeats.setup)
    ours = [of_setup[setup] for setup in analysis.setups if setup in of_setup]
    rows = {s: _row(analysis, study.names, s) for line in (*ours, of_setup[None]) for s in line}
    yield Heading("Beside the study", tr(_INTRO, author=author))
    if leading := ours[:_MAX_SETUPS]:
        yield from (_finding(analysis, line) for line in leading)
        yield _figure(rows, leading, credit)
    else:
        yield tr("None of your runs is like a test of the study's scorecard.")
    yield from (_values(rows, credit), _missing(rows))
    card = frame(rows.values()).reindex(columns=_EXPORTED.split())
    title = "Your results in the study's scorecard"
    yield Table("study-scorecard", title, card, credit, is_export=True)


def _row(analysis: LabelledAnalysis, names: dict[str, str], score: Score) -> dict[str, Any]:
    if score.repeats:
        row = analysis.describe(score.repeats)
        if row["setup"] in names.values():
            row["setup"] = tr("{setup} (yours)", setup=row["setup"])
    else:
        row = {"machine": scorecard.PREFIX + score.machine, "setup": names[score.machine]}
    row |= {"test": score.test.title, "unit": score.test.unit, "value": score.value}
    return row | {"speedup": score.speedup, "against": names[score.against]}


def _finding(analysis: LabelledAnalysis, scores: list[Score]) -> str:
    template = "{n} of {all} in “{test}”"
    places = [tr(template, n=s.rank, all=s.ranked, test=s.test.title) for s in scores]
    runs = [score.repeats for score in scores if score.repeats]
    ranks = tr(
        "Placed among the study's CPUs, fastest first, {setup} ranks {places}.",
        setup=analysis.label(runs[0].setup),
        places=words.series(places, most=len(places)),
    )
    codes = wording.joined_flags(code for repeats in runs for code in repeats.flags)
    doubt = tr("Some of its figures are in doubt ({codes}).", codes=codes)
    return join(" ", (ranks, codes and doubt))


def _figure(rows: Rows, leading: list[list[Score]], credit: str) -> Plot:
    ours = [score for line in leading for score in line]
    against = {score.test: rows[score]["against"] for score in ours}
    reference, *stand_ins = pd.Series(against.values()).value_counts().index
    theirs = [score for score in rows if not score.repeats and score.test in against]
    cells = [rows[score].copy() for score in ours + theirs]
    codes = wording.joined_flags(cell.get("flags", "") for cell in cells)
    for cell in cells:
        cell["flags"] = cell.get("flags") and codes  # one entry in the legend
        if cell["against"] != reference:
            cell["test"] = tr("{test} †", test=cell["test"])
    best, wins = scorecard.best_of(leading)
    template = "{setup} beats the study's median CPU in {wins} of {n} shared tests"
    title = tr(template, setup=rows[best[0]]["setup"], wins=wins, n=len(best))
    subtitle = tr(_SPEEDS, cpu=reference)
    if stand_ins:
        subtitle = join(" ", (subtitle, tr("† Against the {cpu}.", cpu=words.series(stand_ins))))
    look = {"centre": 1, "template": "{:.2f}", "xlabel": "", "ylabel": ""}
    draw = chart("heatmap", cells, "speedup", row="setup", column="test", **look)
    return Plot("study-speeds", title, subtitle, credit, draw)


def _values(rows: Rows, credit: str) -> Table:
    lines = {t: {"Test": tr("{test} ({unit})", test=t.title, unit=t.unit)} for t in Test}
    for score, row in rows.items():
        speedup = f" ({numbers.times(score.speedup)})" if score.repeats else ""
        lines[score.test][row["setup"]] = numbers.number(score.value) + speedup
    wide = frame(lines.values())[["Test", *dict.fromkeys(row["setup"] for row in rows.values())]]
    note = join(" ", (tr("In brackets, your speed as in the figure: above 1 is better."), credit))
    return Table("study-values", "The study's scorecard, with your machines first", wide, note)


def _missing(rows: Rows) -> Gap | None:
    measured = {score.test for score in rows if score.repeats}
    lacking = grouped((test for test in Test if test not in measured), lambda test: test.needs)
    needs = "; ".join(
        f"{tool} for {words.series(f'“{test.title}”' for test in tests)}"
        for tool, tests in lacking.items()
    )
    gap = Gap("The rest of the study's scorecard", needs, "cpulab collect --workload mysql")
    return gap if needs else None
