"""lmbench's latencies: of memory, of loads in parallel, and of single operations."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import at_largest, rows_of
from cpulab.results.tools.stream import PROGRAMS
from cpulab.results.work import Setting, Style, Subject, Work
from cpulab.text import tr

_ORDERS = {True: tr("random order"), False: tr("sequential order"), None: None}


def latencies(data: Dataset) -> Iterator[Result]:
    """Each curve's latency at its largest size."""
    for row in rows_of(data, at_largest(data["lat_mem_rd"], "size_mib")):
        options = Options.of(row, "lat_mem_rd", "P")
        settings = (
            Setting("program", PROGRAMS.get(row.flavor, row.flavor), Style.BARE),
            Setting("order", _ORDERS[row.random], Style.BARE),
            Setting("stride", row.stride_bytes, Style.SIZE),
        )
        processes = options.whole("P") or 1
        yield Result(
            row,
            row.latency_ns,
            Work("Memory latency", "ns", Subject.LATENCY, settings, "lower"),
            options,
            threads=processes,
            working_set_mib=row.size_mib,
            footprint_mib=processes * row.size_mib,
        )


def parallelisms(data: Dataset) -> Iterator[Result]:
    work = Work("Memory parallelism", "loads in flight", Subject.MEMORY)
    for row in rows_of(data, at_largest(data["par_mem"], "size_mb")):
        options, mib = Options.of(row, "lmbench"), row.size_mb * 1e6 / 2**20
        yield Result(row, row.parallelism, work, options, threads=1, working_set_mib=mib)


def operations(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "lat_ops"):
        options = Options.of(row, "lmbench", "P")
        work = Work(f"lat_ops {row.operation}", "ns", Subject.COMPUTE, better="lower")
        processes = options.whole("P") or 1
        yield Result(row, row.latency_ns, work, options, threads=processes, headline=False)
