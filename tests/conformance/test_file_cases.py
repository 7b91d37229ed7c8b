"""Files as people have them: the reference cases, and published files of old releases."""

import pytest
from tests.support.programs import reference, replay, summarise

CASES = reference("cases")


def energies_kj(path):
    return [step["energy_j"] / 1000 for step in summarise(path)]


@pytest.mark.parametrize(("name", "energy_kj"), [("apps.csv", 500), ("loops.csv", 10.5)])
def test_headers_from_before_4_3(name, energy_kj):
    assert energies_kj(CASES / "before-4.3" / name) == pytest.approx([energy_kj])


@pytest.mark.parametrize(
    ("name", "published_kj"),
    [("vasp-clocks", [2907, 2074, 2056, 1984, 1976, 1920]), ("vasp-policies", [2123, 2889, 2030, 2021])],
)
def test_measured_sweeps(name, published_kj):
    assert energies_kj(reference(f"data/sweeps/{name}_apps.csv")) == pytest.approx(published_kj, abs=1)


def test_sixteen_gpus_are_refused():
    assert "limit of 8 GPUs" in replay(CASES / "gpu16", "--format", "summary", status=1).stderr
