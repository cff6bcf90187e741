"""The page on inputs with little in them, and on the study's own logs."""

import re

import pandas as pd
import pytest
from fleet_logs import Server, primes, topology

from cpulab.report import Report
from cpulab.report.article import Article


def test_a_listing_alone_gives_a_report_that_says_what_to_run(load, tmp_path):
    html = Report(load(a=topology(Server()))).write(tmp_path / "out").read_text(encoding="utf-8")
    assert "cpulab collect" in html and 'id="comparison"' not in html
    assert pd.read_csv(tmp_path / "out/tables/comparison.csv").empty


def test_with_nothing_in_common_each_set_up_is_told_what_the_other_ran(load, tmp_path):
    Report(load(a=primes(100), b=primes(100, limit=500))).write(tmp_path / "out")
    commands = pd.read_csv(tmp_path / "out/tables/to-compare.csv").set_index("Run on")["Command"]
    assert "prime=10000" in commands["b"] and "prime=500" in commands["a"]


def test_a_lead_within_the_noise_is_marked_and_no_figure_announces_it(load, tmp_path):
    rates = {"a": 1000, "b": 1100}
    logs = {name: topology(Server()) + primes(rates[name], cpus="", threads=16) for name in rates}
    html = Report(load(**logs)).write(tmp_path / "out").read_text(encoding="utf-8")
    titles = [text.partition('"')[0] for text in html.split('<img alt="')[1:]]
    assert "~1.10×" in html and len(titles) == 2
    assert all("no clear difference" in title for title in titles)


def test_two_machines_of_one_name_are_told_apart(load):
    data = load({"machines.csv": "id,display_name\na,X\nb,X\n"}, a=primes(1), b=primes(2))
    assert all(name in Report(data).answer for name in ("X (a)", "X (b)"))


def test_no_warnings_is_not_said_beside_a_file_that_was_not_read(load, tmp_path):
    html = Report(load(a=primes(1), b=primes(2), c="")).write(tmp_path / "out").read_text()
    assert "No warnings" not in html and "c.log" in html


def test_the_studys_own_folder_is_credited_and_flagged(study, tmp_path):
    html = Report(study.select("kunpeng-920")).write(tmp_path).read_text(encoding="utf-8")
    figures = [path.read_text("utf-8") for path in tmp_path.glob("figures/*.svg")]
    assert figures and all("plantegg" in svg for svg in figures)
    assert "small-working-set" in html and "(model-transcribed)" in html
    anchors = {*re.findall(r' id="([^"]+)"', html), "closed"}
    assert set(re.findall(r'href="#([^"]+)"', html)) <= anchors


def test_an_unknown_section_lists_the_sections(load):
    report = Report(load(a=primes(1)))
    with pytest.raises(ValueError, match=r"there are answer, .*sizing"):
        report.show("summary")
    with pytest.raises(ValueError, match="comparison, pitfalls, measurements"):
        report.table("summary")


def test_a_machine_whose_listings_disagree_shows_both_counts(load):
    logs = {f"a/{smt}.log": topology(Server(smt=smt)) + primes(smt) for smt in (1, 2)}
    [facts] = Article(load(logs)).parts("machine-facts")
    assert facts.frame["Threads"].tolist() == ["8 or 16"]


def test_two_machines_of_which_one_has_two_configs_open_on_a_ranking(load, tmp_path):
    rates = {"old,": 100, "new,x": 200, "new,y": 300}
    rows = [f"{setup},{work},{rate}\n" for setup, rate in rates.items() for work in ("web", "db")]
    data = load({"results.csv": "machine,config,benchmark,value\n" + "".join(rows)})
    Report(data).write(tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/figures/answer.csv")["median"].tolist() == [300, 200, 100]
