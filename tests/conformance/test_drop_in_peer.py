"""ear-job-visualizer's own configurations, and the program itself beside its replacement."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from tests.support.programs import BUILD, environment, reference, replay, require_peer

OURS = BUILD / "bin/ear-job-visualizer"
JOB = reference("ear/csv/public")
INPUT = ["--job-id", "69478", "--loops-file", "69478_loops.csv", "--apps-file", "69478_apps.csv"]


@pytest.mark.parametrize("version", ["v5", "v6"])
def test_configuration_loads_unchanged_and_serves_both_formats(version):
    path = reference(f"incumbent/config-{version}.json")
    runtime = json.loads(path.read_text())["runtime"]
    listed = replay("--avail-metrics", "-c", path, program=OURS)
    assert listed.stderr == ""
    assert {*runtime["metrics"], *runtime["gpu_metrics"], *runtime["socket_metrics"]} <= set(
        listed.stdout.split()
    )

    metrics = ["dc_power", "gflops", "gpu_power", "temperature"]
    replay(JOB, "-c", path, "--strict", "--format", "runtime", "-r", "-m", *metrics, program=OURS)
    assert {p.name for p in Path().iterdir()} == {f"runtime_{name}.png" for name in metrics}
    replay(JOB, "-c", path, "--strict", "--format", "ear2prv", "-o", "own", program=OURS)
    replay(JOB, "--format", "ear2prv", "-o", "default", program=OURS)
    assert Path("own.prv").read_bytes() == Path("default.prv").read_bytes()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--format", "runtime", "--step-id", "0", "-m", "gpu_util", "gpu_power", "-o", "69478.0.png"],
        ["--format", "ear2prv"],
    ],
)
def test_both_programs_write_the_same_file_names(arguments, tmp_path):
    names = []
    for program in (require_peer("EARVIZ_INCUMBENT", "the path of ear-job-visualizer"), OURS):
        folder = tmp_path / str(len(names))
        folder.mkdir()
        for path in JOB.glob("*.csv"):
            shutil.copy(path, folder)
        subprocess.run([program, *INPUT, *arguments], cwd=folder, env=environment(HOME=tmp_path), check=True)
        names.append({p.name for p in folder.iterdir() if p.suffix != ".cfg"})
    assert names[0] == names[1]
