"""What must survive a renewal of the notebooks. nbval checks that the stored tables are current."""

from io import StringIO

import pandas as pd
import pytest
from notebook_runs import stored_exhibits

# From an independent calculation: a table, a column, and its values.
COLUMNS = [
    ("databases-tpcc-amdahl", "σ", [0.0423, 0.0307, 0.0267, 0.0154, 0.0358, 0.00302]),
    ("databases-tpcc-usl", "λ", [13006, 10322, 7449, 4939, 6579, 4944]),
    ("databases-tpcc-usl", "σ", [0.0062, 0.0037, 0, 0, 0.0319, 0]),
    ("databases-tpcc-usl", "κ", [8.63e-4, 6.33e-4, 6.31e-4, 3.65e-4, 0.90e-4, 0.71e-4]),
    ("databases-tpcc-usl", "LOO", [0.080, 0.071, 0.053, 0.038, 0.015, 0.046]),
    ("databases-tpcc-usl", "LOO, linear", [0.466, 0.379, 0.354, 0.241, 0.390, 0.068]),
    ("databases-tpcc-usl", "LOO, Amdahl", [0.171, 0.143, 0.164, 0.135, 0.019, 0.055]),
    (
        "databases-point-select-amdahl",
        "σ",
        [0.0094, 0.0103, 0.0151, 0.0146, 0.0138, 0.0087, 0.0112, 0.0150, 0.00056],
    ),
    (
        "databases-instructions",
        "Instructions a query (thousands)",
        [85.1, 82.4, 75.7, 56.8, 75.1, 83.6, 131.4, 144.1, 309.0],
    ),
    ("time-fits", "k", [120.1, 111.3, 78.8, 101.4, 95.3, 107.6]),
    ("time-fits", "LOO", [0.071, 0.096, 0.574, 0.112, 0.133, 0.015]),
    (
        "rt-fits",
        "LOO",
        [0.465, 0.353, 0.171, 0.063, 0.104, 0.140, 0.583, 0.494, 0.475, 0.443, 0.443, 0.445],
    ),
    ("rt-sensitivity", "LOO", [0.104, 0.056, 0.111, 0.164, 1.309]),
    ("capacity-fits", "LOO", [0.567, 0.809, 0.662, 0.395, 0.739]),
    ("capacity-fits", "LOO, no width", [0.455, 0.849, 0.682, 0.386, 0.685]),
    ("contention-expected", "SMT factor", [1.04, 1.12, 1.62, 1.68, 1.74]),
    ("smt-published-factors", "2 threads: median", [1.38, 1.02, 1.45, 1.43, 1.00, 1.77, 1.25]),
    ("smt-published-factors", "4 threads: median", [1.48, 1.05, 1.92, 1.86, 0.71, 2.47, 0.93]),
]
ROWS = [
    ("latency-distance", "Intercept (ns)", [-1.9, 34.8, 73.1, 137.7]),
    ("latency-distance", "Slope (ns per unit of distance)", [10.38, 8.29, 3.81, 1.49]),
    ("latency-distance", "Slope, 95% interval from", [9.01, 7.17, 3.41, 1.19]),
    ("latency-distance", "R²", [0.998, 0.998, 0.967, 0.961]),
    ("smt-means", "all", [16, 1.454, 1.306, 1.619]),
    ("time-fits", "primes, clock in lscpu", [6, 101.4, 91.1, 112.9, 0.112, 0.246, 0.278, 0.172]),
]


def table(name):
    [csv] = stored_exhibits().query("kind == 'table' and name == @name").csv
    return pd.read_csv(StringIO(csv), index_col=0)


@pytest.mark.parametrize(("name", "column", "expected"), COLUMNS)
def test_a_column_matches_an_independent_calculation(name, column, expected):
    assert list(table(name)[column]) == pytest.approx(expected, rel=0.004)


@pytest.mark.parametrize(("name", "row", "expected"), ROWS)
def test_a_row_matches_an_independent_calculation(name, row, expected):
    assert list(table(name).loc[row]) == pytest.approx(expected, rel=0.004)


def test_the_fixed_answers_hold_on_the_public_servers():
    """They rest on data that is replaced from time to time."""
    latency, capacity = table("rt-at-scale"), table("capacity-at-scale")
    assert (latency.filter(like="with RT").to_numpy() > latency.filter(like="without")).all(
        axis=None
    )
    gain = capacity.rsub(capacity["cores"], axis=0).mean()
    assert gain["formula, estimated clock"] > max(0, 2 * gain["formula, labelled clock"])


def test_about_four_in_five_claims_that_can_be_checked_hold():
    verdicts = table("claims").verdict
    checked = verdicts[verdicts != "cannot be checked"]
    assert round(5 * (checked != "does not hold").mean()) == 4
