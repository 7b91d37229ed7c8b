"""How often a command reads the blocks of its timelines, by the bytes that the kernel counts for it."""

import os
import subprocess
from pathlib import Path

import pytest

from support.host import record_job
from support.programs import REPLAY, environment


@pytest.fixture(scope="module")
def timelines(tmp_path_factory):
    directory = tmp_path_factory.mktemp("timelines")
    record_job(f"{directory}/", nodes=24, gpus=2, records=6000, steps=2, plain=True, plant=["throttle=3"])
    return directory


def bytes_read(*arguments):
    with subprocess.Popen([REPLAY, *arguments], env=environment(), stdout=subprocess.DEVNULL) as process:
        # The counts last only until the process is reaped.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        counts = dict(line.split(": ") for line in Path(f"/proc/{process.pid}/io").read_text().splitlines())
    assert process.returncode == 0
    return int(counts["rchar"])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel does not count a process's reads")
@pytest.mark.parametrize(
    ("options", "reads"),
    [
        ("--format report", 1),
        ("--format runtime", 1),
        ("", 2),  # the trace is a read of its own
    ],
)
def test_one_read_serves_the_summary_the_overview_and_the_report(timelines, options, reads):
    size = sum(path.stat().st_size for path in timelines.iterdir())
    # A summary reads the blocks once, beside the libraries and the headers that every command reads.
    more = bytes_read(timelines, *options.split()) - bytes_read(timelines, "--format", "summary")
    assert 1 + round(more / size) == reads
