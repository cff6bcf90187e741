import pytest

from cpulab.study import contention
from cpulab.study.claims import contention as claims


def test_the_fleet_has_fewer_cores_than_threads(study):
    fleet = contention.fleet(study)
    assert fleet[["Physical cores", "CPUs asked for", "Logical CPUs"]].tolist() == [512, 800, 1024]


def test_the_probe_log_gives_the_published_table(study):
    columns = ["avg_ms", "max_ms", "min_ms", "samples"]
    published = study.published["hygon-probe-latency"][columns].astype(float)
    assert contention.probe(study)[columns].equals(published)


def test_smt_factors_match_the_reference(study):
    factors = contention.smt_factors(study).fillna({"os": ""}).set_index(["workload", "os"])
    assert factors["factor"].round(3).to_dict() == {
        ("primes", "Kylin"): 1.023,
        ("primes", "CentOS"): 1.041,
        ("openssl", ""): 1.123,
        ("point select", "CentOS"): 1.618,
        ("TPC-C", "CentOS"): 1.680,
        ("this service", ""): round((20000 / 2) / (23000 / 4), 3),
        ("point select", "Kylin"): 1.897,
        ("TPC-C", "Kylin"): 1.902,
    }


def test_expected_throughput_counts_the_shared_cores(study):
    row = contention.expected_qps(study).set_index("workload").loc["openssl"]
    # 800 threads on 512 cores: 288 cores run two, and 224 run one.
    assert row["spread"] == pytest.approx(24000 * (224 + 288 * row["factor"]) / 800)
    assert row["paired"] == pytest.approx(12000 * row["factor"])


def test_threads_that_fit_the_cores_lose_nothing_when_spread(study, monkeypatch):
    monkeypatch.setattr(contention, "HOSTS", 32)
    assert contention.expected_qps(study)["spread"].eq(24000).all()


def test_the_logs_bear_on_three_readings(study):
    logged = contention.thread_scaling(study).set_index("threads")["logged"].dropna()
    assert logged.round(2).to_dict() == {"52 to 104": 1.17, "32 to 64": 1.12, "1 to 96": 96.11}


def test_the_intel_smt_factor_comes_from_its_logs(study):
    assert contention.intel_prime_smt(study) == pytest.approx(83.2642 / 48.5571)


@pytest.mark.parametrize(
    ("check", "table", "old", "new", "before", "after"),
    [
        (claims.fleet_has_spare_cores, "hygon-contention", 200, 100, "does not hold", "holds"),
        (claims.fleet_ipc_halves, "hygon-contention", 12000, 20000, "holds", "does not hold"),
        (claims.oltp_doubling, "thread-scaling", 1.5, 1.8, "does not hold", "holds"),
    ],
)
def test_an_altered_cell_changes_a_verdict(
    study, monkeypatch, check, table, old, new, before, after
):
    assert check(study).verdict == before
    monkeypatch.setitem(study.published, table, study.published[table].replace(old, new))
    assert check(study).verdict == after
