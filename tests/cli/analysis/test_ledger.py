"""The ledger's rules, each on a synthetic node whose true joules are worked out by hand."""

import pytest

from support.csvjob import START, application, loop, write_job
from support.host import Earl, record_job
from support.programs import summarise

BATCH = 4294967291


def earl(node_w, share=1.0, gpus=(), cpus=None, sockets=True):
    """What EARL reports of a node that draws `node_w` without its GPUs, 40% of it in the packages."""
    columns = {"DC_NODE_POWER_W": node_w * share + sum(gpus), "PCK_POWER_W": 0.4 * node_w * share}
    columns |= {f"GPU{number}_POWER_W": float(watts) for number, watts in enumerate(gpus)}
    if sockets:
        columns["CPU_POWER0"] = 0.4 * node_w
    if cpus:
        columns["DC_JOB_POWER_W"] = node_w * cpus + sum(gpus)
    return columns


def program(start, end, loops, record=None, last=None, **key):
    """A loop every 10 s until `last`, of `loops` or of what that function gives for the second."""
    values = loops if callable(loops) else lambda _: loops
    rows = [loop(second, **key, **values(second)) for second in range(start + 10, (last or end) + 1, 10)]
    return rows, [application(start, end, **key, **record)] if record else []


def daemon(start, end, watts, step=BATCH, **key):
    row = application(0, 0, step=step, app=0, **key) | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0}
    times = {"JOB_START_TIME": START + start, "JOB_END_TIME": START + end, "NODEMGR_TIME_SEC": end - start}
    return [], [row | times | {"NODEMGR_DC_NODE_POWER_W": float(watts)}]


def rows_of(directory, *parts, arguments=()):
    job = write_job(directory, *(sum(rows, []) for rows in zip(*parts, strict=True)))
    return summarise(job, *arguments)


def figures(rows):
    return [(pytest.approx(row["energy_j"]), row["energy_quality"]) for row in rows]


def test_the_record_gives_the_power_after_the_last_loop(tmp_path):
    (row,) = rows_of(tmp_path, program(0, 28, earl(400), earl((20 * 400 + 8 * 1100) / 28)))
    assert figures([row]) == [(20 * 400 + 8 * 1100, "measured")]
    assert row["power_peak_w"] == pytest.approx(1100)


def test_a_records_noise_makes_no_peak_at_the_end_of_a_long_job(tmp_path):
    (row,) = rows_of(tmp_path, program(0, 7205, earl(400), earl(402)))
    assert (row["energy_j"], row["power_peak_w"]) == pytest.approx((400 * 7205, 400))


@pytest.mark.parametrize(
    ("seconds", "share", "record_w", "quality"),
    [
        (38, 0.5, 619, "estimated"),  # as EARL 6.3 reported a steady 600 W
        (38, 0.5, 700, "estimated"),  # a real peak, of which a second's joules may be that rounding
        (38, 0.5, 601, "measured"),
        (98, 0.5, 619, "measured"),  # a second is too little of it to matter
        (38, 1.0, 619, "measured"),  # EARL rounds only where it shares the node out
    ],
)
def test_what_a_record_adds_by_earls_whole_seconds_is_in_doubt(tmp_path, seconds, share, record_w, quality):
    (row,) = rows_of(tmp_path, program(0, seconds, earl(600, share), earl(record_w)))
    assert figures([row]) == [(record_w * seconds, quality)]


def test_the_daemon_settles_what_earls_whole_seconds_left_in_doubt(tmp_path):
    job = program(0, 38, earl(600, 0.5), earl(615)), daemon(0, 38, 600, step=0)
    assert figures(rows_of(tmp_path, *job)) == [(600 * 38, "measured")]


@pytest.mark.parametrize("tasks", [2, 4, 16])
def test_a_small_share_beside_gpus_does_not_magnify_a_records_noise_into_a_peak(tmp_path, tasks):
    # As under EARL 6.3: the record's DC power is 1% high, and its GPUs' means take in their idle start.
    loops = earl(500, 1 / tasks, gpus=[250] * 4)
    record = earl(500, 1 / tasks, gpus=[234] * 4) | {"DC_NODE_POWER_W": 1.01 * loops["DC_NODE_POWER_W"]}
    (row,) = rows_of(tmp_path, *(program(0, 38, loops, record, app=task + 1) for task in range(tasks)))
    assert (row["energy_j"], row["power_peak_w"]) == pytest.approx((1500 * 38, 1500))


def test_the_record_fills_a_gap(tmp_path):
    loops, records = program(0, 2000, earl(400), earl((1600 * 400 + 400 * 100) / 2000))
    kept = [row for row in loops if not 500 < row["TIMESTAMP"] - START <= 900]
    (row,) = rows_of(tmp_path, (kept, records))
    assert figures([row]) == [(1600 * 400 + 400 * 100, "measured")]
    assert row["gap_s"] == 400


@pytest.mark.parametrize("cut", [5, 20, 24, 27])
def test_windows_add_up_also_where_the_record_fills_in(tmp_path, cut):
    job = program(0, 28, earl(400), earl(600))
    parts = [rows_of(tmp_path, job, arguments=(option, cut))[0]["energy_j"] for option in ("--to", "--from")]
    assert sum(parts) == pytest.approx(600 * 28)


def test_a_window_within_a_record_is_an_estimate(tmp_path):
    job = [], [application(0, 1000, **earl(400))]
    assert figures(rows_of(tmp_path, job, arguments=("--to", 250))) == [(400 * 250, "estimated")]


def test_the_start_that_earl_discards_in_an_mpi_program_is_not_in_its_records_mean(tmp_path):
    def values(second):
        return earl(300 if second <= 40 else 500) | {"WINDOW_SEC": 10.0}

    loops, records = program(0, 85, values, earl((20 * 300 + 45 * 500) / 65) | {"JOB_NPROCS": 4})
    (row,) = rows_of(tmp_path, (loops[2:], records))
    assert row["energy_j"] == pytest.approx(40 * 300 + 45 * 500)


def test_a_short_job_whose_power_was_changing_as_earl_began_is_an_estimate(tmp_path):
    def values(second):
        return earl(900 if second == 14 else 400) | {"WINDOW_SEC": 10.0}

    loops = [loop(second, **values(second)) for second in (14, 24, 34)]
    (row,) = rows_of(tmp_path, (loops, [application(0, 34, **earl(567))]))
    assert row["energy_quality"] == "estimated"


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


def test_the_batch_step_has_the_time_between_steps(tmp_path):
    steps = [program(start, start + 300, earl(800), earl(800), step=n) for n, start in enumerate((100, 500))]
    rows = rows_of(tmp_path, *steps, daemon(0, 800, (600 * 800 + 200 * 200) / 800))
    assert figures(rows) == [(240_000, "measured"), (240_000, "measured"), (40_000, "measured")]


def test_a_batch_row_with_only_a_power_is_the_daemons(tmp_path):
    batch = [], [application(0, 400, step=BATCH, app=0, DC_NODE_POWER_W=650.0)]
    rows = rows_of(tmp_path, program(100, 400, earl(800), earl(800)), batch)
    assert figures(rows) == [(240_000, "measured"), (20_000, "measured")]


def test_the_daemons_share_replaces_a_figure_that_takes_in_another_user(tmp_path):
    rows = rows_of(tmp_path, program(0, 1000, earl(800), earl(800)), daemon(0, 1000, 400))
    assert figures(rows[:1]) == [(400_000, "share")]
    assert sum(row["energy_j"] for row in rows) == pytest.approx(400_000)


@pytest.mark.parametrize(("batch_w", "step_j"), [(500, 250_000), (1000, 500_000)])
def test_the_batch_step_tells_whether_the_daemons_steps_are_shares(tmp_path, batch_w, step_j):
    rows = rows_of(tmp_path, daemon(0, 1000, 500, 0), daemon(0, 1000, 500, 1), daemon(0, 1000, batch_w))
    assert [row["energy_j"] for row in rows] == pytest.approx([step_j, step_j, 0])


def test_steps_side_by_side_get_no_more_than_the_daemon_measured(tmp_path):
    half = earl(510, 0.5)
    steps = [program(0, 1000, half, half, step=step, app=step + 1) for step in (0, 1)]
    (row,) = rows_of(tmp_path, *steps, daemon(0, 1000, 500), arguments=("--by", "job"))
    assert figures([row]) == [(500_000, "measured")]


def test_a_change_after_the_last_loop_of_two_tasks_is_an_estimate_until_the_daemon_gives_it(tmp_path):
    def task(watts):
        return earl(watts, 0.5, sockets=False)

    true_j = 10 * 500 + 10 * 700 + 8 * 800
    tasks = [
        program(0, 28, lambda second: task(500 if second == 10 else 700), task(true_j / 28), app=app)
        for app in (1, 2)
    ]
    assert rows_of(tmp_path, *tasks)[0]["energy_quality"] == "estimated"
    rows = rows_of(tmp_path, *tasks, daemon(0, 30, true_j / 30), arguments=("--by", "job"))
    assert figures(rows) == [(true_j, "measured")]


def test_the_daemons_record_completes_a_killed_step(tmp_path):
    rows = rows_of(tmp_path, program(0, 58, earl(400)), daemon(0, 58, 400, step=0))
    assert rows[0]["energy_j"] == pytest.approx(400 * 58)
    assert rows[0]["unfinished"]


def test_a_short_killed_job_is_a_lower_bound(tmp_path):
    (row,) = rows_of(tmp_path, program(0, 58, earl(400)))
    assert figures([row]) == [(400 * 50, "lower-bound")]
    assert (row["energy_coverage"], "longer than its records show" in row["energy_method"]) == (1, True)


@pytest.mark.parametrize(("seconds", "quality"), [(3, "estimated"), (8, "measured")])
def test_a_record_of_a_few_seconds_is_too_short_for_a_meter(tmp_path, seconds, quality):
    job = [], [application(0, seconds, **earl(400))]
    assert figures(rows_of(tmp_path, job)) == [(400 * seconds, quality)]


@pytest.mark.parametrize("pause_s", [0, 20])
@pytest.mark.parametrize("by", ["job", "user"])
def test_steps_that_take_turns_on_the_same_nodes_have_the_power_of_one(tmp_path, pause_s, by):
    starts = [(30 + pause_s) * step for step in range(30)]
    steps = [
        program(start, start + 30, earl(500), earl(500), step=step, node=f"n{step % 3}")
        for step, start in enumerate(starts)
    ]
    (row,) = rows_of(tmp_path, *steps, arguments=("--by", by))
    assert (row["energy_j"], row["power_peak_w"]) == pytest.approx((30 * 30 * 500, 500))
    assert row["power_mean_w"] == pytest.approx(500, rel=0.03)


def test_programs_that_the_database_has_no_record_of_are_not_unfinished(tmp_path):
    first = program(0, 100, earl(400, sockets=False), app=1)
    step = {"JOB_START_TIME": START, "JOB_END_TIME": START + 200}
    last = program(100, 200, earl(400, 0.5, sockets=False), earl(400, sockets=False) | step, app=2)
    (row,) = rows_of(tmp_path, first, last)
    assert (row["unfinished"], row["energy_j"]) == (False, pytest.approx(400 * 200))


@pytest.mark.parametrize(
    ("values", "quality"),
    [
        ({"DC_NODE_POWER_W": 330.5, "PCK_POWER_W": 300.25, "DRAM_POWER_W": 30.25}, "estimated"),
        ({"DC_NODE_POWER_W": 800.0, "PCK_POWER_W": 555.618896}, "lower-bound"),
        ({"DC_NODE_POWER_W": 800.0, "PCK_POWER_W": 555.5}, "measured"),
        ({"PCK_POWER_W": 300.0}, "lower-bound"),
    ],
)
def test_a_record_gives_away_how_its_power_came_about(tmp_path, values, quality):
    (row,) = rows_of(tmp_path, ([], [application(0, 100, **values)]))
    assert row["energy_quality"] == quality


def test_a_meter_that_stands_still_while_the_packages_move_is_no_measurement(tmp_path):
    def values(second):
        return {"DC_NODE_POWER_W": 512.25, "PCK_POWER_W": 200.0 + second % 70}

    assert rows_of(tmp_path, program(0, 600, values, values(0)))[0]["energy_quality"] == "estimated"


def test_a_daemon_with_a_failed_meter_does_not_overrule_earl(tmp_path):
    _, (batch,) = daemon(0, 100, 5000)
    rows = rows_of(
        tmp_path, program(0, 100, earl(400), earl(400)), ([], [batch | {"NODEMGR_PCK_POWER_W": 160.123456}])
    )
    assert [row["energy_j"] for row in rows] == [pytest.approx(400 * 100), None]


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


def test_the_batch_step_raises_tasks_whose_shares_fall_short_of_the_node(tmp_path):
    quarter = earl(400, 0.25, sockets=False)
    tasks = [program(0, 1000, quarter, quarter, app=app) for app in (1, 2)]
    assert rows_of(tmp_path, *tasks, daemon(0, 1000, 400))[0]["energy_j"] == pytest.approx(400_000)


def test_heavy_work_in_a_batch_script_after_a_long_step_counts(tmp_path):
    rows = rows_of(tmp_path, program(0, 3600, earl(300), earl(300)), daemon(0, 3680, 1_176_000 / 3680))
    assert [row["energy_j"] for row in rows] == pytest.approx([1_080_000, 96_000])


@pytest.mark.parametrize(("record_w", "daemon_w"), [(400, None), (200, 300)])
def test_loops_far_below_another_record_are_a_lower_bound(tmp_path, record_w, daemon_w):
    parts = [program(0, 1000, earl(200, sockets=False), earl(record_w, sockets=False))]
    parts += [daemon(0, 1000, daemon_w)] if daemon_w else []
    assert rows_of(tmp_path, *parts)[0]["energy_quality"] == "lower-bound"


def test_a_clock_that_was_set_forward_makes_an_estimate(tmp_path):
    loops = [loop(second + 40 * (second > 100), **earl(400)) for second in range(10, 201, 10)]
    (row,) = rows_of(tmp_path, (loops, [application(0, 240, **earl(400)) | {"TIME_SEC": 200.0}]))
    assert row["energy_quality"] == "estimated"


def test_the_seconds_between_many_short_steps_are_missing_and_not_rounding(tmp_path):
    steps = [
        ([], [application(30 * n, 30 * n + 30, step=n, **earl(400)) | {"TIME_SEC": 27.1}]) for n in range(10)
    ]
    assert rows_of(tmp_path, *steps, arguments=("--by", "job"))[0]["energy_quality"] == "lower-bound"


def test_a_second_run_without_start_times_makes_a_lower_bound(tmp_path):
    runs = [
        application(0, seconds, app=0, **earl(400)) | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0}
        for seconds in (600, 150)
    ]
    assert rows_of(tmp_path, ([], runs))[0]["energy_quality"] == "lower-bound"


@pytest.mark.parametrize("key", ["step", "app"])
def test_loops_alone_give_the_power_of_work_that_moves_over_nodes(tmp_path, key):
    parts = [program(300 * n, 300 * n + 300, earl(450), node=f"n{n}", **{key: n}) for n in range(4)]
    (row,) = rows_of(tmp_path, *parts, arguments=("--by", "job"))
    assert (row["energy_j"], row["power_mean_w"], row["power_peak_w"]) == pytest.approx(
        (450 * 1200, 450, 450)
    )


def test_a_step_that_began_alone_gets_earls_share_once_another_joins(tmp_path):
    first = program(0, 600, lambda second: earl(400, 1 if second <= 200 else 0.75), earl(400, 0.75))
    second = program(200, 600, earl(400, 0.25), earl(400, 0.25), step=1)
    rows = rows_of(tmp_path, first, second)
    assert [row["energy_j"] for row in rows] == pytest.approx([400 * 200 + 300 * 400, 100 * 400], rel=1e-3)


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


@pytest.mark.parametrize(
    ("record_w", "daemon_w", "quality"),
    [(410, None, "measured"), (460, None, "estimated"), (250, None, "estimated"), (460, 400, "measured")],
)
def test_a_record_that_contradicts_its_loops_makes_an_estimate(tmp_path, record_w, daemon_w, quality):
    parts = [program(0, 1000, earl(400), earl(record_w))] + ([daemon(0, 1000, daemon_w)] if daemon_w else [])
    assert figures(rows_of(tmp_path, *parts, arguments=("--by", "job"))) == [(400 * 1000, quality)]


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
