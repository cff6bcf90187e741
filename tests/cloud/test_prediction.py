from itertools import compress

import numpy as np
import pandas as pd
import pytest

from cpulab import cloud
from cpulab.cloud import findings, inputs, public
from cpulab.cloud.prices import read_prices
from cpulab.cloud.regression import Model
from cpulab.cloud.weighting import typical
from cpulab.files.bundled import bundled

SHEET = {"cores": 16, "threads_per_core": 2, "clock_ghz": 3.0, "l2_kib": 1024, "l3_mib": 32}
ENDS = ["value", "low", "high"]


def predict(*rows):
    return cloud.predict(pd.DataFrame(rows), "redis_rps")


def test_the_data_comes_with_its_credit_and_licence():
    servers, folder = cloud.servers(), bundled("data/raw") / "cloud"
    assert (len(servers), servers["cpu_name"].nunique()) == (3614, 119)
    assert "Spare Cores" in (folder / "README.md").read_text(encoding="utf-8")
    assert "Attribution-ShareAlike 4.0" in (folder / "LICENSE").read_text(encoding="utf-8")
    servers["cores"] = 0
    assert cloud.servers()["cores"].min() > 0


@pytest.mark.parametrize("workload", ["redis_rps", "redis_pipelined_rps"])
@pytest.mark.parametrize(("columns", "most"), [(inputs.SHEET, 0.15), (inputs.NUMBERS, 0.08)])
def test_errors_and_coverage_on_cpus_that_were_hidden(workload, columns, most):
    servers, given = public.dedicated(), [*columns, "cpu_maker", "microarchitecture"]
    cpus = np.sort(servers["cpu_name"].unique())
    trials = []
    for third in range(3):
        hidden = servers[servers["cpu_name"].isin(cpus[third::3])].dropna(subset=[workload, *given])
        trials.append(hidden.join(findings.predict_hidden(hidden[given], workload)))
    rows = pd.concat(trials)
    assert typical((rows["value"] / rows[workload] - 1).abs(), rows) <= most
    inside = rows[workload].between(rows["low"], rows["high"])
    assert 0.73 < inside.groupby(rows["cpu_name"]).mean().mean() < 0.9


def test_a_left_out_cpu_has_no_part_in_its_own_prediction():
    servers, columns = public.dedicated(), tuple(SHEET)
    is_changed = servers["cpu_name"] == "Intel Xeon 8163"
    changed = servers.assign(redis_rps=servers["redis_rps"] * np.where(is_changed, 10, 1))
    before, after = (
        Model("redis_rps", columns, t).held_out("cpu_name") for t in (servers, changed)
    )
    assert (before - after)[is_changed].to_numpy() == pytest.approx(np.log(10))


def test_the_index_is_kept_and_no_workload_is_read():
    rows = cloud.servers(["m5.4xlarge", "m6g.4xlarge", "m5.4xlarge"]).set_axis(["b", "a", "b"])
    before = rows.copy()
    guesses = cloud.predict(rows, "redis_rps")
    pd.testing.assert_frame_equal(rows, before)
    assert list(guesses) == [*ENDS, "basis", "extrapolated"] and list(guesses.index) == [
        "b",
        "a",
        "b",
    ]
    blind = rows.assign(**dict.fromkeys(public.WORKLOADS, 1.0))
    pd.testing.assert_frame_equal(cloud.predict(blind, "redis_rps"), guesses)


def test_each_row_is_predicted_from_what_it_has():
    thin = {"vcpus": 32, "nominal_ghz": 2.5}
    guesses = predict(SHEET, thin, {"cores": 4}, {"vcpus": 8, "cpu_name": "EPYC 7763"})
    assert guesses.loc[0, ENDS].tolist() == predict(SHEET).loc[0, ENDS].tolist()
    width = guesses["high"] / guesses["low"]
    assert 1 < width[0] < width[1] and "labelled clock" in guesses["basis"][1]
    assert guesses.loc[2, ENDS].isna().all() and "lacks a speed" in guesses["basis"][2]
    assert guesses["value"][3] > 0 and "AMD EPYC 7763" in guesses["basis"][3]
    assert predict().empty


def test_a_frame_as_typed_gives_what_a_clean_one_does():
    typed = {" Cores": "16", "vCPUs": 32, "Clock (GHz)": "3.0 GHz", "L2 KiB": 1024, "l3_mib": " 32"}
    typed |= {"l1d_kib": "n/a", "cpu_maker": "GenuineIntel", "price": "$5"}
    pd.testing.assert_frame_equal(predict(typed), predict(SHEET | {"cpu_maker": "Intel"}))


def test_it_says_when_it_extrapolates():
    familiar = [
        {"cpu_maker": "Intel"},
        {"cpu_name": "Intel(R) Xeon(R) Gold 6430"},
        {"vendor": "Dell"},
        {"vendor": "AWS", "cpu_name": "EPYC 7R32"},
        {"cpu_name": "Ivy Bridge"},
    ]
    strange = [
        {"vendor": "Hygon"},
        {"cpu_maker": "IBM"},
        {"cpu_maker": "Phytium"},
        {"cpu_name": "Kunpeng 920", "cpu_maker": "Arm"},
        {"cpu_name": "Hygon C86 7280 (AMD Zen)", "microarchitecture": "Zen"},
        {"cpu_name": "鲲鹏920"},
        {"cpu_maker": "Intel", "microarchitecture": "Nehalem"},
        {"threads_per_core": 4},
        {"clock_ghz": 0.8},
    ]
    guesses = predict(*(SHEET | more for more in familiar + strange))
    for is_marked in (guesses["extrapolated"], guesses["basis"].str.contains("extrapolated: ")):
        assert list(compress(familiar + strange, is_marked)) == strange


def test_another_version_of_stress_ng_is_not_used():
    guesses = predict(SHEET, SHEET | {"div16_1": 9, "div16_version": "0.15.06"})
    assert guesses["value"][0] == guesses["value"][1] and "0.15.06" in guesses["basis"][1]


def test_explain_multiplies_to_the_prediction():
    machine = pd.DataFrame([SHEET | {"cpu_name": "Intel Xeon 8163"}])
    factors = cloud.explain(machine, "redis_rps")["factor"]
    assert factors.prod() == pytest.approx(cloud.predict(machine, "redis_rps")["value"].item())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cloud.predict(pd.DataFrame([SHEET]), "redis"), "the nearest is redis_rps"),
        (lambda: cloud.servers("m7g.4xlarg"), "the nearest are m7g.4xlarge"),
        (lambda: predict(SHEET | {"clock_ghz": 3000}), "row 0: clock_ghz must be a clock in GHz"),
        (lambda: predict(SHEET, SHEET | {"cores": "many"}), "row 1: cores must be a number"),
        (lambda: predict(SHEET | {"vcpus": 8}), "16 cores cannot have only 8 vcpus"),
        (lambda: predict(SHEET | {"Cores": 8}), "two columns called 'cores'"),
        (lambda: read_prices({"m7g.4xlarg": 1}), "the nearest are m7g.4xlarge"),
        (lambda: read_prices({"m7g.4xlarge": 0}), "must be a number above 0"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_price_list_as_a_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "prices.csv"
    path.write_text("Server;Price\r\nM5.4xlarge;0,77\r\nm7g.4xlarge;0,65\r\n", encoding="utf-8-sig")
    assert read_prices(path).to_dict() == {"m5.4xlarge": 0.77, "m7g.4xlarge": 0.65}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("m7g.4xlarg,1", r"prices.csv:3: .*the nearest are m7g.4xlarge"),
        ("m7g.4xlarge,", r"prices.csv:3: this row has no price"),
        ("M5.4xlarge,2", r"m5.4xlarge must have one price"),
    ],
)
def test_a_bad_row_of_a_price_list_is_named(tmp_path, row, message):
    (path := tmp_path / "prices.csv").write_text(f"server,price\nm5.4xlarge,1\n{row}\n")
    with pytest.raises(ValueError, match=message):
        read_prices(path)
