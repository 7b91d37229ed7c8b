"""The page of --format compare in a browser."""

import pytest
from selenium.webdriver import ActionChains

from support.browser import Page
from support.csvjob import application, write_job
from support.programs import replay

pytestmark = pytest.mark.usefixtures("each_browser")

NAME = "</script><img src=x>"


def test_the_page_gives_the_advice_and_links_the_figure_to_the_table(tmp_path):
    runs = [(1, 100, 500.0, NAME), (2, 120, 400.0, "frugal")]
    rows = [application(0, s, f"n{job}", job, JOBNAME=name, DC_NODE_POWER_W=w) for job, s, w, name in runs]
    replay(write_job("in", [], rows), "--format", "compare", "-o", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.texts(".tile-value") == ["frugal", NAME, NAME]
    page.wait(lambda: page.find("#figure img").get_property("naturalWidth"))
    ActionChains(page.driver, duration=0).move_to_element(page.find(".spot[data-setting='1']")).perform()
    assert "Energy (kJ): 48.00" in page.text("#tooltip")
    assert page.texts("tr.pointed th") == ["frugal"]
    page.resize(390, 800)
    assert not page.scrolls_sideways()
    assert page.cut_off() == []
    page.assert_clean()
