"""Jobs of many applications or steps: ten times as many must not cost much more than ten times as much."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from rig import JOB, Rig
from rows_command import COMMANDS, DEFAULT
from rows_scale import TENFOLD
from table import Figure, Line

START_MS = 1_767_225_600_000
PERIOD_MS = 10_000
APPLICATION_RECORDS = 1440
STEP_RECORDS, STEP_PERIOD_MS = 6, 60_000

Row = dict[str, float]


def applications_at_once(count: int) -> Iterable[Row]:
    """They share a node of 500 W, and each reports at instants of its own."""
    for app in range(count):
        for record in range(1, APPLICATION_RECORDS + 1):
            noise = 1 + (7 * record + app) % 11 / 1000
            yield {
                "STEPID": 0,
                "APPID": 1 + app,
                "TIMESTAMP_MS": START_MS + record * PERIOD_MS + app * PERIOD_MS // count,
                "DC_NODE_POWER_W": round(500 * noise / count, 6),
                "PCK_POWER_W": round(300 / noise / count, 6),
                "CPI": round(0.5 * noise, 6),
                "GFLOPS": round(4 * noise, 6),
            }


def steps_with_idle_gpu(count: int) -> Iterable[Row]:
    for step in range(count):
        for record in range(1, STEP_RECORDS + 1):
            yield {
                "STEPID": step,
                "APPID": 1 + step,
                "TIMESTAMP_MS": START_MS + (step * (STEP_RECORDS + 1) + record) * STEP_PERIOD_MS,
                "DC_NODE_POWER_W": 500 + record,
                "GPU0_POWER_W": 60,
                "GPU0_UTIL_PERC": 0,
            }


def write_timelines(rig: Rig, name: str, rows: Iterable[Row]) -> Path:
    loops = rig.directory / "growth_loops.csv"
    with loops.open("w") as file:
        for number, row in enumerate(rows):
            if number == 0:
                print("JOBID", "NODENAME", "TIMESTAMP", *row, sep=";", file=file)
            print(JOB, "node0001", int(row["TIMESTAMP_MS"] // 1000), *row.values(), sep=";", file=file)
    job = rig.directory / name
    rig.run(rig.replay, loops, "--format", "stream", "-o", job / "job")
    return job


def tenfold(rig: Rig, what: str, rows: Callable[[int], Iterable[Row]], tenth: int) -> Iterator[Line]:
    jobs = [write_timelines(rig, f"{rows.__name__}-{count}", rows(count)) for count in (tenth, 10 * tenth)]
    for command in (DEFAULT, COMMANDS[-1]):
        few, many = (rig.measure(rig.replay, job, *command.options, writes=command.writes) for job in jobs)
        work = f"{command.name} on {10 * tenth} {what}"
        yield Figure(work, "CPU", many.cpu_s, "s").times("a tenth", few.cpu_s, TENFOLD)


def applications(rig: Rig) -> Iterator[Line]:
    return tenfold(rig, "applications at once", applications_at_once, rig.scale.applications // 10)


def steps(rig: Rig) -> Iterator[Line]:
    return tenfold(rig, "steps with findings", steps_with_idle_gpu, rig.scale.steps // 10)
