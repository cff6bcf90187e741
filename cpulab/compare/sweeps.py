"""Sweeps: runs that differ only in their threads, clients or offered rate, taken as one curve."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cpulab.results import (
    Case,
    Extent,
    Memory,
    Position,
    Repeats,
    Setup,
    Work,
    choose,
    grouped,
    sweep_key,
)
from cpulab.results.placement import UNBOUND, Binding

KNEE = 0.95  # of the peak

_FLAT = 0.1  # at the end of a sweep that saturates, load gains under this share of its rise
_MIN_PINNED = 3
_MIN_CLIENTS = 8  # to load a machine whose cores are not known
_MISSED = 0.9  # a run that served less than this share of its offered rate found the limit

_RATE = re.compile(r"/|\bper\b|ps$|pm\w?$|ph$|hz$", re.IGNORECASE)  # req/s, qps, tpmC

Curves = dict[Case, dict[Setup, "Sweep"]]


@dataclass(frozen=True, eq=False)
class Sweep:
    """One work on one set-up, at rising load. It may have a single point."""

    points: list[Repeats]
    binding: Binding = UNBOUND  # that all its runs had; unbound too if each thread had its own CPU

    @property
    def setup(self) -> Setup:
        return self.points[0].setup

    @cached_property
    def work(self) -> Work:
        return replace(self.points[0].first.work, rate=None)

    @cached_property
    def case(self) -> Case:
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
        return max(self.points, key=lambda point: point.speed)

    @cached_property
    def knee(self) -> Repeats:
        """The least load that gives nearly the peak. More only adds waiting."""
        return next(point for point in self.points if point.speed >= KNEE * self.peak.speed)

    @cached_property
    def plateau(self) -> Repeats | None:
        """The point from which more load gained little: the knee, or the last point but one."""
        top = self.points[-1]
        start = self.points[-2] if self.knee is top and self.points[1:] else self.knee
        more_load = self.load(top) / self.load(start) - 1 if self.load(start) else 0
        return start if self.peak.speed / start.speed - 1 < _FLAT * more_load else None

    @cached_property
    def saturates(self) -> bool:
        """Whether the sweep went far enough to find the machine's limit.

        One load shows no curve. It will do if it has a client for each core, or is a typed result.
        """
        top = self.points[-1]
        if self.work.subject.fills_cpus:
            return bool(self.plateau) or any(map(uses_the_machine, self.points))
        if top.first.work.rate:
            return top.median < _MISSED * top.first.work.rate and not _is_light(top)
        if self.points[1:]:
            cores = top.first.placement.cores_allowed or 0
            is_short = _is_light(top) and self.load(top) < min(cores, _MIN_CLIENTS)
            return bool(self.plateau) and not is_short
        is_known = top.first.placement.cores_allowed or top.first.trial.row is not None
        return not _is_light(top) and bool(is_known or not top.first.placement.threads)

    def is_rising_at(self, point: Repeats) -> bool:
        """Whether more load than this point's might have done better, and was not tried."""
        return point is self.points[-1] and not self.saturates

    def shows_capacity(self, point: Repeats) -> bool:
        """Whether the point says anything of what a server can carry, if only the least."""
        return not self.is_rising_at(point) or not (point.first.work.rate or _is_light(point))

    def best(self, max_latency: float | None) -> Repeats | None:
        """The fastest measured point among those within a latency limit."""
        return max(self.within(max_latency), key=lambda point: point.speed, default=None)

    def within(self, max_latency: float | None) -> list[Repeats]:
        """The points that are shown to keep to a latency limit; with none, all."""
        if max_latency is None:
            return self.points
        return [point for point, ms in self.latencies.items() if ms <= max_latency]

    @cached_property
    def latencies(self) -> dict[Repeats, float]:
        """The milliseconds of each point that has a latency."""
        return {point: point.latency.ms for point in self.points if point.latency}

    @property
    def quickest(self) -> Repeats | None:
        """The point with the least latency."""
        return min(self.latencies, key=self.latencies.__getitem__, default=None)

    @property
    def statistics(self) -> set[str | None]:
        """What the latencies of its points are, such as "p95"; empty if it has none."""
        return {point.latency.statistic for point in self.points if point.latency}


def is_rate(work: Work) -> bool:
    """Whether a result is a throughput, by its unit. One with no unit is taken for one."""
    return work.better == "higher" and bool(not work.unit or _RATE.search(work.unit))


def uses_the_machine(repeats: Repeats) -> bool:
    """Whether a result could use all of its machine, so that the machine's price buys it."""
    work, placement = repeats.first.work, repeats.first.placement
    if work.subject.fills_cpus:
        return work.better == "higher" and (placement.whole_machine or placement.all_cores)
    # With much less than one CPU busy, the command waited for a server that may have used them all.
    is_serial = round(repeats.first.busy_cpus or 0) == 1 and placement.cores_allowed != 1
    is_free = not (placement.binding.confines_cpus or work.rate or is_serial or _is_light(repeats))
    return work.subject.is_workload and not work.is_latency and is_free


def _is_light(repeats: Repeats) -> bool:
    """Whether it had too few threads or clients to load the cores that it could use."""
    threads, cores = repeats.first.placement.threads, repeats.first.placement.cores_allowed
    if repeats.first.usable_cores:
        cores = max(repeats.first.usable_cores, 2)  # one client leaves even one core waiting
    return (threads or math.inf) < (cores or _MIN_CLIENTS)


def sweeps_in(repeats: Iterable[Repeats]) -> list[Sweep]:
    """Every throughput and workload as a sweep, also those that were measured at one load only."""

    def is_swept(point: Repeats) -> bool:
        work = point.first.work
        is_speed = work.better == "higher" or (work.subject.is_workload and not work.is_latency)
        is_main = point.first.headline or bool(work.follows)
        return is_speed and is_main and point.median > 0 and not point.first.exclusion_reason

    sweeps = []
    for alike in grouped(filter(is_swept, repeats), lambda point: sweep_key(point.first)).values():
        if alike[0].first.work.subject.fills_cpus:
            sweeps += _of_busy_threads(alike)
        else:
            bound = grouped(alike, lambda point: point.first.placement.binding)
            sweeps += [Sweep(_points(points), binding) for binding, points in bound.items()]
    return sweeps


def curves(sweeps: Iterable[Sweep]) -> Curves:
    """The sweeps that share an axis: each set-up's with most points and runs, a plain one first."""

    def size(sweep: Sweep) -> tuple[int, int, bool]:
        runs = sum(len(point.results) for point in sweep.points)
        return len(sweep.points), runs, not sweep.points[0].first.environment

    chosen: Curves = defaultdict(dict)
    for (case, setup), alike in grouped(sweeps, lambda sweep: (sweep.case, sweep.setup)).items():
        chosen[case][setup] = max(alike, key=size)
    return dict(chosen)


def needs_a_peak(case: Case, sweeps: Iterable[Sweep], is_sized: bool) -> bool:
    """Whether sweeps are compared at their best points. A whole-machine run stands for its own."""
    sweeps = list(sweeps)
    points = [point for sweep in sweeps for point in sweep.points]
    if case.work.subject.fills_cpus and (
        any(map(uses_the_machine, points))
        or any(sweep.points[-1].first.placement.binding.confines_cpus for sweep in sweeps)
    ):
        return False
    is_served = case.work.subject.is_workload and case.work.better == "higher"
    return len(points) > len(sweeps) or (is_sized and is_served)


def _points(repeats: Sequence[Repeats]) -> list[Repeats]:
    def load(point: Repeats) -> tuple[float, int]:
        return point.first.work.rate or math.inf, point.first.placement.threads or 0

    steps = grouped(repeats, load)
    return [choose(steps[step]).repeats for step in sorted(steps)]


def _of_busy_threads(repeats: list[Repeats]) -> list[Sweep]:
    """Threads that each fill a CPU: pinned to cores of their own if there are enough such runs.

    One thread, and the whole machine, belong to a pinned ladder and to an unbound one alike.
    """
    ends, pinned, unbound = [], [], []
    for point in repeats:
        placement = point.first.placement
        threads, position = placement.threads, placement.position
        if threads is None or placement.memory not in (None, Memory.LOCAL):
            continue
        if threads == 1 or uses_the_machine(point):
            ends.append(point)
        elif threads == position.cpus and position.cores in (threads, None):
            pinned.append(point)
        elif placement.binding == UNBOUND:
            unbound.append(point)
    by_pinning, by_threads = _points(ends + pinned), _points(ends + unbound)
    is_pinned = bool(pinned) and len(by_pinning) >= min(_MIN_PINNED, len(by_threads))
    points = by_pinning if is_pinned else by_threads
    return [Sweep(points)] if points else []
