"""What an io-stall finding and the summary's screen say about the file system."""

import json
import re
from pathlib import Path

import pytest

from support.filesystems import MISSING, lctl_dl, lfs_df, write_log, write_series
from support.programs import ROOT, replay, summarise
from support.steady import steady_job

# Three nodes stall from second 1200 to 2000, at 100 MiB/s each: 315 MB/s in all.
OWN_BYTES_PER_S = 3 * 100 * 2**20


def stalled_job():
    return steady_job("in", lambda _, second: {"IO_MBS": 100.0, "GFLOPS": 1.0} if second > 1200 else {})


def added(*arguments):
    """The sentences that the arguments add to the finding."""
    (plain,), (explained,) = (summarise(stalled_job(), *more)[0]["findings"] for more in ((), arguments))
    assert explained["code"] == "io-stall"
    assert explained["text"].startswith(plain["text"])
    return explained["text"].removeprefix(plain["text"]).strip()


def load(during, before=0, oss_cpu=5, mds_cpu=5):
    """Two OSTs, which move so many bytes per second in all."""
    series = {
        "datatargets/readrates": [[0, 0]] * 200,
        "datatargets/writerates": [[before / 2] * 2] * 120 + [[during / 2] * 2] * 80,
        "dataservers/cpuload": [[oss_cpu]] * 200,
        "mdservers/cpuload": [[mds_cpu]] * 200,
    }
    return ["--fs-series", write_series("s.hdf5", series)]


def space(used, second=-60, **keywords):
    return ["--ost-fullness", write_log("df", {second: lfs_df(used, **keywords)})]


def test_busy_with_the_work_of_others():
    assert added(*load(10 * OWN_BYTES_PER_S)) == (
        "The file system scratch was busy with others' work: it moved 3.15 GB/s, of which this step's I/O"
        " explains about 10%."
    )


def test_busy_servers_count_whatever_the_rate():
    text = added(*load(3 * OWN_BYTES_PER_S, oss_cpu=80))
    assert "busy with others' work: it moved 944 MB/s with its data servers at 80% CPU" in text


def test_the_steps_own_load_is_not_put_down_to_others():
    text = added(*load(OWN_BYTES_PER_S, oss_cpu=80))
    assert "was busy, but mostly with this step's own I/O" in text
    assert "others" not in text


def test_load_outside_the_stall_does_not_count():
    assert (
        added(*load(OWN_BYTES_PER_S, before=1e12))
        == "The file system scratch was not busy: it moved 315 MB/s."
    )


def test_busy_metadata_servers():
    text = added(*load(OWN_BYTES_PER_S, mds_cpu=90))
    assert text == "The file system scratch had busy metadata servers, at 90% CPU, from this job or others."


def test_fullness_alone_says_nothing_of_load_or_failover():
    assert (
        added(*space([500, 970])) == "The file system scratch was nearly full: OST0001 at 97%, 74% overall."
    )
    assert (
        added(*space([500, 600]))
        == "The file system scratch was not nearly full: its fullest OST was at 60%."
    )


def test_degraded_osts():
    assert "It was degraded: 1 OST was rebuilding" in added(*space([1, 2], states={0: "D"}))


def test_a_failover_that_began_after_the_start_of_the_job():
    readings = {-60: lctl_dl([0, 1, 2, 3]), 1100: lctl_dl([0, 1, 2, 2]), 2500: lctl_dl([0, 1, 2, 3])}
    assert added("--ost-map", write_log("dl", readings)) == (
        "The file system scratch was degraded: 2 OSTs were on 1 overloaded server, as after a failover."
    )
    assert added("--ost-map", write_log("dl", {0: readings[-60]})).endswith("showed no failover.")


@pytest.mark.parametrize("second", [-200_000, 200_000])
def test_a_reading_of_another_day_is_not_used(second):
    assert added(*space([990], second)) == ""


def test_a_reading_without_a_time_is_called_so():
    Path("df").write_text(lfs_df([990]))
    assert added("--ost-fullness", "df").endswith("99% overall (by an undated reading).")


def test_a_series_that_misses_the_stall_is_not_used():
    assert added(*load(MISSING, before=1e12)) == ""


def test_the_thresholds_are_those_of_the_configuration():
    Path("c.json").write_text(
        json.dumps({"findings": {"io-stall": {"full_pct": 55, "busy_target_mbs": 1e4}}})
    )
    text = added(*load(10 * OWN_BYTES_PER_S), *space([600]), "-c", "c.json")
    assert "was not busy" in text
    assert "It was nearly full" in text


def test_other_findings_stay_as_they_are():
    job = steady_job("in", lambda *_: {"PERC_MPI": 50.0})
    assert summarise(job, *space([990]))[0]["findings"] == summarise(job)[0]["findings"] != []


def everything():
    return [*load(1e9), *space([500, 900]), "--ost-map", write_log("dl", {-9: lctl_dl([0, 1, 2, 2])})]


def test_the_screen_has_the_load_and_the_health():
    screen = " ".join(replay(stalled_job(), "--format", "summary", *everything()).stdout.split())
    assert "File system scratch, read 0 B/s, wrote 400 MB/s, data servers 5% CPU" in screen
    assert "OSTs 70% full, the fullest 90% (OST0001), 1 overloaded server" in screen


def test_the_manual_has_every_key():
    manual = (ROOT / "docs/filesystems.md").read_text()
    patterns = [re.sub("[A-Z]+", "[a-z]+", name) for name in re.findall(r"`(fs\w+)`", manual)]
    keys = [key for key in summarise(stalled_job(), *everything())[0] if key.startswith("fs")]
    assert len(keys) > 40
    assert [key for key in keys if not re.fullmatch("|".join(patterns), key)] == []
