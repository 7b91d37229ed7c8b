"""--format table: its rows hold all of the ledger's joules, and pandas and R read them."""

import csv
import io
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

from support.csvjob import START, application, loop, write_job
from support.programs import replay, require_program, summarise
from support.steady import steady_job


def table(*arguments):
    return list(csv.DictReader(io.StringIO(replay("job", "--format", "table", *arguments).stdout)))


def numbers(rows, key):
    return [float(row[key]) if row[key] else None for row in rows]


def uneven_job():
    """Step 0 has loops for 30 of its 35 s; step 1 has only its record, on another node."""
    loops = [
        loop(second, DC_NODE_POWER_W=watts, CPI=watts / 1000, CYCLES=1000, IO_MBS=0.0)
        for second, watts in ((10, 200.0), (20, 400.0), (30, 300.0))
    ]
    records = [
        application(0, 35, DC_NODE_POWER_W=300.0),
        application(40, 48, "n2", step=1, DC_NODE_POWER_W=500.0),
    ]
    write_job("job", loops, records)


def test_a_row_for_each_sample_and_for_the_time_that_only_records_cover():
    uneven_job()
    rows = table()
    assert [(float(row["start"]) - START, float(row["end"]) - START, row["record"]) for row in rows] == [
        (0, 10, "loop"),
        (10, 20, "loop"),
        (20, 30, "loop"),
        (30, 35, "application"),
        (40, 48, "application"),
    ]
    assert numbers(rows, "energy_j") == approx([2000, 4000, 3000, 1500, 4000])
    assert numbers(rows, "seconds") == [10, 10, 10, 5, 8]
    assert numbers(rows, "cpi") == [0.2, 0.4, 0.3, None, None]
    assert list(rows[0])[-4:] == ["record", "cpi", "dc_power", "cycles"]


def test_every_keeps_energy_means_and_counts():
    uneven_job()
    rows = table("--every", 15)
    assert numbers(rows, "seconds") == [15, 15, 5, 5, 3]
    assert numbers(rows, "energy_j") == approx([4000, 5000, 1500, 2500, 1500])
    assert numbers(rows, "cpi")[:2] == approx([0.4 * 2 / 3, 1 / 3], abs=1e-6)
    assert numbers(rows, "cycles")[:3] == [1500, 1500, None]


@pytest.mark.parametrize("arguments", [(), ("--from", 7, "--to", 1234), ("--nodes", "b")])
@pytest.mark.parametrize("every", [(), ("--every", 77)])
def test_energy_sums_to_the_summarys(arguments, every):
    steady_job("job", lambda node, s: None if 500 < s < 900 else {"DC_NODE_POWER_W": 400.0 + s % 60})
    expected = sum(row["energy_j"] for row in summarise("job", *arguments))
    assert sum(numbers(table(*arguments, *every), "energy_j")) == approx(expected, rel=1e-9)


def test_m_chooses_the_metrics_and_a_node_without_a_gpu_has_none():
    steady_job("job", lambda node, s: {"GPU1_POWER_W": 90.0} if node == "a" else {}, nodes="ab", seconds=20)
    rows = table("-m", "io_mbs", "gpu_power")
    assert [list(row.items())[-2:] for row in rows] == [
        [("io_mbs", "0"), ("gpu_power_1", "90")],
        [("io_mbs", "0"), ("gpu_power_1", "")],
    ]
    assert "cpi" in replay("job", "--format", "table", "-m", "cpu", status=None).stderr


def marked_table():
    uneven_job()
    Path("marks.csv").write_text('0,17,"a, ""b"" #1"\n30,48,=1+1\n')
    replay("job", "--format", "table", "--marks", "marks.csv", "-o", "t.csv")


def test_a_row_names_the_region_that_has_most_of_it():
    marked_table()
    assert [(row["region"], row["region_frac"]) for row in table("--marks", "marks.csv")][1:4] == [
        ('a, "b" #1', "0.7"),
        ("(unmarked)", "1"),
        ("'=1+1", "1"),
    ]


def test_pandas_reads_it_with_no_options():
    marked_table()
    script = (
        "import pandas; t = pandas.read_csv('t.csv'); print(t.energy_j.sum(), t.cpi.count(), t.region[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == '14500 3 a, "b" #1\n'


def test_r_reads_it_with_no_options():
    marked_table()
    script = 't <- read.csv("t.csv"); cat(sum(t$energy_j), sum(!is.na(t$cpi)), t$region[1])'
    assert (
        subprocess.check_output([require_program("Rscript"), "-e", script], text=True) == '14500 3 a, "b" #1'
    )


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet"])
def test_plain_text_is_not_written_under_a_name_that_pandas_would_unpack(name):
    uneven_job()
    assert "a table is .csv" in replay("job", "--format", "table", "-o", name, status=2).stderr
