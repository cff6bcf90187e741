"""TPC-C: new orders a minute. Each driver has its own schema and pacing, so they are unlike."""

from collections.abc import Iterator
from dataclasses import replace
from posixpath import basename

from cpulab.data.dataset import Dataset
from cpulab.results.options import Options
from cpulab.results.result import Result
from cpulab.results.runs import latency_in, rows_of
from cpulab.results.work import Setting, Style, Subject, Work, settings, share
from cpulab_parsers import Invocation

_NAMES = {"benchmarksql": "BenchmarkSQL", "hammerdb": "HammerDB"}
# Tables stored in format 1 have no column for the driver, nor for the clients.
_OF_PROGRAM = {"tpcc_start": "tpcc-mysql", "runBenchmark.sh": "benchmarksql"}
_GO_TOP_MS = 16_000  # where its histogram ends, unless --max-measure-latency is given
_GO_STEP = 1 / 16  # of the histogram's buckets, at their widest


def throughputs(data: Dataset) -> Iterator[Result]:
    for row in rows_of(data, "tpcc"):
        words = Invocation.of(row).words
        driver = row.driver or next(filter(None, map(_OF_PROGRAM.get, map(basename, words))), None)
        options = Options.of(row, "go-tpc" if driver == "go-tpc" else "tpcc_start")
        clients = row.clients or (options.whole("clients") if driver == "tpcc-mysql" else None)
        analysts = row.analytical_clients
        work = settings(
            driver and Setting("driver", _NAMES.get(driver, driver), Style.BARE),
            row.database and Setting("database", row.database, Style.BARE),
            Setting("warehouses", row.warehouses),
            bool(analysts or "ch" in options.operands) and Setting("analytical clients", analysts),
        )
        unseen = ("clients", "threads") * (not clients) + ("warehouses",) * (not row.warehouses)
        failed = share(row.failed, row.transactions or 0)
        histogram = {"step_ms": _GO_STEP * (row.latency_p99_ms or 0)}
        histogram |= {} if options.get("max-measure-latency") else {"top_ms": _GO_TOP_MS}
        yield Result(
            row,
            row.tpmc,
            Work("TPC-C", "tpmC", Subject.SERVICE, work),
            replace(options, needed=unseen).as_printed({"host": row.server}),
            threads=clients,
            failed_share=failed,
            latency=latency_in(row, "latency_p99_ms", "p99", omitted=failed, **histogram),
            # These two read a file of settings, whose name must do if the clients are not shown.
            environment=tuple(options.operands[-1:]) if driver in _NAMES and not clients else (),
        )
