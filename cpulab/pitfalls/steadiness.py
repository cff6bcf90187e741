"""Runs whose intervals do not describe one steady state."""

from collections.abc import Callable, Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import pgbench_for_longer, sysbench_for_longer
from cpulab.results.runs import with_commands

MAX_VARIATION = 0.10
MIN_INTERVALS = 5

_RATES = ["qps", "events_per_s", "tps", "operations_per_s", "mib_per_s"]


def unsteady_run(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["sysbench_intervals"]
    rows["operations_per_s"] = rows["reads_per_s"] + rows["writes_per_s"]
    return _unsteady(evidence, "sysbench_intervals", rows, _RATES, sysbench_for_longer)


def unsteady_progress(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["pgbench_progress"]
    return _unsteady(evidence, "pgbench_progress", rows, ["tps"], pgbench_for_longer)


def _unsteady(
    evidence: Evidence,
    table: str,
    rows: pd.DataFrame,
    columns: list[str],
    again: Callable[[Row], str],
) -> Iterator[Finding]:
    rates = rows.groupby(RUN)[columns]
    variations = (rates.std() / rates.mean()).where(rates.count() >= MIN_INTERVALS)
    # The first rate that the run reports: point selects without transactions have a tps of 0.
    variation = variations.bfill(axis=1)[columns[0]].rename("variation")
    rows = rows.drop_duplicates(RUN).merge(variation.reset_index(), on=RUN)
    rows = rows[rows["variation"] > MAX_VARIATION].sort_values("variation", ascending=False)

    def advise(row: Row) -> Advice:
        return Advice(
            f"Throughput varies by {row.variation:.1%} of its mean between intervals",
            "The mean depends on when the run was stopped: warm up first, and run for longer",
            again(row),
        )

    return per_log("unsteady-run", table, with_commands(evidence.data, rows), advise)


def irregular_intervals(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["sysbench_intervals"]
    rows["step_s"] = rows.groupby(RUN)["time_s"].diff()
    usual = rows.groupby(RUN)["step_s"].transform("median")
    rows = rows[(rows["step_s"] == 0) | (rows["step_s"] > 1.5 * usual)]

    def advise(row: Row) -> Advice:
        measured = f"The time stamps jump from {row.time_s - row.step_s:g} s to {row.time_s:g} s"
        if row.step_s == 0:
            measured = f"The time stamp {row.time_s:g} s appears twice"
        why = "The client stalled or lines were lost, so the intervals are not of equal length"
        return Advice(measured, why, sysbench_for_longer(row))

    return per_log(
        "irregular-intervals", "sysbench_intervals", with_commands(evidence.data, rows), advise
    )
