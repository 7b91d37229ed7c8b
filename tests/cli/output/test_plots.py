"""Line plots, and pictures for a paper. Their texts are read from PDF files, and their lines from pixels."""

import subprocess
from pathlib import Path

import pytest
from PIL import Image

from support.csvjob import application, loop, write_job
from support.programs import replay, require_program

LINE = (0x00, 0x72, 0xB2)
FRAME = (0x59, 0x59, 0x59)


@pytest.fixture
def job():
    """Two nodes at 200 W for 100 s, and then at 600 W for 100 s: 160 kJ."""
    nodes = ("n1", "n2")
    rows = [
        loop(s, n, DC_NODE_POWER_W=200.0 if s <= 100 else 600.0, CPI=0.5)
        for n in nodes
        for s in range(10, 201, 10)
    ]
    return write_job("in", rows, [application(0, 200, node, DC_NODE_POWER_W=400.0) for node in nodes])


def text_of(*arguments):
    replay(*arguments, "-o", "f.pdf")
    return subprocess.check_output(
        [
            require_program("pdftotext"),
            "-raw",
            "runtime_cpi-f.pdf" if "runtime" in arguments else "f.pdf",
            "-",
        ],
        text=True,
    )


def heights(job, name, *shares):
    """How far the line is above the plot's floor, in pixels, at some shares of the time."""
    replay(job, "--format", "plot", "-m", name, "-t", "", "-o", "f.png")
    image = Image.open("f.png").convert("RGB")
    pixels, (width, height) = image.load(), image.size
    floor = max(y for y in range(height) if all(pixels[x, y] == FRAME for x in range(600, 800)))
    xs = [x for x in range(width) if pixels[x, floor] == FRAME]
    found = [
        [y for y in range(height) if pixels[round(xs[0] + share * len(xs)), y] == LINE] for share in shares
    ]
    return [floor - sum(ys) / len(ys) for ys in found]


def test_the_lines_follow_the_power_and_its_sum(job):
    low, high = heights(job, "total_power", 0.25, 0.75)
    assert high / low == pytest.approx(3, rel=0.03)
    half, later = heights(job, "total_energy", 0.5, 0.75)
    assert later / half == pytest.approx(100 / 40, rel=0.05)


def test_the_plots_are_those_named(job):
    text = text_of(job, "--format", "plot")
    assert all(words in text for words in ("Power of all nodes (W)", "Energy so far (kJ)", "160 kJ"))
    text = text_of(job, "--format", "plot", "-m", "cpi")
    assert ("n2" in text, "Energy" in text) == (True, False)
    assert "total_energy" in replay(job, "--format", "plot", "-m", "energyy", status=None).stderr


@pytest.mark.parametrize("command", [("plot",), ("runtime", "-m", "cpi")], ids=["plot", "heatmap"])
def test_a_title_is_whole_or_absent_in_a_column(job, command):
    arguments = (job, "--width", "3.4in", "--format", *command)
    title = "A long title " * 12 + "x" * 70 + "_end"
    assert title.replace(" ", "") in "".join(text_of(*arguments, "-t", title).split())
    assert "ob 7" in text_of(*arguments)
    bare = text_of(*arguments, "-t", "")
    assert "ob 7" not in bare
    assert "…" not in bare


@pytest.mark.parametrize(("width", "pixels"), [("3.4in", 680), ("19.05cm", 1500)])
@pytest.mark.parametrize("command", [("plot",), ("runtime",), ("runtime", "--compare", 7)])
def test_a_picture_has_the_width_asked_for(job, command, width, pixels):
    replay(job, "--format", *command, "--width", width, "-o", "f.png")
    assert Image.open("f.png").width == pixels


def test_records_without_dates_get_no_start_in_the_caption():
    Path("apps.csv").write_text("JOBID;STEPID;NODENAME;TIME_SEC;DC_NODE_POWER_W\n7;0;n1;100;400\n")
    text = text_of("apps.csv", "--format", "plot")
    assert "1 min 40 s" in text and "1970" not in text
