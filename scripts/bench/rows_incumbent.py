"""Traces and heatmaps, beside ear-job-visualizer. From CSV, both programs get the same command line."""

from collections.abc import Iterator
from pathlib import Path

from rig import JOB, Rig, Word, peer_program, reference
from table import Absent, Figure, Line, Target, not_run

NAME = "ear-job-visualizer"
TRACE: list[Word] = ["--format", "ear2prv", "-o", "trace"]
HEATMAP: list[Word] = ["--format", "runtime", "-s", 0, "-m", "dc_power"]
PICTURE = "runtime_dc_power.png"
PUBLIC_JOB = 69478


def csv_options(job: int, loops: Path, applications: Path) -> list[Word]:
    return ["-j", job, "--loops-file", loops, "--apps-file", applications]


def incumbent_cpu_s(rig: Rig, options: list[Word], writes: str) -> float | Absent:
    program = peer_program("EARVIZ_INCUMBENT")
    return program if isinstance(program, Absent) else rig.measure(program, *options, writes=writes).cpu_s


def trace(rig: Rig) -> Iterator[Line]:
    shape = rig.scale.trace
    csv = rig.job(shape, "csv")
    options = [*csv_options(JOB, csv / "loops", csv / "apps"), *TRACE]
    from_timelines = rig.measure(rig.replay, rig.job(shape, "recorded"), *TRACE, writes="trace.prv")
    from_csv = rig.measure(rig.replay, *options, writes="trace.prv")
    theirs = incumbent_cpu_s(rig, options, "trace.prv")

    work = f"Trace of {shape}, from timelines"
    yield Figure(work, "CPU", from_timelines.cpu_s, "s").less_than(NAME, theirs, Target("at least", 250))
    yield Figure(work, "memory", from_timelines.peak_mib, "MiB").alone(Target("under", 64))
    work = f"Trace of {shape}, from CSV"
    yield Figure(work, "CPU", from_csv.cpu_s, "s").less_than(NAME, theirs, Target("at least", 190))


def compare_heatmaps(rig: Rig, work: str, files: list[Word], factor: int) -> Line:
    ours = rig.measure(rig.replay, *files, *HEATMAP, writes=PICTURE)
    theirs = incumbent_cpu_s(rig, [*files, *HEATMAP], PICTURE)
    return Figure(work, "CPU", ours.cpu_s, "s").less_than(NAME, theirs, Target("at least", factor))


def heatmap(rig: Rig) -> Iterator[Line]:
    csv = rig.job(rig.scale.heatmap, "csv")
    files = csv_options(JOB, csv / "loops", csv / "apps")
    yield compare_heatmaps(rig, f"Heatmap of {rig.scale.heatmap}, from CSV", files, 1500)


def public_heatmap(rig: Rig) -> Iterator[Line]:
    work = f"Heatmap of job {PUBLIC_JOB}, from CSV"
    folder = reference("ear/csv/public")
    if isinstance(folder, Absent):
        yield not_run(work, folder)
        return
    files = csv_options(PUBLIC_JOB, folder / f"{PUBLIC_JOB}_loops.csv", folder / f"{PUBLIC_JOB}_apps.csv")
    yield compare_heatmaps(rig, work, files, 35)
    overview = rig.measure(rig.replay, *files, "--format", "runtime", writes="*.png")
    yield Figure(f"Overview of job {PUBLIC_JOB}, from CSV", "CPU", overview.cpu_s, "s").alone()
