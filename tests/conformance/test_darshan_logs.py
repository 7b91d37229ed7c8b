"""Real Darshan logs against the keys that pytokio's summarize_job gives for them."""

import json

import pytest

from support.programs import reference, replay


@pytest.mark.parametrize("version", ["3.2", "3.4"])
@pytest.mark.parametrize("name", ["ior", "no-opens", "no-posix", "vpicio"])
def test_keys_equal_pytokios_apart_from_its_two_mistakes(name, version):
    expected = json.loads(reference(f"data/darshan/{name}.expected.json").read_text())
    # It counts a file system twice when one API is the biggest in both directions ...
    if expected["darshan_biggest_read_api"] == expected["darshan_biggest_write_api"]:
        expected["darshan_biggest_read_fs_bytes"] //= 2
        expected["darshan_biggest_write_fs_bytes"] //= 2
    # ... and drops the time of shared files when there are no others.
    if name == "vpicio":
        expected["darshan_io_time"] = 85.47495
    log = reference(f"data/darshan/{name}.{version}.txt.zst")
    (row,) = json.loads(replay("--darshan", log, "--json").stdout)
    sizes = [row.pop(key) for key in list(row) if key.startswith("darshan_tot_size_")]
    assert sum(sizes) == sum(expected.get(f"darshan_tot_{name}_posix", 0) for name in ("reads", "writes"))
    assert {key: value for key, value in row.items() if key.startswith("darshan_")} == pytest.approx(
        expected, rel=1e-12
    )
