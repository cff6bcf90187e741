"""The single-core notebook's fixed sentences and settings, and the claims on the same tests."""

import pytest
from notebook_runs import run

from cpulab.study.claims import single_core as claims
from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY


def test_epyc_has_the_fastest_x86_thread_and_only_intel_gains_from_a_second():
    nb = run("03")
    assert "only Intel gains from a second" in nb.shown["single-core-primes"].title
    pairs = nb["pairs"]
    assert pairs.machine[pairs.time_s.idxmin()] == "amd-7h12"
    gains = [1.729, 1.750, 1.473, 1.035, 1.041, 1.023]
    assert list(pairs.smt_gain) == pytest.approx(gains, abs=0.001)


def test_the_lead_of_the_8269cy_matches_its_clock():
    nb = run("03")
    assert nb.says("So its lead is probably *turbo*")
    assert (nb["fast"].ipc, nb["fast"].nominal_ghz) == (nb["slow"].ipc, nb["slow"].nominal_ghz)
    assert nb["lead"] == pytest.approx(nb["clock_ratio"], rel=0.02)


def test_two_prime_times_have_a_log_and_the_table_drops_their_fractions():
    nb = run("03")
    assert nb.says("Two of the times have a log. The published table drops their fractions")
    assert nb["checked"][["time_s", "total_time_s"]].to_numpy().tolist() == [
        [83, 83.2642],
        [48, 48.5571],
    ]


def test_the_arm_cores_are_two_to_four_times_as_fast_on_primes():
    nb = run("03")
    assert nb.says("two to four times as fast as x86 on primes")
    assert 2 < nb["least"] < nb["most"] < 4


def test_on_bc_yitian_leads_intel_follows_and_the_ft2500_is_last():
    nb = run("03")
    assert nb.says("the Yitian 710 leads and Intel follows, while the FT2500, second on primes")
    assert list(nb["ranked"].machine.iloc[[0, 1, -1]]) == [
        "yitian-710",
        "intel-8269cy",
        "phytium-ft2500",
    ]
    assert nb["events"].nlargest(2, "events").machine.iloc[1] == "phytium-ft2500"
    assert nb["bc"].pi_s.filter(like="intel").dropna().to_dict() == {"intel-8163": 22.979}


def test_the_bc_table_copies_its_logs_and_two_logs_counted_the_whole_machine():
    nb = run("03")
    assert "The table copies its logs faithfully" in nb.text
    bc = nb["bc"]
    assert (bc.logged_s / bc.time_s).dropna().round(6).tolist() == [1] * 4
    assert (bc.logged_ipc.round(2) - bc.ipc).dropna().tolist() == [0] * 5
    assert nb["busy"].to_dict() == pytest.approx(
        {"hygon-5280": 4.75, "phytium-ft2500": 7.35}, abs=0.01
    )


def test_kunpeng_leads_on_aes_and_a_machine_gives_one_rate_for_each_physical_core():
    nb = run("03")
    assert nb.says("Kunpeng leads on AES")
    assert nb.says("about one process's rate for each *physical* core")
    assert set(nb["rate"].idxmax()) == {"kunpeng-920"}
    assert list(nb["whole"].speedup) == pytest.approx([52.96, 35.94, 96.11], abs=0.01)
    assert nb["whole"].per_core.between(0.85, 1.15).all()
    assert nb["aes"].value.eq(nb["aes"].kb_per_s).sum() == 45


def test_unixbench_whole_machine_is_four_copies_times_cpus():
    nb = run("03")
    assert nb.says("the 4-copy score times the number of logical CPUs")
    published = nb["unix"].set_index(["machine", "scope"]).relative_to_intel_pct
    assert nb["percent"].round().stack().to_dict() == published.to_dict()


def test_loongson_divides_integers_fastest_and_floats_slowest():
    nb = run("03")
    assert nb.says(
        "Loongson divides integers fastest of the three, and floating-point numbers slowest"
    )
    divisions = nb["operations"].query("operation == 'div'")
    ranks = divisions.groupby("data_type").latency_ns.rank()
    assert list(ranks[divisions.machine == "loongson-3a5000"]) == [1, 1, 3, 3]


def test_hidden_points_of_a_digitised_curve_are_gaps():
    nb = run("03")
    assert nb["with_gaps"].latency_cycles.count() == len(nb["points"]) < len(nb["with_gaps"])


def test_other_settings_give_other_tables_and_titles():
    nb = run("03", BLOCK_BYTES=16, BASELINE="hygon-5280", UNIXBENCH_BASELINE="kunpeng-920")
    assert "16-byte" in nb.shown["single-core-openssl"].subtitle
    assert "against the Hygon 5280" in nb.shown["single-core-openssl-versus"].title
    speedup = nb["versus"].set_index("machine").speedup
    assert speedup["intel-8269cy"] == pytest.approx(89602.86 / 76919.66)
    assert "Kunpeng 920 as 100%" in nb.shown["single-core-unixbench"].title
    assert nb["percent"].loc["intel-4114", "1-copy"] == pytest.approx(100 * 1150 / 1168)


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
