"""The two builds that are compared, and how their programs are run."""

import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# No EAR, Slurm or PostgreSQL setting of the machine reaches the programs, and they find no eacct.
ENVIRONMENT = {
    "PATH": ":".join(place for place in os.get_exec_path() if not shutil.which("eacct", path=place)),
    "TZ": "UTC",
    "LC_ALL": "C.UTF-8",
}


class SetupError(Exception):
    """The comparison cannot be made."""


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def output_of(*command: str | Path, env: dict[str, str] | None = None, stdin: bytes = b"") -> bytes:
    """The standard output of a command that must succeed."""
    result = subprocess.run(command, env=env, input=stdin, capture_output=True)
    if result.returncode != 0:
        raise SetupError(f"{' '.join(map(str, command))} failed:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


@dataclass(frozen=True)
class Build:
    directory: Path

    @property
    def replay(self) -> Path:
        return self.directory / "bin/earviz-replay"

    @property
    def host(self) -> Path:
        return self.directory / "tests/earviz-host"

    @property
    def programs(self) -> list[Path]:
        return [self.replay, self.host, self.directory / "lib/earviz.so"]

    @cached_property
    def key(self) -> str:
        """Changes whenever a program does."""
        return digest(*(program.read_bytes() for program in self.programs))


def find_build(directory: Path) -> Build:
    """The programs in a build directory, or in the build/ of a source tree."""
    directory = directory.resolve()
    build = Build(directory if (directory / "bin").is_dir() else directory / "build")
    for program in build.programs:
        if not program.is_file():
            raise SetupError(f"{program} is missing; run 'make all host' for that build")
    return build


def make_build(tree: Path, jobs: int) -> Build:
    # The variables of a calling make, such as BUILD, are not meant for this one.
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MFLAGS")}
    output_of("make", "-s", f"-j{jobs}", "-C", tree, "BUILD=build", "SANITIZE=", "all", "host", env=env)
    return find_build(tree)


def build_commit(name: str, cache: Path, jobs: int) -> Build:
    """Builds a copy of a commit with the working tree's local.mk and node_modules, unless that is done."""
    commit = output_of("git", "-C", ROOT, "rev-parse", "--verify", f"{name}^{{commit}}").decode().strip()
    tree = cache / "commits" / commit
    if not (tree / "built").exists():
        print(f"building {commit[:7]} in {tree}", flush=True)
        shutil.rmtree(tree, ignore_errors=True)
        tree.mkdir(parents=True)
        output_of("tar", "-x", "-C", tree, stdin=output_of("git", "-C", ROOT, "archive", commit))
        for untracked in ("local.mk", "node_modules"):
            if (ROOT / untracked).exists():
                (tree / untracked).symlink_to(ROOT / untracked)
        make_build(tree, jobs)
        (tree / "built").touch()
    return find_build(tree)
