"""The overview and the claims notebook: their fixed sentences, and other settings."""

import pytest
from notebook_runs import run

from cpulab.study.claims.verdicts import FAILS, HOLDS, ROUGHLY


def test_on_mysql_the_xeons_and_epyc_lead_and_hygon_does_about_half():
    nb = run("00")
    assert nb.says("A Hygon core does about half as much, Kunpeng follows")
    mysql = nb["ratio"]["MySQL point select, one core"].dropna().sort_values(ascending=False)
    assert list(mysql.index) == [
        "intel-8269cy",
        "intel-8163",
        "amd-7h12",
        "hygon-7280",
        "kunpeng-920",
        "phytium-ft2500",
    ]
    assert round(mysql["hygon-7280"], 1) == 0.5


def test_kunpeng_leads_on_primes_and_aes_and_the_scorecard_shows_it():
    nb = run("00")
    assert nb.says("Kunpeng leads on primes and on AES")
    assert set(nb["ratio"].filter(regex="Primes$|AES").idxmax()) == {"kunpeng-920"}
    drawn = nb["card"].set_index(["machine", "test"]).ratio["kunpeng-920"]
    assert drawn["Primes (against the Xeon 8163)"] == 30299 / 8435


def test_on_48_cores_kunpeng_is_last_with_mysql_and_first_with_xdb(study):
    nb = run("00")
    assert "The software can change the winner" in nb.text
    assert nb["speed"]["MySQL TPC-C, 48 cores"].idxmin() == "kunpeng-920"
    assert nb["speed"]["MySQL TPC-C, 48 cores, best build"].idxmax() == "kunpeng-920"
    assert set(study.published["mysql-tpcc"].query("database_build == 'XDB 8.0'").machine) == {
        "kunpeng-920"
    }


def test_a_shorter_time_scores_above_one():
    ratio = run("00")["ratio"]
    assert ratio.loc["amd-7h12", "Primes, older test on x86"] == pytest.approx(83 / 59)
    assert ratio.loc["phytium-ft2500", "Memory latency, worst node"] == pytest.approx(
        0.19, abs=0.005
    )


def test_at_scale_only_cores_times_clock_holds_up():
    nb = run("00")
    assert "only [cores × clock](16-cloud-capacity.ipynb) holds up" in nb.text
    assert nb["estimated"].cpu_error.idxmin() == "cores × clock × SMT"
    assert nb["estimated"].servers.max() > 1000


def test_at_least_32_of_66_images_were_not_available():
    text = " ".join(run("00").text.split())
    assert "**Images.** Of 66," in text and "At least 32 were not available" in text


def test_another_baseline_and_other_cpus():
    nb = run("00", BASELINE="kunpeng-920", MACHINES=["amd-7h12", "sunway-3231"])
    ratio = nb["ratio"]
    assert list(ratio.index) == ["kunpeng-920", "amd-7h12", "sunway-3231"]
    assert ratio.loc["kunpeng-920"].dropna().eq(1).all()
    assert ratio.count().min() == 2  # so that no CPU leads a test that it ran alone
    figure = nb.shown["scorecard"]
    assert figure.title == "The Kunpeng 920 leads in 4 of 6 tests, the EPYC 7H12 in 2"
    assert "against the Kunpeng 920" in figure.subtitle
    assert "against the Kunpeng 920: Xeon 8269CY 2.91×" in nb.text


@pytest.mark.parametrize(
    ("machines", "message"),
    [("amd-7h12", r"must be a list, such as \['amd-7h12'\]"), ([], "No two of these CPUs")],
)
def test_a_choice_of_cpus_that_cannot_be_compared_is_refused(machines, message):
    with pytest.raises(ValueError, match=message):
        run("00", MACHINES=machines)


def test_about_four_in_five_claims_hold():
    nb = run("13")
    assert nb.says("About four in five of those that can be checked hold")
    assert "About four in five of the [claims]" in run("00").text
    assert round(5 * nb["standing"] / nb["checkable"]) == 4


def test_what_falls_is_about_tools_and_rules_of_thumb():
    nb = run("13")
    assert nb.says(
        "on a label) and about rules of thumb (one gain for a second thread, the capacity formula)"
    )
    assert {
        "stream-latency-is-rt",
        "stream-add-bandwidth",
        "bc-ipc-hygon",
        "bc-ipc-ft2500",
        "clock-labels",
        "smt2-factor",
        "capacity-formula",
    } <= set(nb["fallen"].id)


def test_stricter_limits_change_the_verdicts_by_hand_and_by_the_library():
    usual, strict = run("13"), run("13", NUMBER=(0.01, 0.05), ARTICLES=["pk"])
    for nb, verdict in ((usual, HOLDS), (strict, ROUGHLY)):
        assert nb["by_hand"] == nb["checked"].set_index("id").verdict["hygon-smt-prime"] == verdict
    assert set(strict["checked"].article) == {"pk"}
    assert "within 1%" in strict.shown["claims-verdicts"].subtitle
    assert (
        strict["total"][FAILS] > (usual["checked"].query("article == 'pk'").verdict == FAILS).sum()
    )
