"""Ordinary users at a site, known only within a mount namespace. It needs root."""

import os
import shutil
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from support.host import HOST
from support.programs import PLUGIN, REPLAY, ROOT, environment, require_program


class User(NamedTuple):
    name: str
    uid: int


ALICE, BOB, STAFF = User("alice", 61001), User("bob", 61002), User("staff", 61003)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class Users:
    """`pattern` is EARVIZ_SITE_PREFIX below `top`, in which all users may make directories."""

    def __init__(self, root):
        self.root, self.bin, self.top = root, root / "bin", root / "timelines"
        self.pattern = "%u/%Y-%m/"

    @property
    def prefix(self):
        return f"{self.top}/{self.pattern}"

    def run(self, user, *command, env=None, status=0, umask=0o022):
        """A user of None is root."""
        known = ["unshare", "--mount", "sh", "-c", 'mount -n --bind "$0" /etc/passwd && exec "$@"']
        become = ["setpriv", f"--reuid={user.uid}", f"--regid={user.uid}", "--clear-groups"] if user else []
        result = subprocess.run(
            list(map(str, [*known, self.root / "passwd", *become, *command])),
            env=environment(**{"EARVIZ_SITE_PREFIX": self.prefix, **(env or {})}),
            cwd=self.root / "empty",
            umask=umask,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    def record(self, user, job, *options, **keywords):
        """Records a synthetic job, and returns what the plug-in said."""
        host = [self.bin / HOST.name, "job", "--plugin", self.bin / PLUGIN.name, "--job", job]
        return self.run(user, *host, "--nodes", 1, "--records", 6, *options, **keywords).stderr

    def replay(self, user, *arguments, **keywords):
        return self.run(user, self.bin / REPLAY.name, *arguments, **keywords)


@contextmanager
def site_with_users():
    """The programs are copied, since the users may not be able to read this tree."""
    if os.geteuid() != 0 or subprocess.run(["unshare", "--mount", "true"]).returncode != 0:
        pytest.skip("acting as other users needs root and a mount namespace")
    require_program("setpriv")
    with tempfile.TemporaryDirectory(prefix="earviz-users-", dir="/tmp") as directory:
        users = Users(Path(directory))
        for place, mode in (
            (users.root, 0o755),
            (users.bin, 0o755),
            (users.root / "empty", 0o755),
            (users.top, 0o1777),
        ):
            place.mkdir(exist_ok=True)
            place.chmod(mode)
        for program in (HOST, PLUGIN, REPLAY, *(ROOT / "kit").iterdir()):
            Path(shutil.copy(program, users.bin)).chmod(0o755)
        accounts = [User("root", 0), ALICE, BOB, STAFF]
        (users.root / "passwd").write_text("".join(f"{n}:x:{uid}:{uid}::/:/bin/sh\n" for n, uid in accounts))
        (users.root / "passwd").chmod(0o644)
        yield users
