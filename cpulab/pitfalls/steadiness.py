"""Runs whose intervals do not describe one steady state."""

import shlex
from collections.abc import Iterator

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import as_run
from cpulab.results.runs import with_commands
from cpulab.results.tools.registry import INTERVALS
from cpulab.results.work import Row
from cpulab_parsers import Invocation

MAX_VARIATION = 0.10
MIN_INTERVALS = 5


@pitfall("unsteady-run", WARNING, "runs")
def unsteady_run(evidence: Evidence) -> Iterator[Finding]:
    why = "The mean depends on when the run was stopped: warm up first, and run for longer"
    for table in _tables(evidence):
        rows = INTERVALS[table].interval_rates(evidence.data)
        rates = rows.groupby(RUN)["value"]
        variation = (rates.std() / rates.mean()).where(rates.count() >= MIN_INTERVALS)
        rows = rows.drop_duplicates(RUN).merge(variation.reset_index(name="variation"), on=RUN)
        rows = rows[rows["variation"] > MAX_VARIATION].sort_values("variation", ascending=False)
        for row in with_commands(evidence.data, rows).itertuples():
            measured = f"Throughput varies by {row.variation:.1%} of its mean between intervals"
            yield Finding(row, measured, why, _for_longer(table, row), table=table)


@pitfall("irregular-intervals", WARNING, "runs")
def irregular_intervals(evidence: Evidence) -> Iterator[Finding]:
    why = "The client stalled or lines were lost, so the intervals are not of equal length"
    for table in _tables(evidence):
        rows = evidence.data[table]
        rows["step_s"] = rows.groupby(RUN)["time_s"].diff()
        usual = rows.groupby(RUN)["step_s"].transform("median")
        rows = rows[(rows["step_s"] == 0) | (rows["step_s"] > 1.5 * usual)]
        for row in with_commands(evidence.data, rows.drop_duplicates(RUN)).itertuples():
            start = row.time_s - row.step_s
            measured = f"The time stamps jump from {start:.12g} s to {row.time_s:.12g} s"
            if row.step_s == 0:
                measured = f"The time stamp {row.time_s:.12g} s appears twice"
            yield Finding(row, measured, why, _for_longer(table, row), table=table)


def _tables(evidence: Evidence) -> list[str]:
    return [table for table in INTERVALS if len(evidence.data[table])]


def _for_longer(table: str, row: Row) -> str:
    own = Invocation.of(row).words
    words = INTERVALS[table].for_longer(own)
    return as_run(row, words) if own[:1] == (words[0],) else shlex.join(words)
