"""The study's CPUs across workloads, each against one baseline."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import capacity
from cpulab.study.machines import in_order

SOURCES = (
    "prime-time",
    "bc-power",
    "openssl-aes-256-ige",
    "stream-summary",
    "lat-mem-rd-64m",
    "mysql-point-select",
    "mysql-tpcc",
)
_LOWER_IS_BETTER = ("time_s", "latency_ns")


def scorecard(data: Dataset, baseline: str) -> pd.DataFrame:
    """A row for each machine and workload: its `result`, and `ratio`, where above 1 is better.

    Where a machine has several set-ups, this is community MySQL on the faster OS.
    """
    published = data.published
    openssl = published["openssl-aes-256-ige"].query(f"block_bytes == {capacity.OPENSSL_BLOCK}")
    stream = published["stream-summary"]
    latency = published["lat-mem-rd-64m"].query("config.isna() and cpu_node.notna()")
    select, tpcc = (capacity.usual(data, name) for name in ("mysql-point-select", "mysql-tpcc"))
    workloads = {
        "Primes, one thread": (
            published["prime-time"].query("threads == 1 and os != 'Kylin'"),
            "time_s",
            "s",
        ),
        "bc, one thread": (published["bc-power"], "time_s", "s"),
        "openssl, one process": (openssl.query("config == '1-process'"), "kb_per_s", "kB/s"),
        "openssl, whole machine": (openssl.query("config == 'all-cpus'"), "kb_per_s", "kB/s"),
        "Bandwidth, best node": (stream.query("case == 'best'"), "copy_bandwidth_mb_s", "MB/s"),
        "Bandwidth, worst node": (stream.query("case == 'worst'"), "copy_bandwidth_mb_s", "MB/s"),
        "Latency, local": (latency.query("cpu_node == mem_node"), "latency_ns", "ns"),
        "Latency, worst node": (
            latency.sort_values("latency_ns").groupby("machine").tail(1),
            "latency_ns",
            "ns",
        ),
        "Point select, one core": (select.query("threads == 1"), "throughput", "QPS"),
        "Point select, 32 cores": (select.query("cores == 32"), "throughput", "QPS"),
        "TPC-C, one core": (tpcc.query("threads == 1"), "throughput", "tpmC"),
        "TPC-C, 48 cores": (tpcc.query("cores == 48"), "throughput", "tpmC"),
    }
    machines = in_order(pd.concat(rows[["machine"]] for rows, _, _ in workloads.values()))
    cards = []
    for name, (rows, column, unit) in workloads.items():
        result = rows.set_index("machine")[column].reindex(machines["machine"].unique())
        ratio = (result / result[baseline]) ** (-1 if column in _LOWER_IS_BETTER else 1)
        cards.append(
            pd.DataFrame({"workload": name, "unit": unit, "result": result, "ratio": ratio})
        )
    return pd.concat(cards).reset_index()
