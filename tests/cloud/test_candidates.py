"""Candidates in a report. The measured throughputs are made up."""

import re
from functools import cache

import pandas as pd
import pytest

import cpulab
from cpulab.cloud import candidates, transfer
from cpulab.report import Report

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


def write_and_load(folder, more_machines, results=None):
    (folder / "machines.csv").write_text(PRICES + more_machines, encoding="utf-8")
    heading = "machine,config,benchmark,value,unit,threads,latency_ms\n"
    (folder / "results.csv").write_text(heading + (results or sweeps(PEAKS)))
    return cpulab.load(folder)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    return cache(lambda *files: write_and_load(tmp_path_factory.mktemp("candidates"), *files))


def predicted(data, **options):
    return Report(data, **options).table("candidates").set_index("machine")


def is_predicted(report):
    try:
        return len(report.table("candidates")) > 0
    except ValueError:
        return False


def test_a_public_type_is_sized_as_the_measured_machines_are(load):
    row = predicted(load("m7g.4xlarge,0.5,,,,,\n"), target=1e6, headroom=20).loc["m7g.4xlarge"]
    assert 170_000 < row.low < row.throughput < row.high < 450_000
    for end, throughput in (("", row.throughput), ("_low", row.high), ("_high", row.low)):
        assert row[f"servers{end}"] == -(-1_000_000 // (0.8 * throughput))
        assert row[f"cost{end}"] == 0.5 * row[f"servers{end}"]


def test_a_cheap_candidate_gets_one_short_sentence_and_no_verdict(load):
    report, without = (Report(load(more), target=1e6) for more in ("m7g.4xlarge,0.01,,,,,\n", ""))
    for name in ("comparison", "sizing", "sweeps", "measurements"):
        pd.testing.assert_frame_equal(report.table(name), without.table(name))
    [sentence] = (said for said in report.answer.split(". ") if "m7g" in said)
    assert report.answer.replace(f"{sentence}. ", "") == without.answer
    row = report.table("candidates").iloc[0]
    assert f"{row.servers_low} to {row.servers_high}" in sentence and len(sentence.split()) < 15


def test_a_latency_limit_lowers_the_prediction_as_it_does_the_measurements(load):
    data = load("m7g.4xlarge,0.5,,,,,\n")
    free, limited = predicted(data), predicted(data, max_latency=2)
    assert limited.throughput.item() == pytest.approx(free.throughput.item() / 2, 0.01)
    assert free.servers.isna().all()
    assert not is_predicted(Report(data, max_latency=0.5))


def test_the_focus_chooses_the_workload(load):
    mail = sweeps({machine: peak / 100 for machine, peak in PEAKS.items()}).replace("shop", "mail")
    data = load("m7g.4xlarge,0.5,,,,,\n", sweeps(PEAKS) + mail)
    shop, mail = (predicted(data, focus=name).iloc[0] for name in ("shop", "mail"))
    assert (shop.benchmark, mail.benchmark) == ("shop", "mail")
    assert shop.throughput == pytest.approx(100 * mail.throughput)


def test_data_sheets_and_like(load):
    rows = predicted(load("quote,1,,8,2,2.5,\ntwin,1,M6G.4xlarge,,,,\nbig,1,m6g.4xlarge,64,,,\n"))
    assert rows.low["twin"] < 170_000 < rows.high["twin"] < 1.25 * rows.low["twin"]
    assert rows.high["quote"] > 2 * rows.low["quote"]
    assert 3 < rows.throughput["big"] / 170_000 < 5.5


def test_extrapolated_candidates_come_last_however_cheap(load):
    data = load(
        "big,0.01,m6g.4xlarge,64,,,\nk,0.02,,16,1,2.6,Offer B (Kunpeng 920)\n"
        "dear,9,m6g.4xlarge,,,,\nfair,1,m6g.4xlarge,,,,\n"
    )
    reports = Report(data), Report(data, target=1e6)
    for report in reports:
        rows = report.table("candidates")
        assert rows.machine.tolist() == ["fair", "dear", "big", "k"]
        assert rows.extrapolated.tolist() == [False, False, True, True]
    assert "fair" in reports[0].answer and "big" not in reports[0].answer


def test_starting_from_a_strange_cpu_is_extrapolation_too(load):
    rows = predicted(load("k,,,16,1,2.6,Kunpeng 920\n", sweeps({"k": 1000})))
    assert rows.extrapolated.tolist() == [True] * 3


def test_what_cannot_be_predicted_says_why(load):
    data = load("m7g.4xlarge,,,,,,\nm7g.4xlarg,1,,,,,\nx,,m7g.4xlrge,,,,\ny,,,8,,,\n")
    reasons = candidates.unlogged(data)
    assert list(reasons) == ["m7g.4xlarge", "m7g.4xlarg", "x", "y"]
    assert reasons["m7g.4xlarge"] is None and "nominal_ghz" in reasons["y"]
    assert all("m7g.4xlarge" in reasons[key] for key in ("m7g.4xlarg", "x"))


def test_a_measured_machine_with_no_description_is_left_out(load, shown):
    results = sweeps({"m5.4xlarge": 1000, "rack-7": 90_000, "db": 90_000})
    report = Report(load("m7g.4xlarge,,,,,,\ndb,,m6g.4xlarg,,,,\n", results))
    assert report.table("candidates").high.max() < 4000
    assert all(name in shown(report, "candidates") for name in ("rack-7", "'m6g.4xlarg'"))


def test_a_mistyped_id_with_a_data_sheet_is_pointed_out(load, shown):
    report = Report(load("rack7,,,8,2,2.5,\n", sweeps(PEAKS | {"rack-7": 1000})))
    lines = shown(report, "candidates").splitlines()
    assert any("rack7" in line and "rack-7" in line for line in lines)


def test_one_client_says_nothing_of_a_whole_machine(load):
    assert not is_predicted(
        Report(load("m7g.4xlarge,,,,,,\n", "m5.4xlarge,,shop,9,orders/s,1,1\n"))
    )


def test_one_redis_server_is_not_scaled_to_more_cores(tmp_path, shown):
    (tmp_path / "machines.csv").write_text("id,price\nm5.4xlarge,1\nm6g.8xlarge,1\n")
    (tmp_path / "m5.4xlarge.log").write_text(
        "$ redis-benchmark -q -c 50 -t set\nSET: 90000.00 requests per second, p50=0.271 msec\n"
    )
    report = Report(cpulab.load(tmp_path))
    assert len(report.table("measurements")) and not is_predicted(report)
    assert "PostgreSQL" in shown(report, "candidates")  # the public programs still compare them


def test_configs_are_not_mixed_and_copies_add_no_certainty(load):
    plain = predicted(load("m7g.4xlarge,0.5,,,,,\n"))
    copies = {f"db{n}": 160_000 for n in range(2)}
    listed = "".join(f"{machine},,m5.4xlarge,,,,\n" for machine in copies)
    results = sweeps(PEAKS | copies) + sweeps({"m5.4xlarge": 900_000}, "tuned")
    crowded = predicted(load("m7g.4xlarge,0.5,,,,,\n" + listed, results))
    pd.testing.assert_frame_equal(crowded, plain)


@pytest.mark.parametrize(("architecture", "is_used"), [("x86_64", False), ("aarch64", True)])
def test_the_top_clock_is_the_clock_only_without_turbo(tmp_path, architecture, is_used):
    (tmp_path / "db.log").write_text(
        f"$ lscpu\nArchitecture: {architecture}\nCPU(s): 16\nThread(s) per core: 1\n"
        "Core(s) per socket: 16\nSocket(s): 1\nCPU max MHz: 3000.0000\n"
    )
    assert is_predicted(Report(write_and_load(tmp_path, "", sweeps({"db": 1000})))) == is_used


def test_the_section_in_chinese(load, shown):
    more = "m7g.4xlarge,0.5,,,,,\nbig,1,m6g.4xlarge,64,,,\nk,1,,16,1,2.6,Kunpeng 920\n"
    report = Report(load(more, sweeps(PEAKS | {"X1": 1, "X2": 1})), target=1e6, lang="zh")
    words = set(re.findall(r"\b[a-z]{3,}\b(?![.-]\w)", shown(report, "candidates", figures=1)))
    assert words <= {
        "shop",
        "orders",
        "big",
        "cores",
        "vcpus",
        "like",
        "openssl",
        "lscpu",
        "csv",
        "com",
    }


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


def test_a_collapsed_public_result_does_not_make_a_large_type_slow():
    types = ["m7g.4xlarge", "m7g.16xlarge"]
    assert cpulab.cloud.servers(types).web_rps.is_monotonic_decreasing
    known = transfer.profiles(pd.DataFrame(index=types))
    assert 3 < transfer.expect(pd.Series({types[0]: 1.0}), known, types[1]).value < 4.2
