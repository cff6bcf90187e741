"""Runs that give no result: copies of other runs, and commands that failed."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, Scope, pitfall
from cpulab.pitfalls.remedies import COLLECT
from cpulab.results.runs import records
from cpulab.results.tools.registry import WITHOUT_RESULTS

_WHAT_HAPPENED = {
    "crashed": "The command crashed",
    "killed": "The command was killed",
    "interrupted": "The command was interrupted",
    "not started": "The command could not start",
    "failed": "The command ended with an error",
    "invalid": "The run failed the tool's own check of its results",
    "mixed": "Two runs printed at once, and their lines cannot be told apart",
}


@pitfall("copied-log", WARNING, "runs", Scope.LEFT_OUT)
def copied_log(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.copies:
        return
    copies = [(*run, *copy) for run, copy in evidence.copies.items()]
    rows = evidence.data["runs"].merge(pd.DataFrame(copies, columns=[*RUN, "table", "original"]))
    why = "A copy is no repeat, so it is counted once: remove it, or give it a same_as in logs.csv"
    for row in rows.itertuples():
        is_within = row.original == row.source
        original = "an earlier run in this log" if is_within else row.original
        program, *paths = ("less", row.source) if is_within else ("diff", row.original, row.source)
        paths = [f"./{path}" if path.startswith(("-", "+")) else path for path in paths]
        measured = f"Its results are those of {original}, digit for digit"
        yield Finding(row, measured, why, shlex.join([program, *paths]), table=row.table)


@pitfall("failed-run", WARNING, "runs", Scope.LEFT_OUT)
def failed_run(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["runs"].dropna(subset="failure")
    rows = rows[(rows["tool"] == "perf_stat") | ~rows["tool"].isin(WITHOUT_RESULTS)]
    kept = {result.run_id for result in evidence.results}
    why = "Its figures are no result, and are left out of every comparison"
    for row in records(rows):
        if (row.machine, row.source, row.run) not in kept:
            command = row.command or COLLECT
            yield Finding(row, _WHAT_HAPPENED[row.failure], why, command, table=row.tool)
