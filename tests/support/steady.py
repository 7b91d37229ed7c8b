"""Synthetic jobs with round numbers, so that their joules can be worked out by hand."""

from support.csvjob import application, loop, write_job

HEALTHY = {
    "DC_NODE_POWER_W": 400.0,
    "PCK_POWER_W": 250.0,
    "DRAM_POWER_W": 30.0,
    "AVG_CPUFREQ_KHZ": 2_000_000,
    "DEF_FREQ_KHZ": 2_000_000,
    "CPI": 0.5,
    "MEM_GBS": 20.0,
    "GFLOPS": 200.0,
    "PERC_MPI": 10.0,
    "IO_MBS": 0.0,
    "TEMP0": 55,
}


def steady_rows(change=None, nodes="abc", seconds=2000, policy="monitoring", **key):
    """A record every 20 s. change(node, second) gives columns that differ, or None for no record."""
    loops = [
        loop(second, node, **key, **{**HEALTHY, **columns})
        for node in nodes
        for second in range(20, seconds + 1, 20)
        if (columns := change(node, second) if change else {}) is not None
    ]
    return loops, [application(0, seconds, node, **key, POLICY=policy) for node in nodes]


def steady_job(directory, change=None, **keywords):
    return write_job(directory, *steady_rows(change, **keywords))
