import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from cpulab.compare.statistics import RANK_TEST, T_TEST, centre, difference, holm


@pytest.mark.parametrize(
    ("count", "low", "high", "confidence"),
    [(2, 1, 2, 0.5), (4, 1, 4, 0.875), (6, 1, 6, 0.96875), (10, 2, 9, 0.9785), (20, 6, 15, 0.9586)],
)
def test_the_interval_is_that_of_the_sign_test_tables(count, low, high, confidence):
    found = centre(np.arange(count, 0.0, -1))
    assert found == pytest.approx(((count + 1) / 2, low, high, confidence), abs=1e-4)


def test_one_run_has_no_interval():
    assert math.isnan(centre(np.array([3.0])).low)


@pytest.mark.parametrize("there", [1, 60])
def test_a_single_run_cannot_be_tested(there):
    found = difference([1000.0], 1.0 + np.arange(there))
    assert math.isnan(found.p_value)
    assert found.runs_needed == 3


def test_three_runs_get_a_t_test_on_logarithms():
    ours, theirs = [226.0, 228, 224], [100.0, 101, 99]
    found = difference(ours, theirs)
    welch = stats.ttest_ind(np.log(ours), np.log(theirs), equal_var=False)
    assert (found.method, found.direction) == (T_TEST, 1)
    assert found[:3] == pytest.approx((welch.pvalue, *np.exp(welch.confidence_interval())))


def test_equal_readings_on_a_coarse_scale_are_not_free_of_noise():
    assert difference([1.001, 1.001], [1.0, 1.0]).p_value > 0.05


def test_holm_multiplies_the_smallest_p_by_the_number_of_tests():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_four_runs_a_side_settle_a_clean_gap():
    found = difference(np.array([20.0, 21, 22, 24]), np.array([10.0, 11, 12, 13]))
    assert found[:3] == pytest.approx((2 / 70, 20 / 13, 24 / 10))
    assert (found.runs_needed, found.method) == (None, RANK_TEST)


def test_overlapping_runs_say_how_many_would_settle_it():
    # 12 of the 16 pairs are won: (1.96 + 0.84)² / (6 × 0.25²) is 20.9.
    found = difference(np.array([11.0, 13, 16, 17]), np.array([9.0, 10, 14, 15]))
    assert found.p_value > 0.05
    assert found.runs_needed == 21
    assert found.ratio_low < 1 < found.ratio_high


def test_identical_runs_do_not_differ():
    assert difference(np.full(6, 2.0), np.full(6, 2.0)).p_value == 1


@given(st.lists(st.integers(1, 10**6), min_size=4, max_size=16, unique=True))
@example([1, 4, 3, 10, 2, 9, 8, 20, 19, 4002, 6, 7, 5, 18, 17, 30])
def test_the_ratios_interval_excludes_one_only_where_the_test_rejects(numbers):
    values = np.array(numbers, float)
    found = difference(values[::2], values[1::2])
    assert (found.p_value < 0.05) == (not found.ratio_low <= 1 <= found.ratio_high)
