/* The system_* keys that both the database and timelines give. docs/database.md lists them. */
#ifndef EARVIZ_SYSTEM_WINDOW_H
#define EARVIZ_SYSTEM_WINDOW_H

#include "replay/base/hash_table.h"
#include "replay/model/facts.h"

struct system_window {
    int64_t from_ms, to_ms;
    const char *const *nodes; /* each once; none: every node that reported */
    size_t node_count;
    bool has_job; /* the job is not counted among the concurrent ones, and energy_periodic_j is given */
    uint64_t job;
};

/* What the node daemons measure. The powers come first. */
enum system_sensor {
    SYSTEM_DC_POWER,
    SYSTEM_PCK_POWER,
    SYSTEM_DRAM_POWER,
    SYSTEM_GPU_POWER,
    SYSTEM_TEMPERATURE,
    SYSTEM_CPU_FREQ,
    SYSTEM_SENSORS
};

/* EAR gives 0 for what it could not measure, so zeros count in `zero_seconds` and nowhere else. */
struct sensor_sum {
    double total; /* of values times their seconds */
    double seconds, min, max, count, zero_seconds;
};

/* `all` starts as zero bytes. */
void sensor_sum_add(struct sensor_sum *all, struct sensor_sum part);

/* Of the window's nodes. */
struct system_sums {
    bool of_intervals; /* the daemons' own, not samples cut from them, so that they can be counted */
    int64_t nodes;
    double seconds;
    struct sensor_sum sensors[SYSTEM_SENSORS];
};

void system_window_add_sensors(const struct system_window *window, const struct system_sums *sums,
                               struct facts *facts);

/* The jobs beside the window's own. All zero bytes are none. */
struct concurrent_jobs {
    int64_t count, sharing_count;
    uint64_t last_job, last_sharing_job;
    struct hash_table nodes;
    double node_seconds;
};

/* A job's time within the window on one node, or on an unknown one (NULL). Each job's calls come together. */
void concurrent_jobs_add(struct concurrent_jobs *jobs, uint64_t job, const char *node, bool is_shared,
                         double seconds);
void concurrent_jobs_destroy(struct concurrent_jobs *jobs);

void system_window_add_jobs(const struct system_window *window, const struct concurrent_jobs *jobs,
                            struct facts *facts);

#endif
