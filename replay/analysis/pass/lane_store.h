/* A lane's ledger entries and samples, kept so that they can be read side by side in the order of time. */
#ifndef EARVIZ_LANE_STORE_H
#define EARVIZ_LANE_STORE_H

#include "replay/analysis/pass/pass.h"

struct stored_sample {
    int64_t begin_ms, end_ms, covered_ms;
};

struct stored_lane {
    const struct lane *lane;
    ARRAY(struct ledger_entry) entries; /* by start; those without a length come last */
    size_t timed_entries;
    ARRAY(struct stored_sample) samples;
    ARRAY(double)
    values; /* for each sample, one for each slot: NaN if absent, and a count cut as the sample is */
};

/* It must last until the pass has run. */
struct lane_store {
    const uint16_t *slots;
    size_t slot_count;
    int64_t origin_ms, every_ms; /* unless every_ms is 0, samples are resampled to such intervals */
    void *context;
    size_t part_bytes; /* of the receiver's own, as for any consumer */
    /* Gets a node's selected lanes, by start. */
    void (*receive)(void *context, void *part, size_t node, const struct stored_lane *lanes, size_t count);
    void (*finish_part)(void *context, void *part); /* in the order of the nodes; may be NULL */
    const struct job *job;                          /* set by lane_store_add_to_pass */
};

void lane_store_add_to_pass(struct lane_store *store, struct pass *pass);

#endif
