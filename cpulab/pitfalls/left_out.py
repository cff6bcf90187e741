"""Runs that give no result: copies of other runs, and commands that failed."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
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


def copied_log(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        of = "an earlier run in this log" if row.original == row.source else row.original
        command = ["less"] if row.original == row.source else ["diff", row.original]
        return Advice(
            f"Its results are those of {of}, digit for digit",
            "A copy is no repeat, so it is counted once:"
            " remove it, or give it a same_as in logs.csv",
            shlex.join([*command, row.source]),
        )

    if not evidence.copies:
        return
    copies = [(*run, *copy) for run, copy in evidence.copies.items()]
    rows = evidence.data["runs"].merge(pd.DataFrame(copies, columns=[*RUN, "table", "original"]))
    for table, own in rows.groupby("table"):
        yield from per_log("copied-log", table, own, advise)


def failed_run(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        why = "Its figures are no result, and are left out of every comparison"
        command = row.command if isinstance(row.command, str) else "cpulab collect"
        return Advice(_WHAT_HAPPENED[row.failure], why, command)

    rows = evidence.data["runs"].dropna(subset="failure")
    rows = rows[(rows["tool"] == "perf_stat") | ~rows["tool"].isin(WITHOUT_RESULTS)]
    if rows.empty:
        return
    kept = {result.run_id for result in evidence.results}
    rows = rows[[run not in kept for run in rows[RUN].itertuples(index=False, name=None)]]
    for tool, own in rows.groupby("tool"):
        yield from per_log("failed-run", tool, own, advise)
