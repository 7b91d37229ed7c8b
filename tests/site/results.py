"""A run of the site, kept in a directory so that any later earviz can be judged by it."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager

from cluster import MARIADB_OPTIONS, USER_ENVIRONMENT, login_only, whole_site
from namespaces import LOCAL, SHARED
from submission import run_scenarios, why_skipped
from truth import MeterLog, write_truths

from support.programs import eventually

RECORDINGS = ["timelines", "recorded-by-eard"]


def copy(*paths):
    """Keeps owners and modes, which the tests judge."""
    subprocess.run(["cp", "--archive", *paths], check=True)


def wait_for_records(site):
    """Waits until eard has reported the period in which the last job ended, and eardbd has stored it."""
    query = f"SELECT COUNT(DISTINCT node_id) FROM EAR.Periodic_metrics WHERE end_time > {time.time() + 1}"

    def stored():
        time.sleep(1)
        return int(site.sql(query)) == sum(node.eard for node in site.nodes)

    eventually(stored, "every eard's latest period is in the database")


def keep_eacct_output(site, truths, directory):
    """What real eacct gives each job's owner."""
    for truth in truths:
        for option, kind in (("-r", "loops"), ("-l", "apps")):
            command = "eacct", "-j", truth.job_id, option, "-c", SHARED / f"eacct/{truth.job_id}_{kind}.csv"
            site.login.run(*command, user=truth.user, env=USER_ENVIRONMENT, check=False)
    copy(site.shared / "eacct", directory)


def keep_logs(site, directory):
    shutil.copytree(site.shared / "logs", directory / "logs")
    shutil.copytree(site.shared / "home", directory / "logs/home")
    for node in site.nodes:
        if (log := site.hosts[node.name].path(LOCAL / "eard.log")).exists():
            shutil.copy(log, directory / f"logs/eard-{node.name}.log")


def keep_records(site, directory):
    copy(*(site.shared / name for name in RECORDINGS), directory)
    shutil.copy(site.shared / "meter/log.tsv", directory / "meter.tsv")
    truths = MeterLog(directory / "meter.tsv").truths()
    write_truths(directory / "truth.tsv", truths)
    (directory / "mariadb-dump.sql").write_text(
        site.login.run("mariadb-dump", *MARIADB_OPTIONS, "EAR").stdout
    )
    site.login.run("install", "-d", "-m1777", SHARED / "eacct")
    keep_eacct_output(site, truths, directory)


def run_site(scenarios, directory):
    assert not directory.exists(), f"{directory} exists: name a new directory, or use 'make site-judge'"
    with whole_site() as site:
        directory.mkdir(parents=True)
        skipped = {scenario.name: why_skipped(site, scenario) for scenario in scenarios}
        try:
            run_scenarios(site, [scenario for scenario in scenarios if not skipped[scenario.name]])
            wait_for_records(site)
            keep_records(site, directory)
        finally:
            keep_logs(site, directory)
    (directory / "scenarios.json").write_text(json.dumps(skipped, indent=2) + "\n")


def scenarios_of(directory):
    """The name of each scenario that a run was asked for, with the reason why it was skipped or None."""
    return json.loads((directory / "scenarios.json").read_text())


@contextmanager
def restored_login(directory):
    """A login node with today's earviz, and the files and database that a run left."""
    with login_only() as site:
        assert (directory / "scenarios.json").exists(), f"{directory} holds no finished run"
        copy(*(directory / name for name in RECORDINGS), site.shared)
        site.sql("USE EAR;\n" + (directory / "mariadb-dump.sql").read_text())
        yield site
