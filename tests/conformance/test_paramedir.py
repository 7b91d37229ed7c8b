"""Real Paraver reads our traces, with ear-job-visualizer's views and with ours."""

import re
import subprocess
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job, write_rows
from support.paramedir import paramedir, timeline, windows
from support.programs import ROOT, read_rows, reference, replay, require_peer
from support.prv import Trace

PUBLIC = [reference(f"ear/csv/public/69478_{kind}.csv") for kind in ("loops", "apps")]


def table(trace, path):
    """The rows of a view's last table."""
    return {row[0]: float(row[1]) for row in paramedir(trace, Path(path).read_text()) if row[0][:1] == "("}


@pytest.mark.parametrize("options", [["-o", "t.prv"], ["-o", "t.prv.gz", "--prv-classic"]])
@pytest.mark.parametrize("view", ["basic_metrics_5.0.cfg", "basic_and_gpu_5.0.cfg"])
def test_every_window_of_the_incumbent_shows_what_it_shows_of_its_own_trace(view, options):
    replay(*PUBLIC, "--format", "ear2prv", *options)
    with_values = 0
    for name, text in windows(reference("incumbent") / view):
        expected = timeline(reference("incumbent/69478.prv"), text)
        assert timeline(options[1], text) == expected, name
        with_values += bool(expected)
    assert with_values >= 8


def test_two_steps_read_as_in_the_trace_that_the_incumbent_writes_of_them():
    incumbent = require_peer("EARVIZ_INCUMBENT", "ear-job-visualizer")
    for path, times in zip(PUBLIC, (["TIMESTAMP"], ["START_TIME", "END_TIME"]), strict=True):
        first = read_rows(path)
        second = [row | {"STEPID": 1} | {name: int(row[name]) + 300 for name in times} for row in first]
        write_rows(path.name, first + second)
    options = [
        "--format",
        "ear2prv",
        "-j",
        "69478",
        "--loops-file",
        PUBLIC[0].name,
        "--apps-file",
        PUBLIC[1].name,
    ]
    subprocess.run([incumbent, *options, "-o", "theirs"], check=True, capture_output=True, timeout=300)
    replay(*options, "-o", "ours")
    for name, text in windows(reference("incumbent/basic_metrics_5.0.cfg")):
        expected = timeline("theirs.prv", text)
        assert timeline("ours.prv", text) == expected, name
    assert list(expected) == ["1.1", "2.1"]


@pytest.mark.parametrize("every", [[], ["--every", "1m"]])
def test_mean_power_and_energy_of_the_public_job(every):
    replay(*PUBLIC, "--format", "ear2prv", "-o", "t", *every)
    row = "(69478.0.362346) @ spr4271"
    assert round(table("t.prv", "t.mean-power.cfg")[row], 4) == 1991.4832
    loops = read_rows(PUBLIC[0])
    times = [int(read_rows(PUBLIC[1])[0]["START_TIME"])] + [int(r["TIMESTAMP"]) for r in loops]
    joules = sum(float(r["DC_NODE_POWER_W"]) * (times[i + 1] - times[i]) for i, r in enumerate(loops))
    assert table("t.prv", "t.energy.cfg")[row] == pytest.approx(joules)


def write_busy_job():
    """Two steps that overlap on n2, which starts late, has a gap, and lacks GPU 1. All views apply."""
    node = "AVG_CPUFREQ_KHZ AVG_IMCFREQ_KHZ CPU_UTIL PERC_MPI IO_MBS MEM_GBS GFLOPS CPI TEMP0 TEMP1"
    node += " PCK_POWER_W DRAM_POWER_W"
    gpu = "MEM_UTIL_PERC FREQ_KHZ GFLOPS TEMP sm_active tensor_active dram_active"

    def sample(second, watts, present, **keys):
        columns = {name: 20 + i + second // 100 for i, name in enumerate(node.split())}
        for n in present:
            columns |= {f"GPU{n}_{name}": 40 + n + i for i, name in enumerate(gpu.split())}
            columns |= {f"GPU{n}_POWER_W": 50.0 + n, f"GPU{n}_UTIL_PERC": 0 if n else 90}
        return loop(second, DC_NODE_POWER_W=watts, **columns, **keys)

    loops = [sample(s, 500.0, (0, 1)) for s in range(10, 610, 10)]
    loops += [sample(s, 300.0, (0, 2), node="n2") for s in (*range(70, 110, 10), *range(410, 610, 10))]
    loops += [sample(s, 40.0, (), node="n2", step=1) for s in range(510, 710, 10)]
    write_job(
        "in", loops, [application(0, 600), application(60, 600, "n2"), application(500, 700, "n2", step=1)]
    )
    keys = {"JOBID": 7, "STEPID": 0, "APPID": 100, "NODENAME": "n1", "TIMESTAMP": START + 5}
    write_rows("in/job_events.csv", [{**keys, "EVENT_TYPE": t, "EVENT_VALUE": 2} for t in (4, 5, 8)])
    replay("in", "--format", "ear2prv", "-o", "t")


def test_every_window_of_our_views_shows_the_values_of_its_events():
    write_busy_job()
    trace = Trace("t.prv")
    # These two need a merged trace and marks.
    templates = sorted(
        {path.stem for path in (ROOT / "config/views").glob("*.view")} - {"mpi-power", "regions"}
    )
    assert sorted(path.name.split(".")[1] for path in Path().glob("t.*.cfg")) == templates
    for view in templates:
        for name, text in windows(f"t.{view}.cfg"):
            label = re.findall('evt_type_label 1 "(.*)"', text)[-1]
            level = re.findall("window_level (.*)", text)[-1]
            if level not in ("task", "thread") or name == "Power of all GPUs (W)":
                continue
            numbers = {name: value for value, name in trace.value_names[label].items()}
            expected = {}
            for thread in trace.threads(label):
                found = trace.spans(label, thread) if numbers else trace.intervals(label, thread)
                row = ".".join(map(str, thread if level == "thread" else thread[:2]))
                if found:
                    expected[row] = [(begin, end, numbers.get(value, value)) for begin, end, value in found]
            assert expected and timeline("t.prv", text) == expected, name


def test_our_sums_over_gpus_nodes_and_the_job():
    write_busy_job()
    views = dict(windows("t.power.cfg"))
    assert timeline("t.prv", views["Power of all GPUs (W)"]) == {
        "1.1": [(0, 600, 101)],
        "1.2": [(60, 100, 102), (400, 600, 102)],
    }
    assert list(timeline("t.prv", views["DC power by node, all steps added (W)"]).values()) == [
        [(0, 600, 500)],
        [(60, 100, 300), (400, 500, 300), (500, 600, 340), (600, 700, 40)],
    ]
    (total,) = timeline("t.prv", views["DC power of the job, all steps added (W)"]).values()
    assert [watts for _, _, watts in total] == [500, 800, 500, 800, 840, 40]
    assert list(table("t.prv", "t.mean-power.cfg").values()) == [500, 300, 40]
    assert list(table("t.prv", "t.energy.cfg").values()) == [500 * 600, 300 * 240, 40 * 200]


def test_a_coarse_trace_has_the_same_means_and_energies():
    write_busy_job()
    replay("in", "--format", "ear2prv", "--every", "7m", "-o", "c")
    assert list(table("c.prv", "c.mean-power.cfg").values()) == [500, 300, 40]
    assert list(table("c.prv", "c.energy.cfg").values()) == [500 * 600, 300 * 240, 40 * 200]


def test_extreme_values_two_samples_of_one_instant_and_a_node_without_loops():
    loops = [loop(s, DC_NODE_POWER_W=watts) for s, watts in ((10, 5.0), (10, 7.0), (20, "1e20"), (30, "nan"))]
    write_job("in", loops, [application(0, 30), application(0, 30, "n2")])
    replay("in", "--format", "ear2prv", "-o", "t")
    for _, text in windows("t.power.cfg"):
        assert list(timeline("t.prv", text).values()) == [[(0, 10, 5), (10, 20, 9223372036854.78)]]
