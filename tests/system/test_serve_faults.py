"""What a served page says when something is wrong, and how it recovers, in both browsers."""

import re
import shutil
import signal
from pathlib import Path

import pytest

from support.dashboard import Dashboard, heatmap
from support.lanes import end_lane, write_lane
from support.server import Server

pytestmark = pytest.mark.usefixtures("each_browser")

FAIL_CHARTS = """const real = fetch;
    window.failing = true;
    window.fetch = (url, options) => window.failing && url.startsWith('frame')
        ? Promise.resolve(new Response('Out of memory.', {status: 503})) : real(url, options)"""


def expect(page, badge):
    page.wait(lambda: page.text("#status") == badge)


def test_a_hung_connection_is_told_within_seconds_and_stays_in_view():
    write_lane([30, 20, 10], 300)
    with Server("timelines") as server:
        page = Dashboard(server.url, ready="#node-panels .panel", width=390)
        assert (page.text("#status"), page.text("#power-now")) == ("Live", "Now 300 W, measured")
        server.process.send_signal(signal.SIGSTOP)
        try:
            expect(page, "No answer")
            assert re.search(r"since \d\d:\d\d:\d\d.*tunnel", page.notices()["connection"])
            assert page.text("#power-now") == ""
            page.run("scrollTo(0, 600)")
            assert page.in_view('[data-notice="connection"]')
        finally:
            server.process.send_signal(signal.SIGCONT)
        page.wait(lambda: (page.text("#status"), page.notices()) == ("Live", {}))


def test_after_a_restart_the_page_asks_for_the_new_url_or_goes_on_with_a_kept_token():
    write_lane([30, 20], 300)
    with Server("timelines", "--token-file", "token") as first:
        page = Dashboard(first.url, ready="#node-panels .panel")
    expect(page, "Disconnected")
    with Server("timelines", port=first.port):
        expect(page, "Refused")
        assert "Open the URL that it printed" in page.notices()["connection"]
    write_lane([10], 600, sequence=2)
    with Server("timelines", "--token-file", "token", port=first.port):
        page.wait(lambda: page.tile("Energy") == "12.0 kJ" and page.all("#node-panels .panel"))
        page.wait(lambda: (page.text("#status"), page.notices()) == ("Live", {}))


def test_failed_chart_requests_are_told_and_not_drawn_as_no_data():
    write_lane([60, 50, 40], 300)
    with Server("timelines") as server:
        page = Dashboard(server.url, ready="#node-panels .panel")
        page.run(FAIL_CHARTS)
        write_lane([30, 20, 10], 600, sequence=3)
        assert "Out of memory" in page.wait(lambda: page.notices().get("charts"))
        assert page.hover(heatmap("dc_power"), 0.95)[-1] == "DC node power 300 W"
        page.run("window.failing = false")
        page.wait(lambda: page.notices() == {})
        assert page.hover(heatmap("dc_power"), 0.95)[-1] == "DC node power 600 W"


def test_the_page_follows_a_job_from_waiting_through_its_end_to_new_and_damaged_timelines():
    with Server("timelines", "-j", "7") as server:
        page = Dashboard(server.url, "from=10&to=20", ready="#waiting")
        assert f"job 7 in {Path.cwd()}/timelines" in page.text("#waiting")
        write_lane([40, 30, 20, 10], 300)
        page.find("#node-panels .panel")

        # Its record moves the job's start 30 s back.
        end_lane(80, 10, 300)
        expect(page, "No step running")
        page.wait(lambda: page.fragment() == {"from": "40", "to": "50"})

        page.find("#zoom-reset").click()
        shutil.rmtree("timelines")
        path = write_lane([40, 30, 20, 10], 500, app=101)
        page.wait(lambda: page.tile("Energy") == "20.0 kJ")
        page.wait(lambda: page.hover(heatmap("dc_power"), 0.2)[-1:] == ["DC node power 500 W"])

        with path.open("ab") as file:
            file.write(b"not a block" * 10)
        write_lane([0], 500, app=101, sequence=4)
        assert path.name in page.wait(lambda: page.notices().get("problem"))
        page.assert_clean()


def test_the_list_leads_to_each_dashboard_and_back():
    write_lane([30, 20, 10], 300, job=7)
    write_lane([2020, 2010], 500, job=8)
    end_lane(2030, 2010, 500, job=8, user="user2", name="<b>x</b>")
    with Server("timelines") as server:
        page = Dashboard(server.url, ready="#running tbody tr")
        page.wait(lambda: page.texts('#recent td[data-column="energy"]') == ["10.0 kJ"])
        assert page.texts("#recent td")[:2] == ["8 <b>x</b>", "user2"]
        assert page.texts('#recent td[data-column="findings"]') == ["not judged"]
        assert page.texts('#running td[data-column="power"]') == ["300 W"]
        write_lane([5], 700, job=9)
        page.wait(lambda: page.texts("#running td a") == ["9", "7"])
        page.find('#running th[data-column="job"] button').click()
        assert (page.texts("#running td a"), page.fragment()) == (["7", "9"], {"sort": "job"})
        page.find("#find").send_keys("user2")
        assert page.texts("td a") == ["8"]
        assert "matching “user2” · as of " in page.text("#byline")
        page.run("location.hash = 'find=user2&sort=speed'")
        assert "column speed" in page.wait(lambda: page.notices().get("lacking"))
        page.back()
        page.wait(lambda: page.notices() == {})
        page.resize(390, 800)
        assert page.in_view('#recent td[data-column="energy"]')
        assert not page.scrolls_sideways()

        page.find("td a").click()
        page.find("#node-panels .panel")
        assert (page.text("#status"), page.tile("Energy")) == ("Finished", "10.0 kJ")
        page.find("#all-jobs").click()
        page.find("#running tbody tr")
        page.assert_clean()
