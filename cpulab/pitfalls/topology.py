"""Descriptions of a machine that hide or confuse its shape."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.rows import LABELS, RUN
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, Scope, pitfall
from cpulab.pitfalls.remedies import SHOW_TOPOLOGY

_COUNTS = {"numa_nodes": "NUMA nodes", "logical_cpus": "CPUs"}


@pitfall("hidden-numa", WARNING, "lscpu", Scope.LOCAL_MEMORY)
def hidden_numa(evidence: Evidence) -> Iterator[Finding]:
    # A hypervisor often shows each virtual CPU as a socket, so there the count means nothing.
    lscpu = evidence.data["lscpu"].astype({"sockets": "float64", "numa_nodes": "float64"})
    tables = {"lscpu": lscpu[lscpu["hypervisor"].isna()]}
    for table in ("stream", "lat_mem_rd"):
        rows = evidence.data[table].drop_duplicates(RUN).dropna(subset="mem_nodes")
        tables[table] = rows.assign(
            sockets=evidence.of_topology(rows, lambda t: None if t.hypervisor else t.sockets),
            numa_nodes=evidence.of_topology(rows, lambda t: t.numa_nodes),
        )
    why = "numactl -m cannot keep memory local until NUMA is on in the firmware and the kernel"
    for table, rows in tables.items():
        for row in rows[rows["sockets"] > rows["numa_nodes"]].itertuples():
            nodes = "1 NUMA node" if row.numa_nodes == 1 else f"{row.numa_nodes:.0f} NUMA nodes"
            measured = f"{row.sockets:.0f} sockets appear as {nodes}"
            yield Finding(row, measured, why, SHOW_TOPOLOGY, table=table)


@pitfall("mixed-configurations", WARNING, "runs", Scope.SHAPE)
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
    why = (
        "Two configurations are mixed. A log with no topology of its own is given the commonest"
        " that its bindings fit: give each its own `config` in logs.csv, or list it anew"
    )
    for column, counted in _COUNTS.items():
        known = rows[rows[column].fillna(0) > 0]
        counts = known.groupby(LABELS, dropna=False)[column]
        known = known.assign(fewest=counts.transform("min"), most=counts.transform("max"))
        for row in known[known["fewest"] < known["most"]].itertuples():
            measured = f"The logs of one set-up show {row.fewest:.0f} and {row.most:.0f} {counted}"
            yield Finding(row, measured, why, SHOW_TOPOLOGY, table=row.table)


@pitfall("virtual-topology", NOTE, "lscpu")
def virtual_topology(evidence: Evidence) -> Iterator[Finding]:
    why = "Its cores, caches and nodes are what the host chose to show; only the host can tell"
    for row in evidence.data["lscpu"].dropna(subset="hypervisor").itertuples():
        yield Finding(row, f"This is a virtual machine, under {row.hypervisor}", why, SHOW_TOPOLOGY)
