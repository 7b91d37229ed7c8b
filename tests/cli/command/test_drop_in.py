"""The command lines of ear-job-visualizer's README, run under that name."""

import json
import shlex
from pathlib import Path

import pytest
from tests.support import eacct
from tests.support.csvjob import application, loop, write_job, write_rows
from tests.support.programs import BUILD, replay
from tests.support.prv import Trace

TRACE = (".prv", ".pcf", ".row")
COLUMNS = {
    "IO_MBS": 1.0,
    "GFLOPS": 2.0,
    "PERC_MPI": 3.0,
    "GPU0_POWER_W": 100.0,
    "GPU0_UTIL_PERC": 50,
    "FAN0": 9,
}
FILES = "--loops-file in/job_loops.csv --apps-file in/job_apps.csv"
DIRECTORIES = "--loops-file loops_dir --apps_file apps_dir"


@pytest.fixture(autouse=True)
def job():
    loops = {node: [loop(t, node, **COLUMNS) for t in (10, 20, 30)] for node in ("n1", "n2")}
    for node, rows in loops.items():
        write_rows(f"loops_dir/ear_{node}_loops.csv", rows)
        write_rows(f"apps_dir/ear_{node}_apps.csv", [application(0, 35, node)])
    write_job("in", loops["n1"], [application(0, 35)])


def visualizer(line, **keywords):
    return replay(*shlex.split(line), program=BUILD / "bin/ear-job-visualizer", **keywords)


def written(line, **keywords):
    """The files that a command line makes, without the views beside a trace."""
    before = set(Path().rglob("*"))
    visualizer(line, **keywords)
    new = set(Path().rglob("*")) - before
    return {str(p) for p in new if p.is_file() and p.suffix != ".cfg" and "stand-in" not in p.parts}


def with_eacct():
    return eacct.stand_in(
        {"-r": Path("in/job_loops.csv").read_text(), "-l": Path("in/job_apps.csv").read_text()}
    )


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (
            f"--format runtime --job-id 7 --step-id 0 {FILES} -m gpu_util gpu_power -o 7.0.png",
            {"runtime_gpu_util-7.0.png", "runtime_gpu_power-7.0.png"},
        ),
        (f"--format runtime --job-id 7 {DIRECTORIES} --step-id 0 -m gflops", {"runtime_gflops.png"}),
        (
            f"--format runtime -j 7 -s 0 {FILES} -m gflops --manual-range -t T -o x.pdf",
            {"runtime_gflops-x.pdf"},
        ),
        (f"--form runtime --job 7 --step 0 {FILES} --metr gflops -r -o x", {"runtime_gflops-x.png"}),
        (f"--format runtime -j 7 -s 0 {FILES} -m gflops -o in", {"in/runtime_gflops.png"}),
        (f"--format ear2prv --job-id 7 {DIRECTORIES}", {"loops_dir" + e for e in TRACE}),
        (f"--format ear2prv -j 7 {FILES}", {"in/job_loops" + e for e in TRACE}),
        (f"--format ear2prv -j 7 -s 0 {FILES} -o x", {"x" + e for e in TRACE}),
    ],
)
def test_command_line_with_files_gives_the_usual_names(line, names):
    assert written(line) == names


@pytest.mark.parametrize(
    ("line", "names"),
    [
        (
            "--format runtime --job-id 7 --step-id 0 -m io_mbs gflops perc_mpi",
            {"runtime_io_mbs.png", "runtime_gflops.png", "runtime_perc_mpi.png"},
        ),
        ("--format ear2prv --job-id 7", {"tmp_7_loops" + e for e in TRACE}),
        (
            "--format ear2prv --job-id 7 --step-id 0 --keep-csv",
            {"tmp_7_0_apps.csv", *("tmp_7_0_loops" + e for e in (*TRACE, ".csv"))},
        ),
    ],
)
def test_command_line_without_files_asks_eacct_and_gives_the_usual_names(line, names):
    assert written(line, env=with_eacct()) == names


def test_printed_configuration_lists_the_same_metrics():
    Path("my_config.json").write_text(visualizer("--print-config").stdout)
    own = visualizer("--avail-metrics -c my_config.json").stdout.splitlines()
    assert own[1:] == visualizer("--avail-metrics").stdout.splitlines()[1:]
    assert own[1].startswith("Available Node metrics: ")


def test_traces_have_one_event_to_a_line():
    visualizer(f"--format ear2prv -j 7 {FILES} -o x")
    assert {line.count(":") for line in Trace("x.prv").lines if line.startswith("2:")} == {7}


def test_flat_configuration_can_draw_a_column_that_earviz_does_not_know():
    Path("flat.json").write_text(json.dumps({"metrics": {"fan": {"column_name": "FAN0", "range": [0, 10]}}}))
    assert written(f"--format runtime -j 7 -s 0 {FILES} -c flat.json -r -m fan") == {"runtime_fan.png"}


def test_no_arguments_are_a_usage_error():
    assert "ear-job-visualizer" in visualizer("", status=2).stderr


def analytics(line):
    return replay(*shlex.split(line), program=BUILD / "bin/ear-job-analytics")


def test_the_earlier_name_finds_the_applications_beside_its_input():
    visualizer(f"--format ear2prv -j 7 {FILES} -o expected")
    Path("in/job_loops.csv").rename("in/loops.csv")
    Path("in/job_apps.csv").rename("in/out_jobs.loops.csv")
    analytics("--format ear2prv -j 7 --input in/loops.csv")
    assert Path("in/loops.prv").read_text() == Path("expected.prv").read_text()


@pytest.mark.parametrize("jobs", [None, "id;step_id;START_MPI_TIME\n7;0;1\n"])
def test_the_earlier_name_does_without_applications(jobs):
    if jobs:
        Path("in/out_jobs.job_loops.csv").write_text(jobs)
    analytics(
        "--format runtime -j 7 -s 0 --input-file in/job_loops.csv -l --relative-range -o a.png -m gflops"
    )
    assert Path("runtime_gflops-a.png").exists()
