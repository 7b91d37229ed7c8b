"""Pictures of measured jobs show the values that are in their files."""

import subprocess
from collections import defaultdict

from pytest import approx

from support.picture import Heatmap, pdf_text
from support.programs import read_rows, reference, replay, require_program

PUBLIC = reference("ear/csv/public")


def test_job_69478_has_the_powers_that_ear_job_visualizer_shows():
    replay(PUBLIC, "--format", "runtime", "-m", "dc_power")
    powers = [float(row["DC_NODE_POWER_W"]) for row in read_rows(PUBLIC / "69478_loops.csv")]
    picture = Heatmap("runtime_dc_power.png")
    seen = [picture.read(second / 260, 0, min(powers), max(powers)) for second in (1, 13, 50, 61, 256, 259)]
    assert seen == [*(approx(power, abs=10) for power in (943.5, 943.5, 2023.6, 2023.6)), None, None]


def test_the_overview_of_job_69478_gives_its_mean_power_and_its_idle_gpus():
    replay(PUBLIC, "--format", "runtime", "-o", "x.pdf")
    text = pdf_text("x.pdf")
    assert "mean 1991 W" in text
    assert "Idle GPU" in text


def test_each_row_of_the_emmy_job_has_the_mean_power_of_its_node():
    emmy = reference("data/emmy")
    unpack = [require_program("zstd"), "-dq", emmy / "1403244_loops.csv.zst", "-o", "loops.csv"]
    subprocess.run(unpack, check=True)
    powers = defaultdict(list)
    for row in read_rows("loops.csv"):
        powers[row["NODENAME"]].append(float(row["PCK_POWER_W"]))
    with open("c.json", "w", encoding="utf-8") as file:
        file.write('{"runtime": {"metrics": {"pck_power": {"range": [0, 260], "step": 1}}}}')
    replay("loops.csv", emmy / "1403244_apps.csv", "--format", "runtime", "-rc", "c.json", "-m", "pck_power")
    picture = Heatmap("runtime_pck_power.png", rows=32)
    for row, node in list(enumerate(sorted(powers)))[::5]:
        seen = [value for x in range(1200) if (value := picture.read((x + 0.5) / 1200, row, 0, 260))]
        assert sum(seen) / len(seen) == approx(sum(powers[node]) / len(powers[node]), abs=2)
