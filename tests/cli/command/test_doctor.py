"""--doctor."""

import shutil
import subprocess
from pathlib import Path

import pytest

from support.programs import PLUGIN, replay

# A stand-in for libear: the three functions that copy a struct each, and the version.
LIBEAR = """
#include <string.h>
void signature_copy(void *to, void *from) { memcpy(to, from, 1064); }
void copy_loop(void *to, void *from) { memcpy(to, from, LOOP); }
void copy_application(void *to, void *from) { memcpy(to, from, 2576); }
void version_to_str(char *text) { strcpy(text, "6.0"); }
"""


def doctor(status, **changes):
    env = {"EAR_REPORT_ADD": f"csv.so:{PLUGIN}", "EARVIZ_PREFIX": "new/run", "PATH": Path.cwd(), **changes}
    return replay("--doctor", env=env, status=status).stdout


def install_ear(source=LIBEAR, loop_bytes=1376):
    Path("ear/lib").mkdir(parents=True)
    command = ["cc", "-shared", "-fPIC", f"-DLOOP={loop_bytes}", "-xc", "-", "-o", "ear/lib/libear.gen.so"]
    subprocess.run(command, input=source, text=True, check=True)
    return Path("ear").resolve()


def test_a_good_set_up_passes_and_the_check_leaves_nothing_behind():
    report = doctor(0, EAR_INSTALL_PATH=install_ear())
    assert f"ok    plug-in      {PLUGIN}" in report
    assert "new/run_NODE_JOB.evz can be written" in report
    assert "has the known layout v6-gpu" in report
    assert "note  eacct        not on PATH" in report
    assert [path.name for path in Path().iterdir()] == ["ear"]


@pytest.mark.parametrize(
    ("changes", "fault", "remedy"),
    [
        ({"EAR_REPORT_ADD": None}, "does not list earviz.so", "module load eas-tools"),
        ({"EAR_REPORT_ADD": "/none/earviz.so"}, "cannot read /none/earviz.so", "absolute path"),
        ({"EAR_REPORT_ADD": "./earviz.so"}, "is not executable", "chmod 755"),
        (
            {"EAR_REPORT_ADD": "a.so", "SLURM_EAR_REPORT_ADD": PLUGIN},
            "ignores SLURM_EAR_REPORT_ADD",
            "List all",
        ),
        ({"EAR_REPORT_ADD": "a.so:" * 8 + str(PLUGIN)}, "9 plug-ins are listed", "Shorten"),
        ({"EARVIZ_PREFIX": None}, "EARVIZ_PREFIX is not set", "export EARVIZ_PREFIX="),
        ({"EARVIZ_PREFIX": "earviz.so/run"}, "Not a directory", "Choose a prefix"),
        ({"EARVIZ_PREFIX": "/proc/none/"}, "cannot write in /proc:", "Choose a prefix"),
        ({"EARVIZ_LAYOUT": "v9"}, "neither a layout's name", "Unset it"),
    ],
)
def test_each_fault_is_named_with_its_remedy(changes, fault, remedy):
    shutil.copyfile(PLUGIN, "earviz.so")
    lines = doctor(1, **changes).splitlines()
    (at,) = [i for i, line in enumerate(lines) if line.startswith("FAIL")]
    assert fault in lines[at]
    assert remedy in lines[at + 1]


def test_an_unknown_layout_fails_with_the_sizes_measured():
    assert "signature 1064, loop 1400" in doctor(1, EAR_INSTALL_PATH=install_ear(loop_bytes=1400))


def test_a_library_that_dies_when_loaded_does_not_end_the_check():
    ear = install_ear("#include <unistd.h>\n__attribute__((constructor)) void die(void) { _exit(3); }")
    assert "it crashed or hung" in doctor(0, EAR_INSTALL_PATH=ear)


def test_an_unreachable_database_is_a_note_without_its_password():
    report = doctor(0, EARVIZ_DB=f"host={Path.cwd()} password=swordfish")
    assert "note  database" in report
    assert "Correct --db or EARVIZ_DB" in report
    assert "swordfish" not in report
