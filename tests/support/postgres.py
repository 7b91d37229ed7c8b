"""A real, throw-away PostgreSQL on a private socket, with EAR's tables and synthetic rows.

    database = postgres.create()                # a new, empty database; also create("4.3", gpus=False)
    database.add_job(loops, applications)       # the rows of csvjob.py
    database.add_periodic(0, 60, "n1", watts=300)
    replay("-j", 7, "--db", database.conninfo)

The server starts at the first call, serves the whole process, and ends with it.
"""

import atexit
import ctypes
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

from support.csvjob import START
from support.programs import missing

PORT = 5432  # only names the socket: nothing listens on the network
READER, PASSWORD = "reader", "s3cr3t-w0rd"  # a login that needs a password and may only read
PR_SET_PDEATHSIG = 1

# The database's columns, by the CSV columns that hold the same values.
SIGNATURE_REALS = {
    "dc_power": "DC_NODE_POWER_W",
    "dram_power": "DRAM_POWER_W",
    "pck_power": "PCK_POWER_W",
    "edp": "EDP",
    "gbs": "MEM_GBS",
    "io_mbs": "IO_MBS",
    "tpi": "TPI",
    "cpi": "CPI",
    "gflops": "GFLOPS",
    "time": "ITER_TIME_SEC",
    "perc_mpi": "PERC_MPI",
}
COUNTERS = {
    **{f"l{level}_misses": f"L{level}_MISSES" for level in (1, 2, 3)},
    **{
        f"flops{number}": f"{precision}OPS_{width}"
        for number, (precision, width) in enumerate(
            itertools.product(("SP", "DP"), ("SINGLE", 128, 256, 512)), 1
        )
    },
    "instructions": "INSTRUCTIONS",
    "cycles": "CYCLES",
}
FREQUENCIES = {"avg_f": "AVG_CPUFREQ_KHZ", "avg_imc_f": "AVG_IMCFREQ_KHZ", "def_f": "DEF_FREQ_KHZ"}
SIGNATURE = {**SIGNATURE_REALS, **COUNTERS, **FREQUENCIES, "cpu_util": "CPU_UTIL"}
APPLICATION_NAMES = {"GFLOPS": "CPU_GFLOPS", "ITER_TIME_SEC": "TIME_SEC"}
GPU = {
    "gpu_power": "POWER_W",
    "gpu_freq": "FREQ_KHZ",
    "gpu_mem_freq": "MEM_FREQ_KHZ",
    "gpu_util": "UTIL_PERC",
    "gpu_mem_util": "MEM_UTIL_PERC",
    "gpu_gflops": "GFLOPS",
}
DAEMON_REALS = {
    "dc_power": "NODEMGR_DC_NODE_POWER_W",
    "dram_power": "NODEMGR_DRAM_POWER_W",
    "pck_power": "NODEMGR_PCK_POWER_W",
    "edp": "NODEMGR_EDP",
    "max_dc_power": "NODEMGR_MAX_DC_POWER_W",
    "min_dc_power": "NODEMGR_MIN_DC_POWER_W",
    "time": "NODEMGR_TIME_SEC",
}
DAEMON = {**DAEMON_REALS, "avg_f": "NODEMGR_AVG_CPUFREQ_KHZ", "def_f": "NODEMGR_DEF_FREQ_KHZ"}
JOB_TEXTS = {
    "user_id": "USERID",
    "app_id": "JOBNAME",
    "policy": "POLICY",
    "user_acc": "ACCOUNTID",
    "user_group": "GROUPID",
    "e_tag": "ENERGY_TAG",
}
JOB_NUMBERS = {
    "start_mpi_time": "JOB_EARL_START_TIME",
    "end_mpi_time": "JOB_EARL_END_TIME",
    "procs": "JOB_NPROCS",
    "job_type": "JOB_TYPE",
    "def_f": "JOB_DEF_FREQ",
}


def make_schema(release, gpus, detail):
    """Each table's columns and their types, as the release's edb_create makes them."""

    def typed(kind, *names, only=True):
        return dict.fromkeys(names if only else (), kind)

    step = typed("integer", "job_id", "step_id")
    local = typed("integer", "local_id", only=release != "4.3")
    node = typed("varchar(64)", "node_id")
    key = {"id": "serial PRIMARY KEY"}
    tables = {
        "jobs": {
            **typed("integer", "id" if release == "4.3" else "job_id", "step_id"),
            **local,
            **typed("varchar(256)", *JOB_TEXTS),
            **typed("integer", "start_time", "end_time", *JOB_NUMBERS),
            "threshold": "float8",
        },
        "applications": {**step, **local, **node, "signature_id": "bigint", "power_signature_id": "integer"},
        "loops": {
            **typed("integer", "event", "size", "level", "total_iterations"),
            **step,
            **local,
            **node,
            "signature_id": "bigint",
        },
        "signatures": {
            **key,
            **typed("float8", *SIGNATURE_REALS),
            **typed("bigint", *COUNTERS, only=detail),
            **typed("integer", *FREQUENCIES),
            **typed("integer", "cpu_util", only=release == "6"),
            **typed("bigint", "min_gpu_sig_id", "max_gpu_sig_id", only=gpus),
        },
        "power_signatures": {**key, **typed("float8", *DAEMON_REALS), **typed("integer", "avg_f", "def_f")},
        "events": {**key, **typed("integer", "timestamp", "event_type", "value"), **step, **node},
        "periodic_metrics": {
            **key,
            **typed("integer", "start_time", "end_time", "dc_energy"),
            **node,
            **step,
            **typed("integer", "avg_f", "temp", "dram_energy", "pck_energy", only=detail),
            **typed("integer", "gpu_energy", only=detail and gpus),
        },
    }
    if gpus:
        tables["gpu_signatures"] = {
            **key,
            "gpu_power": "float8",
            **typed("integer", "gpu_freq", "gpu_mem_freq", "gpu_util", "gpu_mem_util"),
            **typed("float8", "gpu_gflops", only=release == "6"),
        }
    return tables


def find_programs():
    """The directory of the server's programs, which distributions keep off PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else []
    found += sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    found += sorted(Path("/usr").glob("pgsql-*/bin/initdb"), reverse=True)
    return found[0].parent if found else missing("PostgreSQL's server is not installed")


def scratch_parent():
    """Memory, if there is plenty: each database is hundreds of files, which some disks are slow to delete."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 8 << 30
    return "/dev/shm" if roomy else "/tmp"


def end_with_parent():
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGQUIT)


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


def signed(number):
    """An unsigned 32-bit id as PostgreSQL holds it."""
    return number - (1 << 32) if number >= 1 << 31 else number


def copy_text(value):
    if value is None:
        return r"\N"
    return str(value).translate({92: "\\\\", 9: r"\t", 10: r"\n", 13: r"\r"})


class Database:
    """A database of its own. `name`, `host` and `conninfo` say where it is."""

    def __init__(self, schema):
        self.server = server()
        self.schema = schema
        self.name = f"ear{next(self.server.numbers)}"
        self.host = self.server.directory
        self.conninfo = self.server.conninfo(self.name)
        self.ids = {
            table: itertools.count(1) for table in ("signatures", "gpu_signatures", "power_signatures")
        }
        self.jobs = set()
        script = [f"CREATE DATABASE {self.name};\n\\connect {self.name}"]
        for table, columns in schema.items():
            script.append(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))});")
        if schema:
            job = ", ".join(
                name for name in ("id", "job_id", "step_id", "local_id") if name in schema["jobs"]
            )
            script.append(f"ALTER TABLE jobs ADD PRIMARY KEY ({job});")
            step = "job_id, step_id, local_id" if "local_id" in job else "job_id, step_id"
            script.append(f"ALTER TABLE applications ADD PRIMARY KEY ({step}, node_id);")
            script.append(
                "CREATE INDEX ON periodic_metrics (end_time); CREATE INDEX ON periodic_metrics (job_id);"
            )
            script.append(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {READER};")
        self.server.sql("postgres", "\n".join(script))

    def sql(self, script):
        """Runs statements and returns what they print, with `|` between columns."""
        return self.server.sql(self.name, script)

    def insert(self, **tables):
        """Adds rows to tables. A row is a dictionary; columns that this schema lacks are dropped."""
        script = []
        for table, rows in tables.items():
            if rows and table in self.schema:
                columns = [column for column in self.schema[table] if column in rows[0]]
                script.append(f"COPY {table} ({', '.join(columns)}) FROM STDIN;")
                script += ["\t".join(copy_text(row[column]) for column in columns) for row in rows]
                script.append("\\.")
        self.sql("\n".join(script) + "\n")

    def add_signature(self, row, tables):
        gpus = [gpu for gpu in range(8) if float(row.get(f"GPU{gpu}_POWER_W") or 0)]
        ids = []
        for gpu in range(max(gpus, default=-1) + 1):
            ids.append(next(self.ids["gpu_signatures"]))
            values = {column: row.get(f"GPU{gpu}_{name}") or 0 for column, name in GPU.items()}
            tables["gpu_signatures"].append({"id": ids[-1], **values})
        signature = {
            column: row.get(name) or row.get(APPLICATION_NAMES.get(name)) or 0
            for column, name in SIGNATURE.items()
        }
        signature |= {"min_gpu_sig_id": min(ids, default=None), "max_gpu_sig_id": max(ids, default=None)}
        tables["signatures"].append({"id": next(self.ids["signatures"]), **signature})
        return tables["signatures"][-1]["id"]

    def add_application(self, row, tables):
        key = lane_key(row)
        power = {column: row.get(name) or 0 for column, name in DAEMON.items()}
        tables["power_signatures"].append({"id": next(self.ids["power_signatures"]), **power})
        with_earl = int(row.get("EARL_ENABLED", 1))
        tables["applications"].append(
            {
                **key,
                "signature_id": self.add_signature(row, tables) if with_earl else None,
                "power_signature_id": tables["power_signatures"][-1]["id"],
            }
        )
        job = tuple(
            key[name]
            for name in ("job_id", "step_id", "local_id")
            if name != "local_id" or name in self.schema["jobs"]
        )
        if job not in self.jobs:
            self.jobs.add(job)
            tables["jobs"].append(
                {
                    "id": key["job_id"],
                    **key,
                    **{column: row.get(name, "") for column, name in JOB_TEXTS.items()},
                    **{column: row.get(name) or 0 for column, name in JOB_NUMBERS.items()},
                    "start_time": row.get("JOB_START_TIME") or row["JOB_EARL_START_TIME"],
                    "end_time": row.get("JOB_END_TIME") or row["JOB_EARL_END_TIME"],
                    "threshold": row.get("POLICY_TH") or 0,
                }
            )

    def add_job(self, loops=(), applications=()):
        """Stores rows with EAR 6's CSV columns as a working psql.so would; EARL_ENABLED is heeded."""
        tables = {table: [] for table in ("loops", "applications", "jobs", *self.ids)}
        for row in loops:
            tables["loops"].append(
                {
                    **lane_key(row),
                    "event": signed(int(row.get("LOOPID") or 0)),
                    "level": row.get("LOOP_NEST_LEVEL") or 0,
                    "size": row.get("LOOP_SIZE") or 0,
                    "total_iterations": int(float(row["TIMESTAMP"])),
                    "signature_id": self.add_signature(row, tables),
                }
            )
        for row in applications:
            self.add_application(row, tables)
        self.insert(**tables)
        return self

    def add_periodic(self, start, end, node="n1", watts=300, period=60, job=0, step=0, **columns):
        """The daemon's intervals between two times in seconds after START. `columns` are the table's."""
        rows = [
            {
                "start_time": START + second,
                "end_time": START + min(second + period, end),
                "dc_energy": watts * min(period, end - second),
                "node_id": node,
                "job_id": signed(job),
                "step_id": signed(step),
                **dict.fromkeys(("avg_f", "temp", "dram_energy", "pck_energy", "gpu_energy"), 0),
                **columns,
            }
            for second in range(start, end, period)
        ]
        self.insert(periodic_metrics=rows)

    def add_event(self, second, event_type, value, node="n1", job=7, step=0):
        event = {"timestamp": START + second, "event_type": event_type, "value": value, "node_id": node}
        self.insert(events=[{**event, "job_id": signed(job), "step_id": signed(step)}])


def lane_key(row):
    return {
        "job_id": signed(int(row["JOBID"])),
        "step_id": signed(int(row["STEPID"])),
        "local_id": int(row.get("APPID") or 0),
        "node_id": row["NODENAME"],
    }


def create(release="6", gpus=True, detail=True):
    """A database with the tables of EAR "4.3", "5" or "6", or with none for a release of None.

    Without `detail` it is as DBReportSigDetail=0 and DBReportNodeDetail=0 make it.
    """
    return Database(make_schema(release, gpus, detail) if release else {})
