"""The three models, on numbers small enough to check by hand."""

import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpulab
from cpulab import models

positive = st.floats(0.1, 100)


@given(ghz=positive, ipc=positive, time_s=positive)
def test_any_term_of_the_time_formula_follows_from_the_others(ghz, ipc, time_s):
    terms = {"ghz": ghz, "ipc": ipc, "time_s": time_s, "instructions": ghz * 1e9 * ipc * time_s}
    for name, value in terms.items():
        others = {other: v for other, v in terms.items() if other != name}
        assert models.solve_time(**others) == pytest.approx(value)


@pytest.mark.parametrize(
    ("terms", "message"),
    [({"ghz": 2, "ipc": 1}, "give three"), ({"ghz": 0, "ipc": 1, "time_s": 1}, "ghz must be")],
)
def test_solve_time_refuses_what_has_no_answer(terms, message):
    with pytest.raises(ValueError, match=message):
        models.solve_time(**terms)


@pytest.fixture
def machines():
    """k is 50, 100 and 200: a geometric mean of 100, and logs that deviate by ln 2."""
    return pd.DataFrame({"ghz": [1, 2, 4], "rt_ns": [10, 10, 10], "performance": [5, 20, 80]})


def test_k_is_a_geometric_mean_with_a_t_interval(machines):
    fit = models.fit_latency(machines)
    reach = 2 ** (4.302653 / math.sqrt(3))
    assert fit.k == pytest.approx((100, 100 / reach, 100 * reach))
    assert fit.rows.residual_pct.tolist() == pytest.approx([-50, 0, 100])


def test_loo_equals_really_leaving_each_row_out(machines):
    # Without one row, k is 100 × √2, 100 or 100 / √2: errors of 1.5 ln 2, 0 and 1.5 ln 2.
    assert models.fit_latency(machines).loo == pytest.approx(1.5 * math.log(2) * math.sqrt(2 / 3))


def test_a_prediction_says_when_it_extrapolates(machines):
    fit = models.fit_latency(machines)
    inside, outside = fit.predict(ghz=3, rt_ns=10), fit.predict(ghz=3, rt_ns=5)
    assert inside.value == pytest.approx(30) and inside.low < 30 < inside.high
    assert (inside.extrapolated, outside.extrapolated) == (False, True)
    with pytest.raises(ValueError, match="ghz, rt_ns"):
        fit.predict(ghz=3)


def test_a_fit_admits_that_a_baseline_is_as_good(machines):
    assert "no better than a simpler model (clock only)" in models.fit_latency(machines).notes[0]


def test_thin_data_is_refused_with_the_reason(machines):
    with pytest.raises(models.TooLittleData, match=r"needs 3 rows and has 2 .*no rt_ns"):
        models.fit_latency(machines.assign(rt_ns=[10, None, 10]))


def test_fit_time_lists_the_rows_that_counted_more_than_one_thread():
    runs = pd.DataFrame(
        {
            "elapsed_s": [10, 5, 4, 9, 9],
            "ghz": 2.0,
            "ipc": [1, 2, 2.5, 0.3, 0.3],
            "instructions": 20e9,
            "scope": ["command", "command", "process", "system", "command"],
            "busy_cpus": [1, 1, 1, 1, 8],
        }
    )
    fit = models.fit_time(runs)
    assert (fit.n, fit.k.value) == (3, pytest.approx(20))
    assert fit.left_out.reason.str.contains("system-wide").tolist() == [True, False]
    assert "identity" in fit.notes[0]
    assert "identity" not in " ".join(models.fit_time(runs.assign(ghz=2.5)).notes)


def test_fit_time_keeps_a_run_whose_load_is_not_known():
    runs = pd.DataFrame({"elapsed_s": [10, 5, 4], "ghz": 2.0, "ipc": [1, 2, 2.5]})
    assert models.fit_time(runs.assign(busy_cpus=pd.array([1, 1, None], "Float64"))).n == 3


def test_fit_time_fits_the_program_that_most_machines_ran_to_its_end():
    runs = pd.DataFrame(
        [("a", "nop", 99, None)] * 4
        + [(machine, "bc", 10, None) for machine in "abc"]
        + [("d", "bc", 1, "killed"), ("e", None, 5, None)],
        columns=["machine", "program", "elapsed_s", "failure"],
    )
    fit = models.fit_time(runs.assign(ghz=2.0, ipc=1.0))
    assert (fit.rows.machine.tolist(), fit.k.value) == (["a", "b", "c"], pytest.approx(20))
    assert len(fit.left_out) == 6


def test_the_studys_nop_loop_does_not_make_up_the_numbers_for_bc(study):
    with pytest.raises(models.TooLittleData, match="has 2"):
        models.fit_time(cpulab.metrics.perf(study))


def test_smt_factor_never_divides_unlike_runs():
    runs = pd.DataFrame({"machine": "a", "cores": 1, "threads": [1, 2] * 2, "rate": [4, 5, 40, 60]})
    runs["benchmark"] = ["primes", "primes", "aes", "aes"]
    with pytest.raises(ValueError, match="benchmark"):
        models.smt_factor(runs, "rate")
    assert models.smt_factor(runs, "rate", by="benchmark").factor.tolist() == [1.25, 1.5]


@pytest.mark.parametrize(("threads", "expected"), [(1, 80), (2, 104), (4, 120)])
def test_capacity_applies_the_assumed_smt_factor(threads, expected):
    assert models.capacity(2.5, 8, 4, threads) == pytest.approx(expected)


def test_capacity_assumes_nothing_about_smt8():
    with pytest.raises(ValueError, match="8 threads per core"):
        models.capacity(2.5, 8, 4, 8)
    assert models.capacity(2.5, 8, 4, 8, smt=2) == 160


def test_smt_factor_takes_medians_of_one_core_runs():
    runs = pd.DataFrame(
        [("a", 1, 1, rate) for rate in (99, 100, 500)]
        + [("a", 1, 2, 125), ("a", 2, 2, 200), ("a", 1, 4, 160), ("no-smt", 1, 1, 80)],
        columns=["machine", "cores", "threads", "rate"],
    )
    found = models.smt_factor(runs, "rate")[["machine", "threads", "factor", "assumed"]]
    assert found.to_numpy().tolist() == [["a", 2, 1.25, 1.3], ["a", 4, 1.6, 1.5]]


def test_one_ratio_has_no_interval():
    assert models.geometric_mean([2.0]) == pytest.approx((2, math.nan, math.nan), nan_ok=True)
