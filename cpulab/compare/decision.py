"""The one rule that says whether a result is better, worse or the same as another."""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from cpulab.compare import statistics
from cpulab.compare.options import Options
from cpulab.results import Repeats

_MAX_LOG = 700  # of a float


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "same"
    UNSURE = "unsure"


_OPPOSITE = {Outcome.BETTER: Outcome.WORSE, Outcome.WORSE: Outcome.BETTER}


class Pair(NamedTuple):
    """Two sets of repeats to tell apart."""

    runs: Repeats
    base: Repeats
    scale: float = 1  # multiplies the speed-up, to make it one per core or per price
    chances: float = 1  # the pairs among which this one was picked for its gap
    # A side that ran less load than the other and was still rising cannot be called the loser.
    understated: Repeats | None = None


class Decision(NamedTuple):
    """Some runs against others. Above 1 is better, for the speed-up and its 95% interval."""

    runs: Repeats
    base: Repeats
    outcome: Outcome
    speedup: float
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    p_adjusted: float = math.nan
    trials_needed: int | None = None
    threshold: float = math.nan  # a speed-up this large would be firm, among as many results
    method: str = "moderated t test"

    @property
    def is_firm(self) -> bool:
        """Whether it names a winner."""
        return self.outcome in _OPPOSITE

    @property
    def sides(self) -> tuple[Repeats, Repeats]:
        return self.runs, self.base

    @property
    def ratio(self) -> float:
        """One median over the other, whichever way is better."""
        return self.runs.median / self.base.median

    def reversed(self) -> "Decision":
        """The same decision, as the other side sees it."""
        outcome = _OPPOSITE.get(self.outcome, self.outcome)
        turned = self._replace(runs=self.base, base=self.runs, outcome=outcome)
        return turned._replace(speedup=1 / self.speedup, low=1 / self.high, high=1 / self.low)


def decide(pairs: Sequence[Pair], options: Options) -> list[Decision]:
    """A decision on each pair. If none truly differs, any is firm one time in twenty at most."""
    tests = [statistics.t_test(p.runs, p.base, p.scale, options.noise / 100) for p in pairs]
    p_values = [min(t.p_value * pair.chances, 1) for t, pair in zip(tests, pairs, strict=True)]
    least = 1 + options.min_effect / 100
    decisions = []
    for pair, test, p_adjusted in zip(pairs, tests, statistics.holm(p_values), strict=True):
        runs, base, speedup = pair.runs, pair.base, pair.scale * pair.runs.speed / pair.base.speed
        low, high = (
            math.exp(test.gain + end * min(test.margin(), _MAX_LOG / 2)) for end in (-1, 1)
        )
        outcome = Outcome.UNSURE
        if 1 / least <= low and high <= least and pair.understated is None:
            outcome = Outcome.SAME
        elif p_adjusted < statistics.ALPHA:
            if test.gain > 0 and speedup > least and pair.understated is not base:
                outcome = Outcome.BETTER
            elif test.gain < 0 and speedup < 1 / least and pair.understated is not runs:
                outcome = Outcome.WORSE
        needed = test.trials_needed if outcome is Outcome.UNSURE else None
        threshold = max(math.exp(min(test.margin(len(pairs) * pair.chances), _MAX_LOG)), least)
        evidence = low, high, test.p_value, p_adjusted, needed, threshold
        decisions.append(Decision(runs, base, outcome, speedup, *evidence))
    return decisions


class Judge:
    """Decides each pair once, so that no two outputs can disagree about it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._decided: dict[tuple[Repeats, Repeats, float], Decision] = {}

    def __call__(self, pairs: Sequence[Pair]) -> list[Decision]:
        """The decisions on these pairs. New ones allow for the number of pairs in this call."""
        keys = [(pair.runs, pair.base, round(math.log(pair.scale), 9)) for pair in pairs]
        distinct = dict(zip(keys, pairs, strict=True))
        if distinct.keys() - self._decided.keys():
            decisions = decide(list(distinct.values()), self.options)
            for (runs, base, shift), decision in zip(distinct, decisions, strict=True):
                self._decided.setdefault((runs, base, shift), decision)
                self._decided.setdefault((base, runs, -shift), decision.reversed())
        return [self._decided[key] for key in keys]
