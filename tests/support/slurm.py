"""A real Slurm cluster, in a network namespace of its own because its daemons bind every address."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.programs import environment, eventually, require_program

NODES = ["cn01", "cn02"]


def configuration(directory, nodes, **changes):
    """The text of a slurm.conf without authentication, given its NodeName lines."""
    settings = {
        "ClusterName": "synthetic",
        "SlurmctldHost": "controller(127.0.0.1)",
        "SlurmUser": "root",
        "AuthType": "auth/none",
        "CredType": "cred/none",
        "ProctrackType": "proctrack/linuxproc",
        "TaskPlugin": "task/none",
        "MpiDefault": "none",
        "MailProg": "/bin/true",
        "SelectType": "select/cons_tres",
        "SelectTypeParameters": "CR_CPU",
        "SlurmdParameters": "config_overrides",
        "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,sched_min_interval=0",
        "ReturnToService": 2,
        "KillWait": 2,
        "StateSaveLocation": directory / "state",
        "SlurmdSpoolDir": directory / "spool-%n",
        "SlurmctldPidFile": directory / "controller.pid",
        "SlurmdPidFile": directory / "%n.pid",
        "PlugStackConfig": directory / "none.conf",
        **changes,
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    return "\n".join([*lines, *nodes, "PartitionName=all Nodes=ALL Default=YES State=UP", ""])


def wait_until(condition, what):
    eventually(condition, what, seconds=120)


@dataclass
class Cluster:
    directory: Path
    enter: list

    def run(self, *command, env=None):
        """Runs a command on the login node and returns what it printed."""
        result = subprocess.run(
            [*self.enter, *map(str, command)],
            env=environment(SLURM_CONF=self.directory / "slurm.conf", HOME=self.directory, **(env or {})),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def wait_until_idle(self):
        wait_until(lambda: not self.run("squeue", "--noheader"), "the queue is empty")


def start_daemon(stack, cluster, host, command):
    """Each daemon has a host name of its own, which the tasks that it starts inherit."""
    named = ["unshare", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"', host]
    with open(cluster.directory / f"{host}.log", "w") as log:
        env = environment(SLURM_CONF=cluster.directory / "slurm.conf")
        daemon = subprocess.Popen([*cluster.enter, *named, *command], env=env, stdout=log, stderr=log)
    stack.callback(daemon.wait)
    stack.callback(daemon.kill)


@contextmanager
def running_cluster(directory):
    controller, slurmd, ip = (require_program(name) for name in ("slurmctld", "slurmd", "ip"))
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons and their namespaces need root")
    nodes = [f"NodeName={name} NodeAddr=127.0.0.1 Port={17001 + i} CPUs=4" for i, name in enumerate(NODES)]
    (directory / "slurm.conf").write_text(configuration(directory, nodes))
    # With 127.0.0.1 as the only address, getaddrinfo decides that there is no IPv4 at all.
    script = f"{ip} link set lo up && {ip} address add 127.0.0.2/8 dev lo && echo ready && exec cat"
    with ExitStack() as stack:
        holder = stack.enter_context(
            subprocess.Popen(
                ["unshare", "--net", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            )
        )
        assert holder.stdout.readline() == b"ready\n", "cannot make a network namespace"
        cluster = Cluster(directory, ["nsenter", f"--target={holder.pid}", "--net"])
        start_daemon(stack, cluster, "controller", [controller, "-D", "-i"])
        for node in NODES:
            start_daemon(stack, cluster, node, [slurmd, "-D", "-N", node])
        wait_until(
            lambda: cluster.run("sinfo", "-hN", "-o%T").split() == ["idle"] * len(NODES), "the nodes are up"
        )
        stack.callback(cluster.wait_until_idle)
        stack.callback(cluster.run, "scancel", "--partition=all")
        yield cluster
