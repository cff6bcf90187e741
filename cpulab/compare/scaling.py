"""What more threads gain: on one core (the SMT factor), and over many (scaling)."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cpulab import models
from cpulab.compare.decision import Decision, Pair, decide
from cpulab.compare.options import Options
from cpulab.compare.sweeps import Sweep
from cpulab.results import Memory, Repeats, Result, Setup, choose, grouped, sweep_key

MIN_RUNGS = 3


@dataclass(frozen=True, eq=False)
class Ladder:
    """The part of a sweep in which each thread can have a core: up to the cores, or the knee."""

    sweep: Sweep
    rungs: list[Repeats]

    @property
    def setup(self) -> Setup:
        return self.sweep.setup

    @property
    def counts(self) -> list[int]:
        return [rung.first.placement.threads or 0 for rung in self.rungs]

    @property
    def counted(self) -> str:
        """What `counts` counts: "cores" if each thread is known to have had its own."""
        places = (rung.first.placement for rung in self.rungs)
        return "cores" if all(place.threads == place.cores for place in places) else "threads"

    @property
    def efficiency(self) -> float:
        """Throughput per core or thread at the top, over that at the bottom."""
        first, last = (self.rungs[end].median / self.counts[end] for end in (0, -1))
        return last / first

    @cached_property
    def fit(self) -> models.ScalingFit | None:
        """Amdahl's law, unless the USL predicts better. It needs four rungs."""
        rungs = pd.DataFrame({"cores": self.counts, "median": [r.median for r in self.rungs]})
        with suppress(models.TooLittleData):
            fit = models.fit_scaling(rungs, "median")
            is_simpler = fit.baselines.get("amdahl", math.inf) <= fit.loo
            return models.fit_scaling(rungs, "median", law="amdahl") if is_simpler else fit
        return None


def ladders(sweeps: Iterable[Sweep]) -> Iterator[Ladder]:
    """Threads beyond the cores measure SMT, and those beyond the knee measure a queue."""
    for sweep in sweeps:
        if sweep.by_rate or len(sweep.points) < MIN_RUNGS:
            continue
        places = [point.first.placement for point in sweep.points]
        cores = max(place.cores_allowed or 0 for place in places)
        most: float = cores or math.inf
        if sweep.plateau and not (cores and sweep.work.subject.fills_cpus):
            most = min(most, sweep.load(sweep.plateau))
        rungs = [point for point in sweep.points if 0 < sweep.load(point) <= most]
        if len(rungs) >= MIN_RUNGS:
            yield Ladder(sweep, rungs)


def worst_first(ladders: Iterable[Ladder]) -> list[Ladder]:
    """Each set-up's ladder of the commonest test, a workload's if any; least efficient first."""
    tests = grouped(ladders, lambda ladder: ladder.sweep.case).values()
    usual = max(tests, key=lambda group: (group[0].sweep.work.subject.is_workload, len(group)))
    alike = (group[0] for group in grouped(usual, lambda ladder: ladder.setup).values())
    return sorted(alike, key=lambda ladder: ladder.efficiency)


def smt_gains(repeats: Iterable[Repeats], options: Options) -> Iterator[Decision]:
    """One core with several threads, against the same work with one."""
    on_one_core = (runs for runs in repeats if runs.median > 0 and _fills_one_core(runs.first))
    for alike in grouped(on_one_core, lambda r: (sweep_key(r.first), r.first.work.rate)).values():
        steps = grouped(alike, lambda runs: runs.first.placement.threads or 0)
        if 1 in steps:
            single, *more = (choose(steps[threads]).repeats for threads in sorted(steps))
            for runs in more:
                yield from decide([Pair(runs, single)], options)


def assumed_gain(gain: Decision) -> float | None:
    """The study's rule of thumb for as many threads."""
    return models.ASSUMED_SMT.get(gain.runs.first.placement.threads or 0)


def _fills_one_core(result: Result) -> bool:
    work, placement = result.work, result.placement
    is_placed = placement.cores == 1 and placement.memory in (None, Memory.LOCAL)
    is_rate = work.subject.fills_cpus and work.better == "higher"
    return is_placed and is_rate and result.headline and not result.exclusion_reason
