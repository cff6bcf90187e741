import pytest

from cpulab.study import single_core
from cpulab.study.claims import single_core as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY


def test_smt_gains_pair_the_runs_of_one_machine_and_os(study):
    pairs = single_core.prime_pairs(study)
    gains = [1.729, 1.750, 1.473, 1.035, 1.041, 1.023]
    assert list(pairs["smt_gain"]) == pytest.approx(gains, abs=0.001)
    assert list(pairs["os"].dropna()) == ["CentOS", "Kylin"]


def test_only_the_8269cy_has_logged_prime_times(study):
    logged = single_core.prime_times(study).dropna(subset="logged_s")
    assert set(logged["machine"]) == {"intel-8269cy"}
    assert list(logged["logged_s"]) == [83.2642, 48.5571]


def test_system_wide_bc_runs_give_busy_cpus_and_no_clock(study):
    runs = single_core.bc_runs(study).set_index("machine")
    wide = runs[runs["scope"] == "system"]
    busy = {"hygon-5280": 4.75, "phytium-ft2500": 7.35}
    assert wide["busy_cpus"].to_dict() == pytest.approx(busy, abs=0.01)
    assert wide["ghz"].isna().all()
    assert runs.loc["intel-8269cy", "ghz"] == pytest.approx(3.151, abs=0.001)


def test_the_pi_time_stays_with_the_xeon_that_ran_it(study):
    runs = single_core.bc_runs(study).set_index("machine")
    assert runs["pi_s"].filter(like="intel").dropna().to_dict() == {"intel-8163": 22.979}


def test_openssl_speedups_are_over_one_process_at_the_same_block_size(study):
    rows = single_core.openssl(study).query("config == 'all-cpus' and block_bytes == 1024")
    assert list(rows["speedup"]) == pytest.approx([52.96, 35.94, 96.11], abs=0.01)


def test_unixbench_whole_machine_is_four_copies_times_cpus(study):
    rows = single_core.unixbench(study).query("scope == 'whole-machine'")
    assert list(rows["recomputed_pct"]) == pytest.approx([100, 98.2, 160.2, 98.3, 13.8], abs=0.05)


def test_hidden_points_of_a_digitised_curve_are_gaps(study):
    curves = single_core.desktop_curves(study)
    assert curves["latency_cycles"].count() == len(study.published["loongson-lat-mem-rd"])
    assert (
        curves.query("machine == 'loongson-3a5000' and size_mib == 10")["latency_cycles"]
        .isna()
        .item()
    )


@pytest.mark.parametrize(
    ("claim", "table", "change", "verdict"),
    [
        (claims.amd_best_single_core, "prime-time", {"time_s": {59: 80}}, FAILS),
        (claims.hygon_beats_8163_prime, "prime-time", {"time_s": {105: 70}}, FAILS),
        (claims.hygon_beats_e5, "prime-time", {"time_s": {87: 60}}, ROUGHLY),
        (claims.arm_prime, "prime-events", {"events": {21626: 9000}}, ROUGHLY),
        (claims.bc_table, "bc-power", {"ipc": {2.19: 2.5}}, ROUGHLY),
        (claims.unixbench_ratios, "unixbench", {"index": {1586: 1000}}, FAILS),
        (claims.unixbench_whole_machine, "unixbench", {"logical_cpus": {96: 48}}, FAILS),
    ],
)
def test_changed_data_changes_the_verdict(study, monkeypatch, claim, table, change, verdict):
    assert claim(study).verdict == HOLDS
    monkeypatch.setitem(study.published, table, study.published[table].replace(change))
    assert claim(study).verdict == verdict
