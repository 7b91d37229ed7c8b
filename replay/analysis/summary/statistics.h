/* Total, mean, extremes and counts of each metric. */
#ifndef EARVIZ_STATISTICS_H
#define EARVIZ_STATISTICS_H

#include "common/extras.h"
#include "replay/analysis/pass/node_cursor.h"

struct metric_stats {
    double total, min, max, seconds;
    uint64_t count, zeros;
    unsigned slot, devices; /* a metric's first slot or an extra one; how many sockets or GPUs it sums up */
};

/* The figures of each metric, in the order of their slots. All zero bytes are an empty list. */
struct statistics {
    struct metric_stats *items;
    size_t count, capacity;
};

/* One node's statistics while they are gathered. Each add takes what the spans then hold. */
struct statistics_builder;

struct statistics_builder *statistics_builder_open(const struct span_block *spans);
void statistics_builder_add(struct statistics_builder *builder);
struct statistics statistics_builder_close(struct statistics_builder *builder);

/* Adds `other` and frees it. */
void statistics_merge(struct statistics *statistics, struct statistics *other);

void statistics_add_facts(const struct statistics *statistics, const struct extras *extras, size_t nodes,
                          double duration_s, struct facts *facts);

#endif
