"""How often the rule for outliers names a healthy machine, and how often it finds a slow one."""

from collections.abc import Callable

import numpy as np
from tabulate import tabulate

from cpulab.compare.outliers import stands_apart

Noise = Callable[[np.random.Generator, tuple[int, ...]], np.ndarray]

NOISES: dict[str, Noise] = {
    "normal, 1%": lambda chance, shape: chance.normal(0, 0.01, shape),
    "normal, 3%": lambda chance, shape: chance.normal(0, 0.03, shape),
    "normal, 5%": lambda chance, shape: chance.normal(0, 0.05, shape),
    "exponential slowdown, 1%": lambda chance, shape: -chance.exponential(0.01, shape),
    "exponential slowdown, 2%": lambda chance, shape: -chance.exponential(0.02, shape),
    "gamma slowdown, 3%": lambda chance, shape: -chance.gamma(4, 0.015, shape),
    "Student's t (4), 1%": lambda chance, shape: chance.standard_t(4, shape) * 0.007,
}
# Machines, results of each, and runs of each result.
FLEETS = [(100, 1, 1), (100, 10, 1), (100, 10, 3), (10, 1, 1)]
BETWEEN_MACHINES = 0.005


def rates(noise: Noise, machines: int, results: int, runs: int, fleets: int) -> tuple[float, float]:
    """The share of healthy fleets with anyone named, and of others with just the slow two named."""
    chance = np.random.default_rng(0)
    false_alarms = found = 0
    slow = np.arange(machines) < 2
    for _ in range(fleets):
        own = chance.normal(0, BETWEEN_MACHINES, machines)
        healthy = np.exp(own + np.median(noise(chance, (results, machines, runs)), axis=2))
        named = [
            np.any([stands_apart(medians, healthy.size) for medians in fleet], axis=0)
            for fleet in (healthy, healthy * np.where(slow, 0.8, 1))
        ]
        false_alarms += named[0].any()
        found += (named[1] == slow).all()
    return false_alarms / fleets, found / fleets


def error_rates(scale: float) -> None:
    fleets = max(round(500 * scale), 1)
    rows = [
        [name, *("{:.1%} / {:.0%}".format(*rates(noise, *shape, fleets)) for shape in FLEETS)]
        for name, noise in NOISES.items()
    ]
    headings = [" × ".join(map(str, shape)) for shape in FLEETS]
    print("Outliers: false alarms / slow pair found, for machines × results × runs\n")
    print(tabulate(rows, ["noise of a run", *headings], tablefmt="github"), end="\n\n")
