"""Small synthetic jobs as EAR 6 CSV files, with only the columns that a test cares about."""

from pathlib import Path

START = 1_767_225_600  # 2026-01-01 00:00:00 UTC
BATCH = 4294967291  # the id of the batch step


def write_rows(path, rows):
    """Writes dictionaries as EAR does. A column that a row lacks is 0, as in EAR's files."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    lines = [columns] + [[row.get(name, 0) for name in columns] for row in rows]
    text = "".join(
        ";".join(f"{v:f}" if isinstance(v, float) else str(v) for v in line) + "\n" for line in lines
    )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)


def loop(second, node="n1", job=7, step=0, app=100, **columns):
    """A loop record reported `second` seconds after START."""
    return {
        "JOBID": job,
        "STEPID": step,
        "APPID": app,
        "NODENAME": node,
        **columns,
        "TIMESTAMP": START + second,
    }


def application(start, end, node="n1", job=7, step=0, app=100, **columns):
    """An application record of a run between two times in seconds after START."""
    return {
        "JOBID": job,
        "STEPID": step,
        "APPID": app,
        "USERID": "user1",
        "JOBNAME": "synthetic",
        "JOB_EARL_START_TIME": START + start,
        "JOB_EARL_END_TIME": START + end,
        "NODENAME": node,
        "TIME_SEC": float(end - start),
        **columns,
    }


def daemon_record(start, end, watts, step=BATCH, **columns):
    """The node daemon's record of a step, which has none of EARL's times."""
    times = {"JOB_START_TIME": START + start, "JOB_END_TIME": START + end, "NODEMGR_TIME_SEC": end - start}
    row = application(0, 0, step=step, app=0, **columns)
    return row | times | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0, "NODEMGR_DC_NODE_POWER_W": watts}


def write_job(directory, loops, applications=()):
    """Writes the files that have rows, and returns the directory."""
    for name, rows in (("job_loops.csv", list(loops)), ("job_apps.csv", list(applications))):
        if rows:
            write_rows(Path(directory) / name, rows)
    return Path(directory)
