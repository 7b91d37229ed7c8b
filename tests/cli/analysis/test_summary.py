"""The summary's energy, statistics and forms, on synthetic jobs whose joules are worked out by hand."""

import csv
import json
import os
import pty
import random
import re
import subprocess

import pytest

from support import postgres
from support.csvjob import BATCH, START, application, loop, write_job
from support.programs import REPLAY, environment, replay, summarise
from support.steady import HEALTHY, steady_job, steady_rows


def assert_has(row, **expected):
    assert {key: row.get(key) for key in expected} == pytest.approx(expected)


def write_jobs(directory, *jobs):
    return write_job(directory, *(sum(rows, []) for rows in zip(*jobs, strict=True)))


def test_means_are_weighted_by_time_and_counts_add_up(tmp_path):
    samples = ((10, 100.0, 0.0, 5), (20, 100.0, 0.0, 7), (50, 300.0, 40.0, 9))
    loops = [loop(at, DC_NODE_POWER_W=w, GFLOPS=rate, L1_MISSES=n) for at, w, rate, n in samples]
    (row,) = summarise(write_job(tmp_path, loops, [application(0, 100)]))
    assert_has(row, job_id=7, step_id=0, nodes=1, loops=3, duration_s=100, start_time=START)
    assert_has(row, energy_j=11000, energy_coverage=0.5, node_power_peak_w=300, gflops_per_watt=1200 / 11000)
    assert_has(row, dc_power_mean=220, dc_power_min=100, dc_power_count=3, dc_power_missing_frac=0.5)
    assert_has(row, gflops_zero_frac=2 / 3, l1_misses_total=21, l1_misses_mean=7, gbs_mean=None)
    assert row["energy_method"].startswith("lower-bound: DC node power, from loop records; no record covers")


def test_a_gap_has_no_energy_and_a_hole_is_interpolated(tmp_path):
    def change(_, second):
        return None if 500 < second <= 900 or second == 1500 else {}

    (row,) = summarise(steady_job(tmp_path, change, nodes="a"))
    assert_has(row, energy_j=400 * 1600, gap_s=400, interpolated_s=20, energy_coverage=0.8)


def test_a_window_cuts_the_energy(tmp_path):
    (row,) = summarise(steady_job(tmp_path), "--from", "110", "--to", "210", "--nodes", "a,b")
    assert_has(row, energy_j=2 * 400 * 100, energy_package_j=2 * 250 * 100, power_peak_w=800, duration_s=100)


def test_overlapping_applications_add_their_shares_and_count_a_gpu_once(tmp_path):
    loops = [loop(at, app=1, DC_NODE_POWER_W=300.0, GPU0_POWER_W=200.0) for at in range(10, 101, 10)]
    loops += [loop(at, app=2, DC_NODE_POWER_W=250.0, GPU0_POWER_W=200.0) for at in range(65, 156, 15)]
    (row,) = summarise(write_job(tmp_path, loops, [application(0, 100, app=1), application(50, 155, app=2)]))
    assert_has(row, energy_j=100 * 100 + 50 * 105 + 200 * 155, energy_gpu_j=200 * 155, node_power_peak_w=350)
    assert_has(row, dc_power_count=17, energy_coverage=1)
    assert row["energy_method"].startswith("modelled")


def test_random_workflows_match_a_count_second_by_second(tmp_path):
    rng = random.Random(os.environ.get("EARVIZ_SEED", "1"))
    loops, applications, expected = [], [], []
    for job in range(1, 30 * int(os.environ.get("EARVIZ_EFFORT", "1"))):
        shares = {}
        for app in range(1, rng.randrange(2, 8)):
            start = now = rng.randrange(200)
            has_loops = rng.random() < 0.7
            for _ in range(rng.randrange(1, 9) if has_loops else 1):
                length, share = rng.randrange(1, 30), rng.randrange(1, 200)
                power = {"DC_NODE_POWER_W": 70.0 + share, "GPU0_POWER_W": 70.0}
                for second in range(now, now + length):
                    shares[second] = shares.get(second, 0) + share
                now += length
                loops += [loop(now, f"n{job}", job=job, app=app, **power)] * has_loops
            applications.append(application(start, now, f"n{job}", job=job, app=app, **power))
        expected.append(sum(shares.values()) + 70 * len(shares))
    rows = summarise(write_job(tmp_path, loops, applications))
    assert [row["energy_j"] for row in rows] == pytest.approx(expected)


def test_extreme_values_and_instants_give_valid_json(tmp_path):
    rng = random.Random(os.environ.get("EARVIZ_SEED", "1"))
    columns = [*HEALTHY, "CYCLES", "GPU0_POWER_W", "GPU0_UTIL_PERC", "GPU0_FREQ_KHZ", "MY_OWN"]
    values = [0, 0, 1, 50, 3_000_000, 2**63, "1e308", "1e-300", -1, "nan", "inf", ""]
    loops = [
        loop(
            rng.choice([0, 10, 10, 500, rng.randrange(3000), 10**10]),
            rng.choice("abc"),
            job,
            rng.randrange(2),
            rng.randrange(3),
            **{column: rng.choice(values) for column in columns},
        )
        for job in range(1, 40)
        for _ in range(job * 2)
    ]
    job = write_job(tmp_path, loops)
    text = replay(job, "--format", "summary", "--json").stdout
    assert sum(row["loops"] for row in json.loads(text, parse_constant=pytest.fail)) > 1000
    assert "Findings" in replay(job, "-j", 39, "--format", "summary").stdout


def test_the_batch_step_has_only_what_its_steps_leave(tmp_path):
    loops, applications = steady_rows(nodes="a", seconds=1000)
    batch = application(0, 1500, "a", step=BATCH, app=0, NODEMGR_DC_NODE_POWER_W=300.0)
    job = write_job(tmp_path, loops, [*applications, batch])
    rows = summarise(job)
    assert [(row["energy_j"], row["steps_overlap"]) for row in rows] == [(400_000, False), (50_000, False)]
    text = replay(job, "--format", "summary").stdout
    assert "450 kJ" in text.splitlines()[0]
    assert "overlap" not in text


def test_a_step_without_earl_is_known_in_releases_that_have_no_column_for_it(tmp_path):
    loops, applications = steady_rows(nodes="a", seconds=1000)
    daemon = {"POLICY": " ", "DC_NODE_POWER_W": 300.0, "AVG_CPUFREQ_KHZ": 2_000_000, "CPI": 0.0}
    job = write_job(tmp_path, loops, [*applications, application(0, 1500, "a", step=BATCH, app=0, **daemon)])
    step, batch = (row["energy_method"] for row in summarise(job))
    assert step.startswith("measured: DC node power, from loop records")
    assert batch.startswith("measured: DC node power, from the daemon's whole-node data")
    assert "450 kJ" in replay(job, "--format", "summary").stdout.splitlines()[0]


def test_the_screen_gives_missing_time_as_a_share_and_marks_short_jobs(tmp_path):
    holed = steady_rows(lambda _, second: None if 500 < second <= 900 else {})
    jobs = write_jobs(tmp_path, holed, steady_rows(seconds=60, job=8))
    text = replay(jobs, "-j", 7, "--format", "summary").stdout
    assert "1.92 MJ (533 Wh), coverage 80%, gaps 20%\n" in text
    _, long, short, *_ = replay(jobs, "--format", "summary").stdout.splitlines()
    assert ("too short" in long, "too short" in short) == (False, True)
    compared = replay(jobs, "-j", 7, "--compare", 8, "--format", "summary", cwd=tmp_path).stdout
    assert "The coverages differ" in compared
    assert re.search("Energy x time +3.84 GJ s +4.32 MJ s", compared)


def test_steps_made_of_the_daemons_samples_add_up(tmp_path):
    loops = [loop(at, step=at // 10 % 2, DC_NODE_POWER_W=100.0, WHOLE_NODE=1) for at in range(10, 100, 10)]
    rows = summarise(write_job(tmp_path, loops))
    assert sum(row["energy_j"] for row in rows) == pytest.approx(100 * 100)


def test_the_peak_is_never_below_the_mean(tmp_path):
    job = steady_job(tmp_path, lambda node, at: {} if (node == "a") == (at <= 1000) else None, nodes="ab")
    assert_has(summarise(job)[0], power_mean_w=800, power_peak_w=800, energy_coverage=0.5)


def test_steps_that_share_a_node_under_earl_are_modelled(tmp_path):
    rows = summarise(write_jobs(tmp_path, steady_rows(step=0), steady_rows(step=1, app=101)))
    assert [row["energy_method"].split(":")[0] for row in rows] == ["modelled", "modelled"]


def test_impossible_values_are_counted_and_left_out(tmp_path):
    job = steady_job(tmp_path, lambda _, second: {"DC_NODE_POWER_W": -5.0} if second == 100 else {})
    assert_has(summarise(job)[0], implausible_values=3, energy_j=3 * 400 * 1980, dc_power_min=400)


def test_application_records_alone_and_without_dc_power(tmp_path):
    rows = [application(0, 600, node, PCK_POWER_W=100.0, GPU0_POWER_W=50.0, CPI=0.7) for node in "ab"]
    (row,) = summarise(write_job(tmp_path, [], rows))
    assert_has(row, energy_j=2 * 150 * 600, energy_node_j=None, gpus=2, loops=0, cpi_mean=0.7)
    assert "package + GPU power only" in row["energy_method"]
    assert "(no loop records)" in replay(tmp_path, "--format", "summary").stdout


def test_memory_power_alone_gives_no_efficiency(tmp_path):
    (row,) = summarise(write_job(tmp_path, [], [application(0, 100, DRAM_POWER_W=10.0, GFLOPS=500.0)]))
    assert_has(row, energy_j=1000, work_gflop=50_000, gflops_per_watt=None)


def test_without_power_the_energy_is_null(tmp_path):
    (row,) = summarise(write_job(tmp_path, [loop(10, CPI=1.0), loop(20, CPI=1.0)]))
    assert row["energy_j"] is None


@pytest.mark.parametrize(("watts", "disagree"), [(410.0, False), (520.0, True)])
def test_energies_are_cross_checked(tmp_path, watts, disagree):
    job = write_job(tmp_path, steady_rows(nodes="a")[0], [application(0, 2000, "a", DC_NODE_POWER_W=watts)])
    result = replay(job, "--format", "summary", "--json")
    (row,) = json.loads(result.stdout)
    assert_has(row, energy_loops_j=800_000, energy_applications_j=watts * 2000, energies_disagree=disagree)
    assert ("disagree" in result.stderr) == disagree


def test_ears_estimates_come_from_its_closing_events(tmp_path):
    job = steady_job(tmp_path, nodes="a")
    rows = [loop(0, "a", EVENT_TYPE=kind, EVENT_VALUE=value) for kind, value in ((12, 8), (21, 30), (23, 10))]
    (job / "events.csv").write_text(
        "\n".join(";".join(map(str, r)) for r in [rows[0], *(r.values() for r in rows)]) + "\n"
    )
    assert_has(summarise(job)[0], est_energy_saving_pct=8, phase_compute_frac=0.75, phase_io_frac=0.25)


def test_threads_do_not_change_the_bytes(tmp_path):
    job = steady_job(
        tmp_path, lambda node, second: {"DC_NODE_POWER_W": 400 + ord(node) / second}, nodes="abcdefg"
    )
    outputs = {replay(job, "--format", "summary", "--json", "--threads", n).stdout for n in (1, 2, 5)}
    assert len(outputs) == 1


def test_users_text_stays_text_and_csv_has_every_column(tmp_path):
    name = '=a,"b"</script>\x1b[31m\u2028é'
    rows = [application(0, 10, job=1, DC_NODE_POWER_W=5.0), application(0, 10, job=2, GPU0_POWER_W=7.0)]
    rows[0]["JOBNAME"] = name
    job = write_job(tmp_path / "in", [], rows)
    text = replay(job, "--format", "summary", "--json").stdout
    assert json.loads(text)[0]["job_name"] == name
    assert not re.search("[<\x1b\u2028]", text)
    assert "\x1b" not in replay(job, "-j", 1, "--format", "summary").stdout
    replay(job, "--format", "summary", "-o", tmp_path / "rows.csv")
    with open(tmp_path / "rows.csv", newline="", encoding="utf-8") as file:
        first, second = csv.DictReader(file)
    assert first["job_name"].startswith('\'=a,"b"</script>')
    assert (first["energy_j"], first["energy_gpu_j"], second["energy_gpu_j"]) == ("50", "", "70")


def test_shards_name_themselves_and_together_give_all_rows(tmp_path):
    jobs = write_job(
        tmp_path, [], [application(0, 60, f"n{job}", job, DC_NODE_POWER_W=9.0) for job in range(1, 5)]
    )
    rows = []
    for index in range(1, 7):
        shard = summarise(jobs, "--shard", f"{index}/6")
        assert {row.pop("shard") for row in shard} <= {f"{index}/6"}
        rows += shard
        replay(jobs, "--shard", f"{index}/6", "-o", tmp_path / "shard.csv")
        header, *lines = (tmp_path / "shard.csv").read_text().splitlines()
        assert (header.split(",")[:2], len(lines)) == (["job_id", "step_id"], len(shard))
    assert sorted(rows, key=lambda row: row["job_id"]) == summarise(jobs)


def test_a_comparison_gives_differences_and_a_picture(tmp_path):
    frugal = steady_rows(lambda *_: {"DC_NODE_POWER_W": 300.0}, seconds=2200, job=8)
    arguments = (write_jobs(tmp_path / "in", steady_rows(), frugal), "-j", 7, "--compare", 8)
    _, second = summarise(*arguments)
    assert_has(second, compared_to=7, duration_s_difference=200, energy_j_change_frac=-0.175)
    text = replay(*arguments, "--format", "summary", cwd=tmp_path).stdout
    assert re.search(r"Energy +2.40 MJ +1.98 MJ +-17.5%", text)
    assert (tmp_path / "earviz-7-vs-8.png").read_bytes().startswith(b"\x89PNG")


def test_the_topology_is_joined(tmp_path):
    lines = ["SwitchName=s1 Nodes=a,b", "SwitchName=s2 Nodes=c", "SwitchName=top Switches=s[1-2]"]
    (tmp_path / "topology.conf").write_text("\n".join(lines))
    (row,) = summarise(steady_job(tmp_path / "in"), "--topology", tmp_path / "topology.conf")
    assert_has(row, topology_switches=2, topology_diameter_hops=4)


def test_the_screen_shows_the_system_and_three_energies():
    database = postgres.create()
    loops = [loop(second, DC_NODE_POWER_W=200.0) for second in range(10, 101, 10)]
    database.add_job(loops, [application(0, 100, DC_NODE_POWER_W=200.0)])
    database.add_periodic(0, 100, "n1", watts=300, temp=61)
    text = replay("-j", 7, "--db", database.conninfo, "--format", "summary").stdout
    assert re.search("loops 20.0 kJ.*application records 20.0 kJ.*periodic_metrics 30.0 kJ.*disagree", text)
    assert re.search("System.*300 W per node.*hottest 61 °C", text)


def test_a_window_picks_jobs_and_each_darshan_log_gives_a_row(tmp_path):
    jobs = write_job(tmp_path / "in", [], [application(0, 60, job=1), application(100, 160, job=2)])
    rows = summarise(jobs, "--start-time", START + 90, "--end-time", START + 200)
    assert [row["job_id"] for row in rows] == [2]
    logs = []
    for job, processes in ((2, 4), (2, 8), (3, 16)):
        header = {"darshan log version": 3.41, "jobid": job, "nprocs": processes}
        header |= {"start_time": START + 100, "end_time": START + 160}
        logs += ["--darshan", tmp_path / f"{processes}.txt"]
        logs[-1].write_text("".join(f"# {key}: {value}\n" for key, value in header.items()))
    rows = summarise(jobs, *logs)
    assert [(row["job_id"], row.get("darshan_nprocs")) for row in rows] == [
        (1, None),
        (2, 4),
        (2, 8),
        (3, 16),
    ]


def on_terminal(job, **changes):
    reader, writer = pty.openpty()
    command = [REPLAY, job, "--format", "summary", "-q"]
    subprocess.run(command, stdout=writer, env=environment(TERM="xterm", **changes), check=True, timeout=60)
    text = b""
    while b"No findings" not in text:
        text += os.read(reader, 65536)
    os.close(reader)
    os.close(writer)
    return text.decode()


def test_colour_and_blocks_only_where_they_are_wanted(tmp_path):
    job = steady_job(tmp_path, lambda *_: {"PERC_MPI": 0.0, "MEM_GBS": 0.0})
    assert re.search("\x1b.*█", on_terminal(job))
    assert "\x1b" not in on_terminal(job, NO_COLOR="1")
    assert on_terminal(job, LC_ALL="C").isascii()
    assert re.fullmatch("[ -~\n]*", replay(job, "--format", "summary").stdout)


@pytest.mark.parametrize("has_loops", [True, False])
def test_no_format_gives_the_summary_and_the_folder(tmp_path, has_loops):
    write_job(
        tmp_path,
        steady_rows()[0] * has_loops,
        [application(0, 2000, n, DC_NODE_POWER_W=400.0) for n in "abc"],
    )
    assert "2.40 MJ" in replay("-j", 7, cwd=tmp_path).stdout
    files = {path.name for path in (tmp_path / "earviz-7").iterdir()}
    assert files >= ({"summary.json", "earviz-7.prv", "overview.png"} if has_loops else {"summary.json"})


def test_a_sparkline_rises_from_zero_to_the_scale_beside_it():
    loops = [loop(t, PCK_POWER_W=100.0 if t <= 700 else 700.0) for t in range(10, 1401, 10)]
    screen = replay(write_job("in", loops, [application(0, 1400)]), "--format", "summary").stdout
    (line,) = [line for line in screen.splitlines() if line.startswith("Power/node")]
    marks, scale = line.removeprefix("Power/node").strip().split("  ")
    assert (marks[:30], marks[-30:], scale) == ("." * 30, "#" * 30, "# = 700 W")
