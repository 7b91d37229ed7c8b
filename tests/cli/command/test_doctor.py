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
    env = {"EAR_REPORT_ADD": f"csv.so:{PLUGIN}", "EARVIZ_PREFIX": "new/run", "PATH": Path.cwd()}
    env |= {"SLURM_CONF": "slurm/slurm.conf", **changes}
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
        ({"EAR_REPORT_ADD": "", "SLURM_EAR_REPORT_ADD": PLUGIN}, "ignores SLURM_EAR_REPORT_ADD", "List all"),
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


def site(text):
    Path("etc/ear").mkdir(parents=True)
    Path("etc/ear/ear.conf").write_text(text)
    return {"EAR_ETC": Path("etc").resolve(), "EAR_REPORT_ADD": None}


@pytest.mark.parametrize(
    "text",
    [
        f"DBIp=x\nEARLReportPlugins=eard.so:{PLUGIN}\n",
        f"\ufeffearlreportplugins = {PLUGIN} # ours\r\n#EARLReportPlugins=eard.so\r\n",
        "EARLReportPlugins=eard.so\ninclude=more.conf\n",
    ],
)
def test_a_plug_in_that_only_the_site_lists_passes(text):
    Path("more.conf").write_text(f"EARLReportPlugins={PLUGIN}\ninclude=more.conf\n")
    assert f"ok    plug-in      {PLUGIN}, from EARLReportPlugins" in doctor(0, **site(text))


def test_a_bare_name_is_looked_for_among_ears_plug_ins_first():
    reports = install_ear() / "lib/plugins/reports"
    reports.mkdir(parents=True)
    shutil.copy(PLUGIN, reports)
    Path("earviz.so").touch()
    report = doctor(0, EAR_INSTALL_PATH=reports.parents[2], **site("EARLReportPlugins=earviz.so\n"))
    assert f"ok    plug-in      {reports}/earviz.so" in report


def test_a_plug_in_in_neither_list_fails():
    env = site(f"EARLReportPlugins=eard.so\nEARDReportPlugins={PLUGIN}\n")
    assert "does not list earviz.so, nor does the site's EARLReportPlugins" in doctor(1, **env)


def test_a_site_list_that_cannot_be_read_leaves_the_question_open():
    Path("etc/ear/ear.conf").mkdir(parents=True)  # root could read a file of any mode
    report = doctor(0, EAR_ETC="etc", EAR_REPORT_ADD=None)
    assert "warn  plug-in      EAR_REPORT_ADD does not list earviz.so, and the site's list" in report
    assert "Nothing here stops recording" not in report


def test_both_lists_count_together():
    env = site(f"EARLReportPlugins={'a.so:' * 7}{PLUGIN}\n") | {"EAR_REPORT_ADD": PLUGIN}
    report = doctor(1, **env)
    assert "it is listed 2 times" in report
    assert "9 plug-ins are listed" in report


def activation(**changes):
    """The lines of that topic, with EAR_LOADER_APPLICATION=solver unless it is changed."""
    lines = doctor(0, **{"EAR_LOADER_APPLICATION": "solver", **changes}).splitlines()
    return [" ".join(line.split()) for line in lines if line[6:].startswith("activation")]


@pytest.mark.parametrize(
    ("changes", "line"),
    [
        ({"EAR_LOADER_APPLICATION": None}, "note activation EARL starts by itself only in MPI"),
        ({"EAR_LOADER_APPLICATION": "bash"}, "warn activation EAR_LOADER_APPLICATION is bash, but"),
        ({"SLURM_COMP_LIBRARY": "0"}, "warn activation this job has --ear=off"),
        ({"SLURM_EXPORT_ENV": "NONE"}, "warn activation with SLURM_EXPORT_ENV=NONE, srun does not pass on"),
        ({"SBATCH_EXPORT": "NONE"}, "warn activation with SBATCH_EXPORT=NONE, sbatch does not pass on"),
        ({"EARL_REPORT_LOOPS": "0"}, "note activation EARL_REPORT_LOOPS=0 keeps loops out of EAR's database"),
        ({"PBS_JOBID": "12.server"}, "note activation this job is not Slurm's"),
        ({"PBS_JOBID": "12[3].server"}, "note activation erun cuts PBS_JOBID"),
    ],
)
def test_what_keeps_earl_from_a_job_is_named(changes, line):
    assert any(shown.startswith(line) for shown in activation(**changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"SLURM_COMP_LIBRARY": "1", "EARL_REPORT_LOOPS": "1"},
        {"SLURM_EXPORT_ENV": "ALL,X=1"},
        {"SLURM_EXPORT_ENV": "NONE", "SRUN_EXPORT_ENV": "ALL"},
        {"SLURM_EXPORT_ENV": "EAR_REPORT_ADD,EARVIZ_PREFIX=x/,EAR_LOADER_APPLICATION"},
        {"SLURM_JOB_ID": "12", "PBS_JOBID": "12", "SBATCH_EXPORT": "NONE"},
    ],
)
def test_settings_that_let_earl_run_are_not_remarked_on(changes):
    assert activation(**changes) == ["ok activation EAR_LOADER_APPLICATION also starts EARL in solver"]


@pytest.mark.parametrize(
    ("setting", "line"),
    [
        ("default=on", "ok activation slurm/d/ear.conf has default=on"),
        ("default=off # not default=on", "note activation slurm/d/ear.conf does not have default=on"),
    ],
)
def test_the_sites_default_is_read_from_slurms_files(setting, line):
    Path("slurm/d").mkdir(parents=True)
    Path("slurm/slurm.conf").write_text("ClusterName=x\nplugstackconfig = stack\n")
    Path("slurm/stack").write_text("#optional earplug.so default=on\n\ninclude stack\ninclude d/*.conf\n")
    Path("slurm/d/ear.conf").write_text(f"optional\t/opt/ear/lib/earplug.so\tprefix=/opt/ear {setting}\r\n")
    assert activation()[0].startswith(line)
    assert len(activation(SLURM_COMP_LIBRARY="1")) == 1


def test_an_unknown_layout_fails_with_the_sizes_measured():
    assert "signature 1064, loop 1400" in doctor(1, EAR_INSTALL_PATH=install_ear(loop_bytes=1400))


def test_a_forced_layout_that_the_plug_in_would_refuse_fails():
    ear = install_ear()
    assert "Unset it: this EAR is recognised as v6-gpu" in doctor(
        1, EAR_INSTALL_PATH=ear, EARVIZ_LAYOUT="v7-gpu"
    )
    assert "Nothing here stops recording" in doctor(0, EAR_INSTALL_PATH=ear, EARVIZ_LAYOUT="v6-gpu")


def test_a_library_that_dies_when_loaded_does_not_end_the_check():
    ear = install_ear("#include <unistd.h>\n__attribute__((constructor)) void die(void) { _exit(3); }")
    assert "it crashed or hung" in doctor(0, EAR_INSTALL_PATH=ear)


def test_an_unreachable_database_is_a_note_without_its_password():
    report = doctor(0, EARVIZ_DB=f"host={Path.cwd()} password=swordfish")
    assert "note  database" in report
    assert "Correct --db or EARVIZ_DB" in report
    assert "swordfish" not in report
