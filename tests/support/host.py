"""earviz-host, which loads the built earviz.so and calls it as EARL does. All its values are synthetic."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from support.programs import BUILD, environment, export

HOST = BUILD / "tests" / "earviz-host"
SEED = int(os.environ.get("EARVIZ_SEED", "1"))
EFFORT = int(os.environ.get("EARVIZ_EFFORT", "1"))

# EAR's releases and build options give these layouts.
LAYOUTS = [
    f"{release}-{gpus}{workflows}"
    for release in ("v4.3", "v5.0", "v5.1", "v5.2", "v6", "v7")
    for gpus in ("gpu", "nogpu")
    for workflows in ("", "-nowf")[: 2 if release >= "v5.2" else 1]
]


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


class Earl:
    """A process that makes the calls it is told to: each command of tests/host/script.c is a method.

    It runs job 1001, step 0, as application 100 on cn01. It fails if a call allocates after init, or changes
    errno, the signal mask or the floating-point state. After the `with`, `stderr` holds what was said.
    `program` is the name to run under: as "eard" it stands in for the node daemon.
    """

    def __init__(
        self,
        prefix="timelines/",
        env=None,
        status=0,
        wrapper=(),
        stderr=subprocess.PIPE,
        program=None,
        **options,
    ):
        command = host_command("script", **options)
        if program:
            command[0] = str(Path(tempfile.mkdtemp(dir="."), program).absolute())
            os.symlink(HOST, command[0])
        self.status = status
        self.stderr = None
        self.process = subprocess.Popen(
            [*wrapper, *command],
            env=environment(**{"EARVIZ_PREFIX": prefix, **(env or {})}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )

    def send(self, command, *words, **values):
        """Gives a command without waiting for its answer."""
        line = [command, *words, *(f"{name}={value}" for name, value in values.items())]
        print(*line, sep="\t", file=self.process.stdin, flush=True)

    def answer(self):
        """The numbers that the oldest unanswered command printed."""
        *numbers, last = self.process.stdout.readline().split() or [None]
        assert last == "ok", (self.process.wait(), self.process.communicate())
        return [int(number) for number in numbers]

    def __getattr__(self, command):
        def call(*words, **values):
            self.send(command, *words, **values)
            return self.answer()

        return call

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.process.kill()
            self.process.wait()
            return
        stdout, self.stderr = self.process.communicate(timeout=120)
        assert (self.process.returncode, stdout) == (self.status, ""), self.stderr


def numbers_by_app(*arguments):
    """The numbers of each application's numbered loops in time order, once their values are checked."""
    numbers = {}
    for row in export(*(arguments or ["timelines", "--strict"]))["loops"]:
        number = int(row["LOOPID"])
        assert float(row["DC_NODE_POWER_W"]) == 100 + number / 8
        assert int(row["TIMESTAMP"]) == 1_767_225_600 + number
        numbers.setdefault(int(row["APPID"]), []).append(number)
    return numbers
