"""The system around a job, and the jobs of a period, from both servers."""

import json
import subprocess

import pytest

from support import eacct
from support.csvjob import BATCH, START, application, loop, write_job, write_rows
from support.programs import BUILD, environment, replay, summarise


def assert_holds(row, expected):
    for key, value in expected.items():
        assert row.get(key) == pytest.approx(value), key


@pytest.fixture(scope="module")
def site(server):
    """Job 7 runs on n1 and n2 from 30 s to 150 s."""
    database = server.create()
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


def test_what_a_reduced_schema_lacks_is_left_out(server):
    database = server.create("4.3", gpus=False, detail=False).add_job([], [application(0, 60)])
    database.add_periodic(0, 60, watts=100)
    database.sql("DROP TABLE {events}")
    [row] = summarise("-j", 7, "--db", database.conninfo)
    assert row["energy_periodic_j"] == row["energy_j"] == 6000
    assert [key for key in row if key.startswith(("system_temperature", "system_health"))] == []


def test_whole_node_energy_counts_once_where_steps_overlap(server):
    spans = {BATCH: (0, 600), 0: (10, 400), 1: (430, 590)}
    database = server.create().add_job(
        [], [application(*span, step=step, app=0, EARL_ENABLED=0) for step, span in spans.items()]
    )
    database.add_periodic(0, 600, watts=10)
    assert [row["energy_j"] for row in summarise("-j", 7, "--db", database.conninfo)] == [3900, 1600, 500]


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


def fleet(*arguments, **keywords):
    return json.loads(replay("--format", "fleet", "--json", *arguments, **keywords).stdout)


def period(start, end):
    return ["--start-time", START + start, "--end-time", START + end]


@pytest.mark.parametrize(("release", "gpus"), [("7", 2), ("5", 0)])
def test_a_fleet_from_the_database_is_that_of_the_same_records_as_csv(server, release, gpus):
    runs = [
        application(0, 1000, "n1", **measured(1, gpus)),
        application(0, 1000, "n2", TIME_SEC=805.5, **measured(2, gpus)),
        application(2000, 3000, step=BATCH, app=0, **daemon(250.0)),
        application(0, 500, "n8", job=8, **measured(1, gpus) | {"DC_NODE_POWER_W": 50000.0}),
        application(0, 600, "n9", job=9, app=1, JOBNAME="long", **measured(1, gpus)),
        application(400, 900, "n9", job=9, app=2, **measured(2, gpus)),
        application(0, 1000, "n10", job=10, app=0, **daemon(510.0)),
        application(200, 600, "n10", job=10, app=5, **measured(1, gpus)),
        application(0, 1000, "n11", job=11, app=0, **daemon(250.0)),
    ]
    ours = fleet("--db", server.create(release, gpus > 0).add_job([], runs).conninfo, *period(-1, 5000))
    theirs = fleet(write_job("files", [], runs), *period(-1, 5000))
    energies = {job["job_id"]: job.get("energy_j") for job in ours["jobs"]}
    assert energies[7] == 900 * 1000 + 1800 * 805.5
    assert 8 not in energies  # no node draws 50 kW
    assert {reason["code"]: reason["job_count"] for reason in ours["left_out"]}["implausible"] == 1
    assert ours["left_out"] == theirs["left_out"]
    # CSV holds zeros for what a record without EARL lacks, and they lower job 10's means.
    assert energies[10] == theirs["jobs"][-1]["energy_j"] == 510 * 1000
    assert ours["jobs"][:-1] == theirs["jobs"][:-1]


def test_a_step_belongs_to_the_fleet_of_the_period_in_which_it_ends(server):
    runs = [application(0, 1000), application(1000, 1500, step=1)]
    runs += [application(0, 500, job=8, app=1), application(500, 1001, job=8, app=2)]
    runs += [application(0, 999, job=9, JOB_START_TIME=START, JOB_END_TIME=START + 1003)]  # EARL ends first
    database = server.create().add_job([], [run | measured(1) for run in runs])

    def steps(start, end):
        result = fleet("--db", database.conninfo, *period(start, end))
        assert "period" not in [reason["code"] for reason in result["left_out"]]
        return [(job["job_id"], job["step_id"]) for job in result["jobs"]]

    assert steps(0, 1000) == [(7, 0), (9, 0)]
    assert steps(1000, 2000) == [(7, 1), (8, 0)]


def test_applications_without_their_signature_are_counted_in_one_warning(server):
    database = server.create().add_job(
        [], [application(0, 1000, job=job, **measured(1)) for job in (7, 8, 9)]
    )
    database.sql("UPDATE {applications} SET signature_id = signature_id << 32 WHERE job_id > 7")
    result = replay("--format", "fleet", "--json", "--db", database.conninfo, *period(0, 1000))
    assert result.stderr.count("left out EARL's values in 2 applications") == 1
    assert [job["job_id"] for job in json.loads(result.stdout)["jobs"]] == [7]


def test_a_fleet_asks_the_database_for_marked_jobs_that_it_lacks(server):
    runs = [application(0, 1000, job=job, **measured(1)) for job in (7, 8, 9)]
    database = server.create().add_job([], runs)
    result = fleet(write_job("files", [], runs[:1]), "-j", 9, "--db", database.conninfo)
    assert [job["job_id"] for job in result["jobs"]] == [7, 9]
    assert [job["job_id"] for job in fleet("-j", "7,8", "--db", database.conninfo)["marked"]] == [7, 8]


def test_a_fleet_asks_eacct_for_marked_jobs_that_it_lacks():
    env = eacct.stand_in({"-l": write_rows("in/a", [application(0, 1000, **measured(1))]).read_text()})
    assert [(job["job_id"], job["energy_j"]) for job in fleet("-j", 7, env=env)["jobs"]] == [(7, 900 * 1000)]


def batches(database, start, end, lanes, *filters):
    """Each batch's jobs, with their numbers of lanes."""
    command = [BUILD / "tests/list-batches", database.conninfo, START + start, START + end, lanes, *filters]
    text = subprocess.check_output(list(map(str, command)), env=environment(), text=True)
    return [dict(map(int, job.split(":")) for job in line.split()) for line in text.splitlines()]


def test_a_periods_jobs_come_whole_and_beside_those_that_shared_their_nodes(server):
    runs = [
        application(0, 100, "n1", job=1),
        application(0, 100, "n2", job=2, USERID="other"),
        application(100, 200, "n1", job=3, app=0, EARL_ENABLED=0),  # after job 1, without EARL
        application(50, 90, "n1", job=4, JOBNAME="md-4"),  # beside job 1,
        application(50, 90, "n3", job=4, JOBNAME="md-4"),
        application(60, 70, "n3", job=5, JOBNAME="md-5", USERID="other"),  # and this one beside job 4
        application(0, 100, "n4", job=6),
        application(250, 301, "n4", job=6, step=1),
    ]
    database = server.create().add_job([], runs)
    assert batches(database, 0, 300, 1) == [{1: 1, 4: 2, 5: 1}, {2: 1}, {3: 1}]
    assert batches(database, 0, 300, 5) == [{1: 1, 2: 1, 4: 2, 5: 1}, {3: 1}]
    assert batches(database, 300, 400, 1) == [{6: 2}]
    assert batches(database, 0, 300, 100, "other") == [{2: 1, 5: 1}]
    assert batches(database, 0, 300, 100, "OTHER") == []
    assert batches(database, 0, 300, 100, "", "md-*") == [{4: 2, 5: 1}]


def test_a_long_chain_of_jobs_on_one_node_is_cut(server):
    database = server.create().add_job([], [application(job, 100, job=job) for job in range(1, 21)])
    assert [len(batch) for batch in batches(database, 0, 100, 1)] == [8, 8, 4]
