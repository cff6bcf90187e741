"""The one rule that says whether a result is better, worse or the same as another."""

import math
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from cpulab.compare import statistics
from cpulab.compare.options import Options
from cpulab.results import Repeats

T_TEST = "moderated t test"

_MAX_LOG = 700  # of a float


class Outcome(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    SAME = "same"
    UNSURE = "unsure"

    @property
    def is_firm(self) -> bool:
        """Whether it names a winner."""
        return self in (Outcome.BETTER, Outcome.WORSE)


_OPPOSITE = {Outcome.BETTER: Outcome.WORSE, Outcome.WORSE: Outcome.BETTER}


class Pair(NamedTuple):
    """Two sets of repeats to tell apart."""

    own: Repeats
    base: Repeats
    scale: float = 1  # multiplies the speed-up, to make it one per core or per price
    chances: float = 1  # the pairs among which this one was picked for its gap
    # A side that ran less load than the other and was still rising cannot be called the loser.
    understated: Repeats | None = None


class Decision(NamedTuple):
    """Speed-ups and their 95% interval are turned so that above 1 is better."""

    outcome: Outcome
    speedup: float
    trials: tuple[int, int]
    method: str = T_TEST
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    p_adjusted: float = math.nan
    trials_needed: int | None = None
    threshold: float = math.nan  # a speed-up this large would be firm, among as many results

    def reversed(self) -> "Decision":
        """The same decision, as the other side sees it."""
        return self._replace(
            outcome=_OPPOSITE.get(self.outcome, self.outcome),
            speedup=1 / self.speedup,
            trials=self.trials[::-1],
            low=1 / self.high,
            high=1 / self.low,
        )


def decide(pairs: Sequence[Pair], options: Options) -> list[Decision]:
    """A decision on each pair. If none truly differs, any is firm one time in twenty at most."""
    tests = [
        statistics.t_test(own, base, own.sign * math.log(scale), options.noise / 100)
        for own, base, scale, *_ in pairs
    ]
    p_values = [min(t.p_value * pair.chances, 1) for t, pair in zip(tests, pairs, strict=True)]
    least = 1 + options.min_effect / 100
    decisions = []
    for pair, test, p_adjusted in zip(pairs, tests, statistics.holm(p_values), strict=True):
        own, base = pair.own, pair.base
        gain, speedup = own.sign * test.gap, pair.scale * own.speed / base.speed
        low, high = (math.exp(gain + end * min(test.margin, _MAX_LOG / 2)) for end in (-1, 1))
        outcome = Outcome.UNSURE
        if 1 / least <= low and high <= least and pair.understated is None:
            outcome = Outcome.SAME
        elif p_adjusted < statistics.ALPHA:
            if gain > 0 and speedup > least and pair.understated is not base:
                outcome = Outcome.BETTER
            elif gain < 0 and speedup < 1 / least and pair.understated is not own:
                outcome = Outcome.WORSE
        trials = len(own.trials), len(base.trials)
        needed = test.trials_needed if outcome is Outcome.UNSURE else None
        stricter = statistics.critical_t(
            test.freedom, len(pairs) * pair.chances
        ) - statistics.critical_t(test.freedom)
        threshold = max(math.exp(min(test.margin + stricter * test.error, _MAX_LOG)), least)
        evidence = low, high, test.p_value, p_adjusted, needed, threshold
        decisions.append(Decision(outcome, speedup, trials, T_TEST, *evidence))
    return decisions


class Judge:
    """Decides each pair once, so that no two outputs can disagree about it."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self._decided: dict[tuple[Repeats, Repeats, float], Decision] = {}

    def __call__(self, pairs: Iterable[Pair]) -> list[Decision]:
        """The decisions on these pairs. New ones allow for the number of pairs in this call."""
        pairs = list(pairs)
        distinct = {_key(pair): pair for pair in pairs}
        if distinct.keys() - self._decided.keys():
            decisions = decide(list(distinct.values()), self.options)
            for (own, base, shift), decision in zip(distinct, decisions, strict=True):
                self._decided.setdefault((own, base, shift), decision)
                self._decided.setdefault((base, own, -shift), decision.reversed())
        return [self._decided[_key(pair)] for pair in pairs]


def _key(pair: Pair) -> tuple[Repeats, Repeats, float]:
    return pair.own, pair.base, round(math.log(pair.scale), 9)
