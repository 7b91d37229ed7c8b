"""Jobs from a real PostgreSQL and a real MariaDB."""

import json
from decimal import Decimal

import pytest

from support import eacct, mariadb, postgres
from support.csvjob import BATCH, START, application, loop, write_job
from support.database_runs import ALONE, column, export, fetch, run, small_job
from support.programs import replay, summarise


def seconds(rows):
    return [value - START for value in column(rows, "TIMESTAMP")]


@pytest.mark.parametrize(
    ("release", "gpus", "detail"),
    [
        ("4.3", True, True),
        ("5", True, True),
        ("6", True, True),
        ("7", True, True),
        ("7", False, False),
        ("4.3", False, False),
        ("6", False, False),
    ],
)
def test_each_schema_gives_the_values_it_holds(server, release, gpus, detail):
    values = {
        "DC_NODE_POWER_W": 1234.5625,
        "AVG_IMCFREQ_KHZ": 1900000,
        "CPU_UTIL": 4700,
        "DPOPS_256": 2**63 - 1,
    }
    values |= {"GPU0_POWER_W": 55.5, "GPU2_POWER_W": 250.25, "GPU2_UTIL_PERC": 97, "GPU2_GFLOPS": 9100.5}
    values |= {"GPU2_sm_active": 61.5, "GPU2_pcie_rx_bytes": 2_000_000_000}
    database = server.create(release, gpus, detail).add_job(
        [loop(20, "n2", LOOPID=4000000000, **values), loop(10, **values), loop(10, job=8, **values)],
        [
            application(
                0, 20, POLICY="min_energy", NODEMGR_DC_NODE_POWER_W=310.0, JOB_DEF_GPU_FREQ=1410000, **values
            )
        ],
    )
    database.add_event(12, 9, -4)
    rows = fetch(database)
    assert [(row["NODENAME"], row["APPID"]) for row in rows["loops"]] == [
        (node, "0" if release == "4.3" else "100") for node in ("n1", "n2")
    ]
    held = {"CPU_UTIL": release >= "6", "DPOPS_256": detail, "GPU2_GFLOPS": gpus and release >= "6"}
    held |= dict.fromkeys(("GPU2_sm_active", "GPU2_pcie_rx_bytes"), gpus and release == "7")
    for name, value in values.items():
        expected = value if held.get(name, gpus or "GPU" not in name) else 0
        for row in rows["loops"] + rows["apps"]:
            assert Decimal(row.get(name) or 0) == expected, name
    assert rows["loops"][1]["LOOPID"] == "4000000000"
    [stored] = rows["apps"]
    assert (stored["USERID"], stored["JOBNAME"], stored["POLICY"]) == ("user1", "synthetic", "min_energy")
    assert float(stored["NODEMGR_DC_NODE_POWER_W"]) == 310
    assert stored.get("JOB_DEF_GPU_FREQ") == ("1410000" if release == "7" else None)
    assert [(row["EVENT_TYPE"], row["EVENT_VALUE"]) for row in rows["events"]] == [("9", "-4")]


def test_gpus_are_numbered_by_rank_where_ids_step_by_more_than_one(server):
    database = server.create().add_job([loop(10, GPU0_POWER_W=50.0, GPU1_POWER_W=60.0)])
    database.sql(
        "UPDATE {gpu_signatures} SET id = 100 - 10 * id;"
        "UPDATE {signatures} SET min_gpu_sig_id = 80, max_gpu_sig_id = 90"
    )
    [row] = fetch(database)["loops"]
    assert (float(row["GPU0_POWER_W"]), float(row["GPU1_POWER_W"])) == (60, 50)


def test_batch_steps_and_high_job_ids_are_found_with_and_without_a_sign(server):
    job = 3_000_000_000
    database = server.create().add_job([loop(10, job=job, step=step, CPI=0.5) for step in (0, BATCH)])
    assert database.sql("SELECT step_id FROM {loops} WHERE step_id <> 0") == (
        "-5" if server is postgres else str(BATCH)
    )
    [row] = fetch(database, job=f"{job}.batch")["loops"]
    assert (row["JOBID"], row["STEPID"]) == (str(job), str(BATCH))


def test_a_running_job_needs_no_row_in_jobs(server):
    database = server.create().add_job([loop(10, CPI=0.5), loop(20, CPI=0.5)])
    assert "still running" in run("--db", database.conninfo).stderr
    assert seconds(fetch(database)["loops"]) == [10, 20]


def test_names_stay_text(server):
    node, name = "n\"1\\,{}'", "'); DROP TABLE jobs; -- é" + "n" * 230
    database = server.create().add_job([], [application(0, 60, node=node, JOBNAME=name)])
    database.add_periodic(0, 60, node)
    rows = fetch(database)
    assert [row["NODENAME"] for row in rows["loops"]] == [node]
    assert rows["apps"][0]["JOBNAME"].startswith(name[:100])


def test_one_scan_of_loops_serves_all_jobs_in_a_transaction_that_cannot_write():
    database = postgres.create().add_job([loop(10, job=job, CPI=0.5) for job in (7, 8, 9)])
    logged = f"{database.conninfo} options='-c log_statement=all'"
    log = database.host / "log"
    before = len(log.read_text())
    rows = export("-j", "9,7,7", "--db", logged, env=ALONE)
    assert column(rows["loops"], "JOBID") == [7, 9]
    statements = log.read_text()[before:]
    assert statements.count("FROM loops") == 1
    assert "READ ONLY" in statements


def test_mariadb_too_scans_loops_once_with_bound_ids_in_a_transaction_that_cannot_write():
    database = mariadb.create().add_job([loop(10, job=job, CPI=0.5) for job in (7, 8, 9)])
    log = database.server.directory / f"{database.name}.log"
    database.sql(f"SET GLOBAL general_log_file = '{log}', GLOBAL general_log = 1")
    rows = fetch(database, job="9,7,7")
    database.sql("SET GLOBAL general_log = 0")
    assert column(rows["loops"], "JOBID") == [7, 9]
    [prepared] = [line for line in log.read_text().splitlines() if "Prepare" in line and "FROM Loops" in line]
    assert prepared.endswith("IN (?, ?)")
    assert "READ ONLY" in log.read_text()


def test_mariadbs_own_kinds_of_values_arrive_whole():
    """Counters from 2^63 up, a FLOAT's seventh digit, and names stored as Latin-1 or as UTF-8."""
    runs = [
        application(0, 60, step=step, JOBNAME="é", CYCLES=2**64 - 1, DC_NODE_POWER_W=1048.125)
        for step in (0, 1)
    ]
    database = mariadb.create().add_job([], runs)
    database.sql("UPDATE Jobs SET app_id = x'c3a9' WHERE step_id = 1")
    assert database.sql("SELECT hex(app_id) FROM Jobs ORDER BY step_id").split() == ["E9", "C3A9"]
    rows = fetch(database)["apps"]
    assert [(row["JOBNAME"], int(row["CYCLES"]), float(row["DC_NODE_POWER_W"])) for row in rows] == [
        ("é", 2**64 - 1, 1048.125)
    ] * 2


def test_every_loop_of_a_long_job_gets_its_own_gpus_among_those_of_another(server):
    """There are more than one query for GPUs serves, and every seventh loop has none."""

    def gpus(second, job):
        return {f"GPU{gpu}_POWER_W": job * 10000.0 + second + gpu / 4 for gpu in range(4) if second % 7}

    times = range(1, 1500)
    loops = [
        loop(second, node, job=job, CPI=1.0, **gpus(second, job))
        for second in times
        for job, node in ((7, "n1"), (8, "n2"), (8, "n3"), (8, "n4"))
    ]
    rows = fetch(server.create().add_job(loops))["loops"]
    for name in gpus(1, 7):
        assert column(rows, name) == [gpus(second, 7).get(name, 0) for second in times]


def test_the_summary_names_the_server(server):
    [step] = summarise("-j", 7, "--db", small_job(server.create()).conninfo)
    assert step["source"] == server.NAME


def test_only_the_jobs_that_files_lack_come_from_the_database():
    database = postgres.create().add_job([loop(10, job=job, CPI=2.0) for job in (7, 8)])
    write_job("files", [loop(10, CPI=1.0)])
    assert column(export("files", "-j", "7,8", "--db", database.conninfo, env=ALONE)["loops"], "CPI") == [
        1,
        2,
    ]
    assert "PostgreSQL" not in run("files", "--db", database.conninfo).stderr


def test_a_step_that_files_lack_comes_from_the_database():
    database = postgres.create().add_job([loop(10, step=step, CPI=2.0) for step in (0, 1)])
    write_job("files", [loop(10, CPI=1.0)])
    assert column(fetch(database, "files", "-s", 1)["loops"], "CPI") == [2]


def test_relative_times_count_from_the_jobs_start_whatever_else_is_selected(server):
    loops = [loop(second, "n1", CPI=1.0) for second in (10, 20)]
    loops += [loop(second, "n2", step=1, CPI=1.0) for second in (110, 120, 130)]
    database = server.create().add_job(loops)
    assert seconds(fetch(database, "--nodes", "n2.example")["loops"]) == [110, 120, 130]
    assert seconds(fetch(database, "--nodes", "n2", "-s", 1, "--from", 120)["loops"]) == [130]


def test_a_job_that_is_not_there_is_explained_and_eacct_is_not_asked(server):
    shared = small_job(server.create())
    result = replay("-j", 99, "--db", shared.conninfo, "--format", "csv", env=eacct.stand_in({}), status=1)
    assert f"{server.NAME} has nothing" in result.stderr
    assert eacct.calls() == []


# Whole-node data


def test_a_job_without_earl_gets_the_daemons_intervals_cut_to_its_time(server):
    database = server.create().add_job([], [application(30, 150, app=0, EARL_ENABLED=0)])
    for start, watts in ((0, 100), (60, 200), (120, 300), (180, 400)):
        database.add_periodic(start, start + 60, watts=watts, job=99, temp=50, pck_energy=600, gpu_energy=120)
    database.add_periodic(0, 240, "n2", watts=999)
    stderr = run("--db", database.conninfo).stderr
    assert "whole-node data from periodic_metrics, one sample in 1 min" in stderr
    assert "EARL or its loop reports were off" in stderr
    rows = fetch(database)["loops"]
    assert seconds(rows) == [60, 120, 150]
    assert column(rows, "WINDOW_SEC") == [30, 60, 30]
    assert column(rows, "DC_NODE_POWER_W") == [100, 200, 300]
    for name, value in {"WHOLE_NODE": 1, "TEMP0": 50, "PCK_POWER_W": 10, "ALL_GPUS_POWER_W": 2}.items():
        assert column(rows, name) == [value] * 3


def energy_by_step(rows):
    energies = {}
    for row in rows:
        joules = float(row["DC_NODE_POWER_W"] or 0) * float(row["WINDOW_SEC"])
        energies[int(row["STEPID"])] = energies.get(int(row["STEPID"]), 0) + joules
    return energies


def test_time_in_which_steps_overlap_goes_to_the_one_that_started_last(server):
    steps = {BATCH: (0, 300), 0: (0, 100), 1: (130, 250), 2: (200, 220)}
    database = server.create().add_job(
        [], [application(*span, step=step, app=0, EARL_ENABLED=0) for step, span in steps.items()]
    )
    database.add_periodic(0, 300, watts=10)
    database.add_periodic(0, 300, watts=10)  # a mirrored database manager may store an interval twice
    assert energy_by_step(fetch(database)["loops"]) == {0: 1000, 1: 1000, 2: 200, BATCH: 800}
    assert energy_by_step(fetch(database, "-s", "batch")["loops"]) == {BATCH: 3000}


def test_time_that_no_daemon_reported_has_no_values(server):
    database = server.create().add_job([], [application(0, 600, EARL_ENABLED=0)])
    database.add_periodic(540, 600, watts=10)
    rows = fetch(database)["loops"]
    assert [(row["WINDOW_SEC"], row["DC_NODE_POWER_W"]) for row in rows] == [
        ("540.000000", ""),
        ("60.000000", "10.000000"),
    ]
    [step] = json.loads(replay("out", "--format", "summary", "--json").stdout)
    assert (step["energy_j"], step["dc_power_min"]) == (600, 10)


def test_a_running_job_without_earl_is_known_from_the_intervals_that_name_it(server):
    database = server.create("5", detail=False)
    database.add_periodic(0, 60, watts=100)
    database.add_periodic(60, 180, watts=300, job=7, step=BATCH)
    assert energy_by_step(fetch(database)["loops"]) == {BATCH: 36000}


@pytest.mark.parametrize(
    ("release", "damage", "cause"),
    [
        (
            "4.3",
            "DELETE FROM {applications}; UPDATE {loops} SET signature_id = signature_id << 32",
            "psql.so",
        ),
        ("6", "DELETE FROM {signatures}", "not in the database"),
        ("6", "UPDATE {loops} SET total_iterations = 17", "iteration count"),
    ],
)
def test_damaged_loops_give_way_to_whole_node_data(server, release, damage, cause):
    database = small_job(server.create(release))
    database.add_periodic(0, 60, watts=77, job=99)
    database.sql(damage)
    stderr = run("--db", database.conninfo, "--strict", status=1).stderr
    assert "left out 3 loops" in stderr
    assert cause in stderr
    rows = fetch(database)
    assert column(rows["loops"], "DC_NODE_POWER_W") == [77]
    assert rows["apps"][0]["USERID"] == "user1"


def test_ids_that_psql_so_mangled_are_not_shown():
    database = postgres.create("5").add_job(
        [], [application(0, 60, app=41001, CPI=0.5, NODEMGR_DC_NODE_POWER_W=285.0)]
    )
    database.add_periodic(0, 60)
    database.sql(
        "UPDATE jobs SET local_id = 698351616;"
        "UPDATE applications SET local_id = 698351616, signature_id = signature_id << 32"
    )
    assert "psql.so failed to store its loops" in run("--db", database.conninfo).stderr
    rows = fetch(database)
    assert {row["APPID"] for row in rows["loops"] + rows["apps"]} == {"41001"}
    assert column(rows["apps"], "NODEMGR_DC_NODE_POWER_W") == [285]


def test_totals_remain_where_the_optional_tables_are_missing(server):
    database = server.create().add_job([], [application(0, 60, DC_NODE_POWER_W=320.0)])
    database.sql("DROP TABLE {periodic_metrics}, {events}")
    assert "has no timeline" in run("--db", database.conninfo).stderr
    assert column(fetch(database)["apps"], "DC_NODE_POWER_W") == [320]


@pytest.mark.parametrize("has_loops", [True, False])
def test_a_ninth_gpu_is_refused(server, has_loops):
    gpus = {f"GPU{n}_POWER_W": 50.0 for n in range(8)}
    records = ([loop(10, **gpus)], []) if has_loops else ([], [application(0, 20, **gpus)])
    database = server.create().add_job(*records)
    run("--db", database.conninfo)
    database.insert(gpu_signatures=[{"id": 9, "gpu_power": 50.0}])
    database.sql("UPDATE {signatures} SET max_gpu_sig_id = 9")
    assert "n1 is past the limit of 8 GPUs" in run("--db", database.conninfo, status=1).stderr
    if not has_loops:
        fleet = ["--format", "fleet", "--json", "--start-time", START, "--end-time", START + 60]
        assert "limit of 8 GPUs" in replay("--db", database.conninfo, *fleet, status=1).stderr
