"""Submits the scenarios as their users, each as soon as nodes are free for it."""

import shlex
import time
from dataclasses import dataclass

from cluster import USER_ENVIRONMENT, with_module
from scenarios import RECORDING

LONGEST_RUN_S = 900
# Starting one scenario at a time keeps the machine's few CPUs from delaying the jobs' first seconds.
PACE_S = 0.5


@dataclass
class Running:
    nodes: list
    submitters: list


def why_skipped(site, scenario):
    if not any(node.pool == scenario.pool for node in site.nodes):
        return "for the GPU scenarios, set EARVIZ_EAR_GPU to an EAR whose eard loads the stand-in NVML"
    if scenario.mpi and not site.has_mpi:
        return "the MPI scenarios need Open MPI's mpicc, and EAR's libear.ompi.so"
    return None


def submit(site, scenario, number, nodes):
    job = scenario.jobs[number]
    name = f"{scenario.name}-{number}"
    place = ["--nodes", str(len(nodes)), "--nodelist", ",".join(node.name for node in nodes)]
    command = f"{job.submit} --job-name={scenario.name} {shlex.join(place)} {job.options}"
    if job.submit == "sbatch":
        script = with_module("\n".join([RECORDING, *job.commands]))
        site.login.run("tee", f"{name}.sh", user=job.user, input=script)
        commands = f"{command} {name}.sh"
    else:
        commands = with_module(f"{RECORDING}\n{command} {job.commands[0]}")
    # erun replaces the job's name, so the meter learns the scenario from a variable.
    env = USER_ENVIRONMENT | {"SITE_SCENARIO": scenario.name}
    return site.login.start(site.log(name), "bash", "-c", commands, user=job.user, env=env)


def run_scenarios(site, scenarios):
    waiting, running, free = list(scenarios), {}, list(site.nodes)
    deadline = time.monotonic() + LONGEST_RUN_S
    while waiting or running:
        assert time.monotonic() < deadline, f"these scenarios do not end: {', '.join(running)}"
        submitted = [name for name, run in running.items() if None not in [s.poll() for s in run.submitters]]
        queued = site.slurm("squeue", "--noheader", "--format=%j").split()
        for name in set(submitted) - set(queued):
            free += running.pop(name).nodes
        for scenario in waiting:
            fitting = [node for node in free if node.pool == scenario.pool]
            if len(fitting) >= scenario.nodes:
                nodes = fitting[: scenario.nodes]
                free = [node for node in free if node not in nodes]
                submitters = [submit(site, scenario, number, nodes) for number in range(len(scenario.jobs))]
                running[scenario.name] = Running(nodes, submitters)
                waiting.remove(scenario)
                break
        time.sleep(PACE_S)
