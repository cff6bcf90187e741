"""The user's machines in the study's scorecard, and beside those of its logs that are alike."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from cpulab import plots
from cpulab.compare import frames
from cpulab.compare.analysis import checked
from cpulab.compare.pairing import Pairing
from cpulab.data.dataset import Dataset
from cpulab.data.loading import load
from cpulab.plots import join, tr
from cpulab.report import words
from cpulab.report.blocks import Gap, Plot, Section, Table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import Setup, repeats_in
from cpulab.results.groups import grouped
from cpulab.study import scorecard

_PREFIX = "study/"  # no machine of a folder has such an id, so the two are never pooled
_MAX_OWN = 4  # in the figure and the sentences
_COLUMNS = ["test", "machine", "config", "setup", "value", "unit", "speedup", "against"]
_COLUMNS += ["flags", "where"]
_IN_COMMON = {"benchmark": "Benchmark", "parameters": "Settings", "placement": "Placement"}
_IN_COMMON |= {"setup": "Set-up", "median": "Median", "unit": "Unit", "speedup": "Speed-up"}
_IN_COMMON |= {"flags": "Flags", "lines": "Source"}


def build(analysis: LabelledAnalysis) -> Section:
    study = load()
    author = words.series(study.logs["credit"].dropna())
    credit = tr("Source: {author!s}, published figures; and your logs.", author=author)
    card, compared = _scorecard(analysis, study), _with_its_logs(analysis, study)
    section = Section(
        "Beside the study",
        f"The study's figures are by {author}. They are single runs of 2021 and 2022, on other"
        " software, so a ratio is a rough guide and gets no verdict.",
        exports=[
            Table("study-scorecard", "Your results in the study's scorecard", card, credit),
            Table("study-comparison", "Your results and the study's logs", compared, credit),
        ],
    )
    own = card[~card["machine"].str.startswith(_PREFIX)]
    shared = card[card["test"].isin(own["test"])]
    if len(shared):
        section.findings = _findings(shared)
        section.blocks += [_figure(shared, own["setup"].unique()[_MAX_OWN:].tolist(), credit)]
    else:
        section.findings = ["None of your runs is like a test of the study's scorecard."]
    section.blocks += [_values(card, credit), *_in_common(analysis, study, compared)]
    section.gaps = _missing({*own["test"]})
    return section


def _scorecard(analysis: LabelledAnalysis, study: Dataset) -> pd.DataFrame:
    """Each figure, as a speed against the study's machine with the most tests that has this one."""
    names = study.names
    theirs = list(scorecard.published(study))
    tests_of = grouped(theirs, lambda figure: figure[1])
    theirs.sort(key=lambda figure: (-len(tests_of[figure[1]]), figure[1]))
    own = sorted(
        scorecard.entries(analysis.data, analysis.repeats),
        key=lambda entry: analysis.setups.index(entry.repeats.setup),
    )
    rows = []
    for test in scorecard.TESTS:
        published: list[dict[str, Any]] = [
            {"machine": _PREFIX + machine, "setup": names[machine], "value": value}
            for of, machine, value in theirs
            if of is test
        ]
        mine = [analysis.describe(e.repeats) | {"value": e.value} for e in own if e.test is test]
        for row in mine:
            if row["setup"] in names.values():
                row["setup"] = tr("{setup} (yours)", setup=row["setup"])
        base = published[0]
        for row in (*mine, *published):
            speedup = (row["value"] / base["value"]) ** (1 if test.better == "higher" else -1)
            about = {"test": test.name, "unit": test.unit, "against": base["setup"]}
            rows.append(row | about | {"speedup": speedup})
    card = pd.DataFrame(rows, columns=_COLUMNS)
    return card.astype({"config": "str", "flags": "str", "where": "str"})


def _own_first(card: pd.DataFrame) -> pd.DataFrame:
    return card.sort_values("machine", key=lambda ids: ids.str.startswith(_PREFIX), kind="stable")


def _findings(card: pd.DataFrame) -> list[str]:
    is_theirs = card["machine"].str.startswith(_PREFIX)
    theirs = card[is_theirs].groupby("test")["speedup"]
    findings = []
    for setup, rows in list(card[~is_theirs].groupby("setup", sort=False))[:_MAX_OWN]:
        places = [
            tr(
                "{n} of {all} at “{test}”",
                n=(theirs.get_group(test) < speedup).sum(),
                all=len(theirs.get_group(test)),
                test=test,
            )
            for test, speedup in zip(rows["test"], rows["speedup"], strict=True)
        ]
        ahead = tr(
            "Of the study's CPUs, {setup} is ahead of {places}.",
            setup=setup,
            places=words.series(places, most=len(places)),
        )
        codes = words.joined_flags(rows["flags"])
        doubt = tr("Some of its figures are in doubt ({codes!s}).", codes=codes)
        findings.append(join(" ", (ahead, doubt if codes else None)))
    return findings


def _figure(card: pd.DataFrame, left_out: list[str], credit: str) -> Plot:
    reference = card["against"].mode()[0]
    rows = _own_first(card[~card["setup"].isin(left_out)])
    has_stand_in = rows["against"] != reference
    starred = [tr("{test} *", test=test) for test in rows["test"]]
    rows["test"] = rows["test"].mask(has_stand_in, pd.Series(starred, rows.index))
    own = rows[~rows["machine"].str.startswith(_PREFIX)]
    typical = rows.drop(own.index).groupby("test")["speedup"].median()
    is_ahead = own["speedup"] > own["test"].map(typical)
    tally = is_ahead.groupby(own["setup"], sort=False).agg(wins="sum", n="size")
    best = tally.nlargest(1, ["wins", "n"]).reset_index().iloc[0]
    title = tr("{setup} beats the study's median CPU in {wins} of {n} shared tests", **best)
    subtitle = tr(
        "Speed against the {cpu}: above 1 is better, also for times. A dash was not measured.",
        cpu=reference,
    )
    if has_stand_in.any():
        stand_ins = words.series(rows.loc[has_stand_in, "against"])
        subtitle = join(" ", (subtitle, tr("* Against the {cpu}.", cpu=stand_ins)))
    if codes := words.joined_flags(own["flags"]):
        subtitle = join(" ", (subtitle, tr("Some of yours are flagged: {codes!s}.", codes=codes)))
    draw = partial(
        plots.heatmap,
        rows[["test", "setup", "speedup"]],
        "speedup",
        row="setup",
        column="test",
        centre=1,
        template="{:.2f}",
        xlabel="",
        ylabel="",
    )
    return Plot("study-speeds", title, subtitle, credit, draw)


def _values(card: pd.DataFrame, credit: str) -> Table:
    names = [
        tr("{test} ({unit})", test=test, unit=unit)
        for test, unit in zip(card["test"], card["unit"], strict=True)
    ]
    cells = [
        words.number(value) + ("" if machine.startswith(_PREFIX) else f" ({words.times(speedup)})")
        for machine, value, speedup in card[["machine", "value", "speedup"]].to_numpy()
    ]
    table = card.assign(Test=names, value=cells)
    table = table.pivot(index="Test", columns="setup", values="value")
    table = table.loc[list(dict.fromkeys(names)), _own_first(card)["setup"].unique()]
    frame = table.rename_axis(columns=None).reset_index(allow_duplicates=True)
    note = join(" ", ("In brackets, your speed as in the figure: above 1 is better.", credit))
    return Table("study-values", "The study's scorecard, with your machines first", frame, note)


def _missing(measured: set[str]) -> list[Gap]:
    lacking = grouped((t for t in scorecard.TESTS if t.name not in measured), lambda t: t.needs)
    if not lacking:
        return []
    needs = "; ".join(
        f"{tool} for {words.series(f'“{test.name}”' for test in tests)}"
        for tool, tests in lacking.items()
    )
    return [Gap("The rest of the study's scorecard", needs, "cpulab collect --workload mysql")]


def _with_its_logs(analysis: LabelledAnalysis, study: Dataset) -> pd.DataFrame:
    """`compare.versus` for both. Each was checked alone, so neither's warnings touch the other."""

    def renamed(setup: Setup) -> Setup:
        return Setup(_PREFIX + setup.machine, setup.config)

    theirs = [
        replace(one, trial=one.trial._replace(setup=renamed(one.setup)))
        for one in checked(study)[0]
    ]
    kinds = [*analysis.repeats, *repeats_in(theirs)]
    order = [*analysis.setups, *dict.fromkeys(one.setup for one in theirs)]
    baseline = analysis.options.baseline or (
        analysis.hosts.setups[0].machine if analysis.hosts.setups else None
    )
    prices = analysis.prices | study.machines["price"].add_prefix(_PREFIX).to_dict()
    options = replace(analysis.options, baseline=baseline, focus=())
    pairing = Pairing(kinds, order, analysis.names, prices, options)
    pairing.decide()
    return frames.comparison_frame(pairing)


def _in_common(analysis: LabelledAnalysis, study: Dataset, compared: pd.DataFrame) -> list[Table]:
    is_theirs = compared["machine"].str.startswith(_PREFIX)
    has_both = is_theirs.groupby(compared["result"]).transform("nunique") == 2
    rows = compared[has_both & compared["headline"]]
    if rows.empty:
        return []
    names = analysis.names | {
        _PREFIX + machine: tr("{name} (study)", name=name) for machine, name in study.names.items()
    }
    setups = [
        join(", ", (names[setup.machine], setup.config and str(setup.config)))
        for setup in map(Setup.of, rows["machine"], rows["config"])
    ]
    rows = rows.assign(
        setup=setups, median=words.rounded(rows["median"]), speedup=rows["speedup"].round(2)
    )
    title = "Runs of yours that are like the study's logs"
    return [Table("study-summary", title, words.headed(rows, _IN_COMMON), folded=True)]
