"""Databases that EAR's own programs made, against what its eacct printed for them."""

import functools
from datetime import UTC, datetime
from pathlib import Path

import pytest
from PIL import Image

from support import eacct, mariadb, postgres
from support.programs import export, read_rows, reference, replay

DATA = reference("ear/db")
RELEASES = sorted(path.relative_to(DATA) for path in DATA.glob("*/eacct-*[0-9]"))
FAMILIES = sorted({release.parent.name for release in RELEASES})
JOBS = range(1001, 1006)
EVENT_TYPES = {
    "new_frequency": 0,
    "earl_state": 4,
    "earl_phase": 5,
    "optim_accuracy": 8,
    "ENERGY_SAVING": 9,
    "POWER_SAVING": 10,
    "GPU_ENERGY_SAVING": 42,
    "unknown(42)": 42,
}


@functools.cache
def load(dump):
    database = (mariadb if dump.name == "mariadb-dump.sql" else postgres).create(None)
    database.sql(dump.read_text())
    return database


def printed(release, name):
    """The rows of an eacct file. Loop files of 5.2.6 have no header, and take that of 5.2.3."""
    path = DATA / release / name
    if not path.exists():
        return []
    if path.read_text().startswith(("JOBID", "NODENAME")):
        return read_rows(path)
    header = next(reference("ear/csv/5.2.3/csv_ts").glob("*_loops.csv")).read_text().splitlines()[0]
    return [
        dict(zip(header.split(";"), line.split(";"), strict=True)) for line in path.read_text().splitlines()
    ]


def assert_same_rows(ours, theirs, tolerance=1e-7):
    def order(row):
        return int(row["STEPID"]), row["NODENAME"], int(row.get("APPID", 0)), float(row.get("TIMESTAMP", 0))

    assert len(ours) == len(theirs)
    for mine, expected in zip(sorted(ours, key=order), sorted(theirs, key=order), strict=True):
        # Before 5.2, eacct prints the daemon's values and the step's times where there was no EARL.
        merged = mine.get("EARL_ENABLED") == "0" and "EARL_ENABLED" not in expected
        for their_name, text in expected.items():
            name = eacct.RENAMED.get(their_name, their_name)
            if name in ("ELAPSED", "START_DATE", "END_DATE"):
                continue
            if merged:
                name = next(
                    n
                    for n in (f"NODEMGR_{name}", name.replace("_EARL_", "_"))
                    if n in mine or "NODEMGR" not in n
                )
            try:
                number = float(text)
            except ValueError:
                assert mine[name].strip() == text.strip(), name
            else:
                # MariaDB's reals have 4 bytes.
                assert float(mine.get(name) or 0) == pytest.approx(number, rel=tolerance, abs=1e-6), name


def printed_events(release, job):
    path = DATA / release / f"{job}_events.txt"
    events = []
    for line in path.read_text().splitlines() if path.exists() else []:
        if not line.startswith(" ") or "Event_ID" in line:  # the header, and 5.0's colour legend
            continue
        _, day, time, name, _, step, value, node = line.split()
        moment = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=UTC).timestamp()
        events.append((moment, EVENT_TYPES[name], int(step), int(value), node))
    return sorted(events)


def exported_events(rows):
    """eacct leaves out the daemons' events."""
    return sorted(
        (
            float(row["TIMESTAMP"]),
            int(row["EVENT_TYPE"]),
            int(row["STEPID"]),
            int(row["EVENT_VALUE"]),
            row["NODENAME"],
        )
        for row in rows
        if int(row["EVENT_TYPE"]) < 100
    )


def printed_jobs():
    """Every dump that EAR filled, with each job that eacct printed from it."""
    dumps = sorted([*reference("").rglob("mariadb-dump.sql"), *DATA.glob("*/dump.sql")])
    for dump in dumps:
        for folder in sorted([*dump.parent.glob("eacct"), *dump.parent.glob("eacct-*[0-9]")]):
            for job in sorted({int(path.name.split("_")[0]) for path in folder.iterdir()}):
                yield pytest.param(
                    dump, folder, job, id=f"{dump.parent.name}/{dump.name}-{folder.name}-{job}"
                )


@pytest.mark.parametrize(("dump", "folder", "job"), list(printed_jobs()))
def test_a_dump_gives_what_eacct_printed(dump, folder, job):
    ours = export("-j", job, "--db", load(dump).conninfo)
    loops = [row for row in ours["loops"] if row.get("WHOLE_NODE") != "1"]
    tolerance = 5e-6 if dump.name == "mariadb-dump.sql" else 1e-7  # such a dump keeps six digits
    # For an ordinary user, eacct repeats a loop for each application of its step.
    distinct = {tuple(row.values()): row for row in printed(folder, f"{job}_loops.csv")}
    assert_same_rows(loops, list(distinct.values()), tolerance)
    assert_same_rows(ours["apps"], printed(folder, f"{job}_apps.csv"), tolerance)
    if any(folder.glob("*_events.txt")):
        assert exported_events(ours["events"]) == printed_events(folder, job)
    assert loops or ours["apps"]


@pytest.mark.parametrize("family", FAMILIES)
def test_what_psql_so_stored_gives_a_labelled_picture(family):
    database = ("-j", 1001, "--db", load(DATA / family / "psql-plugin-dump.sql").conninfo)
    result = replay(*database, "--format", "runtime", "-s", 0, "-m", "dc_power")
    assert "whole-node data from periodic_metrics, one sample in 30 s" in result.stderr
    assert "psql.so" in result.stderr
    assert "not in the database" not in result.stderr
    assert len(Image.open("runtime_dc_power.png").convert("RGB").getcolors(1 << 24)) > 10

    ours = export(*database)
    step = [row for row in ours["loops"] if row["STEPID"] == "0"]
    assert {row["NODENAME"] for row in step} == {"cn01", "cn02", "cn03"}
    assert {row["APPID"] for row in step} == {"0" if family == "4.3" else "41001"}
    # 9810, 9990 and 10170 J in 30 s each
    assert [float(row["DC_NODE_POWER_W"]) for row in step if row["NODENAME"] == "cn01"] == [327, 333, 339]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("release", RELEASES, ids=str)
def test_real_eacct_files_read_as_the_database_does(release, job):
    files = {option: DATA / release / f"{job}_{name}" for option, name in eacct.FILES.items()}
    as_owner = DATA / release / f"{job}_loops_as_owner.csv"
    files["-r"] = as_owner if as_owner.exists() else files["-r"]
    env = eacct.stand_in({option: path.read_text() for option, path in files.items() if path.exists()})
    ours = export("-j", job, env=env)
    assert_same_rows(ours["loops"], printed(release, f"{job}_loops.csv"))
    assert len(ours["apps"]) == len(printed(release, f"{job}_apps.csv"))
    assert exported_events(ours["events"]) == printed_events(release, job)


def test_the_zeros_of_eacct_on_postgresql_are_refused():
    folder = DATA / "6.x/eacct-6.3.0-postgresql"
    env = eacct.stand_in(
        {"-r": (folder / "1002_loops.csv").read_text(), "-l": (folder / "1002_apps.csv").read_text()}
    )
    result = replay("-j", 1002, "--format", "csv", "-o", "out", env=env, status=1)
    assert "only zeros" in result.stderr
    assert not list(Path().glob("out*"))
