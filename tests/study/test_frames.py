"""The frames that the notebooks and the claims share, where no stored output shows them whole."""

import pandas as pd
import pytest

from cpulab.study import counters, databases
from cpulab.study.claims import latency


def test_every_stream_run_had_the_size_that_the_notebook_assumes(study):
    assert study["runs"].query("tool == 'stream'").command.str.contains("-M 64M").all()


def test_every_perf_run_has_a_name_of_its_own(study):
    runs = counters.runs(study)
    assert len(runs) == len(study["perf_runs"])
    assert runs["name"].notna().all()
    assert not runs.duplicated(["machine", "name"]).any()
    assert list(runs["one_thread"][runs["scope"] == "system"]) == [True] * 5


def test_a_load_is_the_middle_of_its_range_or_else_full(study):
    busy = databases.tpcc(study).set_index(["machine", "database_build", "binding"])["busy_cpus"]
    assert busy["intel-8163", "MySQL 5.7.34", "48 cores"] == 23.5
    assert busy["intel-8163", "MySQL 5.7.34", "1 core, 2 threads"] == 2
    assert busy["kunpeng-920", "XDB 8.0", "32 cores"] == 32


def test_line_error_predicts_each_row_from_the_others():
    rows = pd.DataFrame({"distance": [10, 20, 30], "ns": [100.0, 200.0, 300.0]})
    assert latency.line_error(rows, "ns") == pytest.approx(0, abs=1e-9)
    # The other two rows predict 150, 175 and 300.
    rows["ns"] = [100.0, 200.0, 250.0]
    assert latency.line_error(rows, "ns") == pytest.approx(0.2680, abs=0.0001)
