"""The tools that are recognised, and the tables that they fill."""

from cpulab.parsers.tools.collection import CollectionServer, CollectionSharing
from cpulab.parsers.tools.dmidecode import Dmidecode
from cpulab.parsers.tools.governors import Governors
from cpulab.parsers.tools.kernel import Kernel
from cpulab.parsers.tools.lat_mem_rd import LatMemRd
from cpulab.parsers.tools.lat_ops import LatOps
from cpulab.parsers.tools.lscpu import Lscpu
from cpulab.parsers.tools.lscpu_cpus import LscpuJsonListing, LscpuListing
from cpulab.parsers.tools.numa_maps import NumaMaps
from cpulab.parsers.tools.numactl import Numactl
from cpulab.parsers.tools.openssl import OpensslSpeed
from cpulab.parsers.tools.par_mem import ParMem
from cpulab.parsers.tools.perf.json_lines import PerfJson
from cpulab.parsers.tools.perf.separated import PerfSeparated
from cpulab.parsers.tools.perf.simpleperf import Simpleperf
from cpulab.parsers.tools.perf.text import PerfText
from cpulab.parsers.tools.pgbench import Pgbench
from cpulab.parsers.tools.redis_benchmark import RedisBenchmark
from cpulab.parsers.tools.run import DIAGNOSTICS, INTEGER, REAL, RUNS, TEXT, Run
from cpulab.parsers.tools.sevenzip import SevenZip
from cpulab.parsers.tools.stream import LmbenchStream, McCalpinStream
from cpulab.parsers.tools.stream_ports import BabelStream, HpccStream, HpccSummary
from cpulab.parsers.tools.stress_ng import StressNg, StressNgVersion, StressNgYaml
from cpulab.parsers.tools.sysbench.report import Sysbench
from cpulab.parsers.tools.time import Time
from cpulab.parsers.tools.tinymembench import Tinymembench
from cpulab.parsers.tools.tpcc import GoTpc, HammerDB, Tpcc
from cpulab.parsers.tools.unixbench import UnixBench
from cpulab.parsers.tools.wrk import Wrk

# Their tables are shown in this order.
_GRAMMARS: tuple[type[Run], ...] = (
    *(LmbenchStream, McCalpinStream, HpccStream, HpccSummary, BabelStream),
    LatMemRd,
    *(PerfJson, PerfSeparated, PerfText, Simpleperf),
    Sysbench,
    *(Lscpu, LscpuListing, LscpuJsonListing),
    Numactl,
    NumaMaps,
    Dmidecode,
    OpensslSpeed,
    UnixBench,
    *(Tpcc, HammerDB, GoTpc),
    Time,
    ParMem,
    LatOps,
    Pgbench,
    RedisBenchmark,
    Wrk,
    *(StressNg, StressNgVersion, StressNgYaml),
    Tinymembench,
    SevenZip,
    Governors,
    Kernel,
    *(CollectionServer, CollectionSharing),
)
TOOLS = tuple(sorted(_GRAMMARS, key=lambda tool: tool.RANK))  # the order in which lines are offered

_ORIGIN = {"source": TEXT, "line": "int64", "run": "int64"}
_RESULTS = {"benchmark": TEXT, "value": REAL, "unit": TEXT, "better": TEXT}  # of results.csv
_RESULTS |= {"threads": INTEGER, "latency_ms": REAL}

SCHEMAS: dict[str, dict[str, str]] = {
    "runs": _ORIGIN | RUNS,
    **{name: _ORIGIN | own for tool in _GRAMMARS for name, own in tool.TABLES.items()},
    "results": _ORIGIN | _RESULTS,
    "diagnostics": DIAGNOSTICS,
}
