"""Runs that failed, did not do all of their work, or are copies of others."""

import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, Scope, pitfall
from cpulab.results import Result
from cpulab.results.runs import records
from cpulab.results.tools.registry import WITHOUT_RESULTS
from cpulab.text.numbers import number, percent

NOTABLE_FAILED_SHARE = 0.01  # TPC-C rolls back 0.4% of its transactions by design
MIN_SERVED_SHARE = 0.9  # random arrivals make a short run miss its rate by a few percent

_LATENCIES = "latency_percentile_ms latency_avg_ms latency_p99_ms latency_p50_ms"
_WHAT_HAPPENED = {
    "crashed": "The command crashed",
    "killed": "The command was killed",
    "interrupted": "The command was interrupted",
    "not started": "The command could not start",
    "failed": "The command ended with an error",
    "invalid": "The run failed the tool's own check of its results",
    "mixed": "Two runs printed at once, and their lines cannot be told apart",
}


@pitfall("failed-attempts", WARNING, "runs")
def failed_attempts(evidence: Evidence) -> Iterator[Finding]:
    failing = (result for result in _rates(evidence) if result.failed_share > NOTABLE_FAILED_SHARE)
    for result in sorted(failing, key=lambda result: -result.failed_share):
        measured = (
            f"{percent(result.failed_share)} of the attempts failed, timed out or were skipped"
        )
        outcome = (
            "its rate may be too low" if result.did_its_work else "it is compared with nothing"
        )
        why = f"The run did not do all of its work, so {outcome}: find the cause, or lower the load"
        yield Finding(result, measured, why)


@pitfall("missed-rate", WARNING, "runs")
def missed_rate(evidence: Evidence) -> Iterator[Finding]:
    paced = [(result.served_share, result) for result in _rates(evidence) if result.work.rate]
    why = "The server or the client fell behind, so the latency depends on how long the queue grew"
    for served, result in sorted(paced, key=lambda pair: pair[0] or 0):
        if served is not None and served < MIN_SERVED_SHARE:
            measured = f"It served {percent(served)} of the {result.work.rate:,g} a second offered"
            yield Finding(result, measured, f"{why}: lower the rate")


@pitfall("impossible-rate", WARNING, "runs")
def impossible_rate(evidence: Evidence) -> Iterator[Finding]:
    why = "The compiler has removed the work, so it is compared with nothing: use another build"
    for result in _rates(evidence):
        if result.is_impossible:
            measured = f"{number(result.value)} {result.work.unit} is more than any CPU can do"
            yield Finding(result, measured, why)


@pitfall("unusable-latency", WARNING, "runs")
def unusable_latency(evidence: Evidence) -> Iterator[Finding]:
    why = "The true latency is longer, so the run meets no latency limit: lower the load"
    for result in _rates(evidence):
        if result.dropped_latency and result.did_its_work:
            measured = f"The latency is not used: {result.dropped_latency}"
            yield Finding(result, measured, why, affects=_LATENCIES)


def _rates(evidence: Evidence) -> Iterator[Result]:
    return (result for result in evidence.results if not result.work.follows)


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
            yield Finding(row, _WHAT_HAPPENED[row.failure], why, table=row.tool)
