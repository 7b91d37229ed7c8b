"""Runs programs under an installed EARL, without its daemons."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import PLUGIN, environment


def earl_environment(prefix, job):
    return environment(
        EAR_INSTALL_PATH=prefix,
        EAR_TMP=Path.cwd(),
        EAR_REPORT_ADD=PLUGIN,
        EAR_USER_DB_PATHNAME=Path.cwd() / "run",
        EARL_TIME_LOOP_SIGNATURE=1,
        REPORT_EARL_EVENTS=1,
        HOME=Path.cwd(),  # EARL crashes without it
        SLURM_JOB_ID=job,
        SLURM_JOB_NAME="busy",
        SLURM_STEP_ID=0,
        SLURM_JOB_ACCOUNT="test",
        SLURM_STEP_NUM_NODES=1,
        SLURM_NNODES=1,
    )


def mpirun():
    """Two ranks in a network namespace of their own, because mpirun listens on every interface."""
    isolate = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if not shutil.which("mpicc") or subprocess.run([*isolate, "true"], capture_output=True).returncode:
        pytest.skip("needs Open MPI and network namespaces")
    options = (
        "--allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo --mca btl self,vader"
    )
    return [*isolate, "mpirun", *options.split(), "-n", "2"]
