"""The commands that people type most, beside reading the files, and their start."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rig import Rig, Shape, Word, drop_from_cache
from rows_scale import MEMORY, SUMMARY
from table import Figure, Line, Target

# The released earviz-replay loads this many, and needs 12 ms for it on the machine of docs/performance.md.
RELEASED_LIBRARIES = 48


class Command(NamedTuple):
    name: str
    options: list[Word]
    writes: str
    most_times: tuple[float, float]  # of md5sum's CPU, for the smaller job and the larger


DEFAULT = Command("Default command", [], "earviz-*/report.html", (5, 3.5))
COMMANDS = (
    DEFAULT,
    Command("Report", ["--format", "report"], "*.html", (3, 3)),
    Command("Summary", SUMMARY, "", (1.5, 1.5)),
)


def shapes(rig: Rig) -> tuple[Shape, Shape]:
    return Shape(rig.scale.day.nodes // 8, rig.scale.day.records), rig.scale.day


def files_of(job: Path) -> list[Path]:
    return sorted(job.iterdir())


def cpu(rig: Rig) -> Iterator[Line]:
    for command in COMMANDS:
        for shape, most in zip(shapes(rig), command.most_times, strict=True):
            job = rig.job(shape, "sealed")
            md5sum = rig.measure("md5sum", *files_of(job))
            usage = rig.measure(rig.replay, job, *command.options, writes=command.writes)
            work = f"{command.name} on {shape}"
            yield Figure(work, "CPU", usage.cpu_s, "s").times("md5sum", md5sum.cpu_s, Target("at most", most))
            yield Figure(work, "memory", usage.peak_mib, "MiB").alone(MEMORY)
    shape = shapes(rig)[0]
    files = files_of(rig.job(shape, "sealed"))
    bare = rig.measure(rig.build / "tests/bare-sum", *files)
    yield Figure(f"Only checking, unpacking and summing {shape}", "CPU", bare.cpu_s, "s").alone(
        beside=("md5sum", rig.measure("md5sum", *files).cpu_s)
    )


def cold_wall_s(rig: Rig, files: list[Path], *command: Word) -> float:
    drop_from_cache(files)
    return rig.measure_once(*command).wall_s


def wall(rig: Rig) -> Iterator[Line]:
    shape = shapes(rig)[0]
    job = rig.job(shape, "sealed")
    files = files_of(job)
    md5sum = rig.measure("md5sum", *files)
    warm = ("md5sum", md5sum.wall_s)
    cold = ("md5sum", cold_wall_s(rig, files, "md5sum", *files))
    for command in (DEFAULT, COMMANDS[-1]):
        work = f"{command.name} on {shape}"
        words: list[Word] = [rig.replay, job, *command.options, "--threads"]
        alone = rig.measure(*words, 1)
        yield Figure(work, "CPU, one thread", alone.cpu_s, "s").alone(beside=("md5sum", md5sum.cpu_s))
        yield Figure(work, "wall, one thread", alone.wall_s, "s").alone(beside=warm)
        yield Figure(work, "wall, two threads", rig.measure(*words, 2).wall_s, "s").alone(beside=warm)
        yield Figure(work, "the same, cold cache", cold_wall_s(rig, files, *words, 2), "s").alone(beside=cold)


def start(rig: Rig) -> Iterator[Line]:
    work = "Starting, for --version"
    yield Figure(work, "wall", 1000 * rig.measure(rig.replay, "--version").wall_s, "ms").alone()
    libraries = rig.run("ldd", rig.replay).count(" => ") + 1  # and the loader
    yield Figure(work, "shared libraries", libraries, "").alone(Target("at most", RELEASED_LIBRARIES))
