"""Each set-up against the baseline: ratios, and what the repeats support."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cpulab.compare import ordering, setups, statistics, wording
from cpulab.compare.statistics import ALPHA, Difference
from cpulab.results import Case, Choice, Repeats, Setup, Subject
from cpulab.results.groups import Cases

BASELINE, BETTER, WORSE = "baseline", "better", "worse"
UNCLEAR, TOO_FEW = "no clear difference", "too few runs"
UNLIKE, NO_BASELINE = "not comparable", "no baseline"
SAME, UNSURE = "same", "unsure"  # with BETTER and WORSE, the conclusions
MIN_EFFECT_PCT = 2.0

# A program that ends this soon, and so many times sooner than elsewhere, did not do its work.
_INSTANT_S, _TIMES_SOONER = 0.1, 100


class Test(NamedTuple):
    """One set of repeats against another."""

    difference: Difference
    by_file: bool  # each file's median was a value, and not each run
    sizes: tuple[int, int]
    better: str

    @property
    def verdict(self) -> str:
        if self.difference.method is None:
            return TOO_FEW if min(self.sizes) < 2 else UNCLEAR
        gain = self.difference.direction * (1 if self.better == "higher" else -1)
        return {1: BETTER, -1: WORSE, 0: UNCLEAR}[gain]

    @property
    def speedups(self) -> tuple[float, float]:
        """The ratio's interval, turned so that above 1 is better."""
        low, high = self.difference.ratio_low, self.difference.ratio_high
        return (low, high) if self.better == "higher" else (1 / high, 1 / low)

    @property
    def reason(self) -> str | None:
        """Why the verdict is neither better nor worse."""
        counts = f"{'files' if self.by_file else 'runs'}: {self.sizes[0]} against {self.sizes[1]}"
        needed = self.difference.runs_needed
        if self.verdict == TOO_FEW:
            return f"{counts}; {needed} of each are needed to test a difference"
        if self.verdict != UNCLEAR:
            return None
        if self.difference.method is None:
            return "a run with a result of zero cannot be tested"
        outlook = f"about {needed} of each would settle it"
        outlook = outlook if needed else "any difference is small beside the noise"
        return f"{counts}, p = {self.difference.p_value:.2f}; {outlook}"


@dataclass(eq=False)
class Standing:
    """One set-up's result of one kind, against the baseline's."""

    number: int  # of its kind, in the order of the comparison
    kind: Case
    choice: Choice
    headline: bool
    verdict: str = NO_BASELINE
    reason: str | None = None
    base: "Standing | None" = field(default=None, repr=False)
    test: Test | None = None
    p_adjusted: float = math.nan
    conclusion: str | None = None

    @property
    def repeats(self) -> Repeats:
        return self.choice.repeats

    @property
    def setup(self) -> Setup:
        return self.repeats.setup

    @property
    def ratio(self) -> float:
        return self.repeats.median / self.base.repeats.median if self.base else math.nan

    @property
    def speedup(self) -> float:
        return self.ratio if self.kind.work.better == "higher" else 1 / self.ratio


def test(own: Repeats, base: Repeats, scale: float = 1) -> Test:
    """Test `own`, times `scale`, against `base`.

    The runs of one file share that day's conditions. So where both have several, files are tested.
    """
    by_file = min(len(own.by_file), len(base.by_file)) > 1
    values, baseline = (one.by_file if by_file else one.values for one in (own, base))
    found = statistics.difference([scale * value for value in values], baseline)
    return Test(found, by_file, (len(values), len(baseline)), own.first.work.better)


def compare(
    kinds: Cases, order: Sequence[Setup], names: Mapping[str, str], baseline: str | None
) -> list[Standing]:
    """A standing for each kind of each set-up, with the baseline's first. See also `conclude`."""
    headlines = ordering.headlines(kinds)
    shared: dict[Setup, float] = defaultdict(float)
    for kind, row in kinds.items():
        for setup in row:
            # Lesser results only break a tie, or every block size of one test would count.
            shared[setup] += (len(row) - 1) * (1 if kind in headlines else 0.001)
    counts = {setup: shared[setup] for setup in order if setup in shared}
    bases = setups.choose_baseline(baseline, counts, names)
    rank = {setup: position for position, setup in enumerate(dict.fromkeys([*bases, *counts]))}
    of_baseline = [kind for kind, row in kinds.items() if any(base in row for base in bases)]
    tested = {kind.work.benchmark for kind in of_baseline}
    matched = {(kind.work.benchmark, setup) for kind in of_baseline for setup in kinds[kind]}

    standings = []
    for number, kind in enumerate(ordering.in_order(kinds), 1):
        row, benchmark = kinds[kind], kind.work.benchmark
        own = [
            Standing(number, kind, row[s], kind in headlines)
            for s in sorted(row, key=rank.__getitem__)
        ]
        # If nobody chose the baseline, the others need not go without one for a test that it lacks.
        stands_in = baseline is None and len(own) > 1 and benchmark not in tested
        base = own[0] if own[0].setup in bases or stands_in else None
        reason = None if base or kind.alone else wording.why_not_compared(kind, of_baseline)
        for one in own:
            if kind.alone:
                one.verdict, one.reason = UNLIKE, one.repeats.first.exclusion_reason
            elif base is None:
                is_extra = (benchmark, one.setup) in matched or benchmark not in tested
                one.verdict, one.reason = NO_BASELINE if is_extra else UNLIKE, reason
            else:
                _set_against(one, base)
        standings += own
    return standings


def conclude(standings: Sequence[Standing], family: Collection[Case], min_effect: float) -> None:
    """Say what each test means for a decision, given how many results were tested.

    The results of `family` are adjusted among themselves, and the rest among all. `min_effect` is
    the smallest difference that matters, in percent.
    """
    tested = [one for one in standings if one.test and one.test.difference.method]
    for group in (tested, [one for one in tested if one.kind in family]):
        p_values = [one.test.difference.sharpest_p for one in group if one.test]
        for one, adjusted in zip(group, statistics.holm(p_values), strict=True):
            one.p_adjusted = adjusted
    for one in standings:
        if one.test:
            one.conclusion = conclusion(one.test, one.speedup, one.p_adjusted, min_effect)


def conclusion(test: Test, speedup: float, p_value: float, min_effect: float) -> str:
    """BETTER or WORSE only if that is both sure and large enough; SAME if it is surely small."""
    least, (low, high) = 1 + min_effect / 100, test.speedups
    if 1 / least <= low and high <= least:
        return SAME
    is_large = speedup > least if test.verdict == BETTER else speedup < 1 / least
    return (
        test.verdict if test.verdict in (BETTER, WORSE) and is_large and p_value < ALPHA else UNSURE
    )


def _set_against(one: Standing, base: Standing) -> None:
    least, most = sorted((one.repeats.median, base.repeats.median))
    is_time = one.kind.work.subject is Subject.PROGRAM and one.kind.work.unit == "s"
    if least <= 0:
        one.verdict, one.reason = UNLIKE, "a median of zero has no ratio"
    elif one is base:
        one.verdict, one.base = BASELINE, base
    elif is_time and least < _INSTANT_S and most > max(_TIMES_SOONER * least, 1):
        one.verdict = UNLIKE
        one.reason = (
            f"it took {least:g} s on one and {most:g} s on the other, so it probably failed"
        )
    else:
        one.base, one.test = base, test(one.repeats, base.repeats)
        one.verdict, one.reason = one.test.verdict, one.test.reason
