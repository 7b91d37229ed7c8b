"""Local times around a change of the clocks."""

import pytest
from tests.support.csvjob import START, loop, write_job
from tests.support.programs import read_rows, replay

MADRID = {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"}
BACK = 1_792_890_000  # 2026-10-25 01:00 UTC, when 03:00 becomes 02:00


@pytest.mark.parametrize("start", [[], ["--from", "2026-10-24T12:00"], ["--from", "2026-01-01"]])
@pytest.mark.parametrize(
    ("end", "last", "warned"),
    [
        ("2026-10-25T02:30", BACK - 1800, True),
        ("2026-10-25T02:30+01:00", BACK + 1800, False),
        ("2026-10-25T01:50", BACK - 4200, False),
        ("2026-10-25T03:10", BACK + 4200, False),
    ],
)
def test_a_time_that_occurs_twice_means_the_first(start, end, last, warned):
    job = write_job("in", [loop(BACK - START + 600 * n, CPI=1.0) for n in range(-9, 10)])
    said = replay(job, *start, "--to", end, "--format", "csv", "-o", "x", env=MADRID).stderr
    assert int(read_rows("x_loops.csv")[-1]["TIMESTAMP"]) == last
    assert ("occurs twice" in said) == warned
