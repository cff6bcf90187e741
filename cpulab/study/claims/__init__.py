"""A verdict on each of the study's claims.

Each topic's module has one public function for each claim, named after its id: it takes the
dataset and returns an `Outcome`. written.csv has the verdicts that need no data.
"""

from importlib import import_module
from pathlib import Path

import pandas as pd

from cpulab.data.dataset import Dataset
from cpulab.study import catalogue
from cpulab.study.claims.verdicts import USUAL_LIMITS, Check, Limits, limits_in_use, written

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
    computed = {
        name.replace("_", "-"): function
        for name, function in vars(module).items()
        if getattr(function, "__module__", None) == module.__name__ and not name.startswith("_")
    }
    rows = pd.read_csv(Path(__file__).with_name("written.csv")).query("topic == @topic")
    return computed | {
        row.id: lambda _, row=row: written(row.verdict, row.reason) for row in rows.itertuples()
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
