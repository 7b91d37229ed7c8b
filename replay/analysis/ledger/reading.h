/* What one of EAR's records says of power, and what its values give away about how they came about. */
#ifndef EARVIZ_READING_H
#define EARVIZ_READING_H

#include "replay/analysis/ledger/entry.h"
#include "replay/analysis/pass/lane_reader.h"

/* The rates of a reading. EARL gives an application a share of those before RATE_GPU_GFLOPS, and all the
 * rest. */
enum {
    RATE_HOST, /* watts: the node's power without the GPUs in the record */
    RATE_PACKAGE,
    RATE_DRAM,
    RATE_GPU_GFLOPS,
    RATE_CPU_GFLOPS,
    RATE_GPU, /* watts, for each GPU */
    RATE_COUNT = RATE_GPU + WIDTH_GPU
};

struct reading {
    double rates[RATE_COUNT];
    double total_w; /* the host and the GPUs; 0 if the record has no usable power */
    /* These are NaN where the record does not tell. */
    double share;      /* of the host's power that EARL gave the application */
    double cpu_share;  /* of the node's CPUs that it could use */
    double busy_cpus;  /* that it kept busy */
    double other_jobs; /* that the plug-in saw on the node */
    bool share_is_all; /* exactly, and not only by rounding up from WHOLE_SHARE */
    unsigned doubts;
    double assumed_error; /* as in struct ledger_entry */
};

/* EARL's share counts as the whole node from this on: its powers are rounded. */
#define WHOLE_SHARE 0.97

/* The readings of a block's samples, as columns. */
struct readings {
    double rates[RATE_COUNT][SAMPLE_BLOCK_ROWS]; /* of the GPUs, only those in `gpus` are set */
    double total_w[SAMPLE_BLOCK_ROWS], gpus_w[SAMPLE_BLOCK_ROWS];
    double share[SAMPLE_BLOCK_ROWS], cpu_share[SAMPLE_BLOCK_ROWS];
    double busy_cpus[SAMPLE_BLOCK_ROWS], other_jobs[SAMPLE_BLOCK_ROWS];
    uint64_t share_is_all[SAMPLE_BLOCK_ROWS], doubts[SAMPLE_BLOCK_ROWS];
    unsigned gpus;
};

/* Adds the slots that readings_of_block needs of a lane. */
void reading_add_slots(const struct lane *lane, struct slotset *slots);

/* Where `has_meter`, a record without DC power is a failed reading, and its parts are no substitute. */
void readings_of_block(struct readings *readings, const struct lane *lane, const struct lane_block *block,
                       bool has_meter);

/* A row without the rates from RATE_GPU_GFLOPS on, which is enough to judge it. */
static inline void reading_in_short(struct reading *reading, const struct readings *readings, size_t row)
{
    reading->rates[RATE_HOST] = readings->rates[RATE_HOST][row];
    reading->rates[RATE_PACKAGE] = readings->rates[RATE_PACKAGE][row];
    reading->rates[RATE_DRAM] = readings->rates[RATE_DRAM][row];
    reading->total_w = readings->total_w[row];
    reading->share = readings->share[row];
    reading->share_is_all = readings->share_is_all[row];
    reading->cpu_share = readings->cpu_share[row];
    reading->busy_cpus = readings->busy_cpus[row];
    reading->other_jobs = readings->other_jobs[row];
    reading->doubts = (unsigned)readings->doubts[row];
    reading->assumed_error = 0;
}

void reading_of_row(struct reading *reading, const struct readings *readings, size_t row);

/* EARL's measurement in an application record, and the node daemon's. */
void reading_of_application(struct reading *reading, const struct record *record,
                            const struct thresholds *thresholds, bool has_meter);
void reading_of_daemon(struct reading *reading, const struct record *record,
                       const struct thresholds *thresholds);

/* Marks a reading as assumed for a time that was not measured. */
void reading_assume(struct reading *reading, double error);

/* Sets total_w after the rates were changed. */
void reading_sum_up(struct reading *reading);
void reading_scale(struct reading *reading, double factor);

/* Follows a lane's samples for the signs of a meter that stands still. All zero bytes are a new one. */
struct meter_watch {
    double node_w, parts_w;
    unsigned same_round;             /* samples in a row that look cut to one limit */
    unsigned same_power, same_ratio; /* samples in a row in which it stood still while the parts moved */
    unsigned ratio_changes;
};

/* Corrects the doubts, which a single sample cannot settle, of the readings that have a bit in `rows`. */
void meter_watch_add(struct meter_watch *watch, struct readings *readings, uint64_t rows);

#endif
