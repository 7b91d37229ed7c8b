"""Synthetic jobs made of regions whose true power is known, sampled as EARL does."""

import bisect
import itertools
import random
from collections import Counter
from pathlib import Path

from support.csvjob import START, application, loop, write_job


def marked_job(pieces, noise=0.0, seed=0, clock_error=0.0, shift=0.0):
    """Writes job/ and marks.csv from (label, seconds, watts), and returns each label's true joules.

    A label of None is unmarked. For each watt above 100, a node does 1 GFLOPS and 0.01 instructions per
    cycle. A sample really ends `shift` seconds after the time in its record, give or take `clock_error`.
    """
    rng = random.Random(seed)
    edges = [0, *itertools.accumulate(seconds for _, seconds, _ in pieces)]
    joules = [0, *itertools.accumulate(seconds * watts for _, seconds, watts in pieces)]
    end = int(edges[-1]) // 10 * 10

    def energy_until(second):
        at = min(bisect.bisect_right(edges, second), len(pieces)) - 1
        return joules[at] + (second - edges[at]) * pieces[at][2]

    ends = (second + shift + rng.uniform(-clock_error, clock_error) for second in range(10, end, 10))
    times = [0, *ends, end]
    loops = []
    for number, (a, b) in enumerate(itertools.pairwise(times), 1):
        watts = (energy_until(b) - energy_until(a)) / (b - a)
        work = {"GFLOPS": watts - 100.0, "CPI": 100 / (watts - 100)}
        loops.append(loop(10 * number, DC_NODE_POWER_W=watts * rng.gauss(1, noise), **work))
    write_job("job", loops, [application(0, end, DC_NODE_POWER_W=energy_until(end) / end)])
    truth, lines = Counter(), []
    for (label, seconds, watts), start in zip(pieces, edges, strict=False):
        if start < end:
            truth[label or "(unmarked)"] += watts * (min(start + seconds, end) - start)
            lines += [f"{START + start:.3f},{START + start + seconds:.3f},{label}\n"] * bool(label)
    Path("marks.csv").write_text("".join(lines))
    return truth


def write_marks(directory, node, marks, job=7, step=0, process=1):
    """Appends (second, kind, label) as the markers do. A step of "" is the job's script."""
    with open(Path(directory) / f"earviz_{node}_{job}.marks", "a") as file:
        for second, kind, label in marks:
            file.write(f"{START + second:.3f},{kind},{step},{process},{label}\n")
