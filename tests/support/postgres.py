"""A real, throw-away PostgreSQL on a private socket, with EAR's tables and synthetic rows.

    database = postgres.create()                # a new, empty database; also create("4.3", gpus=False)
    database.add_job(loops, applications)       # the rows of csvjob.py
    database.add_periodic(0, 60, "n1", watts=300)
    replay("-j", 7, "--db", database.conninfo)

The server starts at the first call, serves the whole process, and ends with it.
"""

import atexit
import functools
import itertools
import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support import ear_database
from support.ear_database import PASSWORD, READER, end_with_parent, scratch_parent
from support.programs import missing

NAME = "PostgreSQL"
PORT = 5432  # only names the socket: nothing listens on the network


def find_programs():
    """The directory of the server's programs, which distributions keep off PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else []
    found += sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    found += sorted(Path("/usr").glob("pgsql-*/bin/initdb"), reverse=True)
    return found[0].parent if found else missing("PostgreSQL's server is not installed")


class Server:
    def __init__(self):
        self.programs = find_programs()
        self.process = None
        self.numbers = itertools.count(1)
        # A socket's path must be short, and pytest's directories are closed to other users.
        self.directory = Path(tempfile.mkdtemp(prefix="earviz-pg-", dir=scratch_parent()))
        atexit.register(self.destroy)
        self.options = {"cwd": self.directory, "env": {"LC_ALL": "C", "TZ": "UTC"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self.options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = [self.programs / "initdb", "--no-sync", "-A", "trust", "-U", "ear", "-E", "UTF8", "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self.options)
        (self.directory / "data/pg_hba.conf").write_text(f"local all {READER} md5\nlocal all all trust\n")
        self.start()
        self.sql("postgres", f"CREATE ROLE {READER} LOGIN PASSWORD '{PASSWORD}'")

    def start(self):
        settings = ["listen_addresses=", f"unix_socket_directories={self.directory}", f"port={PORT}"]
        settings += ["fsync=off", "full_page_writes=off", "autovacuum=off", "max_connections=20"]
        with open(self.directory / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.programs / "postgres", "-D", "data", *(f"--{setting}" for setting in settings)],
                stdout=log,
                stderr=log,
                preexec_fn=end_with_parent,
                **self.options,
            )
        ready = [self.programs / "pg_isready", "-q", "-d", self.conninfo("postgres")]
        while subprocess.run(ready, env={}, check=False).returncode != 0:
            assert self.process.poll() is None, (self.directory / "log").read_text()
            time.sleep(0.03)

    def crash(self):
        """Ends the server at once, without a word to its clients. start() brings it back."""
        if self.process:
            self.process.send_signal(signal.SIGQUIT)
            self.process.wait()

    def restart(self):
        self.crash()
        self.start()

    def destroy(self):
        self.crash()
        shutil.rmtree(self.directory, ignore_errors=True)

    def conninfo(self, name, user="ear"):
        return f"host={self.directory} port={PORT} dbname={name} user={user}"

    def psql(self, name):
        """The start of a psql command for a database."""
        return [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-d", self.conninfo(name)]

    def sql(self, name, script):
        result = subprocess.run(
            self.psql(name),
            input=script,
            env={"PGCLIENTENCODING": "UTF8"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()


@functools.cache
def server():
    return Server()


def copy_text(value):
    if value is None:
        return r"\N"
    return str(value).translate({92: "\\\\", 9: r"\t", 10: r"\n", 13: r"\r"})


class Database(ear_database.Database):
    def __init__(self, *shape):
        super().__init__(server(), *shape)
        self.host = self.server.directory
        self.reader = f"{self.conninfo} user={READER} password={PASSWORD}"
        script = f"CREATE DATABASE {self.name};\n\\connect {self.name}\n{self.creation()}"
        self.server.sql("postgres", f"{script} GRANT SELECT ON ALL TABLES IN SCHEMA public TO {READER};")

    def stored_table(self, table):
        return table

    def stored_type(self, _table, _column, kind):
        return kind

    def stored_id(self, number):
        """An unsigned 32-bit id in a column that has a sign."""
        return number - (1 << 32) if number >= 1 << 31 else number

    def insertion(self, target, rows):
        lines = "".join("\t".join(map(copy_text, row)) + "\n" for row in rows)
        return f"COPY {target} FROM STDIN;\n{lines}\\.\n"

    def count_sleepers(self):
        where = f"wait_event = 'PgSleep' AND datname = '{self.name}'"
        return int(self.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {where}"))


def create(release="6", gpus=True, detail=True):
    """A database with the tables of EAR "4.3", "5", "6" or "7", or with none for a release of None.

    Without `detail` it is as DBReportSigDetail=0 and DBReportNodeDetail=0 make it.
    """
    return Database(release, gpus, detail)
