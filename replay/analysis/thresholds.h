/* The numbers of config/findings.json. One that is missing is NaN, which turns its rule off. */
#ifndef EARVIZ_THRESHOLDS_H
#define EARVIZ_THRESHOLDS_H

#include "common/catalogue.h"
#include "replay/model/facts.h"

#define THRESHOLDS(X)                                 \
    X(shortest_s, "shortest_s")                       \
    X(energy_tolerance, "energy_tolerance")           \
    X(computing_gflops, "computing_gflops")           \
    X(cpu_gbs, "max_gbs_per_cpu")                     \
    X(straggler_points, "straggler.min_mpi_points")   \
    X(straggler_share, "straggler.min_share")         \
    X(throttle_drop, "throttle.min_drop")             \
    X(throttle_hot_s, "throttle.min_hot_s")           \
    X(throttle_cool_s, "throttle.min_cool_s")         \
    X(hot_cpu_celsius, "throttle.hot_cpu_celsius")    \
    X(hot_gpu_celsius, "throttle.hot_gpu_celsius")    \
    X(idle_util, "idle-gpu.max_util")                 \
    X(idle_gpu_w, "idle-gpu.max_watts")               \
    X(idle_stretch_s, "idle-gpu.min_stretch_s")       \
    X(idle_share, "idle-gpu.min_share")               \
    X(weak_util, "weak-gpu.max_util")                 \
    X(mpi_share, "mpi-wait.min_share")                \
    X(spin_cpi, "busy-wait.max_cpi")                  \
    X(spin_gbs, "busy-wait.max_gbs")                  \
    X(spin_gflops, "busy-wait.max_gflops")            \
    X(spin_mbs, "busy-wait.max_mbs")                  \
    X(spin_cpus, "busy-wait.min_cpus")                \
    X(spin_share, "busy-wait.min_share")              \
    X(memory_cpi, "memory-bound.min_cpi")             \
    X(memory_gbs, "memory-bound.min_gbs")             \
    X(memory_share, "memory-bound.min_share")         \
    X(memory_saving, "memory-bound.assumed_saving")   \
    X(underused_share, "underused-node.max_share")    \
    X(no_step_s, "idle-allocation.min_s")             \
    X(no_step_share, "idle-allocation.min_share")     \
    X(no_step_power, "idle-allocation.max_power")     \
    X(sensor_s, "sensor.min_s")                       \
    X(io_mbs, "io-stall.min_mbs")                     \
    X(io_work, "io-stall.max_work")                   \
    X(io_busy_target_mbs, "io-stall.busy_target_mbs") \
    X(io_busy_cpu_pct, "io-stall.busy_cpu_pct")       \
    X(io_own_share, "io-stall.max_own_share")         \
    X(io_full_pct, "io-stall.full_pct")               \
    X(io_coverage, "io-stall.min_coverage")           \
    X(io_reading_age_s, "io-stall.max_reading_age_s") \
    X(io_share, "io-stall.min_share")

struct thresholds {
#define X(name, key) double name;
    THRESHOLDS(X)
#undef X
    double highest[SLOT_EXTRA + 1]; /* the highest plausible value, by a metric's first slot */
};

/* `section` is the configuration's "findings", flattened. */
void thresholds_read(struct thresholds *thresholds, const struct facts *section);

struct value_range {
    double lowest, highest;
};

/* The values that a slot can hold: any that fits a float if `thresholds` is NULL. */
struct value_range thresholds_possible(const struct thresholds *thresholds, unsigned slot);

/* False for NaN, which is an absent value. */
static inline bool is_impossible(struct value_range possible, double value)
{
    return value < possible.lowest || value > possible.highest;
}

#endif
