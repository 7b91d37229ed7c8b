"""An installed earviz under real Slurm and Lmod, with the test host for EARL unless EARVIZ_EAR is set."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import HOST, record_job
from support.installation import lmod_init, make
from support.programs import PLUGIN, REPLAY, replay
from support.slurm import NODES, running_cluster, wait_until

# Under real EARL, each task needs what EAR's own Slurm plug-in would set.
UNDER_EARL = """env EAR_INSTALL_PATH={ear} LD_PRELOAD={ear}/lib/libearld.so EAR_TMP=$(mktemp -d -p "$PWD") \\
    EAR_LOADER_APPLICATION=busy EARL_TIME_LOOP_SIGNATURE=1 SLURM_JOB_ACCOUNT=test {busy} $1"""
BUSY = """#include <stdlib.h>
#include <time.h>
int main(int count, char **words) { for (time_t end = time(0) + atoi(words[1]); time(0) < end;) continue; }"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    make("install", f"PREFIX={directory}")
    return directory


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("slurm")) as running:
        yield running


def write_program():
    """./program N runs for N seconds under real EARL, or for N records of the test host."""
    if ear := os.environ.get("EARVIZ_EAR", "").split(":")[0]:
        subprocess.run(["cc", "-xc", "-", "-o", "busy"], input=BUSY, text=True, check=True)
        command = UNDER_EARL.format(ear=ear, busy=Path("busy").resolve())
    else:
        command = f'{HOST} job --slurm --plugin "$EAR_REPORT_ADD" --pace 0.05 --records "$1"'
    Path("program").write_text(f"#!/bin/sh\nexec {command}\n")
    Path("program").chmod(0o755)


def with_module(prefix, commands):
    modules = shlex.quote(str(prefix / "share/modulefiles"))
    lines = [
        "#!/bin/bash",
        "set -e",
        f"source {lmod_init()}",
        f"module use {modules}",
        "module load eas-tools",
    ]
    return "\n".join([*lines, commands, ""])


def submit(cluster, prefix, last_step_length):
    steps = f"export EARVIZ_PREFIX=$PWD/timelines/\nsrun ./program 8\nsrun ./program {last_step_length}"
    Path("job.sh").write_text(with_module(prefix, steps))
    return int(cluster.run("sbatch", "--parsable", f"--nodes={len(NODES)}", "--job-name=two steps", "job.sh"))


def steps_of(job):
    result = replay("timelines", "-j", job, "--json", status=None)
    return json.loads(result.stdout) if result.returncode == 0 else []


def has_loops_everywhere(job, step):
    return all(
        row["loops"] > 0
        for node in NODES
        for row in json.loads(
            replay("timelines", "-j", f"{job}.{step}", "--nodes", node, "--json", status=None).stdout
            or '[{"loops": 0}]'
        )
    )


def test_a_finished_and_a_cancelled_job_both_replay(cluster, prefix):
    write_program()
    finished = submit(cluster, prefix, 8)
    cluster.wait_until_idle()
    cancelled = submit(cluster, prefix, 1000)
    wait_until(lambda: has_loops_everywhere(cancelled, 1), "the second step reports from every node")
    cluster.run("scancel", "--signal=KILL", f"{cancelled}.1")
    cluster.run("scancel", cancelled)
    cluster.wait_until_idle()

    for job, last_unfinished in ((finished, False), (cancelled, True)):
        shown = cluster.run(
            "bash", "-c", with_module(prefix, f"earviz-replay -j {job}"), env={"EARVIZ_PREFIX": "timelines/"}
        )
        assert str(job) in shown
        assert list(Path(f"earviz-{job}").glob("*.prv"))
        assert [
            (
                row["step_id"],
                row["nodes"],
                row["loops"] > 0,
                "unfinished" in [f["code"] for f in row["findings"]],
            )
            for row in steps_of(job)
        ] == [(0, len(NODES), True, False), (1, len(NODES), True, last_unfinished)]


@pytest.mark.parametrize(
    "export", ["NONE", "ALL", "EARVIZ_PREFIX", "ALL,OTHER=1", "EAR_REPORT_ADD,EARVIZ_PREFIX=x/"]
)
def test_the_doctor_names_just_the_variables_that_do_not_reach_a_step(cluster, export):
    settings = {
        "EAR_REPORT_ADD": PLUGIN,
        "EARVIZ_PREFIX": "x/",
        "SLURM_EAR_LOADER_APPLICATION": "solver",
    }
    assignments = " ".join(f"{name}={value}" for name, value in settings.items())
    srun = f"SLURM_CONF={cluster.directory}/slurm.conf {shutil.which('srun')}"
    script = f"export {assignments}; {REPLAY} --doctor > doctor; {srun} /usr/bin/env > step"
    cluster.run("sbatch", f"--export={export}", "--wrap", script)
    cluster.wait_until_idle()
    reached = {line.split("=")[0] for line in Path("step").read_text().splitlines()}
    warning = re.search("srun does not pass on (.*)", Path("doctor").read_text())
    assert "SLURM_EAR_LOADER_APPLICATION" in reached
    assert set(warning[1].split(", ") if warning else []) == set(settings) - reached


def test_the_fleets_job_array_gives_what_one_run_gives(cluster, prefix):
    for job in range(1, 25):
        # One after another: a shard cannot divide a node with a job of another shard.
        start = 1_767_225_600 + 3600 * job
        record_job(job=job, seed=job, nodes=1 + job % 2, gpus=4 * (job % 2), records=40, start=start)
    grouping = ["--min-samples", "3", "--min-cluster-size", "4"]
    cluster.run(
        "bash", "-c", with_module(prefix, f"earviz-fleet -n 3 -d run timelines -- {' '.join(grouping)}")
    )
    cluster.wait_until_idle()
    assert Path("run/fleet.html").exists(), Path("run/fleet.log").read_text()
    shards = sorted(Path("run").glob("shard-*.json"))
    sharded, whole = (
        replay(*paths, "--format", "fleet", "--json", *grouping).stdout for paths in (shards, ["timelines"])
    )
    assert len(shards) == 3
    assert len(json.loads(sharded)["jobs"]) == 24
    assert sharded == whole
