/*
 * Merges the samples of a node's lanes into spans in which none begins or ends. It keeps running sums, so a
 * span costs the same however many lanes there are. Whole-node samples serve only where no application has
 * its own.
 */
#ifndef EARVIZ_SPAN_MERGER_H
#define EARVIZ_SPAN_MERGER_H

#include "replay/analysis/ledger/entry.h"

/* One row of a span_block, which says what the members mean. */
struct span {
    int64_t begin_ms, end_ms, gap_ms;
    double seconds, bridged_s, count_share;
    unsigned records, basis;
    bool divided;
};

/* A lane's current sample. The merger refers to it from span_merger_put until span_merger_take_ended. */
struct lane_sample {
    struct span span;
    double values[SLOT_COUNT];
};

/* `slots` are those to merge, and must outlast the merger. */
struct span_merger *span_merger_open(const uint16_t *slots, size_t count);
void span_merger_close(struct span_merger *merger);

void span_merger_put(struct span_merger *merger, struct lane_sample *sample);

/* Whether a lane that starts at that time must be put before the next span. Ask for the earliest first. */
bool span_merger_needs(struct span_merger *merger, int64_t from_ms);

/* Sets the next span and returns its values by slot, which last until the next call. NULL if it holds none.
 */
const double *span_merger_next(struct span_merger *merger, struct span *span);

/* One after another, the samples that ended with that span, then NULL. Take them all before the next span. */
struct lane_sample *span_merger_take_ended(struct span_merger *merger);

#endif
