"""What the rows share: the programs, the synthetic inputs, and the measuring of a command."""

import itertools
import os
import resource
import shutil
import statistics
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from table import Absent

ROOT = Path(__file__).resolve().parents[2]
JOB = 1001
GPUS = 4
OPEN_FILES = 1024
MOST_WARMED = 10_000  # files of a directory

Word = str | int | Path
Form = Literal["csv", "sealed", "recorded", "killed", "detailed"]


class BenchError(Exception):
    pass


class Shape(NamedTuple):
    nodes: int
    records: int  # on each node, 10 s apart

    def __str__(self) -> str:
        return f"{self.nodes} x {self.records}"

    @property
    def loops(self) -> int:
        return self.nodes * self.records

    @property
    def tenth(self) -> "Shape":
        return Shape(self.nodes, self.records // 10)


@dataclass(frozen=True)
class Scale:
    trace: Shape
    heatmap: Shape
    day: Shape
    killed: Shape
    million: Shape
    plugin_records: int
    fleet_jobs: int
    applications: int  # at once on a node
    steps: int
    most_runs: int  # of one command,
    patience_s: float  # which is not started again once its runs have taken this long
    disk_gib: float


@dataclass(frozen=True)
class Usage:
    wall_s: float
    cpu_s: float
    peak_mib: float


def peer(variable: str) -> str | Absent:
    return os.environ.get(variable) or Absent(f"set {variable}")


def peer_program(variable: str) -> str | Absent:
    """Commands run in another directory, where a relative path would not hold."""
    name = peer(variable)
    return name if isinstance(name, Absent) else os.path.abspath(shutil.which(name) or name)


def reference(path: str) -> Path | Absent:
    root = peer("EARVIZ_REFERENCE")
    return root if isinstance(root, Absent) else Path(root).resolve() / path


def total_bytes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.iterdir())


def warm(command: tuple[Word, ...]) -> None:
    """Reads the timelines that a command names. A virtual machine may empty its cache of what lies idle."""
    for path in (word for word in command if isinstance(word, Path)):
        files = [path] if path.suffix == ".evz" else list(itertools.islice(path.glob("*.evz"), MOST_WARMED))
        for file in files:
            file.read_bytes()


def drop_from_cache(files: Iterable[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def limit_open_files() -> None:
    most = min(OPEN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


@dataclass
class Rig:
    build: Path
    directory: Path
    scale: Scale
    measured: dict[tuple[Word, ...], Usage] = field(default_factory=dict)

    @property
    def replay(self) -> Path:
        return self.build / "bin/earviz-replay"

    @property
    def host(self) -> Path:
        return self.build / "tests/earviz-host"

    @property
    def out(self) -> Path:
        """Where commands run. It is emptied before each, so that none pays for deleting another's files."""
        return self.directory / "out"

    def run(self, *command: Word, **variables: Word) -> str:
        """Returns what the command printed. No EAR or earviz setting of the caller's reaches it."""
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "LD_LIBRARY_PATH") if name in os.environ}
        printed = self.directory / "stdout"
        with printed.open("wb") as stdout:
            result = subprocess.run(
                list(map(str, command)),
                cwd=self.out,
                env={**kept, "TZ": "UTC", **{name: str(value) for name, value in variables.items()}},
                stdout=stdout,
                stderr=subprocess.PIPE,
                preexec_fn=limit_open_files,
            )
        if result.returncode != 0:
            words = " ".join(map(str, command))[:500]
            raise BenchError(
                f"{words} ended with {result.returncode}:\n{result.stderr.decode(errors='replace')}"
            )
        return printed.read_text(errors="replace")

    def measure_once(self, *command: Word) -> Usage:
        report = self.directory / "usage"
        self.run(self.build / "tests/meter", report, *command)
        wall_s, cpu_s, peak_kib = map(float, report.read_text().split())
        return Usage(wall_s, cpu_s, peak_kib / 1024)

    def measure(self, *command: Word, writes: str = "") -> Usage:
        """Median times and the highest peak of some runs. A command that two rows need is measured once.

        `writes` is a pattern for a file that it must leave: a peer can fail and still exit with 0.
        """
        if command not in self.measured:
            warm(command)
            runs = [self.measure_once(*command)]
            if writes and not any(self.out.glob(writes)):
                raise BenchError(f"{command[0]} wrote no {writes}")
            while len(runs) < self.scale.most_runs and sum(r.wall_s for r in runs) < self.scale.patience_s:
                runs.append(self.measure_once(*command))
            self.measured[command] = Usage(
                statistics.median(run.wall_s for run in runs),
                statistics.median(run.cpu_s for run in runs),
                max(run.peak_mib for run in runs),
            )
        return self.measured[command]

    def job(self, shape: Shape, form: Form) -> Path:
        """The directory of a synthetic job, which is made at the first call.

        "sealed" has the blocks of "recorded" and is quicker to make; the other timelines come from earviz.so.
        Only "detailed" has more than EAR 5's CSV holds.
        """
        path = self.directory / f"{form}-{shape.nodes}x{shape.records}"
        if not path.exists():
            ways: dict[Form, list[Word]] = {
                "csv": ["--plain", "--csv", path],
                "sealed": ["--plain", "--sealed", f"{path}/"],
                "recorded": ["--plain"],
                "killed": ["--plain", "--end", "sigkill"],
                "detailed": [],
            }
            size: list[Word] = ["--nodes", shape.nodes, "--records", shape.records, "--gpus", GPUS]
            names: list[Word] = ["--job", JOB, "--first-node", "node0001"]
            self.run(self.host, "job", *size, *names, *ways[form], EARVIZ_PREFIX=f"{path}/")
            os.sync()  # or the kernel would write it out during a measurement
        return path

    def discarded_trace(self) -> list[Word]:
        """Options for a trace that is made in full, but is too large to keep."""
        link = self.directory / "discarded.prv"
        if not link.is_symlink():
            link.symlink_to(os.devnull)
        return ["--format", "ear2prv", "-o", link]
