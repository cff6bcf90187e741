"""The order of results in a table, and the few that stand for the rest."""

from collections.abc import Collection, Iterable

from cpulab.compare.sweeps import Curves
from cpulab.results import Case, Cases, Extent, Memory, Result, Subject, grouped


def in_order(cases: Cases) -> list[Case]:
    """Benchmarks as they come, each from one core up to the whole machine; then sweeps' peaks."""
    benchmarks = {name: n for n, name in enumerate(grouped(cases, lambda c: c.work.benchmark))}
    variants = {variant: n for n, variant in enumerate(grouped(cases, _variant))}

    def position(case: Case) -> tuple[int, ...]:
        extent, order = case.position.extent, benchmarks[case.work.benchmark]
        if extent is Extent.PEAK:
            return True, order, variants[_variant(case)]
        placement, memory = _firsts(cases, case)[0].placement, case.position.memory
        where = abs(extent), placement.threads or 0, placement.cores or 0
        return False, order, variants[_variant(case)], *where, memory.value if memory else 0

    return sorted(cases, key=position)


def headlines(among: Collection[Case], cases: Cases) -> set[Case]:
    """Each tool's main results; of a ladder of thread counts, only the two ends."""
    measured = [case for case in among if case.position.extent is not Extent.PEAK]
    main = [case for case in measured if any(run.headline for run in _firsts(cases, case))]
    ladders = grouped(main or measured, lambda case: (_variant(case), case.position.memory))
    return {case for rungs in ladders.values() for case in _ends(rungs, cases)}


def leading(
    among: Collection[Case], cases: Cases, curves: Curves, limit: float | None
) -> set[Case]:
    """The headlines, with a sweep as its peak and its one thread, and one memory latency.

    Under a latency limit the peak alone stands for a sweep, since only that keeps to the limit.
    """
    headline = headlines(among, cases)
    peaks = [case for case in among if case.position.extent is Extent.PEAK]
    peaks = [case for case in peaks if not case.work.follows] or peaks
    sweep_of = {
        result.run_id: sweep
        for case in peaks
        for sweep in curves[case].values()
        for point in sweep.points
        for result in point.results
    }

    def is_told_by_a_peak(case: Case) -> bool:
        sweeps = [sweep_of.get(run.run_id) for run in _firsts(cases, case)]
        is_single = case.position.threads == 1 and not (case.work.is_latency or case.work.rate)
        stands_alone = is_single and not limit and any(s and s.points[1:] for s in sweeps)
        return all(sweeps) and not stands_alone

    def merit(case: Case) -> tuple[int, bool, bool]:
        return len(cases[case]), case.position.memory is Memory.LOCAL, case.beyond_cache

    def merged(case: Case) -> object:
        if case.work.subject is Subject.LATENCY:
            return Subject.LATENCY
        return case._replace(working_set_mib=None, beyond_cache=False)

    rest = (case for case in among if case in headline and not is_told_by_a_peak(case))
    return {*peaks, *(max(alike, key=merit) for alike in grouped(rest, merged).values())}


def _firsts(cases: Cases, case: Case) -> list[Result]:
    """The first run of each set-up that has the case."""
    return [choice.repeats.first for choice in cases[case].values()]


def _variant(case: Case) -> object:
    return case.work, case.working_set_mib, case.beyond_cache


def _ends(rungs: list[Case], cases: Cases) -> Iterable[Case]:
    def at(extent: Extent) -> list[Case]:
        return [case for case in rungs if case.position.extent is extent]

    def threads(case: Case) -> int:
        return _firsts(cases, case)[0].placement.threads or 0

    whole = at(Extent.WHOLE_MACHINE)
    whole += [c for c in at(Extent.ALL_CORES) if all(cases[c].keys() - cases[w] for w in whole)]
    single = [c for c in at(Extent.LITERAL) if 1 in (c.position.threads, c.position.cpus)]
    # A set-up with no whole-machine run is shown at the highest rung that it shares.
    covered = {setup for case in whole for setup in cases[case]}
    others = [c for c in rungs if c not in (*whole, *single) and cases[c].keys() - covered]
    if not others:
        return [*whole, *single]
    top = max(others, key=lambda case: (len(cases[case]), threads(case)))
    own_tops = {setup: case for case in sorted(others, key=threads) for setup in cases[case]}
    return [*whole, *single, *([top] if len(cases[top]) > 1 else own_tops.values())]
