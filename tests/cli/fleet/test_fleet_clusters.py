"""The clustering, against a brute-force reference."""

import json
import os
import random
from pathlib import Path

import pytest

from support import hdbscan
from support.fleets import by_id, fleet, fleet_text, row, synthetic_csv, three_kinds, write_json

SEED = int(os.environ.get("EARVIZ_SEED", "1"))
EFFORT = int(os.environ.get("EARVIZ_EFFORT", "1"))


def blobs(rng, count, dimensions):
    centres = [
        ([rng.uniform(0.2, 0.8) for _ in range(dimensions)], rng.uniform(0.005, 0.05)) for _ in range(5)
    ]
    chosen = rng.choices(centres, k=count)
    return [[min(1, abs(rng.gauss(value, width))) for value in centre] for centre, width in chosen]


def uniform(rng, count, dimensions):
    return [[rng.random() for _ in range(dimensions)] for _ in range(count)]


def lattice(rng, count, dimensions):
    """Nearly all distances tie."""
    return [[round(value * 16) / 16 for value in point] for point in blobs(rng, count, dimensions)]


def arrays(rng, count, dimensions):
    return [
        point for point in blobs(rng, count // 3, dimensions) for _ in range(rng.choice([1, 1, 1, 2, 12]))
    ]


def group(points, *options):
    """Groups points as they are, through a feature set of plain shares."""
    keys = [f"x{axis}" for axis in range(len(points[0]))]
    sets = {"plain": {"features": {key: {"share": key} for key in keys}}}
    Path("config.json").write_text(json.dumps({"fleet": {"features": "plain", "feature_sets": sets}}))
    rows = [{"job_id": job, **dict(zip(keys, point, strict=True))} for job, point in enumerate(points)]
    return fleet(write_json(rows), "-c", "config.json", *options)


def assert_matches_reference(result):
    points = [job["features"] for job in result["jobs"]]
    expected = hdbscan.labels(points, result["min_samples"], result["min_cluster_size"])
    assert hdbscan.partition([job["cluster"] for job in result["jobs"]]) == hdbscan.partition(expected)


@pytest.mark.parametrize("round_", range(3 * EFFORT))
@pytest.mark.parametrize("shape", [blobs, uniform, lattice, arrays])
def test_clusters_are_those_of_the_definition(shape, round_):
    rng = random.Random(f"{SEED} {shape.__name__} {round_}")
    points = shape(rng, rng.randint(40, 260), rng.randint(1, 7))
    samples, size = rng.choice([1, 2, 5, 10]), rng.choice([2, 5, 15])
    assert_matches_reference(group(points, "--min-samples", samples, "--min-cluster-size", size))


def test_a_fleet_from_csv_matches_the_definition_and_finds_its_families():
    result = fleet(synthetic_csv(300))
    assert_matches_reference(result)
    names = {}
    for job in result["jobs"]:
        if job["cluster"] >= 0 and job["job_name"] != "stray":
            names.setdefault(job["cluster"], set()).add(job["job_name"])
    assert sorted(map(sorted, names.values())) == [[f"synthetic{n}"] for n in range(1, 5)]


def test_min_samples_counts_the_job_itself():
    points = [[0.1], [0.11], [0.12], [0.8], [0.81], [0.82]]
    assert len(group(points, "--min-samples", 3, "--min-cluster-size", 3)["clusters"]) == 2
    assert group(points, "--min-samples", 4, "--min-cluster-size", 3)["clusters"] == []


def test_renumbering_the_jobs_changes_no_cluster_even_with_ties():
    rng = random.Random(SEED)
    points = lattice(rng, 400, 3)
    first = {tuple(job["features"]): job["cluster"] for job in group(points)["jobs"]}
    rng.shuffle(points)
    assert all(first[tuple(job["features"])] == job["cluster"] for job in group(points)["jobs"])


def test_the_same_bytes_for_any_order_and_threads():
    rows = [row(job, job % 3, spread=0.5) for job in range(1500)]
    first = fleet_text(write_json(rows), "--threads", 1)
    random.Random(SEED).shuffle(rows)
    assert fleet_text(write_json(rows), "--threads", 3) == first


def test_job_arrays_are_clusters():
    jobs = by_id(fleet(write_json(three_kinds(each=50))))
    assert [len({jobs[first + i]["cluster"] for i in range(50)}) for first in (100, 200, 300)] == [1, 1, 1]
    assert {job["cluster"] for job in jobs.values()} == {0, 1, 2}


@pytest.mark.parametrize(("count", "cluster"), [(1, -1), (2, -1), (200, 0)])
def test_jobs_that_are_all_alike_are_one_cluster_if_they_are_enough(count, cluster):
    result = fleet(write_json([row(job) for job in range(count)]))
    assert [job["cluster"] for job in result["jobs"]] == [cluster] * count


def test_a_stray_job_stays_out_of_the_one_cluster_and_a_wasteful_one_is_found_in_it():
    rows = [*(row(job, spread=0.01) for job in range(12)), row(20, power_w=800), row(21, 1)]
    jobs = by_id(fleet(write_json(rows)))
    assert (jobs[20]["rank"], jobs[21]["cluster"]) == (13, -1)
