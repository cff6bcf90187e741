"""The published SMT series, against medians that were worked out apart from this code."""

import pandas as pd
import pytest

from cpulab.cloud import findings
from cpulab.files.bundled import bundled

GAINS = findings.published_smt_gains()


@pytest.mark.parametrize(
    ("which", "series", "two", "four"),
    [
        ("independent", 50, 1.38, 1.48),
        ("independent and doubt.isna()", 27, 1.45, 1.92),
        ("basis == 'rating'", 19, 1.70, 2.35),
        ("family == 'POWER9' and workload.str.contains('high conflict')", 8, 1.25, 0.93),
        ("workload.str.startswith('CASTEP')", 1, 0.55, 0.32),  # a time: lower is better
    ],
)
def test_median_gains(which, series, two, four):
    gains = GAINS.query(which).groupby("threads_per_core").gain
    assert gains.count()[[2, 4]].tolist() == [series, series]
    assert gains.median()[[2, 4]].tolist() == pytest.approx([two, four], abs=0.006)


def test_every_source_is_credited():
    folder = bundled("data/raw") / "smt"
    readme = (folder / "README.md").read_text(encoding="utf-8")
    assert set(GAINS.source_id) == set(pd.read_csv(folder / "sources.csv").source_id)
    assert all(f"| `{source}` |" in readme for source in GAINS.source_id)
