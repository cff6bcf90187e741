"""lmbench's latencies: of memory, of loads in parallel, and of single operations."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.runs import at_largest, rows_of
from cpulab.results.tools.stream import PROGRAMS
from cpulab.results.work import Number, Setting, Style, Subject, Work
from cpulab.text import tr

_ORDERS = {True: tr("random order"), False: tr("sequential order"), None: None}


def latencies(data: Dataset) -> Iterator[Number]:
    """A curve's result is its latency at the largest size."""
    for row in rows_of(data, at_largest(data["lat_mem_rd"], "size_mib")):
        options = Options.of(row, "lat_mem_rd")
        settings = (
            Setting("program", PROGRAMS.get(row.flavor, row.flavor), Style.BARE),
            Setting("order", _ORDERS[row.random], Style.BARE),
            Setting("stride", row.stride_bytes, Style.SIZE),
            *options.settings(),
        )
        processes = options.whole("P") or 1
        yield Number(
            row,
            row.latency_ns,
            Work("Memory latency", "ns", Subject.LATENCY, settings, "lower"),
            threads=processes,
            working_set_mib=row.size_mib,
            footprint_mib=processes * row.size_mib,
            exclusion_reason=options.hidden_value("P"),
        )


def parallelisms(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, at_largest(data["par_mem"], "size_mb")):
        options = Options.of(row, "lmbench")
        yield Number(
            row,
            row.parallelism,
            Work("Memory parallelism", "loads in flight", Subject.MEMORY, options.settings()),
            threads=1,
            working_set_mib=row.size_mb * 1e6 / 2**20,
            exclusion_reason=options.hidden_value(),
        )


def operations(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["lat_ops"]):
        options = Options.of(row, "lmbench")
        yield Number(
            row,
            row.latency_ns,
            Work(f"lat_ops {row.operation}", "ns", Subject.COMPUTE, options.settings(), "lower"),
            threads=options.whole("P") or 1,
            headline=False,
            exclusion_reason=options.hidden_value("P"),
        )
