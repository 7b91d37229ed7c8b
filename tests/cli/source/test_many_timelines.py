"""Among many timelines, names choose the files that are opened, and content says what they hold."""

import re
from pathlib import Path

import pytest

from support import evz
from support.csvjob import START
from support.evz import Block, encode, key
from support.programs import REPLAY, export, replay, require_program, summarise

POWER, ARRAY_JOB, ARRAY_TASK = key(10), key(141), key(142)
JOBS = range(1, 1101)
ARRAY = 500  # its tasks 1 to 5 are the jobs 501 to 505


def timeline(job, node="n1"):
    place = {ARRAY_JOB: ARRAY, ARRAY_TASK: job - ARRAY} if 0 < job - ARRAY <= 5 else {key(145): 4}
    label = {"job": job, "node": node, "writer": 10 * job + int(node[1:])}
    loops = [((START + 10 * i) * 1000, {POWER: float(job)}) for i in (1, 2)]
    return encode(Block([(START * 1000, place)], kind=evz.CONTEXT, **label)) + encode(Block(loops, **label))


def write(jobs):
    Path("all").mkdir()
    for job in jobs:
        Path(f"all/p_n1_{job}.evz").write_bytes(timeline(job))


def lanes(*arguments):
    return {(int(row["JOBID"]), row["NODENAME"]) for row in export("all", *arguments)["loops"]}


def jobs_opened(*arguments):
    strace = ["-f", "-o", "calls", "-e", "trace=%file", REPLAY, "all", "--format", "summary", *arguments]
    replay(*strace, program=require_program("strace"), env={"ASAN_OPTIONS": "detect_leaks=0"})
    return {int(job) for job in re.findall(r"p_n1_(\d+)\.evz", Path("calls").read_text())}


def test_one_job_a_task_or_a_shard_leaves_other_jobs_files_untouched():
    write(JOBS)
    assert 7 in (opened := jobs_opened("-j", "7")) and len(opened) <= 1 + 16
    assert jobs_opened("-j", "500_4") == {500, 501, 502, 503, 504}
    assert lanes("-j", "500_4") == {(504, "n1")}
    assert lanes("-j", "500_*,7") == {(job, "n1") for job in (7, 501, 502, 503, 504, 505)}
    assert len(jobs_opened("--shard", "1/20")) < len(JOBS) / 10


@pytest.mark.parametrize("name", ["joined.evz", "joined", "run_3.evz"])
def test_a_name_that_states_no_job_is_always_read(name):
    write(JOBS)
    Path("all", name).write_bytes(timeline(7, "n2") + timeline(5000))
    assert lanes("-j", "7") == {(7, "n1"), (7, "n2")}
    rows = [row for shard in "123" for row in summarise("all", "--shard", f"{shard}/3", "--strict")]
    assert sorted(row["job_id"] for row in rows) == [*JOBS, 5000]


@pytest.mark.parametrize("job", ["504", "500_4"])
def test_a_job_under_another_jobs_name_is_found(job):
    write(set(JOBS) - {504})
    Path("all/p_n1_8.evz").write_bytes(timeline(8) + timeline(504))
    assert lanes("-j", job) == {(504, "n1")}


def test_one_false_name_has_all_files_read_and_a_shard_warns_of_it():
    write(JOBS)
    Path("all/p_n1_7.evz").write_bytes(timeline(7) + timeline(9, "n3"))
    Path("all/p_n1_8.evz").write_bytes(timeline(8) + timeline(7, "n2"))
    assert lanes("-j", "7") == {(7, "n1"), (7, "n2")}
    said = "".join(replay("all", "--shard", f"{shard}/2").stderr for shard in "12")
    assert re.search(r"all/p_n1_[78].evz holds another job than its name states", said)


def test_among_few_files_no_name_is_believed():
    write(range(1, 100))
    Path("all/p_n1_8.evz").write_bytes(timeline(8) + timeline(7, "n2"))
    assert lanes("-j", "7") == {(7, "n1"), (7, "n2")}


def test_a_shard_without_a_job_is_empty_and_no_error():
    write(JOBS)
    assert summarise("all", "--shard", "1/1000000") == []
