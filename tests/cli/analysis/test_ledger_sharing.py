"""How a node is divided, on synthetic nodes whose true joules are worked out by hand."""

import pytest

from support.powered_job import earl, figures, program, rows_of


@pytest.mark.parametrize("sockets", [True, False])
def test_programs_in_turn_get_the_whole_node_though_their_share_decays(tmp_path, sockets):
    parts = [
        program(
            100 * n,
            100 * n + 100,
            earl(400, 1 / (n + 1), sockets=sockets),
            earl(400, sockets=sockets),
            app=n + 1,
        )
        for n in range(3)
    ]
    (row,) = rows_of(tmp_path, *parts)
    assert figures([row]) == [(400 * 300, "measured")]
    assert (row["dc_power_min"], row["power_peak_w"]) == pytest.approx((400, 400))


def test_programs_in_turn_without_decay_are_left_alone(tmp_path):
    whole = earl(400, sockets=False)
    (row,) = rows_of(tmp_path, *(program(100 * n, 100 * n + 100, whole, whole, app=n + 1) for n in range(3)))
    assert figures([row]) == [(400 * 300, "measured")]


def test_children_that_ended_do_not_lower_their_parents_energy(tmp_path):
    parent = program(0, 300, lambda second: earl(400, 1 if second <= 100 else 0.5), earl(400, 2 / 3), app=1)
    child = program(100, 200, earl(400, 0.5), earl(400, 0.5), app=2)
    assert figures(rows_of(tmp_path, parent, child)) == [(400 * 300, "measured")]


def test_a_share_that_nothing_in_the_job_explains_stays_a_share(tmp_path):
    half = earl(400, 0.5, cpus=0.5)
    assert figures(rows_of(tmp_path, program(0, 100, half, half))) == [(200 * 100, "share")]


@pytest.mark.parametrize(
    ("evidence", "quality"),
    [({}, "shared-node"), ({"OTHER_JOBS": 0}, "measured"), ({"OTHER_JOBS": 1}, "shared-node")],
)
def test_a_job_on_part_of_the_cpus_is_measured_only_if_it_was_seen_alone(tmp_path, evidence, quality):
    values = earl(400, cpus=0.25) | evidence
    assert figures(rows_of(tmp_path, program(0, 100, values, values))) == [(400 * 100, quality)]


def test_two_users_jobs_divide_the_node_while_both_run(tmp_path):
    long = program(0, 200, earl(600, gpus=[100]), earl(600, gpus=[100]), job=1)
    short = program(100, 200, earl(600, gpus=[100]), earl(600, gpus=[100]) | {"USERID": "user2"}, job=2)
    assert figures(rows_of(tmp_path, long, short)) == [(700 * 150, "share"), (700 * 50, "share")]


def test_jobs_that_each_got_the_whole_node_divide_it_whatever_their_users_are_called(tmp_path):
    rows = rows_of(tmp_path, *(program(0, 100, earl(600), earl(600), job=job) for job in (1, 2)))
    assert figures(rows) == [(300 * 100, "share")] * 2


def test_a_job_chosen_from_a_file_divides_its_node_with_the_others_there(tmp_path):
    jobs = [
        program(0, 200, earl(600), earl(600), job=1),
        program(100, 300, earl(600), earl(600) | {"USERID": "user2"}, job=2),
        program(300, 400, earl(600), earl(600), job=3),
        program(0, 400, earl(600), earl(600), job=4, node="elsewhere"),
    ]
    alone = [rows_of(tmp_path, *jobs, arguments=("-j", job))[0] for job in (1, 2, 3)]
    assert figures(alone) == [(600 * 150, "share"), (600 * 150, "share"), (600 * 100, "measured")]


def test_jobs_that_see_unlike_sets_of_gpus_keep_their_own(tmp_path):
    one, two = earl(600, gpus=[300]), earl(400, gpus=[250, 250]) | {"USERID": "user2"}
    rows = rows_of(tmp_path, program(0, 100, one, one, job=1), program(0, 100, two, two, job=2))
    assert [row["energy_gpu_j"] for row in rows] == pytest.approx([30_000, 50_000])
    assert sum(row["energy_j"] for row in rows) == pytest.approx(900 * 100)


def test_one_users_jobs_keep_earls_shares_and_count_the_gpu_once(tmp_path):
    large, small = earl(600, 0.75, gpus=[100]), earl(600, 0.25, gpus=[100])
    rows = rows_of(tmp_path, program(0, 100, large, large, job=1), program(0, 100, small, small, job=2))
    assert figures(rows) == [(500 * 100, "share"), (200 * 100, "share")]


def test_jobs_that_follow_each_other_within_a_second_did_not_share(tmp_path):
    rows = rows_of(
        tmp_path, program(0, 101, earl(400), earl(400), job=1), program(100, 200, earl(400), earl(400), job=2)
    )
    assert figures(rows) == [(400 * 101, "measured"), (400 * 100, "measured")]


def test_steps_side_by_side_add_up_and_keep_their_figure_when_selected(tmp_path):
    half = earl(600, 0.5, gpus=[200])
    steps = [program(0, 100, half, half, step=step, app=step + 1) for step in (0, 1)]
    assert figures(rows_of(tmp_path, *steps)) == [(400 * 100, "share")] * 2
    assert figures(rows_of(tmp_path, *steps, arguments=("-s", 1))) == [(400 * 100, "share")]


def test_tasks_that_each_see_their_own_gpu_do_not_count_the_others_twice(tmp_path):
    gpus = (600, 100)
    tasks = [earl(400 + sum(gpus) - own, 0.5, gpus=[own]) for own in gpus]
    (row,) = rows_of(tmp_path, *(program(0, 100, task, task, app=n + 1) for n, task in enumerate(tasks)))
    assert (row["energy_j"], row["energy_gpu_j"]) == pytest.approx((1100 * 100, 700 * 100))


def test_a_step_that_began_alone_gets_earls_share_once_another_joins(tmp_path):
    first = program(0, 600, lambda second: earl(400, 1 if second <= 200 else 0.75), earl(400, 0.75))
    second = program(200, 600, earl(400, 0.25), earl(400, 0.25), step=1)
    rows = rows_of(tmp_path, first, second)
    assert [row["energy_j"] for row in rows] == pytest.approx([400 * 200 + 300 * 400, 100 * 400], rel=1e-3)


def test_compared_jobs_divide_the_node_that_they_shared(tmp_path):
    one = program(0, 300, earl(600), earl(600), job=1)
    record = earl(600) | {"USERID": "user2"}
    steps = [program(100 * n + 100, 100 * n + 200, earl(600), record, job=2, step=n) for n in range(2)]
    first = rows_of(tmp_path, one, *steps, arguments=("-j", 1, "--compare", "2.0", "--compare", "2.1"))
    assert figures(row for row in first if "energy_j" in row)[:3] == [
        (600 * 100 + 300 * 200, "share"),
        (300 * 100, "share"),
        (300 * 100, "share"),
    ]
