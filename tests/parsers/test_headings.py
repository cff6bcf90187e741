"""The headings and dates that stand above runs."""

import json

import pandas as pd
import pytest

import cpulab

RUN = "STREAM copy bandwidth: 5638.21 MB/sec"


def runs(*lines):
    return cpulab.read_text("\n".join(lines) + "\n")["runs"]


def headings(*lines):
    return [json.loads(cell) if pd.notna(cell) else [] for cell in runs(*lines)["heading"]]


@pytest.mark.parametrize(
    "line",
    ["## tuned", "# tuned", "--- tuned ---", "=====tuned=====", "==> tuned <==",
     "*** tuned ***", "tuned\n=====", "##########\ntuned\n##########"],
)  # fmt: skip
def test_forms_of_heading(line):
    assert headings(line, RUN) == [["tuned"]]


@pytest.mark.parametrize(
    "line",
    ["Elapsed: 12 s", "--------", "# this is a remark on what we will try next", "Done.\n-----",
     "   Machine: x86_64", "# cpulab collect: no perf"],
)  # fmt: skip
def test_what_is_no_heading(line):
    assert headings(line, RUN) == [[]]


def test_headings_nest_by_their_style():
    found = headings("== a ==", "-- x --", RUN, "-- y --", RUN, "== b ==", RUN, "-- x --", RUN)
    assert found == [["a", "x"], ["a", "y"], ["b"], ["b", "x"]]


def test_a_machines_name_outlasts_the_section_that_gave_it():
    block = "== system ==\nServer: {}\n== memory ==\n" + RUN
    assert headings(block.format("alder"), block.format("birch")) == [
        ["Server: alder", "memory"],
        ["Server: birch", "memory"],
    ]


def test_hosts_take_the_heading_and_date_above_them():
    found = runs("Date: 2026-03-04", "## cold", "$ pdsh -w a,b ./stream", f"a: {RUN}", f"b: {RUN}")
    assert found[["host", "heading", "date"]].values.tolist() == [
        [host, '["cold"]', "2026-03-04"] for host in "ab"
    ]


def test_a_password_in_a_heading_is_masked():
    assert "hunter2" not in str(headings("=== --mysql-password=hunter2 ===", RUN))


@pytest.mark.parametrize(
    "before",
    ["$ date\nWed Mar  4 15:06:07 CET 2026\n", "Wed 04 Mar 2026 03:06:07 PM UTC\n",
     "2026年 03月 04日 星期三 15:06:07 CST\n", "Script started on 2026-03-04 15:06:07+01:00 [TERM=]\n",
     "# cpulab collect: quick run on vm, started 2026-03-04T15:06:07Z\n",
     "Start: 2026-03-03\nStart: 2026-03-04T15:06:07+00:00\n", "=== 2026/03/04 15:06:07 ===\n",
     "2026-03-04T15:06:00.1Z warming\n2026-03-04T15:06:07.1234567Z ", "[2026-03-04 15:06:07] ", "2026-03-04 15:06:07\n"],
)  # fmt: skip
def test_forms_of_date(before):
    assert runs(before + RUN)["date"].tolist() == ["2026-03-04T15:06:07"]


@pytest.mark.parametrize(
    "line",
    ["Release Date: 2020-01-02", "Last login: Wed Mar  4 15:06:07 2026 from x", "Date: 2026-13-45"],
)
def test_other_dates_are_not_the_runs(line):
    assert runs(line, RUN)["date"].isna().tolist() == [True]
