"""Starts the site: a login node with earviz and MariaDB, then the meter, EAR's daemons and Slurm."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from configuration import ETC, site_nodes, write_ear_conf, write_slurm_conf
from namespaces import (
    EAR,
    GPU_EAR,
    GROUP,
    LOCAL,
    PROGRAMS,
    SHARED,
    SYSTEM_PATH,
    Host,
    Node,
    child_of,
    compute_node,
    login_node,
)

from support.installation import lmod_init, make
from support.programs import BUILD, eventually, require_peer, require_program

# An account that may only read, and needs no password.
DATABASE = "mariadb://reader@127.0.0.1:3306/EAR"
MARIADB_OPTIONS = ["--no-defaults", f"--socket={SHARED}/mariadb.socket"]
EAR_PARTS = ["sbin/eard", "sbin/eardbd", "sbin/edb_create", "bin/eacct", "lib/earplug.so"]

SERVICE_ENVIRONMENT = {"EAR_ETC": ETC, "SLURM_CONF": ETC / "slurm.conf"}
USER_ENVIRONMENT = SERVICE_ENVIRONMENT | {
    "PATH": f"{SHARED}/bin:{EAR}/bin:{SYSTEM_PATH}",
    "MODULEPATH": SHARED / "earviz/share/modulefiles",
    # Ranks talk over the site's network, and leave the CPU to others while they wait.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_mpi_yield_when_idle": 1,
}


def with_module(commands):
    """A shell script that runs commands as a user of earviz does."""
    return f"#!/bin/bash\nsource {lmod_init()}\nset -e\nmodule load eas-tools\n{commands}\n"


@dataclass
class Site:
    """`shared` is SHARED as this machine sees it."""

    shared: Path
    nodes: list[Node]
    login: Host
    has_mpi: bool
    hosts: dict[str, Host] = field(default_factory=dict)

    def log(self, name):
        return self.shared / "logs" / f"{name}.log"

    def start_daemon(self, host, name, *command, **env):
        return host.start(self.log(f"{name}-{host.name}"), *command, env=SERVICE_ENVIRONMENT | env)

    def sql(self, statements):
        return self.login.run("mariadb", *MARIADB_OPTIONS, "--skip-column-names", input=statements).stdout

    def slurm(self, *command):
        return self.login.run(*command, env=SERVICE_ENVIRONMENT).stdout


def wait_for_text(path, text):
    eventually(lambda: path.exists() and text in path.read_text(errors="replace"), f"{path} says '{text}'")


def installed_ear():
    """The prefixes of EAR and, or None, of the EAR for GPU nodes. Skips where no site can be started."""
    prefixes = require_peer("EARVIZ_EAR", "the prefix of an EAR built with Slurm and MySQL support")
    ear = Path(str(prefixes).split(":")[0]).resolve()
    if os.geteuid() != 0:
        pytest.skip("the site's daemons and their namespaces need root")
    if lacking := [part for part in EAR_PARTS if not (ear / part).exists()]:
        pytest.skip(f"the EAR in {ear} lacks {', '.join(lacking)}: build it with Slurm and MySQL support")
    for program in ("slurmctld", "slurmd", "srun", "mariadbd", "mariadb", "ip"):
        require_program(program)
    gpu_ear = os.environ.get("EARVIZ_EAR_GPU")
    return ear, Path(gpu_ear).resolve() if gpu_ear else None


def install_programs(shared):
    """Copies are used, since users may not be able to read this tree."""
    make("install", "site-programs", f"PREFIX={shared}/earviz")
    for programs in (PROGRAMS, BUILD / "site/bin"):
        shutil.copytree(programs, shared / "bin", dirs_exist_ok=True)


def start_database(site):
    options = [f"--datadir={SHARED}/mariadb", "--user=root", "--innodb-log-file-size=8M"]
    site.login.run(
        "mariadb-install-db", "--no-defaults", *options, "--auth-root-authentication-method=normal",
        "--skip-test-db",
    )  # fmt: skip
    site.start_daemon(
        site.login, "mariadb", "mariadbd", *MARIADB_OPTIONS, *options, "--bind-address=127.0.0.1"
    )
    wait_for_text(site.log("mariadb-login"), "ready for connections")
    created = site.login.run(EAR / "sbin/edb_create", "-r", env=SERVICE_ENVIRONMENT)
    assert "successfully created" in created.stdout + created.stderr, created
    site.sql("CREATE USER reader@localhost; GRANT SELECT ON EAR.* TO reader@localhost")


def start_meter(site):
    (site.shared / "meter").mkdir()
    nodes = [f"{node.name}:{node.gpus}" for node in site.nodes]
    site.start_daemon(site.login, "meter", "python3", SHARED / "bin/meter.py", SHARED / "meter", *nodes)
    eventually((site.shared / "meter/socket").exists, "the meter runs")


def start_eard(site, node):
    env = {"EARVIZ_PREFIX": f"{SHARED}/recorded-by-eard/"}
    if node.gpus:
        env["HACK_NVML_FILE"] = SHARED / "bin/nvml.so"
    return site.start_daemon(
        site.hosts[node.name], "eard", (GPU_EAR if node.gpus else EAR) / "sbin/eard", **env
    )


def prioritise_accepting_thread(eard):
    """EAR's Slurm plug-in waits 5 ms for eard to accept it, and then drops the start or end of a job.

    Nodes that share a few CPUs miss that, so the one thread that accepts runs in real time. It never spins.
    """
    threads = Path(f"/proc/{child_of(eard)}/task")
    accepting = eventually(
        lambda: next((t for t in threads.iterdir() if (t / "comm").read_text() == "RemoteAPI\n"), None),
        "eard takes connections",
    )
    os.sched_setscheduler(int(accepting.name), os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(1))


def start_ear(site):
    site.start_daemon(site.login, "eardbd", EAR / "sbin/eardbd")
    wait_for_text(site.log("eardbd-login"), "phase 7")
    daemons = {node.name: start_eard(site, node) for node in site.nodes if node.eard}
    for name, eard in daemons.items():
        wait_for_text(site.hosts[name].path(LOCAL / "eard.log"), "Idle context created")
        prioritise_accepting_thread(eard)


def start_slurm(site, ear_default, settings):
    (site.shared / "slurm").mkdir()
    write_slurm_conf(site.shared / "etc", site.nodes, ear_default, settings)
    site.start_daemon(site.login, "slurmctld", "slurmctld", "-D", "-i")
    for name, host in site.hosts.items():
        site.start_daemon(host, "slurmd", "slurmd", "-D", "-N", name)
    eventually(lambda: site.slurm("sinfo", "-h", "-o%T").split() == ["idle"], "Slurm's nodes are up")


@contextmanager
def login_only(only_nodes=None):
    """A site with no compute nodes yet: earviz, eacct and EAR's empty database."""
    ear, gpu_ear = installed_ear()
    nodes = site_nodes(with_gpus=gpu_ear is not None)[:only_nodes]
    umask = os.umask(0o022)
    try:
        with tempfile.TemporaryDirectory(prefix="earviz-site-") as directory:
            shared = Path(directory) / "shared"
            (shared / "logs").mkdir(parents=True)
            install_programs(shared)
            write_ear_conf(shared / "etc", nodes, ear)
            has_mpi = (shared / "bin/sim-load-mpi").exists() and (ear / "lib/libear.ompi.so").exists()
            with login_node(Path(directory), nodes, ear, gpu_ear) as login:
                site = Site(shared, nodes, login, has_mpi)
                start_database(site)
                yield site
    finally:
        os.umask(umask)


@contextmanager
def whole_site(only_nodes=None, ear_default="off", **slurm_settings):
    """A site that takes jobs. `ear_default` is whether EARL runs in those without --ear."""
    with login_only(only_nodes) as site:
        site.login.run("install", "-d", "-m775", f"-g{GROUP}", SHARED / "timelines")
        site.login.run("install", "-d", SHARED / "recorded-by-eard")
        start_meter(site)
        site.hosts = {node.name: compute_node(site.login, node) for node in site.nodes}
        start_ear(site)
        start_slurm(site, ear_default, slurm_settings)
        yield site
