"""Very large jobs, and how time and memory grow."""

from collections.abc import Iterator

from rig import Form, Rig, Shape, Usage, Word
from table import Figure, Line, Target

HEATMAP: list[Word] = ["--format", "runtime", "-m", "dc_power"]
SUMMARY: list[Word] = ["--format", "summary"]
MEMORY = Target("under", 256)
TENFOLD = Target("at most", 11)


def wall_and_memory(work: str, usage: Usage, md5sum: Usage | None = None) -> Iterator[Line]:
    yield Figure(work, "wall", usage.wall_s, "s").alone(beside=("md5sum", md5sum.wall_s) if md5sum else None)
    yield Figure(work, "memory", usage.peak_mib, "MiB").alone(MEMORY)


def day(rig: Rig) -> Iterator[Line]:
    shape = rig.scale.day
    job = rig.job(shape, "sealed")
    md5sum = rig.measure("md5sum", *sorted(job.iterdir()))
    whole = rig.measure(rig.replay, job, *HEATMAP, writes="*.png")
    work = f"Heatmap of {shape}, from timelines"
    yield Figure(work, "wall", whole.wall_s, "s").less_than("md5sum", md5sum.wall_s, Target("over", 1))
    yield Figure(work, "CPU", whole.cpu_s, "s").alone(beside=("md5sum", md5sum.cpu_s))
    yield Figure(work, "memory", whole.peak_mib, "MiB").alone(MEMORY)

    part_s = shape.records * 10 // 24
    selections: dict[str, list[Word]] = {
        "a 24th of its time": ["--from", 12 * part_s, "--to", 13 * part_s],
        "the last 24th of its time": ["--from", 23 * part_s],
        "a 16th of its nodes": ["--nodes", f"node[0001-{shape.nodes // 16:04}]"],
    }
    for part, options in selections.items():
        usage = rig.measure(rig.replay, job, *options, *HEATMAP, writes="*.png")
        yield Figure(f"Heatmap of {part}", "CPU", usage.cpu_s, "s").alone(beside=("all of it", whole.cpu_s))

    overview = rig.measure(rig.replay, job, "--format", "runtime", writes="*.png")
    yield from wall_and_memory(f"Overview of {shape}", overview, md5sum)


def killed(rig: Rig) -> Iterator[Line]:
    usage = rig.measure(rig.replay, rig.job(rig.scale.killed, "killed"), *SUMMARY)
    yield from wall_and_memory(f"Summary of {rig.scale.killed}, killed", usage)


def traces_tenfold(rig: Rig, shape: Shape, form: Form) -> tuple[Usage, Usage]:
    """The trace of a tenth of the job, and that of all of it."""
    short, long = (
        rig.measure(rig.replay, rig.job(each, form), *rig.discarded_trace()) for each in (shape.tenth, shape)
    )
    return short, long


def long_trace(rig: Rig) -> Iterator[Line]:
    shape = rig.scale.day
    short, long = traces_tenfold(rig, shape, "sealed")
    for each, usage in ((shape.tenth, short), (shape, long)):
        work = f"Trace of {each}, from timelines"
        yield Figure(work, "memory", usage.peak_mib, "MiB").alone(Target("under", 512))
    yield Figure(work, "CPU", long.cpu_s, "s").times("a tenth", short.cpu_s, TENFOLD)


def long_csv(rig: Rig) -> Iterator[Line]:
    short, long = traces_tenfold(rig, rig.scale.million, "csv")
    work = f"Trace of {rig.scale.million}, from CSV"
    yield Figure(work, "CPU", long.cpu_s, "s").times("a tenth", short.cpu_s, TENFOLD)
