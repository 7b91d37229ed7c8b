"""--format compare on sweeps that EAR measured. The energies are each node's time times its power, added."""

import json

import pytest

from support.programs import reference, replay


def compare(name):
    result = json.loads(
        replay(reference(f"data/sweeps/{name}_apps.csv"), "--format", "compare", "--json").stdout
    )
    return {setting["label"]: setting for setting in result["settings"]}, result


def test_vasp_uses_least_at_the_lowest_clock_and_turbo_is_a_bound():
    settings, result = compare("vasp-clocks")
    assert list(settings) == ["2.2 GHz", "2.3 GHz", "2.4 GHz", "2.5 GHz", "2.6 GHz", "turbo"]
    energies = [setting["energy_j"] / 1000 for setting in settings.values()]
    assert energies == pytest.approx([1920, 1976, 1984, 2056, 2074, 2907], abs=1)
    assert (result["best"]["energy"], result["best"]["within_slowdown"]) == (0, 2)
    assert (settings["turbo"]["energy_quality"], settings["turbo"]["ranked"]) == ("lower-bound", False)


def test_vasp_uses_least_under_min_time():
    settings, result = compare("vasp-policies")
    assert list(settings)[result["best"]["energy"]] == "min_time 0.7, 2.4 GHz"


def test_the_steps_of_nas_lu_are_repeats():
    (setting,) = compare("nas-lu")[0].values()
    assert [run["step_id"] for run in setting["runs"]] == [0, 1, 2]
