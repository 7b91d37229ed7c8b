"""A job from a throw-away PostgreSQL, beside psql."""

import importlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rig import GPUS, JOB, ROOT, Rig, Shape, Usage
from rows_scale import TENFOLD
from table import Absent, Figure, Line, Target, not_run


def test_support() -> Any:
    """tests/support/postgres.py, which starts the server and knows EAR's tables."""
    sys.path.append(str(ROOT / "tests"))
    return importlib.import_module("support.postgres")


def filling(postgres: Any, files: list[Path]) -> str:
    """A script that stores CSV loops as EAR does: in the order of their times, so that nodes take turns."""
    with files[0].open() as first:
        header = first.readline().strip().split(";")
    columns = ", ".join(f'"{name}" {"text" if name in ("NODENAME", "DATE") else "float8"}' for name in header)
    signature = {column: f'"{name}"' for column, name in postgres.SIGNATURE.items() if name in header}
    gpus = ", ".join(
        f"({gpu}, " + ", ".join(f'"GPU{gpu}_{name}"' for name in postgres.GPU.values()) + ")"
        for gpu in range(GPUS)
    )
    copies = "\n".join(f"\\copy csv FROM '{path}' (FORMAT csv, HEADER, DELIMITER ';')" for path in files)
    return f"""
        CREATE TEMPORARY TABLE csv ({columns});\n{copies}
        CREATE TEMPORARY TABLE numbered AS
            SELECT row_number() OVER (ORDER BY "TIMESTAMP", "APPID") AS n, * FROM csv;
        INSERT INTO signatures (id, min_gpu_sig_id, max_gpu_sig_id, {", ".join(signature)})
            SELECT n, {GPUS} * n, {GPUS} * n + {GPUS - 1}, {", ".join(signature.values())} FROM numbered;
        INSERT INTO gpu_signatures (id, {", ".join(postgres.GPU)})
            SELECT {GPUS} * n + gpu, {", ".join(postgres.GPU)}
            FROM numbered, LATERAL (VALUES {gpus}) AS g (gpu, {", ".join(postgres.GPU)});
        INSERT INTO loops
                (event, size, level, total_iterations, job_id, step_id, local_id, node_id, signature_id)
            SELECT 1, 1, 1, "TIMESTAMP", "JOBID", "STEPID", "APPID", "NODENAME", n FROM numbered;
        DROP TABLE csv, numbered;
        VACUUM ANALYZE;
        CHECKPOINT;"""


def copying(postgres: Any) -> str:
    """The join that earviz-replay asks for: a row for each loop, with its GPUs as an array."""
    return f"""COPY (
        SELECT l.*, s.*, ARRAY(SELECT ARRAY[{", ".join(postgres.GPU)}]::float8[] FROM gpu_signatures g
                               WHERE g.id BETWEEN s.min_gpu_sig_id AND s.max_gpu_sig_id ORDER BY g.id)
        FROM loops l LEFT JOIN LATERAL (SELECT * FROM signatures WHERE id = l.signature_id OFFSET 0) s ON true
        WHERE l.job_id = {JOB}) TO STDOUT"""


def store_and_read(rig: Rig, postgres: Any, shape: Shape) -> tuple[Any, Usage]:
    """A new database with the job, and the cost of turning it into timelines."""
    store = postgres.create()
    store.sql(filling(postgres, sorted((rig.job(shape, "csv") / "loops").iterdir())))
    options = ["--db", store.conninfo, "--format", "stream", "-o", "job", "--strict"]
    return store, rig.measure(rig.replay, "-j", JOB, *options, writes="job_*.evz")


def database(rig: Rig) -> Iterator[Line]:
    shape = rig.scale.million
    work = f"Timelines of {shape}, from PostgreSQL"
    try:
        postgres = test_support()
        postgres.find_programs()
    except BaseException as problem:  # pytest's skip is no Exception
        if isinstance(problem, KeyboardInterrupt | SystemExit):
            raise
        yield not_run(work, Absent(str(problem)))
        return
    _, short = store_and_read(rig, postgres, shape.tenth)
    store, long = store_and_read(rig, postgres, shape)
    psql = rig.measure(
        *store.server.psql(store.name), "-o", "/dev/null", "-c", "SET jit = off", "-c", copying(postgres)
    )
    store.server.destroy()
    figure = Figure(work, "wall", long.wall_s, "s")
    yield figure.times("psql", psql.wall_s, Target("at most", 1.5))
    yield figure.times("a tenth", short.wall_s, TENFOLD)
