"""Traces at a coarser time: --every, and the default command on a huge job."""

import random
import re
import subprocess
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job
from support.host import record_job
from support.programs import REPLAY, environment, replay
from support.prv import Trace

POWER = "DC_NODE_POWER_W"


def trace(*options, name="t"):
    replay("in", "--format", "ear2prv", "-o", name, *options)
    return Trace(f"{name}.prv")


def integral(read, label, thread=(1, 1, 1)):
    return sum((end - begin) * value for begin, end, value in read.intervals(label, thread))


def test_an_interval_has_the_mean_of_its_time_and_the_sum_of_its_counts():
    samples = [(10, 100.0, 1000), (30, 400.0, 4000), (40, 200.0, 600), (55, 50.0, 300)]
    write_job("in", [loop(s, **{POWER: w}, CYCLES=c) for s, w, c in samples], [application(0, 60)])
    t = trace("--every", "25")
    assert t.intervals(POWER) == [(0, 25, 280), (25, 50, 180), (50, 55, 50)]
    assert t.events("CYCLES_COUNT") == [(0, 0), (25, 4000), (50, 1800), (55, 100)]
    assert t.intervals("CYCLES") == [(0, 25, 2800), (25, 50, 1160), (50, 55, 300)]
    assert t.states == {(1, 1, 1): [(0, 60, 1)]}


def test_a_gap_stays_blank_and_does_not_lower_the_mean():
    seconds = [*range(10, 101, 10), *range(510, 601, 10), *range(2010, 2101, 10)]
    write_job("in", [loop(s, **{POWER: 300.0}) for s in seconds], [application(0, 2100)])
    assert trace("--every", "1000").intervals(POWER) == [(400, 600, 300), (2000, 2100, 300)]


def test_nodes_share_their_boundaries_which_count_from_the_start_of_the_window():
    loops = [
        loop(s, node, **{POWER: float(s)})
        for node, at in (("n1", 10), ("n2", 47))
        for s in range(at, 130, 10)
    ]
    write_job("in", loops, [application(0, 130), application(37, 130, "n2")])
    t = trace("--every", "0:40", "--from", "5", "--to", "100")
    assert [time for time, _ in t.events(POWER)] == [0, 40, 80, 95]
    assert [time for time, _ in t.events(POWER, (1, 2, 1))] == [32, 40, 80, 95]


def test_a_value_that_is_no_number_costs_only_its_own_sample():
    write_job("in", [loop(s, **{POWER: w}) for s, w in ((10, 300.0), (20, "nan"), (30, 600.0), (40, "inf"))])
    assert trace("--every", "1m").intervals(POWER) == [(0, 40, 225)]


@pytest.mark.parametrize("every", ["7", "1m", "17m", "2d"])
def test_every_metric_of_a_recorded_job_adds_up_as_in_the_full_trace(every):
    record_job("in/", nodes=3, gpus=2, records=300, steps=2, plant=["gap", "idle-gpu"])
    full, coarse = trace(name="full"), trace("--every", every)
    assert coarse.labels() == full.labels() and coarse.rows == full.rows
    for label in full.labels():
        for thread in full.threads(label):
            ours, theirs = coarse.events(label, thread), full.events(label, thread)
            if label.endswith("_COUNT"):
                assert sum(n for _, n in ours) == pytest.approx(sum(n for _, n in theirs), abs=len(ours))
            elif full.ids[label] in (81, 82) or 1000 <= full.ids[label] < 10000 or full.ids[label] >= 100000:
                assert ours == theirs
            else:
                expected = pytest.approx(integral(full, label, thread), rel=1e-9, abs=0.01)
                assert integral(coarse, label, thread) == expected, label


def test_the_default_command_takes_an_interval_too_and_threads_change_nothing():
    watts = random.Random(1)
    nodes = [f"n{n}" for n in range(20)]
    write_job(
        "in", [loop(s, n, **{POWER: watts.uniform(200, 400)}) for n in nodes for s in range(10, 3000, 10)]
    )
    replay("in", "--every", "5m", "--threads", "3")
    assert Trace("earviz-7/earviz-7.prv").lines == trace("--every", "300", "--threads", "1").lines


@pytest.mark.parametrize("every", ["0", "0.5", "often", "2026-01-01", "-5"])
def test_what_is_no_interval_is_refused(every):
    assert "--every" in replay("--format", "ear2prv", "--every", every, status=2).stderr


def test_a_job_whose_full_trace_passes_a_gigabyte():
    truth = record_job(sealed="in/", nodes=96, gpus=8, records=8640)
    said = replay("in").stderr
    size, every = re.search(r"full trace would take about ([\d.]+) GB.* every (.*?);", said).groups()
    assert "--format ear2prv writes the full one" in said
    path = Path("earviz-1001/earviz-1001.prv")
    assert 5e6 < path.stat().st_size <= 100e6
    coarse = Trace(path)
    joules = sum(integral(coarse, POWER, thread) for thread in coarse.threads(POWER))
    assert joules == pytest.approx(truth["loop_energy_j"], rel=1e-6)
    assert coarse.events(POWER)[2][0] - coarse.events(POWER)[1][0] == int(every.removesuffix(" min")) * 60

    replay("in", "--format", "ear2prv", "--nodes", "cn01", "-o", "one")
    assert float(size) * 1e9 == pytest.approx(96 * Path("one.prv").stat().st_size, rel=0.1)
    command = [REPLAY, "in", "--format", "ear2prv", "-o", "full"]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as process:
        warning = next(line for line in process.stderr if "warning" in line)
        process.terminate()
    assert f"will take about {size} GB" in warning and "--every" in warning


def test_events_that_alone_would_not_fit_are_left_out_of_the_default_trace_and_it_says_so():
    record_job(sealed="in/", nodes=96, gpus=8, records=8640)
    rows = "".join(f"1001;1;5;cn01;{START + n // 4};0;{n}\n" for n in range(320_000))
    Path("in/job_events.csv").write_text(
        "JOBID;STEPID;APPID;NODENAME;TIMESTAMP;EVENT_TYPE;EVENT_VALUE\n" + rows
    )
    Path("in/job_loops.csv").write_text(
        f"JOBID;STEPID;APPID;NODENAME;{POWER};TIMESTAMP\n1001;1;5;cn01;9;{START + 80_000}\n"
    )
    assert "and none of EAR's events" in replay("in").stderr
    assert "new_frequency" not in Path("earviz-1001/earviz-1001.pcf").read_text()
