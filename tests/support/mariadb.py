"""A real, throw-away MariaDB on a private socket, used as postgres.py is."""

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

NAME = "MariaDB"
TYPES = {
    "integer": "int unsigned",
    "bigint": "bigint unsigned",
    "float8": "float",
    "serial PRIMARY KEY": "bigint unsigned AUTO_INCREMENT PRIMARY KEY",
}
SIGNED_COLUMNS = {"start_time", "end_time", "start_mpi_time", "end_mpi_time", "event_type", "value", "temp"}
# The columns that EAR writes with capitals begin with one of these.
CAPITALS = ("dc_", "gpu_", "pck_", "cpi", "flops")


def find_programs():
    """The server, its installer and the client."""
    places = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/usr/libexec"])
    found = [shutil.which(name, path=places) for name in ("mariadbd", "mariadb-install-db", "mariadb")]
    return found if all(found) else missing("MariaDB's server is not installed")


class Server:
    def __init__(self):
        self.program, install, self.client_program = find_programs()
        self.process = None
        self.numbers = itertools.count(1)
        self.directory = Path(tempfile.mkdtemp(prefix="earviz-maria-", dir=scratch_parent()))
        self.socket = self.directory / "socket"
        atexit.register(self.destroy)
        self.settings = ["--no-defaults", f"--datadir={self.directory}/data", f"--tmpdir={self.directory}"]
        self.settings += ["--innodb-log-file-size=16M", "--innodb-flush-log-at-trx-commit=0"]
        self.settings += ["--innodb-flush-method=fsync", "--innodb-doublewrite=0"]
        # Root keeps its identity: a change of user would undo the request to end with the tests.
        self.settings += [f"--user={pwd.getpwuid(0).pw_name}"] if os.geteuid() == 0 else []
        options = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        done = subprocess.run(
            [install, *self.settings, *options], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        self.start()
        self.sql("mysql", f"CREATE USER {READER}@localhost IDENTIFIED BY '{PASSWORD}'")

    def start(self):
        self.socket.unlink(missing_ok=True)
        with open(self.directory / "log", "a") as log:
            self.process = subprocess.Popen(
                [self.program, *self.settings, "--skip-networking", f"--socket={self.socket}"],
                stdout=log,
                stderr=log,
                preexec_fn=lambda: end_with_parent(signal.SIGKILL),
            )
        while (
            subprocess.run([*self.client("mysql"), "-e", "DO 0"], capture_output=True, check=False).returncode
            != 0
        ):
            assert self.process.poll() is None, (self.directory / "log").read_text()
            time.sleep(0.03)

    def crash(self):
        """Ends the server at once, without a word to its clients. start() brings it back."""
        if self.process:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.sql("mysql", "FLUSH ENGINE LOGS")
        self.crash()
        self.start()

    def destroy(self):
        self.crash()
        shutil.rmtree(self.directory, ignore_errors=True)

    def conninfo(self, name, user="root"):
        return f"mariadb://{user}@localhost/{name}?socket={self.socket}"

    def client(self, name):
        """The start of a command of the `mariadb` client for a database."""
        options = ["--no-defaults", "--default-character-set=utf8mb4", "-NB", f"--socket={self.socket}"]
        return [self.client_program, *options, "--user=root", name]

    def sql(self, name, script):
        result = subprocess.run(
            self.client(name), input=script, env={}, capture_output=True, encoding="utf-8", check=False
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip().replace("\t", "|")


@functools.cache
def server():
    return Server()


def literal(value):
    if value is None:
        return "NULL"
    return "'" + str(value).replace("\\", "\\\\").replace("'", "''") + "'"


class Database(ear_database.Database):
    def __init__(self, *shape):
        super().__init__(server(), *shape)
        self.host = self.server.socket
        self.reader = self.server.conninfo(self.name, f"{READER}:{PASSWORD}")
        script = f"CREATE DATABASE {self.name} CHARACTER SET latin1; USE {self.name}; {self.creation()}"
        self.server.sql("mysql", f"{script} GRANT SELECT ON {self.name}.* TO {READER}@localhost;")

    def stored_table(self, table):
        return table.capitalize().replace("Gpu", "GPU")

    def stored_columns(self, table, columns):
        names = super().stored_columns(table, columns)
        return [name.upper() if name.startswith(CAPITALS) else name for name in names]

    def stored_type(self, _table, column, kind):
        return "int" if column in SIGNED_COLUMNS else TYPES.get(kind, kind)

    def stored_id(self, number):
        return number

    def insertion(self, target, rows):
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        return f"INSERT INTO {target} VALUES {values};\n"

    def count_sleepers(self):
        where = f"state = 'User sleep' AND db = '{self.name}'"
        return int(self.sql(f"SELECT count(*) FROM information_schema.processlist WHERE {where}"))


def create(release="6", gpus=True, detail=True):
    """As postgres.create."""
    return Database(release, gpus, detail)
