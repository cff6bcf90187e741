"""The site and the report in headless Chromium, on a phone's screen and on a laptop's."""

import io
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pytest
from fleet_logs import Server, openssl, topology, write
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

import cpulab
from cpulab.export import tables
from cpulab.files.bundled import notebook_paths
from cpulab.report import Report
from cpulab.reproduce.build import build
from cpulab.study import catalogue

CHROMIUM = shutil.which("chromium")
SCREENS = [{"width": 390, "height": 844}, {"width": 1280, "height": 800}]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")

# The elements that are not wholly in view from left to right, in the window or in their own box.
CUT = """elements => elements.filter(element => {
    const box = element.getBoundingClientRect();
    const frame = (element.closest(".scroll") ?? document.documentElement).getBoundingClientRect();
    return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
}).map(element => element.alt || element.textContent)"""
EXPORTED = "figure:not(:has([src^='data:image/png']))"  # a stored picture has no file
FULL_SIZE_LINKS = """figures => figures.map(figure =>
    [...figure.querySelectorAll("a")].find(a => a.textContent == "Full size")?.href ?? "")"""


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The overview is run, and the other pages are made from stored outputs."""
    out = tmp_path_factory.mktemp("site")
    overview, *others = notebook_paths()
    build(out, [overview], lambda step: None, others=others)
    return out


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    rates = {"a-long-name-of-a-server-in-rack-17": 1_234_567, "old": 987_654, "新机器": 2_345_678}
    logs = {
        f"{name}.log": topology(Server()) + "".join(openssl(rate + step) for step in range(4))
        for name, rate in rates.items()
    }
    folder = write(tmp_path_factory.mktemp("logs"), logs)
    return Report(cpulab.load(folder), "old").write(folder / "out")


def assert_fits_both_screens(page, path):
    page.goto(path.as_uri())
    page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
    for link in page.eval_on_selector_all(EXPORTED, FULL_SIZE_LINKS):
        assert Path(unquote(urlparse(link).path)).is_file(), f"{path.name}: no full-size link"
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert page.evaluate("document.documentElement.scrollWidth") == screen["width"], path.name
        assert page.eval_on_selector_all("img", CUT) == [], path.name


def test_no_page_of_the_site_scrolls_sideways_or_cuts_a_figure(page, site):
    paths = sorted(site.rglob("*.html"))
    assert len(paths) > len(notebook_paths())
    for path in paths:
        assert_fits_both_screens(page, path)


@pytest.mark.parametrize("screen", SCREENS, ids=lambda screen: screen["width"])
def test_the_first_screen_has_the_winners_and_the_scorecard(page, site, screen):
    page.set_viewport_size(screen)
    page.goto((site / "index.html").as_uri())
    answer = page.locator("main p").first
    assert "Xeon" in answer.inner_text() and "Kunpeng" in answer.inner_text()
    assert page.locator("#figure-scorecard").bounding_box()["y"] < screen["height"] - 150
    contents = " ".join(page.locator(".contents").all_inner_texts())
    assert "bandwidth" in contents and "latency" in contents


def test_a_table_of_the_articles_is_two_clicks_away_under_its_code(page, site):
    page.goto((site / "index.html").as_uri())
    page.get_by_role("link", name="Find a table").click()
    title = catalogue.TABLES["title"]["mysql-tpcc.csv"]
    page.locator("tr", has_text=title).first.locator("a").first.click()
    assert "206,055" in page.locator(":target").inner_text()
    code = page.locator(".highlight:has(+ :target)")
    assert "show(" in code.inner_text()
    page.get_by_label("Hide the code").check()
    assert not code.is_visible()
    download = page.get_by_role("link", name="Download the notebook").get_attribute("href")
    assert (site / "notebooks" / download).is_file()


def test_a_table_shows_a_shadow_only_while_it_hides_columns(page):
    table = pd.DataFrame(1000, range(3), [f"column{n}" for n in range(12)])
    page.set_content(tables.to_html(table))

    def right_edge(screen):
        page.set_viewport_size(screen)
        return imread(io.BytesIO(page.locator(".scroll").screenshot()))[0, -2, :3].mean()

    assert right_edge(SCREENS[0]) < 0.8 and right_edge(SCREENS[1]) == 1


def test_the_report_fits_and_its_first_table_shows_whole_numbers(page, report):
    assert_fits_both_screens(page, report)
    values = page.locator(".result").first.locator(".value")
    for screen in SCREENS:
        page.set_viewport_size(screen)
        assert values.count() == 3 and values.evaluate_all(CUT) == []
        assert values.evaluate_all("all => all.map(one => one.getClientRects().length)") == [1] * 3


def test_a_number_of_the_answer_leads_to_its_lines_on_a_phone(page, report):
    page.set_viewport_size(SCREENS[0])
    page.goto(report.as_uri())
    page.locator("#answer p a", has_text="2,345,680").click()
    box = page.locator(":target").bounding_box()
    assert box["y"] >= 0 and box["y"] + box["height"] <= SCREENS[0]["height"]
    name, line = page.locator(":target code").first.inner_text().split(":")
    assert "2345678.00" in (report.parents[1] / name).read_text().splitlines()[int(line) - 1]
