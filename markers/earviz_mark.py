"""Marks regions of a program for earviz. It needs Python 3.6 and nothing else, and may be copied.

    from earviz_mark import region

    with region("forward"):
        ...

Marks go beside the job's timelines, and nowhere if no prefix is set. A mark that cannot be written
is dropped. `earviz-replay -j JOB --format summary --by region` gives each region's energy.
"""

import contextlib
import functools
import inspect
import os
import pwd
import re
import stat
import time
from typing import Any, Callable, Generator  # noqa: UP035 (for Python 3.6)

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
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return os.environ.get("USER") or str(os.geteuid())


def _expand(pattern: str) -> str:
    now = time.gmtime()
    return re.sub(
        "%[uYm%]", lambda field: _user() if field[0] == "%u" else time.strftime(field[0], now), pattern
    )


def _is_trusted(status: os.stat_result) -> bool:
    return status.st_uid in (0, os.geteuid())


def _private_mode(directory: str) -> int:
    status = os.stat(directory)
    return 0o750 if _is_trusted(status) and status.st_mode & stat.S_ISGID else 0o700


def _enter_site(pattern: str, path: str) -> int:
    """Makes and checks a file's directories, and returns its mode. Those above the user's are shared."""
    own_from = len(_expand(pattern.partition("%u")[0])) if "%u" in pattern else len(path)
    above = "/"
    for slash in list(re.finditer("/", path))[1:]:
        directory, own = path[: slash.start()], slash.start() > own_from
        if not os.path.lexists(directory):
            with contextlib.suppress(FileExistsError):
                os.mkdir(directory, _private_mode(above) if own else 0o1777)
                if not own:
                    os.chmod(directory, 0o1777)
        checked = [os.lstat(directory), os.stat(above)] if os.path.islink(directory) else []
        if not all(map(_is_trusted, checked + ([os.stat(directory)] if own else []))):
            raise PermissionError(directory)
        above = directory
    if os.path.lexists(path) and not _is_trusted(os.lstat(path)):
        raise PermissionError(path)
    return _private_mode(above) & 0o666


def _leading_digits(*names: str) -> str:
    value = next(filter(None, map(os.environ.get, names)), "")
    return re.split("[^0-9]", value)[0]


def _append(path: str, mode: int, line: bytes) -> None:
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, flags, mode)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), 0o775, exist_ok=True)
        descriptor = os.open(path, flags, mode)
    try:
        os.write(descriptor, line)
    finally:
        os.close(descriptor)


def _mark(kind: str, label: object) -> None:
    with contextlib.suppress(Exception):
        now = time.time()
        own = _setting("EARVIZ_PREFIX") or _setting("EAR_USER_DB_PATHNAME")
        pattern = _setting("EARVIZ_SITE_PREFIX") if _setting("EARVIZ_OPT_OUT") in ("", "0") else ""
        if not own and not pattern.startswith("/"):
            return
        prefix = os.path.join(_START_DIRECTORY, own) if own else _expand(pattern)
        if prefix.endswith("/") or os.path.isdir(prefix):
            prefix = os.path.join(prefix, "earviz")
        node = os.uname().nodename.partition(".")[0]
        job = _leading_digits("SLURM_JOB_ID", "PBS_JOBID", "OAR_JOB_ID") or "0"
        start = f"{now:.3f},{kind},{_leading_digits('SLURM_STEP_ID')},{os.getpid()},"
        text = re.sub("[\r\n\0]", " ", str(label)).encode("utf-8", "replace")[:_MOST_LABEL_BYTES]
        path = f"{prefix}_{node}_{job}.marks"
        _append(path, 0o644 if own else _enter_site(pattern, path), start.encode() + text + b"\n")


def begin(label: object) -> None:
    """Begins a region."""
    _mark("begin", label)


def end(label: object = "") -> None:
    """Ends a region; without a label, the one that this process began last."""
    _mark("end", label)


class _Region:
    def __init__(self, label: object) -> None:
        self.label = label

    def __enter__(self) -> None:
        begin(self.label)

    def __exit__(self, *exception: object) -> None:
        end(self.label)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # A call of a coroutine or a generator returns before its work has begun.
        async def awaited(*arguments: object, **keywords: object) -> object:
            with self:
                return await function(*arguments, **keywords)

        def iterated(*arguments: object, **keywords: object) -> Generator[object, object, object]:
            with self:
                return (yield from function(*arguments, **keywords))

        def called(*arguments: object, **keywords: object) -> object:
            with self:
                return function(*arguments, **keywords)

        if inspect.iscoroutinefunction(function):
            return functools.wraps(function)(awaited)
        return functools.wraps(function)(iterated if inspect.isgeneratorfunction(function) else called)


def region(label: object) -> Any:
    """For `with`, or to decorate a function; a bare `@region` takes its name. An exception ends it too."""
    return _Region(label.__name__)(label) if inspect.isfunction(label) else _Region(label)
