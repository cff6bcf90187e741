"""The rules that exclude a result or drop its latency, whatever the tool."""

import re
from collections.abc import Iterator
from dataclasses import replace

from cpulab.results.result import Result
from cpulab.results.work import Latency
from cpulab.text import tr
from cpulab.text.numbers import number, percent

MAX_OMITTED = 0.01  # of the attempts, from a mean
MAX_UNDERSTATED = 0.05  # of a mean, by what it omits


def apply_rules(result: Result) -> Iterator[Result]:
    """The result, excluded if it did not do its work; then its latency, if that can be trusted."""
    if result.is_impossible:
        result.exclusion_reason = tr("no machine can do this work so fast")
    elif not result.did_its_work:
        share = percent(result.failed_share)
        result.exclusion_reason = tr("{share} of its attempts failed", share=share)
    if result.latency and (dropped := _reason_to_drop(result.latency)):
        result.latency, result.dropped_latency = None, dropped
    yield result
    latency, work = result.latency, result.work
    if latency and work.subject.is_workload and not work.follows:
        words = (latency.benchmark or work.benchmark, latency.statistic, "latency")
        name = " ".join(filter(None, words))
        work = replace(work, follows=work.benchmark, is_latency=True)
        yield replace(
            result,
            value=latency.ms,
            work=replace(work, benchmark=name, unit="ms", better="lower"),
            line=latency.line or result.line,
            resolution=latency.step_ms / latency.ms if latency.step_ms else 0,
            latency=None,
        )


def _reason_to_drop(latency: Latency) -> str | None:
    if latency.ms >= latency.top_ms:
        return tr("{ms} ms is where the tool's histogram ends", ms=number(latency.ms))
    # A failed attempt counts as slowest, so the failures must all fit in a percentile's tail.
    if percentile := re.match(r"p(\d+(?:\.\d+)?)", latency.statistic or ""):
        is_sound = latency.omitted <= 1 - float(percentile[1]) / 100
    else:
        understated = latency.omitted * latency.omitted_ms
        is_sound = latency.omitted <= MAX_OMITTED and understated <= MAX_UNDERSTATED * latency.ms
    if is_sound:
        return None
    return tr("it leaves out {share} of the attempts", share=percent(latency.omitted))
