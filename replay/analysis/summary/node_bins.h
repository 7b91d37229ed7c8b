/* Follows a node's trends through the bins of its step. */
#ifndef EARVIZ_NODE_BINS_H
#define EARVIZ_NODE_BINS_H

#include "common/vector.h"
#include "replay/analysis/pass/span_block.h"
#include "replay/analysis/summary/trend.h"

/* A step's time in equal bins, in which its nodes are compared. */
struct binning {
    int64_t from_ms, to_ms;
    size_t count;
};

/* Means over the covered part of a bin; NaN where unknown. */
struct bin {
    float seconds;
    float means[TREND_COUNT];
};

static inline int64_t binning_edge_ms(const struct binning *binning, size_t bin)
{
    return binning->from_ms + (binning->to_ms - binning->from_ms) * (int64_t)bin / (int64_t)binning->count;
}

enum { TREND_VECTORS = (TREND_COUNT + VECTOR_WIDTH - 1) / VECTOR_WIDTH };

struct bin_filler {
    const struct binning *binning;
    struct bin *bins;
    size_t bin;
    int64_t bin_end_ms;
    double latest[TREND_VECTORS * VECTOR_WIDTH]; /* a value that is missing now and then is held */
};

/* Makes the bins, which the caller frees. */
void bin_filler_open(struct bin_filler *filler, const struct binning *binning);

/* `gpu_util` is the sum over the GPUs. */
void bin_filler_add(struct bin_filler *filler, const struct span_block *spans, const double *power_w,
                    const double *gpu_util);

/* Turns the bins' sums into means. */
void bin_filler_finish(struct bin_filler *filler);

#endif
