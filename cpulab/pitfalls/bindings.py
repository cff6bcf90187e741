"""Runs that were not where their command says, and machines whose shape is in doubt."""

from collections import defaultdict
from collections.abc import Iterator

from cpulab.data.listings import ids_in
from cpulab.data.rows import RUN
from cpulab.data.topology import Topology
from cpulab.pitfalls.evidence import Evidence
from cpulab.pitfalls.findings import Finding, Scope, note, rule, warning
from cpulab.pitfalls.remedies import COLLECT, IN_A_SHELL, SHOW_TOPOLOGY
from cpulab.results import Result, Row, grouped, records, rows_of, run_id
from cpulab.results.runs import BINDING
from cpulab_parsers import cpulists

MIN_LOCAL = 0.9


@rule("runs")
def impossible_binding(evidence: Evidence) -> Iterator[Finding]:
    why = "The command cannot have run as written, so where the run was placed is not known"
    for run in evidence.runs.values():
        is_bound = run.cpus or run.cpu_nodes or run.mem_nodes or run.policy_nodes
        if is_bound and (fault := _fault(run, evidence.topology(run))):
            at = run._replace(line=run.command_line or run.line)
            yield warning("impossible-binding", at, fault, why, SHOW_TOPOLOGY, Scope.RUN, run.tool)


def _fault(run: Row, topology: Topology) -> str | None:
    soft = ids_in(run.policy_nodes)
    if run.memory_policy == "preferred" and len(soft) > 1:
        return f"--preferred takes one node, but was given {run.policy_nodes}"
    asked_nodes = ids_in(run.cpu_nodes) + ids_in(run.mem_nodes) + soft
    cpus, nodes = topology.lacks(ids_in(run.cpus), asked_nodes)
    if not (cpus or nodes):
        return None
    named = f"node {cpulists.render(nodes)}" if nodes else f"CPU {cpulists.render(cpus)}"
    present = topology.listed_nodes if nodes else topology.listed_cpus
    return f"The binding names {named}, but the machine has only {cpulists.render(present)}"


@rule("runs")
def missing_iterations(evidence: Evidence) -> Iterator[Finding]:
    why = "The rest failed or were left out, so its best and worst cases may be missing"
    rows = evidence.data["runs"].dropna(subset=["loop_iterations", "command_line"])
    loops = rows.groupby(["machine", "source", "command_line", "tool"])
    rows = rows.assign(results=loops["run"].transform("size"), line=rows["command_line"])
    # `time for ...` reports once, for the whole loop.
    for row in records(
        rows[(rows["results"] < rows["loop_iterations"]) & (rows["tool"] != "time")]
    ):
        measured = f"A loop of {row.loop_iterations} iterations has results for {row.results}"
        yield warning("missing-iterations", row, measured, why, COLLECT, table=row.tool)


@rule("numa_maps")
def remote_memory(evidence: Evidence) -> Iterator[Finding]:
    perf = evidence.perf[evidence.perf["scope"] == "process"].dropna(subset=BINDING, how="all")
    process = ["machine", "source", "target"]
    # Of a process that was bound anew, either binding may hold.
    perf = perf.drop_duplicates([*process, *BINDING]).drop_duplicates(process, keep=False)
    watched = {(row.machine, row.source, row.target): row for row in records(perf)}
    shares = []
    for maps in grouped(rows_of(evidence.data, "numa_maps"), run_id).values():
        run = maps[0]
        # With no binding, it takes that of a `perf stat -p` of the process whose maps it read.
        pid = (run.command or "").partition("/proc/")[2].partition("/")[0]
        is_bound = run.cpus or run.cpu_nodes or run.mem_nodes
        bound = run if is_bound else watched.get((run.machine, run.source, pid), run)
        of_cpus = evidence.topology(run).nodes_of(ids_in(bound.cpus))
        nodes = ids_in(bound.mem_nodes) or ids_in(bound.cpu_nodes) or of_cpus
        unit = "pages" if any(row.size_mib is None for row in maps) else "size_mib"
        amounts = {row.node: getattr(row, unit) or 0 for row in maps}
        if nodes and (total := sum(amounts.values())):
            local = sum(amounts.get(node, 0) for node in nodes) / total
            shares.append((local, cpulists.render(nodes), run))
    why = "The rest is remote. Binding a running process moves no pages, so start it bound"
    for local, named, run in sorted(shares, key=lambda share: share[0]):
        if local < MIN_LOCAL:
            measured = f"{local:.0%} of the process's memory is on node {named}, where it is bound"
            command = f"numactl -N {named} -m {named} {IN_A_SHELL}"
            yield warning("remote-memory", run, measured, why, command)


@rule("runs")
def shared_cores(evidence: Evidence) -> Iterator[Finding]:
    for result in evidence.results:
        if result.work.subject.fills_cpus:
            yield from _shared(result, result.placement.threads, result.placement.cores_allowed)


@rule("perf_stat")
def shared_cores_under_perf(evidence: Evidence) -> Iterator[Finding]:
    rows = evidence.tasks
    # More busy CPUs than were bound is a fault of its own.
    for row in records(rows.assign(busy=rows["busy_cpus"].round().clip(upper=rows["bound_cpus"]))):
        cores = row.bound_cores if row.cpus or row.cpu_nodes else evidence.topology(row).cores
        yield from _shared(row, row.busy, cores)


def _shared(at: Result | Row, threads: float | None, cores: int | None) -> Iterator[Finding]:
    if threads and cores and threads > cores:
        measured = f"{threads:.0f} threads ran on {cores} {'core' if cores == 1 else 'cores'}"
        why = "They shared cores, so this shows SMT or oversubscription, not scaling by cores"
        yield note("shared-cores", at, measured, why, "lscpu -e=CPU,CORE,SOCKET,NODE")


@rule("lscpu")
def hidden_numa(evidence: Evidence) -> Iterator[Finding]:
    shapes = [("lscpu", row, row) for row in records(evidence.data["lscpu"])]
    for table in ("stream", "lat_mem_rd"):
        bound = records(evidence.data[table].dropna(subset="mem_nodes").drop_duplicates(RUN))
        shapes += [(table, row, evidence.topology(row)) for row in bound]
    why = "numactl -m cannot keep memory local until NUMA is on in the firmware and the kernel"
    for table, row, shape in shapes:
        # A hypervisor often shows each virtual CPU as a socket, so there the count means nothing.
        sockets, nodes = None if shape.hypervisor else shape.sockets, shape.numa_nodes
        if sockets and nodes is not None and sockets > nodes:
            measured = f"{sockets} sockets appear as {nodes} NUMA node{'s' * (nodes != 1)}"
            yield warning(
                "hidden-numa", row, measured, why, SHOW_TOPOLOGY, Scope.LOCAL_MEMORY, table
            )


@rule("runs")
def mixed_configurations(evidence: Evidence) -> Iterator[Finding]:
    lscpu = list(records(evidence.data["lscpu"]))
    counts = [("NUMA nodes", row.numa_nodes, row, "lscpu") for row in lscpu]
    for run, nodes in grouped(records(evidence.data["numa_nodes"]), run_id).items():
        if evidence.runs[run].complete:
            counts.append(("NUMA nodes", len({row.node for row in nodes}), nodes[0], "numa_nodes"))
    counts += [("CPUs", row.logical_cpus, row, "lscpu") for row in lscpu]
    seen: dict[tuple, set[int]] = defaultdict(set)
    for counted, count, row, _ in counts:
        seen[counted, row.machine, row.config] |= {count} - {None, 0}
    why = (
        "Two configurations are mixed. A log with no topology of its own is given the commonest"
        " that its bindings fit: give each its own `config` in logs.csv, or list it anew"
    )
    for counted, count, row, table in counts:
        if count and len(both := seen[counted, row.machine, row.config]) > 1:
            text = f"The logs of one set-up show {min(both)} and {max(both)} {counted}"
            yield warning("mixed-configurations", row, text, why, SHOW_TOPOLOGY, Scope.SHAPE, table)


@rule("lscpu")
def virtual_topology(evidence: Evidence) -> Iterator[Finding]:
    why = "Its cores, caches and nodes are what the host chose to show; only the host can tell"
    for row in records(evidence.data["lscpu"].dropna(subset="hypervisor")):
        measured = f"This is a virtual machine, under {row.hypervisor}"
        yield note("virtual-topology", row, measured, why, SHOW_TOPOLOGY)
