"""The Hygon contention case: what its notebook and its claims share."""

import pandas as pd

from cpulab.data.dataset import Dataset

HYGON = "hygon-5280"
HOSTS = 16  # from the note on hygon-contention in tables.csv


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
