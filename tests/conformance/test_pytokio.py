"""The fs_ and fshealth_ keys against pytokio's summarize_job, on pytokio's own sample files."""

import json
import math
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support.programs import environment, require_peer, summarise

OURS_ALONE = {"fs_name", "fs_targets", "fs_coverage", "fshealth_ost_degraded_count"}


@pytest.fixture
def inputs():
    return (
        require_peer("EARVIZ_PYTOKIO", "a copy of NERSC/pytokio; it needs h5py and pandas") / "tests/inputs"
    )


def run_pytokio(inputs, code, *arguments, series="none"):
    configuration = {
        "hdf5_files": {"fs": str(series)},
        "fsname_to_backend_name": {name: name for name in ("snx11025", "snx11035", "snx11036", "snx11168")},
        "lfsstatus_fullness_providers": ["nersc_lfsstate"],
        "lfsstatus_fullness_files": "none",
        "lfsstatus_map_files": "none",
    }
    Path("site.json").write_text(json.dumps(configuration))
    env = environment(PYTHONPATH=inputs.parents[1], PYTOKIO_CONFIG="site.json", PYTHONDONTWRITEBYTECODE=1)
    result = subprocess.run([sys.executable, "-c", code, *arguments], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def window(start, end):
    dates = [f"{datetime.fromtimestamp(second, UTC):%Y-%m-%d %H:%M:%S}" for second in (start, end)]
    return ["--start-time", dates[0], "--end-time", dates[1]]


def summarize_job(inputs, *arguments, **keywords):
    code = "from tokio.cli.summarize_job import main; main()"
    (row,) = run_pytokio(inputs, code, "--json", *arguments, **keywords)
    return row


def comparable(row, prefix):
    return {
        key: value
        for key, value in row.items()
        if key.startswith(prefix)
        and key not in OURS_ALONE
        and not (type(value) is float and math.isnan(value))
    }


@pytest.mark.parametrize("name", ["snx11025_2018-01-28.hdf5", "snx11025_2018-01-28.h5lmt"])
@pytest.mark.parametrize(("start", "end"), [(0, 300), (33, 171)])
def test_load(inputs, name, start, end):
    times = window(1_517_126_400 + start, 1_517_126_400 + end)
    theirs = summarize_job(inputs, *times, "--file-system", "fs", series=inputs / name)
    (ours,) = summarise(*times, "--fs-series", inputs / name)
    assert len(comparable(theirs, "fs_")) == 71
    assert comparable(ours, "fs_") == pytest.approx(comparable(theirs, "fs_"), rel=1e-11)


def test_a_series_of_rates_alone(inputs):
    """summarize_job stops at the first dataset that a file lacks, so this calls the function behind it."""
    code = """if True:
        import json, sys
        from tokio.cli.summarize_job import summarize_byterate_df
        from tokio.connectors.hdf5 import Hdf5
        file = Hdf5(sys.argv[1], "r")
        keys = {}
        for name, word in (("readrates", "read"), ("writerates", "written")):
            frame = file.to_dataframe("datatargets/" + name)
            # Two times have no value at all, which pytokio would count as 0 B/s.
            keys |= summarize_byterate_df(frame.dropna(how="all"), word, timestep=10)
            keys["frac_zero_" + word] = summarize_byterate_df(frame, word)["frac_zero_" + word]
        print(json.dumps({"fs_" + key: value for key, value in keys.items()}))"""
    theirs = run_pytokio(inputs, code, inputs / "sample_tokiots.hdf5")
    (ours,) = summarise(*window(1_513_152_000, 1_513_155_600), "--fs-series", inputs / "sample_tokiots.hdf5")
    assert comparable(ours, "fs_") == pytest.approx(theirs, rel=1e-11)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("snx11025", 1_489_990_000),
        ("snx11035", 1_490_000_867),
        ("snx11036", 1_490_040_000),
        ("snx11168", 1_490_070_000),
    ],
)
def test_health(inputs, name, start):
    arguments = [*window(start, start + 60), "--file-system", name]
    arguments += [f"--ost-{kind}={inputs}/sample_ost-{kind}.txt.gz" for kind in ("fullness", "map")]
    theirs = comparable(summarize_job(inputs, *arguments, "--ost"), "fshealth_")
    ours = comparable(summarise(*arguments)[0], "fshealth_")
    # pytokio gives the reading's own time plus one.
    assert theirs.pop("fshealth_ost_next_timestamp") < ours.pop("fshealth_ost_next_timestamp")
    assert len(theirs) == 20
    # summarize_job gives the map's age for both readings; the function behind it has the right one.
    code = """if True:
        import datetime, sys
        from tokio.tools.lfsstatus import get_fullness_lfsstate
        name, start, path = sys.argv[1:]
        found = get_fullness_lfsstate(name, datetime.datetime.fromtimestamp(int(start)), path)
        print(int(start) - found["ost_actual_timestamp"])"""
    fullness = inputs / "sample_ost-fullness.txt.gz"
    theirs["fshealth_ost_fullness_lead_secs"] = run_pytokio(inputs, code, name, str(start), fullness)
    # pytokio rounds the mean down to whole KiB before it takes the percentage.
    assert ours == {key: pytest.approx(x, rel=1e-9) if type(x) is float else x for key, x in theirs.items()}
