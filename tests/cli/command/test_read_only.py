"""A working directory that cannot be written to."""

from pathlib import Path

import pytest
from tests.support.csvjob import loop, write_job
from tests.support.programs import replay_unprivileged


@pytest.mark.parametrize("options", [[], ["--format", "csv"], ["--format", "ear2prv", "-o", "new/deeper/x"]])
def test_the_error_gives_the_true_cause(options):
    job = write_job("in", [loop(second, CPI=1.0) for second in (10, 20)]).resolve()
    Path("fixed").mkdir(mode=0o555)
    said = replay_unprivileged(job, *options, cwd="fixed", status=1).stderr
    assert "Permission denied; choose another place with -o" in said
