"""Each host of a many-host log is a machine."""

import fleet_logs
import pandas as pd
import pytest
from click.testing import CliRunner

import cpulab
from cpulab.cli import app


def through_pdsh(seconds):
    """Each host's `time`, with their lines in turns."""
    lines = [fleet_logs.timed(value).splitlines(keepends=True) for value in seconds.values()]
    return "".join(
        f"{host}: {line}"
        for turn in zip(*lines, strict=True)
        for host, line in zip(seconds, turn, strict=True)
    )


def times(data):
    rows = data["time"][["machine", "config", "real_s"]].astype(object).fillna("")
    return sorted(map(tuple, rows.to_numpy()))


@pytest.fixture
def logs(tmp_path):
    files = {
        "before.log": through_pdsh({"web1": 11, "web2": 12}),
        "retry.log": through_pdsh({"web2": 13}),
        "db.log": through_pdsh({"db.example.com": 14}),
    }
    return fleet_logs.write(tmp_path / "logs", files)


def test_a_lone_host_keeps_its_files_name_unless_it_is_one_of_the_fleet(logs):
    (logs / "before.log").rename(logs / "all.log")
    data = cpulab.load(logs)
    assert times(data) == [("db", "", 14), ("web1", "", 11), ("web2", "", 12), ("web2", "", 13)]
    assert list(data.machines.index) == ["web1", "web2", "db"]
    assert times(data.select("web1")) == [("web1", "", 11)]


def test_manifests_give_hosts_their_config_and_names(logs):
    (logs / "logs.csv").write_text("path,machine,config\nbefore.log,all,old\nretry.log,*,new\n")
    (logs / "machines.csv").write_text("id,display_name,price\nweb2,Second,900\n")
    data = cpulab.load(logs)
    assert times(data) == [("web1", "old", 11), ("web2", "new", 13), ("web2", "old", 12)]
    assert data.names == {"web2": "Second", "web1": "web1"}


def test_a_diagnostic_belongs_to_its_host(logs):
    with (logs / "before.log").open("a") as log:
        log.write("web2: STREAM copy bandwidth: 1.2.3 MB/sec\n")
    assert set(cpulab.load(logs)["diagnostics"]["machine"]) == {"web2"}


def test_hosts_are_stored_as_machines(logs, tmp_path, monkeypatch):
    monkeypatch.setattr("cpulab.data.store.parts._TASK_LOGS", 1)  # no task sees all the hosts
    arguments = ["parse", str(logs), "-o", str(tmp_path / "out"), "--format", "parquet"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    stored, raw = cpulab.load(tmp_path / "out"), cpulab.load(logs)
    for name in ("runs", "time"):
        pd.testing.assert_frame_equal(stored[name], raw[name])


def test_a_selected_host_keeps_the_log_that_it_shares(logs):
    (logs / "logs.csv").write_text("path,machine,credit\nbefore.log,*,Ops\nretry.log,*,Lab\n")
    data = cpulab.load(logs).select("web1")
    assert list(data.logs["credit"]) == ["Ops"]
    assert list(data["time"]["machine"].cat.categories) == ["web1"]
