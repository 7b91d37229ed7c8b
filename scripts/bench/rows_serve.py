"""--serve: a very large job as its page asks for it, and a site with many running jobs."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import time
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from rig import JOB, BenchError, Rig, Word, drop_from_cache, warm
from table import Figure, Line, Target

FIRST_SLICE_SAMPLES, HELD_SHARE = 250_000, 0.001  # as in web/report/live/holding.js
QUICK = Target("at most", 0.3)

RUNNING_JOBS, RUNNING_NODES, HISTORY_RECORDS = 200, 2, 4320
OLD_JOBS, OLD_NODES = 2000, 50
PERIOD_S, SCRAPE_S, PAGE_S, WATCHED_S = 10, 15, 2, 60


class Server:
    def __init__(self, rig: Rig, *arguments: Word) -> None:
        command = [str(word) for word in (rig.replay, *arguments, "--serve", "--quiet")]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env={"TZ": "UTC"})
        assert self.process.stdout
        self.url = urllib.parse.urlsplit(self.process.stdout.readline().strip())
        if not self.url.port:
            raise BenchError(f"{' '.join(command)} printed no URL")

    def close(self) -> None:
        self.process.send_signal(signal.SIGINT)
        self.process.communicate()

    def get(self, path: str, query: str = "") -> bytes:
        with contextlib.closing(http.client.HTTPConnection(self.url.netloc)) as connection:
            connection.request("GET", f"/{path}?{self.url.query}&{query}")
            answer = connection.getresponse()
            if answer.status != 200:
                raise BenchError(f"/{path} was answered with {answer.status}")
            return answer.read()

    def json(self, path: str) -> Any:
        return json.loads(self.get(path))

    def cpu_s(self) -> float:
        """With that of its children that have ended."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def memory_mib(self) -> float:
        pages = int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def wall_s(work: Callable[[], object]) -> float:
    started_s = time.monotonic()
    work()
    return time.monotonic() - started_s


def fetch_slice(server: Server, job: Any, to_ms: int, metrics: list[str], more: str = "") -> None:
    """Asks for the first slice of a view that ends at `to_ms`. `job` is as the server describes it."""
    length_ms = min(FIRST_SLICE_SAMPLES / job["loop_count"], 1) * (job["to"] - job["from"])
    window = f"from={max(to_ms - int(length_ms), job['from'])}&to={to_ms}&percent=10"
    window += f"&held={int(HELD_SHARE * (job['to'] - job['from']))}"
    server.get("frame", "&".join([window, *(f"metric.{name}=1" for name in metrics), more]))


def fetch_first_charts(server: Server) -> Any:
    job = server.json("state")["description"]["job"]
    fetch_slice(server, job, job["to"], job["first_metrics"])
    return job


def large_job(rig: Rig) -> Iterator[Line]:
    """The page draws a zoom or step from the bins that it has. These are the times until new ones come."""
    shape = rig.scale.day
    directory = rig.job(shape, "sealed")
    work = f"Serving {shape}"
    drop_from_cache(directory.iterdir())
    started_s = time.monotonic()
    with contextlib.closing(Server(rig, directory, "-j", JOB)) as server:
        fetch_first_charts(server)
        cold_s = time.monotonic() - started_s
    warm((directory,))
    started_s = time.monotonic()
    with contextlib.closing(Server(rig, directory, "-j", JOB)) as server:
        job = fetch_first_charts(server)
        yield Figure(work, "first charts", time.monotonic() - started_s, "s").alone(Target("at most", 2))
        yield Figure(work, "the same, cold cache", cold_s, "s").alone()
        while not server.json("state")["description"]["job"]["totals"]:
            time.sleep(0.2)
        yield Figure(work, "summary", time.monotonic() - started_s, "s").alone()
        middle_ms = (job["from"] + job["to"]) // 2
        zoom_s = wall_s(lambda: fetch_slice(server, job, middle_ms, job["first_metrics"], "step=0"))
        yield Figure(work, "first finer bins of a zoom or step", zoom_s, "s").alone(QUICK)
        metric_s = wall_s(lambda: fetch_slice(server, job, job["to"], ["pck_power"], "only_metrics=1"))
        yield Figure(work, "first bins of another metric", metric_s, "s").alone(QUICK)


def start_site(rig: Rig, directory: Path, part: int, jobs: contextlib.ExitStack) -> None:
    """Writes old jobs, and starts jobs that have run for 12 hours. `part` divides their numbers."""
    sealed: list[Word] = [rig.host, "job", "--plain", "--sealed", f"{directory}/"]
    for job in range(1, OLD_JOBS // part + 1):
        rig.run(*sealed, "--job", job, "--nodes", OLD_NODES, "--records", 2)
    for number in range(RUNNING_JOBS // part):
        shape: list[Word] = ["--job", OLD_JOBS + 1 + number, "--nodes", RUNNING_NODES, "--gpus", 4]
        shape += ["--first-node", f"node{RUNNING_NODES * number:04}"]
        start = int(time.time()) - PERIOD_S * HISTORY_RECORDS
        rig.run(*sealed, *shape, "--records", HISTORY_RECORDS, "--start", start)
        command = [rig.host, "job", *shape, "--step", 1, "--pace", PERIOD_S / part, "--records", 10000]
        job_process = subprocess.Popen(
            [str(word) for word in command], env={"EARVIZ_PREFIX": f"{directory}/"}, stdout=subprocess.DEVNULL
        )
        jobs.enter_context(job_process)
        jobs.callback(job_process.kill)


def watch_site(server: Server, directory: Path, seconds: float) -> float:
    """Scrapes, keeps the list open and the directory changing. Returns the server's share of a core."""
    started_s, cpu_s = time.monotonic(), server.cpu_s()
    for tick in range(max(1, int(seconds / PAGE_S))):
        (directory / "changed").touch()
        (directory / "changed").unlink()
        server.get("jobs")
        if tick * PAGE_S % SCRAPE_S < PAGE_S:
            server.get("metrics")
        time.sleep(min(PAGE_S, seconds))
    return (server.cpu_s() - cpu_s) / (time.monotonic() - started_s)


def wait_for_list(server: Server, running: int) -> None:
    deadline_s = time.monotonic() + 10 * WATCHED_S
    while (
        sum(job["state"] == "running" and "energy_j" in job for job in server.json("jobs")["jobs"]) < running
    ):
        if time.monotonic() > deadline_s:
            raise BenchError("the list did not get all running jobs")
        time.sleep(0.2)


def site(rig: Rig) -> Iterator[Line]:
    part = 1 if rig.scale.most_runs > 1 else 100
    directory = rig.directory / "site"
    running = RUNNING_JOBS // part
    work = f"Serving {running} running jobs among {OLD_JOBS // part * OLD_NODES} files"
    with contextlib.ExitStack() as stack:
        start_site(rig, directory, part, stack)
        time.sleep(PERIOD_S / part)
        started_s = time.monotonic()
        server = stack.enter_context(contextlib.closing(Server(rig, directory)))
        wait_for_list(server, running)
        yield Figure(work, "whole list", time.monotonic() - started_s, "s").alone()
        # The first time uses up the CPU time that the server may spend at its start.
        watch_site(server, directory, 2 * WATCHED_S / part)
        before_mib = server.memory_mib()
        share = max(watch_site(server, directory, WATCHED_S / part), 0.001)
        yield Figure(work, "CPU", 100 * share, "% of a core").alone(Target("at most", 10))
        yield Figure(work, "memory", server.memory_mib(), "MiB").alone(beside=("a minute before", before_mib))


ROWS: dict[str, Callable[[Rig], Iterator[Line]]] = {"serve": large_job, "site": site}
