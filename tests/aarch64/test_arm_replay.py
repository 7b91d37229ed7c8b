"""Timelines move between Arm and this machine: both read them alike, wherever they were recorded."""

import shutil
from pathlib import Path

import pytest

from support.aarch64 import PROCESSORS, build_of, record_on
from support.programs import ROOT, replay

JOB = {"nodes": 4, "gpus": 2, "records": 400, "steps": 2, "plant": ["throttle=1", "idle-gpu=2", "gap=3"]}
OUTPUTS = {
    "csv": ["--format", "csv", "-o", "out/job"],
    "stream": ["--format", "stream", "-o", "out/job"],
    "trace": ["--format", "ear2prv", "-o", "out/job"],
    "summary": ["--format", "summary", "--json", "-o", "out/summary.json"],
}


@pytest.fixture(scope="module", params=[*PROCESSORS, "released", "csv"])
def records(request, tmp_path_factory):
    if request.param == "released":
        return ROOT / "tests/data/format-1"
    directory = tmp_path_factory.mktemp("timelines")
    if request.param == "csv":
        return record_on("native", directory, csv=directory, **JOB)
    return record_on(request.param, directory, **JOB)


def files_made_on(processor, *arguments):
    Path("out").mkdir()
    replay(*arguments, program=build_of(processor) / "bin/earviz-replay")
    files = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    shutil.rmtree("out")
    return files


@pytest.mark.parametrize("output", OUTPUTS)
def test_both_processors_export_the_same_bytes(records, output):
    on_arm = files_made_on("arm", records, *OUTPUTS[output])
    assert max(map(len, on_arm.values())) > 1000
    assert on_arm == files_made_on("native", records, *OUTPUTS[output])
