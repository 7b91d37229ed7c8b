"""What the server sums up: the system around a job, and the steps of a period."""

import subprocess

import pytest

from support import postgres
from support.csvjob import START, application, loop, write_job
from support.programs import BUILD, environment, summarise

BATCH = 4294967291


def assert_holds(row, expected):
    for key, value in expected.items():
        assert row.get(key) == pytest.approx(value), key


@pytest.fixture(scope="module")
def site():
    """Job 7 runs on n1 and n2 from 30 s to 150 s."""
    database = postgres.create()
    runs = [application(30, 150, node, DC_NODE_POWER_W=200.0) for node in ("n1", "n2")]
    runs += [application(0, 90, node, job=8) for node in ("n2", "n3")]
    runs += [application(0, 100, "n3", job=8, step=BATCH), application(150, 200, "n1", job=9)]
    loops = [
        loop(second, node, DC_NODE_POWER_W=200.0) for node in ("n1", "n2") for second in range(40, 151, 10)
    ]
    database.add_job(loops, runs)
    database.add_periodic(0, 60, "n1", watts=100, temp=40)
    database.add_periodic(60, 180, "n1", watts=300, temp=60)
    database.add_periodic(0, 60, "n2", watts=0, temp=50)  # a failed sensor, and then a silent daemon
    database.add_periodic(120, 180, "n2", watts=200, temp=50)
    database.add_periodic(120, 240, "n4", watts=1000, job=10)  # still running
    for second, kind, value, node in [
        (40, 300, 0, "n2"),
        (41, 300, 0, "n2"),
        (42, 301, 0, "n3"),
        (10, 301, 0, "n1"),
        (50, 500, 450, "n1"),
        (60, 500, 400, "n1"),
        (70, 601, 1, "manager"),
    ]:
        database.add_event(second, kind, value, node, job=0)
    return database


def test_the_system_around_a_job_is_clipped_to_its_nodes_and_time(site):
    [row] = summarise("-j", 7, "--db", site.conninfo)
    joules = 30 * 100 + 90 * 300 + 30 * 200
    assert_holds(
        row,
        {
            "energy_periodic_j": joules,
            "energy_periodic_coverage": 150 / 240,
            "system_nodes": 2,
            "system_coverage": 180 / 240,
            "system_dc_power_mean": joules / 150,
            "system_dc_power_min": 100,
            "system_dc_power_max": 300,
            "system_dc_power_count": 4,
            "system_dc_power_missing_frac": 60 / 240,
            "system_dc_power_zero_frac": 30 / 180,
            "system_temperature_mean": (30 * 40 + 90 * 60 + 60 * 50) / 180,
            "system_gpu_power_zero_frac": 1,
            "system_gpu_power_mean": None,
            "system_cluster_nodes": 3,
            "system_cluster_power_w": (joules + 30 * 1000) / 120,
            "system_health_events": 2,
            "system_health_nodes": "n2",
            "system_events_dc_power_error": 2,
            "system_powercap_events": 3,
            "system_powercap_min_w": 400,
            "system_concurrent_jobs": 2,
            "system_concurrent_nodes": 3,
            "system_concurrent_node_hours": (60 + 70 + 30) / 3600,
            "system_sharing_jobs": 1,
        },
    )


def test_a_window_without_a_job_takes_every_node(site):
    [row] = summarise("--db", site.conninfo, "--start-time", START, "--end-time", START + 60)
    assert_holds(
        row,
        {
            "energy_periodic_j": None,
            "system_nodes": 2,
            "system_energy_node_j": 6000,
            "system_health_events": 4,
            "system_health_nodes": "n[1-3]",
            "system_concurrent_jobs": 2,
            "system_concurrent_node_hours": (2 * 30 + 2 * 60) / 3600,
        },
    )


def test_what_a_reduced_schema_lacks_is_left_out():
    database = postgres.create("4.3", gpus=False, detail=False).add_job([], [application(0, 60)])
    database.add_periodic(0, 60, watts=100)
    database.sql("DROP TABLE events")
    [row] = summarise("-j", 7, "--db", database.conninfo)
    assert row["energy_periodic_j"] == row["energy_j"] == 6000
    assert [key for key in row if key.startswith(("system_temperature", "system_health"))] == []


def test_whole_node_energy_counts_once_where_steps_overlap():
    spans = {BATCH: (0, 600), 0: (10, 400), 1: (430, 590)}
    database = postgres.create().add_job(
        [], [application(*span, step=step, app=0, EARL_ENABLED=0) for step, span in spans.items()]
    )
    database.add_periodic(0, 600, watts=10)
    assert [row["energy_j"] for row in summarise("-j", 7, "--db", database.conninfo)] == [3900, 1600, 500]


def list_steps(database, start, end):
    command = [BUILD / "tests/list-steps", database.conninfo, str(START + start), str(START + end)]
    text = subprocess.run(command, env=environment(), stdout=subprocess.PIPE, text=True, check=True).stdout
    rows = [[line.split(" ", 2) for line in row.splitlines()] for row in text.split("\n\n") if row]
    return [{key: value if kind == "text" else float(value) for key, kind, value in row} for row in rows]


def measured(scale, gpus=0):
    values = {"DC_NODE_POWER_W": 900.0, "PCK_POWER_W": 200.0, "DRAM_POWER_W": 30.0, "CPU_GFLOPS": 150.0}
    values |= {"CPI": 0.5, "MEM_GBS": 60.0, "PERC_MPI": 12.0, "AVG_CPUFREQ_KHZ": 2000000, "CPU_UTIL": 1000}
    for gpu in range(gpus):
        values |= {
            f"GPU{gpu}_POWER_W": 100.0 + gpu,
            f"GPU{gpu}_UTIL_PERC": 10 * gpu,
            f"GPU{gpu}_GFLOPS": 500.0,
        }
    return {name: value * scale for name, value in values.items()} | {"EARL_ENABLED": 1}


def daemon(watts):
    return {"EARL_ENABLED": 0, "NODEMGR_DC_NODE_POWER_W": watts, "NODEMGR_PCK_POWER_W": 90.0}


@pytest.mark.parametrize(("release", "gpus"), [("6", 2), ("5", 0), ("4.3", 0)])
def test_the_server_and_the_summary_agree_on_steps(release, gpus):
    runs = [
        application(0, 100, "n1", **measured(1, gpus)),
        application(0, 100, "n2", TIME_SEC=80.5, **measured(2, gpus)),
        application(200, 300, step=BATCH, app=0, **daemon(250.0)),
        application(0, 50, job=8, **measured(1, gpus) | {"DC_NODE_POWER_W": 0.0}),
    ]
    if release != "4.3":  # which knows one application for each step and node
        runs += [
            application(0, 60, job=9, app=1, JOBNAME="long", **measured(1, gpus)),
            application(40, 90, job=9, app=2, **measured(2, gpus)),
            application(50, 55, job=9, app=3, **measured(3, gpus)),
            application(0, 100, job=10, app=0, **daemon(250.0)),
            application(20, 60, job=10, app=5, **measured(1)),
        ]
    runs = [run | {"ACCOUNTID": "project", "POLICY": "min_energy"} for run in runs]
    ours = list_steps(postgres.create(release, gpus > 0).add_job([], runs), -1, 1000)
    theirs = summarise(write_job("files", [], runs))
    assert ours[0]["energy_j"] == 900 * 100 + 1800 * 80.5
    assert len(ours) == len(theirs)
    for row, expected in zip(ours, theirs, strict=True):
        keys = ["job_id", "step_id", "user", "account", "job_name", "policy", "nodes", "gpus", "start_time"]
        keys += ["end_time", "duration_s", "node_hours", "energy_j", "energy_method", "gflops_per_watt"]
        keys += [f"energy_{part}_j" for part in ("node", "package", "dram", "gpu")]
        keys += ["node_power_mean_w", "dc_power_mean", "pck_power_mean", "gpu_power_mean", "gpu_util_mean"]
        # A CSV file cannot tell a step without EARL from one that measured 0.
        if "whole-node" not in expected["energy_method"]:
            keys += ["cpi_mean", "gbs_mean", "gflops_mean", "perc_mpi_mean", "avg_cpufreq_mean"]
        assert_holds(row, {key: expected.get(key) for key in keys})


def test_a_step_belongs_to_the_period_in_which_it_ends():
    runs = [application(0, 100), application(0, 50, job=8, app=1), application(50, 101, job=8, app=2)]
    database = postgres.create().add_job([], runs)
    assert [row["job_id"] for row in list_steps(database, 0, 100)] == [7]
    assert [(row["job_id"], row["duration_s"]) for row in list_steps(database, 100, 200)] == [(8, 101)]


def test_absurd_values_and_shifted_ids_do_not_reach_the_steps():
    runs = [application(0, 100, job=job, NODEMGR_DC_NODE_POWER_W=10.0, **measured(1)) for job in (7, 8)]
    database = postgres.create().add_job([], runs)
    database.sql(
        "UPDATE signatures SET gbs = 1e308, cpi = 'NaN';"
        "UPDATE applications SET signature_id = signature_id << 32 WHERE job_id = 8"
    )
    first, second = list_steps(database, 0, 100)
    assert_holds(first, {"energy_j": 90000, "gbs_mean": None, "cpi_mean": None, "gflops_mean": 150})
    assert_holds(second, {"energy_j": 1000, "gflops_mean": None})
