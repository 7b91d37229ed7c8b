"""--format runtime: what the pixels and the words of its pictures say."""

import json
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from pytest import approx

from support.csvjob import application, loop, write_job
from support.host import record_job
from support.picture import Heatmap, pdf_text
from support.programs import replay, require_program

PICTURE = "runtime_dc_power.png"


def run(power, start=0, end=100, period=10, column="DC_NODE_POWER_W", **keys):
    """The loops of one lane. `power` is a number, or a function of the second that ends the sample."""
    value = power if callable(power) else lambda _: power
    return [loop(t, **keys, **{column: float(value(t))}) for t in range(start + period, end + 1, period)]


def draw(*options, metric="dc_power", **keywords):
    return replay(
        "in", "--format", "runtime", *options, *(["-m", *metric.split()] if metric else []), **keywords
    )


def words(*options, **keywords):
    draw("-o", "words/x.pdf", *options, **keywords)
    (path,) = Path("words").iterdir()
    text = pdf_text(path)
    path.unlink()
    return text


def configure(**entry):
    metric = {"column_name": "DC_NODE_POWER_W", **entry}
    Path("c.json").write_text(json.dumps({"runtime": {"metrics": {"dc_power": metric}}}))
    return "-c", "c.json"


def test_a_sample_colours_the_time_before_it_and_the_tail_is_no_data():
    write_job("in", run(lambda t: 100 + 10 * t, end=90), [application(0, 100)])
    draw()
    picture = Heatmap(PICTURE)
    for second in range(5, 90, 10):
        assert picture.read(second / 100, 0, 200, 1000) == approx(150 + 10 * second, abs=8)
    assert picture.read(0.905) is None
    assert picture.read(0.895) is not None


def test_steps_far_apart_share_a_true_time_axis_and_one_scale():
    loops = run(100, end=130) + run(300, 1130, 1260, step=1)
    write_job("in", loops, [application(0, 130), application(1130, 1260, step=1)])
    draw()
    picture = Heatmap(PICTURE)
    seen = [picture.read(second / 1260, 0, 100, 300) for second in (125, 135, 1120, 1140)]
    assert seen == [approx(100, abs=2), None, None, approx(300, abs=2)]
    text = words()
    assert "0 2 4 6 8 10 12 14 16 18 20 Time since start (min)" in text
    assert "step 0 step 1" in text


def test_a_run_whose_end_time_is_zero_keeps_its_length():
    write_job("in", run(lambda t: t, end=250), [{**application(0, 0), "JOB_EARL_END_TIME": 0}])
    assert "4 min 10 s" in words()


def test_a_late_node_has_no_data_before_its_start():
    loops = run(100, end=200) + run(200, 63, 193, node="n2")
    write_job("in", loops, [application(0, 200), application(63, 193, node="n2")])
    draw()
    picture = Heatmap(PICTURE, rows=2)
    assert {picture.read(second / 200, 1) for second in range(62)} == {None}
    assert picture.read(64 / 200, 1) == approx(1, abs=0.01)


def test_a_hole_is_no_data_and_zero_is_a_colour():
    loops = run(0, end=100) + run(50, 251, 301)
    write_job("in", loops, [application(0, 301)])
    draw()
    picture = Heatmap(PICTURE)
    assert picture.read(50 / 301) == approx(0, abs=0.01)
    assert {picture.read(second / 301) for second in range(101, 251)} == {None}
    assert picture.read(255 / 301) == approx(1, abs=0.01)


def test_every_node_has_a_row_in_natural_order_with_or_without_either_record():
    loops = run(100, node="n10") + run(300, node="n1") + run(200, end=50, node="n2")
    write_job("in", loops, [application(0, 100, node=node) for node in ("n10", "n1", "n1", "n3")])
    draw()
    picture = Heatmap(PICTURE, rows=4)
    seen = [picture.read(0.2, row, 100, 300) for row in range(4)]
    assert seen == [approx(300, abs=2), approx(200, abs=2), None, approx(100, abs=2)]
    assert picture.read(0.7, 1) is None
    text = words()
    assert "n1 n2 n3 n10" in text
    assert "No loop records came from n3." in text
    assert "No application record of n2 was given" in text


def test_applications_that_overlap_get_a_row_each_and_others_share_one():
    loops = run(100, end=50, app=1) + run(200, 50, 100, app=2) + run(300, 20, 80, app=3)
    write_job(
        "in", loops, [application(0, 50, app=1), application(50, 100, app=2), application(20, 80, app=3)]
    )
    draw()
    picture = Heatmap(PICTURE, rows=2)
    seen = [picture.read(share, row, 100, 300) for share, row in ((0.3, 0), (0.6, 0), (0.3, 1), (0.9, 1))]
    assert seen == [approx(100, abs=2), approx(200, abs=2), approx(300, abs=2), None]
    assert "n1 n1 app 3" in words()


def test_a_small_change_beside_a_large_value_has_its_own_colour():
    loops = [loop(t, GPU0_POWER_W=560.0, GPU1_POWER_W=66.0 if t <= 50 else 115.0) for t in range(10, 101, 10)]
    write_job("in", loops)
    draw(metric="gpu_power")
    picture = Heatmap("runtime_gpu_power.png", rows=2)
    assert [picture.read(share, 1, 66, 560) for share in (0.2, 0.8)] == approx([66, 115], abs=4)


def test_jitter_is_not_blown_up_to_the_whole_scale():
    write_job("in", run(lambda t: 1000 + t % 20 / 10))
    draw()
    picture = Heatmap(PICTURE)
    assert 0 < picture.read(0.05) - picture.read(0.15) < 0.1


@pytest.mark.parametrize(("value", "said"), [(0, "zero"), (42, "42 %")])
def test_constant_values_get_one_colour_and_no_invented_scale(value, said):
    write_job("in", run(value, column="PERC_MPI"))
    assert f"Time in MPI is {said} throughout" in draw(metric="perc_mpi").stderr
    picture = Heatmap("runtime_perc_mpi.png")
    assert set(picture.bar) == {picture.colour(0.5)}
    assert f"Time since start (s) {value} Time in MPI (%)" in words(metric="perc_mpi")


def test_a_manual_range_has_bands_and_shows_what_leaves_it():
    powers = {10: 299, 20: 300, 30: 399, 40: 400, 50: 800, 60: 801}
    write_job("in", run(powers.get, end=60), [application(0, 60)])
    result = draw("-r", *configure(range=[300, 800], step=100))
    assert "299 W to 801 W, leave the configured range of 300 W to 800 W" in result.stderr
    picture = Heatmap(PICTURE)
    assert len(set(picture.bar)) == 5
    seen = [picture.read((t - 5) / 60, 0, 300, 800) for t in powers]
    assert seen == ["below", *(approx(middle, abs=5) for middle in (350, 350, 450, 750)), "above"]


def test_a_manual_range_may_have_any_number_of_bands_or_be_missing():
    write_job("in", [loop(t, DC_NODE_POWER_W=200.0 * t, CYCLES=t) for t in range(10, 101, 10)])
    draw("-r", *configure(range=[0, 20000], step=1))
    assert Heatmap(PICTURE).read(0.45, 0, 0, 20000) == approx(10000, abs=200)
    assert "no range for cycles" in draw("-r", metric="cycles").stderr


def test_a_spike_is_shown_and_named_without_taking_the_scale():
    write_job("in", run(lambda t: 900 if t == 100 else 1 + t / 1000, end=200, column="CPI"))
    assert "is 900, on n1 at about 1 min 30 s" in draw(metric="cpi").stderr
    picture = Heatmap("runtime_cpi.png")
    assert picture.read(95 / 200) == "above"
    assert picture.read(145 / 200, 0, 1.01, 1.2) == approx(1.15, abs=0.002)


@pytest.mark.parametrize(("value", "said"), [(4e6, "4 MW"), ("inf", "infinity"), (-1e9, "-1 GW")])
def test_an_impossible_value_is_named_and_in_no_figure(value, said):
    write_job("in", run(lambda t: value if t == 100 else 500, end=200), [application(0, 200)])
    note = f"1 impossible value is left out: {said}, on n1 at 1 min 40 s"
    assert f"warning: DC node power: {note}" in draw().stderr
    text = words()
    assert note in text
    assert "min 500 W · mean 500 W · max 500 W" in text
    assert "mean 500 W, peak 500 W" in text


def test_a_picture_of_power_has_the_energy_of_the_summary_and_says_when_it_is_a_selection():
    # The record's 420 W over 110 s covers the time after the last loop.
    lanes = [run(lambda t: 400 + t % 20 / 1e3, node=node) for node in ("n1", "n2")]
    records = [application(0, 110, node, DC_NODE_POWER_W=420.0) for node in ("n1", "n2")]
    write_job("in", lanes[0] + lanes[1], records)
    for metric in ("dc_power", ""):
        text = words(metric=metric)
        assert "Energy 92.4 kJ (measured)" in text
        assert "selection" not in text
    text = words("--nodes", "n2", "--to", "50")
    assert "Energy 20.0 kJ" in text
    assert "not the whole job: only node n2, up to 50 s" in text


def test_gpus_that_draw_power_have_rows_though_the_metric_is_zero_for_them():
    columns = {f"GPU{gpu}_UTIL_PERC": 0 for gpu in range(8)} | {f"GPU{gpu}_POWER_W": 70 for gpu in range(4)}
    write_job("in", [loop(t, **columns | {"GPU0_UTIL_PERC": 80}) for t in (10, 20)])
    text = words(metric="gpu_util")
    assert re.findall(r"n1 GPU (\d)", text) == ["0", "1", "2", "3"]
    assert "mean 20" in text


def test_checkpoints_are_not_taken_for_spikes():
    write_job("in", run(lambda t: 9000 if t % 100 == 0 else 2, end=2000, column="IO_MBS"))
    assert "warning" not in draw(metric="io_mbs").stderr
    assert Heatmap("runtime_io_mbs.png").read(95 / 2000) == approx(1, abs=0.01)


def test_one_sample_in_a_day_shows_in_the_strip_and_by_aggregate():
    powers = {43210: 900, 21610: 100}
    steady = run(lambda t: 400 if t <= 3600 else 600 if t > 82800 else 500, end=86400, node="n2")
    write_job("in", run(lambda t: powers.get(t, 500), end=86400) + steady)
    draw()
    heights = Heatmap(PICTURE).strip_heights()
    assert heights[600] > 40
    assert heights[300] > 40
    assert max(heights[310:590]) == 0
    # A pixel is 72 s, of which the sample has 10.
    assert Heatmap(PICTURE, 2).read(0.5, 0, 400, 600) == approx(500 + 400 * 10 / 72, abs=2)
    draw("--aggregate", "max")
    assert Heatmap(PICTURE, 2).read(0.5, 0, 400, 900) == approx(900, abs=4)
    draw("--aggregate", "min")
    assert Heatmap(PICTURE, 2).read(0.25, 0, 100, 600) == approx(100, abs=4)


def test_absent_gpus_are_left_out_and_idle_ones_without_power_hidden_with_a_note():
    columns = {f"GPU{gpu}_{name}": 0 for gpu in range(8) for name in ("TEMP", "UTIL_PERC")}
    columns |= {"GPU0_TEMP": 60, "GPU1_TEMP": 35, "GPU2_TEMP": 36, "GPU0_UTIL_PERC": 90}
    write_job("in", [loop(t, **columns) for t in (10, 20)])
    assert re.findall(r"n1 GPU (\d)", words(metric="gpu_temperature")) == ["0", "1", "2"]
    text = words(metric="gpu_util")
    assert re.findall(r"n1 GPU (\d)", text) == ["0"]
    assert "GPUs 1 and 2 are zero throughout and not shown" in text


def test_sockets_have_rows_and_frequencies_a_handy_unit():
    write_job("in", [loop(t, TEMP0=50, TEMP1=70, TEMP2=0, AVG_CPUFREQ_KHZ=t * 120000) for t in (10, 20)])
    assert re.findall(r"n1 socket (\d)", words(metric="temperature")) == ["0", "1"]
    assert "min 1.2 GHz · mean 1.8 GHz · max 2.4 GHz" in words(metric="avg_cpufreq")


def test_a_metric_that_cannot_be_drawn_does_not_cost_the_others():
    write_job("in", [loop(t, DC_NODE_POWER_W=1.0, GPU0_POWER_W=0.0) for t in (10, 20)])
    result = draw(metric="gbs gpu_power dc_power")
    assert "gbs is not drawn: the loop records do not hold it" in result.stderr
    assert "gpu_power is not drawn: all GPU values are zero" in result.stderr
    assert [path.name for path in Path().glob("*.png")] == [PICTURE]
    draw(metric="gbs", status=1)


def test_each_of_many_metrics_gets_its_own_picture():
    names = [f"SENSOR_{letter}" for letter in "ABCDEFGHIJ"]
    write_job("in", [loop(t, **{name: t * (i + 1) for i, name in enumerate(names)}) for t in (10, 20)])
    draw("-o", ".pdf", metric=" ".join(names))
    for i in (0, 7, 8, 9):
        assert f"mean {15 * (i + 1)} " in pdf_text(f"runtime_{names[i]}.pdf")


def test_an_unknown_metric_or_a_job_without_loops_fails_without_files():
    write_job("in", run(1))
    assert "did you mean dc_power" in draw(metric="dc_power dc_powr", status=2).stderr
    write_job("apps", [], [application(0, 10)])
    assert "no loop records" in replay("apps", "--format", "runtime", status=1).stderr
    assert not list(Path().glob("*.png"))


@pytest.mark.parametrize(
    ("output", "metric", "written"),
    [
        ("in", "dc_power", "in/runtime_dc_power.png"),
        ("missing/", "dc_power", "missing/runtime_dc_power.png"),
        ("x", "dc_power", "runtime_dc_power-x.png"),
        ("x.PDF", "DC_POWER", "runtime_dc_power-x.PDF"),
        ("69478.0", "dc_power", "runtime_dc_power-69478.0.png"),
        ("./sub.1/x.svg", "dc_power", "sub.1/runtime_dc_power-x.svg"),
        ("out/.pdf", "dc_power", "out/runtime_dc_power.pdf"),
        ("out/", None, "out/runtime_overview.png"),
        ("x.svg", None, "x.svg"),
    ],
)
def test_file_names(output, metric, written):
    write_job("in", run(1))
    draw("-o", output, metric=metric)
    assert [str(path) for path in Path().rglob("*") if path.is_file() and path.suffix != ".csv"] == [written]
    magic = {".png": b"\x89PNG", ".pdf": b"%PDF", ".svg": b"<?xm"}[Path(written).suffix.lower()]
    assert Path(written).read_bytes()[:4] == magic


def test_other_picture_formats_are_refused():
    assert ".png, .pdf or .svg" in draw("-o", "x.jpg", status=2).stderr


def test_a_pdf_holds_the_same_heatmap_as_the_png():
    write_job("in", run(lambda t: t) + run(lambda t: 110 - t, end=60, node="n2"))
    draw()
    draw("-o", ".pdf")
    command = [require_program("pdftoppm"), "-r", "200", "-png", "-singlefile", "runtime_dc_power.pdf", "pdf"]
    subprocess.run(command, check=True)
    picture, printed = Heatmap(PICTURE, 2), Heatmap(PICTURE, 2)
    printed.image = Image.open("pdf.png")
    for share, row in ((0.05, 0), (0.55, 0), (0.95, 0), (0.25, 1)):
        assert printed.colour(share, row) == picture.colour(share, row)


def test_users_text_stays_text():
    title = "<b>&amp; %s (é) \\ \ufffe\x1b[31m"
    write_job("in", run(1, node="</svg><script>"))
    text = words("-t", title)
    assert "<b>&amp; %s (é) \\ ????[31m: DC node power" in text
    assert "</svg><script>" in text
    draw("-t", title, "-o", ".svg")
    assert not [item for item in ElementTree.parse("runtime_dc_power.svg").iter() if "script" in item.tag]


def test_a_machine_without_fonts_still_gets_lettering():
    write_job("in", run(50, column="TEMP0"))
    Path("fonts.conf").write_text("<fontconfig/>")
    draw(metric="temperature", env={"FONTCONFIG_FILE": Path("fonts.conf").resolve()})
    picture = Heatmap("runtime_temperature.png")
    title = picture.image.crop((0, 0, 600, 60)).convert("L")
    assert sum(title.histogram()[:128]) > 500


@pytest.mark.parametrize(
    ("seconds", "axis"),
    [(10, "0 1 2 3 4 5 6 7 8 9 10 Time since start (s)"), (604800, "0 1 2 3 4 5 6 7 Time since start (d)")],
)
def test_the_time_axis_suits_the_length(seconds, axis):
    write_job("in", run(1, end=seconds, period=seconds // 10), [application(0, seconds)])
    assert axis in words()


def test_a_step_keeps_the_jobs_clock():
    write_job("in", run(400, end=1800) + run(400, start=1800, end=3600, step=1))
    assert "shown, from 30 min on" in words("-s", "1")


def test_a_window_keeps_the_jobs_clock():
    write_job("in", run(lambda t: t, end=1000), [application(0, 1000)])
    text = words("--from", "300", "--to", "400")
    assert "300 310 320 330 340 350 360 370 380 390 400 Time since start (s)" in text
    assert "min 310 W · mean 355 W · max 400 W" in text


def test_thousands_of_rows_share_pixels_and_labels_do_not_collide():
    write_job("in", [loop(t, node=f"n{n}", DC_NODE_POWER_W=float(n)) for n in range(4096) for t in (10, 20)])
    draw()
    picture = Heatmap(PICTURE, rows=4096)
    assert picture.image.height < 1600
    for row in (0, 1000, 4095):
        assert picture.read(0.5, row, 0, 4095) == approx(row, abs=20)
    text = words()
    assert "up to 4 rows" in text
    assert 10 <= len(re.findall(r"\bn\d+ ", text)) <= 1024 // 24


def test_whole_node_data_is_labelled_with_its_resolution():
    whole = {"DC_NODE_POWER_W": 300.0, "WHOLE_NODE": 1}
    windows = {31: 11, 60: 29, 120: 60, 180: 60, 200: 20}
    loops = [loop(t, WINDOW_SEC=window, **whole) for t, window in windows.items()]
    loops.append(loop(20, step=1, WINDOW_SEC=20, **whole))
    write_job("in", loops, [application(20, 200), application(0, 300, step=1)])
    text = words()
    assert "Whole-node data from EAR's daemon, one sample every 1 min:" in text
    assert "modelled" not in text


def test_the_overview_has_the_metrics_of_the_job_and_its_findings():
    record_job("in/", nodes=8, gpus=2, records=120, plant=["throttle=3"])
    text = words(metric=None)
    for label in ("DC node power", "GPU power", "GPU utilization", "Time in MPI"):
        assert label in text
    assert re.search(r"1 Throttl.*cn03", text)
    draw(metric=None)
    frequency = Heatmap("runtime_overview.png", rows=8, panel=1)
    x = frequency.left + (frequency.right - frequency.left) * 9 // 10
    row_height = (frequency.bottom - frequency.top) // 8
    dark = [
        y for y in range(frequency.top, frequency.bottom) if frequency.image.getpixel((x, y)) == (26,) * 3
    ]
    assert {round((y - frequency.top) / row_height) for y in dark} == {2, 3}


def test_the_overview_falls_back_on_package_power_and_skips_zeros():
    write_job("in", [loop(t, DC_NODE_POWER_W=0.0, PCK_POWER_W=200.0, PERC_MPI=0.0) for t in (10, 20)])
    text = words(metric=None)
    assert "Package power" in text
    assert "DC node power" not in text
    assert "MPI" not in text


def test_compared_runs_share_the_colour_scale_and_the_time_axis():
    write_job("in", run(lambda t: 200 + t) + run(100, end=50, job=8))
    draw("-j", "7", "--compare", "8")
    first, second = (Heatmap("runtime_comparison.png", panel=panel) for panel in (0, 1))
    assert first.read(0.45, 0, 100, 300) == approx(250, abs=3)
    assert second.read(0.45, 0, 100, 300) == approx(100, abs=3)
    assert second.read(0.55) is None


@pytest.mark.parametrize("extension", ["png", "pdf", "svg"])
def test_the_bytes_do_not_depend_on_the_threads(extension):
    record_job("in/", nodes=5, gpus=2, records=40)
    for threads in (1, 3):
        draw("--threads", threads, "-o", f"{threads}.{extension}", metric=None)
    assert Path(f"1.{extension}").read_bytes() == Path(f"3.{extension}").read_bytes()
