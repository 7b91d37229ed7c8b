"""--serve over the timelines of many jobs."""

import os
import shutil
from pathlib import Path

import pytest

from support import evz
from support.host import record_job
from support.lanes import end_lane, name_user, second, write_lane
from support.programs import eventually, summarise
from support.server import Server


def finish(job, ago, **lane):
    """A job of 20 s at 500 W that ended so long ago."""
    write_lane([ago + 10, ago], 500, job=job, **lane)
    os.utime(end_lane(ago + 20, ago, 500, job=job, **lane), (second(ago), second(ago)))


def rows(server, count):
    """The list by job, once it has so many jobs with their totals."""

    def complete():
        found = {int(row["id"]): row for row in server.json("/jobs")["jobs"] if "energy_j" in row}
        return found if len(found) == count else None

    return eventually(complete)


def test_the_list_has_the_running_jobs_and_the_latest_hundred_and_any_job_can_be_opened():
    for job in range(1, 121):
        finish(job, 100000 - 100 * job, directory=f"timelines/user{job % 3}")
    truth = record_job(
        job=500, nodes=2, gpus=2, records=60, plant="idle-gpu", start=second(600), end="sigkill"
    )
    with Server("timelines") as server:
        listed = rows(server, 101)
        assert sorted(listed) == [*range(21, 121), 500]
        assert [listed[21][key] for key in ("state", "user", "energy_j")] == ["finished", "user1", 10000]
        assert (listed[500]["state"], listed[500]["nodes"]) == ("running", 2)
        assert listed[500]["findings"] == ["Idle GPU"]
        assert abs(listed[500]["energy_j"] / truth["loop_energy_j"] - 1) < 0.001
        assert listed[500]["energy_j"] == summarise("timelines", "-j", "500")[0]["energy_j"]
        assert server.json("/state?job=3")["description"]["job"]["totals"]["energy_j"] == 10000
        assert server.request(f"/state?token={server.token}&job=x").status == 404
        assert "job 999 in " in server.json("/state?job=999")["awaited"]
        write_lane([10], 300, job=999)
        eventually(lambda: "status" in server.json("/state?job=999"))


def test_metrics_cover_all_running_jobs_and_forget_old_ones():
    write_lane([20, 10], 300, job=1)
    write_lane([20, 10], 400, job=2, node="n2")
    finish(3, 1000)
    finish(4, 5000)
    with Server("timelines") as server:
        rows(server, 4)
        series = server.series()
        families = [line for line in server.get("/metrics").splitlines() if line.startswith("# TYPE")]
    assert len(set(families)) == len(families)
    assert [value for name, value in series.items() if name.startswith("earviz_dc_power")] == [300, 400]
    assert (series["earviz_nodes"], series['earviz_job_energy_joules{job_id="3"}']) == (2, 10000)
    assert not [name for name in series if 'job_id="4"' in name]


def test_a_server_of_one_job_gets_a_list_when_another_appears_and_drops_deleted_jobs():
    write_lane([20, 10], 300, job=1)
    with Server("timelines") as server:
        assert not server.json("/state")["has_list"]
        write_lane([20, 10], 400, job=2, directory="timelines/later")
        eventually(lambda: server.json("/state")["has_list"])
        assert server.json("/state")["status"]["id"] == "1"
        rows(server, 2)
        shutil.rmtree("timelines/later")
        assert list(rows(server, 1)) == [1]


def test_renamed_timelines_of_one_job_are_one_job():
    write_lane([20, 10], 300).rename("timelines/part_1.evz")
    write_lane([20, 10], 300, node="n2").rename("timelines/part_2.evz")
    with Server("timelines") as server:
        assert server.json("/state")["status"]["nodes"] == 2


def test_a_job_that_cannot_be_read_is_named_and_the_others_are_served():
    for job in (1, 2, 3):
        finish(job, 5000)
    newer = evz.Block([(1000, {evz.key(10): 1.0})], job=2, version=99)
    Path("timelines/earviz_n2_2.evz").write_bytes(evz.encode(newer))
    with Server("timelines", "-j", "1,2") as server:
        assert list(rows(server, 1)) == [1]
        assert "earviz_n2_2.evz" in server.json("/jobs")["failures"][0]
        assert server.request(f"/state?token={server.token}&job=3").status == 404


def test_jobs_on_one_node_divide_it_as_the_totals_do():
    for job, user, start, end in ((1, "user1", 2100, 2000), (2, "user2", 2050, 2000)):
        write_lane(range(start - 10, end - 1, -10), 400, job=job)
        end_lane(start, end, 400, job=job, user=user)
    expected = {1: 400 * 50 + 200 * 50, 2: 200 * 50}
    with Server("timelines") as server:
        eventually(lambda: {job: row["energy_j"] for job, row in rows(server, 2).items()} == expected)
        listed, series = rows(server, 2), server.series()
        for total in summarise("timelines", "--by", "job"):
            job = total["job_id"]
            page = server.json(f"/state?job={job}")["description"]["job"]["totals"]
            assert (
                series[f'earviz_job_energy_joules{{job_id="{job}"}}'] == total["energy_j"] == page["energy_j"]
            )
            assert listed[job]["energy_quality"] == total["energy_quality"] == "share"


@pytest.mark.parametrize(
    "leave", [lambda: end_lane(45, 15, 400, job=2, user="user2"), Path("timelines/earviz_n1_2.evz").unlink]
)
def test_power_now_is_divided_while_a_neighbour_runs_whichever_job_reported_last(leave):
    write_lane([40, 30, 20, 10, 0], 400, job=1)
    write_lane([35, 25, 15], 400, job=2)
    for job in (1, 2):
        name_user(f"user{job}", job=job)
    with Server("timelines") as server:

        def powers():
            return [(row["power_w"], row["power_quality"]) for row in server.json("/jobs")["jobs"]]

        eventually(lambda: powers() == [(200, "share")] * 2)
        leave()
        eventually(lambda: powers()[0] == (400, "measured"))


def test_a_job_that_was_just_killed_takes_no_part_from_the_next_on_its_node():
    write_lane([50, 40, 30], 400, job=1)
    write_lane([10, 0], 500, job=2)
    with Server("timelines") as server:
        listed = rows(server, 2)
    assert [listed[2][key] for key in ("power_w", "power_quality", "energy_j")] == [500, "measured", 500 * 20]


def test_running_jobs_keep_no_timeline_open():
    for job in (1, 2):
        record_job(
            sealed="timelines/", job=job, first_node=f"n{job}0", nodes=2, records=20, start=second(300)
        )
        write_lane([20, 10], 300, job=job, node=f"n{job}0", step=1)
    with Server("timelines") as server:
        rows(server, 2)
        server.series()
        descriptors = Path(f"/proc/{server.process.pid}/fd")
        eventually(lambda: "evz" not in str([os.path.realpath(path) for path in descriptors.iterdir()]))


def test_a_block_that_is_half_written_is_waited_for():
    write_lane([30], 300, job=1, node="n2")
    path = write_lane([40, 30], 300, job=2)
    whole = write_lane([20, 10], 300, job=2, sequence=2).read_bytes()
    path.write_bytes(whole[:-10])
    with Server("timelines") as server:
        assert rows(server, 2)[2]["problem"] is None
        with path.open("ab") as file:
            file.write(whole[-10:])
        eventually(lambda: rows(server, 2)[2]["newest"] == 1000 * second(10))
