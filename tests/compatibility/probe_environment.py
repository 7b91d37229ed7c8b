"""Probes of the environment variables, each by its effect, and of what EARL sees of the plug-in."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

from compatibility import jobs
from support import eacct, evz
from support.host import host_command, record_job
from support.programs import PLUGIN, REPLAY, environment, replay, require_program

# Variables whose values the plug-in stores in a timeline.
CONTEXT_VARIABLES = [
    *("SLURM_CLUSTER_NAME", "SLURM_JOB_NAME", "PBS_JOBNAME", "OAR_JOB_NAME", "SLURM_JOB_USER", "USER"),
    *("LOGNAME", "SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID", "OAR_ARRAY_ID", "SLURM_ARRAY_TASK_ID"),
    *("PBS_ARRAY_INDEX", "OAR_ARRAY_INDEX", "SLURM_RESTART_COUNT"),
]


def spellings(*names):
    """A scheduler may put its prefix before a variable's name."""
    return [prefix + name for name in names for prefix in ("", "SCHED_", "SLURM_", "OAR_", "PBS_")]


def on_terminal(*arguments, until=rb"(?!)", **env):
    """What earviz-replay prints on a terminal, up to its end or a pattern."""
    ours, theirs = pty.openpty()
    printed = b""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([REPLAY, *arguments], env=environment(**env), **streams) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # as Linux reports the end
            while not re.search(until, printed) and (more := os.read(ours, 65536)):
                printed += more
        process.kill()
    os.close(ours)
    return printed


def terminal_variables():
    summary = ("timelines", "--format", "summary")
    assert b"\x1b[" in on_terminal(*summary, TERM="xterm")
    if b"\x1b[" not in on_terminal(*summary, TERM="xterm", NO_COLOR=1):
        yield "NO_COLOR"
    if b"\x1b[" not in on_terminal(*summary, TERM="dumb"):
        yield "TERM"
    # 8;5; begins one of 256 colours, and 8;2; a true colour.
    if b"8;2;" in on_terminal("timelines", "--watch", until=rb"8;[25];", TERM="xterm", COLORTERM="truecolor"):
        yield "COLORTERM"


def replay_variables():
    """The variables that earviz-replay heeds."""

    def finds(job, env):
        return replay("-j", job, "--json", env=env, status=None).returncode == 0

    record_job(nodes=2, records=40)
    database = jobs.in_database()
    Path("etc/ear").mkdir(parents=True)
    Path("etc/ear/ear.conf").write_text(f"DBIp={database.host}\nDBDatabase={database.name}\nDBUser=ear\n")
    assert not finds(1001, {}) and not finds(7, {})
    for names, job, value in [
        (spellings("EARVIZ_PREFIX", "EAR_USER_DB_PATHNAME"), 1001, "timelines/"),
        (spellings("EARVIZ_DB"), 7, database.conninfo),
        (spellings("EAR_ETC"), 7, Path("etc").resolve()),
    ]:
        yield from (name for name in names if finds(job, {name: value}))
    unset = replay("--doctor", status=None).stdout
    assert replay("--doctor", env={"UNRELATED": "earviz.so"}, status=None).stdout == unset
    for name in spellings("EAR_REPORT_ADD", "EAR_INSTALL_PATH", "EARVIZ_LAYOUT"):
        if replay("--doctor", env={name: "earviz.so"}, status=None).stdout != unset:
            yield f"{name} --doctor"
    env = eacct.stand_in({})
    replay("-j", 7, "--json", env=env, status=1)
    if any(word.startswith(str(env["TMPDIR"])) for call in eacct.calls() for word in call):
        yield "TMPDIR"
    yield from terminal_variables()


def record(**env):
    """What the plug-in says while it records a short job."""
    command = host_command("job", nodes=1, records=2)
    return subprocess.run(command, env=environment(**env), capture_output=True, text=True).stderr


def plugin_variables():
    """The variables that earviz.so heeds, with the values of EARVIZ_LAYOUT and the keys that it stores."""
    for name in spellings("EARVIZ_PREFIX", "EAR_USER_DB_PATHNAME"):
        record(**{name: f"{name}/"})
        if list(Path(name).glob("*.evz")):
            yield name
    for name in spellings("EARVIZ_LAYOUT"):
        if "no-such-layout" in (said := record(EARVIZ_PREFIX="refused/", **{name: "no-such-layout"})):
            yield name
            yield from (f"EARVIZ_LAYOUT={layout}" for layout in re.findall(r"\bv\d[\w.]*-[\w-]+", said))
    for name in CONTEXT_VARIABLES:
        record(EARVIZ_PREFIX=f"{name}/", **{name: 4711})
        (timeline,) = Path(name).glob("*.evz")
        for block in evz.decode(timeline.read_bytes()):
            for _, values in block.records if block.kind == evz.CONTEXT else []:
                yield from (f"{name} {key}" for key, value in values.items() if "4711" in str(value))


def plugin_functions():
    """The functions that earviz.so exports."""
    command = [require_program("nm"), "--dynamic", "--defined-only", "--format=just-symbols", PLUGIN]
    return subprocess.check_output(command, text=True).split()
