"""Descriptions of a machine that hide or confuse its shape."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import SHOW_TOPOLOGY

_COUNTS = {"numa_nodes": "NUMA nodes", "logical_cpus": "CPUs"}


def hidden_numa(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        nodes = "1 NUMA node" if row.numa_nodes == 1 else f"{row.numa_nodes:.0f} NUMA nodes"
        return Advice(
            f"{row.sockets:.0f} sockets appear as {nodes}",
            "numactl -m cannot keep memory local until NUMA is on in the firmware and the kernel",
            SHOW_TOPOLOGY,
        )

    # A hypervisor often shows each virtual CPU as a socket, so there the count means nothing.
    lscpu = evidence.data["lscpu"].astype({"sockets": "float64", "numa_nodes": "float64"})
    tables = {"lscpu": lscpu[lscpu["hypervisor"].isna()]}
    for table in ("stream", "lat_mem_rd"):
        rows = evidence.data[table].drop_duplicates(RUN).dropna(subset="mem_nodes")
        tables[table] = rows.assign(
            sockets=evidence.of_topology(rows, lambda t: None if t.hypervisor else t.sockets),
            numa_nodes=evidence.of_topology(rows, lambda t: t.numa_nodes),
        )
    for table, rows in tables.items():
        yield from per_log("hidden-numa", table, rows[rows["sockets"] > rows["numa_nodes"]], advise)


def mixed_configurations(evidence: Evidence) -> Iterator[Finding]:
    runs, nodes = evidence.data["runs"], evidence.data["numa_nodes"]
    nodes = nodes.merge(runs.loc[runs["complete"], RUN], on=RUN)
    numactl = nodes.assign(numa_nodes=nodes.groupby(RUN)["node"].transform("nunique"))
    tables = {"lscpu": evidence.data["lscpu"], "numa_nodes": numactl.drop_duplicates(RUN)}
    columns = [*LABELS, "source", "run", "line", *_COUNTS]
    rows = pd.concat(
        [rows.reindex(columns=columns).assign(table=table) for table, rows in tables.items()],
        ignore_index=True,
    )

    def advise(row: Row) -> Advice:
        return Advice(
            f"The listings of one set-up give {row.fewest:.0f} and {row.most:.0f} {row.counted}",
            "Two configurations are mixed. A log with no listing of its own is given the commonest"
            " that its bindings fit: give each its own `config` in logs.csv, or list it anew",
            SHOW_TOPOLOGY,
        )

    mixed = []
    for column, counted in _COUNTS.items():
        known = rows[rows[column].fillna(0) > 0]
        counts = known.groupby(LABELS, dropna=False)[column]
        known = known.assign(fewest=counts.transform("min"), most=counts.transform("max"))
        mixed.append(known[known["fewest"] < known["most"]].assign(counted=counted))
    for table, listed in pd.concat(mixed).groupby("table"):
        yield from per_log("mixed-configurations", table, listed, advise)


def virtual_topology(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        return Advice(
            f"This is a virtual machine, under {row.hypervisor}",
            "Its cores, caches and nodes are what the host chose to show; only the host can tell",
            SHOW_TOPOLOGY,
        )

    rows = evidence.data["lscpu"].dropna(subset="hypervisor")
    return per_log("virtual-topology", "lscpu", rows, advise)
