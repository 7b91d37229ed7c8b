"""Totals, carbon and cost, and what the summary's screen says of a whole job. All jobs are synthetic."""

import json
import re
from pathlib import Path

import pytest

from support.csvjob import START, application, daemon_record, loop, write_job
from support.programs import replay, summarise

FEBRUARY = 31 * 86400


def run(start, end, watts=500, **columns):
    return application(start, end, **{"DC_NODE_POWER_W": float(watts), "CPI": 0.5} | columns)


def records(*applications):
    return write_job("job", [], applications)


def screen(*arguments):
    return replay(*arguments, "--format", "summary").stdout


def by(grouping, key, *arguments, **keywords):
    return {row[key]: row["energy_j"] for row in summarise(*arguments, "--by", grouping, **keywords)}


def test_months_are_those_of_local_time():
    job = records(run(FEBRUARY - 7200, FEBRUARY + 3600, 1000))
    assert by("month", "month", job) == {"2026-01": 7.2e6, "2026-02": 3.6e6}
    assert by("month", "month", job, env={"TZ": "CET-1"}) == {"2026-01": 3.6e6, "2026-02": 7.2e6}


def test_a_job_without_dates_is_in_no_month():
    job = records(run(0, 100, JOB_EARL_START_TIME=0, JOB_EARL_END_TIME=0))
    assert by("month", "month", job) == {"": 50_000}
    assert "(unknown)" in screen(job, "--by", "month")


def test_jobs_without_dates_are_not_taken_to_run_at_once():
    undated = {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0}
    [row] = summarise(records(run(0, 100, **undated), run(0, 100, job=8, **undated)), "--by", "user")
    assert row["energy_j"] == 100_000
    assert not {"duration_s", "power_mean_w", "power_peak_w"} & set(row)


def test_a_period_cuts_jobs_and_says_so():
    job = records(run(0, 100, job=1), run(100, 300, job=2), run(300, 400, job=3))
    rows = summarise(job, "--by", "job", "--start-time", START, "--end-time", START + 150)
    assert [(row["energy_j"], "selection" in row) for row in rows] == [(50_000, False), (25_000, True)]
    empty = replay(job, "--by", "job", "--start-time", "2020-01-01", "--end-time", "2020-02-01", status=1)
    assert "no job ran between --start-time and --end-time" in empty.stderr


def test_a_name_takes_whole_jobs():
    job = records(run(0, 100, JOBNAME="gmx_mpi"), run(100, 400, step=1), run(400, 500, job=8))
    assert by("job", "job_id", job, "--name", "gmx*") == {7: 200_000}
    assert [row["step_id"] for row in summarise(job, "--name", "gmx*")] == [0, 1]
    assert "no job is left by --user" in replay(job, "--by", "job", "--user", "nobody", status=1).stderr


def test_a_doubt_marks_a_sum_only_where_it_matters():
    parts_only = {"DC_NODE_POWER_W": 0.0, "PCK_POWER_W": 200.0}
    job = records(
        *(
            run(0, 10_000, node="n1", job=1, USERID="ana"),
            run(0, 10, node="n2", job=2, USERID="ana", **parts_only),
        ),
        *(
            run(0, 100, node="n3", job=3, USERID="bo"),
            run(0, 100, node="n4", job=4, USERID="bo", **parts_only),
        ),
    )
    rows = summarise(job, "--by", "user")
    assert [row["energy_quality"] for row in rows] == ["measured", "lower-bound"]
    assert "used at least 19.4 Wh" in rows[1]["methods_sentence"]


def test_a_workflows_programs_are_listed_with_ids_that_select_them():
    job = records(run(0, 100, 300, app=11, JOBNAME="prepare"), run(100, 400, 900, app=12, JOBNAME="train"))
    rows = summarise(job, "--by", "app")
    assert [(row["app"], row["app_id"], row["energy_j"]) for row in rows] == [
        ("train", 12, 270_000),
        ("prepare", 11, 30_000),
    ]
    assert by("job", "selection", job, "--app-id", 11) == {"application 11": 30_000}
    assert re.search(r"step 0: 2 programs.*^train +12 .*^prepare +11 ", screen(job), re.DOTALL | re.MULTILINE)


def test_users_text_cannot_drive_the_terminal():
    assert "\033" not in screen(records(run(0, 100, USERID="a\033[2Jb" + "é" * 60)), "--by", "user")


def test_the_means_of_a_job_leave_out_the_batch_step_and_count_zeros():
    job = records(
        run(100, 200, AVG_CPUFREQ_KHZ=2_000_000, PERC_MPI=40.0, POLICY="min_time"),
        run(200, 500, step=1, AVG_CPUFREQ_KHZ=0, PERC_MPI=0.0, POLICY="min_energy"),
        daemon_record(0, 1000, 260.0, JOBNAME="script", NODEMGR_AVG_CPUFREQ_KHZ=1_000_000),
    )
    [row] = summarise(job, "--by", "job")
    assert (row["avg_cpufreq_mean"], row["perc_mpi_mean"]) == (2_000_000, 10)
    assert row["policies"] == "min_time, min_energy"


def test_a_comparison_says_when_the_energies_are_not_alike():
    job = records(run(0, 100), run(100, 200, job=8), run(200, 300, 0, job=9, PCK_POWER_W=200.0))
    for other, differ in ((8, False), (9, True)):
        assert summarise(job, "-j", 7, "--compare", other)[-1]["energy_qualities_differ"] is differ
        assert ("not of like quality" in screen(job, "-j", 7, "--compare", other)) is differ


@pytest.mark.parametrize(("step_s", "shown"), [(900, "0"), (10, "batch")])
def test_the_batch_step_is_shown_in_full_only_if_it_did_the_work(step_s, shown):
    text = screen(records(run(0, step_s), daemon_record(0, 1000, 500.0, JOBNAME="script")))
    assert "500 kJ (coverage 100%), measured" in text
    assert f"Job 7, step {shown}:" in text
    assert "overlap" not in text


def test_carbon_and_cost_need_their_factors():
    job = records(run(0, 7200, 1000))
    assert not {"co2_g", "cost", "pue", "facility_energy_j"} & set(summarise(job)[0])
    [row] = summarise(job, "--co2", 300)
    assert (row["co2_g"], "cost" in row) == (600, False)
    assert "no PUE was given" in screen(job, "--co2", 300)
    [row] = summarise(job, "--pue", 1.5, "--co2", 0, "--price", 0.25)
    assert (row["energy_j"], row["facility_energy_j"], row["co2_g"], row["cost"]) == (7.2e6, 10.8e6, 0, 0.75)


def test_options_override_the_sites_factors_and_the_screen_shows_them():
    Path("site.json").write_text(
        json.dumps({"site": {"pue": 2, "co2": 100, "price": 0.5, "currency": "EUR"}})
    )
    text = screen(records(run(0, 7200, 1000)), "-c", "site.json", "--co2", 400)
    for words in ("4.00 kWh at a PUE of 2", "1.60 kg of CO2 at 400 g/kWh", "2.00 EUR at 0.5 per kWh"):
        assert words in text
    assert "used 2.00 kWh (7.20 MJ) in 2 node-hours, as measured by EAR" in text


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--pue", "0.8", "from 1 to 10"),
        ("--pue", "1,2", "with a point"),
        ("--co2", "nan", "from 0 to 5000"),
        ("--price", "-1", "from 0 to"),
        ("--by", "week", "choose from job array"),
    ],
)
def test_a_wrong_option_is_refused(option, value, words):
    assert words in replay(option, value, status=2).stderr


def test_a_wrong_factor_in_the_configuration_is_named():
    Path("site.json").write_text('{"site": {"pue": "1.2"}}')
    assert "site.json: site.pue" in replay(records(run(0, 10)), "-c", "site.json", status=1).stderr


def test_a_window_has_no_figure_of_the_whole_run():
    loops = [loop(second, DC_NODE_POWER_W=500.0, CPI=0.5) for second in range(10, 101, 10)]
    applications = [run(0, 100, COMP_BOUND=1), run(0, 100, job=8, node="n2")]
    job = write_job("job", loops, applications)
    with_loops, without = summarise(job, "--from", 40)
    assert (with_loops["selection"], with_loops["loops"], with_loops["cpi_mean"]) == ("from 40 s", 6, 0.5)
    assert (without["energy_j"], "cpi_mean" in without) == (30_000, False)
    assert "Only from 40 s" in screen(job, "-j", 7, "--from", 40)
    whole = summarise(job, "--to", 100)[0]
    assert "selection" not in whole
    assert (whole["phase_compute_frac"], "phase_compute_frac" in with_loops) == (1, False)
