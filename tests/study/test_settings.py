"""Each value that a comment in the study's notebooks suggests, on its own."""

import pytest
from notebook_runs import SLOW, check_suggestion, run, suggestions

from cpulab import models

SUGGESTED = suggestions(*(f"{number:02}" for number in range(14)))
# Figures that a suggestion must bring into the output.
EXPECTED = {
    ("00", "BASELINE", "kunpeng-920"): "Xeon 8269CY 2.91×",
    ("01", "STREAM_LOG", "logs/hygon-5280/stream.log"): "52%",
    ("01", "MEMORY_NODE", "15"): "428 ns",
    ("01", "PERF_LOG", "logs/kunpeng-920/perf-bc-power.log"): "1.84",
    ("02", "DISTANCES_OF", "kunpeng-920"): "2.4×",
    ("03", "BLOCK_BYTES", "16"): "1.49×",
    ("03", "BASELINE", "hygon-5280"): "1.24,1.0,1.79",
    ("03", "UNIXBENCH_BASELINE", "kunpeng-920"): "98.0,136.0,100.0",
    ("04", "KERNEL", "triad"): "23% to 68%",
    ("05", "OVER_NODES", "max"): "3.3",
    ("05", "TOLERANCE_PCT", "20"): "Hygon 5280, Kunpeng 920",
    ("06", "EXAMPLE", "logs/kunpeng-920/perf-bc-power.log"): "**1.84**",
    ("07", "BASELINE", "amd-7h12"): "54%",
    ("07", "SELECT_CORES", "16"): "11 to 16",
    ("07", "TPCC_CORES", "32"): "195,292",
    ("07", "CLOCK", "label"): "66.5",
    ("08", "BASELINE", "16 cores, bound"): "1,030 to 1,621",
    ("08", "SETTLING_S", "0"): "44%",
    ("09", "FACTOR_OF", "primes"): "96%",
    ("09", "THREADS", "spread"): "19%",
    ("10", "EXAMPLE", "kunpeng-920"): "**2.60 GHz**",
    ("10", "CLOCK", "clock on the label"): "**0.133**",
    ("10", "LEAVE_OUT", "['amd-7h12', 'hygon-7280']"): "**0.015**",
    ("10", "NEW_CPU", "{'ghz': 2.0, 'ipc': 1.0}"): "**51 s**",
    ("11", "RT", "lat_mem_rd, local"): "**0.583**",
    ("11", "CLOCK", "clock in lscpu"): "**0.140**",
    ("11", "HYGON_OS", "Kylin"): "10,236",
    ("11", "KUNPENG_BUILD", "XDB 8.0"): "**0.191**",
    ("11", "LEAVE_OUT", "['phytium-ft2500']"): "**0.111**",
    ("11", "NEW_CPU", "{'ghz': 2.5, 'rt_ns': 2.02}"): "20,307",
    ("12", "XEON_WIDTH", "6"): "**0.673**",
    ("12", "SMT_FACTOR", "1.0"): "**1.78×**",
    ("12", "BLOCK_BYTES", "16"): "**7,854**",
    ("13", "NUMBER", "(0.01, 0.05)"): "**roughly holds**",
    ("13", "ARTICLES", "['hygon']"): "8 of the 12",
}


def test_every_notebook_suggests_something_and_no_expectation_is_stale():
    assert len({number for number, *_ in SUGGESTED}) == 14
    assert EXPECTED.keys() <= {(number, name, str(value)) for number, name, value in SUGGESTED}


@SLOW
@pytest.mark.parametrize(("number", "name", "value"), SUGGESTED, ids=str)
def test_a_suggested_value(number, name, value):
    assert (
        EXPECTED.get((number, name, str(value)), "") in check_suggestion(number, name, value).output
    )


def test_the_cpu_that_is_worked_by_hand_may_be_left_out_of_the_fit():
    nb = run("11", LEAVE_OUT=["hygon-7280"], RT="lat_mem_rd, local")
    assert nb["fit"].n == 3
    by_library = models.fit_latency(nb["cores"], performance="qps").predict(ghz=2.1, rt_ns=106.839)
    assert nb["predicted"] == pytest.approx(by_library.value)
    assert nb["new"]["rt_ns"] > 100  # the CPU to predict has the chosen kind of RT too


def test_on_16_cores_tpcc_loses_little_and_the_formula_by_hand_is_the_fit():
    nb = run("07", TPCC_CORES=16)
    assert nb["per_bound"] > 85 and "idle" not in nb["verdict"]
    assert nb["by_hand"] == pytest.approx(nb["usl_fits"]["Xeon 8163"].predict(16))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"MACHINES": "amd-7h12"}, r"MACHINES must be a list, such as \['amd-7h12'\]"),
        ({"MACHINES": []}, "add another to MACHINES"),
        ({"BASELINE": "epyc"}, r"BASELINE cannot be 'epyc'.*'amd-7h12'"),
    ],
)
def test_a_wrong_setting_is_refused_with_what_to_do(settings, message):
    with pytest.raises(ValueError, match=message):
        run("00", **settings)
