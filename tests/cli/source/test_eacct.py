"""Jobs through eacct. A stand-in script plays its part; the conformance tests feed that real eacct output."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import eacct, evz
from support.csvjob import START, application, loop, write_rows
from support.programs import REPLAY, environment, export, replay


def as_text(rows):
    path = write_rows("rows", rows)
    text = path.read_text()
    path.unlink()
    return text


def job_texts(repeats=1):
    loops = [loop(second, DC_NODE_POWER_W=300.0) for second in (10, 20)]
    return {"-r": as_text(loops * repeats), "-l": as_text([application(0, 20, DC_NODE_POWER_W=300.0)])}


def run(*arguments, job=7, **keywords):
    return replay("-j", job, "--format", "csv", "-o", "out/job", *arguments, **keywords)


def test_eacct_writes_to_private_files_that_are_removed():
    stderr = run(env=eacct.stand_in(job_texts())).stderr
    assert "2 loop records from eacct" in stderr
    assert [call[:4] + call[5:] for call in eacct.calls()] == [
        ["-j", "7", option, "-c", "700"] for option in ("-r", "-l", "-x")
    ]
    assert eacct.leftovers() == []
    assert list(Path().glob("tmp_*")) == []


def test_the_whole_job_is_asked_for_as_a_steps_energy_depends_on_the_others():
    run("-s", "batch", env=eacct.stand_in({}), status=1)
    assert eacct.calls()[0][1] == "7"


def test_loops_repeated_for_each_application_count_once():
    assert len(export("-j", 7, env=eacct.stand_in(job_texts(repeats=3)))["loops"]) == 2


def test_keep_leaves_the_files_under_the_incumbents_names():
    texts = job_texts()
    run("-k", "-s", 0, env=eacct.stand_in(texts))
    assert Path("tmp_7_0_loops.csv").read_text() == texts["-r"]
    assert Path("tmp_7_0_apps.csv").read_text() == texts["-l"]
    assert eacct.leftovers() == []


def test_events_are_read_by_eaccts_names():
    lines = [
        "    Event_ID   Timestamp   Event_type   Job_id  Step_id   Value   node_id",
        f"  1  {START + 5}     earl_phase  7  0   3  n1 ",
        "  2  2026-01-01 00:00:06  PERF_PENALTY  7  0  -4  n1 ",
        f"  3  {START + 7}    unknown(42)  7  0   6  n1 ",
        f"  4  {START + 8}  ENERGY_SAVING  7  0  NULL  n1 ",
        f"  5  {START + 9}  ENERGY_SAVING  7  0   1  n",
    ]
    env = eacct.stand_in(job_texts() | {"-x": "\n".join(lines)})
    assert "skipped 2 lines of eacct's that held no event, the first at line 5" in run(env=env).stderr
    events = export("-j", 7, env=env)["events"]
    assert [(float(row["TIMESTAMP"]) - START, row["EVENT_TYPE"], row["EVENT_VALUE"]) for row in events] == [
        (5, "5", "3"),
        (6, "11", "-4"),
        (7, "42", "6"),
    ]


@pytest.mark.parametrize("status", [0, 1])
def test_nothing_found_lists_the_usual_causes(status):
    stderr = run(env=eacct.stand_in({}, nothing=status), status=1).stderr
    for words in (
        "it said: No jobs found.)",
        "only just ended",
        "daemon did not see it",
        "someone else's",
        "still running",
    ):
        assert words in stderr


def test_a_database_that_eacct_cannot_reach_is_not_taken_for_an_empty_one():
    env = eacct.stand_in({}, saying=r"\033[31mError:\033[0m ERROR connecting to the database")
    stderr = run(env=env, status=1).stderr
    assert "failed with status 1: Error: ERROR connecting to the database" in stderr
    assert "usual causes" not in stderr


def test_an_unreadable_ear_conf_is_not_taken_for_an_empty_database():
    stderr = run(env=eacct.stand_in({}, saying="Impossible to read ear.conf"), status=1).stderr
    assert "failed with status 1: Impossible to read ear.conf" in stderr


@pytest.mark.parametrize(
    ("enabled", "causes"),
    [
        ([0, 0], {"ran without EARL", "EAR_LOADER_APPLICATION"}),
        ([0, 1], {"first measurement", "EARL_REPORT_LOOPS=0"}),
        ([], {"ran without EARL", "EAR_LOADER_APPLICATION", "first measurement", "EARL_REPORT_LOOPS=0"}),
    ],
    ids=["ear=off", "EARL in one step", "a release that does not say"],
)
def test_a_job_without_loops_gives_its_totals_and_the_causes_that_its_records_allow(enabled, causes):
    steps = [application(0, 20, step=i, EARL_ENABLED=on) for i, on in enumerate(enabled)]
    env = eacct.stand_in({"-l": as_text(steps or [application(0, 20)])})
    warning = run(env=env).stderr
    assert "eacct has no loops of job 7" in warning
    refusal = replay("-j", 7, "--format", "runtime", env=env, status=1).stderr.split("no loop records")[1]
    every = {"ran without EARL", "EAR_LOADER_APPLICATION", "first measurement", "EARL_REPORT_LOOPS=0"}
    for message in (warning, refusal):
        assert {cause for cause in every if cause in message} == causes


def test_dcgm_columns_among_those_of_each_gpu_are_read_as_metrics():
    """EAR 7's database has these twelve for each GPU. The order is not known, and must not matter."""
    names = [
        "POWER_W",
        "gr_engine_active",
        "sm_active",
        "sm_occupancy",
        "tensor_active",
        "dram_active",
        "fp64_active",
        "fp32_active",
        "fp16_active",
        "pcie_tx_bytes",
        "pcie_rx_bytes",
        "nvlink_tx_bytes",
        "nvlink_rx_bytes",
    ]
    gpus = {f"GPU{gpu}_{name}": 10 * gpu + i + 1 for gpu in range(8) for i, name in enumerate(names)}
    env = eacct.stand_in(job_texts() | {"-l": as_text([application(0, 20, **gpus, NODEMGR_TIME_SEC=21.0)])})
    [row] = export("-j", 7, "--strict", env=env)["apps"]
    assert {name: float(row[name]) for name in gpus} == gpus
    assert float(row["NODEMGR_TIME_SEC"]) == 21
    replay("-j", 7, "--format", "stream", "-o", "out/", env=env)
    blocks = evz.decode(Path("out/earviz_n1_7.evz").read_bytes())
    [(_, stored)] = next(block for block in blocks if block.kind == evz.APPLICATION).records
    assert stored[evz.key(60, 3)] == gpus["GPU3_sm_active"]
    assert all(isinstance(key, int) for key in stored), "none is an extra column"


def test_without_any_source_each_is_accounted_for():
    stderr = run(env={"PATH": "/nonexistent"}, status=1).stderr
    assert "--db and EARVIZ_DB are not set" in stderr
    assert "eacct is not on PATH" in stderr


def test_eacct_serves_when_the_connection_fails():
    stderr = run("--db", f"host={Path.cwd()}", env=eacct.stand_in(job_texts())).stderr
    assert "warning: cannot connect to PostgreSQL" in stderr
    assert "from eacct" in stderr


def test_an_array_task_is_not_mistaken_for_its_array():
    assert "JobIDRaw" in run(job="7_2", env=eacct.stand_in(job_texts()), status=1).stderr
    assert eacct.calls() == []


@pytest.mark.parametrize(
    "ending", ["echo lost the server >&2; exit 1", "echo lost the server; kill -KILL $$"]
)
def test_a_file_that_eacct_did_not_finish_is_not_used(ending):
    stderr = run(env=eacct.stand_in(job_texts(), after=ending), status=1).stderr
    assert "lost the server" in stderr
    assert eacct.leftovers() == []
    assert list(Path().glob("out*")) == []


def test_loops_of_nothing_but_zeros_are_refused():
    env = eacct.stand_in({"-r": as_text([loop(10, DC_NODE_POWER_W=0.0, CPI=0.0, LOOPID=5)])})
    assert "only zeros" in run(env=env, status=1).stderr


def test_an_interrupt_removes_the_files():
    env = eacct.stand_in(job_texts(), after='touch "$here/waiting"; exec sleep 100')
    process = subprocess.Popen(
        [REPLAY, "-j", "7", "--format", "csv"], env=environment(**env), stderr=subprocess.DEVNULL
    )
    while not Path("stand-in/waiting").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert eacct.leftovers() == []
