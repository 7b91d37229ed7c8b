"""Findings and energy against generated jobs with a known truth, and against measured jobs."""

import csv
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from support.programs import reference, summarise

FAULTS = ("straggler", "throttle", "idle-gpu", "gap", "killed")
CODES = {fault: "unfinished" if fault == "killed" else fault for fault in FAULTS}
JOBS = 50 * int(os.environ.get("EARVIZ_EFFORT", "1"))


@pytest.mark.parametrize("faulty", [True, False])
@pytest.mark.parametrize("number", range(JOBS))
def test_planted_faults_are_found_and_no_others(tmp_path, number, faulty):
    rng = random.Random(f"{os.environ.get('EARVIZ_SEED', '1')}/{number}/{faulty}")
    faults = [fault for bit, fault in enumerate(FAULTS) if faulty and (number % 31 + 1) >> bit & 1]
    options = {
        "nodes": max(2, len(faults)) + rng.choice([0, 0, 1, 3, 9]),
        "samples": rng.randrange(120, 300) if faulty else rng.randrange(5, 300),
        "period": rng.choice([10, 11, 15, 30, 60, 120, 600] + ([] if faulty else [1, 2, 5])),
        "gpus": rng.choice([1, 2, 4, 8] + ([] if "idle-gpu" in faults else [0, 0])),
        "seed": rng.randrange(10**6),
    }
    arguments = [f"--{name}={value}" for name, value in options.items()] + ["--pid-per-node"] * (number % 2)
    generator = reference("tools/make-job")
    subprocess.run([sys.executable, generator, tmp_path, *arguments, "--plant", *faults], check=True)
    truth = json.loads((tmp_path / "truth.json").read_text())

    (row,) = summarise(tmp_path / "loops", tmp_path / "apps")

    found = {finding["code"]: finding["nodes"] for finding in row["findings"]}
    assert found == {CODES[fault]: [node] for fault, node in truth["faults"].items()}
    assert (row["nodes"], row["loops"]) == (truth["nodes"], truth["loops"])
    assert row["energy_loops_j"] == pytest.approx(truth["loop_energy_j"], rel=0.005)


def test_the_public_job_left_three_gpus_idle():
    folder = reference("ear/csv/public")
    with open(folder / "69478_loops.csv") as file:
        loops = list(csv.DictReader(file, delimiter=";"))
    times = [1736954818] + [int(loop["TIMESTAMP"]) for loop in loops]
    joules = {
        gpu: sum(float(loop[f"GPU{gpu}_POWER_W"]) * (times[i + 1] - times[i]) for i, loop in enumerate(loops))
        for gpu in (1, 2, 3)
    }

    (row,) = summarise(folder)

    (idle,) = row["findings"]
    assert (idle["code"], row["too_short_to_judge"]) == ("idle-gpu", True)
    assert {place["gpu"]: place["energy_j"] for place in idle["places"]} == pytest.approx(joules)
    assert idle["energy_j"] == pytest.approx(sum(joules.values()))


def codes(*paths):
    rows = summarise(*map(reference, paths))
    return {f"{row['job_id']}.{row['step_id']}": {f["code"] for f in row["findings"]} for row in rows}


def test_text_jobs_on_shared_nodes_raise_no_alarm():
    found = codes("data/text-jobs")
    assert len(found) == 4013
    assert not any(found.values())


def test_the_manual_gives_the_counts_of_clustercockpits_jobs():
    counts = Counter(code for found in codes("data/fleet", "data/emmy").values() for code in found)
    manual = (Path(__file__).parents[2] / "docs/findings.md").read_text()
    (row,) = (line for line in manual.splitlines() if line.startswith("| Jobs that ClusterCockpit"))
    assert {code: int(count) for count, code in re.findall(r"(\d+) `(.+?)`", row)} == counts


@pytest.mark.parametrize("name", ["clocks", "policies"])
def test_vasp_has_a_straggler_and_waits_in_mpi(name):
    for row in summarise(reference(f"data/sweeps/vasp-{name}_apps.csv")):
        assert {finding["code"] for finding in row["findings"]} == {"straggler", "mpi-wait"}
        assert ("turbo" in row.get("suggestion", "")) == (row["avg_cpufreq_mean"] > 3e6)


def test_the_site_jobs_are_not_blamed_for_others_gpus_or_placeholders():
    found = codes("ear/site/timelines")
    assert [found[step] for step in ("7.0", "8.0", "9.0", "37.0", "27.3", "24.0")] == [set()] * 6
    assert found["21.0"] == {"unfinished"}


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("text-job", set()),
        ("mig", set()),
        ("requeue", set()),
        ("master-io", {"mpi-wait"}),
        ("own-gpus", {"idle-gpu"}),
        ("batch-total", {"idle-allocation"}),
    ],
)
def test_a_known_case(case, expected):
    assert set().union(*codes(f"cases/{case}").values()) == expected


def test_a_job_without_dc_power_names_the_power_it_used():
    (row,) = summarise(reference("data/emmy"))
    assert "package power only" in row["energy_method"]
    assert "energy_node_j" not in row
    assert row["energy_j"] == pytest.approx(32 * 86400 * 228, rel=0.01)
    assert row["findings"] == []


@pytest.mark.parametrize("name", ["ior", "no-opens", "no-posix", "vpicio"])
def test_a_darshan_log_alone_gives_a_row(tmp_path, name):
    log = tmp_path / "log.txt"
    subprocess.run(["zstd", "-qd", reference(f"data/darshan/{name}.3.2.txt.zst"), "-o", log], check=True)
    expected = json.loads(reference(f"data/darshan/{name}.expected.json").read_text())
    (row,) = summarise("--darshan", log)
    assert row["job_id"] == int(expected["darshan_jobid"])
    assert {key for key in row if key.startswith("darshan_")} >= set(expected)
