import csv
import struct
import sys

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import seaborn as sns
from IPython.core.interactiveshell import InteractiveShell
from markupsafe import Markup
from traitlets.config import Config

import cpulab
from cpulab import plots
from cpulab.export import notebook, tables
from cpulab.files.writing import guard_formula, publishing, unguard_formula
from cpulab.plots import style

FRAME = pd.DataFrame({"machine": ["a", "b"], "qps": [28208, 3602], "ratio": [1 / 3, None]})
HOSTILE = ["=1+1", "<b>x</b>", "a|b *c*", r"$\nosuch{$", "@SUM(A1)", "-cmd"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("suffix", ["svg", "pdf", "png"])
def test_a_figure_exports_to_the_same_bytes_every_time(tmp_path, suffix):
    first, second = plots.bars(FRAME, "qps"), plots.bars(FRAME, "qps")
    saved = [
        cpulab.save(ax, tmp_path / f"f.{suffix}").read_bytes() for ax in (first, first, second)
    ]
    assert saved[0] == saved[1] == saved[2]


def test_a_png_has_300_dots_an_inch(tmp_path):
    figure, ax = plt.subplots(figsize=(4, 2))
    ax.semilogy([1, 1000])
    picture = cpulab.save(figure, tmp_path / "new" / "own.PNG").read_bytes()
    assert struct.unpack(">II", picture[16:24]) == (1200, 600)


def test_save_takes_a_width_a_style_and_a_language_for_one_file(tmp_path):
    ax = plots.bars(FRAME, "qps")
    svg = cpulab.save(ax, tmp_path / "f.svg", width=5, style="dark", lang="zh").read_text("utf-8")
    assert 'width="360pt"' in svg and "每秒查询数" in svg and "#16181d" in svg
    assert ax.figure.get_figwidth() == 8.5
    with pytest.raises(ValueError, match="width is in inches"):
        cpulab.save(ax, tmp_path / "f.svg", width=800)


def test_a_seaborn_grid_saves_like_a_figure(tmp_path):
    grid = sns.catplot(FRAME, x="qps", y="machine", kind="bar")
    assert cpulab.save(grid, tmp_path / "grid.pdf").read_bytes().startswith(b"%PDF")


def test_a_seaborn_chart_keeps_its_names_in_its_csv_and_gets_a_font_for_them(tmp_path, recwarn):
    ax = sns.barplot(FRAME.assign(machine=["a", "新"]), x="qps", y="machine", errorbar=None)
    table = pd.read_csv(cpulab.save(ax, tmp_path / "f.csv"))
    assert table[["y", "x"]].to_numpy().tolist() == [["a", 28208], ["新", 3602]]
    cpulab.save(ax, tmp_path / "f.png")
    lacks_font = len(style.font_families()) == 1
    assert any("fonts-noto-cjk" in str(warning.message) for warning in recwarn) == lacks_font


def test_the_wrong_suffix_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(ValueError, match=r"t\.png: the name must end in \.csv or \.md"):
        cpulab.save(FRAME, tmp_path / "t.png")
    assert not list(tmp_path.iterdir())


def test_readings_keep_their_digits_and_computed_values_get_four(tmp_path):
    frame = FRAME.assign(elapsed_s=[26.729972414, 1.5], count=[2**60 + 1, 3])
    assert cpulab.save(frame, tmp_path / "t.csv").read_text().splitlines() == [
        "machine,qps,ratio,elapsed_s,count",
        "a,28208,0.333,26.729972414,1152921504606846977",
        "b,3602,,1.5,3",
    ]


def test_a_named_index_and_stacked_headings_are_kept():
    table = FRAME.groupby("machine")[["qps"]].agg(["min", "max"])
    assert tables.to_csv(table).splitlines()[:2] == [
        'machine,"qps, min","qps, max"',
        "a,28208,28208",
    ]


def test_users_text_stays_text(tmp_path):
    frame = pd.DataFrame({"machine": HOSTILE, "value": -1.5})
    rows = list(csv.reader(tables.to_csv(frame).splitlines()))[1:]
    assert [row[0] for row in rows if row[0][0] in "=@-"] == []
    assert [unguard_formula(row[0]) for row in rows] == HOSTILE and rows[0][1] == "-1.5"
    assert "<b>" not in tables.to_html(frame)
    assert r"a\|b \*c\*" in tables.to_markdown(frame) and r"\<b\>" in tables.to_markdown(frame)
    figure = plots.caption(plots.bars(frame, "value"), "$5 or $6_")
    assert "$5 or $6_" in cpulab.save(figure, tmp_path / "f.svg").read_text().replace("\\", "")


@pytest.mark.parametrize("text", ["'=1", "''=1", "'plain", "-4.2%", "+", "\t=1"])
def test_the_formula_guard_can_be_undone(text):
    assert unguard_formula(guard_formula(text)) == text


def test_a_character_that_no_font_has_gives_one_warning_with_advice(tmp_path):
    ax = plots.bars(FRAME.assign(machine=["\U000f0001", "\U000f0002"]), "qps")
    with pytest.warns(UserWarning, match="fonts-noto-cjk") as caught:
        cpulab.save(ax, tmp_path / "f.png")
    assert len(caught) == 1


@pytest.fixture
def displayed(monkeypatch):
    calls = []
    monkeypatch.setattr(
        notebook, "display", lambda data, metadata, raw: calls.append((data, metadata))
    )
    return calls


def test_show_marks_its_output_and_writes_nothing(displayed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cpulab.show(plots.bars(FRAME, "qps"), "speed", covers=["t.csv"], title="A leads")
    [(data, metadata)] = displayed
    assert data["text/plain"].startswith("Figure speed: A leads\n2 marks, digest ")
    assert (metadata["cpulab"]["name"], metadata["cpulab"]["covers"]) == ("speed", ["t.csv"])
    assert not list(tmp_path.iterdir()) and not plt.get_fignums()


def test_show_hides_no_row_from_nbval(displayed):
    cpulab.show(pd.DataFrame({"n": range(500)}), "long")
    assert len(displayed[0][0]["text/plain"].splitlines()) == 502


def test_a_name_cannot_leave_the_output_folder():
    with pytest.raises(ValueError, match="file's name"):
        cpulab.show(FRAME, "../escape")


def test_a_mistake_in_a_cell_shows_its_message_alone(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # a shell replaces it
    shell = InteractiveShell(
        config=Config({"HistoryManager": {"enabled": False}}), colors="nocolor"
    )
    monkeypatch.setattr(notebook, "get_ipython", lambda: shell)
    shell.user_ns["frame"] = FRAME
    notebook.shorten_errors()
    assert not shell.run_cell("frame.loc[:, 'qsp']").success
    said = capsys.readouterr().out
    assert said.strip().endswith("KeyError: 'qsp'")
    assert "%tb" in said and "pandas" not in said


def test_publishing_replaces_its_own_files_whole_and_no_others(tmp_path):
    def publish(names, fail=False):
        with publishing(tmp_path, "test") as staging:
            for name in names:
                (staging / name).write_text("failed" if fail else "new")
            if fail:
                raise OSError("disk full")

    (tmp_path / "mine.txt").write_text("mine")
    publish(["kept", "stale"])
    publish(["kept"])
    with pytest.raises(OSError, match="disk full"):
        publish(["kept", "half"], fail=True)
    left = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert left == {"mine.txt": "mine", "kept": "new"}


def test_a_cell_can_carry_a_link_or_markup():
    frame = FRAME.assign(note=pd.Series([Markup("<code>x</code>"), "<i>"], dtype=object))
    html = tables.to_html(frame, links={"qps": ['#a"b', None]})
    assert '<a href="#a&#34;b">28,208</a>' in html and "<td>3,602</td>" in html
    assert "<code>x</code>" in html and "&lt;i&gt;" in html
