"""Each rule on three synthetic nodes that draw 400 W for 2000 s, and the look-alikes that are no fault."""

import json

import pytest

from support.csvjob import START, application, write_job
from support.programs import summarise
from support.steady import steady_job, steady_rows


def findings(directory, *arguments):
    (row,) = summarise(directory, *arguments)
    return [(found["code"], "".join(found["nodes"]), found["energy_j"]) for found in row["findings"]]


def where(nodes, first=0, last=2000, otherwise=None, **columns):
    return lambda node, second: columns if node in nodes and first < second <= last else otherwise or {}


def gpus(first_util, second_util, khz=1_500_000, celsius=60):
    return {
        "GPU0_POWER_W": 100.0,
        "GPU0_UTIL_PERC": first_util,
        "GPU0_FREQ_KHZ": khz,
        "GPU0_TEMP": celsius,
        "GPU1_POWER_W": 50.0,
        "GPU1_UTIL_PERC": second_util,
    }


def silent(nodes, first, last):
    return lambda node, second: None if node in nodes and first < second <= last else {}


SLOW = {"AVG_CPUFREQ_KHZ": 1_500_000}
BUSY = gpus(90, 90)
WAITING = {"PERC_MPI": 35.0}
CASES = {
    "healthy": (None, []),
    "straggler": (where("ac", **WAITING), [("straggler", "b", 2 * 0.25 * 400 * 2000)]),
    "one node writes for all": (where("b", IO_MBS=500.0, otherwise=WAITING), []),
    "brief imbalance": (where("ac", 0, 200, **WAITING), []),
    "nodes take turns": (lambda node, second: {} if node == "abc"[(second - 1) // 700] else WAITING, []),
    "throttled beside steady I/O": (
        where("b", **SLOW, IO_MBS=50.0, otherwise={**WAITING, "IO_MBS": 50.0}),
        [("throttle", "b", 3 * 0.25 * 400 * 2000)],
    ),
    "a low clock in a long checkpoint": (
        lambda node, second: {"IO_MBS": 500.0, **where("b", **SLOW)(node, second)} if second > 1600 else {},
        [],
    ),
    "a slower kind of node": (where("b", **SLOW, DEF_FREQ_KHZ=1_500_000), []),
    "no counters but CPI": (where("abc", CPI=0.3, MEM_GBS=0.0, GFLOPS=0.0), []),
    "integer work on a stream": (where("abc", IO_MBS=50.0, GFLOPS=0.0), []),
    "throttle": (where("b", 1000, **SLOW), [("throttle", "b", 0.25 * 400 * 1000)]),
    "all hot": (where("abc", 1800, **SLOW, TEMP0=95), [("throttle", "abc", 3 * 0.25 * 400 * 200)]),
    "throttled, so no straggler": (
        where("b", **SLOW, otherwise=WAITING),
        [("throttle", "b", 3 * 0.25 * 400 * 2000)],
    ),
    "clock set by EAR": (where("b", 1000, **SLOW, DEF_FREQ_KHZ=1_500_000, TEMP0=95), []),
    "idle node with a low clock": (where("b", 1000, **SLOW, GFLOPS=1.0), []),
    "all slow in one phase": (where("abc", 1000, **SLOW), []),
    "hot GPU": (
        where("a", 1000, **gpus(90, 90, 900_000, 90), otherwise=BUSY),
        [("throttle", "a", 0.4 * 100 * 1000)],
    ),
    "unused GPU": (where("c", **gpus(90, 0), otherwise=BUSY), [("idle-gpu", "c", 50 * 2000)]),
    "GPU stops": (where("c", 1000, **gpus(90, 0), otherwise=BUSY), [("idle-gpu", "c", 50 * 1000)]),
    "CPU phase": (where("abc", 0, 1000, **gpus(0, 0), otherwise=BUSY), []),
    "weak GPU": (where("a", **gpus(10, 90), otherwise=BUSY), [("weak-gpu", "a", 0.9 * 100 * 2000)]),
    "MPI": (where("abc", PERC_MPI=50.0), [("mpi-wait", "abc", 3 * 0.5 * 400 * 2000)]),
    "spinning": (where("a", 1000, CPI=0.3, MEM_GBS=0.1, GFLOPS=0.0), [("busy-wait", "a", 400 * 1000)]),
    "memory": (where("abc", CPI=1.5, MEM_GBS=180.0), [("memory-bound", "abc", 3 * 0.1 * 250 * 2000)]),
    "I/O": (where("abc", 1200, IO_MBS=90.0, GFLOPS=1.0), [("io-stall", "abc", 3 * 400 * 800)]),
    "checkpoint": (where("abc", 1800, IO_MBS=90.0, GFLOPS=1.0), []),
    "I/O beside computation": (where("abc", IO_MBS=90.0), []),
    "gap": (silent("b", 500, 900), [("gap", "b", None)]),
    "silent to the end": (silent("b", 1500, 2000), [("gap", "b", None)]),
    "all silent": (silent("abc", 500, 900), []),
    "a gap does not magnify a phase": (
        lambda node, second: (
            {"CPI": 1.5, "MEM_GBS": 180.0} if second <= 700 else silent("b", 800, 1900)(node, second)
        ),
        [("gap", "b", None)],
    ),
    "short hole": (silent("b", 500, 540), []),
    "absurd power": (where("a", 100, 120, DC_NODE_POWER_W=9e6), [("sensor", "a", None)]),
    "dead sensor": (where("a", 1000, DC_NODE_POWER_W=0.0), [("sensor", "a", None)]),
    "less than its parts": (where("a", DC_NODE_POWER_W=100.0), [("sensor", "a", None)]),
}


@pytest.mark.parametrize("case", CASES)
def test_rule(tmp_path, case):
    change, expected = CASES[case]
    priced = [(code, nodes, joules and pytest.approx(joules, rel=1e-4)) for code, nodes, joules in expected]
    assert findings(steady_job(tmp_path, change)) == priced


def test_a_cool_slow_node_under_an_optimising_policy_is_not_throttled(tmp_path):
    assert findings(steady_job(tmp_path, where("b", 1000, **SLOW), policy="min_energy")) == []


def test_a_cool_slow_node_that_the_others_wait_for_is_throttled_under_any_policy(tmp_path):
    job = steady_job(tmp_path, where("b", **SLOW, otherwise=WAITING), policy="min_energy")
    assert findings(job) == [("throttle", "b", pytest.approx(3 * 0.25 * 400 * 2000))]


@pytest.mark.parametrize("nodes", ["ab", "abc"])
@pytest.mark.parametrize(("policy", "celsius"), [("min_energy", 0), ("monitoring", 55)])
def test_a_node_that_waits_may_lower_its_clock(tmp_path, nodes, policy, celsius):
    change = where("b", **SLOW, PERC_MPI=22.0, TEMP0=celsius)
    assert findings(steady_job(tmp_path, change, nodes=nodes, policy=policy)) == []


def test_a_window_within_a_gap_shows_it(tmp_path):
    job = steady_job(tmp_path, silent("b", 500, 1200))
    assert findings(job, "--from", 600, "--to", 1100) == [("gap", "b", None)]


def test_a_window_on_a_cpu_phase_does_not_make_a_gpu_unused(tmp_path):
    job = steady_job(tmp_path, where("abc", 0, 600, **gpus(0, 0), otherwise=BUSY))
    assert findings(job, "--to", 100) == []
    (idle,) = summarise(job, "--to", 500)[0]["findings"]
    assert "GPU 0 on a sat idle, and drew 100 W for 8 min 20 s." in idle["text"]


@pytest.mark.parametrize(
    ("first", "last", "when"),
    [
        (0, 2000, "throughout"),
        (0, 1200, "until 20 min into the job"),
        (600, 2000, "from 10 min into the job onwards"),
        (300, 900, "5 min to 15 min into the job"),
    ],
)
def test_a_finding_says_when(tmp_path, first, last, when):
    (found,) = summarise(steady_job(tmp_path, where("b", first, last, **SLOW)))[0]["findings"]
    assert f". When: {when}. " in found["text"]


def test_a_single_node_is_compared_with_its_past(tmp_path):
    job = steady_job(tmp_path, where("a", 1000, **SLOW), nodes="a")
    assert findings(job) == [("throttle", "a", pytest.approx(100_000))]


def test_a_killed_node_is_unfinished_and_no_gap(tmp_path):
    loops, applications = steady_rows(silent("c", 1000, 2000))
    assert findings(write_job(tmp_path, loops, applications[:2])) == [("unfinished", "c", None)]


def test_a_short_job_is_judged_only_on_unused_gpus(tmp_path):
    job = steady_job(tmp_path, where("abc", **gpus(5, 0), PERC_MPI=90.0), seconds=60)
    assert findings(job) == [("idle-gpu", "abc", 3 * 50 * 60)]
    assert summarise(job)[0]["too_short_to_judge"]


def test_a_gpu_that_another_application_uses_is_not_idle(tmp_path):
    rows = [application(0, 1000, app=1, **gpus(90, 0)), application(0, 790, app=2, **gpus(90, 90))]
    assert findings(write_job(tmp_path, [], rows)) == []


def test_findings_are_ranked_and_say_where_and_when(tmp_path):
    def change(node, second):
        return {**gpus(90, 0 if node == "a" else 90), **where("b", 400, **SLOW)(node, second)}

    first, second = summarise(steady_job(tmp_path, change))[0]["findings"]
    assert (first["code"], second["code"]) == ("throttle", "idle-gpu")
    assert (first["places"][0]["start_time"], first["places"][0]["end_time"]) == (START + 400, START + 2000)
    assert "1.50 GHz" in first["text"]
    assert "GPU 1 on a" in second["text"]
    assert "100 kJ" in second["text"]


def test_the_configuration_moves_a_threshold(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"findings": {"mpi-wait": {"min_share": 0.6}}}))
    job = steady_job(tmp_path / "job", where("abc", PERC_MPI=50.0))
    assert findings(job, "-c", tmp_path / "config.json") == []
