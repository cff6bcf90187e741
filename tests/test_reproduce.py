"""`cpulab reproduce` and `init`, with small notebooks; CI runs the real ones from a wheel."""

import re
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from cpulab import plots
from cpulab.cli import app
from cpulab.export import tables
from cpulab.files.bundled import notebook_paths
from cpulab.reproduce.build import build
from cpulab.reproduce.executing import NotebookError, execute
from cpulab.reproduce.running import chosen_notebooks, run_all
from cpulab.text.appearance import current

SHOWING = """
import cpulab
rows = cpulab.load().published["bc-pi"]
cpulab.show(rows, "single-core-bc", covers=["bc-pi.csv"], title="Pi <timed>", source="Source: us")
cpulab.show(cpulab.plots.bars(rows, "time_s"), "pi", title="Pi")
"""
POST = """
import cpulab, pandas
rows = pandas.DataFrame({"machine": ["memory"], "Threads": [1]})
print("workings")
cpulab.prose("to {size}", size="*memory*")
cpulab.prose("Ours was {command:code}.", command="a_b *")
cpulab.show(cpulab.plots.bars(rows, "Threads"), "speed", title=cpulab.plots.tr("Latency (ns)"))
cpulab.show(rows, "speed", title="T")
rows.plot()
"""
TABLE = "import cpulab, pandas; cpulab.show(pandas.DataFrame({{'Threads': [1]}}), {!r}, title='T')"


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
    small = notebook(folder / "00-small.ipynb", SHOWING)
    other = notebook(folder / "01-other.ipynb", TABLE.format("first"))
    build(folder / "out", [small, other], lambda step: None)
    return folder / "out", small


def test_the_pages_link_every_file_and_need_no_network(built):
    out, _ = built
    linked = set()
    for page in out.rglob("*.html"):
        text = page.read_text("utf-8")
        assert 'src="http' not in text
        for link in re.findall(r'(?:href|src)="(?!data:|https:)([^"#]+)', text):
            linked.add((page.parent / link).resolve().relative_to(out).as_posix())
    files = contents(out).items()  # less the receipts, and the tables with a heading alone
    wanted = {name for name, content in files if content.count(b"\n") > 1 and ".json" not in name}
    assert linked == wanted
    assert {f"figures/pi.{suffix}" for suffix in ("svg", "pdf", "png", "csv")} < linked
    assert "Pi &lt;timed&gt;" in (out / "figures.html").read_text("utf-8")


def test_a_tables_markdown_keeps_its_title_and_credit(built):
    lines = (built[0] / "tables/single-core-bc.md").read_text("utf-8").splitlines()
    assert (lines[0], lines[-1]) == (r"**Pi \<timed\>**", "Source: us")


def test_coverage_comes_from_what_was_displayed(built):
    table = pd.read_csv(built[0] / "tables/coverage.csv", index_col="item")
    assert table.loc["bc-pi.csv"].tolist()[:3] == [
        "shown",
        "00-small.ipynb",
        "tables/single-core-bc",
    ]
    assert table.status["prime-time.csv"] == "NOT SHOWN"


def test_redoing_one_notebook_leaves_the_rest_whole(built, tmp_path):
    out, small = built
    shutil.copytree(out, tmp_path / "out")
    changed = notebook(tmp_path / "01-other.ipynb", TABLE.format("second"))
    build(tmp_path / "out", [changed], lambda step: None, others=[small], lang="zh")
    before, after = contents(out), contents(tmp_path / "out")
    assert before.keys() - after.keys() == {"tables/first.csv", "tables/first.md"}
    assert "线程数" in after["tables/second.md"].decode()
    kept = [name for name in before if re.search(r"pi\.|00-small|parsed/", name)]
    assert [name for name in kept if before[name] != after[name]] == []


def test_a_second_run_gives_the_same_notebook_and_files(built, tmp_path):
    out, small = built
    [(_, again)] = run_all([small], "paper", "en", export_to=tmp_path)
    assert again == nbformat.read(out / "notebooks" / small.name, as_version=4)
    assert contents(tmp_path) and contents(tmp_path).items() <= contents(out).items()


def test_one_notebook_in_a_new_folder_gives_its_own_figures_alone(built, tmp_path):
    build(tmp_path, [built[1]], lambda step: None, others=notebook_paths()[5:6])
    assert {path.stem for path in tmp_path.glob("figures/*")} == {"pi"}
    assert "data:image/png" in next(tmp_path.glob("notebooks/05*.html")).read_text("utf-8")


def test_a_pages_recipe_for_slides_runs_in_any_notebook(built):
    page = (built[0] / "notebooks/00-small.html").read_text("utf-8")
    with plots.using():
        exec(re.search(r"(?s)<pre>([^<]*plots\.use.*?)</pre>", page)[1], {})
        assert current() == ("slides", "zh")


def test_a_notebook_of_ones_own_becomes_a_post(built, tmp_path):
    cells = [
        new_markdown_cell("Working set\n\nMy own words."),
        new_markdown_cell("A note to myself.", metadata={"tags": ["remove-cell"]}),
        new_code_cell(POST),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "article.ipynb")
    out = Path(shutil.copytree(built[0], tmp_path / "out"))
    command = ["reproduce", str(tmp_path / "article.ipynb"), "-o", str(out), "--lang", "zh"]
    assert CliRunner().invoke(app, command).exit_code == 0
    *named, unnamed = (out / "article.md").read_text("utf-8").split("\n\n")
    assert named == [
        "工作集",
        "My own words.",
        r"至 \*memory\*",
        "Ours was `a_b *`.",
        "![延迟（ns）](figures/speed.png)",
        "**T**",
        tables.to_markdown(pd.DataFrame({"机器": ["memory"], "线程数": [1]})).strip(),
        "[CSV](tables/speed.csv)",
    ]
    assert (out / unnamed.strip("![]()\n")).is_file()
    added = contents(out).keys() - contents(built[0]).keys()
    assert len(added) == 9 and contents(built[0]).items() < contents(out).items()


def test_a_failing_notebook_is_named_and_leaves_the_last_output_alone(built, tmp_path):
    out, _ = built
    before = contents(out)
    broken = notebook(tmp_path / "broken.ipynb", "1 / 0")
    result = CliRunner().invoke(app, ["reproduce", str(broken), "-o", str(out)])
    assert result.exit_code == 1
    assert re.search(r"(?s)broken\.ipynb: code cell 1.*ZeroDivisionError", result.stderr)
    assert contents(out) == before


@pytest.mark.parametrize("text", ["", "<html>", "[]", "{}"])
def test_a_file_that_is_no_notebook_is_named(tmp_path, text):
    (tmp_path / "saved.ipynb").write_text(text)
    with pytest.raises(NotebookError, match=r"saved\.ipynb: is not a Jupyter notebook"):
        execute(tmp_path / "saved.ipynb")


def test_notebooks_are_chosen_by_number_name_or_path(tmp_path):
    fifth = notebook_paths()[5]
    assert chosen_notebooks(["5", "05", fifth.name, fifth.stem[3:]]) == [fifth]
    copy = Path(shutil.copy(fifth, tmp_path))
    assert chosen_notebooks([str(copy)]) == [copy]
    for wrong in ("99", f"mistyped/{fifth.name}"):
        with pytest.raises(NotebookError, match=f"there is no notebook '{wrong}'"):
            chosen_notebooks([wrong])


def test_init_copies_the_notebooks_and_never_overwrites_an_edit(tmp_path):
    assert CliRunner().invoke(app, ["init", str(tmp_path)]).exit_code == 0
    assert contents(tmp_path) == {path.name: path.read_bytes() for path in notebook_paths()}
    edited = tmp_path / notebook_paths()[0].name
    edited.write_text("mine")
    again = CliRunner().invoke(app, ["init", str(tmp_path)])
    assert (again.exit_code, edited.read_text()) == (1, "mine")
    assert edited.name in again.stderr
