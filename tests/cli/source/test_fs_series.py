"""--fs-series."""

import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support.csvjob import START, application, write_job
from support.filesystems import MISSING, open_hdf5, write_series
from support.programs import REPLAY, environment, replay, summarise

GIB = 2**30


def window(start, end):
    return ["--start-time", START + start, "--end-time", START + end]


def keys(*paths, start=0, end=40):
    (row,) = summarise(*window(start, end), *(f"--fs-series={path}" for path in paths))
    return {key.removeprefix("fs_"): value for key, value in row.items() if key.startswith("fs_")}


def refusal(path, **keywords):
    return replay(*window(0, 40), "--fs-series", path, status=1, **keywords).stderr


def simple(path="s.hdf5", rate=1, **keywords):
    return write_series(path, {"datatargets/readrates": [[rate]] * 4}, **keywords)


def test_a_step_gets_the_figures_of_the_samples_that_start_within_it():
    before_and_after = [[99 * GIB, 99 * GIB]]
    series = {
        "datatargets/readrates": [*before_and_after, [GIB, 0], [2 * GIB, 3 * GIB], *before_and_after],
        "dataservers/cpuload": [[99, 99], [10, MISSING], [20, 60], [99, 99]],
        "mdtargets/opens": [[9, 9], [100, 300], [0, 400], [9, 9]],
    }
    job = write_job("in", [], [application(10, 30)])
    (row,) = summarise(job, "--fs-series", write_series("s.hdf5", series))
    gibs = {"tot_%s_read": 60, "ave_%s_read_per_sec": 3, "min_%s_read_per_sec": 1, "max_%s_read_per_sec": 5}
    assert {key[3:]: value for key, value in row.items() if key.startswith("fs_")} == {
        **{key % "gibs": value for key, value in gibs.items()},
        **{key % "bytes": value * GIB for key, value in gibs.items()},
        **{"frac_zero_read": 0.25, "ave_oss_cpu": 30, "max_oss_cpu": 60, "frac_missing": 0.25},
        **{"tot_open_ops": 800, "ave_open_ops_per_sec": 20},
        **{"min_open_ops_per_sec": 0, "max_open_ops_per_sec": 40},
        **{"name": "scratch", "targets": 2, "coverage": 1},
    }


@pytest.mark.parametrize("unknown", [MISSING, -5, np.nan, np.inf])
def test_a_missing_sample_lowers_the_coverage_and_not_the_rates(unknown):
    found = keys(write_series("s.hdf5", {"datatargets/writebytes": [[40], [unknown], [unknown], [80]]}))
    assert (found["tot_bytes_written"], found["coverage"]) == (120, 0.5)
    assert (found["ave_bytes_written_per_sec"], found["min_bytes_written_per_sec"]) == (6, 4)


def test_files_join_in_any_order_and_no_time_counts_twice():
    paths = [simple("b", 100, start=30), simple("a", 1), simple("c", 10_000, start=100), "a"]
    assert keys(*paths, end=140)["tot_bytes_read"] == 30 * 1 + 40 * 100 + 40 * 10_000


def test_a_file_within_another_leaves_the_rest_of_it():
    write_series("long", {"datatargets/readrates": [[1]] * 10})
    assert keys("long", simple("short", 100, start=20), end=100)["tot_bytes_read"] == 60 * 1 + 40 * 100


def test_a_dataset_larger_than_one_read():
    values = np.arange(2100)[:, None] * np.ones(1024)
    found = keys(write_series("s.hdf5", {"datatargets/readrates": values}), end=21_000)
    assert found["tot_bytes_read"] == 10 * 1024 * 2099 * 2100 / 2


def test_h5lmt_has_a_column_for_each_time():
    with open_hdf5("s.h5lmt") as file:
        file["FSStepsGroup/FSStepsDataSet"] = np.array([START, START + 5, START + 10], dtype="i4")
        file["OSTReadGroup/OSTBulkReadDataSet"] = [[1, 2, 3, 0], [10, 20, 30, 0]]
        file["OSTReadGroup/OSTBulkReadDataSet"].attrs["OSTNames"] = ["my-fs-OST0000", "my-fs-OST0001"]
        file["OSSCPUGroup/OSSCPUDataSet"] = [[0, 30, 60]]
        file["FSMissingGroup/FSMissingDataSet"] = [[1, 0, 0]]
        file["MDSCPUGroup/MDSCPUDataSet"] = [1, 2, 6]
        file["MDSOpsGroup/MDSOpsDataSet"] = [[1, 1, 1], [2, 4, 6]]
        file["MDSOpsGroup/MDSOpsDataSet"].attrs["OpNames"] = np.array(["other", "close"], dtype="S")
    found = keys("s.h5lmt", end=15)
    assert (found["name"], found["tot_bytes_read"], found["max_bytes_read_per_sec"]) == ("my-fs", 330, 33)
    assert (found["ave_oss_cpu"], found["frac_missing"]) == (45, pytest.approx(1 / 3))
    assert (found["ave_mds_cpu"], found["tot_close_ops"]) == (3, 60)
    assert "tot_open_ops" not in found


def test_another_day_gives_a_warning_and_no_keys():
    result = replay(*window(86_400, 86_500), "--fs-series", simple())
    assert "no samples from 2026-01-02 00:00:00 UTC" in result.stderr
    assert "fs_" not in result.stdout


def test_files_of_two_file_systems_are_refused():
    result = replay(*window(0, 9), "--fs-series", simple(), "--fs-series", simple("h", name="home"), status=1)
    assert "h is a series of home, but an earlier file is one of scratch" in result.stderr


@pytest.mark.parametrize(
    ("values", "times", "words"),
    [
        ((2, 1), None, "datatargets/timestamps is not a list of two or more times"),
        ((2, 1), [START, START], "must hold rising Unix seconds, but number 2"),
        ((2, 1), [START * 1e6, START * 2e6], "must hold rising Unix seconds, but number 1"),
        ((3, 1), [START, START + 1], "3 samples for 2 times"),
        ((2, 1, 1), [START, START + 1], "neither one dimension nor two"),
        ((2, 2**40), [START, START + 1], "more than 65536 columns"),
        ((2, 1), range(1, 2**18 + 2), "more than 262144 times"),
    ],
)
def test_a_faulty_dataset_is_named(values, times, words):
    with open_hdf5("s.hdf5") as file:
        file.create_dataset("datatargets/readrates", values, chunks=True)
        if times:
            file["datatargets/timestamps"] = np.array(times)
    message = refusal("s.hdf5")
    assert "s.hdf5: dataset datatargets/readrates: " in message
    assert words in message


def test_other_files_are_refused_with_the_cause():
    Path("text").write_text("time,bytes\n")
    Path("cut").write_bytes(Path(simple()).read_bytes()[:3000])
    write_series("other", {"a/b": [[1], [2]]})
    assert "absent: No such file" in refusal("absent")
    assert "a directory" in refusal(".")
    assert "text: it is not an HDF5 file" in refusal("text")
    assert "truncated" in refusal("cut")
    assert "none of TOKIO's datasets" in refusal("other")


def test_damaged_values_cost_their_file_alone():
    with open_hdf5(simple("bad", start=40), "r") as file:
        chunk = file["datatargets/readrates"].id.get_chunk_info(0)
    with open("bad", "r+b") as file:
        file.seek(chunk.byte_offset)
        file.write(b"\xff" * chunk.size)
    assert keys(simple(), "bad", end=80)["tot_bytes_read"] == 40
    result = replay(*window(0, 80), "--fs-series", "bad", "--strict", status=1)
    assert "bad: dataset datatargets/readrates" in result.stderr


def test_no_damage_crashes_the_replay():
    clean = Path(simple()).read_bytes()
    used = [at for at, byte in enumerate(clean) if byte]
    chance = random.Random(1)
    statuses = set()
    for _ in range(20):
        damaged = bytearray(clean)
        damaged[chance.choice(used)] = 0xFF
        Path("damaged").write_bytes(damaged)
        statuses.add(replay(*window(0, 40), "--fs-series", "damaged", status=None).returncode)
    assert statuses == {0, 1}


@pytest.mark.parametrize(
    ("library", "words"), [("./none.so", "cannot load the library"), ("libm.so.6", "is not HDF5 1.10")]
)
def test_without_libhdf5_the_error_says_what_to_set(library, words):
    message = refusal(simple(), env={"EARVIZ_HDF5": library})
    assert words in message
    assert "EARVIZ_HDF5" in message


def test_a_crash_of_libhdf5_becomes_an_error():
    Path("crash.c").write_text("__attribute__((constructor)) static void crash(void) { __builtin_trap(); }")
    subprocess.run(["cc", "-shared", "-fPIC", "crash.c", "-o", "crash.so"], check=True)
    assert "s.hdf5: libhdf5 crashed" in refusal(simple(), env={"EARVIZ_HDF5": "./crash.so"})


def test_libhdf5_is_looked_for_only_when_a_series_is_given():
    def loader_log(*arguments):
        command = [REPLAY, write_job("in", [], [application(0, 40)]), "--json", *arguments]
        return subprocess.run(command, env=environment(LD_DEBUG="libs"), capture_output=True).stderr

    assert b"libhdf5" not in loader_log()
    assert b"libhdf5" in loader_log("--fs-series", simple())
