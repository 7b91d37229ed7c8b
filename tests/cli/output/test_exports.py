"""--format csv and --format stream."""

import csv
import os
import random
import re
import resource
import struct
import time
from pathlib import Path

import pytest
from tests.support import evz
from tests.support.csvjob import START, application, loop, write_job, write_rows
from tests.support.host import record_job
from tests.support.programs import export, replay

EVENT = {"EVENT_TYPE": 5, "EVENT_VALUE": -2}


def files(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def stream(*arguments, **keywords):
    return replay(*arguments, "--format", "stream", **keywords)


@pytest.fixture
def jobs():
    """Two jobs with all kinds of record, and values that six decimals cannot hold."""
    loops = [
        loop(10 * i, node, job, step, CPI=repr(1 / (i + 2)), CYCLES=2**64 - i, MINE=i, EDP="-inf", TPI="nan")
        | {"TIMESTAMP_MS": (START + 10 * i) * 1000 + i}
        for job, step in ((7, 0), (7, 1), (8, 0))
        for node in ("n2", "n10")
        for i in range(1, 6)
    ]
    apps = [application(0, 60, node, CLUSTER="c", ARRAY_JOB=5, ARRAY_TASK=2) for node in ("n2", "n10")]
    write_rows("in/events.csv", [loop(15, "n2", **EVENT), loop(-START, "n2", **EVENT)])
    return write_job("in", loops, apps)


def test_export_holds_every_value_exactly(jobs):
    found = export(jobs, "--strict")
    first = found["loops"][0]
    assert [len(found[kind]) for kind in ("loops", "apps", "events")] == [30, 2, 2]
    assert list(first)[130:] == ["TIMESTAMP", "ELAPSED", "DATE", "EDP", "MINE", "TIMESTAMP_MS"]
    assert (float(first["CPI"]), int(first["CYCLES"])) == (1 / 3, 2**64 - 1)
    assert [first[n] for n in ("NODENAME", "TPI", "EDP", "L1_HITS")] == ["n2", "nan", "-inf", "0"]
    assert [first[n] for n in ("ELAPSED", "DATE", "TIMESTAMP_MS")] == [
        "10",
        "01-01-2026 00:00:10",
        f"{START + 10}001",
    ]
    assert [(e["TIMESTAMP"], e["EVENT_VALUE"]) for e in found["events"]] == [
        (f"{START + 15}", "-2"),
        ("0", "-2"),
    ]


def test_exporting_an_export_changes_nothing(jobs):
    export(jobs, base="first/x")
    export("first", "--strict", base="second/x")
    assert files("first") == files("second")


def test_array_task_is_found_in_an_export_and_in_its_timelines(jobs):
    export(jobs, base="csv/x")
    stream("csv", "-o", "timelines/")
    assert {row["JOBID"] for row in export("timelines", "-j", "5_2")["loops"]} == {"7"}


@pytest.mark.parametrize(
    "name",
    ["a;b", 'say "hi"', "two\nlines", "a\r\n\nb", " padded ", "=1+1", "-x", "@a", "+1", "'=a", "\tx", "日本"],
)
def test_text_stays_text_and_reads_back(name):
    row = application(0, 9, JOBNAME="'" + name if name[0] == "'" else name)
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=";", quoting=csv.QUOTE_ALL).writerows([row, row.values()])
    [first] = export("in.csv", "--strict", base="first/x")["apps"]
    assert first["JOBNAME"] == ("'" + name if name[0] in "=+-@'\t" else name)
    assert export("first", "--strict")["apps"] == [first]


def test_export_falls_back_on_seconds_when_a_spreadsheet_shortened_the_milliseconds():
    write_rows("in.csv", [loop(10, TIMESTAMP_MS="1.76723E+12")])
    assert export("in.csv")["loops"][0]["TIMESTAMP_MS"] == f"{START + 10}000"
    assert "TIMESTAMP_MS" in replay("in.csv", "--format", "csv", "--strict", status=1).stderr


@pytest.mark.parametrize(
    ("output", "base"), [([], "earviz-7"), (["-o", "d/"], "d/earviz-7"), (["-o", "x.csv"], "x")]
)
def test_export_names(jobs, output, base):
    replay(jobs, "-j", 7, "--format", "csv", *output)
    assert all(Path(f"{base}_{kind}.csv").is_file() for kind in ("loops", "apps", "events"))


def test_timelines_hold_all_records_in_the_same_bytes_each_time(jobs):
    stream(jobs, "-o", "a/run")
    stream("a", "-o", "b/run")
    assert sorted(files("a")) == ["run_n10_7.evz", "run_n10_8.evz", "run_n2_7.evz", "run_n2_8.evz"]
    assert files("a") == files("b")
    assert export("a", "--strict") == export(jobs)


def test_timelines_of_different_windows_add_up(jobs):
    stream(jobs, "--to", 25, "-o", "parts/early")
    stream(jobs, "--from", 25, "-o", "parts/late")
    assert export("parts", "--strict") == export(jobs)


@pytest.fixture
def killed():
    """The records of a job that left tails in here/."""
    record_job("here/", nodes=2, records=700, end="sigkill")
    assert len(list(Path("here").glob("*.tail-*"))) >= 2
    return export("here")


def test_tails_are_folded_into_another_place(killed):
    before = files("here")
    stream("here", "-o", "there/")
    assert sorted(files("there")) == ["earviz_cn01_1001.evz", "earviz_cn02_1001.evz"]
    assert export("there", "--strict") == killed
    assert files("here") == before


@pytest.mark.parametrize("node_files", [True, False])
def test_tails_are_folded_in_place_and_removed(killed, node_files):
    if not node_files:
        for path in Path("here").glob("*_1001.evz"):
            path.unlink()
        killed = export("here")
    stream("-o", "./here", env={"EARVIZ_PREFIX": "here/"})
    assert sorted(files("here")) == ["earviz_cn01_1001.evz", "earviz_cn02_1001.evz"]
    assert export("here", "--strict") == killed


@pytest.mark.parametrize("cn02", [["here", "--nodes", "cn02"], ["here/earviz_cn02_1001.evz"]])
def test_tails_of_other_nodes_stay(killed, cn02):
    tails = set(Path("here").glob("*.tail-*"))
    stream(*cn02, "-o", "here")
    assert set(Path("here").glob("*.tail-*")) == {path for path in tails if "cn01" in path.name}
    assert export("here", "--strict") == killed


@pytest.mark.usefixtures("killed")
def test_node_file_is_not_replaced_by_its_tails_alone():
    before = files("here")
    assert "only its tails" in stream(*Path("here").glob("*.tail-*"), "-o", "here", status=1).stderr
    assert files("here") == before


@pytest.mark.usefixtures("killed")
@pytest.mark.parametrize("cause", ["damaged bytes", "another job or node", "has just changed"])
def test_timeline_is_not_replaced_by_less_than_it_holds(cause):
    first, second = Path("here/earviz_cn01_1001.evz"), Path("here/earviz_cn02_1001.evz")
    data = first.read_bytes()
    if cause == "damaged bytes":
        second.write_bytes(second.read_bytes()[:-9] + bytes(9))
    elif cause == "another job or node":
        first.write_bytes(data + second.read_bytes())
    else:
        os.utime(second, (time.time() + 600,) * 2)
    before = files("here")
    assert cause in stream("here", "-o", "here", status=1).stderr
    assert files("here") == before


POWER, CYCLES, JOB_NAME, EVENT_TYPE, EVENT_VALUE, UNKNOWN = map(evz.key, (10, 13, 114, 136, 137, 900))


def block(kind, values, count=1):
    records = [(START * 1000 + 10_000 * (i + 1), values) for i in range(count)]
    return evz.encode(evz.Block(records, kind, writer=2))


def with_header(data, flags=0, appended=b""):
    """The block with more flags set, or more bytes at the end of its header."""
    size = int.from_bytes(data[6:8], "little")
    start = data[:6] + struct.pack("<H", size + len(appended))
    rest = data[12:29] + bytes([data[29] | flags]) + data[30:size] + appended
    return start + struct.pack("<I", evz.crc32c(start + rest)) + rest + data[size:]


SKIPPED = {
    "a column of sealed loops": (block(evz.LOOP, {POWER: 5.0, UNKNOWN: 1}, 3), "columns"),
    "a column of one loop": (block(evz.LOOP, {POWER: 5.0, UNKNOWN: 1}), "columns"),
    "a second value of a node's metric": (block(evz.LOOP, {POWER: 5.0, POWER + 1: 6.0}), "columns"),
    "a text in a loop": (block(evz.LOOP, {POWER: 5.0, JOB_NAME: "x"}), "columns"),
    "a column of an application": (block(evz.APPLICATION, {POWER: 5.0, UNKNOWN: 1}), "columns"),
    "a column of a context": (block(evz.CONTEXT, {JOB_NAME: "x", UNKNOWN: "y"}), "columns"),
    "a known column in events": (block(evz.EVENT, {POWER: 5.0, EVENT_TYPE: 5, EVENT_VALUE: 1}, 2), "columns"),
    "a kind of record": (block(9, {POWER: 5.0}), "records of a kind"),
    "a flag": (with_header(block(evz.LOOP, {POWER: 5.0}), flags=64), "header fields"),
    "a header field": (with_header(block(evz.LOOP, {POWER: 5.0}), appended=b"\1"), "header fields"),
}


def write_timeline(more, tail=False):
    """A node's file with two ordinary loops, and more blocks in it or in a tail."""
    Path("here").mkdir()
    loops = evz.encode(evz.Block([(START * 1000 + ms, {POWER: 300.0}) for ms in (1000, 2000)]))
    Path("here/earviz_n1_7.evz").write_bytes(loops + (b"" if tail else more))
    if tail:
        Path("here/earviz_n1_7.tail-0000000000000002-0.evz").write_bytes(more)
    for path in Path("here").iterdir():
        os.utime(path, (START, START))
    return files("here")


@pytest.mark.parametrize("tail", [False, True])
@pytest.mark.parametrize("what", SKIPPED)
def test_timeline_with_something_that_readers_skip_is_not_replaced(what, tail):
    more, words = SKIPPED[what]
    before = write_timeline(more, tail)
    refusal = stream("here", "-o", "here/", status=1).stderr
    assert re.search(f"will not replace .*evz: {words}.* would be lost", refusal)
    assert files("here") == before


@pytest.mark.parametrize("what", SKIPPED)
def test_copy_of_a_timeline_says_what_it_lacks(what):
    more, words = SKIPPED[what]
    write_timeline(more)
    warning = stream("here", "-o", "there/").stderr
    assert re.search(f"incomplete copies of 1 file, so keep the originals: .*n1_7.evz has {words}", warning)
    assert float(export("there")["loops"][0]["DC_NODE_POWER_W"]) == 300


@pytest.mark.parametrize(("kind", "count"), [(evz.LOOP, 1), (evz.LOOP, 3), (evz.APPLICATION, 1)])
def test_timeline_with_a_value_of_another_type_is_not_replaced(kind, count):
    before = write_timeline(block(kind, {POWER: 5.0, CYCLES: 0.5}, count))
    assert "cannot decode would be lost" in stream("here", "-o", "here/", status=1).stderr
    assert files("here") == before


def test_columns_outside_the_catalogue_are_kept_in_place(jobs):
    stream(jobs, "-o", "here/")
    before = export("here")
    assert "MINE" in before["loops"][0]
    for path in Path("here").iterdir():
        os.utime(path, (START, START))
    assert "incomplete" not in stream("here", "-o", "there/").stderr
    stream("here", "-o", "here/")
    assert export("here") == before


def test_conversions_that_start_alike_do_not_hide_each_other():
    stream(write_job("a", [loop(10, CPI=0.5)]), "-o", "both/a")
    stream(write_job("b", [loop(10, CPI=0.5), loop(20, CPI=2.0)]), "-o", "both/b")
    stream(write_job("c", [loop(10, CPI=0.5), loop(30, CPI=3.0)]), "-o", "both/c")
    assert [float(row["CPI"]) for row in export("both", "--strict")["loops"]] == [0.5, 2, 3]


@pytest.mark.parametrize("selection", [["-s", 0], ["-j", "7.0"], ["--from", 25]])
def test_timeline_is_not_replaced_by_a_part_of_itself(jobs, selection):
    stream(jobs, "-o", "here/")
    before = files("here")
    assert "would be lost" in stream("here", *selection, "-o", "./here/", status=1).stderr
    assert files("here") == before


def test_timeline_of_a_running_job_is_not_replaced():
    stream(write_job("in", [loop(int(time.time()) - START)]), "-o", "here/")
    assert "may still be writing" in stream("here", "-o", "here", status=1).stderr


def test_more_nodes_than_open_files():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    write_job("in", [loop(10, f"n{i}", CPI=float(i)) for i in range(300)])
    stream("in", "-o", "out/", preexec_fn=limit)
    assert [float(row["CPI"]) for row in export("out", preexec_fn=limit)["loops"]] == list(range(300))


def test_node_name_cannot_leave_the_directory_or_take_anothers_file():
    stream(write_job("in", [loop(10, "../a"), loop(10, "..-a")]), "-o", "out/")
    assert list(files("out")) == ["earviz_..-a_7.evz"]
    assert {row["NODENAME"] for row in export("out")["loops"]} == {"../a", "..-a"}


def test_lane_of_many_blocks_survives_both_exports():
    rng = random.Random(1)
    powers = [rng.random() * 1000 for _ in range(3000)]
    stream(write_job("in", [loop(i, DC_NODE_POWER_W=repr(p)) for i, p in enumerate(powers)]), "-o", "out/")
    assert [float(row["DC_NODE_POWER_W"]) for row in export("out", "--strict")["loops"]] == powers
