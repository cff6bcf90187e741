"""The leading results of every set-up against the baseline's."""

from collections import Counter

import pandas as pd

from cpulab.compare import wording
from cpulab.compare.standings import BETTER, NO_BASELINE, UNLIKE, WORSE, Standing
from cpulab.plots import join, tr
from cpulab.report import caveats, words
from cpulab.report.blocks import Gap, Section, Table
from cpulab.report.facts import Facts
from cpulab.report.scoreboard import board, judged
from cpulab.results import Case
from cpulab.results.groups import grouped

_MAX_SENTENCES = 5
_MAX_COMMANDS = 6
_COLLECT = 'cpulab collect > "$(uname -n).log"'
_REASONS = {"name": "Result", "setup": "Set-up", "value": "Median", "reason": "Why no ratio"}
_REASONS |= {"flags": "Flags", "where": "Source"}


def build(facts: Facts) -> Section:
    if not facts.standings:
        return Section("Comparison", gaps=[Gap("Comparison", "a benchmark's result", _COLLECT)])
    alone = [kind for kind in facts.leading if kind not in facts.shared]

    def board_of(name: str, title: str, kinds: list[Case], folded: bool = False) -> Table:
        rows = (facts.rows[kind] for kind in kinds)
        return board(name, title, rows, facts.titles, facts.label, folded=folded)

    if not facts.shared:
        section = Section("Results", blocks=[board_of("summary", "Main results", alone)])
        section.blocks += _commands(facts, alone)
        needs = "the same test on a second machine, or under a second config in logs.csv"
        section.gaps.append(Gap("Comparison", needs, _COLLECT))
    else:
        section = Section("Comparison", findings=_findings(facts))
        section.blocks += _scores(facts)
        section.blocks.append(board_of("summary", "Results that set-ups share", facts.shared))
        if alone:
            section.blocks.append(board_of("unmatched", "Results with no counterpart", alone, True))
    unlike = [
        one
        for kind in facts.leading
        for one in facts.rows[kind]
        if one.verdict in (UNLIKE, NO_BASELINE)
    ]
    if unlike and len(facts.measured) > 1:
        table = reasons_table(facts, unlike)
        section.blocks.append(
            Table("not-compared", "Why these have no ratio", table, folded=bool(facts.shared))
        )
    return section


def reasons_table(facts: Facts, standings: list[Standing]) -> pd.DataFrame:
    rows = pd.DataFrame(
        facts.describe(one.repeats)
        | {"name": facts.titles[one.kind], "reason": one.reason}
        | {"value": words.amount(one.repeats.median, one.kind.work.unit)}
        for one in standings
    )
    return words.headed(rows, _REASONS)


def _findings(facts: Facts) -> list[str]:
    tested = [one for kind in facts.shared for one in facts.rows[kind] if one.test and one.base]
    pairs = grouped(tested, lambda one: (one.setup, one.base and one.base.setup))
    findings = (
        [_against(facts, own) for own in pairs.values()] if len(pairs) <= _MAX_SENTENCES else []
    )
    settled = [one for one in tested if one.verdict in (BETTER, WORSE)]
    used = [repeats for one in settled if one.base for repeats in (one.base.repeats, one.repeats)]
    return [*findings, *filter(None, [caveats.one_sitting(facts, used)])]


def _against(facts: Facts, own: list[Standing]) -> str:
    assert own[0].base
    counts = Counter(map(judged, own))
    each = "{verdict} in {n}"
    if len(counts) == 1:
        each = {1: "{verdict}", 2: "{verdict} in both"}.get(len(own), "{verdict} in all {n}")
    tally = (tr(each, verdict=verdict, n=n) for verdict, n in counts.most_common())
    sentences = [
        tr(
            "{setup} shares {results} with {baseline}: {tally}.",
            setup=facts.label(own[0].setup),
            results=words.count(len(own), "result"),
            baseline=facts.label(own[0].base.setup),
            tally=words.listing(tally, most=6),
        )
    ]
    for template, conclusion, pick in (
        ("Largest gain: {result} ({times} as fast).", BETTER, max),
        ("Largest loss: {result} ({times} as fast).", WORSE, min),
    ):
        if sure := [one for one in own if one.conclusion == conclusion]:
            one = pick(sure, key=lambda one: one.speedup)
            times = words.times(one.speedup)
            sentences.append(tr(template, result=facts.titles[one.kind], times=times))
    return join(" ", sentences)


def _scores(facts: Facts) -> list[Table]:
    if len(facts.scores) < 2:
        return []
    ranked = sorted(facts.scores.items(), key=lambda pair: -pair[1])
    table = pd.DataFrame(
        [(facts.label(setup), round(score, 3)) for setup, score in ranked],
        columns=["Set-up", "Score"],
    )
    weights = ", ".join(f"{one.text} × {one.weight:g}" for one in facts.focus)
    note = tr("The weighted geometric mean of the speed-ups: {weights!s}.", weights=weights)
    return [Table("score", "The score by your weights", table, note)]


def _commands(facts: Facts, kinds: list[Case]) -> list[Table]:
    """What each set-up ran, to run on the others."""
    commands = facts.data["runs"].set_index(["machine", "source", "run"])["command"].dropna()
    rows: dict[str, tuple[str, str, str]] = {}
    for kind in kinds:
        first = facts.rows[kind][0].repeats.first
        others = [facts.label(one) for one in facts.measured if one not in facts.kinds[kind]]
        described = wording.SEPARATOR.join([kind.work.benchmark, *wording.parameters(kind)])
        command = commands.get(first.run_id)
        rows.setdefault(
            command or described,
            (facts.titles[kind], words.listing(others) or "the other machine", command or _COLLECT),
        )
    table = pd.DataFrame(
        list(rows.values())[:_MAX_COMMANDS], columns=["Result", "Run on", "Command"]
    )
    note = "Run each three times, and keep the command in the log above its output."
    return [Table("to-compare", "The commands that would give a comparison", table, note)]
