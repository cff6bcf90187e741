import pytest

from cpulab.study import contention
from cpulab.study.claims import contention as claims


def test_the_probe_log_gives_the_published_table(study):
    columns = ["avg_ms", "max_ms", "min_ms", "samples"]
    published = study.published["hygon-probe-latency"][columns].astype(float)
    assert contention.probe(study)[columns].equals(published)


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
