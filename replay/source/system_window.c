#include "replay/source/system_window.h"

#include <math.h>

static const struct {
    enum key statistics; /* the key to which a statistic_kind is added */
    enum key energy;     /* KEY_NONE unless it is a power */
} keys[SYSTEM_SENSORS] = {
    [SYSTEM_DC_POWER] = {KEY_SYSTEM_DC_POWER_TOTAL, KEY_SYSTEM_ENERGY_NODE_J},
    [SYSTEM_PCK_POWER] = {KEY_SYSTEM_PCK_POWER_TOTAL, KEY_SYSTEM_ENERGY_PACKAGE_J},
    [SYSTEM_DRAM_POWER] = {KEY_SYSTEM_DRAM_POWER_TOTAL, KEY_SYSTEM_ENERGY_DRAM_J},
    [SYSTEM_GPU_POWER] = {KEY_SYSTEM_GPU_POWER_TOTAL, KEY_SYSTEM_ENERGY_GPU_J},
    [SYSTEM_TEMPERATURE] = {KEY_SYSTEM_TEMPERATURE_TOTAL, KEY_NONE},
    [SYSTEM_CPU_FREQ] = {KEY_SYSTEM_AVG_CPUFREQ_TOTAL, KEY_NONE},
};

void sensor_sum_add(struct sensor_sum *all, struct sensor_sum part)
{
    all->zero_seconds += fmax(part.zero_seconds, 0);
    if (!(part.seconds > 0))
        return;
    all->min = all->seconds > 0 ? fmin(all->min, part.min) : part.min;
    all->max = fmax(all->max, part.max);
    all->total += part.total;
    all->seconds += part.seconds;
    all->count += part.count;
}

static void add_sensor(const struct system_sums *sums, enum system_sensor sensor, double node_seconds,
                       struct facts *facts)
{
    const struct sensor_sum *sum = &sums->sensors[sensor];
    enum key statistics = keys[sensor].statistics;
    double reported_s = sum->seconds + sum->zero_seconds;
    if (sums->of_intervals && reported_s > 0) {
        facts_add_integer(facts, statistics + STAT_COUNT, (int64_t)sum->count);
        facts_add_number(facts, statistics + STAT_MISSING, fmax(1 - reported_s / node_seconds, 0));
        facts_add_number(facts, statistics + STAT_ZERO, sum->zero_seconds / reported_s);
    }
    if (sum->seconds == 0)
        return;
    facts_add_number(facts, statistics + STAT_MEAN, sum->total / sum->seconds);
    facts_add_number(facts, statistics + STAT_MIN, sum->min);
    facts_add_number(facts, statistics + STAT_MAX, sum->max);
    if (keys[sensor].energy)
        facts_add_number(facts, keys[sensor].energy, sum->total);
}

void system_window_add_sensors(const struct system_window *window, const struct system_sums *sums,
                               struct facts *facts)
{
    if (sums->nodes == 0)
        return;
    double nodes = window->node_count > 0 ? (double)window->node_count : (double)sums->nodes;
    double node_seconds = (double)(window->to_ms - window->from_ms) / 1000 * nodes;
    facts_add_integer(facts, KEY_SYSTEM_NODES, sums->nodes);
    facts_add_number(facts, KEY_SYSTEM_COVERAGE, fmin(sums->seconds / node_seconds, 1));
    for (enum system_sensor sensor = 0; sensor < SYSTEM_SENSORS; sensor++) {
        const struct sensor_sum *sum = &sums->sensors[sensor];
        add_sensor(sums, sensor, node_seconds, facts);
        if (sensor == SYSTEM_DC_POWER && sums->of_intervals && window->has_job && sum->seconds > 0) {
            facts_add_number(facts, KEY_ENERGY_PERIODIC_J, sum->total);
            facts_add_number(facts, KEY_ENERGY_PERIODIC_COVERAGE, fmin(sum->seconds / node_seconds, 1));
        }
    }
}

void concurrent_jobs_add(struct concurrent_jobs *jobs, uint64_t job, const char *node, bool is_shared,
                         double seconds)
{
    if (seconds <= 0)
        return;
    jobs->count += jobs->count == 0 || job != jobs->last_job;
    jobs->last_job = job;
    if (!node)
        return;
    hash_table_intern(&jobs->nodes, node);
    jobs->node_seconds += seconds;
    if (is_shared) {
        jobs->sharing_count += jobs->sharing_count == 0 || job != jobs->last_sharing_job;
        jobs->last_sharing_job = job;
    }
}

void concurrent_jobs_destroy(struct concurrent_jobs *jobs)
{
    hash_table_destroy(&jobs->nodes, free);
}

void system_window_add_jobs(const struct system_window *window, const struct concurrent_jobs *jobs,
                            struct facts *facts)
{
    facts_add_integer(facts, KEY_SYSTEM_CONCURRENT_JOBS, jobs->count);
    facts_add_integer(facts, KEY_SYSTEM_CONCURRENT_NODES, (int64_t)jobs->nodes.count);
    facts_add_number(facts, KEY_SYSTEM_CONCURRENT_NODE_HOURS, jobs->node_seconds / 3600);
    if (window->node_count > 0)
        facts_add_integer(facts, KEY_SYSTEM_SHARING_JOBS, jobs->sharing_count);
}
