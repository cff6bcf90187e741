"""How often cpulab tells simulated equal machines apart, and how often it finds a 10% gap.

The runs are made up, with a fixed seed. They go through the same test and the same adjustment as
those of a report.
"""

import argparse
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
from cpulab.compare.standings import BETTER, MIN_EFFECT_PCT, WORSE, Standing
from tabulate import tabulate

from cpulab.compare import standings
from cpulab.results import Choice, Repeats

RESULTS = 20  # in one report
GAP = 1.10

Noise = Callable[[np.random.Generator, tuple[int, int]], np.ndarray]
_WORK = SimpleNamespace(better="higher")


def even(chance: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """2% either way."""
    return chance.normal(0, 0.02, shape)


def skewed(chance: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Runs are only ever slowed: by 2% on average, and one in twenty by a fifth more."""
    return -chance.exponential(0.02, shape) - 0.2 * (chance.random(shape) < 0.05)


def by_sitting(chance: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """3% between files, and 1% within one."""
    return chance.normal(0, 0.03, (shape[0], 1)) + chance.normal(0, 0.01, shape)


class Case(NamedTuple):
    noise: Noise
    files: int
    runs: int  # in each file


CASES = [
    *(Case(noise, 1, runs) for noise in (even, skewed) for runs in (2, 3, 6)),
    *(Case(by_sitting, files, 3) for files in (1, 2, 3, 6)),
]


def repeats(case: Case, chance: np.random.Generator, speed: float) -> Repeats:
    values = speed * np.exp(case.noise(chance, (case.files, case.runs)))
    return Repeats(
        [
            SimpleNamespace(value=value, work=_WORK, trial=SimpleNamespace(source=file))
            for file, own in enumerate(values.tolist())
            for value in own
        ]
    )


def result(case: Case, chance: np.random.Generator, gap: float) -> Standing:
    """One result of the second machine, against the baseline's."""
    kind = SimpleNamespace(work=_WORK)
    base, one = (
        Standing(0, kind, Choice(repeats(case, chance, speed), [], 0), True) for speed in (1, gap)
    )
    one.base, one.test = base, standings.test(one.repeats, base.repeats)
    return one


def conclusions(report: list[Standing]) -> list[str | None]:
    standings.conclude(report, [], MIN_EFFECT_PCT)
    return [one.conclusion for one in report]


def measure(case: Case, reports: int) -> list[object]:
    chance = np.random.default_rng(1)
    false_verdicts = false_reports = found_alone = found_among = 0
    for _ in range(reports):
        equal = [result(case, chance, 1) for _ in range(RESULTS)]
        false_verdicts += sum(one.test.verdict in (BETTER, WORSE) for one in equal)
        false_reports += bool({BETTER, WORSE} & set(conclusions(equal)))
        faster = result(case, chance, GAP)
        found_alone += conclusions([faster]) == [BETTER]
        found_among += conclusions([faster, *equal[1:]])[0] == BETTER
    counts = false_verdicts / RESULTS, false_reports, found_alone, found_among
    return [case.noise.__name__, case.files, case.runs, *(f"{n / reports:.1%}" for n in counts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1000, help="simulated, for each row")
    reports = parser.parse_args().reports
    headings = ["noise", "files", "runs a file", "false verdict, one result"]
    headings += [f"any false conclusion in {RESULTS}", "10% gap found", f"among {RESULTS}"]
    print(tabulate([measure(case, reports) for case in CASES], headings, "github"))


if __name__ == "__main__":
    main()
