"""Regions in the report page."""

from pathlib import Path

import pytest

from support.dashboard import Dashboard, write_report
from support.steady import steady_job

pytestmark = pytest.mark.usefixtures("each_browser")


def test_regions_are_bands_on_the_time_axis_and_their_labels_stay_text():
    Path("log.csv").write_text("0,500,<b>solve</b>\n1000,2000,save\n")
    page = Dashboard(write_report(steady_job("job", nodes="a"), "--marks", "log.csv"), ready=".mark.region")
    assert page.texts(".course-line .region") == ["<b>solve</b>", "save"]
    first, second = (mark.rect for mark in page.all(".course-line .region"))
    assert (second["x"] - first["x"], second["width"]) == pytest.approx([2 * first["width"]] * 2, abs=3)
    page.assert_clean()
