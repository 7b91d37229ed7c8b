/*
 * One read of a job's loops, node by node, that feeds any number of consumers. Make a pass, add to it all
 * that is needed (grid_add_to_pass and the like), and run it. The results are the same for any number of
 * threads.
 */
#ifndef EARVIZ_PASS_H
#define EARVIZ_PASS_H

#include "replay/analysis/pass/lane_reader.h"

struct pass_settings {
    const struct thresholds *thresholds;
    unsigned threads;
    struct reporter *reporter;
};

struct pass {
    const struct job *job;
    struct pass_settings settings;
    int64_t from_ms, to_ms;      /* what is read: at first the whole job. No consumer's window ends sooner */
    size_t first_lane, end_lane; /* likewise; whole steps */
    int64_t held_ms;             /* as in struct ledger_request */
    ARRAY(struct consumer) consumers;
};

struct pass pass_of_job(const struct job *job, struct pass_settings settings);

/* Feeds and finishes the consumers, and leaves the pass without any. It needs no closing. */
void pass_run(struct pass *pass);

#endif
