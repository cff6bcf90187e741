import math

import numpy as np
import pytest
from experiments import dataset, rows
from scipy import stats

from cpulab import compare
from cpulab.compare.statistics import holm, median_interval


@pytest.mark.parametrize(
    ("count", "low", "high", "confidence"),
    [(2, 1, 2, 0.5), (4, 1, 4, 0.875), (6, 1, 6, 0.96875), (10, 2, 9, 0.9785), (20, 6, 15, 0.9586)],
)
def test_the_interval_is_that_of_the_sign_test_tables(count, low, high, confidence):
    found = median_interval(np.arange(count, 0.0, -1))
    assert list(found.values()) == pytest.approx([low, high, confidence], abs=1e-4)


def test_one_run_has_no_interval():
    assert math.isnan(median_interval([3.0])["low"])


def test_holm_multiplies_the_smallest_p_by_the_number_of_tests():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def rival(old, new, **options):
    data = dataset(rows("old", 1, days=old), rows("new", 1, days=new))
    return compare.versus(data, **options).iloc[-1]


def test_one_trial_a_side_is_tested_on_the_assumed_noise():
    t = math.log(1.3) / (0.05 * math.sqrt(2))
    assert rival([100], [130]).p_value == pytest.approx(2 * stats.t.sf(t, 4))


def test_quiet_trials_are_drawn_toward_the_assumed_noise():
    t = math.log(1.1) / math.sqrt(0.05**2 / 2 * 2 / 3)
    assert rival([100] * 3, [110] * 3).p_value == pytest.approx(2 * stats.t.sf(t, 8))


def test_noisy_trials_keep_their_own_variance():
    old, new = [80, 100, 125], [120, 150, 187.5]
    t = stats.ttest_ind(np.log(new), np.log(old)).statistic
    assert rival(old, new).p_value == pytest.approx(2 * stats.t.sf(t, 8))


@pytest.mark.parametrize("new", [104, 107, 108, 109, 115])
def test_the_interval_excludes_one_just_where_the_test_rejects(new):
    row = rival([99, 100, 101], [new - 1, new, new + 1])
    assert (row.p_value < 0.05) == (row.ratio_low > 1) == (row.verdict == "better")


def test_the_trials_said_to_be_needed_do_settle_a_gap():
    needed = rival([100] * 2, [106] * 2).runs_needed
    assert rival([100] * needed, [106] * needed).verdict == "better"
