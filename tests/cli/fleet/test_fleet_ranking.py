"""What the fleet ranks by, which energies it compares, and how it counts each joule once."""

import random
import statistics

import pytest

from support.csvjob import BATCH, START, application, write_job
from support.fleets import by_id, fleet, io_row, refusal, row, three_kinds, write_json
from support.programs import replay

SOLVER_J = 400 * 40000


def text(*arguments):
    return replay("--format", "fleet", *arguments).stdout


def cluster_of(result, job):
    return next(made for made in result["clusters"] if made["cluster"] == by_id(result)[job]["cluster"])


def test_a_cluster_without_arithmetic_has_no_rank_and_no_saving():
    streaming = [
        row(job, 1, gflops_mean=job * 1e-5, gflops_per_watt=job * 1e-5 / 400) for job in range(1, 21)
    ]
    path = write_json([*streaming, *(row(job) for job in range(100, 120))])
    result = fleet(path)
    assert {(job["rank"], job["saving_j"], job["unranked"]) for job in result["jobs"][:20]} == {
        (None, None, "little-arithmetic")
    }
    assert (cluster_of(result, 1)["median_efficiency"], cluster_of(result, 100)["ranked_count"]) == (None, 20)
    assert result["total"]["saving_j"] == 0
    assert "20 with next to no arithmetic" in text(path)
    assert "GFLOPS/W" not in text(path, "-j", 1)


def test_a_gpu_that_is_hardly_used_does_not_make_gpu_use_the_measure():
    rows = [{**made, "gpus": 1, "gpu_util_mean": 0.3} for made in three_kinds()]
    assert {made["efficiency_unit"] for made in fleet(write_json(rows))["clusters"]} == {"GFLOPS/W"}


@pytest.mark.parametrize(
    ("changes", "why"),
    [
        ({"energy_quality": "share"}, "share"),
        ({"energy_quality": "shared-node"}, "shared-node"),
        ({"energy_quality": "estimated"}, "other-quality"),
        ({"energy_quality": "lower-bound"}, "incomplete"),
        ({"energy_quality": None, "energy_method": "modelled: DC node power"}, "share"),
        (
            {"energy_quality": "estimated", "node_shared": True},
            "shared-node",
        ),
        ({"power_w": 2000}, "other-power"),
        ({"power_w": 50}, "other-power"),
    ],
)
def test_an_unlike_energy_is_not_held_against_measured_ones(changes, why):
    odd = [row(job, **{"power_w": 800, **changes}) for job in range(1, 6)]
    result = fleet(write_json([*three_kinds(), *odd]))
    assert {(job["rank"], job["unranked"]) for job in result["jobs"][:5]} == {(None, why)}
    assert (cluster_of(result, 1)["median_efficiency"], result["total"]["saving_j"]) == (900 / 400, 0)


def test_shares_are_ranked_only_where_nothing_better_is_and_say_so():
    shares = [row(job, power_w=800 if job == 1 else 400, energy_quality="share") for job in range(1, 30)]
    result = fleet(write_json(shares))
    assert (result["clusters"][0]["energy_quality"], result["total"]["unmeasured_saving_j"]) == (
        "share",
        SOLVER_J,
    )
    assert "4.44 kWh rests on energies that are not measured" in text("rows.json")
    assert "not measured, but share" in text("rows.json", "-j", 1)
    result = fleet(write_json([*shares, *(row(job) for job in range(30, 33))]))
    assert [job["job_id"] for job in result["jobs"] if job["rank"]] == [30, 31, 32]


def test_shared_nodes_are_never_ranked_nor_given_an_efficiency():
    path = write_json([{**made, "energy_quality": "shared-node"} for made in three_kinds()])
    assert fleet(path)["total"]["ranked_count"] == 0
    assert "It used 4.44 kWh (shared-node)." in text(path, "-j", 100)
    assert "GFLOPS/W" not in text(path, "-j", 100)


def test_a_lower_bound_does_not_hide_that_jobs_divided_a_node():
    values = {"CPI": 0.5, "CPU_GFLOPS": 500.0, "PCK_POWER_W": 300.0}
    nodes = {job: f"n{min(job, 11)}" for job in range(1, 13)}
    jobs = by_id(
        fleet(write_job("in", [], [application(0, 3600, nodes[job], job, **values) for job in nodes]))
    )
    assert {job["energy_quality"] for job in jobs.values()} == {"lower-bound"}
    assert [jobs[job]["unranked"] for job in (10, 11, 12)] == [None, "shared-node", "shared-node"]


def test_the_energy_of_jobs_without_earl_is_stated():
    earl = {"CPI": 0.5, "CPU_GFLOPS": 500.0}
    records = [
        application(
            4000 * job, 4000 * job + 3600, "n1", job, DC_NODE_POWER_W=500.0, **(earl if job <= 3 else {})
        )
        for job in range(1, 5)
    ]
    path = write_job("in", [], records)
    result = fleet(path)
    assert [
        result["total"][key] for key in ("energy_j", "left_out_energy_j", "all_energy_j")
    ] == pytest.approx([5.4e6, 1.8e6, 7.2e6])
    assert [(made["code"], made["energy_j"]) for made in result["left_out"]] == [("unmeasured", 1.8e6)]
    assert "Energy in all: 2.00 kWh (7.20 MJ), all measured" in text(path)
    assert "500 Wh in 1 left out" in text(path)


def test_jobs_that_a_filter_took_out_are_not_in_the_total():
    result = fleet(write_json([row(1), row(1), row(2, user="other")]), "--user", "person0")
    assert result["total"]["all_energy_j"] == SOLVER_J
    assert [(made["code"], made["energy_j"]) for made in result["left_out"]] == [
        ("repeat", 0),
        ("user", SOLVER_J),
    ]


@pytest.mark.parametrize(
    "step", [{}, {"gflops_mean": 0, "gbs_mean": 0, "perc_mpi_mean": 0}], ids=["kept", "left"]
)
@pytest.mark.parametrize(
    ("quality", "batch_j", "more_j"),
    [("measured", 1000, 1000), (None, SOLVER_J + 1000, 1000), (None, SOLVER_J / 2, 0)],
)
def test_a_batch_row_adds_only_what_its_steps_leave(step, quality, batch_j, more_j):
    rows = [row(1, **step), row(1, step_id=BATCH, energy_j=batch_j)]
    path = write_json([{**made, "energy_quality": quality} for made in rows])
    assert fleet(path)["total"]["all_energy_j"] == pytest.approx(SOLVER_J + more_j)
    assert ("no energy_quality" in refusal(path, status=0)) == (quality is None)


def test_a_batch_step_does_not_enclose_the_steps_of_a_recycled_id():
    later = {"start_time": START + 10**7, "end_time": START + 10**7 + 100}
    result = fleet(
        write_json([row(1, energy_quality=None), row(1, step_id=BATCH, energy_quality=None, **later)])
    )
    assert (result["total"]["job_count"], result["total"]["energy_j"]) == (2, 2 * SOLVER_J)


@pytest.mark.parametrize("shift_s", [-5, 0, 5])
def test_a_step_that_two_releases_wrote_counts_once_as_the_newer_has_it(shift_s):
    older = row(1, power_w=300, energy_quality=None, start_time=START + 1 + shift_s)
    assert fleet(write_json([older, row(1)]))["total"]["all_energy_j"] == SOLVER_J


def test_the_darshan_set_ranks_by_io_rate_and_saves_time():
    rates = {1: 256, 2: 4096}
    rows = [io_row(job, rates.get(job, 1024)) for job in range(1, 13)]
    rows += [io_row(job, job, written=2**20) for job in range(20, 32)]
    options = write_json(rows), "--features", "darshan"
    result = fleet(*options)
    jobs = by_id(result)
    assert [(jobs[job]["rank"], jobs[job]["efficiency_unit"]) for job in (2, 1)] == [
        (1, "MiB/s"),
        (12, "MiB/s"),
    ]
    # 8 GiB take 32 s at 256 MiB/s, and 8 s at the median.
    assert (jobs[1]["saving_s"], jobs[1]["saving_j"], result["total"]["saving_s"]) == (24, None, 24)
    assert jobs[20]["unranked"] == "little-io"
    assert "would have saved 24 s of its 32 s in I/O" in text(*options, "-j", 1)


def test_the_spread_of_access_sizes_counts_each_job_alike():
    rows = [io_row(job, 100, accesses={"write_1m_4m": 3, "write_0_100": 1}) for job in range(10)]
    rows += [io_row(job, 100, accesses={"write_1g_plus": 10**6}) for job in range(10, 20)]
    options = write_json([*rows, io_row(20, 100)]), "--features", "darshan"
    sizes = fleet(*options)["clusters"][0]["access_sizes"]
    assert sizes == {"read": [None] * 10, "write": [0.125, 0, 0, 0, 0, 0.375, 0, 0, 0, 0.5]}
    assert text(*options).splitlines()[-1].split() == ["0", "writes", "12%", *"----", "38%", *"---", "50%"]


def test_each_log_of_a_step_is_ranked_and_the_energy_counts_once():
    rows = [{**row(1), **io_row(1, 100), "darshan_start_time": START + log} for log in range(3)]
    total = fleet(write_json(rows), "--features", "darshan")["total"]
    assert (total["job_count"], total["all_energy_j"]) == (3, SOLVER_J)


def test_a_description_gives_the_median_of_all_its_jobs():
    rng = random.Random(1)
    rows = [row(job, duration_s=rng.randint(1800, 3400)) for job in range(4001)]
    result = fleet(write_json([*rows, *(row(job) for job in range(5000, 9000))]), "--min-cluster-size", 3000)
    minutes, seconds = divmod(statistics.median(made["duration_s"] for made in rows), 60)
    assert f"({minutes} min {seconds} s)" in cluster_of(result, 0)["description"]
