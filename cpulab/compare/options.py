"""What the user asks of a comparison."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cpulab.defaults import MIN_EFFECT_PCT, NOISE_PCT
from cpulab_parsers import LogError

Wanted = str | Iterable[str] | Mapping[str, float]

_MAX_SERVERS = 10**12


@dataclass(frozen=True)
class Demand:
    """What the servers must deliver. Whatever is None is not asked for."""

    max_latency: float | None = None  # ms
    target: float | None = None  # in the unit of the main result
    headroom: float = 0  # the percentage of each server to leave free

    def __post_init__(self) -> None:
        for name, value in (("the latency limit", self.max_latency), ("the target", self.target)):
            if value is not None and not 0 < value < math.inf:
                raise LogError(f"{name} must be a number above 0, not {value:g}")
        if not 0 <= self.headroom < 100:
            raise LogError(f"the headroom must be from 0 to under 100%, not {self.headroom:g}")
        if self.headroom and self.target is None:
            raise LogError("the headroom is kept above a target, so give a target too")

    @property
    def is_given(self) -> bool:
        return self.target is not None or self.max_latency is not None

    def servers(self, throughput: float) -> int | None:
        """The fewest servers of this throughput that carry the target and keep their headroom."""
        if self.target is None:
            return None
        needed = self.target / (throughput * (1 - self.headroom / 100))
        if needed > _MAX_SERVERS:
            raise LogError(f"a target of {self.target:g} would take over {_MAX_SERVERS:,} servers")
        # Rounded first, so that 700 at 70% of 100 needs 10 servers and not 11.
        return max(math.ceil(round(needed, 9)), 1)


@dataclass(frozen=True)
class Options:
    baseline: str | None = None
    focus: Wanted = ()
    demand: Demand = Demand()
    min_effect: float = MIN_EFFECT_PCT  # the smallest difference that matters, in percent
    noise: float = NOISE_PCT  # between trials, in percent, where the logs cannot show it
    is_gated: bool = False

    def __post_init__(self) -> None:
        for name, value in (("the smallest effect", self.min_effect), ("the noise", self.noise)):
            if not 0 <= value < math.inf:
                raise LogError(f"{name} must be 0% or more, not {value:g}")
