"""The built programs, and the outside programs and data that some tests need."""

import csv
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EARVIZ_BUILD", ROOT / "build"))
REPLAY = BUILD / "bin" / "earviz-replay"
PLUGIN = BUILD / "lib" / "earviz.so"
SANITIZED = bool(os.environ.get("EARVIZ_SANITIZE"))

# A sanitizer's report must not pass for the program's own exit status 1.
SANITIZER_STATUS = 99


def environment(**changes):
    """An environment that no EAR, Slurm or PostgreSQL setting of the machine reaches. None removes a name."""
    env = {
        "PATH": ":".join(place for place in os.get_exec_path() if not shutil.which("eacct", path=place)),
        "TZ": "UTC",
        "LC_ALL": "C.UTF-8",
        "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
        "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
        "LSAN_OPTIONS": f"suppressions={ROOT / 'tests/support/leaks.txt'}:print_suppressions=0",
        **changes,
    }
    return {name: str(value) for name, value in env.items() if value is not None}


def replay(*arguments, status=0, env=None, program=REPLAY, **keywords):
    """Runs earviz-replay and checks its exit status, unless that is None."""
    result = subprocess.run(
        [program, *map(str, arguments)],
        env=environment(**(env or {})),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        **keywords,
    )
    assert result.returncode in ((0, 1, 2) if status is None else (status,)), result.stderr
    return result


def summarise(*arguments, **keywords):
    return json.loads(replay(*arguments, "--format", "summary", "--json", **keywords).stdout)


def eventually(condition, what="the condition holds", seconds=60):
    """The first true result of a function without arguments."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


def read_rows(path):
    """The rows of a `;` separated file with a header, as dictionaries of text."""
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter=";"))


def export(*arguments, base="export", **keywords):
    """The rows that --format csv gives, by kind: loops, apps and events."""
    replay(*arguments, "--format", "csv", "-o", base, **keywords)
    return {kind: read_rows(f"{base}_{kind}.csv") for kind in ("loops", "apps", "events")}


def missing(reason):
    """Skips the test for want of something that scripts/setup installs; in CI that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_program(name):
    """The path of a program that scripts/setup installs."""
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    return found or missing(f"{name} is not installed")


def require_peer(variable, what):
    """The path of an installed copy of another project, named by a variable."""
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {what}")
    return Path(os.environ[variable])


def reference(path=""):
    """A path within the reference data, which is not part of the project."""
    root = Path(os.environ.get("EARVIZ_REFERENCE", ROOT.parent / "shared"))
    if not (root / "ear").is_dir():
        pytest.skip("set EARVIZ_REFERENCE to the folder of reference data", allow_module_level=True)
    return root / path


def replay_unprivileged(*arguments, **keywords):
    """As replay, but bound by the modes of files, which root is only if it gives up the right not to be."""
    command = [REPLAY, *arguments]
    if os.geteuid() == 0:
        command[:0] = [require_program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    return replay(*command[1:], program=command[0], **keywords)
