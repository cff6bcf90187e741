"""How many servers a load needs, what they cost, and whether the cheapest is a sure buy."""

import math
from collections.abc import Mapping
from dataclasses import replace
from enum import Enum, auto
from heapq import nsmallest
from operator import itemgetter
from statistics import median
from typing import NamedTuple

from cpulab.compare.comparisons import Comparison, Per, Ranking
from cpulab.compare.decision import Decision, Outcome
from cpulab.compare.options import Demand
from cpulab.compare.sweeps import Sweep
from cpulab.results import Repeats, Setup, grouped


class Doubt(Enum):
    """A condition of a claim that the logs do not show to hold, the gravest first."""

    NO_LATENCY = auto()  # there is a limit, and no latency to hold against it
    UNLIKE_LATENCY = auto()
    NO_CAPACITY = auto()  # one client, or an offered rate that was met
    FLAGGED = auto()
    RISING = auto()  # more load might have given more
    NO_LIGHT_LOAD = auto()  # it is over the limit, but never ran as little load as the best
    NO_PRICE = auto()
    ON_THE_EDGE = auto()  # by its worst trial, it would not come first


Doubts = dict[Doubt, list[Setup]]


class Size(NamedTuple):
    """One set-up's best measured point within the latency limit; None if no point is."""

    sweep: Sweep
    point: Repeats | None
    price: float  # of one server; NaN if it is not given
    throughput: float = math.nan
    shows_capacity: bool = False  # without which the rest is unknown
    per_price: float = math.nan
    servers: int | None = None
    cost: float = math.nan
    at_worst: float = 0  # the throughput, if every trial has to reach it and keep to the limit
    servers_at_worst: int | None = None

    @property
    def setup(self) -> Setup:
        return self.sweep.setup

    @property
    def is_tight(self) -> bool:
        """Whether its worst trial would need a tenth more servers, or more."""
        return bool(self.servers and (self.servers_at_worst or 0) >= 1.1 * self.servers)

    def order(self, is_priced: bool) -> tuple[float, ...]:
        """A key that puts the best first, and what is unknown last."""
        figures = (round(self.cost, 9), -self.per_price) if is_priced else ()
        return tuple(math.inf if math.isnan(x) else x for x in (*figures, -self.throughput))


class Purchase(NamedTuple):
    """The set-ups of one ranking, sized. It is a sure buy only with no `level` and no `doubts`."""

    ranking: Ranking
    demand: Demand
    sizes: list[Size]  # the best first, and last those with no point within the limit
    per: Per  # by price if all have one
    rival: Size | None = None
    decision: Decision | None = None  # of the best against the rival
    level: tuple[Size, ...] = ()  # those that are not surely dearer
    doubts: Doubts = {}  # noqa: RUF012 (never changed)

    @property
    def best(self) -> Size:
        return self.sizes[0]

    @property
    def is_sure(self) -> bool:
        return self.best.point is not None and not (self.level or self.doubts)

    @property
    def nearest(self) -> Repeats | None:
        """Of all the set-ups' points, the one with the least latency."""
        points = [point for size in self.sizes for point in size.sweep.points]
        return Sweep(points).quickest

    @property
    def break_even(self) -> float:
        """The price under which the rival would come first; NaN without prices."""
        if self.rival is None or self.per is not Per.PRICE:
            return math.nan
        if self.rival.servers:
            return self.best.cost / self.rival.servers
        return self.rival.throughput / self.best.per_price


def size(ranking: Ranking, demand: Demand, prices: Mapping[str, float]) -> list[Size]:
    """The set-ups of a ranking, the best first: by cost, else by price, else by throughput."""
    noise = ranking.judge.options.noise / 100
    sizes = [_size(s, demand, prices[s.setup.machine], noise) for s in ranking.sweeps.values()]
    is_priced = all(size.price > 0 for size in sizes if size.point)
    return sorted(sizes, key=lambda size: size.order(is_priced))


def purchase(ranking: Ranking, demand: Demand, prices: Mapping[str, float]) -> Purchase:
    sizes = size(ranking, demand, prices)
    fit = [size for size in sizes if size.point]
    unpriced = [size for size in fit if not size.price > 0]
    per, limit = Per.MACHINE if unpriced else Per.PRICE, demand.max_latency
    lacking = {
        Doubt.NO_LATENCY: [size for size in sizes if limit and not size.sweep.statistics],
        Doubt.UNLIKE_LATENCY: sizes if limit and ranking.has_unlike_latencies else [],
        Doubt.NO_CAPACITY: [size for size in fit if not size.shows_capacity],
        Doubt.FLAGGED: [size for size in fit[:2] if size.point and size.point.flags],
        Doubt.RISING: [s for s in fit if s.point and s.sweep.is_rising_at(s.point)],
        Doubt.NO_LIGHT_LOAD: [size for size in sizes if fit and _is_overloaded(size, fit[0])],
        Doubt.NO_PRICE: unpriced if len(unpriced) < len(fit) else [],
    }
    result = Purchase(ranking, demand, sizes, per)
    if fit[1:] and not (lacking[Doubt.UNLIKE_LATENCY] or lacking[Doubt.NO_CAPACITY]):
        best, *others = fit
        first, *rest = (Comparison(ranking.case, s.point, s.sweep) for s in fit if s.point)
        scales = (other.price / best.price if per is Per.PRICE else 1 for other in others)
        pairs = [first.against(o)._replace(scale=k) for o, k in zip(rest, scales, strict=True)]
        judged = list(zip(others, ranking.judge(pairs), strict=True))
        close = [(other, d) for other, d in judged if not _is_dearer(other, result, d)]
        (rival, decision), level = (close or judged)[0], tuple(other for other, _ in close)
        result = result._replace(rival=rival, decision=decision, level=level)
        if per is Per.PRICE and not level and _loses_at_worst(best, others[0]):
            lacking[Doubt.ON_THE_EDGE] = [best]
    doubts = {doubt: [size.setup for size in short] for doubt, short in lacking.items() if short}
    return result._replace(doubts=doubts)


def at_each_limit(purchase: Purchase) -> dict[float, list[Size]]:
    """The first two sizes within each latency limit at which the first, or its servers, change."""
    is_alike = not (purchase.ranking.has_unlike_latencies or Doubt.NO_CAPACITY in purchase.doubts)
    if not (is_alike and all(size.sweep.latencies for size in purchase.sizes)):
        return {}
    timed = [(ms, size) for size in purchase.sizes for ms in size.sweep.latencies.values()]
    is_priced = all(size.price > 0 for size in purchase.sizes)
    within: dict[Setup, tuple[tuple[float, ...], Size]] = {}
    changes, previous = {}, None
    for limit, reached in sorted(grouped(timed, itemgetter(0)).items()):
        for _, size in reached if limit else ():
            limited = _size(size.sweep, replace(purchase.demand, max_latency=limit), size.price, 0)
            within[size.setup] = limited.order(is_priced), limited
        best = [size for _, size in nsmallest(2, within.values(), key=itemgetter(0))]
        if best and (first := (best[0].setup, best[0].servers or best[0].point)) != previous:
            changes[limit], previous = best, first
    return changes


def _size(sweep: Sweep, demand: Demand, price: float, noise: float) -> Size:
    point, limit = sweep.best(demand.max_latency), demand.max_latency
    if point is None or not sweep.shows_capacity(point):
        return Size(sweep, point, price, point.median if point else math.nan)
    rate, worst = point.median, max(_at_worst(step, limit, noise) for step in sweep.points)
    servers, more = demand.servers(rate), demand.servers(worst) if worst else None
    cost = price * (servers or math.nan)
    return Size(sweep, point, price, rate, True, rate / price, servers, cost, worst, more)


def _at_worst(point: Repeats, limit: float | None, noise: float) -> float:
    """The throughput of a point's worst trial, or 0 if a trial may have missed the limit.

    Of many trials, the worst tenth are passed over. One trial's latency is given the assumed noise.
    """
    trials = ([run.latency.ms if run.latency else math.inf for run in t] for t in point.by_trial)
    latencies, strays = sorted(map(median, trials)), len(point.trials) // 10
    slowest = latencies[-1 - strays] * (1 if latencies[1:] else 1 + noise)
    return sorted(point.trials)[strays] if slowest <= (limit or math.inf) else 0


def _is_overloaded(size: Size, best: Size) -> bool:
    assert best.point
    is_over = size.point is None and bool(size.sweep.statistics)
    return is_over and size.sweep.load(size.sweep.points[0]) > best.sweep.load(best.point)


def _is_dearer(other: Size, purchase: Purchase, decision: Decision) -> bool:
    """Whether it surely gives less, or its whole servers cost more whichever way the noise fell."""
    if decision.outcome is Outcome.BETTER:
        return True
    best, servers = purchase.best, purchase.demand.servers
    if purchase.per is not Per.PRICE or purchase.demand.target is None:
        return False
    slack = math.sqrt(decision.threshold)
    most, least = servers(best.throughput / slack), servers(other.throughput * slack)
    return bool(most and least and most * best.price < least * other.price)


def _loses_at_worst(best: Size, rival: Size) -> bool:
    if not best.servers:
        return best.at_worst / best.price <= rival.per_price
    at_worst = (best.servers_at_worst or math.inf) * best.price
    return at_worst > best.cost and round(at_worst - rival.cost, 9) >= 0
