"""TPC-C: new orders a minute."""

from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.parsers.shell.invocation import Invocation
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Number, Setting, Style, Subject, Work, settings

_DRIVERS = {"tpcc_start": "tpcc-mysql", "runBenchmark.sh": "BenchmarkSQL"}
_SYNTAX = options.Syntax(neutral="[hPSdupwcrlift]")


def throughputs(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["tpcc"]):
        words = Invocation.of(row).words
        arguments = options.parse(words, _SYNTAX)
        driver = next((_DRIVERS[name] for name in map(basename, words) if name in _DRIVERS), None)
        work = settings(
            driver is not None and Setting("driver", driver, Style.BARE),
            Setting("warehouses", row.warehouses),
            *arguments.settings(),
        )
        yield Number(
            row,
            row.tpmc,
            Work("TPC-C", "tpmC", Subject.SERVICE, work),
            threads=arguments.whole("c") if driver == "tpcc-mysql" else None,
            # BenchmarkSQL takes its terminals and its mix from a file.
            variant=tuple(arguments.operands[-1:]) if driver == "BenchmarkSQL" else (),
            obstacle=arguments.obstacle("c"),
        )
