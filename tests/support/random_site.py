"""Seeded synthetic sites: the records that EAR would write, and the true power behind them."""

import itertools
import random
from dataclasses import dataclass

from support.csvjob import BATCH, START, application, loop, write_job

FEBRUARY = 31 * 86400  # in seconds after START, as all times here
TICK = 10
NODES = [f"n{number}" for number in range(1, 6)]


@dataclass(frozen=True)
class Use:
    """The true power of one job on one node for a time."""

    job_id: int
    user: str
    account: str
    app: str
    node: str
    start: int
    end: int
    watts: float


def energy_j(uses, start=-(10**9), end=10**9):
    return sum(use.watts * max(0, min(use.end, end) - max(use.start, start)) for use in uses)


def peak_w(uses):
    changes = sorted([(use.start, use.watts) for use in uses] + [(use.end, -use.watts) for use in uses])
    return max(itertools.accumulate(watts for _, watts in changes))


def duration_s(uses):
    return TICK * len({tick for use in uses for tick in range(use.start, use.end, TICK)})


def reading(node_w, share=1.0, gpus=()):
    """What EARL reports of a node that draws `node_w` without its GPUs."""
    return {
        "DC_NODE_POWER_W": node_w * share + sum(gpus),
        "PCK_POWER_W": 0.4 * node_w * share,
        "CPI": 0.5,
        "GFLOPS": 100.0,
        "CPU_POWER0": 0.4 * node_w,
        **{f"GPU{number}_POWER_W": float(watts) for number, watts in enumerate(gpus)},
    }


class Site:
    """Jobs of each of `kinds` in a random order, on a few nodes, around the end of January."""

    KINDS = ("in_turn", "with_batch", "side_by_side", "decaying", "shared", "requeued", "without_earl")

    def __init__(self, seed, kinds=KINDS * 2):
        self.random = random.Random(seed)
        self.loops, self.applications, self.uses = [], [], []
        self.shared_jobs, self.requeued_jobs = set(), set()
        self.free = dict.fromkeys(NODES, FEBRUARY - self.seconds(600, 1800))
        self.job_ids, self.process_ids = itertools.count(100), itertools.count(1000)
        for kind in self.random.sample(kinds, len(kinds)):
            getattr(self, kind)()

    def write(self, directory):
        return write_job(directory, self.loops, self.applications)

    def seconds(self, least, most):
        return self.random.randrange(least, most + 1, TICK)

    def watts(self):
        return float(self.random.randrange(300, 900, 20))

    def new_job(self, user=None):
        user = user or self.random.choice(["ana", "bo", "cy"])
        return {"job": next(self.job_ids), "USERID": user, "ACCOUNTID": self.random.choice(["a1", "a2"])}

    def allocate(self, most):
        nodes = self.random.sample(NODES, self.random.randint(1, most))
        return nodes, max(self.free[node] for node in nodes) + self.seconds(0, 100)

    def use(self, job, name, node, start, end, watts):
        self.uses.append(Use(job["job"], job["USERID"], job["ACCOUNTID"], name, node, start, end, watts))
        self.free[node] = max(self.free[node], end)

    def program(self, job, step, node, start, end, levels, *, part=1.0, share=1.0, decay=1.0, gpus=()):
        """The node draws `levels` in turn. `part` of that is the program's, and EARL gives it `share`."""
        name = self.random.choice(["solver", "mesher", "plot"])
        key = {"job": job["job"], "step": step, "app": next(self.process_ids)}
        ticks = range(start, end, TICK)
        powers = [levels[index * len(levels) // len(ticks)] for index in range(len(ticks))]
        for tick, node_w in zip(ticks, powers, strict=True):
            self.use(job, name, node, tick, tick + TICK, (node_w + sum(gpus)) * part)
            if len(ticks) > 1:
                self.loops.append(loop(tick + TICK, node, **key, **reading(node_w, share * decay, gpus)))
        record = reading(sum(powers) / len(powers), share, gpus)
        self.applications.append(application(start, end, node, **job | key, JOBNAME=name, **record))

    def daemon(self, job, step, node, start, end, watts):
        row = application(0, 0, node, **job, step=step, app=0, JOBNAME="script", EARL_ENABLED=0)
        self.applications.append(
            row
            | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0, "NODEMGR_DC_NODE_POWER_W": watts}
            | {"JOB_START_TIME": START + start, "JOB_END_TIME": START + end, "NODEMGR_TIME_SEC": end - start}
        )

    def steps(self, job, nodes, start, pause=lambda start: start):
        """Steps in turn, some too short for a loop, on nodes that may have GPUs."""
        gpus = [self.random.randrange(100, 300) for _ in range(self.random.choice([0, 0, 2, 4]))]
        for step in range(self.random.randint(1, 3)):
            start = pause(start)
            end = start + self.random.choice([TICK, self.seconds(100, 600), self.seconds(100, 600)])
            for node in nodes:
                self.program(job, step, node, start, end, [self.watts(), self.watts()], gpus=gpus)
            start = end
        return start

    def in_turn(self):
        self.steps(self.new_job(), *self.allocate(3))

    def with_batch(self):
        job, ([node], start) = self.new_job(), self.allocate(1)

        def idle(begin):
            end = begin + self.seconds(20, 100)
            self.use(job, "script", node, begin, end, 200.0)
            return end

        end = idle(self.steps(job, [node], start, idle))
        used_j = energy_j(use for use in self.uses if use.job_id == job["job"])
        self.daemon(job, BATCH, node, start, end, used_j / (end - start))

    def side_by_side(self):
        job, (nodes, start) = self.new_job(), self.allocate(2)
        end, part = start + self.seconds(100, 600), self.random.choice([0.25, 0.5])
        for node in nodes:
            levels = [self.watts(), self.watts()]
            for step, own in enumerate((part, 1 - part)):
                self.program(job, step, node, start, end, levels, part=own, share=own)

    def decaying(self):
        job, (nodes, start) = self.new_job(), self.allocate(2)
        for count in range(1, self.random.randint(3, 5)):
            end = start + self.seconds(100, 300)
            for node in nodes:
                self.program(job, 0, node, start, end, [self.watts()], decay=1 / count)
            start = end

    def shared(self):
        """EARL divides a node among one user's jobs, and gives all of it to each of two users'."""
        [node], start = self.allocate(1)
        end, levels = start + self.seconds(100, 600), [self.watts(), self.watts()]
        jobs = [("ana", 0.75, 0.75), ("ana", 0.25, 0.25)], [("bo", 0.5, 1.0), ("cy", 0.5, 1.0)]
        for user, part, share in self.random.choice(jobs):
            job = self.new_job(user)
            self.program(job, 0, node, start, end, levels, part=part, share=share)
            self.shared_jobs.add(job["job"])

    def requeued(self):
        job, end = self.new_job(), 0
        for _ in range(2):
            nodes, start = self.allocate(2)
            start = max(start, end + 3700)
            end = start + self.seconds(100, 600)
            for node in nodes:
                self.program(job, 0, node, start, end, [self.watts()])
        self.requeued_jobs.add(job["job"])

    def without_earl(self):
        job, (nodes, start) = self.new_job(), self.allocate(2)
        end = start + self.seconds(100, 900)
        for node in nodes:
            watts = self.watts()
            self.use(job, "script", node, start, end, watts)
            self.daemon(job, 0, node, start, end, watts)
            if node == nodes[0]:
                self.daemon(job, BATCH, node, start, end, watts)
