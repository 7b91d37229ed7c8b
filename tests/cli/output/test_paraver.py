"""What a trace holds. Many of these are cases that ear-job-visualizer gets wrong."""

import json
import random
import re
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job, write_rows
from support.host import record_job
from support.programs import ROOT, SANITIZED, replay
from support.prv import Trace

POWER = "DC_NODE_POWER_W"
LARGEST = 2**63 - 1


def trace(loops, applications=(), *options):
    """The trace of a job, with what the command said as its `stderr`."""
    result = replay(write_job("in", loops, applications), "--format", "ear2prv", "-o", "t", *options)
    read = Trace("t.prv")
    read.stderr = result.stderr
    return read


def powers(values, start=0, **keys):
    """A loop for each power, ten seconds apart."""
    return [loop(start + 10 * (i + 1), **{POWER: float(w)}, **keys) for i, w in enumerate(values)]


def gpus(*watts, **columns):
    """All eight column groups, as EAR writes them whatever the node has."""
    groups = {"POWER_W": watts, **columns}
    return {f"GPU{n}_{name}": (*values, *[0] * 8)[n] for n in range(8) for name, values in groups.items()}


def write_events(*events, app=100):
    keys = {"JOBID": 7, "STEPID": 0, "APPID": app, "NODENAME": "n1"}
    rows = [{**keys, "TIMESTAMP": START + s, "EVENT_TYPE": t, "EVENT_VALUE": v} for s, t, v in events]
    write_rows("in/job_events.csv", rows)


def test_a_sample_stands_at_the_end_of_the_time_it_covers():
    t = trace(powers([300.5, 0, 310.25]), [application(0, 35)])
    assert t.events(POWER) == [(0, 0), (10, 300_500_000), (20, 0), (30, 310_250_000)]
    assert t.states == {(1, 1, 1): [(0, 35, 1)]}
    assert t.events("START_TIME") == [(0, START)]
    assert t.events("END_TIME") == [(35, START + 35)]
    assert (t.date, t.end_us) == ("01/01/2026 at 00:00", 35_000_000)
    assert t.rows["APPL"] == ["(7.0.100) synthetic"]


def test_each_sample_is_written_once_however_many_nodes_there_are():
    nodes = range(1, 17)
    loops = [row for n in nodes for row in powers([n, n + 100], node=f"n{n}")]
    t = trace(loops, [application(0, 20, node=f"n{n}") for n in nodes])
    for n in nodes:
        assert t.events(POWER, (1, n, 1)) == [(0, 0), (10, n * 10**6), (20, (n + 100) * 10**6)]


def test_time_counts_from_the_window_even_before_the_job_and_between_its_steps():
    loops = powers([100]) + powers([200], start=50, step=1)
    applications = [application(0, 10), application(50, 60, step=1)]
    t = trace(loops, applications, "--from", START - 7.5)
    assert (t.intervals(POWER), t.end_us, t.date) == ([(7.5, 17.5, 100)], 67_500_000, "31/12/2025 at 23:59")
    assert "the trace starts at --from" in t.stderr
    assert trace(loops, applications, "--from", 30).intervals(POWER) == [(20, 30, 200)]


def test_a_late_node_has_its_own_start_and_end():
    loops = powers([100] * 9) + powers([200, 210], start=60, node="n2")
    t = trace(loops, [application(0, 95), application(60, 82, node="n2")])
    assert t.intervals(POWER, (1, 2, 1)) == [(60, 70, 200), (70, 80, 210)]
    assert t.states == {(1, 1, 1): [(0, 95, 1)], (1, 2, 1): [(60, 82, 1)]}


def test_a_counter_too_large_to_scale_is_clamped_and_also_given_exactly():
    counts = [9_223_372_036_854, 9_223_372_036_855, 2**62 + 1]
    t = trace([loop(10 * (i + 1), CYCLES=count) for i, count in enumerate(counts)])
    assert [v for _, v in t.events("CYCLES")] == [0, counts[0] * 10**6, LARGEST, LARGEST]
    assert [v for _, v in t.events("CYCLES_COUNT")] == [0, *counts]
    assert "2 of CYCLES; the exact values are in CYCLES_COUNT" in t.stderr


def test_nan_and_infinity_are_no_data_and_other_overflows_keep_their_sign():
    texts = ["nan", "-nan", "inf", "-inf", "1e300", "-1e13", "-2.5"]
    t = trace([loop(10 * (i + 1), CPI=text, TEMP0=-5) for i, text in enumerate(texts)])
    assert [v for _, v in t.events("CPI")] == [0, 0, 0, 0, 0, LARGEST, -LARGEST, -2_500_000]
    assert t.intervals("TEMP0") == [(0, 70, -5)]
    assert re.search("NaN or infinite.*: 4 of CPI", t.stderr)
    assert re.search("clamped.*: 2 of CPI\n", t.stderr)


def test_six_decimals_come_out_digit_for_digit_from_csv_and_from_timelines():
    chance = random.Random(1)
    millionths = [chance.randrange(10 ** chance.randint(1, 15)) for _ in range(1500)]
    loops = [loop(i + 1, MEM_GBS=f"{m // 10**6}.{m % 10**6:06}") for i, m in enumerate(millionths)]
    assert [v for _, v in trace(loops).events("MEM_GBS")] == [0, *millionths]
    replay("in", "--format", "stream", "-o", "timelines/")
    replay("timelines", "--format", "ear2prv", "-o", "u", "--threads", "1")
    for extension in ("prv", "pcf", "row"):
        assert Path(f"u.{extension}").read_bytes() == Path(f"t.{extension}").read_bytes()


@pytest.mark.parametrize("applications", [[], [application(0, 0, JOB_EARL_END_TIME=0)]])
def test_a_killed_job_runs_until_its_last_sample(applications):
    t = trace(powers([100, 110, 120]), applications)
    assert t.intervals(POWER) == [(0, 10, 100), (10, 20, 110), (20, 30, 120)]
    assert t.states == {(1, 1, 1): [(0, 30, 1)]}
    assert "END_TIME" not in t.labels()
    assert t.rows["TASK"] == ["(7.0.100) @ n1 [unfinished]"]


def test_nodes_and_applications_without_loops_keep_their_rows():
    applications = [application(0, 20), application(0, 20, node="n2"), application(30, 90, step=1)]
    t = trace(powers([100, 100]), applications)
    assert t.rows["TASK"] == ["(7.0.100) @ n1", "(7.0.100) @ n2 [no samples]", "(7.1.100) @ n1 [no samples]"]
    assert t.states[1, 2, 1] == [(0, 20, 1)] and t.states[2, 1, 1] == [(30, 90, 1)]
    assert t.threads(POWER) == [(1, 1, 1)]
    assert re.search("no loop records.*: n2\n", t.stderr)


def test_a_job_without_any_loops_or_length_is_still_a_trace():
    t = trace([], [application(5, 5)])
    assert t.states == {(1, 1, 1): [(0, 0, 1)]} and t.end_us > 0
    assert not list(Path().glob("*.cfg"))


def test_an_application_without_an_application_record_is_kept():
    t = trace(powers([100] * 5) + powers([40, 50], start=10, app=200), [application(0, 50)])
    assert t.intervals(POWER, (2, 1, 1)) == [(10, 20, 40), (20, 30, 50)]


def test_only_the_gpus_that_are_there_get_threads():
    loops = [
        loop(10, **gpus(300.0, 60.0, UTIL_PERC=(90, 0))),
        loop(10, node="n2", **gpus(UTIL_PERC=())),
        loop(10, node="n3", **gpus(0, 0, 250.0, UTIL_PERC=(0, 0, 80))),
    ]
    t = trace(loops, [application(0, 10, node=node) for node in ("n1", "n2", "n3")])
    assert [name.removeprefix("(7.0.100) ") for name in t.rows["THREAD"]] == [
        *["GPU 0 @ n1", "GPU 1 @ n1", "@ n2"],
        *["@ n3", "unused @ n3", "GPU 2 @ n3"],
    ]
    assert t.threads("gpu_power") == [(1, 1, 1), (1, 1, 2), (1, 3, 3)]
    assert t.events("gpu_util", (1, 1, 2)) == [(0, 0), (10, 0)]
    assert t.intervals("gpu_power", (1, 3, 3)) == [(0, 10, 250)]


def test_steps_share_the_nodes_which_are_in_natural_order():
    places = [(0, "n10"), (0, "n2"), (0, "n1"), (1, "n2"), (4294967291, "n1")]
    t = trace([row for step, node in places for row in powers([1, 2], step=step, node=node)])
    assert t.rows["NODE"] == ["n1", "n2", "n10"]
    assert t.rows["APPL"] == ["(7.0.100)", "(7.1.100)", "(7.batch.100)"]
    assert t.tasks == {(1, 1): (1, 1), (1, 2): (1, 2), (1, 3): (1, 3), (2, 1): (1, 2), (3, 1): (1, 1)}
    assert t.node_cpus == [2, 2, 1]


def test_applications_follow_their_nodes_unless_the_trace_is_classic():
    loops = powers([1, 1], app=900) + powers([2, 2], app=50, node="n2")
    assert trace(loops).rows["APPL"] == ["(7.0.900)", "(7.0.50)"]
    assert trace(loops, (), "--prv-classic").rows["APPL"] == ["(7.0.50)", "(7.0.900)"]


def test_temperatures_and_dcgm_values_are_there():
    columns = gpus(300.0, 310.0, TEMP=(61, 62), sm_active=(0.5, 0.25))
    t = trace([loop(10, TEMP0=55, TEMP1=57, TEMP2=0, **columns)], [application(0, 10)])
    assert t.intervals("TEMP0") == [(0, 10, 55)] and t.intervals("TEMP1") == [(0, 10, 57)]
    assert "TEMP2" not in t.ids
    assert t.intervals("gpu_temperature", (1, 1, 2)) == [(0, 10, 62)]
    assert t.intervals("dcgm_sm_active", (1, 1, 2)) == [(0, 10, 0.25)]


@pytest.mark.parametrize("columns", [{}, {"GPU0_POWER_W": 1.0}, gpus(1.0, 2.0, dram_active=(1.0, 1.0))])
def test_ids_do_not_depend_on_the_columns(columns):
    t = trace([loop(10, TEMP1=50, CYCLES=5, **columns)])
    frozen = {"AVG_CPUFREQ_KHZ": 0, POWER: 9, "L2_MISSES": 16, "DPOPS_512": 25, "START_TIME": 81}
    frozen |= {"END_TIME": 82, "gpu_power": 85, "gpu_gflops": 90, "dcgm_pcie_rx_bytes": 102}
    assert t.ids.items() >= {**frozen, "TEMP1": 10481, "CYCLES_COUNT": 10130}.items()
    assert sorted(n for n in t.ids.values() if n < 1000) == [*range(26), 81, 82, *range(85, 103)]


def test_zero_metrics_stay_only_where_existing_views_may_name_them():
    t = trace([loop(s, IO_MBS=0.0, CPU_UTIL=0, **gpus(1.0, GFLOPS=())) for s in (10, 20)])
    assert t.events("IO_MBS") == [(0, 0), (10, 0), (20, 0)]
    assert t.events("gpu_gflops") == [(0, 0)]
    assert "CPU_UTIL" not in t.ids


def test_a_gap_is_no_data_on_every_thread():
    loops = [loop(s, **{POWER: 100.0}, **gpus(10.0, 20.0)) for s in (10, 20, 30, 200, 210)]
    t = trace(loops, [application(0, 210)])
    assert t.intervals(POWER) == [(0, 30, 100), (190, 210, 100)]
    assert t.intervals("gpu_power", (1, 1, 2)) == [(0, 30, 20), (190, 210, 20)]


def test_a_window_cuts_the_samples_at_its_ends():
    t = trace(powers([1, 2, 3, 4, 5]), [application(0, 50)], "--from", "15", "--to", "38")
    assert t.intervals(POWER) == [(0, 5, 2), (5, 15, 3), (15, 23, 4)]
    assert t.events("START_TIME") == [(0, START + 15)] and t.end_us == 23_000_000


def test_a_window_that_starts_in_a_gap_starts_blank():
    t = trace(powers([1] * 3) + powers([2, 2], start=190), [application(0, 210)], "--from", "100")
    assert t.intervals(POWER) == [(90, 110, 2)]


def test_whole_node_samples_are_labelled():
    t = trace(powers([400, 400], app=0, WHOLE_NODE=1), [application(0, 20, app=0)])
    assert t.rows["TASK"] == t.rows["THREAD"] == ["(7.0.0) @ n1 [whole node]"]


def test_events_of_ear_have_named_values_and_end_with_their_application():
    write_events(
        (2, 4, 1), (10, 4, 3), (12, 5, 2), (15, 0, 2_400_000), (16, 9, -3), (17, 777, 5), (18, 2**31, 1)
    )
    t = trace(powers([1, 1]), [application(0, 25), application(30, 60, step=1)])
    assert t.spans("earl_state") == [(2, 10, "FIRST_ITERATION"), (10, 25, "SIGNATURE_STABLE")]
    assert t.spans("earl_phase") == [(12, 25, "APP_MPI_BOUND")]
    assert t.events("new_frequency") == [(15, 2_400_000)] and t.events("energy_saving") == [(16, -3)]
    assert t.events("ear_event_777") == [(17, 5)] and t.ids["earl_phase"] == 100005
    assert "leaves out 1 event " in t.stderr
    assert '"earl_phase"' in Path("t.ear.cfg").read_text()


def test_findings_are_events_on_the_row_they_concern():
    columns = {POWER: 900.0, **gpus(300.0, 60.0, UTIL_PERC=(95, 0))}
    times = {node: range(10, 1210, 10) for node in ("n1", "n2", "n3")}
    times["n2"] = [s for s in times["n2"] if not 300 < s <= 700]
    loops = [loop(s, node=node, **columns) for node in times for s in times[node]]
    t = trace(loops, [application(0, 1200, node=node) for node in times])
    assert t.threads("finding_idle-gpu") == [(1, 1, 2), (1, 2, 2), (1, 3, 2)]
    assert t.spans("finding", (1, 1, 2)) == [(0, 1200, "idle-gpu")]
    assert t.threads("finding_gap") == [(1, 2, 1)]
    assert t.spans("finding_gap", (1, 2, 1)) == [(300, 700, "gap")]
    assert '"finding_gap"' in Path("t.findings.cfg").read_text()


def test_the_configuration_lets_other_columns_in_and_keeps_metrics_out():
    chosen = {"^MY_": "Float64", "^finding|_COUNT$": "Float64", "^CPI$": None}
    Path("c.json").write_text(json.dumps({"ear2prv": {"loop": chosen}}))
    t = trace([loop(10, CPI=1.0, CYCLES=3, MY_RATE=2.5, OTHER=1.0, CYCLES_COUNT=4)], (), "-c", "c.json")
    assert t.intervals("MY_RATE") == [(0, 10, 2.5)]
    assert t.intervals("extra_CYCLES_COUNT") == [(0, 10, 4)]
    assert not {"CPI", "OTHER"} & t.labels()
    other = trace([loop(10, MY_FIRST=1.0, MY_RATE=2.5)], (), "-c", "c.json")
    assert other.ids["MY_RATE"] == t.ids["MY_RATE"] >= 1_000_000


def test_names_stay_text():
    node = "#né:1\x1b[31m"
    t = trace(powers([1], node=node), [application(0, 10, node=node, JOBNAME="a\tb\x0c{{id}} %s%n LEVEL")])
    assert t.rows["NODE"] == ["#né:1?[31m"]
    assert t.rows["APPL"] == ["(7.0.100) a?b?{{id}} %s%n LEVEL"]


def test_a_classic_trace_has_the_same_events_in_the_form_that_compss_merges():
    write_events((2, 4, 1))
    job = [loop(s, CPI=0.5, CYCLES=s, **gpus(1.0, 2.0)) for s in (10, 20)], [application(0, 20)]
    compact, classic = trace(*job), trace(*job, "--prv-classic")
    assert {len(line.split(":")) for line in classic.lines} == {8}
    assert len(compact.lines) < len(classic.lines) and classic.labels() == compact.labels()
    for label in compact.labels():
        for thread in compact.threads(label):
            assert classic.events(label, thread) == compact.events(label, thread)
    assert f"2:1:1:1:1:0:81:{START}" in classic.lines
    listed = [line.split("\t") for line in Path("t.pcf").read_text().splitlines() if line.startswith("0")]
    assert {label: int(number) for _, number, label in listed} == classic.ids


def test_views_show_only_what_the_trace_holds():
    t = trace([loop(10, PCK_POWER_W=90.0, CPI=0.0, TEMP0=50, TEMP1=51, **{POWER: 0.0})], [application(0, 10)])
    shown = {
        path.name: re.findall(r'evt_type 1 (\d+)\n.* evt_type_label 1 "(.*)"', path.read_text())
        for path in Path().glob("*.cfg")
    }
    package = [("11", "PCK_POWER_W")]
    sockets = [(str(t.ids[label]), label) for label in ("TEMP0", "TEMP1")]
    assert shown == {"t.power.cfg": package + sockets, "t.mean-power.cfg": package, "t.energy.cfg": package}


@pytest.mark.skipif(SANITIZED, reason="slow, and the same code runs on smaller jobs")
def test_more_threads_than_paraver_loads_are_reported_with_a_remedy():
    write_job("in", [loop(10, node=f"n{n}", GPU7_POWER_W=1.0) for n in range(8192)])
    said = replay("in", "--format", "ear2prv").stderr
    assert "65536 threads" in said and "--nodes" in said
    assert "threads" not in replay("in", "--format", "ear2prv", "--nodes", "n[1-8191]").stderr


def test_the_manual_lists_the_ids_that_traces_have():
    listed = {}
    for first, labels in re.findall(
        r"^\| (\d+)-\d+ \| (.*) \|$", (ROOT / "docs/paraver.md").read_text(), re.M
    ):
        listed |= {label.strip("`"): n for n, label in enumerate(labels.split(", "), int(first))}
    assert listed == trace(powers([1]), [application(0, 10)]).ids


def test_the_trace_of_a_recorded_job_holds_its_energy():
    truth = record_job("timelines/", nodes=3, gpus=2, records=40, steps=2)
    replay("timelines", "--format", "ear2prv", "-o", "t")
    t = Trace("t.prv")
    intervals = [interval for thread in t.threads(POWER) for interval in t.intervals(POWER, thread)]
    joules = sum((end - begin) * watts for begin, end, watts in intervals)
    assert joules == pytest.approx(truth["loop_energy_j"], rel=1e-6)
    assert len(t.threads("gpu_power")) == 3 * 2 * 2 and t.spans("earl_phase")
