import pytest

from cpulab.study import databases
from cpulab.study.claims import databases as claims


def test_a_load_is_the_middle_of_its_range_or_else_full(study):
    busy = databases.tpcc(study).set_index(["machine", "database_build", "binding"])["busy_cpus"]
    assert busy["intel-8163", "MySQL 5.7.34", "48 cores"] == 23.5
    assert busy["intel-8163", "MySQL 5.7.34", "1 core, 2 threads"] == 2
    assert busy["kunpeng-920", "XDB 8.0", "32 cores"] == 32


@pytest.mark.parametrize(
    ("check", "table", "rows", "times", "before", "after"),
    [
        (claims.tpcc_two_instances, "mysql-tpcc", "os == 'Kylin'", 1.5, "holds", "does not hold"),
        (
            claims.tpcc_stops_scaling,
            "mysql-tpcc",
            "cores == 48",
            1.4,
            "roughly holds",
            "does not hold",
        ),
        (claims.xdb_16_beats_4, "mysql-point-select", "cores == 16", 0.9, "holds", "does not hold"),
        (
            claims.mysql_ranking,
            "mysql-point-select",
            "machine == 'amd-7h12'",
            0.9,
            "roughly holds",
            "holds",
        ),
        (
            claims.kylin_slightly_slower,
            "mysql-tpcc",
            "os == 'Kylin'",
            2,
            "roughly holds",
            "does not hold",
        ),
    ],
)
def test_altered_data_changes_a_verdict(
    study, monkeypatch, check, table, rows, times, before, after
):
    assert check(study).verdict == before
    altered = study.published[table].copy()
    column = "tpmc" if "tpmc" in altered else "qps"
    altered.loc[altered.eval(rows), column] *= times
    monkeypatch.setitem(study.published, table, altered)
    assert check(study).verdict == after
