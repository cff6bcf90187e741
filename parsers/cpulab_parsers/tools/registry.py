"""The tools that are recognised, and the tables that they fill."""

from cpulab_parsers.tools.collection import CollectionServer, CollectionSharing
from cpulab_parsers.tools.cpuinfo import Cpuinfo
from cpulab_parsers.tools.dmidecode import Dmidecode
from cpulab_parsers.tools.governors import Governors
from cpulab_parsers.tools.kernel import Kernel
from cpulab_parsers.tools.lat_mem_rd import LatMemRd
from cpulab_parsers.tools.lat_ops import LatOps
from cpulab_parsers.tools.lscpu import Lscpu
from cpulab_parsers.tools.lscpu_cpus import LscpuCpus, LscpuCpusJson
from cpulab_parsers.tools.numa_maps import NumaMaps
from cpulab_parsers.tools.numactl import Numactl
from cpulab_parsers.tools.openssl import OpensslSpeed
from cpulab_parsers.tools.par_mem import ParMem
from cpulab_parsers.tools.perf.json_lines import PerfJson
from cpulab_parsers.tools.perf.separated import PerfSeparated
from cpulab_parsers.tools.perf.simpleperf import Simpleperf
from cpulab_parsers.tools.perf.text import PerfText
from cpulab_parsers.tools.pgbench import Pgbench
from cpulab_parsers.tools.redis_benchmark import RedisBenchmark
from cpulab_parsers.tools.run import DIAGNOSTICS, INTEGER, REAL, RUNS, TEXT, Run
from cpulab_parsers.tools.sevenzip import SevenZip
from cpulab_parsers.tools.stream import LmbenchStream, McCalpinStream
from cpulab_parsers.tools.stream_ports import BabelStream, HpccStream, HpccSummary
from cpulab_parsers.tools.stress_ng import StressNg, StressNgVersion, StressNgYaml
from cpulab_parsers.tools.sysbench.report import Sysbench
from cpulab_parsers.tools.time import Time
from cpulab_parsers.tools.tinymembench import Tinymembench
from cpulab_parsers.tools.tpcc import GoTpc, HammerDB, Tpcc
from cpulab_parsers.tools.unixbench import UnixBench
from cpulab_parsers.tools.wrk import Wrk

# Their tables are shown in this order.
_GRAMMARS: tuple[type[Run], ...] = (
    *(LmbenchStream, McCalpinStream, HpccStream, HpccSummary, BabelStream),
    LatMemRd,
    *(PerfJson, PerfSeparated, PerfText, Simpleperf),
    Sysbench,
    *(Lscpu, LscpuCpus, LscpuCpusJson),
    Cpuinfo,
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
SYNTAXES = {tool.__name__: tool.SYNTAX for tool in _GRAMMARS}

_ORIGIN = {"source": TEXT, "line": "int64", "run": "int64"}
_RESULTS = {"benchmark": TEXT, "value": REAL, "unit": TEXT, "better": TEXT}  # of results.csv
_RESULTS |= {"threads": INTEGER, "latency_ms": REAL, "latency_statistic": TEXT, "credit": TEXT}

SCHEMAS: dict[str, dict[str, str]] = {
    "runs": _ORIGIN | RUNS,
    **{name: _ORIGIN | own for tool in _GRAMMARS for name, own in tool.TABLES.items()},
    "results": _ORIGIN | _RESULTS,
    "diagnostics": DIAGNOSTICS,
}
