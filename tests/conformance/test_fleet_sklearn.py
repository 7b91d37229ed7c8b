"""The fleet's clusters against scikit-learn's HDBSCAN, and the fleet of 544 measured jobs."""

import csv
import json
import subprocess
from collections import Counter

import pytest

from support import hdbscan
from support.fleets import by_id, fleet, synthetic_csv
from support.programs import reference, require_peer

# scikit-learn takes tied merges in the order in which an unstable sort leaves them. Given a spanning tree as
# well, this also runs its own later stages on that tree.
ORACLE = """
import json, sys
import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.cluster._hdbscan._linkage import MST_edge_dtype, make_single_linkage
from sklearn.cluster._hdbscan._tree import tree_to_labels
from sklearn.metrics import adjusted_rand_score

task = json.load(sys.stdin)
model = HDBSCAN(metric="manhattan", copy=True, **task["settings"]).fit(np.array(task["points"]))
answer = {"rand": adjusted_rand_score(task["labels"], model.labels_)}
if task["edges"]:
    edges = [(a, b, reach) for reach, a, b in task["edges"]]
    tree = make_single_linkage(np.array(edges, dtype=MST_edge_dtype))
    heights = model._single_linkage_tree_["value"]
    answer["same_heights"] = np.allclose(tree["value"], heights, rtol=0, atol=1e-12)
    labels, _ = tree_to_labels(tree, task["settings"]["min_cluster_size"])
    answer["rand_with_our_ties"] = adjusted_rand_score(task["labels"], labels)
print(json.dumps(answer))
"""


def ask_oracle(result, with_ties=False):
    python = require_peer("EARVIZ_SKLEARN", "a Python with scikit-learn 1.6 or later")
    points = [job["features"] for job in result["jobs"]]
    task = {
        "points": points,
        "labels": [job["cluster"] for job in result["jobs"]],
        "settings": {key: result[key] for key in ("min_samples", "min_cluster_size")},
        "edges": hdbscan.spanning_edges(points, result["min_samples"]) if with_ties else None,
    }
    answer = subprocess.run(
        [python, "-c", ORACLE], input=json.dumps(task), stdout=subprocess.PIPE, text=True, check=True
    )
    print(answer.stdout)
    return json.loads(answer.stdout)


def assert_only_ties_differ(result):
    answer = ask_oracle(result, with_ties=True)
    assert answer["same_heights"]
    assert answer["rand_with_our_ties"] == 1


@pytest.mark.parametrize(("samples", "size"), [(10, 10), (5, 5), (11, 20), (5, 15)])
def test_the_measured_jobs_differ_from_scikit_learn_only_by_ties(samples, size):
    result = fleet(reference("data/fleet"), "--min-samples", samples, "--min-cluster-size", size)
    assert_only_ties_differ(result)


def test_where_a_tie_decides_a_whole_cluster_it_is_still_the_only_difference():
    assert_only_ties_differ(fleet(synthetic_csv(1000, families=6)))


@pytest.mark.parametrize(("jobs", "families", "seed"), [(1000, 6, 2), (3000, 20, 2), (6000, 40, 3)])
def test_synthetic_fleets_agree_with_scikit_learn(jobs, families, seed):
    assert ask_oracle(fleet(synthetic_csv(jobs, families, seed)))["rand"] >= 0.99


def test_every_measured_job_is_accounted_for_and_none_with_impossible_power_is_ranked():
    result = fleet(reference("data/fleet"))
    jobs = by_id(result)
    assert len(jobs) + sum(entry["job_count"] for entry in result["left_out"]) == 544
    with open(reference("data/fleet/544_jobs_apps.csv")) as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    impossible = {int(row["JOBID"]) for row in rows if float(row["PCK_POWER_W"]) > 2000}
    assert len(impossible) > 100
    assert [job for job in impossible & jobs.keys() if jobs[job]["rank"]] == []
    # What the other sensors gave still counts, as a lower bound.
    possible_j = Counter()
    for row in rows:
        powers = {name: float(watts or 0) for name, watts in row.items() if name.endswith("_POWER_W")}
        powers["PCK_POWER_W"] *= powers["PCK_POWER_W"] <= 3200
        possible_j[int(row["JOBID"])] += sum(powers.values()) * float(row["TIME_SEC"])
    for job in impossible & jobs.keys():
        assert (jobs[job]["energy_j"] or 0) <= possible_j[job] * 1.001
        assert jobs[job]["energy_quality"] in ("lower-bound", None)
