"""--by region, against jobs whose regions have a known power."""

import csv
import random
import re
from pathlib import Path

import numpy
import pytest
from PIL import Image
from pytest import approx

from support.csvjob import START, application, loop, write_job
from support.marked_job import marked_job, write_marks
from support.programs import replay, summarise
from support.prv import Trace
from support.steady import steady_job

WATTS = {"load": 250, "forward": 620, "backward": 480, None: 180}


def regions(*arguments):
    return {row["region"]: row for row in summarise("job", "--by", "region", *arguments)}


def logged(text, *arguments):
    Path("log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return regions("--marks", "log.csv", *arguments)


def column(rows, key):
    return {label: row.get(key) for label, row in rows.items()}


def two_hours(seed, shortest, longest):
    rng = random.Random(seed)
    cycles = int(7200 / len(WATTS) / ((shortest + longest) / 2)) + 1
    return [(label, rng.uniform(shortest, longest), WATTS[label]) for _ in range(cycles) for label in WATTS]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("shortest", "longest", "target", "split"), [(60, 300, 0.02, "direct"), (1, 4, 0.05, "least-squares")]
)
def test_energy_meets_the_target_with_2_percent_noise(seed, shortest, longest, target, split):
    truth = marked_job(two_hours(seed, shortest, longest), noise=0.02, seed=seed)
    rows = regions("--marks", "marks.csv")
    assert column(rows, "energy_j") == approx(truth, rel=target)
    assert set(column(rows, "energy_split").values()) == {split}
    assert set(column(rows, "energy_quality").values()) == {"measured" if split == "direct" else "estimated"}
    assert rows["forward"]["gflops_mean"] == approx(520, rel=0.01)
    assert [rows[label]["cpi_mean"] for label in ("load", "forward")] == approx([1 / 1.5, 1 / 5.2], rel=0.01)
    assert sum(column(rows, "energy_j").values()) == approx(summarise("job")[0]["energy_j"], rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("shift", "clock_error"), [(0.5, 0.5), (0.8, 0), (-1.3, 0)], ids=["whole seconds", "early", "slow meter"]
)
def test_short_regions_meet_the_target_when_all_samples_are_off_the_same_way(seed, shift, clock_error):
    truth = marked_job(two_hours(seed, 1, 4), noise=0.02, seed=seed, clock_error=clock_error, shift=shift)
    rows = regions("--marks", "marks.csv")
    assert column(rows, "energy_j") == approx(truth, rel=0.05)
    assert all(abs(row["energy_j"] - truth[label]) < row["energy_error_j"] for label, row in rows.items())


@pytest.mark.parametrize("clock_error", [0, 0.5])
def test_the_error_holds_the_truth_and_is_not_idle(clock_error):
    misses = 0
    for seed in range(5):
        truth = marked_job(two_hours(seed, 1, 4), noise=0.02, seed=seed, clock_error=clock_error)
        for label, row in regions("--marks", "marks.csv").items():
            misses += abs(row["energy_j"] - truth[label]) > row["energy_error_j"]
            assert row["energy_error_j"] < 0.1 * sum(truth.values()) / len(truth) * 1.5
    assert misses <= 2


@pytest.mark.parametrize("jitter", [0, 0.002])
def test_a_mix_that_does_not_vary_is_shared_out_by_time_and_says_so(jitter):
    rng = random.Random(1)
    pieces = []
    for _ in range(900):
        shift = rng.uniform(-jitter, jitter)
        pieces += [("a", 0.5 + shift, 200), ("b", 1.5 - shift, 600)]
    marked_job([*pieces, ("save", 200, 300)], noise=0.005)
    rows = regions("--marks", "marks.csv")
    assert [rows[label]["energy_split"] for label in ("a", "b", "save")] == ["time", "time", "direct"]
    assert [rows[label]["power_mean_w"] for label in ("a", "b", "save")] == approx([500, 500, 300], rel=0.01)
    assert rows["a"]["energy_quality"] == "estimated"
    assert not {"energy_error_j", "gflops_mean"} & set(rows["a"])
    text = " ".join(replay("job", "--by", "region", "--marks", "marks.csv").stdout.split())
    assert "a, b: energy could only be shared out by time" in text


def test_a_mix_that_only_seems_to_vary_is_not_fitted():
    """Every sample really lasts five cycles, but whole seconds make some seem longer or shorter."""
    rng = random.Random(2)
    loops = [loop(s + rng.choice([0, 1]), DC_NODE_POWER_W=400.0 + s % 7) for s in range(10, 2000, 10)]
    write_job("job", loops, [application(0, 1992)])
    rows = logged("".join(f"{START + s},{'ab'[s % 2]}\n" for s in range(1992)))
    assert rows["a"]["energy_split"] == "time"


def test_without_loops_energy_is_shared_out_by_time():
    write_job("job", [], [application(0, 100, DC_NODE_POWER_W=300.0)])
    rows = logged("10,40,a\n")
    assert column(rows, "energy_j") == approx({"a": 9000, "(unmarked)": 21000})
    assert rows["a"]["energy_split"] == "time"


def test_time_after_the_last_sample_counts_in_the_error():
    """The last 8 s have only the application's mean power, far above that of the region there."""
    loops = [loop(s, DC_NODE_POWER_W=600.0 if s <= 300 else 100.0) for s in range(10, 341, 10)]
    write_job("job", loops, [application(0, 348, DC_NODE_POWER_W=(300 * 600 + 48 * 100) / 348)])
    row = logged("0,300,solve\n300,348,save\n")["save"]
    assert abs(row["energy_j"] - 4800) <= row["energy_error_j"] + 1


def test_the_last_regions_error_takes_in_the_second_that_ear_cuts_off():
    """The program really ran from 0.9 to 100.9 s, so that `save` used 40.9 s x 400 W."""
    steady_job("job", nodes="a", seconds=100)
    rows = logged("0.9,60,solve\n60,100.9,save\n")
    assert 0 < 40.9 * 400 - rows["save"]["energy_j"] <= rows["save"]["energy_error_j"] < 500
    assert logged("0,101,all\n")["all"]["energy_error_j"] == 0


def test_many_labels_each_get_their_own_samples():
    truth = marked_job([(f"epoch {i}", 95, 300 + i) for i in range(70)])
    assert column(regions("--marks", "marks.csv"), "energy_j") == approx(
        {**truth, "(unmarked)": 0}, rel=0.005
    )


def test_nested_regions_add_up_and_have_an_inclusive_figure():
    steady_job("job", nodes="ab")
    rows = logged("0,1000,epoch\n0,200,load\n600,700,load\n1000,1400,epoch\n900,1600,save\n")
    seconds = {"epoch": 600 + 400, "load": 300, "save": 100 + 200, "(unmarked)": 400}
    assert list(rows) == list(seconds)
    assert column(rows, "duration_s") == approx(seconds)
    assert column(rows, "energy_j") == approx({label: 800 * s for label, s in seconds.items()})
    assert column(rows, "count") == {"epoch": 2, "load": 2, "save": 1, "(unmarked)": None}
    assert [rows[label]["energy_inclusive_j"] for label in ("epoch", "save")] == approx(
        [800 * 1400, 800 * 700]
    )
    assert (rows["load"]["power_mean_w"], rows["load"]["power_peak_w"], rows["load"]["cpi_mean"]) == (
        800,
        800,
        0.5,
    )


def test_a_window_and_carbon_apply_and_rows_go_to_csv():
    steady_job("job", nodes="a")
    logged("0,1000,a\n")
    replay(
        "job",
        "--by",
        "region",
        "--marks",
        "log.csv",
        "--from",
        100,
        "--to",
        1100,
        "--co2",
        100,
        "-o",
        "r.csv",
    )
    assert [
        (row["region"], float(row["co2_g"])) for row in csv.DictReader(Path("r.csv").read_text().splitlines())
    ] == [
        ("a", approx(10)),
        ("(unmarked)", approx(10 / 9)),
    ]


def test_a_region_without_records_is_a_lower_bound():
    steady_job("job", lambda node, second: None if 500 < second < 900 else {}, nodes="a")
    assert column(logged("400,1000,gap\n"), "energy_quality") == {
        "gap": "lower-bound",
        "(unmarked)": "measured",
    }


def test_one_nodes_marks_hold_for_its_step_and_several_nodes_have_their_own():
    steady_job("job", lambda node, second: {"DC_NODE_POWER_W": 400.0 if node == "a" else 600.0}, nodes="ab")
    write_marks("job", "a", [(100, "begin", "x"), (300, "end", "x")])
    assert regions()["x"]["energy_j"] == approx(200 * 1000)
    assert regions("--nodes", "b")["x"]["energy_j"] == approx(200 * 600)
    write_marks("job", "b", [(200, "begin", "y"), (600, "end", "")])
    write_marks("job", "a", [(1000, "next", "script"), (1100, "next", "")], step="", process=0)
    write_marks("job", "a", [(0, "begin", "another job's")], job=8)
    rows = regions()
    assert column(rows, "duration_s") == approx({"x": 100, "y": 200, "script": 100, "(unmarked)": 1600})
    assert [rows[label]["energy_j"] for label in ("x", "y", "script")] == approx([80e3, 240e3, 100e3])


@pytest.mark.parametrize("way", ["directory", "file", "EARVIZ_PREFIX", "EARVIZ_SITE_PREFIX"])
def test_marks_are_found_wherever_the_timelines_are(way):
    replay(steady_job("job", nodes="a", seconds=100), "--format", "stream", "-o", "runs/")
    write_marks("runs", "a", [(10, "begin", "x"), (30, "end", "x")])
    paths = {"directory": ["runs"], "file": ["runs/earviz_a_7.evz"]}.get(way, [])
    env = {} if paths else {way: f"{Path.cwd()}/runs/"}
    assert summarise(*paths, "-j", 7, "--by", "region", env=env)[0]["energy_j"] == 8000


def test_processes_that_run_a_region_together_count_once():
    steady_job("job", nodes="a")
    for process in range(4):
        marks = [
            (100 * i + process + end, kind, "x")
            for i in range(5)
            for end, kind in ((0, "begin"), (100, "end"))
        ]
        write_marks("job", "a", marks, process=process + 1)
    assert (regions()["x"]["count"], regions()["x"]["duration_s"]) == (5, 503)


def test_a_region_left_open_ends_with_its_step():
    loops = [loop(s, step=int(s > 100), DC_NODE_POWER_W=400.0) for s in range(10, 201, 10)]
    write_job("job", loops, [application(0, 100), application(100, 200, step=1)])
    write_marks("job", "n1", [(20, "end", "stray"), (40, "begin", "killed")])
    with open("job/earviz_n1_7.marks", "a") as file:
        file.write(f"rubbish\n{START + 50},end,0,1,kil")
    assert regions()["killed"]["duration_s"] == 60
    messages = replay("job", "--by", "region").stderr
    for expected in ("'killed' was left open", "earviz_n1_7.marks:3: not a mark", "had not begun"):
        assert expected in messages


@pytest.mark.parametrize(
    "text",
    [
        f"{START + 100},{START + 300}.0,a b\n",
        f"\ufeffRun\r\n\r\nLabel;Start (s);End (s);Loss\r\na b;{START + 100},0;{START + 300},0;3\r\n;;;\r\n",
        f"start\tend\tlabel\n{START + 100}\t{START + 300}\ta b\n".encode("utf-16"),
        '"2026-01-01 00:01:40Z", 2026-01-01T01:05:00+01:00 , "a b"\n',
        f"time,label\n# a note\n{START + 300},\n{START + 100},a b\n",
        "1.7672257000e+09,1.7672259000e+09,a b\n",
        "1:40,5m,a b",
        f"label,time_start,time_end\na b,{START + 100},{START + 300}\n",
        f"timestamp,date,label,tokens\n{START + 100},2026-01-01 00:01:40 UTC,a b,3e9\n{START + 300},,,\n",
    ],
    ids=range(9),
)
def test_a_log_is_read_as_people_save_it(text):
    steady_job("job", nodes="a")
    assert column(logged(text), "duration_s") == {"a b": 200, "(unmarked)": 1800}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "log.csv has no marks"),
        ("1,2,a\nsoon,3,b\n", "log.csv:2: 'soon' is not a time"),
        ("5,2,a\n", "log.csv:1: the region ends at 2, before"),
        ("01/02/2026 10:00,a\n", "log.csv:1: '01/02/2026 10:00,a' is neither"),
        (f"{START},12.5,a\n", "not its length"),
        ("1,2,a\n3,4,\n", "log.csv:2: the region has no label"),
        ("1,2,a\n#VALUE!,4,b\n", "log.csv:2: '#VALUE!' is not a time"),
        (f"{START},{START + 5}\n", "log.csv:1: the region has a start and an end, but no label"),
        ("start,duration,label\n1,2,a\n", "log.csv:2: the header has a duration, but no end"),
        (
            f"start,until,label\n{START},{START + 5},a\n",
            f"log.csv:2: '{START + 5}' seems to be the region's end",
        ),
        ("date,time,label\n2026-01-01,00:00:10,a\n", "log.csv:2: '2026-01-01' has no time of day"),
        ("time,event,label\n1,start,a\n5,END,a\n", "log.csv:3: this line ends a region"),
        (f"{START},begin,0,1,a\n{START + 5},end,0,1,a\n", "The markers' own files go among the inputs"),
        ("1,a\n3,4,b\n", "log.csv:2: this line has an end"),
        ("start,end,label\n1.76723E+09,1.76724E+09,a\n", "'1.76723E+09' is not a time"),
        (f"{START + 7200},{START + 7300},a\n", "1 of the 1 regions in log.csv lie outside job 7"),
    ],
)
def test_a_bad_log_is_refused_with_its_line(text, message):
    steady_job("job", nodes="a", seconds=100)
    Path("log.csv").write_text(text)
    assert message in replay("job", "--by", "region", "--marks", "log.csv", status=1).stderr


@pytest.mark.parametrize(("first", "warns"), [("NaN,20,a", True), (",20,a", True), ("Phases", False)])
def test_a_first_line_that_may_be_a_mark_is_not_skipped_in_silence(first, warns):
    steady_job("job", nodes="a", seconds=100)
    Path("log.csv").write_text(f"{first}\n30,40,b\n")
    assert ("log.csv:1: skipped" in replay("job", "--by", "region", "--marks", "log.csv").stderr) == warns


def test_a_log_that_misses_the_selected_time_is_told_where_it_lies():
    steady_job("job", nodes="a", seconds=100)
    Path("log.csv").write_text("10,20,a\n")
    messages = replay("job", "--from", 50, "--format", "table", "--marks", "log.csv").stderr
    assert "lie outside the selected part of job 7" in messages and "00:00:10 UTC" in messages


def test_without_marks_it_says_how_to_get_them():
    steady_job("job", nodes="a", seconds=100)
    assert "--marks FILE" in replay("job", "--by", "region", status=1).stderr


def test_a_trace_has_each_nodes_innermost_region_as_named_events():
    steady_job("job", nodes="ab", seconds=100)
    write_marks(
        "job", "a", [(10, "begin", "outer"), (20.5, "begin", "inner"), (30, "end", ""), (40, "end", "")]
    )
    write_marks("job", "b", [(50, "begin", "inner")])
    replay("job", "--format", "ear2prv", "-o", "t.prv")
    assert Trace("t.prv").spans("region") == [(10, 20.5, "outer"), (20.5, 30, "inner"), (30, 40, "outer")]
    assert Trace("t.prv").spans("region", (1, 2, 1)) == [(50, 100, "inner")]
    assert Path("t.regions.cfg").exists()
    replay("job/job_loops.csv", "--format", "ear2prv", "-o", "plain.prv")
    assert not Path("plain.regions.cfg").exists()


def test_a_merged_trace_takes_the_regions_along():
    steady_job("job", nodes="a", seconds=100)
    write_marks("job", "a", [(10, "begin", "solve"), (40, "end", "")])
    Path("app.prv").write_text("#Paraver (01/01/2026 at 00:00):100000_ms:1(1):1:1(1:1)\n2:1:1:1:1:5:7:1\n")
    Path("app.pcf").write_text("EVENT_TYPE\n0 7 own\n")
    Path("app.row").write_text("LEVEL NODE SIZE 1\na\n")
    replay("job", "--format", "ear2prv", "--merge", "app.prv", "--trace-start", 0)
    kind = re.search(r"\t(\d+)\tregion\nVALUES\n.*\n1\tsolve\n", Path("app-ear.pcf").read_text())[1]
    events = re.findall(rf":(\d+):{kind}:(\d)$", Path("app-ear.prv").read_text(), re.MULTILINE)
    assert events == [("10000", "1"), ("40000", "0")]


@pytest.mark.parametrize(
    ("options", "colour"), [(("runtime", "-m", "dc_power"), (243, 196, 102)), (("plot",), (251, 234, 201))]
)
def test_a_picture_has_a_band_as_long_as_the_region(options, colour):
    steady_job("job", nodes="a")
    widths = []
    for end in (500, 1000):
        Path("log.csv").write_text(f"0,{end},a\n")
        replay("job", "--marks", "log.csv", "--format", *options, "-o", f"{end}/")
        pixels = numpy.asarray(Image.open(next(Path(str(end)).glob("*.png"))).convert("RGB"), int)
        widths.append((abs(pixels - colour).max(axis=2) <= 1).sum(axis=1).max())
    assert widths[0] > 100
    assert widths[1] == approx(2 * widths[0], rel=0.03)
