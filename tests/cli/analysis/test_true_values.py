"""What the summary makes of values that are not what they seem, and that exports keep them."""

import pytest

from support.csvjob import START, application, loop, write_job, write_rows
from support.programs import export, replay, summarise
from support.steady import steady_job

MIB = 2**20


def summary_of(directory, loops, applications=()):
    (row,) = summarise(write_job(directory, loops, applications))
    return row


def master_io(mib_per_s, seconds):
    return {"IO_READ_CHARS": 0, "IO_WRITE_CHARS": mib_per_s * seconds * MIB, "WINDOW_SEC": float(seconds)}


@pytest.mark.parametrize(("master", "others"), [(50, 0), (0, 30), (50, 30)])
def test_io_counts_each_process_once(tmp_path, master, others):
    loops = [loop(at, IO_MBS=float(others), **master_io(master, 10)) for at in (10, 20, 30)]
    assert summary_of(tmp_path / "loops", loops)["io_mbs_mean"] == pytest.approx(master + others)
    columns = {"IO_MBS": master + 2.0 * others, **master_io(master, 30), "IO_READ_CHARS": 1}
    row = summary_of(tmp_path / "record", [], [application(0, 30, **columns)])
    assert row["io_mbs_mean"] == pytest.approx(master + others)


def test_a_loop_in_an_io_phase_holds_the_master_already(tmp_path):
    rates = {10: 30.0, 20: 110.0, 30: 110.0, 40: 30.0}
    events = [{**loop(at), "EVENT_TYPE": 5, "EVENT_VALUE": phase} for at, phase in ((10, 3), (30, 1))]
    write_rows(tmp_path / "in/job_events.csv", events)
    loops = [loop(at, IO_MBS=rate, **master_io(50, 10)) for at, rate in rates.items()]
    row = summary_of(tmp_path / "in", loops, [application(0, 40)])
    assert (row["io_mbs_min"], row["io_mbs_max"]) == (80, 80)


def test_placeholder_counters_are_absent_and_no_fault(tmp_path):
    columns = {"DC_NODE_POWER_W": 200.0, "CYCLES": 2, "INSTRUCTIONS": 2, "CPI": 1.0}
    loops = summary_of(tmp_path / "loops", [loop(at, **columns, TPI=0.0) for at in (10, 20)])
    garbage = {"TPI": 2.0**63, "MEM_GBS": 2.0**63 / 20e9}
    record = summary_of(tmp_path / "record", [], [application(0, 20, **columns, **garbage)])
    for row in (loops, record):
        assert not {"cpi_mean", "tpi_mean", "cycles_total", "instructions_total", "gbs_mean"} & set(row)
        assert row["implausible_values"] == 0
        assert "sensor" not in [finding["code"] for finding in row["findings"]]


def test_a_counter_that_wrapped_is_left_out_with_its_ratio(tmp_path):
    good = {"CYCLES": 10**10, "INSTRUCTIONS": 2 * 10**10, "CPI": 0.5}
    wrapped = {"CYCLES": 10**10, "INSTRUCTIONS": 2**64 - 5000, "CPI": 1e-6}
    row = summary_of(tmp_path, [loop(10, **good), loop(20, **wrapped), loop(30, **good)])
    assert (row["instructions_total"], row["cpi_min"], row["implausible_values"]) == (4 * 10**10, 0.5, 1)


@pytest.mark.parametrize(("unit", "rate"), [(MIB, 3 * MIB), (1, 3), (0, 3)])
def test_link_rates_are_in_bytes_per_second(tmp_path, unit, rate):
    columns = {"GPU0_POWER_W": 90.0, "GPU0_pcie_tx_bytes": 3.0, "LINK_UNIT_BYTES": unit}
    row = summary_of(tmp_path, [loop(at, **columns) for at in (10, 20)])
    assert row["dcgmi_pcie_tx_bytes_mean"] == rate


def test_tasks_that_each_see_their_own_gpu_count_apart(tmp_path):
    loops = [
        loop(at, app=app, DC_NODE_POWER_W=200.0 + watts, GPU0_POWER_W=watts, GPU0_UTIL_PERC=90)
        for app, watts in ((1, 100.0), (2, 300.0))
        for at in range(10, 101, 10)
    ]
    row = summary_of(tmp_path, loops)
    assert (row["gpus"], row["gpu_power_total"], row["gpu_power_max"]) == (2, 400 * 100, 300)


@pytest.mark.parametrize(("cpu_share", "watts"), [(1, 200), (0.25, 150)])
def test_shares_by_cpus_add_up_but_not_beyond_the_node(tmp_path, cpu_share, watts):
    columns = {
        "DC_NODE_POWER_W": 200 / 3,
        "PCK_POWER_W": 120 / 3,
        "CPU_POWER0": 120.0,
        "DC_JOB_POWER_W": 200.0 * cpu_share,
        "PCK_JOB_POWER_W": 120.0 * cpu_share,
    }
    row = summary_of(tmp_path, [loop(at, app=app, **columns) for app in (1, 2, 3) for at in (10, 20)])
    assert row["dc_job_power_mean"] == pytest.approx(watts)
    assert row["pck_job_power_mean"] == pytest.approx(watts * 0.6)


def test_exports_keep_an_impossible_value_and_the_trace_says_so():
    job = steady_job("in", lambda node, at: {"DC_NODE_POWER_W": 4e6} if (node, at) == ("b", 40) else {})
    (kept,) = (row for row in export(job)["loops"] if float(row["DC_NODE_POWER_W"]) > 400)
    assert (kept["NODENAME"], int(kept["TIMESTAMP"])) == ("b", START + 40)
    for arguments in (["--format", "ear2prv"], []):
        warnings = replay(job, *arguments, "-o", "out/trace").stderr
        assert "the trace keeps 1 impossible value: 4.00 MW for dc_power on b" in warnings
    assert "impossible" not in replay(steady_job("good"), "--format", "ear2prv", "-o", "good/t").stderr


def test_many_applications_at_their_own_instants_add_up(tmp_path):
    """Application n does n GFLOPS and 1000 cycles a second for 100 s, starting n/4 s into the job."""
    loops = [
        loop(
            at + app // 4,
            app=app,
            GFLOPS=float(app),
            CYCLES=10_000,
            TIMESTAMP_MS=(START + at) * 1000 + 250 * app,
        )
        for app in range(1, 41)
        for at in range(10, 101, 10)
    ]
    row = summary_of(tmp_path, loops)
    assert row["gflops_total"] == pytest.approx(100 * sum(range(1, 41)))
    assert row["gflops_max"] == sum(range(1, 41))
    assert (row["cycles_total"], row["cycles_count"]) == (pytest.approx(40 * 100_000), 400)
