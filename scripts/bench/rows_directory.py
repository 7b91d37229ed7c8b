"""One job, an array task and a shard in a directory of very many jobs."""

import json
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from rig import Rig, Word
from table import Figure, Line, Target

# Every id from here to twice as much is a varint of three bytes, so a header keeps its size.
FIRST_JOB = 1 << 20
SUMMARY: list[Word] = ["--format", "summary", "--json"]


def crc32c(data: bytes | bytearray) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def renumbered(timeline: bytes, number: int) -> int:
    """The timeline of FIRST_JOB as that of FIRST_JOB + number, by docs/format.md, as one long integer."""
    data = bytearray(timeline)
    at = 0
    while at < len(data):
        header, _, _, packed, _, noise = struct.unpack_from("<H5I", data, at + 6)
        struct.pack_into("<Q", data, at + 32, struct.unpack_from("<Q", data, at + 32)[0] ^ number)
        job_at = next(i for i in range(at + 40, at + header) if data[i] < 128) + 1
        for i in range(3):
            data[job_at + i] ^= number >> 7 * i & 127
        struct.pack_into("<I", data, at + 8, crc32c(data[at : at + 8] + data[at + 12 : at + header]))
        at += header + packed + noise
    return int.from_bytes(data, "little")


def record(rig: Rig, place: Path, job: int, **variables: Word) -> Path:
    options: list[Word] = ["--job", job, "--nodes", 1, "--records", 30, "--plain"]
    rig.run(rig.host, "job", *options, EARVIZ_PREFIX=f"{place}/", **variables)
    return place / f"earviz_cn01_{job}.evz"


def write_jobs(rig: Rig, place: Path, count: int) -> None:
    """A checksum is linear in its input, so each file is an earlier one changed for one bit of the id."""
    timeline = record(rig, place, FIRST_JOB).read_bytes()
    files = [renumbered(timeline, 0)]
    changes = [renumbered(timeline, 1 << bit) ^ files[0] for bit in range(count.bit_length())]
    for number in range(1, count):
        bit = number.bit_length() - 1
        files.append(files[number - (1 << bit)] ^ changes[bit])
        with open(f"{place}/earviz_cn01_{FIRST_JOB + number}.evz", "wb", buffering=0) as file:
            file.write(files[number].to_bytes(len(timeline), "little"))


def directory(rig: Rig) -> Iterator[Line]:
    count = rig.scale.fleet_jobs
    crowded = rig.directory / "many-jobs"
    write_jobs(rig, crowded, count)
    array = FIRST_JOB + count // 2
    (crowded / f"earviz_cn01_{array + 4}.evz").unlink()
    record(rig, crowded, array + 4, SLURM_ARRAY_JOB_ID=array, SLURM_ARRAY_TASK_ID=4)
    os.sync()
    listing = rig.measure("ls", "-f", crowded)
    cases: list[tuple[str, list[Word], float]] = [
        ("One job", ["-j", FIRST_JOB + 77], 3),
        ("An array task", ["-j", f"{array}_4"], 3),
        ("Shard 1/64", ["--shard", "1/64"], 1.5),
    ]
    for work, options, bound in cases:
        alone = rig.directory / f"alone{options[1]}".replace("/", "-")
        alone.mkdir()
        for row in json.loads(rig.run(rig.replay, crowded, *options, *SUMMARY, "--strict")):
            name = f"earviz_cn01_{row['job_id']}.evz"
            os.link(crowded / name, alone / name)
        among, apart = (rig.measure(rig.replay, place, *options, *SUMMARY) for place in (crowded, alone))
        figure = Figure(f"{work} among {count} jobs", "CPU", among.cpu_s, "s")
        yield figure.times(
            "ls -f, plus its files alone,", listing.cpu_s + apart.cpu_s, Target("at most", bound)
        )
