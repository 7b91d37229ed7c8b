"""From a user's job to its trace and heatmaps."""

import json
import stat

import pytest
from figures import replay
from namespaces import SHARED
from pytest import approx
from results import RECORDINGS

from support.picture import Heatmap
from support.prv import Trace

POWER = "DC_NODE_POWER_W"

# The scenario two-levels: each of two nodes draws 400 W for 30 s, then 800 W for 35 s.
# These seconds lie within records that have only one of the levels.
LEVELS_W = {8: 400, 18: 400, 47: 800, 55: 800}
LENGTH_S = 65


@pytest.fixture(params=["timelines", "database"])
def show(request, site, jobs_of):
    """Runs earviz-replay on two-levels from one source, and gives the place of its output."""
    (job,) = jobs_of("two-levels")
    if request.param == "database":
        (site.shared / "timelines").rename(site.shared / "gone")
        request.addfinalizer(lambda: (site.shared / "gone").rename(site.shared / "timelines"))
    output = f"home/{job.user}/{request.param}"

    def run(*arguments):
        replay(site, job, request.param, *arguments, "-o", f"{SHARED}/{output}/")
        return site.shared / output

    return run


def test_a_users_job_gives_its_trace(show, jobs_of):
    (path,) = show("--format", "ear2prv").glob("*.prv")
    trace = Trace(path)
    assert trace.rows["NODE"] == jobs_of("two-levels")[0].nodes.split(",")
    assert len(trace.threads(POWER)) == 2
    for thread in trace.threads(POWER):
        intervals = trace.intervals(POWER, thread)
        seen = {at: watts for at in LEVELS_W for begin, end, watts in intervals if begin <= at < end}
        assert seen == approx(LEVELS_W, rel=0.03)


def test_a_users_job_gives_its_heatmaps(site, show):
    scale = {"column_name": "DC_NODE_POWER_W", "range": [0, 1000], "step": 10}
    (site.shared / "scale.json").write_text(json.dumps({"runtime": {"metrics": {"dc_power": scale}}}))
    assert (show("--format", "runtime") / "runtime_overview.png").exists()
    output = show("--format", "runtime", "-r", "-c", SHARED / "scale.json", "-m", "dc_power")
    picture = Heatmap(output / "runtime_dc_power.png", rows=2)
    for row in range(2):
        assert {at: picture.read(at / LENGTH_S, row, 0, 1000) for at in LEVELS_W} == approx(LEVELS_W, abs=35)


@pytest.mark.parametrize("name", ["ear-off", "ear-off-srun"])
def test_a_job_without_earl_gets_a_timeline_from_eard(site, jobs_of, name):
    (job,) = jobs_of(name)
    assert not list(site.shared.glob(f"timelines/*_{job.job_id}.*"))
    steps = json.loads(replay(site, job, "inside-eard", "--format", "summary", "--json").stdout)
    assert {(step["user"], step["node_list"]) for step in steps} == {(job.user, job.nodes)}
    output = f"home/{job.user}/{name}"
    replay(site, job, "inside-eard", "--format", "ear2prv", "-o", f"{SHARED}/{output}/")
    trace = Trace(next((site.shared / output).glob("*.prv")))
    # Both jobs end with at least one whole period of eard's at their highest power.
    powers_w = [watts for thread in trace.threads(POWER) for *_, watts in trace.intervals(POWER, thread)]
    assert len(powers_w) > 1
    assert max(powers_w) == approx({"ear-off": 600, "ear-off-srun": 700}[name], rel=0.03)


def test_eard_records_no_job_that_never_ran(run, truths):
    recorded = {path.name.split(".")[0].split("_")[-1] for path in (run / "recorded-by-eard").rglob("*.evz")}
    assert recorded and recorded <= {str(truth.job_id) for truth in truths}


@pytest.mark.parametrize("name", RECORDINGS)
def test_no_timeline_is_writable_by_others(run, site, name):
    modes = {path.name: path.stat().st_mode for path in (run / name).rglob("*")}
    if not modes:
        pytest.skip(f"the scenarios that ran left nothing in {name}")
    assert [path for path, mode in modes.items() if mode & (stat.S_IWGRP | stat.S_IWOTH)] == []
