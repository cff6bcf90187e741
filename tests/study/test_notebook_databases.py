"""Notebook 07: its values, its fixed sentences, and its other settings."""

import pytest
from notebook_runs import run

XDB_8 = "Kunpeng 920, XDB 8.0"
# From an independent calculation: Amdahl's σ, the USL's λ, σ and κ, and LOO linear, Amdahl, USL.
TPCC_FITS = {
    "Xeon 8269CY": (0.0423, 13006, 0.0062, 8.63e-4, 0.466, 0.171, 0.080),
    "Xeon 8163": (0.0307, 10322, 0.0037, 6.33e-4, 0.379, 0.143, 0.071),
    "Hygon 7280": (0.0267, 7449, 0, 6.31e-4, 0.354, 0.164, 0.053),
    "Hygon 7280, Kylin": (0.0154, 4939, 0, 3.65e-4, 0.241, 0.135, 0.038),
    "Kunpeng 920": (0.0358, 6579, 0.0319, 0.90e-4, 0.390, 0.019, 0.015),
    XDB_8: (0.0030, 4944, 0, 0.71e-4, 0.068, 0.055, 0.046),
}


@pytest.fixture(scope="module")
def nb():
    return run("07")


def test_a_core_does_a_half_a_third_and_an_eighth_of_a_xeons_work(nb):
    assert nb.says(
        "half as much as a Xeon core, a Kunpeng core a third and an FT2500 core an eighth"
    )
    share = nb["share"]
    assert set(share.nlargest(3).index) == {"intel-8269cy", "intel-8163", "amd-7h12"}
    assert list((1 / share[["hygon-7280", "kunpeng-920", "phytium-ft2500"]]).round()) == [2, 3, 8]


def test_the_xeons_lead_tpcc_to_32_cores_and_xdb_8_is_narrowly_first_at_48(nb):
    assert nb.says("the Xeons lead up to 32 cores")
    assert nb.says("at 48 cores it is narrowly first")
    tpmc = nb["tpmc"]
    for cores in tpmc.index.drop(48):
        assert list(tpmc.loc[cores].nlargest(2).index) == ["Xeon 8269CY", "Xeon 8163"]
    assert (nb["leader"], nb["ranking"].max()) == (XDB_8, 206055)
    assert nb["lead"] < 0.05


def test_only_xdb_8_keeps_scaling_and_no_series_falls(nb):
    assert nb.says("Only the Kunpeng with XDB 8.0, another build of MySQL, keeps scaling")
    growth = nb["tpmc"].sort_index().pct_change().dropna()
    assert (growth > 0).all(axis=None)
    assert list(growth.columns[growth.loc[48] > 0.15]) == [XDB_8]


def test_the_point_select_loads_are_shown(nb):
    table = nb.shown["databases-point-select-busy"].table
    assert list(table.stack().dropna()) == ["350", "1500", "2700", "2400"]


def test_both_logged_runs_are_about_a_tenth_short_of_full_load(nb):
    assert nb.says("Both are about a tenth short of full load")
    assert list(nb["logs"].busy_pct.round()) == [88, 89]


def test_the_ft2500_has_a_higher_ipc_than_hygon_and_kunpeng(nb):
    assert nb.says("The FT2500 has a higher IPC than the Hygon and the Kunpeng")
    ipc = nb["work"].groupby("machine").ipc.max()
    assert ipc["phytium-ft2500"] > ipc[["hygon-7280", "kunpeng-920"]].max()


def test_instructions_per_query_match_an_independent_calculation(nb):
    expected = [85.1, 82.4, 75.7, 56.8, 75.1, 83.6, 131.4, 144.1, 309.0]
    assert list(nb["work"].thousands) == pytest.approx(expected, abs=0.05)


def test_ipc_explains_changes_within_a_stack(nb):
    assert "the 27 results" in nb.text
    assert "7.4% with the IPC, and by 21.3% without" in nb.text


def test_the_lost_throughput_is_mostly_idle_cores(nb):
    assert nb.says("The lost throughput is mostly idle cores")
    lost = 100 - nb["efficiency"].dropna()
    assert (lost["TPC-C, per busy core"] < lost["TPC-C, per bound core"] / 2).all()
    assert lost["TPC-C, per busy core"]["Xeon 8163"] == pytest.approx(
        100 - 100 * 195730 / 9902 / 23.5
    )
    assert "Xeon 8269CY" not in lost.index  # its load was not recorded


def test_tpcc_fits_match_an_independent_calculation(nb):
    assert list(nb["usl_fits"]) == list(TPCC_FITS)
    for name, expected in TPCC_FITS.items():
        fit, amdahl = nb["usl_fits"][name], nb["amdahl_fits"][name]
        parameters = (amdahl.sigma.value, fit.rate, fit.sigma.value, fit.kappa.value)
        assert parameters == pytest.approx(expected[:4], rel=0.01)
        assert (*fit.baselines.values(), fit.loo) == pytest.approx(expected[4:], abs=0.001)


def test_the_formula_in_the_cell_is_the_one_that_is_fitted(nb):
    assert nb["by_hand"] == pytest.approx(nb["usl_fits"]["Xeon 8163"].predict(48))


def test_several_peaks_lie_inside_the_measured_range(nb):
    assert nb.says("Several peaks lie inside the measured range")
    assert sum(fit.peak_cores < 48 for fit in nb["usl_fits"].values()) == 3


def test_point_select_fits_match_an_independent_calculation(nb):
    expected = [0.0094, 0.0103, 0.0151, 0.0146, 0.0138, 0.0087, 0.0112, 0.0150, 0.0006]
    sigmas = [fit.sigma.value for fit in nb["select_fits"].values()]
    assert sigmas == pytest.approx(expected, abs=0.0001)


def test_a_second_instance_nearly_doubled_the_total(nb):
    assert nb.says("nearly doubled the total")
    alone, *_, both = nb["instances"]
    assert (alone, both) == pytest.approx((116071, 114858.32 + 107391.54))


def test_kylin_is_always_slower_and_xdb_8_is_faster_only_in_tpcc_from_16_cores(nb):
    assert nb.says(
        "Kylin is always slower than CentOS. XDB 8.0 is faster only in TPC-C, and only from 16"
    )
    assert nb.says("can move it by over a third")
    variants = nb["variants"]
    kylin = variants.query("variant == 'Kylin'").ratio
    assert kylin.min() < 2 / 3 < kylin.max() < 1
    xdb = variants.query("variant == 'XDB 8.0'")
    assert list(xdb.ratio > 1) == list((xdb.workload == "TPC-C") & (xdb.cores >= 16))


def test_a_second_thread_helps_hygon_most_and_the_unsaturated_runs_are_marked(nb):
    assert nb.says("A second thread on a core helps MySQL, and Hygon most")
    assert nb["hygon"].min() > nb["others"].max()
    assert nb["others"].min() > 1
    assert list(nb["smt"].dropna(subset="doubt").factor.round(1)) == [1.9, 1.9]
    assert "1.9" not in nb.shown["databases-smt"].title


def test_another_baseline_other_core_counts_and_the_labels_clock():
    nb = run("07", BASELINE="hygon-7280", SELECT_CORES=16, TPCC_CORES=32, CLOCK="label")
    assert "Kunpeng 920 core serves 72%" in nb.shown["databases-point-select"].title
    assert nb.shown["databases-point-select-scaling"].title.startswith("16 cores serve 11 to 16")
    assert nb.shown["databases-tpcc"].title.startswith("Xeon 8269CY leads TPC-C on 32 cores, by 5%")
    assert nb["work"].thousands.iloc[0] == pytest.approx(66.5, abs=0.05)


def test_a_baseline_that_ran_no_mysql_is_refused_with_the_choices():
    with pytest.raises(ValueError, match=r"BASELINE cannot be 'hygon-5280'.*'hygon-7280'"):
        run("07", BASELINE="hygon-5280")
