"""A long job and a fleet from throw-away MariaDB and PostgreSQL servers, beside their own clients."""

import importlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rig import GPUS, JOB, ROOT, BenchError, Rig, Shape, Usage, Word
from rows_scale import TENFOLD
from table import Absent, Figure, Line, Target, not_run

START = 1750000000
MOST_NODES = 4


def support(name: str) -> Any:
    """A module of tests/support/. They start the servers and know EAR's tables."""
    sys.path.append(str(ROOT / "tests"))
    return importlib.import_module(f"support.{name}")


def is_mariadb(server: Any) -> bool:
    return bool(server.NAME == "MariaDB")


def analysis(server: Any, store: Any) -> str:
    tables = map(store.stored_table, store.schema)
    return f"ANALYZE TABLE {', '.join(tables)};" if is_mariadb(server) else "VACUUM ANALYZE; CHECKPOINT;"


def csv_table(server: Any, files: list[Path], wanted: set[str]) -> str:
    """A script that reads CSV files into the temporary table `csv`."""
    with files[0].open() as first:
        header = first.readline().strip().split(";")
    names = [name for name in header if name in wanted or not is_mariadb(server)]
    columns = ", ".join(
        f'"{name}" {"varchar(64)" if name in ("NODENAME", "DATE") else "float8"}' for name in names
    )
    if not is_mariadb(server):
        copies = "".join(f"\\copy csv FROM '{path}' (FORMAT csv, HEADER, DELIMITER ';')\n" for path in files)
        return f"CREATE TEMPORARY TABLE csv ({columns});\n{copies}"
    targets = ", ".join(f'"{name}"' if name in wanted else "@other" for name in header)
    layout = f"INTO TABLE csv FIELDS TERMINATED BY ';' IGNORE 1 LINES ({targets})"
    copies = "".join(f"LOAD DATA INFILE '{path}' {layout};\n" for path in files)
    settings = "SET sql_mode = 'ANSI_QUOTES', default_tmp_storage_engine = MyISAM;"
    return f"{settings} CREATE TEMPORARY TABLE csv ({columns});\n{copies}"


def storing_loops(server: Any, store: Any, files: list[Path]) -> str:
    """A script that stores CSV loops as EAR does: in the order of their times, so that nodes take turns."""
    ear = support("ear_database")
    with files[0].open() as first:
        header = first.readline().strip().split(";")
    signature = {column: name for column, name in ear.SIGNATURE.items() if name in header}
    key = ["TIMESTAMP", "JOBID", "STEPID", "APPID", "NODENAME"]
    gpus = [[f"GPU{gpu}_{name}" for name in ear.GPU.values()] for gpu in range(GPUS)]
    wanted = {*key, *signature.values(), *(name for names in gpus for name in names)}

    def quoted(names: Any) -> str:
        return ", ".join(f'"{name}"' for name in names)

    of_gpu = ", ".join(
        "CASE gpu " + " ".join(f'WHEN {gpu} THEN "{name}"' for gpu, name in enumerate(names)) + " END"
        for names in zip(*gpus, strict=True)
    )
    numbers = " UNION ALL ".join(f"SELECT {gpu} AS gpu" for gpu in range(GPUS))
    return f"""{csv_table(server, files, wanted)}
        CREATE TEMPORARY TABLE numbered AS
            SELECT row_number() OVER (ORDER BY "TIMESTAMP", "APPID") AS n, csv.* FROM csv ORDER BY 1;
        DROP TABLE csv;
        INSERT INTO {{signatures}} (id, min_gpu_sig_id, max_gpu_sig_id, {", ".join(signature)})
            SELECT n, {GPUS} * n, {GPUS} * n + {GPUS - 1}, {quoted(signature.values())} FROM numbered;
        INSERT INTO {{gpu_signatures}} (id, {", ".join(ear.GPU)})
            SELECT {GPUS} * n + gpu, {of_gpu} FROM numbered CROSS JOIN ({numbers}) gpus ORDER BY 1;
        INSERT INTO {{loops}}
                (event, size, level, total_iterations, job_id, step_id, local_id, node_id, signature_id)
            SELECT 1, 1, 1, {quoted(key)}, n FROM numbered;
        DROP TABLE numbered;
        {analysis(server, store)}"""


def client_command(server: Any, store: Any) -> list[Word]:
    """The server's own client, printing the job's loops and their GPUs."""
    if is_mariadb(server):
        # Joining the GPUs takes MariaDB many times longer, so its client may read their table as it is.
        loops = (
            f"SELECT * FROM Loops l LEFT JOIN Signatures s ON s.id = l.signature_id WHERE l.job_id = {JOB}"
        )
        client = [*store.server.client(store.name), "--quick", "-e", f"{loops}; SELECT * FROM GPU_signatures"]
        return ["sh", "-c", '"$@" >/dev/null', "sh", *client]
    copy = f"""COPY (
        SELECT l.*, s.*, ARRAY(SELECT ARRAY[{", ".join(support("ear_database").GPU)}]::float8[]
            FROM gpu_signatures g WHERE g.id BETWEEN s.min_gpu_sig_id AND s.max_gpu_sig_id ORDER BY g.id)
        FROM loops l LEFT JOIN LATERAL (SELECT * FROM signatures WHERE id = l.signature_id OFFSET 0) s ON true
        WHERE l.job_id = {JOB}) TO STDOUT"""
    return [*store.server.psql(store.name), "-o", "/dev/null", "-c", "SET jit = off", "-c", copy]


def store_and_read(rig: Rig, server: Any, shape: Shape) -> tuple[Any, Usage]:
    """A new database with the job, and the cost of turning it into timelines."""
    store = server.create()
    store.sql(storing_loops(server, store, sorted((rig.job(shape, "csv") / "loops").iterdir())))
    options = ["--db", store.conninfo, "--format", "stream", "-o", "job", "--strict"]
    return store, rig.measure(rig.replay, "-j", JOB, *options, writes="job_*.evz")


def long_job(rig: Rig, server: Any, work: str) -> Iterator[Line]:
    _, short = store_and_read(rig, server, rig.scale.million.tenth)
    store, long = store_and_read(rig, server, rig.scale.million)
    client = rig.measure(*client_command(server, store))
    figure = Figure(work, "wall", long.wall_s, "s")
    yield figure.times("mariadb" if is_mariadb(server) else "psql", client.wall_s, Target("at most", 1.5))
    yield figure.times("a tenth", short.wall_s, TENFOLD)


def storing_fleet(server: Any, store: Any, jobs: int) -> str:
    """Jobs of five kinds on 1 to 4 nodes, each with a batch step and a step under EARL. One kind has GPUs."""

    def numbers(count: int) -> str:
        series = f"seq_1_to_{count}" if is_mariadb(server) else f"generate_series(1, {count}) seq"
        return f"(SELECT seq AS n FROM {series})"

    def varied(value: str, prime: int) -> str:
        return f"({value}) * (0.9 + (job % {prime}) / {prime * 5}e0)"

    batch = store.stored_id(4294967291)
    steps = f"(SELECT 0 AS step UNION ALL SELECT {batch}) steps"
    return f"""
        CREATE TEMPORARY TABLE runs AS SELECT j.n AS job, j.n % 5 AS kind, j.n * {MOST_NODES} + k.n AS id,
            concat('n', (j.n * {MOST_NODES} + k.n) % 2000) AS node, {START} + j.n * 20 AS began, k.n AS place
            FROM {numbers(jobs)} j JOIN {numbers(MOST_NODES)} k ON k.n <= 1 + j.n % {MOST_NODES} ORDER BY 3;
        INSERT INTO {{jobs}} (job_id, step_id, local_id, user_id, app_id, policy, start_time, end_time)
            SELECT job, step, 0, concat('user', job % 200), concat('app', kind), 'monitoring',
                began, began + 3600 FROM runs, {steps} WHERE place = 1;
        INSERT INTO {{applications}} (job_id, step_id, local_id, node_id, signature_id, power_signature_id)
            SELECT job, step, 0, node, CASE WHEN step = 0 THEN id END, id FROM runs, {steps};
        INSERT INTO {{power_signatures}} (id, dc_power, time) SELECT id, 400 + 100 * kind, 3600 FROM runs;
        INSERT INTO {{signatures}} (id, time, dc_power, pck_power, dram_power, cpi, gbs, gflops, perc_mpi,
                io_mbs, avg_f, instructions, cycles, min_gpu_sig_id, max_gpu_sig_id)
            SELECT id, 3600, {varied("400 + 100 * kind", 101)}, 250, 30, {varied("0.4 + 0.3 * kind", 103)},
                {varied("10 + 40 * kind", 107)}, {varied("900 - 200 * kind", 109)}, {varied("8 * kind", 113)},
                {varied("1 + kind", 127)}, 2400000, 1e13, 1e13,
                CASE WHEN kind = 4 THEN {GPUS} * id + 1 END, CASE WHEN kind = 4 THEN {GPUS} * id + {GPUS} END
            FROM runs;
        INSERT INTO {{gpu_signatures}} (id, gpu_power, gpu_freq, gpu_util, gpu_mem_util)
            SELECT {GPUS} * id + g.n, 100, 1400000, {varied("80", 131)}, 40 FROM runs, {numbers(GPUS)} g
            WHERE kind = 4;
        {analysis(server, store)}"""


def fleet(rig: Rig, server: Any, work: str) -> Iterator[Line]:
    jobs = rig.scale.fleet_jobs
    store = server.create()
    store.sql(storing_fleet(server, store, jobs))
    period: list[Word] = ["--start-time", START, "--end-time", START + jobs * 20 + 3600]
    usage = rig.measure(rig.replay, "--db", store.conninfo, *period, "--format", "fleet", "-o", "fleet.json")
    if len(json.loads((rig.out / "fleet.json").read_text())["jobs"]) != jobs:
        raise BenchError(f"the fleet from {server.NAME} does not have {jobs} jobs")
    yield Figure(work, "wall", usage.wall_s, "s").alone(Target("under", 60))
    yield Figure(work, "memory", usage.peak_mib, "MiB").alone(Target("under", 1024))


def row(module: str, measure: Callable[[Rig, Any, str], Iterator[Line]]) -> Callable[[Rig], Iterator[Line]]:
    def lines(rig: Rig) -> Iterator[Line]:
        what = (
            f"Fleet of {rig.scale.fleet_jobs} jobs"
            if measure is fleet
            else f"Timelines of {rig.scale.million}"
        )
        try:
            server = support(module)
            server.find_programs()
        except BaseException as problem:  # pytest's skip is no Exception
            if isinstance(problem, KeyboardInterrupt | SystemExit):
                raise
            yield not_run(f"{what}, from {module}", Absent(str(problem)))
            return
        try:
            yield from measure(rig, server, f"{what}, from {server.NAME}")
        finally:
            server.server().destroy()
            server.server.cache_clear()

    return lines


ROWS = {
    "database": row("postgres", long_job),
    "mariadb": row("mariadb", long_job),
    "database-fleet": row("postgres", fleet),
    "mariadb-fleet": row("mariadb", fleet),
}
