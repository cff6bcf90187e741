"""The study's MySQL results, for the notebooks and claims that use them.

A stack is one column of a published table: a machine with its operating system and MySQL build.
"""

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study.machines import in_order

USUAL_SOFTWARE = "os != 'Kylin' and not database_build.str.startswith('XDB')"


def point_select(data: Dataset) -> pd.DataFrame:
    """The point-select table, with queries a second as `throughput`."""
    return _cells(data, "mysql-point-select", "qps").assign(workload="point select")


def tpcc(data: Dataset) -> pd.DataFrame:
    """The TPC-C table, with new orders a minute as `throughput`."""
    return _cells(data, "mysql-tpcc", "tpmc").assign(workload="TPC-C")


def _cells(data: Dataset, table: str, throughput: str) -> pd.DataFrame:
    """The table with `stack`, `binding`, `busy_cpus` and `variant`: null for the usual stack.

    The author prints a CPU load only where the CPUs were not fully busy. Of a range, the middle
    is taken.
    """
    cells = data.published[table].dropna(subset=throughput)
    load_pct = cells[["cpu_util_min_pct", "cpu_util_max_pct"]].astype(float).mean(axis=1)
    binding = (cells["cores"].astype("str") + " cores").replace("1 cores", "1 core")
    build, system = cells["database_build"], cells["os"]
    variant = build.where(build.str.startswith("XDB"), system.where(system == "Kylin"))
    cells = cells.assign(
        throughput=cells[throughput].astype(float),
        variant=variant,
        stack=cells["machine"].map(data.names) + (", " + variant).fillna(""),
        binding=binding.mask(cells["threads"] > cells["cores"], "1 core, 2 threads"),
        busy_stated=load_pct.notna(),
        busy_cpus=(load_pct / 100).fillna(cells["threads"].astype(float)),
    )
    usual_first = cells.sort_values("variant", na_position="first", kind="stable")
    return in_order(usual_first).reset_index(drop=True)
