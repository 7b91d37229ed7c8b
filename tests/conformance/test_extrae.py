"""A trace from real Extrae, merged, and read back by real Paraver."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.app_trace import BARRIER, Merged, write_app_trace
from support.csvjob import START, application, loop, write_job
from support.earl import earl_environment, mpirun
from support.paramedir import paramedir, timeline, windows
from support.programs import environment, replay, require_peer

PROGRAM = Path(__file__).with_name("step.c")


def trace_program(env, preload=""):
    """Makes app.prv. Returns the Unix times of MPI_Init's return, the barrier and MPI_Finalize."""
    extrae = require_peer("EARVIZ_EXTRAE", "an installed Extrae")
    launcher = mpirun()
    subprocess.run(["mpicc", "-DWITH_MPI", "-o", "step", PROGRAM], check=True)
    start = f'SLURM_TASK_PID=$$ LD_PRELOAD="{preload} {extrae}/lib/libmpitrace.so" exec ./step'
    # Started before MPI_Init, Extrae 5.1 never finalizes MPI, and mpirun reports a failure.
    env |= {"EXTRAE_SKIP_AUTO_LIBRARY_INITIALIZE": "1"}
    env |= {"EXTRAE_ON": "1", "EXTRAE_HOME": str(extrae), "HOME": str(Path.cwd())}
    ran = subprocess.run([*launcher, "sh", "-c", start], env=env, capture_output=True, text=True, timeout=200)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    subprocess.run(
        [extrae / "bin/mpi2prv", "-f", "TRACE.mpits", "-o", "app.prv"], check=True, capture_output=True
    )
    return map(float, re.search("^times (.*)", ran.stdout, re.MULTILINE)[1].split())


def barrier_s():
    return (
        int(re.search(rf"^2:\d+:1:1:1:(\d+):50000002:{BARRIER}\b", Path("app.prv").read_text(), re.M)[1])
        / 1e9
    )


def merge(*options):
    return replay("in", "--format", "ear2prv", "--merge", "app.prv", *options).stderr


def stated_error_s(said):
    """With the rounding of the message and of paramedir."""
    return float(re.search(r"good to about ([\d.]+) s", said)[1]) + 0.06


def power_step_s(trace):
    """paramedir rounds times to 10 ms, so neighbouring samples may not meet exactly."""
    (intervals,) = timeline(trace, Path("out.mpi-power.cfg").read_text()).values()
    watts = [value for _, _, value in intervals]
    assert watts == sorted(watts) and set(watts) == {100, 400}, intervals
    assert all(abs(a[1] - b[0]) < 0.011 for a, b in itertools.pairwise(intervals)), intervals
    return intervals[watts.index(400)][0]


def test_extraes_events_are_unchanged_and_a_power_step_meets_the_barrier_at_which_it_happened():
    start, barrier, end = trace_program(environment())
    first, step, last = (int(time) - START for time in (start, barrier, end))
    node = os.uname().nodename.split(".")[0]
    loops = [loop(s, node, DC_NODE_POWER_W=100.0 if s <= step else 400.0) for s in range(first + 1, last + 1)]
    write_job("in", loops, [application(first, last, node)])

    said = merge("-o", "out")
    assert Merged("out.prv").own_lines == Path("app.prv").read_text().splitlines()[1:]
    assert power_step_s("out.prv") == pytest.approx(barrier_s(), abs=stated_error_s(said))
    calls = dict(windows("out.mpi-power.cfg"))["MPI calls"]
    for view in (calls, calls.replace("Last Evt Val", "State As Is")):
        own = [row for row in paramedir("app.prv", view) if row[0][:1] != "#"]
        assert len(own) > 10
        assert [row for row in paramedir("out.prv", view) if row[0].startswith("1.")] == own
    barriers = [
        row[0] for row in paramedir("out.prv", calls) if row[0][:1] != "#" and float(row[3]) == BARRIER
    ]
    assert barriers == ["1.1.1", "1.2.1"]

    merge("-o", "out.prv.gz", "--trace-start", f"{barrier - barrier_s():.3f}")
    assert power_step_s("out.prv.gz") == pytest.approx(barrier_s() - barrier % 1, abs=0.02)


def test_with_real_earl_in_the_same_program_the_origin_is_as_good_as_stated():
    ear = require_peer("EARVIZ_EAR", "an installed EAR")
    env = earl_environment(ear, os.getpid()) | {"EARVIZ_PREFIX": f"{Path.cwd()}/in/"}
    _, barrier, _ = trace_program(env, f"{ear}/lib/libearld.so")
    said = merge("-o", "out")
    ((second, unix_second),) = Merged("out.prv").events("START_TIME")
    error_s = (unix_second - second) - (barrier - barrier_s())
    print(said, f"the origin is off by {error_s:.3f} s")
    assert abs(error_s) <= stated_error_s(said)


@pytest.mark.parametrize("unit", ["_ns", "", "_ms"])
def test_paraver_reads_every_view_of_a_merged_trace(unit):
    write_app_trace(unit=unit)
    loops = [loop(s, node, DC_NODE_POWER_W=250.0) for node in ("n1", "n2") for s in range(10, 101, 10)]
    write_job("in", loops, [application(0, 100, node) for node in ("n1", "n2")])
    merge("-o", "out")
    for path in Path().glob("out.*.cfg"):
        assert paramedir("out.prv", path.read_text()), path
    power = timeline("out.prv", Path("out.mpi-power.cfg").read_text())
    assert power == {"2.1": [(2, 102, 250)], "2.2": [(2, 102, 250)]}
    energy = paramedir("out.prv", Path("out.energy.cfg").read_text())
    assert not [row for row in energy if row[0].startswith("TASK")]
    assert [float(row[1]) for row in energy if row[0].startswith("(7.0.100) @")] == [25000, 25000]
