"""A verdict on each of the study's claims.

Each topic's module has one public function for each claim, named after its id: it takes the
dataset and returns a `Finding`.
"""

import inspect
from importlib import import_module

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import catalogue
from cpulab.study.claims.verdicts import USUAL_LIMITS, Check, Limits, limits_in_use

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


def checks(topic: str) -> dict[str, Check]:
    """A topic's checks by claim id, in the order they are written."""
    module = import_module(f"{__name__}.{topic}")
    return {
        name.replace("_", "-"): function
        for name, function in vars(module).items()
        if inspect.isfunction(function)
        and function.__module__ == module.__name__
        and not name.startswith("_")
    }


def check(data: Dataset, *topics: str, limits: Limits = USUAL_LIMITS) -> pd.DataFrame:
    """A row for each claim of these topics, or of all."""
    claims = catalogue.claims()
    before = limits_in_use.set(limits)
    try:
        rows = [
            {"id": name, "topic": TOPICS[topic], **claims.loc[name], **function(data)._asdict()}
            for topic in topics or TOPICS
            for name, function in checks(topic).items()
        ]
    finally:
        limits_in_use.reset(before)
    columns = ["id", "claim", "stated", "recomputed", "verdict", "basis", "topic", "article"]
    return pd.DataFrame(rows, columns=columns)
