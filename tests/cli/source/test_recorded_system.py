"""The system around a job from timelines, and the number of ranks."""

from pathlib import Path

import pytest
from pytest import approx

from support import evz
from support.csvjob import START, application, write_job
from support.evz import Block, encode, key
from support.host import record_job
from support.programs import replay, summarise

POWER, WHOLE_NODE, JOB_START, JOB_END = key(10), key(110), key(117), key(118)
WINDOW = ["--start-time", START + 50, "--end-time", START + 350]


def write(job, node, start, end, watts, whole_node=True, hole=()):
    """A sample every 10 s. Those that end in the hole have a power of 0, which is none."""
    label = {"job": job, "node": node, "writer": 10 * job + int(node[1:])}
    loops = [
        ((START + t) * 1000, {POWER: 0.0 if t in hole else watts} | ({WHOLE_NODE: 1} if whole_node else {}))
        for t in range(start + 10, end + 1, 10)
    ]
    application = [((START + end) * 1000, {JOB_START: START + start, JOB_END: START + end})]
    Path(f"p_{node}_{job}.evz").write_bytes(
        encode(Block(loops, **label)) + encode(Block(application, kind=evz.APPLICATION, **label))
    )


@pytest.fixture
def jobs():
    write(1, "n1", 0, 200, 400.0)
    write(2, "n1", 100, 200, 400.0)
    write(2, "n2", 100, 300, 600.0)
    write(3, "n3", 150, 250, 90.0, whole_node=False)
    write(4, "n1", 1000, 1100, 500.0)


def test_a_job_sees_the_others_that_ran_meanwhile(jobs):
    (row,) = summarise(".", "-j", 1)
    assert (row["system_source"], row["system_concurrent_jobs"], row["system_sharing_jobs"]) == (
        "timelines",
        2,
        1,
    )
    assert row["system_concurrent_nodes"] == 3
    assert row["system_concurrent_node_hours"] == approx((100 + 100 + 50) / 3600)
    assert (row["system_nodes"], row["system_energy_node_j"]) == (1, approx(200 * 400))
    assert "as far as the timelines show" in replay("-j", 1, "--format", "summary").stdout


def test_a_window_counts_a_nodes_seconds_once_and_only_whole_nodes(jobs):
    (row,) = summarise(*WINDOW)
    assert (row["system_nodes"], row["system_concurrent_jobs"]) == (2, 3)
    assert row["system_energy_node_j"] == approx(150 * 400 + 200 * 600)
    assert row["system_coverage"] == approx((150 + 200) / (2 * 300))
    assert (row["system_dc_power_min"], row["system_dc_power_max"]) == (400, 600)
    assert summarise(*WINDOW, "--nodes", "n2")[0]["system_energy_node_j"] == approx(200 * 600)


def test_a_sample_without_values_covers_nothing_and_hides_no_other():
    write(1, "n1", 50, 350, 400.0, hole=range(151, 251))
    (row,) = summarise(*WINDOW)
    assert (row["system_energy_node_j"], row["system_coverage"]) == approx((200 * 400, 200 / 300))
    write(2, "n1", 150, 250, 700.0)
    (row,) = summarise(*WINDOW)
    assert (row["system_energy_node_j"], row["system_coverage"]) == approx((200 * 400 + 100 * 700, 1))


def test_nothing_is_said_of_what_was_not_recorded(jobs):
    assert "system_concurrent_jobs" not in summarise("p_n1_1.evz", "-j", 1)[0]
    assert "system_concurrent_jobs" not in summarise(".", "-j", 4)[0]
    assert (
        "Timelines can stand in"
        in replay("--start-time", START + 500, "--end-time", START + 600, status=1).stderr
    )


@pytest.mark.parametrize(
    ("variables", "ranks"),
    [
        ({"SLURM_STEP_NUM_TASKS": 8}, 8),
        ({"SLURM_STEP_NUM_TASKS": 2, "OMPI_COMM_WORLD_SIZE": 96}, 96),
        ({}, None),
    ],
)
def test_the_ranks_are_those_that_the_launcher_states(variables, ranks):
    record_job(nodes=2, records=6, env=variables)
    assert summarise("timelines")[0].get("ranks") == ranks
    assert (f"{ranks} ranks" in replay("timelines", "--format", "summary").stdout) == bool(ranks)


@pytest.mark.parametrize(
    ("with_earl", "processes", "ranks"),
    [(1, 96, 96), (1, 1, None), (0, 64, None)],
    ids=["mpi", "earl-gives-any-other-program-1", "the-daemon-gives-the-cpus"],
)
def test_ears_count_of_processes_is_taken_only_for_an_mpi_program(with_earl, processes, ranks):
    columns = {"EARL_ENABLED": with_earl, "JOB_NPROCS": processes, "DC_NODE_POWER_W": 300.0}
    write_job("in", [], [application(0, 100, node, **columns) for node in ("n1", "n2")])
    assert summarise("in")[0].get("ranks") == ranks
