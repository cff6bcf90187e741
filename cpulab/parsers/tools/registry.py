"""The tools that are recognised, and the tables that they fill."""

from cpulab.parsers.tools.dmidecode import Dmidecode
from cpulab.parsers.tools.lat_mem_rd import LatMemRd
from cpulab.parsers.tools.lat_ops import LatOps
from cpulab.parsers.tools.lscpu import Lscpu
from cpulab.parsers.tools.lscpu_cpus import LscpuListing
from cpulab.parsers.tools.numa_maps import NumaMaps
from cpulab.parsers.tools.numactl import Numactl
from cpulab.parsers.tools.openssl import OpensslSpeed
from cpulab.parsers.tools.par_mem import ParMem
from cpulab.parsers.tools.perf.json_lines import PerfJson
from cpulab.parsers.tools.perf.separated import PerfSeparated
from cpulab.parsers.tools.perf.text import PerfText
from cpulab.parsers.tools.run import DIAGNOSTICS, INTEGER, REAL, RUNS, TEXT, Run
from cpulab.parsers.tools.stream import LmbenchStream, McCalpinStream
from cpulab.parsers.tools.sysbench.report import Sysbench
from cpulab.parsers.tools.time import Time
from cpulab.parsers.tools.tpcc import Tpcc
from cpulab.parsers.tools.unixbench import UnixBench

# A line is offered to them in this order, so those whose START fits many lines come last.
TOOLS: tuple[type[Run], ...] = (
    LmbenchStream,
    McCalpinStream,
    LatMemRd,
    Sysbench,
    Numactl,
    NumaMaps,
    Dmidecode,
    ParMem,
    LatOps,
    LscpuListing,
    Time,
    PerfJson,
    PerfSeparated,
    PerfText,
    OpensslSpeed,
    UnixBench,
    Tpcc,
    Lscpu,
)

_ORIGIN = {"source": TEXT, "line": "int64", "run": "int64"}
_RESULTS = {"benchmark": TEXT, "value": REAL, "unit": TEXT, "better": TEXT}  # of results.csv
_RESULTS |= {"threads": INTEGER, "latency_ms": REAL}
_COLUMNS = {name: _ORIGIN | own for tool in TOOLS for name, own in tool.TABLES.items()}
# The order in which tables are shown; one that is not named here follows them.
_SHOWN_FIRST = (
    *("stream", "lat_mem_rd", "perf_stat", "perf_runs", "sysbench", "sysbench_intervals"),
    *("lscpu", "lscpu_nodes", "lscpu_cpus", "numa_nodes", "numa_distances", "numa_maps"),
    *("dmidecode", "openssl_speed", "unixbench", "tpcc", "time"),
)

SCHEMAS: dict[str, dict[str, str]] = {
    "runs": _ORIGIN | RUNS,
    **{name: _COLUMNS[name] for name in _SHOWN_FIRST},
    **_COLUMNS,
    "results": _ORIGIN | _RESULTS,
    "diagnostics": DIAGNOSTICS,
}
