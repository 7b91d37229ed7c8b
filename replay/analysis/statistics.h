/* Total, mean, extremes and counts of each metric. */
#ifndef EARVIZ_STATISTICS_H
#define EARVIZ_STATISTICS_H

#include "common/extras.h"
#include "replay/analysis/walk.h"

struct tally {
    double total, min, max, seconds;
    uint64_t count, zeros;
    unsigned slot, devices; /* a metric's first slot or an extra one; how many sockets or GPUs it sums up */
};

/* A tally for each metric, in the order of their slots. All zero bytes are an empty list. */
struct statistics {
    struct tally *items;
    size_t count, capacity;
};

/* One node's statistics while they are gathered. */
struct gathering;

struct gathering *gathering_open(const struct columns *columns);
void gathering_add(struct gathering *gathering, const struct span *span);
struct statistics gathering_close(struct gathering *gathering);

/* Adds `other` and frees it. */
void statistics_absorb(struct statistics *statistics, struct statistics *other);

void statistics_state(const struct statistics *statistics, const struct extras *extras, size_t nodes,
                      double duration_s, struct facts *facts);

#endif
