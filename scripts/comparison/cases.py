"""The cases: each is one command on one input, and is named INPUT/COMMAND."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from builds import ENVIRONMENT, ROOT, Build
from inputs import JOBS, Inputs


@dataclass(frozen=True)
class Case:
    name: str
    arguments: list[str]
    synthetic_input: str | None = None
    # Options of `earviz-host job`. With them, each build first records timelines/ with its own plug-in.
    recording: str | None = None


COMMANDS = {
    "default": "",
    "summary": "--format summary",
    "summary-json": "--format summary --json",
    "summary-csv": "--format summary -o summary.csv",
    "overview-png": "--format runtime",
    "overview-svg": "--format runtime -o overview.svg",
    "metrics-png": "--format runtime -m dc_power gpu_util",
    "metrics-svg": "--format runtime -o picture.svg --aggregate max -m cpi",
    "trace": "--format ear2prv -o trace",
    "csv": "--format csv -o export",
    "stream": "--format stream -o stream/",
    "report": "--format report",
    "watch": "--watch",
    "window": "--from 95 --to 7m",
    "window-csv": "--from 95 --to 7m --format csv -o export",
    "nodes": "--nodes cn[02-03]",
    "step": "-s 1",
}
# The default command writes the JSON, the overview, the report and the trace as well.
FEW_COMMANDS = ["default", "summary-csv", "metrics-png", "csv", "stream", "window"]
BIG_INPUT_COMMANDS = ["summary-json", "overview-png", "metrics-png", "report"]
COMMANDS_OF_JOBS = {
    "steps": list(COMMANDS),
    "overlap": list(COMMANDS),
    "binned": BIG_INPUT_COMMANDS,
    "large": [*BIG_INPUT_COMMANDS, "summary", "window", "nodes"],
}

# {} is the input's directory.
DEMO_COMMANDS = {
    **{name: f"-j 1001 {words}" for name, words in COMMANDS.items()},
    "compare": "-j 1001 --compare 1002 --format summary",
    "compare-json": "-j 1001.0 --compare 1002.0 --format summary --json",
    "compare-default": "-j 1001.1 --compare 1002.1",
    "jobs": "--format summary",
    "shard": "--format summary --json --shard 1/2",
    "topology": "-j 1001 --format summary --json --topology {}/topology.conf",
    "manual-range": "-j 1001.1 --format runtime -r -t Title --aggregate min -m gpu_power",
    "trace-classic": "-j 1001.1 --nodes cn01 --format ear2prv --prv-classic -o trace.prv.gz",
    "one-thread": "-j 1001.1 --threads 1",
    "fleet": "--format fleet --json",
    "no-such-job": "-j 5",
    "no-such-metric": "-j 1001 --format runtime -m dc_powr",
    "no-job-chosen": "--format runtime",
}
FLEET_COMMANDS = {
    "page": "--format fleet",
    "json": "--format fleet --json",
    "marked": "--format fleet -j 17",
    "filtered": "--format fleet --json -j 17 --anonymize --max-nodes 8 --min-samples 5 --min-cluster-size 6",
    "summary-csv": "--format summary -o summary.csv",
}
COMMANDS_WITHOUT_INPUT = ["help", "version", "print-config", "avail-metrics", "no-such-option"]

REFERENCE_FOLDERS = [
    "cases/*/",
    "ear/csv/*/*/",
    "ear/csv/public/",
    "ear/site/*/",
    "data/emmy/",
    "data/fleet/",
    "data/sweeps/",
    "data/text-jobs/",
]
REFERENCE_FLEETS = [
    "cases/fleet-no-flops",
    "cases/month",
    "data/fleet",
    "data/text-jobs",
    "ear/site/timelines",
]


def cases_of(name: str, path: Path, commands: dict[str, str], made: str | None = None) -> Iterator[Case]:
    for command, words in commands.items():
        yield Case(f"{name}/{command}", [str(path), *words.split()], made)


def own_cases(inputs: Inputs, large: bool) -> Iterator[Case]:
    """Those that need nothing outside the project."""
    for option in COMMANDS_WITHOUT_INPUT:
        yield Case(f"none/{option}", [f"--{option}"])
    demo = inputs.path("demo")
    for command, words in DEMO_COMMANDS.items():
        arguments = [word.format(demo) for word in words.split()]
        yield Case(f"demo/{command}", [str(demo / "timelines"), *arguments], "demo")
    for job in JOBS:
        if large or job != "large":
            commands = {name: COMMANDS[name] for name in COMMANDS_OF_JOBS.get(job, FEW_COMMANDS)}
            yield from cases_of(job, inputs.path(job), commands, job)
    yield from cases_of("fleet", inputs.path("fleet"), FLEET_COMMANDS, "fleet")
    yield from cases_of("format-1", ROOT / "tests/data/format-1", {n: COMMANDS[n] for n in FEW_COMMANDS})
    for layout in ("v4.3-gpu", "v5.1-nogpu", "v6-gpu"):
        recording = f"--layout {layout} --nodes 2 --gpus 2 --records 40"
        yield Case(f"plugin/{layout}", ["timelines", *COMMANDS["csv"].split()], recording=recording)


def busiest_job(build: Build, folder: Path) -> str:
    """The option that selects the job of the step with the most loop records, if the folder has jobs."""
    command = [str(build.replay), str(folder), "--json"]
    rows = json.loads(subprocess.run(command, env=ENVIRONMENT, capture_output=True).stdout or "[]")
    return f"-j {max((row.get('loops', 0), row['job_id']) for row in rows)[1]}" if rows else ""


def reference_cases(build: Build, reference: Path) -> Iterator[Case]:
    for folder in (folder for pattern in REFERENCE_FOLDERS for folder in sorted(reference.glob(pattern))):
        name = str(folder.relative_to(reference))
        commands = {command: COMMANDS[command] for command in ("summary", "summary-json")}
        job = busiest_job(build, folder)
        commands |= {command: f"{job} {COMMANDS[command]}" for command in ("default", "csv")}
        if name in REFERENCE_FLEETS:
            commands |= {f"fleet-{command}": FLEET_COMMANDS[command] for command in ("page", "json")}
        yield from cases_of(f"reference/{name}", folder, commands)
    for log in sorted(reference.glob("data/darshan/*.txt.zst")):
        yield Case(f"reference/data/darshan/{log.name}", ["--darshan", str(log), "--json"])
