"""--merge: EAR's rows in another tool's trace."""

import gzip
import re
import resource
from pathlib import Path

import pytest

from support.app_trace import LABELS, SYSTEM_CLOCK, Merged, write_app_trace
from support.csvjob import START, application, loop, write_job, write_rows
from support.host import record_job
from support.programs import SANITIZED, replay
from support.prv import Trace

POWER = "DC_NODE_POWER_W"


def step_rows(start=0, seconds=100, nodes=("n1", "n2"), **key):
    """Node n draws 100 n W, and from 40 s on 300 W more."""
    loops = [
        loop(start + s, node, **key, **{POWER: 100.0 * n + 300 * (s > 40)})
        for n, node in enumerate(nodes, 1)
        for s in range(10, seconds + 1, 10)
    ]
    return loops, [application(start, start + seconds, node, **key) for node in nodes]


def write_steps(*steps):
    write_job("in", [row for loops, _ in steps for row in loops], [row for _, apps in steps for row in apps])


def run(*options, trace="app.prv", **keywords):
    if not Path("in").exists():
        write_steps(step_rows())
    return replay("in", "--format", "ear2prv", "--merge", trace, *options, **keywords)


def merge(*options, own=1, **keywords):
    result = run(*options, "-o", "out", **keywords)
    merged = Merged("out.prv", own)
    merged.stderr = result.stderr
    return merged


def files(pattern="app.*"):
    return {path: path.read_bytes() for path in Path().glob(pattern)}


# EAR's second 0 stands for 0.5 s on average, and MPI_Init returns at 2.5 s: the trace starts at -2 s.
ALIGNED = [(2, 42, 100), (42, 102, 400)]


@pytest.mark.parametrize("unit", ["_ns", "", "_us", "_ms"])
def test_power_stands_at_its_instant_and_the_original_records_are_all_kept(unit):
    original = write_app_trace(unit=unit).read_text().splitlines()
    before = files()
    merged = merge()
    assert merged.intervals() == ALIGNED
    assert merged.own_lines == original[1:] and merged.in_order
    assert Path("out.prv").read_text().splitlines()[1] == original[1]
    assert merged.header == original[0].replace(":1:4(", ":2:4(").replace("),1", "):2(1:1,1:2),1")
    assert merged.pcf.startswith(LABELS)
    assert files() == before
    assert "the end of MPI_Init and MPI_Finalize" in merged.stderr and "good to about 0.5 s" in merged.stderr
    assert "--trace-start -2.000" in merged.stderr and "warning" not in merged.stderr


def test_rows_keep_their_names_and_unnamed_ones_get_paravers():
    write_app_trace()
    rows = merge().rows
    ours = ["(7.0.100) @ n1", "(7.0.100) @ n2"]
    assert rows["THREAD"] == ["rank 0", "rank 1", "rank 2", "rank 3", *ours]
    assert rows["TASK"] == ["TASK 1.1", "TASK 1.2", "TASK 1.3", "TASK 1.4", *ours]
    assert rows["APPL"] == ["APPL 1", "(7.0.100) synthetic"]
    assert (rows["NODE"], rows["CPU"]) == (["n1", "n2"], ["1.n1", "2.n1", "3.n2", "4.n2"])


def test_nodes_are_matched_by_name_and_the_others_are_named():
    write_steps(step_rows(nodes=("n1", "n2", "n3")))
    write_app_trace(nodes=("N3.cluster.example", "n9", "n1"))
    merged = merge()
    assert merged.header.endswith("):2(1:3,1:1),1")
    assert merged.intervals(thread=(2, 2, 1)) == [(2, 42, 300), (42, 102, 600)]
    assert "no records for these nodes of app.prv: n9" in merged.stderr
    assert "app.prv lacks them: n2" in merged.stderr


def test_a_trace_of_other_nodes_is_refused():
    write_app_trace(nodes=("x1", "x2"))
    assert "was made on x[1-2], but job 7.0 ran on n[1-2]" in run(status=1).stderr


def test_without_names_nodes_are_paired_in_order_if_their_number_agrees():
    write_app_trace()
    Path("app.row").unlink()
    Path("app.pcf").unlink()
    merged = merge()
    assert merged.intervals() == ALIGNED and merged.rows["THREAD"][3] == "THREAD 1.4.1"
    assert "in their order" in merged.stderr and "there is no app.pcf" in merged.stderr
    assert "has 2 nodes and job 7.0 has 1" in run("--nodes", "n1", status=1).stderr


def test_a_trace_of_two_applications_without_hardware():
    Path("app.prv").write_text("#Paraver (01/01/26 at 10:00):101000000:0:2:1(1:0),1(2:0)\n1:0:2:1:2:0:9:1\n")
    merged = merge(own=2)
    assert merged.header.endswith(":0:3:1(1:0),1(2:0):2(1:1,1:1)")
    assert merged.intervals(thread=(3, 1, 1)) == [(0, 40, 100), (40, 100, 400)]


def test_ids_avoid_those_of_the_labels_and_of_unlabelled_events():
    write_app_trace(events=[(5, 9, 1), (5, 1000, 1)])
    assert merge().ids[POWER] == 700_000_009
    write_app_trace(events=[(5, 700_000_009, -1)])
    Path("app.pcf").write_text(LABELS + "\nEVENT_TYPE\n0 1 a\n0 710000001 b\n")
    merged = merge()
    assert merged.ids[POWER] == 720_000_009 and merged.intervals() == ALIGNED
    assert (
        f'evt_type 1 720000009\nwindow_filter_module evt_type_label 1 "{POWER}"'
        in Path("out.power.cfg").read_text()
    )


def test_a_label_that_the_trace_has_is_not_used_again():
    write_app_trace()
    run("-o", "once")
    merged = merge(trace="once.prv", own=2)
    assert merged.intervals(f"{POWER}_EAR", (3, 1, 1)) == ALIGNED
    assert f'"{POWER}_EAR"' in Path("out.mpi-power.cfg").read_text()


@pytest.mark.parametrize("every", [[], ["--every", "95"]])
def test_everything_that_the_ordinary_trace_holds_is_merged(every):
    record_job("in/", nodes=4, gpus=2, records=120, plant=["idle-gpu"])
    replay("in", "--format", "ear2prv", "-o", "own", *every)
    own = Trace("own.prv")
    write_app_trace(nodes=own.rows["NODE"], end=own.end_us / 1e6)
    merged = merge("--trace-start", "0", *every)
    assert {"finding_idle-gpu", "gpu_power", "CYCLES_COUNT"} <= own.labels()
    for label in own.labels():
        for thread in own.threads(label):
            assert merged.events(label, (thread[0] + 1, *thread[1:])) == own.events(label, thread), label
    assert merged.in_order

    write_app_trace(nodes=own.rows["NODE"][:1], init=None, end=50)
    assert merge("--trace-start", "600").in_order


def test_ear_events_outside_the_trace_are_left_out():
    write_steps(step_rows())
    keys = {"JOBID": 7, "STEPID": 0, "APPID": 100, "NODENAME": "n1", "EVENT_TYPE": 0}
    write_rows("in/job_events.csv", [{**keys, "TIMESTAMP": START + s, "EVENT_VALUE": s} for s in (5, 40, 90)])
    write_app_trace(init=None, end=30)
    assert merge("--trace-start", "25").events("new_frequency") == [(15, 40)]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("-3.25", [(3.25, 43.25, 100), (43.25, 103.25, 400)]),
        ("-1m", [(60, 100, 100), (100, 104, 400)]),
        ("+15", [(0, 25, 100), (25, 85, 400)]),
        (START - 1.5, [(1.5, 41.5, 100), (41.5, 101.5, 400)]),
        ("2026-01-01T00:00:35Z", [(0, 5, 100), (5, 65, 400)]),
    ],
)
def test_the_user_can_say_when_the_trace_started(start, expected):
    write_app_trace()
    merged = merge("--trace-start", start)
    assert merged.intervals() == expected and "as --trace-start says" in merged.stderr


def test_a_window_limits_the_rows_and_does_not_move_them():
    write_app_trace()
    assert merge("--from", "25", "--to", "55").intervals() == [(27, 42, 100), (42, 57, 400)]


def test_a_coarse_merge():
    write_app_trace()
    assert merge("--every", "52").intervals() == [(2, 52, 160), (52, 102, 400)]


def test_a_trace_that_misses_the_job_is_refused():
    write_app_trace()
    assert "but the selected records cover 1 min 40 s" in run("--trace-start", "1h", status=1).stderr
    assert not files("app-ear*")


def test_a_difference_in_length_is_shared_between_both_ends_and_stated():
    write_app_trace(finalize=105.5, end=106)
    merged = merge()
    assert merged.intervals()[0] == (3.5, 43.5, 100)
    assert "differ by 3.0 s, so this is good to about 2.0 s" in merged.stderr


def test_a_trace_of_another_length_or_an_unfinished_job_gets_a_warning():
    write_app_trace(finalize=62.5, end=63)
    merged = merge()
    assert merged.intervals() == [(2, 42, 100), (42, 63, 400)]
    assert "uncertain: app.prv runs for 1 min" in merged.stderr and "good to" not in merged.stderr
    record_job("killed/", nodes=1, records=12, end="sigkill")
    write_app_trace(nodes=["cn01"])
    assert "no end of that step" in replay("killed", "--format", "ear2prv", "--merge", "app.prv").stderr


@pytest.mark.parametrize("end", [20, 68])
def test_a_cut_trace_is_placed_by_the_cutters_offset_and_its_end_confirms_nothing(end):
    lines = write_app_trace(init=None, end=end).read_text().splitlines(keepends=True)
    lines.insert(2, '#20260305174100:CUTTER:Paraver:"C:/a.prv":30000000000:30000000000:50000000000\n')
    Path("app.prv").write_text("".join(lines))
    merged = merge()
    assert (
        merged.intervals() == [(0, 9.5, 100), (9.5, end, 400)] and "lacks the program's end" in merged.stderr
    )


def test_earl_that_ran_as_long_as_the_process_is_matched_to_the_whole_trace():
    write_app_trace(init=20, finalize=90, end=100)
    assert merge().intervals() == [(0, 39.5, 100), (39.5, 99.5, 400)]


def test_the_time_of_day_is_used_where_the_trace_holds_it_but_not_the_time_since_boot():
    write_app_trace(events=[(1, SYSTEM_CLOCK, (START * 1000 - 250) * 10**6)])
    merged = merge()
    assert merged.intervals()[0] == (1.25, 41.25, 100) and "time of day" in merged.stderr
    write_app_trace(events=[(1, SYSTEM_CLOCK, 400 * 86400 * 10**9)])
    assert merge().intervals() == ALIGNED


def test_the_step_as_long_as_the_trace_is_chosen_and_a_tie_is_refused():
    batch = step_rows(-1, 100, step=4294967291)
    write_steps(step_rows(-500, 300), step_rows(step=1), batch)
    write_app_trace()
    merged = merge()
    assert "start and end of 7.1" in merged.stderr and merged.intervals() == ALIGNED
    write_steps(step_rows(-500), step_rows(step=1))
    assert "7.0 (1 min 40 s), 7.1 (1 min 40 s); choose" in run(status=2).stderr
    assert merge("-j", "7.1").intervals() == ALIGNED


def test_the_view_has_the_calls_above_the_power_or_the_states_without_mpi():
    write_app_trace()
    run()
    view = Path("app-ear.mpi-power.cfg").read_text()
    assert re.findall("window_name (.*)", view)[0] == "MPI calls"
    assert re.findall("window_position_y (.*)", view) == ["40", "270"]
    assert re.findall("window_object (.*)", view) == [
        "appl { 2, { All, None } }",
        "appl { 2, { None, All } }",
    ]
    assert "window_level node" not in Path("app-ear.power.cfg").read_text()
    write_app_trace(init=None)
    run()
    assert "State As Is" in Path("app-ear.mpi-power.cfg").read_text()


def test_a_gzipped_trace_gives_a_gzipped_one_in_the_working_directory():
    plain = write_app_trace("traces/app.v2")
    Path("traces/app.v2.prv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    run(trace="traces/app.v2.prv.gz")
    assert Merged("app.v2-ear.prv.gz").intervals() == ALIGNED


@pytest.mark.parametrize("output", ["app", "app.prv.gz", "./app.pcf", "link", "new/../app"])
def test_the_original_is_never_written_over(output):
    write_app_trace()
    Path("link.pcf").symlink_to("app.pcf")
    before = files()
    assert "would change app.prv" in run("-o", output, status=2).stderr
    assert files() == before


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\n" + text.replace("\n", " \n\n").rstrip()).encode(),
        lambda text: text.replace("LEVEL ", "LEVEL\t").encode(),
    ],
)
def test_files_read_the_same_however_they_were_saved(save):
    original = write_app_trace().read_text().splitlines()
    for path in files():
        path.write_bytes(save(path.read_text()))
    merged = merge()
    assert merged.intervals() == ALIGNED and merged.own_lines == original[1:]
    assert "warning" not in merged.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("#Paraver", "Paraver", "app.prv:1: this is not a Paraver trace"),
        (":104000000000_ns", ":soon", "app.prv:1: the header's duration cannot be read at column 32"),
        ("2(2,2)", "2(2)", "list of nodes"),
        ("1:2),1", "1:3),1", "list of tasks"),
        ("1:2),1", "99999999:2),1", "limit of 1048576"),
        ("1:2:1:2:1:0:", "1:2:2:1:1:0:", "app.prv:4: '1:2:2:1:1:0:104000000000:1' belongs to a thread that"),
        ("1:2:1:2:1:0:", "1:2:1:2:1:0.5:", "app.prv:4: '1:2:1:2:1:0.5:104000000000:1' is not a record"),
        ("1:2:1:2:1:0:", "7:2:1:2:1:0:", "no kind of record"),
        (
            "4:1:104000000000:50000003:0\n",
            "4:1:104000000000:500",
            "lacks a field; the file seems to be cut short",
        ),
    ],
)
def test_a_damaged_trace_is_refused_with_the_place_and_nothing_is_written(old, new, message):
    path = write_app_trace()
    path.write_text(path.read_text().replace(old, new, 1))
    assert message in run(status=1).stderr
    assert not files("*app-ear*") and not files(".earviz*")


def test_other_unreadable_inputs():
    assert "cannot read app.prv: No such file" in run(status=1).stderr
    assert "not a pipe or directory" in run(trace="in", status=1).stderr
    path = write_app_trace(events=[(5, 1, n**5) for n in range(2000)])
    Path("cut.prv.gz").write_bytes(gzip.compress(path.read_bytes())[:-200])
    assert "compressed data are cut short" in run(trace="cut.prv.gz", status=1).stderr
    Path("app.row").write_text("LEVEL NODE SIZE 2\nn1\nn2\nLEVEL CPU many\n")
    assert "app.row:4: 'LEVEL CPU many' is not a heading" in run(status=1).stderr
    assert "--trace-start goes with --merge" in replay("in", "--trace-start", "1", status=2).stderr


@pytest.mark.skipif(SANITIZED, reason="a sanitizer reserves terabytes")
def test_a_trace_larger_than_the_memory_allowed_is_streamed():
    limit = 64 << 20
    path = write_app_trace()
    with path.open("a") as file:
        for _ in range(100):
            file.write(("2:1:1:1:1:104000000000" + ":42000050:1234567890" * 50 + "\n") * 1000)
    run("--threads", "1", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit)))
    assert Path("app-ear.prv").stat().st_size > path.stat().st_size > limit
    for large in (path, Path("app-ear.prv")):
        large.unlink()
