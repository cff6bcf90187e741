"""TPC-C: new orders a minute. Each driver has its own schema and pacing, so they are unlike."""

from collections.abc import Iterator
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results import options
from cpulab.results.runs import rows_of
from cpulab.results.work import Latency, Number, Setting, Style, Subject, Work, settings
from cpulab_parsers import Invocation

_NAMES = {"benchmarksql": "BenchmarkSQL", "hammerdb": "HammerDB"}
# Tables stored in format 1 have no column for the driver.
_OF_PROGRAM = {"tpcc_start": "tpcc-mysql", "runBenchmark.sh": "benchmarksql"}
_SYNTAX = options.Syntax(neutral="[hPSdupwcrlift]")
_GO_SYNTAX = options.Syntax(
    neutral="[HPUpDT]|host|port|user|password|db|threads|warehouses|time|count|interval|output"
    "|silence|pprof|metrics-addr|max-measure-latency|statusPort|S",
    operands="tpcc|run",
    defaults=frozenset({"driver=mysql"}),
    aliases="d=driver",
)


def throughputs(data: Dataset) -> Iterator[Number]:
    for row in rows_of(data, data["tpcc"]):
        words = Invocation.of(row).words
        driver = row.driver or next(filter(None, map(_OF_PROGRAM.get, map(basename, words))), None)
        arguments = options.parse(words, _GO_SYNTAX if driver == "go-tpc" else _SYNTAX)
        clients = row.clients or (arguments.whole("c") if driver == "tpcc-mysql" else None)
        work = settings(
            driver is not None and Setting("driver", _NAMES.get(driver, driver), Style.BARE),
            row.database is not None and Setting("database", row.database, Style.BARE),
            Setting("warehouses", row.warehouses),
            *arguments.settings(),
        )
        unseen = [] if clients else ["c", "T", "threads"]
        unseen += [] if row.warehouses else ["w", "warehouses"]
        yield Number(
            row,
            row.tpmc,
            Work("TPC-C", "tpmC", Subject.SERVICE, work),
            threads=clients,
            latency=row.latency_p99_ms and Latency(row.latency_p99_ms, "p99"),
            # These two read a file of settings, whose name must do if the clients are not shown.
            variant=tuple(arguments.operands[-1:]) if driver in _NAMES and not clients else (),
            exclusion_reason=arguments.hidden_value(*unseen),
        )
