"""STREAM's bandwidths: McCalpin's program, lmbench's, and cpulab's probe."""

from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.data.listings import ids_in
from cpulab.parsers.shell.invocation import Invocation
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Number, Row, Setting, Style, Subject, Work

BYTES_PER_ITERATION = {"fill": 8, "sum": 8, "copy": 16, "scale": 16}
BYTES_PER_ITERATION |= {"add": 24, "triad": 24, "daxpy": 24}
PROGRAMS = {"mccalpin": "McCalpin", "cpulab": "cpulab probe"}

_LIKE_LMBENCH = ("lmbench", "lmbench2", "cpulab")  # each process has arrays of its own
_SYNTAX = options.Syntax(neutral="[MPWNv]")
_LMBENCH_DEFAULT_BYTES = 24_000_000


def bandwidths(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["stream"]):
        words = Invocation.of(row).words
        arguments = options.parse(words, _SYNTAX)
        program = Setting("program", PROGRAMS.get(row.flavor, row.flavor), Style.BARE)
        settings = (program, *arguments.settings())
        threads = row.threads or _threads(row)
        size = row.array_bytes or _asked_array_bytes(row, words, arguments)
        copies = threads if threads and row.flavor in _LIKE_LMBENCH else 1
        yield Number(
            row,
            row.bandwidth_mb_s,
            Work(f"Stream {row.kernel}", "MB/s", Subject.BANDWIDTH, settings),
            threads=threads,
            working_set_mib=size / 2**20 if size else None,
            footprint_mib=copies * size / 2**20 if size else None,
            headline=row.kernel == "triad",
            obstacle=arguments.obstacle("M", "P"),
        )


def _threads(row: Row) -> int | None:
    if row.flavor not in _LIKE_LMBENCH:
        # Built without OpenMP, it prints its array size and no thread count.
        is_plain = row.flavor == "mccalpin" and row.array_bytes and not Invocation.of(row).launchers
        return 1 if is_plain or len(ids_in(row.cpus)) == 1 else None
    # lmbench sums bandwidth over processes but not "latency", so their product counts them.
    moved = BYTES_PER_ITERATION.get(row.kernel)
    if row.command is None and moved and row.ns_per_iteration and row.bandwidth_mb_s:
        return max(round(row.ns_per_iteration * row.bandwidth_mb_s / 1000 / moved), 1)
    return 1


def _asked_array_bytes(
    row: Row, words: tuple[str, ...], arguments: options.Arguments
) -> float | None:
    """lmbench does not print the size of an array, which is a third of -M."""
    if row.flavor not in _LIKE_LMBENCH or "stream" not in map(basename, words):
        return None
    if arguments.get("M") is None and row.flavor != "cpulab":
        return _LMBENCH_DEFAULT_BYTES / 3
    return (arguments.size("M") or 0) / 3
