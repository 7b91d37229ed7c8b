#!/usr/bin/env python3
"""Writes a synthetic fleet as EAR's application CSV: a row for each node of each job.

Jobs come from families that behave alike. Within a family, a higher frequency costs efficiency; some jobs are
exact copies, as those of job arrays are, and a few belong to no family.
"""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

START = 1_767_225_600  # 2026-01-01 00:00:00 UTC
YEAR_S = 365 * 86400
GPUS = 4
ARRAY_SHARE = 0.005  # of the jobs, which are then copied
STRAY_SHARE = 0.03
USERS = 200

COLUMNS = [
    *("JOBID", "STEPID", "APPID", "NODENAME", "JOB_EARL_START_TIME", "JOB_EARL_END_TIME"),
    *("USERID", "ACCOUNTID", "JOBNAME", "POLICY", "TIME_SEC", "AVG_CPUFREQ_KHZ", "CPI", "MEM_GBS"),
    *("CPU_GFLOPS", "IO_MBS", "PERC_MPI", "DC_NODE_POWER_W", "PCK_POWER_W", "DRAM_POWER_W"),
    *(
        f"GPU{gpu}_{name}"
        for gpu in range(GPUS)
        for name in ("POWER_W", "UTIL_PERC", "MEM_UTIL_PERC", "GFLOPS")
    ),
]


@dataclass
class Family:
    name: str
    users: list[int]
    nodes: int
    seconds: float
    cpi: float
    gbs: float
    gflops: float
    io_mbs: float
    mpi: float
    gpu_util: float  # 0 without GPUs


def make_family(rng: random.Random, name: str) -> Family:
    return Family(
        name=name,
        users=rng.sample(range(1, USERS + 1), rng.randint(1, 6)),
        nodes=rng.choice([1, 1, 1, 1, 1, 2, 2, 4]),
        seconds=10 ** rng.uniform(2, 4.8),
        cpi=rng.uniform(0.3, 2.5),
        gbs=10 ** rng.uniform(0.3, 2.5),
        gflops=10 ** rng.uniform(0.5, 3.3),
        io_mbs=10 ** rng.uniform(-1, 2.7),
        mpi=rng.uniform(1, 60),
        gpu_util=rng.choice([0, 0, rng.uniform(10, 95)]),
    )


def make_run(rng: random.Random, family: Family) -> tuple[int, str]:
    """A job's run time, and its fields from USERID on."""

    def near(value: float, spread: float = 0.15) -> float:
        return value * rng.lognormvariate(0, spread)

    seconds = max(20, round(near(family.seconds, 0.35)))
    ghz = rng.choice([2.0, 2.2, 2.4, 2.6])
    gbs = near(family.gbs)
    package_w, dram_w = near(75 * ghz**2, 0.04), near(20 + gbs / 6, 0.04)
    util = min(100, round(near(family.gpu_util, 0.08)))
    gpu_w = near(60 + 3 * util, 0.04) if util else 0
    user = rng.choice(family.users)
    numbers = [
        near(family.cpi, 0.08),
        gbs,
        near(family.gflops),
        near(family.io_mbs, 0.3),
        min(near(family.mpi), 99),
    ]
    numbers += [90 + package_w + dram_w + GPUS * gpu_w, package_w, dram_w]
    fields = [f"user{user}", f"account{user % 20}", family.name, "min_energy" if ghz < 2.3 else "monitoring"]
    fields += [str(seconds), str(round(ghz * 1e6)), *(f"{number:.6f}" for number in numbers)]
    fields += [f"{gpu_w:.6f};{util};{round(near(util / 2, 0.08))};{near(90 * util):.6f}"] * GPUS
    return seconds, ";".join(fields)


def fleet_lines(jobs: int, families: int, seed: int) -> Iterator[str]:
    rng = random.Random(seed)
    known = [make_family(rng, f"synthetic{number}") for number in range(1, families + 1)]
    weights = [1 / (rank + 4) for rank in range(families)]
    yield ";".join(COLUMNS) + "\n"
    job = 0
    while job < jobs:
        family = make_family(rng, "stray") if rng.random() < STRAY_SHARE else rng.choices(known, weights)[0]
        seconds, fields = make_run(rng, family)
        copies = rng.randint(2, 30) if rng.random() < ARRAY_SHARE else 1
        for _ in range(min(copies, jobs - job)):
            job += 1
            start = START + job * YEAR_S // jobs
            for node in range(family.nodes):
                yield f"{job};0;1;cn{(job * 8 + node) % 4096:04};{start};{start + seconds};{fields}\n"


def write_fleet(path: Path, jobs: int, families: int = 40, seed: int = 1) -> Path:
    """The jobs have the ids 1 to `jobs`. The same arguments give the same file."""
    with path.open("w", encoding="ascii") as file:
        file.writelines(fleet_lines(jobs, families, seed))
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--jobs", type=int, default=100_000)
    parser.add_argument("--families", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    write_fleet(arguments.output, arguments.jobs, arguments.families, arguments.seed)


if __name__ == "__main__":
    main()
