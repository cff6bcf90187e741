"""The Hygon contention case: what its notebook and its claims share."""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study.placement import log_lines

HYGON = "hygon-5280"
HOSTS = 16  # from the note on hygon-contention in tables.csv
PROBE_LOG = "logs/hygon-5280/probe-latency.log"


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
