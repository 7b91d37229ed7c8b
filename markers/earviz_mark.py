"""Marks regions of a program for earviz. It needs Python 3.6 and nothing else, and may be copied.

    from earviz_mark import region

    with region("forward"):
        ...

Marks go beside the job's timelines, and nowhere if no prefix is set. A mark that cannot be written
is dropped. `earviz-replay -j JOB --format summary --by region` gives each region's energy.
"""

import contextlib
import os
import pwd
import re
import time

__all__ = ["begin", "end", "region"]

_MOST_LABEL_BYTES = 200

# A relative prefix counts from where the program started.
try:
    _START_DIRECTORY = os.getcwd()
except OSError:
    _START_DIRECTORY = ""


def _setting(name: str) -> str:
    values = (os.environ.get(scheduler + name) for scheduler in ("", "SCHED_", "SLURM_", "OAR_", "PBS_"))
    return next(filter(None, values), "")


def _user() -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return os.environ["USER"]


def _prefix() -> str:
    return (
        _setting("EARVIZ_PREFIX")
        or _setting("EAR_USER_DB_PATHNAME")
        or re.sub(
            "%[uYm%]",
            lambda field: _user() if field.group() == "%u" else time.strftime(field.group()),
            _setting("EARVIZ_SITE_PREFIX"),
        )
    )


def _leading_digits(*names: str) -> str:
    value = next(filter(None, map(os.environ.get, names)), "")
    return re.split("[^0-9]", value)[0]


def _append(path: str, line: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, flags, 0o644)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o775, exist_ok=True)
        descriptor = os.open(path, flags, 0o644)
    try:
        os.write(descriptor, line)
    finally:
        os.close(descriptor)


def _mark(kind: str, label: object) -> None:
    with contextlib.suppress(Exception):
        now = time.time()
        prefix = _prefix()
        if not prefix:
            return
        prefix = os.path.join(_START_DIRECTORY, prefix)
        if prefix.endswith("/") or os.path.isdir(prefix):
            prefix = os.path.join(prefix, "earviz")
        node = os.uname().nodename.partition(".")[0]
        job = _leading_digits("SLURM_JOB_ID", "PBS_JOBID", "OAR_JOB_ID") or "0"
        start = f"{now:.3f},{kind},{_leading_digits('SLURM_STEP_ID')},{os.getpid()},"
        text = re.sub("[\r\n\0]", " ", str(label)).encode("utf-8", "replace")[:_MOST_LABEL_BYTES]
        _append(f"{prefix}_{node}_{job}.marks", start.encode() + text + b"\n")


def begin(label: object) -> None:
    """Begins a region."""
    _mark("begin", label)


def end(label: object = "") -> None:
    """Ends a region; without a label, the one that this process began last."""
    _mark("end", label)


class region(contextlib.ContextDecorator):
    """A region for a `with` statement, or as a decorator. An exception ends it too."""

    def __init__(self, label: object) -> None:
        self.label = label

    def __enter__(self) -> None:
        begin(self.label)

    def __exit__(self, *exception: object) -> None:
        end(self.label)
