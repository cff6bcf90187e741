import csv
import gzip
import json
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpulab
import cpulab_parsers as parsers
from cpulab.data.inputs import list_logs
from cpulab.data.store import folder as stored
from cpulab.data.store import formats, parts
from cpulab.files.bundled import bundled
from cpulab.files.writing import staging_area

FORMATS = ["csv", "json", "parquet"]
# Written once by the releases of their versions. Version 1 is cut down, but for `whole`.
# Never renew these.
VERSION_1 = Path(__file__).with_name("version-1")
VERSION_2 = Path(__file__).with_name("version-2")
MASK = r"\*{3}\w+"  # a secret that an old version masked cannot get today's mark


def assert_same(stored, raw):
    assert list(stored) == list(raw)
    for name in raw:
        pd.testing.assert_frame_equal(stored[name], raw[name], check_exact=True, obj=name)
    pd.testing.assert_frame_equal(stored.logs, raw.logs)
    pd.testing.assert_frame_equal(stored.machines, raw.machines)


@pytest.mark.parametrize("file_format", FORMATS)
def test_a_stored_folder_loads_as_its_logs_do(parse, logs, tmp_path, file_format):
    parse(logs, "-o", tmp_path / "out", "--format", file_format)
    assert_same(cpulab.load(tmp_path / "out"), cpulab.load(logs))


def test_so_does_the_study(study, tmp_path):
    listing = list_logs(bundled("data/raw"))
    listing = parts.parse_into(tmp_path, listing, parsers.Options())
    for file_format in FORMATS:
        with staging_area(tmp_path / file_format):
            stored.publish(tmp_path, tmp_path / file_format, listing, file_format, None)
        shutil.rmtree(tmp_path / "ready")
        assert_same(cpulab.load(tmp_path / file_format), study)


def test_csv_does_not_depend_on_where_the_logs_are(parse, logs, tmp_path, contents):
    parse(logs, "-o", tmp_path / "first")
    parse(logs.rename(tmp_path / "moved"), "-o", tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


def test_csv_has_whole_counts_in_full_and_no_formula(parse, logs, tmp_path):
    parse(logs, "-o", tmp_path / "out")
    content = (tmp_path / "out/perf_stat.csv").read_bytes()
    row = next(csv.DictReader(content.decode().splitlines(keepends=True)))
    assert b"\r" not in content
    assert (row["value"], row["cpus"]) == ("310980728138", "1,53")
    assert (row["machine"], row["config"], row["source"]) == ("'=1+1", "'@x\ny", "'-b 鲲鹏.log")


@given(
    st.lists(st.tuples(st.none() | st.text(), st.none() | st.floats(allow_nan=False)), min_size=1)
)
def test_any_text_and_number_reads_back_exactly(tmp_path_factory, rows):
    schema = pa.schema({"word": pa.dictionary(pa.int32(), pa.string()), "number": pa.float64()})
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
    path = tmp_path_factory.getbasetemp() / "round-trip"
    for file_format in FORMATS:
        with path.open("wb") as file:
            formats.write(file, file_format, schema, table.to_batches())
        assert formats.read(path, file_format, schema).to_pylist() == table.to_pylist()


def test_pandas_and_duckdb_read_the_parquet_as_it_is(parse, many_logs, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    out = tmp_path / "out"
    parse(many_logs, "-o", out, "--format", "parquet")
    raw = cpulab.load(many_logs)
    for name in parsers.SCHEMAS:
        frame = pd.read_parquet(out / f"{name}.parquet")
        assert frame.dtypes.astype(str).equals(raw[name][list(frame)].dtypes.astype(str))
        assert frame["source"].tolist() == raw[name]["source"].tolist()
        assert len(duckdb.read_parquet(str(out / f"{name}.parquet/*.parquet"))) == len(frame)
    assert len(list((out / "stream.parquet").iterdir())) == 3
    assert len(list((out / "tpcc.parquet").iterdir())) == 1


def test_a_log_that_fails_late_leaves_none_of_its_rows(parse, logs, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_ROW_GROUP", 1000)
    lines = "".join(f"{second}.000000001,5,,cycles,1000,100.00,,\n" for second in range(1, 90_000))
    (logs / "binary.log").write_bytes(gzip.compress((lines + "x" * 2**25).encode(), 1))
    parse(logs, "-o", tmp_path / "out", "--format", "parquet")
    stored = cpulab.load(tmp_path / "out")
    assert "binary.log" not in set(stored["perf_stat"]["source"])
    assert_same(stored, cpulab.load(logs))


@pytest.mark.parametrize("file_format", FORMATS)
def test_version_1_still_opens(file_format):
    data = cpulab.load(VERSION_1 / file_format)
    copy = data["stream"].iloc[0]
    assert list(copy[["machine", "config", "cpus", "mem_nodes"]]) == ["alpha", "=tuned", "3", "0"]
    assert (copy["bandwidth_mb_s"], copy["line"]) == (10000.25, 3)
    assert list(data.machines.loc["alpha", ["display_name", "price", "rack"]]) == [
        "鲲鹏 A",
        1200.5,
        7,
    ]
    for name, dtypes in parsers.SCHEMAS.items():
        assert data[name].dtypes.astype(str).to_dict().items() > dtypes.items()


def stored_columns(stored, raw, name):
    """Both tables, less the columns that are newer than the stored one."""
    kept = [column for column, values in stored[name].items() if values.notna().any()]
    return stored[name][kept], raw[name][kept]


@pytest.mark.parametrize("file_format", FORMATS)
def test_version_1_gives_the_answers_of_its_logs(file_format):
    stored, raw = (cpulab.load(VERSION_1 / "whole" / name) for name in (file_format, "logs"))
    assert list(stored) == list(raw)
    runs = (data["runs"].astype(object).replace(MASK, "", regex=True) for data in (stored, raw))
    pd.testing.assert_frame_equal(*runs)
    for name in ("stream", "time", "perf_stat", "lscpu"):
        pd.testing.assert_frame_equal(*stored_columns(stored, raw, name), obj=name)
    pd.testing.assert_frame_equal(stored.machines, raw.machines)
    if file_format == "csv":  # the tables are equal, so once is enough
        assert_same_answers(stored, raw)
    assert "hunter2" in (VERSION_1 / "whole/csv/perf_runs.csv").read_text()
    assert not any("hunter2" in table.to_csv() for table in stored.values())


def assert_same_answers(stored, raw):
    # Older versions did not store each value's own line, so they cite its run's first.
    answers = (
        cpulab.compare.versus(data).drop(columns=["line", "lines"]).replace(MASK, "", regex=True)
        for data in (stored, raw)
    )
    pd.testing.assert_frame_equal(*answers)


@pytest.mark.parametrize("file_format", FORMATS)
def test_version_2_keeps_its_machines_and_gives_the_answers_of_its_logs(file_format):
    stored = cpulab.load(VERSION_2 / file_format)
    pooled = cpulab.load(VERSION_2 / "logs", names="{machine}/**")
    assert list(stored) == list(pooled) and not stored.layout.configs
    for name in ("sysbench", "time", "results", "lscpu"):
        assert len(stored[name])
        pd.testing.assert_frame_equal(*stored_columns(stored, pooled, name), obj=name)
    assert_same_answers(stored, pooled)


@pytest.mark.parametrize("old", [VERSION_1 / "whole/parquet", VERSION_2 / "json"])
def test_a_rerun_replaces_an_older_version(parse, logs, tmp_path, old):
    out = shutil.copytree(old, tmp_path / "out")
    parse(logs, "-o", out)
    assert {path.suffix for path in out.iterdir()} == {".csv", ".json"}
    assert json.loads((out / "cpulab.json").read_bytes())["format_version"] == 3


def test_a_newer_version_is_neither_read_nor_replaced(parse, logs, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/cpulab.json").write_text(json.dumps({"format_version": 4}))
    with pytest.raises(cpulab.LogError, match=r"format version 4.*Upgrade cpulab"):
        cpulab.load(tmp_path / "out")
    assert "format version 4" in parse(logs, "-o", tmp_path / "out", status=1).stderr


@pytest.mark.parametrize("content", [None, b"", b"[1]", b"machine,source,line\na,b,many\n"])
@pytest.mark.parametrize(
    "file", ["csv/stream.csv", "json/stream.json", "parquet/stream.parquet/part-000000.parquet"]
)
def test_a_damaged_table_is_named(tmp_path, file, content):
    shutil.copytree(VERSION_1, tmp_path, dirs_exist_ok=True)
    if content is None:
        (tmp_path / file).unlink()
    else:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(cpulab.LogError, match=r"stream\.\w+: cannot be read"):
        cpulab.load(tmp_path / Path(file).parts[0])
