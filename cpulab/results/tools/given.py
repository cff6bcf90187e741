"""results.csv: numbers that the user typed in, for what no parser reads."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.result import Result
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Subject, Work


def values(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "results"):
        work = Work(row.benchmark, row.unit or "", Subject.PROGRAM, better=row.better or "higher")
        latency = None if row.latency_ms is None else Latency(row.latency_ms, row.latency_statistic)
        yield Result(row, row.value, work, threads=row.threads, latency=latency)
