"""Notebook 09: its values, its fixed sentences, and its other settings."""

import pytest
from notebook_runs import run


@pytest.fixture(scope="module")
def nb():
    return run("09")


def test_200_services_gave_only_1_2_times_the_total_of_100(nb):
    assert nb.says("200 services gave only 1.2 times the total throughput of 100")
    assert nb["growth"] == 1.2
    assert list(nb["steps"].services) == [1, 100, 200]
    assert list(nb["steps"].each) == pytest.approx([24000, 20000, 12000])


def test_800_threads_ran_on_512_cores_which_had_room_for_100_services(nb):
    assert nb.says("800 threads on 512 physical cores")
    assert (nb["threads"], nb["cores"], nb["logical_cpus"]) == (800, 512, 1024)


def test_the_ipc_halves_as_the_throughput_does_at_the_same_cpu_load(nb):
    assert nb.says("The IPC halves, as the throughput does")
    alone, full = nb["alone"], nb["full"]
    assert round(alone.ipc / full.ipc, 1) == alone.qps_per_node / full.qps_per_node == 2
    assert alone.cpu_util_pct == full.cpu_util_pct


def test_the_openssl_logs_can_check_three_results(nb):
    assert nb.says("can check three of them")
    logged = nb["scaling"].set_index("to_threads").logged.dropna()
    assert logged.round(2).to_dict() == {104: 1.17, 64: 1.12, 96: 96.11}


def test_huge_pages_added_less_than_a_tenth(nb):
    assert nb.says("added less than a tenth")
    assert nb["effects"].query("condition == 'HugePages'").value_max.item() == 10


def test_smt_gains_almost_nothing_on_primes_but_1_6_to_1_7_on_mysql_and_the_service(nb):
    assert nb.says("1.6 to 1.7 times the throughput on MySQL, and about as much on this very")
    assert nb["factors"].round(3).to_dict() == {
        "primes": 1.041,
        "openssl": 1.123,
        "point select": 1.618,
        "TPC-C": 1.680,
        "this service": round((20000 / 2) / (23000 / 4), 3),
    }


def test_the_prediction_counts_the_shared_cores(nb):
    row = nb["expected"].loc["openssl"]
    # 800 threads on 512 cores: 288 cores run two, and 224 run one.
    assert row.spread == pytest.approx(24000 * (224 + 288 * row.factor) / 800)
    assert row.paired == pytest.approx(12000 * row.factor)


def test_smt_explains_a_quarter_to_two_fifths_unless_it_gains_as_little_as_on_primes(nb):
    assert nb.says("explains only a quarter to two fifths of the loss")
    assert nb.says("Only a factor as low as that of primes or openssl can come near")
    explained = nb["explained"]
    assert list(explained[["this service", "TPC-C", "point select"]].round(2)) == [0.26, 0.32, 0.38]
    assert list(explained.index[explained > 0.5]) == ["primes", "openssl"]


def test_the_articles_factor_with_the_threads_spread():
    nb = run("09", FACTOR_OF="primes", THREADS="spread")
    figure = nb.shown["contention-expected"]
    assert figure.title == "Under full load a service lost 50%; SMT alone would cost it 35%"
    assert "best case" in figure.subtitle
    assert "SMT explains 69% of the loss" in nb.text
