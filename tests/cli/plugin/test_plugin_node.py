"""earviz.so records what the job has of its node, and who else is there."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.csvjob import START
from support.host import Earl
from support.programs import export

CPUS = os.cpu_count()
NODE = f"node{os.getpid()}"  # the list of sockets is the whole machine's
BATCH = {"SLURM_JOB_ID": 1001, "SLURMD_NODENAME": NODE, "SLURM_NODEID": 0, "SLURM_JOB_NODELIST": "cn[1-4]"}
STEP = {**BATCH, "SLURM_STEP_ID": 0, "SLURM_STEP_NODELIST": "cn[1-4]"}
PBS = {"PBS_JOBID": "1001.server"}


def context(env, names, gpus="", **options):
    """The named values, with None for what is not known."""
    with Earl(env=env, **options) as earl:
        earl.gpus(gpus)
        earl.init()
        earl.application(TIME_SEC=1)
    assert earl.stderr == ""
    (row,) = export("timelines", "--strict")["apps"]
    return [int(row[name]) if row.get(name) else None for name in names.split()]


@pytest.mark.parametrize(
    ("listed", "env", "cpus"),
    [
        ("72", BATCH, 72),
        ("72(x2),36,18", {**STEP, "SLURM_NODEID": 1}, 72),
        ("72(x2),36,18", {**STEP, "SLURM_NODEID": 2}, 36),
        ("72(x2),36,18", {**STEP, "SLURM_NODEID": 3}, 18),
        ("72(x2),36,18", {**STEP, "SLURM_NODEID": 4}, None),
        ("72(x2),36,18", {**STEP, "SLURM_STEP_NODELIST": "cn3"}, None),
        ("72(x4)", {**STEP, "SLURM_STEP_NODELIST": "cn3"}, 72),
        ("72(x", STEP, None),
        ("-1", STEP, None),
        ("9" * 30, STEP, None),
        ("", STEP, None),
    ],
)
def test_the_jobs_cpus_are_those_of_this_node_or_unknown(listed, env, cpus):
    env = {**env, "SLURM_JOB_CPUS_PER_NODE": listed, "SLURM_CPUS_ON_NODE": 6}
    assert context(env, "JOB_CPUS STEP_CPUS NODE_CPUS") == [cpus, 6, CPUS]


def test_without_a_scheduler_only_the_nodes_and_the_processs_cpus_are_known():
    taskset = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    names = "NODE_CPUS PROCESS_CPUS JOB_CPUS STEP_CPUS EXCLUSIVE STEP_GPU_MASK NODE_GPUS OTHER_JOBS"
    assert context({"SLURM_JOB_ID": 1}, names, wrapper=taskset) == [CPUS, 1, *[None] * 6]


@pytest.mark.parametrize(
    ("env", "exclusive"),
    [
        ({**STEP, "SLURM_JOB_CPUS_PER_NODE": CPUS}, 1),
        ({**STEP, "SLURM_JOB_CPUS_PER_NODE": CPUS - 1}, 0),
        ({**STEP, "SLURM_JOB_CPUS_PER_NODE": CPUS - 1, "SLURM_JOB_EXCLUSIVE": "NODE"}, 1),
        ({**STEP, "SLURM_JOB_CPUS_PER_NODE": CPUS - 1, "SLURM_JOB_EXCLUSIVE": "USER"}, 0),
        ({**STEP, "SLURM_JOB_CPUS_PER_NODE": CPUS, "SLURM_JOB_OVERSUBSCRIBE": "YES"}, 0),
        ({**PBS, "NCPUS": CPUS}, 1),
        ({**PBS, "PBS_NUM_PPN": CPUS - 1}, 0),
        (PBS, None),
    ],
)
def test_a_job_is_exclusive_if_it_was_granted_the_whole_node(env, exclusive):
    assert context(env, "EXCLUSIVE") == [exclusive]


@pytest.mark.parametrize(
    ("env", "job", "step"),
    [
        ({**STEP, "SLURM_JOB_GPUS": "0,2,3", "SLURM_STEP_GPUS": "2,3"}, 0b1101, 0b1100),
        ({**STEP, "SLURM_JOB_GPUS": "0,2,3", "SLURM_STEP_GPUS": "1", "SLURM_NODEID": 1}, None, 0b10),
        ({**STEP, "SLURM_JOB_GPUS": "0"}, 1, 0),
        ({**BATCH, "SLURM_JOB_GPUS": "1"}, 0b10, 0b10),
        ({**BATCH, "SLURM_JOB_GPUS": "1", "SLURM_STEP_ID": 0}, 0b10, 0b10),
        ({**STEP, "CUDA_VISIBLE_DEVICES": "0"}, None, 0),
        ({**STEP, "SLURM_STEP_GPUS": "64"}, None, None),
        ({**PBS, "CUDA_VISIBLE_DEVICES": "1,3"}, 0b1010, None),
        ({**PBS, "CUDA_VISIBLE_DEVICES": "GPU-8f3c0a61"}, None, None),
    ],
    ids=["step", "second-node", "none", "batch", "erun", "not-slurms", "too-high", "pbs", "pbs-uuid"],
)
def test_the_granted_gpus_are_masks(env, job, step):
    assert context(env, "JOB_GPU_MASK STEP_GPU_MASK") == [job, step]


@pytest.mark.parametrize(
    ("gpus", "expected"),
    [
        ("yyyy", [4, 4, 0, 1, None]),
        ("nnyn", [4, 1, 2, None, None]),
        ("-y-y", [2, 2, 1, 3, None]),
        ("nn", [2, 0, None, None, None]),
        ("n" + "y" * 15, [16, 15, 1, 2, 8]),
        ("", [None] * 5),
    ],
)
def test_each_visible_gpu_gets_its_device_number(gpus, expected):
    assert context({}, "NODE_GPUS VISIBLE_GPUS GPU0_DEVICE GPU1_DEVICE GPU7_DEVICE", gpus) == expected


@contextmanager
def running(*steps, node=NODE):
    """Sockets named as slurmstepd names them."""
    with ExitStack() as stack:
        for step in steps:
            path = f"./{node}_{step}"
            stack.enter_context(socket.socket(socket.AF_UNIX)).bind(path)
            stack.callback(os.unlink, path)
        yield


def other_jobs():
    rows = export("timelines", "--strict")
    return [[row.get("OTHER_JOBS", "") for row in rows[kind]] for kind in ("loops", "apps")]


def send_loop(earl, number):
    earl.skip_seconds(10)
    earl.loop(second=START + 10 * number)


def test_a_neighbour_that_comes_later_shows_in_the_loops_that_it_touches_and_in_the_application():
    own = running("1001.0", "1001.1", "1001.4294967291", "lock", "5.x")
    with own, running("77.0", node=NODE + "0"), Earl(env=STEP) as earl:
        earl.init()
        send_loop(earl, 0)
        with running("1002.0", "1002.4294967291", "1003.4294967292"):
            send_loop(earl, 1)
        for number in (2, 3):
            send_loop(earl, number)
        earl.application()
        assert earl.count_descriptors() == [5]
    assert other_jobs() == [["0", "2", "2", "0"], ["2"]]


@pytest.mark.parametrize(("steps", "others"), [(["1001.0"], "0"), ([], ""), (["1002.0"], "1")])
def test_a_job_is_called_alone_only_where_it_can_see_itself(steps, others):
    with running(*steps), Earl(env=STEP) as earl:
        earl.init()
        send_loop(earl, 0)
        earl.application()
    assert other_jobs() == [[others], [others]]


def test_a_list_of_sockets_longer_than_one_read_is_counted_whole():
    with running(*(f"{job}.0" for job in range(1001, 1201))), Earl(env=STEP) as earl:
        earl.init()
        earl.application()
    assert other_jobs() == [[], ["199"]]


def test_loops_in_quick_succession_share_a_look():
    strace = shutil.which("strace") or pytest.skip("strace is not installed")
    env = {**STEP, "ASAN_OPTIONS": "detect_leaks=0"}
    with running("1001.0"), Earl(env=env, wrapper=[strace, "-o", "calls", "-e", "trace=%file"]) as earl:
        earl.init()
        earl.numbered(200)
    assert 1 <= Path("calls").read_text().count("/proc/net/unix") < 20
    assert other_jobs() == [["0"] * 200, []]


@pytest.mark.parametrize(
    ("line", "place"), [("4:cpu,cpuacct:", "cpu,cpuacct"), ("0::", "")], ids=["v1", "v2"]
)
@pytest.mark.parametrize("job", ["1001.server", "1001"], ids=["plain", "erun"])
def test_under_pbs_the_jobs_cgroups_are_counted(line, place, job):
    Path("cgroup").write_text(f"9:pids:/system.slice\n{line}/pbs_jobs.service/jobid/1001.server\n")
    jobs = f"/sys/fs/cgroup/{place}/pbs_jobs.service/jobid"
    mounts = "mount --bind cgroup /proc/$$/cgroup && mount -t tmpfs none /sys/fs/cgroup"
    script = f'{mounts} && mkdir -p {jobs}/1001.server {jobs}/1002.server && exec "$@"'
    wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    if not shutil.which("unshare") or subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount file systems here")
    assert context({"PBS_JOBID": job}, "OTHER_JOBS", wrapper=wrapper) == [1]
