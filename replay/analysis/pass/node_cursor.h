/*
 * What one node did, as spans of time that do not overlap, however many applications ran on it. Their
 * parts of the node are added and each GPU counts once. Whole-node measurements serve only where no
 * application has its own. GPUs have the node's numbers, and only those granted to the job are there.
 */
#ifndef EARVIZ_NODE_CURSOR_H
#define EARVIZ_NODE_CURSOR_H

#include "replay/analysis/pass/lane_reader.h"

#include <math.h>

/* The first of the values that were taken out, and how many there were. */
struct implausible {
    uint64_t count;
    unsigned slot;
    double value;
    int64_t from_ms, to_ms;
};

/*
 * Some spans that follow each other, as columns. Each column of doubles may be read up to a whole vector
 * beyond the rows, where it holds anything.
 */
struct span_block {
    size_t rows;
    int64_t begin_ms[SAMPLE_BLOCK_ROWS], end_ms[SAMPLE_BLOCK_ROWS];
    int64_t gap_ms[SAMPLE_BLOCK_ROWS]; /* a gap in the loops that ends at begin_ms */
    double seconds[SAMPLE_BLOCK_ROWS], bridged_s[SAMPLE_BLOCK_ROWS];
    double count_shares[SAMPLE_BLOCK_ROWS]; /* the part of the counts that falls in the span */
    double records[SAMPLE_BLOCK_ROWS];      /* that end with it */
    /* These have a bit for each row. */
    uint64_t timed;      /* it has a length */
    uint64_t incomplete; /* it follows a gap, or bridges a hole */
    uint64_t divided;    /* its powers are the ledger's part of the node's, and not as EAR gave them */
    uint64_t by_records; /* it rests on EARL's application records alone */
    unsigned bases;      /* of the timed rows */
    const double *values[SLOT_COUNT]; /* NaN where absent or not asked for */
    /* The rest holds for all of a cursor's spans, and is set when it opens. */
    struct slotset present, nonzero; /* among the slots asked for */
    unsigned gpus;                   /* a bit for each, by the node's number */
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

/* A value, with 0 for one that is absent. */
static inline double known(double value)
{
    return value > 0 ? value : 0;
}

#endif
