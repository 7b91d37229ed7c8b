"""Installed copies of earviz, and the module system that users reach them through."""

import subprocess
from pathlib import Path

from support.programs import BUILD, ROOT, environment, missing


def lmod_init():
    """The file that defines `module` for bash."""
    path = Path("/usr/share/lmod/lmod/init/bash")
    return path if path.exists() else missing("Lmod is not installed")


def make(*arguments, directory=ROOT, env=None, **keywords):
    """Runs make, in this tree on the build under test unless another directory is given."""
    build = (
        [f"BUILD={BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD}"]
        if directory == ROOT
        else []
    )
    command = ["make", "-s", "-j2", *build, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=directory, env=environment(**(env or {})), capture_output=True, text=True, **keywords
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result
