import copy
import math

import pytest
from notebook_runs import run

from cpulab.study import catalogue, claims
from cpulab.study.claims import verdicts
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY, UNCHECKED


@pytest.fixture(scope="module")
def checked():
    return run("13")["checked"]


def test_every_claim_has_one_verdict_and_a_reason(checked):
    assert sorted(checked.id) == sorted(catalogue.claims().index)
    assert set(checked.verdict) == set(verdicts.VERDICTS)
    assert checked.recomputed.str.len().min() > 5
    assert not checked.recomputed.str.contains(r"\bnan\b|<NA>|np\.").any()


def test_the_findings_that_a_reader_must_not_miss(checked):
    verdict = checked.set_index("id").verdict
    fallen = ["stream-latency-is-rt", "stream-add-bandwidth", "bc-ipc-hygon", "bc-ipc-ft2500"]
    assert set(verdict[[*fallen, "clock-labels", "hygon-smt-negligible"]]) == {FAILS}
    assert verdict["hygon-smt-prime"] == HOLDS


def test_changed_data_changes_a_verdict(study):
    altered = copy.copy(study)
    primes = study.published["prime-time"]
    faster_pairs = primes.assign(time_s=primes.time_s / primes.threads)
    altered.published = study.published | {"prime-time": faster_pairs}
    assert claims.checks("models")["hygon-smt-prime"](altered).verdict == FAILS


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        (verdicts.number(100, 105), HOLDS),
        (verdicts.number(100, 105.1), ROUGHLY),
        (verdicts.number(100, 100, 79), FAILS),
        (verdicts.number((5, math.inf), 50), HOLDS),
        (verdicts.number((5, math.inf), 4.9), HOLDS),
        (verdicts.number((5, 6), 7), ROUGHLY),
        (verdicts.number(100, math.nan), UNCHECKED),
        (verdicts.percent_change(10, 13), HOLDS),
        (verdicts.percent_change(10, 20), ROUGHLY),
        (verdicts.percent_change(10, -1), FAILS),
        (verdicts.formula(0.2), ROUGHLY),
        (verdicts.formula(0.21), FAILS),
        (verdicts.ordering([True, True]), HOLDS),
        (verdicts.ordering([True, False]), ROUGHLY),
        (verdicts.ordering([True, False, False]), FAILS),
        (verdicts.ordering([]), UNCHECKED),
        (verdicts.worst(HOLDS, FAILS, ROUGHLY), FAILS),
    ],
)
def test_the_tolerance_rule(verdict, expected):
    assert verdict == expected
