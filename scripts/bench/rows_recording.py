"""What recording costs: time, system calls and memory in the job, and bytes on disk."""

import json
import os
import re
import shutil
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rig import GPUS, Rig, Word, peer, reference, total_bytes
from table import Absent, Figure, Line, Target, not_run

CSV_TS = "lib/plugins/reports/csv_ts.so"
LAYOUT = "v6-gpu"
COUNTED_RECORDS = 1024
EACH_RECORD = "Plug-in, for each loop record"
RECORD_US = "cpu_us_per_record"
# All other calls count as I/O. fcntl only reads a mark on the descriptor, and reaches no file system.
NO_IO = {"rt_sigprocmask", "getpid", "fcntl", "total"}


def ear_plugin() -> Path | Absent:
    """csv_ts.so of the only installation, or of the first with a release 6.x in its name."""
    prefixes = peer("EARVIZ_EAR")
    if isinstance(prefixes, Absent):
        return prefixes
    places = [Path(prefix).resolve() for prefix in prefixes.split(":") if prefix]
    found = [place for place in places if len(places) == 1 or re.search(r"(?<![\d.])6\.\d", place.name)]
    return found[0] / CSV_TS if found else Absent("set EARVIZ_EAR to EAR 6 alone")


def time_plugin(rig: Rig, plugin: Path, records: int, *wrapper: Word, plain: bool = True) -> dict[str, float]:
    # csv_ts.so names semaphores after the job.
    options: list[Word] = ["--plugin", plugin, "--layout", LAYOUT, "--job", os.getpid(), "--records", records]
    command = [*wrapper, rig.host, "time", *(["--plain"] if plain else []), "--gpus", GPUS, *options]
    printed = rig.run(*command, EARVIZ_PREFIX=rig.out / "job", EAR_USER_DB_PATHNAME=rig.out / "job")
    return dict(json.loads(printed.splitlines()[-1]))


def median_cost(rig: Rig, plugin: Path, plain: bool = True) -> dict[str, float]:
    runs = [
        time_plugin(rig, plugin, rig.scale.plugin_records, plain=plain) for _ in range(rig.scale.most_runs)
    ]
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def count_calls(rig: Rig, plugin: Path, records: int) -> Counter[str]:
    time_plugin(rig, plugin, records, "strace", "-c", "-o", "calls")
    rows = [line.split() for line in (rig.out / "calls").read_text().splitlines()]
    return Counter({row[-1]: int(row[3]) for row in rows if len(row) >= 5 and row[3].isdigit()})


def calls_per_record(rig: Rig, plugin: Path) -> dict[str, float]:
    """The difference of two runs leaves out the start and the end."""
    calls = count_calls(rig, plugin, 2 * COUNTED_RECORDS) - count_calls(rig, plugin, COUNTED_RECORDS)
    for_io = sum(count for name, count in calls.items() if name not in NO_IO)
    return {
        "system calls for I/O": for_io / COUNTED_RECORDS,
        "all system calls": calls["total"] / COUNTED_RECORDS,
    }


def system_calls(rig: Rig, ours: Path, theirs: Path | Absent) -> Iterator[Line]:
    if not shutil.which("strace"):
        yield not_run(EACH_RECORD, Absent("install strace to count system calls"))
        return
    their_calls = {} if isinstance(theirs, Absent) else calls_per_record(rig, theirs)
    targets = {"system calls for I/O": Target("under", 1.1)}  # one write, and a share of a seal's calls
    for measure, count in calls_per_record(rig, ours).items():
        beside = ("csv_ts.so", their_calls[measure]) if their_calls else None
        yield Figure(EACH_RECORD, measure, count, "").alone(targets.get(measure), beside)


def plugin(rig: Rig) -> Iterator[Line]:
    ours, theirs = rig.build / "lib/earviz.so", ear_plugin()
    cost = median_cost(rig, ours)
    their_us: float | Absent = theirs if isinstance(theirs, Absent) else median_cost(rig, theirs)[RECORD_US]
    figure = Figure(EACH_RECORD, "CPU", cost[RECORD_US], "us")
    yield figure.less_than("csv_ts.so", their_us, Target("at least", 7))
    yield from system_calls(rig, ours, theirs)
    yield Figure("Plug-in", "private memory", cost["private_kib"], "KiB").alone(Target("under", 1024))
    work, cost = "Plug-in, with DCGM and times in ms", median_cost(rig, ours, plain=False)
    yield Figure(work, "CPU", cost[RECORD_US], "us").alone()
    yield Figure(work, "private memory", cost["private_kib"], "KiB").alone(Target("under", 1024))


def size(rig: Rig) -> Iterator[Line]:
    shape = rig.scale.trace
    ours = total_bytes(rig.job(shape, "recorded")) / shape.loops
    csv = total_bytes(rig.job(shape, "csv") / "loops") / shape.loops
    figure = Figure(f"Timelines of {shape}, {GPUS} GPUs", "size of a record", ours, "B")
    yield figure.alone(Target("at most", 100), ("CSV", csv))
    detailed = total_bytes(rig.job(shape, "detailed")) / shape.loops
    yield Figure("The same with DCGM, events and times in ms", "size of a record", detailed, "B").alone()


def emmy(rig: Rig) -> Iterator[Line]:
    work = "Timelines of the Emmy job"
    folder = reference("data/emmy")
    if isinstance(folder, Absent):
        yield not_run(work, folder)
        return
    loops = sum(
        step["loops"] for step in json.loads(rig.run(rig.replay, folder, "--format", "summary", "--json"))
    )
    rig.run(rig.replay, folder, "--format", "stream", "-o", "job")
    figure = Figure(work, "size of a record", total_bytes(rig.out) / loops, "B")
    yield figure.alone(Target("at most", 8), ("CSV with zstd", total_bytes(folder) / loops))
