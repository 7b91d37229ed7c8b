"""Ranges and arrays of jobs, and ids that several jobs had."""

import re
from pathlib import Path

import pytest

from support import evz
from support.csvjob import START, application, loop, write_job
from support.evz import Block, encode, key
from support.programs import replay, summarise

POWER, ARRAY_JOB, ARRAY_TASK = key(10), key(141), key(142)


@pytest.fixture(autouse=True)
def timelines(in_empty_directory):
    """Array 50 has tasks 1 to 4 as jobs 51 to 54, and task 5 as job 50. Job 60 is in no array."""
    Path("runs").mkdir()
    for job, task in {51: 1, 52: 2, 53: 3, 54: 4, 50: 5, 60: None}.items():
        label = {"job": job, "writer": job}
        context = Block([(0, {ARRAY_JOB: 50, ARRAY_TASK: task})], kind=evz.CONTEXT, **label)
        loops = Block(
            [((START + 1000 * job + second) * 1000, {POWER: 100.0}) for second in (10, 20)], **label
        )
        Path(f"runs/p_n1_{job}.evz").write_bytes((encode(context) if task else b"") + encode(loops))


@pytest.mark.parametrize(
    ("named", "jobs"),
    [
        ("50_*", [50, 51, 52, 53, 54]),
        ("50_[2-3]", [52, 53]),
        ("50_[1,4-9%2],60", [50, 51, 54, 60]),
        ("50_[1-5:2].0", [50, 51, 53]),
        ("53-70", [53, 54, 60]),
        ("0-18446744073709551615", [50, 51, 52, 53, 54, 60]),
        ("50", [50]),
    ],
)
def test_several_jobs_are_selected(named, jobs):
    assert [row["job_id"] for row in summarise("runs", "-j", named, "--strict")] == jobs


@pytest.mark.parametrize("named", ["9-3", "1-", "50_[", "50_[]", "50_[1-5:0]", "1-2_3", "50_**", "7,"])
def test_a_wrong_range_is_refused(named):
    assert "is not a job" in replay("runs", "-j", named, status=2).stderr


def test_an_arrays_id_alone_says_how_to_take_all_tasks():
    assert "-j '50_*' takes all" in replay("runs", "-j", 50, "--json").stderr
    assert "50_*" not in replay("runs", "-j", 51, "--json").stderr
    Path("runs/p_n1_50.evz").unlink()
    assert "-j '50_*'" in replay("runs", "-j", 50, status=1).stderr


def test_an_array_is_one_row():
    rows = summarise("runs", "--by", "array")
    assert [(row.get("array_job"), row.get("job_id"), row["jobs"], row["energy_j"]) for row in rows] == [
        (50, None, 5, 10_000),
        (None, 60, 1, 2000),
    ]


def test_several_jobs_need_no_format():
    lines = replay("runs", "-j", "50_[1-2]").stdout.splitlines()
    assert [line.split()[0] for line in lines[:4]] == ["JOB", "50_1", "50_2", "Total"]
    assert list(Path().iterdir()) == [Path("runs")]


def test_a_recycled_id_comes_with_the_options_that_choose_each_job():
    uses = [("ana", 0, 1), ("bo", 10**7, 2), ("cy", 2 * 10**7, 3)]
    runs = [application(at, at + 100, app=app, USERID=user, DC_NODE_POWER_W=9.0) for user, at, app in uses]
    job = write_job("job", [], [*runs, application(0, 100, "n2", job=8, DC_NODE_POWER_W=9.0)])
    for arguments in (["-j", 7, "--format", "report"], ["-j", 8, "--compare", 7]):
        error = replay(job, *arguments, status=2).stderr.split("error:")[1]
        choices = re.findall(r"by (\w+), ([^;\n]+)", error)
        assert [user for user, _ in choices] == ["ana", "bo", "cy"]
    for user, options in choices:
        [row] = summarise(job, "-j", 7, *options.split())
        assert (row["user"], row["energy_j"], "selection" in row) == (user, 900, False)


def test_samples_from_a_wrong_clock_are_warned_of():
    job = write_job("job", [loop(second, DC_NODE_POWER_W=9.0) for second in (10, 20, 30, 40, 86400 - START)])
    assert "left out 1 loop record stamped over a year away" in replay(job, "--json").stderr
