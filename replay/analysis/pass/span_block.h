/* What a node did over some stretches of time, as node_cursor.h gives it. */
#ifndef EARVIZ_SPAN_BLOCK_H
#define EARVIZ_SPAN_BLOCK_H

#include "replay/model/cursor.h"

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

/* A value, with 0 for one that is absent. */
static inline double known(double value)
{
    return value > 0 ? value : 0;
}

#endif
