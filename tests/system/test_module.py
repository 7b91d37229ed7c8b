"""`module load eas-tools` under real Lmod and Environment Modules."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.installation import lmod_init, modules_init
from support.programs import PLUGIN, ROOT, environment

SHOW = "/usr/bin/python3 -c 'import json, os; print(json.dumps(dict(os.environ)))'"


@pytest.fixture
def prefix():
    root = Path("a site's tree").resolve()
    for source, place in ((PLUGIN, "lib"), (ROOT / "modulefiles/eas-tools.lua", "share/modulefiles")):
        (root / place).mkdir(parents=True)
        shutil.copy(source, root / place)
    (root / "share/modulefiles-tcl").mkdir()
    shutil.copy(ROOT / "modulefiles/eas-tools.tcl", root / "share/modulefiles-tcl/eas-tools")
    return root


def environments(modules, commands, init=lmod_init, **variables):
    """The variables that are not the module system's own: at the start, and after each command."""
    script = "; ".join([f"set -e; source {init()}", SHOW, *(f"{command}; {SHOW}" for command in commands)])
    env = environment(PATH="/usr/bin:/bin", MODULEPATH=modules, HOME=Path.cwd(), **variables)
    result = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return [
        {
            name: value
            for name, value in json.loads(line).items()
            if name == "PATH" or ("EAR" in name and name[0] != "_")
        }
        for line in result.stdout.splitlines()
    ]


@pytest.mark.parametrize(
    ("before", "loaded"),
    [
        ({}, {"EAR_REPORT_ADD": "{}"}),
        ({"EAR_REPORT_ADD": "a.so:/b.so"}, {"EAR_REPORT_ADD": "a.so:/b.so:{}"}),
        (
            {"SLURM_EAR_REPORT_ADD": "z.so:a.so"},
            {"EAR_REPORT_ADD": "z.so:a.so:{}", "SLURM_EAR_REPORT_ADD": "z.so:a.so:{}"},
        ),
        (
            {"EAR_REPORT_ADD": "a.so", "SLURM_EAR_REPORT_ADD": "b.so"},
            {"EAR_REPORT_ADD": "a.so:{}", "SLURM_EAR_REPORT_ADD": "b.so:{}"},
        ),
    ],
    ids=["alone", "bare", "prefixed", "both"],
)
@pytest.mark.parametrize(("init", "folder"), [(lmod_init, "modulefiles"), (modules_init, "modulefiles-tcl")])
def test_loading_keeps_other_plugins_and_unloading_restores_them(prefix, before, loaded, init, folder):
    commands = ["module load eas-tools", "module load eas-tools", "module unload eas-tools"]
    start, once, twice, end = environments(prefix / "share" / folder, commands, init, **before)
    lists = {name: value for name, value in once.items() if name.endswith("EAR_REPORT_ADD")}
    assert lists == {name: value.format(prefix / "lib/earviz.so") for name, value in loaded.items()}
    assert once["PATH"].split(":")[0] == str(prefix / "bin")
    assert twice == once
    assert end == start


def test_a_plugin_that_is_listed_already_is_not_listed_twice(prefix):
    plugin = str(prefix / "lib/earviz.so")
    _, loaded = environments(prefix / "share/modulefiles", ["module load eas-tools"], EAR_REPORT_ADD=plugin)
    assert loaded["EAR_REPORT_ADD"] == plugin


def test_a_link_in_the_sites_own_tree_finds_the_installation(prefix):
    Path("site/eas-tools").mkdir(parents=True)
    Path("site/eas-tools/1.0.lua").symlink_to(prefix / "share/modulefiles/eas-tools.lua")
    _, loaded = environments(Path("site").resolve(), ["module load eas-tools/1.0"])
    assert loaded["EAR_REPORT_ADD"] == str(prefix / "lib/earviz.so")


def test_a_link_to_the_tcl_module_finds_the_installation(prefix):
    Path("site/eas-tools").mkdir(parents=True)
    Path("site/eas-tools/1.0").symlink_to(prefix / "share/modulefiles-tcl/eas-tools")
    _, loaded = environments(Path("site").resolve(), ["module load eas-tools/1.0"], modules_init)
    assert loaded["EAR_REPORT_ADD"] == str(prefix / "lib/earviz.so")


def test_an_interactive_bash_completes_while_the_module_is_loaded(prefix):
    completions = prefix / "share/bash-completion/completions"
    completions.mkdir(parents=True)
    shutil.copy(ROOT / "scripts/earviz-replay.bash", completions / "earviz-replay")
    show = "complete -p earviz-replay || echo none"
    script = f"source {lmod_init()}; module load eas-tools; {show}; module unload eas-tools; {show}"
    env = environment(PATH="/usr/bin:/bin", MODULEPATH=prefix / "share/modulefiles", HOME=Path.cwd())
    result = subprocess.run(
        ["bash", "--norc", "-ic", script], env=env, capture_output=True, text=True, start_new_session=True
    )
    assert result.stdout.splitlines() == ["complete -o default -F _earviz_replay earviz-replay", "none"]
