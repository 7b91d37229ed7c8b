"""--ost-fullness, --ost-map and --file-system."""

import gzip
from pathlib import Path

import pytest

from support.csvjob import START, application, write_job
from support.filesystems import lctl_dl, lfs_df, write_log, write_series
from support.programs import replay, summarise

WINDOW = ["--start-time", START, "--end-time", START + 100]


def health(*arguments):
    (row,) = summarise(*WINDOW, *arguments)
    return {key.removeprefix("fshealth_ost_"): row[key] for key in row if key.startswith("fshealth_")}


def saved(text, path="saved.txt"):
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_a_step_gets_the_last_readings_before_its_start():
    space = {-900: lfs_df([1, 1, 1]), -300: lfs_df([500, 900, 100]), 0: lfs_df([2, 2, 2])}
    servers = {-200: lctl_dl([0, 0, 1, 1, 2, 2, 2, 2]), 50: lctl_dl([0, 1])}
    job = write_job("in", [], [application(0, 100)])
    (row,) = summarise(job, "--ost-fullness", write_log("df", space), "--ost-map", write_log("dl", servers))
    assert {key[13:]: row[key] for key in row if key.startswith("fshealth_ost_")} == {
        **{"count": 3, "degraded_count": 0, "avg_full_pct": 50, "avg_full_kib": 500},
        **{"most_full_pct": 90, "most_full_kib": 900, "most_full_name": "OST0001", "most_full_id": 1},
        **{"least_full_pct": 10, "least_full_kib": 100, "least_full_name": "OST0002", "least_full_id": 2},
        **{"overloaded_oss_count": 1, "overloaded_ost_count": 4, "overloaded_pct": 50},
        **{"avg_overloaded_ost_per_oss": 4, "avg_overloaded_overload_factor": 2},
        **{"fullness_lead_secs": 300, "failures_lead_secs": 200},
        **{"requested_timestamp": START, "actual_timestamp": START - 200, "next_timestamp": START + 50},
    }


@pytest.mark.parametrize(("times", "lead"), [((-10, -500), 10), ((700, 20), -20)])
def test_a_job_outside_the_readings_gets_the_nearest(times, lead):
    files = [f"--ost-fullness={write_log(f'df{time}', {time: lfs_df([1])})}" for time in times]
    assert health(*files)["fullness_lead_secs"] == lead


@pytest.mark.parametrize(("second", "warns"), [(-86_400, True), (86_400, True), (-600, False)])
def test_a_reading_far_from_the_job_raises_a_warning(second, warns):
    result = replay(*WINDOW, "--ost-map", write_log("dl", {second: lctl_dl([0])}))
    assert ("comes from a reading of" in result.stderr) == warns


def test_a_reading_without_a_time_has_no_age():
    found = health("--ost-fullness", saved(lfs_df([250])))
    assert found["avg_full_pct"] == 25
    assert not {"fullness_lead_secs", "actual_timestamp"} & set(found)


def test_sizes_with_units_and_osts_of_unequal_size():
    text = (
        "fs-OST0000_UUID 4.0T 2.0T 2.0T 50% /fs[OST:0]\nfs-OST001a_UUID 1.0T 768.0G 256.0G 75% /fs[OST:26]\n"
    )
    found = health("--ost-fullness", saved(text))
    assert (found["most_full_name"], found["most_full_id"], found["most_full_pct"]) == ("OST001a", 26, 75)
    assert (found["most_full_kib"], found["avg_full_pct"]) == (768 * 2**20, 55)


def test_degraded_osts_are_those_marked_so_or_without_an_answer():
    text = lfs_df([100, 100, None, 100, 100], states={0: "D", 1: "R", 3: "Nf"})
    found = health("--ost-fullness", saved(text + "scratch-OST0005_UUID: Input/output error\n"))
    assert (found["degraded_count"], found["count"]) == (4, 4)


@pytest.mark.parametrize(
    ("servers", "overloaded"), [([0, 0, 1, 1], 0), ([0, 0, 1, 1, 2], 0), ([0, 0, 0, 1, 2, 2, 3, 3], 3)]
)
def test_only_servers_with_more_osts_than_usual_are_overloaded(servers, overloaded):
    assert health("--ost-map", saved(lctl_dl(servers)))["overloaded_ost_count"] == overloaded


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeffSpace on login1\r\n\r\n" + text.replace("\n", "\r\n"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: text.lower().replace(" ", "\t").strip(),
        lambda text: text + text.partition("\n")[2],
    ],
)
@pytest.mark.parametrize(("option", "text"), [("fullness", lfs_df([1, 5])), ("map", lctl_dl([0, 1, 2, 2]))])
def test_a_file_reads_alike_however_it_was_saved(save, option, text):
    text = f"BEGIN {START - 5}\n{text}"
    assert health(f"--ost-{option}", saved(save(text))) == health(f"--ost-{option}", saved(text))


def test_inodes_are_not_taken_for_space():
    inodes = lfs_df([900]).replace("1K-blocks", "Inodes")
    assert health("--ost-fullness", saved(lfs_df([100]) + inodes))["avg_full_pct"] == 10
    assert "only inodes" in replay(*WINDOW, "--ost-fullness", saved(inodes), status=1).stderr


def test_one_of_several_file_systems_must_be_chosen():
    both = ["--ost-fullness", saved(lfs_df([100], "home") + lfs_df([700], "scratch"))]
    message = replay(*WINDOW, *both, status=2).stderr
    assert "--file-system; the files list home (/home), scratch (/scratch)" in message
    series = ["--fs-series", write_series("s.hdf5", {"datatargets/readrates": [[1], [1]]})]
    for choice in (["--file-system", "scratch"], ["--file-system", "/scratch/"], series):
        assert health(*both, *choice)["avg_full_pct"] == 70
    assert "nothing on the file system x" in replay(*WINDOW, *both, "--file-system=x", status=1).stderr
    assert "is of scratch" in replay(*WINDOW, *both, *series, "--file-system=home", status=2).stderr


def test_a_darshan_log_chooses_the_file_system_that_it_used_most():
    log = f"# jobid: 7\n# nprocs: 1\n# start_time: {START}\n# end_time: {START + 100}\n"
    log += "# mount entry:\t/home\tlustre\n# mount entry:\t/scratch\tlustre\n"
    log += "POSIX\t0\t1\tPOSIX_BYTES_READ\t5\t/home/a\t/home\tlustre\n"
    log += "POSIX\t0\t2\tPOSIX_BYTES_WRITTEN\t50\t/scratch/b\t/scratch\tlustre\n"
    both = saved(lfs_df([100], "home") + lfs_df([700], "scratch"))
    (row,) = summarise("--darshan", saved(log, "log.txt"), "--ost-fullness", both)
    assert (row["fs_name"], row["fshealth_ost_avg_full_pct"]) == ("scratch", 70)


def test_a_log_that_is_cut_short_loses_its_last_reading():
    text = Path(write_log("df", {-90: lfs_df([100, 300]), -9: lfs_df([900, 900])})).read_text()
    path = saved(text[: text.rindex("900")])
    assert health("--ost-fullness", path)["avg_full_pct"] == 20
    assert "cut short" in replay(*WINDOW, "--ost-fullness", path, "--strict", status=1).stderr


@pytest.mark.parametrize(
    ("option", "text", "words"),
    [
        ("fullness", "", "saved.txt lists no OST; it should hold what `lfs df` printed"),
        ("fullness", lctl_dl([0]), "lists no OST"),
        ("map", lfs_df([1]), "it should hold what `lctl dl -t` printed"),
        ("map", "\n4 UP osc fs-OST0000-osc-ff01 1a2b 5\n", "saved.txt:2: an OST's line lacks its server's"),
        ("fullness", "BEGIN today\n", "saved.txt:1: BEGIN must be followed by Unix seconds"),
        ("fullness", "fs-OST0000_UUID 9 1\n", "saved.txt:1: an OST's line has 3 columns"),
        ("fullness", "fs-OST0000_UUID 1,000 1 1 1% /fs\n", "'1,000' is not a size"),
        ("fullness", "fs-OST0000_UUID 9 nan 1 1% /fs\n", "'nan' is not a size"),
        ("fullness", "fs-OST0000_UUID 9 10 1 1% /fs\n", "of size 9 cannot have 10 in use"),
        ("fullness", f"{lfs_df([1])}BEGIN {START}\n{lfs_df([1])}", "one has no time"),
        pytest.param("fullness", "a-OST0000: x\n" * (2**17 + 1), "more than 131072 OSTs", id="limit"),
    ],
)
def test_a_faulty_file_is_refused_with_the_place_and_cause(option, text, words):
    assert words in replay(*WINDOW, f"--ost-{option}", saved(text), status=1).stderr
