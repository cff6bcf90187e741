"""UnixBench: the index of each test, and the overall one."""

from collections.abc import Iterator

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.groups import grouped
from cpulab.results.runs import rows_of
from cpulab.results.work import Number, Setting, Subject, Work, settings
from cpulab_parsers import Invocation

_ALL_TESTS = 12
_SYNTAX = options.Syntax(neutral="[ciqv]", flags="[qv]")


def indexes(data: Dataset) -> Iterator[Number]:
    rows = rows_of(data, data["unixbench"])
    for own in grouped(rows, lambda row: (row.machine, row.source, row.run, row.copies)).values():
        # An index over some of the tests is not the index over all of them.
        tests = sorted(row.test for row in own if row.test != "index")
        subset = 0 < len(tests) < _ALL_TESTS and Setting("only", ", ".join(tests))
        arguments = options.parse(Invocation.of(own[0]).words, _SYNTAX)
        for row in own:
            work = settings(row.test == "index" and subset, *arguments.settings())
            yield Number(
                row,
                row.score,
                Work(f"UnixBench {row.test}", "points", Subject.COMPUTE, work),
                threads=row.copies,
                headline=row.test == "index",
            )
