"""The leading results of every set-up against its baseline's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cpulab.compare import wording
from cpulab.compare.comparisons import Comparison, Ranking
from cpulab.report import claims, pictures, words
from cpulab.report.blocks import Gap, Heading, Parts, Table, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.text import join, numbers, tr

_MAX_COMMANDS = 6
_MAX_STEPS = 4
_COLLECT = 'cpulab collect > "$(uname -n).log"'


def parts(analysis: LabelledAnalysis) -> Parts:
    if not (leading := _measured(analysis)):
        yield Gap("Comparison", "a benchmark's result", _COLLECT)
        return
    answer, alone = analysis.answer, [ranking for ranking in leading if not ranking.decisions]
    yield Heading("Results" if alone == leading else "Comparison")
    if answer.scores:
        rows = [{"setup": analysis.label(s), "score": score} for s, score in answer.scores.items()]
        weights = ", ".join(f"{part.text} × {part.weight:g}" for part in analysis.main.focus)
        note = tr("The weighted geometric mean of the speed-ups: {weights}.", weights=weights)
        yield table("score", "The score by your weights", rows, "setup score", note=note)
    yield main_table(analysis)
    if alone == leading:
        needs = "the same test on a second machine, or in a second config"
        yield Gap("Comparison", needs, _COLLECT)
        yield None if analysis.is_about_groups else _commands(analysis, alone)
    elif alone:
        unmatched = _board(analysis, "unmatched", "Results with no counterpart", alone)
        yield replace(unmatched, folded=True)
    unlike = [row(analysis, r, entry) for r in leading for entry in r.comparisons if not entry.base]
    if unlike and len(analysis.main.setups) > 1:
        title, columns = "Why these have no ratio", "result setup median unit reason flags where"
        yield table("not-compared", title, unlike, columns, folded=alone != leading)
    for position, step in enumerate(analysis.steps[:_MAX_STEPS], 1):
        yield claims.with_values(claims.step(analysis, step), step)
        if position > 1 or answer.has_claim:
            yield pictures.over_time(analysis, step, f"step-{position}")


def main_table(analysis: LabelledAnalysis) -> Table:
    if shared := [ranking for ranking in analysis.main.leading if ranking.decisions]:
        return _board(analysis, "summary", "Results that set-ups share", shared)
    return _board(analysis, "summary", "Main results", _measured(analysis))


def _measured(analysis: LabelledAnalysis) -> list[Ranking]:
    return [ranking for ranking in analysis.main.leading if ranking.comparisons]


def row(analysis: LabelledAnalysis, ranking: Ranking, entry: Comparison) -> dict[str, Any]:
    cells = analysis.describe(entry.repeats) | {
        "result": analysis.heading(ranking),
        "speedup": words.speedup(entry),
        "verdict": words.verdict(entry) if len(ranking.comparisons) > 1 or entry.decision else None,
        "reason": join("; ", (wording.reason(entry), *wording.notes(entry))),
    }
    if (decision := entry.decision) and decision.low > 0:
        ends = numbers.times(decision.low), numbers.times(decision.high)
        cells |= {"interval": "–".join(ends), "p_adjusted": decision.p_adjusted}
    return cells


def _board(analysis: LabelledAnalysis, name: str, title: str, rankings: Sequence[Ranking]) -> Table:
    rows = [row(analysis, ranking, entry) for ranking in rankings for entry in ranking.in_order]
    shown = table(name, title, rows, "result setup median unit n speedup verdict flags")
    return replace(shown, folded=False, rankings=rankings)


def _commands(analysis: LabelledAnalysis, rankings: Sequence[Ranking]) -> Table:
    """What each set-up ran, to run on the others."""
    commands = analysis.data["runs"].set_index(["machine", "source", "run"])["command"].dropna()
    rows: dict[str, dict[str, str]] = {}
    for ranking in rankings:
        command = commands.get(ranking.comparisons[0].repeats.first.run_id)
        others = analysis.labels(s for s in analysis.main.setups if s not in ranking.sweeps)
        cells = {"result": analysis.heading(ranking), "command": command or _COLLECT}
        cells["run_on"] = others or tr("the other machine")
        rows.setdefault(command or ranking.case.work.benchmark, cells)
    title = "The commands that would give a comparison"
    note = "Run each on three days, and keep the command in the log above its output."
    shown = list(rows.values())[:_MAX_COMMANDS]
    return table("to-compare", title, shown, "result run_on command", note=note)
