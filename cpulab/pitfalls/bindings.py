"""Runs that were not where their command says, and machines whose shape is in doubt."""

from collections.abc import Iterator

import pandas as pd

from cpulab.data.listings import ids_in
from cpulab.data.rows import LABELS, RUN, distinct, topologies
from cpulab.data.topology import Topology
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import NOTE, WARNING, Finding, Scope, pitfall
from cpulab.pitfalls.remedies import COLLECT, IN_A_SHELL, SHOW_TOPOLOGY
from cpulab.results import Result
from cpulab.results.runs import BINDING, records, with_commands
from cpulab.results.work import Row
from cpulab_parsers import cpulists

MIN_LOCAL = 0.9
_COUNTS = {"numa_nodes": "NUMA nodes", "logical_cpus": "CPUs"}


@pitfall("impossible-binding", WARNING, "runs", Scope.RUN)
def impossible_binding(evidence: Evidence) -> Iterator[Finding]:
    runs = evidence.data["runs"]
    asked, which = distinct(runs, [*LABELS, "source", *BINDING, "memory_policy", "policy_nodes"])
    faults = map(_fault, asked.itertuples(), topologies(evidence.data, asked))
    rows = runs.assign(fault=pd.array(list(faults), "str").take(which)).dropna(subset="fault")
    rows["line"] = rows["command_line"].fillna(rows["line"])
    why = "The command cannot have run as written, so where the run was placed is not known"
    for row in rows.itertuples():
        yield Finding(row, row.fault, why, SHOW_TOPOLOGY, table=row.tool)


def _fault(run: Row, topology: Topology | None) -> str | None:
    soft = ids_in(run.policy_nodes)
    if run.memory_policy == "preferred" and len(soft) > 1:
        return f"--preferred takes one node, but was given {run.policy_nodes}"
    if topology is None:
        return None
    nodes = ids_in(run.cpu_nodes) + ids_in(run.mem_nodes) + soft
    absent_cpus, absent_nodes = topology.lacks(ids_in(run.cpus), nodes)
    for what, absent, present in (
        ("node", absent_nodes, topology.listed_nodes),
        ("CPU", absent_cpus, topology.listed_cpus),
    ):
        if absent:
            return (
                f"The binding names {what} {cpulists.render(absent)},"
                f" but the machine has only {cpulists.render(present)}"
            )
    return None


@pitfall("missing-iterations", WARNING, "runs")
def missing_iterations(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.data["runs"].dropna(subset=["loop_iterations", "command_line"])
    loops = rows.groupby(["machine", "source", "command_line", "tool"])
    rows = rows.assign(results=loops["run"].transform("size"), line=rows["command_line"])
    # `time for ...` reports once, for the whole loop.
    rows = rows[(rows["results"] < rows["loop_iterations"]) & (rows["tool"] != "time")]
    for row in rows.itertuples():
        measured = f"A loop of {row.loop_iterations} iterations has results for {row.results}"
        why = "The rest failed or were left out, so its best and worst cases may be missing"
        yield Finding(row, measured, why, COLLECT, table=row.tool)


@pitfall("remote-memory", WARNING, "numa_maps")
def remote_memory(evidence: Evidence) -> Iterator[Finding]:
    maps = with_commands(evidence.data, evidence.data["numa_maps"])
    pids = pd.array([_process_listed(row) for row in records(maps)], "str")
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
    remote = maps[maps["local"] < MIN_LOCAL].drop_duplicates(RUN).sort_values("local")
    for row in remote.itertuples():
        yield Finding(
            row,
            f"{row.local:.0%} of the process's memory is on node {row.nodes}, where it is bound",
            "The rest is remote. Binding a running process moves no pages, so start it bound",
            f"numactl -N {row.nodes} -m {row.nodes} {IN_A_SHELL}",
        )


def _process_listed(run: Row) -> str | None:
    """The process of the /proc/PID/numa_maps that the command read, as argument or as input."""
    process = (run.command or "").partition("/proc/")[2].partition("/")[0]
    return process if process.isdigit() else None


def _with_binding_of_process(maps: pd.DataFrame, counted: pd.DataFrame) -> pd.DataFrame:
    """A numa_maps with no binding takes that of a `perf stat -p` of its process in the same log."""
    process = ["machine", "source", "pid"]
    bindings = counted[[*process, *BINDING]].dropna(subset="pid").drop_duplicates()
    bindings = bindings.drop_duplicates(process, keep=False)  # it was rebound: which one holds?
    is_bound = maps[BINDING].notna().any(axis=1)
    unbound = maps[~is_bound].drop(columns=BINDING).merge(bindings, on=process)
    return pd.concat([maps[is_bound], unbound], ignore_index=True)


def _bound_nodes(run: Row, topology: Topology | None) -> tuple[int, ...]:
    of_cpus = topology.nodes_of(ids_in(run.cpus)) if topology else ()
    return ids_in(run.mem_nodes) or ids_in(run.cpu_nodes) or of_cpus


@pitfall("shared-cores", NOTE, "runs")
def shared_cores(evidence: Evidence) -> Iterator[Finding]:
    for result in evidence.results:
        threads, cores = result.placement.threads, result.placement.cores_allowed
        if result.work.subject.fills_cpus and threads and cores and threads > cores:
            yield _on_shared_cores(result, threads, cores)


@shared_cores.also_in("perf_stat")
def shared_cores_under_perf(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.tasks
    is_unbound = rows["cpus"].isna() & rows["cpu_nodes"].isna()
    all_cores = evidence.of_topology(rows, lambda topology: topology.cores)
    rows = rows.assign(
        # More busy CPUs than were bound is a fault of its own.
        threads=rows["busy_cpus"].round().clip(upper=rows["bound_cpus"]),
        cores=rows["bound_cores"].astype("float64").mask(is_unbound, all_cores),
    )
    for row in rows[rows["threads"] > rows["cores"]].itertuples():
        yield _on_shared_cores(row, row.threads, row.cores)


def _on_shared_cores(at: Result | Row, threads: float, cores: float) -> Finding:
    return Finding(
        at,
        f"{threads:.0f} threads ran on {cores:.0f} {'core' if cores == 1 else 'cores'}",
        "They shared cores, so this shows SMT or oversubscription, not scaling by cores",
        "lscpu -e=CPU,CORE,SOCKET,NODE",
    )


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
