"""The synthetic inputs. The old build records them once, and both builds read the same files."""

import shutil
import sys
from pathlib import Path

from builds import ENVIRONMENT, ROOT, Build, digest, output_of

DEMO = ROOT / "scripts/demo"
FLEET = ROOT / "scripts/bench/synthetic_fleet.py"
START = 1_767_225_600

# For each input, the runs of `earviz-host job` that record it. {} is its directory. All hold job 1001.
JOBS = {
    "steps": ["--nodes 3 --gpus 2 --steps 3 --records 60 --one-app"],
    "many-steps": ["--nodes 2 --steps 12 --records 20 --period 2.5"],
    "overlap": [
        "--nodes 3 --gpus 2 --records 90",
        f"--nodes 2 --first-node cn02 --gpus 2 --records 70 --one-app --seed 2 --start {START + 205}",
        f"--nodes 2 --step 1 --records 60 --period 7 --seed 3 --start {START + 600}",
    ],
    "faults": [
        "--nodes 8 --gpus 2 --records 200 --one-app --plant straggler=2 --plant throttle=4"
        " --plant idle-gpu=5 --plant gap=6 --plant killed=7"
    ],
    "killed": ["--nodes 3 --records 80 --end sigkill"],
    "csv-files": ["--nodes 4 --gpus 2 --records 90 --steps 2 --plant gap=2 --csv {}"],
    # More samples than a picture has pixels or a report has room for, so both must bin them.
    "binned": ["--nodes 24 --gpus 2 --records 6000 --period 1.3 --one-app --plant throttle=3 --sealed {}/"],
    "large": [
        "--nodes 600 --gpus 4 --records 1500 --one-app --plant straggler=9 --plant idle-gpu=300"
        " --plant gap=77 --sealed {}/"
    ],
}

TOPOLOGY = """\
SwitchName=leaf1 Nodes=cn[01-08]
SwitchName=leaf2 Nodes=cn[09-14]
SwitchName=spine Switches=leaf[1-2]
"""


class Inputs:
    def __init__(self, build: Build, cache: Path) -> None:
        recipes = digest(*(path.read_bytes() for path in (Path(__file__), DEMO, FLEET)))
        self.build = build
        self.directory = cache / "inputs" / f"{build.key}-{recipes}"

    def path(self, name: str) -> Path:
        return self.directory / name

    def make(self, name: str) -> None:
        """Makes "demo", "fleet" or one of JOBS, unless it is there."""
        directory, done = self.path(name), self.path(f"{name}.done")
        if done.exists():
            return
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        env = {**ENVIRONMENT, "EARVIZ_PREFIX": f"{directory}/", "EARVIZ_BUILD": str(self.build.directory)}
        if name == "demo":
            output_of(DEMO, "--record-only", directory, env=env)
            (directory / "topology.conf").write_text(TOPOLOGY)
        elif name == "fleet":
            output_of(sys.executable, FLEET, directory / "apps.csv", "--jobs=600", "--families=5", "--seed=1")
        else:
            for options in JOBS[name]:
                words = [word.format(directory) for word in options.split()]
                output_of(self.build.host, "job", *words, env=env)
        done.touch()
