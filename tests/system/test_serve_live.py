"""--serve while the real plug-in writes, watched by Chromium."""

import re
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from support.dashboard import Dashboard, chart, heatmap
from support.host import record_job, start_job
from support.programs import export
from support.server import Server


def loops_shown(page):
    found = re.search(r"([\d,]+) loop record", page.text("#facts"))
    return int(found[1].replace(",", "")) if found else 0


def frame_requests(page):
    return [dict(urllib.parse.parse_qsl(url.split("?")[1])) for url in page.requests() if "/frame?" in url]


def test_records_and_nodes_arrive_without_a_reload_and_the_zoom_stays():
    Path("quick.json").write_text('{"interval": {"gap_seconds": 1}}')
    with Server("timelines", "-c", "quick.json", "-m", "dc_power") as server:
        page = Dashboard(server.url, ready="#waiting")
        page.run("window.neverReloaded = true")
        with start_job(nodes=2, pace=0.25, records=2000) as first:
            try:
                page.wait(lambda: loops_shown(page) >= 24 and page.all(".panel"))
                assert page.tile("Nodes") == "2"
                page.wait(lambda: not page.all('[data-code="unfinished"]'))
                page.run("location.hash = 'from=0.2&to=2.4'")
                with start_job(nodes=1, first_node="cn03", pace=0.25, records=4, end="sigkill") as late:
                    late.communicate()
                page.wait(lambda: page.tile("Nodes") == "3" and len(page.all(".panel .row-label")) == 3)
                page.wait(lambda: "Gone quiet: cn03 (" in "".join(page.texts("#state")))
                assert page.text("#window") == "0:00:00 – 0:00:02"
            finally:
                first.kill()

        loops = export("timelines")["loops"]
        page.find("#zoom-reset").click()
        page.wait(lambda: loops_shown(page) == len(loops) and page.text("#status") == "Silent")
        page.find('[data-code="unfinished"]')
        # The node that reported last reaches the right edge.
        powers = [
            float([row for row in loops if row["NODENAME"] == n][-1]["DC_NODE_POWER_W"])
            for n in ("cn01", "cn02")
        ]
        lines = {f"DC node power {power:.5g} W" for power in powers}
        page.wait(lambda: lines & {page.hover(heatmap("dc_power"), 0.995, y)[-1] for y in (0.2, 0.5)})
        assert page.run("return window.neverReloaded")
        page.assert_clean()
        server.stop()
        page.wait(lambda: page.text("#status") == "Disconnected")
        assert page.all(".panel")


def test_a_large_job_gets_only_its_new_part_and_a_zoom_gets_every_sample():
    shape = {"sealed": "timelines/", "plain": True, "nodes": 150, "gpus": 4}
    record_job(**shape, records=600)
    with Server("timelines") as server:
        page = Dashboard(server.url, ready="#node-panels .panel")
        assert "Reduced data" in page.text("#resolution")
        start_ms = int(frame_requests(page)[0]["from"])
        record_job(**shape, records=20, step=1, start=start_ms // 1000 + 6010)
        page.wait(
            lambda: (
                loops_shown(page) == 150 * 620
                and page.hover(chart("dc_power"), 0.99)[-1].endswith(" samples")
            )
        )
        assert all(int(request["from"]) >= start_ms + 6000_000 for request in frame_requests(page)[1:])

        page.run("location.hash = 'from=1000&to=1100'")
        page.wait(lambda: "Full resolution" in page.text("#resolution"))
        rows = export("timelines", "--nodes", "cn01", "--from", "1040", "--to", "1060")["loops"]
        tooltip = page.hover(heatmap("cpi"), 0.5, 0)
        assert tooltip[0] == "cn01 – cn02"
        values = [float(line.split()[1]) for line in tooltip if line.startswith(("Maximum", "Minimum"))]
        assert any(value == pytest.approx(float(row["CPI"]), rel=1e-4) for row in rows for value in values)
        page.assert_clean()


def test_a_finding_keeps_the_keyboard_focus_when_the_summary_changes():
    record_job(nodes=2, gpus=2, records=60, plant="idle-gpu")
    with Server("timelines") as server:
        page = Dashboard(server.url, ready='[data-code="idle-gpu"]')
        page.run("document.querySelector('[data-code=idle-gpu]').focus()")
        record_job(nodes=2, gpus=2, records=5, step=1, start=1767226300)
        page.wait(lambda: loops_shown(page) == 130)
        assert page.run("return document.activeElement.dataset.code") == "idle-gpu"


def test_a_very_large_job_fills_in_from_its_end_and_keeps_its_frames_for_a_late_node_or_a_metric():
    shape = {"sealed": "timelines/", "plain": True}
    record_job(**shape, nodes=8, records=126000, first_node="cn100")
    with Server("timelines", "-m", "dc_power") as server:
        page = Dashboard(server.url, ready="#node-panels .panel")
        job = server.json("/state")["description"]["job"]
        page.wait(lambda: any(int(request["from"]) == job["from"] for request in frame_requests(page)))
        page.wait(lambda: "reading" not in page.notices())
        slices = [(int(request["from"]), int(request["to"])) for request in frame_requests(page)]
        assert len(slices) > 2
        assert [to for _, to in slices] == [job["to"], *(start for start, _ in slices[:-1])]

        before = page.hover(heatmap("dc_power"), 0.1, 0.95)
        record_job(**shape, nodes=1, records=10, first_node="cn001", start=job["to"] // 1000 - 100)
        page.wait(lambda: page.tile("Nodes") == "9" and len(frame_requests(page)) > len(slices))
        assert all(int(request["from"]) >= slices[0][0] for request in frame_requests(page)[len(slices) :])
        assert page.hover(heatmap("dc_power"), 0.1, 0.95) == before
        assert before[0] == "cn107"

        page.run("location.hash = 'metrics=dc_power,cpi'")
        page.wait(lambda: page.all('[data-metric="cpi"]') and "reading" not in page.notices())
        assert "metric.dc_power" not in frame_requests(page)[-1]
        page.assert_clean()
