"""The file of --format report, in Chromium and Firefox."""

import json

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from support.csvjob import START, application, loop, write_job, write_rows
from support.dashboard import Dashboard, chart, heatmap, write_report
from support.host import record_job
from support.programs import replay

pytestmark = pytest.mark.usefixtures("each_browser")

VIRIDIS_LOW, VIRIDIS_HIGH = [0x44, 0x01, 0x54, 255], [0xFD, 0xE7, 0x25, 255]
PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}


def number(text, unit):
    digits, prefixed = text.split()
    return float(digits) * PREFIXES[prefixed.removesuffix(unit)]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Four nodes for 400 s. Node n draws 100 n W plus 0.25 W for each record so far; n4 has a gap."""

    def record(node, index):
        values = {"DC_NODE_POWER_W": 100 * node + index / 4, "CPI": 0.5, "TPI": 3.0}
        values |= {"GFLOPS": 10.0 * node, "MEM_GBS": 20.0, "DEF_FREQ_KHZ": 2400000}
        if node == 2 and index > 30:
            values["DEF_FREQ_KHZ"] = 1800000
        return loop(10 * index, f"n{node}", **values)

    loops = [record(n, i) for n in range(1, 5) for i in range(1, 41) if not (n == 4 and 10 < i < 25)]
    applications = [application(0, 400, f"n{node}") for node in range(1, 5)]
    return write_report(write_job(tmp_path_factory.mktemp("plain") / "job", loops, applications))


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Two steps through the real plug-in, with their summary."""
    timelines = tmp_path_factory.mktemp("recorded") / "timelines"
    record_job(f"{timelines}/", nodes=8, gpus=2, records=180, steps=2, plant=["throttle=3", "idle-gpu=6"])
    return write_report(timelines), json.loads(replay(timelines, "--format", "summary", "--json").stdout)


def test_the_figures_are_those_of_the_summary_for_the_job_and_for_a_step(recorded):
    path, steps = recorded
    page = Dashboard(path)
    assert number(page.tile("Energy"), "J") == pytest.approx(sum(s["energy_j"] for s in steps), rel=5e-3)
    assert page.tile("Findings") == str(sum(len(step["findings"]) for step in steps))
    Select(page.find("#step")).select_by_visible_text("1")
    assert number(page.tile("Energy"), "J") == pytest.approx(steps[1]["energy_j"], rel=5e-3)
    assert number(page.tile("Mean power"), "W") == pytest.approx(steps[1]["power_mean_w"], rel=5e-3)
    assert page.tile("Nodes") == "8"
    assert all(finding["text"] in page.text("#findings") for finding in steps[1]["findings"])
    assert page.text("#window").startswith("0:30:")
    page.assert_clean()


def test_a_click_on_a_finding_zooms_to_it_and_shows_its_node(recorded):
    path, steps = recorded
    (place,) = next(f for f in steps[0]["findings"] if f["code"] == "throttle")["places"]
    page = Dashboard(path, "step=0")
    page.find('[data-code="throttle"]').click()
    view = page.fragment()
    assert view["node"] == "cn03"
    assert 0 < float(view["from"]) <= place["start_time"] - steps[0]["start_time"]
    assert float(view["to"]) >= place["end_time"] - steps[0]["start_time"]
    assert page.all('[data-metric="avg_cpufreq"] .outline')
    assert {"Compute", "I/O"} <= set(page.texts("#course .legend > span"))


def test_the_gpu_part_has_each_device(recorded):
    page = Dashboard(recorded[0], "node=cn06&metrics=gpu_util")
    means = [float(text.split()[0]) for text in page.texts("#gpu-devices td b")]
    assert sorted(mean > 50 for mean in means) == [False, True]
    assert page.hover(heatmap("gpu_util"), 0.1, 0.99)[0] == "cn08 GPU 1"


def test_hover_gives_node_time_and_the_exact_value(plain):
    page = Dashboard(plain)
    assert "Full resolution" in page.text("#resolution")
    assert page.hover(heatmap("dc_power"), 125 / 400, 0.6) == [
        "n3",
        "0:02:00 – 0:02:10 · 2026-01-01 00:02:00 UTC",
        "DC node power 303.25 W",
    ]
    assert page.hover(chart("dc_power"), 15 / 400)[2:] == [
        "Maximum 400.5 W n4",
        "Mean 250.5 W",
        "Minimum 100.5 W n1",
        "Of 4 samples",
    ]
    cursors = page.run("return [...document.querySelectorAll('.cursor')].map(c => c.style.left)")
    assert len(cursors) > 4
    assert len(set(cursors)) == 1
    assert float(cursors[0].removesuffix("%")) == pytest.approx(100 * 15 / 400, abs=0.3)
    assert not page.find("#gpu").is_displayed()
    page.assert_clean()


def test_the_heatmap_runs_from_dark_to_light_and_leaves_a_gap_empty(plain):
    page = Dashboard(plain)
    assert page.colour("dc_power", 0.01, 0.1) == VIRIDIS_LOW
    assert page.colour("dc_power", 0.99, 0.9) == VIRIDIS_HIGH
    assert page.colour("dc_power", 0.4, 0.9)[3] == 0
    assert page.hover(heatmap("dc_power"), 0.4, 0.9)[-1] == "DC node power no data"


def test_a_frequency_change_and_the_roofline_come_from_the_samples(plain):
    page = Dashboard(plain)
    assert page.hover("#course .surface", 300 / 400, 0.1)[2:] == ["0:05:00 to 1.80 GHz n2"]
    assert "146 samples" in page.text("#roofline-note")
    assert "20 GB/s and 40 GFLOPS" in page.text("#roofline-note").replace(".0 ", " ")


def test_one_zoom_holds_for_all_charts_and_the_url_restores_the_view(plain):
    page = Dashboard(plain)
    page.drag(chart("cpi"), 0.25, 0.5)
    page.click(heatmap("dc_power"), 0.5, 0.3)
    page.find("#metric-menu summary").click()
    page.find('#metrics [value="tpi"]').click()
    view = page.fragment()
    assert [float(view["from"]), float(view["to"])] == pytest.approx([100, 200], abs=2)
    again = Dashboard(plain, page.run("return location.hash.slice(1)"))
    assert len(set(again.texts(".panels .time-axis"))) == 1
    assert again.hover(chart("dc_power"), 0.55)[-1] == "n2 204 W"
    assert again.all('[data-metric="tpi"]')
    again.find("#zoom-reset").click()
    assert again.text("#window") == "0:00:00 – 0:06:40"
    again.assert_clean()


def test_the_keyboard_moves_the_cursor_chooses_a_node_and_zooms(plain):
    page = Dashboard(plain)
    surface = page.find(heatmap("dc_power"))
    surface.send_keys(Keys.ARROW_DOWN, Keys.ARROW_RIGHT)
    assert page.tooltip()[::2] == ["n2", "DC node power 205.25 W"]
    surface.send_keys(Keys.ENTER, "+")
    view = page.fragment()
    assert (view["node"], float(view["to"]) - float(view["from"])) == ("n2", pytest.approx(200))
    surface.send_keys("0", Keys.ESCAPE)
    assert page.fragment() == {}


def test_a_url_that_makes_no_sense_shows_the_whole_job(plain):
    page = Dashboard(plain, "from=x&to=-1&step=9&node=nobody&pixels=%3Cb%3E&theme=pink", dark=True)
    assert page.run("return document.documentElement.dataset.theme") == "dark"
    assert page.text("#window") == "0:00:00 – 0:06:40"
    page.assert_clean()


def test_the_theme_follows_the_system_and_the_button_and_nothing_overflows_a_phone(plain):
    page = Dashboard(plain, dark=True, width=380)
    background = "return getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number)"
    assert max(page.run(background)) < 40
    page.find("#theme").click()
    assert min(page.run(background)) > 220
    assert not page.scrolls_sideways()
    page.assert_clean()


def test_markup_in_names_stays_text():
    node = "<img src=x onerror=alert(1)>"
    name = "</script><!--<script>alert(2)</script><b>&amp"
    loops = [loop(second, node, DC_NODE_POWER_W=300.0, GPU0_POWER_W=60.0) for second in range(10, 900, 10)]
    source = write_job("job", loops, [application(0, 900, node, JOBNAME=name, USERID="<i>u</i>")])
    page = Dashboard(write_report(source))
    assert page.text("h1") == page.driver.title == f"Job 7 · {name}"
    assert "<i>u</i>" in page.text("#byline")
    page.click(heatmap("dc_power"), 0.5)
    assert page.hover(heatmap("dc_power"), 0.4)[0] == page.fragment()["node"] == node
    assert not page.all("img, h1 *, #byline *")
    page.assert_clean()


def test_labels_that_are_too_long_keep_what_tells_them_apart():
    loops = [loop(10 * i, f"n{n}.cluster.example.org", GFLOPS=50.0) for n in (1, 2) for i in range(1, 9)]
    page = Dashboard(write_report(write_job("job", loops)), "metrics=gflops")
    assert page.texts(".heatmap .row-label") == ["n1", "n2"]
    # The axis has no room for "49.5 GFLOPS".
    assert page.text(".panel .legend").startswith("in GFLOPS")


def test_a_job_without_loops_has_its_summary_and_says_why_there_are_no_charts():
    page = Dashboard(write_report(write_job("job", [], [application(0, 100, DC_NODE_POWER_W=250.0)])))
    assert page.tile("Energy") == "25.0 kJ"
    assert "no loop records" in page.text("#no-loops")
    assert not page.find("#series").is_displayed()
    page.assert_clean()


def test_a_step_without_loops_and_a_choice_of_no_metric_say_why_they_are_empty():
    loops = [loop(10, CPI=1.0), loop(20, CPI=1.0)]
    path = write_report(write_job("job", loops, [application(0, 20), application(20, 40, step=1)]))
    assert Dashboard(path, "step=1").text("#resolution") == "This step has no loop records."
    assert "Choose metrics" in Dashboard(path, "metrics=").text("#resolution")


def test_whole_node_data_are_labelled_and_an_outlier_stays_out_of_the_colour_scale():
    cpi = {50: 900.0, 100: 2.0}
    rows = [loop(10 * i, PCK_POWER_W=100.0, CPI=cpi.get(i, 1.0), WHOLE_NODE=1) for i in range(1, 201)]
    page = Dashboard(write_report(write_rows("job_loops.csv", rows)))
    assert "whole-node data" in page.text("#whole-node")
    assert page.texts('[data-metric="cpi"] .colour-scale span') == ["1", "2"]
    assert page.hover(heatmap("cpi"), 49.5 / 200)[-1].endswith(" 900")
    assert "no DC power" in page.text("#tiles")


@pytest.fixture(scope="module")
def million(tmp_path_factory):
    """4096 nodes at 400 W. One sample of n1000 is at 777 W."""
    path = tmp_path_factory.mktemp("million") / "job_loops.csv"
    with open(path, "w") as file:
        print("JOBID;STEPID;NODENAME;DC_NODE_POWER_W;TIMESTAMP", file=file)
        times = [str(START + 10 * i) for i in range(1, 1001)]
        for node in range(4096):
            text = "".join(f"7;0;n{node};400;{time}\n" for time in times[:: 1 if node == 1000 else 4])
            file.write(text.replace(f"400;{times[500]}", f"777;{times[500]}") if node == 1000 else text)
    return write_report(path)


def test_reduced_data_keep_one_odd_sample_among_a_million_and_say_so(million):
    page = Dashboard(million)
    assert "Reduced data" in page.text("#resolution")
    assert page.colour("dc_power", 0.502, 1000 / 4096) == VIRIDIS_HIGH
    page.run("location.hash = 'from=4900&to=5200'")
    page.expect("#window", "1:21:40 – 1:26:40")
    tooltip = page.hover(heatmap("dc_power"), 135 / 300, 31 / 128)
    assert (tooltip[0], tooltip[2], tooltip[5]) == ("n992 – n1023", "Maximum 777 W n1000", "Reduced data")
    page.click(heatmap("dc_power"), 135 / 300, 31 / 128)
    assert page.fragment()["node"] == "n1000"
    page.assert_clean()


def test_a_finding_of_a_moment_is_named_on_the_axis_and_zooms_to_several_samples():
    record_job(nodes=3, records=360, plant="killed=2")
    page = Dashboard(write_report("timelines"))
    assert page.texts("#course .beside") == ["Unfinished · cn02"]
    page.find('[data-code="unfinished"]').click()
    view = page.fragment()
    assert 100 < float(view["to"]) - float(view["from"]) < 600
