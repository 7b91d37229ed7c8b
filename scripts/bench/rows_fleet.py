"""Clustering a synthetic fleet, beside scikit-learn."""

import json
from collections.abc import Iterator
from pathlib import Path

from rig import Rig, Word, peer_program
from synthetic_fleet import write_fleet
from table import Absent, Figure, Line, Target


def fleet(rig: Rig) -> Iterator[Line]:
    jobs = write_fleet(rig.directory / "fleet.csv", rig.scale.fleet_jobs)
    command: list[Word] = [rig.replay, jobs, "--format", "fleet", "--json"]
    ours = rig.measure(*command)
    work = f"Fleet of {rig.scale.fleet_jobs} jobs"
    python = peer_program("EARVIZ_SKLEARN")
    figure = Figure(work, "CPU", ours.cpu_s, "s")
    if isinstance(python, Absent):
        yield figure.less_than("scikit-learn", python, Target("at least", 5))
    else:
        result = rig.directory / "fleet.json"
        result.write_text(rig.run(*command))
        theirs = json.loads(rig.run(python, Path(__file__).with_name("sklearn_peer.py"), result))
        yield figure.less_than("scikit-learn", theirs["cpu_s"], Target("at least", 5))
        agreement = Target("at least", 0.99)
        index = theirs["rand_index"]
        yield Line(
            work,
            "adjusted Rand index",
            f"{index:.4f}",
            "scikit-learn",
            "",
            "at least 0.99",
            agreement.holds(index),
        )
    yield Figure(work, "memory", ours.peak_mib, "MiB").alone(Target("under", 1024))
