"""EAR's tables with synthetic rows, and what the throw-away servers of postgres.py and mariadb.py share."""

import ctypes
import itertools
import os
import re
import shutil
import signal

from support.csvjob import START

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
DCGM_LEVELS = ["gr_engine_active", "sm_active", "sm_occupancy"]
DCGM_LEVELS += [f"{part}_active" for part in ("tensor", "dram", "fp64", "fp32", "fp16")]
DCGM_RATES = [f"{link}_{way}_bytes" for link in ("pcie", "nvlink") for way in ("tx", "rx")]
EAR_7_NAMES = {
    "jobs": {
        "local_id": "app_id",
        "user_id": "user_name",
        "app_id": "app_name",
        "start_mpi_time": "earl_start_time",
        "end_mpi_time": "earl_end_time",
        "procs": "num_procs",
        "def_f": "def_cpu_freq",
    },
    "applications": {
        "local_id": "app_id",
        "node_id": "node_name",
        "signature_id": "earl_signature_id",
        "power_signature_id": "eard_signature_id",
    },
    "loops": {
        "event": "entry",
        "local_id": "app_id",
        "node_id": "node_name",
        "total_iterations": "timestamp",
    },
    "signatures": {
        "dc_power": "node_power",
        "gbs": "dram_bandwidth",
        "io_mbs": "io_bandwidth",
        "gflops": "cpu_gflops",
        "time": "elapsed_time",
        "avg_f": "avg_cpu_freq",
        "avg_imc_f": "avg_imc_freq",
        "def_f": "def_cpu_freq",
        **{
            column: name.lower().replace("ops_", "").replace("single", "64") + "_ops"
            for column, name in COUNTERS.items()
            if "flops" in column
        },
    },
}


def make_schema(release, gpus, detail):
    """Each table's columns and their types in PostgreSQL, under the names that they had before EAR 7."""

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
            **typed("integer", "cpu_util", only=release in ("6", "7")),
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
            **typed("float8", "gpu_gflops", only=release in ("6", "7")),
            **typed("float8", *DCGM_LEVELS, only=release == "7"),
            **typed("integer", *DCGM_RATES, only=release == "7"),
        }
    if release == "7":
        del tables["jobs"]["job_type"], tables["signatures"]["edp"]
        tables["jobs"]["def_gpu_freq"] = "integer"
    return tables


def scratch_parent():
    """Memory, if there is plenty: each database is hundreds of files, which some disks are slow to delete."""
    roomy = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 8 << 30
    return "/dev/shm" if roomy else "/tmp"


def end_with_parent(number=signal.SIGQUIT):
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, number)


class Database:
    """A database of its own. `name`, `host` and `conninfo` say where it is, and `reader` is READER's login.

    A server's module adds `stored_table`, `stored_type`, `stored_id` and `insertion`.
    """

    def __init__(self, server, release, gpus, detail):
        self.server = server
        self.schema = make_schema(release, gpus, detail) if release else {}
        self.names = EAR_7_NAMES if release == "7" else {}
        self.name = f"ear{next(server.numbers)}"
        self.conninfo = server.conninfo(self.name)
        self.ids = {
            table: itertools.count(1) for table in ("signatures", "gpu_signatures", "power_signatures")
        }
        self.jobs = set()

    def stored_columns(self, table, columns):
        return [self.names.get(table, {}).get(column, column) for column in columns]

    def creation(self):
        """The statements that make the tables, with EAR's keys and indexes."""
        script = []
        for table, columns in self.schema.items():
            names = self.stored_columns(table, columns)
            parts = [
                f"{name} {self.stored_type(table, name, kind)}"
                for name, kind in zip(names, columns.values(), strict=True)
            ]
            if table in ("jobs", "applications"):
                key = [name for name in ("id", "job_id", "step_id", "local_id", "node_id") if name in columns]
                parts.append(f"PRIMARY KEY ({', '.join(self.stored_columns(table, key))})")
            script.append(f"CREATE TABLE {self.stored_table(table)} ({', '.join(parts)});")
        for column in ("end_time", "job_id") if self.schema else ():
            script.append(f"CREATE INDEX idx_{column} ON {self.stored_table('periodic_metrics')} ({column});")
        return "\n".join(script)

    def sql(self, script):
        """Runs statements and returns what they print, with `|` between columns. {loops} is that table."""
        tables = {table: self.stored_table(table) for table in self.schema}
        return self.server.sql(
            self.name, re.sub(r"\{(\w+)\}", lambda found: tables.get(found[1], found[0]), script)
        )

    def insert(self, **tables):
        """Adds rows to tables. A row is a dictionary; columns that this schema lacks are dropped."""
        script = []
        for table, rows in tables.items():
            if rows and table in self.schema:
                columns = [column for column in self.schema[table] if column in rows[0]]
                target = f"{self.stored_table(table)} ({', '.join(self.stored_columns(table, columns))})"
                script.append(self.insertion(target, [[row[column] for column in columns] for row in rows]))
        self.server.sql(self.name, "".join(script))

    def add_signature(self, row, tables):
        gpus = [gpu for gpu in range(8) if float(row.get(f"GPU{gpu}_POWER_W") or 0)]
        ids = []
        for gpu in range(max(gpus, default=-1) + 1):
            ids.append(next(self.ids["gpu_signatures"]))
            values = {column: row.get(f"GPU{gpu}_{name}") or 0 for column, name in GPU.items()}
            values |= {column: row.get(f"GPU{gpu}_{column}") or 0 for column in DCGM_LEVELS + DCGM_RATES}
            tables["gpu_signatures"].append({"id": ids[-1], **values})
        signature = {
            column: row.get(name) or row.get(APPLICATION_NAMES.get(name)) or 0
            for column, name in SIGNATURE.items()
        }
        signature |= {"min_gpu_sig_id": min(ids, default=None), "max_gpu_sig_id": max(ids, default=None)}
        tables["signatures"].append({"id": next(self.ids["signatures"]), **signature})
        return tables["signatures"][-1]["id"]

    def add_application(self, row, tables):
        key = self.lane_key(row)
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
                    "def_gpu_freq": row.get("JOB_DEF_GPU_FREQ") or 0,
                    "threshold": row.get("POLICY_TH") or 0,
                }
            )

    def add_job(self, loops=(), applications=()):
        """Stores rows with EAR 6's CSV columns as a working psql.so would; EARL_ENABLED is heeded."""
        tables = {table: [] for table in ("loops", "applications", "jobs", *self.ids)}
        for row in loops:
            tables["loops"].append(
                {
                    **self.lane_key(row),
                    "event": self.stored_id(int(row.get("LOOPID") or 0)),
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
                "job_id": self.stored_id(job),
                "step_id": self.stored_id(step),
                **dict.fromkeys(("avg_f", "temp", "dram_energy", "pck_energy", "gpu_energy"), 0),
                **columns,
            }
            for second in range(start, end, period)
        ]
        self.insert(periodic_metrics=rows)

    def add_event(self, second, event_type, value, node="n1", job=7, step=0):
        event = {"timestamp": START + second, "event_type": event_type, "value": value, "node_id": node}
        self.insert(events=[{**event, "job_id": self.stored_id(job), "step_id": self.stored_id(step)}])

    def lane_key(self, row):
        return {
            "job_id": self.stored_id(int(row["JOBID"])),
            "step_id": self.stored_id(int(row["STEPID"])),
            "local_id": int(row.get("APPID") or 0),
            "node_id": row["NODENAME"],
        }
