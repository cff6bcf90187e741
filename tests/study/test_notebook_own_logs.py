"""Notebook 14, on its example and on a reader's folder."""

from unittest import mock

import pytest
from fleet_logs import TWO_SWEEPS, Server, primes, topology, write
from notebook_runs import run, suggestions


@pytest.fixture(autouse=True)
def _no_drawing():
    with mock.patch("cpulab.report.cells.show"):
        yield


def assert_sums_agree(notebook):
    sizing = notebook["report"].table("sizing").dropna(subset="throughput").set_index("machine")
    by_hand = notebook["best"].reindex(columns=["throughput", "servers"]).astype(float)
    assert by_hand.sort_index().equals(sizing[list(by_hand)].astype(float).sort_index())


def test_the_example_is_the_readmes_purchase(pytestconfig):
    notebook = run("14")
    assert_sums_agree(notebook)
    assert notebook["best"].loc["m6g.4xlarge", ["servers", "cost"]].tolist() == [9, 9 * 0.616]
    claim = notebook["report"].answer.partition(" Asked")[0]
    assert claim in " ".join((pytestconfig.rootpath / "README.md").read_text().split())


@pytest.mark.parametrize("case", suggestions("14"), ids=str)
def test_each_suggested_value_changes_the_answer_and_the_sum_by_hand_follows(case):
    _, setting, value = case
    notebook = run("14", **{setting: value})
    assert notebook["report"].answer != run("14")["report"].answer
    assert_sums_agree(notebook)


def test_a_readers_sweeps_are_sized(tmp_path):
    notebook = run("14", FOLDER=str(write(tmp_path, TWO_SWEEPS)), TARGET=100_000)
    assert_sums_agree(notebook)
    assert notebook["best"]["servers"].to_dict() == {"fast": 16, "wide": 12}


@pytest.mark.parametrize("log", [primes(100), topology(Server())], ids=["no sweep", "no result"])
def test_a_folder_with_nothing_to_size_shows_no_empty_table(tmp_path, log):
    notebook = run("14", FOLDER=str(write(tmp_path, {"a.log": log})))
    assert "own-by-hand" not in notebook.shown
    assert all(len(exhibit.table) for exhibit in notebook.shown.values())
