"""The order in which results are shown, and which of them lead."""

from collections.abc import Iterable

from cpulab.results import Case, Extent, Memory, Result, Subject
from cpulab.results.groups import Cases, grouped


def in_order(kinds: Cases) -> list[Case]:
    """Benchmarks as they come, each from one core up to the whole machine; then sweeps' peaks."""
    benchmarks = {name: n for n, name in enumerate(grouped(kinds, lambda k: k.work.benchmark))}
    variants = {variant: n for n, variant in enumerate(grouped(kinds, _variant))}

    def position(kind: Case) -> tuple[int, ...]:
        extent, placement = kind.position.extent, _first(kinds, kind).placement
        return (
            extent is Extent.PEAK,
            benchmarks[kind.work.benchmark],
            variants[_variant(kind)],
            abs(extent),
            placement.threads or 0,
            placement.cores or 0,
            kind.position.memory.value if kind.position.memory else 0,
        )

    return sorted(kinds, key=position)


def headlines(kinds: Cases) -> set[Case]:
    """Each tool's main results; of a ladder of thread counts, only the two ends."""
    measured = [kind for kind in kinds if kind.position.extent is not Extent.PEAK]
    main = {k for k in measured if any(c.repeats.first.headline for c in kinds[k].values())}
    eligible = (kind for kind in measured if kind in main or not main)
    ladders = grouped(eligible, lambda kind: (_variant(kind), kind.position.memory))
    return {kind for rungs in ladders.values() for kind in _ends(rungs, kinds)}


def leading(kinds: Cases, headline: set[Case]) -> set[Case]:
    """What a report opens with: the headlines, with a sweep as its peak and one memory latency."""
    peaks = {kind for kind in kinds if kind.position.extent is Extent.PEAK}
    swept = {
        result.run_id
        for kind in peaks
        for choice in kinds[kind].values()
        for point in choice.pairs
        for result in point.results
    }

    def is_told_by_a_peak(kind: Case) -> bool:
        is_single = kind.position.threads == 1 and kind.work.better == "higher"
        in_sweeps = all(c.repeats.first.run_id in swept for c in kinds[kind].values())
        return in_sweeps and (not is_single or bool(kind.work.rate))

    def rank(kind: Case) -> tuple[int, bool, bool]:
        return len(kinds[kind]), kind.position.memory is Memory.LOCAL, kind.beyond_cache

    def merged(kind: Case) -> object:
        if kind.work.subject is Subject.LATENCY:
            return Subject.LATENCY
        return kind._replace(working_set_mib=None, beyond_cache=False)

    rest = (kind for kind in kinds if kind in headline and not is_told_by_a_peak(kind))
    return peaks | {max(alike, key=rank) for alike in grouped(rest, merged).values()}


def _first(kinds: Cases, kind: Case) -> Result:
    return next(iter(kinds[kind].values())).repeats.first


def _variant(kind: Case) -> object:
    return kind.work, kind.working_set_mib, kind.beyond_cache


def _ends(rungs: list[Case], kinds: Cases) -> Iterable[Case]:
    def at(extent: Extent) -> list[Case]:
        return [kind for kind in rungs if kind.position.extent is extent]

    def threads(kind: Case) -> int:
        return _first(kinds, kind).placement.threads or 0

    whole = at(Extent.WHOLE_MACHINE)
    whole += [k for k in at(Extent.ALL_CORES) if all(kinds[k].keys() - kinds[w] for w in whole)]
    single = [k for k in at(Extent.LITERAL) if 1 in (k.position.threads, k.position.cpus)]
    # A set-up with no whole-machine run is shown at the highest rung that it shares.
    covered = {setup for kind in whole for setup in kinds[kind]}
    others = [k for k in rungs if k not in (*whole, *single) and kinds[k].keys() - covered]
    if not others:
        return [*whole, *single]
    top = max(others, key=lambda kind: (len(kinds[kind]), threads(kind)))
    own_tops = {setup: kind for kind in sorted(others, key=threads) for setup in kinds[kind]}
    return [*whole, *single, *([top] if len(kinds[top]) > 1 else own_tops.values())]
