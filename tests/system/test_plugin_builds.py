"""earviz.so in other builds than the usual one, and the demo."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.host import EFFORT, Earl, numbers_by_app
from support.programs import BUILD, PLUGIN, ROOT, environment, export, require_program


def make(*arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", "-s", "-j2", "-C", ROOT, f"BUILD={Path.cwd() / 'build'}", "SANITIZE=", *arguments]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def needed_libraries(path):
    dynamic = subprocess.check_output([require_program("readelf"), "-d", path], text=True)
    return set(re.findall(r"NEEDED.*\[lib(\w+)\.so", dynamic))


def test_the_plugin_needs_only_the_c_library():
    assert needed_libraries(PLUGIN) <= {"c", "m", "dl"}


def test_the_plugin_builds_without_pkg_config_and_with_a_shared_zstd():
    make("plugin", "PKG_CONFIG=false", "ZSTD_LIBS=-lzstd", "CFLAGS=-O0")
    plugin = Path("build/lib/earviz.so").resolve()
    assert "zstd" in needed_libraries(plugin)
    with Earl(plugin=plugin) as earl:
        earl.init()
        earl.numbered(300)
    assert numbers_by_app() == {100: list(range(300))}


def test_two_threads_do_not_race(monkeypatch):
    make("host", "SANITIZE=thread")
    monkeypatch.setattr("support.host.HOST", Path("build/tests/earviz-host").resolve())
    # Older ThreadSanitizers do not start where addresses are as random as recent kernels make them.
    wrapper = ["setarch", "-R"]
    if not shutil.which("setarch") or subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("cannot turn off address randomization")
    with Earl(wrapper=wrapper) as earl:
        earl.init()
        earl.threads(3000 * EFFORT)
    assert (earl.stderr, numbers_by_app()) == ("", {100: list(range(3000 * EFFORT))})


def test_the_demo_records_and_replays_and_can_be_run_again():
    for arguments in (["--record-only"], []):
        demo = [ROOT / "scripts/demo", *arguments, "a demo"]
        result = subprocess.run(demo, env=environment(EARVIZ_BUILD=BUILD), capture_output=True, text=True)
        assert result.returncode == 0 and "synthetic" in result.stderr, result.stderr
    assert list(Path("a demo/earviz-1001").glob("*.prv*"))
    for job, policy in (("1001", "monitoring"), ("1002", "min_energy")):
        rows = export("a demo/timelines", "-j", job, "--strict")
        assert len(rows["loops"]) == 16 * (360 + 120)
        assert {(row["JOBNAME"], row["POLICY"]) for row in rows["apps"]} == {("synthetic-solver", policy)}
