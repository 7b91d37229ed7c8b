"""The site itself: each scenario did what its row says, and EAR read the meter."""

import re

import pytest
from configuration import site_nodes
from pytest import approx
from scenarios import SCENARIOS, Kind


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_a_scenario_ran_as_its_row_says(jobs_of, scenario):
    jobs = jobs_of(scenario.name)
    shared = scenario.kind == Kind.SHARED
    assert [job.alone for job in jobs] == ([False, False] if shared else [True])
    assert {job.user for job in jobs} == {job.user for job in scenario.jobs}
    assert {len(job.nodes.split(",")) for job in jobs} == {scenario.nodes}


@pytest.mark.parametrize(
    ("name", "energy_j"),
    [
        ("steady", 35 * (300 + 300)),
        ("two-levels", 2 * (30 * (300 + 100) + 35 * (300 + 500))),
        ("stuck-meter", 50 * (300 + 200) + 40 * (300 + 500)),
        ("gpu-two-of-four", 45 * (300 + 100 + 4 * 50 + 2 * 250)),
    ],
)
def test_the_truth_is_idle_power_and_load_times_seconds(jobs_of, name, energy_j):
    (job,) = jobs_of(name)
    assert job.energy_j == approx(energy_j, rel=0.01)


def test_the_truth_also_says_what_a_job_used_without_idling(jobs_of):
    (job,) = jobs_of("moving-steps")
    assert job.busy_energy_j == approx(2 * 25 * (300 + 400) + 25 * (300 + 200), rel=0.01)
    assert job.energy_j > job.busy_energy_j + 25 * 300


def test_eard_heard_of_every_jobs_start_and_end(run, site, truths):
    with_eard = {node.name for node in site_nodes(with_gpus=True) if node.eard}
    ran = {(str(job.job_id), node) for job in truths for node in job.nodes.split(",") if node in with_eard}
    stored = site.sql("SELECT job_id, node_id FROM EAR.Applications WHERE step_id = 0")
    assert {tuple(line.split()) for line in stored.splitlines()} == ran
    logs = run.glob("logs/eard-*.log")
    assert [log.name for log in logs if re.search(rb"context \S+ not created", log.read_bytes())] == []


def test_eard_stores_the_meters_power(site, jobs_of):
    (job,) = jobs_of("long")
    power_w = site.sql(
        "SELECT DC_power FROM EAR.Applications JOIN EAR.Power_signatures ON id = power_signature_id "
        f"WHERE job_id = {job.job_id} AND step_id = 0"
    )
    assert float(power_w) == approx(job.energy_j / job.duration_s, rel=0.02)
