"""tinymembench: one thread's bandwidths, and the time that a random read takes beyond L1's.

It counts a copied byte once where STREAM counts it twice, and leaves L1's time out of a latency.
So its figures are `Subject.MEMORY`, and stand in for no other tool's bandwidth or latency.
"""

import math
from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.result import Result
from cpulab.results.runs import at_largest, rows_of
from cpulab.results.work import Setting, Style, Subject, Work, settings

_BUFFER_MIB = 32  # fixed in its source
_PAGES = {True: "huge pages", False: "small pages"}


def bandwidths(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "tinymembench"):
        yield Result(
            row,
            row.bandwidth_mb_s,
            Work(f"tinymembench {row.test}", "MB/s", Subject.MEMORY),
            threads=1,
            footprint_mib=_BUFFER_MIB,
            headline=row.test == "standard memcpy",
        )


def latencies(data: Dataset) -> Iterator[Result]:
    """Each curve's latency at its largest block."""
    for row in rows_of(data, at_largest(data["tinymembench_latency"], "block_bytes", "huge_pages")):
        pages = _PAGES.get(row.huge_pages)
        work = settings(pages and Setting("pages", pages, Style.BARE))
        yield Result(
            row,
            row.single_ns or math.nan,
            Work("tinymembench random read", "ns", Subject.MEMORY, work, "lower"),
            threads=1,
            working_set_mib=row.block_bytes / 2**20,
            headline=not row.huge_pages,
        )
