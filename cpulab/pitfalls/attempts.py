"""Runs that failed, did not do all of their work, or are copies of others."""

import shlex
from collections.abc import Iterator

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, Scope, rule, warning
from cpulab.results.tools.registry import READERS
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


@rule("runs")
def undone_work(evidence: Evidence) -> Iterator[Finding]:
    rates = [result for result in evidence.results if not result.work.follows]
    for result in sorted(rates, key=lambda result: -result.failed_share):
        if (failed := result.failed_share) > NOTABLE_FAILED_SHARE:
            measured = f"{percent(failed)} of the attempts failed, timed out or were skipped"
            so = "its rate may be too low" if result.did_its_work else "it is compared with nothing"
            why = f"The run did not do all of its work, so {so}: find the cause, or lower the load"
            yield warning("failed-attempts", result, measured, why)

    why = "The server or the client fell behind, so the latency depends on how long the queue grew"
    for result in sorted(rates, key=lambda result: result.served_share or 0):
        if (served := result.served_share) is not None and served < MIN_SERVED_SHARE:
            measured = f"It served {percent(served)} of the {result.work.rate:,g} a second offered"
            yield warning("missed-rate", result, measured, f"{why}: lower the rate")


@rule("runs")
def untrue_figures(evidence: Evidence) -> Iterator[Finding]:
    for result in (result for result in evidence.results if not result.work.follows):
        if result.is_impossible:
            measured = f"{number(result.value)} {result.work.unit} is more than any CPU can do"
            why = "The compiler has removed the work, so it is compared with nothing"
            yield warning("impossible-rate", result, measured, f"{why}: use another build")
        if result.dropped_latency and result.did_its_work:
            measured = f"The latency is not used: {result.dropped_latency}"
            why = "The true latency is longer, so the run meets no latency limit: lower the load"
            yield warning("unusable-latency", result, measured, why, affects=_LATENCIES)


@rule("runs")
def copied_log(evidence: Evidence) -> Iterator[Finding]:
    why = "A copy is no repeat, so it is counted once: remove it, or give it a same_as in logs.csv"
    for run, (table, original) in sorted(evidence.copies.items()):
        row = evidence.runs[run]
        is_within = original == row.source
        program, *paths = ("less", row.source) if is_within else ("diff", original, row.source)
        words = [program, *(f"./{path}" if path.startswith(("-", "+")) else path for path in paths)]
        original = "an earlier run in this log" if is_within else original
        measured = f"Its results are those of {original}, digit for digit"
        yield warning("copied-log", row, measured, why, shlex.join(words), Scope.LEFT_OUT, table)


@rule("runs")
def failed_run(evidence: Evidence) -> Iterator[Finding]:
    why = "Its figures are no result, and are left out of every comparison"
    for run, row in evidence.runs.items():
        is_benchmark = row.tool == "perf_stat" or row.tool in READERS
        if row.failure and is_benchmark and run not in evidence.first_results:
            measured = _WHAT_HAPPENED[row.failure]
            yield warning("failed-run", row, measured, why, scope=Scope.LEFT_OUT, table=row.tool)
