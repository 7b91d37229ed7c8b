"""--darshan, on synthetic text in darshan-parser's form."""

import json
import os
import struct
from pathlib import Path

import pytest

from support.csvjob import START, application, loop, write_job
from support.programs import replay

LOG = f"""\
# darshan log version: 3.41
# exe: /apps/solver --input a.nc
# jobid: 7
# start_time: {START}
# end_time: {START + 100}
# nprocs: 4
# run time: 100.2500
# mount entry:\t/scratch\tlustre
# mount entry:\t/\text4

# POSIX module data
POSIX\t0\t11\tPOSIX_BYTES_READ\t100\t/scratch2/in\t/\text4
POSIX\t0\t11\tPOSIX_BYTES_WRITTEN\t0\t/scratch2/in\t/\text4
POSIX\t0\t11\tPOSIX_STATS\t-1\t/scratch2/in\t/\text4
POSIX\t-1\t12\tPOSIX_BYTES_READ\t0\t/scratch/my out\t/scratch\tlustre
POSIX\t-1\t12\tPOSIX_BYTES_WRITTEN\t9007199254740993\t/scratch/my out\t/scratch\tlustre
POSIX\t-1\t12\tPOSIX_F_WRITE_TIME\t2.500000\t/scratch/my out\t/scratch\tlustre
POSIX\t0\t11\tPOSIX_SIZE_WRITE_1M_4M\t3\t/scratch2/in\t/\text4
POSIX\t-1\t12\tPOSIX_SIZE_WRITE_1M_4M\t4\t/scratch/my out\t/scratch\tlustre

# performance
# total_bytes: 3221225472
# unique files: slowest_rank_io_time: 0.000000
# shared files: time_by_slowest: 2.500000
# agg_perf_by_slowest: 1228.800000 # MiB/s

# STDIO module data
STDIO\t0\t13\tSTDIO_BYTES_WRITTEN\t5\t<STDOUT>\tUNKNOWN\tUNKNOWN

# performance
# total_bytes: 5
"""
EXPECTED = {
    "darshan_app": "/apps/solver",
    "darshan_jobid": "7",
    "darshan_walltime": 100.25,
    "darshan_total_gibs_posix": 3,
    "darshan_io_time": 2.5,
    "darshan_agg_perf_by_slowest_posix": 1228.8,
    "darshan_ave_bytes_read_posix": 50,
    "darshan_num_bytes_read_posix": 2,
    "darshan_max_f_write_time_posix": 2.5,
    "darshan_tot_size_write_1m_4m_posix": 7,
    "darshan_biggest_read_fs": "/",
    "darshan_biggest_write_api": "posix",
    "darshan_biggest_write_api_files": 1,
    "darshan_biggest_write_fs": "/scratch",
    "darshan_biggest_write_fs_bytes": 9007199254740993,
}


def row(*arguments, **keywords):
    (only,) = json.loads(replay(*arguments, "--format", "summary", "--json", **keywords).stdout)
    return only


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")]
)
def test_the_text_gives_its_keys_however_it_was_saved(line_end, encoding):
    Path("log.txt").write_text(LOG, encoding, newline=line_end)
    found = row("--darshan", "log.txt")
    assert {key: found[key] for key in EXPECTED} == EXPECTED
    assert "darshan_tot_stats_posix" not in found
    assert found["job_id"] == 7


def test_the_log_joins_its_job():
    Path("log.txt").write_text(LOG)
    job = write_job("in", [loop(t, DC_NODE_POWER_W=100.0) for t in (50, 100)], [application(0, 100)])
    found = row(job, "--darshan", "log.txt")
    assert (found["energy_j"], found["darshan_io_time"]) == (10000, 2.5)


def write_logs(*jobs):
    for index, job in enumerate(jobs):
        text = LOG.replace("jobid: 7", f"jobid: {job}").replace("solver", f"solver{index}")
        Path(f"{index}.txt").write_text(text)
    return [f"--darshan={index}.txt" for index in range(len(jobs))]


def test_every_log_of_a_step_is_on_the_screen_and_in_the_folder():
    job = write_job("in", [], [application(0, 100, DC_NODE_POWER_W=100.0)])
    text = replay(job, *write_logs(7, 7)).stdout
    assert (text.count("solver0"), text.count("solver1"), text.count("read 100 B from /,")) == (1, 1, 2)
    rows = json.loads(Path("earviz-7/summary.json").read_text())
    assert [found["darshan_app"] for found in rows] == ["/apps/solver0", "/apps/solver1"]


def test_a_comparison_gives_each_run_its_logs():
    jobs = write_job("in", [], [application(0, 100, job=job, DC_NODE_POWER_W=100.0) for job in (7, 8)])
    arguments = (jobs, "-j", 7, "--compare", 8, *write_logs(8, 7, 9))
    result = replay(*arguments, "--json")
    apps = [(found["job_id"], found["darshan_app"]) for found in json.loads(result.stdout)]
    assert apps == [(7, "/apps/solver1"), (8, "/apps/solver0")]
    assert "job 9 belongs to neither run" in result.stderr
    assert "I/O of job 8, step 0\nDarshan     /apps/solver0" in replay(*arguments, "-o", "folder").stdout


def test_a_binary_log_goes_through_the_parser_on_the_path():
    log = Path("-a $(log).darshan")
    log.write_bytes(b"3.41\0\0\0\0" + struct.pack("<q", 6567223))
    assert (
        "Load Darshan's module"
        in replay(f"--darshan={log}", "--json", env={"PATH": "/none"}, status=1).stderr
    )
    Path("text").write_text(LOG)
    Path("darshan-parser").write_text(
        '#!/bin/sh\n# A stand-in.\n[ "$1 $2" = "--base --perf" ] && [ -f "$3" ] && cat text\n'
    )
    Path("darshan-parser").chmod(0o755)
    assert row(f"--darshan={log}", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"})["darshan_nprocs"] == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("JOBID;STEPID\n1;0\n", "log.txt is not a Darshan log"),
        (LOG.replace("\t100\t", "\t1x\t"), "log.txt, line 12: POSIX_BYTES_READ is '1x'"),
        (LOG[: LOG.index("\t/scratch2")], "log.txt, line 12: expected a counter"),
        (LOG.replace("POSIX_STATS", '"POSIX_STATS"'), "line 14: '\"POSIX_STATS\"' is no counter's name"),
        (LOG + LOG, "a second log starts here"),
    ],
    ids=["csv", "value", "cut", "quoted", "joined"],
)
def test_bad_text_is_refused_with_its_line(text, message):
    Path("log.txt").write_text(text)
    assert message in replay("--darshan", "log.txt", "--json", status=1).stderr


def test_bytes_of_a_file_system_are_its_own_and_count_once():
    records = [
        ("POSIX", "READ", 700, "/scratch/a"),
        ("POSIX", "WRITTEN", 500, "/scratch/b"),
        ("POSIX", "WRITTEN", 200, "/home/c"),
        ("MPI-IO", "READ", 800, "/scratch/a"),
        ("MPI-IO", "WRITTEN", 500, "/scratch/b"),
    ]
    lines = [
        f"{module}\t0\t1\t{module.replace('-', '')}_BYTES_{way}\t{size}\t{path}\t/\text4\n"
        for module, way, size, path in records
    ]
    Path("log.txt").write_text(LOG[: LOG.index("# POSIX module")] + "".join(lines))
    text = replay("--format", "summary", "--darshan", "log.txt").stdout
    assert "read 800 B from /scratch, wrote 500 B to /scratch (700 B in all)" in text
