"""Synthetic programs and daemon records at given powers, and the figures that the ledger makes of them."""

import pytest

from support.csvjob import BATCH, application, daemon_record, loop, write_job
from support.programs import summarise


def earl(node_w, share=1.0, gpus=(), cpus=None, sockets=True):
    """What EARL reports of a node that draws `node_w` without its GPUs, 40% of it in the packages."""
    columns = {"DC_NODE_POWER_W": node_w * share + sum(gpus), "PCK_POWER_W": 0.4 * node_w * share}
    columns |= {f"GPU{number}_POWER_W": float(watts) for number, watts in enumerate(gpus)}
    if sockets:
        columns["CPU_POWER0"] = 0.4 * node_w
    if cpus:
        columns["DC_JOB_POWER_W"] = node_w * cpus + sum(gpus)
    return columns


def program(start, end, loops, record=None, last=None, **key):
    """A loop every 10 s until `last`, of `loops` or of what that function gives for the second."""
    values = loops if callable(loops) else lambda _: loops
    rows = [loop(second, **key, **values(second)) for second in range(start + 10, (last or end) + 1, 10)]
    return rows, [application(start, end, **key, **record)] if record else []


def daemon(start, end, watts, step=BATCH, **key):
    return [], [daemon_record(start, end, float(watts), step, **key)]


def rows_of(directory, *parts, arguments=()):
    job = write_job(directory, *(sum(rows, []) for rows in zip(*parts, strict=True)))
    return summarise(job, *arguments)


def figures(rows):
    return [(pytest.approx(row["energy_j"]), row["energy_quality"]) for row in rows]
