"""The user's machines in the study's scorecard, and beside those of its logs that are alike."""

from dataclasses import replace

import pandas as pd

from cpulab.compare import frames, wording
from cpulab.compare.analysis import checked
from cpulab.compare.pairing import Pairing
from cpulab.data.dataset import Dataset
from cpulab.data.loading import load
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table, chart, frame, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup, repeats_in
from cpulab.results.groups import grouped
from cpulab.study import scorecard
from cpulab.study.scorecard import Score
from cpulab.text import join, numbers, tr
from cpulab.text.language import phrase

_PREFIX = "study/"  # no machine of a folder has such an id, so the two are never pooled
_MAX_OWN = 4  # in the figure and the sentences
_EXPORTED = "test machine config setup value unit speedup against flags where"


def build(analysis: LabelledAnalysis) -> Section:
    study = load()
    author = words.series(study.logs["credit"].dropna())
    credit = tr("Source: {author}, published figures; and your logs.", author=author)
    scores = scorecard.scores(study, analysis.data, analysis.repeats)
    of_setup = grouped(scores, lambda score: score.repeats and score.repeats.setup)
    own = [of_setup[setup] for setup in analysis.setups if setup in of_setup]
    card = frame(_row(analysis, study, s) for row in (*own, of_setup[None]) for s in row)
    card, compared = card.reindex(columns=_EXPORTED.split()), _with_its_logs(analysis, study)
    section = Section("Beside the study")
    section.intro = tr(
        "The study's figures are by {author}. They are single runs of 2021 and 2022, on other"
        " software, so a ratio is a rough guide and gets no verdict.",
        author=author,
    )
    section.exports = [
        Table("study-scorecard", "Your results in the study's scorecard", card, credit),
        Table("study-comparison", "Your results and the study's logs", compared, credit),
    ]
    section.findings = [_finding(analysis, row) for row in own[:_MAX_OWN]]
    if own:
        section.blocks.append(_figure(analysis, study, own[:_MAX_OWN], of_setup[None], credit))
    else:
        section.findings = [tr("None of your runs is like a test of the study's scorecard.")]
    section.blocks += [_values(card, credit), *_in_common(analysis, study, compared)]
    section.gaps = _missing({score.test for row in own for score in row})
    return section


def _row(analysis: LabelledAnalysis, study: Dataset, score: Score) -> dict[str, object]:
    if score.repeats:
        row = analysis.describe(score.repeats)
        if row["setup"] in study.names.values():
            row["setup"] = tr("{setup} (yours)", setup=row["setup"])
    else:
        row = {"machine": _PREFIX + score.machine, "setup": study.names[score.machine]}
    row |= {"test": score.test.title, "unit": score.test.unit, "value": score.value}
    return row | {"speedup": score.speedup, "against": study.names[score.against]}


def _finding(analysis: LabelledAnalysis, own: list[Score]) -> str:
    places = [
        tr("{n} of {all} in “{test}”", n=s.rank, all=s.ranked, test=s.test.title) for s in own
    ]
    runs = [score.repeats for score in own if score.repeats]
    ahead = tr(
        "Placed among the study's CPUs, fastest first, {setup} ranks {places}.",
        setup=analysis.label(runs[0].setup),
        places=words.series(places, most=len(places)),
    )
    codes = wording.joined_flags(code for repeats in runs for code in repeats.flags)
    return join(
        " ", (ahead, codes and tr("Some of its figures are in doubt ({codes}).", codes=codes))
    )


def _figure(
    analysis: LabelledAnalysis,
    study: Dataset,
    own: list[list[Score]],
    theirs: list[Score],
    credit: str,
) -> Plot:
    shown = [score for row in own for score in row]
    against = {score.test: study.names[score.against] for score in shown}
    shown += [score for score in theirs if score.test in against]
    reference, *stand_ins = pd.Series(against.values()).value_counts().index
    rows = [_row(analysis, study, score) for score in shown]
    codes = wording.joined_flags(str(row.get("flags", "")) for row in rows)
    for row in rows:
        row["flags"] = row.get("flags") and codes  # one entry in the legend
        if row["against"] != reference:
            row["test"] = tr("{test} †", test=row["test"])
    best, wins = scorecard.best_of(own)
    title = tr(
        "{setup} beats the study's median CPU in {wins} of {n} shared tests",
        setup=_row(analysis, study, best[0])["setup"],
        wins=wins,
        n=len(best),
    )
    subtitle = tr(
        "Speed against the {cpu}: above 1 is better, also for times. A dash was not measured.",
        cpu=reference,
    )
    if stand_ins:
        subtitle = join(" ", (subtitle, tr("† Against the {cpu}.", cpu=words.series(stand_ins))))
    look = {"centre": 1, "template": "{:.2f}", "xlabel": "", "ylabel": ""}
    draw = chart("heatmap", rows, "speedup", row="setup", column="test", **look)
    return Plot("study-speeds", title, subtitle, credit, draw)


def _values(card: pd.DataFrame, credit: str) -> Table:
    rows: dict[str, dict[str, str]] = {test.title: {} for test in scorecard.Test}
    for row in card.itertuples():
        speedup = "" if row.machine.startswith(_PREFIX) else f" ({numbers.times(row.speedup)})"
        rows[row.test]["Test"] = tr("{test} ({unit})", test=row.test, unit=row.unit)
        rows[row.test][row.setup] = numbers.number(row.value) + speedup
    wide = frame(rows.values())[["Test", *card["setup"].unique()]]
    note = join(" ", (tr("In brackets, your speed as in the figure: above 1 is better."), credit))
    return Table("study-values", "The study's scorecard, with your machines first", wide, note)


def _missing(measured: set[scorecard.Test]) -> list[Gap]:
    lacking = grouped((test for test in scorecard.Test if test not in measured), lambda t: t.needs)
    needs = "; ".join(
        f"{tool} for {words.series(f'“{test.title}”' for test in tests)}"
        for tool, tests in lacking.items()
    )
    gap = Gap("The rest of the study's scorecard", needs, "cpulab collect --workload mysql")
    return [gap] if needs else []


def _with_its_logs(analysis: LabelledAnalysis, study: Dataset) -> pd.DataFrame:
    """`compare.versus` for both. Each was checked alone, so neither's warnings touch the other."""
    theirs = []
    for result in checked(study)[0]:
        setup = Setup(_PREFIX + result.setup.machine, result.setup.config)
        theirs.append(replace(result, trial=result.trial._replace(setup=setup)))
    order = [*analysis.setups, *dict.fromkeys(result.setup for result in theirs)]
    first = next((setup.machine for setup in analysis.hosts.setups), None)
    options = replace(analysis.options, baseline=analysis.options.baseline or first, focus=())
    repeats = [*analysis.repeats, *repeats_in(theirs)]
    pairing = Pairing(repeats, order, analysis.names, analysis.prices, options)
    pairing.decide()
    return frames.comparison_frame(pairing)


def _in_common(analysis: LabelledAnalysis, study: Dataset, compared: pd.DataFrame) -> list[Table]:
    is_theirs = compared["machine"].str.startswith(_PREFIX)
    has_both = is_theirs.groupby(compared["result"]).transform("nunique") == 2
    names = analysis.names | {
        _PREFIX + machine: tr("{name} (study)", name=name) for machine, name in study.names.items()
    }
    rows = [
        row._asdict()
        | {"setup": words.qualified(names[row.machine], [Setup.of(row.machine, row.config).config])}
        | {"result": join(", ", (phrase(row.benchmark), row.parameters, phrase(row.placement)))}
        | {"speedup": None if pd.isna(row.speedup) else numbers.times(row.speedup)}
        for row in compared[has_both & compared["headline"]].itertuples()
    ]
    title = "Runs of yours that are like the study's logs"
    columns = "result setup median unit speedup flags where"
    shown = frame(rows).rename(columns={"lines": "where"})
    return [table("study-summary", title, shown, columns, folded=True)] if rows else []
