"""Candidates in a report. The measured throughputs are made up."""

from types import SimpleNamespace

import pandas as pd
import pytest
from cpulab.report.facts import Facts

import cpulab
from cpulab.cloud import candidates, transfer
from cpulab.compare.sizing import Demand
from cpulab.report.sections import BUILDERS

PEAKS = {"m5.4xlarge": 160_000, "m5a.4xlarge": 110_000, "m6g.4xlarge": 170_000}
PRICES = "id,price,like,cores,threads_per_core,nominal_ghz,display_name\n" + "".join(
    f"{machine},0.7,,,,,\n" for machine in PEAKS
)


def sweeps(peaks, config=""):
    """Half the peak at 1 ms, the peak at 4 ms, and no more than that at 9 ms."""
    return "".join(
        f"{machine},{config},shop,{peak * share},orders/s,{threads},{ms}\n"
        for machine, peak in peaks.items()
        for threads, share, ms in ((8, 0.5, 1), (32, 1, 4), (64, 0.99, 9))
    )


@pytest.fixture
def load(tmp_path):
    def load(more_machines, results=None):
        (tmp_path / "machines.csv").write_text(PRICES + more_machines, encoding="utf-8")
        heading = "machine,config,benchmark,value,unit,threads,latency_ms\n"
        (tmp_path / "results.csv").write_text(heading + (results or sweeps(PEAKS)))
        return cpulab.load(tmp_path)

    return load


def built(data, *demand):
    section = BUILDERS["candidates"](Facts(data, demand=Demand(*demand)))
    return SimpleNamespace(
        section=section,
        text=" ".join(section.findings),
        rows=section.exports[0].frame.set_index("machine") if section.exports else None,
        tables={table.name: table.frame for table in section.tables},
    )


def test_a_public_type_is_sized_beside_the_measured_machines(load):
    found = built(load("m7g.4xlarge,0.5,,,,,\n"), None, 1_000_000, 20)
    row = found.rows.loc["m7g.4xlarge"]
    assert 170_000 < row.low < row.throughput < row.high < 450_000
    for end, throughput in (("", row.throughput), ("_low", row.high), ("_high", row.low)):
        assert row[f"servers{end}"] == -(-1_000_000 // (0.8 * throughput))
        assert row[f"cost{end}"] == 0.5 * row[f"servers{end}"]
    names = found.tables["candidates-predicted"]["Machine"]
    assert sorted(names) == [*PEAKS, "m7g.4xlarge (predicted)"]
    [headline] = found.section.headline.sentences
    assert headline.startswith("Predicted, not measured: m7g.4xlarge") and "80%" in headline
    assert found.section.headline.plot is None  # with one, it would become the answer
    assert found.tables["candidates-check"]["Measured"].tolist() == sorted(PEAKS.values())


def test_a_cheap_candidate_gets_no_verdict(load, tmp_path_factory):
    report = cpulab.report.Report(load("m7g.4xlarge,0.01,,,,,\n"), target=1e6)
    out = report.write(tmp_path_factory.mktemp("report") / "out").parent
    for name in ("comparison", "sizing", "sweeps", "measurements"):
        assert "m7g" not in (out / "tables" / f"{name}.csv").read_text(encoding="utf-8")
    summary = (out / "summary.md").read_text(encoding="utf-8")
    assert summary.count("m7g") == summary.count("Predicted, not measured: m7g") == 1
    assert (out / "figures" / "candidates-predicted.png").exists()


def test_a_latency_limit_lowers_the_prediction_as_it_does_the_measurements(load):
    data = load("m7g.4xlarge,0.5,,,,,\n")
    free, limited = built(data), built(data, 2)
    assert limited.rows.throughput.item() == pytest.approx(free.rows.throughput.item() / 2, 0.01)
    assert "No latency is predicted" in limited.text
    assert free.rows.servers.isna().all()
    none_within = built(data, 0.5)
    assert none_within.rows is None and "no point is within the limit" in none_within.text


def test_data_sheets_and_like(load):
    found = built(
        load(
            "quote,1,,8,2,2.5,\ntwin,1,M6G.4xlarge,,,,\nbig,1,m6g.4xlarge,64,,,\n"
            "k,1,,16,1,2.6,Offer B (Kunpeng 920)\n"
        )
    )
    rows = found.rows
    assert rows.low["twin"] < 170_000 < rows.high["twin"] < 1.25 * rows.low["twin"]
    assert rows.high["quote"] > 2 * rows.low["quote"] and "data sheet" in rows.basis["quote"]
    assert 3 < rows.throughput["big"] / 170_000 < 5.5
    assert rows.extrapolated.to_dict() == {"quote": False, "twin": False, "big": True, "k": True}
    assert "Kunpeng" in rows.basis["k"] and "near its size" in rows.basis["big"]


def test_what_cannot_be_predicted_says_why(load):
    data = load("m7g.4xlarge,,,,,,\nm7g.4xlarg,1,,,,,\nx,,m7g.4xlrge,,,,\ny,,,8,,,\n")
    reasons = candidates.unlogged(data)
    assert list(reasons) == ["m7g.4xlarge", "m7g.4xlarg", "x", "y"]
    assert reasons["m7g.4xlarge"] is None
    assert all("the nearest are m7g.4xlarge" in reasons[key] for key in ("m7g.4xlarg", "x"))
    assert reasons["y"].startswith("it lacks a speed")


def test_a_measured_machine_with_no_description_is_left_out(load):
    results = sweeps({"m5.4xlarge": 1000, "rack-7": 90_000, "db": 90_000})
    found = built(load("m7g.4xlarge,,,,,,\ndb,,m6g.4xlarg,,,,\n", results))
    assert "db, as no public server type is called 'm6g.4xlarg'" in found.text
    assert found.rows.high["m7g.4xlarge"] < 4000
    assert "lack of a size or a clock: rack-7" in found.text
    assert "candidates-check" not in found.tables


def test_starting_from_a_strange_cpu_is_extrapolation_too(load):
    found = built(load("k,,,16,1,2.6,Kunpeng 920\n", sweeps({"k": 1000})))
    assert found.rows.extrapolated.all() and "starts from Kunpeng 920, unlike" in found.text


def test_a_mistyped_id_with_a_data_sheet_is_pointed_out(load):
    found = built(load("rack7,,,8,2,2.5,\n", sweeps(PEAKS | {"rack-7": 1000})))
    assert "If rack7 in machines.csv means the logs of rack-7" in found.text


def test_one_client_says_nothing_of_a_whole_machine(load):
    found = built(load("m7g.4xlarge,,,,,,\n", "m5.4xlarge,,shop,900,orders/s,1,1\n"))
    assert found.rows is None and "fewer clients than cores: m5.4xlarge" in found.text


def test_one_redis_server_is_not_scaled_to_more_cores(load):
    redis = "m5.4xlarge,,redis-benchmark SET,90000,requests/s,50,1\n"
    found = built(load("m6g.8xlarge,,,,,,\n", redis))
    assert found.rows is None and "one core" in found.section.gaps[0].needs
    assert "m6g.8xlarge" in found.tables["candidates-programs"]["Machine"].tolist()


def test_configs_are_not_mixed_and_copies_add_no_certainty(load):
    plain = built(load("m7g.4xlarge,,,,,,\n")).rows.loc["m7g.4xlarge", ["low", "high"]]
    copies = {f"db{n}": 160_000 for n in range(5)}
    listed = "".join(f"{machine},,m5.4xlarge,,,,\n" for machine in copies)
    results = sweeps(PEAKS | copies) + sweeps({"m5.4xlarge": 900_000}, "tuned")
    crowded = built(load("m7g.4xlarge,,,,,,\n" + listed, results)).rows
    assert crowded.loc["m7g.4xlarge", ["low", "high"]].tolist() == plain.tolist()


def test_the_interval_carries_the_programs_disagreement():
    known = transfer.profiles(pd.DataFrame(index=["m5.4xlarge", "m6g.4xlarge"]))
    ratio = transfer.expect(pd.Series({"m5.4xlarge": 1.0}), known, "m6g.4xlarge")
    assert ratio[["redis_rps", "web_rps"]].round(2).tolist() == [1.44, 1.06]
    assert ratio.low < 1.05 and ratio.high > 1.44  # MySQL has been seen to gain only 5%


def test_measured_machines_that_contradict_each_other_widen_the_interval():
    known = transfer.profiles(pd.DataFrame(index=[*PEAKS, "m7g.4xlarge"]))
    usual = transfer.expect(pd.Series(PEAKS), known, "m7g.4xlarge")
    odd = transfer.expect(pd.Series(PEAKS | {"m5a.4xlarge": 500_000}), known, "m7g.4xlarge")
    assert odd.high / odd.low > 1.5 * usual.high / usual.low


SHEET = {"cores": 32, "threads_per_core": 2, "nominal_ghz": 2.1, "cpu_name": "Xeon Gold 6448Y"}
MORE_KNOWN = SHEET | {"l2_kib": 2048, "l3_mib": 60, "openssl_sha256_mbs": 60_000}


@pytest.mark.parametrize(
    ("measured", "candidate", "ratio"),
    [
        (MORE_KNOWN, SHEET, 1),
        (SHEET, MORE_KNOWN, 1),
        (MORE_KNOWN, SHEET | {"cpu_name": "Intel(R) Xeon(R) Gold 6448Y"}, 1),
        (SHEET | {"cpu_name": None}, SHEET | {"cpu_name": None}, 1),
        (MORE_KNOWN, SHEET | {"cores": 64}, pytest.approx(1.9, abs=0.15)),
    ],
)
def test_one_cpu_is_one_speed_however_much_is_known_of_it(measured, candidate, ratio):
    known = transfer.profiles(pd.DataFrame([measured, candidate], ["now", "next"]))
    assert round(transfer.expect(pd.Series({"now": 1.0}), known, "next").value, 6) == ratio


def test_an_unnamed_cpu_borrows_nothing():
    unnamed = [sheet | {"cpu_name": None} for sheet in (SHEET, MORE_KNOWN)]
    alone, beside = (transfer.profiles(pd.DataFrame(unnamed[:n])).logs.loc[0] for n in (1, 2))
    assert alone.tolist() == pytest.approx(beside.tolist())
