import pandas as pd
import pytest

from cpulab.study import latency
from cpulab.study.claims import latency as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY

TABLE = "lat-mem-rd-64m"


def test_the_lines_in_distance_match_an_independent_calculation(study):
    fits = latency.distance_fits(study)
    assert list(fits["machine"]) == ["hygon-5280", "kunpeng-920", *["phytium-ft2500"] * 2]
    assert list(fits["n"]) == [4, 4, 16, 8]
    assert list(fits["intercept"].round(1)) == [-1.9, 34.8, 73.1, 137.7]
    assert list(fits["slope"].round(2)) == [10.38, 8.29, 3.81, 1.49]
    assert list(fits["slope_low"].round(2)) == [9.01, 7.17, 3.41, 1.19]
    assert list(fits["slope_high"].round(2)) == [11.76, 9.42, 4.21, 1.79]
    assert list(fits["r_squared"].round(3)) == [0.998, 0.998, 0.967, 0.961]
    assert list(fits["largest_gap_pct"].round(1)) == [2.5, -15.7, -71.7, -71.7]


def test_two_nodes_get_no_fitted_line(study):
    assert len(latency.distance_lines(study, "sunway-3231")) == 1
    assert len(latency.distance_lines(study, "kunpeng-920")) == 2


def test_line_error_predicts_each_row_from_the_others():
    rows = pd.DataFrame({"distance": [10, 20, 30], "ns": [100.0, 200.0, 300.0]})
    assert latency.line_error(rows, "ns") == pytest.approx(0, abs=1e-9)
    # The other two rows predict 150, 175 and 300.
    rows["ns"] = [100.0, 200.0, 250.0]
    assert latency.line_error(rows, "ns") == pytest.approx(0.2680, abs=0.0001)


def test_route_means_leave_out_the_interleaved_host(study):
    hygon = latency.by_route(study).query("machine == 'hygon-7280'")
    assert list(hygon["mean"]) == pytest.approx([106.839, 165.399, 276.689], abs=0.001)


def test_both_curves_have_levelled_off_by_their_end(study):
    ends = latency.curve_ends(study)
    assert ends["latency_ns"].to_dict() == {0: 164.187, 15: 428.201}
    assert list(ends["growth_pct"].round(1)) == [2.6, 3.1]


def test_the_local_curve_shows_the_l2_that_lscpu_lists(study):
    l2 = latency.curve_levels(study).query("mem_node == 0 and level == 'L2'").iloc[0]
    assert 0.5 < l2["size_kib"] / l2["listed_kib"] < 2


def test_a_small_working_set_counts_as_memory_only_with_a_level_curve(study):
    sizes = latency.working_sets(study)
    assert list(sizes.loc["phytium-ft2500", ["times_l3", "is_memory"]]) == [1, True]
    assert list(sizes.index[~sizes["is_memory"]]) == ["intel-8269cy", "kunpeng-920"]


def test_latencies_in_proportion_to_distance_would_bear_out_both_claims(study, monkeypatch):
    checks = (claims.distance_is_latency, claims.latmem_matches_distance)
    assert [check(study).verdict for check in checks] == [FAILS, ROUGHLY]
    rows = latency.against_distance(study)
    ideal = rows.assign(latency_ns=rows["implied_ns"])[study.published[TABLE].columns]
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
