"""The sections on the study's subjects, on made-up machines whose truth is known."""

import matplotlib.pyplot as plt
import pytest
from fleet_logs import Server, oltp_intervals, topology, transcript, write

import cpulab
from cpulab.export import saving
from cpulab.plots.audit import label_faults, words
from cpulab.report.article import Article
from cpulab.text.language import messages, untranslated

SECTIONS = ("machines", "scaling", "latency", "numa", "counters", "series", "models")
SERVERS = {
    "a": Server(),
    "b": Server(
        cores=16, ghz=3.6, smt_gain=1.5, serial_share=0.04, remote_penalty=2, latency_ns=110
    ),
    "c": Server(cores=4, smt=1, nodes=1, ghz=2.4, latency_ns=70),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    logs = {f"{name}.log": transcript(own, repeats=2, noise=1e-5) for name, own in SERVERS.items()}
    logs["a.log"] += oltp_intervals([900, 1000, 1100])
    logs["machines.csv"] = "id,price\na,4000\nb,9000\nc,1000\n"
    return Article(cpulab.load(write(tmp_path_factory.mktemp("three"), logs)), "a")


@pytest.mark.parametrize(
    ("table", "column", "values"),
    [
        ("machine-facts", "Cores", [8, 16, 4]),
        ("smt-factor", "SMT factor", [1.25, 1.5]),
        ("scaling-fits", "Efficiency at the top (%)", [93, 62.5, 97]),
        ("cache-levels", "Latency (ns)", [1.3, 4.5, 18, 90]),
        ("numa-latency", "Remote over local", [1.6, 2]),
        ("perf-metrics", "Clock (GHz)", [3, 3.6, 2.4]),
        ("intervals", "Variation (%)", [10]),
        ("model-fits", "Machines", [3, 3, 3]),
    ],
)
def test_tables_hold_what_the_machines_were_made_to_do(report, table, column, values):
    found = report.parts(table)[-1]
    assert found.frame[column].head(4).tolist() == pytest.approx(values, 0.01)


@pytest.mark.parametrize(
    ("figure", "setup", "number"),
    [("scaling", "b", "16"), ("numa-bandwidth", "b", "50%"), ("sysbench-over-time", "a", "10.0%")],
)
def test_a_title_names_the_worst_case(report, figure, setup, number):
    title = report.parts(figure)[0].title
    assert (title.values["setup"], number in title) == (setup, True)


def test_sound_logs_raise_no_warning_and_the_best_value_is_named(report):
    assert report.section("warnings").findings == ["No check raised a warning."]
    assert report.parts("per-core")[0].title.startswith("For its price, c gives")


@pytest.mark.parametrize("name", [*SECTIONS, "answer", "why", "value"])
def test_a_full_collection_fills_a_section_legibly_and_in_chinese_too(report, name):
    section = report.section(name)
    assert section.has_data and not section.gaps
    texts = [section.title, section.intro, *section.findings]
    texts += [text for table in section.tables for text in (table.title, table.note, *table.frame)]
    for plot in section.plots:
        figure = plot.figure()
        texts += words(figure)
        saving.render(figure, ["png"], figure.dpi)
        assert label_faults(figure) == [], plot.name
        plt.close(figure)
    assert untranslated(messages(texts)) == []


def test_the_studys_own_folder_is_credited_and_flagged(study):
    report = Article(study.select(["phytium-ft2500", "hygon-5280"]))
    plots = [plot for name in SECTIONS for plot in report.section(name).plots]
    assert plots and all("plantegg" in plot.source for plot in plots)
    assert "system-wide-counts" in {*report.parts("perf-metrics")[0].frame["Flags"]}
    sources = {*report.parts("cache-levels")[0].frame["Source"]}
    assert "logs/phytium-ft2500/lat-mem-rd-cpu7-node0.log:56 (model-transcribed)" in sources


def test_a_listing_alone_gives_each_section_something_to_run(load):
    report = Article(load(a=topology(Server())))
    assert [name for name in SECTIONS if report.section(name).has_data] == ["machines"]
    assert all(report.section(name).gaps for name in SECTIONS[1:])


def test_curves_that_were_measured_differently_get_figures_of_their_own(load):
    log = transcript(Server(nodes=1), repeats=1)
    report = Article(
        load(a=log, b=log.replace("lat_mem_rd -t", "lat_mem_rd").replace("4.5", "4.6"))
    )
    assert len(report.parts("latency-curves*")) == 2
