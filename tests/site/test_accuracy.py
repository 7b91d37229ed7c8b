"""earviz's joules are the meter's, or are not called measured."""

import pytest
from figures import SOURCES, TOLERANCE, kind_of
from scenarios import Kind


def figures_of(figures, source, chosen, least=1):
    """(scenario, figure) for the chosen jobs. A source that gives none of them a figure fails."""
    found = [(truth.scenario, job[source]) for truth, job in figures.items() if chosen(truth)]
    if len(found) < least:
        pytest.skip(f"the scenarios that ran had only {len(found)} such jobs")
    if all(figure.error for _, figure in found):
        pytest.fail(f"no job has a figure from {source}", pytrace=False)
    return found


def allow(most, wrong):
    if len(wrong) > most:
        pytest.fail("\n".join(f"{scenario}: {figure}" for scenario, figure in wrong), pytrace=False)


UNSEEN = pytest.mark.xfail(reason="EARL sees neither a step without it nor a program's first seconds")


@pytest.mark.parametrize(
    "source", [pytest.param("timelines", marks=UNSEEN), "database", "eacct", "both-plugins"]
)
def test_19_of_20_jobs_that_had_their_nodes_alone_are_within_3_percent(figures, source):
    jobs = figures_of(figures, source, lambda truth: kind_of(truth) == Kind.ALONE, least=20)
    allow(len(jobs) // 20, [(name, figure) for name, figure in jobs if not figure.accurate])


@pytest.mark.parametrize("source", SOURCES)
def test_a_finished_job_alone_is_within_3_percent_or_is_not_called_measured(figures, source):
    jobs = figures_of(figures, source, lambda truth: truth.alone and kind_of(truth) != Kind.KILLED)
    wrong = [(name, figure) for name, figure in jobs if figure.quality == "measured" and not figure.accurate]
    if source == "inside-eard":
        # The daemon also counts the second in which Slurm launches a job. The meter's figure does not.
        wrong = [(name, f) for name, f in wrong if not 0 < f.deviation < TOLERANCE + 1 / f.truth.duration_s]
    allow(0, wrong)


# eacct shows a user neither the neighbours nor the columns that give the sharing away.
@pytest.mark.parametrize("source", [source for source in SOURCES if source != "eacct"])
def test_no_job_on_a_shared_node_is_called_measured(figures, source):
    jobs = figures_of(figures, source, lambda truth: not truth.alone)
    allow(0, [(name, figure) for name, figure in jobs if figure.quality == "measured"])
