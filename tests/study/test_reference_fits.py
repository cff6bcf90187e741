"""The three models on the study, against figures from an independent calculation."""

import pytest

from cpulab import models
from cpulab.study import capacity, response, timing


def close(*expected):
    return pytest.approx(expected, rel=0.002, abs=0.0006)


def test_the_labelled_clock_misses_only_the_xeon(study):
    errors = timing.label_errors(study).set_index("machine").error_pct.round(1).to_dict()
    assert errors == {
        "intel-8269cy": 26.1,
        "kunpeng-920": -0.2,
        "yitian-710": -0.1,
        "phytium-ft2500": -0.1,
    }


@pytest.mark.parametrize(
    ("clock", "expected"),
    [("measured_ghz", (120.1, 103.8, 139.0, 0.072)), ("label_ghz", (111.3, 91.8, 134.9, 0.095))],
)
def test_bc(study, clock, expected):
    # The reference took IPC as perf prints it, to two decimals; the notebook divides the counts.
    fit = models.fit_time(timing.counted_runs(study, "bc-power").round({"ipc": 2}), ghz=clock)
    assert (*fit.k, fit.loo) == close(*expected)
    assert set(fit.left_out.machine) == {"hygon-5280", "phytium-ft2500"}


def test_bc_with_the_system_wide_rows_loses_to_a_constant(study):
    fit = models.fit_time(study.published["bc-power"], time="time_s", ghz="nominal_ghz")
    assert (fit.k.value, fit.loo, fit.baselines["constant"]) == close(78.8, 0.574, 0.396)


def test_primes(study):
    runs = timing.prime_runs(study)
    label, observed = (models.fit_time(runs, time="time_s", ghz=c) for c in response.CLOCKS)
    assert (*label.k, label.loo) == close(95.3, 83.9, 108.2, 0.133)
    assert (*observed.k, observed.loo) == close(101.4, 91.1, 112.9, 0.112)
    assert tuple(observed.baselines.values()) == close(0.246, 0.278, 0.172)


@pytest.mark.parametrize(
    ("rt", "k", "loo_label", "loo_observed", "loo_no_clock"),
    [
        ("stream_min", 7815, 0.465, 0.353, 0.532),
        ("stream_max", 16408, 0.104, 0.140, 0.102),
        ("stream_mid", 12276, 0.171, 0.063, 0.222),
        ("latency_local", 4.96e5, 0.583, 0.494, 0.636),
        ("latency_mean", 8.11e5, 0.475, 0.443, 0.461),
        ("latency_max", 1.078e6, 0.443, 0.445, 0.396),
    ],
)
def test_clock_over_rt(study, rt, k, loo_label, loo_observed, loo_no_clock):
    machines = response.one_core(study)
    label, observed = (models.fit_latency(machines, ghz=c, rt=rt) for c in response.CLOCKS)
    found = (label.k.value, label.loo, observed.loo, label.baselines["1/RT only"])
    assert found == close(k, loo_label, loo_observed, loo_no_clock)


def test_the_reference_fit_and_its_sensitivity(study):
    fit = response.reference_fit(response.one_core(study))
    assert (fit.k.low, fit.k.high, fit.prediction_factor) == close(14207, 18949, 1.38)
    assert tuple(response.sensitivity(study).LOO[:5]) == close(0.104, 0.056, 0.111, 0.185, 0.164)


def test_capacity_on_paper(study):
    assert (capacity.paper_ratio(study), capacity.paper_ratio(study, 4)) == close(1.368, 2.051)


def test_capacity_against_measurements(study):
    narrow, wide = (rows for _, rows in capacity.every_fit(study).groupby("intel_width"))
    assert tuple(narrow.LOO) == close(0.567, 0.809, 0.662, 0.395, 0.739)
    assert tuple(wide.LOO) == close(0.673, 0.681, 0.504, 0.185, 0.910)
    assert tuple(narrow["LOO, no width"]) == close(0.455, 0.849, 0.682, 0.386, 0.685)
    assert tuple(narrow.iloc[0][["k", "LOO, cores only"]]) == close(8348, 0.300)


def test_smt_factors(study):
    pairs = capacity.smt_pairs(study)
    assert (len(pairs), *models.geometric_mean(pairs.factor)) == close(16, 1.454, 1.306, 1.619)
    hygon = pairs.query("machine == 'hygon-7280' and variant.isna()")
    assert tuple(hygon.factor) == close(1.041, 1.618, 1.680)
