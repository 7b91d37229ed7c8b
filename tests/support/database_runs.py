"""Runs of earviz-replay that only a database can serve."""

from support import programs
from support.csvjob import application, loop
from support.programs import replay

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


def small_job(database):
    loops = [loop(second, DC_NODE_POWER_W=300.0 + second) for second in (10, 20, 30)]
    return database.add_job(loops, [application(0, 30, DC_NODE_POWER_W=320.0)])
