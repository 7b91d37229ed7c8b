"""Installed copies of earviz, and the module system that users reach them through."""

import shlex
import subprocess
from pathlib import Path

from support.programs import BUILD, ROOT, environment, missing, require_peer


def lmod_init():
    """The file that defines `module` for bash."""
    path = Path("/usr/share/lmod/lmod/init/bash")
    return path if path.exists() else missing("Lmod is not installed")


def modules_init():
    """The same for Environment Modules. Debian cannot install it beside Lmod, but an unpacked copy runs."""
    program = require_peer("EARVIZ_MODULECMD", "the modulecmd.tcl of Environment Modules")
    path = Path("modules-init.sh").absolute()
    path.write_text(f'module() {{ eval "$(tclsh {shlex.quote(str(program))} bash "$@")"; }}\n')
    return path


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
