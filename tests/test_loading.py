"""Folders of logs, their manifests, and the dataset that they give."""

import gzip
import os
import sys

import pandas as pd
import pytest

import cpulab

STREAM = "".join(
    f"STREAM {kernel} latency: 2.00 nanoseconds\nSTREAM {kernel} bandwidth: 8000.00 MB/sec\n"
    for kernel in ("copy", "scale", "add", "triad")
)


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write


def cells(frame, *columns):
    return frame[list(columns)].astype(object).fillna("").to_numpy().tolist()


def test_the_layout_names_the_machines(folder):
    files = {
        "a/deep/x": STREAM,
        "db1.example.log.gz": gzip.compress(STREAM.encode()),
        "鲲鹏.log": STREAM,
    }
    data = cpulab.load(folder(files | {".git/HEAD": "x", "README.md": "notes"}))
    assert cells(data["runs"], "machine", "source") == [
        ["a", "a/deep/x"],
        ["db1.example", "db1.example.log.gz"],
        ["鲲鹏", "鲲鹏.log"],
    ]
    assert data["diagnostics"].empty and data["stream"].machine.dtype == "category"


def test_one_file_is_a_folder_of_one(folder):
    assert list(cpulab.load(folder({"solo.log": STREAM}) / "solo.log").machines.index) == ["solo"]


def test_a_manifest_alone_lists_the_logs_and_supplies_what_they_omit(folder):
    manifest = (
        "path,machine,config,cpus,mem_nodes,same_as,owner\n"
        "x.log,m,before,7,0.0,,me\nsub\\y.log,m,after,1,,,\ncopy.log,m,,,,x.log,\n"
    )
    files = {"x.log": STREAM, "sub/y.log": f"$ taskset -c 3 stream\n{STREAM}", "copy.log": STREAM}
    data = cpulab.load(folder(files | {"logs.csv": manifest, "stray.log": STREAM}))
    copies = data["stream"].query("kernel == 'copy'")
    assert cells(copies, "config", "cpus", "mem_nodes") == [
        ["before", "7", "0"],
        ["after", "3", ""],
    ]
    assert cells(data["diagnostics"], "source", "code") == [["stray.log", "unlisted"]]
    assert data.logs.owner[0] == "me"


@pytest.mark.parametrize(
    "saved",
    [
        "id,display_name,nominal_ghz,price\nm,海光 7280,2.5,12500\n".encode(),
        "\ufeffID;Display Name;Nominal_GHz;Price;\r\n;;;;\r\nm;海光 7280;2,5;12.500,00 €;\r\n".encode(),
        'Our servers,,,\n\nid,display_name,nominal_ghz,price\n m ,海光 7280,2.5 GHz,"$12,500"\n'.encode(),
        "id\tdisplay_name\tnominal_ghz\tprice\nm\t海光 7280\t2.50\t12 500\n".encode("utf-16"),
        "```\nid,display_name,nominal_ghz,price\nm,海光 7280,２．５,1.25E+04\n```\n".encode(),
        "sep=;\nid;display_name;nominal_ghz;price\nm;海光 7280;2,5;12500\n".encode("gbk"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(folder, saved):
    machines = cpulab.load(folder({"m.log": STREAM, "machines.csv": saved})).machines
    assert cells(machines, "display_name", "nominal_ghz", "price") == [["海光 7280", 2.5, 12500]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("machines.csv", "name\nm\n", r"machines\.csv:1: no header row names the columns id"),
        ("machines.csv", "id,price\nm,cheap\n", r"machines\.csv:2: price is 'cheap'"),
        ("machines.csv", "id;price\nm;12.500\n", r":2: price .* write it as 12500"),
        (
            "machines.csv",
            "id,nominal_ghz\nm,2500\n",
            r":2: nominal_ghz is '2500': not a clock in GHz",
        ),
        ("machines.csv", "id\nm\n\nm\n", r":4: id 'm' is listed twice"),
        ("logs.csv", "path,machine\nm.log,\n", r"logs\.csv:2: this row has no machine"),
        ("logs.csv", "path,machine,cpus\nm.log,m,1,53\n", r":2: 4 cells under 3 columns"),
        ("logs.csv", "path,machine,cpus\nm.log,m,03-Jan\n", r":2: cpus is '03-Jan'.*date"),
        ("logs.csv", "path,machine,same_as\nm.log,m,gone.log\n", r":2: same_as is 'gone.log'"),
    ],
)
def test_a_bad_manifest_is_refused_by_file_line_and_cause(folder, name, content, message):
    with pytest.raises(cpulab.LogError, match=message):
        cpulab.load(folder({"m.log": STREAM, name: content}))


def test_a_bad_file_is_reported_and_the_rest_are_read(folder):
    root = folder({"m/good.log": STREAM, "m/core": bytes(range(256)) * 9})
    data = cpulab.load(root)
    assert len(data["stream"]) == 4
    assert cells(data["diagnostics"], "machine", "source", "severity") == [["m", "m/core", "error"]]
    with pytest.raises(cpulab.LogError, match="m/core"):
        cpulab.load(root, strict=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_is_read_and_a_pipe_is_passed_over(folder):
    root = folder({os.fsdecode("鲲.log".encode("gbk")): STREAM})
    os.mkfifo(root / "pipe")
    assert cells(cpulab.load(root)["runs"], "source") == [[r"\xf6\xef.log"]]


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(cpulab.LogError, match="holds no logs"):
        cpulab.load(tmp_path)
    with pytest.raises(cpulab.LogError, match="nowhere: no such file"):
        cpulab.load(tmp_path / "nowhere")


def test_earlier_outputs_inside_the_folder_are_not_taken_for_logs(folder):
    files = {"out/report.html": "<p>", "out/.cpulab-wrote-report.json": '["report.html"]'}
    data = cpulab.load(folder({"m.log": STREAM, "parsed/cpulab.json": "{}"} | files))
    assert data.logs.path.tolist() == ["m.log"]


def test_own_data_combines_with_the_study_and_selects_back_out(folder, study):
    own = cpulab.load(folder({"m.log": STREAM}))
    both = own.combine(study)
    assert (
        len(both["stream"]) == 4 + len(study["stream"])
        and both["stream"].source.dtype == "category"
    )
    pd.testing.assert_frame_equal(both.select("m")["stream"], own["stream"])
    with pytest.raises(cpulab.LogError, match="both datasets have a machine 'm'"):
        both.combine(own)


def test_a_callers_changes_do_not_reach_the_dataset(folder):
    data = cpulab.load(folder({"m.log": STREAM}))
    mine = data["stream"]
    mine["bandwidth_mb_s"] = 0
    assert data["stream"].bandwidth_mb_s.min() == 8000


def test_across_lays_machines_out_under_their_names(folder):
    data = cpulab.load(
        folder({"b.log": STREAM, "a.log": STREAM, "machines.csv": "id,display_name\nb,Big"})
    )
    table = data.across(data["stream"], "bandwidth_mb_s", rows="kernel")
    assert (list(table.index), list(table)) == (["copy", "scale", "add", "triad"], ["a", "Big"])


def test_setup_groups_the_rows_that_have_no_config_too(folder):
    manifest = "path,machine,config\na.log,m,\nb.log,m,tuned\n"
    data = cpulab.load(folder({"a.log": STREAM, "b.log": STREAM, "logs.csv": manifest, "c": ""}))
    assert data["stream"].groupby("setup").size().to_dict() == {"m": 4, "m:tuned": 4}
    assert all(frame["setup"].notna().all() for frame in data.values())
