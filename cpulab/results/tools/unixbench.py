"""UnixBench: the index of each test, and the overall one."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.groups import grouped
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import rows_of, run_id
from cpulab.results.work import Setting, Subject, Work, settings

_ALL_TESTS = 12


def indexes(data: Dataset) -> Iterator[Result]:
    for rows in grouped(rows_of(data, "unixbench"), run_id).values():
        # An index over some of the tests is not the index over all of them.
        tests = sorted(row.test for row in rows if row.test != "index")
        subset = 0 < len(tests) < _ALL_TESTS and Setting("only", ", ".join(tests))
        for row in rows:
            options, is_main = Options.of(row, "unixbench"), row.test == "index"
            work = Work(
                f"UnixBench {row.test}", "points", Subject.COMPUTE, settings(is_main and subset)
            )
            yield Result(row, row.score, work, options, threads=row.copies, headline=is_main)
