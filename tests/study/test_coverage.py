"""The index from the articles to the reproduction, as the stored notebooks give it."""

import pandas as pd
import pytest
from notebook_runs import stored_exhibits

from cpulab.files.bundled import bundled
from cpulab.study import catalogue
from cpulab.study.coverage import NOT_SHOWN, PARTLY_SHOWN, coverage, unshown_values
from cpulab.study.matching import Shown, missing_values

SHOWN = stored_exhibits()
TPCC = pd.read_csv(bundled("data/raw") / "tables/mysql-tpcc.csv")


@pytest.fixture(scope="module")
def index():
    return coverage(SHOWN).set_index("item")


def test_every_value_of_every_published_table_is_shown():
    assert unshown_values(SHOWN) == {}


def test_every_table_image_and_claim_is_listed_and_redone(index):
    listings = (catalogue.tables(), catalogue.images(), catalogue.claims())
    assert list(index.index) == [item for listing in listings for item in listing.index]
    assert list(index.index[index.status.isin([NOT_SHOWN, PARTLY_SHOWN])]) == []
    assert index.verdict[catalogue.claims().index].notna().all()


def test_an_image_that_nobody_saw_is_not_counted_as_shown(index):
    unseen = catalogue.images().query("status == 'not available'").index
    assert len(unseen) >= 32 and set(index.status[unseen]) == {"not available"}


def test_a_table_leads_to_its_own_chapter_and_not_to_one_that_cites_it(index):
    places = index.shown_in["mysql-tpcc.csv"].split("; ")
    assert index.notebook["mysql-tpcc.csv"] == "07-databases.ipynb"
    assert {place.split("/")[0] for place in places} == {"tables", "figures"}
    assert "tables/scorecard" not in places


def test_a_chart_and_a_table_lead_to_their_own_figures(index):
    assert index.shown_in["image-20210924185044090.png"] == "figures/latency-ft2500-curves"
    assert index.shown_in["mysql-tpcc.csv"].endswith("; figures/databases-tpcc")


def test_a_table_that_is_only_cited_is_not_covered():
    table = coverage(SHOWN[SHOWN.notebook == "00-overview.ipynb"]).set_index("item")
    assert table.status["mysql-tpcc.csv"] == PARTLY_SHOWN
    assert table.status["hygon-hugepages.csv"] == NOT_SHOWN


def lacking(frame):
    missing = missing_values("mysql-tpcc.csv", [Shown(frame.to_csv(index=False), "")])
    return {(value.column, value.text) for value in missing}


def test_a_table_may_be_sorted_and_renamed_but_lose_no_row_or_column():
    assert lacking(TPCC[::-1].rename(columns=str.upper)) == set()
    assert ("tpmc", "206055") in lacking(TPCC[TPCC.tpmc != 206055])
    assert {column for column, _ in lacking(TPCC.drop(columns="tpmc"))} == {"tpmc"}
