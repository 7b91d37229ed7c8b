"""A followed job's state and figures, which the page, --watch and /metrics must agree on."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.csvjob import loop, write_job
from support.lanes import IO, end_batch, end_lane, write_lane
from support.programs import REPLAY, environment, eventually, replay
from support.server import Server

LANE = 'job_id="7",step="0",app="100",node="n1"'


def running():
    write_lane([30, 20, 10], 300)


def step_just_ended():
    write_lane([140, 130, 120], 300)
    end_lane(150, 120, 300)


def step_ended_long_ago():
    write_lane([2020, 2010, 2000], 300)
    end_lane(2030, 2000, 300)


def batch_just_ended():
    step_just_ended()
    end_batch(155, 5, 300)


def killed():
    write_lane([220, 210, 200], 300)


def killed_step_then_finished_step():
    write_lane([2060, 2050, 2040], 300)
    write_lane([2020, 2010, 2000], 300, step=1)
    end_lane(2030, 2000, 300, step=1)


def killed_step_then_running_step():
    write_lane([70, 60, 50], 900)
    write_lane([20, 10, 0], 300, step=1)


def grown_period():
    write_lane([*range(900, 420, -10), 420, 270, 120], 300)


def csv_snapshot():
    write_job("timelines", [loop(second, DC_NODE_POWER_W=300.0) for second in (10, 20, 30)])


def first_line_of_watch():
    command = [REPLAY, "timelines", "--watch", "-q"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as watch:
        line = watch.stdout.readline()
        watch.kill()
    return line


@pytest.mark.parametrize(
    ("make", "state", "power_now"),
    [
        (running, "running", 300),
        (step_just_ended, "between-steps", None),
        (step_ended_long_ago, "finished", None),
        (batch_just_ended, "finished", None),
        (killed, "silent", None),
        (killed_step_then_finished_step, "finished", None),
        (killed_step_then_running_step, "running", 300),
        (grown_period, "running", 300),
        (csv_snapshot, "snapshot", None),
    ],
)
def test_all_three_outputs_give_one_state(make, state, power_now):
    make()
    with Server("timelines") as server:
        status, series = server.json("/state")["status"], server.series()
    assert (status["state"], status["quiet"]) == (state, 0)
    assert series[f'earviz_job_state{{job_id="7",state="{state}"}}'] == 1
    assert series.get('earviz_job_power_watts{job_id="7"}') == power_now
    runs = [value for name, value in series.items() if name.startswith("earviz_running")]
    assert sum(runs) == (state in ("running", "snapshot"))
    assert f" {state.replace('-', ' ')}" in first_line_of_watch()


def test_an_impossible_reading_is_in_no_series():
    write_lane([30, 20, 10], 500)
    write_lane([0], 4e6, sequence=3)
    with Server("timelines") as server:
        series = server.series()
    assert f"earviz_dc_power_watts{{{LANE}}}" not in series
    assert series['earviz_job_power_watts{job_id="7"}'] == 500
    assert series['earviz_job_energy_joules{job_id="7"}'] == 500 * 30


def test_power_and_energy_carry_their_quality():
    step_just_ended()
    write_lane([30, 20, 10], 500, step=1)
    with Server("timelines") as server:
        series = server.series()
    assert series['earviz_job_power_quality{job_id="7",quality="measured"}'] == 1
    # No record covers the time between the steps.
    assert series['earviz_job_energy_quality{job_id="7",quality="lower-bound"}'] == 1
    assert series['earviz_step_energy_quality{job_id="7",step="0",quality="measured"}'] == 1


def test_a_display_name_changes_no_name_or_unit_and_io_is_in_mebibytes():
    write_lane([20, 10], 300, {IO: 2.0})
    metrics = {
        "io_mbs": {"column_name": "IO_MBS", "display_name": "Disk"},
        "dc_power": {"column_name": "DC_NODE_POWER_W", "display_name": "Leistung"},
    }
    Path("names.json").write_text(json.dumps({"runtime": {"metrics": metrics}}))
    with Server("timelines", "-c", "names.json", "-m", "io_mbs", "dc_power") as server:
        series = server.series()
        assert "Leistung" in server.get("/state")
    assert series[f"earviz_io_mbs_bytes_per_second{{{LANE}}}"] == 2 * 2**20
    assert series[f"earviz_dc_power_watts{{{LANE}}}"] == 300


def test_replaced_timelines_are_not_merged_with_the_old():
    write_lane([90, 80], 900, node="n2")
    write_lane([90, 80], 900)
    with Server("timelines") as server:
        before = server.json("/state")["reading"]
        shutil.rmtree("timelines")
        write_lane([40, 30, 20, 10], 300, app=101)
        eventually(lambda: energy_j(server) == 300 * 40)
        state = server.json("/state")
    assert state["description"]["job"]["nodes"] == ["n1"]
    assert state["reading"] != before


def energy_j(server):
    return server.series().get('earviz_job_energy_joules{job_id="7"}')


@pytest.mark.parametrize("others", [1, 1001])
def test_the_files_of_other_jobs_are_not_followed(others):
    paths = [write_lane([90], 900, job=100 + number) for number in range(others)]
    running()
    with Server("timelines", "-j", "7") as server:
        before = server.json("/state")["reading"]
        for path in paths:
            path.unlink()
        write_lane([30, 20, 10], 500, node="n2")
        eventually(lambda: energy_j(server) == 800 * 30)
        assert server.json("/state")["reading"] == before


def test_a_job_is_followed_under_the_name_of_another():
    renamed = write_lane([30, 20], 300).rename("timelines/earviz_n1_8.evz")
    with Server("timelines", "-j", "7") as server:
        with renamed.open("ab") as file:
            file.write(write_lane([10], 600, directory="elsewhere", sequence=2).read_bytes())
        eventually(lambda: energy_j(server) == 300 * 20 + 600 * 10)
        renamed.unlink()
        eventually(lambda: energy_j(server) is None)


@pytest.mark.parametrize("command", ["--serve", "--watch"])
def test_a_mistyped_metric_is_refused_before_the_job_begins(command):
    assert "did you mean dc_power" in replay("timelines", "-m", "dc_powr", command, status=2).stderr


def test_a_column_that_the_job_turns_out_to_lack_does_not_end_the_server():
    with Server("timelines", "-m", "NEW_COLUMN") as server:
        running()
        status = eventually(lambda: server.json("/state").get("status"))
        assert "NEW_COLUMN" in status["problem"]
        assert f"earviz_dc_power_watts{{{LANE}}}" in server.series()
