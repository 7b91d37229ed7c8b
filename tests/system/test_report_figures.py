"""What the report says of energy, power and findings, for jobs whose truth is known."""

import json

import pytest
from selenium.webdriver import Keys

from support.csvjob import BATCH, START, application, loop, write_job
from support.dashboard import Dashboard, chart, heatmap, write_report
from support.programs import replay
from support.server import Server

pytestmark = pytest.mark.usefixtures("each_browser")

POWER = "#power .surface"


def run(start, end, node="n1", step=0, power_w=500.0, period=10, **columns):
    """The loops and the record of an application whose power is steady but for a trace of noise."""
    keys = {"step": step, "app": 100 + step, "CPI": 0.5, **columns}
    loops = [
        loop(second, node, DC_NODE_POWER_W=power_w + (-1) ** i / 1e4, **keys)
        for i, second in enumerate(range(start + period, end + 1, period))
    ]
    return loops, [application(start, end, node, DC_NODE_POWER_W=power_w, **keys)]


def job_of(*runs, more=()):
    records = [record for _, own in runs for record in own]
    return write_job("job", [row for loops, _ in runs for row in loops], records + list(more))


def power_tile(page):
    return " ".join(page.text('.tile[data-label="Mean power"]').split())


def test_steps_that_take_turns_on_different_nodes_are_not_added():
    page = Dashboard(write_report(job_of(*(run(600 * i, 600 * (i + 1), f"n{i}", i) for i in range(4)))))
    assert "500 W peak 500 W" in power_tile(page)
    assert {page.hover(POWER, x)[-1] for x in (0.1, 0.25, 0.5, 0.9)} == {"Total power 500 W"}


def test_steps_side_by_side_add_up_and_a_window_has_the_energy_of_from_and_to():
    job = job_of(run(0, 3000), *(run(600, 1200, f"n{i + 1}", i) for i in range(1, 4)))
    page = Dashboard(write_report(job))
    assert "800 W peak 2.00 kW" in power_tile(page)
    assert [page.hover(POWER, x)[-1] for x in (0.1, 0.3)] == ["Total power 500 W", "Total power 2 kW"]
    steps = json.loads(replay(job, "--format", "summary", "--json", "--from", "554", "--to", "713").stdout)
    assert sum(step["energy_j"] for step in steps) == pytest.approx(46 * 500 + 113 * 2000, rel=1e-4)
    assert Dashboard(page.url, "from=554&to=713").text("#window-energy") == "249 kJ"
    assert Dashboard(page.url, "from=554&to=713&step=2").text("#window-energy") == "56.5 kJ"
    with Server(job) as server:
        Dashboard(server.url, "from=554&to=713").expect("#window-energy", "249 kJ")


def test_the_batch_step_adds_only_what_its_steps_leave():
    own = application(100, 400, DC_NODE_POWER_W=800.0, EARL_ENABLED=1, CPI=0.5)
    batch = application(0, 400, step=BATCH, app=0, DC_NODE_POWER_W=650.0, EARL_ENABLED=0)
    page = Dashboard(write_report(write_job("job", [], [own, batch])))
    assert page.tile("Energy") == "260 kJ"
    assert [page.hover(POWER, x)[-1] for x in (0.1, 0.6)] == ["Total power 200 W", "Total power 800 W"]
    page.assert_clean()


def test_an_impossible_value_is_in_no_chart_table_or_roofline():
    loops, records = run(0, 600, GFLOPS=10.0, MEM_GBS=20.0, GPU0_POWER_W=100.0)
    loops[30] |= {"DC_NODE_POWER_W": 4e6, "GPU0_POWER_W": 4e6, "GFLOPS": "1e300"}
    page = Dashboard(write_report(write_job("job", loops, records)))
    assert "500 W peak 500 W" in power_tile(page)
    assert page.hover(chart("dc_power"), 305 / 600)[-1] == "DC node power no data"
    assert page.texts("#gpu-devices td.number") == ["100 W"]
    assert page.text("#roofline-note").startswith("59 samples")
    assert "impossible" in page.text("#findings")


def test_power_without_a_node_meter_says_so_and_has_its_quality():
    loops = [loop(10 * i, PCK_POWER_W=200.0 + i % 2) for i in range(1, 61)]
    page = Dashboard(write_report(write_job("job", loops, [application(0, 600)])))
    assert "package only" in power_tile(page)
    assert set(page.texts(".quality")) == {"lower-bound"}
    assert "no roofline" in page.text("#roofline-note")


def test_a_selection_says_that_it_is_one_and_keeps_the_times_of_the_job():
    job = job_of(
        *(run(1800 * step, 1800 * (step + 1), node, step) for step in (0, 1) for node in ("n1", "n2"))
    )
    assert not Dashboard(write_report(job)).find("#selection").is_displayed()
    page = Dashboard(write_report(job, "-j", "7.1"))
    assert page.text("h1").startswith("Part of job 7")
    assert "not the whole job: only step 1." in page.text("#selection")
    assert page.text("#window") == "0:30:00 – 1:00:00"
    page = Dashboard(write_report(job, "--from", "25m", "--nodes", "n2", "-m", "cpi", "gpu_util"))
    assert "only node n2, from 25 min" in page.text("#selection")
    assert page.tile("Energy") == "1.05 MJ"
    assert page.text('[data-label="Duration"] .tile-note') == "0.583 node-hours"
    assert page.text("#absent") == "The loop records have no values of gpu_util."


def test_carbon_and_cost_come_with_their_factors_and_only_if_those_were_given():
    job = job_of(run(0, 3600), run(3600, 7200, step=1))
    page = Dashboard(write_report(job))
    assert not page.all('[data-label="Cost"], [data-label="CO₂"]')
    assert "1.00 kWh" in page.text("#facts")
    factors = ["--pue", "1.5", "--co2", "800", "--price", "0.2"]
    path = write_report(job, *factors)
    tiles = [" ".join(text.split()) for text in Dashboard(path).texts(".tile")]
    assert "CO₂ 1.20 kg at 800 g/kWh · PUE 1.5 measured" in tiles
    assert "Cost 0.30 at 0.2 per kWh · PUE 1.5 measured" in tiles
    with Server(job, *factors) as server:
        assert Dashboard(server.url, "step=1").tile("Cost") == "0.15"


def test_the_time_after_a_node_was_killed_is_without_data():
    page = Dashboard(write_report(job_of(run(0, 3600), (run(0, 1200, "n2")[0], []))))
    assert "Without data 40 min of node time" in " ".join(page.text("#facts").split())


def test_nothing_was_found_is_said_only_of_steps_that_were_judged():
    path = write_report(job_of(run(0, 20), run(20, 1820, step=1)))
    found, judgement = Dashboard(path).texts("#findings p")
    assert found == "No fault or waste was found in what could be judged."
    assert "not at all: 1" in judgement
    page = Dashboard(path, "step=0")
    assert page.tile("Findings") == "–"
    assert "too short" in page.text("#findings")
    assert "No fault" not in page.text("#findings")


def test_nothing_was_found_is_not_said_of_a_killed_step_while_a_later_one_runs():
    killed, running = run(0, 1200, step=1)[0], run(1300, 4000, step=2)[0]
    page = Dashboard(write_report(job_of(run(-600, 0), (killed + running, []))), "step=1")
    assert page.all('[data-code="unfinished"]')
    assert "No fault" not in page.text("#findings")


def test_a_step_whose_finding_is_not_among_the_first_hundred_still_counts_it():
    def idle(step):
        gpus = {
            "GPU0_POWER_W": 200.0,
            "GPU0_UTIL_PERC": 95,
            "GPU1_POWER_W": 150.0 - step,
            "GPU1_UTIL_PERC": 0,
        }
        return run(900 * step, 900 * (step + 1), step=step, period=30, **gpus)

    page = Dashboard(write_report(job_of(*map(idle, range(102)))), "step=101")
    assert page.tile("Findings") == "1"
    assert page.text("#findings").startswith("1 finding, not among the job's 100 costliest")


def test_gpus_that_draw_power_have_rows_though_they_are_never_used():
    gpus = {f"GPU{gpu}_POWER_W": 80.0 for gpu in range(3)} | {f"GPU{gpu}_UTIL_PERC": 0 for gpu in range(4)}
    for busy, means in ((90, ["90 %", "0 %", "0 %"]), (0, ["0 %"] * 3)):
        page = Dashboard(
            write_report(job_of(run(0, 600, **gpus | {"GPU0_UTIL_PERC": busy}))), "metrics=gpu_util"
        )
        assert page.texts("#gpu-devices td b") == means


def test_tasks_that_each_call_their_gpu_0_have_a_gpu_each():
    tasks = [
        run(0, 900, app=100 + i, GPU0_POWER_W=power_w, GPU0_UTIL_PERC=use)
        for i, (power_w, use) in enumerate([(300.0, 90), (200.0, 60), (70.0, 0)])
    ]
    page = Dashboard(write_report(job_of(*tasks)), "metrics=gpu_util")
    assert page.texts("#gpu-devices td b") == ["90 %", "60 %", "0 %"]
    assert page.all('[data-metric="gpu_util"] .outline')


@pytest.fixture(scope="module", params=[50, 700], ids=["samples", "reduced"])
def large(request, tmp_path_factory):
    """1024 nodes at 400 W, each 10 s. n500 dies half way."""
    path, count = tmp_path_factory.mktemp("large") / "job_loops.csv", request.param
    with open(path, "w") as file:
        print("JOBID;STEPID;NODENAME;DC_NODE_POWER_W;CPI;MEM_GBS;GFLOPS;GPU0_POWER_W;TIMESTAMP", file=file)
        for node in range(1024):
            for i in range(1, (count // 2 if node == 500 else count) + 1):
                print(f"7;0;n{node};{400 + i % 2};1;20;50;90;{START + 10 * i}", file=file)
    return write_report(path), count > 100


def test_a_dead_node_among_a_thousand_shows_and_a_nodes_own_bins_have_their_own_times(large):
    path, reduced = large
    page = Dashboard(path, "node=n9")
    assert ("Reduced data" in page.text("#resolution")) == reduced
    missing = "58 min 20 s" if reduced else "4 min 10 s"
    assert f"Without data {missing} of node time" in " ".join(page.text("#facts").split())
    line = (500 // 8 + 0.5) / 128
    alphas = [page.colour("dc_power", x, y)[3] for x, y in ((0.4, line), (0.6, line), (0.6, line + 1 / 128))]
    assert alphas == [255, 0, 255]
    page.find(heatmap("dc_power")).send_keys(Keys.ARROW_RIGHT * 5, Keys.ARROW_DOWN * (500 // 8))
    assert "No data from 1 of them" in page.tooltip()
    tooltip = page.hover(chart("dc_power"), 0.3)
    assert tooltip[-1].startswith("n9 40")
    assert tooltip[-2].startswith("Over 0:3") == reduced
    page.run("location.hash = 'node=n9&from=101&to=109'")
    page.expect("#window", "0:01:41 – 0:01:49")
    assert ("reduced data that take in" in page.text("#gpu-devices p")) == reduced
