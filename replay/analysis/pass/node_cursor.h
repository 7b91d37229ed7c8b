/*
 * What one node did, as spans of time that do not overlap, however many applications ran on it. Their
 * parts of the node are added and each GPU counts once. Whole-node measurements serve only where no
 * application has its own. GPUs have the node's numbers, and only those granted to the job are there.
 */
#ifndef EARVIZ_NODE_CURSOR_H
#define EARVIZ_NODE_CURSOR_H

#include "replay/analysis/pass/lane_reader.h"
#include "replay/analysis/pass/span_block.h"

#include <math.h>

/* The first of the values that were taken out, and how many there were. */
struct implausible {
    uint64_t count;
    unsigned slot;
    double value;
    int64_t from_ms, to_ms;
};

/*
 * The lanes are of one node and ordered by start. An application record stands in for a lane without loops.
 * The feed's consumers get the blocks that are read.
 */
struct node_cursor *node_cursor_open(const struct lane_feed *feed, struct lane *const *lanes, size_t count,
                                     const struct slotset *wanted);
const struct span_block *node_cursor_spans(const struct node_cursor *node);

/* Moves the spans on. False at the end. */
bool node_cursor_next(struct node_cursor *node);
struct implausible node_cursor_close(struct node_cursor *node);

/* For each span, up to a whole vector, the sum of a GPU metric over the node's GPUs. */
void span_block_sum_gpus(const struct span_block *spans, unsigned slot, double sums[SAMPLE_BLOCK_ROWS]);

#endif
