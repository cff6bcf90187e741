"""What the charts draw, read back from their lines and patches."""

import io

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager
from matplotlib.colors import to_hex
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

import cpulab
from cpulab import plots
from cpulab.export.saving import figure_csv, render
from cpulab.plots import audit
from cpulab.plots.colours import PALETTE

RESULTS = pd.DataFrame({"machine": ["b", "a"], "latency_ns": [120.0, 80.0]})
SERIES = pd.DataFrame(
    {"machine": list("aaabb"), "cores": [4, 1, 2, 1, 2], "qps": [35, 10, None, 5, 9]}
)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def faults(ax):
    render(ax.figure, ["png"], ax.figure.dpi)
    return audit.label_faults(ax.figure)


def test_bars_keep_the_frames_order_and_name_the_unit():
    ax = plots.bars(RESULTS, "latency_ns")
    assert [bar.get_width() for bar in ax.patches] == [120, 80]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["Beta", "Alpha"]
    assert (ax.get_xlabel(), ax.get_xlim()[0]) == ("Latency (ns)", 0)


def test_a_machine_keeps_its_colour_in_any_chart_and_company():
    bar = plots.bars(RESULTS.head(1), "latency_ns").patches[0]
    line = plots.lines(SERIES, "cores", "qps", series="machine").lines[1]
    point = plots.scatter(SERIES.tail(2), "cores", "qps").lines[0]
    colours = {to_hex(c) for c in (bar.get_facecolor(), line.get_color(), point.get_color())}
    assert colours == {PALETTE[1].lower()}


def test_twenty_machines_have_twenty_colours():
    fleet = pd.DataFrame({"machine": [f"host{n}" for n in range(20)], "qps": 1})
    assert len({to_hex(bar.get_facecolor()) for bar in plots.bars(fleet, "qps").patches}) == 20


def test_a_missing_value_is_said_and_never_drawn_as_zero():
    ax = plots.bars(RESULTS.assign(latency_ns=[None, 80]), "latency_ns")
    assert (len(ax.patches), texts(ax)) == (1, ["no data", "80"])


def test_a_doubtful_bar_is_hatched_and_explained():
    ax = plots.bars(RESULTS.assign(why=["multiplexed", None]), "latency_ns", flag="why")
    assert [bool(bar.get_hatch()) for bar in ax.patches] == [True, False]
    assert list(ax.figure.keys) == ["multiplexed"]


def test_repeated_labels_are_refused_rather_than_averaged():
    with pytest.raises(ValueError, match="several rows are labelled 'Alpha'"):
        plots.bars(SERIES, "qps")


def test_dots_carry_their_intervals():
    frame = RESULTS.assign(low=[100, None], high=[150, None])
    ax = plots.dots(frame, "latency_ns", interval=("low", "high"))
    assert [list(line.get_xdata()) for line in ax.lines] == [[100, 150], [120], [80]]


def test_lines_run_in_order_of_x_and_leave_gaps():
    ax = plots.lines(SERIES, "cores", "qps", series="machine")
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), [[1, 10], [2, np.nan], [4, 35]])
    assert (texts(ax), ax.get_ylim()[0]) == (["Alpha", "Beta"], 0)


def test_lines_never_join_machines_into_a_zigzag():
    assert texts(plots.lines(SERIES, "cores", "qps")) == ["Alpha", "Beta"]
    apart = SERIES.assign(cores=[1, 3, 5, 2, 4], test="copy")
    assert texts(plots.lines(apart, "cores", "qps", series="test")) == ["Alpha, copy", "Beta, copy"]
    assert len(plots.lines(RESULTS.assign(ghz=[2, 3]), "ghz", "latency_ns").lines) == 1
    with pytest.raises(ValueError, match="series"):
        plots.lines(SERIES.rename(columns={"machine": "host"}), "cores", "qps")


def test_a_lines_last_value_is_in_its_label_and_not_in_its_name():
    rows = SERIES.tail(2).assign(name="mine")
    ax = plots.lines(rows, "cores", "qps", series="name", template="{:.0f}/s", reference={"aim": 7})
    assert texts(ax) == ["mine: 9/s", "aim"]
    table = pd.read_csv(io.StringIO(figure_csv(ax.figure)))
    assert table["name"].tolist() == ["mine", "mine", "aim"] and "_name" not in table


@pytest.mark.parametrize(
    "draw",
    [
        lambda frame: plots.bars(frame, "qps", hue="cores"),
        lambda frame: plots.dots(frame, "qps", hue="cores"),
        lambda frame: plots.stacked(frame, "qps", part="cores"),
        lambda frame: plots.lines(frame, "cores", "qps"),
        lambda frame: plots.scatter(frame, "cores", "qps"),
        lambda frame: plots.heatmap(frame, "qps", row="machine", column="cores"),
    ],
)
def test_a_doubtful_number_keeps_its_flag_in_the_picture_and_the_csv(draw, tmp_path):
    ax = draw(SERIES.assign(flags=["", "", None, "", "throttled"]))
    assert "throttled" in cpulab.save(ax, tmp_path / "f.svg").read_text()
    table = pd.read_csv(cpulab.save(ax, tmp_path / "f.csv"))
    assert table.dropna(subset="flags")["qps"].tolist() == [9]


def test_later_charts_appear_by_themselves_in_a_real_kernel():
    first = "import pandas as pd; from cpulab import plots; rows = pd.DataFrame({'machine': ['a'], 'n': 1})"
    cells = [first, "plots.bars(rows, 'n')", "rows.plot()", "plots.dots(rows, 'n')"]
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))  # this Python
    NotebookClient(notebook, manager).execute(cleanup_kc=True)
    pictures = [sum("image/png" in out.data for out in cell.outputs) for cell in notebook.cells]
    assert pictures == [0, 1, 1, 1]


def test_panels_are_small_multiples():
    axes = plots.lines(SERIES, "cores", "qps", panel="machine").figure.axes
    assert [ax.get_title("left") for ax in axes] == ["Alpha", "Beta"]


def test_stacked_parts_start_where_the_last_ended():
    ax = plots.stacked(SERIES.tail(2), "qps", part="cores")
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 5), (5, 9)]


def test_a_heat_map_writes_each_cell_and_a_dash_for_none():
    ax = plots.heatmap(SERIES, "qps", row="machine", column="cores")
    assert texts(ax) == ["10", "–", "35", "5", "9", "–"]


@pytest.mark.parametrize("ratios", [[1, 1], [1, 0]])
def test_a_ratio_at_the_centre_is_neutral_whatever_stands_beside_it(ratios):
    ax = plots.heatmap(RESULTS.assign(r=ratios, x="x"), "r", row="machine", column="x", centre=1)
    [cells] = ax.collections
    assert cells.to_rgba(cells.get_array())[0, 0] == pytest.approx([0.97, 0.97, 0.97, 1], abs=0.01)


def test_a_latency_curve_shows_measured_levels_beside_lscpu():
    curve = pd.DataFrame({"size_mib": 2.0 ** np.arange(-7, 6), "latency_ns": [1] * 3 + [90] * 10})
    levels = pd.DataFrame(
        {"level": ["L1", "memory"], "size_kib": [32, None], "latency_ns": [1, 90]}
    )
    ax = plots.latency_curve(curve, levels=levels, caches_kib={"L1": 48, "L3": 1e6})
    assert texts(ax) == ["lscpu L1\n48 KiB", "L1: 1 ns\nto 32 KiB", "memory: 90 ns"]
    assert (ax.get_xscale(), faults(ax)) == ("log", [])


def test_charts_draw_on_a_users_axes_and_leave_their_settings_alone():
    before = dict(matplotlib.rcParams)
    _, ax = plt.subplots()
    assert plots.bars(SERIES.dropna(), "qps", hue="cores", ax=ax) is ax
    assert ax.get_legend() is not None and dict(matplotlib.rcParams) == before


@pytest.mark.parametrize("chart", ["bars", "lines", "scatter"])
def test_crowded_labels_neither_overlap_nor_clip(chart):
    names = [f"rack-{n} " + "long name " * (n % 3) for n in range(12)]
    frame = pd.DataFrame({"machine": names, "x": np.arange(12) // 2, "y": 5.0 + np.arange(12) // 4})
    ax = {
        "bars": lambda: plots.bars(frame, "y"),
        "lines": lambda: plots.lines(frame, "x", "y", series="machine"),
        "scatter": lambda: plots.scatter(frame, "x", "y", label="machine"),
    }[chart]()
    plots.caption(ax, "A long finding " * 12, subtitle="W" * 200, source="Source: " + "logs " * 60)
    assert faults(ax) == []


def test_the_audit_sees_overlaps_and_clipping():
    ax = plots.bars(RESULTS, "latency_ns")
    for x, word in ((0.5, "one"), (0.5, "two"), (0.99, "over the edge")):
        ax.figure.text(x, 0.9, word)
    assert {"'one' overlaps 'two'", "'over the edge' is clipped"} <= set(faults(ax))


@pytest.mark.parametrize(
    "draw",
    [
        lambda frame: plots.bars(frame, "qps", hue="cores"),
        lambda frame: plots.lines(frame, "cores", "qps", series="machine"),
        lambda frame: plots.scatter(frame, "cores", "qps"),
        lambda frame: plots.heatmap(frame, "qps", row="machine", column="cores"),
    ],
)
def test_a_digest_sees_a_sixth_digit_but_not_a_platforms_last(draw):
    same, noisy, changed = (
        audit.digest(draw(SERIES.assign(qps=SERIES.qps / 7 * [1, 1, 1, 1, factor])).figure)
        for factor in (1, 1 + 1e-14, 1 + 1e-6)
    )
    assert same == noisy != changed


def test_a_logarithmic_axis_writes_all_its_thousands_one_way():
    ax = plots.lines(pd.DataFrame({"x": [1, 2], "y": [400, 60_000]}), "x", "y", logy=True)
    written = [label.get_text() for label in ax.get_yticklabels()]
    assert written == ["500", "1k", "2k", "5k", "10k", "20k", "50k"]
