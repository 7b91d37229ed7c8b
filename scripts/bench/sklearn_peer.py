"""Clusters the features of `--format fleet --json` with scikit-learn. Only the fit is timed."""

import importlib
import json
import sys
import time
from pathlib import Path


def main() -> None:
    # Imported by name, since they belong to the peer's Python and not to the one that checks types.
    numpy, cluster, metrics = map(importlib.import_module, ("numpy", "sklearn.cluster", "sklearn.metrics"))
    fleet = json.loads(Path(sys.argv[1]).read_text())
    features = numpy.array([job["features"] for job in fleet["jobs"]])
    model = cluster.HDBSCAN(
        metric="manhattan",
        min_samples=fleet["min_samples"],
        min_cluster_size=fleet["min_cluster_size"],
        copy=True,
    )
    started_s = time.process_time()
    model.fit(features)
    cpu_s = time.process_time() - started_s
    rand_index = metrics.adjusted_rand_score([job["cluster"] for job in fleet["jobs"]], model.labels_)
    print(json.dumps({"cpu_s": cpu_s, "rand_index": rand_index}))


if __name__ == "__main__":
    main()
