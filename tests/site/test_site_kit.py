"""docs/guide-site.md, followed on a site of its own. The job scripts mention neither earviz nor EAR."""

import csv
import json
import re
import shutil
import stat
import time
from fnmatch import fnmatch

import pytest
from cluster import USER_ENVIRONMENT, whole_site
from namespaces import SHARED, USERS
from pytest import approx
from truth import MeterLog

from support.installation import lmod_init
from support.programs import ROOT, eventually

PLACES = {"/opt/earviz": "earviz", "/scratch/earviz": "for-all", "/var/lib/earviz": "kept"}
SCRIPT = "#!/bin/bash\nsrun sim-load 35:{watts}\n"
# The user, account, watts above idle and nodes. Ids count from 1, and the last job's user opts out.
JOBS = [("alice", "physics", 300, 2), ("bob", "biology", 100, 1), ("bob", "biology", 100, 1)]
OPTED_OUT = 3


def from_guide(word):
    """The guide's block of code that has the word, with this site's paths."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/guide-site.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if word in block]
    for place, name in PLACES.items():
        block = block.replace(place, str(SHARED / name))
    return block


def shell(site, user, commands, **keywords):
    """Commands in a login shell. sim-load is no MPI program, so the site has EAR's loader know its name."""
    script = f"source {lmod_init()}\n{from_guide('module use')}\nset -e\n{commands}"
    env = USER_ENVIRONMENT | {"EAR_LOADER_APPLICATION": "sim-load", "SITE_SCENARIO": "kit"}
    return site.login.run("bash", "-c", script, user=user, env=env, **keywords)


def set_up(site):
    site.login.run("sh", "-c", from_guide("install -d"))
    (site.shared / "earviz/etc/earviz").mkdir(parents=True)
    (site.shared / "earviz/etc/earviz/config.json").write_text(from_guide('"pue"'))
    (site.shared / "epilog").write_text(from_guide("earviz-job-end"))
    (site.shared / "epilog").chmod(0o755)


@pytest.fixture(scope="module")
def kit(request):
    patterns = (request.config.getoption("--scenarios", None) or "*").split()
    if request.config.getoption("--judge-only", False) or not any(fnmatch("kit", p) for p in patterns):
        pytest.skip("the scenario was not chosen")
    with whole_site(only_nodes=4, ear_default="on", Epilog=SHARED / "epilog") as site:
        set_up(site)
        for job, (user, account, watts, nodes) in enumerate(JOBS, 1):
            opt_out = "export EARVIZ_OPT_OUT=1; " * (job == OPTED_OUT)
            submit = f"{opt_out}sbatch --exclusive --nodes={nodes} --account={account}"
            shell(site, user, submit, input=SCRIPT.format(watts=watts))
        eventually(lambda: time.sleep(1) or not site.slurm("squeue", "-h"), "the jobs have ended", 180)
        yield site


@pytest.fixture(scope="module")
def metered_j(kit):
    return {truth.job_id: truth.energy_j for truth in MeterLog(kit.shared / "meter/log.tsv").truths()}


@pytest.mark.parametrize("job", [1, 2])
def test_each_user_finds_the_job_with_the_sites_factors(kit, metered_j, job):
    user = JOBS[job - 1][0]
    result = shell(kit, user, f"earviz-replay -j {job} --by job --json")
    (row,) = json.loads(result.stdout)
    assert "from timelines" in result.stderr
    assert row["energy_j"] == approx(metered_j[job], rel=0.05)
    assert row["cost"] == approx(row["energy_j"] * 1.2 / 3.6e6 * 0.3, rel=1e-4)
    report = shell(kit, user, "earviz-replay --doctor").stdout
    assert "plugstack.conf has default=on" in report and "Nothing here stops recording" in report


def test_the_summary_states_the_ranks(kit):
    (row,) = json.loads(shell(kit, "alice", "earviz-replay -j 1.0 --json").stdout)
    assert row["ranks"] == 2


def test_users_of_one_group_cannot_list_or_move_each_others_directories(kit):
    assert {(p.name, p.stat().st_uid) for p in (kit.shared / "for-all").iterdir()} == set(USERS.items())
    for command in (f"ls {SHARED}/for-all/alice", f"mv {SHARED}/for-all/alice {SHARED}/for-all/moved"):
        assert shell(kit, "bob", command, check=False).returncode != 0


def test_the_epilog_leaves_each_user_a_summary_and_a_report_and_drains_no_node(kit):
    for job, user in ((1, "alice"), (2, "bob")):
        summary, report = (kit.shared / f"home/{user}/earviz-{job}.{kind}" for kind in ("txt", "html"))
        assert "EUR" in summary.read_text() and "</html>" in report.read_text()
        assert {(p.stat().st_uid, stat.S_IMODE(p.stat().st_mode)) for p in (summary, report)} == {
            (USERS[user], 0o600)
        }
    assert kit.slurm("sinfo", "-h", "-o%T").split() == ["idle"]


def test_a_user_who_opted_out_ran_and_left_nothing(kit, metered_j):
    assert OPTED_OUT in metered_j
    assert not [
        *kit.shared.glob(f"for-all/**/*_{OPTED_OUT}.*"),
        *kit.shared.glob(f"home/bob/earviz-{OPTED_OUT}.*"),
    ]


def test_the_monthly_report_has_each_accounts_energy(kit, metered_j):
    """It is run as in the next month: the commands' `date` starts from that month's first day."""
    next_month = """date() {
        case $1 in
        -d) command date "$@" ;;
        *) command date -d "$(command date +%Y-%m-01) +1 month" "$@" ;;
        esac
    }"""
    shell(kit, "root", f"{next_month}\n{from_guide('--by account')}")
    (path,) = kit.shared.glob("home/root/accounts-*.csv")
    found = {row["account"]: float(row["energy_j"]) for row in csv.DictReader(path.read_text().splitlines())}
    assert found == approx({"physics": metered_j[1], "biology": metered_j[2]}, rel=0.05)


def test_retired_timelines_leave_rows_that_the_fleet_reads(kit, metered_j, request):
    kit.login.run("cp", "-a", SHARED / "for-all", SHARED / "saved")
    request.addfinalizer(
        lambda: shutil.rmtree(kit.shared / "for-all") or (kit.shared / "saved").rename(kit.shared / "for-all")
    )
    kit.login.run("find", SHARED / "for-all", "-type", "f", "-exec", "touch", "-d", "181 days ago", "{}", "+")
    shell(kit, "root", from_guide("earviz-retire"))
    assert not list(kit.shared.glob("for-all/**/*.evz"))
    rows = [row for path in kit.shared.glob("kept/rows/steps/*") for row in json.loads(path.read_text())]
    assert {row["job_id"]: row["energy_j"] for row in rows} == approx(
        {1: metered_j[1], 2: metered_j[2]}, rel=0.05
    )
    assert (
        "biology"
        in shell(kit, "root", f"earviz-replay {SHARED}/kept/rows/steps --format fleet --json -o -").stdout
    )
