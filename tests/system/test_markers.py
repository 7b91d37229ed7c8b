"""earviz-mark, the Python file and the C header write the same marks, and never harm a program."""

import getpass
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job
from support.installation import lmod_init
from support.programs import BUILD, ROOT, environment, require_program, summarise

NODE = os.uname().nodename.partition(".")[0]
C = """#include <stdio.h>
#include <earviz_mark.h>
int main(void) { errno = 7; earviz_begin("a, b\\nc"); earviz_end("a, b\\nc"); return errno != 7; }
"""
FORTRAN = "character(20) :: s = 'a, b c'\ncall earviz_begin(s)\ncall earviz_end('a, b c')\nend\n"
PYTHON = "import os, earviz_mark\nos.chdir('/')\nwith earviz_mark.region('a, b\\nc'): pass"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """Built and found as a user would, after loading the module."""
    require_program("gfortran")
    directory = tmp_path_factory.mktemp("markers")
    (directory / "c.c").write_text(C)
    (directory / "f.f90").write_text(FORTRAN)
    (directory / "share/modulefiles").mkdir(parents=True)
    (directory / "share/modulefiles/eas-tools.lua").write_text(
        (ROOT / "modulefiles/eas-tools.lua").read_text()
    )
    for name in ("bin", "lib", "include", "share/earviz"):
        (directory / name).symlink_to(BUILD / name)
    script = f"""source {lmod_init()}; module use share/modulefiles; module load eas-tools; set -e
        cc -std=c99 -Wall -Wextra -Wpedantic -Wconversion -Werror -O2 c.c -o c
        cc -c -x c -DEARVIZ_MARK_FORTRAN "$EARVIZ_MARK_H" -o earviz_mark.o
        gfortran f.f90 earviz_mark.o -o fortran
        command -v earviz-mark; echo "$PYTHONPATH" """
    found = subprocess.check_output(["bash", "-c", script], cwd=directory, env=environment(), text=True)
    shell, python_path = found.split()
    return {
        "c": [directory / "c"],
        "fortran": [directory / "fortran"],
        "python": ["env", f"PYTHONPATH={python_path}", sys.executable, "-SBc", PYTHON],
        "shell": [shell, "run", "a, b\nc", "true"],
    }


@pytest.fixture(params=["c", "fortran", "python", "shell"])
def mark(request, programs):
    def run(preexec_fn=None, **variables):
        env = environment(**{"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, **variables})
        result = subprocess.run(
            programs[request.param], env=env, capture_output=True, timeout=20, preexec_fn=preexec_fn
        )
        assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
        return [str(path) for path in Path().rglob("*") if path.is_file()]

    return run


def test_the_replay_finds_the_marks(mark):
    now = int(time.time()) - START
    loops = [loop(now + second, NODE, DC_NODE_POWER_W=400.0) for second in range(-20, 61, 10)]
    write_job("job", loops, [application(now - 30, now + 60, NODE)])
    mark(EARVIZ_PREFIX="job")
    mark(EARVIZ_PREFIX="job/")
    row = summarise("job", "--by", "region")[0]
    assert (row["region"], row["count"]) == ("a, b c", 2)


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, None),
        ({"EARVIZ_PREFIX": "a/b/run", "EAR_USER_DB_PATHNAME": "no"}, "a/b/run_NODE_7"),
        ({"SLURM_EAR_USER_DB_PATHNAME": "db", "EARVIZ_SITE_PREFIX": "no"}, "db_NODE_7"),
        ({"EARVIZ_SITE_PREFIX": "relative/%u/"}, None),
        ({"PBS_EARVIZ_PREFIX": "p", "SLURM_JOB_ID": None, "PBS_JOBID": "12.server"}, "p_NODE_12"),
    ],
    ids=["none", "own", "ear", "relative-site", "pbs"],
)
def test_the_file_lies_where_the_timeline_does(mark, variables, expected):
    assert mark(**variables) == ([expected.replace("NODE", NODE) + ".marks"] if expected else [])


def test_under_the_sites_prefix_the_users_directory_is_private(mark):
    pattern = f"{Path.cwd()}/%Y-%m/%u/"
    assert mark(EARVIZ_SITE_PREFIX=pattern, EARVIZ_OPT_OUT=1) == []
    file = Path(time.strftime("%Y-%m", time.gmtime()), getpass.getuser(), f"earviz_{NODE}_7.marks")
    assert mark(EARVIZ_SITE_PREFIX=pattern) == [str(file)]
    assert [path.stat().st_mode & 0o7777 for path in (file, *file.parents[:2])] == [0o600, 0o700, 0o1777]
    if os.geteuid() == 0:
        file.unlink()
        os.chown(file.parent, 12345, -1)
        assert mark(EARVIZ_SITE_PREFIX=pattern) == []


def test_what_cannot_be_written_is_dropped_in_silence(mark):
    os.mkfifo(f"pipe_{NODE}_7.marks")
    for prefix in ("pipe", f"pipe_{NODE}_7.marks/below/", "x" * 5000):
        assert mark(EARVIZ_PREFIX=prefix) == []
    files = mark(lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)), EARVIZ_PREFIX="full")
    assert [Path(file).read_text() for file in files] == [""]


DECORATED = """import asyncio
from earviz_mark import begin, region
@region
def plain(x): begin("work"); return x
@region("generator")
def generator(x): begin("work"); yield x
@region("coroutine")
async def coroutine(x): begin("work"); return x
print(plain(1), *generator(2), asyncio.run(coroutine(x=3)), generator.__name__)
"""


def test_a_decorated_function_gives_its_result_and_does_its_work_within_the_region():
    env = environment(PYTHONPATH=ROOT / "markers", EARVIZ_PREFIX="p")
    assert subprocess.check_output([sys.executable, "-SBc", DECORATED], env=env) == b"1 2 3 generator\n"
    lines = next(Path().glob("*.marks")).read_text().splitlines()
    assert [line.rpartition(",")[2] for line in lines] == [
        label for name in ("plain", "generator", "coroutine") for label in (name, "work", name)
    ]


def test_run_passes_on_the_status_and_a_mistake_does_not_end_a_script(programs):
    shell = programs["shell"][0]
    assert subprocess.run([shell, "run", "x", "sh", "-c", "exit 3"], env=environment()).returncode == 3
    mistake = subprocess.run([shell, "begin"], env=environment(), capture_output=True, text=True)
    assert (mistake.returncode, mistake.stderr[:6]) == (0, "Usage:")
