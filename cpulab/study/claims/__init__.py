"""A verdict on each of the study's claims.

A topic's module has a generator for each experiment: it takes the dataset, and yields the claims
that rest on that experiment. written.csv has the verdicts that need no data.
"""

from collections.abc import Callable
from importlib import import_module
from inspect import isgeneratorfunction
from pathlib import Path

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import catalogue
from cpulab.study.claims.verdicts import Claim, Claims, Limits

TOPICS = {
    "machines": "The machines",
    "single_core": "Single-core speed",
    "bandwidth": "Memory bandwidth",
    "latency": "Memory latency",
    "counters": "Hardware counters",
    "databases": "Databases",
    "placement": "NUMA placement",
    "contention": "Hygon contention",
    "models": "The three models",
}


def experiments(topic: str) -> list[Callable[[Dataset], Claims]]:
    """The generators of a topic's module, in the order they are written."""
    return list(filter(isgeneratorfunction, vars(import_module(f"{__name__}.{topic}")).values()))


def check(data: Dataset, limits: Limits) -> pd.DataFrame:
    """A row for each claim: its verdict and what was recomputed, beside its row of claims.csv."""
    written, rows = pd.read_csv(Path(__file__).with_name("written.csv")), []
    for topic, title in TOPICS.items():
        claims = [claim for experiment in experiments(topic) for claim in experiment(data)]
        for row in written[written["topic"] == topic].itertuples():
            claims.append(Claim(row.id, written=row.verdict).because(row.reason))
        for claim in claims:
            basis = "written" if claim.written else "computed"
            rows.append((claim.id, claim.recomputed, claim.verdict(limits), basis, title))
    columns = ["id", "recomputed", "verdict", "basis", "topic"]
    return pd.DataFrame(rows, columns=columns).join(catalogue.CLAIMS, on="id")
