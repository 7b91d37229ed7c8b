"""Where a trace goes, and that a failure leaves nothing behind."""

import gzip
import os
import resource
import signal
from pathlib import Path

import pytest

from support.csvjob import application, loop, write_job, write_rows
from support.programs import BUILD, replay
from support.prv import Trace

LOOPS = [loop(10 * n, CPI=n / 7) for n in range(1, 4)]


def written():
    """All files but the inputs and the views."""
    files = (path for path in Path().rglob("*") if path.is_file())
    return sorted(str(path) for path in files if path.suffix not in (".csv", ".cfg", ".evz"))


def trace_files(path):
    base = Trace(path).base
    assert Path(f"{base}.performance.cfg").exists()
    return sorted([path, f"{base}.pcf", f"{base}.row"])


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("x", "x.prv"),
        ("t.prv", "t.prv"),
        ("t.prv.gz", "t.prv.gz"),
        ("t.gz", "t.prv.gz"),
        ("69478.0", "69478.0.prv"),
        ("new/sub.1/x", "new/sub.1/x.prv"),
        ("in", "in/earviz-7.prv"),
        ("in/", "in/earviz-7.prv"),
        ("missing/", "missing/earviz-7.prv"),
        (".", "earviz-7.prv"),
        ("in/.prv.gz", "in/earviz-7.prv.gz"),
    ],
)
def test_the_name_from_o(output, expected):
    replay(write_job("in", LOOPS), "--format", "ear2prv", "-o", output)
    assert written() == trace_files(expected)


@pytest.mark.parametrize(
    ("file", "given", "expected"),
    [
        ("x_loops.csv", "x_loops.csv", "x_loops.prv"),
        ("in/x.csv", "./in/x.csv", "in/x.prv"),
        ("run.1/x.time.csv", "run.1/x.time.csv", "run.1/x.prv"),
        ("loops/x.csv", "loops/", "loops.prv"),
        ("x.csv", ".", "earviz-7.prv"),
        (".x.csv", ".x.csv", "earviz-7.prv"),
    ],
)
def test_the_name_from_the_loops_file(file, given, expected):
    write_rows(file, LOOPS)
    write_rows("apps.csv", [application(0, 30)])
    replay("--format", "ear2prv", "-j", 7, "--loops-file", given, "--apps-file", "apps.csv")
    assert written() == trace_files(expected)


@pytest.mark.parametrize(
    ("program", "options", "expected"),
    [
        ("earviz-replay", [], "earviz-7.prv"),
        ("earviz-replay", ["-j", "7.0"], "earviz-7.0.prv"),
        ("ear-job-visualizer", ["-j", 7], "tmp_7_loops.prv"),
        ("ear-job-visualizer", ["-j", 7, "-s", 0], "tmp_7_0_loops.prv"),
    ],
)
def test_the_name_from_the_job(program, options, expected):
    write_job(".", LOOPS)
    replay("--format", "ear2prv", *options, program=BUILD / "bin" / program)
    assert written() == trace_files(expected)


def test_a_compressed_trace_has_the_same_text():
    write_job("in", [loop(n, CPI=n / 7, CYCLES=n**3) for n in range(1, 8000)])
    replay("in", "--format", "ear2prv", "-o", "a")
    replay("in", "--format", "ear2prv", "-o", "b.prv.gz")
    assert len(Trace("a.prv").events("CPI")) == 8000
    assert gzip.decompress(Path("b.prv.gz").read_bytes()) == Path("a.prv").read_bytes()


def test_an_unknown_job_lists_the_known_and_leaves_no_file():
    result = replay(write_job("in", LOOPS), "--format", "ear2prv", "-j", 8, "-o", "out/t", status=1)
    assert "job 7" in result.stderr and os.listdir() == ["in"]


def test_an_apps_file_with_only_a_header_and_a_cut_last_line_lose_only_that_line():
    write_job("in", LOOPS, [application(0, 30)])
    apps, loops = Path("in/job_apps.csv"), Path("in/job_loops.csv")
    apps.write_text(apps.read_text().splitlines(keepends=True)[0])
    loops.write_text(loops.read_text()[:-16])
    replay("in", "--format", "ear2prv", "-o", "t")
    assert Trace("t.prv").events("CPI") == [(0, 0), (10, 142857), (20, 285714)]


def test_a_full_disk_leaves_the_earlier_trace_as_it_was():
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    replay(write_job("in", LOOPS), "--format", "ear2prv", "-o", "out/t")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    write_job("in", [loop(n, CPI=n / 7) for n in range(1, 12000)])
    result = replay("in", "--format", "ear2prv", "-o", "out/t", status=1, preexec_fn=limit_file_size)
    assert "cannot write out/t.prv: File too large" in result.stderr
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_more_timelines_than_open_files_are_allowed():
    write_job("in", [loop(s, node=f"n{n}", CPI=n + s / 1000) for n in range(1, 301) for s in range(1, 41)])
    replay("in", "--format", "stream", "-o", "timelines/")

    def limit_open_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    replay("timelines", "--format", "ear2prv", "-o", "t", "--strict", preexec_fn=limit_open_files)
    assert Trace("t.prv").events("CPI", (1, 300, 1))[-1] == (40, 300_040_000)
