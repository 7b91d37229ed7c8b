"""Jobs that real EAR recorded on a whole site, against the simulated meter's joules."""

import csv

import pytest

from support.programs import reference, summarise

ALONE = [1, 2, 4, 5, 7, 12, 15, 16, 20, 24, 34, 35, 36, 37, 42, 46, 47, 48]
WITH_UNSEEN_TIME_OR_NO_METER = [21, 27, 43, 45]
SHARED = [3, 8, 9, 10, 14, 18, 22, 23, 25, 28]
# The meter's table has only the time in which job 24's children ran; this includes its idle time.
WHOLE_JOB_J = {24: 19_800}


def meter_j(job):
    with open(reference("ear/site/truth.tsv"), encoding="utf-8") as file:
        rows = {row["job[.step]"]: row for row in csv.DictReader(file, delimiter="\t")}
    return WHOLE_JOB_J.get(job, float(rows[str(job)]["whole_node_J_while_it_ran"]))


def totals(*jobs, source="timelines"):
    return summarise(reference(f"ear/site/{source}"), "-j", ",".join(map(str, jobs)), "--by", "job")


@pytest.mark.parametrize("job", ALONE)
def test_a_job_that_had_its_nodes_alone_is_within_three_percent(job):
    assert totals(job)[0]["energy_j"] == pytest.approx(meter_j(job), rel=0.03)


@pytest.mark.parametrize("job", [2, 21, 47])
def test_the_same_through_eacct_which_also_covers_a_killed_job(job):
    assert totals(job, source="eacct")[0]["energy_j"] == pytest.approx(meter_j(job), rel=0.03)


@pytest.mark.parametrize("job", [2, 34, 35, 36, 42, 46, 47, 48])
def test_a_job_with_all_the_cpus_of_its_nodes_is_measured(job):
    assert totals(job)[0]["energy_quality"] == "measured"


@pytest.mark.parametrize("job", WITH_UNSEEN_TIME_OR_NO_METER + SHARED)
def test_the_others_are_not_called_measured(job):
    assert totals(job)[0]["energy_quality"] != "measured"


@pytest.mark.parametrize("jobs", [(3, 10), (8, 9), (22, 23), (25, 28)])
def test_two_jobs_on_a_node_count_its_joules_once(jobs):
    assert sum(row["energy_j"] for row in totals(*jobs)) == pytest.approx(meter_j(jobs[0]), rel=0.03)
