"""The fleet page's rankings, tree, columns and lines."""

import io

import pytest
from PIL import Image
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from support.browser import Page
from support.fleet_page import drag, expect_lines, node
from support.fleets import by_id, fleet, row, three_kinds, write_json

pytestmark = pytest.mark.usefixtures("each_browser")

MARKUP = "</script><img src=x onerror=alert(1)>"
BLUE, ORANGE = (0x00, 0x72, 0xB2), (0xE6, 0x9F, 0x00)


@pytest.fixture
def result():
    """36 jobs of three kinds, one more solver of a wasteful user, and the page about them."""
    rows = [*three_kinds(spread=0.02), row(150, power_w=900, user=MARKUP)]
    return fleet(write_json(rows), "-o", "fleet.html", "-t", MARKUP)


def hues(page, selector):
    """How many pixels of an element are near to blue and to orange."""
    pixels = Image.open(io.BytesIO(page.find(selector).screenshot_as_png)).convert("RGB").getcolors(1 << 24)
    return [
        sum(count for count, seen in pixels if max(abs(a - b) for a, b in zip(seen, hue, strict=True)) < 50)
        for hue in (BLUE, ORANGE)
    ]


def test_rankings_lead_with_the_largest_saving_and_text_stays_text(result):
    page = Page("fleet.html")
    assert page.text("#title") == MARKUP
    assert page.texts("#user-ranking .link")[0] == MARKUP
    assert page.texts("#cluster-ranking .link")[0] == f"Cluster {by_id(result)[150]['cluster']}"
    # 500 W too much for 40,000 s.
    assert float(page.text("#user-ranking .meter").removesuffix(" kWh")) == pytest.approx(5.56, rel=0.03)
    page.find("#user-ranking .link").click()
    assert page.texts(".column h3")[-1] == MARKUP
    page.assert_clean()


def test_medians_the_spread_around_them_and_flaws_are_spelled_out():
    rows = [row(job, power_w=power_w) for job, power_w in enumerate([200] * 5 + [400] * 3 + [800] * 5)]
    rows += [row(job, 1) for job in range(20, 32)] + [row(40, pck_power_mean=7000)]
    result = fleet(write_json(rows), "-o", "fleet.html")
    page = Page("fleet.html", f"open=c{by_id(result)[0]['cluster']}")
    assert page.text("#cluster-ranking td:nth-child(2)").split() == ["2.25", "GFLOPS/W"]
    assert page.text('.strip[data-name="of_median"] .spread').split()[-4:] == ["0.5×", "to", "2×", "1×"]
    assert "package power over 3.20 kW" in page.text(".notice")
    page.assert_clean()


def test_lines_that_are_drawn_as_one_keep_their_weight_and_a_stray_job_its_line():
    rows = [row(job, 0, user="many" if job % 50 else "few") for job in range(3000)]
    fleet(write_json([*rows, row(3000, 1, user="few")]), "-o", "fleet.html")
    page = Page("fleet.html", "plot=b0")
    expect_lines(page, 3001)
    shades = page.run(
        """const lines = document.getElementById("lines");
        const { data } = lines.getContext("2d").getImageData(100, 0, 1, lines.height);
        const pixels = d3.range(0, data.length, 4).map((at) => [...data.slice(at, at + 4)]);
        return pixels.filter((pixel) => pixel[3]);"""
    )
    crowd, stray = shades[0], shades[-1]
    assert crowd == pytest.approx(
        [*(0.98 * a + 0.02 * b for a, b in zip(BLUE, ORANGE, strict=True)), 255], abs=2
    )
    assert stray[:3] == pytest.approx(ORANGE, abs=16)
    assert stray[3] < 100


def test_any_node_opens_its_column_beside_the_others(result):
    page = Page("fleet.html", "open=")
    assert page.all(".column") == []
    for target in (
        node(page, result, 200),
        page.find('.node[data-key="b0"] .body'),
        page.find('.node[data-key="b1"] .body'),
    ):
        target.click()
    figures = [text.split(" · ")[0] for text in page.texts(".column .figures")]
    assert figures == ["12 jobs", "37 jobs", "25 jobs"]
    boxes = [column.rect for column in page.all(".column")]
    assert boxes[0]["y"] == boxes[2]["y"] and boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]
    first = page.texts(".column")[0].lower()
    for part in ("person1", "filter", "ratio features", "absolute features", "split of power", "gflops/w"):
        assert part in first
    page.driver.refresh()
    page.find(".column [aria-label^=Close]").click()
    assert page.texts(".column h3")[0] == "All jobs"
    page.assert_clean()


def test_the_tree_shows_density_as_height_and_jobs_as_size():
    fleet(
        write_json(
            [row(job, 0, spread=0.01) for job in range(15)]
            + [row(job, 1, spread=0.4) for job in range(20, 80)]
        ),
        "-o",
        "fleet.html",
        "--min-cluster-size",
        15,
    )
    page = Page("fleet.html")
    dense, loose = (page.find(f'.node.selected[aria-label*="{count} jobs"] .body').rect for count in (15, 60))
    assert dense["y"] > loose["y"] + loose["height"]
    assert (loose["width"] / dense["width"]) ** 2 == pytest.approx(4, rel=0.1)


def test_colouring_by_user_or_application():
    rows = [{**made, "user": "only"} for made in three_kinds(spread=0.2)]
    fleet(write_json(rows), "-o", "fleet.html")
    page = Page("fleet.html", "open=b0")
    strip = '.strip[data-name="gflops_per_watt"] canvas'
    assert page.texts("#legend > span") == ["only"]
    assert [count > 0 for count in hues(page, strip)] == [True, False]
    Select(page.find("#colour")).select_by_visible_text("application")
    assert page.texts("#legend > span") == ["solver", "filter", "mesh"]
    assert min(hues(page, strip)) > 0
    page.find("#open-plot").click()
    expect_lines(page, 36)
    assert min(hues(page, "#lines")) > 200
    Select(page.find("#plot-colour")).select_by_visible_text("user")
    page.wait(lambda: hues(page, "#lines")[1] == 0)
    page.assert_clean()


def test_brushes_keep_and_exclude_and_axes_can_be_chosen(result):
    page = Page("fleet.html", "plot=b0")
    expect_lines(page, 37)
    drag(page, "mpi", 0.05, 0.9)
    expect_lines(page, 25)
    Select(page.find("#brush-mode")).select_by_value("exclude")
    drag(page, "duration", 0.8, 1.02)
    expect_lines(page, 12)
    assert all("mesh" in line for line in page.texts("#plot-jobs tbody tr"))
    page.find('#axis-choice [data-name="mpi"]').click()
    assert page.all('.axis[data-name="mpi"]') == []
    expect_lines(page, 24)
    page.find("#clear-brushes").click()
    expect_lines(page, 37)
    page.assert_clean()


def test_the_keyboard_opens_columns_and_brushes(result):
    page = Page("fleet.html", "open=", dark=True)

    def press(selector, *keys):
        page.run("document.querySelector(arguments[0]).focus()", selector)
        ActionChains(page.driver).send_keys(*keys).perform()

    press('.node[data-key="b0"]', Keys.ENTER, Keys.TAB, Keys.SPACE)
    assert len(page.all(".column")) == 2
    press(".column .plot", Keys.ENTER)
    brush = '.axis[data-name="mpi"] .brush'
    press(brush, Keys.ENTER)
    expect_lines(page, 12)
    press(brush, "x")
    expect_lines(page, 25)
    press(brush, Keys.DELETE, Keys.ESCAPE)
    assert page.find("#overview").is_displayed()
    assert page.run("return document.documentElement.dataset.theme") == "dark"
    page.assert_clean()


def test_a_marked_job_leads_the_page():
    result = fleet(
        write_json([*three_kinds(spread=0.02), row(150, power_w=900)]), "-j", 150, "-o", "fleet.html"
    )
    page = Page("fleet.html")
    assert "rank 13 of 13" in page.text(".mark")
    assert page.texts(".column h3") == ["All jobs", f"Cluster {by_id(result)[150]['cluster']}"]
    page.find("#open-plot").click()
    assert len(page.all("path.marked")) == 1
    page.assert_clean()


@pytest.mark.parametrize("count", [1, 5000])
def test_every_job_gets_its_line(count):
    fleet(
        write_json([row(job, job % 3, spread=0.3, energy_j=None) for job in range(count)]), "-o", "fleet.html"
    )
    page = Page("fleet.html")
    page.find("#open-plot").click()
    expect_lines(page, count)
    page.assert_clean()
