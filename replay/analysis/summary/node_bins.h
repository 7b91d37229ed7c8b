/* Follows a node's trends through the bins of its step. */
#ifndef EARVIZ_NODE_BINS_H
#define EARVIZ_NODE_BINS_H

#include "common/vector.h"
#include "replay/analysis/summary/node_stats.h"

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
