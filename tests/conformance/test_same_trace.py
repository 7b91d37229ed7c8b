"""One synthetic job as timelines, as CSV and in PostgreSQL."""

import pytest

from support import postgres
from support.csvjob import write_job
from support.host import record_job
from support.programs import export, replay
from support.prv import Trace

SHARED = {"DC_NODE_POWER_W", "CPI", "MEM_GBS", "GFLOPS", "INSTRUCTIONS", "gpu_power", "gpu_util"}


def as_ear_prints(rows):
    """Whole seconds and six decimals."""

    def printed(name, text):
        if name == "TIMESTAMP":
            return int(float(text))
        try:
            return int(text or 0)
        except ValueError:
            try:
                return float(text)
            except ValueError:
                return text

    return [{name: printed(name, text) for name, text in row.items()} for row in rows]


def trace(name, *source):
    replay(*source, "--format", "ear2prv", "-o", f"{name}/job")
    return Trace(f"{name}/job.prv")


def test_the_three_sources_give_the_same_trace():
    job = record_job(nodes=3, gpus=2, records=40, steps=2)["job"]
    rows = export("timelines", base="exported/job")
    loops, applications = as_ear_prints(rows["loops"]), as_ear_prints(rows["apps"])
    database = postgres.create().add_job(loops, applications)
    recorded = trace("recorded", "timelines")
    printed = trace("printed", write_job("csv", loops, applications))
    stored = trace("stored", "-j", job, "--db", database.conninfo)

    labels = recorded.labels() & printed.labels() & stored.labels()
    assert labels >= SHARED
    for other in (printed, stored):
        assert other.rows == recorded.rows
        for label in labels:
            assert other.threads(label) == recorded.threads(label), label
            for thread in recorded.threads(label):
                ours, expected = other.events(label, thread), recorded.events(label, thread)
                assert [time for time, _ in ours] == pytest.approx([time for time, _ in expected], abs=1)
                assert [value for _, value in ours] == pytest.approx(
                    [value for _, value in expected], abs=1, rel=0
                )
