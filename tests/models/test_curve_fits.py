import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cpulab import models

CORES = np.array([1, 2, 4, 8, 16, 32, 64])


def usl(sigma, kappa):
    rate = 1000 * CORES / (1 + sigma * (CORES - 1) + kappa * CORES * (CORES - 1))
    return pd.DataFrame({"cores": CORES, "rate": rate})


@pytest.mark.parametrize(("sigma", "kappa"), [(0.05, 0.001), (0.05, 0), (0, 0.001), (0, 0)])
def test_scaling_recovers_its_parameters_and_lands_exactly_on_a_bound(sigma, kappa):
    fit = models.fit_scaling(usl(sigma, kappa), "rate")
    assert (fit.law, fit.rate, fit.sigma.value, fit.kappa.value) == ("usl", 1000, sigma, kappa)
    assert fit.peak_cores == (pytest.approx(np.sqrt((1 - sigma) / kappa)) if kappa else None)


def test_four_core_counts_support_only_amdahl():
    runs = usl(0.1, 0).head(4)
    assert models.fit_scaling(runs, "rate").law == "amdahl"
    with pytest.raises(models.TooLittleData, match="needs 5 core counts and has 4"):
        models.fit_scaling(pd.concat([runs, runs]), "rate", law="usl")


def test_smt_rows_stay_out_of_a_scaling_fit():
    pair = pd.DataFrame({"cores": [1], "threads": [2], "rate": [1400]})
    fit = models.fit_scaling(pd.concat([usl(0.1, 0).assign(threads=CORES), pair]), "rate")
    assert (fit.sigma.value, fit.left_out.reason.tolist()) == (0.1, ["more threads than cores"])
    assert fit.rows.efficiency.iloc[1] == pytest.approx(1 / 1.1)


@pytest.mark.parametrize("column", ["machine", "config", "benchmark"])
def test_two_series_are_not_fitted_as_one(column):
    runs = pd.concat([usl(0.1, 0), usl(0.3, 0)], keys=["a", "b"], names=[column]).reset_index(0)
    with pytest.raises(ValueError, match=column):
        models.fit_scaling(runs, "rate")


def test_a_peak_that_was_not_seen_is_called_so():
    assert "not an observation" in " ".join(models.fit_scaling(usl(0.01, 1e-4), "rate").notes)
    assert "not an observation" not in " ".join(models.fit_scaling(usl(0.01, 1e-2), "rate").notes)


def test_a_line_agrees_with_scipy_and_with_refitting():
    frame = pd.DataFrame({"x": [10, 12, 20, 22, 40], "y": [117, 135, 198, 219, 330]})
    fit, reference = models.fit_line(frame, "x", "y"), stats.linregress(frame.x, frame.y)
    reach = stats.t.ppf(0.975, 3) * reference.stderr
    assert fit.slope == pytest.approx(reference.slope + np.array([0, -reach, reach]))
    assert fit.r_squared == pytest.approx(reference.rvalue**2)
    refits = [np.polyfit(*frame.drop(i).T.to_numpy(), 1) for i in frame.index]
    misses = [np.polyval(line, x) - y for line, x, y in zip(refits, frame.x, frame.y, strict=True)]
    assert fit.loo == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_a_line_needs_two_different_x():
    with pytest.raises(models.TooLittleData, match="same x"):
        models.fit_line(pd.DataFrame({"x": [1] * 4, "y": [1, 2, 3, 4]}), "x", "y")
