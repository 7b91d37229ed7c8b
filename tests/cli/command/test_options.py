"""The command line: selection, usage errors and how files are written."""

import os
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest

from support.csvjob import BATCH, START, application, loop, write_job
from support.programs import REPLAY, environment, export, replay


@pytest.fixture
def job():
    """Job 7: a batch script from 0 s, step 0 on three nodes from 20 s, step 1 with two applications."""
    lanes = [
        (BATCH, 1, "cn01", 0),
        *[(0, 2, f"cn0{n}", 20) for n in (1, 2, 3)],
        (1, 3, "cn01", 200),
        (1, 4, "cn01", 200),
    ]
    loops = [
        loop(start + t, node, 7, step, app, CPI=1.0)
        for step, app, node, start in lanes
        for t in range(10, 101, 10)
    ]
    apps = [application(start, start + 100, node, 7, step, app) for step, app, node, start in lanes]
    return write_job("in", loops, apps)


def selected(column, *arguments):
    return sorted({row[column] for row in export(*arguments)["loops"]})


@pytest.mark.parametrize(
    ("arguments", "column", "expected"),
    [
        (["-j", "7.1"], "STEPID", ["1"]),
        (["-j7", "-s", "batch"], "STEPID", [str(BATCH)]),
        (["-j", "7.0,7.batch"], "STEPID", ["0", str(BATCH)]),
        (["--nodes", "cn[02-09]"], "NODENAME", ["cn02", "cn03"]),
        (["--nodes", "cn03.example.org"], "NODENAME", ["cn03"]),
        (["--app-id", "4"], "APPID", ["4"]),
        (["-s", "0", "--from", "1m", "--to", "0:01:20"], "TIMESTAMP", [str(START + 70), str(START + 80)]),
        (["--from", "2026-01-01T00:04:50Z"], "TIMESTAMP", [str(START + 300)]),
    ],
)
def test_selection(job, arguments, column, expected):
    assert selected(column, job, *arguments) == expected


def test_nodes_that_are_asked_for_in_vain_are_named(job):
    def said(nodes):
        return replay(job, "--nodes", nodes, "--format", "csv", "-o", "x").stderr

    assert "--nodes names cn[04-05],cnO1, but none" in said("cn[02-05],cnO1")
    assert "--nodes" not in said("cn01,cn03.example.org")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-j", "8"], "no records of job 8; found job 7 (steps 0, 1, batch)"),
        (["-j", "7.5"], "no records of job 7.5; found job 7 (steps 0, 1, batch)"),
        (["--nodes", "gpu1"], "found cn[01-03]"),
        (["--app-id", "9"], "found application ids 2, 3, 4, 1"),
        (["--from", "1h"], "the job ran for 5 min from 2026-01-01 00:00:00"),
    ],
)
def test_an_empty_selection_says_what_there_is(job, arguments, message):
    assert message in replay(job, *arguments, "--format", "csv", "-o", "x", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--fromat", "csv"], "did you mean --format?"),
        (["--min", "2"], "--min could be --min-nodes or --min-samples or --min-cluster-size"),
        (["-x"], "there is no option -x"),
        (["-j"], "--job-id needs a value"),
        (["-j", "12a"], "'12a' is not a job"),
        (["-j", "7.0", "-s", "1"], "name different steps"),
        (["--format", "png"], "choose from summary runtime"),
        (["--format", "csv", "--print-config"], "choose either --format csv or --print-config"),
        (["--from", "10m", "--to", "5m"], "--from must be earlier"),
        (["--threads", "0"], "from 1 to 64"),
        (["--nodes", "cn[1-"], "'[' has no ']'"),
        (["--start-time", "2026-01-01"], "go together"),
        (["--shard", "5/4"], "is not a shard"),
        (["-j", "\033[2J"], "'?[2J' is not a job"),
    ],
)
def test_usage_errors_exit_with_2_and_name_the_cause(arguments, message):
    result = replay(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_the_incumbents_abbreviations_keep_their_meaning(job):
    replay(
        "--f",
        "csv",
        "--j",
        "7",
        "--s",
        "1",
        "--lo",
        job / "job_loops.csv",
        "--app",
        job / "job_apps.csv",
        "--o",
        "x",
    )
    assert len(Path("x_apps.csv").read_text().splitlines()) == 3


def test_an_option_without_effect_is_pointed_out(job):
    assert "--prv-classic has no effect" in replay(job, "--format", "csv", "-o", "x", "--prv-classic").stderr


@pytest.mark.parametrize("word", ["-h", "--h", "--he", "--hel", "--help"])
def test_help_fits_a_screen_with_the_prompt_and_names_the_full_list(word):
    lines = replay(word).stdout.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    assert "--help-all" in lines[-1]


def test_the_full_list_has_every_option_that_the_help_names():
    full = replay("--help-all", "--no-such-option").stdout
    assert max(map(len, full.splitlines())) <= 100
    named = set(re.findall(r"--[a-z0-9-]+", replay("--help").stdout))
    assert {"--by", "--doctor"} <= named <= set(re.findall(r"^  .{4}(--[a-z0-9-]+)", full, re.MULTILINE))


def test_the_version_is_a_number():
    assert re.fullmatch(r"earviz-replay \d+\.\d+\.\d+\n", replay("--version").stdout)


def test_a_missing_path_is_named():
    assert "cannot read nowhere: No such file" in replay("nowhere", "--format", "csv", status=1).stderr


def test_a_job_id_without_its_option_is_pointed_out():
    assert "a job's id goes after -j" in replay("1234.0", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ("--format summary", "summary.txt"),
        ("--json", "summary.json"),
        ("--json --shard 2/3", "summary-2-of-3.json"),
        ("-j 7.0 --compare 7.1 --format summary", "earviz-7-vs-7.png"),
        ("--format runtime -m cpi", "runtime_cpi.png"),
        ("--format ear2prv", "earviz-7.prv"),
        ("--format report", "earviz-7.html"),
        ("--format csv", "earviz-7_loops.csv"),
        ("--format stream", "earviz_cn01_7.evz"),
    ],
)
def test_every_format_writes_into_a_directory_under_its_usual_name(job, arguments, name):
    Path("old.csv").mkdir()
    for directory in ("old.csv", "new/"):
        replay(job, *arguments.split(), "-o", directory)
        assert Path(directory, name).stat().st_size > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o x.pdf", "--format runtime writes .pdf"),
        ("--format summary -o x.html", "--format report writes .html"),
        ("--format runtime -o x.PRV", "--format ear2prv writes .prv"),
        ("--format ear2prv -o x.png", "--format runtime writes .png"),
        ("--format report -o x.pdf", "a report is .html"),
        ("--format fleet -o x.csv", "a fleet is .html or .json"),
        ("--format csv -o x.json", "--format summary writes .json"),
        ("--format stream -o x.csv", "--format csv writes .csv"),
        *[
            (f"{chosen} -o -", "cannot go to standard output")
            for chosen in ("", "--format csv", "--format stream", "--format ear2prv")
        ],
    ],
)
def test_a_name_that_would_mislead_is_refused(job, arguments, message):
    assert message in replay(job, *arguments.split(), status=2).stderr
    assert list(Path().iterdir()) == [Path("in")]


def files():
    return {str(path): path.read_bytes() for path in Path("out").rglob("*")}


def test_a_failed_write_leaves_earlier_files_as_they_were(job):
    replay(job, "-s", "1", "--format", "csv", "-o", "out/x")
    before = files()
    result = replay(
        *(job, "--format", "csv", "-o", "out/x"),
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "cannot write out/x_loops.csv: File too large" in result.stderr
    assert files() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_earlier_files_as_they_were(job, ending):
    Path("out").mkdir()
    Path("out/x_loops.csv").write_text("earlier")
    os.mkfifo("out/x_events.csv")  # nobody reads it, so the run stops there with the other files staged
    with subprocess.Popen(
        [REPLAY, job, "--format", "csv", "-o", "out/x"],
        env=environment(),
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(ending, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(Path("out").glob(".*")):
            continue
        process.send_signal(ending)
    assert process.returncode == -ending
    os.unlink("out/x_events.csv")
    assert files() == {"out/x_loops.csv": b"earlier"}


def test_a_replaced_file_keeps_its_mode_and_a_link_to_it_stays_a_link(job):
    Path("kept.csv").touch(mode=0o600)
    Path("x_loops.csv").symlink_to("kept.csv")
    replay(job, "--format", "csv", "-o", "x")
    assert Path("x_loops.csv").is_symlink()
    assert Path("kept.csv").stat().st_mode & 0o777 == 0o600
    assert Path("kept.csv").read_text().startswith("JOBID;")


def test_a_full_standard_output_is_a_failure():
    with open("/dev/full", "w") as full:
        result = subprocess.run(
            [REPLAY, "--print-config"], env=environment(), stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1
    assert b"standard output" in result.stderr
