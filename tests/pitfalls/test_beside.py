import pandas as pd
import pytest
from pitfall_logs import load_logs, lscpu_text, perf_text, stream_text

import cpulab
from cpulab.pitfalls import beside, find

SMALL = stream_text("./stream -M 30M")


@pytest.fixture(scope="module")
def data():
    aliased = {"L1-dcache-loads": 1000, "L1-dcache-stores": 1000, "cache-references": 1000}
    logs = [lscpu_text(), SMALL, stream_text(add=20_000), SMALL, perf_text(aliased)]
    return cpulab.read_text("".join(logs))


@pytest.fixture(scope="module")
def found(data):
    return find(data)


def test_a_finding_lists_its_runs_and_names_a_single_one(found):
    by_code = found.set_index("code")
    assert by_code.loc["small-working-set", "runs"] == "1,3"
    assert pd.isna(by_code.loc["small-working-set", "run"])
    assert by_code.loc["aliased-events", "run"] == 4
    assert found["machine"].isna().all()


def test_flags_reach_only_their_runs_and_kernels(data, found):
    flags = beside(data["stream"], found).set_index(["run", "kernel"])["flags"]
    assert flags[1, "copy"] == "small-working-set"
    assert flags[1, "add"] == "small-working-set, stream-add"
    assert flags[2, "add"] == "stream-add"
    assert flags[2, "copy"] == ""


def test_a_kernel_may_be_a_column(data, found):
    wide = data["stream"].pivot(index=["source", "run"], columns="kernel", values="bandwidth_mb_s")
    assert beside(wide.reset_index(), found)["flags"][1] == "stream-add"
    assert beside(wide[["copy"]].reset_index(), found)["flags"][1] == ""


def test_notes_are_shown_on_request(data, found):
    assert beside(data["stream"], found, notes=True)["flags"][4] == "stream-latency"


def test_a_flag_on_some_columns_is_shown_only_with_them(data, found):
    metrics = cpulab.metrics.perf(data)
    assert list(beside(metrics, found, table="perf_runs")["flags"]) == ["aliased-events"]
    assert list(beside(metrics[["source", "run", "ipc"]], found)["flags"]) == [""]


def test_a_frame_of_whole_logs_is_matched_by_table(found):
    logs = pd.DataFrame({"source": ["<text>", "other", None]}, index=[7, 7, 2])
    assert list(beside(logs, found, table="stream")["flags"]) == ["small-working-set", "", ""]
    assert list(beside(logs, found, table="sysbench")["flags"]) == ["", "", ""]


def test_machines_with_one_file_name_are_told_apart(tmp_path):
    data = load_logs(tmp_path, a=stream_text(add=20_000), b=stream_text())
    rows = beside(data["stream"].assign(source="x"), find(data).assign(source="x"))
    assert list(rows.loc[rows["flags"] != "", "machine"]) == ["a"]


def test_no_findings_or_no_rows(data, found):
    assert set(beside(data["stream"], found.iloc[:0])["flags"]) == {""}
    assert "flags" in beside(data["sysbench"], found)


def test_mistakes_are_named(data, found):
    with pytest.raises(ValueError, match="no `source` column"):
        beside(data["stream"].drop(columns="source"), found)
    with pytest.raises(ValueError, match="no table 'perf'"):
        beside(data["stream"], found, table="perf")
