"""What any report does with its sections. test_subjects.py has those on the study's subjects."""

import pandas as pd
import pytest
from fleet_logs import Server, primes, topology

from cpulab.report import Report


def test_a_listing_alone_gives_a_page_that_says_what_to_run(load, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    html = Report(load(a=topology(Server()))).write(out).read_text(encoding="utf-8")
    assert "cpulab collect" in html and 'id="comparison"' not in html
    assert pd.read_csv(out / "tables/comparison.csv").empty


def test_an_unsupported_ratio_is_marked(load):
    assert "~1.10×" in Report(load(a=primes(100), b=primes(110))).summary()


def test_two_machines_of_one_name_are_told_apart(load):
    data = load({"machines.csv": "id,display_name\na,X\nb,X\n"}, a=primes(100), b=primes(200))
    answer = Report(data).answer
    assert "X (a)" in answer and "X (b)" in answer


def test_an_unknown_section_lists_the_sections(load):
    report = Report(load(a=primes(1)))
    with pytest.raises(ValueError, match=r"answer, .*sizing"):
        report.show("summary")
    with pytest.raises(ValueError, match="comparison, pitfalls, measurements"):
        report.table("summary")
