"""The joules that earviz gives each job from each source, beside the meter's."""

import json
import textwrap
from dataclasses import dataclass

from cluster import DATABASE, USER_ENVIRONMENT
from namespaces import SHARED
from scenarios import BY_NAME, Kind
from truth import Truth

TOLERANCE = 0.03

# The arguments and environment that leave earviz one source, with no other to fall back on.
SOURCES = {
    "timelines": ([SHARED / "timelines"], {}),
    "database": (["--db", DATABASE], {}),
    "eacct": ([], {name: USER_ENVIRONMENT[name] for name in ("PATH", "EAR_ETC")}),
    "inside-eard": ([SHARED / "recorded-by-eard"], {}),
    "both-plugins": ([SHARED / "timelines", SHARED / "recorded-by-eard"], {}),
}


@dataclass(frozen=True)
class Figure:
    """`error` is earviz's complaint where it gave no energy."""

    truth: Truth
    energy_j: float | None = None
    quality: str | None = None
    error: str | None = None

    @property
    def without_idling(self):
        """No step's records cover idle time between steps. Where that matters, either figure is right."""
        whole_j, busy_j = self.truth.energy_j, self.truth.busy_energy_j
        return busy_j < whole_j * (1 - TOLERANCE) and self.energy_j < (whole_j + busy_j) / 2

    @property
    def deviation(self):
        return self.energy_j / (self.truth.busy_energy_j if self.without_idling else self.truth.energy_j) - 1

    @property
    def accurate(self):
        return self.energy_j is not None and abs(self.deviation) <= TOLERANCE

    def __str__(self):
        if self.error:
            return "error"
        return f"{self.deviation:+6.1%}{'*' * self.without_idling} {self.quality}"


def replay(site, truth, source, *arguments, check=True):
    """Runs the installed earviz-replay on a job, as its owner."""
    source_arguments, env = SOURCES[source]
    command = SHARED / "earviz/bin/earviz-replay", *source_arguments, "-j", truth.job_id, *arguments
    return site.login.run(*command, user=truth.user, env=env, check=check)


def figure_of(site, truth, source):
    result = replay(site, truth, source, "--by", "job", "--json", "--quiet", check=False)
    if result.returncode != 0:
        return Figure(truth, error=result.stderr.strip() or f"exit status {result.returncode}")
    rows = [row for row in json.loads(result.stdout) if row["job_id"] == truth.job_id]
    if len(rows) != 1 or rows[0].get("energy_j") is None:
        return Figure(truth, error="the summary has no one energy for the job")
    return Figure(truth, rows[0]["energy_j"], rows[0]["energy_quality"])


def kind_of(truth):
    return BY_NAME[truth.scenario].kind


def comparison_table(figures):
    """Markdown for {truth: {source: figure}}. Each source's first error is given below it."""
    rows = [["job", "scenario", "nodes", "s", "meter, kJ", *SOURCES]]
    for truth, by_source in figures.items():
        job = truth.job_id, truth.scenario, kind_of(truth).value, round(truth.duration_s)
        rows.append([*map(str, job), f"{truth.energy_j / 1000:.1f}", *map(str, by_source.values())])
    alone = [by_source for truth, by_source in figures.items() if kind_of(truth) == Kind.ALONE]
    counts = [f"{sum(job[source].accurate for job in alone)} of {len(alone)}" for source in SOURCES]
    rows.append(["", f"within {TOLERANCE:.0%}", Kind.ALONE.value, "", "", *counts])

    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in rows]
    lines += ["", "* Beside the meter's figure without the idle time between steps."]
    for source in SOURCES:
        errors = [job[source].error for job in figures.values() if job[source].error]
        if errors:
            shortened = [textwrap.shorten(line, 150) for line in errors[0].splitlines()]
            lines += ["", f"The first error from {source}:", *(f"    {line}" for line in shortened)]
    return "\n".join(lines)
