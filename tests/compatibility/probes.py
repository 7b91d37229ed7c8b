"""The probes. Each runs in an empty directory, and yields a line for every name that the build has.

As a program, this adds the lines of the build in EARVIZ_BUILD to released/. It removes none.
"""

import contextlib
import tempfile
from pathlib import Path

from compatibility import probe_command, probe_environment, probe_outputs

PROBES = [
    probe_command.programs,
    probe_command.options,
    probe_command.formats,
    probe_command.metrics,
    probe_environment.replay_variables,
    probe_environment.plugin_variables,
    probe_environment.plugin_functions,
    probe_outputs.summary_keys,
    probe_outputs.fleet_keys,
    probe_outputs.findings,
    probe_outputs.paraver_ids,
    probe_outputs.routes,
    probe_outputs.prometheus_metrics,
]


def released_file(probe):
    return Path(__file__).resolve().parent / "released" / f"{probe.__name__}.txt"


def released_lines(probe):
    return {line for line in released_file(probe).read_text().splitlines() if not line.startswith("#")}


def add_release():
    for probe in PROBES:
        released_file(probe).touch()
        with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
            lines = released_lines(probe) | set(probe())
        released_file(probe).write_text("\n".join([f"# {probe.__doc__}", *sorted(lines), ""]))


if __name__ == "__main__":
    add_release()
