"""The markers' regions in what --serve gives its page."""

import pytest

from support.lanes import second, write_lane
from support.programs import eventually
from support.server import Server


def mark(ago, kind, label):
    with open("timelines/earviz_n1_7.marks", "a") as file:
        file.write(f"{second(ago)}.000,{kind},0,1,{label}\n")


@pytest.mark.parametrize("arguments", [("-j", 7), ()], ids=["one job", "list of jobs"])
def test_regions_appear_and_grow_as_the_job_runs(arguments):
    def bands():
        job = server.json("/state?job=7")["description"]["job"]
        regions = job.get("regions", {"bands": []})
        return [(regions["labels"][label], ms / 1000) for _, ms, label in regions["bands"]]

    write_lane([60, 50, 40], 300)
    write_lane([60, 50, 40], 300, job=8)
    with Server("timelines", *arguments) as server:
        assert bands() == []
        mark(55, "begin", "solve")
        write_lane([30], 300, sequence=3)
        eventually(lambda: bands() == [("solve", 25)])
        mark(25, "end", "solve")
        mark(25, "begin", "save")
        write_lane([20, 10], 300, sequence=4)
        eventually(lambda: bands() == [("solve", 30), ("save", 15)])
