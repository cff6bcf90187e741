"""Runs whose intervals do not describe one steady state."""

from collections.abc import Callable, Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import pgbench_for_longer, sysbench_for_longer
from cpulab.results.runs import with_commands
from cpulab.results.work import Row

MAX_VARIATION = 0.10
MIN_INTERVALS = 5

_RATES = ["qps", "events_per_s", "tps", "operations_per_s", "mib_per_s"]


@pitfall("unsteady-run", WARNING, "sysbench_intervals")
def unsteady_run(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["sysbench_intervals"]
    rows["operations_per_s"] = rows["reads_per_s"] + rows["writes_per_s"]
    return _unsteady(evidence, rows, _RATES, sysbench_for_longer)


@unsteady_run.also_in("pgbench_progress")
def unsteady_progress(evidence: Evidence) -> Iterator[Finding]:
    return _unsteady(evidence, evidence.data["pgbench_progress"], ["tps"], pgbench_for_longer)


def _unsteady(
    evidence: Evidence, rows: pd.DataFrame, columns: list[str], again: Callable[[Row], str]
) -> Iterator[Finding]:
    rates = rows.groupby(RUN)[columns]
    variations = (rates.std() / rates.mean()).where(rates.count() >= MIN_INTERVALS)
    # The first rate that the run reports: point selects without transactions have a tps of 0.
    variation = variations.bfill(axis=1)[columns[0]].rename("variation")
    rows = rows.drop_duplicates(RUN).merge(variation.reset_index(), on=RUN)
    rows = rows[rows["variation"] > MAX_VARIATION].sort_values("variation", ascending=False)
    why = "The mean depends on when the run was stopped: warm up first, and run for longer"
    for row in with_commands(evidence.data, rows).itertuples():
        measured = f"Throughput varies by {row.variation:.1%} of its mean between intervals"
        yield Finding(row, measured, why, again(row))


@pitfall("irregular-intervals", WARNING, "sysbench_intervals")
def irregular_intervals(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["sysbench_intervals"]
    rows["step_s"] = rows.groupby(RUN)["time_s"].diff()
    usual = rows.groupby(RUN)["step_s"].transform("median")
    rows = rows[(rows["step_s"] == 0) | (rows["step_s"] > 1.5 * usual)]
    for row in with_commands(evidence.data, rows.drop_duplicates(RUN)).itertuples():
        measured = f"The time stamps jump from {row.time_s - row.step_s:g} s to {row.time_s:g} s"
        if row.step_s == 0:
            measured = f"The time stamp {row.time_s:g} s appears twice"
        why = "The client stalled or lines were lost, so the intervals are not of equal length"
        yield Finding(row, measured, why, sysbench_for_longer(row))
