"""Runs, pauses and users: which records make one job. All jobs are synthetic."""

import pytest

from support.csvjob import START, application
from support.host import Earl, record_job
from support.powered_job import daemon, earl, figures, program, rows_of
from support.programs import summarise


def test_the_wait_of_a_requeued_job_is_not_part_of_it(tmp_path):
    runs = [program(start, start + 600, earl(500), earl(500), app=0) for start in (0, 30_000)]
    (row,) = rows_of(tmp_path, *runs)
    assert figures([row]) == [(500 * 1200, "measured")]
    assert (row["runs"], row["duration_s"], row["power_mean_w"]) == (2, 1200, 500)


def test_a_pause_between_steps_is_part_of_the_job_and_no_requeue(tmp_path):
    steps = [program(start, start + 600, earl(500), earl(500), step=n) for n, start in enumerate((0, 30_000))]
    assert [row.get("runs") for row in rows_of(tmp_path, *steps)] == [None, None]


def test_an_id_that_another_user_got_later_is_another_job(tmp_path):
    later = program(10**6, 10**6 + 100, earl(900), earl(900) | {"USERID": "user2"}, app=2)
    rows = rows_of(tmp_path, program(0, 100, earl(500), earl(500), app=1), later)
    assert [(row["user"], row["energy_j"]) for row in rows] == [("user1", 50_000), ("user2", 90_000)]


@pytest.mark.parametrize("stamp", [110, 4_000_000_000])
def test_a_sample_from_a_wrong_clock_does_not_stretch_the_job(tmp_path, stamp):
    loops, records = program(0, 600, earl(500), earl(500))
    loops[0]["TIMESTAMP"] = stamp
    (row,) = rows_of(tmp_path, (loops, records))
    assert (row["duration_s"], row["energy_j"]) == (600, pytest.approx(500 * 600))


@pytest.mark.parametrize("under_earl", [True, False])
def test_a_recycled_id_on_the_same_node_bills_each_user_for_their_own_job(tmp_path, under_earl):
    parts = []
    for app, (start, user, watts) in enumerate([(0, "user1", 400), (9_000_000, "user2", 700)], 1):
        _, (batch,) = daemon(start, start + 600, watts)
        parts.append(([], [batch | {"USERID": user}]))
        parts += [
            program(start, start + 600, earl(watts), earl(watts) | {"USERID": user}, app=app)
        ] * under_earl
    rows = rows_of(tmp_path, *parts, arguments=("--by", "job"))
    assert [(row["user"], row["energy_j"]) for row in rows] == [("user1", 240_000), ("user2", 420_000)]


def test_a_requeue_whose_batch_step_and_first_step_start_together_has_two_runs(tmp_path):
    parts = [daemon(start, start + 600, 400) for start in (0, 900)]
    parts += [program(start, start + 600, earl(400), earl(400), app=start + 1) for start in (0, 900)]
    (row,) = rows_of(tmp_path, *parts, arguments=("--by", "job"))
    assert (row["duration_s"], row["energy_quality"]) == (1200, "measured")


def test_a_second_run_without_start_times_makes_a_lower_bound(tmp_path):
    runs = [
        application(0, seconds, app=0, **earl(400)) | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0}
        for seconds in (600, 150)
    ]
    assert rows_of(tmp_path, ([], runs))[0]["energy_quality"] == "lower-bound"


@pytest.mark.parametrize("start", [100, 1000])
def test_a_step_whose_user_earl_did_not_find_stays_in_its_job(tmp_path, start):
    nameless = program(start, start + 200, earl(500), earl(500) | {"USERID": "No userid"}, step=1, node="n2")
    (row,) = rows_of(tmp_path, program(0, 300, earl(400), earl(400)), nameless, arguments=("--by", "job"))
    assert row["energy_j"] == pytest.approx(300 * 400 + 200 * 500)


@pytest.mark.parametrize(
    ("env", "user"),
    [
        ({"SLURM_JOB_USER": "owner", "SLURM_CLUSTER_NAME": "cluster"}, "owner"),
        ({"SLURM_JOB_USER": "owner", "SLURM_JOB_CPUS_PER_NODE": "4(x2)"}, "owner"),
        ({"USER": "before-su", "LOGNAME": "user1"}, "user1"),
    ],
)
def test_a_job_has_one_user_though_only_some_nodes_give_earls_name_for_them(env, user):
    record_job(nodes=2, records=30, plant="killed=2", env=env)  # its application record names user1
    rows = summarise("timelines", "--by", "job")
    assert [(row["user"], row["nodes"]) for row in rows] == [(user, 2)]


def test_users_who_have_one_id_at_once_each_pay_for_their_own(tmp_path):
    one = program(0, 300, earl(400), earl(400), job=0)
    other = program(100, 500, earl(500), earl(500) | {"USERID": "user2"}, job=0, node="n2")
    rows = rows_of(tmp_path, one, other, arguments=("--by", "user"))
    assert [row["user"] for row in rows] == ["user2", "user1"]
    assert figures(rows) == [(500 * 400, "measured"), (400 * 300, "measured")]


@pytest.mark.parametrize(
    ("step_start", "quality", "seconds"), [(0, "lower-bound", 5200), (5000, "measured", 400)]
)
def test_the_steps_start_tells_a_long_pause_from_a_requeue(tmp_path, step_start, quality, seconds):
    first = program(0, 200, earl(400), earl(400) | {"JOB_START_TIME": START}, app=1)
    second = program(5000, 5200, earl(400), earl(400) | {"JOB_START_TIME": START + step_start}, app=2)
    (row,) = rows_of(tmp_path, first, second, arguments=("--by", "job"))
    assert (row["energy_quality"], row["duration_s"]) == (quality, seconds)


@pytest.mark.parametrize(("restarts", "seconds"), [(None, 9100), (1, 200)])
def test_a_timeline_tells_a_long_pause_from_a_requeue(restarts, seconds):
    for app, start, count in ((1, START, None), (2, START + 9000, restarts)):
        with Earl(env={"SLURM_JOB_CPUS_PER_NODE": 2, "SLURM_RESTART_COUNT": count}) as host:
            host.init()
            host.lane(step=0, app=app, node="cn01")
            host.application(JOB_EARL_START_TIME=start, JOB_EARL_END_TIME=start + 100, TIME_SEC=100)
    (row,) = summarise("timelines", "--by", "job")
    assert row["duration_s"] == seconds
