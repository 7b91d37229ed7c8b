"""The site's hosts: namespaces in which EAR's daemons cannot change this machine.

All of them share the login node's PID namespace, so the end of its first process ends everything.
"""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"

# Places as the hosts see them.
SHARED = Path("/run/site")
LOCAL = Path("/run/local")
EAR = Path("/run/ear")
GPU_EAR = Path("/run/gpu-ear")

LOGIN_ADDRESS = "10.0.0.1"
USERS = {"alice": 61001, "bob": 61002}
GROUP = 61000
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


@dataclass(frozen=True)
class Node:
    name: str
    address: str
    pool: str
    gpus: int
    eard: bool


@dataclass
class Host:
    """`pid` is a process in the host's namespaces, as this machine numbers it."""

    name: str
    pid: int

    def command(self, *command, user="root", env=None):
        """The command line that runs a command on this host, with no more of an environment than `env`."""
        home = SHARED / "home" / user
        enter = ["nsenter", f"--target={self.pid}", "--pid", "--mount", "--net", "--uts", "--ipc"]
        if user != "root":
            enter += [f"--setuid={USERS[user]}", f"--setgid={GROUP}"]
        variables = {"PATH": SYSTEM_PATH, "HOME": home, "USER": user, "LOGNAME": user, "TZ": "UTC"}
        variables |= {"LC_ALL": "C.UTF-8", **(env or {})}
        settings = [f"{name}={value}" for name, value in variables.items()]
        return [*enter, "env", "-i", f"--chdir={home}", *settings, *map(str, command)]

    def run(self, *command, user="root", env=None, check=True, input=""):
        line = self.command(*command, user=user, env=env)
        result = subprocess.run(line, input=input, capture_output=True, text=True, timeout=120)
        assert result.returncode == 0 or not check, f"{command}\n{result.stdout}{result.stderr}"
        return result

    def start(self, log, *command, user="root", env=None):
        """Starts a command that ends with the site at the latest."""
        with open(log, "w") as file:
            line = self.command(*command, user=user, env=env)
            return subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=file, stderr=file)

    def path(self, inside):
        """A path of this host as this machine reaches it."""
        return Path(f"/proc/{self.pid}/root{inside}")


def child_of(process):
    """The id of the command that nsenter or unshare runs."""
    return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())


def held_host(name, holder):
    """The host whose namespaces the only child of `holder` has made."""
    assert holder.stdout.readline() == "ready\n", f"cannot make the namespaces of {name}"
    return Host(name, child_of(holder))


def write_accounts_and_hosts(etc, nodes):
    etc.mkdir()
    users = [f"{name}:x:{uid}:{GROUP}::{SHARED}/home/{name}:/bin/bash\n" for name, uid in USERS.items()]
    (etc / "passwd").write_text("".join(users) + Path("/etc/passwd").read_text())
    (etc / "group").write_text(f"science:x:{GROUP}:\n" + Path("/etc/group").read_text())
    addresses = "".join(f"{node.address} {node.name}\n" for node in nodes)
    (etc / "hosts").write_text(f"127.0.0.1 localhost\n{LOGIN_ADDRESS} login\n{addresses}")


@contextmanager
def login_node(directory, nodes, ear, gpu_ear):
    """Every host sees `directory`/shared as SHARED. The hosts end with this process, even if it is killed."""
    write_accounts_and_hosts(directory / "etc", nodes)
    for user, uid in {"root": 0, **USERS}.items():
        subprocess.run(["install", "-d", f"-o{uid}", directory / "shared/home" / user], check=True)
    unshare = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--mount-proc", "--kill-child"]
    with subprocess.Popen(
        [*unshare, "bash", PROGRAMS / "login-node.sh", directory, ear, gpu_ear or ""],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"PATH": SYSTEM_PATH},
        text=True,
    ) as holder:
        yield held_host("login", holder)


def compute_node(login, node):
    script = SHARED / "bin/compute-node.sh"
    unshare = ["unshare", "--net", "--mount", "--uts", "--ipc"]
    command = login.command(*unshare, "bash", script, node.name, node.address, node.gpus)
    holder = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    with holder.stdout:
        return held_host(node.name, holder)
