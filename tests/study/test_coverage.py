"""The index from the articles to the reproduction, as the stored notebooks give it."""

import pandas as pd
import pytest
from notebook_runs import stored_exhibits
from published_values import Shown, missing_values

from cpulab.files.bundled import bundled
from cpulab.study import catalogue
from cpulab.study.coverage import NOT_SHOWN, PARTLY_SHOWN, coverage

SHOWN = stored_exhibits()
TPCC = pd.read_csv(bundled("data/raw") / "tables/mysql-tpcc.csv")


@pytest.fixture(scope="module")
def index():
    return coverage(SHOWN).set_index("item")


def marks_of(index, item):
    places = index.shown_in[item].split("; ")
    return SHOWN[(SHOWN.kind + "s/" + SHOWN.name).isin(places)]


def test_a_tables_links_lead_to_one_notebook_that_shows_its_every_value(index):
    lacking = {}
    for table in catalogue.TABLES.index:
        marks = marks_of(index, table)
        assert marks.notebook.nunique() == 1
        assert all(table in covers for covers in marks.covers)
        shown = [Shown(mark.csv, f"{mark.title} {mark.note or ''}") for mark in marks.itertuples()]
        lacking[table] = missing_values(table, shown)
    assert {table: values for table, values in lacking.items() if values} == {}


def test_an_images_links_lead_to_what_was_read_from_it(index):
    for image, files in catalogue.IMAGES.data_files.dropna().items():
        read = {file.removeprefix("tables/") for file in files.split(";")}
        assert all(read.intersection(covers) for covers in marks_of(index, image).covers), image
        assert read <= set(SHOWN.covers.explode())


def test_every_table_image_and_claim_is_listed_and_redone(index):
    listings = (catalogue.TABLES, catalogue.IMAGES, catalogue.CLAIMS)
    assert list(index.index) == [item for listing in listings for item in listing.index]
    assert list(index.index[index.status.isin([NOT_SHOWN, PARTLY_SHOWN])]) == []
    assert index.verdict[catalogue.CLAIMS.index].notna().all()


def test_an_image_that_nobody_saw_is_not_counted_as_shown(index):
    unseen = catalogue.IMAGES.query("status == 'not available'").index
    assert len(unseen) >= 32 and set(index.status[unseen]) == {"not available"}


def test_a_chart_and_a_table_lead_to_their_own_figures(index):
    assert index.shown_in["image-20210924185044090.png"] == "figures/latency-ft2500-curves"
    assert index.shown_in["mysql-tpcc.csv"].endswith("; figures/databases-tpcc")


def test_a_table_whose_exhibits_are_absent_is_not_covered():
    table = coverage(SHOWN[~SHOWN.name.isin(["databases-tpcc-busy", "contention-huge-pages"])])
    status = table.set_index("item").status
    assert (status["mysql-tpcc.csv"], status["hygon-hugepages.csv"]) == (PARTLY_SHOWN, NOT_SHOWN)


def lacking(frame):
    missing = missing_values("mysql-tpcc.csv", [Shown(frame.to_csv(index=False), "")])
    return {(value.column, value.text) for value in missing}


def test_a_table_may_be_sorted_and_renamed_but_lose_no_row_or_column():
    assert lacking(TPCC[::-1].rename(columns=str.upper)) == set()
    assert ("tpmc", "206055") in lacking(TPCC[TPCC.tpmc != 206055])
    assert {column for column, _ in lacking(TPCC.drop(columns="tpmc"))} == {"tpmc"}
