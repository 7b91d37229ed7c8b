"""The fleet page's links, list of jobs and figures, and the page by keyboard, on a phone and on paper."""

import csv
import io
import itertools
import re

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from support.browser import Page
from support.fleet_page import drag, expect_lines, node
from support.fleets import by_id, fleet, io_row, row, three_kinds, write_json
from support.programs import replay

pytestmark = pytest.mark.usefixtures("each_browser")


def make(rows, *options):
    return fleet(write_json(rows), "-o", "fleet.html", *options)


def graded(count=150):
    """Solvers whose power rises with their id, beside two other kinds."""
    return [*(row(1000 + i, power_w=300 + i) for i in range(count)), *three_kinds()[12:]]


def many_clusters():
    return [
        row(100 * kind + i, duration_s=20 * 2**kind, user="long_name_" * 8)
        for kind in range(14)
        for i in range(10)
    ]


def listed(page):
    return page.texts("#plot-jobs tbody td:first-child")


def press(page, selector, *keys):
    page.run("document.querySelector(arguments[0]).focus()", selector)
    page.keys(*keys)


def test_a_link_keeps_brushes_and_axes_and_back_undoes_one_change_at_a_time():
    make(three_kinds(spread=0.02))
    page = Page("fleet.html")
    page.find("#open-plot").click()
    assert page.cut_off() == []
    drag(page, "mpi", 0.5, 0.9)
    page.find('#axis-choice [data-name="nodes"]').click()
    page.driver.refresh()
    expect_lines(page, 12)
    assert page.all('.axis[data-name="nodes"]') == []
    page.back()
    page.find('.axis[data-name="nodes"]')
    expect_lines(page, 12)
    page.back()
    expect_lines(page, 36)
    page.back()
    assert page.find("#overview").is_displayed()
    page.assert_clean()


def test_a_link_names_the_same_user_and_cluster_on_a_page_that_was_made_again():
    result = make([*three_kinds(), row(150, power_w=900, user="a,b@c")])
    page = Page("fleet.html", "open=")
    page.find("#user-ranking .link").click()
    node(page, result, 200).click()
    link = page.run("return location.hash.slice(1)")
    again = make(
        [*three_kinds(), row(150, user="a,b@c"), *(row(job, 1, power_w=job) for job in range(800, 900))]
    )
    assert by_id(again)[200]["cluster"] != by_id(result)[200]["cluster"]
    page = Page("fleet.html", link)
    assert page.texts(".column h3") == ["a,b@c", f"Cluster {by_id(again)[200]['cluster']}"]
    make([row(1)])
    page = Page("fleet.html", f"{link}&axes=heat&sort=age")
    assert (
        "user a,b@c, the cluster of job 200.0, the axis heat and the column age" in page.notices()["lacking"]
    )
    page.assert_clean()


def test_all_jobs_of_a_column_can_be_listed_sorted_and_downloaded():
    rows = graded()
    rows[0]["job_name"] = '=1+1,"x"'
    result = make(rows)
    page = Page("fleet.html", f"open=c{by_id(result)[1000]['cluster']}")
    page.find(".column .list").click()
    assert page.in_view("#download")
    assert listed(page)[0] == "1149.0"
    page.find("#sort-job").click()
    first = listed(page)
    page.find("#next-jobs").click()
    assert first + listed(page) == [f"{job}.0" for job in range(1000, 1150)]
    page.run("""URL.createObjectURL = (blob) => (blob.text().then((text) => (window.saved = text)), "#");
        HTMLAnchorElement.prototype.click = () => {};""")
    page.find("#download").click()
    saved = list(csv.DictReader(io.StringIO(page.wait(lambda: page.run("return window.saved")))))
    assert [float(line["energy_j"]) for line in saved] == [(300 + i) * 40000 for i in range(150)]
    assert saved[0]["job_name"] == '\'=1+1,"x"'
    page.assert_clean()


def test_a_typed_or_dragged_range_of_efficiency_picks_the_jobs_that_the_json_has_in_it():
    unranked = [row(2000 + i, energy_quality="estimated") for i in range(20)]
    jobs = make([*graded(), *unranked])["jobs"]

    def within(low, high):
        return {f"{job['job_id']}.0" for job in jobs if low <= (job["efficiency"] or -1) <= high}

    page = Page("fleet.html", "plot=b0")
    Select(page.find("#range-axis")).select_by_value("gflops_per_watt")
    press(page, "#range-low", "2.25", Keys.TAB, "2.5", Keys.ENTER)
    # 900 GFLOPS at 360 to 400 W.
    expect_lines(page, 41)
    assert set(listed(page)) == within(2.25, 2.5)
    page.find("#clear-brushes").click()
    drag(page, "gflops_per_watt", 0.5, 0.96)
    low, high = map(float, re.search(r"from (\S+) up to (\S+)", page.text("#plot-status")).groups())
    assert set(listed(page)) == within(low, high) != set()
    page.assert_clean()


def test_brushes_stay_with_their_group():
    result = make(three_kinds())
    page = Page("fleet.html", f"open=c{by_id(result)[100]['cluster']}&plot=b0&brush=mpi:50:")
    expect_lines(page, 12)
    page.find("#close-plot").click()
    page.find(".column .plot").click()
    expect_lines(page, 12)
    assert listed(page)[0] == "100.0"


def test_an_unknown_saving_is_not_zero():
    make([{**made, "energy_quality": "shared-node"} for made in three_kinds()])
    page = Page("fleet.html")
    assert page.text("#unranked tbody").split() == ["on", "shared", "nodes", "36"]
    assert page.text(".column .figures").endswith("saving –")
    page.find("#open-plot").click()
    assert "saving –" in page.text("#plot-status")


def test_a_figure_is_rounded_one_way_and_the_energy_left_out_is_stated():
    # 1234.96 Wh: four digits would make it 1235, and then 1.24 kWh.
    rows = [row(job, duration_s=3600, energy_j=123.496 * 3600) for job in range(10)]
    make([*rows, row(20, 1, duration_s=5, energy_j=3600), row(21, 1, duration_s=5, energy_j=3600)])
    page = Page("fleet.html", "open=c0")
    assert page.text("#cluster-ranking td:nth-child(4)") == "1.23 kWh"
    assert "1.23 kWh" in page.text(".column .figures")
    assert "1.23 kWh" in replay("rows.json", "--format", "fleet").stdout
    assert page.text('[data-label="Energy"] .tile-value') == "1.24 kWh"
    assert page.text("#left-out tbody").split()[-3:] == ["2", "2", "Wh"]


def test_sums_say_how_well_they_are_known_and_carbon_and_cost_come_with_their_factors():
    def hours(first, kind, **changes):
        return [row(first + i, kind, duration_s=3600, energy_j=3.6e6, **changes) for i in range(10)]

    rows = [*hours(0, 0), *hours(10, 1), *hours(20, 2, energy_quality="estimated"), *hours(30, 0)]
    result = make(rows, "--pue", "1.5", "--co2", "250", "--price", "0.2")
    page = Page("fleet.html", f"open=c{by_id(result)[0]['cluster']},c{by_id(result)[20]['cluster']}")
    assert [" ".join(text.split()) for text in page.texts(".tile")[2:5]] == [
        "Energy 40.0 kWh 144 MJ in all; 60.0 kWh at a PUE of 1.5 25% not measured",
        "CO₂ 15 kg at 250 g/kWh · PUE 1.5 25% not measured",
        "Cost 12.00 at 0.2 per kWh · PUE 1.5 25% not measured",
    ]
    assert page.texts(".column .quality") == ["measured", "estimated"]


def test_identical_jobs_are_one_cluster():
    make([row(job) for job in range(200)], "-j", "7")
    assert "Job 7.0 is in cluster 0, of 200 jobs" in Page("fleet.html").text(".mark")


def test_a_job_that_cannot_be_marked_is_named_on_the_page():
    make([*three_kinds(), row(1, duration_s=3)], "-j", "1,100")
    page = Page("fleet.html")
    assert "job 1 was left out" in page.text("#notices")
    assert "Job 100.0" in page.text(".mark")


def test_a_fleet_of_io_shows_time_saved_and_access_sizes():
    rows = [
        io_row(job, 1024 if job else 256, accesses={"write_0_100": 1, "write_1m_4m": 3}) for job in range(12)
    ]
    make(rows, "--features", "darshan")
    page = Page("fleet.html", "open=b0")
    assert page.text('[data-label^="Saving"] .tile-value') == "24 s"
    assert page.text("#cluster-ranking td:nth-child(2)").split() == ["1024", "MiB/s"]
    assert re.search(r"100 B – 25% .* 4 MiB – 75%", " ".join(page.text(".access").split()))
    page.assert_clean()


def test_a_new_column_opens_in_sight_and_the_focus_is_never_lost():
    result = make(many_clusters())
    page = Page("fleet.html", "open=b0,c0,c1,c2")
    key = f"c{max(made['cluster'] for made in result['clusters'])}"
    press(page, f'.node[data-key="{key}"]', Keys.ENTER)
    assert page.in_view(f'.column[data-key="{key}"] header')
    assert page.has_focus(f'.node[data-key="{key}"]')
    press(page, f'.column[data-key="{key}"] .plot', Keys.ENTER)
    press(page, "#sort-user", Keys.ENTER)
    assert page.has_focus("#sort-user")
    page.keys(Keys.ESCAPE)
    assert page.has_focus(f'.column[data-key="{key}"] .plot')
    page.keys(Keys.TAB, Keys.ENTER)
    assert len(page.all(".column")) == 4
    assert page.has_focus("#columns *")
    page.assert_clean()


def test_a_tooltip_goes_when_the_page_scrolls():
    make(three_kinds())
    page = Page("fleet.html")
    page.run("document.querySelector('.node').scrollIntoView({block: 'center'})")
    page.next_frame()
    page.run("document.querySelector('.node').focus()")
    assert page.find("#tooltip").is_displayed()
    page.run("scrollBy(0, 100)")
    page.wait(lambda: not page.find("#tooltip").is_displayed())


def test_on_a_phone_savings_are_in_view_and_axes_do_not_overprint():
    make(many_clusters())
    page = Page("fleet.html", width=390)
    for ranking in ("#cluster-ranking", "#user-ranking"):
        page.run("document.querySelector(arguments[0]).scrollIntoView()", ranking)
        assert page.in_view(f"{ranking} .meter")
    assert not page.scrolls_sideways()
    page = Page(
        "fleet.html", "plot=b0&axes=mpi,nodes,duration,gflops,gbs,gflops_per_watt,energy_j", width=390
    )
    boxes = page.run(
        "return [...document.querySelectorAll('.axis text')].map((e) => e.getBoundingClientRect().toJSON())"
    )
    for a, b in itertools.combinations(boxes, 2):
        assert min(a["right"], b["right"]) - max(a["left"], b["left"]) < 2 or abs(a["top"] - b["top"]) > 9
    assert not page.scrolls_sideways()
    page.run("document.querySelector('#job-list').scrollIntoView()")
    assert page.in_view("#sort-saving")


def test_paper_gets_every_cluster_and_every_open_column():
    make(many_clusters())
    page = Page("fleet.html", "open=b0,c0,c1,c2,c3")
    printed = page.printed_text()
    assert {int(number) for number in re.findall(r"Cluster (\d+) led by", printed)} == set(range(14))
    assert printed.count("saving 0 Wh") == 5
