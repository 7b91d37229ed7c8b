"""Features, filters, ranks and marked jobs of --format fleet."""

import json
import math
from pathlib import Path

import pytest

from support.csvjob import BATCH, START
from support.fleets import by_id, fleet, refusal, row, three_kinds, write_json
from support.programs import replay


def left_out(result):
    return {entry["code"]: entry["job_count"] for entry in result["left_out"]}


def features(result, job):
    return dict(zip(result["feature_names"], by_id(result)[job]["features"], strict=True))


def configure(**settings):
    Path("config.json").write_text(json.dumps({"fleet": settings}))
    return "-c", "config.json"


def wasteful_fleet():
    """Eleven solvers at 400 W, one at 800 W and one at 200 W, beside two other kinds."""
    rows = three_kinds(each=11)
    rows += [row(150, power_w=800, user="spender", avg_cpufreq_mean=3e6, policy="monitoring")]
    rows += [row(151, power_w=200)]
    return [{"avg_cpufreq_mean": 2e6, "policy": "min_energy", **made} for made in rows]


def test_shares_are_fractions_and_amounts_logarithms():
    parts = {"energy_package_j": 6, "energy_dram_j": 1, "energy_gpu_j": 3, "gpus": 4, "gpu_util_mean": 25}
    result = fleet(write_json([row(1, **parts)]))
    assert features(result, 1) == pytest.approx(
        {
            **{"mpi": 0.1, "gpu_use": 0.25, "dram_share": 0.1, "gpu_share": 0.3},
            **{"nodes": math.log10(2), "gpus": math.log10(5), "duration": math.log10(40001)},
            **{"gflops": math.log10(901), "gbs": math.log10(151)},
        },
        abs=1e-6,
    )
    assert result["dropped_features"] == ["gpu_memory_use", "cpi", "gpu_gflops", "io"]


def test_energy_stays_out_of_the_distance():
    result = fleet(write_json(wasteful_fleet()))
    assert features(result, 150) == features(result, 151)


def test_a_feature_that_many_lack_is_dropped_and_a_job_that_alone_lacks_one_is_left_out():
    rows = [{**made, "cpi_mean": 1} if made["job_id"] < 200 else made for made in three_kinds(each=30)]
    result = fleet(write_json([*rows, row(1, gbs_mean=None)]))
    assert "cpi" in result["dropped_features"]
    assert "gbs" in result["feature_names"]
    assert left_out(result) == {"lacking": 1}


def test_jobs_without_gpus_keep_the_gpu_features_of_the_others():
    result = fleet(write_json([*three_kinds(), row(1, gpus=1, gpu_util_mean=90)]))
    assert (features(result, 1)["gpu_use"], features(result, 100)["gpu_use"]) == (0.9, 0)


def test_what_is_left_out_is_counted_by_reason():
    unmeasured = row(2, gflops_mean=0, gbs_mean=0, perc_mpi_mean=0)
    extra = [row(1, duration_s=3), unmeasured, row(100), row(101, step_id=BATCH), row(3, step_id="batch")]
    path = write_json(three_kinds() + extra)
    result = fleet(path)
    assert left_out(result) == {"repeat": 1, "short": 1, "unmeasured": 1, "enclosing": 1}
    assert by_id(result)[3]["step_id"] == BATCH
    assert "left out 4 of 41 job steps: 1 given more than once; 1 too short" in refusal(path, status=0)


@pytest.mark.parametrize(
    ("options", "code", "kept"),
    [
        (["--user", "person0,person2"], "user", {1, 3}),
        (["--name", "*l?er"], "name", {1, 2}),
        (["--min-nodes", 2], "size", {2, 3}),
        (["--max-nodes", 2], "size", {1, 2}),
        (["--start-time", START + 101, "--end-time", START + 102], "period", {2}),
    ],
)
def test_filters(options, code, kept):
    result = fleet(write_json([row(kind + 1, kind, nodes=kind + 1) for kind in range(3)]), *options)
    assert set(by_id(result)) == kept
    assert left_out(result) == {code: 3 - len(kept)}


def test_nothing_left_is_an_error_with_the_reasons():
    assert "36 of other users" in refusal(write_json(three_kinds()), "--user", "nobody")


def test_a_feature_set_that_fits_no_job_names_what_it_needs_and_blames_no_faulty_value():
    text = refusal(write_json([row(1), row(2, pck_power_mean=1e5)]), "--features", "darshan")
    assert "2 without the measurements" in text
    assert "needs darshan_tot_bytes_read_posix or darshan_tot_bytes_written_posix" in text


def test_the_ranking_states_each_median():
    assert "2.25 GFLOPS/W " in replay(write_json(wasteful_fleet()), "--format", "fleet").stdout


def test_a_job_in_no_cluster_can_still_be_held_against_its_neighbours():
    rows = [row(1), row(2, power_w=200), row(3, gpus=2, gpu_util_mean=80), row(4, pck_power_mean=7000)]
    lines = replay(write_json(rows), "--format", "fleet", "-j", 1).stdout.splitlines()
    assert "It used 4.44 kWh at 2.25 GFLOPS/W." in lines
    listed = {line.split()[0]: line for line in lines}
    assert "4.50 GFLOPS/W" in listed["2.0"]
    assert "4 busy GPUs/kW" in listed["3.0"]
    assert "implausible" in listed["4.0"]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"pck_power_mean": 7000}, "package power over 3.20 kW"),
        ({"dram_power_mean": 3500}, "DRAM power over 3.00 kW"),
        ({"implausible_values": 1}, "impossible sensor readings"),
    ],
)
def test_a_marked_job_is_told_its_flaw_in_words(fault, words):
    assert f"({words})" in fleet(write_json([row(1, **fault)]), "-j", 1)["marked"][0]["text"][1]


def test_savings_are_what_the_median_would_have_spared():
    result = fleet(write_json(wasteful_fleet()))
    jobs = by_id(result)
    assert [(jobs[job]["rank"], jobs[job]["percentile"]) for job in (151, 100, 150)] == [
        (1, 100),
        (2, 50),
        (13, 0),
    ]
    assert {job: made["saving_j"] for job, made in jobs.items() if made["saving_j"]} == {150: 400 * 40000}
    cluster, user = result["clusters"][0], result["users"][0]
    assert (cluster["cluster"], cluster["saving_j"]) == (jobs[150]["cluster"], 400 * 40000)
    assert cluster["median_efficiency"] == 900 / 400
    assert (user["user"], user["saving_j"], user["energy_j"]) == ("spender", 400 * 40000, 800 * 40000)


@pytest.mark.parametrize(
    ("fault", "key", "counted_j"),
    [
        ({"power_w": 1e6, "dc_power_mean": 1e6}, "dc_power_mean", 0),
        # The summary has left the impossible value out, so its energy stands.
        ({"power_w": 50, "implausible_values": 1}, "implausible_values", 50 * 40000),
    ],
)
def test_implausible_values_stay_out_of_the_rankings(fault, key, counted_j):
    sound = fleet(write_json(wasteful_fleet()))["total"]
    result = fleet(write_json([*wasteful_fleet(), row(160, **fault)]))
    job = by_id(result)[160]
    assert (job["implausible"], job["rank"], job["cluster"]) == (key, None, by_id(result)[100]["cluster"])
    energies = dict.fromkeys(("energy_j", "all_energy_j"), sound["energy_j"] + counted_j)
    assert result["total"] == {
        **sound,
        **energies,
        "job_count": sound["job_count"] + 1,
        "implausible_count": 1,
    }


def test_impossible_is_what_the_summary_calls_so():
    path = write_json([row(1, pck_power_mean=1500), row(2, power_w=1)])
    assert [job["implausible"] for job in fleet(path)["jobs"]] == [None, None]
    Path("config.json").write_text('{"findings": {"sensor": {"highest": {"pck_power": 1000}}}}')
    assert [job["implausible"] for job in fleet(path, "-c", "config.json")["jobs"]] == [
        "pck_power_mean",
        None,
    ]


def test_a_site_can_still_set_limits_for_the_fleet_alone():
    path = write_json([row(1, pck_power_mean=1500), row(2, power_w=1), row(3, power_w=10)])
    options = configure(max_plausible={"pck_power_mean": 1200, "gflops_per_watt": 1e4}, min_node_power_w=5)
    assert [job["implausible"] for job in fleet(path, *options)["jobs"]] == [
        "pck_power_mean",
        "energy_j",
        None,
    ]


def test_energy_of_parts_is_not_held_against_that_of_whole_nodes():
    jobs = by_id(fleet(write_json([*three_kinds(), row(160, power_w=250, energy_node_j=None)])))
    assert (jobs[160]["rank"], jobs[100]["rank"]) == (None, 1)


def test_gpus_that_count_no_operations_are_judged_by_their_use():
    rows = [
        {**made, "gpus": 2, "gpu_util_mean": 80} if made["job_id"] < 200 else made
        for made in wasteful_fleet()
    ]
    clusters = fleet(write_json(rows))["clusters"]
    assert (clusters[0]["efficiency_unit"], clusters[0]["median_efficiency"]) == ("busy GPUs/kW", 1.6 / 0.4)
    assert clusters[1]["efficiency_unit"] == "GFLOPS/W"


def test_descriptions_name_what_sets_a_cluster_apart():
    result = fleet(write_json(three_kinds()))
    described = {cluster["cluster"]: cluster["description"].lower() for cluster in result["clusters"]}
    assert "long runs (11 h 7 min)" in described[by_id(result)[100]["cluster"]]
    assert described[by_id(result)[300]["cluster"]] == "much time in mpi (70%)"


def test_a_description_mentions_gpus_where_few_jobs_have_any():
    rows = [{**made, "gpus": 4} if made["job_id"] >= 300 else made for made in three_kinds()]
    described = [cluster["description"] for cluster in fleet(write_json(rows))["clusters"]]
    assert "Much time in MPI (70%), GPUs (4)" in described


def test_a_row_of_darshan_alone_is_named_after_its_program():
    rows = [row(1, job_name=None, darshan_app="/home/someone/bin/vpic"), row(2, darshan_app="ior")]
    assert [job["job_name"] for job in fleet(write_json(rows))["jobs"]] == ["vpic", "solver"]
    assert fleet("rows.json", "--anonymize")["jobs"][0]["job_name"] == "application #1"


def test_a_marked_job_is_told_where_it_stands_and_narrows_nothing():
    path = write_json(wasteful_fleet())
    text = replay(path, "--format", "fleet", "-j", 150).stdout
    result = fleet(path, "-j", 150)
    assert len(result["jobs"]) == 35
    assert f"Job 150.0 is in cluster {by_id(result)[150]['cluster']}, of 13 jobs" in text
    assert "percentile 0 there, rank 13 of 13" in text
    assert "CPU frequency: 2.00 GHz against its 3.00 GHz" in text
    assert "EAR policy: min_energy against its monitoring" in text
    assert Path("earviz-fleet.html").exists()


def test_a_directory_gets_the_page_or_the_json_under_the_usual_name():
    path = write_json(three_kinds())
    replay(path, "--format", "fleet", "-o", "out/")
    replay(path, "--format", "fleet", "--json", "-o", "out")
    assert sorted(file.name for file in Path("out").iterdir()) == ["earviz-fleet.html", "earviz-fleet.json"]


def test_nearest_jobs_are_the_nearest():
    result = fleet(write_json(three_kinds(spread=0.3)), "-j", "205.0")
    own = by_id(result)[205]["features"]
    distances = {
        job["job_id"]: sum(abs(a - b) for a, b in zip(own, job["features"], strict=True))
        for job in result["jobs"]
    }
    assert [job["job_id"] for job in result["marked"][0]["nearest"]] == sorted(distances, key=distances.get)[
        1:6
    ]


def test_an_array_task_can_be_marked():
    result = fleet(write_json([*three_kinds(), row(9, array_job=5, array_task=4)]), "-j", "5_4")
    assert [mark["job_id"] for mark in result["marked"]] == [9]


def test_a_marked_job_that_is_missing_is_an_error_that_says_why():
    path = write_json(three_kinds())
    assert "job 7 is not in this fleet" in refusal(path, "-j", 7)
    assert "of other users" in refusal(path, "-j", 100, "--user", "person1")
    assert not Path("earviz-fleet.html").exists()


def test_a_job_that_cannot_be_marked_stops_neither_the_others_nor_the_page():
    path = write_json([*three_kinds(), row(1, duration_s=3)])
    result = fleet(path, "-j", "1,7,100")
    assert [mark["job_id"] for mark in result["marked"]] == [100]
    assert result["unmarked"] == [
        "job 1 was left out of the fleet, with the jobs too short to judge",
        "job 7 is not in this fleet",
    ]
    assert "warning: job 1 was left out" in refusal(path, "-j", 1, status=0)
    assert Path("earviz-fleet.html").exists()


def test_anonymize_removes_every_name_but_keeps_the_figures():
    path = write_json(wasteful_fleet())
    options = [path, "--format", "fleet", "--anonymize", "-j", 150, "--user", "person0,person1,spender"]
    written = replay(*options, "-o", "page.html").stdout + Path("page.html").read_text()
    written += replay(*options, "--json").stdout
    assert [name for name in ("person0", "spender", "budget", "solver") if name in written] == []
    plain, hidden = fleet(path), fleet(path, "--anonymize")
    assert hidden["clusters"] == plain["clusters"]
    assert [user["saving_j"] for user in hidden["users"]] == [user["saving_j"] for user in plain["users"]]


def test_the_darshan_set_groups_by_io():
    def with_io(job, read, written):
        counters = {
            "bytes_read": read,
            "bytes_written": written,
            "reads": read // 4096,
            "writes": written // 4096,
        }
        return row(job, **{f"darshan_tot_{name}_posix": value for name, value in counters.items()})

    rows = [with_io(job, 2**40, 2**20) if job % 2 else with_io(job, 0, 2**33) for job in range(30)]
    result = fleet(write_json([*rows, row(99)]), "--features", "darshan")
    assert [len({job["cluster"] for job in result["jobs"][parity::2]}) for parity in (0, 1)] == [1, 1]
    assert len(result["clusters"]) == 2
    assert features(result, 0)["written_share"] == 1
    assert left_out(result) == {"unmeasured": 1}


def test_a_configuration_adds_and_removes_features():
    changes = {"default": {"features": {"gbs": None, "heat": {"log": "temperature_max"}}}}
    result = fleet(write_json([row(1, temperature_max=99)]), *configure(feature_sets=changes))
    assert features(result, 1)["heat"] == 2
    assert "gbs" not in result["feature_names"] + result["dropped_features"]


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"label": "X"}, 'features.x must be an object with either "share" or "log"'),
        ({"log": 3}, "features.x.log must be a string"),
        ({"share": "a", "of": 0}, "features.x.of must be a number above 0"),
        ({"log": "a", "of": 100}, 'features.x.of goes with "share"'),
        ({"log": "a", "lable": "X"}, "features.x.lable is unknown"),
    ],
)
def test_a_wrong_feature_is_named(feature, message):
    options = configure(feature_sets={"default": {"features": {"x": feature}}})
    assert f"config.json: fleet.feature_sets.default.{message}" in refusal(write_json([row(1)]), *options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--features", "io"], "choose from default darshan"),
        (["--nodes", "n1"], "whole job steps"),
        (["--min-nodes", 3, "--max-nodes", 2], "--min-nodes is above"),
    ],
)
def test_usage_errors(options, message):
    assert message in refusal(write_json([row(1)]), *options, status=2)


def test_carbon_and_cost_are_of_the_energy_in_all_and_come_with_their_factors():
    rows = [row(job, duration_s=3600, energy_j=3.6e6) for job in range(10)]
    path = write_json([*rows, row(20, duration_s=5, energy_j=7.2e6)])
    assert "carbon" not in fleet(path)
    assert fleet(path, "--pue", "1.5", "--co2", "250")["carbon"] == {
        "pue": 1.5,
        "facility_energy_j": 18 * 3.6e6,
        "co2_g_per_kwh": 250,
        "co2_g": 4500,
    }
    assert "3.00 at 0.25 per kWh; no PUE" in replay(path, "--format", "fleet", "--price", "0.25").stdout
