"""Synthetic fleets, as summary rows or as EAR's CSV, and the command that groups them."""

import json
import random
import subprocess
import sys
from pathlib import Path

from support.csvjob import START
from support.programs import ROOT, replay

# Three kinds of job that lie far apart: the name, the run time, GFLOPS, GB/s and the share of MPI.
KINDS = [("solver", 40000, 900, 150, 10), ("filter", 300, 4, 2, 0), ("mesh", 3000, 60, 30, 70)]


def row(job, kind=0, power_w=400, spread=0.0, **changes):
    """The summary row of a one-node job whose features stray by up to the share `spread`."""
    name, *typical = KINDS[kind]
    rng = random.Random(job)
    seconds, gflops, gbs, mpi = (value * (1 + rng.uniform(-spread, spread)) for value in typical)
    made = {
        "job_id": job,
        "step_id": 0,
        "user": f"person{kind}",
        "account": f"budget{kind}",
        "job_name": name,
        "nodes": 1,
        "start_time": START + job,
        "end_time": START + job + 100,
        "duration_s": seconds,
        "energy_j": power_w * seconds,
        "energy_quality": "measured",
        "energy_node_j": power_w * seconds,
        "gflops_per_watt": gflops / power_w,
        "gflops_mean": gflops,
        "gbs_mean": gbs,
        "perc_mpi_mean": mpi,
        **changes,
    }
    return {key: value for key, value in made.items() if value is not None}


def io_row(job, mib_per_s, written=2**33, accesses=None):
    """A row of Darshan's keys alone. `accesses` are counts by range, such as {"write_1m_4m": 5}."""
    counters = {"bytes_read": 0, "bytes_written": written, "reads": 0, "writes": written // 2**20}
    counters |= {f"size_{name}": count for name, count in (accesses or {}).items()}
    return {
        "job_id": job,
        "duration_s": 5,
        "darshan_agg_perf_by_slowest_posix": mib_per_s,
        **{f"darshan_tot_{name}_posix": value for name, value in counters.items()},
    }


def three_kinds(spread=0.0, each=12):
    """Jobs from 100, 200 and 300 up, of a kind each."""
    return [row(100 * (kind + 1) + i, kind, spread=spread) for kind in range(3) for i in range(each)]


def write_json(rows, path="rows.json"):
    Path(path).write_text(json.dumps(rows, indent=1))
    return path


def synthetic_csv(jobs, families=4, seed=1, path="synthetic_apps.csv"):
    """The benchmark's fleet, small."""
    options = [f"--jobs={jobs}", f"--families={families}", f"--seed={seed}"]
    subprocess.run([sys.executable, ROOT / "scripts/bench/synthetic_fleet.py", path, *options], check=True)
    return path


def fleet_text(*arguments, **keywords):
    return replay("--format", "fleet", "--json", *arguments, **keywords).stdout


def fleet(*arguments, **keywords):
    return json.loads(fleet_text(*arguments, **keywords))


def refusal(*arguments, status=1):
    return replay("--format", "fleet", *arguments, status=status).stderr


def by_id(result):
    return {job["job_id"]: job for job in result["jobs"]}
