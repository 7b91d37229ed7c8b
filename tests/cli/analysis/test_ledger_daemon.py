"""What the daemon's records add and bound, on synthetic nodes whose true joules are worked out by hand."""

import pytest

from support.csvjob import BATCH, application
from support.powered_job import daemon, earl, figures, program, rows_of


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


def test_the_daemons_record_completes_a_killed_step(tmp_path):
    rows = rows_of(tmp_path, program(0, 58, earl(400)), daemon(0, 58, 400, step=0))
    assert rows[0]["energy_j"] == pytest.approx(400 * 58)
    assert rows[0]["unfinished"]


def test_a_daemon_with_a_failed_meter_does_not_overrule_earl(tmp_path):
    _, (batch,) = daemon(0, 100, 5000)
    rows = rows_of(
        tmp_path, program(0, 100, earl(400), earl(400)), ([], [batch | {"NODEMGR_PCK_POWER_W": 160.123456}])
    )
    assert [row["energy_j"] for row in rows] == [pytest.approx(400 * 100), None]


def test_the_batch_step_raises_tasks_whose_shares_fall_short_of_the_node(tmp_path):
    quarter = earl(400, 0.25, sockets=False)
    tasks = [program(0, 1000, quarter, quarter, app=app) for app in (1, 2)]
    assert rows_of(tmp_path, *tasks, daemon(0, 1000, 400))[0]["energy_j"] == pytest.approx(400_000)


def test_heavy_work_in_a_batch_script_after_a_long_step_counts(tmp_path):
    rows = rows_of(tmp_path, program(0, 3600, earl(300), earl(300)), daemon(0, 3680, 1_176_000 / 3680))
    assert [row["energy_j"] for row in rows] == pytest.approx([1_080_000, 96_000])
