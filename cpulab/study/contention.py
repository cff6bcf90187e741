"""Why 200 services on Hygon 5280 hosts got half the throughput each."""

import pandas as pd

from cpulab import models
from cpulab.data.dataset import Dataset
from cpulab.study import databases
from cpulab.study.placement import log_lines

HYGON = "hygon-5280"
HOSTS = 16  # from the note on hygon-contention in tables.csv
PROBE_LOG = "logs/hygon-5280/probe-latency.log"

# The images that were not available, by the exhibit that shows the numbers in their text.
IPC_IMAGES = [
    "7aea9045e50794fadc0439ee806f2496.png",
    "86c3f14887345a1d5f08cae985816564.png",
    "02f47474c612c2bf6e612efea3ab5de3.png",
    "c3d90e077d00a7a3db54770d9eea2dbb.png",
]
DOUBLING_IMAGES = [
    "4534d8e5901cc812aa54e610d1386445.png",
    "6583f52e03b9753969e52d6a8b211725.png",
    "41e7f230ec27653c1b5ae5287971cd3a.png",
    "2ad45a252392a06fa64d7475848e5601.png",
]
SCALING_IMAGES = [
    *DOUBLING_IMAGES,
    "be30ab94eddc37f1d90c53204a0ed215.png",
    "89c7a0228c45f79b688710206ba9d414.png",
    "f86cd786f3a8297078579b547f78ec81.png",
    "8086f47b955d8d951e4dd4c7fe5e135e.png",
]

_BLOCK_BYTES = 1024
_WORKLOADS = {
    "openssl-aes-256-ige": "openssl",
    "mysql-oltp-read-only": "MySQL read-only",
    "sysbench-cpu": "primes",
}


def loads(data: Dataset) -> pd.DataFrame:
    """A service alone and with all loaded, by `load`; `ipc` is the mean of two readings."""
    readings = data.published["hygon-contention-ipc"].groupby("load")["ipc"]
    rows = data.published["hygon-contention"].set_index("load")
    names = {"one-node": "One service loaded", "all-nodes": "All services loaded"}
    return rows.assign(
        name=rows.index.map(names), ipc=readings.mean(), low=readings.min(), high=readings.max()
    )


def fleet(data: Dataset) -> pd.Series:
    """What the services ask for, and what the hosts have."""
    full, topology = loads(data).loc["all-nodes"], data.topology(HYGON)
    assert topology and topology.cores and topology.logical_cpus
    return pd.Series(
        {
            "Hosts": HOSTS,
            "Logical CPUs": HOSTS * topology.logical_cpus,
            "Physical cores": HOSTS * topology.cores,
            "Services": full["service_nodes"],
            "CPUs asked for": full["service_nodes"] * full["threads_per_node"],
        }
    )


def probe(data: Dataset) -> pd.DataFrame:
    """The published probe times, as read again from the two lines of their log."""
    lines = [dict(cell.split() for cell in line.split("|")) for line in log_lines(PROBE_LOG)]
    columns = {"avg": "avg_ms", "max": "max_ms", "min": "min_ms", "count": "samples"}
    rows = pd.DataFrame(lines).astype(float).rename(columns=columns)
    paths = data.published["hygon-probe-latency"]["path"]
    names = {"through-service": "Through the service", "direct-to-mysql": "Straight to MySQL"}
    return rows.assign(machine=HYGON, path=paths, name=paths.map(names))


def bindings(data: Dataset) -> pd.DataFrame:
    """One service's throughput by `binding`."""
    names = {
        "docker-swarm-random": "Docker Swarm's choice",
        "consecutive-cores-one-node": "Four cores, one thread each",
        "smt-pairs-one-node": "Two cores, both threads",
    }
    rows = data.published["hygon-binding-strategies"].set_index("binding")
    return rows.assign(name=rows.index.map(names))


def huge_pages(data: Dataset) -> pd.DataFrame:
    """The service's TLB miss rates, by `tlb` and kind of `pages`."""
    rows = data.published["hygon-hugepages"]
    return rows.assign(
        tlb=rows["tlb"].map({"iTLB": "Instruction TLB", "dTLB": "Data TLB"}),
        pages=rows["hugepages"].map({False: "normal pages", True: "huge pages"}),
    )


def smt_factors(data: Dataset) -> pd.DataFrame:
    """Hygon's SMT `factor` by workload: two threads on a core over one."""
    primes = data.published["prime-time"].assign(workload="primes")
    primes["throughput"] = 1 / primes["time_s"]
    runs = pd.concat([primes, databases.both_workloads(data)]).query("machine == 'hygon-7280'")
    runs["os"] = runs["os"].str.split().str[0]
    pairs = models.smt_factor(runs, "throughput", by=["machine", "workload", "os"])
    qps = bindings(data)["qps"]
    per_core = 2 * qps["smt-pairs-one-node"] / qps["consecutive-cores-one-node"]
    whole = openssl(data).loc[HYGON]
    same_chip = pd.DataFrame(
        {"workload": ["openssl", "this service"], "factor": [whole["smt_factor"], per_core]}
    )
    rows = pd.concat([pairs, same_chip.assign(machine=HYGON)], ignore_index=True)
    return rows[["machine", "workload", "os", "factor"]].sort_values("factor", ignore_index=True)


def expected_qps(data: Dataset) -> pd.DataFrame:
    """What each SMT factor predicts for a service under full load, if SMT were the only loss.

    `spread` fills every core before any gets a second thread; `paired` gives each thread a
    busy sibling, which is the worst case.
    """
    size, alone = fleet(data), loads(data)["qps_per_node"]["one-node"]
    threads, cores = size["CPUs asked for"], size["Physical cores"]
    shared_cores = max(threads - cores, 0)
    rows = smt_factors(data)
    whole_cores = threads - 2 * shared_cores + shared_cores * rows["factor"]
    return rows.assign(spread=alone * whole_cores / threads, paired=alone * rows["factor"] / 2)


def openssl(data: Dataset) -> pd.DataFrame:
    """What the openssl logs say of scaling, by machine.

    `per_doubling` is the mean gain from 1 to 32 processes. `smt_factor` takes the rate per process
    at 32 to hold for every core, so on a machine with more cores it is only an estimate.
    """
    logged = data["openssl_speed"].astype({"machine": "str", "config": "str"})
    logged = logged[logged["block_bytes"] == _BLOCK_BYTES]
    rates = logged.pivot(index="machine", columns="config", values="kb_per_s")
    cores = data.published["openssl-aes-256-ige"].groupby("machine")["machine_cores"].first()
    return pd.DataFrame(
        {
            "per_doubling": (rates["32-processes"] / rates["1-process"]) ** (1 / 5),
            "smt_factor": rates["all-cpus"] / (rates["32-processes"] * cores / 32),
            "whole_machine": rates["all-cpus"] / rates["1-process"],
        }
    )


def intel_prime_smt(data: Dataset) -> float:
    """The 8269CY's SMT factor on primes, from its two sysbench logs."""
    runs = data["sysbench"].query("machine == 'intel-8269cy'")
    runs = runs.assign(cores=1, rate=runs["events"] / runs["total_time_s"])
    return float(models.smt_factor(runs, "rate")["factor"].item())


def thread_scaling(data: Dataset) -> pd.DataFrame:
    """The author's readings of the scaling screenshots, and `logged` where other logs bear on one.

    `reading` is the speed-up as a figure, or in the author's words where it is none or a bound.
    """
    rows = data.published["thread-scaling"].copy()
    rows["workload"] = rows["workload"].map(_WORKLOADS)
    start, end = rows["from_threads"].astype(float), rows["to_threads"].astype(float)
    rows["threads"] = [_step(*pair) for pair in zip(start, end, strict=True)]
    rows["beyond_cores"] = start >= rows["machine_cores"]
    is_figure = rows["speedup"].notna() & end.notna()
    rows["reading"] = rows["speedup"].map("{:g}×".format).where(is_figure, rows["as_printed"])
    logs = openssl(data)
    logged = {
        ("intel-8269cy", "52 to 104"): logs["smt_factor"]["intel-8269cy"],
        (HYGON, "32 to 64"): logs["smt_factor"][HYGON],
        ("kunpeng-920", "1 to 96"): logs["whole_machine"]["kunpeng-920"],
    }
    steps = zip(rows["machine"], rows["threads"], strict=True)
    of_step = pd.Series([logged.get(step) for step in steps], rows.index, float)
    return rows.assign(logged=of_step.where(rows["workload"] == "openssl"))


def _step(start: float, end: float) -> str:
    if pd.isna(start):
        return "not stated"
    return f"beyond {start:.0f}" if pd.isna(end) else f"{start:.0f} to {end:.0f}"
