"""Totals from both servers, for a synthetic site with a known truth."""

import pytest

from support.csvjob import START, application, write_job
from support.programs import replay, summarise
from support.random_site import FEBRUARY, Site, energy_j

# The database keeps one row for a task's programs in turn, and one for a requeued step.
SITE = Site(1, ("in_turn", "with_batch", "side_by_side", "shared", "without_earl") * 3)
WINTER = "--start-time", "2026-01-01", "--end-time", "2026-03-01"


@pytest.fixture(scope="module")
def database(server):
    return "--db", server.create().add_job(SITE.loops, SITE.applications).conninfo


def energies(key, *arguments):
    return {row[key]: row["energy_j"] for row in summarise(*arguments)}


def truth(key, wanted=lambda _: True):
    labels = {getattr(use, key) for use in SITE.uses if wanted(use)}
    return pytest.approx(
        {label: energy_j(use for use in SITE.uses if getattr(use, key) == label) for label in labels},
        rel=0.005,
    )


def test_a_period_has_all_jobs_with_and_without_earl(database):
    assert energies("job_id", *database, *WINTER, "--by", "job") == truth("job_id")
    assert energies("user", *database, *WINTER, "--by", "user") == truth("user")
    own = energies("user", *database, *WINTER, "--by", "user", "--user", "bo")
    assert own == truth("user", lambda use: use.user == "bo")


def test_adjacent_periods_are_the_months(database):
    months = energies("month", *database, *WINTER, "--by", "month")
    for month, start, end in (("2026-01", 0, FEBRUARY), ("2026-02", FEBRUARY, 2 * FEBRUARY)):
        nodes = energies(
            "node", *database, "--start-time", START + start, "--end-time", START + end, "--by", "node"
        )
        assert sum(nodes.values()) == pytest.approx(months[month])


def test_a_job_that_a_file_has_too_counts_once(database):
    own = [row for row in SITE.applications if row["JOBID"] == max(set(range(100, 110)) - SITE.shared_jobs)]
    assert energies("job_id", write_job("own", [], own), *database, *WINTER, "--by", "job") == truth("job_id")
    earlier = write_job("earlier", [], [application(-900, -800, DC_NODE_POWER_W=9.0)])
    assert energies("job_id", earlier, *database, *WINTER, "--by", "job") == truth("job_id")


def test_totals_need_jobs_or_a_period(database):
    assert "--start-time" in replay(*database, "--by", "user", status=2).stderr


def test_a_range_is_looked_up(database):
    assert energies("job_id", *database, "-j", "90-200", "--by", "job", "--strict") == truth("job_id")
    assert "over 1000 ids" in replay(*database, "-j", "1-5000", status=1).stderr


def test_a_step_has_the_same_figure_when_it_is_selected(database):
    steps = summarise(*database, "-j", "90-200")
    for step in {row["step_id"] for row in steps}:
        alone = energies("job_id", *database, "-j", "90-200", "-s", step)
        assert alone == pytest.approx(
            {row["job_id"]: row["energy_j"] for row in steps if row["step_id"] == step}
        )
