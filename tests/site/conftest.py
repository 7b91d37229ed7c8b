"""One run of the site serves all of these tests. docs/site-test.md describes it."""

import sys
from fnmatch import fnmatch
from pathlib import Path

import pytest

# `site` is the name of a standard module, so this folder cannot be imported as a package.
sys.path.append(str(Path(__file__).parent))

from figures import SOURCES, comparison_table, figure_of
from results import restored_login, run_site, scenarios_of
from scenarios import SCENARIOS
from truth import MeterLog

TABLE = pytest.StashKey()


def pytest_addoption(parser):
    parser.addoption("--site-run", type=Path, help="the directory that keeps the run's results")
    parser.addoption("--judge-only", action="store_true", help="judge the run that --site-run holds")
    parser.addoption("--scenarios", help="patterns of the names of the scenarios to run")


def pytest_terminal_summary(terminalreporter, config):
    if TABLE in config.stash:
        terminalreporter.section("earviz beside the meter")
        terminalreporter.write_line(config.stash[TABLE])


@pytest.fixture(scope="session")
def run(request, tmp_path_factory):
    """The directory of the run's results."""
    option = request.config.getoption
    directory = (option("--site-run", None) or tmp_path_factory.mktemp("site") / "run").resolve()
    if not option("--judge-only", False):
        patterns = (option("--scenarios", None) or "*").split()
        chosen = [s for s in SCENARIOS if any(fnmatch(s.name, pattern) for pattern in patterns)]
        if not chosen and any(fnmatch("kit", pattern) for pattern in patterns):
            pytest.skip("only the site kit was chosen")
        assert chosen, f"no scenario is called {' or '.join(patterns)}"
        run_site(chosen, directory)
    return directory


@pytest.fixture(scope="session")
def site(run):
    with restored_login(run) as restored:
        yield restored


@pytest.fixture(scope="session")
def truths(run, site):
    return MeterLog(run / "meter.tsv").truths()


@pytest.fixture(scope="session")
def jobs_of(run, truths):
    """Gives the jobs of a scenario, or skips the test if it was not run."""

    def jobs(name):
        if reason := scenarios_of(run).get(name, "the scenario was not chosen"):
            pytest.skip(reason)
        return [truth for truth in truths if truth.scenario == name]

    return jobs


@pytest.fixture(scope="session")
def figures(request, site, truths):
    """{truth: {source: figure}}, which is also printed at the end."""
    found = {truth: {source: figure_of(site, truth, source) for source in SOURCES} for truth in truths}
    request.config.stash[TABLE] = comparison_table(found)
    return found
