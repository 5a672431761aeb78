"""The web page of `--plot map.html`, opened from a file in headless Chromium."""

import base64
import gzip
import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import umapscope
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

MARKUP = [
    "</script><script>window.wasRun = 1</script>",
    '<img src=x onerror="window.wasRun = 1">',
    '=HYPERLINK("x"), <b>é</b>',
]
# The first three colours of the palette.
COLOURS = [(0, 114, 178), (230, 159, 0), (0, 158, 115)]


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.execute_cdp_cmd(
            "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": os.getcwd()}
        )
        browser.get(Path(path).resolve().as_uri())
        self.wait_until(lambda: not self.find("#message").text.startswith("Reading"))
        assert self.find("#message").text == ""

    def wait_until(self, is_reached):
        WebDriverWait(self.browser, 120, 0.1).until(lambda _: is_reached())

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return [element.text for element in self.browser.find_elements("css selector", selector)]

    def pixels(self):
        """The map as it is drawn, by line and column."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        return np.asarray(Image.open(io.BytesIO(self.find("#map").screenshot_as_png)).convert("RGB"), int)

    def places_of(self, colour):
        """The x and y of each pixel that has about this colour, from the middle of the map."""
        pixels = self.pixels()
        return (
            np.argwhere(np.abs(pixels - colour).max(axis=2) < 35)[:, ::-1]
            - np.array(pixels.shape[1::-1]) // 2
        )

    def at(self, x, y):
        return ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self.find("#overlay"), int(x), int(y)
        )

    def download(self, name):
        self.find("#download").click()
        self.wait_until(Path(name).exists)
        return pd.read_csv(name)


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    flags = [
        "headless",
        "window-size=1200,800",
        "use-angle=swiftshader",
        "enable-unsafe-swiftshader",
        "disable-quic",
        "no-first-run",
    ]
    flags += ["disable-background-networking", "disable-component-update", "disable-sync"]
    # Chromium does not start as root with its sandbox.
    for flag in flags + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = shutil.which("chromedriver")
    assert driver, "the tests need chromedriver: run tests/run"
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def open_page(browser):
    """Opens a page, which must then log no error and load nothing."""
    yield lambda path="map.html": Page(browser, path)
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert (
        browser.execute_script(
            "return performance.getEntriesByType('resource').filter(e => !e.name.startsWith('data:'))"
        )
        == []
    )


@pytest.fixture
def table():
    """Three far-apart groups of 40 rows."""
    group = np.arange(120) % 3
    values = np.random.default_rng(0).normal(size=(120, 3)) + 30 * np.eye(3)[group]
    return pd.DataFrame(values.round(3), columns=["p", "q", "r"]).assign(
        group=np.array(["ant", "bee", "cat"])[group], email=[f"secret{row}@example.org" for row in range(120)]
    )


def unpacked(path):
    return gzip.decompress(base64.b64decode(re.search(r'id="data">([^<]*)<', Path(path).read_text())[1]))


def test_the_page_holds_only_the_columns_on_show_or_those_chosen_and_says_which(table):
    made = umapscope.embed(table, plot="map.html")
    assert any(note.endswith("these columns: group.") for note in made.notes)
    assert b"bee" in unpacked("map.html")
    assert b"secret" not in unpacked("map.html") + Path("map.html").read_bytes()
    umapscope.embed(table, plot="map.html", plot_columns=["email"])
    assert b"secret" in unpacked("map.html")
    assert b'"bee"' not in unpacked("map.html")


def test_the_columns_that_the_names_of_clusters_quote_are_named_too(table):
    made = umapscope.embed(table.drop(columns="group"), n_clusters=3, plot="map.html")
    quoted = sorted(
        {name for name in "pqr" for text in made.labels["cluster_name"] if re.search(rf"\b{name}\b", text)}
    )
    assert quoted
    assert any(
        note.endswith(f"The names of the clusters also tell of {', '.join(quoted)}.") for note in made.notes
    )


def test_a_row_that_is_not_on_the_map_is_not_in_the_page_and_shifts_no_number(table, open_page):
    table.loc[0] = None
    table.loc[1] = [None, None, None, "hidden", "hidden@example.org"]
    table.to_csv("table.csv", index=False)
    umapscope.embed("table.csv", plot="map.html", color="group", plot_columns=["email"])
    assert b"hidden" not in unpacked("map.html")
    rows = open_page().download("rows.csv")
    assert list(rows["email"]) == list(table["email"][rows["row"] - 1])


def test_a_page_replaces_no_other_html_file(table):
    Path("map.html").write_text("<!doctype html><p>My report")
    with pytest.raises(ValueError, match="no export of umapscope"):
        umapscope.embed(table, plot="map.html")


def test_a_lasso_selects_the_points_inside_it_and_the_csv_has_their_rows(table, open_page):
    made = umapscope.embed(table, plot="map.html", color="group", plot_columns=["email"])
    page = open_page()
    places = page.places_of(COLOURS[1])
    (left, top), (right, bottom) = places.min(axis=0) - 8, places.max(axis=0) + 8
    page.at(left, top).key_down(Keys.SHIFT).click_and_hold().perform()
    for corner in [(right, top), (right, bottom), (left, bottom)]:
        page.at(*corner).perform()
    ActionChains(page.browser).release().key_up(Keys.SHIFT).perform()
    assert page.find("#count").text == "40 of 120 rows selected"
    assert len(page.places_of(COLOURS[2])) < 0.2 * len(places)
    rows = page.download("selection.csv")
    assert list(rows["row"]) == list(range(2, 121, 3))
    assert list(rows["email"]) == list(table["email"][1::3])
    np.testing.assert_allclose(rows[["umap_1", "umap_2"]], made.coordinates[1::3], atol=1e-4)


def test_hovering_panning_zooming_and_fitting(table, open_page):
    umapscope.embed(table, plot="map.html")
    page = open_page()
    places = page.places_of(COLOURS[2])
    x, y = places[len(places) // 2]
    page.at(x, y).perform()
    row = int(re.fullmatch(r"Row (\d+)\ngroup cat", page.find("#tooltip").text)[1])
    assert table["group"][row - 1] == "cat"

    page.at(0, 0).click_and_hold().move_by_offset(20, 10).release().perform()
    np.testing.assert_allclose(
        page.places_of(COLOURS[2]).mean(axis=0) - places.mean(axis=0), [20, 10], atol=1
    )
    origin = ScrollOrigin.from_element(page.find("#overlay"), int(x) + 20, int(y) + 10)
    ActionChains(page.browser).scroll_from_origin(origin, 0, -300).perform()
    page.wait_until(lambda: np.ptp(page.places_of(COLOURS[2])[:, 0]) > 1.3 * np.ptp(places[:, 0]))
    page.find("#fit").click()
    np.testing.assert_array_equal(page.places_of(COLOURS[2]), places)


def test_the_legend_the_search_the_colours_and_the_groups(table, open_page):
    umapscope.embed(table, plot="map.html", color="group", plot_columns=["p", "email"])
    page = open_page()
    assert page.texts(".entry") == ["ant\n40", "bee\n40", "cat\n40"]
    page.find(".entry").click()
    assert page.texts(".entry .hint") == ["40 of 40", "0 of 40", "0 of 40"]
    page.find("#search").send_keys("SECRET11 cat")
    assert page.find("#count").text == "5 of 120 rows selected"

    page.find("#show-groups").click()
    assert page.texts("th") == ["group", "rows", "share", "mean p"]
    assert page.texts("tbody tr:first-child td")[:3] == ["ant", "40", "33%"]
    assert float(page.texts("tbody tr:first-child td")[3]) == pytest.approx(table["p"][::3].mean(), abs=0.06)
    page.find("tbody tr:last-child").click()
    assert page.texts(".entry .hint") == ["0 of 40", "0 of 40", "40 of 40"]

    assert page.texts("option") == ["None", "group", "p"]
    Select(page.find("#colour")).select_by_visible_text("p")
    assert len(page.texts(".ticks span")) == 3


def test_clusters_are_named_on_the_map(table, open_page):
    made = umapscope.embed(table, plot="map.html", n_clusters=3)
    page = open_page()
    assert set(page.texts(".entry .name")) == set(made.labels["cluster_name"])
    named = page.pixels()
    page.find("#names").click()
    assert (named != page.pixels())[50:].any(axis=2).sum() > 1000


def test_markup_and_formulas_stay_text_in_the_page_and_in_its_csv(table, open_page):
    name = "=1+<i>x</i>"
    table = table.drop(columns="group").assign(**{name: MARKUP * 40})
    title = '</title><script>window.wasRun = 1</script> id="data">'
    umapscope.embed(table, plot="map.html", color=name, title=title)
    page = open_page()
    assert page.browser.title == page.find("h1").text == title
    assert set(page.texts(".entry .name")) == set(MARKUP)
    page.at(*page.places_of(COLOURS[1])[20]).perform()
    assert any(text in page.find("#tooltip").text for text in MARKUP)
    page.find("#show-groups").click()
    assert set(page.texts("td:first-child")) == set(MARKUP)
    assert page.browser.execute_script(
        "return [window.wasRun, document.querySelectorAll('b, i, img').length]"
    ) == [None, 0]
    assert list(page.download("rows.csv")[f"'{name}"][:3]) == [*MARKUP[:2], f"'{MARKUP[2]}"]


def test_thumbnails_are_there_only_if_asked_for(assets, open_page):
    umapscope.embed(assets / "digits.csv", plot="map.html")
    assert b"data:image" not in unpacked("map.html")
    umapscope.embed(assets / "digits.csv", plot="map.html", plot_thumbnails=True)
    page = open_page()
    page.at(*page.places_of(COLOURS[1])[50]).perform()
    page.wait_until(lambda: page.find("#tooltip img").get_property("naturalWidth") == 8)


def test_a_million_points_with_one_category_stay_under_ten_megabytes(open_page):
    generator = np.random.default_rng(0)
    table = pd.DataFrame(generator.random((1_000_000, 2), np.float32), columns=["p", "q"])
    table["kind"] = pd.Categorical.from_codes(
        generator.integers(100, size=len(table)), [f"kind {code}" for code in range(100)]
    )
    umapscope.embed(table, method="pca", n_neighbors=2, color="kind", plot="map.html")
    assert Path("map.html").stat().st_size < 10_000_000
    page = open_page()
    page.find(".entry").click()
    assert page.find("#count").text == f"{(table['kind'] == 'kind 0').sum():,} of 1,000,000 rows selected"
