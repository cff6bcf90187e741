import zipfile

import pandas as pd
import pytest
from click.testing import CliRunner

import cpulab
from cpulab.cli import app

CLEAN = """\
machine,config,benchmark,value,unit,better,threads,latency_ms
a,,web,1200.5,req/s,,8,2.5
b,tuned,build,41.25,s,lower,,
b,tuned,build,41.5,s,,,
"""
COLUMNS = ["machine", "config", "benchmark", "value", "unit", "better", "threads", "latency_ms"]
EXPECTED = [
    ["a", "", "web", 1200.5, "req/s", "higher", 8, 2.5],
    ["b", "tuned", "build", 41.25, "s", "lower", "", ""],
    ["b", "tuned", "build", 41.5, "s", "lower", "", ""],
]


@pytest.fixture
def load(tmp_path):
    def write(text):
        (tmp_path / "results.csv").write_text(text, encoding="utf-8")
        return cpulab.load(tmp_path)

    return write


def cells(frame, *columns):
    return frame[list(columns)].astype(object).fillna("").to_numpy().tolist()


def test_it_is_enough_for_a_folder(load, tmp_path):
    data = load(CLEAN)
    assert cells(data["results"], *COLUMNS) == EXPECTED
    assert cells(data["runs"], "machine", "source", "line", "run", "tool")[1:] == [
        ["b", "results.csv", 3, 1, "results"],
        ["b", "results.csv", 4, 2, "results"],
    ]
    assert list(data.machines.index) == ["a", "b"] and data["diagnostics"].empty
    assert cells(cpulab.load(tmp_path / "results.csv")["results"], *COLUMNS) == EXPECTED


def test_it_reads_the_same_as_typed_by_hand(load):
    data = load(
        "Our results\n\nHost;Config;Test;Score;Better;Clients;Latency (ms)\n"
        "a;;web;1.200,5 req/s;;8;2,5 ms\n;;;\nb;tuned;build;41,25 s;Lower is better;-;\n"
        "b;tuned;build;41,5s;;;n/a\nTotal;;;1283;;;\n"
    )
    assert cells(data["results"], *COLUMNS) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("machine,benchmark,speed\na,b,1", ":1: no header row names the columns"),
        ("machine,benchmark,value\na,b,fast", ":2: value is 'fast'"),
        ("machine,benchmark,value\na,b,12k", ":2: value is '12k'"),
        ("machine,benchmark,value,unit\na,b,12 ms,s", ":2: value is '12 ms'"),
        ("machine;benchmark;value\na;b;1.200", ":2: value is '1.200': the mark may group"),
        ("machine,benchmark,value,unit\na,b,1,200", ":2: value is 1 and unit is 200"),
        ("machine,benchmark,value\n,b,1", ":2: this row has no machine"),
        ("machine,benchmark,value,threads\na,b,1,2.5", ":2: threads is '2.5'"),
        ("machine,benchmark,value,better\na,b,1,yes", ":2: better is 'yes'"),
        ("machine,benchmark,value,better\na,b,1,low\nc,b,1,high", ":3: better is higher, but line"),
    ],
)
def test_a_bad_row_is_refused_by_line_and_cause(load, text, message):
    with pytest.raises(cpulab.LogError, match=message):
        load(text)


def test_doubtful_rows_are_reported(load):
    data = load("machine,benchmark,value,unit\na,build,40,s\na,web,0,\na,web,,\na,Build,4,\n")
    assert len(data["results"]) == 2
    assert sorted(cells(data["diagnostics"], "line", "code")) == [
        [3, "no-value"],
        [4, "no-value"],
        [5, "respelt-name"],
    ]


def test_a_row_without_a_value_is_reported_under_its_setup(load):
    data = load("machine,config,benchmark,value\na,before,web,40\na,after,web,0\nb,,web,\n")
    assert list(data["diagnostics"]["setup"]) == ["a:after", "b"]


@pytest.mark.parametrize(
    ("benchmark", "unit", "better"),
    [
        *(("build", unit, "lower") for unit in ("s", "Minutes", "ns/op", "ms per frame", "秒")),
        *(("build", unit, "higher") for unit in ("req/s", "ns/day", "MB/s", "points", "")),
        ("build time (s)", "", "lower"),
    ],
)
def test_a_times_unit_gives_its_direction(load, benchmark, unit, better):
    data = load(f"machine,benchmark,value,unit\na,{benchmark},40,{unit}\n")
    assert cells(data["results"], "better") == [[better]]


@pytest.mark.parametrize(
    ("headings", "typed", "expected"),
    [
        ("latency_ms", "2.5", [2.5, ""]),
        ("p95_ms", "2.5", [2.5, "p95"]),
        ("P99 latency (ms)", "2.5", [2.5, "p99"]),
        ("p99 latency （µs）", "2500", [2.5, "p99"]),
        ("latency_p999_us", "2500", [2.5, "p99.9"]),
        ("avg latency (ms),p50_ms,p99_ms", "1,2,3", [3, "p99"]),
        ("avg latency (ms),p99_ms", "1,", [1, "mean"]),
        ("latency_ms,latency_statistic", "2.5,95th percentile", [2.5, "p95"]),
    ],
)
def test_a_latency_keeps_its_statistic(load, headings, typed, expected):
    data = load(f"machine,benchmark,value,{headings}\na,web,4000.5,{typed}\n")
    assert cells(data["results"], "latency_ms", "latency_statistic") == [expected]


def test_a_rows_date_is_its_runs_unless_it_reads_two_ways(load):
    data = load("machine,benchmark,value,date\na,web,4,2026-03-04\na,web,5,3/4/2026\n")
    assert cells(data["runs"], "date") == [["2026-03-04"], [""]]
    assert cells(data["diagnostics"], "line", "code") == [[3, "unreadable-cell"]]


def test_credit_comes_from_the_rows_and_from_their_machines(load, tmp_path):
    (tmp_path / "machines.csv").write_text("id,Credit\na,Lab\nspare,Nobody\n")
    data = load("machine,benchmark,value,credit\na,web,4,Ops\nb,web,5,\n")
    assert data.credits(["results.csv"]) == ["Lab", "Ops"]


@pytest.mark.parametrize("name", ["results.csv", "machines.csv", "logs.csv"])
def test_a_workbook_under_its_name_is_refused_as_one(tmp_path, name):
    with zipfile.ZipFile(tmp_path / name, "w") as workbook:
        workbook.writestr("xl/workbook.xml", "")
    with pytest.raises(cpulab.LogError, match=f"{name}: .*workbook"):
        cpulab.load(tmp_path)


def test_a_log_of_that_name_is_still_a_log(load):
    data = load("1500000,,cycles,1000,100.00,,\n3000000,,instructions,1000,100.00,,\n")
    assert cells(data["runs"], "machine", "tool") == [["results", "perf_stat"]]


@pytest.mark.parametrize("with_a_log", [False, True])
def test_it_is_stored(load, tmp_path, with_a_log):
    if with_a_log:
        (tmp_path / "a.log").write_text("real\t0m1.500s\nuser\t0m1.250s\nsys\t0m0.000s\n")
    raw = load(CLEAN)
    done = CliRunner().invoke(app, ["parse", str(tmp_path), "-o", str(tmp_path / "parsed")])
    assert done.exit_code == 0
    stored = cpulab.load(tmp_path / "parsed")
    for name in ("results", "runs"):
        pd.testing.assert_frame_equal(stored[name], raw[name])
