"""The file of --format report. tests/system/test_report_page.py has what it shows in a browser."""

import json
import random
import re
from pathlib import Path

import pytest

from support.csvjob import application, loop, write_job
from support.host import record_job
from support.programs import replay


def report(*arguments):
    """The page's description of the job."""
    replay(*arguments, "--format", "report", "-o", "job.html")
    data = re.search(r'id="page-data">(.*?)</script>', Path("job.html").read_text(), re.DOTALL)
    return json.loads(data[1])


def layer_uses(frame):
    return [layer["use"] for layer in frame["layers"]]


@pytest.fixture
def job():
    loops = [loop(second, DC_NODE_POWER_W=300.0, CPI=0.5, TPI=2.0) for second in (10, 20)]
    return write_job("job", loops, [application(0, 20)])


@pytest.mark.parametrize(
    ("options", "path"),
    [([], "earviz-7.html"), (["-o", "new/"], "new/earviz-7.html"), (["-o", "job"], "job/earviz-7.html")],
)
def test_without_a_file_name_the_page_is_named_after_the_job(job, options, path):
    replay(job, "--format", "report", *options)
    assert "<title>Job 7 · synthetic</title>" in Path(path).read_text()


def test_the_page_carries_the_licence_of_its_library_and_forbids_requests(job):
    html = replay(job, "--format", "report", "-o", "-").stdout
    assert "Leon Sorokin" in html
    assert "Permission is hereby granted" in html
    assert "default-src 'none'" in html
    assert "connect-src 'none'" in html


def test_chosen_metrics_come_first_and_the_others_stay_on_offer(job):
    described = report(job, "-m", "cpi")["job"]
    assert described["first_metrics"] == ["cpi"]
    assert [metric["name"] for metric in described["metrics"]] == ["cpi", "tpi", "dc_power"]


def test_a_metric_that_is_unknown_or_absent_is_named(job):
    assert "dc_power" in replay(job, "--format", "report", "-m", "dc_powr", status=2).stderr
    assert not Path("earviz-7.html").exists()
    assert "job 7 has no samples of gpu_util" in replay(job, "--format", "report", "-m", "gpu_util").stderr


def test_a_large_job_has_a_reduced_frame_for_each_step_whatever_the_threads():
    record_job(sealed="timelines/", plain=True, nodes=160, gpus=4, records=450, steps=2, plant="throttle=9")
    frames = report("timelines", "--threads", "1")["frames"]
    assert [frame["step"] for frame in frames] == [0, 1]
    assert layer_uses(frames[0])[:3] == ["bands", "all", "tracks"]
    assert report("timelines", "--threads", "3")["frames"] == frames


def test_values_that_do_not_pack_still_stay_under_five_megabytes():
    noise = random.Random(1)
    pool = [f"{noise.uniform(1, 10):.4f}e{noise.randint(-15, 15)}" for _ in range(5000)]
    columns = ["DC_NODE_POWER_W", "CPI", "MEM_GBS", "GFLOPS", "PERC_MPI", "IO_MBS"]
    columns += [f"GPU{gpu}_POWER_W" for gpu in range(8)]
    with open("job_loops.csv", "w") as file:
        print("JOBID;STEPID;NODENAME;TIMESTAMP", *columns, sep=";", file=file)
        for row in range(115_000):
            values = ";".join(noise.choices(pool, k=len(columns)))
            print(f"7;0;n{row % 50};{1767225600 + row // 50 * 10};{values}", file=file)
    (frame,) = report("job_loops.csv")["frames"]
    assert "samples" not in layer_uses(frame)
    assert Path("job.html").stat().st_size < 5_000_000
