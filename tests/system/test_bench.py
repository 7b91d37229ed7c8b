"""The benchmarks at their quick scale: the form of the table, and no speeds."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import mariadb, postgres
from support.programs import BUILD, ROOT, environment, require_program

HEADINGS = ["work", "measure", "earviz", "peer", "ratio", "target", "result"]


def bench(*rows, status=0, **variables):
    Path("temporary").mkdir()
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/bench/bench.py", "--build", BUILD, "--scale", "quick", *rows],
        env=environment(TMPDIR=Path.cwd() / "temporary", **variables),
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stderr
    assert not list(Path("temporary").iterdir())
    return result


def table(result):
    lines = [line.strip("|").split("|") for line in result.stdout.splitlines() if line.startswith("|")]
    headings, _, *rows = [[cell.strip() for cell in line] for line in lines]
    assert headings == HEADINGS
    return [dict(zip(HEADINGS, row, strict=True)) for row in rows]


def amount(cell):
    """The number before the unit."""
    return float(cell.split()[-2])


def test_without_peers_every_row_has_our_figure_or_names_the_variable_that_it_needs():
    postgres.find_programs()
    mariadb.find_programs()
    require_program("strace")
    rows = table(bench("all"))
    for row in rows:
        if row["earviz"] == "not run":
            assert row["peer"] == "set EARVIZ_REFERENCE"
        else:
            assert float(row["earviz"].split()[0]) > 0
            judged = ["not judged"] if row["peer"].startswith("set ") else ["met", "MISSED"]
            assert row["result"] in (judged if row["target"] else [""])
    wanted = {row["peer"].removeprefix("set EARVIZ_") for row in rows if row["peer"].startswith("set ")}
    assert wanted == {"INCUMBENT", "EAR", "SKLEARN", "REFERENCE"}
    assert {"md5sum", "psql", "mariadb", "CSV"} <= {row["peer"].split(" ")[0] for row in rows}
    assert sum(row["target"] == "at most 11x" for row in rows) == 8


def test_the_chosen_rows_run_and_a_ratio_is_that_of_its_figures():
    row, _ = table(bench("size"))
    ratio = float(row["ratio"].removesuffix("x less"))
    assert ratio == pytest.approx(amount(row["peer"]) / amount(row["earviz"]), rel=0.02)
    assert row["result"] == "met"


def test_a_peer_that_writes_nothing_fails_its_row_and_the_others_still_run():
    result = bench("heatmap,size", status=1, EARVIZ_INCUMBENT="true")
    assert "wrote no runtime_dc_power.png" in result.stderr
    failed, measured, _ = table(result)
    assert (failed["earviz"], measured["result"]) == ("FAILED", "met")


def test_an_unknown_row_is_refused_with_the_choices():
    assert "choose from command, wall" in bench("traces", status=2).stderr


def test_the_meter_gives_the_memory_of_the_command_and_not_of_its_caller():
    ballast = b"x" * (100 << 20)
    peaks_mib = []
    for command in (["true"], [sys.executable, "-c", f"b'x' * {len(ballast)}"]):
        subprocess.run([BUILD / "tests/meter", "usage", *command], check=True)
        peaks_mib.append(int(Path("usage").read_text().split()[2]) / 1024)
    assert peaks_mib[0] < 20 and 100 < peaks_mib[1] < 150
