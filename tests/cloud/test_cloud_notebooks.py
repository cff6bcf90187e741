"""The fixed sentences of notebooks 15 to 20 hold, and the computed ones follow the settings."""

import numpy as np
import pandas as pd
import pytest
from notebook_runs import run

from cpulab.cloud import findings


def test_a_rule_is_scored_without_the_cpu_and_with_each_cpu_once():
    cpus = ["a"] * 3 + ["b", "c"]
    rows = pd.DataFrame({"cpu_name": cpus, "redis_rps": [2.0, 2, 2, 8, 1]})
    errors = findings.rule_errors(rows, "redis_rps", pd.Series(1.0, rows.index))
    assert errors.tolist() == pytest.approx([*[np.sqrt(8) / 2 - 1] * 3, np.sqrt(2) / 8 - 1, 3])


def test_latency():
    notebook = run("15", WORKLOAD="web_rps", CLOCK="labelled")  # the answer covers every workload
    assert notebook.says("makes the prediction worse for all four") and notebook["worse"].all()
    within = notebook["exponents"].xs("one microarchitecture", level="among")
    assert notebook.says("it is close to 0") and within.exponent.abs().max() < 1 / 3
    assert "Web server, by the labelled clock" in notebook.shown["cloud-rt-scatter"].subtitle


def test_capacity():
    notebook = run("16", WORKLOAD="redis_rps")
    errors, vcpus = notebook["errors"], notebook["errors"]["counting vCPUs"]
    estimated, labelled = errors[notebook["ESTIMATED"]], errors[notebook["LABELLED"]]
    assert notebook.says("beats counting vCPUs on all four") and (estimated < vcpus).all()
    assert notebook.says("by about a fifth") and estimated.between(0.17, 0.26).all()
    assert notebook.says("and sometimes worse") and (labelled > errors["counting cores"]).any()
    assert "On Redis, counting vCPUs" in notebook.text


def test_smt():
    notebook = run("17", SMT_FACTOR=1.15)
    medians = notebook["public"]["median"]
    assert notebook.says("1.0 times on division, 1.1 on PostgreSQL, and 1.4 on mixed")
    assert medians[["Division", "PostgreSQL", "Mixed compute"]].round(1).tolist() == [1, 1.1, 1.4]
    assert medians["Division"] == findings.smt_gains()["median"]["Division"]
    division = notebook["cells"].xs("Division", level=1).round(1)
    assert notebook.says("about 1.3 up to Cascade Lake")
    assert set(division[:"Cascade Lake"]) == {1.3} and set(division["Ice Lake":]) == {1}
    assert "within 10% of 1.15" in notebook.text


def test_work_per_clock():
    notebook = run("18", BASELINE="Zen 3")
    assert notebook.says("by a factor of more than two") and notebook["ranges"].min() > 2
    assert notebook["medians"].loc["AMD", "Zen 3"].tolist() == [1, 1]
    gaps = notebook["overall"]
    assert notebook.says("a few percent, but one pair in ten is about a fifth apart")
    assert gaps["median"] < 5 and 17 < gaps.high < 23


def test_prediction():
    notebook = run("19", HIDDEN=["Zen 5"])
    errors = notebook["scores"].cpu_error.unstack()
    assert notebook.says("about 12% from a data sheet, and about 6% with")
    assert errors.loc["Redis", ["data sheet", "with micro-benchmarks"]].round(2).tolist() == [
        0.12,
        0.06,
    ]
    assert notebook.says("by about a third or more")
    assert (errors["with micro-benchmarks"] < 0.7 * errors["data sheet"]).all()
    assert set(notebook["flagged"].index) == {"hygon-7280", "kunpeng-920", "phytium-ft2500"}
    assert set(notebook["cpus"].microarchitecture) == {"Zen 5"}


def test_the_shortlist_follows_the_prices():
    prices = {"m5.4xlarge": 1, "m6g.4xlarge": 0.1, "m7g.4xlarge": 9, "m7g.16xlarge": 0.1}
    notebook = run("20", PRICES=prices, WORKLOAD="unknown")
    assert notebook.shown["cloud-shortlist"].title == "Benchmark next: m6g.4xlarge"
    with pytest.raises(ValueError, match="WORKLOAD cannot be 'mysql'"):
        run("20", WORKLOAD="mysql")
