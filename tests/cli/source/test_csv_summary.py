"""Rows that stand for several nodes or rows: eacct's summary, and a spreadsheet's totals."""

from pathlib import Path

import pytest

from support.csvjob import BATCH, START, application, loop, write_job, write_rows
from support.programs import export, replay, summarise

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
    assert (batch["job_id"], batch["step_id"], batch["energy_j"]) == (8, BATCH, 20000)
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


def summed(start, end, nodes, node_w, first="n1", step=0, ranks_per_node=32, threads=1, **columns):
    """A row of eacct 6's summary, whose CPUs lose 3% of their cycles."""
    cpus = ranks_per_node * threads
    counters = {
        "JOB_NPROCS": nodes * ranks_per_node,
        "CPU_UTIL": 100 * cpus,
        "CYCLES": int(0.97 * nodes * cpus * (end - start) * 2.4e9),
        "AVG_CPUFREQ_KHZ": 2400000,
        "DC_NODE_POWER_W": float(nodes * node_w),
        "PCK_POWER_W": 0.7 * nodes * node_w,
        "CPI": 1.0,
        "MEM_GBS": 60.0 * nodes,
    }
    row = application(start, end, first, step=step, EARL_ENABLED=1, **counters)
    if step == BATCH:
        row = dict.fromkeys(row, 0) | {"JOBID": 7, "STEPID": BATCH, "NODENAME": first}
    return (
        row
        | columns
        | {
            "JOB_START_TIME": START + start,
            "JOB_END_TIME": START + end,
            "JOB_START_DATE": "2026-01-01",
            "STALLS_MEMORY": 0,
            "NODEMGR_DC_NODE_POWER_W": float(nodes * node_w),
            "NODEMGR_TIME_SEC": float(end - start),
        }
    )


def figures(rows, *options):
    found = summarise(write_rows("in.csv", rows), *options)
    return [(row["nodes"], round(row["energy_j"])) for row in found]


@pytest.mark.parametrize(("nodes", "threads"), [(2, 1), (7, 4), (64, 1), (200, 1)])
def test_the_summary_of_6_shows_its_nodes_in_its_cycles(nodes, threads):
    rows = [summed(0, 1000, nodes, 480, step=BATCH), summed(100, 1000, nodes, 500, threads=threads)]
    step, batch = summarise(write_rows("in.csv", rows))
    assert (step["nodes"], step["energy_j"], step["findings"]) == (nodes, pytest.approx(nodes * 450e3), [])
    assert (batch["nodes"], batch["energy_j"]) == (nodes, pytest.approx(nodes * 30e3))
    warnings = replay("in.csv", "--json").stderr
    assert "number of nodes is an estimate" in warnings
    assert "one node for each step" not in warnings


def test_steps_side_by_side_keep_their_own_nodes():
    steps = [summed(0, 1000, 2, 500), summed(0, 1000, 3, 400, "n3", step=1)]
    rows = [*steps, summed(0, 1000, 1, 300, "n6", step=2), summed(0, 1100, 6, 400, step=BATCH)]
    assert figures(rows)[:3] == [(2, 1000e3), (3, 1200e3), (1, 300e3)]
    assert figures(rows, "--by", "job") == [(6, 2640e3)]


def test_a_batch_step_that_was_measured_on_the_first_node_stays_there():
    rows = [summed(0, 1000, 1, 480, step=BATCH), summed(100, 1000, 4, 500)]
    assert figures(rows) == [(4, 1800e3), (1, 30e3)]


def test_the_batch_step_of_5_2_is_divided_with_its_steps():
    rows = [summed(0, 1000, 4, 480, step=BATCH), summed(100, 1000, 4, 500, TIME_SEC=225.0)]
    rows = [{name: value for name, value in row.items() if name != "STALLS_MEMORY"} for row in rows]
    assert figures(rows, "--by", "job") == [(4, 1920e3)]


@pytest.mark.parametrize(
    "rows",
    [
        [summed(0, 1000, 1, 500)],
        [summed(0, 1000, 1, 500, threads=4, CPU_UTIL=3200)],
        [summed(0, 1000, 1, 500, ranks_per_node=1, threads=4, CPU_UTIL=60)],
        [summed(0, 1000, 1, 500, node, threads=2, CPU_UTIL=3200, JOB_NPROCS=64) for node in ("n1", "n2")],
    ],
    ids=["one node", "capped utilization", "no MPI", "two nodes' own rows"],
)
def test_a_nodes_own_row_is_not_divided(rows):
    assert figures(rows) == [(len(rows), len(rows) * 500e3)]


def test_sums_over_too_many_nodes_are_refused():
    rows = [summed(0, 10, 600_000, 500, f"n{step}", step, ranks_per_node=1) for step in range(200)]
    assert "more than 1000000 lanes" in replay(write_rows("in.csv", rows), "--json", status=1).stderr
