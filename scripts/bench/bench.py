"""Measures earviz beside its peers and prints one table. docs/performance.md explains the rows."""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import rows_command
import rows_database
import rows_directory
import rows_fleet
import rows_growth
import rows_incumbent
import rows_recording
import rows_scale
import rows_serve
from rig import ROOT, BenchError, Rig, Scale, Shape
from table import Line, cells, render

ROWS: dict[str, Callable[[Rig], Iterator[Line]]] = {
    "command": rows_command.cpu,
    "wall": rows_command.wall,
    "applications": rows_growth.applications,
    "steps": rows_growth.steps,
    "start": rows_command.start,
    "trace": rows_incumbent.trace,
    "heatmap": rows_incumbent.heatmap,
    "public": rows_incumbent.public_heatmap,
    "day": rows_scale.day,
    "killed": rows_scale.killed,
    "long-trace": rows_scale.long_trace,
    "long-csv": rows_scale.long_csv,
    "directory": rows_directory.directory,
    **rows_database.ROWS,
    **rows_serve.ROWS,
    "plugin": rows_recording.plugin,
    "size": rows_recording.size,
    "emmy": rows_recording.emmy,
    "fleet": rows_fleet.fleet,
}

# Each of these takes minutes, mostly for a peer or a server.
LONG_ROWS = {"trace", "heatmap", "long-trace", *rows_database.ROWS, "site", "fleet"}

SCALES = {
    "full": Scale(
        trace=Shape(256, 720),
        heatmap=Shape(32, 360),
        day=Shape(4096, 8640),
        killed=Shape(4096, 360),
        million=Shape(256, 3910),
        plugin_records=10_000,
        fleet_jobs=100_000,
        applications=130,
        steps=20_000,
        most_runs=7,
        patience_s=5,
        disk_gib=10,
    ),
    "quick": Scale(
        trace=Shape(8, 120),
        heatmap=Shape(2, 30),
        day=Shape(32, 720),
        killed=Shape(16, 60),
        million=Shape(8, 200),
        plugin_records=1000,
        fleet_jobs=2000,
        applications=10,
        steps=100,
        most_runs=1,
        patience_s=0,
        disk_gib=0.2,
    ),
}


def say(text: str) -> None:
    print(f"bench: {text}", file=sys.stderr, flush=True)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), "")
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model or os.uname().machine}, {len(os.sched_getaffinity(0))} CPUs, {memory_gib:.0f} GiB, "
        f"load {os.getloadavg()[0]:.1f} at the start"
    )


def measure(rig: Rig, names: list[str]) -> tuple[list[Line], bool]:
    """The lines, and whether every row ran. One that fails must not cost the minutes spent on the others."""
    lines: list[Line] = []
    whole = True
    for name in names:
        started_s = time.monotonic()
        say(f"measuring {name}")
        try:
            for line in ROWS[name](rig):
                say("  " + "; ".join(filter(None, cells(line))))
                lines.append(line)
        except (BenchError, OSError) as problem:
            say(str(problem))
            lines.append(Line(name, "", "FAILED"))
            whole = False
        except KeyboardInterrupt:
            say(f"interrupted; the table lacks {', '.join(names[names.index(name) :])}, or part of the first")
            return lines, False
        say(f"  took {time.monotonic() - started_s:.0f} s")
    return lines, whole


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)}; or all; by default the short ones")
    parser.add_argument("--scale", choices=SCALES, default="full")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    arguments = parser.parse_args()
    names = " ".join(arguments.rows).replace(",", " ").split()
    names = list(ROWS) if names == ["all"] else names or [name for name in ROWS if name not in LONG_ROWS]
    for name in names:
        if name not in ROWS:
            parser.error(f"there is no row '{name}'; choose from {', '.join(ROWS)}")
    scale = SCALES[arguments.scale]
    free_gib = shutil.disk_usage(tempfile.gettempdir()).free / 2**30
    if free_gib < scale.disk_gib:
        say(f"{tempfile.gettempdir()} has {free_gib:.1f} of the {scale.disk_gib} GiB needed; set TMPDIR")
        return 1

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the inputs are removed
    machine = describe_machine()
    with tempfile.TemporaryDirectory(prefix="earviz-bench-") as directory:
        lines, whole = measure(Rig(arguments.build.resolve(), Path(directory), scale), names)
    print(f"{machine}. Sizes are nodes x records.")
    if arguments.scale != "full":
        print(
            "The targets are meant for the full scale: at this one, starting a program is much of its time."
        )
    print(f"\n{render(lines, aligned=sys.stdout.isatty())}")
    return 0 if whole else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
