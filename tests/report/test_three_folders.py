"""Three of the study's folders, without the manifest that tells their configs apart."""

import shutil

import pandas as pd
import pytest

import cpulab
from cpulab.report import Report


@pytest.fixture(scope="module")
def out(tmp_path_factory, pytestconfig):
    folder = tmp_path_factory.mktemp("three")
    (folder / "logs.csv").write_text("path,machine\n*/*,*\n")
    for name in ("hygon-7280", "intel-8269cy", "kunpeng-920"):
        shutil.copytree(pytestconfig.rootpath / "data/raw/logs" / name, folder / name)
    return Report(cpulab.load(folder)).write(folder / "out").parent


def table(out, name):
    return pd.read_csv(out / f"tables/{name}.csv")


def test_one_quantity_has_one_value(out):
    xeon = table(out, "numa-bandwidth").set_index("Set-up").loc["intel-8269cy"]
    rows = table(out, "comparison").query(
        "machine == 'intel-8269cy' and benchmark == 'Stream triad'"
    )
    compared = rows.set_index("placement")["median"].round()
    assert xeon["Local"] == compared["one core, local memory"] == 15692
    assert xeon["Slowest remote"] == compared["one core, slowest remote memory"] == 12025


def test_runs_of_two_configurations_are_flagged_and_not_pooled(out):
    rows = table(out, "comparison").query("machine == 'hygon-7280' and benchmark == 'Stream triad'")
    assert set(rows["files"]) == {1}
    assert all("mixed-configurations" in flags for flags in rows["flags"])


def test_a_run_gets_the_listing_that_its_binding_fits(out):
    messages = table(out, "pitfalls").query("source == 'kunpeng-920/stream.log'")["message"]
    assert sum("names node 7, but the machine has only 0-3" in text for text in messages) == 1
    assert not any("-m 7" in text or "node 1-3" in text for text in messages)


def test_a_time_cites_its_own_line(out):
    row = table(out, "comparison").query("machine == 'intel-8269cy' and unit == 's'").iloc[0]
    lines = (out.parent / row.source).read_text(encoding="utf-8").splitlines()
    assert "seconds time elapsed" in lines[row.line - 1]
