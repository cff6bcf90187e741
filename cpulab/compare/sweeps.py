"""Sweeps: runs that differ only in their threads, clients or offered rate, taken as one curve."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cpulab.compare import standings, statistics
from cpulab.results import (
    Case,
    Choice,
    Extent,
    Memory,
    Position,
    Repeats,
    Setup,
    Work,
    choose,
    sweep_key,
)
from cpulab.results.groups import Cases, grouped
from cpulab.results.placement import UNBOUND, Binding

KNEE = 0.95  # of the peak
_FLAT = 0.1  # at the end of a sweep that saturates, load gains under this share of its rise
_MIN_PINNED = 3


@dataclass(frozen=True, eq=False)
class Sweep:
    """The throughput of one work on one set-up, at rising load. It may have a single point."""

    points: list[Repeats]
    binding: Binding  # that all its runs had; UNBOUND too where each thread had a CPU of its own

    @property
    def setup(self) -> Setup:
        return self.points[0].setup

    @cached_property
    def work(self) -> Work:
        return replace(self.points[0].first.work, rate=None)

    @cached_property
    def kind(self) -> Case:
        """Equal for the sweeps of different set-ups that may share an axis."""
        first = self.points[-1].first
        position = Position(Extent.PEAK)
        if self.binding != UNBOUND:
            position = first.placement.position._replace(extent=Extent.PEAK, threads=None)
        if first.beyond_cache:
            return Case(self.work, position, beyond_cache=True)
        return Case(self.work, position, first.working_set_mib)

    @cached_property
    def by_rate(self) -> bool:
        """Whether the load was raised by the offered rate, and not by threads."""
        return len({point.first.work.rate for point in self.points}) > 1

    def load(self, point: Repeats) -> float:
        """A point's threads, or the rate that it offered; with no limit, the rate that it got."""
        if self.by_rate:
            return point.first.work.rate or point.median
        return point.first.placement.threads or 0

    @property
    def single(self) -> Repeats | None:
        """The point with one thread."""
        first = self.points[0]
        return first if first.first.placement.threads == 1 and not self.by_rate else None

    @cached_property
    def peak(self) -> Repeats:
        return max(self.points, key=lambda point: point.median)

    @cached_property
    def knee(self) -> Repeats:
        """The least load that gives nearly the peak. More only adds waiting."""
        return next(point for point in self.points if point.median >= KNEE * self.peak.median)

    @cached_property
    def plateau(self) -> Repeats | None:
        """The point from which more load gained little: the knee, or the last point but one."""
        top = self.points[-1]
        start = self.points[-2] if self.knee is top and self.points[1:] else self.knee
        more_load = self.load(top) / self.load(start) - 1 if self.load(start) else 0
        return start if self.peak.median / start.median - 1 < _FLAT * more_load else None

    @property
    def saturates(self) -> bool:
        """Whether the sweep went far enough to find the machine's limit."""
        return bool(self.plateau) or any(one.first.placement.whole_machine for one in self.points)

    @property
    def fills_the_machine(self) -> bool:
        """Whether it is a workload, or a benchmark that ran on every core."""
        top = self.points[-1].first.placement
        return self.work.subject.is_workload or top.whole_machine or top.all_cores

    def best(self, max_latency: float | None) -> Repeats | None:
        """The measured point with the highest throughput among those within a latency limit."""
        if max_latency is None:
            return self.peak
        within = [one for one in self.points if one.latency and one.latency.ms <= max_latency]
        return max(within, key=lambda point: point.median, default=None)

    @property
    def has_latency(self) -> bool:
        return any(point.latency for point in self.points)


def sweeps_in(repeats: Iterable[Repeats]) -> list[Sweep]:
    """Every throughput as a sweep, also those that were measured at one load only."""
    rates = (
        one
        for one in repeats
        if one.first.work.better == "higher"
        and one.first.headline
        and one.median > 0
        and not one.first.exclusion_reason
    )
    found = []
    for alike in grouped(rates, lambda one: sweep_key(one.first)).values():
        if alike[0].first.work.subject.fills_cpus:
            found += _of_busy_threads(alike)
        else:
            bound = grouped(alike, lambda one: one.first.placement.binding)
            found += [Sweep(_points(own), binding) for binding, own in bound.items()]
    return found


def curves(sweeps: Iterable[Sweep]) -> dict[Case, dict[Setup, Sweep]]:
    """The sweeps that share an axis, with each set-up's fullest. At least one has two points."""
    kinds = {kind: fullest(own) for kind, own in grouped(sweeps, lambda one: one.kind).items()}
    return {kind: row for kind, row in kinds.items() if any(s.points[1:] for s in row.values())}


def fullest(sweeps: Iterable[Sweep]) -> dict[Setup, Sweep]:
    """For each set-up the sweep with the most points and runs, a plain one before others."""

    def size(sweep: Sweep) -> tuple[int, int, bool]:
        runs = sum(len(point.results) for point in sweep.points)
        return len(sweep.points), runs, not sweep.points[0].first.environment

    return {key: max(own, key=size) for key, own in grouped(sweeps, lambda s: s.setup).items()}


def peaks(kinds: dict[Case, dict[Setup, Sweep]], max_latency: float | None) -> Cases:
    """Each set-up's best point, for the sweeps that have no whole-machine run to stand for them.

    A choice's `pairs` are all the points of its sweep.
    """
    found: Cases = {}
    for kind, row in kinds.items():
        tops = [sweep.points[-1].first.placement for sweep in row.values()]
        is_known = any(
            point.first.placement.whole_machine or point.first.placement.all_cores
            for sweep in row.values()
            for point in sweep.points
        )
        if kind.work.subject.fills_cpus and (
            is_known or any(top.binding.confines_cpus for top in tops)
        ):
            continue
        limit = max_latency if any(sweep.has_latency for sweep in row.values()) else None
        best = {setup: (sweep.best(limit), sweep.points) for setup, sweep in row.items()}
        if chosen := {s: Choice(one, points, 0) for s, (one, points) in best.items() if one}:
            found[kind] = chosen
    return found


class Lead(NamedTuple):
    setup: Setup
    load: float
    is_confirmed: bool


def leads(sweeps: Sequence[Sweep], min_effect: float) -> list[Lead]:
    """At each load that all were run at, the set-up that is `min_effect` percent ahead, if any.

    Single runs cannot be tested, so there any such lead counts as confirmed.
    """
    at = [{sweep.load(point): point for point in sweep.points} for sweep in sweeps]
    loads = [load for load in at[0] if len(at) > 1 and all(load in own for own in at)]
    ranked = [sorted((own[load] for own in at), key=lambda one: -one.median) for load in loads]
    tests = [standings.test(first, second).difference for first, second, *_ in ranked]
    p_values = _adjusted([test.sharpest_p if test.method else 0 for test in tests])
    return [
        Lead(first.setup, load, p_value < statistics.ALPHA)
        for load, (first, second, *_), p_value in zip(loads, ranked, p_values, strict=True)
        if first.median > (1 + min_effect / 100) * second.median
    ]


def _adjusted(p_values: list[float]) -> list[float]:
    """Allow for the number of loads tested.

    A change of winner shows most at a sweep's ends, so those two get half of the allowed error.
    With four loads or fewer, they have that much already.
    """
    if len(p_values) <= 4:
        return statistics.holm(p_values)
    first, last = statistics.holm([p_values[0], p_values[-1]])
    return [2 * p for p in (first, *statistics.holm(p_values[1:-1]), last)]


def _points(repeats: Sequence[Repeats]) -> list[Repeats]:
    def load(one: Repeats) -> tuple[float, int]:
        return one.first.work.rate or float("inf"), one.first.placement.threads or 0

    steps = grouped(repeats, load)
    return [choose(steps[step]).repeats for step in sorted(steps)]


def _of_busy_threads(repeats: list[Repeats]) -> list[Sweep]:
    """Threads that each fill a CPU: pinned to cores of their own if there are enough such runs.

    One thread, and the whole machine, belong to a pinned ladder and to an unbound one alike.
    """
    ends, pinned, unbound = [], [], []
    for one in repeats:
        placement = one.first.placement
        threads, position = placement.threads, placement.position
        if threads is None or placement.memory not in (None, Memory.LOCAL):
            continue
        if threads == 1 or placement.whole_machine or placement.all_cores:
            ends.append(one)
        elif threads == position.cpus and position.cores in (threads, None):
            pinned.append(one)
        elif placement.binding == UNBOUND:
            unbound.append(one)
    by_pinning, by_threads = _points(ends + pinned), _points(ends + unbound)
    is_pinned = bool(pinned) and len(by_pinning) >= min(_MIN_PINNED, len(by_threads))
    points = by_pinning if is_pinned else by_threads
    return [Sweep(points, UNBOUND)] if points else []
