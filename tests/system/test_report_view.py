"""How the report's view is changed, undone and shared: by pointer, by keyboard, on a phone and on paper."""

import subprocess
from pathlib import Path

import pytest
from PIL import Image
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from support.csvjob import application, loop, write_job
from support.dashboard import Dashboard, chart, heatmap, write_report
from support.programs import require_program

pytestmark = pytest.mark.usefixtures("each_browser")

GPU_METRICS = {
    "POWER_W": "gpu_power",
    "FREQ_KHZ": "gpu_freq",
    "MEM_FREQ_KHZ": "gpu_memfreq",
    "UTIL_PERC": "gpu_util",
    "MEM_UTIL_PERC": "gpu_memutil",
    "GFLOPS": "gpu_gflops",
    "TEMP": "gpu_temperature",
}


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Two half-hour steps on three nodes. GPU 1 of n2 is idle in the first, and the second lacks n3."""

    def record(node, second):
        step = int(second > 1800)
        values = {"DC_NODE_POWER_W": 800.0 + node + second % 7, "GFLOPS": 10.0 * node, "MEM_GBS": 20.0}
        for gpu in (0, 1):
            values |= {f"GPU{gpu}_{name}": 90 for name in GPU_METRICS}
        if (node, step) == (2, 0):
            values |= {"GPU1_UTIL_PERC": 0, "GPU1_MEM_UTIL_PERC": 0, "GPU1_GFLOPS": 0, "GPU1_POWER_W": 50}
        return loop(second, f"n{node}", step=step, **values)

    loops = [record(n, s) for n in (1, 2, 3) for s in range(20, 1801 if n == 3 else 3601, 20)]
    applications = [
        application(1800 * step, 1800 * (step + 1), f"n{node}", step=step, JOBNAME="long_name_" * 24)
        for step, node in [(0, 1), (0, 2), (0, 3), (1, 1), (1, 2)]
    ]
    return write_report(write_job(tmp_path_factory.mktemp("steps") / "job", loops, applications))


def test_back_undoes_each_change_in_turn(steps):
    page = Dashboard(steps)
    page.find("#zoom-in").click()
    page.click(heatmap("dc_power"), 0.2, 0.5)
    page.find("#theme").click()
    page.back()
    assert page.run("return document.documentElement.dataset.theme") == "light"
    assert page.text("#series-scope") == "0:15:00 – 0:45:00 · n2"
    page.back()
    assert page.text("#series-scope") == "0:15:00 – 0:45:00"
    page.back()
    assert page.text("#window") == "0:00:00 – 1:00:00"
    page.assert_clean()


def test_what_a_link_or_the_user_names_and_the_page_lacks_is_said(steps):
    page = Dashboard(steps, "step=9&node=n7&metrics=dc_power,nothing&from=9000&to=9100")
    assert "step 9, node n7, the time from 9000 to 9100 s and metric nothing" in page.notices()["lacking"]
    assert page.text("#window") == "0:00:00 – 1:00:00"
    page = Dashboard(steps, "step=1&node=n3")
    assert (page.notices(), page.text("#absent")) == ({}, "Step 1 has no loop records from n3.")
    page.find("#node").send_keys(Keys.BACKSPACE, "8")
    assert "n8" in page.notices()["node"]
    page.keys(Keys.BACKSPACE, "1")
    assert (page.notices(), page.fragment()["node"]) == ({}, "n1")


def test_a_link_may_name_one_end_of_the_time_and_keeps_it_open(steps):
    page = Dashboard(steps, "from=3000")
    assert (page.notices(), page.text("#window")) == ({}, "0:50:00 – 1:00:00")
    page.find("#node").send_keys("n1")
    assert page.fragment() == {"from": "3000", "node": "n1"}
    assert page.texts('[data-metric="gpu_util"] .curve') == ["mean", "n1 GPU 0", "n1 GPU 1"]


def test_the_zoom_stays_when_the_step_that_holds_it_is_chosen(steps):
    page = Dashboard(steps, "from=2400&to=3000")
    Select(page.find("#step")).select_by_visible_text("1")
    assert page.text("#window") == "0:40:00 – 0:50:00"
    page.find('[data-focus="step 1"]').click()
    assert page.fragment() == {"from": "2400", "to": "3000"}
    page.find('[data-focus="step 0"]').click()
    assert page.fragment() == {"step": "0"}


def test_a_double_click_only_undoes_the_zoom(steps):
    page = Dashboard(steps, "from=600&to=900&node=n1")
    page.double_click(heatmap("dc_power"), 0.5, 0.5)
    assert page.fragment() == {"node": "n1"}
    page.back()
    assert page.fragment() == {"from": "600", "to": "900", "node": "n1"}
    page = Dashboard(steps, "node=n1")
    page.double_click("#course .surface", 0.2, 0.1)
    page.wait(lambda: page.fragment() == {"node": "n1"})


def test_a_finding_of_a_gpu_leads_to_the_means_of_that_time_alone(steps):
    page = Dashboard(steps, "metrics=gpu_util")
    page.find('[data-code="idle-gpu"]').send_keys(Keys.ENTER)
    assert page.texts("#gpu-devices td b") == ["90 %", "0 %"]
    assert page.has_focus("#gpu")


def test_the_focus_follows_a_jump_and_survives_a_menu_a_redraw_and_a_disabled_button(steps):
    page = Dashboard(steps, "from=600&to=900")
    page.find('[data-jump="roofline"]').send_keys(Keys.ENTER)
    page.keys(Keys.TAB)
    assert page.has_focus("#roofline-plot")
    page.find("#metric-menu summary").send_keys(Keys.ENTER)
    page.keys(Keys.TAB, " ", Keys.ESCAPE)
    assert page.has_focus("#metric-menu:not([open]) summary")
    page.find("#zoom-reset").send_keys(Keys.ENTER)
    assert page.has_focus("#zoom button:enabled")
    page.find('[data-focus="step 1"]').send_keys(Keys.ENTER)
    assert page.has_focus('[data-focus="step 1"][aria-pressed="true"]')


def test_the_keyboard_reads_the_roofline_and_chooses_a_node_there(steps):
    page = Dashboard(steps)
    page.find("#roofline-plot").send_keys(Keys.ARROW_UP * 40)
    assert page.tooltip()[::2][:2] == ["n3", "Floating-point rate 30.0 GFLOPS"]
    page.keys(Keys.ENTER)
    assert page.fragment() == {"node": "n3"}
    assert page.has_focus("#roofline-plot")


def test_a_tooltip_goes_when_the_page_scrolls_and_a_redraw_does_not_bring_it_back(steps):
    page = Dashboard(steps)
    page.find(chart("dc_power")).send_keys(Keys.ARROW_RIGHT)
    page.next_frame()
    assert page.tooltip()
    page.run("scrollBy(0, 200)")
    page.wait(lambda: not page.tooltip())
    page.run("document.getElementById('zoom-in').click()")
    assert page.tooltip() == []


def test_a_phone_and_paper_have_every_figure_beside_a_long_name(steps):
    page = Dashboard(steps, f"metrics={','.join(GPU_METRICS.values())}", width=390)
    assert page.notices() == {}
    assert not page.scrolls_sideways()
    assert page.cut_off() == []
    headings = set(page.texts("#gpu-devices th"))
    assert len(headings) == len(GPU_METRICS) + 1
    text = page.printed_text()
    # Three nodes of some 805 W for half an hour, and two.
    assert "4.35 MJ" in text
    assert "2.90 MJ" in text
    assert text.count("90 %") >= 3


def test_paper_has_the_curves(steps):
    Dashboard(steps, "metrics=", dark=True).print("page.pdf")
    subprocess.run([require_program("pdftoppm"), "-r", "100", "-png", "page.pdf", "page"], check=True)
    sheets = [Image.open(path).convert("RGB") for path in Path().glob("page*.png")]
    colours = [entry for sheet in sheets for entry in sheet.getcolors(1 << 24)]
    # The total power and the roofline's samples are all that is blue, beside some 570 pixels of masthead.
    assert sum(count for count, (red, _, blue) in colours if blue - red > 50) > 1000
