"""How many servers a load needs, and what they cost, from points that were measured."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cpulab.compare.sweeps import Sweep
from cpulab.results import Repeats, Setup
from cpulab_parsers import LogError


@dataclass(frozen=True)
class Demand:
    """What the servers must deliver. Whatever is None is not asked for."""

    max_latency: float | None = None  # ms
    target: float | None = None  # in the sweep's unit
    headroom: float = 0  # the percentage of each server to leave free

    def __post_init__(self) -> None:
        for name, value in (("the latency limit", self.max_latency), ("the target", self.target)):
            if value is not None and not 0 < value < math.inf:
                raise LogError(f"{name} must be a number above 0, not {value:g}")
        if not 0 <= self.headroom < 100:
            raise LogError(f"the headroom must be from 0 to under 100%, not {self.headroom:g}")

    def servers(self, throughput: float) -> int | None:
        """The fewest servers of this throughput that carry the target and keep their headroom."""
        if self.target is None:
            return None
        # Rounded first, so that 700 at 70% of 100 needs 10 servers and not 11.
        return max(math.ceil(round(self.target / (throughput * (1 - self.headroom / 100)), 9)), 1)


class Size(NamedTuple):
    """One set-up's best measured point within the latency limit; None if no point is."""

    sweep: Sweep
    point: Repeats | None
    price: float  # of one server; NaN if it is not given
    servers: int | None

    @property
    def throughput(self) -> float:
        return self.point.median if self.point else math.nan

    @property
    def cost(self) -> float:
        return self.servers * self.price if self.servers else math.nan

    @property
    def per_price(self) -> float:
        return self.throughput / self.price


def size(sweeps: Iterable[Sweep], demand: Demand, prices: Mapping[str, float]) -> list[Size]:
    """Size the set-ups that ran one work, the best buy first."""
    sizes = []
    for sweep in sweeps:
        point = sweep.best(demand.max_latency)
        servers = demand.servers(point.median) if point else None
        sizes.append(Size(sweep, point, prices[sweep.setup.machine], servers))
    return sorted(sizes, key=_rank)


def best_buys(sweeps: Sequence[Sweep], prices: Mapping[str, float]) -> list[tuple[float, Setup]]:
    """The set-up with the most throughput for its price, from each latency limit on (in ms)."""
    limits = sorted({point.latency.ms for one in sweeps for point in one.points if point.latency})
    changes: list[tuple[float, Setup]] = []
    for limit in filter(None, limits):
        best = size(sweeps, Demand(limit), prices)[0].sweep.setup
        if not changes or changes[-1][1] != best:
            changes.append((limit, best))
    return changes


def _rank(one: Size) -> tuple[float, ...]:
    """By cost, else by throughput for the price, else by throughput. What is unknown is last."""
    figures = (one.cost, -one.per_price, -one.throughput)
    return tuple(math.inf if math.isnan(figure) else figure for figure in figures)
