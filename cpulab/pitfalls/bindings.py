"""Runs that were not where their command says, and threads that are not cores."""

import re
import shlex
from collections.abc import Iterator

import pandas as pd

from cpulab.data.topology import Topology
from cpulab.metrics import placement
from cpulab.metrics.machines import LABELS, RUN, distinct, ids_in, topologies
from cpulab.metrics.placements import BINDING, listed_cpus
from cpulab.parsers.text import cpulists
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Advice, Finding, Row, per_log
from cpulab.pitfalls.remedies import SHOW_TOPOLOGY

LEAST_LOCAL = 0.9

_SEVERAL_PREFERRED = re.compile(r"--preferred[= ]([0-9]+[-,][-,0-9]+)")
_THREADS = {
    "sysbench": "threads",
    "openssl_speed": "processes",
    "stream": "threads",
    "unixbench": "copies",
}


def impossible_binding(evidence: Evidence) -> Iterator[Finding]:
    runs = evidence.data["runs"]
    asked, which = distinct(runs, [*LABELS, "source", *BINDING, "command"])
    faults = map(_fault, asked.itertuples(), topologies(evidence.data, asked))
    rows = runs.assign(fault=pd.array(list(faults), "str").take(which)).dropna(subset="fault")
    rows["line"] = rows["command_line"].fillna(rows["line"])

    def advise(row: Row) -> Advice:
        why = "The command cannot have run as written, so where the run was placed is not known"
        return Advice(row.fault, why, SHOW_TOPOLOGY)

    for tool, of_tool in rows.groupby("tool"):
        yield from per_log("impossible-binding", tool, of_tool, advise)


def _fault(run: Row, topology: Topology | None) -> str | None:
    if isinstance(run.command, str) and (several := _SEVERAL_PREFERRED.search(run.command)):
        return f"--preferred takes one node, but was given {several[1]}"
    if topology is None:
        return None
    nodes = set(topology.node_cpus) if len(topology.node_cpus) == topology.numa_nodes else set()
    checks = [
        ("node", ids_in(run.cpu_nodes) + ids_in(run.mem_nodes), nodes),
        ("CPU", ids_in(run.cpus), listed_cpus(topology)),
    ]
    for what, named, present in checks:
        if present and (absent := set(named) - present):
            return (
                f"The binding names {what} {cpulists.render(absent)},"
                f" but the machine has only {cpulists.render(present)}"
            )
    return None


def missing_iterations(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["runs"].dropna(subset=["loop_iterations", "command_line"])
    loops = rows.groupby(["machine", "source", "command_line", "tool"])
    rows = rows.assign(results=loops["run"].transform("size"), line=rows["command_line"])
    # `time for ...` reports once, for the whole loop.
    rows = rows[(rows["results"] < rows["loop_iterations"]) & (rows["tool"] != "time")]

    def advise(row: Row) -> Advice:
        return Advice(
            f"A loop of {row.loop_iterations} iterations has results for {row.results}",
            "The rest failed or were left out, so its best and worst cases may be missing",
            "cpulab collect",
        )

    for tool, of_tool in rows.groupby("tool"):
        yield from per_log("missing-iterations", tool, of_tool, advise)


def remote_memory(evidence: Evidence) -> Iterator[Finding]:
    maps = evidence.with_commands(evidence.data["numa_maps"])
    pids = maps["command"].astype("str").str.extract(r"/proc/([0-9]+)/", expand=False)
    counted = evidence.perf.assign(pid=evidence.perf["target"].astype("str"))
    counted = counted[counted["scope"] == "process"].dropna(subset=BINDING, how="all")
    maps = _with_binding_of_process(maps.assign(pid=pids), counted)

    nodes = [
        _bound_nodes(*pair)
        for pair in zip(maps.itertuples(), topologies(evidence.data, maps), strict=True)
    ]
    maps = maps.assign(
        nodes=pd.array([cpulists.render(bound) or None for bound in nodes], "str"),
        is_local=[node in bound for node, bound in zip(maps["node"], nodes, strict=True)],
    ).dropna(subset="nodes")
    runs = [maps[column] for column in RUN]
    sized = maps["size_mib"].notna().groupby(runs).transform("all")
    amount = maps["size_mib"].where(sized, maps["pages"].astype("float64"))
    local = (amount * maps["is_local"]).groupby(runs).transform("sum")
    maps = maps.assign(local=local / amount.groupby(runs).transform("sum"))
    rows = maps[maps["local"] < LEAST_LOCAL].drop_duplicates(RUN).sort_values("local")

    def advise(row: Row) -> Advice:
        nodes = shlex.quote(row.nodes)
        return Advice(
            f"{row.local:.0%} of the process's memory is on node {row.nodes}, where it is bound",
            "The rest is remote. Binding a running process moves no pages, so start it bound",
            f"numactl -N {nodes} -m {nodes} PROGRAM",
        )

    yield from per_log("remote-memory", "numa_maps", rows, advise)


def _with_binding_of_process(maps: pd.DataFrame, counted: pd.DataFrame) -> pd.DataFrame:
    """A listing with no binding takes that of a `perf stat -p` of its process in the same log."""
    process = ["machine", "source", "pid"]
    bindings = counted[[*process, *BINDING]].dropna(subset="pid").drop_duplicates()
    bindings = bindings.drop_duplicates(process, keep=False)  # it was rebound: which one holds?
    is_bound = maps[BINDING].notna().any(axis=1)
    unbound = maps[~is_bound].drop(columns=BINDING).merge(bindings, on=process)
    return pd.concat([maps[is_bound], unbound], ignore_index=True)


def _bound_nodes(run: Row, topology: Topology | None) -> tuple[int, ...]:
    of_cpus = topology.nodes_of(ids_in(run.cpus)) if topology else ()
    return ids_in(run.mem_nodes) or ids_in(run.cpu_nodes) or of_cpus


def shared_cores(evidence: Evidence) -> Iterator[Finding]:
    def advise(row: Row) -> Advice:
        cores = "1 core" if row.cores == 1 else f"{row.cores:.0f} cores"
        return Advice(
            f"{row.threads:.0f} threads ran on {cores}",
            "They shared cores, so this shows SMT or oversubscription, not scaling by cores",
            "lscpu -e=CPU,CORE,SOCKET,NODE",
        )

    for table, rows in _threaded_runs(evidence):
        rows = placement(evidence.data, rows)
        is_unbound = rows["cpus"].isna() & rows["cpu_nodes"].isna()
        all_cores = evidence.of_topology(rows, lambda topology: topology.cores)
        rows["cores"] = rows["bound_cores"].astype("float64").mask(is_unbound, all_cores)
        yield from per_log("shared-cores", table, rows[rows["threads"] > rows["cores"]], advise)


def _threaded_runs(evidence: Evidence) -> Iterator[tuple[str, pd.DataFrame]]:
    for table, column in _THREADS.items():
        rows = evidence.data[table].drop_duplicates(RUN)
        if rows.empty:
            continue
        if table == "sysbench":  # the threads of these tests mostly wait, for a server or a disk
            rows = rows[~rows["test"].isin(["oltp", "fileio"])]
        yield table, rows.assign(threads=rows[column].astype("float64"))
    if evidence.data["perf_stat"].empty:
        return
    perf = evidence.perf[~evidence.perf["scope"].isin(["system", "cpus"])]
    # More busy CPUs than were bound is a fault of its own.
    bound = placement(evidence.data, perf)["bound_cpus"].astype("float64")
    yield "perf_stat", perf.assign(threads=perf["busy_cpus"].round().clip(upper=bound))
