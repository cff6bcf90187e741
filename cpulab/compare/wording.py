"""Work and placement in English, for tables and pages. Nothing reads these words back."""

from collections.abc import Callable, Iterable

from cpulab.results import Case, Extent, Memory, Position, Repeats, Subject, Work
from cpulab.results.groups import grouped
from cpulab.results.placement import Binding
from cpulab.results.work import Setting, Style

SEPARATOR = "; "
UNBOUND = "unbound"

_EXTENTS = {
    Extent.WHOLE_MACHINE: "whole machine",
    Extent.ALL_CORES: "whole machine (one thread a core)",
    Extent.PEAK: "peak",
}
_MEMORY = {
    Memory.LOCAL: "local memory",
    Memory.REMOTE: "remote memory",
    Memory.PARTLY_REMOTE: "partly remote memory",
    Memory.INTERLEAVED: "interleaved memory",
    Memory.ABSENT: "memory on node {nodes}, which the machine lacks",
    Memory.UNKNOWN: "memory on node {nodes}",
}


Say = Callable[..., str]


def _format(template: str, /, **values: object) -> str:
    return template.format(**values)


def size_text(size_bytes: float) -> str:
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if size_bytes >= size:
            return f"{size_bytes / size:.4g} {unit}"
    return f"{size_bytes:.0f} B"


def settings(work: Work) -> list[str]:
    return [*map(_setting, work.settings), *([f"rate={work.rate:g}"] if work.rate else [])]


def parameters(kind: Case) -> list[str]:
    """The phrases that tell a kind from others of its benchmark, besides its placement."""
    phrases = settings(kind.work)
    if kind.beyond_cache:
        return [*phrases, "working set beyond the cache"]
    if kind.working_set_mib or kind.work.subject in (Subject.BANDWIDTH, Subject.LATENCY):
        size = kind.working_set_mib and kind.working_set_mib * 2**20
        return [*phrases, _setting(Setting("working set", size, Style.SIZE))]
    return phrases


def placement(kind: Case, say: Say = _format) -> str:
    """`say` fills in each template; the report passes one that can translate it later."""
    is_remote = kind.position.memory is Memory.REMOTE
    where = "slowest remote memory" if is_remote else memory(kind.position, say)
    used = cpus(kind.position, kind.work.subject, say)
    return say("{first}, {second}", first=used, second=where) if where else used


def cpus(position: Position, subject: Subject, say: Say = _format) -> str:
    """Such as "one core", "8 threads on 4 cores" or "32 threads, unbound"."""
    allowed, threads = _allowed(position, say), position.threads
    used = _EXTENTS.get(position.extent)
    if threads and not (subject.fills_cpus and threads == position.cpus):
        used = "1 thread" if threads == 1 else say("{n} threads", n=threads)
    if used and allowed:
        return say("{used} on {cpus}", used=used, cpus=allowed)
    if used and threads:
        return say("{first}, {second}", first=used, second=UNBOUND)
    return used or allowed or UNBOUND


def memory(position: Position, say: Say = _format) -> str | None:
    asked = position.unresolved
    template = position.memory and _MEMORY[position.memory]
    if position.memory is Memory.UNKNOWN and asked.cpus:
        template = "memory on node {nodes} from CPU {cpus} (topology unknown)"
    return template and say(template, nodes=asked.mem_nodes, cpus=asked.cpus)


def binding(asked: Binding) -> str:
    parts = {"CPU": asked.cpus, "node": asked.cpu_nodes, "memory node": asked.mem_nodes}
    if asked.policy:
        policy = "preferred memory node" if asked.policy == "preferred" else "interleaved over"
        parts[policy] = asked.policy_nodes or "all nodes"
    return ", ".join(f"{name} {ids}" for name, ids in parts.items() if ids) or UNBOUND


def flags(codes: Iterable[str]) -> str:
    return ", ".join(sorted(codes))


def lines(repeats: Repeats) -> str:
    files = grouped(repeats.results, lambda result: result.trial.source)
    return SEPARATOR.join(
        f"{source}:{', '.join(str(one.line) for one in own)}" for source, own in files.items()
    )


def allowed_differences(own: Repeats, base: Repeats) -> list[str]:
    """What differs between two results that still count as alike."""
    here, there = own.first, base.first
    bindings = [binding(one.placement.binding) for one in (here, there)]
    pairs = [
        [" ".join(one.environment) or "no variables" for one in (here, there)],
        bindings if bindings.count(UNBOUND) == 1 else [""] * 2,
    ]
    notes = [f"{ours} here, {theirs} in the baseline" for ours, theirs in pairs if ours != theirs]
    if here.version and there.version and here.version != there.version:
        notes.insert(0, f"version {here.version} here, {there.version} in the baseline")
    if here.working_set_mib != there.working_set_mib:
        sizes = [size_text((one.working_set_mib or 0) * 2**20) for one in (here, there)]
        notes.insert(0, f"working set {sizes[0]} here, {sizes[1]} in the baseline")
    return notes


def why_not_compared(kind: Case, of_baseline: Iterable[Case]) -> str:
    """Name what differs from the baseline's most similar result."""
    same_test = [other for other in of_baseline if other.work.benchmark == kind.work.benchmark]
    if not same_test:
        return "the baseline did not run this test"
    here = _phrases(kind)
    nearest = min(same_test, key=lambda other: len(set(here) ^ set(_phrases(other))))
    elsewhere = [other for other in same_test if other._replace(position=kind.position) == kind]
    if nearest in elsewhere:
        has = SEPARATOR.join(map(placement, elsewhere[:3])) + ("; …" if elsewhere[3:] else "")
        return f"the baseline has no run placed as “{placement(kind)}” (it has {has})"
    there = _phrases(nearest)
    only_here = ", ".join(phrase for phrase in here if phrase not in there) or "the default"
    only_there = ", ".join(phrase for phrase in there if phrase not in here) or "the default"
    if only_here == only_there:
        return "the baseline's log does not show what it ran"
    return f"{only_here} here, but {only_there} in the baseline"


def _phrases(kind: Case) -> list[str]:
    return [*parameters(kind), placement(kind), kind.work.unit]


def _setting(setting: Setting) -> str:
    name, value = setting.name, setting.value
    if value is None:
        return f"{name} not stated"
    if setting.style is Style.SIZE:
        return f"{name} {size_text(float(value))}"
    forms = {Style.NAMED: f"{name} {value}", Style.OPTION: f"{name}={value}"}
    return forms.get(setting.style, str(value))


def _allowed(position: Position, say: Say) -> str | None:
    count, cores, asked = position.cpus, position.cores, position.unresolved
    if count is None and asked.cpus:
        return say("CPUs {ids}", ids=asked.cpus)
    if count is None:
        return asked.cpu_nodes and say("node {ids}", ids=asked.cpu_nodes)
    if cores is None:
        return say("{n} CPUs", n=count)  # nothing shows which of them share a core
    words = "one core" if cores == 1 else say("{n} cores", n=cores)
    return words if count == cores else say("{cores} ({n} SMT threads)", cores=words, n=count)
