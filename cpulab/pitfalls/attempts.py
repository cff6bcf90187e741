"""Runs that did not do all of their work. Each rule reads one field that every tool fills."""

from collections.abc import Iterator

from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import WARNING, Finding, pitfall
from cpulab.pitfalls.remedies import COLLECT
from cpulab.results import Result
from cpulab.results.runs import records, run_id
from cpulab.text.numbers import number, percent

NOTABLE_FAILED_SHARE = 0.01  # TPC-C rolls back 0.4% of its transactions by design
MIN_SERVED_SHARE = 0.9  # random arrivals make a short run miss its rate by a few percent

_LATENCIES = "latency_percentile_ms latency_avg_ms latency_p99_ms latency_p50_ms"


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
        yield Finding(result, measured, why, _command(evidence, result))


@pitfall("missed-rate", WARNING, "runs")
def missed_rate(evidence: Evidence) -> Iterator[Finding]:
    paced = [(result.served_share, result) for result in _rates(evidence) if result.work.rate]
    why = "The server or the client fell behind, so the latency depends on how long the queue grew"
    for served, result in sorted(paced, key=lambda pair: pair[0] or 0):
        if served is not None and served < MIN_SERVED_SHARE:
            measured = f"It served {percent(served)} of the {result.work.rate:,g} a second offered"
            yield Finding(result, measured, f"{why}: lower the rate", _command(evidence, result))


@pitfall("impossible-rate", WARNING, "runs")
def impossible_rate(evidence: Evidence) -> Iterator[Finding]:
    why = "The compiler has removed the work, so it is compared with nothing: use another build"
    for result in _rates(evidence):
        if result.is_impossible:
            measured = f"{number(result.value)} {result.work.unit} is more than any CPU can do"
            yield Finding(result, measured, why, _command(evidence, result))


@pitfall("unusable-latency", WARNING, "runs")
def unusable_latency(evidence: Evidence) -> Iterator[Finding]:
    why = "The true latency is longer, so the run meets no latency limit: lower the load"
    for result in _rates(evidence):
        if result.dropped_latency and result.did_its_work:
            measured = f"The latency is not used: {result.dropped_latency}"
            yield Finding(result, measured, why, _command(evidence, result), affects=_LATENCIES)


def _rates(evidence: Evidence) -> Iterator[Result]:
    return (result for result in evidence.results if not result.work.follows)


def _command(evidence: Evidence, result: Result) -> str:
    return evidence.once(_commands).get(result.run_id) or COLLECT


def _commands(evidence: Evidence) -> dict[tuple[str, str, int], str | None]:
    return {run_id(row): row.command for row in records(evidence.data["runs"])}
