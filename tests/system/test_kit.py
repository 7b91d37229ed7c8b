"""The scripts of the site kit, with real users and a stand-in for Slurm's epilog."""

import csv
import json
import os
import time

from support.users import ALICE, BOB, mode_of


def end_job(users, job, work, *arguments, **changes):
    env = {"SLURM_JOB_ID": job, "SLURM_JOB_UID": ALICE.uid, "SLURM_JOB_GID": ALICE.uid}
    env |= {"SLURM_JOB_WORK_DIR": work, "SLURM_NODELIST": "cn[07-09,12],gn01", "SLURMD_NODENAME": "cn07"}
    env |= {"EARVIZ_SITE_PREFIX": None, **changes}
    return users.run(None, users.bin / "earviz-job-end", users.prefix, *arguments, env=env)


def results(users):
    return sorted(str(path.relative_to(users.top)) for path in users.top.rglob("*earviz-*"))


def test_the_first_node_leaves_the_results_with_the_jobs_owner(users):
    users.record(ALICE, 1)
    end_job(users, 1, users.top, SLURMD_NODENAME="cn08")
    end_job(users, 2, users.top)
    assert results(users) == []
    end_job(users, 1, users.top)
    assert results(users) == ["earviz-1.html", "earviz-1.txt"]
    assert {(path.stat().st_uid, mode_of(path)) for path in users.top.glob("earviz-*")} == {
        (ALICE.uid, 0o600)
    }
    assert (
        (users.top / "earviz-1.txt").read_text().startswith(users.replay(ALICE, "--format", "summary").stdout)
    )


def test_where_the_owner_cannot_write_the_results_go_beside_the_timelines(users):
    users.record(ALICE, 1)
    end_job(users, 1, users.root / "empty")
    assert not list((users.root / "empty").iterdir())
    assert len(list(users.top.glob("alice/*/earviz-1.*"))) == 2


def test_a_users_name_is_no_pattern(users):
    """Such names come from Active Directory."""
    (users.root / "passwd").write_text(f"LAB\\alice:x:{ALICE.uid}:{ALICE.uid}::/:/bin/sh\n")
    users.record(ALICE, 1)
    end_job(users, 1, users.top)
    assert results(users) == ["earviz-1.html", "earviz-1.txt"]


def test_a_replay_that_hangs_or_fails_is_no_failure_of_the_epilog(users):
    users.record(ALICE, 1)
    for body in ("sleep 1000", "kill -SEGV $$"):
        (users.bin / "earviz-replay").write_text(f"#!/bin/sh\n{body}\n")
        assert end_job(users, 1, users.top, 1).stderr == ""
        assert not list(users.top.glob("earviz-*"))
    assert "usage" in end_job(users, 1, users.top, "soon").stdout


def test_the_reason_for_a_missing_summary_is_left_in_its_place(users):
    users.record(ALICE, 1)
    end_job(users, 1, users.top, EARVIZ_SITE_CONFIG=users.root / "lost.json")
    assert results(users) == ["earviz-1.txt"]
    assert "lost.json: No such file" in (users.top / "earviz-1.txt").read_text()


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def retire(users, *options, status=0):
    places = sorted(users.top.iterdir())
    return users.run(
        None, users.bin / "earviz-retire", *options, 30, users.root / "rows", *places, status=status
    )


def kept_steps(users):
    return [row for path in sorted(users.root.glob("rows/steps/*")) for row in json.loads(path.read_text())]


def test_retiring_keeps_the_rows_of_old_jobs_and_all_files_of_a_job_with_a_recent_one(users):
    users.record(ALICE, 1, "--end", "sigkill")
    users.record(ALICE, 2, "--nodes", 2, "--start", 1_700_000_000)
    users.record(BOB, 3, "--start", 1_710_000_000)
    age([path for path in users.top.rglob("*.evz") if "cn02" not in path.name], 31)
    before = {
        row["job_id"]: row["energy_j"] for row in json.loads(users.replay(None, users.top, "--json").stdout)
    }
    files = sorted(users.top.rglob("*.evz"))
    retire(users, "--dry-run")
    assert sorted(users.top.rglob("*.evz")) == files
    retire(users)
    retire(users)
    assert sorted(path.name for path in users.top.rglob("*.evz")) == [
        "earviz_cn01_2.evz",
        "earviz_cn02_2.evz",
    ]
    assert [(row["job_id"], row["energy_j"]) for row in kept_steps(users)] == [(1, before[1]), (3, before[3])]
    jobs = [
        row
        for path in sorted(users.root.glob("rows/jobs/*"))
        for row in csv.DictReader(path.read_text().splitlines())
    ]
    assert [row["job_id"] for row in jobs] == ["1", "3"]


def test_a_damaged_job_is_left_whole_and_does_not_hold_up_the_others(users):
    users.record(ALICE, 1, "--nodes", 2)
    users.record(ALICE, 21)
    users.record(BOB, 3)
    spared = sorted(users.top.rglob("*_1.evz"))
    spared[0].write_bytes(spared[0].read_bytes()[:-9])
    age(users.top.rglob("*.evz"), 31)
    assert "alice: job 1 is left as it is" in retire(users, status=1).stderr
    assert sorted(users.top.rglob("*.evz")) == spared
    assert [row["job_id"] for row in kept_steps(users)] == [21, 3]


def test_nothing_is_deleted_if_the_rows_cannot_be_kept(users):
    users.record(ALICE, 1)
    age(users.top.rglob("*.evz"), 31)
    (users.root / "rows").mkdir()
    (users.root / "rows/jobs").symlink_to("/proc")
    assert "alice was not retired" in retire(users, status=1).stderr
    assert len(list(users.top.rglob("*.evz"))) == 1
    assert kept_steps(users) == []


def test_marks_and_empty_timelines_go_without_rows(users):
    """A program without EARL leaves the former, and a full quota the latter."""
    users.run(ALICE, "mkdir", users.top / "alice")
    files = [users.top / "alice" / name for name in ("earviz_cn01_1.marks", "earviz_cn01_2.evz")]
    users.run(ALICE, "touch", *files)
    age(files, 31)
    retire(users)
    assert not [*users.top.glob("alice/*"), *users.root.glob("rows/*/*")]


def test_root_does_not_delete_in_users_directories_with_its_own_rights(users):
    users.record(ALICE, 1)
    age(users.top.rglob("*.evz"), 31)
    result = users.run(None, users.bin / "earviz-retire", 30, users.root / "rows", users.top, status=1)
    assert "name each user's directory" in result.stderr
    assert len(list(users.top.rglob("*.evz"))) == 1


def test_the_directory_of_a_user_who_has_left_is_retired(users):
    users.record(ALICE, 1)
    age(users.top.rglob("*.evz"), 31)
    (users.root / "passwd").write_text("root:x:0:0::/:/bin/sh\n")
    retire(users)
    assert [row["job_id"] for row in kept_steps(users)] == [1]
