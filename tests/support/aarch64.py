"""The programs built for this machine and for Arm. `make test-aarch64` builds the latter."""

import subprocess

from support.host import host_command
from support.programs import BUILD, environment, require_peer

PROCESSORS = ("native", "arm")


def build_of(processor):
    if processor == "native":
        return BUILD
    return require_peer("EARVIZ_AARCH64", "the Arm programs' directory, as `make test-aarch64` does")


def record_on(processor, directory=None, **options):
    """Records a synthetic job with that processor's host and plug-in, and returns the directory."""
    directory = directory or processor
    _, *words = host_command("job", **options)
    result = subprocess.run(
        [build_of(processor) / "tests/earviz-host", *words],
        env=environment(EARVIZ_PREFIX=f"{directory}/"),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return directory
