"""Synthetic jobs that between them bring out every name. A function returns the arguments to read one."""

from pathlib import Path

from support import postgres
from support.csvjob import START, application, loop, write_job
from support.host import Earl, record_job

COLUMNS = Path(__file__).with_name("columns.txt").read_text().splitlines()[1:]
EVENT_TYPES = [*range(40), *(100 * group + number for group in range(1, 8) for number in range(15))]

HEALTHY = {
    "DC_NODE_POWER_W": 400.0,
    "PCK_POWER_W": 200.0,
    "AVG_CPUFREQ_KHZ": 2_000_000,
    "DEF_FREQ_KHZ": 2_000_000,
    "CPI": 0.6,
    "MEM_GBS": 50.0,
    "GFLOPS": 100.0,
    "PERC_MPI": 10.0,
}
# The columns that change in the second half of a step: on node n1, and on the other nodes.
FAULTS = {
    "straggler": ({}, {"PERC_MPI": 50.0}),
    "throttle": ({"AVG_CPUFREQ_KHZ": 1_000_000}, {}),
    "weak-gpu": ({"GPU0_POWER_W": 50.0, "GPU0_UTIL_PERC": 10}, {}),
    "mpi-wait": ({"PERC_MPI": 90.0},) * 2,
    "busy-wait": ({"CPI": 0.3, "MEM_GBS": 0.1, "GFLOPS": 0.0},) * 2,
    "memory-bound": ({"CPI": 1.5, "MEM_GBS": 180.0},) * 2,
    "io-stall": ({"IO_MBS": 90.0, "GFLOPS": 1.0},) * 2,
    "sensor": ({"DC_NODE_POWER_W": 1e9}, {}),
}

DARSHAN_HEADER = f"""\
# darshan log version: 3.41
# exe: /apps/solver
# jobid: 1001
# start_time: {START}
# end_time: {START + 600}
# nprocs: 4
# run time: 600.0
# mount entry:\t/scratch\tlustre
"""
DARSHAN_COUNTERS = ["OPENS", "BYTES_READ", "BYTES_WRITTEN", "F_READ_TIME", "F_WRITE_TIME", "F_META_TIME"]
DARSHAN_PERFORMANCE = """\
# performance
# total_bytes: 200
# unique files: slowest_rank_io_time: 1.0
# shared files: time_by_slowest: 2.5
# agg_perf_by_slowest: 12.5 # MiB/s
"""


def recorded():
    """Job 1001 with two steps and planted faults, and job 1002 to compare it with."""
    faults = ["idle-gpu=2", "gap=3", "killed=4"]
    array = {"SLURM_ARRAY_JOB_ID": 990, "SLURM_ARRAY_TASK_ID": 4}
    record_job("recorded/", array, nodes=4, gpus=2, records=60, steps=2, one_app=True, plant=faults)
    record_job("recorded/", job=1002, nodes=4, gpus=2, records=60, one_app=True, policy="min_energy")
    return ["recorded", "-j", 1001]


def with_every_metric():
    """Job 1001, and job 1002 to compare it with."""
    values = {column.replace("#", device): 2 for column in COLUMNS for device in "01"}
    loops = [loop(second, job=job, **values) for job in (1001, 1002) for second in (10, 20, 30)]
    runs = [application(0, 30, job=job, ACCOUNTID="a", POLICY="monitoring", **values) for job in (1001, 1002)]
    return [write_job("metrics", loops, runs), "-j", 1001]


def with_every_event():
    with Earl("events/") as earl:
        earl.init()
        earl.numbered(4)
        for event_type in EVENT_TYPES:
            earl.event(EVENT_TYPE=event_type, EVENT_VALUE=1, second=START + 1)
        earl.dispose()
        earl.application(TIME_SEC=3)
    assert earl.stderr == ""
    return ["events"]


def with_faults():
    """A step for each of FAULTS. Steps overlap, and their records disagree about the energy."""
    loops, runs = [], []
    for step, (on_first, on_others) in enumerate(FAULTS.values()):
        begin = step * 1990
        for node in ("n1", "n2", "n3"):
            faulty = HEALTHY | (on_first if node == "n1" else on_others)
            for second in range(20, 2001, 20):
                loops.append(loop(begin + second, node, step=step, **(faulty if second > 800 else HEALTHY)))
            runs.append(application(begin, begin + 2000, node, step=step, DC_NODE_POWER_W=700.0))
    return [write_job("faults", loops, runs)]


def in_database():
    """Job 7, beside another job and the node daemons' records."""
    runs = [application(0, 120, DC_NODE_POWER_W=200.0), application(0, 90, job=8)]
    database = postgres.create().add_job([loop(60, DC_NODE_POWER_W=200.0)], runs)
    database.add_periodic(0, 120, avg_f=2_000_000, temp=40, dram_energy=60, pck_energy=600, gpu_energy=600)
    events = [
        {"timestamp": START + 9, "event_type": kind, "value": 400, "node_id": "n1"} for kind in EVENT_TYPES
    ]
    database.insert(events=[{**event, "job_id": 0, "step_id": 0} for event in events])
    return database


def darshan_log():
    text = DARSHAN_HEADER
    for module, prefix in (("POSIX", "POSIX"), ("MPI-IO", "MPIIO"), ("STDIO", "STDIO")):
        text += f"\n# {module} module data\n"
        for counter in DARSHAN_COUNTERS:
            text += f"{module}\t0\t11\t{prefix}_{counter}\t100\t/scratch/out\t/scratch\tlustre\n"
        text += DARSHAN_PERFORMANCE
    Path("darshan.txt").write_text(text)
    return ["--darshan", "darshan.txt"]


def topology():
    """Of the recorded job's nodes but the last."""
    switches = ["a Nodes=cn[01-02]", "b Nodes=cn03", "top Switches=a,b"]
    Path("topology.conf").write_text("".join(f"SwitchName={switch}\n" for switch in switches))
    return ["--topology", "topology.conf"]
