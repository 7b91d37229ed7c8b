"""Findings need positive evidence, keep to what the job held, and say what they could not judge."""

import json
import random
import time

import pytest

from support import evz
from support.csvjob import BATCH, START, application, loop, write_job
from support.host import record_job
from support.programs import replay, summarise
from support.server import Server
from support.steady import HEALTHY, steady_job, steady_rows

SPINNING = {"CPI": 0.3, "MEM_GBS": 0.1, "GFLOPS": 0.0}
MEMORY = {"CPI": 1.5, "MEM_GBS": 180.0}
# The ids of docs/format.md.
IDS = {
    "cpi": 5,
    "gbs": 7,
    "io_mbs": 8,
    "mpi": 9,
    "watts": 10,
    "gflops": 18,
    "cpu_util": 19,
    "gpu_watts": 51,
    "gpu_util": 54,
    "window": 81,
    "read": 83,
    "written": 84,
    "start": 119,
    "end": 120,
    "node_cpus": 145,
    "exclusive": 149,
    "gpu_mask": 151,
}


def found(directory, *arguments):
    return {
        finding["code"]: finding for row in summarise(directory, *arguments) for finding in row["findings"]
    }


def always(**columns):
    return lambda _node, _second: columns


def second_half(first=None, **columns):
    return lambda _node, second: columns if second > 1000 else first or {}


def timeline(directory, values, node="a", **context):
    """1000 s at 400 W on one node. values(second) gives what differs; a list is a value for each GPU."""

    def record(second, columns):
        lists = {name: value if isinstance(value, list) else [value] for name, value in columns.items()}
        keyed = {evz.key(IDS[name], i): one for name, some in lists.items() for i, one in enumerate(some)}
        return (START + second) * 1000, keyed

    usual = {"watts": 400.0, "cpi": 0.5, "gbs": 5.0, "gflops": 20.0, "io_mbs": 0.0}
    usual |= {"window": 20.0, "read": 0, "written": 1000}
    blocks = [
        (evz.CONTEXT, [record(0, {"node_cpus": 128, **context})]),
        (evz.LOOP, [record(second, usual | values(second)) for second in range(20, 1001, 20)]),
        (evz.APPLICATION, [record(1000, {"start": START, "end": START + 1000, "watts": 400.0})]),
    ]
    data = (evz.Block(records, kind, sequence=i, node=node) for i, (kind, records) in enumerate(blocks))
    (directory / f"earviz_{node}_7.evz").write_bytes(b"".join(map(evz.encode, data)))
    return directory


QUIET = {
    "text from start to end": always(**SPINNING),
    "a serial phase without arithmetic": second_half(**SPINNING, CPU_UTIL=100),
    "a parallel phase that reads a little": second_half(**SPINNING, CPU_UTIL=6400, IO_MBS=3.0),
    "a busy parser on a fast stream": always(IO_MBS=50.0, GFLOPS=0.001, CPU_UTIL=100),
    "a parser of which the CPU time is unknown": always(IO_MBS=50.0, GFLOPS=0.001),
    "one core beside neighbours' memory traffic": always(**MEMORY, CPU_UTIL=100),
    "MIG with counters": always(GPU0_POWER_W=90.0, GPU0_UTIL_PERC=0, GPU0_GFLOPS=900.0),
    "MIG without counters": always(GPU0_POWER_W=280.0, GPU0_UTIL_PERC=0, DC_NODE_POWER_W=700.0),
}


@pytest.mark.parametrize("case", QUIET)
def test_a_look_alike_is_no_finding(tmp_path, case):
    assert found(steady_job(tmp_path, QUIET[case], nodes="a")) == {}


def test_wide_vectors_may_lower_the_clock(tmp_path):
    change = second_half(AVG_CPUFREQ_KHZ=1_600_000, GFLOPS=900.0)
    assert found(steady_job(tmp_path, change, nodes="a")) == {}


def test_many_cpus_that_stop_computing_spin(tmp_path):
    job = steady_job(tmp_path, second_half({"CPU_UTIL": 6400}, **SPINNING, CPU_UTIL=6400), nodes="a")
    assert found(job)["busy-wait"]["energy_j"] == 400 * 1000


def test_a_program_without_arithmetic_stalls_when_its_cpus_stop(tmp_path):
    change = second_half({"GFLOPS": 0.0, "CPU_UTIL": 800}, GFLOPS=0.0, CPU_UTIL=20, IO_MBS=90.0)
    assert found(steady_job(tmp_path, change, nodes="a"))["io-stall"]["energy_j"] == 400 * 1000


def test_a_meter_that_lags_in_a_run_of_seconds_is_no_fault(tmp_path):
    assert found(write_job(tmp_path, [], [application(0, 4, DC_NODE_POWER_W=93.0, PCK_POWER_W=138.5)])) == {}


def test_a_node_that_may_write_unseen_is_no_straggler(tmp_path):
    def change(node, second):
        return {"GFLOPS": 0.01, "PERC_MPI": 70.0 if node == "a" else 98.0} if second > 1000 else {}

    findings = found(steady_job(tmp_path, change))
    assert set(findings) == {"mpi-wait"}
    assert (
        "waited for a while it did next to no arithmetic. It may have been reading or writing"
        in findings["mpi-wait"]["text"]
    )


def test_a_timeline_shows_the_first_process_writing(tmp_path):
    writing = {"gflops": 0.01, "mpi": 70.0, "written": 20 * 50 << 20}
    for node in "abc":
        late = writing if node == "a" else {"gflops": 0.01, "mpi": 98.0}
        timeline(tmp_path, lambda second, late=late: late if second > 500 else {"mpi": 10.0}, node)
    findings = found(tmp_path)
    assert set(findings) == {"io-stall", "mpi-wait"}
    assert (findings["io-stall"]["nodes"], findings["io-stall"]["energy_j"]) == (["a"], 400 * 500)


def noisy_job(directory, count, slow, others_mpi):
    rng = random.Random(count)

    def change(node, _second):
        columns = slow if node == "n0" else {"PERC_MPI": others_mpi}
        return columns | {"PERC_MPI": columns["PERC_MPI"] + rng.uniform(-9, 9)}

    return steady_job(directory, change, nodes=[f"n{i}" for i in range(count)])


@pytest.mark.parametrize("count", [6, 200])
def test_noise_among_peers_does_not_raise_the_price_of_throttling(tmp_path, count):
    job = noisy_job(tmp_path, count, {"AVG_CPUFREQ_KHZ": 1_500_000, "PERC_MPI": 10.0}, 10.0)
    assert found(job)["throttle"]["energy_j"] == pytest.approx(0.25 * 400 * 2000)


@pytest.mark.parametrize("count", [6, 200])
def test_a_noisy_straggler_costs_its_mean_lag(tmp_path, count):
    job = noisy_job(tmp_path, count, {"PERC_MPI": 10.0}, 26.0)
    assert found(job)["straggler"]["energy_j"] == pytest.approx((count - 1) * 0.16 * 400 * 2000, rel=0.08)


@pytest.mark.parametrize("nodes", ["ab", "abcdefgh"])
def test_noise_alone_makes_no_straggler(tmp_path, nodes):
    rng = random.Random(1)
    assert found(steady_job(tmp_path, lambda _n, _s: {"PERC_MPI": rng.uniform(0, 50)}, nodes=nodes)) == {}


@pytest.mark.parametrize(("mask", "blamed"), [(0b0011, []), (0b0111, [2]), (0b1111, [2, 3])])
def test_only_granted_gpus_are_blamed(tmp_path, mask, blamed):
    gpus = {"gpu_watts": [80.0, 80.0, 50.0, 50.0], "gpu_util": [90, 90, 0, 0]}
    idle = found(timeline(tmp_path, lambda _: gpus, exclusive=0, gpu_mask=mask)).get("idle-gpu")
    assert [place["gpu"] for place in (idle["places"] if idle else [])] == blamed
    assert not idle or "granted" not in idle["text"]


def test_without_dc_power_a_price_is_set_against_the_recorded_energy_only(tmp_path):
    rows = [application(0, 600, GPU0_POWER_W=50.0, GPU0_UTIL_PERC=0)]
    assert "100% of the step's recorded energy" in found(write_job(tmp_path, [], rows))["idle-gpu"]["text"]


def test_an_unknown_grant_is_said_and_keeps_a_job_on_part_of_a_node_unjudged(tmp_path):
    gpu = {"GPU0_POWER_W": 50.0, "GPU0_UTIL_PERC": 0, "CPU_POWER0": 250.0}
    whole = steady_job(tmp_path / "whole", always(**gpu), nodes="a")
    assert "do not say which GPUs the job was granted" in found(whole)["idle-gpu"]["text"]
    (row,) = summarise(steady_job(tmp_path / "part", always(**gpu, DC_JOB_POWER_W=150.0), nodes="a"))
    assert row["findings"] == []
    assert "GPU use (the job had part of a node" in row["judgement"]


def test_a_gpu_that_starts_after_the_last_loop_is_not_idle(tmp_path):
    record = application(0, 19, GPU0_POWER_W=150.0, GPU0_UTIL_PERC=40)
    assert found(write_job(tmp_path, [loop(13, GPU0_POWER_W=50.0, GPU0_UTIL_PERC=0)], [record])) == {}


def test_a_short_step_may_prepare_the_gpu_work_of_another(tmp_path):
    prepare = application(0, 60, GPU0_POWER_W=50.0, GPU0_UTIL_PERC=0)
    train = application(60, 900, step=1, GPU0_POWER_W=250.0, GPU0_UTIL_PERC=90)
    assert found(write_job(tmp_path, [], [prepare, train])) == {}


def test_a_small_part_of_a_node_held_alone_is_priced_by_the_idle_share(tmp_path):
    finding = found(timeline(tmp_path, lambda _: {"cpu_util": 400}, exclusive=1))["underused-node"]
    assert finding["energy_j"] == pytest.approx(400 * 1000 * 124 / 128)
    assert "4.0 of its 128 CPUs" in finding["text"]
    assert "share" in finding["text"]


@pytest.mark.parametrize(
    ("values", "exclusive"),
    [
        ({"cpu_util": 400}, 0),
        ({"cpu_util": 3200}, 1),
        ({"cpu_util": 400, "gpu_watts": [250.0], "gpu_util": [90]}, 1),
        ({"cpu_util": 100, "gbs": 90.0}, 1),
        ({}, 1),
    ],
    ids=["shared", "a quarter", "GPU work", "children that EAR does not follow", "no utilization"],
)
def test_few_busy_cpus_need_not_be_waste(tmp_path, values, exclusive):
    assert found(timeline(tmp_path, lambda _: values, exclusive=exclusive)) == {}


def allocation(directory, step_from, outside_w):
    """A batch step of 2000 s on two nodes, whose one step draws 400 W until the end."""
    mean_w = (outside_w * step_from + 400 * (2000 - step_from)) / 2000
    batch = {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0, "JOB_START_TIME": START}
    batch |= {"JOB_END_TIME": START + 2000, "NODEMGR_TIME_SEC": 2000, "NODEMGR_DC_NODE_POWER_W": mean_w}
    rows = [application(0, 0, node, step=BATCH, app=0) | batch for node in "ab"]
    return write_job(directory, [], rows + [application(step_from, 2000, node, **HEALTHY) for node in "ab"])


def test_time_without_a_step_costs_what_the_steps_leave(tmp_path):
    finding = found(allocation(tmp_path, 800, 150))["idle-allocation"]
    assert (finding["step_id"], finding["nodes"]) == (BATCH, ["a", "b"])
    assert finding["energy_j"] == pytest.approx(2 * 150 * 800)
    assert "no step for 13 min, 40% of the allocation" in finding["text"]


@pytest.mark.parametrize(
    ("step_from", "outside_w"), [(100, 150), (800, 390)], ids=["brief", "work without srun"]
)
def test_time_without_a_step_need_not_be_idle(tmp_path, step_from, outside_w):
    assert found(allocation(tmp_path, step_from, outside_w)) == {}


def test_loops_without_their_applications_file_are_not_unfinished(tmp_path):
    (row,) = summarise(write_job(tmp_path, steady_rows()[0]))
    assert (row["findings"], row["unfinished"]) == ([], False)
    assert "whether it ended (no application record was given)" in row["judgement"]
    notes = replay(tmp_path, "--format", "summary").stderr
    assert "end is not known" in notes
    assert "killed" not in notes


def test_a_node_of_an_mpi_step_that_stops_early_is_unfinished_without_that_file(tmp_path):
    loops, _ = steady_rows(lambda node, second: None if node == "c" and second > 1000 else {})
    assert found(write_job(tmp_path, loops))["unfinished"]["nodes"] == ["c"]


def test_a_killed_step_stays_unfinished_while_a_later_one_runs():
    now = int(time.time())
    record_job(nodes=1, records=3, period=10, start=now - 3000, end="sigkill")
    record_job(nodes=1, records=3, period=10, start=now, end="sigkill", step=1)
    with Server("timelines") as server:
        job = json.loads(server.get("/state"))["description"]["job"]
    assert [(finding["code"], finding["step"]) for finding in job["findings"]] == [("unfinished", 0)]
    assert job["totals"]["finding_count"] == 1


def test_a_requeued_job_whose_last_run_ended_is_not_unfinished(tmp_path):
    first = [loop(second, "a", **HEALTHY) for second in range(20, 1001, 20)]
    again = [loop(second, "b", app=101, **HEALTHY) for second in range(9020, 10001, 20)]
    (row,) = summarise(write_job(tmp_path, first + again, [application(9000, 10000, "b", app=101)]))
    assert (row["runs"], row["findings"], row["unfinished"]) == (2, [], False)
    assert summarise(tmp_path, "--by", "job")[0]["unfinished"] is False
    assert "killed" not in replay(tmp_path, "--format", "summary").stderr
    assert "7.0: requeued" in replay(tmp_path, "--format", "compare", status=1).stderr


@pytest.mark.parametrize(
    ("record", "words", "seconds"),
    [
        ({}, "is missing from", 3 * 2000 - 400),
        ({"DC_NODE_POWER_W": 400.0}, "from the application record", 3 * 2000),
    ],
)
def test_a_gap_says_whether_the_total_has_its_energy(tmp_path, record, words, seconds):
    loops, ends = steady_rows(lambda node, second: None if node == "b" and 500 < second <= 900 else {})
    (row,) = summarise(write_job(tmp_path, loops, [end | record for end in ends]))
    assert words in row["findings"][0]["text"]
    assert row["energy_j"] == pytest.approx(400 * seconds)


def test_a_price_says_what_it_rests_on(tmp_path):
    assert "assumed saving" in found(steady_job(tmp_path / "1", always(**MEMORY)))["memory-bound"]["text"]
    halved = always(PERC_MPI=50.0, CPU_POWER0=500.0, DC_JOB_POWER_W=400.0)
    assert "modelled share" in found(steady_job(tmp_path / "2", halved))["mpi-wait"]["text"]


@pytest.mark.parametrize(
    ("columns", "policy", "khz"),
    [
        ({"AVG_CPUFREQ_KHZ": 3_100_000, "DEF_FREQ_KHZ": 2_601_000}, "monitoring", 2_600_000),
        (MEMORY, "monitoring", 1_800_000),
        ({"PERC_MPI": 50.0}, "monitoring", 1_800_000),
        (MEMORY, "min_energy", None),
        ({}, "monitoring", None),
    ],
)
def test_a_lower_clock_is_suggested_without_a_figure(tmp_path, columns, policy, khz):
    job = steady_job(tmp_path, always(**columns), policy=policy)
    suggestion = summarise(job)[0].get("suggestion")
    assert bool(suggestion) == bool(khz) == ("--format compare" in " ".join(text_of(job).split()))
    if khz:
        assert f"srun --ear-policy=monitoring --ear-cpufreq={khz}'" in suggestion
        assert "J" not in suggestion.replace("NEW_JOB", "")


def text_of(job):
    return replay(job, "--format", "summary").stdout


def test_a_short_step_is_not_called_free_of_findings(tmp_path):
    job = steady_job(tmp_path, seconds=60)
    assert summarise(job)[0]["judged"] == "not"
    assert "No findings" not in text_of(job)
    assert "too short to judge" in text_of(job)


def test_a_step_names_what_its_records_cannot_show(tmp_path):
    (row,) = summarise(write_job(tmp_path, [], [application(0, 900, DC_NODE_POWER_W=400.0, CPI=0.5)]))
    assert (row["judged"], row["finding_count"]) == ("partly", 0)
    assert "throttling, busy waiting and I/O stalls (no loop records)" in row["judgement"]
    assert "waiting for memory (no hardware counters)" in row["judgement"]
    assert "No findings in what could be judged." in text_of(tmp_path)


def test_each_of_many_steps_lists_its_own_findings(tmp_path):
    waits = {step: 10.0 + step % 3 * 30 for step in range(30)}
    rows = [
        application(400 * step, 400 * step + 400, step=step, DC_NODE_POWER_W=400.0, PERC_MPI=mpi)
        for step, mpi in waits.items()
    ]
    for row in summarise(write_job(tmp_path, [], rows)):
        expected = [(row["step_id"], 400 * 4 * waits[row["step_id"]])] * (waits[row["step_id"]] > 30)
        assert [(finding["step_id"], finding["energy_j"]) for finding in row["findings"]] == expected
        assert row["finding_count"] == len(expected)
