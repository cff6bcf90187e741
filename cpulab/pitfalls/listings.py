"""Descriptions of a machine that hide or confuse its shape."""

from collections.abc import Iterator

import pandas as pd

from cpulab.metrics.machines import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import SHOW_TOPOLOGY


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
    columns = [*LABELS, "source", "run", "line", "numa_nodes"]
    rows = pd.concat(
        [rows[columns].assign(table=table) for table, rows in tables.items()], ignore_index=True
    )
    rows = rows[rows["numa_nodes"].fillna(0) > 0]
    counts = rows.groupby(LABELS, dropna=False)["numa_nodes"]
    rows = rows.assign(fewest=counts.transform("min"), most=counts.transform("max"))

    def advise(row: Row) -> Advice:
        return Advice(
            f"The listings of one set-up give {row.fewest} and {row.most} NUMA nodes",
            "Two configurations are mixed: give each its own `config` in logs.csv, or list it anew",
            SHOW_TOPOLOGY,
        )

    for table, listed in rows[rows["fewest"] < rows["most"]].groupby("table"):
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
