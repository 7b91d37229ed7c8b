"""The jobs that users submit to the site. programs/load.c explains the arguments of sim-load."""

from dataclasses import dataclass
from enum import Enum

from namespaces import SHARED

# All that a user sets, besides loading the module.
RECORDING = f"export EARVIZ_PREFIX={SHARED}/timelines/ EAR_LOADER_APPLICATION=sim-load"


class Kind(Enum):
    """Only the jobs of a SHARED scenario do not have their nodes alone."""

    ALONE = "alone"
    SHARED = "shared"
    KILLED = "alone, killed"
    NO_EARL = "alone, no EARL"
    BAD_METER = "alone, bad meter"


@dataclass(frozen=True)
class Job:
    """`commands` are the batch script's, or else the one that srun runs."""

    submit: str
    options: str
    commands: tuple[str, ...]
    user: str


def srun(options, command, user="alice"):
    return Job("srun", options, (command,), user)


def sbatch(options, *commands, user="alice"):
    return Job("sbatch", options, commands, user)


class Scenario:
    """Jobs that are submitted together, to nodes of a pool that no other scenario uses meanwhile."""

    def __init__(self, name, kind, what, *jobs, nodes=1, pool="cn"):
        self.name, self.kind, self.what, self.jobs = name, kind, what, jobs
        self.nodes, self.pool = nodes, pool
        self.mpi = any("sim-load-mpi" in command for job in jobs for command in job.commands)


ALONE, SHARING, KILLED, NO_EARL, BAD_METER = Kind
ON = "--ear=on"
STEP = "srun --ear=on"
WORKFLOW = f"python3 {SHARED}/bin/workflow.py"

# Scenarios start in this order as nodes come free, so the long ones stand first.
# fmt: off
SCENARIOS = [
    Scenario("long", ALONE, "A steady program for over two minutes",
             sbatch("", f"{STEP} sim-load 135:350")),
    Scenario("in-turn", ALONE, "Three programs in turn in one step",
             srun(ON, "bash -c 'sim-load 35:100; sim-load 35:300; sim-load 35:200; true'")),
    Scenario("stuck-meter", BAD_METER, "The meter stands still for 40 s",
             sbatch("", f"{STEP} sim-load 25:200 40:500:stuck 25:200"), pool="sn"),
    Scenario("after-stuck-meter", BAD_METER, "The next job on that node: the meter runs, but eard is wrong",
             sbatch("", f"{STEP} sim-load 35:300"), pool="sn"),
    Scenario("mpi", ALONE, "MPI on two nodes, drawing less in its first 40 s",
             sbatch("-n2", f"{STEP} --mpi=pmix sim-load-mpi 40:100 35:500"), nodes=2),
    Scenario("gpu-steps", ALONE, "Four short steps; the third has no EARL, the last uses its GPUs late",
             sbatch("--gres=gpu:4", f"{STEP} sim-load 6:100:200", f"{STEP} sim-load 19:100:200",
                    "srun --ear=off sim-load 20:100:200", f"{STEP} sim-load 15:100:0 6:100:200"), pool="gn"),
    Scenario("two-levels", ALONE, "Two nodes; low power, then high",
             srun(ON, "sim-load 30:100 35:500"), nodes=2),
    Scenario("two-steps", ALONE, "Two steps, one after the other",
             sbatch("", f"{STEP} sim-load 35:300", f"{STEP} sim-load 25:500")),
    Scenario("overlapping-steps", ALONE, "Two steps side by side, a CPU each",
             sbatch("-n2", f"{STEP} -n1 --exact sim-load 55:300 &",
                    f"{STEP} -n1 --exact sim-load 30:100", "wait")),
    Scenario("bursts", ALONE, "Power that changes every 7 s",
             srun(ON, "sim-load" + " 7:600 7:50" * 4)),
    Scenario("children", ALONE, "Python, with two programs as its children",
             srun(ON, f"{WORKFLOW} 50 'sleep 5' 'sim-load 22:300' 'sim-load 22:200'")),
    Scenario("mpirun", ALONE, "Two ranks on one node, through mpirun and erun",
             sbatch("-n2", "mpirun erun --ear=on --program='sim-load-mpi 48:200'")),
    Scenario("gpu-two-of-four", ALONE, "Two of the node's four GPUs, both used",
             sbatch("--gres=gpu:2", f"{STEP} sim-load 45:100:250"), pool="gn"),
    Scenario("gpu-two-users", SHARING, "Two users on one node, with two GPUs each",
             sbatch("--gres=gpu:2", f"{STEP} sim-load 40:100:250"),
             sbatch("--gres=gpu:2", f"{STEP} sim-load 40:100:100", user="bob"), pool="gn"),
    Scenario("moving-steps", ALONE, "A step on both of two nodes, then one on the first only",
             sbatch("", f"{STEP} sim-load 25:400", f"{STEP} -N1 -n1 sim-load 25:200"), nodes=2),
    Scenario("two-users", SHARING, "Two users on one node; the second leaves early",
             sbatch("", f"{STEP} sim-load 50:300"), sbatch("", f"{STEP} sim-load 28:100", user="bob")),
    Scenario("ramp", ALONE, "Power that rises in five stages",
             sbatch("", f"{STEP} sim-load 9:100 9:200 9:300 9:400 9:500", user="bob")),
    Scenario("two-tasks", ALONE, "Two tasks of one step",
             sbatch("-n2", f"{STEP} sim-load 45:200")),
    Scenario("exclusive", ALONE, "One task on a node that was asked for whole",
             sbatch("--exclusive", f"{STEP} -n1 sim-load 42:450")),
    Scenario("pause", ALONE, "Two steps with 8 s of idling between them",
             sbatch("", f"{STEP} sim-load 16:400", "sleep 8", f"{STEP} sim-load 16:400")),
    Scenario("sharing-by-job", ALONE, "One CPU, with EARL_NODE_SHARING_STRATEGY=job",
             sbatch("", "export EARL_NODE_SHARING_STRATEGY=job", f"{STEP} sim-load 38:300")),
    Scenario("late-peak", ALONE, "A peak after the last loop record",
             srun(ON, "sim-load 35:100 6:900")),
    Scenario("one-user", SHARING, "Two jobs of one user on one node",
             sbatch("", f"{STEP} sim-load 38:300"), sbatch("", f"{STEP} sim-load 38:100")),
    Scenario("array", SHARING, "An array's two tasks on one node",
             sbatch("--array=1-2", f"{STEP} sim-load 36:200")),
    Scenario("beside-ear-off", SHARING, "A job with EARL beside one without",
             sbatch("", f"{STEP} sim-load 38:200"), sbatch("", "srun --ear=off sim-load 38:300", user="bob")),
    Scenario("ear-off", NO_EARL, "--ear=off in a batch job",
             sbatch("", "srun --ear=off sim-load 45:300")),
    Scenario("ear-off-srun", NO_EARL, "--ear=off with srun alone",
             srun("--ear=off", "sim-load 15:100 20:400", user="bob")),
    Scenario("no-eard", BAD_METER, "No eard on the node",
             srun(ON, "sim-load 45:300"), pool="xn"),
    Scenario("sigkill", KILLED, "SIGKILL after 30 s",
             sbatch("", f"{STEP} sim-load 90:300 &", "sleep 30",
                    "scancel --signal=KILL $SLURM_JOB_ID.0", "wait")),
    Scenario("cancelled", KILLED, "scancel after 30 s",
             sbatch("", f"{STEP} sim-load 90:300 &", "sleep 30", "scancel $SLURM_JOB_ID", "wait")),
    Scenario("steady", ALONE, "A steady program, with srun alone",
             srun(ON, "sim-load 35:300")),
    Scenario("early-peak", ALONE, "A peak before the first loop record",
             sbatch("", f"{STEP} sim-load 5:900 27:100")),
    Scenario("two-tasks-srun", ALONE, "Two tasks, with srun alone",
             srun(f"{ON} -n2", "sim-load 15:100 15:250", user="bob")),
    Scenario("one-record", ALONE, "So short that it has one loop record",
             srun(ON, "sim-load 20:500")),
    Scenario("no-record", ALONE, "Too short for any loop record",
             sbatch("", f"{STEP} sim-load 10:400")),
    Scenario("gpu-tasks", ALONE, "Two tasks that use the node's GPUs",
             sbatch("-n2 --gres=gpu:4", f"{STEP} sim-load 38:100:100"), pool="gn"),
    Scenario("gpu-overlapping-steps", ALONE, "Two steps side by side, with two GPUs each",
             sbatch("-n2 --gres=gpu:4", f"{STEP} -n1 --exact --gres=gpu:2 sim-load 42:100:250 &",
                    f"{STEP} -n1 --exact --gres=gpu:2 sim-load 26:100:100", "wait"), pool="gn"),
    Scenario("gpu-one-user", SHARING, "Two jobs of one user on one node, with two GPUs each",
             sbatch("--gres=gpu:2", f"{STEP} sim-load 36:100:250"),
             sbatch("--gres=gpu:2", f"{STEP} sim-load 36:100:100"), pool="gn"),
    Scenario("gpu-none-asked", ALONE, "No GPU asked for, on a node that has four",
             srun(ON, "sim-load 35:200"), pool="gn"),
]
# fmt: on
BY_NAME = {scenario.name: scenario for scenario in SCENARIOS}
