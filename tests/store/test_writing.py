import json
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest

import cpulab
from cpulab.files.writing import publishing, staging_area


@contextmanager
def disk_of(room):
    """No file may grow past `room` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_rerun_removes_its_own_old_tables_and_no_other_file(parse, logs, tmp_path):
    out = tmp_path / "out"
    parse(logs, "-o", out, "--format", "parquet")
    (out / "notes.csv").write_text("mine")
    parse(logs, "-o", out, "--format", "parquet")
    parse(logs, "-o", out, "--format", "json")
    assert [path.name for path in out.iterdir() if path.suffix != ".json"] == ["notes.csv"]


@pytest.mark.parametrize("name", ["stream.csv", "cpulab.json"])
def test_someone_elses_file_is_not_replaced(parse, logs, tmp_path, contents, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("{}")
    assert name in parse(logs, "-o", out, status=1).stderr
    assert contents(out) == {Path(name): b"{}"}


def test_nor_is_one_among_the_parts(parse, logs, tmp_path):
    parse(logs, "-o", tmp_path / "out", "--format", "parquet")
    (tmp_path / "out/stream.parquet/mine.parquet").touch()
    assert "mine.parquet" in parse(logs, "-o", tmp_path / "out", status=1).stderr


def test_a_marker_cannot_claim_a_file_outside_its_folder(parse, logs, tmp_path):
    parse(logs, "-o", tmp_path / "out")
    marker = tmp_path / "out/cpulab.json"
    marker.write_text(json.dumps(json.loads(marker.read_bytes()) | {"written": ["../logs"]}))
    assert "damaged" in parse(logs / "a.log", "-o", tmp_path / "out", status=1).stderr
    assert logs.is_dir()


def test_inputs_are_neither_replaced_nor_hidden(parse, logs, tmp_path, contents):
    before = contents(logs)
    assert "holds logs" in parse(logs, "-o", logs, status=1).stderr
    assert contents(logs) == before
    parse(logs, "-o", tmp_path / "out")
    assert (
        "this input would be replaced"
        in parse(logs, tmp_path / "out/stream.csv", "-o", tmp_path / "out", status=1).stderr
    )


def test_tables_among_the_logs_are_not_read_as_logs(parse, logs, contents):
    parse(logs, "-o", logs / "parsed")
    first = contents(logs / "parsed")
    parse(logs, "-o", logs / "parsed")
    assert contents(logs / "parsed") == first


def test_single_tables_add_up_but_are_no_dataset(parse, logs, tmp_path):
    out = tmp_path / "out"
    parse(logs, "-o", out, "--table", "stream")
    parse(logs, "-o", out, "--table", "perf_stat")
    assert sorted(path.name for path in out.iterdir()) == [
        "cpulab.json",
        "perf_stat.csv",
        "stream.csv",
    ]
    with pytest.raises(cpulab.LogError, match="--table"):
        cpulab.load(out)


def test_two_runs_cannot_write_one_folder(parse, logs, tmp_path):
    with staging_area(tmp_path / "out"):
        assert "another cpulab parse" in parse(logs, "-o", tmp_path / "out", status=1).stderr


def test_a_stop_between_two_tables_is_never_taken_for_a_dataset(parse, logs, tmp_path, monkeypatch):
    out, move = tmp_path / "out", Path.replace
    parse(logs / "a.log", "-o", out, "--format", "parquet")

    def stop_halfway(source, target):
        if target.parent == out / "perf_stat.parquet":
            raise KeyboardInterrupt
        return move(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stop_halfway)
        parse(logs, "-o", out, "--format", "parquet", status=130)
    with pytest.raises(cpulab.LogError, match="run it again"):
        cpulab.load(out)
    parse(logs, "-o", out, "--format", "parquet")
    assert len(cpulab.load(out)["perf_stat"]) == 2


@pytest.mark.parametrize(("file_format", "room"), [("parquet", 2000), ("json", 100_000)])
def test_a_full_disk_leaves_the_old_tables(
    parse, logs, many_logs, tmp_path, contents, monkeypatch, file_format, room
):
    out = tmp_path / "out"
    parse(logs, "-o", out, "--format", file_format)
    before = contents(out)
    monkeypatch.setattr("sys.dont_write_bytecode", True)  # it would be cut short
    with disk_of(room):
        result = parse(many_logs, "-o", out, "--format", file_format, status=1)
    assert f"{out}: file too large; nothing was written" in result.stderr
    assert contents(out) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_names_the_output_folder_of_any_command(tmp_path):
    with pytest.raises(OSError) as full, publishing(tmp_path / "out", "report") as staging:
        (staging / "page").symlink_to("/dev/full")
        (staging / "page").write_text("text")
    assert full.value.filename == str(tmp_path / "out")
    assert full.value.strerror == "no space left on device; nothing was written"


def test_no_command_replaces_a_file_that_cpulab_did_not_write(tmp_path, contents):
    def publish(command, text):
        with publishing(tmp_path, command) as staging:
            (staging / "page").write_text(text)

    (tmp_path / "page").write_text("mine")
    with pytest.raises(FileExistsError, match="page"):
        publish("report", "new")
    assert contents(tmp_path) == {Path("page"): b"mine"}
    publish("report", "mine")  # nothing is lost
    publish("reproduce", "newer")
    assert (tmp_path / "page").read_text() == "newer"


def test_a_rerun_clears_what_a_killed_run_left(tmp_path):
    (tmp_path / ".cpulab-k1ll3d_x/figures").mkdir(parents=True)
    (tmp_path / ".cpulab.lock").touch()
    (tmp_path / ".mine").mkdir()
    for _ in range(2):
        with publishing(tmp_path, "report") as staging:
            (staging / "page").touch()
    left = {path.name for path in tmp_path.iterdir()}
    assert left == {".mine", "page", ".cpulab-wrote-report.json"}
