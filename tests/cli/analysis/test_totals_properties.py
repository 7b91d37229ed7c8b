"""Random synthetic sites with a known truth: totals meet it, add up, and are the same in every output."""

import csv
import json
import os
import re
from pathlib import Path

import pytest

from support.csvjob import START
from support.programs import replay, summarise
from support.random_site import FEBRUARY, Site, duration_s, energy_j, peak_w
from support.server import Server

SEEDS = range(int(os.environ.get("EARVIZ_SEEDS", "8")))
KEYS = {
    "job": "job_id",
    "array": "job_id",
    "app": "app",
    "node": "node",
    "user": "user",
    "account": "account",
}
GROUPINGS = [*KEYS, "month"]


@pytest.fixture(params=SEEDS)
def site(request):
    site = Site(request.param)
    site.write("site")
    return site


def exactly(value):
    return pytest.approx(value, rel=1e-9)


def nearly(value):
    """The ledger allows for the seconds before EARL's first sample, which these records do not lack."""
    return pytest.approx(value, rel=0.005)


def total_j(rows):
    return sum(row["energy_j"] for row in rows)


@pytest.mark.parametrize("by", KEYS)
def test_each_row_has_the_true_energy_peak_and_duration(site, by):
    key = KEYS[by]
    rows = summarise("site", "--by", by)
    assert sorted(row[key] for row in rows) == sorted({getattr(use, key) for use in site.uses})
    for row in rows:
        uses = [use for use in site.uses if getattr(use, key) == row[key]]
        assert row["energy_j"] == nearly(energy_j(uses)), row[key]
        assert row["power_peak_w"] == nearly(peak_w(uses)), row[key]
        assert row["duration_s"] == duration_s(uses), row[key]
        assert row["power_mean_w"] == nearly(energy_j(uses) / duration_s(uses)), row[key]


def test_a_month_has_the_joules_used_in_it(site):
    months = {row["month"]: row["energy_j"] for row in summarise("site", "--by", "month")}
    expected = {"2026-01": energy_j(site.uses, end=FEBRUARY), "2026-02": energy_j(site.uses, start=FEBRUARY)}
    assert months == nearly(expected)


def test_only_jobs_on_shared_nodes_are_shares(site):
    for row in summarise("site", "--by", "job"):
        assert row["energy_quality"] == ("share" if row["job_id"] in site.shared_jobs else "measured"), row
        assert row.get("runs") == (2 if row["job_id"] in site.requeued_jobs else None)


@pytest.mark.usefixtures("site")
def test_all_groupings_add_up_to_the_same_total():
    steps = summarise("site")
    node_hours = sum(row["node_hours"] for row in summarise("site", "--by", "job"))
    for by in GROUPINGS:
        rows = summarise("site", "--by", by, "--pue", 1.5, "--co2", 240, "--price", 0.2)
        assert total_j(rows) == exactly(total_j(steps)), by
        assert sum(row["co2_g"] for row in rows) == exactly(total_j(steps) / 10_000), by
        assert sum(row["cost"] for row in rows) == exactly(total_j(steps) / 12e6), by
        assert by == "app" or sum(row["node_hours"] for row in rows) == exactly(node_hours), by


def test_adjacent_periods_add_up_and_meet_the_truth(site):
    cuts = sorted(site.random.randrange(use.start, use.end) for use in site.random.sample(site.uses, 3))
    parts = []
    for start, end in zip([0, *cuts], [*cuts, 2 * FEBRUARY], strict=True):
        period = "--start-time", START + start, "--end-time", START + end
        parts.append(total_j(summarise("site", "--by", site.random.choice(GROUPINGS), *period)))
        assert parts[-1] == nearly(energy_j(site.uses, start, end))
    assert sum(parts) == exactly(total_j(summarise("site")))


def test_adjacent_windows_of_each_job_add_up(site):
    cut = site.random.randrange(1, 100)
    halves = summarise("site", "--by", "job", "--to", cut) + summarise("site", "--by", "job", "--from", cut)
    for whole in summarise("site", "--by", "job"):
        parts = [row for row in halves if row["job_id"] == whole["job_id"]]
        assert total_j(parts) == exactly(whole["energy_j"])
        assert sum(row["loops"] for row in parts) == whole["loops"]


@pytest.mark.usefixtures("site")
def test_a_filter_or_selection_changes_no_figure():
    for row in summarise("site", "--by", "user"):
        assert summarise("site", "--by", "user", "--user", row["user"]) == [row]
    for row in summarise("site", "--by", "node"):
        assert total_j(summarise("site", "--nodes", row["node"])) == exactly(row["energy_j"])
    steps = summarise("site")
    for step in {row["step_id"] for row in steps}:
        alone = [row["energy_j"] for row in summarise("site", "-s", step)]
        assert alone == exactly([row["energy_j"] for row in steps if row["step_id"] == step])


def shown_j(text):
    number, prefix = re.search(r"([\d.]+) ([kM]?)J", text).groups()
    return float(number) * {"": 1, "k": 1e3, "M": 1e6}[prefix]


def test_every_output_gives_the_same_figure(site):
    rows = summarise("site", "--by", "job")
    replay("site", "--by", "job", "-o", "jobs.csv")
    with open("jobs.csv", newline="") as file:
        assert [float(row["energy_j"]) for row in csv.DictReader(file)] == [row["energy_j"] for row in rows]
    for arguments in ([], ["--format", "summary"], *(["--by", by] for by in GROUPINGS)):
        [total] = re.findall("^Total .*", replay("site", *arguments).stdout, re.MULTILINE)
        assert shown_j(total) == nearly(total_j(rows))
    fleet = json.loads(replay("site", "--format", "fleet", "--json").stdout)
    assert fleet["total"]["all_energy_j"] == exactly(total_j(rows))
    first, second = site.random.sample([row for row in rows if row["job_id"] not in site.shared_jobs], 2)
    compared = summarise("site", "-j", first["job_id"], "--compare", second["job_id"])[-1]
    assert compared["energy_j_difference"] == exactly(second["energy_j"] - first["energy_j"])
    replay("site", "-j", first["job_id"], "--format", "report", "-o", "job.html")
    page = json.loads(re.search(r'id="page-data">(.*?)</script>', Path("job.html").read_text(), re.DOTALL)[1])
    for key in ("energy_j", "energy_quality", "power_mean_w", "power_peak_w"):
        assert page["job"]["totals"][key] == first[key]
    with Server("site", "-j", first["job_id"]) as server:
        [served] = re.findall(r"^earviz_job_energy_joules\S* (\S+)", server.get("/metrics"), re.MULTILINE)
    assert float(served) == exactly(first["energy_j"])


def test_timelines_and_any_number_of_threads_give_the_same_rows(site):
    replay("site", "--format", "stream", "-o", "timelines/")
    by = site.random.choice(["app", "node", "user", "month"])
    rows = summarise("site", "--by", by, "--threads", 1)
    assert summarise("site", "--by", by, "--threads", 3) == rows
    assert summarise("timelines", "--by", by) == rows
