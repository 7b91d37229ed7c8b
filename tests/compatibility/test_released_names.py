"""What a release has published keeps working: names may be added, and none may go or change its meaning."""

import pytest

from compatibility.probes import PROBES, released_file, released_lines


@pytest.mark.parametrize("probe", PROBES, ids=lambda probe: probe.__name__)
def test_every_released_name_still_works(probe):
    released = released_lines(probe)
    assert released
    lost = sorted(released - set(probe()))
    assert not lost, "\n".join([f"the build lacks these lines of {released_file(probe)}:", *lost])
