"""--format compare, on synthetic runs whose energies are worked out by hand."""

import csv
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from support.csvjob import BATCH, START, application, loop, write_job
from support.programs import replay, summarise


def run(seconds, watts, ghz=2.4, policy="monitoring", **columns):
    return seconds, {
        "DC_NODE_POWER_W": float(watts),
        "DEF_FREQ_KHZ": round(ghz * 1e6),
        "POLICY": policy,
        **columns,
    }


def write_runs(runs, as_steps=False, loops=False):
    """One after another on a node: as jobs 1, 2 ..., or as the steps of job 7."""
    records, samples, start = [], [], 0
    for index, (seconds, columns) in enumerate(runs):
        key = {"step": index} if as_steps else {"job": index + 1}
        key |= {name: columns[name] for name in ("job", "step") if name in columns}
        values = {name: value for name, value in columns.items() if name not in (*key, "nodes", "killed")}
        for node in (f"n{number}" for number in range(columns.get("nodes", 1))):
            if not columns.get("killed"):
                records.append(application(start, start + seconds, node, **key, **values))
            for second in (
                range(start + 10, start + seconds + 1, 10) if loops or columns.get("killed") else ()
            ):
                samples.append(loop(second, node, **key, DC_NODE_POWER_W=columns["DC_NODE_POWER_W"]))
        start += seconds
    return write_job("in", samples, records)


def compare(runs, *arguments, **keywords):
    return json.loads(
        replay(write_runs(runs, **keywords), "--format", "compare", "--json", *arguments).stdout
    )


def best_labels(result):
    return [
        None if index is None else result["settings"][index]["label"] for index in result["best"].values()
    ]


def column(result, key):
    return [setting[key] for setting in result["settings"]]


# 210, 189, 184 and 192 kJ; times 84, 79.4, 84.6 and 115 MJ s.
SWEEP = [run(400, 525, 2.6), run(420, 450, 2.4), run(460, 400, 2.2), run(600, 320, 1.8)]


@pytest.mark.parametrize("as_steps", [False, True])
def test_a_sweep_names_the_best_clock_for_each_goal(as_steps):
    result = compare(SWEEP, as_steps=as_steps)
    assert column(result, "label") == ["1.8 GHz", "2.2 GHz", "2.4 GHz", "2.6 GHz"]
    assert column(result, "energy_j") == [192000, 184000, 189000, 210000]
    assert column(result, "duration_s") == [600, 460, 420, 400]
    assert column(result, "best_trade_off") == [False, True, True, True]
    assert result["best"] == {"energy": 1, "energy_delay": 2, "within_slowdown": 2}
    (cheapest,) = result["settings"][1]["runs"]
    assert (cheapest["job_id"], cheapest["step_id"]) == ((7, 2) if as_steps else (3, 0))
    assert result["settings"][1]["srun_options"] == "--ear-policy=monitoring --ear-cpufreq=2200000"


@pytest.mark.parametrize(("limit", "label"), [("0", "2.6 GHz"), ("4.9", "2.6 GHz"), ("15%", "2.2 GHz")])
def test_the_slowdown_is_the_users_choice(limit, label):
    assert best_labels(compare(SWEEP, "--max-slowdown", limit))[2] == label


@pytest.mark.parametrize(
    "arguments",
    ["--max-slowdown -1", "--max-slowdown nan", "--width 1in", "--width 9px", "--json -o t.md", "--by user"],
)
def test_bad_options_are_refused(arguments):
    assert (
        arguments.split()[0]
        in replay(write_runs(SWEEP), "--format", "compare", *arguments.split(), status=2).stderr
    )


def test_repeats_give_a_spread_and_a_lead_within_it_is_told():
    runs = [run(100, watts, 2.0) for watts in (390, 400, 410)] + [
        run(100, watts, 2.2) for watts in (395, 405, 415)
    ]
    result = compare([*runs, run(100, 500, 2.6)])
    assert column(result, "energy_j") == [40000, 40500, 50000]
    assert column(result, "energy_sd_j") == [1000, 1000, None]
    assert result["within_spread"]["energy"] == [1]
    assert (
        "Within the spread of repeats, these do as well: 2.2 GHz."
        in replay("in", "--format", "compare").stdout
    )


@pytest.mark.parametrize(
    ("first", "second", "labels", "options"),
    [
        ({"ghz": 2.601}, {"ghz": 2.6}, ["2.6 GHz", "turbo"], "--ear-policy=monitoring --ear-cpufreq=2601000"),
        (
            {"policy": "min_energy", "POLICY_TH": 0.1},
            {"policy": "min_energy", "POLICY_TH": 0.05},
            ["min_energy 0.05", "min_energy 0.1"],
            "--ear-policy=min_energy --ear-policy-th=0.10 --ear-cpufreq=2400000",
        ),
        ({"nodes": 2}, {}, ["1 node", "2 nodes"], "--nodes=2 --ear-policy=monitoring --ear-cpufreq=2400000"),
        (
            {"JOBNAME": "v10"},
            {"JOBNAME": "v9"},
            ["v9", "v10"],
            "--ear-policy=monitoring --ear-cpufreq=2400000",
        ),
        (
            {"GPU0_FREQ_KHZ": 1409000, "GPU0_POWER_W": 200.0, "GPU0_UTIL_PERC": 90},
            {"GPU0_FREQ_KHZ": 1095000, "GPU0_POWER_W": 150.0, "GPU0_UTIL_PERC": 90},
            ["GPU 1.095 GHz", "GPU 1.41 GHz"],
            "--ear-policy=monitoring --ear-cpufreq=2400000 --export=ALL,EAR_GPU_DEF_FREQ=1410000",
        ),
    ],
)
def test_settings_are_labelled_by_what_differs(first, second, labels, options):
    result = compare([run(100, 500, **first), run(100, 500, **second)])
    assert (column(result, "label"), result["settings"][1]["srun_options"]) == (labels, options)


def test_clocks_that_a_policy_chose_do_not_part_repeats():
    result = compare(
        [run(100, 500, 2.4953, "min_energy"), run(100, 500, 2.4871, "min_energy"), run(100, 520)]
    )
    assert column(result, "repeats") == [2, 1]
    assert result["settings"][0]["srun_options"] == "--ear-policy=min_energy"


def test_jobs_of_several_stages_are_compared_whole():
    stages = [(1, 2.6, 100, 300), (1, 2.6, 500, 500), (2, 2.2, 110, 250), (2, 2.2, 550, 400)]
    runs = [run(s, w, ghz, job=job, step=index % 2) for index, (job, ghz, s, w) in enumerate(stages)]
    result = compare(runs)
    assert column(result, "energy_j") == [27500 + 220000, 30000 + 250000]
    assert [runs[0]["step_id"] for runs in column(result, "runs")] == [None, None]
    assert column(compare(runs, "-s", 1), "energy_j") == [220000, 250000]


def test_equal_steps_are_repeats_unless_whole_jobs_are_asked_for():
    runs = [run(100, 400 + 100 * job, 2 + job / 10, job=job, step=step) for job in (1, 2) for step in (0, 1)]
    assert column(compare(runs), "energy_j") == [50000, 60000]
    assert column(compare(runs, "--by", "job"), "energy_j") == [100000, 120000]


def test_the_batch_step_and_a_brief_step_are_no_runs():
    path = write_runs([run(3, 200, JOBNAME="hostname"), *SWEEP], as_steps=True)
    batch = application(0, 0, step=BATCH, app=0) | {"JOB_EARL_START_TIME": 0, "JOB_EARL_END_TIME": 0}
    batch |= {"JOB_START_TIME": START, "JOB_END_TIME": START + 1883, "NODEMGR_TIME_SEC": 1883}
    batch |= {"NODEMGR_DC_NODE_POWER_W": 412.0}
    write_job("in/batch", [], [batch])
    result = json.loads(replay(path, "in/batch", "--format", "compare", "--json").stdout)
    assert column(result, "label") == ["1.8 GHz", "2.2 GHz", "2.4 GHz", "2.6 GHz"]
    assert [run["step_id"] for run in result["set_aside"]] == [0]


def test_runs_that_ended_early_are_set_aside():
    whole = [(seconds, columns | {"CPU_GFLOPS": 40000 / seconds}) for seconds, columns in SWEEP]
    result = compare([*whole, run(100, 300, 1.6, killed=True), run(100, 300, 2.0, CPU_GFLOPS=80.0)])
    assert best_labels(result) == ["2.2 GHz", "2.4 GHz", "2.4 GHz"]
    killed, failed = result["set_aside"]
    assert (killed["job_id"], failed["job_id"]) == (5, 6)
    assert "unfinished" in killed["reason"]
    assert "20% of the usual" in failed["reason"]
    assert "5.0: unfinished" in replay("in", "-j", 5, "--format", "compare", status=1).stderr


def test_runs_of_all_sizes_are_doubted_but_none_is_taken_to_have_failed():
    result = compare([run(seconds, 400, CPU_GFLOPS=50.0) for seconds in (30, 100, 300, 1000, 3000)])
    assert result["set_aside"] == []
    assert "100 times the floating-point work" in result["cautions"][0]


@pytest.mark.parametrize(
    ("quick", "doubted"),
    [
        (run(200, 400, 2.2), True),
        (run(100, 400, nodes=2), True),
        (run(200, 400, nodes=2), False),
        (run(200, 400, 4.8), False),
        (run(200, 400, JOBNAME="tuned"), False),
    ],
)
def test_without_a_count_of_work_a_run_is_doubted_if_it_is_too_fast_for_its_setting(quick, doubted):
    cautions = compare([run(400, 400), quick])["cautions"]
    assert [text.startswith("Check that 2.0 ") for text in cautions] == [True] * doubted


def test_jobs_whose_steps_were_taken_for_stages_say_how_to_compare_those():
    runs = [run(100, 400, job=job, step=step, JOBNAME=f"v{step}") for job in (1, 2) for step in (0, 1)]
    *_, setting, steps = compare(runs)["notes"]
    assert "one setting (monitoring, 2.4 GHz)" in setting and "-j JOB.0,JOB.1" in steps
    assert column(compare(runs, "-j", "1.0,1.1,2.0,2.1"), "repeats") == [2, 2]


def test_only_measured_energies_are_ranked():
    whole = {"PCK_POWER_W": 200.0, "CPU_POWER0": 200.0}
    shared = {"PCK_POWER_W": 200.0, "CPU_POWER0": 200.0, "DC_JOB_POWER_W": 30.0}
    runs = [run(100, 500, 2.6, **whole), run(104, 450, 2.4, **whole), run(101, 300, 2.2, **shared)]
    result = compare([*runs, run(90, 0, 2.0, **whole)])
    assert column(result, "energy_quality") == ["lower-bound", "shared-node", "measured", "measured"]
    assert best_labels(result) == ["2.4 GHz", "2.4 GHz", None]
    assert len([text for text in result["cautions"] if text.startswith("Not ranked")]) == 2
    assert best_labels(compare([runs[2], run(100, 310, 2.0, **shared)])) == [None] * 3
    mixed = compare([*runs, run(100, 100, 2.6, **shared)])
    assert (mixed["settings"][2]["energy_j"], mixed["set_aside"][0]["job_id"]) == (50000, 4)


def test_compare_given_twice_keeps_every_run():
    arguments = (write_runs(SWEEP, loops=True), "-j", 1, "--compare", 2, "--compare", 3)
    assert "3 runs of synthetic" in replay(*arguments).stdout
    rows = summarise(*arguments)
    assert [(row["job_id"], row.get("energy_j_difference")) for row in rows] == [
        (1, None),
        (2, -21000),
        (3, -26000),
    ]
    replay(*arguments, "--format", "summary")
    assert sorted(path.name for path in Path().glob("*.png")) == [
        "earviz-1.0-vs-2.0.png",
        "earviz-1.0-vs-3.0.png",
    ]
    assert "--format compare" in replay(*arguments, "--format", "runtime", status=2).stderr


NAME = "[a]|<b>_c&$#%{\\}~^ é漢"
ODD = [run(100, 500, JOBNAME=NAME), run(100, 400, JOBNAME="=1+1,x", policy="a'b $(c)")]


def test_users_text_stays_text_in_every_table():
    replay(write_runs(ODD), "--format", "compare", "-o", "out/")
    first, second = csv.DictReader(Path("out/compare.csv").read_text().splitlines())
    assert (first["job_name"], second["job_name"]) == ("'=1+1,x", NAME)
    assert (first["energy_j"], first["best"]) == ("40000", "energy energy_delay within_slowdown")
    options = json.loads(Path("out/compare.json").read_text())["settings"][0]["srun_options"]
    assert shlex.split(options) == ["--ear-policy=a'b $(c)", "--ear-cpufreq=2400000"]
    markdown = Path("out/compare.md").read_text()
    assert (
        r"| \[a\]\|&lt;b&gt;\_c&amp;\$\#%{\\}\~^ é漢, monitoring | 100.0 | +0.0% | 500.0 | 50.00 |"
        in markdown
    )
    assert r"{[}a]\textbar{}\textless{}b\textgreater{}\_c\&" in Path("out/compare.tex").read_text()
    assert "<b>" not in Path("out/compare.html").read_text()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_table_compiles_without_packages():
    replay(write_runs([*ODD, ODD[0]]), "--format", "compare", "-o", "t.tex")
    Path("paper.tex").write_text(r"\documentclass{article}\begin{document}\input{t}\end{document}")
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper"], capture_output=True)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", ["t.md", "t.TEX"])
def test_a_summary_is_not_written_under_the_name_of_a_table(name):
    assert "--format compare" in replay(write_runs(SWEEP), "--format", "summary", "-o", name, status=2).stderr
    assert not Path(name).exists()


def test_the_figure_has_the_width_asked_for_and_gains_a_plot_with_loops():
    def size(*arguments, **keywords):
        replay(write_runs(SWEEP, **keywords), "--format", "compare", "-o", "f.png", *arguments)
        return Image.open("f.png").size

    width, height = size("--width", "3.4in")
    assert width == 680
    assert size("--width", "86.36mm", "-t", "") < (width, height - 50)
    assert size("--width", "3.4", loops=True) > (width, height + 200)
    for name, start in (("f.pdf", b"%PDF"), ("f.svg", b"<?xml")):
        replay("in", "--format", "compare", "-o", name)
        assert Path(name).read_bytes().startswith(start)


def test_two_runs_side_by_side_name_their_settings_and_an_unfinished_one():
    path = write_runs([*SWEEP[:2], run(100, 300, killed=True)])
    assert "2.6 GHz against 2.4 GHz" in replay(path, "-j", 1, "--compare", 2, "--format", "summary").stdout
    text = replay(path, "-j", 1, "--compare", 3, "--format", "summary").stdout
    assert "Job 3.0 is not fit to compare (unfinished" in text
