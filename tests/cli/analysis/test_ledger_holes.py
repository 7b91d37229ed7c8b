"""The power in times that no loop covers, on synthetic nodes whose true joules are worked out by hand."""

import pytest

from support.csvjob import START, application, loop
from support.powered_job import daemon, earl, figures, program, rows_of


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
