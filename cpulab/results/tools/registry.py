"""The module that reads each table."""

from collections.abc import Callable, Iterator

from cpulab.data.dataset import Dataset
from cpulab.results.result import Result
from cpulab.results.tools import (
    given,
    lmbench,
    openssl,
    pgbench,
    redis_benchmark,
    sevenzip,
    stream,
    stress_ng,
    sysbench,
    timers,
    tinymembench,
    tpcc,
    unixbench,
    wrk,
)

# Results are shown in this order.
READERS: dict[str, Callable[[Dataset], Iterator[Result]]] = {
    "results": given.values,
    "sysbench": sysbench.summaries,
    "sysbench_intervals": sysbench.interval_means,
    "pgbench": pgbench.summaries,
    "pgbench_progress": pgbench.progress_means,
    "redis_benchmark": redis_benchmark.throughputs,
    "wrk": wrk.throughputs,
    "openssl_speed": openssl.speeds,
    "unixbench": unixbench.indexes,
    "sevenzip": sevenzip.ratings,
    "stress_ng": stress_ng.rates,
    "tpcc": tpcc.throughputs,
    "hpcc_star": stream.star_totals,
    "stream": stream.bandwidths,
    "lat_mem_rd": lmbench.latencies,
    "par_mem": lmbench.parallelisms,
    "lat_ops": lmbench.operations,
    "tinymembench": tinymembench.bandwidths,
    "tinymembench_latency": tinymembench.latencies,
    "time": timers.time,
    "perf_runs": timers.perf_stat,
}
# The modules of tables of intervals. Each has `interval_rates` and `for_longer`.
INTERVALS = {"sysbench_intervals": sysbench, "pgbench_progress": pgbench}
# Their number is the time of another program, and no result if that has one of its own.
TIMERS = ("time", "perf_runs")
# These rates are a round count over a coarse time, so that real repeats share all their digits.
COARSE = {"redis_benchmark": ["requests_per_s"]}
# Each of its rows is a run by the user's word, so equal ones are not taken for copies.
USER_RESULTS = "results"
