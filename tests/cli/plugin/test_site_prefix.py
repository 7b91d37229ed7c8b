"""EARVIZ_SITE_PREFIX, with users who have no rights over each other."""

import json
import time

import pytest

from support.users import ALICE, BOB, STAFF, mode_of

MONTH = time.strftime("%Y-%m", time.gmtime())


@pytest.mark.parametrize(
    ("pattern", "place"),
    [
        ("%u/%Y-%m/", "{user}/" + MONTH + "/earviz"),
        ("new/%Y-%m/%u/", f"new/{MONTH}/" + "{user}/earviz"),
        ("new//%Y-%m/", f"new/{MONTH}/earviz"),
        ("[100%%]/%u-%Y", "[100%]/{user}-" + MONTH[:4]),
    ],
)
@pytest.mark.parametrize("umask", [0, 0o077])
def test_the_second_user_records_too_and_neither_sees_the_other(users, pattern, place, umask):
    users.pattern = pattern
    for job, user in enumerate((ALICE, BOB), 1):
        assert users.record(user, job, umask=umask) == ""
        assert mode_of(users.top / f"{place.format(user=user.name)}_cn01_{job}.evz") == 0o600
    for job, user in enumerate((ALICE, BOB), 1):
        result = users.replay(user, "--json", "--strict")
        assert [row["job_id"] for row in json.loads(result.stdout)] == [job]
    (of_alice,) = users.top.rglob("*_1.evz")
    assert users.run(BOB, "cat", of_alice, status=1).stdout == ""


def test_a_job_is_found_across_months(users):
    users.record(ALICE, 1, "--step", 0)
    (users.top / "alice" / MONTH).rename(users.top / "alice/2001-12")
    users.record(ALICE, 1, "--step", 1)
    assert [row["step_id"] for row in json.loads(users.replay(ALICE, "-j", 1, "--json").stdout)] == [0, 1]


@pytest.mark.parametrize("link", [False, True])
def test_a_place_that_is_another_users_is_neither_written_nor_read(users, link):
    users.record(BOB, 1, env={"EARVIZ_PREFIX": f"{users.top}/open/{MONTH}/"})
    users.run(BOB, "chmod", "-R", "a+rwX", users.top / "open")
    users.run(BOB, *(["ln", "-s"] if link else ["mv"]), users.top / "open", users.top / "alice")
    assert "belongs to another user" in users.record(ALICE, 2)
    assert not list(users.top.rglob("*_2.*"))
    assert "belongs to another user" in users.replay(ALICE, "-j", 1, status=1).stderr
    assert "FAIL  destination  cannot use" in users.replay(ALICE, "--doctor", status=1).stdout


def test_in_a_directory_of_all_users_anothers_file_is_neither_written_nor_read(users):
    users.pattern = ""
    users.record(BOB, 1)
    (planted,) = users.top.iterdir()
    planted.chmod(0o666)
    before = planted.read_bytes()
    users.record(ALICE, 1, "--step", 5)
    assert planted.read_bytes() == before
    assert [row["step_id"] for row in json.loads(users.replay(ALICE, "-j", 1, "--json").stdout)] == [5]


def test_a_set_group_id_directory_of_roots_lets_its_group_read(users):
    users.run(None, "install", "-d", "-m3777", f"-g{STAFF.uid}", users.top)
    users.record(ALICE, 1)
    assert len(json.loads(users.replay(STAFF, users.top, "--json", "--strict").stdout)) == 1
    users.replay(BOB, users.top, "--json", status=1)


def test_a_user_can_opt_out_or_name_a_prefix(users):
    users.record(ALICE, 1, env={"EARVIZ_OPT_OUT": 1})
    assert not list(users.top.iterdir())
    assert (
        "EARVIZ_OPT_OUT is set" in users.replay(ALICE, "--doctor", env={"EARVIZ_OPT_OUT": 1}, status=1).stdout
    )
    users.record(ALICE, 2, env={"EARVIZ_PREFIX": users.top / "own"})
    assert [path.name for path in users.top.iterdir()] == ["own_cn01_2.evz"]


def test_a_relative_pattern_is_refused(users):
    assert "must be an absolute path" in users.record(ALICE, 1, env={"EARVIZ_SITE_PREFIX": "here/%u/"})


def test_timelines_that_root_tidies_up_stay_their_owners(users):
    users.record(ALICE, 1, "--end", "sigkill")
    (month,) = users.top.glob("alice/*")
    users.replay(None, month, "--format", "stream", "-o", month)
    (file,) = month.iterdir()
    assert (file.stat().st_uid, file.stat().st_gid, mode_of(file)) == (ALICE.uid, ALICE.uid, 0o600)
