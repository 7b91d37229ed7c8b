"""Input past a stated limit is refused as it is met, in little memory, however much of it follows."""

import os
import resource
import struct
from pathlib import Path

import pytest

from support import evz
from support.csvjob import START
from support.programs import SANITIZED, read_rows, replay

HEADER = "JOBID;STEPID;APPID;NODENAME;DC_NODE_POWER_W;TIMESTAMP"
POWER = evz.key(10)


def capped(path, *options, mib=256, **keywords):
    def cap():
        if not SANITIZED:  # sanitizers reserve terabytes
            resource.setrlimit(resource.RLIMIT_AS, (mib << 20, mib << 20))

    return replay(path, "--format", "csv", "-o", "x", "--threads", 1, *options, preexec_fn=cap, **keywords)


@pytest.mark.parametrize(
    ("start", "cause"),
    [
        (f"{HEADER}\n7;0;", "line 2: a line is longer than the limit of 1 MiB"),
        (f"{HEADER}{';x' * 4091}\n", "limit of 4096 columns"),
    ],
    ids=["line", "columns"],
)
def test_csv_is_refused_without_reading_the_rest(start, cause):
    Path("in.csv").write_text(start + "1" * 8192)
    os.truncate("in.csv", 8 << 30)  # a hole, which takes no disk
    assert cause in capped("in.csv", status=1).stderr
    os.unlink("in.csv")


@pytest.mark.skipif(SANITIZED, reason="a million lanes take long, and the cap cannot be set")
def test_the_lane_after_the_millionth_is_refused():
    with open("in.csv", "w") as file:
        print(HEADER, file=file)
        file.writelines(f"7;0;{app};n1;100;{START}\n" for app in range(1_000_001))
    assert "more than 1000000 lanes" in capped("in.csv", status=1).stderr
    assert "out of memory; select less" in capped("in.csv", mib=96, status=1).stderr
    os.unlink("in.csv")
    assert os.listdir() == []


def lanes_by_the_power_of_two(bits):
    """A block for each of 2^bits applications. Checksums are linear, so one change serves all blocks."""

    def block(number):
        records = [(START * 1000, {POWER: 100.0})]
        return evz.encode(evz.Block(records, writer=1 << 20 | number, app=1 << 20 | number))

    data = block(0)
    for bit in range(bits):
        change = bytes(a ^ b for a, b in zip(block(0), block(1 << bit), strict=True)) * (1 << bit)
        changed = int.from_bytes(data, "little") ^ int.from_bytes(change, "little")
        data += changed.to_bytes(len(data), "little")
    return data


@pytest.mark.skipif(SANITIZED, reason="a million lanes take long, and the cap cannot be set")
def test_timelines_of_too_many_lanes_are_refused_in_little_memory():
    Path("x.evz").write_bytes(lanes_by_the_power_of_two(20))
    assert "more than 1000000 lanes" in capped("x.evz", status=1).stderr
    os.unlink("x.evz")


def claiming(block, offset, form, number):
    """The block with another number in its header, whose checksum still holds."""
    data = bytearray(block)
    struct.pack_into(form, data, offset, number)
    (header_size,) = struct.unpack_from("<H", data, 6)
    struct.pack_into("<I", data, 8, evz.crc32c(data[:8] + data[12:header_size]))
    return bytes(data)


@pytest.mark.parametrize(
    "claim",
    [(16, "<I", 2**32 - 1), (20, "<I", 2**32 - 1), (24, "<I", 2**32 - 1), (30, "<H", 4097)],
    ids=["packed", "plain", "noise", "records"],
)
def test_a_block_that_claims_too_much_is_damage_and_its_neighbours_are_read(claim):
    blocks = [
        evz.encode(evz.Block([((START + 10 * n) * 1000, {POWER: 100.0 + n})], sequence=n)) for n in range(3)
    ]
    Path("x.evz").write_bytes(blocks[0] + claiming(blocks[1], *claim) + blocks[2])
    assert "damaged" in capped("x.evz").stderr
    assert [float(row["DC_NODE_POWER_W"]) for row in read_rows("x_loops.csv")] == [100, 102]
    capped("x.evz", "--strict", status=1)


@pytest.mark.skipif(SANITIZED, reason="so many lanes take long")
def test_lanes_that_are_counted_ahead_count_once_and_are_all_read():
    with open("in.csv", "w") as file:
        print(HEADER, file=file)
        for second in range(10):
            file.writelines(f"7;0;{app};n{app};100;{START + second}\n" for app in range(100_010))
    said = replay("in.csv", "--format", "csv", "-o", "x", "--nodes", "n100009").stderr
    assert len(read_rows("x_loops.csv")) == 10, said
