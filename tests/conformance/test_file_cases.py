"""Files as people have them: the reference cases, and published files of old releases."""

import pytest
from tests.support.picture import pdf_text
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


@pytest.mark.parametrize(
    ("config", "metric", "shown"),
    [("site.json", "dc_power", "500 W"), ("totals.json", "tot_gpu_power", "300 W")],
)
def test_older_configurations(config, metric, shown):
    case = CASES / "old-config"
    replay(case / "loops.csv", "-c", case / config, "--format", "runtime", "-m", metric, "-o", "x.pdf")
    assert shown in pdf_text(f"runtime_{metric}-x.pdf")


@pytest.mark.parametrize(("name", "hops"), [("topo.txt", 4), ("topology.yaml", 4), ("block.conf", None)])
def test_topologies(name, hops, tmp_path):
    case = CASES / "topology"
    loops = (case / "loops.csv").read_text()
    (tmp_path / "in.csv").write_text(loops if name == "topo.txt" else loops.replace("cn0", "n"))
    (row,) = summarise("in.csv", "--topology", case / name)
    assert (row["topology_switches"], row.get("topology_diameter_hops")) == (2, hops)
    assert "warning" not in replay("in.csv", "--format", "summary", "--topology", case / name).stderr


def test_darshan_log_with_two_mounts():
    text = replay("--format", "summary", "--darshan", CASES / "darshan-two-mounts/log.txt").stdout
    assert "read 600 MB from /scratch (1.00 GB in all)" in text
