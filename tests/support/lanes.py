"""Tiny synthetic timelines whose times count back from now, for tests of what is live."""

import time
import zlib
from pathlib import Path

from support import evz
from support.csvjob import BATCH

POWER, IO, USER, NAME, POLICY, EARL_START, EARL_END = map(evz.key, (10, 8, 111, 114, 116, 119, 120))
JOB_START, JOB_END, DAEMON_POWER, DAEMON_TIME = map(evz.key, (117, 118, 127, 132))

_now_by_directory = {}


def second(ago):
    """The Unix second so long before a test's first call."""
    return _now_by_directory.setdefault(Path.cwd(), int(time.time())) - ago


def append(records, kind, job=7, node="n1", step=0, app=100, sequence=0, directory="timelines"):
    path = Path(directory, f"earviz_{node}_{job}.evz")
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = zlib.crc32(f"{job} {node} {step} {app}".encode())
    with path.open("ab") as file:
        file.write(evz.encode(evz.Block(records, kind, writer, sequence, job, step, app, node)))
    return path


def write_lane(seconds_ago, power, values=None, **lane):
    """Appends loops, and returns the file."""
    records = [(1000 * second(ago), {POWER: float(power), **(values or {})}) for ago in seconds_ago]
    return append(records, evz.LOOP, **lane)


def name_user(user, **lane):
    """Appends the plug-in's context, which is all that names the user of a running job."""
    return append([(1000 * second(0), {USER: user})], evz.CONTEXT, **lane)


def end_lane(from_ago, to_ago, power, user="user1", name="synthetic", **lane):
    """Appends EARL's application record."""
    times = {EARL_START: second(from_ago), EARL_END: second(to_ago)}
    values = {POWER: float(power), USER: user, NAME: name, POLICY: "monitoring", **times}
    return append([(1000 * second(to_ago), values)], evz.APPLICATION, **lane)


def end_batch(from_ago, to_ago, power, **lane):
    """Appends the daemon's record of the batch step."""
    times = {JOB_START: second(from_ago), JOB_END: second(to_ago), DAEMON_TIME: float(from_ago - to_ago)}
    record = (1000 * second(to_ago), {DAEMON_POWER: float(power), **times})
    return append([record], evz.APPLICATION, step=BATCH, app=0, **lane)
