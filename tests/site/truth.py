"""What each job really used, from the meter's log."""

import csv
from collections import defaultdict
from dataclasses import asdict, dataclass, fields
from itertools import pairwise


@dataclass(frozen=True)
class Truth:
    """`energy_j` is the whole nodes', from the start of the job's first load to the end of its last.

    `busy_energy_j` leaves out the time in which a node ran none of the job's loads.
    """

    job_id: int
    scenario: str
    user: str
    nodes: str
    alone: bool
    start_time: float
    end_time: float
    energy_j: float
    busy_energy_j: float

    @property
    def duration_s(self):
        return self.end_time - self.start_time


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


class MeterLog:
    def __init__(self, path):
        self.rows = read_table(path)
        self.by_node = defaultdict(list)
        for row in self.rows:
            row.update((name, float(row[name])) for name in ("time", "energy_j", "power_w"))
            self.by_node[row["node"]].append(row)

    def energy_j(self, node, start, end):
        """A node's power is constant between its rows, and is the idle power before and after them all."""
        rows = self.by_node[node]
        idle_w = rows[-1]["power_w"]
        spans = [(start, rows[0]["time"], idle_w), (rows[-1]["time"], end, idle_w)]
        spans += [(row["time"], later["time"], row["power_w"]) for row, later in pairwise(rows)]
        return sum(power_w * max(0, min(to, end) - max(since, start)) for since, to, power_w in spans)

    def busy_energy_j(self, node, job):
        energy_j = loads = 0
        for row, later in pairwise(row for row in self.by_node[node] if row["job"] == job):
            loads += {"start": 1, "end": -1}.get(row["event"], 0)
            energy_j += (later["energy_j"] - row["energy_j"]) * (loads > 0)
        return energy_j

    def truth_of(self, job):
        own = [row for row in self.rows if row["job"] == job]
        start, end = own[0]["time"], own[-1]["time"]
        nodes = sorted({row["node"] for row in own})
        others = defaultdict(list)
        for row in self.rows:
            if row["job"] != job and row["node"] in nodes:
                others[row["job"]].append(row["time"])
        alone = not any(times[0] < end and start < times[-1] for times in others.values())
        energy_j = round(sum(self.energy_j(node, start, end) for node in nodes), 1)
        busy_j = round(sum(self.busy_energy_j(node, job) for node in nodes), 1)
        owner = int(job), own[0]["scenario"], own[0]["user"]
        return Truth(*owner, ",".join(nodes), alone, start, end, energy_j, busy_j)

    def truths(self):
        return [self.truth_of(job) for job in sorted({row["job"] for row in self.rows}, key=int)]


def write_truths(path, truths):
    with open(path, "w", newline="") as file:
        names = [field.name for field in fields(Truth)]
        table = csv.DictWriter(file, names, delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(map(asdict, truths))
