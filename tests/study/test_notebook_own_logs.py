"""Notebook 14, on its example and on a reader's folder."""

from unittest import mock

import pytest
from fleet_logs import TWO_SWEEPS, primes, write
from notebook_runs import run


@pytest.fixture(autouse=True)
def _no_drawing():
    with mock.patch("cpulab.report.cells.display_section"):
        yield


@pytest.mark.parametrize(("limit", "within"), [(0.5, 2), (0.03, 1), (None, 2)])
def test_the_sum_by_hand_is_the_reports(limit, within):
    notebook = run("14", MAX_LATENCY=limit)
    sizing = notebook["report"].table("sizing").dropna(subset="servers")
    sizing = sizing[sizing["benchmark"] == "sysbench oltp_point_select"].set_index("machine")
    assert len(sizing) == within
    for column in ("servers", "cost"):
        assert notebook["by_hand"][column].to_dict() == sizing[column].to_dict()


def test_what_the_prose_says_of_the_example_holds():
    notebook = run("14")
    alone = notebook["points"].query("threads == 1").set_index("machine")["throughput"]
    assert notebook.says("one client is slower on two CPUs than on one")
    assert alone["two-cpus"] < alone["one-cpu"]
    assert notebook.says("has no hardware counters")
    assert set(notebook["report"].table("why")["factor"]) == {"busy_cpus", "unexplained"}


def test_a_readers_sweeps_are_sized(tmp_path):
    notebook = run("14", FOLDER=str(write(tmp_path, TWO_SWEEPS)), MAX_LATENCY=5, TARGET=100_000)
    sizing = notebook["report"].table("sizing").set_index("machine")
    assert notebook["by_hand"]["servers"].to_dict() == sizing["servers"].to_dict()


def test_a_folder_with_no_sweep_says_what_it_lacks(tmp_path):
    folder = write(tmp_path, {"a.log": primes(100), "b.log": primes(150)})
    notebook = run("14", FOLDER=str(folder))
    assert "needs a sweep" in notebook.text
