"""The Hygon contention case: what its notebook and its claims share."""

import pandas as pd

from cpulab.data.dataset import Dataset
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


def probe(data: Dataset) -> pd.DataFrame:
    """The probe's log, in the columns of the published table. Its lines do not name their path."""
    lines = [dict(cell.split() for cell in line.split("|")) for line in log_lines(PROBE_LOG)]
    columns = {"avg": "avg_ms", "max": "max_ms", "min": "min_ms", "count": "samples"}
    rows = pd.DataFrame(lines).astype(float).rename(columns=columns)
    return rows.assign(path=data.published["hygon-probe-latency"]["path"])


def openssl(data: Dataset) -> pd.DataFrame:
    """What the openssl logs say of scaling on 1 KiB blocks, by machine.

    `per_doubling` is the mean gain from 1 to 32 processes. `smt_factor` takes the rate per process
    at 32 to hold for every core, so on a machine with more cores it is only an estimate.
    """
    logged = data["openssl_speed"].query("block_bytes == 1024").astype({"machine": "str"})
    rates = logged.pivot(index="machine", columns="config", values="kb_per_s")
    cores = data.published["openssl-aes-256-ige"].groupby("machine")["machine_cores"].first()
    return pd.DataFrame(
        {
            "per_doubling": (rates["32-processes"] / rates["1-process"]) ** (1 / 5),
            "smt_factor": rates["all-cpus"] / (rates["32-processes"] * cores / 32),
            "whole_machine": rates["all-cpus"] / rates["1-process"],
        }
    )
