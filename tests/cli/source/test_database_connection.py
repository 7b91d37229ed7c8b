"""Finding a database server, logging in, and what happens when it fails."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import eacct, mariadb, postgres, programs
from support.csvjob import loop, write_rows
from support.database_runs import ALONE, column, run, small_job
from support.ear_database import PASSWORD, READER
from support.programs import REPLAY, environment, replay


@pytest.fixture(scope="module")
def shared(server):
    """For tests that change nothing."""
    return small_job(server.create())


@pytest.fixture(scope="module")
def in_postgres():
    return small_job(postgres.create())


@pytest.fixture(scope="module")
def in_mariadb():
    return small_job(mariadb.create())


def ear_conf(text):
    Path("etc/ear").mkdir(parents=True)
    Path("etc/ear/ear.conf").write_bytes(text.encode())
    return {"EAR_ETC": Path("etc").resolve()}


def assert_served(*arguments, source, env):
    stderr = run(*arguments, env=env).stderr
    assert f"{source})" in stderr
    assert "3 loop records from " in stderr
    assert PASSWORD not in stderr


def test_the_option_comes_before_the_variable_and_that_before_ear_conf(shared):
    nowhere = f"host={Path.cwd()}"
    conf = ear_conf(f"DBIp={Path.cwd()}\n")
    assert_served("--db", shared.conninfo, source="--db", env=conf | {"EARVIZ_DB": nowhere})
    assert_served(source="EARVIZ_DB", env=conf | {"EARVIZ_DB": shared.conninfo})


def test_libpqs_variables_service_files_and_password_files_work(in_postgres):
    Path("services").write_text(f"[ear]\nhost={in_postgres.host}\ndbname={in_postgres.name}\n")
    Path("passwords").write_text(f"*:*:*:{READER}:{PASSWORD}\n")
    Path("passwords").chmod(0o600)
    env = {"PGSERVICEFILE": "services", "PGPASSFILE": "passwords", "PGUSER": READER}
    assert_served("--db", "service=ear", source="--db", env=env)
    assert_served("--db", in_postgres.name, source="--db", env=env | {"PGHOST": in_postgres.host})


def configured(database, *lines):
    login = [f"DBCommandsUser={READER}", f"DBCommandsPassw={PASSWORD}", "DBUser=absent", "DBPort=3306"]
    name = database.name.upper() if isinstance(database, postgres.Database) else database.name
    return ear_conf("\r\n".join([f"DBIp={database.host}", f"DBDatabase={name}", *login, *lines]))


@pytest.mark.parametrize("names_plugin", [True, False])
def test_ear_conf_gives_the_login_of_the_commands(server, shared, names_plugin):
    plugin = "psql.so" if server is postgres else "mysql.so"
    assert_served(source="ear.conf", env=configured(shared, f"EARDBDReportPlugins={plugin}" * names_plugin))


def test_an_ear_conf_for_one_server_does_not_lead_to_the_other(server, shared):
    other, plugin = ("MariaDB", "mysql.so") if server is postgres else ("PostgreSQL", "psql.so")
    stderr = run(env=configured(shared, f"EARDBDReportPlugins={plugin}"), status=1).stderr
    assert f"cannot connect to {other}" in stderr
    assert server.NAME not in stderr


def test_the_second_host_of_ear_conf_serves_with_a_warning(shared):
    stderr = run(env=configured(shared, f"DBIp={Path.cwd()}/down", f"DBSecIp={shared.host}")).stderr
    assert "warning: using DBSecIp: cannot connect to" in stderr
    assert "3 loop records" in stderr


def test_mariadbs_option_files_give_what_the_url_leaves_out(in_mariadb):
    lines = ["[client]", f"socket={in_mariadb.host}", "user=other", f"password={PASSWORD}"]
    Path(".my.cnf").write_text(
        "\n".join([*lines, "[earviz]", f"user={READER}", f"database={in_mariadb.name}", ""])
    )
    Path(".my.cnf").chmod(0o600)
    for url in ("mariadb://", f"MySQL://{READER}@localhost/{in_mariadb.name}?socket={in_mariadb.host}"):
        assert_served(
            "--db", url, source=f"{in_mariadb.host} as {READER} (from --db", env={"HOME": Path.cwd()}
        )


def test_a_login_of_ear_conf_without_a_password_does_not_take_that_of_an_option_file(in_mariadb):
    Path(".my.cnf").write_text("[client]\nuser=me\npassword=for-another-server\n")
    conf = ear_conf(f"DBIp={in_mariadb.host}\nDBDatabase={in_mariadb.name}\nDBCommandsUser=root\n")
    assert_served(source="ear.conf", env=conf | {"HOME": Path.cwd()})


def test_a_url_may_escape_its_password(in_mariadb):
    user = f"odd_{in_mariadb.name}"
    in_mariadb.sql(f"GRANT SELECT ON {in_mariadb.name}.* TO {user}@localhost IDENTIFIED BY 'a@b/c?d%e:f'")
    url = in_mariadb.server.conninfo(in_mariadb.name, f"{user}:a%40b%2Fc%3fd%25e:f")
    assert_served("--db", url, source="--db", env={})


def test_the_doctor_shows_the_server_and_the_schema(server):
    report = replay("--doctor", "--db", server.create("7", gpus=False).reader, status=None).stdout
    assert f"ok    database     {server.NAME}, database ear" in report
    assert "EAR 7 schema, no GPUs, loops has no index on job_id" in report
    assert PASSWORD not in report


def test_a_client_library_is_loaded_only_for_its_own_server(server, shared):
    def libraries(*arguments):
        stderr = replay(*arguments, env=ALONE | {"LD_DEBUG": "files"}).stderr
        return {name for name in ("libpq.so", "libmariadb.so") if name in stderr}

    assert libraries("--version") == set()
    own = "libpq.so" if server is postgres else "libmariadb.so"
    assert libraries("-j", 7, "--db", shared.conninfo, "--json") == {own}


def test_a_closed_pipe_ends_the_run_without_a_message(shared):
    reading, writing = os.pipe()
    os.close(reading)
    command = [REPLAY, "-j", "7", "--db", shared.conninfo, "--json", "--quiet"]
    result = subprocess.run(command, env=environment(**ALONE), stdout=writing, check=False)
    os.close(writing)
    assert result.returncode == -signal.SIGPIPE


def test_an_unusable_client_library_is_named_and_eacct_serves(in_mariadb):
    shutil.copy(programs.PLUGIN, "libmariadb.so.3")
    env = eacct.stand_in({"-r": write_rows("in/a", [loop(15, DC_NODE_POWER_W=1.0)]).read_text()})
    stderr = run("--db", in_mariadb.conninfo, env=env | {"LD_LIBRARY_PATH": Path.cwd()}).stderr
    assert "warning: cannot connect to MariaDB (from --db): its client library libmariadb.so.3" in stderr
    assert "from eacct" in stderr


def assert_fails(*arguments, saying):
    Path("out").mkdir()
    Path("out/job_loops.csv").write_text("earlier")
    stderr = run(*arguments, status=1).stderr
    assert saying in stderr
    assert [(path.name, path.read_text()) for path in Path("out").iterdir()] == [("job_loops.csv", "earlier")]
    return stderr


def test_a_refused_login_is_named_without_the_password(server, shared):
    saying = "password authentication failed" if server is postgres else "Access denied for user 'reader'"
    assert "wr0ng" not in assert_fails("--db", shared.reader.replace(PASSWORD, "wr0ng"), saying=saying)


@pytest.mark.parametrize(
    "url",
    [
        "mariadb:/reader:hush@localhost/EAR",
        "mariadb://reader:a@hush@localhost/EAR",
        "mariadb://reader:a/hush@localhost/EAR",
        "mariadb://reader:1/hush@localhost/EAR",
        "mariadb://reader:1?hush@localhost/EAR",
        "mariadb://reader:hush%zz@localhost/EAR",
        "mariadb://reader:hush/EAR",
        "mariadb://localhost/EAR password=hush",
        "mariadb://localhost/EAR?password=a&hush",
        "mysql://localhost/EAR?user=reader;password=hush",
    ],
)
def test_a_mistyped_url_is_not_quoted(url):
    joint = "&" if "?" in url else "?"
    stderr = run("--db", f"{url}{joint}socket={Path.cwd()}/none", status=1).stderr
    assert "--db is not a MariaDB URL" in stderr
    assert "hush" not in stderr


@pytest.mark.parametrize(
    "conninfo",
    [
        "host={host} password=two hush",
        "host={host} user= password=hush",
        "postgresql://reader:a@hush@/ear?host={host}",
        "postgresql://reader:a/hush@/ear?host={host}",
        "postgresql://reader:hush%zz@/ear?host={host}",
        "postgresql:/reader:hush@/ear",
        "postgresql://reader:hush/ear?host={host}",
    ],
)
def test_a_mistyped_connection_string_is_not_quoted(in_postgres, conninfo):
    result = run("--db", conninfo.format(host=in_postgres.host), env={"PGHOST": in_postgres.host}, status=1)
    assert "hush" not in result.stderr
    assert "PostgreSQL" in result.stderr


def test_a_server_that_does_not_answer_is_given_up(server, shared):
    joint, saying = (" ", "timeout expired") if server is postgres else ("&", "cannot connect to MariaDB")
    shared.server.process.send_signal(signal.SIGSTOP)
    try:
        assert_fails("--db", f"{shared.conninfo}{joint}connect_timeout=2", saying=saying)
    finally:
        shared.server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ("DROP TABLE {loops}", "no table 'loops'"),
        ("DROP TABLE {gpu_signatures}", "no table 'gpu_signatures'"),
        ("ALTER TABLE {loops} DROP total_iterations", "no column 'loops.total_iterations'"),
    ],
)
def test_a_missing_table_or_column_is_named(server, change, saying):
    database = small_job(server.create())
    database.sql(change)
    assert_fails("--db", database.reader, saying=saying)


def test_a_table_that_the_login_may_not_read_is_named(server):
    database = small_job(server.create())
    if server is postgres:
        database.sql(f"REVOKE ALL ON signatures FROM {READER}")
    else:
        grants = [
            f"GRANT {'INSERT' if table == 'signatures' else 'SELECT'} ON {{{table}}}"
            for table in database.schema
        ]
        database.sql(f"REVOKE ALL ON {database.name}.* FROM {READER}@localhost;")
        database.sql("".join(f"{grant} TO {READER}@localhost;" for grant in grants))
    assert_fails("--db", database.reader, saying="no table 'signatures' that this login may read")


def slow_database(server):
    """The server sends many loops, and then sleeps before the rest."""
    database = small_job(server.create())
    if server is postgres:
        numbers, sleep = "generate_series(1, 500) seq", "length(pg_sleep(100)::text)"
    else:
        numbers, sleep = "seq_1_to_500", "sleep(100)"
    database.sql(
        "ALTER TABLE {loops} RENAME TO kept; CREATE VIEW {loops} AS"
        " SELECT event, size, level, job_id, step_id, local_id, node_id, signature_id, total_iterations +"
        f" CASE WHEN seq < 500 THEN seq ELSE {sleep} END AS total_iterations FROM {numbers}, kept"
    )
    return database


def start_slow_query(database):
    process = subprocess.Popen(
        [REPLAY, "-j", "7", "--db", database.conninfo, "--format", "csv", "-o", "out"],
        env=environment(**ALONE),
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for_sleepers(database, 1)
    return process


def wait_for_sleepers(database, count):
    deadline = time.monotonic() + 60
    while database.count_sleepers() != count:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_server_that_dies_in_mid_query_leaves_an_error_and_no_output(server):
    database = slow_database(server)
    process = start_slow_query(database)
    database.server.restart()
    stderr = process.communicate()[1]
    assert process.returncode == 1
    assert f"reading loops from {server.NAME}" in stderr
    assert ("closed the connection" if server is postgres else "Lost connection") in stderr
    assert list(Path().iterdir()) == []


def test_mariadbs_silence_in_mid_query_can_be_limited():
    assert_fails(
        "--db", f"{slow_database(mariadb).conninfo}&read_timeout=2", saying="reading loops from MariaDB"
    )


def test_eacct_starts_afresh_when_a_query_fails_part_way(server):
    database = small_job(server.create())
    database.sql(
        "INSERT INTO {events} (job_id, node_id, value) VALUES (7, 'n1', 0), (7, 'n1', 1);"
        " ALTER TABLE {events} RENAME TO kept; CREATE VIEW {events} AS"
        " SELECT id, timestamp, event_type, job_id, step_id, node_id,"
        " (SELECT value FROM kept) AS value FROM kept"
    )
    env = eacct.stand_in({"-r": write_rows("in/a", [loop(15, DC_NODE_POWER_W=1.0)]).read_text()})
    stderr = run("--db", database.conninfo, env=env).stderr
    assert f"warning: reading events from {server.NAME}" in stderr
    assert "from eacct" in stderr
    assert column(programs.read_rows("out/job_loops.csv"), "DC_NODE_POWER_W") == [1]
    assert programs.read_rows("out/job_apps.csv") == []


def test_an_interrupt_cancels_the_query(server):
    database = slow_database(server)
    process = start_slow_query(database)
    kills = "SHOW GLOBAL STATUS LIKE 'Com_kill'"
    before = server is mariadb and database.sql(kills)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == -signal.SIGINT
    wait_for_sleepers(database, 0)
    # Unlike a scan, MariaDB's sleep() would also end because its client has gone.
    assert server is postgres or database.sql(kills) != before
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    "words",
    [
        ["--db", "host=/none", "user=me", "password=hush"],
        ["postgresql://me:hush@%2Fnone/ear"],
        ["-j", "--db=mariadb://me:hush@localhost/EAR?socket=/none"],  # from -j $UNSET
        ["-c", "mysql://me:hush@localhost/EAR?socket=/none"],
    ],
)
def test_login_that_arrives_as_a_path_or_another_options_value_is_not_shown(words):
    message = replay("-j", 7, *words, status=2).stderr
    assert "give that in quotes" in message
    assert "hush" not in message
