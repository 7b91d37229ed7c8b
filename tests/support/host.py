"""earviz-host, which loads the built earviz.so and calls it as EARL does. All its values are synthetic."""

import json
import subprocess

from support.programs import BUILD, environment

HOST = BUILD / "tests" / "earviz-host"


def host_command(command, *operands, **options):
    """The words of a command. Options are those of `earviz-host --help`; a list repeats one."""
    words = [HOST, command, *operands]
    for name, given in options.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not False:
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return [str(word) for word in words]


def start_job(prefix="timelines/", env=None, **options):
    """Starts a synthetic job, for a test that reads while it runs. Killing the process kills every node."""
    return subprocess.Popen(
        host_command("job", **options),
        env=environment(**{"EARVIZ_PREFIX": prefix, **(env or {})}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def record_job(prefix="timelines/", env=None, **options):
    """Records a synthetic job and returns its truth: job, nodes, loops, loop_energy_j and faults.

    record_job(nodes=8, gpus=4, records=120, steps=2, plant=["throttle=3", "idle-gpu"], end="sigkill")
    """
    with start_job(prefix, env, **options) as job:
        truth, complaints = job.communicate()
    assert (job.returncode, complaints) == (0, "")
    return json.loads(truth)
