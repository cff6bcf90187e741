"""Runs whose intervals do not describe one steady state."""

import shlex
from collections.abc import Iterator

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, rule, warning
from cpulab.pitfalls.remedies import as_run
from cpulab.results import Row, rows_of
from cpulab.results.tools.registry import INTERVALS
from cpulab_parsers import Invocation

MAX_VARIATION = 0.10
MIN_INTERVALS = 5


@rule("runs")
def steadiness(evidence: Evidence) -> Iterator[Finding]:
    for table in (table for table in INTERVALS if table in evidence.data.row_counts):
        rows = INTERVALS[table].interval_rates(evidence.data)
        rates = rows.groupby(RUN)["value"]
        variation = (rates.std() / rates.mean()).where(rates.count() >= MIN_INTERVALS)
        rows = rows.drop_duplicates(RUN).merge(variation.reset_index(name="variation"), on=RUN)
        rows = rows[rows["variation"] > MAX_VARIATION].sort_values("variation", ascending=False)
        why = "The mean depends on when the run was stopped: warm up first, and run for longer"
        for row in rows_of(evidence.data, rows):
            measured = f"Throughput varies by {row.variation:.1%} of its mean between intervals"
            yield warning("unsteady-run", row, measured, why, _for_longer(table, row), table=table)

        rows = evidence.data[table]
        rows["step_s"] = rows.groupby(RUN)["time_s"].diff()
        usual = rows.groupby(RUN)["step_s"].transform("median")
        rows = rows[(rows["step_s"] == 0) | (rows["step_s"] > 1.5 * usual)]
        why = "The client stalled or lines were lost, so the intervals are not of equal length"
        for row in rows_of(evidence.data, rows.drop_duplicates(RUN)):
            start, command = row.time_s - row.step_s, _for_longer(table, row)
            measured = f"The time stamps jump from {start:.12g} s to {row.time_s:.12g} s"
            if row.step_s == 0:
                measured = f"The time stamp {row.time_s:.12g} s appears twice"
            yield warning("irregular-intervals", row, measured, why, command, table=table)


def _for_longer(table: str, row: Row) -> str:
    typed = Invocation.of(row).words
    words = INTERVALS[table].for_longer(typed)
    return as_run(row, words) if typed[:1] == (words[0],) else shlex.join(words)
