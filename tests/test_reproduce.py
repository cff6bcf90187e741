"""`cpulab reproduce` and `init`, with small notebooks; CI runs the real ones from a wheel."""

import re

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from typer.testing import CliRunner

from cpulab.cli import app
from cpulab.files.bundled import notebook_paths
from cpulab.reproduce.build import build
from cpulab.reproduce.running import NotebookError

SHOWING = """
import cpulab
rows = cpulab.load().published["bc-pi"]
cpulab.show(rows[["machine", "time_s"]], "pi", covers=["bc-pi.csv"], title="Pi <timed>", source="Source: us")
cpulab.show(cpulab.plots.bars(rows, "time_s"), "pi", title="Pi")
"""


def notebook(path, code):
    cells = [new_markdown_cell(f"# A question?\n\n[Itself]({path.name})"), new_code_cell(code)]
    nbformat.write(new_notebook(cells=cells), path)
    return path


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduce")
    path = notebook(folder / "00-small.ipynb", SHOWING)
    build(folder / "out", [path], lambda step: None)
    return folder / "out", path


def test_the_index_links_every_file_and_no_page_needs_the_network(built):
    out, _ = built
    linked = set()
    for page in out.rglob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!data:)([^"#]+)', page.read_text("utf-8")):
            linked.add((page.parent / link).resolve().relative_to(out).as_posix())
    assert linked == {name for name in contents(out) if not name.endswith(".json")}
    assert {"figures/pi.svg", "figures/pi.pdf", "figures/pi.png", "tables/pi.md"} < linked
    assert "Pi &lt;timed&gt;" in (out / "index.html").read_text("utf-8")


def test_a_tables_markdown_keeps_its_title_and_credit(built):
    lines = (built[0] / "tables/pi.md").read_text("utf-8").splitlines()
    assert (lines[0], lines[-1]) == (r"**Pi \<timed\>**", "Source: us")


def test_coverage_comes_from_what_was_displayed(built):
    table = pd.read_csv(built[0] / "tables/coverage.csv", index_col="item")
    assert table.loc["bc-pi.csv"].tolist() == ["shown", "00-small.ipynb", "tables/pi"]
    assert table.status["bc-power.csv"] == "NOT SHOWN"


def test_a_second_run_gives_the_same_bytes(built, tmp_path):
    out, path = built
    build(tmp_path, [path], lambda step: None)
    assert contents(tmp_path) == contents(out)


def test_a_failing_notebook_is_named_and_leaves_the_last_output_alone(built, tmp_path):
    out, _ = built
    before = contents(out)
    with pytest.raises(NotebookError, match=r"(?s)broken\.ipynb.*ZeroDivisionError"):
        build(out, [notebook(tmp_path / "broken.ipynb", "1 / 0")], lambda step: None)
    assert contents(out) == before


def test_init_copies_the_notebooks_and_never_overwrites_an_edit(tmp_path):
    assert CliRunner().invoke(app, ["init", str(tmp_path)]).exit_code == 0
    assert contents(tmp_path) == {path.name: path.read_bytes() for path in notebook_paths()}
    edited = tmp_path / notebook_paths()[0].name
    edited.write_text("mine")
    again = CliRunner().invoke(app, ["init", str(tmp_path)])
    assert (again.exit_code, edited.read_text()) == (1, "mine")
    assert edited.name in again.stderr
