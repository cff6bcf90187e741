"""The table of public servers, and finding a type or a workload in it by name."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

import pandas as pd

from cpulab.files.bundled import bundled

CREDIT = "Public servers: Spare Cores (sparecores.com), CC BY-SA 4.0."

# The four different programs, by the column that holds each one's throughput.
MAIN_WORKLOADS = {
    "redis_rps": "Redis",
    "redis_pipelined_rps": "Redis, pipelined",
    "web_rps": "Web server",
    "pgbench_tpm": "PostgreSQL",
}
WORKLOADS = MAIN_WORKLOADS | {
    "web_64k_rps": "Web server, 64 KiB",
    "pgbench_1_tpm": "PostgreSQL, one client",
    "pgbench_half_tpm": "PostgreSQL, a client for two vCPUs",
    "pgbench_vcpus_tpm": "PostgreSQL, a client a vCPU",
}


def servers(types: str | Iterable[str] | None = None) -> pd.DataFrame:
    """The public machines, a row for each server type; or only these `types`, in this order.

    On x86, `clock_ghz` is an estimate from AES speed, and `nominal_ghz` is the labelled clock.
    An unknown type raises a ValueError that names the nearest known ones.
    """
    if types is None:
        return _table().copy()
    names = [types] if isinstance(types, str) else list(types)
    for name in names:
        if not is_type(name):
            raise ValueError(no_such_type(name))
    return _table().loc[[_rows_by_type()[_folded(name)] for name in names]]


def dedicated() -> pd.DataFrame:
    """The servers that have their vCPUs to themselves. A burstable one may have been throttled."""
    return _table()[_table()["shared_cpu"] == 0]


def sound_servers() -> pd.DataFrame:
    """The servers fit to test a rule on: vCPUs of their own, and no sign of a changed host."""
    return _table()[(_table()["shared_cpu"] == 0) & (_table()["host_changed"] != 1)]


def is_type(name: object) -> bool:
    return _folded(name) in _rows_by_type()


def types_of(machines: pd.DataFrame) -> pd.Series:
    """The type that each machine names: its `like`, even an unknown one, else its id if public."""
    ids = machines.index.to_series().astype("str")
    named = machines.reindex(columns=["like"])["like"].astype("str")
    return named.fillna(ids.where(ids.map(is_type).astype(bool)))


def resembles_a_type(name: object) -> bool:
    return bool(get_close_matches(_folded(name), _rows_by_type(), n=1, cutoff=0.8))


def no_such_type(name: object) -> str:
    nearest = get_close_matches(_folded(name), _rows_by_type(), n=3, cutoff=0)
    spelled = ", ".join(_table().at[_rows_by_type()[near], "server"] for near in nearest)
    return f"no public server type is called {name!r}; the nearest are {spelled}"


def check_workload(workload: str) -> None:
    if workload not in WORKLOADS:
        nearest = get_close_matches(_folded(workload), WORKLOADS, n=len(WORKLOADS), cutoff=0)
        raise ValueError(
            f"no workload is called {workload!r}; the nearest is {nearest[0]}, "
            f"and the others are {', '.join(nearest[1:])}"
        )


@cache
def _table() -> pd.DataFrame:
    return pd.read_csv(bundled("data/raw") / "cloud" / "servers.csv")


@cache
def _rows_by_type() -> dict[str, int]:
    return {_folded(name): row for row, name in _table()["server"].items()}


def _folded(name: object) -> str:
    return str(name).strip().casefold()
