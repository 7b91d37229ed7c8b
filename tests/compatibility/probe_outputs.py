"""Probes of what other programs read: JSON keys, finding codes, Paraver ids and the server's answers."""

import json
import re

from compatibility import jobs
from support import fleets
from support.csvjob import START
from support.programs import eventually, replay, summarise
from support.prv import Trace
from support.server import Server

JSON_TYPES = {bool: "flag", int: "number", float: "number", str: "text", list: "array", dict: "object"}


def keys_of(value, path=""):
    """The path and type of each value within. A null tells no type, and counts as absent."""
    if path and value is not None:
        yield f"{path} {JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from keys_of(member, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for item in value:
            yield from keys_of(item, path and f"{path}[]")


def trace_of(*arguments):
    replay(*arguments, "--format", "ear2prv", "-o", "trace")
    return Trace("trace.prv")


def summary_keys():
    """KEY TYPE: the keys of --format summary --json, those of --compare too."""
    recorded, database = jobs.recorded(), ["--db", jobs.in_database().conninfo]
    for arguments in [
        [*recorded, "--compare", 1002, *jobs.topology(), *jobs.darshan_log()],
        [*recorded, "--shard", "1/1"],
        [*jobs.with_every_metric(), "--compare", 1002],
        jobs.with_every_event(),
        jobs.with_faults(),
        [*database, "-j", 7],
        [*database, "--start-time", START, "--end-time", START + 120],
    ]:
        # An event type that has no name yet may get one.
        yield from (key for key in keys_of(summarise(*arguments)) if not re.match(r"system_events_\d", key))


def fleet_keys():
    """KEY TYPE: the keys of --format fleet --json. KEY=VALUE: features, and why steps are left out."""
    rows = fleets.three_kinds(spread=0.1, each=90)
    rows += [
        fleets.row(100),
        fleets.row(100, step_id=4294967291),
        fleets.row(401, duration_s=1),
        fleets.row(402, gflops_mean=1e12),
        fleets.row(403, gflops_mean=None, gbs_mean=None, perc_mpi_mean=None),
        fleets.row(404, gbs_mean=None),
        fleets.row(405, user="other"),
        fleets.row(406, job_name="other"),
        fleets.row(407, nodes=9),
        fleets.row(409, gbs_mean=None, implausible_values=100, loops=100),
        fleets.row(4000),
        fleets.row(408, power_w=900, policy="monitoring"),
    ]
    filters = ["--user", "person0,person1,person2", "--name", "solver,filter,mesh", "--max-nodes", 8]
    filters += ["--start-time", START, "--end-time", START + 1000]
    result = fleets.fleet(fleets.write_json(rows), "-j", 408, "--min-samples", 3, *filters)
    yield from keys_of(result)
    yield from (f"left_out[].code={reason['code']}" for reason in result["left_out"])
    yield from (f"feature={name}" for name in result["feature_names"] + result["dropped_features"])


def findings():
    """CODE NUMBER: each finding's code in the JSON, and its value in a trace."""
    for job in (jobs.recorded(), jobs.with_faults()):
        codes = {finding["code"] for row in summarise(*job) for finding in row["findings"]}
        numbers = trace_of(*job).value_names["finding"]
        yield from (f"{code} {number}" for number, code in numbers.items() if code in codes)


def paraver_ids():
    """ID LABEL: the event types. ID=VALUE NAME: their named values."""
    for job in (jobs.recorded(), jobs.with_faults(), jobs.with_every_metric(), jobs.with_every_event()):
        trace = trace_of(*job)
        # A type that has no name yet may get one.
        for label in (label for label in trace.ids if not label.startswith("ear_event_")):
            yield f"{trace.ids[label]} {label}"
            yield from (f"{trace.ids[label]}={n} {name}" for n, name in trace.value_names[label].items())


def routes():
    """TARGET TYPE: what --serve answers, and the media type."""
    span = f"from={START * 1000}&to={(START + 600) * 1000}&percent=100&metric.dc_power=1"
    with Server(*jobs.recorded()) as server:
        for target in ("/", "/state", "/state?known=0", f"/frame?{span}&step=0&node=1", "/metrics"):
            response = server.request(target, headers={"Authorization": f"Bearer {server.token}"})
            if response.status == 200:
                yield f"{target} {response.headers.get_content_type()}"
        if server.request(f"/metrics?token={server.token}").status == 200:
            yield "/metrics?token=TOKEN"
        yield from (f"/state has {key}" for key in json.loads(server.get("/state")))


def prometheus_metrics():
    """NAME LABEL...: the series of /metrics. One more label would make another series."""
    with Server(*jobs.recorded()) as server:
        eventually(lambda: "\nearviz_step_findings" in server.get("/metrics"), "the totals are there")
        text = server.get("/metrics")
    replay(*jobs.with_every_metric(), "--format", "stream", "-o", "streamed/")
    with Server("streamed", "-j", 1001) as server:
        text += server.get("/metrics")
    for name, labels in re.findall(r"^(\w+)(\{.*\})? ", text, re.MULTILINE):
        yield " ".join([name, *sorted(re.findall(r'(\w+)="', labels))])
