"""The fixed sentences of notebooks 15 to 20 hold, and the computed ones follow the settings."""

import numpy as np
import pandas as pd
import pytest
from notebook_runs import SLOW, check_suggestion, run, suggestions

from cpulab.cloud import findings


def test_a_rule_is_scored_without_the_cpu_and_with_each_cpu_once():
    cpus = ["a"] * 3 + ["b", "c"]
    rows = pd.DataFrame({"cpu_name": cpus, "redis_rps": [2.0, 2, 2, 8, 1]})
    errors = findings.rule_errors(rows, "redis_rps", pd.Series(1.0, rows.index))
    assert errors.tolist() == pytest.approx([*[np.sqrt(8) / 2 - 1] * 3, np.sqrt(2) / 8 - 1, 3])


def test_latency():
    notebook = run("15", WORKLOAD="pgbench_tpm")  # which the example's CPU did not run
    assert notebook["worse"].all()
    within = notebook["exponents"].xs("one microarchitecture", level="among")
    assert within.exponent.round(2).between(-0.35, 0).all()
    assert notebook["example"] != notebook["EXAMPLE"] and notebook["example"] in notebook.text


def test_capacity():
    notebook = run("16", WORKLOAD="pgbench_tpm")
    errors = notebook["errors"]
    estimated, labelled = errors[notebook["ESTIMATED"]], errors[notebook["LABELLED"]]
    assert (estimated < errors["counting vCPUs"]).all() and estimated.between(0.17, 0.26).all()
    assert (labelled > errors["counting cores"]).any()
    assert notebook["example"] != notebook["EXAMPLE"] and notebook["example"] in notebook.text


def test_smt():
    notebook = run("17")
    medians = notebook["public"]["median"]
    assert medians[["Division", "PostgreSQL", "Mixed compute"]].round(1).tolist() == [1, 1.1, 1.4]
    assert medians["Division"] == findings.smt_gains()["median"]["Division"]
    assert notebook["public"].cpus["PostgreSQL"] == 13
    division = notebook["cells"].xs("Division", level=1).round(1)
    assert set(division[:"Cascade Lake"]) == {1.2, 1.3} and set(division["Ice Lake":]) == {1}
    assert notebook["pooled"].round(2).tolist() == [1.38, 1.48]
    ends = notebook["ends"]
    assert ends.loc["uncontended"].round(1).tolist() == [1.9, 2.5] and ends["max"]["contended"] < 1


def test_work_per_clock():
    notebook = run("18", BASELINE="Zen 3")
    assert notebook["ranges"].min() > 2
    assert notebook["medians"].loc["AMD", "Zen 3"].tolist() == [1, 1]
    assert notebook["overall"]["median"] < 5 and 17 < notebook["overall"].high < 23


def test_prediction():
    notebook = run("19")
    errors = notebook["scores"].cpu_error.unstack()[["data sheet", "with micro-benchmarks"]]
    assert errors.loc["Redis"].round(2).tolist() == [0.12, 0.07]
    assert (errors["with micro-benchmarks"] < 0.8 * errors["data sheet"]).all()
    assert set(notebook["flagged"].index) == {"hygon-7280", "kunpeng-920", "phytium-ft2500"}
    check = notebook["check"]
    assert check.public.between(check.low, check.high).all()
    assert check.primes.tolist() == [60 / 57, 60 / 74] and check.mysql.iloc[0] == 36157 / 35894


def test_the_shortlist_follows_the_prices():
    prices = {"m5.4xlarge": 1, "m6g.4xlarge": 0.1, "m7g.4xlarge": 9, "m7g.16xlarge": 0.1}
    assert list(run("20", PRICES=prices, WORKLOAD="unknown")["chosen"].index) == ["m6g.4xlarge"]
    with pytest.raises(ValueError, match="WORKLOAD cannot be 'mysql'"):
        run("20", WORKLOAD="mysql")


@SLOW
@pytest.mark.parametrize("case", suggestions("15", "16", "17", "18", "19", "20"), ids=str)
def test_each_suggested_value(case):
    check_suggestion(*case)
