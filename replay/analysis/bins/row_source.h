/* Where a grid's row gets its values in one lane: from a slot, or as the total or mean over the lane's GPUs.
 */
#ifndef EARVIZ_ROW_SOURCE_H
#define EARVIZ_ROW_SOURCE_H

#include "replay/analysis/bins/grid.h"
#include "replay/analysis/pass/lane_reader.h"

struct row_source {
    unsigned slot;
    enum gpu_combination combination;
    unsigned offsets; /* a bit for each slot that is read, counted from `slot` */
};

/* Adds the slots that it needs. */
struct row_source row_source_open(const struct grid *grid, size_t row, const struct lane *lane,
                                  struct slotset *wanted);

/* A value for each sample, in the block or in `room`. NaN where one of several GPUs lacks its value. */
const double *row_source_values(const struct row_source *source, const struct lane_block *block,
                                double room[SAMPLE_BLOCK_ROWS]);

/* An impossible value that the pass took out of a sample, or NaN. */
double row_source_impossible(const struct row_source *source, const struct lane_block *block, size_t sample);

#endif
