"""Styles, languages, widths and legends, read back from the figure that would be saved."""

import logging
import pickle
import re
from string import Formatter

import pandas as pd
import pytest
from matplotlib import font_manager
from matplotlib.colors import to_hex
from matplotlib.text import Text

from cpulab import plots
from cpulab.export import tables
from cpulab.export.saving import figure_csv, render
from cpulab.plots import audit, style
from cpulab.plots.colours import brightness
from cpulab.plots.restyle import restyled
from cpulab.text import language

RUNS = pd.DataFrame(
    {
        "machine": ["b", "b", "a", "a"],
        "threads": [1, 2, 1, 2],
        "latency_ns": [120.5, 130.0, 80.0, None],
        "doubt": ["few runs", None, None, None],
    }
)


def words(figure):
    return {text.get_text() for text in figure.findobj(Text)}


def drawn(figure, look, width=None):
    with plots.using(style=look):
        figure = restyled(figure, width)
    render(figure, ["png"], figure.dpi)
    return figure


def chart():
    ax = plots.bars(RUNS.query("threads == 2"), "latency_ns")
    return plots.caption(ax, plots.tr("and {count} more", count=3), source=plots.tr("Working set"))


def test_chinese_reaches_title_axis_marks_and_source_and_leaves_the_original_english():
    figure = chart()
    with plots.using(lang="zh"):
        assert {"另有 3 项", "延迟（ns）", "无数据", "工作集", "Alpha"} <= words(restyled(figure))
    assert {"and 3 more", "Latency (ns)", "no data", "Working set"} <= words(restyled(figure))


def test_a_table_for_reading_is_translated_and_its_csv_is_not():
    table = pd.DataFrame({"Machine": ["a"], "Threads": [2], "ok": [True]})
    with plots.using(lang="zh"):
        assert tables.as_cells(table)[:2] == (["机器", "线程数", "ok"], [["a", "2", "是"]])
        assert tables.to_csv(table) == "Machine,Threads,ok\na,2,True\n"


def test_a_value_is_translated_only_if_it_is_a_message():
    text = plots.tr("{a} {b}", a=plots.tr("memory"), b="memory")
    assert language.translate(text, "zh") == "内存 memory"
    assert language.translate(pickle.loads(pickle.dumps(text)), "zh") == "内存 memory"


def test_a_users_words_stay_whatever_was_translated_before():
    names = ["memory", "and 3 more", "Threads", "新 机器"]
    frame = pd.DataFrame({"machine": names, "threads": 1, "qps": 1})
    with plots.using(lang="zh"):
        assert "另有 3 项" in words(restyled(chart()))
        for ax in (
            plots.bars(frame, "qps"),
            plots.lines(frame, "threads", "qps", series="machine"),
            plots.scatter(frame, "threads", "qps", panel="machine"),
        ):
            figure = restyled(plots.caption(ax, "Working set"))
            figure.draw_without_rendering()
            assert {*names, "Working set"} <= words(figure)
        across = frame.pivot(index="threads", columns="machine", values="qps")
        for table in (frame, across):
            assert all(name in tables.to_markdown(table) for name in names)


def test_a_translation_has_the_fields_of_its_message():
    def fields(text):
        return {field[1:] for field in Formatter().parse(text) if field[1] is not None}

    entries = language.catalogue("zh").items()
    assert [english for english, chinese in entries if fields(chinese) != fields(english)] == []


def test_throughput_per_price_is_never_called_a_unit_price():
    assert [text for text in language.catalogue("zh").values() if "单位价格" in text] == []


def test_every_catalogue_says_that_a_model_translated_it():
    for path in language.catalogue_paths("zh"):
        assert re.search(r"(?m)^#.*\bmodel\b", path.read_text("utf-8")), path


@pytest.mark.parametrize(
    ("look", "width", "size"), [("slides", None, (10, 5.625)), ("paper", 4, (4, None))]
)
def test_a_figure_takes_its_size_with_no_label_lost(look, width, size):
    shown = chart()
    shown.set_dpi(125)  # as `show` does
    figure = drawn(shown, look, width)
    assert (figure.dpi, figure.get_figwidth()) == (125, size[0])
    assert audit.label_faults(figure) == []
    assert size[1] in (None, figure.get_figheight())


def test_long_names_and_titles_set_by_hand_are_wrapped_again_for_a_slide():
    frame = pd.DataFrame({"machine": [f"rack {n}, in the second hall" for n in range(3)], "n": 1})
    for ax in plots.panels(3, sharey=True):
        plots.bars(frame, "n", xlabel="Queries a second, for each core", ax=ax)
        ax.set_title("Other socket against own node")
    assert audit.label_faults(drawn(plots.caption(ax, "A finding " * 9), "slides")) == []


def test_a_name_that_fits_a_slide_leaves_it_its_shape():
    names = [f"Phytium FT2500, 8-core service, node {n}" for n in range(8)]
    ax = plots.bars(pd.DataFrame({"machine": names, "n": 1}), "n")
    assert drawn(ax.figure, "slides").get_figheight() == 5.625


def test_the_dark_style_keeps_the_size_of_type():
    ax = plots.heatmap(RUNS, "latency_ns", row="machine", column="threads")
    [dark] = drawn(ax.figure, "dark").axes
    assert dark.get_xticklabels()[0].get_fontsize() == ax.get_xticklabels()[0].get_fontsize()


def test_the_dark_style_has_light_words_on_a_dark_page():
    figure = chart()
    figure.axes[0].xaxis.get_major_ticks(20)  # spare ones, as an earlier layout leaves them
    with plots.using(style="dark"):
        figure = restyled(figure)
    assert min(brightness(t.label1.get_color()) for t in figure.axes[0].xaxis.majorTicks) > 0.5
    assert brightness(figure.get_facecolor()) < 0.15
    assert min(brightness(t.get_color()) for t in figure.findobj(Text) if t.get_text()) > 0.5


def test_a_stacked_bars_numbers_stay_on_it_in_another_style():
    ax = plots.stacked(RUNS.head(2), "latency_ns", part="threads")
    [ax] = drawn(ax.figure, "slides").axes
    for bar, text in zip(ax.patches, ax.texts, strict=True):
        centres = (part.get_window_extent().get_points().mean(axis=0) for part in (bar, text))
        assert next(centres) == pytest.approx(next(centres), abs=1)


def test_an_unknown_style_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="paper, slides, dark, not 'poster'"):
        plots.use(style="poster")


def test_a_legend_has_the_colours_of_its_marks():
    ax = plots.bars(RUNS.dropna(subset="latency_ns"), "latency_ns", hue="threads", flag="doubt")
    keys = ax.figure.keys
    doubtful, second, first = (to_hex(bar.get_facecolor()) for bar in ax.patches)
    assert [to_hex(keys[name].get_facecolor()) for name in "12"] == [first, second]
    assert [to_hex(key.get_facecolor()) for key in keys["few runs"]] == [doubtful]
    assert first != second


def test_lines_order_their_series_whatever_the_order_of_the_rows():
    frame = pd.DataFrame({"machine": list("bbaa"), "run": ["r10", "r2"] * 2, "x": 1, "y": range(4)})
    for rows in (frame, frame[::-1]):
        ax = plots.lines(rows, "x", "y", series=["machine", "run"])
        assert [line.get_ydata()[0] for line in ax.lines] == [3, 2, 1, 0]


def test_lines_can_follow_another_column_than_x():
    frame = pd.DataFrame({"threads": [4, 1, 2], "qps": [15, 10, 20], "ms": [9, 1, 2]})
    [line] = plots.lines(frame, "qps", "ms", order="threads", markers=False).lines
    assert (list(line.get_xdata()), line.get_marker()) == ([10, 20, 15], "")


def test_a_figures_csv_holds_what_it_draws_by_hand_too():
    ax = plots.lines(RUNS.head(2), "threads", "latency_ns", reference={"limit": 125})
    ax.plot([3], [99], "o", label="mine")
    assert figure_csv(ax.figure).splitlines() == [
        "mark,machine,machine_name,threads,latency_ns,name",
        "line,b,Beta,1,120.5,",
        "line,b,Beta,2,130,",
        "reference,,,,125,limit",
        "point,,,3,99,mine",
    ]


@pytest.mark.skipif(len(style.font_families()) == 1, reason="needs a Chinese font")
def test_a_chinese_font_with_no_bold_is_used_without_a_warning(monkeypatch, caplog):
    """So matplotlib's list has it, when the font was installed after the list was made."""
    family = style.font_families()[-1]
    manager = font_manager.fontManager
    regular = [font for font in manager.ttflist if font.name != family or font.weight == 400]
    monkeypatch.setattr(manager, "ttflist", regular)
    with caplog.at_level(logging.WARNING):
        found = manager.findfont(
            font_manager.FontProperties(family=family, weight="bold", size=13.37)
        )
    assert "bold" not in found.lower()
    assert caplog.messages == []
