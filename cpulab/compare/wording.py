"""Work, placement and reasons as phrases, for tables and pages. Nothing reads these back."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from cpulab.results import Case, Extent, Memory, Position, Repeats, Subject, Work, grouped
from cpulab.results.placement import Binding
from cpulab.results.work import Setting, Style
from cpulab.text import join, numbers, phrase, tr

if TYPE_CHECKING:
    from cpulab.compare.comparisons import Comparison
    from cpulab.compare.sweeps import Sweep

SEPARATOR = "; "

_EXTENTS = {
    Extent.WHOLE_MACHINE: tr("whole machine"),
    Extent.ALL_CORES: tr("whole machine (one thread a core)"),
    Extent.PEAK: tr("peak"),
}
_MEMORY = {
    Memory.LOCAL: "local memory",
    Memory.REMOTE: "remote memory",
    Memory.PARTLY_REMOTE: "partly remote memory",
    Memory.INTERLEAVED: "interleaved memory",
    Memory.ABSENT: "memory on node {nodes}, which the machine lacks",
    Memory.UNKNOWN: "memory on node {nodes}",
}


def name(case: Case) -> str:
    """A benchmark's name; a timed command has no name but itself."""
    return str(case.work.setting("command") or case.work.benchmark)


def setting(given: Setting) -> str:
    name, value = phrase(given.name), given.value
    if value is None:
        return tr("{name} not stated", name=name)
    if given.style in (Style.SIZE, Style.NAMED):
        text = numbers.size(float(value)) if given.style is Style.SIZE else str(value)
        return join(" ", (name, text))
    return f"{name}={value}" if given.style is Style.OPTION else str(value)


def settings(work: Work) -> list[str]:
    return [*map(setting, work.settings), *([f"rate={work.rate:g}"] if work.rate else [])]


def parameters(case: Case) -> list[str]:
    """The phrases that tell a case from others of its benchmark, besides its placement."""
    phrases = settings(case.work)
    if case.beyond_cache:
        return [*phrases, tr("working set beyond the cache")]
    if case.working_set_mib or case.work.subject in (Subject.BANDWIDTH, Subject.LATENCY):
        size = case.working_set_mib and case.working_set_mib * 2**20
        return [*phrases, setting(Setting("working set", size, Style.SIZE))]
    return phrases


def placement(case: Case, *, is_brief: bool = False) -> str:
    """Such as "one core, local memory". In brief, it does not say that a run was unbound."""
    is_remote = case.position.memory is Memory.REMOTE
    where = tr("slowest remote memory") if is_remote else memory(case.position)
    return join(", ", (cpus(case.position, case.work.subject, is_brief=is_brief), where))


def cpus(position: Position, subject: Subject, *, is_brief: bool = False) -> str:
    """Such as "one core", "8 threads on 4 cores" or "32 threads, unbound"."""
    allowed, count = _allowed(position), position.threads
    used, unbound = _EXTENTS.get(position.extent), "" if is_brief else tr("unbound")
    if count and not (subject.fills_cpus and count == position.cpus):
        used = threads(count)
    if used and allowed:
        return tr("{used} on {cpus}", used=used, cpus=allowed)
    return join(", ", (used, unbound)) if used and count else used or allowed or unbound


def threads(count: float) -> str:
    return tr("1 thread") if count == 1 else tr("{n:g} threads", n=count)


def memory(position: Position) -> str | None:
    asked = position.unresolved
    template = position.memory and _MEMORY[position.memory]
    if position.memory is Memory.UNKNOWN and asked.cpus:
        template = "memory on node {nodes} from CPU {cpus} (topology unknown)"
    return template and tr(template, nodes=asked.mem_nodes, cpus=asked.cpus)


def binding(asked: Binding) -> str:
    parts = {"CPU": asked.cpus, "node": asked.cpu_nodes, "memory node": asked.mem_nodes}
    if asked.policy:
        policy = "preferred memory node" if asked.policy == "preferred" else "interleaved over"
        parts[policy] = asked.policy_nodes or "all nodes"
    return ", ".join(f"{name} {ids}" for name, ids in parts.items() if ids) or "unbound"


def latency(sweeps: Iterable["Sweep"]) -> str:
    """Such as "p95 latency": a limit means little without the statistic that it applies to."""
    printed = sorted({statistic for sweep in sweeps for statistic in sweep.statistics if statistic})
    names = [tr("mean") if statistic == "mean" else statistic for statistic in printed]
    return tr("{statistic} latency", statistic=join("/", names)) if names else tr("latency")


def flags(codes: Iterable[str]) -> str:
    return ", ".join(sorted(codes))


def flag_codes(cells: Iterable[str]) -> frozenset[str]:
    """The codes that any of several rows has."""
    return frozenset(code for codes in cells for code in codes.split(", ") if code)


def joined_flags(cells: Iterable[str]) -> str:
    return flags(flag_codes(cells))


def lines(repeats: Repeats) -> str:
    files = grouped(repeats.results, lambda result: result.trial.source)
    numbered = {path: ", ".join(str(run.line) for run in runs) for path, runs in files.items()}
    return SEPARATOR.join(f"{path}:{text}" for path, text in numbered.items())


def reason(entry: "Comparison") -> str | None:
    """Why a verdict is neither better nor worse."""
    if entry.decision is None or entry.decision.is_firm:
        return entry.reason
    decision = entry.decision
    if not decision.p_value >= 0:
        return tr("it is within the spread of its group")
    template = (
        "trials: {own} against {base}, adjusted p = {p:.2f}; about {n} of each would settle it"
    )
    if entry.is_cut_short:
        template = "one of the two was still rising at its highest load"
    elif decision.trials_needed is None:
        template = "trials: {own} against {base}; any difference is small beside the noise"
    counts = {"own": len(decision.runs.trials), "base": len(decision.base.trials)}
    return tr(template, **counts, p=decision.p_adjusted, n=decision.trials_needed)


def notes(entry: "Comparison") -> list[str]:
    """What differs between two results that still count as alike, and what was not pooled."""
    remarks = []
    if others := entry.passed_over:
        remarks.append(tr("{n} more with another binding, size or build are not pooled", n=others))
    if not entry.decision or entry.decision.base.first.trial.host:
        return remarks
    sides = [side.first for side in entry.decision.sides]
    is_bound = {side.placement.binding.confines_cpus for side in sides}
    differences = (
        [f"working set {numbers.size((side.working_set_mib or 0) * 2**20)}" for side in sides],
        [f"version {side.version}" for side in sides if side.version],
        [" ".join(side.environment) or "no variables" for side in sides],
        [", ".join(map(setting, side.against)) or "the default server" for side in sides],
        [binding(side.placement.binding) for side in sides if len(is_bound) > 1],
    )
    template = "{own} here, {base} in the baseline"
    return remarks + [tr(template, own=d[0], base=d[1]) for d in differences if len(set(d)) > 1]


def why_not_compared(case: Case, of_baseline: Sequence[Case]) -> str:
    """What differs from the most similar of the baseline's cases of this benchmark."""
    if not of_baseline:
        return tr("the baseline did not run this test")
    here = _phrases(case)
    nearest = min(of_baseline, key=lambda other: len(set(here) ^ set(_phrases(other))))
    elsewhere = [other for other in of_baseline if other._replace(position=case.position) == case]
    if nearest in elsewhere:
        has = join(SEPARATOR, [*map(placement, elsewhere[:3]), "…" if elsewhere[3:] else None])
        template = "the baseline has no run placed as “{placement}” (it has {has})"
        return tr(template, placement=placement(case), has=has)
    there = _phrases(nearest)
    only_here = ", ".join(part for part in here if part not in there) or tr("the default")
    only_there = ", ".join(part for part in there if part not in here) or tr("the default")
    if only_here == only_there:
        return tr("the baseline's runs of this test can be compared with nothing")
    return tr("{own} here, but {base} in the baseline", own=only_here, base=only_there)


def _phrases(case: Case) -> list[str]:
    return [*parameters(case), placement(case), case.work.unit]


def _allowed(position: Position) -> str | None:
    count, cores, asked = position.cpus, position.cores, position.unresolved
    if count is None and asked.cpus:
        return tr("CPUs {ids}", ids=asked.cpus)
    if count is None:
        return asked.cpu_nodes and tr("node {ids}", ids=asked.cpu_nodes)
    if cores is None:
        return tr("{n} CPUs", n=count)  # nothing shows which of them share a core
    words = tr("one core") if cores == 1 else tr("{n} cores", n=cores)
    return words if count == cores else tr("{cores} ({n} SMT threads)", cores=words, n=count)
