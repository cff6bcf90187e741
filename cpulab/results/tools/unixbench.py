"""UnixBench: the index of each test, and the overall one."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.options import Options
from cpulab.results.runs import rows_of, run_id
from cpulab.results.work import Number, Setting, Subject, Work, settings

_ALL_TESTS = 12


def indexes(data: Dataset) -> Iterator[Number]:
    rows = rows_of(data, data["unixbench"])
    for own in grouped(rows, run_id).values():
        # An index over some of the tests is not the index over all of them.
        tests = sorted(row.test for row in own if row.test != "index")
        subset = 0 < len(tests) < _ALL_TESTS and Setting("only", ", ".join(tests))
        options = Options.of(own[0], "unixbench")
        for row in own:
            work = settings(row.test == "index" and subset, *options.settings())
            yield Number(
                row,
                row.score,
                Work(f"UnixBench {row.test}", "points", Subject.COMPUTE, work),
                threads=row.copies,
                headline=row.test == "index",
            )
