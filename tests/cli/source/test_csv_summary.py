"""Rows that stand for several nodes or rows: eacct's summary, and a spreadsheet's totals."""

from pathlib import Path

import pytest
from tests.support.csvjob import START, application, loop, write_job, write_rows
from tests.support.programs import export, replay, summarise

SUMMARY = """\
JOB-STEP-AID;USER;APPLICATION;POLICY;NODES;AVG;TIME(s);POWER(W);GBS;ENERGY(J);GFLOPS/W;IO(MBs);G-FREQ
7-0-100;ann;wave;ME;4;2.250000;900.000000;400.000000;30.500000;1440360.000000;0.500000;8.000000;---
8-sb-0;bob;script;NP;1;2.100000;100.000000;200.000000;---;20000.000000;---;---;---
"""


def write(text=SUMMARY):
    Path("summary.csv").write_text(text)
    return "summary.csv"


@pytest.mark.parametrize("text", [SUMMARY, SUMMARY.replace(".", ","), SUMMARY.replace(";", ","), SUMMARY * 2])
def test_a_row_stands_for_all_the_steps_nodes(text):
    step, batch = summarise(write(text), "--strict")
    expected = {"nodes": 4, "node_hours": 1, "energy_j": 1440360, "gbs_mean": 30.5, "io_mbs_mean": 2}
    expected |= {"gflops_mean": 200, "avg_cpufreq_mean": 2250000}
    assert {key: step[key] for key in expected} == pytest.approx(expected)
    assert (step["user"], step["policy"], step["node_list"]) == ("ann", "min_energy", "mean-7-[1-4]")
    assert (batch["job_id"], batch["step_id"], batch["energy_j"]) == (8, 2**32 - 5, 20000)
    assert "Each node is given their mean" in replay("summary.csv", "--json").stderr


def test_the_nodes_own_records_go_before_it():
    job = write_job("in", [], [application(0, 900, DC_NODE_POWER_W=100.0)])
    assert [row["energy_j"] for row in summarise(write(), job)] == [90000, 20000]


def test_it_is_not_taken_from_the_working_directory_unasked():
    write()
    replay("-j", 7, "--json", status=1)
    assert len(summarise(".", "-j", 7)) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (";4;", ";4.5;", "line 2, column 5 (NODES)"),
        (";4;", ";1000000;", "more than 1000000 lanes"),
        ("7-0-100", "Jul-00", "line 2, column 1"),
        ("wave", "wa;ve", "line 2: 14 fields where the header has 13"),
    ],
)
def test_a_bad_row_is_named(old, new, message):
    assert message in replay(write(SUMMARY.replace(old, new)), "--json", "--strict", status=1).stderr


def test_the_summary_of_5_2_shows_its_nodes_in_its_time():
    summed = {"DC_NODE_POWER_W": 1500.0, "NODEMGR_DC_NODE_POWER_W": 1500.0, "JOB_START_DATE": "2026-01-01"}
    (row,) = summarise(write_rows("in.csv", [application(0, 600, TIME_SEC=120.0, **summed)]))
    assert (row["nodes"], row["energy_j"], row["node_power_mean_w"]) == (5, 900000, 300)


@pytest.mark.parametrize("totals", ["Total;;;;300.0;", f"14;0;200;Total;300.0;{2 * START}", ";;;Sum:;300.0;"])
def test_a_row_of_totals_is_passed_over(totals):
    path = write_rows("in.csv", [loop(10, DC_NODE_POWER_W=100.0), loop(20, DC_NODE_POWER_W=200.0)])
    clean = export(path)
    path.write_text(f"{path.read_text()}{totals}\n")
    assert export(path, "--strict") == clean


def test_a_node_that_measured_half_its_time_is_no_summary():
    own = {"DC_NODE_POWER_W": 300.0, "NODEMGR_DC_NODE_POWER_W": 300.0, "JOB_START_DATE": "2026-01-01"}
    own |= {"TIME_SEC": 300.0, "TPI": 2.0, "INSTRUCTIONS": 1500 * 2**30, "MEM_GBS": 10.0}
    (row,) = summarise(write_rows("in.csv", [application(0, 600, **own)]))
    assert row["nodes"] == 1


def test_the_batch_row_takes_in_the_steps_on_its_node():
    write(
        "JOB-STEP;NODES;TIME(s);POWER(W);CPI\n7-sb;1;1000.0;380.0;---\n7-0;2;900.0;400.0;0.5\n",
    )
    # One node's 380 kJ in all, and the step's 360 kJ on the other.
    assert "740 kJ" in replay("summary.csv", "--format", "summary").stdout
