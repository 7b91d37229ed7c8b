"""Inside eard, earviz.so gives every job a whole-node timeline."""

import errno
import os
import re
from pathlib import Path

import pytest

from support.csvjob import BATCH, START
from support.host import LAYOUTS, Earl
from support.programs import SANITIZED, export, summarise

FILE = Path("timelines/earviz_eard_cn01_7.evz")
KEPT_PERIODS = 16384


class Eard(Earl):
    """Reports periods of 10 s from START on. Times are seconds since then."""

    def __init__(self, env=None, program="eard", **options):
        super().__init__(env={"USER": "root", **(env or {})}, program=program, **options)
        self.now = 0
        self.init()

    def measure(self, *watts, job=0, step=0, times=1):
        for each in watts:
            self.periods(times, job, step, START + self.now, 10, each * 10)
            self.now += 10 * times

    def end_step(self, start, end, job=7, step=0, app=0, **values):
        times = {
            "JOB_START_TIME": START + start,
            "JOB_END_TIME": START + end,
            "NODEMGR_TIME_SEC": end - start,
        }
        self.application(job=job, step=step, app=app, USERID="alice", **times, **values)


def samples(job=7, step=0):
    """The end, length and power of each; None is the power of a hole."""
    return [
        (int(row["TIMESTAMP"]) - START, float(row["WINDOW_SEC"]), float(row["DC_NODE_POWER_W"] or 0) or None)
        for row in export("timelines", "--strict", "-j", job)["loops"]
        if int(row["STEPID"]) == step and row.get("WHOLE_NODE") == "1"
    ]


def files():
    return sorted(path.name for path in Path().glob("timelines/*"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_period_becomes_a_whole_node_sample(layout):
    with Eard(layout=layout) as eard:
        eard.periods(1, 7, BATCH, START, 60, 30000, 12000, 1500, 9000, 2_400_000, 55)
    (row,) = export("timelines", "--strict")["loops"]
    expected = {"JOBID": 7, "STEPID": BATCH, "APPID": 0, "TIMESTAMP": START + 60, "WHOLE_NODE": 1}
    expected |= {"WINDOW_SEC": 60, "DAEMON_PERIOD_SEC": 60, "AVG_CPUFREQ_KHZ": 2_400_000, "TEMP0": 55}
    expected |= {"DC_NODE_POWER_W": 500, "PCK_POWER_W": 200, "DRAM_POWER_W": 25}
    expected["ALL_GPUS_POWER_W"] = 150 * ("-gpu" in layout)
    assert {name: float(row.get(name, 0)) for name in expected} == expected
    assert (eard.stderr, files()) == ("", [FILE.name])


def test_a_job_without_earl_gets_its_energy_and_its_true_user():
    with Eard() as eard:
        eard.measure(100)
        eard.measure(400, 400, 400, job=7)
        assert samples() == [(30, 10, 400), (40, 10, 400)]
        eard.end_step(16, 45, NODEMGR_DC_NODE_POWER_W=400)
        eard.measure(400, 100, 100)
    assert samples() == [(20, 4, 400), (30, 10, 400), (40, 10, 400), (45, 5, 400)]
    (application,) = export("timelines")["apps"]
    assert [application[name] for name in ("USERID", "FROM_DAEMON")] == ["alice", "1"]
    assert float(application["NODEMGR_DC_NODE_POWER_W"]) == 400
    assert b"root" not in FILE.read_bytes()
    (step,) = summarise("timelines")
    assert step["energy_j"] == pytest.approx(400 * 29)


def test_steps_and_jobs_that_no_period_names_get_their_samples_when_they_end():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.measure(300, job=8)
        eard.end_step(12, 24, job=8)
        eard.end_step(26, 28, job=9)
        eard.measure(400, 500)
        eard.end_step(3, 42)
        eard.end_step(2, 43, step=BATCH)
        eard.measure(600, 700)
    middle = [(20, 10, 300), (30, 10, 400), (40, 10, 500)]
    assert samples() == [(10, 7, 200), *middle, (42, 2, 600)]
    assert samples(step=BATCH) == [(10, 8, 200), *middle, (43, 3, 600)]
    assert samples(job=8) == [(20, 8, 300), (24, 4, 400)]
    assert samples(job=9) == [(28, 2, 400)]


def test_an_idle_node_and_the_daemons_own_troubles_make_no_job_0():
    with Eard() as eard:
        eard.event(job=0, second=START, EVENT_TYPE=104)
        eard.measure(100, 100)
        eard.end_step(0, 20, job=0)
        eard.event(job=7, second=START + 20, EVENT_TYPE=302)
    assert (eard.stderr, files()) == ("", [FILE.name])
    assert [row["EVENT_TYPE"] for row in export("timelines")["events"]] == ["302"]


def test_a_period_that_names_a_step_just_after_its_end_does_not_start_it_again():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.end_step(0, 20)
        eard.measure(300, job=7)
        eard.measure(100, 100)
    assert samples() == [(10, 10, 200), (20, 10, 300)]


def test_a_requeued_job_does_not_get_the_time_between_its_runs():
    with Eard() as eard:
        for start in (0, 50):
            eard.measure(200, job=7)
            eard.end_step(start, start + 15)
            eard.measure(300, 100, 100, 100)
    assert samples() == [(10, 10, 200), (15, 5, 300), (60, 10, 200), (65, 5, 300)]


def test_a_step_whose_end_is_never_reported_gets_no_later_samples():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.measure(100, times=50)
    assert samples() == [(10, 10, 200)]


def test_a_clock_that_is_set_back_does_not_prolong_a_step():
    with Eard() as eard:
        eard.now = 1000
        eard.measure(200, job=7)
        eard.end_step(1000, 1015)
        eard.now = 0
        eard.measure(100, times=120)
    assert samples() == [(1010, 10, 200)]


def test_time_without_periods_is_a_hole():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.now = 100
        eard.measure(300, job=7)
        eard.end_step(0, 110)
    (step,) = summarise("timelines")
    assert step["energy_j"] == pytest.approx(5000)


def test_a_long_step_keeps_its_first_sample_and_its_samples_are_read_in_order():
    with Eard() as eard:
        eard.measure(300, job=7)
        eard.measure(200, job=7, times=KEPT_PERIODS + 100)
        eard.measure(400)
        eard.end_step(5, eard.now - 5)
    middle = [(20 + 10 * number, 10, 200) for number in range(KEPT_PERIODS + 100)]
    assert samples() == [(10, 5, 300), *middle, (eard.now - 5, 5, 400)]
    (step,) = summarise("timelines")
    assert step["energy_j"] == pytest.approx(1500 + 2000 * len(middle) + 2000)


def test_a_step_longer_than_the_memory_gets_the_periods_that_are_left():
    with Eard() as eard:
        eard.measure(900, times=100)
        eard.measure(200, times=KEPT_PERIODS)
        eard.end_step(0, eard.now)
    measured = [sample for sample in samples() if sample[2]]
    assert measured == [(1010 + 10 * number, 10, 200) for number in range(KEPT_PERIODS)]


def test_a_reload_and_a_second_listing_lose_and_double_nothing():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.dispose()
        eard.init()
        eard.init()
        for _ in range(2):
            eard.periods(1, 7, 0, START + 10, 10, 3000)
        for _ in range(2):
            eard.end_step(0, 20)
    assert samples() == [(10, 10, 200), (20, 10, 300)]
    assert len(export("timelines")["apps"]) == 1


def report_as_earl(host):
    further = {"JOB_EARL_END_TIME": START + 20, "TIME_SEC": 19.5, "NODEMGR_TIME_SEC": 19.5}
    further |= {
        f"{name}_W": 400 for name in ("DC_NODE_POWER", "NODEMGR_MAX_DC_POWER", "NODEMGR_MIN_DC_POWER")
    }
    for second in (10, 20):
        host.loop(job=7, app=100, second=START + second, DC_NODE_POWER_W=400)
    host.event(second=START + 20, EVENT_TYPE=21)
    host.application(**further)


@pytest.mark.parametrize("in_earl", [True, False])
def test_earls_records_are_stored_once(in_earl):
    with Eard(env={"EARVIZ_DAEMON_LOOPS": int(not in_earl)}) as eard, Earl() as earl:
        earl.init()
        for host in (eard, earl)[: 1 + in_earl]:
            report_as_earl(host)
        eard.measure(400, 400, 400, job=7)
    rows = export("timelines", "--strict")
    assert [row["APPID"] for row in rows["loops"]].count("100") == 2
    assert (len(rows["events"]), [row.get("FROM_DAEMON") for row in rows["apps"]]) == (1, [None])
    assert len(samples()) == 3


def test_a_record_of_another_node_is_left_out_and_recording_goes_on():
    with Eard(env={"EARVIZ_DAEMON_LOOPS": 1}) as eard:
        eard.loop(job=7, node="../other", second=START)
        eard.measure(100, job=7)
        eard.lane(node="cn01")
        eard.measure(200, job=7)
    assert "its node is not this host" in eard.stderr
    assert (files(), samples()) == ([FILE.name], [(20, 10, 200)])


def test_what_a_full_disk_refused_is_written_once_it_has_room():
    with Eard() as eard:
        eard.measure(200, job=7)
        eard.fail_writes(errno.ENOSPC, 20)
        eard.measure(300, job=7)
        eard.end_step(0, 25)
        eard.measure(400, 100, 100, 100)
        eard.fail_writes(0, 0)
        eard.measure(100)
    assert "No space left" in eard.stderr
    assert samples() == [(10, 10, 200), (20, 10, 300), (25, 5, 400)]
    assert len(export("timelines")["apps"]) == 1


def test_only_the_daemon_can_write_to_its_files_whatever_the_umask():
    with Eard(wrapper=["sh", "-c", 'umask 0 && exec "$@"', "sh"]) as eard:
        eard.measure(200, 200, job=7)
        assert [path.stat().st_mode & 0o777 for path in (FILE.parent, FILE)] == [0o755, 0o644]
        FILE.chmod(0o666)
        eard.measure(200, job=7)
    assert FILE.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("kind", ["symbolic link", "hard link", "another user's"])
def test_the_daemon_appends_to_no_file_but_its_own(kind):
    FILE.parent.mkdir()
    other = FILE if kind == "another user's" else Path("other")
    other.write_text("42")
    if kind == "symbolic link":
        FILE.symlink_to("../other")
    elif kind == "hard link":
        os.link(other, FILE)
    elif os.geteuid() == 0:
        os.chown(FILE, 12345, -1)
    else:
        pytest.skip("only root can give a file away")
    with Eard() as eard:
        eard.measure(200, job=7)
    assert "cannot write" in eard.stderr and other.read_text() == "42"


@pytest.mark.skipif(SANITIZED, reason="sanitizers keep memory of their own")
def test_thousands_of_jobs_leave_no_descriptor_and_take_no_more_memory():
    def run_jobs(jobs):
        for job in jobs:
            eard.measure(200, job=job)
            if job % 2:  # the others' ends are never reported
                eard.end_step(eard.now - 10, eard.now, job=job)
        eard.measure(100, times=KEPT_PERIODS)
        status = Path(f"/proc/{eard.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1]), eard.count_descriptors()

    with Eard() as eard:
        assert run_jobs(range(1, 2500)) == run_jobs(range(2500, 5000)) and eard.count_descriptors() == [3]
    assert {f"earviz_eard_cn01_{job}.evz" for job in range(1, 5000, 2)} <= set(files())


@pytest.mark.parametrize("layout", [None, "v6-gpu"])
def test_eardbd_records_nothing_and_says_where_the_plugin_belongs(layout):
    with Eard(program="eardbd", env={"EARVIZ_LAYOUT": layout}) as eardbd:
        eardbd.measure(200, job=7)
        eardbd.end_step(0, 10)
    assert "EARDReportPlugins" in eardbd.stderr and files() == []
