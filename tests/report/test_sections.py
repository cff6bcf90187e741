"""What each section says about made-up fleets, whose truth is known, and about the study."""

import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from cpulab.report.facts import Facts
from fleet_logs import Server, oltp_intervals, primes, topology, transcript, write

import cpulab
from cpulab.export import saving as export
from cpulab.plots.audit import label_faults
from cpulab.report import Report, answer, page
from cpulab.report.sections import BUILDERS

SERVERS = {
    "a": Server(),
    "b": Server(
        cores=16, ghz=3.6, smt_gain=1.5, serial_share=0.04, remote_penalty=2, latency_ns=110
    ),
    "c": Server(cores=4, smt=1, nodes=1, ghz=2.4, latency_ns=70),
}


def sections_of(data):
    facts = Facts(data)
    return {name: build(facts) for name, build in BUILDERS.items()}


def table(section, name):
    return next(table.frame for table in section.tables if table.name == name)


@pytest.fixture(scope="module")
def sections(tmp_path_factory):
    logs = {
        f"{name}.log": transcript(server, repeats=4, noise=1e-4) for name, server in SERVERS.items()
    }
    logs["a.log"] += oltp_intervals([900, 1000, 1100])
    logs["machines.csv"] = "id,price,issue_width\na,4000,4\nb,9000,6\nc,1000,4\n"
    return sections_of(cpulab.load(write(tmp_path_factory.mktemp("three"), logs)))


def test_a_full_collection_fills_every_section_and_raises_no_warning(sections):
    filled = {name for name, section in sections.items() if section.has_data and not section.gaps}
    assert filled >= {"comparison", "value", "machines", "scaling", "latency", "numa", "models"}
    assert sections["warnings"].findings == ["No check raised a warning about the measurements."]


def test_titles_state_what_the_machines_were_made_to_do(sections):
    titles = {plot.name: plot.title for section in sections.values() for plot in section.plots}
    assert (
        titles["per-core"]
        == "b is highest per machine; a is highest per core; c is highest per unit of price"
    )
    assert titles["scaling"].startswith(("b reaches 62% of", "b reaches 63% of"))
    assert titles["numa-bandwidth"] == "On b, bandwidth to the slowest remote memory is 50% lower"
    assert titles["sysbench-over-time"] == "a varies by 10.0% from interval to interval"


def test_tables_hold_what_the_machines_were_made_to_do(sections):
    assert table(sections["scaling"], "smt-factor")["SMT factor"].tolist() == [1.25, 1.5]
    assert table(sections["numa"], "numa-latency")["Remote over local"].tolist() == [1.6, 2]
    assert table(sections["counters"], "perf-metrics")["Clock (GHz)"].tolist() == [3, 3.6, 2.4]
    assert table(sections["machines"], "machine-facts")["Cores"].tolist() == [8, 16, 4]
    levels = table(sections["latency"], "cache-levels").head(3)
    assert levels["Size in lscpu"].tolist() == ["32 KiB", "1 MiB", "16 MiB"]
    assert levels["Latency (ns)"].tolist() == [1.3, 4.5, 18]


def test_no_label_overlaps_another(sections):
    for plot in (plot for section in sections.values() for plot in section.plots):
        figure = plot.figure()
        with export.laid_out(figure):
            figure.draw_without_rendering()
            assert label_faults(figure) == [], plot.name
        plt.close(figure)


def test_a_listing_alone_gives_a_report_that_says_what_to_run(tmp_path):
    log = write(tmp_path, {"a.log": topology(Server())}) / "a.log"
    html = Report(cpulab.load(log)).write(tmp_path / "out").read_text(encoding="utf-8")
    assert "cpulab collect" in html and 'id="comparison"' not in html
    assert pd.read_csv(tmp_path / "out/tables/comparison.csv").empty


def test_an_unsupported_ratio_is_marked(load):
    [board] = BUILDERS["comparison"](Facts(load(a=primes(100), b=primes(150)))).tables
    tile = board.rows[0].tiles[1]
    assert (tile.speedup, tile.judged) == ("~1.50×", "too few runs (needs\N{NO-BREAK SPACE}3)")


def test_a_lead_within_the_noise_is_not_announced(tmp_path):
    rates = {"a": 1000, "b": 1005, "c": 500}
    logs = {
        f"{name}.log": topology(Server()) + primes(rate, cpus="", threads=16)
        for name, rate in rates.items()
    }
    [plot] = sections_of(cpulab.load(write(tmp_path, logs)))["value"].plots
    assert plot.title == "a and b are level per machine and per core"


def test_two_machines_of_one_name_are_told_apart(tmp_path):
    files = {"a.log": primes(1), "b.log": primes(2), "machines.csv": "id,display_name\na,X\nb,X\n"}
    facts = Facts(cpulab.load(write(tmp_path, files)))
    assert list(map(facts.label, facts.setups)) == ["X (a)", "X (b)"]


def test_the_studys_own_folder_is_credited_and_flagged(study):
    facts = Facts(study)
    sections = {name: build(facts) for name, build in BUILDERS.items()}
    sections["answer"] = answer.build(facts, sections.values())
    plots = [plot for section in sections.values() for plot in section.plots]
    assert plots and all("plantegg" in plot.source for plot in plots)
    html = page.render(facts, "The study", sections, {plot.name: b"" for plot in plots})
    assert 'href="#pitfall-system-wide-counts"' in html
    assert "lat-mem-rd-cpu7-node0.log:56 (model-transcribed)" in html


def test_an_unknown_section_lists_the_sections(tmp_path):
    report = Report(cpulab.load(write(tmp_path, {"a.log": primes(1)})))
    with pytest.raises(ValueError, match="there are answer, sizing"):
        report.show("summary")
    with pytest.raises(ValueError, match="comparison, pitfalls, measurements"):
        report.table("summary")


@pytest.mark.parametrize(
    ("guest", "rival", "named"),
    [("a", "b", ["a"]), ("b", "b", ["b"]), (None, "b", []), ("a", "a", [])],
)
def test_a_verdict_that_rests_on_a_virtual_machine_says_so(tmp_path, guest, rival, named):
    logs = {}
    for name, server in {"a": SERVERS["a"], "b": SERVERS[rival]}.items():
        hypervisor = "Hypervisor vendor:   KVM\n" if name == guest else ""
        listing = topology(server).replace("L1d cache", f"{hypervisor}L1d cache")
        logs[f"{name}.log"] = listing + "".join(primes(server.speed + n) for n in range(4))
    findings = BUILDERS["comparison"](Facts(cpulab.load(write(tmp_path, logs)))).findings
    assert re.findall(r"(\w+) ran under a hypervisor", " ".join(findings)) == named
