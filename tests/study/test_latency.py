import pandas as pd
import pytest

from cpulab.study import latency
from cpulab.study.claims import latency as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY

TABLE = "lat-mem-rd-64m"


def test_line_error_predicts_each_row_from_the_others():
    rows = pd.DataFrame({"distance": [10, 20, 30], "ns": [100.0, 200.0, 300.0]})
    assert latency.line_error(rows, "ns") == pytest.approx(0, abs=1e-9)
    # The other two rows predict 150, 175 and 300.
    rows["ns"] = [100.0, 200.0, 250.0]
    assert latency.line_error(rows, "ns") == pytest.approx(0.2680, abs=0.0001)


def test_route_means_leave_out_the_interleaved_host(study):
    hygon = latency.by_route(study).loc["hygon-7280"]
    assert sorted(hygon) == pytest.approx([106.839, 165.399, 276.689], abs=0.001)


def test_latencies_in_proportion_to_distance_would_bear_out_both_claims(study, monkeypatch):
    checks = (claims.distance_is_latency, claims.latmem_matches_distance)
    assert [check(study).verdict for check in checks] == [FAILS, ROUGHLY]
    rows = latency.by_node(study).dropna(subset="distance")
    ideal = rows.assign(latency_ns=10.0 * rows["distance"])[study.published[TABLE].columns]
    monkeypatch.setitem(study.published, TABLE, ideal)
    assert [check(study).verdict for check in checks] == [HOLDS, HOLDS]


@pytest.mark.parametrize(
    ("claim", "change", "before", "after"),
    [
        (claims.ft2500_5x_intel, {93.107: 50.0}, ROUGHLY, HOLDS),
        (claims.hygon_cross_die, {135.337: 200.0}, HOLDS, FAILS),
    ],
)
def test_a_changed_latency_changes_the_verdict(study, monkeypatch, claim, change, before, after):
    assert claim(study).verdict == before
    altered = study.published[TABLE].replace({"latency_ns": change})
    monkeypatch.setitem(study.published, TABLE, altered)
    assert claim(study).verdict == after
