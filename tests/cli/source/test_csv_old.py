"""Files of EAR before 4.3, and of builds for more GPUs or sockets than earviz holds."""

from pathlib import Path

import pytest
from tests.support.programs import export, replay

APPLICATION = {
    "NODE_ID": "n1",
    "JOB_ID": 9,
    "STEP_ID": 2,
    "USER_ID": "ann",
    "APP_ID": "wave",
    "AVG.CPUFREQ": 2100000,
    "TIME": 200.0,
    "TPI": 4.0,
    "GBS": 20.0,
    "IO_MBS": 3.0,
    "P.MPI": 45.0,
    "DC-NODE-POWER": 310.5,
    "INSTRUCTIONS": 1000 * 2**30,
    "DP_128": 77,
}
READ = {
    "NODENAME": "n1",
    "JOBID": "9",
    "STEPID": "2",
    "USERID": "ann",
    "JOBNAME": "wave",
    "AVG_CPUFREQ_KHZ": "2100000",
    "TIME_SEC": "200.000000",
    "MEM_GBS": "20.000000",
    "IO_MBS": "3.000000",
    "PERC_MPI": "45.000000",
    "DC_NODE_POWER_W": "310.500000",
    "DPOPS_128": "77",
}
RATES_MOVED = ";".join(APPLICATION).replace("GBS;IO_MBS;P.MPI", "IO_MBS;P.MPI;GBS").split(";")


def write(*rows):
    Path("in.csv").write_text("".join(";".join(map(str, row)) + "\n" for row in rows))
    return "in.csv"


@pytest.mark.parametrize("names", [list(APPLICATION), sorted(APPLICATION), RATES_MOVED])
@pytest.mark.parametrize("case", [str.upper, str.lower, lambda name: name.replace("-", " ").title()])
def test_old_names_are_read_in_any_order(names, case):
    (row,) = export(write(map(case, names), [APPLICATION[name] for name in names]), "--strict")["apps"]
    assert READ.items() <= row.items()


def test_rates_under_the_wrong_names_are_given_away_by_tpi():
    path = write(RATES_MOVED, APPLICATION.values())
    assert READ.items() <= export(path)["apps"][0].items()
    assert "the header is in the wrong order" in replay(path, "--format", "csv").stderr


@pytest.mark.parametrize("units", [("",) * 5, ("_W", "_KHZ", "_KHZ", "_PERC", "_PERC")])
@pytest.mark.parametrize("gpus", [0, 2, 8])
def test_applications_count_gpus_from_one_and_end_after_the_last(units, gpus):
    metrics = ("POWER", "FREQ", "MEM_FREQ", "UTIL", "MEM_UTIL")
    names = [f"GPU{n}_{m}{unit}" for n in range(1, 9) for m, unit in zip(metrics, units, strict=True)]
    values = [value for n in range(gpus) for value in (100 + n, 1400000, 900000, 80, 10)]
    (row,) = export(write([*APPLICATION, *names], [*APPLICATION.values(), *values]), "--strict")["apps"]
    assert [float(row[f"GPU{n}_POWER_W"]) for n in range(8)] == [(100 + n) * (n < gpus) for n in range(8)]


def test_old_loops_count_time_from_the_start():
    header = ["JID", "STEPID", "NODENAME", "DC-NODE-POWER", "GPOWER0", "LEVEL", "ITERATIONS", "TIMESTAMP"]
    path = write(header, [9, 0, "n1", 250.0, 60.0, 1, 41, 12], [9, 0, "n1", 270.0, 70.0, 1, 51, 24])
    read = [(r["TIMESTAMP"], r["DC_NODE_POWER_W"], r["GPU0_POWER_W"]) for r in export(path)["loops"]]
    assert read == [("12", "250.000000", "60.000000"), ("24", "270.000000", "70.000000")]
    assert "counts seconds from the start" in replay(path, "--format", "csv").stderr


def test_users_column_with_an_old_name_stays_its_own():
    path = write(["JOBID", "STEPID", "NODENAME", "TIMESTAMP", "SIZE"], [9, 0, "n1", 1770000000, 2.5])
    assert float(export(path)["loops"][0]["SIZE"]) == 2.5


@pytest.mark.parametrize(
    ("column", "limit"),
    [
        ("GPU8_POWER_W", "8 GPUs"),
        ("gpu12_sm_active", "8 GPUs"),
        ("GPOWER9", "8 GPUs"),
        ("TEMP4", "4 sockets"),
    ],
)
def test_device_past_the_limit_is_refused_unless_it_is_absent(column, limit):
    header = ["JOBID", "STEPID", "NODENAME", "TIMESTAMP", column]
    assert len(export(write(header, [9, 0, "n1", 1770000000, "0.0"]), "--strict")["loops"]) == 1
    write(header, [9, 0, "n1", 1770000000, 55])
    said = replay(".", "--format", "summary", status=1).stderr
    assert f"in.csv, line 2, column 5 ({column})" in said
    assert f"limit of {limit}" in said


def test_other_table_with_a_job_id_is_passed_over():
    write(["job_id", "step_id", "cpi", "gflops", "io_mbs"], [9, 0, 0.5, 10, 1])
    Path("loops.csv").write_text("JOBID;STEPID;NODENAME;CPI;TIMESTAMP\n9;0;n1;0.5;1770000000\n")
    assert len(export(".", "--strict")["loops"]) == 1


@pytest.mark.parametrize(
    ("count", "last", "most", "name"),
    [("NUM_GPUS", "GPU7_POWER_W", 8, "GPUs"), ("NUM_SOCKETS", "TEMP3", 4, "sockets")],
)
def test_timeline_that_counts_more_devices_than_it_holds_is_refused(count, last, most, name):
    for devices, status in ((most, 0), (most + 1, 1)):
        write(
            ["JOBID", "STEPID", "NODENAME", "TIMESTAMP", count, last], [9, 0, "n1", 1770000000, devices, 50]
        )
        replay("in.csv", "--format", "stream", "-o", f"{devices}/")
        said = replay(devices, "--format", "summary", status=status).stderr
    assert f"n1 is past the limit of {most} {name}" in said
