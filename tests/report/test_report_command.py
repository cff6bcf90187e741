"""`cpulab report` from the outside, on a small folder with awkward names and one unreadable file."""

import re
import subprocess
import sys
from html import escape, unescape

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from fleet_logs import TWO_SWEEPS, Server, primes, stream, topology, write

import cpulab
from cpulab.cli import app
from cpulab.report import Report

FORMULA, MARKUP = "=SUM($A$1)|$x_{$", "海光 <script>a/b</script>"
LOGS = {
    "old.log": topology(Server()) + "".join(primes(rate) for rate in (99, 100, 100, 101)),
    "海光.log": "".join(primes(rate) for rate in (140, 143.45, 143.45, 145))
    + stream(9000, probe=False, add=1.5),
    "core.bin": "\0\1\2" * 50,
    "machines.csv": f"id,display_name\nold,{FORMULA}\n海光,{MARKUP}\ntypo,\n",
}


def run(*arguments):
    command = [sys.executable, "-m", "cpulab", "report", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, encoding="utf-8")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write(tmp_path_factory.mktemp("logs"), LOGS)


@pytest.fixture(scope="module")
def finished(logs):
    return run(logs, "-o", logs / "out")


@pytest.fixture
def out(logs, finished):
    assert finished.returncode == 0, finished.stderr
    return logs / "out"


@pytest.fixture
def page(out):
    return (out / "report.html").read_text(encoding="utf-8")


def test_what_was_not_read_is_named_and_the_rest_is_reported(finished, page):
    assert MARKUP in finished.stdout
    for said in (finished.stderr, unescape(page)):
        assert "core.bin" in said
        assert "'typo'" in said


def test_the_tables_hold_the_comparison_and_the_pitfalls(out):
    compared = pd.read_csv(out / "tables/comparison.csv")
    assert compared[["machine", "median", "verdict"]].head(2).values.tolist() == [
        ["old", 100, "baseline"],
        ["海光", 143.45, "better"],
    ]
    found = pd.read_csv(out / "tables/pitfalls.csv")
    assert list(found)[:6] == ["code", "severity", "machine", "source", "line", "message"]
    assert found.loc[found["severity"] == "warning", "code"].tolist() == ["stream-add"]


def test_the_page_stands_alone_and_its_links_lead_somewhere(out, page):
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)"', page))
    targets = re.findall(r'href="(?!data:)([^"]*)"', page)
    assert all(target[0] == "#" or (out / target).is_file() for target in targets)
    ids = set(re.findall(r'id="([^"]*)"', page))
    assert {target[1:] for target in targets if target[0] == "#"} <= ids
    assert "<script" not in page


def test_the_page_leads_with_the_comparison_and_says_what_to_run(page):
    assert re.findall(r'<section id="(\w+)"', page) == [
        *("answer", "comparison", "warnings", "machines", "gaps", "method", "details")
    ]
    assert "cpulab collect --only memory" in page
    assert re.search(r"海光\.log:\d+, \d+, \d+, \d+", page)


def test_names_stay_text(out, page):
    assert escape(MARKUP) in page
    assert f"'{FORMULA}" in (out / "tables/summary.csv").read_text(encoding="utf-8")
    assert all(re.fullmatch(r"[a-z0-9.-]+", path.name) for path in out.glob("*/*"))
    book = openpyxl.load_workbook(out / "report.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert FORMULA in {cell.value for cell in cells}
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_the_workbook_has_whole_numbers_under_frozen_headings(out):
    assert {sheet.freeze_panes for sheet in openpyxl.load_workbook(out / "report.xlsx")} == {"A2"}
    assert pd.read_excel(out / "report.xlsx", "comparison")["ratio"][1] == pytest.approx(
        1.4345, 1e-12
    )


@pytest.mark.filterwarnings("ignore:No installed font")
def test_a_second_report_is_the_same_bytes_and_does_not_read_the_first(logs, out, tmp_path):
    Report(cpulab.load(logs), logs=[str(logs)]).write(tmp_path)
    files = [path.relative_to(out) for path in out.rglob("*") if path.is_file()]
    assert {"svg", "png", "pdf", "csv", "md"} <= {path.suffix[1:] for path in files}
    assert [f for f in files if (out / f).read_bytes() != (tmp_path / f).read_bytes()] == []


def test_a_wrong_baseline_is_one_line_and_writes_nothing(logs, tmp_path):
    result = run(logs / "old.log", "-o", tmp_path / "out", "--baseline", "new")
    assert result.returncode == 1
    assert result.stderr.endswith(
        "cpulab: the baseline 'new' has no results; the choices are old\n"
    )
    assert not (tmp_path / "out").exists()


def invoke(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)])


@pytest.mark.parametrize("arguments", [["absent"], ["core.bin"], [".", "--strict"]])
def test_bad_input_is_refused(logs, tmp_path, arguments):
    result = invoke(logs / arguments[0], *arguments[1:], "-o", tmp_path / "out")
    assert result.exit_code == 1 and result.stderr.startswith("cpulab: ")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "option",
    [
        *(["--decimal", "x"], ["--max-bytes", "lots"], ["--encoding", "?"], ["--lang", "fr"]),
        *(["--target", "1,500"], ["--max-latency", "0"], ["--headroom", "100"]),
        *(["--fail-on", "better"], ["--headroom", "30"], ["--noise", "lots"]),
    ],
)
def test_bad_usage_exits_2(logs, option):
    assert invoke(logs, *option).exit_code == 2


def test_a_file_is_not_overwritten_as_the_output(logs):
    assert invoke(logs, "-o", logs / "old.log").exit_code == 1
    assert (logs / "old.log").read_text(encoding="utf-8") == LOGS["old.log"]


def test_a_parsed_folder_gives_the_same_comparison(logs, tmp_path):
    assert CliRunner().invoke(app, ["parse", str(logs), "-o", str(tmp_path)]).exit_code == 0
    stored, raw = (cpulab.compare.versus(cpulab.load(folder)) for folder in (tmp_path, logs))
    pd.testing.assert_frame_equal(stored, raw)


def test_a_decision_from_the_command_line(tmp_path):
    options = "--max-latency 5ms --target 100k --headroom 30% --baseline wide --fail-on worse"
    out = tmp_path / "out"
    logs = write(tmp_path / "logs", TWO_SWEEPS)
    result = invoke(logs, "-o", out, *options.split(), "--title", "Q3 <buy>")
    assert result.exit_code == 3
    assert "fast is worse than wide" in result.stderr
    sized = pd.read_csv(out / "tables/sizing.csv")
    columns = ["machine", "threads", "throughput", "latency_ms", "servers", "cost", "per_price"]
    assert sized[columns].round(6).values.tolist() == [
        ["wide", 16, 12000, 2.5, 12, 9.6, 15000],
        ["fast", 16, 9200, 3, 16, 16, 9200],
    ]
    points = pd.read_csv(out / "tables/sweeps.csv").set_index(["machine", "threads"])
    assert points.loc[("fast", 4), ["runs", "throughput", "latency_ms"]].tolist() == [3, 5200, 1.2]
    drawn = {path.stem for path in out.glob("figures/*.png")}
    assert {"answer", "sweep", "sweep-latency", "price-against-limit"} <= drawn
    summary = (out / "summary.md").read_text(encoding="utf-8")
    assert "fast is worse" in summary.splitlines()[2] and len(summary.splitlines()) < 20
    assert "<h1>Q3 &lt;buy&gt;</h1>" in (out / "report.html").read_text(encoding="utf-8")
    assert "--max-latency 5 --target 100000 --headroom 30" in (out / "report.html").read_text()
    limits = pd.read_csv(out / "tables/limits.csv").drop_duplicates("First choice")
    assert limits.iloc[:, :2].values.tolist() == [[1, "fast"], [1.8, "wide"]]

    sheet = openpyxl.load_workbook(out / "report.xlsx")["sizing"]
    cells = {heading.value: cell for heading, cell in zip(sheet[1], sheet[3], strict=True)}
    assert all(cells[name].data_type == "f" for name in ("servers", "cost", "target"))
    assert cells["price"].coordinate in cells["cost"].value
    assert pd.read_excel(out / "report.xlsx", "sizing")["servers"].tolist() == [12, 16]


def test_a_summary_applies_the_gate_and_loads_no_plotting_library(tmp_path):
    logs = write(tmp_path / "logs", TWO_SWEEPS)
    options = ["report", "logs", "--summary", "--baseline", "wide", "--fail-on", "worse"]
    command = [sys.executable, "-X", "importtime", "-m", "cpulab", *options]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 3 and "matplotlib" not in result.stderr
    assert result.stdout == Report(cpulab.load(logs), "wide", fail_on="worse").summary()
    assert list(tmp_path.iterdir()) == [logs]
