"""The reference cases of energy, power and time, and a published job that the node daemon measured."""

import json
import re
from pathlib import Path

import pytest

from support.programs import reference, replay, summarise

CASES = reference("cases")


def near(value):
    return pytest.approx(value, rel=0.002)


def jobs(case, *arguments):
    return summarise(CASES / case, "--by", "job", *arguments)


def screen(case, *arguments):
    return replay(CASES / case, "--format", "summary", *arguments).stdout


def compared(case, first, second):
    return summarise(CASES / case, "-j", first, "--compare", second)[-1]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("workflow", {"energy_j": 14.35e6}),
        ("batch-total", {"energy_j": 260e3}),
        ("no-start-times", {"duration_s": 3000, "node_power_mean_w": 500, "steps_overlap": False}),
        ("relay-apps", {"power_peak_w": 500}),
        ("relay-steps", {"power_peak_w": 500}),
        ("farm", {"power_peak_w": 4000, "power_mean_w": 833}),
        ("requeue", {"node_hours": 8, "runs": 2}),
        ("clock-step", {"energy_quality": "lower-bound"}),
        ("clock-1970", {"energy_j": 7.2e6, "duration_s": 3600}),
        ("own-gpus", {"gpus": 4, "energy_gpu_j": 3.40e6}),
        ("all-gpus", {"gpus": 4, "energy_gpu_j": 3.40e6}),
        ("daemon-shares", {"energy_j": 400e3}),
        ("shared-node/apps.csv", {"energy_quality": "shared-node"}),
        ("clamped", {"energy_quality": "lower-bound"}),
        ("absurd-reading", {"node_power_mean_w": 500, "dc_power_mean": 500}),
    ],
)
def test_a_jobs_figures(case, expected):
    row = jobs(case)[0]
    assert {key: row[key] for key in expected} == near(expected)


def test_the_nas_job_has_what_the_daemon_measured():
    [row] = summarise(reference("data/sweeps/nas-lu_apps.csv"), "--by", "job")
    assert (row["energy_j"], row["energy_quality"]) == (pytest.approx(676e3, abs=500), "measured")


def test_tail():
    assert [row["energy_j"] for row in jobs("tail")] == near([60e3, 62.55e3])
    assert compared("tail", 1, 2)["energy_j_change_frac"] == near(0.0425)


def test_sweep():
    cheapest = min(summarise(CASES / "sweep")[:-1], key=lambda row: row["energy_j"])
    assert (cheapest["step_id"], cheapest["energy_j"]) == (2, near(170e3))


def test_workflow():
    programs = [row["app"] for row in summarise(CASES / "workflow", "--by", "app")]
    assert sorted(programs) == ["evaluate.py", "preprocess.py", "train.py"]
    assert all(program in screen("workflow") for program in programs)


def test_batch_total():
    assert "Job 7, step 0:" in screen("batch-total")


def test_batch_dilutes():
    assert abs(compared("batch-dilutes", 4, 5)["avg_cpufreq_mean_difference"]) == near(400_000)


def test_zero_mpi_step():
    assert [row["perc_mpi_mean"] for row in jobs("zero-mpi-step")] == near([20, 20])
    assert compared("zero-mpi-step", 7, 8)["perc_mpi_mean_difference"] == 0


@pytest.mark.parametrize(("case", "peak_w"), [("relay-steps", 500), ("farm", 4000)])
def test_the_report_has_the_true_peak(case, peak_w):
    replay(CASES / case, "--format", "report", "-o", "job.html")
    page = json.loads(re.search(r'id="page-data">(.*?)</script>', Path("job.html").read_text(), re.DOTALL)[1])
    assert page["job"]["totals"]["power_peak_w"] == near(peak_w)


def test_recycled():
    assert [(row["user"], row["duration_s"]) for row in jobs("recycled")] == [
        ("user1", 3600),
        ("user2", 3600),
    ]


def test_own_gpus():
    [row] = summarise(CASES / "own-gpus")
    assert "idle-gpu" in [finding["code"] for finding in row["findings"]]


def test_shared_node():
    assert "probably shared" in screen("shared-node/apps.csv")
    rows = jobs("shared-node/two_jobs.csv")
    assert ["another of these jobs was on the same node" in row["energy_method"] for row in rows] == [
        True
    ] * 2


def test_real_earl_workers():
    [workers] = jobs("real-earl-workers", "-j", 9001)
    assert (workers["energy_j"], workers["power_mean_w"]) == pytest.approx((15e3, 200), rel=0.03)
    [uncounted] = jobs("real-earl-workers", "-j", 9002)
    assert (uncounted["energy_quality"], "cpi_mean" in uncounted) == ("estimated", False)


def test_month():
    [row] = summarise(CASES / "month", "--by", "month")
    assert (row["jobs"], row["energy_j"]) == (60, near(108e6))
    fleet = json.loads(replay(CASES / "month", "--format", "fleet", "--json").stdout)["total"]
    assert (fleet["all_energy_j"], fleet["left_out_energy_j"]) == near((108e6, 54e6))


def test_mixed_policies():
    assert "monitoring, min_energy, min_time" in screen("mixed-policies", "-j", 7, "--compare", 8)
