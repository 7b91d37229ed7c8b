"""Jobs from a real PostgreSQL."""

import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import eacct, postgres, programs
from support.csvjob import START, application, loop, write_job, write_rows
from support.programs import REPLAY, environment, replay

BATCH = 4294967291
# No eacct of the machine's may answer.
ALONE = {"PATH": "/nonexistent"}


def export(*arguments, **keywords):
    """CSV files in the working directory would serve the next run, so results go below it."""
    return programs.export(*arguments, base="out/export", **keywords)


def fetch(database, *arguments, job=7):
    return export("-j", job, "--db", database.conninfo, *arguments, env=ALONE)


def run(*arguments, env=None, **keywords):
    return replay(
        "-j", 7, "--format", "csv", "-o", "out/job", *arguments, env=ALONE | (env or {}), **keywords
    )


def column(rows, name):
    return [float(row.get(name) or 0) for row in rows]


def seconds(rows):
    return [value - START for value in column(rows, "TIMESTAMP")]


def small_job(database):
    loops = [loop(second, DC_NODE_POWER_W=300.0 + second) for second in (10, 20, 30)]
    return database.add_job(loops, [application(0, 30, DC_NODE_POWER_W=320.0)])


@pytest.fixture(scope="module")
def shared():
    """For tests that change nothing."""
    return small_job(postgres.create())


@pytest.mark.parametrize(
    ("release", "gpus", "detail"),
    [("4.3", True, True), ("5", True, True), ("6", True, True), ("4.3", False, False), ("6", False, False)],
)
def test_each_schema_gives_the_values_it_holds(release, gpus, detail):
    values = {"DC_NODE_POWER_W": 0.1, "AVG_IMCFREQ_KHZ": 1900000, "CPU_UTIL": 4700, "DPOPS_256": 2**63 - 1}
    values |= {"GPU0_POWER_W": 55.5, "GPU2_POWER_W": 250.25, "GPU2_UTIL_PERC": 97, "GPU2_GFLOPS": 9100.5}
    database = postgres.create(release, gpus, detail).add_job(
        [loop(20, "n2", LOOPID=4000000000, **values), loop(10, **values), loop(10, job=8, **values)],
        [application(0, 20, POLICY="min_energy", NODEMGR_DC_NODE_POWER_W=310.0, **values)],
    )
    database.add_event(12, 9, -4)
    rows = fetch(database)
    assert [(row["NODENAME"], row["APPID"]) for row in rows["loops"]] == [
        (node, "0" if release == "4.3" else "100") for node in ("n1", "n2")
    ]
    held = {"CPU_UTIL": release == "6", "DPOPS_256": detail, "GPU2_GFLOPS": gpus and release == "6"}
    for name, value in values.items():
        expected = value if held.get(name, gpus or "GPU" not in name) else 0
        for row in rows["loops"] + rows["apps"]:
            assert type(value)(row.get(name) or 0) == expected, name
    assert rows["loops"][1]["LOOPID"] == "4000000000"
    [stored] = rows["apps"]
    assert (stored["USERID"], stored["JOBNAME"], stored["POLICY"]) == ("user1", "synthetic", "min_energy")
    assert float(stored["NODEMGR_DC_NODE_POWER_W"]) == 310
    assert [(row["EVENT_TYPE"], row["EVENT_VALUE"]) for row in rows["events"]] == [("9", "-4")]


def test_gpus_are_numbered_by_rank_where_ids_step_by_more_than_one():
    database = postgres.create().add_job([loop(10, GPU0_POWER_W=50.0, GPU1_POWER_W=60.0)])
    database.sql(
        "UPDATE gpu_signatures SET id = 100 - 10 * id;"
        "UPDATE signatures SET min_gpu_sig_id = 80, max_gpu_sig_id = 90"
    )
    [row] = fetch(database)["loops"]
    assert (float(row["GPU0_POWER_W"]), float(row["GPU1_POWER_W"])) == (60, 50)


def test_batch_steps_and_high_job_ids_are_found_under_their_negative_numbers():
    job = 3_000_000_000
    database = postgres.create().add_job([loop(10, job=job, step=step, CPI=0.5) for step in (0, BATCH)])
    assert database.sql("SELECT min(step_id), max(job_id) < 0 FROM loops") == "-5|t"
    [row] = fetch(database, job=f"{job}.batch")["loops"]
    assert (row["JOBID"], row["STEPID"]) == (str(job), str(BATCH))


def test_a_running_job_needs_no_row_in_jobs():
    database = postgres.create().add_job([loop(10, CPI=0.5), loop(20, CPI=0.5)])
    assert "still running" in run("--db", database.conninfo).stderr
    assert seconds(fetch(database)["loops"]) == [10, 20]


def test_names_stay_text():
    node, name = "n\"1\\,{}'", "'); DROP TABLE jobs; -- é" + "n" * 230
    database = postgres.create().add_job([], [application(0, 60, node=node, JOBNAME=name)])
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


def test_relative_times_count_from_the_jobs_start_whatever_else_is_selected():
    loops = [loop(second, "n1", CPI=1.0) for second in (10, 20)]
    loops += [loop(second, "n2", step=1, CPI=1.0) for second in (110, 120, 130)]
    database = postgres.create().add_job(loops)
    assert seconds(fetch(database, "--nodes", "n2.example")["loops"]) == [110, 120, 130]
    assert seconds(fetch(database, "--nodes", "n2", "-s", 1, "--from", 120)["loops"]) == [130]


def test_a_job_that_is_not_there_is_explained_and_eacct_is_not_asked(shared):
    result = replay("-j", 99, "--db", shared.conninfo, "--format", "csv", env=eacct.stand_in({}), status=1)
    assert "PostgreSQL has nothing" in result.stderr
    assert eacct.calls() == []


# Whole-node data


def test_a_job_without_earl_gets_the_daemons_intervals_cut_to_its_time():
    database = postgres.create().add_job([], [application(30, 150, app=0, EARL_ENABLED=0)])
    for start, watts in ((0, 100), (60, 200), (120, 300), (180, 400)):
        database.add_periodic(start, start + 60, watts=watts, job=99, temp=50, pck_energy=600, gpu_energy=120)
    database.add_periodic(0, 240, "n2", watts=999)
    stderr = run("--db", database.conninfo).stderr
    assert "whole-node data from periodic_metrics, one sample in 1 min" in stderr
    assert "EARL or DBReportLoops was off" in stderr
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


def test_time_in_which_steps_overlap_goes_to_the_one_that_started_last():
    steps = {BATCH: (0, 300), 0: (0, 100), 1: (130, 250), 2: (200, 220)}
    database = postgres.create().add_job(
        [], [application(*span, step=step, app=0, EARL_ENABLED=0) for step, span in steps.items()]
    )
    database.add_periodic(0, 300, watts=10)
    database.add_periodic(0, 300, watts=10)  # a mirrored database manager may store an interval twice
    assert energy_by_step(fetch(database)["loops"]) == {0: 1000, 1: 1000, 2: 200, BATCH: 800}
    assert energy_by_step(fetch(database, "-s", "batch")["loops"]) == {BATCH: 3000}


def test_time_that_no_daemon_reported_has_no_values():
    database = postgres.create().add_job([], [application(0, 600, EARL_ENABLED=0)])
    database.add_periodic(540, 600, watts=10)
    rows = fetch(database)["loops"]
    assert [(row["WINDOW_SEC"], row["DC_NODE_POWER_W"]) for row in rows] == [
        ("540.000000", ""),
        ("60.000000", "10.000000"),
    ]
    [step] = json.loads(replay("out", "--format", "summary", "--json").stdout)
    assert (step["energy_j"], step["dc_power_min"]) == (600, 10)


def test_a_running_job_without_earl_is_known_from_the_intervals_that_name_it():
    database = postgres.create("5", detail=False)
    database.add_periodic(0, 60, watts=100)
    database.add_periodic(60, 180, watts=300, job=7, step=BATCH)
    assert energy_by_step(fetch(database)["loops"]) == {BATCH: 36000}


@pytest.mark.parametrize(
    ("release", "damage", "cause"),
    [
        ("4.3", "DELETE FROM applications; UPDATE loops SET signature_id = signature_id << 32", "psql.so"),
        ("6", "DELETE FROM signatures", "not in the database"),
        ("6", "UPDATE loops SET total_iterations = 17", "iteration count"),
    ],
)
def test_damaged_loops_give_way_to_whole_node_data(release, damage, cause):
    database = small_job(postgres.create(release))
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


def test_totals_remain_where_the_optional_tables_are_missing():
    database = postgres.create().add_job([], [application(0, 60, DC_NODE_POWER_W=320.0)])
    database.sql("DROP TABLE periodic_metrics, events")
    assert "has no timeline" in run("--db", database.conninfo).stderr
    assert column(fetch(database)["apps"], "DC_NODE_POWER_W") == [320]


# Connecting


def ear_conf(text):
    Path("etc/ear").mkdir(parents=True)
    Path("etc/ear/ear.conf").write_bytes(text.encode())
    return {"EAR_ETC": Path("etc").resolve()}


def assert_served(*arguments, source, env):
    stderr = run(*arguments, env=env).stderr
    assert f"{source})" in stderr
    assert "3 loop records from PostgreSQL" in stderr
    assert postgres.PASSWORD not in stderr


def test_the_option_comes_before_the_variable_and_that_before_ear_conf(shared):
    nowhere = f"host={Path.cwd()}"
    conf = ear_conf(f"DBIp={Path.cwd()}\n")
    assert_served("--db", shared.conninfo, source="--db", env=conf | {"EARVIZ_DB": nowhere})
    assert_served(source="EARVIZ_DB", env=conf | {"EARVIZ_DB": shared.conninfo})


def test_libpqs_variables_service_files_and_password_files_work(shared):
    Path("services").write_text(f"[ear]\nhost={shared.host}\ndbname={shared.name}\n")
    Path("passwords").write_text(f"*:*:*:{postgres.READER}:{postgres.PASSWORD}\n")
    Path("passwords").chmod(0o600)
    env = {"PGSERVICEFILE": "services", "PGPASSFILE": "passwords", "PGUSER": postgres.READER}
    assert_served("--db", "service=ear", source="--db", env=env)
    assert_served("--db", shared.name, source="--db", env=env | {"PGHOST": shared.host})


def test_ear_conf_gives_the_login_of_the_commands(shared):
    lines = [f"DBIp={shared.host}", "DBPort=3306", f"DBDatabase={shared.name.upper()}", "DBUser=absent"]
    lines += [f"DBCommandsUser={postgres.READER}", f"DBCommandsPassw={postgres.PASSWORD}"]
    assert_served(source="ear.conf", env=ear_conf("\r\n".join([*lines, "EARDBDReportPlugins=psql.so"])))


def test_an_ear_conf_for_mariadb_leads_to_no_connection(shared):
    conf = ear_conf(
        f"DBIp={shared.host}\nDBDatabase={shared.name}\nDBUser=ear\nEARDBDReportPlugins=mysql.so\n"
    )
    assert "is for MariaDB" in run(env=conf, status=1).stderr


def assert_fails(*arguments, saying):
    Path("out").mkdir()
    Path("out/job_loops.csv").write_text("earlier")
    stderr = run(*arguments, status=1).stderr
    assert saying in stderr
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [("job_loops.csv", "earlier")]
    return stderr


def test_a_refused_login_is_named_without_the_password(shared):
    login = f"{shared.conninfo} user={postgres.READER} password=wr0ng"
    assert "wr0ng" not in assert_fails("--db", login, saying="password authentication failed")


@pytest.mark.parametrize(
    "conninfo",
    [
        "host={host} password=two hush",
        "host={host} user= password=hush",
        "postgresql://reader:a@hush@/ear?host={host}",
        "postgresql://reader:a/hush@/ear?host={host}",
        "postgresql://reader:hush%zz@/ear?host={host}",
        "postgresql:/reader:hush@/ear",
    ],
)
def test_a_mistyped_connection_string_is_not_quoted(shared, conninfo):
    result = run("--db", conninfo.format(host=shared.host), env={"PGHOST": shared.host}, status=1)
    assert "hush" not in result.stderr
    assert "PostgreSQL" in result.stderr


def test_a_server_that_does_not_answer_is_given_up(shared):
    shared.server.process.send_signal(signal.SIGSTOP)
    try:
        assert_fails("--db", f"{shared.conninfo} connect_timeout=2", saying="timeout expired")
    finally:
        shared.server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ("DROP TABLE loops", "no table 'loops'"),
        ("DROP TABLE gpu_signatures", "no table 'gpu_signatures'"),
        (
            f"REVOKE ALL ON signatures FROM {postgres.READER}",
            "no table 'signatures' that this login may read",
        ),
        ("ALTER TABLE loops RENAME total_iterations TO timestamp", "no column 'loops.total_iterations'"),
    ],
)
def test_a_missing_table_or_column_is_named(change, saying):
    database = small_job(postgres.create())
    database.sql(change)
    assert_fails(
        "--db", f"{database.conninfo} user={postgres.READER} password={postgres.PASSWORD}", saying=saying
    )


def start_slow_query():
    """Returns when many loops have been sent and the server sleeps before the rest."""
    database = small_job(postgres.create())
    database.sql(
        "ALTER TABLE loops RENAME TO stored; CREATE VIEW loops AS"
        " SELECT event, size, level, job_id, step_id, local_id, node_id, signature_id, total_iterations +"
        " CASE WHEN n < 500 THEN n ELSE length(pg_sleep(100)::text) END AS total_iterations"
        " FROM generate_series(1, 500) n, stored"
    )
    process = subprocess.Popen(
        [REPLAY, "-j", "7", "--db", database.conninfo, "--format", "csv", "-o", "out"],
        env=environment(**ALONE),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for_sleepers(database, 1)
    return database, process


def wait_for_sleepers(database, count):
    query = (
        f"SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = '{database.name}'"
    )
    deadline = time.monotonic() + 60
    while database.sql(query) != str(count):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_server_that_dies_in_mid_query_leaves_an_error_and_no_output():
    database, process = start_slow_query()
    database.server.crash()
    database.server.start()
    stderr = process.communicate()[1]
    assert process.returncode == 1
    assert "reading loops from PostgreSQL" in stderr
    assert "closed the connection" in stderr
    assert list(Path().iterdir()) == []


def test_eacct_starts_afresh_when_a_query_fails_part_way():
    database = small_job(postgres.create())
    database.sql(
        "INSERT INTO events (job_id, node_id, value) VALUES (7, 'n1', 0);"
        " ALTER TABLE events RENAME TO stored; CREATE VIEW events AS"
        " SELECT id, timestamp, event_type, job_id, step_id, node_id, 1 / value AS value FROM stored"
    )
    env = eacct.stand_in({"-r": write_rows("in/a", [loop(15, DC_NODE_POWER_W=1.0)]).read_text()})
    stderr = run("--db", database.conninfo, env=env).stderr
    assert "division by zero" in stderr
    assert "from eacct" in stderr
    assert column(programs.read_rows("out/job_loops.csv"), "DC_NODE_POWER_W") == [1]
    assert programs.read_rows("out/job_apps.csv") == []


def test_an_interrupt_cancels_the_query():
    database, process = start_slow_query()
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == -signal.SIGINT
    wait_for_sleepers(database, 0)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "words", [["--db", "host=/none", "user=me", "password=hush"], ["postgresql://me:hush@%2Fnone/ear"]]
)
def test_login_that_arrives_as_a_path_is_not_shown(words):
    message = replay("-j", 7, *words, status=2).stderr
    assert "give that in quotes" in message
    assert "hush" not in message


@pytest.mark.parametrize("has_loops", [True, False])
def test_a_ninth_gpu_is_refused(has_loops):
    gpus = {f"GPU{n}_POWER_W": 50.0 for n in range(8)}
    records = ([loop(10, **gpus)], []) if has_loops else ([], [application(0, 20, **gpus)])
    database = postgres.create().add_job(*records)
    run("--db", database.conninfo)
    database.sql(
        "CREATE TEMPORARY TABLE ninth AS SELECT * FROM gpu_signatures ORDER BY id DESC LIMIT 1;"
        "UPDATE ninth SET id = id + 1; INSERT INTO gpu_signatures SELECT * FROM ninth;"
        "UPDATE signatures SET max_gpu_sig_id = max_gpu_sig_id + 1"
    )
    assert "n1 is past the limit of 8 GPUs" in run("--db", database.conninfo, status=1).stderr
