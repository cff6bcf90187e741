"""What puts a number in doubt: pitfalls, runs that are no repeats, and what could not be read."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.data.rows import split_side_files
from cpulab.pitfalls.findings import Scope, Severity
from cpulab.pitfalls.flags import runs_in
from cpulab.report import claims, words
from cpulab.report.blocks import Heading, Parts, table
from cpulab.report.labels import LabelledAnalysis
from cpulab.results import records
from cpulab.text import tr

_MAX_LEVELS = 10


def parts(analysis: LabelledAnalysis) -> Parts:
    yield Heading("Warnings")
    warnings, others = split_warnings(analysis)
    yield from (claims.levels(analysis, levels) for levels in analysis.levels[:_MAX_LEVELS])
    if analysis.silent:
        yield tr("There is no result from {setups}.", setups=analysis.labels(analysis.silent))
    yield unmeasured_machines(analysis.data)
    if not (count(analysis) or len(others)):
        yield tr("No check raised a warning.")
    side_files, _ = split_side_files(analysis.data)
    if aside := words.series(side_files):
        yield tr("Files that hold no benchmark were passed over: {files}.", files=aside)
    problems, notes = problems_of(analysis.data), _of_severity(analysis, Severity.NOTE)
    unread, partly = problems[~problems["was_read"]], problems[problems["was_read"]]
    columns = "code setup message where"
    yield table("unread-files", "Files that were not read", unread, "where problem")
    yield table("warnings", "Warnings", warnings, columns, folded=False)
    yield table("other-warnings", "Warnings on other figures", others, columns, folded=True)
    yield table("unread-lines", "Problems in reading the logs", partly, "where problem")
    yield table("notes", "Notes on numbers that are sound", notes, columns, folded=True)


def count(analysis: LabelledAnalysis) -> int:
    """How many things on the first screen's results call for a look at this section."""
    problems = problems_of(analysis.data)
    files = problems.loc[problems["severity"] != Severity.NOTE, "source"].nunique()
    warnings, _ = split_warnings(analysis)
    return len(warnings) + len(analysis.levels) + max(files, len(analysis.silent))


def split_warnings(analysis: LabelledAnalysis) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The warnings that touch a leading result or left one out, and all the others."""
    leading = analysis.hosts.leading
    shown = [ranking for ranking in leading if ranking.decisions] or leading
    repeats = (entry.repeats for ranking in shown for entry in ranking.comparisons)
    results = [result for runs in repeats for result in runs.results]
    on_runs = {(code, *result.run_id) for result in results for code in result.flags}
    on_setups = {(code, result.setup.machine) for result in results for code in result.flags}
    unusable = {result.run_id for result in analysis.results if result.exclusion_reason}
    warnings = _of_severity(analysis, Severity.WARNING)
    scopes = warnings["scope"]
    is_of_setup = scopes.isin([Scope.SHAPE, Scope.LOCAL_MEMORY])
    touches = [
        scope is Scope.LEFT_OUT
        or (of_setup and (row.code, row.machine) in on_setups)
        or any(
            (row.code, row.machine, row.source, run) in on_runs
            or (row.machine, row.source, run) in unusable
            for run in runs_in(row.runs)
        )
        for row, scope, of_setup in zip(records(warnings), scopes, is_of_setup, strict=True)
    ]
    is_shown = pd.Series(touches, warnings.index, bool)
    # Each listing of a set-up raises the warnings that are about the whole of it.
    is_new = ~(warnings.duplicated(["code", "setup", "message"]) & is_of_setup)
    return warnings[is_shown & is_new], warnings[~is_shown & is_new]


def _of_severity(analysis: LabelledAnalysis, severity: Severity) -> pd.DataFrame:
    return analysis.labelled(analysis.pitfalls[analysis.pitfalls["severity"] == severity])


def problems_of(data: Dataset) -> pd.DataFrame:
    """The diagnostics with `where` each arose, and whether its file `was_read` at all."""
    _, rows = split_side_files(data)
    rows = rows.astype({"source": "str", "message": "str"})
    return rows.assign(
        problem=rows["message"],
        where=list(map(words.place, rows["source"], rows["line"])),
        was_read=rows["source"].isin(data["runs"]["source"].unique()),
    )


def unmeasured_machines(data: Dataset) -> str | None:
    """A misspelt id in machines.csv would lose its machine's name and price without a word."""
    from cpulab.cloud import candidates

    reasons = {machine: why for machine, why in candidates.unlogged(data).items() if why}
    if not reasons or data.published:
        return None
    ids = words.series(map(repr, reasons))
    whys = [f"Nor can {key!r} be predicted: {why}." for key, why in list(reasons.items())[:3]]
    return " ".join([f"machines.csv names {ids}, but no log has that machine id.", *whys])
