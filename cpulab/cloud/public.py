"""The table of public servers, and finding a type or a workload in it by name."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache, lru_cache

import pandas as pd

from cpulab.files.bundled import bundled
from cpulab.text import tr

CREDIT = "Public servers: Spare Cores (sparecores.com), CC BY-SA 4.0."

# The four different programs, by the column that holds each one's throughput.
MAIN_WORKLOADS = {
    "redis_rps": "Redis",
    "redis_pipelined_rps": "Redis, pipelined",
    "web_rps": "Web server",
    "pgbench_tpm": "PostgreSQL",
}
_VARIANTS = ("web_64k_rps", "pgbench_1_tpm", "pgbench_half_tpm", "pgbench_vcpus_tpm")
WORKLOADS = (*MAIN_WORKLOADS, *_VARIANTS)


def servers(types: str | Iterable[str] | None = None) -> pd.DataFrame:
    """The public machines, a row for each server type; or only these `types`, in this order.

    On x86, `clock_ghz` is an estimate from AES speed, and `nominal_ghz` is the labelled clock.
    An unknown type raises a ValueError that names the nearest known ones.
    """
    if types is None:
        return _table().copy()
    names = [types] if isinstance(types, str) else list(types)
    if unknown := [name for name in names if not is_type(name)]:
        raise ValueError(no_such_type(unknown[0]))
    return _table().loc[[_rows_by_type()[_folded(name)] for name in names]]


def dedicated() -> pd.DataFrame:
    """The servers that have their vCPUs to themselves. A burstable one may have been throttled."""
    return _table()[_table()["shared_cpu"] == 0]


def sound_servers() -> pd.DataFrame:
    """The servers fit to test a rule on: vCPUs of their own, and no sign of a changed host."""
    return dedicated().query("host_changed != 1")


def is_type(name: object) -> bool:
    return _folded(name) in _rows_by_type()


@lru_cache  # it compares the name with every type, and a report asks several times
def nearest_types(name: str, cutoff: float = 0) -> list[str]:
    """Up to three public types, spelt at least `cutoff` (0 to 1) like this name."""
    nearest = get_close_matches(_folded(name), _rows_by_type(), cutoff=cutoff)
    return list(servers(nearest)["server"])


def no_such_type(name: object) -> str:
    template = "no public server type is called {name!r}; the nearest are {types}"
    return tr(template, name=name, types=", ".join(nearest_types(str(name))))


def check_workload(workload: str) -> None:
    if workload not in WORKLOADS:
        nearest, *others = get_close_matches(_folded(workload), WORKLOADS, len(WORKLOADS), 0)
        raise ValueError(
            f"no workload is called {workload!r}; the nearest is {nearest}, "
            f"and the others are {', '.join(others)}"
        )


@cache
def _table() -> pd.DataFrame:
    return pd.read_csv(bundled("data/raw") / "cloud" / "servers.csv")


@cache
def _rows_by_type() -> dict[str, int]:
    return {_folded(name): row for row, name in _table()["server"].items()}


def _folded(name: object) -> str:
    return str(name).strip().casefold()
