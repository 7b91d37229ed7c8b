"""The ledger's qualities and powers, on synthetic nodes whose true joules are worked out by hand."""

import pytest

from support.csvjob import START, application, loop
from support.powered_job import daemon, earl, figures, program, rows_of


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


@pytest.mark.parametrize("key", ["step", "app"])
def test_loops_alone_give_the_power_of_work_that_moves_over_nodes(tmp_path, key):
    parts = [program(300 * n, 300 * n + 300, earl(450), node=f"n{n}", **{key: n}) for n in range(4)]
    (row,) = rows_of(tmp_path, *parts, arguments=("--by", "job"))
    assert (row["energy_j"], row["power_mean_w"], row["power_peak_w"]) == pytest.approx(
        (450 * 1200, 450, 450)
    )


@pytest.mark.parametrize(
    ("record_w", "daemon_w", "quality"),
    [(410, None, "measured"), (460, None, "estimated"), (250, None, "estimated"), (460, 400, "measured")],
)
def test_a_record_that_contradicts_its_loops_makes_an_estimate(tmp_path, record_w, daemon_w, quality):
    parts = [program(0, 1000, earl(400), earl(record_w))] + ([daemon(0, 1000, daemon_w)] if daemon_w else [])
    assert figures(rows_of(tmp_path, *parts, arguments=("--by", "job"))) == [(400 * 1000, quality)]
