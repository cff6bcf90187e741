"""How often cpulab tells made-up machines apart, and how often it splits a series of repeats.

The runs have a fixed seed, and go through the same `decide` and `pool` as those of a report.
"""

import argparse
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

import numpy as np
from tabulate import tabulate

from cpulab.compare.decision import Pair, decide
from cpulab.compare.options import Options
from cpulab.compare.pooling import pool
from cpulab.results import Repeats, Result, Setup, Subject, Trial, Work

WORK = Work("api", "req/s", Subject.PROGRAM)
CHANCE = np.random.default_rng(0)

# Trials a side, runs in each, noise between trials, results, the true ratio of one, and the aim.
VERDICTS = [
    *((n, 3, noise, 1, 1, "at most 5%") for n in (1, 2, 3, 6) for noise in (0.03, 0.05)),
    (3, 3, 0.05, 20, 1, "at most 5%"),
    (3, 3, 0.08, 1, 1, "at most 7%"),
    (1, 3, 0.03, 1, 1.3, "90% or more"),
    (1, 1, 0.05, 1, 2, "all"),
    (3, 3, 0.03, 1, 1.1, "69% or more"),
    (3, 3, 0.05, 20, 0.7, "95% or more"),
]
# Trials, runs in each, noise between trials and within one, the later trials' ratio, and dates.
SPLITS = [
    *((n, 3, noise, 0.01, 1, True) for n in (4, 12, 60) for noise in (0.01, 0.05)),
    *((12, 3, 0.15, 0.01, 1, is_dated) for is_dated in (True, False)),
    *((n, 3, 0.1, 0.01, 1, False) for n in (2, 3, 6)),
    *((1, runs, 0, 0.2, 1, False) for runs in (3, 6)),
    (12, 3, 0.01, 0.01, 0.93, True),
    (6, 3, 0.03, 0.01, 2, False),
]


def results(levels: np.ndarray, runs: int, within: float, is_dated: bool = False) -> list[Result]:
    """A log for each level."""
    found = []
    for day, level in enumerate(levels):
        date = datetime(2026, 1, 1) + timedelta(day) if is_dated else None
        trial = Trial(Setup("db", None), f"{day}.log", date=date)
        for run, value in enumerate(level * np.exp(CHANCE.normal(0, within, runs))):
            found.append(Result(None, float(value), WORK, run=run, line=run, trial=trial))
    return found


def is_told_apart(trials: int, runs: int, noise: float, count: int, ratio: float) -> bool:
    """Whether the one true gap is found; if there is none, whether any result gets a verdict."""

    def side(level: float) -> Repeats:
        levels = level * np.exp(CHANCE.normal(0, noise, trials))
        return Repeats(results(levels, runs, 0.01 if runs > 1 else 0))

    pairs = [Pair(side(level), side(1)) for level in (ratio, *[1] * (count - 1))]
    firm = [decision.is_firm for decision in decide(pairs, Options())]
    return any(firm) if ratio == 1 else firm[0]


def is_split(
    trials: int, runs: int, noise: float, within: float, ratio: float, is_dated: bool
) -> bool:
    later = np.arange(trials) >= 0.55 * trials
    levels = np.where(later, ratio, 1) * np.exp(CHANCE.normal(0, noise, trials))
    pooled = pool(results(levels, runs, within, is_dated), Options())
    return bool(pooled.steps or pooled.levels)


def share(happens: Callable[[], bool], times: int) -> str:
    return f"{np.mean([happens() for _ in range(times)]):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=2000, help="simulations for each row")
    times = parser.parse_args().times

    rows = [
        (
            *row[:2],
            f"{row[2]:.0%}",
            *row[3:5],
            share(partial(is_told_apart, *row[:5]), times),
            row[5],
        )
        for row in VERDICTS
    ]
    headings = ["trials a side", "runs", "noise", "results", "true ratio", "verdicts", "aim"]
    print(tabulate(rows, headings, tablefmt="github"), end="\n\n")

    rows = [
        (
            *row[:2],
            f"{row[2]:.0%}",
            f"{row[3]:.0%}",
            *row[4:],
            share(partial(is_split, *row), times),
        )
        for row in SPLITS
    ]
    headings = ["trials", "runs", "noise between", "within", "true step", "dated", "split"]
    print(tabulate(rows, headings, tablefmt="github"))


if __name__ == "__main__":
    main()
