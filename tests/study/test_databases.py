import numpy as np
import pytest

from cpulab.study import databases
from cpulab.study.claims import databases as claims

# From an independent calculation: Amdahl's σ, the USL's λ, σ and κ, and LOO linear, Amdahl, USL.
TPCC_FITS = {
    ("intel-8269cy", None): (0.0423, 13006, 0.0062, 8.63e-4, 0.466, 0.171, 0.080),
    ("intel-8163", None): (0.0307, 10322, 0.0037, 6.33e-4, 0.379, 0.143, 0.071),
    ("hygon-7280", None): (0.0267, 7449, 0, 6.31e-4, 0.354, 0.164, 0.053),
    ("hygon-7280", "Kylin"): (0.0154, 4939, 0, 3.65e-4, 0.241, 0.135, 0.038),
    ("kunpeng-920", None): (0.0358, 6579, 0.0319, 0.90e-4, 0.390, 0.019, 0.015),
    ("kunpeng-920", "XDB 8.0"): (0.0030, 4944, 0, 0.71e-4, 0.068, 0.055, 0.046),
}


def test_tpcc_fits_match_the_reference(study):
    cells = databases.tpcc(study)
    amdahl, usl = (databases.fits(study, cells, law) for law in ("amdahl", "usl"))
    assert len(usl) == len(TPCC_FITS)
    for (machine, variant), expected in TPCC_FITS.items():
        name = ", ".join(filter(None, (study.names[machine], variant)))
        fit = usl[name]
        parameters = (amdahl[name].sigma.value, fit.rate, fit.sigma.value, fit.kappa.value)
        assert fit.n == 7
        assert parameters == pytest.approx(expected[:4], rel=0.01)
        assert (*fit.baselines.values(), fit.loo) == pytest.approx(expected[4:], abs=0.001)


def test_point_select_fits_match_the_reference(study):
    fits = databases.fits(study, databases.point_select(study), "amdahl").values()
    expected = [0.0094, 0.0103, 0.0151, 0.0146, 0.0138, 0.0087, 0.0112, 0.0150, 0.0006]
    assert [fit.sigma.value for fit in fits] == pytest.approx(expected, abs=0.0001)


def test_instructions_per_query_match_the_reference(study):
    thousands = databases.instructions_per_query(study)["instructions"] / 1000
    expected = [85.1, 82.4, 75.7, 56.8, 75.1, 83.6, 131.4, 144.1, 309.0]
    assert list(thousands) == pytest.approx(expected, abs=0.05)


def test_ipc_predicts_throughput_within_a_stack(study):
    ratios = databases.predicted_from_ipc(study)[["with_ipc", "without_ipc"]]
    assert len(ratios) == 27
    assert list((np.log(ratios) ** 2).mean() ** 0.5) == pytest.approx([0.074, 0.213], abs=0.001)


def test_efficiency_is_against_one_core_of_the_same_workload(study):
    cells = databases.by_cores(databases.both_workloads(study))
    row = cells.query("machine == 'intel-8163' and cores == 48").iloc[0]
    assert row["efficiency_pct"] == pytest.approx(100 * 195730 / 9902 / 48)
    assert row["busy_efficiency_pct"] == pytest.approx(100 * 195730 / 9902 / 23.5)


def test_a_stack_with_no_recorded_load_has_no_efficiency_per_busy_cpu(study):
    rows = databases.tpcc_efficiency(study).query("machine == 'intel-8269cy'")
    assert set(rows["divisor"]) == {"Per bound core"}


def test_two_instances_add_their_logs(study):
    both = databases.two_instances(study).set_index("name").loc["Both together"]
    assert both["ratio"] == pytest.approx((114858.32 + 107391.54) / 116071)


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
